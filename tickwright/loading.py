"""From the name of a simulation to as many fresh ones as are needed."""

import importlib
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

from tickwright.importing import import_path
from tickwright.mods import load_mods
from tickwright_proto.errors import SimulationError, TickwrightError, describe_error
from tickwright_proto.simulation import Simulation

COLONY = "colony"
_COLONY_CLASS = "tickwright_colony.colony:Colony"


@dataclass(frozen=True)
class SimulationFactory:
    """Call it for a simulation with its settings and mods, and no world yet.

    It holds only names and values, so it can be pickled and called in another process.
    """

    target: str = COLONY
    settings: Mapping[str, Any] = field(default_factory=dict)
    mods: tuple[str, ...] = ()
    folder: Path = field(default_factory=Path.cwd)
    """Where modules and relative paths are looked for."""

    def __call__(self) -> Simulation:
        kind = simulation_class(self.target, self.folder)
        try:
            simulation = kind(kind.settings_type(**self.settings))
        except TickwrightError:
            raise
        except Exception as error:
            raise SimulationError(f"{kind.__name__}(settings) failed: {describe_error(error)}.") from error
        for mod in load_mods(self.mods, self.folder):
            simulation.install(mod)
        return simulation


def simulation_class(target: str, folder: Path) -> type[Simulation]:
    """Find `colony`, `module:Class` or `path/to/file.py:Class`."""
    place, _, class_name = (_COLONY_CLASS if target.lower() == COLONY else target).rpartition(":")
    is_module = all(part and "/" not in part for part in place.split("."))
    if not (is_module or place.endswith(".py")) or not class_name.isidentifier():
        raise SimulationError(f"Write the simulation as module:Class or file.py:Class, not {target!r}.")
    module = importlib.import_module(place) if target.lower() == COLONY else _import(place, folder)
    simulations = {name: value for name, value in vars(module).items() if _is_simulation(value)}
    if class_name in simulations:
        found: type[Simulation] = simulations[class_name]
        return found
    if hasattr(module, class_name):
        raise SimulationError(f"{target} is not a subclass of tickwright.Simulation.")
    others = f"; its simulations are {', '.join(simulations)}" if simulations else ""
    raise SimulationError(f"{place} has no class {class_name}{others}.")


def _is_simulation(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, Simulation) and value is not Simulation


def _import(place: str, folder: Path) -> ModuleType:
    if place.endswith(".py"):
        file = folder / Path(place).expanduser()
        if not file.is_file():
            raise SimulationError(f"The simulation's file {place} doesn't exist.")
        _search_first(file.parent)
        return import_path(file)
    _search_first(folder)
    try:
        return importlib.import_module(place)
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and f"{place}.".startswith(f"{error.name}."):
            raise SimulationError(f"The module {place!r} is neither in {folder} nor installed.") from error
        raise SimulationError(f"The module {place!r} can't be imported: {describe_error(error)}.") from error


def _search_first(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
