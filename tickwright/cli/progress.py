"""A bar on standard error for long runs of ticks. It shows only on a terminal, and leaves nothing behind."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress


@contextmanager
def tick_progress(title: str, first_tick: int, last_tick: int) -> Iterator[Callable[[int], None]]:
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal, refresh_per_second=4) as bar:
        task = bar.add_task(title, total=last_tick - first_tick)
        yield lambda tick: bar.update(task, completed=tick - first_tick)
