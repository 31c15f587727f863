"""A save that is open for writing: making or resuming it, the writes themselves, and closing it whole."""

import dataclasses
import logging
import os
import secrets
import sqlite3
from collections.abc import Callable
from contextlib import ExitStack, nullcontext, suppress
from pathlib import Path

from tickwright_proto.errors import SaveError
from tickwright_proto.rules import Rules
from tickwright_server.saves import connections, copies, format, rewinding
from tickwright_server.saves.connections import SQLITE_SUFFIXES, SaveLock, beside
from tickwright_server.saves.database import Database
from tickwright_server.saves.format import GAME_ROW, explained
from tickwright_server.saves.journal import Commit, GameRecord, SavedGame
from tickwright_server.saves.minutes import MinuteTable, copy_readable
from tickwright_server.saves.mod_changes import ModChange
from tickwright_server.saves.past import Rebuilt
from tickwright_server.saves.placement import Placement
from tickwright_server.saves.recovery import Recovery, recover
from tickwright_server.saves.store import PendingSnapshot, Store
from tickwright_simulation.simulation import Simulation, shared_snapshot

log = logging.getLogger("tickwright.saves")


class SaveFile:
    """Get one from `open`. Any method may raise SaveError, and may then be called again with the same arguments.

    Use it from one thread at a time, except that `compress`, `sync` and `flush_main_file` may run on others.
    """

    def __init__(self, name: Path, simulation: Simulation, max_bytes: int, durable: bool) -> None:
        self.path = path = name.resolve()
        self._max_bytes = max_bytes
        self._durable = durable
        self._is_open = True
        self._snapshot_entries: dict[int, int] = {}
        """For each commit whose snapshot is still to be compressed, where the journal stood after it."""
        self._unwritten_origin: PendingSnapshot | None = None
        """The world with new mods. The save takes it, and so needs those mods, only once the game goes on."""
        with ExitStack() as stack:
            lock = SaveLock(path)
            stack.callback(lock.release)
            # A kill during a rewind leaves one, as large as the save.
            with suppress(OSError):
                copies.Draft(path, durable=durable).remove()
            self.is_new = not path.exists()
            recovery = _begin(path, simulation, durable) if self.is_new else _resume(path, simulation, durable)
            self.saved = recovery.saved
            database = Database(path, durable=durable)
            stack.callback(database.close)
            self._store = Store(database.connection, path.parent, self.saved, recovery.snapshots, recovery.last_entry)
            if self._store.has_damaged_rows():
                with database.writing():
                    self._store.delete_damaged_rows()
            # New ticks must follow a snapshot of the rules that run them.
            is_needed = not recovery.faithful
            if is_needed or recovery.last_entry > recovery.snapshots[-1].entry:
                position = (recovery.last_entry, self.saved.game.commands)
                pending = PendingSnapshot.compress(
                    shared_snapshot(simulation), path.parent, *position, origin=is_needed
                )
                if recovery.may_wait:
                    self._unwritten_origin = pending
                else:
                    # Unless needed it only shortens the next start, so a full disk needn't prevent this one.
                    with nullcontext() if is_needed else suppress(sqlite3.OperationalError), database.writing():
                        self._store.write_whole(pending)
            recovery.mods.report(simulation, path)
            self._placement = Placement(name, lock, database, self._store, durable=durable)
            stack.pop_all()

    @classmethod
    def open(cls, path: str | Path, simulation: Simulation, *, max_bytes: int, durable: bool = True) -> "SaveFile":
        """Give the simulation the saved world, or a new one if there is no file. `durable=False` never syncs."""
        with explained(Path(path), "opened"):
            name, path = Path(path).absolute(), Path(path).resolve()
            if not path.parent.is_dir():
                raise SaveError(f"The save {path} can't be opened: there is no folder {path.parent}.")
            if path.exists() and not path.is_file():
                raise SaveError(f"The save {path} can't be opened: it is not a file.")
            # Before the lock, whose failure would blame a file that the host has never heard of.
            for place in (path, path.parent):
                if place.exists() and not os.access(place, os.W_OK):
                    raise SaveError(f"The save {path} can't be opened: this user may not write to {place}.")
            return cls(name, simulation, max_bytes, durable)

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
        with explained(self.path, "written"), self._placement.database.writing():
            if self._unwritten_origin and any(frame.commands or frame.hashes for frame in commit.frames):
                self._store.write_whole(self._unwritten_origin)
                self._unwritten_origin = None
            self._store.append(commit)
        if commit.snapshot:
            self._snapshot_entries[commit.number] = self._store.last_entry

    def write_snapshot(self, commit: Commit) -> None:
        """Write the snapshot of a commit that was committed before, all at once, and thin the older ones."""
        pending = self.compress(commit)
        while not self.write_piece(pending):
            pass
        while self.tidy():
            pass

    def compress(self, commit: Commit) -> PendingSnapshot:
        """The first part of `write_snapshot`. It gives up the snapshots of earlier commits that weren't begun."""
        assert commit.snapshot is not None
        for number in list(self._snapshot_entries):
            if number < commit.number:
                del self._snapshot_entries[number]
        entry = self._snapshot_entries[commit.number]
        return PendingSnapshot.compress(commit.snapshot, self.path.parent, entry, commit.game.commands)

    def write_piece(self, pending: PendingSnapshot) -> bool:
        """Returns whether the snapshot is whole. Commits may come between its pieces, but `tidy` may not."""
        with explained(self.path, "written"), self._placement.database.writing():
            # While nothing has happened, the next start makes the same world from what the save has.
            return bool(self._unwritten_origin) or self._store.write_piece(pending)

    def tidy(self) -> bool:
        """Do a little thinning, and return whether there may be more."""
        with explained(self.path, "thinned"), self._placement.database.writing():
            return self._store.tidy(self._max_bytes)

    def plan_rewind(self, when: str, rules: Rules, now_unix: float) -> rewinding.Plan:
        """Read what a rewind or an undo needs. It changes nothing."""
        with explained(self.path, "read"):
            return rewinding.make_plan(self._store, self.path, when, rules, now_unix)

    def rewind(self, plan: rewinding.Plan, rebuilt: Rebuilt, overloaded: bool | None, by: str) -> rewinding.Rewritten:
        """Call when every commit and snapshot is written, and no frame has come since the plan was made."""
        database = self._placement.database
        with explained(self.path, "rewound"), database.writing():
            done = rewinding.carry_out(self._store, self.path, plan, rebuilt, overloaded, by, durable=self._durable)
        self._unwritten_origin = None
        # It has happened even if this fails. The next sync then fails too, and holds the game.
        with suppress(OSError):
            database.sync()
            done = dataclasses.replace(done, removed=rewinding.remove_spare_copies(self.path, plan))
        return done

    @property
    def minutes(self) -> MinuteTable:
        """The flight recorder's. What is added there waits for `write_minutes`."""
        return self._store.minutes

    def write_minutes(self) -> None:
        self.minutes.is_due = False
        with explained(self.path, "written"), self._placement.database.writing():
            self.minutes.write_waiting(self._store.connection, self._max_bytes)

    def sync(self) -> None:
        """Make what is written outlast a power cut. Commits may go on meanwhile."""
        with explained(self.path, "written"):
            self._placement.database.sync()

    def log_reaches(self, size_bytes: int) -> bool:
        with explained(self.path, "written"):
            return self._placement.database.log_reaches(size_bytes)

    @property
    def has_long_log(self) -> bool:
        return self._placement.database.has_long_log

    def fold(self, kept_log_bytes: int = 0) -> None:
        """Move what the log holds into the main file, as far as readers allow. It waits for the disk."""
        with explained(self.path, "written"):
            self._placement.database.limit_log(kept_log_bytes or connections.LOG_LIMIT_BYTES)
            self._placement.database.fold()

    def pin_log(self) -> None:
        with explained(self.path, "written"):
            self._placement.database.pin_log()

    def fold_to_pin(self) -> bool:
        """Copy the log as it was at `pin_log`, quickly if a `sync` came between. Returns whether little is left."""
        with explained(self.path, "written"):
            return self._placement.database.fold_to_pin()

    def flush_main_file(self) -> None:
        self._placement.database.flush_main_file()

    def check_place(self) -> None:
        """Raise SaveError unless a restart would find this game. Nothing may be written until `restore` succeeds."""
        with explained(self.path, "written"):
            self._placement.check()

    def restore(self) -> None:
        """Write the game to its path again. If that fails, a copy is kept under another name meanwhile."""
        with explained(self.path, "written"):
            self._placement.restore()

    def leave_path(self) -> None:
        """After `restore` has failed, go on in that copy for good. `close` will say where it is."""
        with explained(self.path, "written"):
            self._placement.leave()

    def close(self, progress: Callable[[], None] = lambda: None) -> None:
        """Fold the log into the file, which is then complete by itself. Calls `progress` between waits for the disk."""
        if self._is_open:
            self._is_open = False
            with explained(self.path, "closed"):
                self._placement.close(progress)

    def abandon(self) -> None:
        """Close the file as a crash would, with the log left beside it."""
        if self._is_open:
            self._is_open = False
            self._placement.abandon()


def _begin(path: Path, simulation: Simulation, durable: bool) -> Recovery:
    simulation.new_world()
    ModChange(added=tuple(mod.name for mod in simulation.mods)).try_a_tick(simulation, path)
    copies.keep_orphaned_log(path)
    return write_afresh(path, simulation, SavedGame(GameRecord(world=secrets.token_hex(8))), durable)


def _resume(path: Path, simulation: Simulation, durable: bool) -> Recovery:
    connections.require_own_logs(path)
    recovery = recover(path, simulation)
    if not recovery.sound:
        kept = copies.keep_damaged(path, durable=durable)
        recovery.mods.try_a_tick(simulation, path)
        log.error("%s: The file is damaged, so the game goes on in a fresh one. Its history stays in %s.", path, kept)
        return dataclasses.replace(
            write_afresh(path, simulation, recovery.saved, durable, salvage=True), mods=recovery.mods
        )
    # First, so that a mod which can't run pushes out no older copy.
    recovery.mods.try_a_tick(simulation, path)
    with connections.reading(path) as source:
        change = recovery.one_way_change or (None if format.is_current(source) else "moving to a newer format")
        if change:
            copies.keep_before(change, source, path, durable=durable)
    return recovery


def write_afresh(
    path: Path, simulation: Simulation, saved: SavedGame, durable: bool, *, salvage: bool = False
) -> Recovery:
    """With `salvage`, the flight recorder's minutes are taken over from the damaged file at the path."""
    with copies.Draft(path, durable=durable) as draft:
        with draft.empty_save() as connection:
            store = Store(connection, path.parent, saved, [], 0)
            format.put(connection, "game", GAME_ROW, saved.game)
            store.append(Commit(0, (), saved.game, saved.players))
            world = shared_snapshot(simulation)
            store.write_whole(PendingSnapshot.compress(world, path.parent, 0, saved.game.commands, origin=True))
            if salvage:
                with connections.reading(path) as source:
                    copy_readable(source, connection)
        # The log of an earlier save of this name would be taken for this one's.
        connections.remove(path, SQLITE_SUFFIXES)
        draft.rename(path)
    return Recovery(saved, store.snapshots, 0, faithful=True, sound=True)
