"""Lets browsers join a game from a link to its port."""

import asyncio
import dataclasses
import importlib
import logging
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Self

from tickwright.browser.engine import DEFAULT_PAGE, STATIC
from tickwright.games import is_reference
from tickwright_proto.errors import SettingsError, TickwrightError
from tickwright_proto.text import printable
from tickwright_server.manager import NetworkManager
from tickwright_server.saves.connections import SQLITE_SUFFIXES
from tickwright_server.site.contents import Contents
from tickwright_server.site.folder import INDEX, PublicFolder
from tickwright_server.site.page_check import PageCheck
from tickwright_simulation.settings import spec_of
from tickwright_simulation.warmup import run_detached
from tickwright_transport.websocket.server import websocket_transports

if TYPE_CHECKING:
    from tickwright_server.site.web import SiteServer

log = logging.getLogger("tickwright.site")


class Site:
    """Serves a page, the runtime and the game's rules on the manager's WebSocket port. It runs once.

    Use it as `async with Site(manager) as site, manager:`. `start` returns at once, and all else happens in the
    background when the game runs. `page` is a folder of static files with an index.html, and `page_worker` is as in
    `tickwright.games.Game`. `runtime_folder` takes the place of the user's cache. `private_files` are never served,
    wherever they are; nor are the save and the TLS key.
    """

    def __init__(
        self,
        manager: NetworkManager,
        page: str | Path | None = None,
        *,
        page_worker: str | None = None,
        runtime_folder: str | Path | None = None,
        private_files: Iterable[str | Path] = (),
    ) -> None:
        if page and not (Path(page) / INDEX).is_file():
            raise SettingsError(f"A game's page must be a folder with an index.html, which {page} is not.")
        if page_worker is not None and not is_reference(page_worker):
            raise SettingsError(f'A page_worker must be "module:Class", not {page_worker!r}.')
        transports = list(websocket_transports(manager.transport))
        if not transports:
            raise TickwrightError("A Site needs a NetworkManager with a WebSocketTransport, since it shares that port.")
        self._manager = manager
        self._transport = transports[0]
        port = self._transport.settings
        save = [f"{manager.save_path}{suffix}" for suffix in ("", *SQLITE_SUFFIXES) if manager.save_path]
        own_files = (*save, port.tls_key_file, port.tls_certificate_file, *private_files)
        self._never = [Path(file).absolute() for file in own_files if file]
        self._secrets: list[str] = []
        self._page = Path(page).absolute() if page else None
        self._page_worker = page_worker
        self._runtime_folder = Path(runtime_folder).absolute() if runtime_folder else None
        self._contents = Contents()
        self._check = PageCheck(port.origins(), has_password=bool(manager.settings.password))
        self._handler = _Handler(self._check)
        self._running: asyncio.Task[None] | None = None

    @property
    def url(self) -> str:
        """The link, as seen from this machine. With port 0, it is right once the manager has started."""
        return f"http{self._transport.url.removeprefix('ws')}/"

    async def start(self) -> None:
        if self._running:
            raise TickwrightError("A Site can be started only once; make a new one.")
        self._transport._hand_downloads_to(self._handler)
        self._running = asyncio.create_task(self._run())

    async def stop(self) -> None:
        """Ends the downloads and the preparations. Players who have joined play on."""
        if self._running:
            self._running.cancel()
            await asyncio.wait([self._running])
            self._transport._hand_downloads_to(None)
            await self._handler.close()

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.stop()

    def apply_reload(self, private_files: Iterable[str | Path] = ()) -> None:
        """For `admin reload`: take up the manager's and the port's settings. Earlier secrets stay withheld."""
        port = self._transport.settings
        self._check.change(port.origins(), has_password=bool(self._manager.settings.password))
        files = (Path(file).absolute() for file in (port.tls_key_file, *private_files) if file)
        self._never += [file for file in files if file not in self._never]
        self._secrets += [secret for secret in _secrets_of(self._manager) if secret not in self._secrets]

    async def _run(self) -> None:
        # The rules' files are known only once the world is open, and the game's start must not wait for any of this.
        await self._manager._start_is_over.wait()
        try:
            if self._manager.running:
                await self._serve()
        except Exception:
            log.exception("Serving browsers failed, and the game goes on without it.")
            self._transport._hand_downloads_to(None)
            await self._handler.close()

    async def _serve(self) -> None:
        await run_detached(
            lambda: [*map(importlib.import_module, ("tickwright.browser.gathering", "tickwright_server.site.web"))]
        )
        from tickwright.browser.gathering import gather_engine, gather_rules, gather_runtime
        from tickwright_server.site.web import SiteServer

        self.apply_reload()
        manager, contents, secrets = self._manager, self._contents, self._secrets
        # Tickwright's own files are public anyway, and one that was withheld would give a short password away.
        page = PublicFolder(self._page, secrets, self._never) if self._page else PublicFolder(DEFAULT_PAGE)
        await gather_engine(contents)
        # Now, so that the start says if the page itself is withheld.
        await run_detached(lambda: page.get(""))
        await self._handler.open(
            SiteServer(manager, self._transport, contents, page, PublicFolder(STATIC), self._check)
        )
        shown = f"the page's files in {printable(str(self._page))}" if self._page else "the default page"
        log.info("Anyone who reaches the game port may fetch %s.", shown)
        audience = "Whoever has the password" if manager.settings.password else "Anyone who reaches the game port"
        async with asyncio.TaskGroup() as group:
            group.create_task(gather_runtime(contents, self._runtime_folder))
            group.create_task(
                gather_rules(contents, manager.simulation, self._page_worker, secrets, self._never, audience)
            )


class _Handler:
    """The game port's `DownloadHandler`. Requests wait here for the HTTP server, which is slow to import."""

    def __init__(self, check: PageCheck) -> None:
        self._check = check
        self._server: SiteServer | None = None
        self._settled = asyncio.Event()
        self._turn = asyncio.Lock()

    async def open(self, server: "SiteServer") -> None:
        await server.http.start()
        self._server = server
        self._settled.set()

    async def close(self) -> None:
        server, self._server = self._server, None
        self._settled.set()
        if server:
            await server.stop()

    def page_refusal(self, host: str, origin: str) -> str | None:
        return self._check.refusal(host, origin)

    async def wait_turn(self) -> None:
        await self._settled.wait()
        # One request for each pass of the loop, since a hundred at once would hold up a frame.
        async with self._turn:
            await asyncio.sleep(0)

    async def serve(self, socket: asyncio.Transport, request: bytes, address: str) -> None:
        if self._server:
            await self._server.http.serve_download(socket, request, address)
        else:
            socket.abort()


def _secrets_of(manager: NetworkManager) -> list[str]:
    groups = (manager.settings, manager.simulation.settings)
    values = (
        getattr(group, field.name) for group in groups for field in dataclasses.fields(group) if spec_of(field).secret
    )
    return [str(value) for value in values if value]
