"""Detects ticks that are too slow. Timing differs between machines, so the simulation is told only by a command."""

import math

from tickwright_proto.pacing import FRAMES_PER_SECOND
from tickwright_server.pacing.clock import FRAME_BUDGET_SECONDS

_WINDOW_SECONDS = 1.0
_RECOVERED_SHARE = 0.75
_RECOVERED_WINDOWS = 5


class OverloadDetector:
    def __init__(self, overload_tick_ms: float, overloaded: bool, now: float) -> None:
        self.overloaded = overloaded
        self.attainable_rate = math.inf
        """The ticks a second that fit the frames' budgets."""
        self.limit_ms = overload_tick_ms
        self._window_ends_at = now + _WINDOW_SECONDS
        self._ticks = 0
        self._seconds = 0.0
        self._fast_windows = 0

    def note(self, ticks: int, seconds: float, now: float) -> None:
        self._ticks += ticks
        self._seconds += seconds
        if now < self._window_ends_at or not self._ticks:
            return
        average_seconds = self._seconds / self._ticks
        self._window_ends_at, self._ticks, self._seconds = now + _WINDOW_SECONDS, 0, 0.0
        self.attainable_rate = FRAME_BUDGET_SECONDS * FRAMES_PER_SECOND / max(average_seconds, 1e-9)
        is_fast = 1000 * average_seconds < self.limit_ms * _RECOVERED_SHARE
        self._fast_windows = self._fast_windows + 1 if is_fast else 0
        if 1000 * average_seconds > self.limit_ms:
            self.overloaded = True
        elif self._fast_windows >= _RECOVERED_WINDOWS:
            self.overloaded = False
