"""Reads what a save holds: the game's record, its snapshots and the journal."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from tickwright_proto.errors import SaveError, SnapshotError
from tickwright_server.saves import connections
from tickwright_server.saves.command_log import LoggedCommand, logged_commands
from tickwright_server.saves.format import GAME_ROW, STORAGE_ERRORS, Entry, StoredSnapshot, explained, is_intact, unpack
from tickwright_server.saves.journal import GameRecord, PlayerRecord, SavedGame
from tickwright_simulation.state.snapshot import MAX_ENCODED_BYTES, Snapshot, read_snapshot

_MAX_DAMAGED_RUN = 1000
"""Unreadable journal entries in a row after which the rest of the journal is given up."""


def read_pieces(connection: sqlite3.Connection, stored: StoredSnapshot) -> Iterator[bytes]:
    """Raises SnapshotError if there is more than its record says."""
    room_bytes = min(stored.size_bytes, MAX_ENCODED_BYTES)
    query = "SELECT CAST(data AS BLOB) FROM pieces WHERE snapshot = ? AND data NOT NULL ORDER BY number"
    for (piece,) in connection.execute(query, (stored.number,)):
        room_bytes -= len(piece)
        if room_bytes < 0:
            raise SnapshotError("The snapshot is damaged: it is longer than its record says.")
        yield piece


class SaveReader:
    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self.path = path
        self._connection = connection
        connection.text_factory = bytes
        stored = {row[0]: unpack(row, StoredSnapshot) for row in self._rows("SELECT * FROM snapshots ORDER BY id")}
        self.snapshots = [snapshot for snapshot in stored.values() if snapshot]
        """Oldest first."""
        self.damage = [f"The record of snapshot {number} is damaged." for number in stored if not stored[number]]
        """What was found on opening. Other damage shows when its part is read."""
        if not self.snapshots:
            raise SaveError(f"The save {path} is damaged: it has no snapshot.")
        self.first_tick = self.snapshots[0].tick
        self.last_entry, self.last_tick = self._find_end()

    def saved_game(self) -> SavedGame:
        games = [unpack(row, GameRecord) for row in self._rows("SELECT * FROM game WHERE id = ?", GAME_ROW)]
        players = [unpack(row, PlayerRecord) for row in self._rows("SELECT * FROM players ORDER BY id")]
        if not games or games[0] is None or None in players:
            raise SaveError(f"The save {self.path} is damaged: its record of the game and its players is unreadable.")
        return SavedGame(games[0], tuple(player for player in players if player))

    def load(self, stored: StoredSnapshot) -> Snapshot:
        """Raises SnapshotError if it is damaged."""
        try:
            snapshot = read_snapshot(lambda: read_pieces(self._connection, stored))
        except STORAGE_ERRORS as error:
            raise SnapshotError(f"The snapshot is damaged: {error}.") from error
        if (snapshot.tick, snapshot.rules) != (stored.tick, stored.rules):
            raise SnapshotError("The snapshot is damaged: it isn't the one that its record describes.")
        return snapshot

    def entry_after(self, number: int) -> tuple[int, Entry] | None:
        """The next readable entry of the journal, with its number. Numbers count up by one, so a jump is damage."""
        for candidate in range(number + 1, min(self.last_entry, number + _MAX_DAMAGED_RUN) + 1):
            if entry := self._entry(candidate):
                return candidate, entry
        return None

    def commands(self) -> Iterator[LoggedCommand]:
        """Who ordered what, and when, oldest first."""
        with explained(self.path, "read"):
            yield from logged_commands(self._connection)

    def is_sound(self) -> bool:
        """Whether SQLite's own structures are intact, so that the file is safe to go on writing."""
        return is_intact(self._connection)

    def _entry(self, number: int) -> Entry | None:
        try:
            row = self._connection.execute("SELECT * FROM journal WHERE id = ?", (number,)).fetchone()
        except STORAGE_ERRORS:
            return None
        return unpack(row, Entry) if row else None

    def _find_end(self) -> tuple[int, int]:
        """The last readable entry's number, and the tick at which it ends."""
        newest = self.snapshots[-1]
        query = "SELECT id FROM journal WHERE id > ? ORDER BY id DESC LIMIT ?"
        numbers = [number for (number,) in self._rows(query, newest.entry, _MAX_DAMAGED_RUN)]
        readable = ((number, entry) for number in numbers if number < 2**62 and (entry := self._entry(number)))
        number, entry = next(readable, (newest.entry, Entry(newest.tick, [], b"")))
        if numbers and number != numbers[0]:
            self.damage.append(f"The journal is damaged after tick {entry.end_tick}; any commands there are lost.")
        return number, max(entry.end_tick, newest.tick)

    def _rows(self, query: str, *values: int) -> list[Any]:
        with explained(self.path, "read"):
            return self._connection.execute(query, values).fetchall()


class SaveHistory(SaveReader):
    """A save as it was when this was made. It reads a private copy, so it neither holds up a server nor follows it."""

    def __init__(self, path: str | Path) -> None:
        path = Path(path).resolve()
        with explained(path, "read"), connections.reading(path) as source:
            copy = connections.private_copy(source)
        try:
            super().__init__(copy, path)
        except BaseException:
            copy.close()
            raise

    @property
    def connection(self) -> sqlite3.Connection:
        """To the private copy."""
        return self._connection

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
