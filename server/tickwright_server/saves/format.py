"""The tables of a save and the records in them. Released formats never change: a change is a new format."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
import xxhash

from tickwright_proto.errors import SaveError
from tickwright_proto.messages import TICK_HASH_BYTES, Count
from tickwright_proto.rules import Rules
from tickwright_proto.text import printable
from tickwright_server.saves.journal import GameRecord

APPLICATION_ID = int.from_bytes(b"TWSV", "big")
MAX_ENTRY_TICKS = 240
PIECE_BYTES = 128 * 2**10
GAME_ROW = 1
MAX_UNIX_MS = 2**47
"""In the year 6429, so that any stored time can be shown as a date."""

# Step N takes a file from format N - 1 to format N. A new file goes through all of them.
MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        "CREATE TABLE game (id INTEGER PRIMARY KEY, record BLOB, checksum INTEGER)",
        "CREATE TABLE players (id INTEGER PRIMARY KEY, record BLOB, checksum INTEGER)",
        "CREATE TABLE journal (id INTEGER PRIMARY KEY, record BLOB, checksum INTEGER)",
        "CREATE TABLE snapshots (id INTEGER PRIMARY KEY, record BLOB, checksum INTEGER)",
        "CREATE TABLE pieces (snapshot INTEGER, number INTEGER, data BLOB, PRIMARY KEY (snapshot, number))",
    ),
    # From here on, entries of the journal also have wall times, names and descriptions.
    ("CREATE TABLE minutes (id INTEGER PRIMARY KEY, record BLOB, checksum INTEGER)",),
)

# SQLite quotes a damaged schema in its messages, which Python then fails to decode.
STORAGE_ERRORS = (sqlite3.Error, OSError, UnicodeDecodeError)

_CAUSES = {
    sqlite3.SQLITE_CORRUPT: "it is damaged or cut short",
    sqlite3.SQLITE_FULL: "the disk is full",
    sqlite3.SQLITE_IOERR_WRITE: "the disk is full, over its quota or failing",
}

Record = TypeVar("Record")
Row = tuple[int, bytes, int]


class StorageError(SaveError):
    def __init__(self, path: Path, action: str, cause: str) -> None:
        super().__init__(f"The save {path} can't be {action}: {cause}.")
        self.cause = cause
        """Without the host's path, so that players may be told."""


class Entry(msgspec.Struct, frozen=True, array_like=True):
    """One row of the journal: apply `commands` at `tick`, then run a tick for each short hash."""

    tick: Count
    commands: list[tuple[Count, bytes]]
    """Each with its player."""
    hashes: Annotated[bytes, msgspec.Meta(max_length=MAX_ENTRY_TICKS * TICK_HASH_BYTES)]
    unix_ms: Annotated[int, msgspec.Meta(ge=0, le=MAX_UNIX_MS)] | None = None
    """What the server's clock read when the commands were applied. Format 1 didn't record it."""
    progress: tuple[tuple[Count, int], ...] = ()
    """Pairs of a count of this entry's ticks, and how many milliseconds after `unix_ms` they had run."""
    names: dict[Count, str] = {}
    """What the commands' players were called then."""
    descriptions: tuple[str, ...] = ()
    """The rules' words for each command, which may count what it changed. Left out if all would be empty."""

    @property
    def end_tick(self) -> int:
        return self.tick + len(self.hashes) // TICK_HASH_BYTES

    def until(self, tick: int) -> "Entry":
        """The same entry, ending at a tick inside it."""
        ticks = tick - self.tick
        progress = [(done, ms) for done, ms in self.progress if done < ticks]
        progress += [(ticks, ms) for done, ms in self.progress if done >= ticks][:1]
        return msgspec.structs.replace(self, hashes=self.hashes[: ticks * TICK_HASH_BYTES], progress=tuple(progress))


class StoredSnapshot(msgspec.Struct, frozen=True):
    """Describes a snapshot whose pieces are all in the file."""

    number: Count
    tick: Count
    entry: Count
    """The last journal entry that it includes. Ticks can't say that, since commands also apply while paused."""
    commands: Count
    rules: Rules
    origin: bool
    """The journal before it doesn't lead to it: the world is new, or was migrated or repaired here."""
    size_bytes: Count
    written_unix: float


def put(connection: sqlite3.Connection, table: str, row: int, record: msgspec.Struct) -> None:
    connection.execute(f"REPLACE INTO {table} VALUES (?, ?, ?)", pack(row, record))


def pack(row: int, record: msgspec.Struct) -> Row:
    packed = msgspec.msgpack.encode(record)
    return row, packed, _checksum(row, packed)


def unpack(row: tuple[Any, Any, Any], kind: type[Record]) -> Record | None:
    """The record in a row, or None if it is damaged."""
    number, packed, checksum = row
    if not isinstance(packed, bytes) or checksum != _checksum(number, packed):
        return None
    try:
        return msgspec.msgpack.decode(packed, type=kind)
    except (msgspec.MsgspecError, UnicodeError, RecursionError):
        return None


def _checksum(row: int, packed: bytes) -> int:
    # Seeded, so that a whole record under the wrong number counts as damage too.
    return xxhash.xxh32_intdigest(packed, row & 0xFFFFFFFF)


def require_save(connection: sqlite3.Connection, path: Path) -> None:
    """Refuse whatever isn't a save in a format that this version knows."""
    version = _format_of(connection)
    if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID or version < 1:
        raise SaveError(f"{path} is not a Tickwright save.")
    if version > len(MIGRATIONS):
        raise SaveError(
            f"The save {path} is from a newer version of Tickwright: it has format {version}, "
            f"and this version reads up to format {len(MIGRATIONS)}."
        )
    # This also keeps out views and triggers, by which a file could run queries of its own.
    if _schema_of(connection) != _schema_after(MIGRATIONS[:version]):
        raise SaveError(f"The save {path} is damaged: its tables aren't those of format {version}.")


def migrate(connection: sqlite3.Connection) -> None:
    """Bring an empty database or an older save to the current format, wholly or not at all."""
    if steps := MIGRATIONS[_format_of(connection) :]:
        with transaction(connection):
            _run(connection, steps)
            connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def is_intact(connection: sqlite3.Connection) -> bool:
    """Whether SQLite's own structures are undamaged."""
    try:
        return connection.execute("PRAGMA integrity_check(1)").fetchone()[0] in ("ok", b"ok")
    except STORAGE_ERRORS:
        return False


def read_game(connection: sqlite3.Connection) -> GameRecord | None:
    row = connection.execute("SELECT * FROM game WHERE id = ?", (GAME_ROW,)).fetchone()
    return unpack(row, GameRecord) if row else None


def is_current(connection: sqlite3.Connection) -> bool:
    return _format_of(connection) == len(MIGRATIONS)


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        yield


@contextmanager
def explained(path: Path, action: str) -> Iterator[None]:
    """Turn the storage's failures into a SaveError that says the save can't be `action`."""
    try:
        yield
    except BrokenPipeError:
        # Of a command that prints as it reads.
        raise
    except STORAGE_ERRORS as error:
        code = getattr(error, "sqlite_errorcode", 0)
        if code == sqlite3.SQLITE_NOTADB:
            raise SaveError(f"{path} is not a Tickwright save.") from error
        cause = _CAUSES.get(code) or printable(getattr(error, "strerror", None) or str(error))[:200]
        raise StorageError(path, action, cause) from error


def _format_of(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _run(connection: sqlite3.Connection, steps: tuple[tuple[str, ...], ...]) -> None:
    for step in steps:
        for statement in step:
            connection.execute(statement)


def _schema_of(connection: sqlite3.Connection) -> frozenset[bytes]:
    rows = connection.execute("SELECT CAST(sql AS BLOB) FROM sqlite_master WHERE name NOT LIKE 'sqlite^_%' ESCAPE '^'")
    return frozenset(sql for (sql,) in rows)


@cache
def _schema_after(steps: tuple[tuple[str, ...], ...]) -> frozenset[bytes]:
    with closing(sqlite3.connect(":memory:")) as connection:
        _run(connection, steps)
        return _schema_of(connection)
