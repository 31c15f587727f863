"""The latest ticks of one machine, with the time of each of their parts."""

import numpy as np
from numpy.typing import NDArray

_KEPT_TICKS = 12_000
"""A client may be 10 s behind the server, at 900 ticks a second."""


class TickLog:
    def __init__(self, parts: list[str]) -> None:
        self.parts = parts
        self.last_tick: int | None = None
        self._ticks = np.full(_KEPT_TICKS, -1, np.int64)
        self._times_ms = np.zeros((_KEPT_TICKS, len(parts)), np.float32)

    def add(self, ticks: NDArray[np.integer], times_ms: NDArray[np.floating]) -> None:
        """`times_ms` has a row for each tick, and a column for each part."""
        if len(ticks):
            rows = ticks % _KEPT_TICKS
            self._ticks[rows], self._times_ms[rows], self.last_tick = ticks, times_ms, int(ticks[-1])

    def has(self, ticks: NDArray[np.integer]) -> NDArray[np.bool_]:
        found: NDArray[np.bool_] = self._ticks[ticks % _KEPT_TICKS] == ticks
        return found

    def times_ms(self, ticks: NDArray[np.integer]) -> NDArray[np.float64]:
        """Of ticks that it has."""
        return self._times_ms[ticks % _KEPT_TICKS].astype(np.float64)
