"""`Client`, for a place that has no threads and that may be put to sleep at any moment."""

import asyncio
import math
from collections.abc import Callable, Mapping
from typing import Any

from tickwright_client.browser.transport import BrowserTransport
from tickwright_client.client import Client
from tickwright_client.replica import FRAME_BUDGET_SECONDS, Phase
from tickwright_simulation.runtime import Result, Runtime
from tickwright_simulation.simulation import Simulation

_SLEEP_SECONDS = 1.0
"""A longer gap between two frames means that the browser had stopped the worker."""
_SETTLE_SECONDS = 1.0
"""What the server sent meanwhile doesn't arrive all at once."""
_CAUGHT_UP_TICKS = 2
_REST_SECONDS = 0.003
"""Between two frames. Pyodide runs a wait of up to 2 ms from a queue, which a replica that is behind would never let
run empty, and the page's requests would wait behind it for seconds."""


class _ThreadlessRuntime(Runtime):
    def run_off_loop(self, work: Callable[[], Result]) -> asyncio.Future[Result]:
        async def run() -> Result:
            return work()

        return asyncio.ensure_future(run())


class BrowserClient(Client):
    """It calls `on_frame` after each of its frames."""

    transport: BrowserTransport

    def __init__(
        self,
        simulation: Callable[[], Simulation],
        transport: BrowserTransport,
        on_frame: Callable[[], None],
        waits_for_server: bool,
        identity: Mapping[str, Any],
    ) -> None:
        super().__init__(simulation, transport, runtime=_ThreadlessRuntime(), **identity)
        self._shell.connection_loop.waits_for_server = waits_for_server
        self.is_hidden = False
        self.note_drawing(0.0, frames=0)  # The frames to report are the page's, not this worker's.
        self._after_frame = on_frame
        self._frame_started_at = math.inf
        self._away_at = -math.inf

    @property
    def epoch(self) -> str:
        return self._replica.welcome.epoch if self._replica.welcome else ""

    @property
    def is_away(self) -> bool:
        """From being hidden or asleep until it has caught up again. The game doesn't slow down for it meanwhile."""
        return not self._replica.may_slow_game

    def advance(self, budget_seconds: float = FRAME_BUDGET_SECONDS) -> None:
        now, replica = self._runtime.time(), self._replica
        if self.is_hidden or now - self._frame_started_at > _SLEEP_SECONDS:
            replica.may_slow_game, self._away_at = False, now
        elif self.is_away and now - self._away_at > _SETTLE_SECONDS:
            replica.may_slow_game = self.phase is Phase.LIVE and replica.backlog_ticks <= _CAUGHT_UP_TICKS
        self._frame_started_at, replica.reporter.is_hidden = now, self.is_hidden
        super().advance(budget_seconds)
        self._after_frame()
        replica.next_frame_at = max(replica.next_frame_at, self._runtime.time() + _REST_SECONDS)
