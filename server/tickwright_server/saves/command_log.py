"""Who ordered what, and when: the journal's commands, with their players' names."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from tickwright_proto.codec import unpack_command
from tickwright_proto.commands import Command
from tickwright_proto.errors import ProtocolError
from tickwright_server.saves.format import unpack
from tickwright_server.saves.journal import PlayerRecord
from tickwright_server.saves.wall_times import Point, entries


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

    @property
    def before(self) -> Point:
        """The last point without this command. The other commands of its frame are after that point too."""
        return Point(self.tick, self.entry - 1)


def player_records(connection: sqlite3.Connection) -> dict[int, PlayerRecord]:
    rows = connection.execute("SELECT id, CAST(record AS BLOB), checksum FROM players").fetchall()
    return {record.player: record for row in rows if (record := unpack(row, PlayerRecord))}


def logged_commands(
    connection: sqlite3.Connection, *, after: int = 0, before: int | None = None, newest_first: bool = False
) -> Iterator[LoggedCommand]:
    """The accepted commands of the kept history. `after` and `before` are entries, which are themselves left out."""
    names = {number: record.name for number, record in player_records(connection).items()}
    for number, entry in entries(connection, after=after, before=before, newest_first=newest_first):
        unix = None if entry.unix_ms is None else entry.unix_ms / 1000
        commands = list(enumerate(entry.commands))
        for position, (player, packed) in reversed(commands) if newest_first else commands:
            try:
                command = unpack_command(packed)
            except ProtocolError:
                continue
            name = entry.names.get(player) or names.get(player)
            yield LoggedCommand(entry.tick, number, position, unix, player, name, command)
