"""The colony game: a `Simulation`, and what mods, windows and bots need of it.

`Colony` in colony.py owns the state and the order of a tick. Its parts (`Buildings`, `Jobs` and so on) and the think
nodes are handed the colony, as a mod's functions are, and reach each other through it; they import it only for its
type. `kernels`, `catalog`, `reach` and `landscape` know nothing of it.
"""

from tickwright_colony.catalog import GOOD_NAMES, PLANT_NAMES, BuildingKind, Good
from tickwright_colony.colony import Colony
from tickwright_colony.jobs import JobKind
from tickwright_colony.settings import ColonySettings

__all__ = ["GOOD_NAMES", "PLANT_NAMES", "BuildingKind", "Colony", "ColonySettings", "Good", "JobKind"]
