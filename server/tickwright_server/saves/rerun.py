"""Runs the journal again from a snapshot. Resuming a game, seeking in a replay and verifying one all do that."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol, TypeAlias

import numpy as np

from tickwright_proto.codec import unpack_command
from tickwright_proto.commands import SERVER
from tickwright_proto.errors import ProtocolError, SaveError, SimulationError, SnapshotError, describe_error
from tickwright_proto.messages import TICK_HASH_BYTES
from tickwright_proto.text import printable
from tickwright_server.saves.format import MAX_ENTRY_TICKS, Entry, StoredSnapshot
from tickwright_server.saves.history import SaveReader
from tickwright_simulation.mods import removed_mods_of
from tickwright_simulation.simulation import Simulation
from tickwright_simulation.state.snapshot import Snapshot
from tickwright_simulation.stepper import Stepper
from tickwright_simulation.switches import is_unknown_switch, lacking_switch

FindingKind: TypeAlias = Literal["damage", "desync", "refusal"]


@dataclass(frozen=True)
class Finding:
    """Something that went otherwise than the save says. A "refusal" is expected of changed rules."""

    kind: FindingKind
    tick: int
    text: str


Report: TypeAlias = Callable[[Finding], None]


class Journal(Protocol):
    """What a rerun needs of a `SaveReader`."""

    path: Path
    snapshots: list[StoredSnapshot]

    def entry_after(self, number: int) -> tuple[int, Entry] | None: ...


def load_or_report(reader: SaveReader, stored: StoredSnapshot, report: Report) -> Snapshot | None:
    try:
        return reader.load(stored)
    except SnapshotError as error:
        report(Finding("damage", stored.tick, f"The snapshot of tick {stored.tick} can't be used. {error}"))
        return None


def newest_intact(
    reader: SaveReader, candidates: Sequence[StoredSnapshot], report: Report
) -> tuple[StoredSnapshot, Snapshot]:
    for stored in reversed(candidates):
        if snapshot := load_or_report(reader, stored, report):
            return stored, snapshot
    raise SaveError(f"The save {reader.path} is damaged: it has no intact snapshot to start from.")


def mods_of(stored: StoredSnapshot) -> set[str]:
    return {mod.name for mod in stored.rules.mods}


def rules_differ(snapshot: Snapshot, simulation: Simulation) -> bool:
    """Whether anything is known to differ, if only a comment. Such rules may or may not give the same results."""
    files = simulation.list_rule_files()
    return (
        snapshot.rules != simulation.rules
        or snapshot.files_digest not in (None, files.digest)
        or any(files.digest_on_disk("", name) != digest for name, digest in snapshot.bind_files)
    )


def is_of_other_rules(snapshot: Snapshot, simulation: Simulation) -> bool:
    """Also where nobody can tell: version 0.1 recorded nothing of the files that its fingerprint leaves out."""
    is_unknown = snapshot.files_digest is None and bool(simulation.list_rule_files().digest)
    return is_unknown or rules_differ(snapshot, simulation)


def shows(simulation: Simulation, recorded: Snapshot) -> bool:
    """Whether a simulation holds the recorded world. Settings and empty tables that were added since don't count."""
    settings = simulation.settings.world_values()
    if simulation.state.tick != recorded.tick or any(
        settings.get(key, old) != old for key, old in recorded.settings.items()
    ):
        return False
    ours, theirs = (
        [table for table in tables if table.rows] for tables in (simulation.state, recorded.tables.values())
    )
    return len(ours) == len(theirs) and all(
        (one.name, one.columns) == (other.name, other.columns) and np.array_equal(one.buffer, other.buffer)
        for one, other in zip(ours, theirs, strict=True)
    )


class Rerun:
    """Restores the stepper's simulation to a snapshot, and takes it on from there, one `advance` at a time.

    History is judged by its hashes. Where other rules made it, a mismatch only ends `faithful`, and is no finding.
    """

    def __init__(
        self,
        reader: Journal,
        stepper: Stepper,
        stored: StoredSnapshot,
        snapshot: Snapshot,
        report: Report,
        *,
        undoes_errors: bool = True,
    ) -> None:
        """Without `undoes_errors`, a command that makes other rules raise ends the rerun, which saves many copies."""
        self._undoes_errors = undoes_errors
        self._reader = reader
        self._stepper = stepper
        self._report = report
        self._state = stepper.simulation.state
        self.entry = stored.entry
        """The last journal entry that has begun."""
        self.commands = stored.commands
        """Players' commands in the save's life up to here."""
        self.has_other_rules = is_of_other_rules(snapshot, stepper.simulation)
        self._running = Entry(stored.tick, [], b"")
        self._lacks_mods = bool(mods_of(stored) - {mod.name for mod in stepper.simulation.mods})
        # History from before a mod was taken out of the save can be run without it, as under any other rules.
        without = removed_mods_of(stepper.simulation) | (mods_of(stored) - mods_of(reader.snapshots[-1]))
        try:
            stepper.simulation.restore(
                snapshot, files_differ=rules_differ(snapshot, stepper.simulation), without=without
            )
        except SnapshotError as error:
            raise SaveError(f"The save {reader.path} doesn't fit. {printable(str(error))}") from error
        except Exception as error:
            raise SimulationError(f"Loading the save {reader.path} raised {describe_error(error)}.") from error
        self.faithful = not self.has_other_rules or shows(stepper.simulation, snapshot)
        """Whether the world is still the recorded one. Once it isn't, the recorded hashes say nothing."""

    @property
    def is_inside_entry(self) -> bool:
        """Whether the entry that has begun has ticks left to run."""
        return self._state.tick < self._running.end_tick

    def advance(self, until_tick: int, until_entry: int) -> bool:
        """Run one tick or one entry's commands. Returns False, having done neither, at either limit."""
        tick = self._state.tick
        if self.is_inside_entry:
            if tick >= until_tick:
                return False
            self._step()
            return True
        if self.entry >= until_entry:
            return False
        number, entry = self._reader.entry_after(self.entry) or (until_entry + 1, None)
        lost = number - self.entry - 1
        if entry is None or number > until_entry or not tick <= entry.tick <= tick + lost * MAX_ENTRY_TICKS:
            self._depart("damage", f"The journal is damaged after tick {tick}, and can't be followed further.")
            self.entry = until_entry
            return False
        if lost:
            self._depart("damage", f"The journal is damaged from tick {tick} to {entry.tick}; any commands are lost.")
            self.entry, self._running = number - 1, Entry(tick, [], bytes((entry.tick - tick) * TICK_HASH_BYTES))
            return True
        # Commands that went in with a tick belong to that tick; those given while the game stood still don't wait.
        if entry.hashes and tick >= until_tick:
            return False
        self.entry, self._running = number, entry
        for player, packed in entry.commands:
            self._apply(player, packed)
        return True

    def _step(self) -> None:
        start = (self._state.tick - self._running.tick) * TICK_HASH_BYTES
        recorded = int.from_bytes(self._running.hashes[start : start + TICK_HASH_BYTES], "little")
        try:
            found = self._stepper.step()
        except Exception as error:
            where = f"in the step to tick {self._state.tick + 1} of the save {self._reader.path}"
            raise SimulationError(f"The rules raised {error!r} {where}.") from error
        if self.has_other_rules:
            self.faithful &= found == recorded
        elif self.faithful and found != recorded:
            self._depart("desync", f"Tick {self._state.tick} has the hash {found:08x}, but {recorded:08x} is recorded.")

    def _apply(self, player: int, packed: bytes) -> None:
        simulation, tick = self._stepper.simulation, self._state.tick
        self.commands += player != SERVER
        try:
            command = unpack_command(packed)
        except ProtocolError as error:
            self._depart("damage", f"A command at tick {tick} is unreadable. {error}")
            return
        what = printable(f"The command {command['type']!r} of player {player} at tick {tick}")
        # The rules that accepted it, on the recorded world, can't be expected to raise, so they need no way back.
        is_as_recorded = self.faithful and not self.has_other_rules
        before = simulation.snapshot() if self._undoes_errors and not is_as_recorded else None
        try:
            refusal = self._stepper.submit(command, player)
        except Exception as error:
            if before is None:
                raise SimulationError(f"{what} in the save {self._reader.path} raised {error!r}.") from error
            simulation.restore(before)
            refusal = f"It raised {error!r}."
        if player == SERVER and is_unknown_switch(simulation, command) and not self._lacks_mods:
            raise SaveError(
                f"The save {self._reader.path} doesn't fit. {printable(lacking_switch(command.get('name')))}"
            )
        if refusal is not None:
            self._depart("desync" if is_as_recorded else "refusal", f"{what} is now refused. {printable(refusal)}")

    def _depart(self, kind: FindingKind, text: str) -> None:
        self.faithful = False
        self._report(Finding(kind, self._state.tick, text))
