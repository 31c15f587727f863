"""A client's end of the game port."""

import asyncio
import functools
import io
import socket
import ssl
import urllib.request
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, cast
from urllib.parse import urlsplit

from websockets.asyncio.client import ClientConnection, connect
from websockets.client import ClientProtocol
from websockets.exceptions import InvalidProxy, InvalidStatus, ProxyError, WebSocketException
from websockets.protocol import State

from tickwright_proto.codec import MAX_SERVER_MESSAGE_BYTES
from tickwright_proto.errors import TransportError
from tickwright_proto.text import printable
from tickwright_transport.address import is_loopback, websocket_url
from tickwright_transport.reasons import NOT_CONNECTED
from tickwright_transport.sockets import describe
from tickwright_transport.traffic import TrafficCounter
from tickwright_transport.websocket import tls
from tickwright_transport.websocket.client_connection import OpenConnection
from tickwright_transport.websocket.framing import FRAME_LOG

_MAX_REFUSAL_LENGTH = 200
_PROXY_FAILURES = (502, 503, 504)
_PLAIN_TEXT = "text/plain; charset=utf-8"
_PROXY_SCHEMES = {"ws": {"ws", "socks", "https", "http"}, "wss": {"wss", "socks", "https"}}
"""Which of the system's proxies websockets uses for each kind of URL."""


class WebSocketClientTransport(TrafficCounter):
    """`url` may be a bare host. For wss://, `ca_file` takes the place of the system's authorities.

    A server that is silent for `silence_seconds`, while connecting or later, counts as gone.
    """

    def __init__(self, url: str, *, ca_file: str | Path | None = None, silence_seconds: float = 10.0) -> None:
        super().__init__()
        self.url = websocket_url(url)
        self._silence_seconds = silence_seconds
        self._context = tls.client_context(ca_file) if self.url.startswith("wss:") else None
        self._connection: OpenConnection | None = None

    async def connect(self) -> None:
        await self.close()
        proxy = _uses_proxy(self.url)
        take_over = functools.partial(OpenConnection, counter=self, silence_seconds=self._silence_seconds)
        try:
            handshake = await connect(
                self.url,
                create_connection=cast("type[ClientConnection]", functools.partial(_Handshake, take_over)),
                proxy=True if proxy else None,
                compression=None,
                open_timeout=self._silence_seconds,
                ping_interval=None,
                max_size=MAX_SERVER_MESSAGE_BYTES,
                logger=FRAME_LOG,
                **cast("dict[str, Any]", {"ssl": self._context} if self._context else {}),
            )
        # ImportError: a SOCKS proxy needs a further package. ValueError: a redirect that can't be followed.
        except (OSError, WebSocketException, ImportError, ValueError) as error:
            route = f"{self.url} through the system's proxy" if proxy else self.url
            raise TransportError(f"Can't connect to {route}: {self._explain(error).rstrip('.')}.") from error
        self._connection = cast(_Handshake, handshake).opened

    def send(self, payload: bytes) -> None:
        if self._connection:
            self._connection.send(payload)

    async def receive(self) -> bytes:
        if self._connection is None:
            raise TransportError(NOT_CONNECTED)
        return await self._connection.receive()

    async def close(self) -> None:
        if self._connection:
            await self._connection.close()

    def round_trips_ns(self) -> Collection[int]:
        return [self._connection.round_trip_ns] if self._connection and self._connection.is_open else []

    def _explain(self, error: Exception) -> str:
        match error:
            case TimeoutError():
                return f"no answer came within {self._silence_seconds:g} seconds"
            case ssl.SSLCertVerificationError():
                return f"its certificate is not trusted ({error.verify_message.rstrip('.')})"
            case ssl.SSLError():
                return "the TLS handshake failed; if the server has no certificate, use ws://"
            case socket.gaierror():
                return "there is no such host"
            case ConnectionRefusedError():
                return "no server is listening there"
            case InvalidProxy():
                return f"the proxy setting is wrong ({error.msg})"
            case ProxyError() | ImportError() | ValueError():
                return printable(str(error))
            case InvalidStatus(response=response):
                if response.status_code == 503 and response.headers.get_all("Content-Type") == [_PLAIN_TEXT]:
                    return printable(response.body[:_MAX_REFUSAL_LENGTH].decode(errors="replace").strip())
                if response.status_code in _PROXY_FAILURES:
                    return f"a proxy answered with HTTP status {response.status_code}: it can't reach the game"
                return f"it answered with HTTP status {response.status_code}, so it may not be a game port"
            case OSError() if not isinstance(error, ConnectionError):
                # asyncio gives no number when a name has several addresses and each fails.
                return describe(error) if error.errno else "no server answers at any of its addresses"
        hint = "" if self._context else "; if the server has a certificate, use wss://"
        return f"it didn't answer as a WebSocket server{hint}"


def _uses_proxy(url: str) -> bool:
    parts = urlsplit(url)
    if is_loopback(parts.hostname or "") or urllib.request.proxy_bypass(f"{parts.hostname}:{parts.port}"):
        return False
    return not _PROXY_SCHEMES[parts.scheme].isdisjoint(urllib.request.getproxies())


class _Handshake(ClientConnection):
    """Lets websockets open the connection, with its proxies, TLS and redirects, and then passes the socket on.

    It overrides only the callbacks of `asyncio.Protocol`.
    """

    def __init__(
        self,
        take_over: Callable[[asyncio.Transport, ClientProtocol], OpenConnection],
        protocol: ClientProtocol,
        **options: Any,
    ) -> None:
        super().__init__(protocol, **options)
        self.opened: OpenConnection | None = None
        self._take_over = take_over
        self._sans_io = protocol
        self._socket: asyncio.Transport

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._socket = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        # A line at a time, so that frames which follow the response in the same read go to the new owner.
        unread = io.BytesIO(data)
        for line in unread:
            super().data_received(line)
            if self._sans_io.handshake_exc:  # websockets would wait for the other end to close.
                self._socket.abort()
                return
            if self._sans_io.state is State.OPEN:
                self.opened = self._take_over(self._socket, self._sans_io)
                self.opened.data_received(unread.read())
                return
