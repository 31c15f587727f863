"""Answers the monitor port's requests: checks each one, finds its route, and adds the port's headers."""

from collections.abc import Callable, Collection
from http import HTTPStatus
from urllib.parse import parse_qs

from aiohttp import web
from aiohttp.typedefs import Handler

from tickwright_profiler.log_limiter import LogLimiter
from tickwright_proto.errors import TickwrightError, TransportError
from tickwright_server.monitor.origin_check import OriginCheck
from tickwright_server.monitor.routes import MONITOR_HEADER, Query, Reply, Routes
from tickwright_server.web.server import HttpServer
from tickwright_server.web.websocket import WebSocket
from tickwright_transport.proxies import FORWARDED_FOR, TrustedProxies
from tickwright_transport.sockets import listen

MAX_CONNECTIONS = 128
MAX_SOCKETS = 32
"""Well under MAX_CONNECTIONS, so that viewers can't crowd out probes and scrapes."""

_CONTENT_POLICY = "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; frame-ancestors"


class MonitorServer:
    def __init__(self, routes: Routes, origin_check: OriginCheck, proxies: Callable[[], TrustedProxies]) -> None:
        self._proxies = proxies
        self._routes = routes
        self._origin_check = origin_check
        self._errors = LogLimiter()
        self._sockets: dict[WebSocket, str] = {}
        # A middleware sees every request, so the origin check also comes before a 404 or a 405.
        application = web.Application(middlewares=[self._respond])
        application.on_response_prepare.append(_mark)
        self._http = HttpServer(application, MAX_CONNECTIONS)

    async def start(self, host: str, port: int) -> int:
        """Listen, and return the port."""
        try:
            sockets = await listen(host, port)
        except TransportError as error:
            raise TransportError(f"{str(error).rstrip('.')} (the monitor port).") from error
        await self._http.start(sockets)
        return int(sockets[0].getsockname()[1])

    async def stop(self) -> None:
        await self._http.stop()

    def dismiss_sockets(self, reason: str, *, but: Collection[str]) -> None:
        """End the open WebSockets of all other paths."""
        for socket, path in self._sockets.items():
            if path not in but:
                socket.dismiss(reason)

    @web.middleware
    async def _respond(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        path, _, query_text = request.raw_path.partition("?")
        # Prometheus sends a list as a repeated parameter.
        query = {name: ",".join(values) for name, values in parse_qs(query_text).items()}
        try:
            reply = await self._route(request, path, query)
        except TickwrightError as error:
            reply = _refusal(HTTPStatus.BAD_REQUEST, str(error))
        except Exception as error:
            self._errors.report("A request to the monitor port", error)
            reply = _refusal(HTTPStatus.INTERNAL_SERVER_ERROR, "The request failed; the server's log says why.")
        if reply is None:
            address = self._proxies().client_address(request.remote or "", request.headers.getall(FORWARDED_FOR, ()))
            return await self._http.serve_websocket(
                request, address, lambda socket: self._run_socket(socket, path, query)
            )
        return self._response(reply, request)

    async def _route(self, request: web.Request, path: str, query: Query) -> Reply | None:
        """The reply to a request, or None to let it become a WebSocket."""
        routes = self._routes
        if reason := self._origin_check.refusal(request.headers, any_name=path in routes.for_any_name):
            return _refusal(HTTPStatus.FORBIDDEN, reason)
        if request.method not in ("GET", "HEAD"):
            return _refusal(HTTPStatus.METHOD_NOT_ALLOWED, "This port answers GET and HEAD only.")
        if path in routes.gets:
            return await routes.gets[path](query)
        if path not in routes.sockets:
            return _refusal(HTTPStatus.NOT_FOUND, "There is no such page. Try /, /status or /metrics.")
        if request.method != "GET" or not _asks_for_websocket(request):
            return _refusal(HTTPStatus.UPGRADE_REQUIRED, f"{path} is a WebSocket.")
        _, check = routes.sockets[path]
        check(query)
        if self._http.websocket_count >= MAX_SOCKETS:
            return _refusal(HTTPStatus.SERVICE_UNAVAILABLE, f"The monitor port already has {MAX_SOCKETS} viewers.")
        return None

    def _response(self, reply: Reply, request: web.Request) -> web.Response:
        body = reply.body.encode(errors="replace") if isinstance(reply.body, str) else reply.body
        origins = self._origin_check.origins
        headers = {
            "Allow": "GET, HEAD",
            "Cache-Control": "no-store",
            "Content-Security-Policy": " ".join([_CONTENT_POLICY, "'self'", *origins]),
            "Content-Type": reply.content_type,
            "X-Content-Type-Options": "nosniff",
        }
        if (origin := request.headers.get("Origin", "")) in origins:
            headers["Access-Control-Allow-Origin"] = origin
        return web.Response(status=reply.status, headers=headers, body=body)

    async def _run_socket(self, socket: WebSocket, path: str, query: Query) -> None:
        handler, _ = self._routes.sockets[path]
        self._sockets[socket] = path
        try:
            await handler(socket, query)
        except ConnectionError:
            pass
        except Exception as error:
            self._errors.report(f"The socket {path}", error)
            raise
        finally:
            del self._sockets[socket]


async def _mark(_request: web.Request, response: web.StreamResponse) -> None:
    response.headers[MONITOR_HEADER] = "1"


def _asks_for_websocket(request: web.Request) -> bool:
    upgrade, connection = (request.headers.get(name, "").lower() for name in ("Upgrade", "Connection"))
    return upgrade == "websocket" and "upgrade" in connection


def _refusal(status: HTTPStatus, reason: str) -> Reply:
    return Reply(reason + "\n", status=status)
