"""Writes a save's tables. Each call is one short transaction that can be tried again if it fails."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import msgspec

from tickwright_proto.messages import TICK_HASH_BYTES
from tickwright_server.saves.format import (
    GAME_ROW,
    PIECE_BYTES,
    Entry,
    StoredSnapshot,
    put,
    transaction,
    unpack,
)
from tickwright_server.saves.history import read_pieces
from tickwright_server.saves.journal import Commit, GameRecord, PlayerRecord, SavedGame
from tickwright_server.saves.minutes import MinuteTable
from tickwright_server.saves.spool import Spool
from tickwright_server.saves.thinning import next_to_drop
from tickwright_server.saves.wall_times import stamped
from tickwright_simulation.state.snapshot import Snapshot

_MAX_HASH_BYTES = 232 * TICK_HASH_BYTES
"""Four full entries fit in one page, with their times."""
_PIECES_PER_DELETE = 4
_ENTRIES_PER_DELETE = 500
_PAGES_PER_SHRINK = 64
_STORED_BYTES_PER_BYTE = 1.02
_PUT_PIECE = "REPLACE INTO pieces VALUES (?, ?, ?)"


@dataclass
class PendingSnapshot:
    """A compressed snapshot on its way into the file."""

    stored: StoredSnapshot
    data: Spool
    pieces_written: int = 0

    @classmethod
    def compress(
        cls, snapshot: Snapshot, folder: Path, entry: int, commands: int, *, origin: bool = False
    ) -> "PendingSnapshot":
        data = Spool.compress(snapshot, folder)
        stored = StoredSnapshot(0, snapshot.tick, entry, commands, snapshot.rules, origin, data.size_bytes, 0.0)
        return cls(stored, data)

    @property
    def pieces_left(self) -> int:
        return -(-self.data.size_bytes // PIECE_BYTES) - self.pieces_written


class Store:
    """It also keeps the newest snapshot and all after it outside the file, for when another program overwrites that."""

    def __init__(
        self,
        connection: sqlite3.Connection,
        folder: Path,
        saved: SavedGame,
        snapshots: Sequence[StoredSnapshot],
        last_entry: int,
    ) -> None:
        """Whatever else the file holds of snapshots, or of later entries, was found damaged in reading."""
        self.connection = connection
        self.snapshots = list(snapshots)
        self.last_entry = last_entry
        self.minutes = MinuteTable(connection)
        self._open_entry: Entry | None = None
        """The last entry, for as long as further ticks may join it."""
        self._game: GameRecord = saved.game
        self._players: dict[int, PlayerRecord] = {player.player: player for player in saved.players}
        self._newest_data: Spool | None = None
        self._recent_entries: dict[int, Entry] = {}
        self._unfinished: PendingSnapshot | None = None
        if snapshots:
            self._read_recent(snapshots[-1], folder)

    def has_damaged_rows(self) -> bool:
        later_entry = self.connection.execute("SELECT 1 FROM journal WHERE id > ?", (self.last_entry,)).fetchall()
        return bool(later_entry or self._damaged_snapshots())

    def delete_damaged_rows(self) -> None:
        for number in self._damaged_snapshots():
            self._delete("snapshots WHERE id = ?", number)
        self._delete("journal WHERE id > ?", self.last_entry)

    def write_recent(self, connection: sqlite3.Connection) -> None:
        """Fill an empty save with the whole game, without the history before its newest snapshot."""
        assert self._newest_data
        newest = self.snapshots[-1]
        with transaction(connection):
            put(connection, "game", GAME_ROW, self._game)
            for number, player in self._players.items():
                put(connection, "players", number, player)
            for number, entry in self._recent_entries.items():
                put(connection, "journal", number, entry)
            put_snapshot(connection, newest, self._newest_data)
            self.minutes.copy_to(connection)

    @property
    def saved(self) -> SavedGame:
        return SavedGame(self._game, tuple(self._players.values()))

    def go_on_from(self, saved: SavedGame, snapshots: Sequence[StoredSnapshot], newest_data: Spool) -> None:
        """The file's history was replaced, and now ends in the last of these snapshots."""
        self._game, self._players = saved.game, {player.player: player for player in saved.players}
        self.snapshots, self._newest_data = list(snapshots), newest_data
        self.last_entry, self._open_entry, self._recent_entries = snapshots[-1].entry, None, {}

    def continue_in(self, connection: sqlite3.Connection) -> None:
        """Go on in a copy of the file, or in one that `write_recent` filled."""
        self.connection = connection
        listed = self._listed_snapshots()
        self.snapshots = [stored for stored in self.snapshots if stored.number in listed]
        if self._unfinished:
            self._unfinished.pieces_written = 0

    def append(self, commit: Commit) -> None:
        entries = self._entries_for(commit)
        if entries or commit.players or commit.forgotten_players or commit.game != self._game:
            with transaction(self.connection):
                for number, entry in entries.items():
                    put(self.connection, "journal", number, entry)
                if commit.game != self._game:
                    put(self.connection, "game", GAME_ROW, commit.game)
                for player in commit.players:
                    put(self.connection, "players", player.player, player)
                for number in commit.forgotten_players:
                    self.connection.execute("DELETE FROM players WHERE id = ?", (number,))
        self._game = commit.game
        self._players |= {player.player: player for player in commit.players}
        for number in commit.forgotten_players:
            self._players.pop(number, None)
        self._recent_entries |= entries
        if entries:
            self.last_entry = max(entries)
            self._open_entry = entries[self.last_entry]
        if commit.snapshot:
            self._open_entry = None

    def write_piece(self, pending: PendingSnapshot) -> bool:
        """Returns whether the snapshot is now whole. It counts only from then on."""
        data, is_last = pending.data.read(pending.pieces_written * PIECE_BYTES, PIECE_BYTES), pending.pieces_left == 1
        with transaction(self.connection):
            number = pending.stored.number or self._unused_snapshot_number()
            pending.stored = msgspec.structs.replace(pending.stored, number=number, written_unix=time.time())
            self.connection.execute(_PUT_PIECE, (number, pending.pieces_written, data))
            if is_last:
                put(self.connection, "snapshots", number, pending.stored)
        pending.pieces_written += 1
        self._unfinished = None if is_last else pending
        if is_last:
            self.snapshots.append(pending.stored)
            self._newest_data = pending.data
            recent = self._recent_entries.items()
            self._recent_entries = {number: entry for number, entry in recent if number > pending.stored.entry}
        return is_last

    def write_whole(self, pending: PendingSnapshot) -> None:
        while not self.write_piece(pending):
            pass

    def tidy(self, max_bytes: int) -> bool:
        """Do a little thinning, and return whether there was any to do. Never call it between a snapshot's pieces."""
        unowned = "SELECT rowid FROM pieces WHERE snapshot NOT IN (SELECT id FROM snapshots) LIMIT ?"
        if self._delete(f"pieces WHERE rowid IN ({unowned})", _PIECES_PER_DELETE):
            return True
        unreachable = "SELECT id FROM journal WHERE id <= ? LIMIT ?"
        if self._delete(f"journal WHERE id IN ({unreachable})", self.snapshots[0].entry, _ENTRIES_PER_DELETE):
            return True
        file_bytes, free_bytes = self._bytes_of("page_count"), self._bytes_of("freelist_count")
        if dropped := next_to_drop(self.snapshots, file_bytes - free_bytes, max_bytes):
            self._delete("snapshots WHERE id = ?", dropped.number)
            self.snapshots = [stored for stored in self.snapshots if stored is not dropped]
            return True
        # Shrinking moves pages, which is wasted on room that the next snapshot would take again.
        needed_bytes = file_bytes - free_bytes + self.snapshots[-1].size_bytes * _STORED_BYTES_PER_BYTE
        if file_bytes > max(max_bytes, needed_bytes):
            # As a script, since `execute` would stop this pragma after its first page.
            self.connection.executescript(f"PRAGMA incremental_vacuum({_PAGES_PER_SHRINK})")
            return self._bytes_of("freelist_count") < free_bytes
        return False

    def _listed_snapshots(self) -> set[int]:
        return {number for (number,) in self.connection.execute("SELECT id FROM snapshots")}

    def _damaged_snapshots(self) -> set[int]:
        return self._listed_snapshots() - {stored.number for stored in self.snapshots}

    def _read_recent(self, newest: StoredSnapshot, folder: Path) -> None:
        def copy(file: BinaryIO) -> None:
            for piece in read_pieces(self.connection, newest):
                file.write(piece)

        self._newest_data = Spool(copy, newest.size_bytes, folder)
        query = "SELECT id, CAST(record AS BLOB), checksum FROM journal WHERE id > ? AND id <= ?"
        rows = self.connection.execute(query, (newest.entry, self.last_entry))
        self._recent_entries = {row[0]: entry for row in rows if (entry := unpack(row, Entry))}

    def _entries_for(self, commit: Commit) -> dict[int, Entry]:
        """The rows to write. Ticks without commands join the entry before, so a tick costs little but its hash."""
        entries: dict[int, Entry] = {}
        number, last = self.last_entry, self._open_entry
        for part in _split(commit):
            if last and last.hashes and not part.commands and len(last.hashes + part.hashes) <= _MAX_HASH_BYTES:
                last = msgspec.structs.replace(last, hashes=last.hashes + part.hashes)
            else:
                number, last = number + 1, msgspec.structs.replace(part, names=self._names_in(part, commit))
            entries[number] = last
        return {number: stamped(entry, commit.unix) for number, entry in entries.items()}

    def _names_in(self, entry: Entry, commit: Commit) -> dict[int, str]:
        changed = {record.player: record for record in commit.players} if entry.commands else {}
        records = (changed.get(player) or self._players.get(player) for player, _ in entry.commands)
        return {record.player: record.name for record in records if record}

    def _unused_snapshot_number(self) -> int:
        query = "SELECT max(snapshot) FROM pieces WHERE typeof(snapshot) = 'integer' AND snapshot < 1e18"
        highest: int = self.connection.execute(query).fetchone()[0] or 0
        return max([highest, *(stored.number for stored in self.snapshots)]) + 1

    def _delete(self, rows: str, *values: int) -> bool:
        return self.connection.execute(f"DELETE FROM {rows}", values).rowcount > 0

    def _bytes_of(self, page_counter: str) -> int:
        pages, page_bytes = (
            self.connection.execute(f"PRAGMA {name}").fetchone()[0] for name in (page_counter, "page_size")
        )
        return int(pages * page_bytes)


def put_snapshot(connection: sqlite3.Connection, stored: StoredSnapshot, data: Spool) -> None:
    """All its pieces at once, within the caller's transaction."""
    for piece, start in enumerate(range(0, data.size_bytes, PIECE_BYTES)):
        connection.execute(_PUT_PIECE, (stored.number, piece, data.read(start, PIECE_BYTES)))
    put(connection, "snapshots", stored.number, stored)


def _split(commit: Commit) -> Iterator[Entry]:
    descriptions = iter(commit.descriptions)
    for frame in commit.frames:
        commands = [(issued.player, issued.command) for issued in frame.commands]
        words = tuple(next(descriptions, "") for _ in commands)
        if commands or frame.hashes:
            hashes = bytes(frame.hashes[:_MAX_HASH_BYTES])
            yield Entry(frame.tick, commands, hashes, descriptions=words if any(words) else ())
        for start in range(_MAX_HASH_BYTES, len(frame.hashes), _MAX_HASH_BYTES):
            yield Entry(frame.tick + start // TICK_HASH_BYTES, [], bytes(frame.hashes[start : start + _MAX_HASH_BYTES]))
