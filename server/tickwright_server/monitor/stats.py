"""The socket /stats: the records as they come, or summaries of them."""

import asyncio
import contextlib
from collections import deque
from collections.abc import AsyncGenerator, Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import msgspec

from tickwright_profiler.stream.event import StatsEvent
from tickwright_profiler.stream.queues import RecordQueue
from tickwright_profiler.stream.selection import KeySelection
from tickwright_profiler.stream.summary import RunningSummary
from tickwright_proto.errors import TickwrightError
from tickwright_proto.fitting import fitted_figures
from tickwright_proto.record import ProfilerTickData
from tickwright_server.monitor.routes import Query

if TYPE_CHECKING:
    from tickwright_server.web.websocket import WebSocket

MIN_INTERVAL_SECONDS = 0.02
MAX_INTERVAL_SECONDS = 3600

_MESSAGE_SECONDS = 0.04
_MESSAGE_RECORDS = 64
_MESSAGE_KEYS = 8192
"""Encoding a message takes its turn on the game's loop, so it is kept to a fraction of a millisecond."""
_MAX_MESSAGE_BYTES = 4 * 2**20
_FITTED_KEYS = 10_000
"""What a record keeps of its keys when its message would be too large."""
_FLUSH_SECONDS = 0.5

_Messages: TypeAlias = AsyncGenerator[tuple[list[ProfilerTickData], int], None]


class StatsRequest:
    """What a viewer asked for in its query."""

    def __init__(self, query: Query) -> None:
        if unknown := sorted(query.keys() - {"format", "keys", "interval", "heartbeat"}):
            raise TickwrightError(f"/stats takes format, keys, interval and heartbeat, not {unknown[0]!r}.")
        if query.get("format", "msgpack") not in ("json", "msgpack"):
            raise TickwrightError(f"format must be json or msgpack, not {query['format']!r}.")
        self.as_json = query.get("format") == "json"
        self.keys = KeySelection(query["keys"]) if "keys" in query else None
        self.interval_s = _seconds(query, "interval")
        self.heartbeat_s = _seconds(query, "heartbeat")

    def encode(self, records: list[ProfilerTickData], dropped: int) -> bytes:
        wires = [self._on_the_wire(record) for record in records]
        # Fitting costs more than encoding, and is seldom needed.
        with contextlib.suppress(OverflowError, UnicodeError):
            if len(payload := self._encode(wires, dropped)) <= _MAX_MESSAGE_BYTES:
                return payload
        for wire in wires:
            wire["tickData"] = fitted_figures(wire["tickData"], _FITTED_KEYS)
        return self._encode(wires, dropped)

    def _encode(self, wires: list[dict[str, Any]], dropped: int) -> bytes:
        message = {"records": wires, "dropped": dropped}
        return msgspec.json.encode(message) if self.as_json else msgspec.msgpack.encode(message)

    def _on_the_wire(self, record: ProfilerTickData) -> dict[str, Any]:
        wire = record.to_wire()
        if self.keys:
            wire["tickData"] = self.keys.pick(wire["tickData"])
        return wire


class StatsSocket:
    def __init__(self, event: StatsEvent, read_totals: Callable[[], Mapping[str, int]] = dict) -> None:
        """`read_totals` gives the gauges' last readings, for a viewer who comes during a pause."""
        self._event = event
        self._read_totals = read_totals
        self._viewers: set[asyncio.Task[None]] = set()
        self._ending = asyncio.Event()

    async def serve(self, socket: "WebSocket", query: Query) -> None:
        request = StatsRequest(query)
        sending = asyncio.create_task(self._send(socket, request))
        others = [asyncio.create_task(_ignore_messages(socket))]
        if request.heartbeat_s:
            others.append(asyncio.create_task(_send_heartbeats(socket, request, request.heartbeat_s)))
        self._viewers.add(sending)
        try:
            await sending
        finally:
            self._viewers.discard(sending)
            for task in others:
                task.cancel()

    async def flush(self) -> None:
        """Send each viewer what it still lacks, if it takes that promptly, and end its stream."""
        self._ending.set()
        if self._viewers:
            await asyncio.wait(self._viewers, timeout=_FLUSH_SECONDS)
        self._ending = asyncio.Event()

    async def _send(self, socket: "WebSocket", request: StatsRequest) -> None:
        messages = self._summaries(request.interval_s) if request.interval_s else self._records()
        async with contextlib.aclosing(messages):
            async for records, dropped in messages:
                await socket.send(request.encode(records, dropped), text=request.as_json)
                await asyncio.sleep(0)

    async def _records(self) -> _Messages:
        queue = RecordQueue(self._event.count_drop)
        self._event.subscribe(queue.put)
        try:
            running = True
            while running:
                running = await self._wait(_MESSAGE_SECONDS)
                while queue.records:
                    dropped, queue.dropped = queue.dropped, 0
                    yield _next_message(queue.records), dropped
        finally:
            self._event.unsubscribe(queue.put)

    async def _summaries(self, interval_s: float) -> _Messages:
        # A slow viewer loses nothing here: its next summary covers a longer time.
        self._event.flush_batches()
        summary = RunningSummary(self._read_totals())
        self._event.subscribe(summary.add)
        try:
            running = True
            while running:
                running = await self._wait(interval_s)
                if merged := summary.take():
                    yield [merged], 0
        finally:
            self._event.unsubscribe(summary.add)

    async def _wait(self, seconds: float) -> bool:
        """Wait this long. False, and sooner, if the monitor is stopping."""
        try:
            async with asyncio.timeout(seconds):
                await self._ending.wait()
        except TimeoutError:
            return True
        return False


def _next_message(waiting: deque[ProfilerTickData]) -> list[ProfilerTickData]:
    records = [waiting.popleft()]
    keys = len(records[0].tick_data)
    while waiting and len(records) < _MESSAGE_RECORDS and (keys := keys + len(waiting[0].tick_data)) <= _MESSAGE_KEYS:
        records.append(waiting.popleft())
    return records


async def _ignore_messages(socket: "WebSocket") -> None:
    # Unread messages would stop the connection from reading, and so from noticing that the viewer has left.
    while True:
        await socket.receive()


async def _send_heartbeats(socket: "WebSocket", request: StatsRequest, seconds: float) -> None:
    with contextlib.suppress(ConnectionError):
        while True:
            await socket.send(request.encode([], 0), text=request.as_json)
            await asyncio.sleep(seconds)


def _seconds(query: Query, name: str) -> float | None:
    if (text := query.get(name)) is None:
        return None
    with contextlib.suppress(ValueError):
        if MIN_INTERVAL_SECONDS <= float(text) <= MAX_INTERVAL_SECONDS:
            return float(text)
    raise TickwrightError(
        f"{name} must be between {MIN_INTERVAL_SECONDS} and {MAX_INTERVAL_SECONDS} seconds, not {text!r}."
    )
