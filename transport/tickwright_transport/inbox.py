"""Payloads that have reached a client and wait for `receive`."""

import asyncio
from collections import deque

from tickwright_proto.errors import TransportError

MAX_INBOX_BYTES = 8 * 2**20
_ENTRY_BYTES = 64
"""Roughly what Python adds to each payload, so that empty ones fill the inbox too."""


class Inbox:
    """Whoever fills it watches `full`, and stops."""

    def __init__(self) -> None:
        self._payloads: deque[bytes] = deque()
        self._size_bytes = 0
        self._changed = asyncio.Event()
        self._end_reason: str | None = None

    @property
    def full(self) -> bool:
        return self._size_bytes >= MAX_INBOX_BYTES

    def put(self, payload: bytes) -> None:
        if self._end_reason is None:
            self._payloads.append(payload)
            self._size_bytes += len(payload) + _ENTRY_BYTES
            self._changed.set()

    def end(self, reason: str) -> None:
        """Take no more. The first reason stands."""
        self._end_reason = self._end_reason or reason
        self._changed.set()

    async def get(self) -> bytes:
        while not self._payloads:
            if self._end_reason is not None:
                raise TransportError(self._end_reason)
            self._changed.clear()
            await self._changed.wait()
        payload = self._payloads.popleft()
        self._size_bytes -= len(payload) + _ENTRY_BYTES
        return payload
