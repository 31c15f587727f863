"""The socket /history, for admins: who ordered what, a page at a time, and pausing, rewinding or banning from there."""

import asyncio
import sqlite3
from itertools import islice
from typing import TYPE_CHECKING, Annotated

import msgspec

from tickwright_profiler.analyzer.messages import Message, Problem, Refused
from tickwright_proto.commands import SERVER
from tickwright_proto.errors import TickwrightError
from tickwright_proto.messages import Count
from tickwright_proto.text import printable
from tickwright_server.manager import NetworkManager
from tickwright_server.monitor.routes import NOT_RUNNING, Query, Routes
from tickwright_server.monitor.save_reading import SaveReading, unhurried
from tickwright_server.saves.command_log import CommandLog, LoggedCommand
from tickwright_server.saves.wall_times import entries

if TYPE_CHECKING:
    from tickwright_server.web.websocket import WebSocket

PAGE_ROWS = 25
ENTRIES_PER_SEARCH = 5000
"""A search through more of the journal takes several requests, so that none keeps other viewers waiting."""

_STATE_SECONDS = 0.5
_REQUEST_GAP_SECONDS = 0.01
_MAX_NAMES = 200
_BY = "an admin"

_Text = Annotated[str, msgspec.Meta(max_length=200)]


class _Request(Message):
    token: str
    """Checked each time, since a reload may change it."""
    number: Count


class Search(_Request):
    player: _Text = ""
    match: _Text = ""
    with_server: bool = True
    before: tuple[Count, Count] | None = None
    """An entry, and a position in it."""


class Rewind(_Request):
    id: _Text
    rewinds: Count
    """As when the row was listed. After another rewind, its id may be another command's."""


class Undo(_Request):
    rewinds: Count


class Ban(_Request):
    name: _Text


class Pause(_Request):
    paused: bool


class Row(msgspec.Struct):
    id: str
    entry: int
    tick: int
    time: float | None
    player: int
    name: str | None
    name_now: str | None
    banned: bool
    description: str
    fields: str


class Found(Message):
    rows: list[Row]
    """The newest first."""
    next: tuple[int, int] | None
    """Where to go on; None at the start of the kept history."""
    names: list[str]
    rewinds: int


class Done(Message):
    text: str


class State(Message):
    commands: int
    """Since the server started."""
    rewinds: int
    can_undo: bool
    notice: str
    """What players were told of the latest rewind."""
    paused: bool


class Answer(Message):
    number: int
    answer: Found | Done | Problem | Refused


def add_history_route(routes: Routes, manager: NetworkManager, save: SaveReading) -> None:
    async def serve(socket: "WebSocket", _query: Query) -> None:
        await _HistorySession(socket, manager, save).run()

    routes.socket("/history", serve)


class _HistorySession:
    def __init__(self, socket: "WebSocket", manager: NetworkManager, save: SaveReading) -> None:
        self._socket = socket
        self._manager = manager
        self._save = save

    async def run(self) -> None:
        states = asyncio.create_task(self._send_states())
        try:
            while True:
                await self._socket.send_json(await self._answer(await self._socket.receive()))
                await asyncio.sleep(_REQUEST_GAP_SECONDS)
        finally:
            states.cancel()
            await asyncio.gather(states, return_exceptions=True)

    async def _answer(self, payload: str | bytes) -> Message:
        try:
            request = msgspec.json.decode(payload, type=Search | Rewind | Undo | Ban | Pause)
        except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
            return Problem(f"That is no request that the history knows: {error!s:.200}.")
        if not self._manager.running:
            return Answer(request.number, Problem(NOT_RUNNING))
        if reason := self._manager.authorize(request.token, self._socket.address):
            return Answer(request.number, Refused(reason))
        try:
            return Answer(request.number, await self._carry_out(request))
        except TickwrightError as error:
            return Answer(request.number, Problem(str(error)))

    async def _carry_out(self, request: Search | Rewind | Undo | Ban | Pause) -> Found | Done:
        manager, rewinds = self._manager, self._manager.rewinds.count
        match request:
            case Search():
                return await self._save.run(lambda connection: _search(connection, request, rewinds))
            case Ban():
                return Done(manager.ban(request.name))
            case Pause(paused=True):
                manager.pause(by=_BY)
                return Done("The game is paused.")
            case Pause():
                manager.resume()
                reasons = "; ".join(manager.pause_reasons)
                return Done(f"The game is still paused: {reasons}." if reasons else "The game goes on.")
            case _ if request.rewinds != rewinds:
                raise TickwrightError("The game was rewound since this list was made. Nothing was changed.")
            case Rewind():
                return Done(await manager.rewind(f"before {request.id}", by=_BY))
            case _:
                return Done(await manager.undo_rewind(by=_BY))

    def _state(self) -> State:
        manager, rewinds = self._manager, self._manager.rewinds
        commands = manager.counters.commands_accepted
        return State(commands, rewinds.count, bool(rewinds.kept), rewinds.notice, manager.paused)

    async def _send_states(self) -> None:
        while True:
            if self._manager.running:
                await self._socket.send_json(self._state())
            await asyncio.sleep(_STATE_SECONDS)


def _search(connection: sqlite3.Connection, search: Search, rewinds: int) -> Found:
    log, rows, searched = CommandLog(connection), list[Row](), 0
    names = [printable(name) for name in dict.fromkeys(reversed(log.names.values()))][:_MAX_NAMES]
    journal = entries(connection, before=search.before[0] + 1 if search.before else None, newest_first=True)
    for number, entry in unhurried(islice(journal, ENTRIES_PER_SEARCH)):
        searched += 1
        for logged in reversed(list(log.commands_in(number, entry))):
            if (not search.before or (number, logged.position) < search.before) and _is_wanted(logged, search):
                if len(rows) == PAGE_ROWS:
                    return Found(rows, (number, logged.position + 1), names, rewinds)
                rows.append(_row_of(logged))
    return Found(rows, (number, 0) if searched == ENTRIES_PER_SEARCH else None, names, rewinds)


def _is_wanted(logged: LoggedCommand, search: Search) -> bool:
    if (search.player and not logged.is_by(search.player)) or (logged.player == SERVER and not search.with_server):
        return False
    return not search.match or logged.mentions(search.match)


def _row_of(logged: LoggedCommand) -> Row:
    return Row(
        logged.id,
        logged.entry,
        logged.tick,
        logged.unix,
        logged.player,
        logged.name,
        logged.name_now,
        logged.banned,
        printable(logged.description),
        printable(logged.fields),
    )
