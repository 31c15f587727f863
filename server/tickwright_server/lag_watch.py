"""Takes the verdict on lag once a second, for the log and the flight recorder."""

import asyncio
import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tickwright_profiler.log_limiter import LogLimiter
from tickwright_proto.clock import monotonic
from tickwright_proto.errors import RULES_ERRORS
from tickwright_server.flight.recorder import FlightRecorder
from tickwright_server.game.game import Game
from tickwright_server.lag import CHECK_SECONDS, LagLog
from tickwright_server.saves.file import SaveFile
from tickwright_simulation.runtime import Runtime

if TYPE_CHECKING:
    from tickwright_server.manager import NetworkManager


@contextlib.contextmanager
def watching_lag(manager: "NetworkManager", game: Game, save: SaveFile | None) -> Iterator[None]:
    """Leave it before the save closes, so that the last part of a minute is kept. It raises nothing of its own."""
    log, errors = LagLog(), LogLimiter()
    recorder = FlightRecorder(save.minutes.add, Runtime()) if save else None

    def check(*, is_last: bool = False) -> None:
        try:
            sessions = game.health.sessions
            troubles = manager.spikes.verdict().troubles if recorder or sessions else []
            if manager.settings.stats_seconds and not is_last:
                log.check(troubles if sessions else [], monotonic())
            if recorder:
                players = sum(session.player is not None for session in sessions)
                recorder.sample(
                    troubles, measured=manager.profiler_enabled, paused=game.paused, players=players, is_last=is_last
                )
        except RULES_ERRORS as error:
            errors.report("Watching for lag", error)

    async def keep_checking() -> None:
        while True:
            await asyncio.sleep(CHECK_SECONDS)
            check()

    checking = asyncio.create_task(keep_checking())
    if recorder:
        manager.performance_data_event.subscribe_batches(recorder.add_batch)
    try:
        yield
    finally:
        checking.cancel()
        if recorder:
            check(is_last=True)
            manager.performance_data_event.unsubscribe_batches(recorder.add_batch)
