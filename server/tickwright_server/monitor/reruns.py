"""The socket /rerun: takes one job on the save from an admin, and sends its progress and its result as JSON."""

import asyncio
import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import msgspec

from tickwright_proto.errors import TickwrightError
from tickwright_server.manager import NetworkManager
from tickwright_server.monitor.overview import run_of
from tickwright_server.monitor.rerun_jobs import Command, Explain, Failed, Job, Progress, Refused
from tickwright_server.monitor.rerun_process import answers_to, order_for
from tickwright_server.monitor.routes import NOT_RUNNING, Query

if TYPE_CHECKING:
    from tickwright_server.web.websocket import WebSocket

MAX_JOBS = 4
"""One runs, and the others wait."""

ReplayCommand: TypeAlias = Callable[[Path, list[str]], str]
"""Writes the command that replays a save with the server's rules and these further flags."""


class _Request(msgspec.Struct):
    token: str
    job: Job
    run: str | None = None
    """The overview's, as it was when the job's tick was listed."""


class RerunSocket:
    """A job ends with its socket, so neither a viewer who has left nor a stopped server leaves a process behind."""

    def __init__(self, manager: NetworkManager, replay_command: ReplayCommand | None) -> None:
        self._manager = manager
        self._replay_command = replay_command
        self._turn = asyncio.Lock()
        self._jobs = 0

    async def serve(self, socket: "WebSocket", _query: Query) -> None:
        try:
            await self._answer(socket, await socket.first_request(_Request, "a rerun"))
        except TickwrightError as error:
            await socket.send_json(Failed(str(error)))

    async def _answer(self, socket: "WebSocket", request: _Request) -> None:
        manager, job = self._manager, request.job
        if not manager.running:
            raise TickwrightError(NOT_RUNNING)
        if reason := manager.authorize(request.token, socket.address):
            return await socket.send_json(Refused(reason))
        run = request.run or run_of(manager)
        self._require_same_history(run)
        if job.tick > (tick := manager.simulation.state.tick):
            raise TickwrightError(f"The game is at tick {tick:,}, so its history has no tick {job.tick:,}.")
        if manager.save_path and self._replay_command and isinstance(job, Explain):
            took = ["--took", f"{job.played.duration_ms:.2f}"] if job.played else []
            await socket.send_json(
                Command(self._replay_command(manager.save_path, ["--profile", str(job.tick), *took]))
            )
        order = order_for(job, manager.save_path, manager.make_simulation)
        if self._jobs >= MAX_JOBS:
            raise TickwrightError(f"{MAX_JOBS} reruns are already running or waiting. Try again when they are done.")
        self._jobs += 1
        try:
            await socket.send_json(Progress("Waiting for another rerun" if self._jobs > 1 else "Starting a process"))
            async with self._turn, contextlib.aclosing(answers_to(order)) as answers:
                async for answer in answers:
                    self._require_same_history(run)
                    await socket.send_json(msgspec.Raw(answer))
        finally:
            self._jobs -= 1

    def _require_same_history(self, run: str) -> None:
        if run != run_of(self._manager):
            raise TickwrightError(
                "The game was rewound or restarted since that tick was listed, so its number may now be another "
                "tick's. Choose it from the list again."
            )
