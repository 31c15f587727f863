"""The socket /trace, behind `tickwright profile --trace`: the live game's timeline, sent to an admin as it happens."""

import asyncio
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import msgspec

from tickwright_profiler.analyzer.messages import MAX_CAPTURE_SECONDS
from tickwright_profiler.tracing.timeline import Timeline, TracePoint
from tickwright_profiler.tracing.trace_file import Span
from tickwright_profiler.tracing.wrapping import Label
from tickwright_proto.clock import monotonic
from tickwright_proto.errors import ProtocolError
from tickwright_server.manager import NetworkManager
from tickwright_server.monitor.routes import NOT_RUNNING, Query

if TYPE_CHECKING:
    from tickwright_server.web.websocket import WebSocket

_MESSAGE_SECONDS = 0.02
_MESSAGE_SPANS = 2000
"""Encoding a message takes its turn on the game's loop, so it is kept to a fraction of a millisecond."""
_SAVE_WORK = {
    "commit": "write the journal",
    "compress": "compress a snapshot",
    "write_piece": "write a snapshot",
    "tidy": "drop old history",
    "sync": "wait for the disk",
    "fold": "fold the log",
}


class TraceRequest(msgspec.Struct):
    token: str
    seconds: Annotated[float, msgspec.Meta(gt=0, le=MAX_CAPTURE_SECONDS)]


class TracePart(msgspec.Struct, omit_defaults=True):
    spans: list[Span] = []
    is_last: bool = False
    is_cut_short: bool = False
    refusal: str = ""


class TraceSocket:
    def __init__(self, manager: NetworkManager) -> None:
        self._manager = manager
        self._is_tracing = False

    async def serve(self, socket: "WebSocket", _query: Query) -> None:
        try:
            request = await socket.first_request(TraceRequest, "a trace")
        except ProtocolError as error:
            return await socket.send_json(TracePart(refusal=str(error)))
        if refusal := self._refusal(request, socket.address):
            return await socket.send_json(TracePart(refusal=refusal))
        self._is_tracing = True
        try:
            await self._trace(socket, request.seconds)
        finally:
            self._is_tracing = False

    def _refusal(self, request: TraceRequest, address: str) -> str | None:
        if not self._manager.running:
            return NOT_RUNNING
        busy = "Another trace is being taken; try again when it is done." if self._is_tracing else None
        return self._manager.authorize(request.token, address) or busy

    async def _trace(self, socket: "WebSocket", seconds: float) -> None:
        manager, ends_at = self._manager, monotonic() + seconds
        timeline = Timeline(manager.stepper)
        with timeline.recording(_trace_points(manager), manager.performance_data_event):
            while monotonic() < ends_at and not timeline.is_full:
                await asyncio.sleep(_MESSAGE_SECONDS)
                await socket.send_json(TracePart(timeline.take(_MESSAGE_SPANS)))
        while spans := timeline.take(_MESSAGE_SPANS):
            await socket.send_json(TracePart(spans))
            await asyncio.sleep(0)
        await socket.send_json(TracePart(is_last=True, is_cut_short=timeline.is_full))


def _trace_points(manager: NetworkManager) -> Iterator[TracePoint]:
    shell = manager._running_shell
    yield from shell.trace_points()
    yield manager.simulation, "snapshot", Label("copy the world", "save")
    if shell.save:
        for method, work in _SAVE_WORK.items():
            yield shell.save, method, Label(f"save: {work}", "save")
