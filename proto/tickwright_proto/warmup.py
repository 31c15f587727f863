"""Slow work before a game is served or joined, kept from holding up the event loop or the exit."""

import asyncio
import concurrent.futures
import logging
import threading
import time
from collections.abc import Callable
from typing import TypeVar

from tickwright_proto.simulation import Simulation

Result = TypeVar("Result")

_PROGRESS_SECONDS = 2.0

logger = logging.getLogger("tickwright.rules")


async def run_detached(work: Callable[[], Result]) -> Result:
    """Like `asyncio.to_thread`, whose threads are joined at exit, so that Ctrl-C would wait out the compiler."""
    finished: concurrent.futures.Future[Result] = concurrent.futures.Future()
    finished.set_running_or_notify_cancel()

    def run() -> None:
        try:
            finished.set_result(work())
        except Exception as error:
            finished.set_exception(error)

    threading.Thread(target=run, name="tickwright-start", daemon=True).start()
    return await asyncio.wrap_future(finished)


async def warm_up(simulation: Simulation, on_progress: Callable[[float], None] = lambda share: None) -> None:
    next_report = 0.0

    def report(done: int, total: int) -> None:
        nonlocal next_report
        on_progress(done / max(total, 1))
        if done == total or time.monotonic() >= next_report:
            next_report = time.monotonic() + _PROGRESS_SECONDS
            logger.info("Compiling the rules, which only a first start does: %d of %d.", done, total)

    await run_detached(lambda: simulation.warm_up(report))
