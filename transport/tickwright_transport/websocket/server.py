"""The game port."""

import asyncio
import logging
import socket
from collections.abc import Collection, Iterator, Mapping

from tickwright_proto.transport import ServerTransport, TransportListener
from tickwright_transport.address import DEFAULT_PORT, host_and_port, listening_address, parse_ip
from tickwright_transport.multiplex import MultiplexTransport
from tickwright_transport.proxies import TrustedProxies
from tickwright_transport.reasons import SERVER_STOPPING
from tickwright_transport.sockets import describe, listen, raise_file_limit
from tickwright_transport.traffic import TrafficCounter
from tickwright_transport.websocket import tls
from tickwright_transport.websocket.admission import Admission, PortLimits
from tickwright_transport.websocket.connection import WebSocketConnection
from tickwright_transport.websocket.downloads import Download, DownloadHandler
from tickwright_transport.websocket.settings import WebSocketSettings
from tickwright_transport.websocket.shared import SharedState

log = logging.getLogger("tickwright.transport")

_RESERVED_FILES = 256
"""For clients that are being refused, the save and the monitor port."""
_RESERVED_DOWNLOADS = 96
"""That many of the reserved files are for downloads, if the process may open no more."""
_ACCEPT_RETRY_SECONDS = 1.0


class WebSocketTransport(TrafficCounter):
    """Serves clients over WebSocket. With port 0, `port` and `url` tell the real one after `start`."""

    def __init__(
        self, host: str = "127.0.0.1", port: int = DEFAULT_PORT, *, settings: WebSocketSettings | None = None
    ) -> None:
        super().__init__()
        self.host, self.port = listening_address(host, port, DEFAULT_PORT)
        self.settings = settings or WebSocketSettings()
        self._port: _OpenPort | None = None
        self._site: DownloadHandler | None = None

    @property
    def url(self) -> str:
        """Where a client on this machine connects."""
        ip = parse_ip(self.host)
        host = "127.0.0.1" if not self.host or (ip and ip.is_unspecified) else self.host
        return f"{'wss' if self.settings.tls_certificate_file else 'ws'}://{host_and_port(host, self.port)}"

    async def start(self, listener: TransportListener) -> None:
        settings = self.settings
        files = settings.tls_certificate_file, settings.tls_key_file
        certificate = tls.ServedCertificate(tls.Certificate.load(*files)) if any(files) else None
        limits = PortLimits(Admission(*_connection_limits(settings)), TrustedProxies(settings.trusted_proxies))
        sockets = await listen(self.host, self.port)
        self.port = sockets[0].getsockname()[1]
        self._port = _OpenPort(sockets, certificate, SharedState(settings, listener, self, limits))
        self._hand_downloads_to(self._site)

    def _hand_downloads_to(self, site: DownloadHandler | None) -> None:
        """For `tickwright.Site`, before or after `start`."""
        self._site = site
        if self._port:
            self._port.shared.site = site
            self._port.shared.limits.downloads = (
                Admission(*_download_limits(self.settings), "downloads") if site else None
            )

    @property
    def served_certificate(self) -> tls.Certificate | None:
        return self._port.certificate.current if self._port and self._port.certificate else None

    def apply_reload(self, settings: WebSocketSettings, certificate: tls.Certificate | None) -> None:
        """For `admin reload`. Connections that are open keep the limits and the certificate that they have."""
        self.settings = settings
        if self._port:
            if certificate and self._port.certificate:
                self._port.certificate.current = certificate
            self._port.shared.settings = settings
            limits = self._port.shared.limits
            limits.proxies = TrustedProxies(settings.trusted_proxies)
            limits.players.limits = _connection_limits(settings)
            if limits.downloads:
                limits.downloads.limits = _download_limits(settings)

    async def stop(self) -> None:
        if self._port:
            await self._port.close()
            self._port = None

    def round_trips_ns(self) -> Collection[int]:
        return self._port.shared.round_trips_ns.values() if self._port else ()

    def get_transport_profiler_data(self) -> Mapping[str, int]:
        if self._port:
            self._port.shared.end_broadcast()
        return super().get_transport_profiler_data()


def websocket_transports(transport: ServerTransport) -> Iterator[WebSocketTransport]:
    if isinstance(transport, WebSocketTransport):
        yield transport
    elif isinstance(transport, MultiplexTransport):
        for member in transport.transports:
            yield from websocket_transports(member)


def _connection_limits(settings: WebSocketSettings) -> tuple[int, int]:
    wanted = settings.max_connections
    files = raise_file_limit(wanted + _RESERVED_FILES)
    limit = min(wanted, max(files - _RESERVED_FILES, files // 2))
    if limit < wanted:
        log.warning("The process may open only %d files, so it takes %d connections, not %d.", files, limit, wanted)
    return limit, settings.max_connections_per_address


def _download_limits(settings: WebSocketSettings) -> tuple[int, int]:
    """Downloads get only the files that players can't need."""
    taken = settings.max_connections + _RESERVED_FILES - _RESERVED_DOWNLOADS
    spare = max(raise_file_limit(taken + settings.max_downloads) - taken, _RESERVED_DOWNLOADS)
    return min(settings.max_downloads, spare), settings.max_downloads_per_address


class _OpenPort:
    """Accepts by itself, because asyncio's server would show a connection only after its TLS handshake."""

    def __init__(
        self, sockets: list[socket.socket], certificate: tls.ServedCertificate | None, shared: SharedState
    ) -> None:
        self.shared = shared
        self._sockets = sockets
        self.certificate = certificate
        self._loop = asyncio.get_running_loop()
        self._background = [self._loop.create_task(self._accept(listening)) for listening in sockets]
        if certificate:
            self._background.append(self._loop.create_task(certificate.follow()))
        self._serving: set[asyncio.Task[None]] = set()

    async def close(self) -> None:
        await _cancel(self._background)
        for listening in self._sockets:
            listening.close()
        await _cancel(self._serving)

    async def _accept(self, listening: socket.socket) -> None:
        while True:
            try:
                client, peer = await self._loop.sock_accept(listening)
            except ConnectionError:
                continue
            except OSError as error:
                log.warning("Can't accept a connection: %s.", describe(error))
                await asyncio.sleep(_ACCEPT_RETRY_SECONDS)
                continue
            task = self._loop.create_task(self._admit(client, str(parse_ip(peer[0]))))
            self._serving.add(task)
            task.add_done_callback(self._serving.discard)
            # Many connections at once mustn't hold up a frame.
            await asyncio.sleep(0)

    async def _admit(self, client: socket.socket, address: str) -> None:
        connection, limits = WebSocketConnection(self.shared, address), self.shared.limits
        if not limits.accept(connection, address):
            client.close()
            return
        try:
            await self._serve(client, connection)
            if connection.download:
                await _hand_over(connection, connection.download)
        finally:
            limits.leave(connection)
            if connection.download and (left := connection.give_up_socket()):
                left.abort()

    async def _serve(self, client: socket.socket, connection: WebSocketConnection) -> None:
        context = self.certificate.current.context if self.certificate else None
        timeout_seconds = self.shared.settings.handshake_seconds if context else None
        try:
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            await self._loop.connect_accepted_socket(
                lambda: connection, client, ssl=context, ssl_handshake_timeout=timeout_seconds
            )
        except OSError as error:
            log.debug("A connection from %s failed to open: %r", connection.address, error)
            client.close()
            return
        try:
            await connection.ended.wait()
        except asyncio.CancelledError:
            connection.close(SERVER_STOPPING)
            await connection.ended.wait()
            raise


async def _hand_over(connection: WebSocketConnection, download: Download) -> None:
    await download.site.wait_turn()
    if transport := connection.give_up_socket():
        await download.site.serve(transport, download.request, connection.address)


async def _cancel(tasks: Collection[asyncio.Task[None]]) -> None:
    for task in tasks:
        task.cancel()
    if tasks:
        await asyncio.wait(tasks)
