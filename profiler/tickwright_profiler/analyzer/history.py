"""The measured periods, ticks or frames, and their statistics.

A period is immutable bytes that list only what ran, so another thread can read it and the collector never sees it.
"""

import struct
from collections import deque
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Category: TypeAlias = Literal["tick", "frame"]

WINDOW_PERIODS = 2000
MAX_HISTORY_BYTES = 64 * 2**20
GRAPH_POINTS = 500

_FIELDS = _SLOT, _CALLS, _TOTAL, _SELF = range(4)
_TIME_BITS = 40


def period_of(values: list[int]) -> bytes:
    """Pack slot, calls, total and self time of one meter after another."""
    return struct.pack(f"{len(values)}q", *values)


class History:
    def __init__(self, max_periods: int | None) -> None:
        self.added = 0
        self._max_periods = max_periods
        self._periods: deque[bytes] = deque()
        self._size_bytes = 0

    def add(self, period: bytes) -> None:
        self.added += 1
        self._periods.append(period)
        self._size_bytes += len(period)
        while len(self._periods) - 1 == self._max_periods or self._size_bytes > MAX_HISTORY_BYTES:
            self._size_bytes -= len(self._periods.popleft())

    def since(self, added: int) -> list[bytes]:
        """The periods that are still kept, of those that came after `self.added` had this value."""
        return list(self._periods)[max(0, len(self._periods) - (self.added - added)) :]

    def clear(self) -> None:
        self._periods.clear()
        self._size_bytes = 0


class Series(NamedTuple):
    """One slot over all periods. A period in which it didn't run counts as zero."""

    calls: float = 0
    total_ns: float = 0
    self_ns: float = 0
    median_ns: float = 0
    p99_ns: float = 0
    max_ns: float = 0


class Statistics:
    """The work is a few NumPy calls that release the interpreter's lock, so it can run beside the game."""

    def __init__(self, periods: Sequence[bytes]) -> None:
        self.count = len(periods)
        self._periods = periods
        self._values: NDArray[np.int64] = np.frombuffer(b"".join(periods), np.int64).reshape(-1, len(_FIELDS))
        self._series = self._summarize() if len(self._values) else {}

    def __getitem__(self, slot: int) -> Series:
        return self._series.get(slot) or Series()

    def graph_ms(self, slot: int) -> list[float]:
        """The slot's time in each period, oldest first. Each point is the worst of a few, so no spike is lost."""
        if not self.count:
            return []
        ends = np.cumsum(list(map(len, self._periods))) // (len(_FIELDS) * self._values.itemsize)
        found = np.flatnonzero(self._values[:, _SLOT] == slot)
        times_ns = np.zeros(self.count)
        times_ns[np.searchsorted(ends, found, side="right")] = self._values[found, _TOTAL]
        starts = np.arange(0, self.count, -(-self.count // GRAPH_POINTS))
        points: list[float] = (np.maximum.reduceat(times_ns, starts) / 1e6).round(4).tolist()
        return points

    def _summarize(self) -> dict[int, Series]:
        values = self._values
        first_slot = values[:, _SLOT].min()
        slots = values[:, _SLOT] - first_slot
        appearances = np.bincount(slots)
        present = np.flatnonzero(appearances)
        sums = [np.bincount(slots, values[:, field])[present] for field in (_CALLS, _TOTAL, _SELF)]
        # One sort orders every slot's times, with the slot in the high bits.
        time_mask = 2**_TIME_BITS - 1
        ordered = np.sort(slots << _TIME_BITS | values[:, _TOTAL].clip(0, time_mask)) & time_mask
        ends, lengths = np.cumsum(appearances)[present], appearances[present]

        def quantile(share: float) -> NDArray[np.int64]:
            from_end = self.count - int(np.ceil(share * self.count)) + 1
            return np.where(from_end <= lengths, ordered[np.maximum(ends - from_end, 0)], 0)

        columns = [column.tolist() for column in (*sums, quantile(0.5), quantile(0.99), quantile(1))]
        return dict(zip((present + first_slot).tolist(), map(Series, *columns), strict=True))
