"""Starting and ending the game's own jobs. Each reads and writes many columns, which is slow from Python."""

from tickwright.kernels import helper, kernel
from tickwright_colony.kernels import passes
from tickwright_colony.kernels.block_ticks import queue_tick, set_plant
from tickwright_colony.kernels.constants import (
    CROP,
    DELIVER,
    EAT,
    FAILED,
    FETCH,
    FIELD,
    FINISHED,
    HARVEST,
    NO_JOB,
    NO_PLANT,
    NOBODY,
    RIPE,
    ROT,
    ROUTING,
    SEED,
    SPROUT,
    STARVED,
    STUMP,
    THINKING,
    TREE,
    WORKING,
)
from tickwright_colony.kernels.nearby import best_food, free_room, on_offer
from tickwright_colony.kernels.world import World
from tickwright_colony.seasons import DAY_TICKS

TIME_LIMIT_TICKS = DAY_TICKS
"""No job lasts longer, so nothing stays reserved for ever."""
HANDLING_TICKS = 30
_MEAL_TICKS = 90
_SPROUTING_TICKS = 600
_ROTTING_TICKS = 2_000
_MOST_RENOWN = 1_000_000


@kernel
def start(world: World, colonist: int, job: int, tile: int, work_ticks: int, limit_ticks: int) -> None:
    if not (-0x8000 <= work_ticks < 0x8000 and -0x8000 <= limit_ticks < 0x8000):
        raise ValueError("A job's work and its limit can each be up to 32,767 ticks.")
    colonists = world.colonists
    colonists.job[colonist] = job
    colonists.goal[colonist] = tile
    colonists.work_ticks[colonist] = work_ticks
    colonists.time_left[colonist] = limit_ticks
    colonists.came_from[colonist] = colonists.tile[colonist]
    colonists.stage[colonist] = ROUTING


@kernel
def reserve_post(world: World, colonist: int, building: int) -> None:
    world.colonists.post[colonist] = building
    world.buildings.busy[building] += 1
    world.buildings.neglect[building] = 0


@helper
def reserve_plot(world: World, colonist: int, tile: int) -> None:
    world.colonists.plot[colonist] = tile
    world.tiles.claimed[tile] = 1


@helper
def reserve_goods(world: World, colonist: int, good: int, amount: int, source: int, target: int) -> None:
    colonists = world.colonists
    colonists.good[colonist] = good
    colonists.amount[colonist] = amount
    colonists.source[colonist] = source
    colonists.target[colonist] = target
    if source:
        world.buildings.outgoing[source, good] += amount
    if target:
        world.buildings.incoming[target, good] += amount


@kernel
def take_reserved_goods(world: World, colonist: int) -> tuple[int, int, int]:
    """Returns the good, the amount, and the source if that has none of the good left, or else 0."""
    colonists, buildings = world.colonists, world.buildings
    source, good, amount = colonists.source[colonist], colonists.good[colonist], colonists.amount[colonist]
    colonists.source[colonist] = 0
    buildings.outgoing[source, good] -= amount
    buildings.stock[source, good] -= amount
    return good, amount, 0 if buildings.stock[source, good] else source


@kernel
def drop(world: World, colonist: int) -> None:
    colonists, buildings = world.colonists, world.buildings
    source, target, post = colonists.source[colonist], colonists.target[colonist], colonists.post[colonist]
    good, amount, plot = colonists.good[colonist], colonists.amount[colonist], colonists.plot[colonist]
    if source:
        buildings.outgoing[source, good] -= amount
    if target:
        buildings.incoming[target, good] -= amount
    if post:
        buildings.busy[post] -= 1
    if plot:
        world.tiles.claimed[plot] = 0
    colonists.source[colonist] = colonists.target[colonist] = colonists.post[colonist] = colonists.plot[colonist] = 0
    colonists.job[colonist] = NO_JOB
    colonists.came_from[colonist] = colonists.tile[colonist]
    colonists.stage[colonist] = THINKING


@kernel
def drop_those_at(world: World, building: int) -> None:
    buildings = world.buildings
    reserved = buildings.busy[building]
    for good in range(len(world.nourishment)):
        reserved |= buildings.incoming[building, good] | buildings.outgoing[building, good]
    colonist = passes.next_involved(world, building, 0) if reserved else NOBODY
    while colonist != NOBODY:
        drop(world, colonist)
        colonist = passes.next_involved(world, building, colonist + 1)


@kernel
def next_to_settle(world: World, after: int) -> tuple[int, int, int, int]:
    """The next who has finished, failed or starved, or NOBODY; with that stage, the job and its kind of building.

    One who has finished is WORKING again, so that the job's end can tell whether `finish` has changed the stage.
    """
    colonists = world.colonists
    colonist = passes.next_in_stages(world, FINISHED, STARVED, after)
    if colonist == NOBODY:
        return NOBODY, 0, 0, 0
    stage = colonists.stage[colonist]
    if stage == FINISHED:
        colonists.stage[colonist] = WORKING
    building = colonists.post[colonist] or colonists.source[colonist] or colonists.target[colonist]
    return colonist, stage, colonists.job[colonist], world.buildings.kind[building]


@kernel
def end(world: World, colonist: int, is_work: bool) -> bool:
    """Drop a job after its `finish`, and return whether it counts as done."""
    is_done = is_work and world.colonists.stage[colonist] != FAILED
    drop(world, colonist)
    world.colonists.jobs_done[colonist] += is_done
    return is_done


@kernel
def start_meal(world: World, colonist: int, larder: int) -> None:
    food = best_food(world, larder)
    helping = min(world.colonists.hunger[colonist] // world.nourishment[food], on_offer(world, larder, food))
    reserve_goods(world, colonist, food, helping, larder, 0)
    start(world, colonist, EAT, world.buildings.door[larder], _MEAL_TICKS, TIME_LIMIT_TICKS)


@kernel
def start_carrying(world: World, colonist: int, good: int, source: int, target: int) -> None:
    amount = min(world.colonists.strength[colonist], on_offer(world, source, good), free_room(world, target, good))
    reserve_goods(world, colonist, good, amount, source, target)
    start(world, colonist, FETCH, world.buildings.door[source], HANDLING_TICKS, TIME_LIMIT_TICKS)
    world.buildings.neglect[source] = world.buildings.neglect[target] = 0


@kernel
def deliver(world: World, colonist: int) -> None:
    door = world.buildings.door[world.colonists.target[colonist]]
    start(world, colonist, DELIVER, door, HANDLING_TICKS, TIME_LIMIT_TICKS)


@kernel
def finish_fetching(world: World, colonist: int) -> int:
    """Returns the source if it has none of the good left, or else 0."""
    good, amount, emptied = take_reserved_goods(world, colonist)
    world.colonists.load_good[colonist] = good
    world.colonists.load[colonist] = amount
    deliver(world, colonist)
    return emptied


@kernel
def finish_delivery(world: World, colonist: int) -> None:
    colonists = world.colonists
    world.buildings.stock[colonists.target[colonist], colonists.good[colonist]] += colonists.amount[colonist]
    colonists.load[colonist] -= colonists.amount[colonist]


@kernel
def start_harvest(world: World, colonist: int, tile: int, load: int, building: int) -> None:
    plant = world.tiles.plant[tile]
    reserve_plot(world, colonist, tile)
    reserve_goods(world, colonist, world.species.good[plant], load, 0, building)
    start(world, colonist, HARVEST, tile, world.species.harvest_ticks[plant], TIME_LIMIT_TICKS)


@kernel
def finish_harvest(world: World, colonist: int, tick: int) -> None:
    colonists = world.colonists
    tile, good = colonists.plot[colonist], colonists.good[colonist]
    plant = world.tiles.plant[tile]
    # Meanwhile a site may have been placed on it, or its felling cancelled.
    if world.tiles.growth[tile] != RIPE or not (colonists.post[colonist] or world.tiles.marked[tile]):
        colonists.stage[colonist] = FAILED
        return
    if plant == TREE:
        set_plant(world, tile, STUMP, 0)
        queue_tick(world, tick + _ROTTING_TICKS, tile, ROT)
    else:
        set_plant(world, tile, plant if world.species.regrows[plant] else NO_PLANT, 0)
    colonists.load_good[colonist] = good
    colonists.load[colonist] = colonists.amount[colonist]
    world.ledger.made[good] += colonists.amount[colonist]
    if colonists.target[colonist]:
        deliver(world, colonist)


@kernel
def finish_sowing(world: World, colonist: int, plant: int, tick: int) -> None:
    tile = world.colonists.plot[colonist]
    if world.tiles.building[tile] or world.tiles.paving[tile]:
        world.colonists.stage[colonist] = FAILED
        return
    set_plant(world, tile, plant, SEED)
    queue_tick(world, tick + _SPROUTING_TICKS, tile, SPROUT)
    if plant == CROP:
        world.tiles.terrain[tile] = FIELD


@kernel
def finish_crafting(world: World, colonist: int) -> None:
    building = world.colonists.post[colonist]
    kinds, kind = world.kinds, world.buildings.kind[building]
    for good in range(len(world.nourishment)):
        world.buildings.stock[building, good] += kinds.outputs[kind, good] - kinds.inputs[kind, good]
        world.ledger.used[good] += kinds.inputs[kind, good]
        world.ledger.made[good] += kinds.outputs[kind, good]
    world.town.renown[0] = min(world.town.renown[0] + kinds.renown[kind], _MOST_RENOWN)
