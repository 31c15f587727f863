"""Work givers, and the jobs that they hand out. A giver returns whether it gave the colonist a job."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from tickwright_colony import hauling
from tickwright_colony.catalog import PLANT_KINDS, PLANT_NAMES, BuildingKind
from tickwright_colony.hauling import EACH_ATTEMPT, RETRY_CENSUSES
from tickwright_colony.jobs import JobKind
from tickwright_colony.kernels import jobs, nearby
from tickwright_colony.kernels.constants import FOUND, OUT_OF_RANGE, SHIFT_TICKS, TREE
from tickwright_colony.kernels.nearby import BUILDING_WORK, WORK

if TYPE_CHECKING:
    from tickwright_colony.colony import Colony

OFF, LOW, NORMAL, HIGH, URGENT = PRIORITIES = range(5)

_SOWING_TICKS = 120


@dataclass(frozen=True)
class Work:
    """What players see of a work giver."""

    name: str
    label: str
    priority: int
    """In a new world."""
    description: str = ""


def work_at(colony: "Colony", colonist: int, work: str) -> bool:
    """Take a job at the nearest building of a kind of work: harvest, else sow, else craft, as its kind says."""
    for _ in EACH_ATTEMPT:
        building = colony.searches.work(colonist, WORK, colony.works.numbers[work])
        if not building:
            return False
        world, kind = colony.world, colony.buildings.kind(building)
        with colony.probe.span("buildings", kind.name):
            if _start_work(colony, colonist, building, kind):
                jobs.reserve_post(world, colonist, building)
                return True
        world.buildings.work_delay[building] = RETRY_CENSUSES
        world.buildings.neglect[building] = 0
    return False


def _start_work(colony: "Colony", colonist: int, building: int, kind: BuildingKind) -> bool:
    world, outcome = colony.world, OUT_OF_RANGE
    if kind.harvests:
        outcome, tile, load = colony.searches.harvest(building, world.colonists.strength[colonist])
        if outcome == FOUND:
            jobs.start_harvest(world, colonist, tile, load, building)
    may_sow = outcome != FOUND and kind.sows and not colony.calendar.is_winter(colony.state.tick)
    if may_sow and (tile := colony.searches.plot(building, PLANT_NAMES.index(kind.sows))):
        outcome = FOUND
        colony.jobs.reserve_plot(colonist, tile)
        colony.jobs.start(colonist, "sow", tile, _SOWING_TICKS)
    if outcome != FOUND and kind.craft_ticks:
        outcome = FOUND
        colony.jobs.start(colonist, "craft", world.buildings.door[building], kind.craft_ticks)
    world.buildings.outcome[building] = outcome
    return outcome == FOUND


def finish_harvest(colony: "Colony", colonist: int) -> None:
    jobs.finish_harvest(colony.world, colonist, colony.state.tick)


def finish_sowing(colony: "Colony", colonist: int) -> None:
    plant = PLANT_NAMES.index(colony.buildings.kind(colony.world.colonists.post[colonist]).sows)
    jobs.finish_sowing(colony.world, colonist, plant, colony.state.tick)


def finish_crafting(colony: "Colony", colonist: int) -> None:
    jobs.finish_crafting(colony.world, colonist)


def finish_shift(colony: "Colony", colonist: int) -> None:
    buildings, site = colony.world.buildings, colony.world.colonists.post[colonist]
    buildings.progress[site] += SHIFT_TICKS
    if buildings.progress[site] >= colony.buildings.kind(site).labour_ticks:
        colony.jobs.drop_those_at(site)
        if colony.switches.no_shutting_in.is_on:
            colony.enclosures.finish_or_wait(site)
        else:
            colony.buildings.finish(site)


def build(colony: "Colony", colonist: int) -> bool:
    """Bring a site its materials, or work on one that has them all."""
    world = colony.world
    for _ in EACH_ATTEMPT:
        site = colony.searches.work(colonist, BUILDING_WORK, 0)
        if not site:
            return False
        if nearby.needs_builder(world, site):
            colony.jobs.reserve_post(colonist, site)
            ticks = min(SHIFT_TICKS, colony.buildings.kind(site).labour_ticks)
            colony.jobs.start(colonist, "build", world.buildings.door[site], ticks)
            return True
        if hauling.supply(colony, colonist, site):
            return True
        world.buildings.haul_delay[site] = RETRY_CENSUSES
    return False


def fell(colony: "Colony", colonist: int) -> bool:
    """Fell a tree that a player has marked."""
    world = colony.world
    if not world.town.marked[0]:
        return False
    tree = colony.searches.marked_tree(world.colonists.tile[colonist], colony.searches.reach_of(colonist))
    if tree:
        jobs.start_harvest(world, colonist, tree, min(world.colonists.strength[colonist], PLANT_KINDS[TREE].crop), 0)
    return tree != 0


# One function for each, so that hooks and the analyzer can tell them apart.


def gather(colony: "Colony", colonist: int) -> bool:
    return work_at(colony, colonist, "gather")


def farm(colony: "Colony", colonist: int) -> bool:
    return work_at(colony, colonist, "farm")


def bake(colony: "Colony", colonist: int) -> bool:
    return work_at(colony, colonist, "bake")


def lumber(colony: "Colony", colonist: int) -> bool:
    return work_at(colony, colonist, "lumber")


def forestry(colony: "Colony", colonist: int) -> bool:
    return work_at(colony, colonist, "forestry")


def saw(colony: "Colony", colonist: int) -> bool:
    return work_at(colony, colonist, "saw")


def quarry(colony: "Colony", colonist: int) -> bool:
    return work_at(colony, colonist, "quarry")


def trade(colony: "Colony", colonist: int) -> bool:
    return work_at(colony, colonist, "trade")


WORK_GIVERS = (
    (Work("build", "Building", HIGH, "Bring materials to sites, and build them."), build),
    (Work("haul", "Hauling", HIGH, "Supply workshops, and take goods to storehouses."), hauling.haul),
    (Work("gather", "Gathering", HIGH, "Pick berries and mushrooms around gatherer flags."), gather),
    (Work("farm", "Farming", HIGH, "Sow and reap wheat."), farm),
    (Work("bake", "Baking", HIGH, "Turn wheat into bread."), bake),
    (Work("fell", "Felling marked trees", HIGH, "Fell the trees that players have marked."), fell),
    (Work("lumber", "Logging", NORMAL, "Fell trees around lumberjack flags."), lumber),
    (Work("forestry", "Planting trees", NORMAL, "Plant trees around foresters."), forestry),
    (Work("saw", "Sawing", NORMAL, "Turn logs into planks."), saw),
    (Work("quarry", "Quarrying", NORMAL, "Cut stone."), quarry),
    (Work("trade", "Trading", NORMAL, "Sell planks and stone for renown."), trade),
)

# The order gives the first the number HARVEST.
JOB_KINDS = (
    JobKind("harvest", "Harvesting", finish_harvest),
    JobKind("sow", "Sowing", finish_sowing),
    JobKind("craft", "Working", finish_crafting),
    JobKind("build", "Building", finish_shift),
)
