"""When the journal's commands and ticks happened by the server's clock, and where the game stood at a given time.

Times are stored as the clock read them. A clock can be set back, so only the journal's order says what came first.
"""

import bisect
import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from tickwright_server.saves.format import MAX_UNIX_MS, Entry, StoredSnapshot, unpack

_STEADY_MS = 1000
"""Progress is noted at least this often while ticks run. A longer gap is a pause or a stall."""
_ENTRIES_PER_READ = 500


class Point(NamedTuple):
    """A place in the history: the world at `tick`, with the commands of the journal up to and including `entry`."""

    tick: int
    entry: int


class TimeSpan(NamedTuple):
    first_unix: float
    last_unix: float


def stamped(entry: Entry, unix: float | None) -> Entry:
    """Note that all the entry's ticks have run by now."""
    if unix is None:
        return entry
    now_ms, ticks = min(max(round(unix * 1000), 0), MAX_UNIX_MS), entry.end_tick - entry.tick
    if entry.unix_ms is None:
        return msgspec.structs.replace(entry, unix_ms=now_ms, progress=((ticks, 0),) if ticks else ())
    progress, elapsed_ms = entry.progress, now_ms - entry.unix_ms
    if len(progress) > 1 and progress[-2][1] <= progress[-1][1] <= elapsed_ms <= progress[-2][1] + _STEADY_MS:
        progress = progress[:-1]
    return msgspec.structs.replace(entry, progress=(*progress, (ticks, elapsed_ms)))


def point_at(connection: sqlite3.Connection, unix: float) -> Point | None:
    """Where the game stood when the clock last read this. None if that is before the oldest known time."""
    return _point_at(connection, unix * 1000, undo_steps=False)


def point_ago(connection: sqlite3.Connection, seconds: float, now_unix: float) -> Point | None:
    """Where the game stood this long ago, even if the clock was set back since."""
    newest = next(_readings(connection), None)
    now_ms = max(now_unix * 1000, newest[0]) if newest else 0
    return _point_at(connection, now_ms - seconds * 1000, undo_steps=True)


def time_of_tick(connection: sqlite3.Connection, tick: int) -> float | None:
    """When the game reached this tick, to within a second. None if that is unknown or outside the history."""
    last = connection.execute("SELECT max(id) FROM journal WHERE id < 1e18").fetchone()[0] or 0

    def entry_from(number: int) -> Entry | None:
        query = "SELECT id, CAST(record AS BLOB), checksum FROM journal WHERE id >= ? ORDER BY id LIMIT 1"
        row = connection.execute(query, (number,)).fetchone()
        return unpack(row, Entry) if row else None

    def reaches_tick(number: int) -> bool:
        entry = entry_from(number)
        return entry is None or entry.end_tick >= tick

    entry = entry_from(
        bisect.bisect_left(range(last + 1), True, _entry_before_history(connection) + 1, key=reaches_tick)
    )
    if entry is None or entry.unix_ms is None or entry.tick >= tick:
        return None
    return next(((entry.unix_ms + ms) / 1000 for ticks, ms in entry.progress if entry.tick + ticks >= tick), None)


def time_span(connection: sqlite3.Connection) -> TimeSpan | None:
    """The times of the oldest and newest parts of the history that have one."""
    if (newest := next(_readings(connection), None)) is None:
        return None
    oldest_ms = next((entry.unix_ms for _, entry in entries(connection) if entry.unix_ms is not None), newest[0])
    return TimeSpan(oldest_ms / 1000, newest[0] / 1000)


def entries(
    connection: sqlite3.Connection, *, after: int = 0, before: int | None = None, newest_first: bool = False
) -> Iterator[tuple[int, Entry]]:
    """The readable entries of the kept history with their numbers, up to the newest that there is now.

    They are read a few at a time, so a slow caller never keeps a server from folding its log.
    """
    after = max(after, _entry_before_history(connection))
    last = connection.execute("SELECT max(id) FROM journal").fetchone()[0] or 0
    last = last if before is None else min(last, before - 1)
    order = "DESC" if newest_first else "ASC"
    query = (
        f"SELECT id, CAST(record AS BLOB), checksum FROM journal WHERE id > ? AND id <= ? ORDER BY id {order} LIMIT ?"
    )
    while rows := connection.execute(query, (after, last, _ENTRIES_PER_READ)).fetchall():
        yield from ((row[0], entry) for row in rows if (entry := unpack(row, Entry)))
        after, last = (after, rows[-1][0] - 1) if newest_first else (rows[-1][0], last)


def _entry_before_history(connection: sqlite3.Connection) -> int:
    rows = connection.execute("SELECT id, CAST(record AS BLOB), checksum FROM snapshots ORDER BY id").fetchall()
    oldest = next(filter(None, (unpack(row, StoredSnapshot) for row in rows)), None)
    return oldest.entry if oldest else 0


def _readings(connection: sqlite3.Connection) -> Iterator[tuple[int, Point]]:
    """Each stored reading of the clock with where the game then stood, newest first."""
    for number, entry in entries(connection, newest_first=True):
        if entry.unix_ms is None:
            return
        for ticks, elapsed_ms in reversed(entry.progress or ((0, 0),)):
            yield entry.unix_ms + elapsed_ms, Point(min(entry.tick + ticks, entry.end_tick), number)


def _point_at(connection: sqlite3.Connection, wanted_ms: float, *, undo_steps: bool) -> Point | None:
    later: tuple[int, Point] | None = None
    for unix_ms, point in _readings(connection):
        gap_ms = later[0] - unix_ms if later else 0
        if undo_steps and gap_ms < 0:
            wanted_ms -= gap_ms
        if unix_ms <= wanted_ms:
            if later and later[1].entry == point.entry and 0 < gap_ms <= _STEADY_MS:
                ticks = int((later[1].tick - point.tick) * (wanted_ms - unix_ms) / gap_ms)
                return Point(point.tick + ticks, point.entry)
            return point
        later = unix_ms, point
    return None
