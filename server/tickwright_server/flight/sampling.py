"""Feeds the flight recorder from a running game."""

import asyncio
import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tickwright_profiler.log_limiter import LogLimiter
from tickwright_proto.errors import RULES_ERRORS
from tickwright_server.flight.recorder import FlightRecorder
from tickwright_server.game.game import Game
from tickwright_server.saves.file import SaveFile
from tickwright_simulation.runtime import Runtime

if TYPE_CHECKING:
    from tickwright_server.manager import NetworkManager

SAMPLE_SECONDS = 1.0


@contextlib.contextmanager
def recording_lag(manager: "NetworkManager", game: Game, save: SaveFile | None) -> Iterator[None]:
    """Leave it before the save closes, so that the last part of a minute is kept. It raises nothing of its own."""
    if save is None:
        yield
        return
    recorder, errors = FlightRecorder(save.minutes.add, Runtime()), LogLimiter()

    def sample(*, is_last: bool = False) -> None:
        try:
            recorder.sample(
                manager.spikes.verdict().troubles,
                measured=manager.profiler_enabled,
                paused=manager.paused,
                players=sum(session.player is not None for session in game.health.sessions),
                is_last=is_last,
            )
        except RULES_ERRORS as error:
            errors.report("The flight recorder", error)

    async def keep_sampling() -> None:
        while True:
            await asyncio.sleep(SAMPLE_SECONDS)
            sample()

    sampling = asyncio.create_task(keep_sampling())
    manager.performance_data_event.subscribe_batches(recorder.add_batch)
    try:
        yield
    finally:
        sampling.cancel()
        sample(is_last=True)
        manager.performance_data_event.unsubscribe_batches(recorder.add_batch)
