"""Tells whether a log that lies beside a save is that save's own. SQLite goes by the name alone.

The offsets are those of https://www.sqlite.org/fileformat.html.
"""

import sqlite3
import struct
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

from tickwright_proto.commands import SERVER
from tickwright_server.saves import format
from tickwright_server.saves.format import APPLICATION_ID, STORAGE_ERRORS, Entry, StoredSnapshot, unpack

FILE_HEADER_BYTES = 100
LOG_HEADER_BYTES = 32
_LOG_HEADER = ">8xI4x8s8x"
"""The size of a page, and the salts that each of the log's frames repeats."""
_FRAME_HEADER_BYTES = 24
_JOURNAL_HEADER_BYTES = 28
_JOURNAL_MAGIC = bytes.fromhex("d9d505f920a163d7")
_WAL_MODE = 2

Opener = Callable[[], AbstractContextManager[sqlite3.Connection]]


class FileHeader(NamedTuple):
    page_bytes: int
    mode: int
    changes: int
    pages: int
    mark: int
    """SQLite's schema cookie, which `Database` uses to tie a log to its file."""
    application: int

    @classmethod
    def parse(cls, page: bytes) -> "FileHeader":
        return cls(*struct.unpack_from(">16xHB5xII8xI24xI", page.ljust(FILE_HEADER_BYTES, b"\0")))

    @property
    def is_of_a_save_with_a_log(self) -> bool:
        return self.application == APPLICATION_ID and self.mode == _WAL_MODE


def read_mark(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA schema_version").fetchone()[0]) % 2**32


def reaches(log: BinaryIO, header: bytes, size_bytes: int) -> bool:
    """Whether the log with this header has been written that far since it last began anew, in the same file."""
    if len(header) < LOG_HEADER_BYTES:
        return False
    page_bytes, salts = struct.unpack(_LOG_HEADER, header)
    log.seek(LOG_HEADER_BYTES + size_bytes - size_bytes % (_FRAME_HEADER_BYTES + page_bytes))
    return bool(log.read(_FRAME_HEADER_BYTES)[8:16] == salts)


def is_void(log: Path) -> bool:
    """Whether SQLite would ignore this log, as when a crash left only its header or tore that.

    A reader that may not write the index can't: it retries for ten seconds, and fails with "locking protocol".
    """
    with log.open("rb") as file:
        start = file.read(LOG_HEADER_BYTES + 1)
    if len(start) <= LOG_HEADER_BYTES:
        # An empty one may be a running server's.
        return bool(start)
    words = struct.unpack_from(">6I" if start[3] & 1 else "<6I", start)
    first = second = 0
    for even, odd in zip(words[::2], words[1::2], strict=True):
        first = (first + even + second) % 2**32
        second = (second + odd + first) % 2**32
    return (first, second) != struct.unpack_from(">2I", start, offset=24)


@dataclass(frozen=True)
class Pair:
    """A main file, with ways to read it without and with its write-ahead log."""

    path: Path
    alone: Opener
    with_log: Opener

    def is_stray_wal(self, log: Path) -> bool:
        header = self._header()
        if not header.is_of_a_save_with_a_log:
            return True
        if is_void(log):
            return False
        marks = _marks_in(log)
        if header.mark in marks and len(marks) > 1:
            return False
        with self.alone() as alone, self.with_log() as merged:
            try:
                if header.mark not in marks and read_mark(merged) != header.mark:
                    return True
                if _is_consistent(merged) and _continues(merged, alone):
                    return False
            except STORAGE_ERRORS:
                pass
            # Version 0.1 marked no logs, so theirs are judged by whether they spoil a file that is good without them.
            return _is_consistent(alone)

    def is_stray_journal(self, journal: Path) -> bool:
        """A save has a rollback journal only while its header is switched to or from write-ahead logging."""
        with journal.open("rb") as file:
            start = file.read(_JOURNAL_HEADER_BYTES)
            if len(start) < _JOURNAL_HEADER_BYTES or not start.startswith(_JOURNAL_MAGIC):
                return False
            pages, sector_bytes = struct.unpack_from(">2I", start, offset=16)
            file.seek(sector_bytes)
            page_number, page = int.from_bytes(file.read(4)), file.read(FILE_HEADER_BYTES)
        before, header = FileHeader.parse(page), self._header()
        is_same = (page_number, pages, before.mark) == (1, header.pages, header.mark)
        if is_same and (before == header or (before.mode != header.mode and before.changes + 1 == header.changes)):
            return False
        with self.alone() as alone:
            return _is_consistent(alone)

    def _header(self) -> FileHeader:
        with self.path.open("rb") as file:
            return FileHeader.parse(file.read(FILE_HEADER_BYTES))


def _marks_in(log: Path) -> set[int]:
    """Of every version of the first page in the log."""
    marks = set()
    with log.open("rb") as file:
        page_bytes, salts = struct.unpack(_LOG_HEADER, file.read(LOG_HEADER_BYTES))
        # Frames with other salts are left from before the log began anew.
        while (frame := file.read(_FRAME_HEADER_BYTES + min(page_bytes, 2**16)))[8:16] == salts:
            if int.from_bytes(frame[:4]) == 1:
                marks.add(FileHeader.parse(frame[_FRAME_HEADER_BYTES:]).mark)
    return marks


def _is_consistent(connection: sqlite3.Connection) -> bool:
    """Whether it is undamaged, and its journal leads from its newest snapshot to its count of commands."""
    try:
        if not format.is_intact(connection):
            return False
        game = format.read_game(connection)
        row = connection.execute("SELECT * FROM snapshots ORDER BY id DESC").fetchone()
        newest = unpack(row, StoredSnapshot) if row else None
        if game is None or newest is None:
            return False
        tick, commands = newest.tick, newest.commands
        for row in connection.execute("SELECT * FROM journal WHERE id > ? ORDER BY id", (newest.entry,)):
            entry = unpack(row, Entry)
            if entry is None or entry.tick != tick:
                return False
            tick, commands = entry.end_tick, commands + sum(player != SERVER for player, _ in entry.commands)
    except STORAGE_ERRORS:
        return False
    return commands == game.commands


def _continues(later: sqlite3.Connection, earlier: sqlite3.Connection) -> bool:
    """Whether `later` is the same world, and its journal has all that the end of the earlier one has."""
    before, after = format.read_game(earlier), format.read_game(later)
    if before and after and before.world != after.world:
        return False
    row = earlier.execute("SELECT * FROM journal ORDER BY id DESC").fetchone()
    if not row or not (last := unpack(row, Entry)):
        return True
    if row := later.execute("SELECT * FROM journal WHERE id = ?", row[:1]).fetchone():
        same = unpack(row, Entry)
        return (
            same is not None
            and (same.tick, same.commands) == (last.tick, last.commands)
            and same.hashes.startswith(last.hashes)
        )
    # Thinning drops only entries that lie before every snapshot.
    oldest = unpack(later.execute("SELECT * FROM snapshots ORDER BY id").fetchone(), StoredSnapshot)
    return oldest is not None and oldest.tick >= last.end_tick
