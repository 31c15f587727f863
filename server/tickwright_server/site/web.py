"""Answers plain HTTP on the game port: checks each request, finds what it asks for, and sends that in turns."""

import asyncio
import json
import re
from concurrent.futures import ThreadPoolExecutor
from typing import Any, cast
from urllib.parse import unquote

from aiohttp import ETag, web
from aiohttp.typedefs import Handler

from tickwright_profiler.log_limiter import LogLimiter
from tickwright_proto.clock import monotonic
from tickwright_server.clients.auth import RefusedError
from tickwright_server.manager import NetworkManager
from tickwright_server.site.assets import Asset
from tickwright_server.site.contents import PREFIX, Contents
from tickwright_server.site.folder import PublicFolder
from tickwright_server.site.page_check import PageCheck
from tickwright_server.web.connection import DownloadConnection
from tickwright_server.web.server import HttpServer
from tickwright_transport.websocket.handshake import NOT_A_WEBSOCKET
from tickwright_transport.websocket.server import WebSocketTransport

PASSWORD_HEADER = "X-Tickwright-Password"
INSTALL_HEADER = "X-Tickwright-Install"

_FOR_GOOD = "max-age=31536000, immutable"
_PRIVATE = (f"{PREFIX}rules.json", f"{PREFIX}rules/", f"{PREFIX}kernels/")
_STATIC = f"{PREFIX}static/"
_GZIP = re.compile(r"\bgzip\b(?!\s*;\s*q=0(\.0*)?\s*(,|$))", re.IGNORECASE)


class SiteServer:
    def __init__(
        self,
        manager: NetworkManager,
        transport: WebSocketTransport,
        contents: Contents,
        page: PublicFolder,
        static: PublicFolder,
        check: PageCheck,
    ) -> None:
        self._transport = transport
        self._manager = manager
        self._contents = contents
        self._page = page
        self._static = static
        self._check = check
        self._errors = LogLimiter()
        # One thread, so that a file that many ask for at once is compressed once.
        self._reader = ThreadPoolExecutor(1, "tickwright-site")
        self._turn = asyncio.Lock()
        application = web.Application(middlewares=[self._respond])
        application.on_response_prepare.append(self._add_guards)
        self.http = HttpServer(application)

    async def stop(self) -> None:
        await self.http.stop()
        self._reader.shutdown(wait=False, cancel_futures=True)

    @web.middleware
    async def _respond(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            # A proxy that takes /game off /game/ and puts / in its place leaves two slashes.
            address = unquote(request.raw_path.partition("?")[0]).lstrip("/")
            prefix = self._transport.settings.path_prefix.strip("/")
            return await self._route(request, "" if address == prefix else address.removeprefix(f"{prefix}/"))
        except (web.HTTPException, ConnectionError):
            raise
        except Exception as error:
            self._errors.report("A request to the game port", error)
            raise web.HTTPInternalServerError(text="The request failed; the server's log says why.") from error

    async def _route(self, request: web.Request, address: str) -> web.StreamResponse:
        contents, manager = self._contents, self._manager
        if address.startswith(_PRIVATE):
            self._authorize(request)
            if address == f"{PREFIX}rules.json":
                return _json({**contents.rules, "world": manager._started_game.world})
            return await self._send(request, contents.private.get(address), f"private, {_FOR_GOOD}")
        if address == f"{PREFIX}game.json":
            about = {"needsPassword": bool(manager.settings.password), "title": manager.simulation.rules.name}
            return _json({**about, "runtime": contents.runtime, "engine": contents.engine})
        if address == "tickwright.js" or address.startswith(_STATIC):
            return await self._send(request, await self._read(self._static, address.removeprefix(_STATIC)), "no-cache")
        if address.startswith(PREFIX):
            return await self._send(request, contents.public.get(address), f"public, {_FOR_GOOD}")
        file = await self._read(self._page, address)
        if file is None and address and "." not in address:
            # What the port has always told a probe or a scraper that has come to the wrong one.
            raise web.HTTPUpgradeRequired(text=NOT_A_WEBSOCKET + "\n", headers={"Upgrade": "websocket"})
        return await self._send(request, file, "no-cache")

    def _authorize(self, request: web.Request) -> None:
        # Repeated headers are joined, so that they match nothing.
        host, origin = (" ".join(request.headers.getall(name, ())) for name in ("Host", "Origin"))
        if reason := self._check.refusal(host, origin or None):
            raise web.HTTPForbidden(text=reason)
        password = unquote(request.headers.get(PASSWORD_HEADER, ""))
        address, install = _connection_of(request).address, request.headers.get(INSTALL_HEADER, "")
        try:
            self._manager._started_game.lobby.check_password(password, address, install, monotonic())
        except RefusedError as refusal:
            if refusal.retry:
                raise web.HTTPTooManyRequests(text=str(refusal), headers={"Retry-After": "2"}) from None
            raise web.HTTPUnauthorized(text=str(refusal)) from None

    async def _read(self, folder: PublicFolder, address: str) -> Asset | None:
        asset = await asyncio.get_running_loop().run_in_executor(self._reader, folder.get, address)
        await self._wait_turn()
        return asset

    async def _wait_turn(self) -> None:
        """All downloads together take one step for each pass of the loop, so a frame that is due runs next."""
        async with self._turn:
            await asyncio.sleep(0)

    async def _send(self, request: web.Request, asset: Asset | None, caching: str) -> web.StreamResponse:
        if asset is None:
            raise web.HTTPNotFound(text="There is no such file, or it isn't served.")
        response = web.StreamResponse(headers={"Cache-Control": caching, "Vary": "Accept-Encoding"})
        # Weak, since it stands for both encodings.
        response.etag = ETag(asset.digest, is_weak=True)
        if any(tag.value == asset.digest for tag in request.if_none_match or ()):
            response.set_status(web.HTTPNotModified.status_code)
            return response
        as_gzip = asset.is_gzipped and _GZIP.search(request.headers.get("Accept-Encoding", "")) is not None
        if as_gzip:
            response.headers["Content-Encoding"] = "gzip"
        response.headers["Content-Type"] = asset.content_type
        response.content_length = size_bytes = len(asset.body) if as_gzip else asset.size_bytes
        _connection_of(request).allow_time_for(size_bytes)
        await response.prepare(request)
        for chunk in asset.chunks(as_stored=as_gzip) if request.method == "GET" else ():
            await response.write(chunk)
            await self._wait_turn()
        return response

    async def _add_guards(self, _request: web.Request, response: web.StreamResponse) -> None:
        response.headers.setdefault("Cache-Control", "no-store")
        response.headers["Content-Security-Policy"] = self._check.content_policy
        response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers["X-Content-Type-Options"] = "nosniff"


def _json(value: dict[str, Any]) -> web.Response:
    return web.Response(text=json.dumps(value), content_type="application/json")


def _connection_of(request: web.Request) -> DownloadConnection:
    if request.transport is None or request.transport.is_closing():
        raise ConnectionResetError
    return cast(DownloadConnection, request.transport.get_protocol())
