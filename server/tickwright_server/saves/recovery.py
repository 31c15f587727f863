"""Brings a simulation to where its save ends. It only reads, so a save that is refused stays as it was."""

import logging
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

from tickwright_proto.errors import SaveError
from tickwright_proto.rules import Rules, describe_difference
from tickwright_proto.text import printable
from tickwright_server.saves import connections, format
from tickwright_server.saves.format import StoredSnapshot
from tickwright_server.saves.history import SaveReader
from tickwright_server.saves.journal import SavedGame
from tickwright_server.saves.mod_changes import ModChange
from tickwright_server.saves.rerun import Finding, Rerun, newest_intact, rules_differ
from tickwright_simulation.simulation import Simulation
from tickwright_simulation.stepper import Stepper
from tickwright_simulation.switches import pending_switch_commands

log = logging.getLogger("tickwright.saves")


@dataclass(frozen=True)
class Recovery:
    saved: SavedGame
    snapshots: list[StoredSnapshot]
    """Without those that proved damaged."""
    last_entry: int
    faithful: bool
    """The world is the very one that the journal recorded, under the very same rules."""
    sound: bool
    """The file is safe to go on writing."""
    one_way_change: str | None = None
    """What these rules will do to the save that the ones that wrote it can't undo, such as "adding the mod 'x'"."""
    mods: ModChange = field(default_factory=ModChange)
    may_wait: bool = False
    """Whether the snapshot under these rules can wait until the game goes on: they add mods, and nothing is damaged."""


def recover(path: Path, simulation: Simulation) -> Recovery:
    with ExitStack() as stack:
        connection = stack.enter_context(connections.reading(path))
        if not format.is_current(connection):
            connection = stack.enter_context(closing(connections.private_copy(connection)))
        # A stepper of its own keeps these ticks out of the game's records.
        stepper = Stepper(simulation)
        stepper.recording = False
        recovery = _run_to_the_end(SaveReader(connection, path), stepper)
    simulation.bind()
    return recovery


def _run_to_the_end(reader: SaveReader, stepper: Stepper) -> Recovery:
    def report(finding: Finding) -> None:
        log.log(logging.WARNING if finding.kind == "refusal" else logging.ERROR, "%s: %s", reader.path, finding.text)

    saved, rules, newest = reader.saved_game(), stepper.simulation.rules, reader.snapshots[-1]
    for text in reader.damage:
        report(Finding("damage", reader.last_tick, text))
    stored, snapshot = newest_intact(reader, reader.snapshots, report)
    if newest.rules not in (stored.rules, rules):
        # The older snapshot might fit rules that the game had outgrown, and so hide that a mod is missing.
        raise SaveError(f"The save {reader.path} is damaged, and only the rules and mods that wrote it can mend it.")
    rerun = Rerun(reader, stepper, stored, snapshot, report)
    mods = ModChange.between(snapshot, stepper.simulation, reader.last_tick)
    if stored != newest:
        log.error("%s: Falling back to the snapshot of tick %d and the journal after it.", reader.path, stored.tick)
    if reader.last_entry > stored.entry:
        log.info("Running the journal from tick %d to %d.", stored.tick, reader.last_tick)
    while rerun.advance(reader.last_tick, reader.last_entry):
        pass
    kept = [candidate for candidate in reader.snapshots if candidate.number <= stored.number]
    change = _one_way_change(stored.rules, stepper.simulation, rerun)
    if rules_differ(snapshot, stepper.simulation) or (rerun.has_other_rules and not rerun.faithful):
        difference = describe_difference(stored.rules, rules, we="the save", they="this program")
        log.log(
            logging.INFO if rerun.faithful and not change else logging.WARNING,
            "%s: The rules have changed: %s. History before tick %d stays, and verifies where they reproduce it.",
            *(reader.path, printable(difference or "a file that they import or read differs"), reader.last_tick),
        )
    is_continuous = rerun.faithful and not rerun.has_other_rules
    may_wait = bool(mods.added) and not mods.removed and stored == newest and not reader.damage
    return Recovery(saved, kept, reader.last_entry, is_continuous, reader.is_sound(), change, mods, may_wait)


def _one_way_change(old: Rules, simulation: Simulation, rerun: Rerun) -> str | None:
    new, old_versions = simulation.rules, {mod.name: mod.version for mod in old.mods}
    changes = [f"migrating to version {new.version}"] if new.version != old.version else []
    for mod in new.mods:
        if mod.name not in old_versions:
            changes.append(f"adding the mod {mod.name!r}")
        elif mod.version != old_versions[mod.name]:
            changes.append(f"taking the mod {mod.name!r} to version {mod.version}")
    kept = {mod.name for mod in new.mods}
    changes += [f"removing the mod {name!r}" for name in old_versions if name not in kept]
    changes += [f"switching on {command['name']!r}" for command in pending_switch_commands(simulation)]
    if not changes and rerun.has_other_rules and not rerun.faithful:
        changes.append("going on under rules that change the world")
    return printable(" and ".join(changes)) or None
