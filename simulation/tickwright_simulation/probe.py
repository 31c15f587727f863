"""The rules' only way to report counts and times. Nothing can be read back, so no reading can reach them."""

import logging
import reprlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Protocol, cast

from tickwright_proto.record import LARGEST_FIGURE, Figures, KeyKind, KeyUnit, declare_key
from tickwright_proto.text import well_formed

_SMALL = 2**30 - 1
"""Python compares numbers up to this most quickly."""
_MAX_MENDED_KEYS = 16
"""Only so many wrong keys or figures are logged."""

logger = logging.getLogger("tickwright.simulation")


def whole_number(value: Any, lowest: int, highest: int, *, otherwise: int) -> tuple[int, bool]:
    """A value from a user's code as a whole number in this range, and whether it already was one."""
    try:
        number = max(lowest, min(int(value), highest))
        return number, bool(number == value)
    except (TypeError, ValueError, OverflowError):
        return otherwise, False


class TickObserver(Protocol):
    """Gets the detail that is too fine for the record. The analyzer is one, for as long as someone looks."""

    def span(self, entry: str, row: str) -> AbstractContextManager[None]: ...

    def visited(self, table: str, rows: int) -> None: ...

    def tick_finished(self, figures: Figures) -> None: ...


class _Unwatched:
    """Like `nullcontext`, in a third of the time: `format` is a built-in that takes any arguments and returns ""."""

    __enter__ = __exit__ = "".format


_NOTHING = cast(AbstractContextManager[None], _Unwatched())


class ProbeSink:
    """The engine's side of a probe: where its writes land."""

    def __init__(self, clock_ns: Callable[[], int] = lambda: 0) -> None:
        self.clock_ns = clock_ns
        self.figures = Figures()
        self.observer: TickObserver | None = None
        self._warned: set[str] = set()

    def warn_once(self, subject: str, sentence: str) -> None:
        """Log a mistake of the simulation's that may come back on every tick."""
        if subject not in self._warned:
            self._warned.add(subject)
            logger.warning("%s", sentence)


class Probe:
    def __init__(self, sink: ProbeSink) -> None:
        self._sink = sink
        self._timers: dict[str, _Timer] = {}
        self._mended_keys: set[str] = set()

    def count(self, key: str, amount: int = 1) -> None:
        """Add to a key of this tick's record."""
        # The usual case without a call, which would cost as much as all the rest.
        if not (type(amount) is int and type(key) is str and key.isascii() and 0 <= amount < _SMALL):
            key, amount = self._checked(key, amount)
        figures = self._sink.figures
        figures[key] = figures.get(key, 0) + amount

    def gauge(self, key: str, value: int) -> None:
        """Set a key that was declared a gauge."""
        if not (type(value) is int and type(key) is str and key.isascii() and 0 <= value < _SMALL):
            key, value = self._checked(key, value)
        self._sink.figures[key] = value

    def peak(self, key: str, value: int) -> None:
        """Raise a key that was declared a maximum."""
        key, value = self._checked(key, value)
        figures = self._sink.figures
        figures[key] = max(figures[key], value)

    def timed(self, name: str) -> AbstractContextManager[None]:
        """Time a block into the keys `name.count`, `name.time` and `name.worst`."""
        if name not in self._timers:
            self._timers[name] = _Timer(self._sink, well_formed(str(name)))
        return self._timers[name]

    def span(self, entry: str, row: str) -> AbstractContextManager[None]:
        """Time a block as a row of an analyzer entry. It does nothing while nobody looks."""
        observer = self._sink.observer
        return observer.span(entry, row) if observer else _NOTHING

    def visited(self, table: str, rows: int = 1) -> None:
        """Tell the analyzer that the running function looked at rows of a table, so that it can mark scans."""
        if observer := self._sink.observer:
            observer.visited(table, rows)

    def _checked(self, key: Any, value: Any) -> tuple[str, int]:
        """A figure decides no result, so a wrong one is mended rather than allowed to stop the game."""
        if type(value) is int and type(key) is str and key.isascii() and abs(value) <= LARGEST_FIGURE:
            return key, value
        name = well_formed(key if isinstance(key, str) else str(key))
        number, is_exact = whole_number(value, -LARGEST_FIGURE, LARGEST_FIGURE, otherwise=0)
        if (not is_exact or name != key) and len(self._mended_keys) < _MAX_MENDED_KEYS:
            self._mended_keys.add(name)
            self._sink.warn_once(
                f"probe {name}",
                f"The probe takes a text and a whole number of 64 bits, but got {reprlib.repr(key)} and "
                f"{reprlib.repr(value)}; {reprlib.repr(name)} and {number} are used instead.",
            )
        return name, number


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
