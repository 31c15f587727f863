"""Answers a page's requests, in the worker. static/messages.d.ts has the form of each."""

import asyncio
import json
import logging
import time
from collections.abc import Awaitable, Callable
from typing import Any, Protocol

import numpy as np

from tickwright_client.browser.client import BrowserClient
from tickwright_client.browser.columns import ColumnWatcher, read_columns
from tickwright_client.browser.descriptions import describe_game
from tickwright_client.browser.encoding import encode_for_page
from tickwright_client.browser.news import News
from tickwright_client.browser.page_worker import PageWorkerCalls
from tickwright_client.browser.transport import UNREACHABLE, BrowserTransport, Socket
from tickwright_client.client import Client
from tickwright_proto.commands import Command
from tickwright_proto.errors import RULES_ERRORS, SimulationError, TickwrightError, describe_error
from tickwright_proto.goodbyes import GoodbyeCode
from tickwright_proto.messages import Action
from tickwright_simulation.queries import picture_of
from tickwright_simulation.simulation import Simulation
from tickwright_simulation.state.entities import Entities

_ERROR_CODES = {
    GoodbyeCode.NAME_TAKEN: "name-taken",
    GoodbyeCode.NAME_HELD: "name-taken",
    GoodbyeCode.BAD_NAME: "bad-name",
    GoodbyeCode.FULL: "full",
    GoodbyeCode.REPLACED: "replaced",
    GoodbyeCode.RULES_DIFFER: "rules-failed",
    GoodbyeCode.TOO_SLOW: "too-slow",
    GoodbyeCode.BANNED: "banned",
    GoodbyeCode.PASSWORD_NEEDED: "password-needed",
    GoodbyeCode.WRONG_PASSWORD: "wrong-password",
}

logger = logging.getLogger("tickwright.client")


class Host(Protocol):
    """What static/worker.js provides."""

    def post(self, text: str, buffers: list[bytes]) -> None: ...

    def open_socket(self, listener: Any) -> Socket: ...


class Session:
    """A request names one of the methods below `handle`. One that returns a future is answered when that is done."""

    _client: BrowserClient
    """The latest that has had a world."""
    _news: News
    _calls: PageWorkerCalls

    def __init__(
        self, simulation: Callable[[], Simulation], page_worker: Callable[[Client], object] | None, host: Host
    ) -> None:
        self._simulation = simulation
        self._page_worker = page_worker
        self._host = host
        self._watcher = ColumnWatcher()
        self._joining: BrowserClient | None = None
        self._waiting_for_news: asyncio.Future[Any] | None = None
        self._ending: asyncio.Task[None] | None = None
        self._end: dict[str, Any] | None = None

    def handle(self, text: str) -> None:
        """Carry out a list of requests, with no tick between them."""
        requests, started_at = json.loads(text), time.perf_counter()
        for number, method, arguments in requests:
            if method == "call":
                self._calls.call(number, *arguments)
                continue
            try:
                result = getattr(self, method)(*arguments)
            except RULES_ERRORS as error:
                self._post({"id": number, "error": _plain_error(error, "bad-request")})
                continue
            if isinstance(result, Awaitable):
                self._post_later(
                    number, asyncio.ensure_future(result), "bad-request" if method == "control" else "ended"
                )
            else:
                self._post({"id": number, "value": result})
        # What a page asks for along with a frame is part of its drawing.
        if any(method == "frame" for _, method, _ in requests):
            self.note_drawing(time.perf_counter() - started_at, 0)

    def connect(self, identity: dict[str, Any], is_hidden: bool, waits_for_server: bool) -> Awaitable[dict[str, Any]]:
        """Make a new client, and give its first news once it has a world."""
        transport = BrowserTransport(self._host.open_socket)
        client = self._joining = BrowserClient(
            self._simulation, transport, self._offer_news, waits_for_server, identity
        )
        client.is_hidden = is_hidden
        self._news, self._end = News(client, keeps_events=self._page_worker is not None), None
        return self._join(client)

    def progress(self) -> dict[str, Any]:
        """There is no client if making the simulation failed, which the page may not have heard yet."""
        client = self._joining
        return {"phase": client.phase.value if client else "ended", "progress": client.progress if client else 0}

    def news(self) -> asyncio.Future[Any]:
        """Done as soon as there is any. The page then asks again, so nothing piles up for a page that is busy."""
        waiting = self._waiting_for_news = asyncio.get_running_loop().create_future()
        if self._end:
            self._offer_news()
        return waiting

    def listen_for(self, kinds: list[str]) -> None:
        self._news.listen_for(kinds)

    def set_hidden(self, is_hidden: bool) -> None:
        self._client.is_hidden = is_hidden

    def note_drawing(self, seconds: float, frames: int) -> None:
        self._client.note_drawing(seconds, frames)

    def send(self, command: Command) -> asyncio.Future[str | None]:
        return self._client.send(command)

    def say(self, text: str) -> None:
        self._client.say(text)

    def set_presence(self, state: dict[str, Any] | None) -> None:
        self._client.set_presence(state)

    async def control(self, action: Action, argument: str | int) -> dict[str, Any]:
        reply = await self._client.control(action, argument)
        return {"ok": reply.ok, "text": reply.text}

    async def leave(self) -> None:
        await self._client.stop()

    def frame(self, watched: dict[str, list[str] | None]) -> dict[str, Any]:
        state = self._client.simulation.state
        tables = self._watcher.changes(state, watched)
        entities = [name for name in tables if isinstance(state[name], Entities)]
        return {"tick": state.tick, "alpha": self._client.alpha, "tables": tables, "entities": entities}

    def read(self, table: str, columns: list[str] | None, bigint: bool) -> dict[str, Any]:
        return read_columns(self._client.simulation.state, table, columns, bigint=bigint)

    def picture(self) -> dict[str, Any] | None:
        if (colours := picture_of(self._client.simulation)) is None:
            return None
        height, width, _ = colours.shape
        pixels = np.full((height, width, 4), 255, np.uint8)
        pixels[:, :, :3] = colours
        return {"width": width, "height": height, "pixels": pixels}

    def describe(self) -> dict[str, Any]:
        return describe_game(self._client.simulation)

    def inspect(self) -> dict[str, Any]:
        client, counters = self._client, self._client.counters
        return {
            "tick": client.simulation.state.tick,
            "hash": client.simulation.hash(),
            "verifiedTicks": counters.verified_ticks,
            "desyncs": counters.desyncs,
            "repairs": counters.repairs,
            "reconnects": counters.reconnects,
            "commandsAccepted": counters.commands_accepted,
            "commandsRefused": counters.commands_refused,
            "eventsDropped": client.events_dropped,
        }

    async def _join(self, client: BrowserClient) -> dict[str, Any]:
        await client.start()
        self._client, self._calls = client, PageWorkerCalls(self._page_worker, client, self._host.post)
        self._ending = asyncio.create_task(self._wait_for_end())
        return self._news.take()

    def _offer_news(self) -> None:
        waiting = self._waiting_for_news
        if waiting is None:
            return
        news = self._news.take()
        if self._end:
            news["end"] = self._end
        if news:
            self._waiting_for_news = None
            waiting.set_result(news)

    async def _wait_for_end(self) -> None:
        try:
            await self._client.wait_stopped()
        except TickwrightError as error:
            self._end = {"error": _plain_error(error, "ended"), "wasAway": self._client.is_away}
        else:
            self._end = {"error": None, "wasAway": False}
        self._offer_news()

    def _post_later(self, number: int, future: asyncio.Future[Any], error_code: str) -> None:
        def post(_: object) -> None:
            if error := future.exception():
                self._post({"id": number, "error": _plain_error(error, error_code)})
            else:
                self._post({"id": number, "value": future.result()})

        future.add_done_callback(post)

    def _post(self, reply: dict[str, Any]) -> None:
        self._host.post(*encode_for_page(reply))


def _plain_error(error: BaseException, otherwise: str) -> dict[str, str]:
    if not isinstance(error, TickwrightError):
        logger.error("A page's request failed.", exc_info=error)
        return {"code": otherwise, "message": f"The request raised {describe_error(error)}."}
    if isinstance(error, SimulationError):
        return {"code": "rules-failed", "message": str(error)}
    if str(error) == UNREACHABLE:
        return {"code": "unreachable", "message": UNREACHABLE}
    goodbye = GoodbyeCode.of(str(error))
    return {"code": _ERROR_CODES.get(goodbye, otherwise) if goodbye else otherwise, "message": str(error)}
