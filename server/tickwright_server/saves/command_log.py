"""Who ordered what, and when: the journal's commands, with their players' names and the rules' words."""

import json
import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from tickwright_proto.codec import unpack_command
from tickwright_proto.commands import SERVER, Command
from tickwright_proto.errors import ProtocolError
from tickwright_server.clients.auth import name_key
from tickwright_server.saves.format import Entry, read_game, unpack
from tickwright_server.saves.journal import PlayerRecord
from tickwright_server.saves.wall_times import Point, entries
from tickwright_simulation.players import JOIN_COMMAND, LEAVE_COMMAND
from tickwright_simulation.switches import SWITCH_COMMAND

_MAX_FIELDS_LENGTH = 200


class LoggedCommand(NamedTuple):
    tick: int
    entry: int
    position: int
    """Among the commands of its entry, from 0."""
    unix: float | None
    player: int
    name: str | None
    """What the player was called then or, in format 1, last. None for the server, and where that is forgotten too."""
    command: Command
    description: str
    """Words that follow the name, such as "demolished 3 houses". Empty if the rules gave none."""
    name_now: str | None
    banned: bool

    @property
    def id(self) -> str:
        """What `history` shows, and a rewind takes after "before"."""
        return f"{self.entry}.{self.position}"

    @property
    def before(self) -> Point:
        """The last point without this command. The other commands of its frame are after that point too."""
        return Point(self.tick, self.entry - 1)

    @property
    def fields(self) -> str:
        """The command itself on one line, as `demolish x=3 y=4`."""
        values = (f"{key}={_shown(value)}" for key, value in self.command.items() if key != "type")
        text = " ".join([self.command["type"], *values])
        return text if len(text) <= _MAX_FIELDS_LENGTH else text[: _MAX_FIELDS_LENGTH - 3] + "..."

    def is_by(self, name: str) -> bool:
        """Whether its player had this name then, or has it now."""
        return name_key(name) in (name_key(known) for known in (self.name, self.name_now) if known)

    def mentions(self, text: str) -> bool:
        return text.casefold() in f"{self.description}\n{self.fields}".casefold()


class CommandLog:
    """Reads a save of any format. Names and bans are as they were when this was made."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        rows = connection.execute("SELECT id, CAST(record AS BLOB), checksum FROM players").fetchall()
        records = [record for row in rows if (record := unpack(row, PlayerRecord))]
        self.names = {record.player: record.name for record in records}
        """Of the players that the save remembers."""
        bans = game.bans if (game := read_game(connection)) else ()
        digests = {ban.token_digest for ban in bans if ban.token_digest}
        self._banned_names = {name_key(ban.name) for ban in bans}
        self._banned_players = {
            record.player for record in records if {record.token_digest, record.install_digest} & digests
        }

    def commands_in(self, number: int, entry: Entry) -> Iterator[LoggedCommand]:
        unix = None if entry.unix_ms is None else entry.unix_ms / 1000
        descriptions = dict(enumerate(entry.descriptions))
        for position, (player, packed) in enumerate(entry.commands):
            try:
                command = unpack_command(packed)
            except ProtocolError:
                continue
            name_now = self.names.get(player)
            name = entry.names.get(player) or name_now
            words = descriptions.get(position) or (self._engines_words(command) if player == SERVER else "")
            banned = player in self._banned_players or name_key(name_now or name or "") in self._banned_names
            yield LoggedCommand(entry.tick, number, position, unix, player, name, command, words, name_now, banned)

    def _engines_words(self, command: Command) -> str:
        player = command.get("player")
        if command["type"] == JOIN_COMMAND:
            return f"noted that {command.get('name')} joined"
        if command["type"] == LEAVE_COMMAND and isinstance(player, int):
            return f"noted that {self.names.get(player, f'player {player}')} left"
        return f"switched on {command.get('name')!r}" if command["type"] == SWITCH_COMMAND else ""


def logged_commands(
    connection: sqlite3.Connection, *, after: int = 0, before: int | None = None, newest_first: bool = False
) -> Iterator[LoggedCommand]:
    """The accepted commands of the kept history. `after` and `before` are entries, which are themselves left out."""
    log = CommandLog(connection)
    for number, entry in entries(connection, after=after, before=before, newest_first=newest_first):
        commands = log.commands_in(number, entry)
        yield from reversed(list(commands)) if newest_first else commands


def _shown(value: object) -> str:
    if isinstance(value, str) and value.isidentifier():
        return value
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
