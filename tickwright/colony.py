"""What a mod of the colony imports. Everything else it reaches through the `Colony` that its `setup` is given."""

from collections.abc import Callable
from pathlib import Path

from tickwright.mods import with_mods
from tickwright_colony.alerts import Alert
from tickwright_colony.catalog import GOOD_NAMES, BuildingKind, Good
from tickwright_colony.colony import Colony
from tickwright_colony.jobs import JobKind
from tickwright_colony.mod_panels import Button, Line, Progress
from tickwright_colony.seasons import DAY_TICKS, YEAR_TICKS
from tickwright_colony.work import HIGH, LOW, NORMAL, URGENT, work_at

__all__ = [
    "DAY_TICKS",
    "GOOD_NAMES",
    "HIGH",
    "LOW",
    "NORMAL",
    "URGENT",
    "YEAR_TICKS",
    "Alert",
    "BuildingKind",
    "Button",
    "Colony",
    "Good",
    "JobKind",
    "Line",
    "Progress",
    "colony_with_mods",
    "work_at",
]


def colony_with_mods(*mods: str | Path) -> Callable[[], Colony]:
    """What to give `Client` or `NetworkManager` in place of `Colony`. Each mod is named as for `--mod`."""
    return with_mods(Colony, *mods)
