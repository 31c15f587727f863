"""The monitor port of one game, and its routes."""

import asyncio
import importlib
import json
from http import HTTPStatus
from typing import TYPE_CHECKING, Self

from tickwright_server.manager import NetworkManager
from tickwright_server.monitor.analyzer import add_analyzer_routes
from tickwright_server.monitor.command_history import add_history_route
from tickwright_server.monitor.lag_history import add_lag_route
from tickwright_server.monitor.metrics import MetricsPage
from tickwright_server.monitor.origin_check import OriginCheck, parse_origins
from tickwright_server.monitor.players import PlayersSocket
from tickwright_server.monitor.reruns import ReplayCommand, RerunSocket
from tickwright_server.monitor.routes import NOT_RUNNING, Query, Reply, Routes
from tickwright_server.monitor.save_reading import SaveReading
from tickwright_server.monitor.settings import MonitorSettings
from tickwright_server.monitor.stats import StatsRequest, StatsSocket
from tickwright_server.monitor.trace import TraceSocket
from tickwright_transport.address import host_and_port, listening_address
from tickwright_transport.proxies import TrustedProxies
from tickwright_transport.websocket.server import websocket_transports

if TYPE_CHECKING:
    from tickwright_server.monitor.web import MonitorServer

_DEFAULT_PORT = 9765
_SOCKETS_WITHOUT_TOKEN = ("/stats", "/players")
_UNAVAILABLE = Reply(f"{NOT_RUNNING}\n", status=HTTPStatus.SERVICE_UNAVAILABLE)


class Monitor:
    """Serves /healthz, /status, /metrics, /stats and the analyzer.

    Start it before the manager and stop it after, so that it answers probes during the start and sees every record.
    """

    def __init__(
        self,
        manager: NetworkManager,
        host: str = "127.0.0.1",
        port: int = _DEFAULT_PORT,
        *,
        settings: MonitorSettings | None = None,
        replay_command: ReplayCommand | None = None,
    ) -> None:
        settings = settings or MonitorSettings()
        self.host, self.port = listening_address(host, port, _DEFAULT_PORT)
        """After `start`, the port is the real one, if 0 was given."""
        self._manager = manager
        self._metrics = MetricsPage(manager, settings.metrics_max_keys)
        self._stats = StatsSocket(manager.performance_data_event, self._metrics.totals.read)
        self._origin_check = OriginCheck(parse_origins(settings.monitor_origins))
        self._server: MonitorServer | None = None
        self.web = Routes()
        self.web.get("/healthz", self._health, any_name=True)
        self.web.get("/metrics", self._metrics.get, any_name=True)
        self.web.get("/status", self._status)
        self.web.socket("/stats", self._stats.serve, check=StatsRequest)
        self.web.socket("/players", PlayersSocket(manager).serve)
        self.web.socket("/rerun", RerunSocket(manager, replay_command).serve)
        self.web.socket("/trace", TraceSocket(manager).serve)
        add_analyzer_routes(self.web, manager)
        # A queue each, since anyone may fill that of /lag, and an admin's search mustn't wait behind it.
        add_lag_route(self.web, SaveReading(manager))
        add_history_route(self.web, manager, SaveReading(manager))

    @property
    def url(self) -> str:
        """Its address, as seen from this machine."""
        host = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://{host_and_port(host, self.port)}"

    async def start(self) -> None:
        """Listen, or raise TransportError."""
        # aiohttp takes a quarter of a second to import: only a program that serves pays that, and not on the loop.
        await asyncio.to_thread(importlib.import_module, "aiohttp.web")
        from tickwright_server.monitor.web import MonitorServer

        server = MonitorServer(self.web, self._origin_check, self._trusted_proxies)
        self.port = await server.start(self.host, self.port)
        self._server = server
        self._manager.performance_data_event.subscribe_batches(self._metrics.totals.add)

    async def stop(self) -> None:
        self._manager.performance_data_event.unsubscribe_batches(self._metrics.totals.add)
        await self._stats.flush()
        server, self._server = self._server, None
        if server:
            await server.stop()

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.stop()

    def apply_reload(self, settings: MonitorSettings, *, has_new_token: bool) -> None:
        """For `admin reload`. Whatever was begun with an earlier token ends, and its page asks for the new one."""
        self._origin_check.allow(parse_origins(settings.monitor_origins))
        if has_new_token and self._server:
            self._server.dismiss_sockets("The admin token has changed.", but=_SOCKETS_WITHOUT_TOKEN)

    def _trusted_proxies(self) -> TrustedProxies:
        ports = websocket_transports(self._manager.transport)
        return TrustedProxies(",".join(port.settings.trusted_proxies for port in ports))

    async def _health(self, _query: Query) -> Reply:
        if not self._manager.running:
            return _UNAVAILABLE
        if not self._manager.healthy:
            return Reply("The game's frames have stalled.\n", status=HTTPStatus.SERVICE_UNAVAILABLE)
        return Reply("ok\n")

    async def _status(self, _query: Query) -> Reply:
        if not self._manager.running:
            return _UNAVAILABLE
        return Reply(json.dumps(self._manager.status()) + "\n", "application/json")
