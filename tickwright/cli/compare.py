"""`tickwright compare`: two captures side by side."""

from pathlib import Path

import click

from tickwright_profiler.analyzer.capture import read_capture
from tickwright_profiler.analyzer.tables import print_comparison


@click.command()
@click.argument("a", type=click.Path(path_type=Path))
@click.argument("b", type=click.Path(path_type=Path))
def command(a: Path, b: Path) -> None:
    """Show how each row's time changed from capture A to capture B, both saved by `tickwright profile`."""
    print_comparison(read_capture(a), read_capture(b))
