"""A save that gains or loses mods: which ones, the tick that tries them, and the account of what went."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from tickwright_proto.commands import SERVER
from tickwright_proto.errors import RULES_ERRORS, SimulationError, describe_error
from tickwright_proto.text import printable
from tickwright_simulation.mods import removed_mods_of
from tickwright_simulation.simulation import Simulation
from tickwright_simulation.state.snapshot import Snapshot
from tickwright_simulation.stepper import Stepper
from tickwright_simulation.switches import pending_switch_commands

log = logging.getLogger("tickwright.saves")


@dataclass(frozen=True)
class ModChange:
    added: tuple[str, ...] = ()
    """With those that have another version."""
    removed: tuple[str, ...] = ()
    losses: tuple[str, ...] = ()
    """What went with the removed ones."""
    rerun_ticks: int = 0
    """Those after the last snapshot. They ran with the old mods, and have been run again with the new."""

    @classmethod
    def between(cls, old: Snapshot, simulation: Simulation, last_tick: int) -> Self:
        """Call it as soon as the simulation has restored `old`."""
        before, now = ({mod.name: mod.version for mod in rules.mods} for rules in (old.rules, simulation.rules))
        added = tuple(name for name, version in now.items() if before.get(name) != version)
        if not (removed := tuple(name for name in before if name not in now)):
            return cls(added)
        tables = [f"the table {name!r}" for name in old.tables if name not in simulation.state]
        return cls(added, removed, (*simulation.lost_with_mods(), *tables), last_tick - old.tick)

    def try_a_tick(self, simulation: Simulation, path: Path) -> None:
        """Run the next tick and take it back, so that mods which can't run it never get into the save."""
        if not self.added and not self.removed:
            return
        before, stepper = simulation.snapshot(), Stepper(simulation)
        stepper.recording = False
        try:
            for command in pending_switch_commands(simulation):
                stepper.submit(command, SERVER)
            stepper.step()
        except RULES_ERRORS as error:
            log.exception("Tick %d raised.", before.tick + 1)
            changes = [f"with {_named(self.added)}"] if self.added else []
            changes += [f"without {_named(self.removed)}"] if self.removed else []
            outcome = "was left as it is" if path.exists() else "wasn't made"
            raise SimulationError(
                f"The save {path} {outcome}: {' and '.join(changes)}, "
                f"tick {before.tick + 1} raised {describe_error(error)}."
            ) from error
        simulation.restore(before)

    def report(self, simulation: Simulation, path: Path) -> None:
        """Call it once the save is without the removed mods."""
        for name in sorted(removed_mods_of(simulation).difference(self.removed)):
            log.info("%s: The save has no mod %s, so there is nothing to remove.", path, printable(repr(name)))
        if not self.removed:
            return
        losses = f"Gone too: {'; '.join(self.losses)}" if self.losses else "Nothing in the world went with that"
        log.warning("%s: Removed %s. %s.", path, _named(self.removed), printable(losses))
        if self.rerun_ticks:
            log.warning(
                "%s: The server hadn't stopped cleanly, so its last %d ticks were run again without %s.",
                *(path, self.rerun_ticks, _named(self.removed)),
            )


def _named(mods: tuple[str, ...]) -> str:
    return printable(f"the mod{'s' * (len(mods) > 1)} {', '.join(map(repr, mods))}")
