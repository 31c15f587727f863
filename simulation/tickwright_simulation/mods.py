"""A mod, and what a simulation keeps about the mods that it has or is to lose."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tickwright_proto.errors import RULES_ERRORS, SimulationError, describe_error

if TYPE_CHECKING:
    from tickwright_simulation.simulation import Simulation

CORE = "core"
"""The owner of whatever no mod added."""


@dataclass(frozen=True)
class Mod:
    """`setup` gets each new simulation, before it has a world. `source` is the mod's folder or file."""

    name: str
    version: str
    setup: Callable[[Any], None]
    source: Path
    package: str = ""
    """The name under which its code is imported."""
    ignored_files: Sequence[str] = ()
    needs: Sequence[str] = ()
    """The mods that must be loaded too. It loads after them."""
    after: Sequence[str] = ()
    """Further mods that it loads after, if they are there."""

    @property
    def main_file(self) -> Path:
        return self.source / "__init__.py" if self.source.is_dir() else self.source


class ModRegistry:
    def __init__(self) -> None:
        self.installing = CORE
        """The mod whose `setup` is running, which owns whatever is added meanwhile."""
        self.table_owners: dict[str, str] = {}
        """For each table that a mod added, that mod. Snapshots carry this, so that a mod's tables can leave with it."""
        self.removed: set[str] = set()

    def set_up(self, mod: Mod, simulation: "Simulation") -> None:
        self.installing, earlier_tables = mod.name, {table.name for table in simulation.state}
        try:
            mod.setup(simulation)
        except RULES_ERRORS as error:
            problem = describe_error(error, within=mod.source)
            raise SimulationError(f"The mod {mod.name!r} failed to set up: {problem}.") from error
        finally:
            self.installing = CORE
        self.table_owners |= {table.name: mod.name for table in simulation.state if table.name not in earlier_tables}


def removed_mods_of(simulation: "Simulation") -> set[str]:
    """The mods that the user wants taken out of a save. Add to it before the save is opened."""
    return simulation._engine_mods.removed
