"""The socket /rerun: takes one job on the save from an admin, and sends its progress and its result as JSON."""

import asyncio
import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import msgspec

from tickwright_proto.errors import TickwrightError
from tickwright_server.manager import NetworkManager
from tickwright_server.monitor.rerun_jobs import Answer, Command, Explain, Failed, Job, Progress, Refused
from tickwright_server.monitor.rerun_process import answers_to, order_for
from tickwright_server.monitor.routes import Query

if TYPE_CHECKING:
    from tickwright_server.web.websocket import WebSocket

MAX_JOBS = 4
"""One runs, and the others wait."""

_PATIENCE_SECONDS = 10

ReplayCommand: TypeAlias = Callable[[Path, list[str]], str]
"""Writes the command that replays a save with the server's rules and these further flags."""


class _Request(msgspec.Struct):
    token: str
    job: Job


class RerunSocket:
    """A job ends with its socket, so neither a viewer who has left nor a stopped server leaves a process behind."""

    def __init__(self, manager: NetworkManager, replay_command: ReplayCommand | None) -> None:
        self._manager = manager
        self._replay_command = replay_command
        self._turn = asyncio.Lock()
        self._jobs = 0

    async def serve(self, socket: "WebSocket", _query: Query) -> None:
        with contextlib.suppress(TimeoutError):
            try:
                async with asyncio.timeout(_PATIENCE_SECONDS):
                    request = msgspec.json.decode(await socket.receive(), type=_Request)
            except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
                return await _send(socket, Failed(f"That is no request for a rerun: {error!s:.200}."))
            try:
                await self._answer(socket, request)
            except TickwrightError as error:
                await _send(socket, Failed(str(error)))

    async def _answer(self, socket: "WebSocket", request: _Request) -> None:
        manager, job = self._manager, request.job
        if not manager.running:
            raise TickwrightError("The game is starting, or has stopped.")
        if reason := manager.authorize(request.token, socket.address):
            return await _send(socket, Refused(reason))
        if job.tick > (tick := manager.simulation.state.tick):
            raise TickwrightError(f"The game is at tick {tick:,}, so its history has no tick {job.tick:,}.")
        if manager.save_path and self._replay_command and isinstance(job, Explain):
            took = ["--took", f"{job.played.duration_ms:.2f}"] if job.played else []
            await _send(socket, Command(self._replay_command(manager.save_path, ["--profile", str(job.tick), *took])))
        order = order_for(job, manager.save_path, manager.make_simulation)
        if self._jobs >= MAX_JOBS:
            raise TickwrightError(f"{MAX_JOBS} reruns are already running or waiting. Try again when they are done.")
        self._jobs += 1
        try:
            await _send(socket, Progress("Waiting for another rerun" if self._jobs > 1 else "Starting a process"))
            async with self._turn, contextlib.aclosing(answers_to(order)) as answers:
                async for answer in answers:
                    await _send(socket, answer)
        finally:
            self._jobs -= 1


async def _send(socket: "WebSocket", answer: Answer | bytes) -> None:
    # A viewer that has stopped reading mustn't keep its turn.
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            await socket.send(answer if isinstance(answer, bytes) else msgspec.json.encode(answer), text=True)
    except TimeoutError:
        socket.abort()
        raise
