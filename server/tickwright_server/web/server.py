"""Runs an aiohttp application on the game's event loop, with bounded connections, a quiet log and a prompt stop."""

import asyncio
import logging
import socket
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, cast

from aiohttp import WSCloseCode, web

from tickwright_server.web.connection import BoundedConnection, DownloadConnection
from tickwright_server.web.websocket import WebSocket

_STOP_SECONDS = 1

# aiohttp logs every malformed request with a traceback, which a host doesn't need.
_library_log = logging.getLogger("tickwright.http")
_library_log.setLevel(logging.CRITICAL)


class HttpServer:
    """Serves once: after `stop`, make a new one. A handler is cancelled when its connection ends."""

    def __init__(self, application: web.Application, max_connections: int | None = None) -> None:
        """Without `max_connections`, whoever accepts the connections must limit them."""
        application.on_response_prepare.append(_finish_headers)
        self._runner = web.AppRunner(
            application,
            handler_cancellation=True,
            shutdown_timeout=_STOP_SECONDS,
            auto_decompress=False,
            access_log=None,
            logger=_library_log,
        )
        self._max_connections = max_connections
        self._connections: list[BoundedConnection] = []
        self._listeners: list[asyncio.Server] = []
        self._stopping: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._http_protocol: Callable[[], asyncio.Protocol]

    @property
    def websocket_count(self) -> int:
        return sum(connection.is_websocket for connection in self._connections)

    async def start(self, sockets: Iterable[socket.socket] = ()) -> None:
        await self._runner.setup()
        self._http_protocol = cast(web.Server, self._runner.server)
        for listening in sockets:
            self._listeners.append(await asyncio.get_running_loop().create_server(self._new_connection, sock=listening))

    async def serve_download(self, transport: asyncio.Transport, request: bytes, address: str) -> None:
        """Answer a request that another protocol has read. Returns when its connection is closed."""
        connection = DownloadConnection(self._http_protocol(), self._admit, address)
        try:
            connection.take_over(transport, request)
            await asyncio.shield(connection.closed)
        finally:
            connection.abort()

    async def stop(self) -> None:
        """Give the open connections a moment to finish, and then abort them."""
        self._stopping.set_result(None)
        for listener in self._listeners:
            listener.close()
        if self._connections:
            await asyncio.wait([connection.closed for connection in self._connections], timeout=_STOP_SECONDS)
        for connection in self._connections:
            connection.abort()
        await self._runner.cleanup()

    async def serve_websocket(
        self, request: web.Request, address: str, handler: Callable[[WebSocket], Awaitable[None]]
    ) -> web.StreamResponse:
        """Accept a WebSocket and run `handler`, which is cancelled if the peer leaves or the server stops.

        A faulty handshake raises HTTPBadRequest.
        """
        if request.transport is None:
            raise web.HTTPBadRequest(text="The connection has ended.")
        connection = cast(BoundedConnection, request.transport.get_protocol())
        websocket = WebSocket(connection, address)
        await websocket.accept(request)
        reading, handling = asyncio.create_task(websocket.read()), asyncio.ensure_future(handler(websocket))
        try:
            endings: list[asyncio.Future[Any]] = [reading, handling, websocket.dismissal, self._stopping]
            done, _ = await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
        finally:
            connection.start_deadline()
            reading.cancel()
            handling.cancel()
            _, outcome = await asyncio.gather(reading, handling, return_exceptions=True)
        if isinstance(outcome, Exception):
            await websocket.response.close(code=WSCloseCode.INTERNAL_ERROR)
        elif websocket.dismissal.done():
            reason = websocket.dismissal.result().encode()
            await websocket.response.close(code=WSCloseCode.POLICY_VIOLATION, message=reason)
        else:
            await websocket.response.close(code=WSCloseCode.OK if handling in done else WSCloseCode.GOING_AWAY)
        return websocket.response

    def _new_connection(self) -> asyncio.Protocol:
        return BoundedConnection(self._http_protocol(), self._admit)

    def _admit(self, connection: BoundedConnection) -> None:
        if self._stopping.done():
            connection.abort()
            return
        self._connections.append(connection)
        connection.closed.add_done_callback(lambda _: self._forget(connection))
        if self._max_connections and len(self._connections) > self._max_connections:
            # The oldest goes, not the newest: idle connections must not be able to fail a health probe.
            oldest = next(other for other in self._connections if not other.is_websocket)
            self._forget(oldest)
            oldest.abort()

    def _forget(self, connection: BoundedConnection) -> None:
        if connection in self._connections:
            self._connections.remove(connection)


async def _finish_headers(_request: web.Request, response: web.StreamResponse) -> None:
    response.headers.popall("Server", None)
    if not isinstance(response, web.WebSocketResponse):
        # A connection has one deadline, so it carries one request.
        response.force_close()
        response.headers["Connection"] = "close"
