"""The rules' only way to report counts and times. Nothing can be read back, so no reading can reach them."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Protocol

from tickwright_proto.record import Figures, KeyKind, KeyUnit, declare_key

_NOTHING = nullcontext()


class TickObserver(Protocol):
    """Gets the detail that is too fine for the record. The analyzer is one, for as long as someone looks."""

    def span(self, entry: str, row: str) -> AbstractContextManager[None]: ...

    def visited(self, table: str, rows: int) -> None: ...

    def tick_finished(self, figures: Figures) -> None: ...


class ProbeSink:
    """The engine's side of a probe: where its writes land."""

    def __init__(self, clock_ns: Callable[[], int] = lambda: 0) -> None:
        self.clock_ns = clock_ns
        self.figures = Figures()
        self.observer: TickObserver | None = None


class Probe:
    def __init__(self, sink: ProbeSink) -> None:
        self._sink = sink
        self._timers: dict[str, _Timer] = {}

    def count(self, key: str, amount: int = 1) -> None:
        """Add to a key of this tick's record."""
        self._sink.figures[key] += int(amount)

    def gauge(self, key: str, value: int) -> None:
        """Set a key that was declared a gauge."""
        self._sink.figures[key] = int(value)

    def peak(self, key: str, value: int) -> None:
        """Raise a key that was declared a maximum."""
        figures = self._sink.figures
        figures[key] = max(figures[key], int(value))

    def timed(self, name: str) -> AbstractContextManager[None]:
        """Time a block into the keys `name.count`, `name.time` and `name.worst`."""
        if name not in self._timers:
            self._timers[name] = _Timer(self._sink, name)
        return self._timers[name]

    def span(self, entry: str, row: str) -> AbstractContextManager[None]:
        """Time a block as a row of an analyzer entry. It does nothing while nobody looks."""
        observer = self._sink.observer
        return observer.span(entry, row) if observer else _NOTHING

    def visited(self, table: str, rows: int = 1) -> None:
        """Tell the analyzer that the running function looked at rows of a table, so that it can mark scans."""
        if observer := self._sink.observer:
            observer.visited(table, rows)


class _Timer:
    def __init__(self, sink: ProbeSink, name: str) -> None:
        self._sink = sink
        self._starts_ns: list[int] = []
        self._count = declare_key(f"{name}.count", f"Runs of {name}.")
        self._time = declare_key(f"{name}.time", f"Time in {name}.", unit=KeyUnit.NANOSECONDS)
        self._worst = declare_key(f"{name}.worst", f"Longest run of {name}.", KeyKind.MAXIMUM, KeyUnit.NANOSECONDS)

    def __enter__(self) -> None:
        self._starts_ns.append(self._sink.clock_ns())

    def __exit__(self, *exception: object) -> None:
        elapsed_ns = self._sink.clock_ns() - self._starts_ns.pop()
        figures = self._sink.figures
        figures[self._count] += 1
        figures[self._time] += elapsed_ns
        figures[self._worst] = max(figures[self._worst], elapsed_ns)
