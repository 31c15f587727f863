"""The think tree. A node gets a colonist without a job, and returns whether it gave them one."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

from tickwright_colony import hauling, keys
from tickwright_colony.jobs import JobKind
from tickwright_colony.kernels import jobs, nearby, walkers
from tickwright_colony.kernels.basics import roll, scramble
from tickwright_colony.kernels.constants import EXHAUSTED, FAMISHED, FATAL_HUNGER, HUNGRY, NOBODY
from tickwright_colony.kernels.regions import connected
from tickwright_colony.seasons import DAY_TICKS, DUSK_TICK

if TYPE_CHECKING:
    from tickwright_colony.colony import Colony

Decision: TypeAlias = Callable[["Colony", int], bool]

_FEWEST_THINKERS = 16
_POPULATION_PER_THINKER = 200
_NAP_TICKS = 2_500
_FAMISHED_SLEEP_TICKS = 500
_BEDTIME_SPREAD_TICKS = 400
_WANDER_TILES = 3
_LINGER_TICKS = 90
_JOBS_AT_ONE_WORK = 4


def think(colony: "Colony") -> None:
    """Find jobs for those who have none. When too many ask at once, as at dawn, the rest wait their turn."""
    world = colony.world
    colonist = walkers.next_thinker(world)
    if colonist == NOBODY:
        return
    turns_left = _FEWEST_THINKERS + world.town.population[0] // _POPULATION_PER_THINKER
    while colonist != NOBODY:
        if colony.settings.diagnostics:
            with colony.probe.timed(keys.NEEDS.name):
                choose_job(colony, colonist)
        else:
            choose_job(colony, colonist)
        turns_left -= 1
        colonist = walkers.next_thinker(world) if turns_left else NOBODY


def choose_job(colony: "Colony", colonist: int) -> None:
    for node in colony.think_nodes.calls.values():
        if node(colony, colonist):
            return


def eat(colony: "Colony", colonist: int) -> bool:
    world, colonists = colony.world, colony.world.colonists
    hunger = colonists.hunger[colonist]
    if hunger < HUNGRY or not any(world.ledger.on_offer[good] for good in colony.goods.foods):
        return False
    larder = colony.searches.building(colonists.tile[colonist], nearby.FOOD, FATAL_HUNGER - hunger, nearby.ANYWHERE)
    if larder:
        jobs.start_meal(world, colonist, larder)
    return larder != 0


def finish_meal(colony: "Colony", colonist: int) -> None:
    food, helping = colony.jobs.take_reserved_goods(colonist)
    colony.world.ledger.used[food] += helping
    colony.world.colonists.hunger[colonist] -= helping * colony.world.nourishment[food]


def sleep(colony: "Colony", colonist: int) -> bool:
    world, colonists = colony.world, colony.world.colonists
    time_of_day = colony.state.tick % DAY_TICKS
    if time_of_day >= DUSK_TICK:
        ticks = DAY_TICKS - time_of_day + scramble(colonist) % _BEDTIME_SPREAD_TICKS
    elif colonists.tiredness[colonist] >= EXHAUSTED:
        ticks = _NAP_TICKS
    else:
        return False
    if colonists.hunger[colonist] >= FAMISHED and colony.switches.path_graph.is_on:
        # Food may come within reach while they sleep, and they might not live until morning.
        ticks = min(ticks, _FAMISHED_SLEEP_TICKS)
    tile, home = colonists.tile[colonist], colonists.home[colonist]
    if not home or not connected(world, tile, world.buildings.door[home]):
        home = colony.searches.building(tile, nearby.FREE_BED, reach=colony.searches.reach_of(colonist))
        colony.colonists.move_in(colonist, home)
    colony.jobs.start(colonist, "sleep", world.buildings.door[home] if home else tile, 0, limit_ticks=ticks)
    return True


def work(colony: "Colony", colonist: int) -> bool:
    """Ask the work givers from the highest priority down. Among equals, each colonist moves on every few jobs."""
    colonists, givers = colony.world.colonists, colony.work_givers.calls
    if colonists.load[colonist]:
        return False
    if trade := colonists.trade[colonist]:
        return givers[colony.works.entries[trade].name](colony, colonist)
    turn = colonist + colonists.jobs_done[colonist] // _JOBS_AT_ONE_WORK
    for orders in colony.work_turns:
        for name in orders[turn % len(orders)]:
            if givers[name](colony, colonist):
                return True
    return False


def wander(colony: "Colony", colonist: int) -> bool:
    world, size = colony.world, colony.size
    tile = world.colonists.tile[colonist]
    x = min(max(tile % size + roll(world, 2 * _WANDER_TILES + 1) - _WANDER_TILES, 0), size - 1)
    y = min(max(tile // size + roll(world, 2 * _WANDER_TILES + 1) - _WANDER_TILES, 0), size - 1)
    goal = y * size + x if connected(world, tile, y * size + x) else tile
    colony.jobs.start(colonist, "wander", goal, _LINGER_TICKS + roll(world, _LINGER_TICKS))
    return True


THINK_NODES: dict[str, Decision] = {
    "eat": eat,
    "sleep": sleep,
    "put away": hauling.put_away,
    "work": work,
    "wander": wander,
}

# The order gives them the numbers WANDER, SLEEP and EAT, by which kernels know them.
JOB_KINDS = (
    JobKind("wander", "Idling", is_work=False),
    JobKind("sleep", "Sleeping", is_work=False),
    JobKind("eat", "Eating", finish_meal, is_work=False),
)
