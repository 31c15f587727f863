"""Notices what else takes a client's event loop: drawing, other code, or a machine that stops the process."""

import asyncio
import math

from tickwright_client.reports.reporter import Reporter
from tickwright_simulation.runtime import Runtime

_TIMER_SECONDS = 0.05


class LoopWatch:
    def __init__(self, reporter: Reporter, runtime: Runtime, *, owner_draws: bool) -> None:
        self._owner_draws = owner_draws
        self.times_drawing = True
        """False once the owner has said how long it draws."""
        self._reporter = reporter
        self._time = runtime.time
        self._loop: asyncio.AbstractEventLoop | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._advanced_at: float | None = None

    def start(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._on_timer()

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._loop = None

    def note_advanced(self, started_at: float) -> None:
        """Whatever the owner does from the end of `advance` until it next awaits counts as drawing."""
        if not (self._loop and self._owner_draws):
            self._reporter.note_busy(started_at, self._time())
            return
        if self._advanced_at is None:
            self._reporter.note_busy(started_at, math.inf)
            self._loop.call_soon(self._on_loop_free, started_at)
        self._advanced_at = self._time()

    def _on_loop_free(self, started_at: float) -> None:
        now = self._time()
        self._reporter.note_busy(started_at, now)
        if self._advanced_at is not None and self.times_drawing:
            self._reporter.note_drawing(now - self._advanced_at, 1)
        self._advanced_at = None

    def _on_timer(self) -> None:
        now = self._time()
        self._reporter.note_timer(now, next_at=now + _TIMER_SECONDS)
        self._timer = asyncio.get_running_loop().call_later(_TIMER_SECONDS, self._on_timer)
