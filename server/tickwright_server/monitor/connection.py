"""A connection to the monitor port that can't take more than its share of the game's loop or memory."""

import asyncio
from typing import Any

from websockets.asyncio.server import ServerConnection
from websockets.protocol import Event

STALL_SECONDS = 30
MAX_FRAMES_A_SECOND = 200

_SLICE_BYTES = 1024


class BoundedConnection(ServerConnection):
    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._stall: asyncio.TimerHandle | None = None
        self._second = 0
        self._frames = 0

    def data_received(self, data: bytes) -> None:
        # One read can hold tens of thousands of pings. In slices, the count stops them before they are all parsed.
        for start in range(0, len(data), _SLICE_BYTES):
            super().data_received(data[start : start + _SLICE_BYTES])
            if self._frames > MAX_FRAMES_A_SECOND:
                self.transport.abort()
                return

    def process_event(self, event: Event) -> None:
        second = int(self.loop.time())
        self._frames = self._frames + 1 if second == self._second else 1
        self._second = second
        super().process_event(event)

    def pause_writing(self) -> None:
        # Behind a full buffer neither keepalive nor close() ever finishes.
        super().pause_writing()
        self._stall = self.loop.call_later(STALL_SECONDS, self.transport.abort)

    def resume_writing(self) -> None:
        super().resume_writing()
        self._forget_stall()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._forget_stall()

    def _forget_stall(self) -> None:
        if self._stall:
            self._stall.cancel()
