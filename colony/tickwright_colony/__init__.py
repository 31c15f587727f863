"""The colony game: a `Simulation`, and what mods, windows and bots need of it."""

from tickwright_colony.catalog import GOOD_NAMES, PLANT_NAMES, BuildingKind
from tickwright_colony.colony import Colony
from tickwright_colony.jobs import JobKind
from tickwright_colony.settings import ColonySettings

__all__ = ["GOOD_NAMES", "PLANT_NAMES", "BuildingKind", "Colony", "ColonySettings", "JobKind"]
