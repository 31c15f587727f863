"""The flight recorder's table: its rows, and keeping it within a week and within its share of the save."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated

import msgspec

from tickwright_proto.messages import Count
from tickwright_server.saves.format import MAX_UNIX_MS, STORAGE_ERRORS, Row, pack, transaction, unpack

MAX_MINUTES = 7 * 24 * 60
"""Counted rather than dated, so that neither a holiday nor a wrong clock erases them."""
MAX_BYTES = 16 * 2**20
SHARE_OF_SAVE = 1 / 16

_ROW_OVERHEAD_BYTES = 20
_MAX_WAITING = 60
_ROWS_PER_READ = 200
_ROWS_PER_DELETE = 200

_Milliseconds = Annotated[int, msgspec.Meta(ge=0, le=3_600_000)]


class TroubleSpan(msgspec.Struct, array_like=True):
    """One of the verdict's troubles, from the first to the last time that it showed in a minute."""

    kind: str
    who: str
    where: str
    text: str
    felt: bool
    from_ms: _Milliseconds
    to_ms: _Milliseconds
    shown_ms: _Milliseconds
    weight: Count
    """How well `text` stands for the whole trouble. For the server's, the milliseconds that the game lost then."""


class SlowTick(msgspec.Struct, array_like=True):
    at_ms: _Milliseconds
    tick: Count
    duration_us: Count
    parts_us: dict[str, Count]
    """The longest few, the longest first."""
    gc_us: Count


class Minute(msgspec.Struct, array_like=True):
    """At most one minute by the clock. Its other times count from `start_ms`."""

    run: Count
    """Random for each start of the server."""
    part: Count
    """Counts a run's rows."""
    start_ms: Annotated[int, msgspec.Meta(ge=0, le=MAX_UNIX_MS)]
    measured: bool
    """False while the profiler was off, which leaves only the troubles of players and of the save."""
    length_ms: _Milliseconds = 0
    paused_ms: _Milliseconds = 0
    stopped: bool = False
    """The server stopped cleanly at its end."""
    players: Count = 0
    """The most at one time."""
    ticks: Count = 0
    target_ticks: Count = 0
    tick_us: Count = 0
    """Of all its ticks together, like `parts_us`."""
    worst_tick_us: Count = 0
    parts_us: dict[str, Count] = {}
    troubles: list[TroubleSpan] = []
    slow_ticks: list[SlowTick] = []


def read_minutes(connection: sqlite3.Connection) -> Iterator[Minute]:
    """In the order of their writing. A save of format 1 has none."""
    return filter(None, (unpack(row, Minute) for row in _rows(connection)))


def copy_readable(source: sqlite3.Connection, target: sqlite3.Connection) -> None:
    """Carry over what can still be read from a damaged save."""
    rows: list[Row] = []
    with suppress(*STORAGE_ERRORS):
        rows.extend(row for row in _rows(source) if unpack(row, Minute))
    with transaction(target):
        target.executemany("REPLACE INTO minutes VALUES (?, ?, ?)", rows)


class MinuteTable:
    """Any thread may `add`; the save's thread does the rest. It keeps the rows in memory too, as `Store` does."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._rows = {row[0]: row for row in _rows(connection)}
        self._bytes = sum(map(_size_of, self._rows.values()))
        self._lock = threading.Lock()
        self._waiting: dict[tuple[int, int], Minute] = {}
        self._newest: tuple[tuple[int, int], int] | None = None
        """The minute that was written last, and its row."""
        self.is_due = False
        """After a failure, the waiting minutes are tried again only when the next one comes."""

    def add(self, minute: Minute) -> None:
        """It replaces an earlier state of the same minute. The caller may not change it afterwards."""
        with self._lock:
            self._waiting[minute.run, minute.part] = minute
            if len(self._waiting) > _MAX_WAITING:
                del self._waiting[next(iter(self._waiting))]
            self.is_due = True

    def write_waiting(self, connection: sqlite3.Connection, max_save_bytes: int) -> None:
        with self._lock:
            waiting = list(self._waiting.items())
        for key, minute in waiting:
            is_rewrite = self._newest is not None and self._newest[0] == key
            number = next(reversed(self._rows), 0) + (not is_rewrite)
            self._write(connection, pack(number, minute), min(MAX_BYTES, int(max_save_bytes * SHARE_OF_SAVE)))
            self._newest = key, number
            with self._lock:
                if self._waiting.get(key) is minute:
                    del self._waiting[key]

    def copy_to(self, connection: sqlite3.Connection) -> None:
        """From memory, within the caller's transaction."""
        connection.executemany("REPLACE INTO minutes VALUES (?, ?, ?)", self._rows.values())

    def _write(self, connection: sqlite3.Connection, row: Row, max_bytes: int) -> None:
        replaced = self._rows.get(row[0])
        count = len(self._rows) + (replaced is None)
        size_bytes = self._bytes + _size_of(row) - (_size_of(replaced) if replaced else 0)
        dropped: list[int] = []
        for old in self._rows.values():
            fits = count - len(dropped) <= MAX_MINUTES and size_bytes <= max_bytes
            if fits or old is replaced or len(dropped) == _ROWS_PER_DELETE:
                break
            dropped.append(old[0])
            size_bytes -= _size_of(old)
        with transaction(connection):
            connection.execute("REPLACE INTO minutes VALUES (?, ?, ?)", row)
            if dropped:
                connection.execute("DELETE FROM minutes WHERE id <= ?", (dropped[-1],))
        for number in dropped:
            del self._rows[number]
        self._rows[row[0]], self._bytes = row, size_bytes


def _size_of(row: Row) -> int:
    return len(row[1] or b"") + _ROW_OVERHEAD_BYTES


def _rows(connection: sqlite3.Connection) -> Iterator[Row]:
    if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'minutes'").fetchone():
        return
    query = "SELECT id, CAST(record AS BLOB), checksum FROM minutes WHERE id > ? AND id < 1e18 ORDER BY id LIMIT ?"
    after = 0
    while rows := connection.execute(query, (after, _ROWS_PER_READ)).fetchall():
        yield from rows
        after = rows[-1][0]
