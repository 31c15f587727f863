"""A save that is open for writing: making or resuming it, the writes themselves, and closing it whole."""

import itertools
import logging
import os
import secrets
import shutil
import sqlite3
from contextlib import ExitStack, closing, nullcontext, suppress
from pathlib import Path

from tickwright_proto.errors import SaveError
from tickwright_proto.simulation import Simulation
from tickwright_server.journal import Commit, GameRecord, SavedGame
from tickwright_server.saves import access
from tickwright_server.saves.access import SQLITE_SUFFIXES, SaveLock, beside
from tickwright_server.saves.format import explained
from tickwright_server.saves.recovery import Recovery, recover
from tickwright_server.saves.store import PendingSnapshot, Store

log = logging.getLogger("tickwright.saves")


class SaveFile:
    """Get one from `open`. Any method may raise SaveError, and may then be called again with the same arguments.

    Use it from one thread at a time, except that `compress` and `sync` may run on a second.
    """

    def __init__(self, path: Path, simulation: Simulation, max_bytes: int, durable: bool) -> None:
        self.path = path
        self._max_bytes = max_bytes
        self._durable = durable
        self._snapshot_entries: dict[int, int] = {}
        """For each commit whose snapshot is still to be compressed, where the journal stood after it."""
        with ExitStack() as stack:
            stack.callback(SaveLock(path).release)
            self.is_new = not path.exists()
            recovery = _begin(path, simulation, durable) if self.is_new else _resume(path, simulation, durable)
            self.saved = recovery.saved
            connection = stack.enter_context(closing(access.connect_to_write(path, durable=durable)))
            self._store = Store(connection, recovery.snapshots, recovery.last_entry)
            if not recovery.faithful or recovery.last_entry > recovery.snapshots[-1].entry:
                position = (recovery.last_entry, self.saved.game.commands)
                pending = PendingSnapshot.compress(simulation.snapshot(), *position, origin=not recovery.faithful)
                # A faithful world's snapshot only shortens the next start, so a full disk needn't prevent this one.
                with suppress(sqlite3.OperationalError) if recovery.faithful else nullcontext():
                    self._store.write_whole(pending)
            self._syncer = stack.enter_context(closing(access.connect_to_write(path, durable=durable)))
            self._resources: ExitStack | None = stack.pop_all()

    @classmethod
    def open(cls, path: str | Path, simulation: Simulation, *, max_bytes: int, durable: bool = True) -> "SaveFile":
        """Give the simulation the saved world, or a new one if there is no file. `durable=False` never syncs."""
        with explained(Path(path), "opened"):
            path = Path(path).resolve()
            if not path.parent.is_dir():
                raise SaveError(f"The save {path} can't be opened: there is no folder {path.parent}.")
            if path.exists() and not path.is_file():
                raise SaveError(f"The save {path} can't be opened: it is not a file.")
            # Before the lock, whose failure would blame a file that the host has never heard of.
            for place in (path, path.parent):
                if place.exists() and not os.access(place, os.W_OK):
                    raise SaveError(f"The save {path} can't be opened: this user may not write to {place}.")
            return cls(path, simulation, max_bytes, durable)

    @property
    def last_snapshot_unix(self) -> float:
        return self._store.snapshots[-1].written_unix

    @property
    def size_bytes(self) -> int:
        """Of the file and its write-ahead log."""
        size_bytes = 0
        for suffix in ("", "-wal"):
            with suppress(OSError):
                size_bytes += beside(self.path, suffix).stat().st_size
        return size_bytes

    def commit(self, commit: Commit) -> None:
        """Write all of a commit but its snapshot. From here on it survives the death of the process."""
        with explained(self.path, "written"):
            self._store.append(commit)
        if commit.snapshot:
            self._snapshot_entries[commit.number] = self._store.last_entry

    def write_snapshot(self, commit: Commit) -> None:
        """Write the snapshot of a commit that was committed before, all at once, and thin the older ones."""
        pending = self.compress(commit)
        with explained(self.path, "written"):
            self._store.write_whole(pending)
        while self.tidy():
            pass

    def compress(self, commit: Commit) -> PendingSnapshot:
        """The first part of `write_snapshot`. It gives up the snapshots of earlier commits that weren't begun."""
        assert commit.snapshot is not None
        for number in list(self._snapshot_entries):
            if number < commit.number:
                del self._snapshot_entries[number]
        return PendingSnapshot.compress(commit.snapshot, self._snapshot_entries[commit.number], commit.game.commands)

    def write_piece(self, pending: PendingSnapshot) -> bool:
        """Returns whether the snapshot is whole. Commits may come between its pieces, but `tidy` may not."""
        with explained(self.path, "written"):
            return self._store.write_piece(pending)

    def tidy(self) -> bool:
        """Do a little thinning, and return whether there may be more."""
        with explained(self.path, "thinned"):
            return self._store.tidy(self._max_bytes)

    def sync(self) -> None:
        """Make what is written outlast a power cut. It has its own connection, so commits needn't wait for the disk."""
        with explained(self.path, "written"):
            busy, logged, folded = self._syncer.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
            # SQLite syncs the log only when it can fold some of it in, which a lingering reader prevents.
            if self._durable and (busy or folded < logged):
                with beside(self.path, "-wal").open("r+b") as log_file:
                    os.fsync(log_file)

    def close(self) -> None:
        """Fold the log into the file, which is then complete by itself."""
        if self._resources is None:
            return
        resources, self._resources = self._resources, None
        with explained(self.path, "closed"), resources:
            self._syncer.close()
            _fold_log(self._store.connection, self.path)

    def abandon(self) -> None:
        """Let go of the file as a crash would, with the log left beside it."""
        if self._resources is None:
            return
        resources, self._resources = self._resources, None
        # The last connection to close folds the log in, unless it may only read.
        with ExitStack() as last:
            with suppress(SaveError), explained(self.path, "read"):
                last.enter_context(access.reading(self.path))
            resources.close()


def _begin(path: Path, simulation: Simulation, durable: bool) -> Recovery:
    simulation.new_world()
    return _write_afresh(path, simulation, SavedGame(GameRecord(world=secrets.token_hex(8))), durable)


def _resume(path: Path, simulation: Simulation, durable: bool) -> Recovery:
    access.require_own_log(path)
    recovery = recover(path, simulation)
    if recovery.sound:
        return recovery
    names = (beside(path, f".damaged{number}") for number in itertools.count(1))
    kept = next(name for name in names if not name.exists())
    try:
        for suffix in ("", "-wal"):
            if beside(path, suffix).exists():
                shutil.copyfile(beside(path, suffix), beside(kept, suffix))
    except OSError:
        # On a full disk, each restart would otherwise leave one more piece of a copy.
        access.remove(kept, ("", "-wal"))
        raise
    log.error("%s: The file is damaged, so the game goes on in a fresh one. Its history stays in %s.", path, kept)
    return _write_afresh(path, simulation, recovery.saved, durable)


def _write_afresh(path: Path, simulation: Simulation, saved: SavedGame, durable: bool) -> Recovery:
    """Build a save under another name and rename it, so that no crash leaves half of one."""
    draft = beside(path, "-new")
    access.remove(draft, ("", *SQLITE_SUFFIXES))
    try:
        with closing(access.connect_to_write(draft, durable=durable)) as connection:
            store = Store(connection, [], 0)
            store.append(Commit(0, (), saved.game, saved.players))
            store.write_whole(PendingSnapshot.compress(simulation.snapshot(), 0, saved.game.commands, origin=True))
            _fold_log(connection, draft)
        # The log of an earlier save of this name would be taken for this one's.
        access.remove(path, SQLITE_SUFFIXES)
        draft.replace(path)
    finally:
        access.remove(draft, ("", *SQLITE_SUFFIXES))
    if durable:
        access.sync_folder(path.parent)
    return Recovery(saved, store.snapshots, 0, faithful=True, sound=True)


def _fold_log(connection: sqlite3.Connection, path: Path) -> None:
    _, logged, folded = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if folded < logged:
        log.warning("Another program is reading %s, so its latest part stays in the -wal file beside it.", path)
        return
    # Out of WAL mode, any tool can read the file without making others beside it. A reader may prevent the change.
    with suppress(sqlite3.OperationalError):
        connection.execute("PRAGMA journal_mode = DELETE")
