"""What a mod of the colony imports. Everything else it reaches through the `Colony` that its `setup` is given."""

from tickwright_colony.catalog import GOOD_NAMES, BuildingKind
from tickwright_colony.colony import Colony
from tickwright_colony.jobs import JobKind
from tickwright_colony.seasons import DAY_TICKS
from tickwright_colony.work import HIGH, LOW, NORMAL, URGENT, work_at

__all__ = ["DAY_TICKS", "GOOD_NAMES", "HIGH", "LOW", "NORMAL", "URGENT", "BuildingKind", "Colony", "JobKind", "work_at"]
