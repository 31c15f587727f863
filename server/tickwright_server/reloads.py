"""Answers `admin reload`. Only whoever made the server knows where its settings come from."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import Any

from tickwright_proto.codec import encode
from tickwright_proto.errors import TickwrightError
from tickwright_proto.messages import Reply
from tickwright_proto.transport import Connection
from tickwright_server.game.effects import Reload

_EMBEDDED = (
    "This server runs inside another program, which gave it its settings, so there is no file to read again. "
    "A renewed certificate is served without a reload."
)

logger = logging.getLogger("tickwright.game")


class Reloads:
    """One at a time."""

    def __init__(self) -> None:
        self.reload: Callable[[Connection], Awaitable[dict[str, Any]]] | None = None
        """Given the admin's connection. Returns a report with a "text", or raises TickwrightError."""
        self._running: asyncio.Task[None] | None = None

    def begin(self, asked: Reload) -> None:
        if self._running and not self._running.done():
            asked.connection.send(encode(Reply(asked.request, False, "Another reload is still reading its files.")))
        else:
            self._running = asyncio.create_task(self._answer(asked))

    def cancel(self) -> None:
        if self._running:
            self._running.cancel()

    async def _answer(self, asked: Reload) -> None:
        reply = Reply(asked.request, False, _EMBEDDED)
        try:
            if self.reload:
                report = await self.reload(asked.connection)
                reply = Reply(asked.request, True, report["text"], report)
        except TickwrightError as error:
            reply = Reply(asked.request, False, str(error))
        except Exception:
            logger.exception("A reload failed.")
            reply = Reply(asked.request, False, "The reload failed; the server's log says why.")
        asked.connection.send(encode(reply))
