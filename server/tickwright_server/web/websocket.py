"""A WebSocket that aiohttp serves, as its handler sees it."""

import asyncio
from typing import TypeVar

import msgspec
from aiohttp import WSMsgType, web

from tickwright_proto.errors import ProtocolError
from tickwright_server.web.connection import BoundedConnection

Request = TypeVar("Request")

MAX_MESSAGE_BYTES = 256 * 1024

_PATIENCE_SECONDS = 10
_MAX_UNREAD_MESSAGES = 4
_HEARTBEAT_SECONDS = 40
"""aiohttp pings a peer that has been silent for this long, and waits half as long for the answer."""


class WebSocket:
    def __init__(self, connection: BoundedConnection, address: str) -> None:
        self.address = address
        # aiohttp refuses a message of exactly `max_msg_size`. With no `writer_limit`, every send heeds a full buffer.
        self.response = web.WebSocketResponse(
            compress=False, heartbeat=_HEARTBEAT_SECONDS, max_msg_size=MAX_MESSAGE_BYTES + 1, writer_limit=0
        )
        self.dismissal: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self._connection = connection
        self._unread: asyncio.Queue[str | bytes] = asyncio.Queue(_MAX_UNREAD_MESSAGES)

    # What a handler uses.

    async def receive(self) -> str | bytes:
        return await self._unread.get()

    async def send(self, payload: bytes, *, text: bool) -> None:
        """Waits while the peer's buffer is full. Raises ConnectionError if the connection has ended."""
        await self.response.send_frame(payload, WSMsgType.TEXT if text else WSMsgType.BINARY)

    async def first_request(self, kind: type[Request], what: str) -> Request:
        """Raises ProtocolError if it isn't that JSON, and ConnectionError if nothing comes soon."""
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                return msgspec.json.decode(await self.receive(), type=kind)
        except TimeoutError:
            raise ConnectionError from None
        except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
            raise ProtocolError(f"That is no request for {what}: {error!s:.200}.") from error

    async def send_json(self, message: object) -> None:
        """Nothing is queued. A peer that has stopped reading is cut off, so that it keeps no hooks on and no turn."""
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                await self.send(msgspec.json.encode(message), text=True)
        except TimeoutError:
            self.abort()
            raise ConnectionError from None

    def abort(self) -> None:
        self._connection.abort()

    # What the server uses.

    def dismiss(self, reason: str) -> None:
        """Cancel the handler, and close with this reason."""
        if not self.dismissal.done():
            self.dismissal.set_result(reason)

    async def accept(self, request: web.Request) -> None:
        # aiohttp would log a warning for each peer that offers a subprotocol.
        headers = request.headers.copy()
        headers.popall("Sec-WebSocket-Protocol", None)
        try:
            request = request.clone(headers=headers) if len(headers) < len(request.headers) else request
            is_valid = self.response.can_prepare(request).ok and not request.body_exists
        except ValueError:  # A header isn't text.
            is_valid = False
        if not is_valid:
            raise web.HTTPBadRequest(text="Failed to open a WebSocket connection: the handshake is not valid.")
        self._connection.begin_websocket()
        await self.response.prepare(request)

    async def read(self) -> None:
        """Returns when the peer has left. aiohttp answers pings only while it is read, however busy the handler is."""
        async for message in self.response:
            if message.type in (WSMsgType.TEXT, WSMsgType.BINARY):
                await self._unread.put(message.data)
