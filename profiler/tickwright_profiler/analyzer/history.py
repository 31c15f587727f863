"""The measured periods, ticks or frames, and their statistics.

A period is immutable bytes that list only what ran, so another thread can read it and the collector never sees it.
All viewers get the same bytes, and each reads them through the scope that it had at the time.
"""

import struct
import threading
from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tickwright_profiler.analyzer.scope import Scope, Share, Slot

Category: TypeAlias = Literal["tick", "frame"]

WINDOW_PERIODS = 2000
MAX_HISTORY_BYTES = 64 * 2**20
GRAPH_POINTS = 500

_FIELDS = _SLOT, _CALLS, _TIME = range(3)
_INDEX_BITS = 28
_LONGEST_WAIT_SECONDS = 0.5

TICKING = threading.RLock()
"""Held during the served game's ticks, so that statistics on another thread wait for the tick's end.

Otherwise they would take the interpreter whenever the rules call NumPy, and their time would count as the rules'.
"""


def _wait_for_tick() -> None:
    if TICKING.acquire(timeout=_LONGEST_WAIT_SECONDS):
        TICKING.release()


def period_of(values: list[int]) -> bytes:
    """Pack slot, calls and time of one node or key after another."""
    return struct.pack(f"{len(values)}q", *values)


class Periods(NamedTuple):
    values: Sequence[bytes] = ()
    scopes: Sequence[Scope] = ()


class History:
    def __init__(self, max_periods: int | None, scope: Scope) -> None:
        self.added = 0
        self.scope = scope
        """That of the periods to come."""
        self._max_periods = max_periods
        self._periods: deque[bytes] = deque()
        self._scopes: deque[Scope] = deque()
        self._size_bytes = 0

    def add(self, period: bytes) -> None:
        self.added += 1
        self._periods.append(period)
        self._scopes.append(self.scope)
        self._size_bytes += len(period)
        while len(self._periods) - 1 == self._max_periods or self._size_bytes > MAX_HISTORY_BYTES:
            self._size_bytes -= len(self._periods.popleft())
            self._scopes.popleft()

    def since(self, added: int) -> Periods:
        """The periods that are still kept, of those that came after `self.added` had this value."""
        first = max(0, len(self._periods) - (self.added - added))
        return Periods(list(self._periods)[first:], list(self._scopes)[first:])

    def clear(self) -> None:
        self._periods.clear()
        self._scopes.clear()
        self._size_bytes = 0


class Totals(NamedTuple):
    calls: int
    total_ns: int
    self_ns: int


class _Recorded(NamedTuple):
    """One recorded slot under one scope."""

    calls: int
    time_ns: int
    values: NDArray[np.int64]
    periods: NDArray[np.intp]
    """The period of each of the values."""


class Statistics:
    """Most of the work is NumPy calls that release the interpreter's lock, so it can run beside the game.

    The methods take several slots as one thing, whose time counts once where one of them runs inside another.
    """

    def __init__(self, periods: Periods) -> None:
        self.count = len(periods.values)
        self._shares: defaultdict[Slot, list[tuple[Share, _Recorded]]] = defaultdict(list)
        first = 0
        for scope, run in groupby(periods.scopes):
            end = first + len(list(run))
            for slot, recorded in _by_slot(periods.values[first:end], first):
                _wait_for_tick()
                for share in scope.shares(slot):
                    self._shares[share.slot].append((share, recorded))
            first = end

    def totals(self, slots: Collection[Slot]) -> Totals:
        calls = total_ns = self_ns = 0
        for share, recorded, weight in self._terms(slots):
            calls += share.calls * recorded.calls
            total_ns += weight * recorded.time_ns
            self_ns += share.self * recorded.time_ns
        # Taking the analyzer's cost out of next to nothing can leave less than nothing.
        return Totals(calls, max(0, total_ns), max(0, self_ns))

    def times_ns(self, slots: Collection[Slot]) -> NDArray[np.float64]:
        """The time in each period, oldest first. A period in which nothing ran counts as zero."""
        return self._in_each_period(_TIME, [(recorded, weight) for _, recorded, weight in self._terms(slots)])

    def calls(self, slots: Collection[Slot]) -> NDArray[np.float64]:
        return self._in_each_period(_CALLS, [(recorded, share.calls) for share, recorded, _ in self._terms(slots)])

    def quantiles_ns(self, slots: Collection[Slot], shares: Sequence[float]) -> list[float]:
        if not self._shares.keys() & slots:
            return [0] * len(shares)
        ordered = np.sort(self.times_ns(slots))
        return [float(ordered[int(np.ceil(share * self.count)) - 1]) for share in shares]

    def graph_ms(self, slots: Collection[Slot]) -> list[float]:
        """Like `times_ns`, but each point is the worst of a few periods, so no spike is lost."""
        if not self.count:
            return []
        starts = np.arange(0, self.count, -(-self.count // GRAPH_POINTS))
        points: list[float] = (np.maximum.reduceat(self.times_ns(slots), starts) / 1e6).round(4).tolist()
        return points

    def _terms(self, slots: Collection[Slot]) -> Iterator[tuple[Share, _Recorded, int]]:
        _wait_for_tick()
        distinct = frozenset(slots)
        for slot in distinct:
            for share, recorded in self._shares.get(slot, ()):
                yield share, recorded, share.total if share.callers.isdisjoint(distinct) else 0

    def _in_each_period(self, field: int, terms: list[tuple[_Recorded, int]]) -> NDArray[np.float64]:
        sums = np.zeros(self.count)
        for recorded, weight in terms:
            if weight:
                _wait_for_tick()
                sums += weight * np.bincount(recorded.periods, recorded.values[:, field], self.count)
        return sums.clip(0)


def _by_slot(periods: Sequence[bytes], first: int) -> Iterator[tuple[int, _Recorded]]:
    _wait_for_tick()
    values = np.frombuffer(b"".join(periods), np.int64).reshape(-1, len(_FIELDS))
    if not len(values):
        return
    lengths = np.fromiter(map(len, periods), np.intp) // values[0].nbytes
    _wait_for_tick()
    # Sorting with each index in the low bits is several times as quick as an argsort.
    order = np.sort(values[:, _SLOT] << _INDEX_BITS | np.arange(len(values))) & (2**_INDEX_BITS - 1)
    _wait_for_tick()
    values, numbers = values.take(order, axis=0), np.repeat(np.arange(first, first + len(periods)), lengths)[order]
    starts = np.flatnonzero(np.diff(values[:, _SLOT], prepend=-1))
    slots, sums = values[starts, _SLOT].tolist(), np.add.reduceat(values, starts).tolist()
    for slot, row, start, end in zip(slots, sums, starts.tolist(), [*starts[1:].tolist(), len(values)], strict=True):
        yield slot, _Recorded(row[_CALLS], row[_TIME], values[start:end], numbers[start:end])
