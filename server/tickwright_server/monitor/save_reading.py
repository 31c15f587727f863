"""Reads the served save for the monitor's page, without taking the game's time."""

import asyncio
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from tickwright_proto.errors import SaveError, TickwrightError
from tickwright_server.manager import NetworkManager
from tickwright_server.monitor.routes import NOT_RUNNING
from tickwright_server.saves.connections import reading
from tickwright_server.saves.format import StorageError, explained

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORK_SECONDS = 0.001
_REST_SECONDS = 0.001
MAX_WAITING = 8


class SaveReading:
    """One read at a time, on a thread, with a connection of its own."""

    def __init__(self, manager: NetworkManager) -> None:
        self._manager = manager
        self._turn = asyncio.Lock()
        self._waiting = 0

    async def run(self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        if self._waiting >= MAX_WAITING:
            raise TickwrightError("Too many viewers are reading the save. Try again in a moment.")
        self._waiting += 1
        # A viewer who leaves can't end the thread, so the turn lasts until that has ended.
        task = asyncio.ensure_future(self._in_turn(work))
        task.add_done_callback(lambda done: done.cancelled() or done.exception())
        return await asyncio.shield(task)

    async def _in_turn(self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        try:
            async with self._turn:
                return await asyncio.to_thread(self._read, work)
        finally:
            self._waiting -= 1

    def _read(self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        path, health = self._manager.save_path, self._manager.save_health
        if path is None:
            raise TickwrightError("This game has no save, so nothing of its past is kept.")
        if not self._manager.running:
            raise TickwrightError(NOT_RUNNING)
        if health and health.failing:
            # Its path may hold another file, or none.
            raise TickwrightError("The save can't be read while it is failing.")
        try:
            with explained(path, "read"), reading(path.resolve()) as connection:
                return work(connection)
        except StorageError as error:
            raise TickwrightError(f"The save can't be read: {error.cause}.") from error
        except SaveError as error:
            # Its words have the host's path, and anyone may ask for /lag.
            raise TickwrightError("The save can't be read just now.") from error


def unhurried(items: Iterable[Item]) -> Iterator[Item]:
    """Rest between items. A thread that computes would keep the game's thread waiting 5 ms at each of its calls."""
    rest_at = time.perf_counter() + _WORK_SECONDS
    for item in items:
        yield item
        if time.perf_counter() >= rest_at:
            time.sleep(_REST_SECONDS)
            rest_at = time.perf_counter() + _WORK_SECONDS
