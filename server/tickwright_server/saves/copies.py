"""The files that are kept beside a save: a copy before a one-way change, a damaged original, a log without its file."""

import filecmp
import hashlib
import logging
import re
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Self

from tickwright_proto.codec import unpack_command
from tickwright_proto.commands import SERVER
from tickwright_proto.errors import ProtocolError, SaveError
from tickwright_server.saves import connections, format
from tickwright_server.saves.connections import SQLITE_SUFFIXES, beside
from tickwright_server.saves.format import APPLICATION_ID, STORAGE_ERRORS, Entry, explained, unpack
from tickwright_server.saves.log_files import FILE_HEADER_BYTES, FileHeader
from tickwright_simulation.switches import SWITCH_COMMAND

log = logging.getLogger("tickwright.saves")

KEPT_COPIES = 3
KEPT_FUTURES = 5
_OWNER_ONLY = 0o600


class Draft:
    """A save that is built under another name and then renamed, so that no crash leaves half of one."""

    def __init__(self, save: Path, *, durable: bool, permissions: int | None = None) -> None:
        self.path = save.with_name(f".{save.name}.tickwright-draft")
        self._durable = durable
        self._permissions = permissions

    def __enter__(self) -> Self:
        self.remove()
        if self._permissions is not None:
            self.path.touch(self._permissions | _OWNER_ONLY)
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()

    def copy(self, source: sqlite3.Connection) -> None:
        with self._finishing(connections.connect(self.path, "mode=rwc")) as connection:
            connection.execute("PRAGMA synchronous = OFF")
            source.backup(connection)

    @contextmanager
    def empty_save(self) -> Iterator[sqlite3.Connection]:
        with self._finishing(connections.connect_to_write(self.path, durable=False)) as connection:
            yield connection

    def rename(self, path: Path) -> None:
        self.path.replace(path)
        if self._durable:
            connections.sync_folder(path.parent)

    @contextmanager
    def _finishing(self, connection: sqlite3.Connection) -> Iterator[sqlite3.Connection]:
        with closing(connection):
            yield connection
            # A copy learns by reading that it is in WAL mode like its source, and must leave that to be one file.
            connection.execute("PRAGMA schema_version").fetchone()
            connection.execute("PRAGMA journal_mode = DELETE").fetchone()
        if self._durable:
            _sync(self.path)

    def remove(self) -> None:
        connections.remove(self.path, ("", *SQLITE_SUFFIXES))


def keep_before(change: str, source: sqlite3.Connection, path: Path, *, durable: bool = True) -> Path:
    """Copy the save at `path`, which `source` reads and whose lock the caller holds, before a one-way `change`.

    The name ends in a digest of the contents, so that no file is ever deleted that someone else made or has changed.
    """
    with explained(path, f"copied before {change}, so it was left as it is"):
        ours = _copies(path, "before", is_unchanged)
        position = _position(source)
        kept = next((copy for copy in ours if _position_in(copy) == position), None)
        if kept is None:
            with Draft(path, durable=durable, permissions=path.stat().st_mode) as draft:
                draft.copy(source)
                kept = beside(unused_name(path, "before"), f"-{_digest(draft.path)}")
                draft.rename(kept)
            _drop_oldest([*ours, kept])
    log.warning("%s: The game as it was before %s is kept in %s.", path, change, kept)
    return kept


def keep_future(source: sqlite3.Connection, path: Path, *, durable: bool) -> tuple[Path, int]:
    """Copy the save before a rewind or an undo, and return the copy with its number. No older one is dropped yet."""
    with Draft(path, durable=durable, permissions=path.stat().st_mode) as draft:
        draft.copy(source)
        name = unused_name(path, "rewound")
        kept = beside(name, f"-{_digest(draft.path)}")
        draft.rename(kept)
    return kept, int(name.name.rpartition("rewound")[2])


def futures(path: Path) -> dict[int, Path]:
    """The files that `keep_future` named, by their numbers."""
    return {number: file for number, file in _numbered(path, "rewound") if re.search("-[0-9a-f]{8}$", file.name)}


def drop_spare_futures(path: Path, was_played: Callable[[Path], bool]) -> list[Path]:
    """Returns those that went: the oldest, beginning with any that weren't played on. The newest always stays."""
    if len(futures(path)) <= KEPT_FUTURES:
        return []
    ours = _copies(path, "rewound", is_unchanged)
    return _drop_oldest([*sorted(ours[:-1], key=was_played), *ours[-1:]], KEPT_FUTURES)


def is_unchanged(copy: Path) -> bool:
    """Whether a copy still has the digest in its name, and no server has it open."""
    return not beside(copy, "-lock").exists() and copy.name.endswith(f"-{_digest(copy)}")


def keep_damaged(path: Path, *, durable: bool) -> Path:
    """Copy the files byte for byte, since SQLite can't read all of them."""
    suffixes = [suffix for suffix in ("", "-wal") if beside(path, suffix).exists()]
    ours = _copies(path, "damaged", _is_damaged_save)
    for copy in ours:
        with suppress(FileNotFoundError):
            if all(filecmp.cmp(beside(path, suffix), beside(copy, suffix), shallow=False) for suffix in suffixes):
                return copy
    kept = unused_name(path, "damaged")
    try:
        for suffix in suffixes:
            beside(kept, suffix).touch(path.stat().st_mode | _OWNER_ONLY)
            shutil.copyfile(beside(path, suffix), beside(kept, suffix))
            if durable:
                _sync(beside(kept, suffix))
    except OSError:
        # On a full disk, each restart would otherwise leave one more piece of a copy.
        connections.remove(kept, ("", "-wal"))
        raise
    _drop_oldest([*ours, kept])
    return kept


def keep_orphaned_log(path: Path) -> None:
    """Move a crashed game's log out of a new world's way. Its main file may only have been moved."""
    orphan = beside(path, "-wal")
    if orphan.exists() and orphan.stat().st_size:
        kept = orphan.rename(beside(unused_name(path, "orphaned"), "-wal"))
        log.warning("%s is the latest part of a game whose file is missing. It is kept as %s.", orphan, kept)


def unused_name(path: Path, kind: str) -> Path:
    """`town.save.KIND3`, numbered after every file of that kind."""
    return beside(path, f".{kind}{max((number for number, _ in _numbered(path, kind)), default=0) + 1}")


def _numbered(path: Path, kind: str) -> list[tuple[int, Path]]:
    pattern = re.compile(re.escape(f"{path.name}.{kind}") + "([0-9]{1,18})(-[a-z0-9]+)?")
    return sorted((int(match[1]), file) for file in path.parent.iterdir() if (match := pattern.fullmatch(file.name)))


def _copies(path: Path, kind: str, is_ours: Callable[[Path], bool]) -> list[Path]:
    """Oldest first. One that a server has open is in use as a save, and is left out."""
    copies = []
    for _, file in _numbered(path, kind):
        with suppress(SaveError, *STORAGE_ERRORS):
            if file.is_file() and not file.is_symlink() and not beside(file, "-lock").exists() and is_ours(file):
                copies.append(file)
    return copies


def _drop_oldest(copies: list[Path], kept: int = KEPT_COPIES) -> list[Path]:
    removed = []
    for copy in copies[:-kept]:
        try:
            connections.remove(copy, ("", "-wal"))
            removed.append(copy)
            log.info("Removed the old copy %s.", copy)
        except OSError as error:
            log.warning("The old copy %s can't be removed: %s.", copy, error.strerror)
    return removed


def _is_damaged_save(path: Path) -> bool:
    with path.open("rb") as file:
        if FileHeader.parse(file.read(FILE_HEADER_BYTES)).application != APPLICATION_ID:
            return False
    with connections.reading(path) as connection:
        return not format.is_intact(connection)


def _position(connection: sqlite3.Connection) -> object:
    """What differs once the game has been played on, and not after a mere restart, under whatever rules."""
    game = format.read_game(connection)
    since_last_tick: list[object] = []
    query = "SELECT id, CAST(record AS BLOB), checksum FROM journal ORDER BY id DESC"
    with closing(connection.execute(query)) as rows:
        for entry in filter(None, (unpack(row, Entry) for row in rows)):
            if entry.hashes:
                since_last_tick.append(entry)
                break
            since_last_tick += [command for command in entry.commands if not _is_switch(*command)]
    return game and (game.world, game.commands), since_last_tick


def _is_switch(player: int, packed: bytes) -> bool:
    with suppress(ProtocolError):
        return player == SERVER and unpack_command(packed)["type"] == SWITCH_COMMAND
    return False


def _position_in(copy: Path) -> object:
    with connections.reading(copy) as connection:
        return _position(connection)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:8]


def _sync(path: Path) -> None:
    with path.open("r+b") as file:
        connections.sync_file(file)
