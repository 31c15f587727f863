"""Work givers, and the jobs that they hand out. A giver returns whether it gave the colonist a job."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from tickwright_colony import hauling
from tickwright_colony.catalog import PLANT_KINDS, PLANT_NAMES
from tickwright_colony.hauling import ATTEMPTS, RETRY_CENSUSES
from tickwright_colony.jobs import JobKind
from tickwright_colony.kernels import nearby
from tickwright_colony.kernels.block_ticks import set_plant
from tickwright_colony.kernels.constants import (
    CROP,
    FIELD,
    FOUND,
    NO_PLANT,
    OUT_OF_RANGE,
    RIPE,
    ROT,
    SEED,
    SHIFT_TICKS,
    SPROUT,
    STUMP,
    TREE,
)

if TYPE_CHECKING:
    from tickwright_colony.colony import Colony

OFF, LOW, NORMAL, HIGH, URGENT = PRIORITIES = range(5)

_SOWING_TICKS = 120
_SPROUTING_TICKS = 600
_ROTTING_TICKS = 2_000
_MOST_RENOWN = 1_000_000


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
    world, searches = colony.world, colony.searches
    tile, number, reach = world.colonists.tile[colonist], colony.works.numbers[work], searches.reach_of(colonist)
    for _ in range(ATTEMPTS):
        building = searches.building(tile, nearby.WORK, number, reach)
        if not building:
            return False
        with colony.probe.span("buildings", colony.buildings.kind(building).name):
            if _start_work(colony, colonist, building):
                colony.jobs.reserve_post(colonist, building)
                return True
        world.buildings.work_delay[building] = RETRY_CENSUSES
        world.buildings.neglect[building] = 0
    return False


def _start_work(colony: "Colony", colonist: int, building: int) -> bool:
    world, jobs, kind = colony.world, colony.jobs, colony.buildings.kind(building)
    outcome = OUT_OF_RANGE
    if kind.harvests:
        outcome, tile, load = colony.searches.harvest(building, world.colonists.strength[colonist])
        if outcome == FOUND:
            _start_harvest(colony, colonist, tile, load, building)
    may_sow = outcome != FOUND and kind.sows and not colony.calendar.is_winter(colony.state.tick)
    if may_sow and (tile := colony.searches.plot(building, PLANT_NAMES.index(kind.sows))):
        outcome = FOUND
        jobs.reserve_plot(colonist, tile)
        jobs.start(colonist, "sow", tile, _SOWING_TICKS)
    if outcome != FOUND and kind.craft_ticks:
        outcome = FOUND
        jobs.start(colonist, "craft", world.buildings.door[building], kind.craft_ticks)
    world.buildings.outcome[building] = outcome
    return outcome == FOUND


def _start_harvest(colony: "Colony", colonist: int, tile: int, load: int, building: int) -> None:
    plant = PLANT_KINDS[colony.world.tiles.plant[tile]]
    colony.jobs.reserve_plot(colonist, tile)
    colony.jobs.reserve_goods(colonist, plant.good, load, target=building)
    colony.jobs.start(colonist, "harvest", tile, plant.harvest_ticks)


def finish_harvest(colony: "Colony", colonist: int) -> None:
    world, colonists = colony.world, colony.world.colonists
    tile, good = colonists.plot[colonist], colonists.good[colonist]
    plant = world.tiles.plant[tile]
    # Meanwhile a site may have been placed on it, or its felling cancelled.
    if world.tiles.growth[tile] != RIPE or not (colonists.post[colonist] or world.tiles.marked[tile]):
        colony.jobs.give_up(colonist)
        return
    if plant == TREE:
        set_plant(world, tile, STUMP, 0)
        colony.blocks.queue(tile, ROT, _ROTTING_TICKS)
    else:
        set_plant(world, tile, plant if PLANT_KINDS[plant].regrows else NO_PLANT, 0)
    colonists.load_good[colonist] = good
    colonists.load[colonist] = colonists.amount[colonist]
    world.ledger.made[good] += colonists.amount[colonist]
    if colonists.target[colonist]:
        hauling.deliver(colony, colonist)


def finish_sowing(colony: "Colony", colonist: int) -> None:
    tiles, colonists = colony.world.tiles, colony.world.colonists
    tile = colonists.plot[colonist]
    if tiles.building[tile] or tiles.paving[tile]:
        colony.jobs.give_up(colonist)
        return
    plant = PLANT_NAMES.index(colony.buildings.kind(colonists.post[colonist]).sows)
    set_plant(colony.world, tile, plant, SEED)
    colony.blocks.queue(tile, SPROUT, _SPROUTING_TICKS)
    if plant == CROP:
        tiles.terrain[tile] = FIELD


def finish_crafting(colony: "Colony", colonist: int) -> None:
    building = colony.world.colonists.post[colonist]
    kind = colony.buildings.kind(building)
    for good, amount in kind.inputs.items():
        colony.buildings.use(building, colony.goods.numbers[good], amount)
    for good, amount in kind.outputs.items():
        colony.buildings.make(building, colony.goods.numbers[good], amount)
    renown = colony.world.town.renown
    renown[0] = min(renown[0] + kind.renown, _MOST_RENOWN)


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
    tile, reach = world.colonists.tile[colonist], colony.searches.reach_of(colonist)
    for _ in range(ATTEMPTS):
        site = colony.searches.building(tile, nearby.BUILDING_WORK, reach=reach)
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
        _start_harvest(colony, colonist, tree, min(world.colonists.strength[colonist], PLANT_KINDS[TREE].crop), 0)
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

JOB_KINDS = (
    JobKind("harvest", "Harvesting", finish_harvest),
    JobKind("sow", "Sowing", finish_sowing),
    JobKind("craft", "Working", finish_crafting),
    JobKind("build", "Building", finish_shift),
)
