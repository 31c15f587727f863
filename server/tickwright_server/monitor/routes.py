"""The monitor port's table of routes, and what their handlers take and return."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from tickwright_server.web.websocket import WebSocket

MONITOR_HEADER = "Tickwright-Monitor"
"""On every response, so that a tool that was given the game port by mistake can say so at once."""
NOT_RUNNING = "The game is starting, or has stopped."

# Not `mimetypes`, which on Windows believes whatever the registry says of .js.
_CONTENT_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".json": "application/json",
    ".svg": "image/svg+xml",
    ".png": "image/png",
}


@dataclass(frozen=True)
class Reply:
    body: bytes | str
    content_type: str = "text/plain; charset=utf-8"
    status: int = HTTPStatus.OK


Query: TypeAlias = dict[str, str]
GetHandler: TypeAlias = Callable[[Query], Awaitable[Reply]]
SocketHandler: TypeAlias = Callable[["WebSocket", Query], Awaitable[None]]


class Routes:
    """Routes are exact paths. A GET handler or a socket's `check` raises TickwrightError to answer 400."""

    def __init__(self) -> None:
        self.gets: dict[str, GetHandler] = {}
        self.sockets: dict[str, tuple[SocketHandler, Callable[[Query], object]]] = {}
        self.for_any_name: set[str] = set()

    def get(self, path: str, handler: GetHandler, *, any_name: bool = False) -> None:
        """Answer GET and HEAD. With `any_name`, programs other than browsers may come by any host name."""
        self.gets[path] = handler
        if any_name:
            self.for_any_name.add(path)

    def file(self, path: str, file: Path) -> None:
        """Serve a file, which is read now so that no request waits for the disk."""
        reply = Reply(file.read_bytes(), _CONTENT_TYPES.get(file.suffix, "application/octet-stream"))

        async def answer(_query: Query) -> Reply:
            return reply

        self.get(path, answer)

    def folder(self, prefix: str, folder: Path) -> None:
        """Serve the web files in and below a folder, under a prefix that ends with a slash."""
        for file in folder.rglob("*"):
            if file.suffix in _CONTENT_TYPES:
                self.file(prefix + file.relative_to(folder).as_posix(), file)

    def socket(self, path: str, handler: SocketHandler, check: Callable[[Query], object] = dict) -> None:
        """Accept WebSockets whose query passes `check`. The handler is cancelled when its connection ends."""
        self.sockets[path] = (handler, check)
        self.for_any_name.add(path)
