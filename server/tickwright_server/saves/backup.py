"""Copies a save into one file, whether it is stopped, crashed or being served, and checks the copy."""

import os
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from tickwright_proto.errors import SaveError, SnapshotError
from tickwright_server.saves import connections
from tickwright_server.saves.connections import SQLITE_SUFFIXES, SaveInUseError, SaveLock, beside
from tickwright_server.saves.copies import Draft
from tickwright_server.saves.format import explained
from tickwright_server.saves.history import SaveReader
from tickwright_server.saves.wall_times import entries


@dataclass(frozen=True)
class Backup:
    first_tick: int
    last_tick: int
    commands: int
    size_bytes: int
    problems: list[str]
    """Damage that the save has too, and that a server would get past."""


def back_up(save: Path, target: Path, *, overwrite: bool = False) -> Backup:
    """The copy gets its name only once it is checked and on the disk. It keeps the save's format."""
    save, target = save.resolve(), target.resolve()
    with explained(save, f"copied to {target}"):
        _require_usable(save, target, overwrite)
        # The lock keeps out a server that runs on the target, and a second backup to the same name.
        try:
            lock = SaveLock(target)
        except SaveInUseError:
            raise SaveError(f"{target} is in use by a server or another backup, so it was left as it is.") from None
        try:
            return _copy(save, target, overwrite)
        finally:
            lock.release()


def _copy(save: Path, target: Path, overwrite: bool) -> Backup:
    with Draft(target, durable=True, permissions=save.stat().st_mode if save.is_file() else None) as draft:
        with connections.reading(save) as source:
            _require_no_logs(target)
            draft.copy(source)
        backup = _checked(draft.path, save)
        _require_usable(save, target, overwrite)
        draft.rename(target)
    return backup


def _require_usable(save: Path, target: Path, overwrite: bool) -> None:
    own_files = [beside(save, suffix) for suffix in ("", "-lock", *SQLITE_SUFFIXES)]
    if target in own_files or (target.exists() and save.exists() and target.samefile(save)):
        raise SaveError(f"{target} is the save itself, or one of its files. Give the backup another name.")
    if not target.parent.is_dir():
        raise SaveError(f"The backup can't be written: there is no folder {target.parent}.")
    if target.exists() and not target.is_file():
        raise SaveError(f"The backup can't be written: {target} is not a file. Give the name of a new file.")
    if target.exists() and not overwrite:
        raise SaveError(f"{target} exists already. Give the backup another name, or replace that file with --force.")
    if not os.access(target.parent, os.W_OK):
        raise SaveError(f"The backup can't be written: this user may not write to {target.parent}.")


def _require_no_logs(target: Path) -> None:
    for log in (beside(target, "-wal"), beside(target, "-journal")):
        if log.exists():
            raise SaveError(f"{log} is the latest part of another game. Move it away, or give the backup another name.")


def _checked(copy: Path, save: Path) -> Backup:
    """Read every page, snapshot and entry. That needs no rules; only `replay --verify` runs them."""
    with closing(connections.connect(copy, "immutable=1")) as connection:
        reader = SaveReader(connection, save)
        if not reader.is_sound():
            raise SaveError(f"The save {save} has damaged pages, so no backup was made. Serving it mends what it can.")
        commands, problems = reader.saved_game().game.commands, list(reader.damage)
        intact = 0
        for stored in reader.snapshots:
            try:
                reader.load(stored)
                intact += 1
            except SnapshotError:
                problems.append(f"The snapshot of tick {stored.tick} is damaged.")
        if not intact:
            raise SaveError(f"The save {save} has no intact snapshot, so no backup was made.")
        readable = sum(1 for _ in entries(connection, before=reader.last_entry + 1))
        if (lost := reader.last_entry - reader.snapshots[0].entry - readable) > 0:
            problems.append(f"The journal is damaged in {lost} of its entries.")
        return Backup(reader.first_tick, reader.last_tick, commands, copy.stat().st_size, problems)
