"""Carrying goods: to sites and workshops, and from them to storehouses."""

from typing import TYPE_CHECKING

from tickwright_colony.catalog import PILE
from tickwright_colony.jobs import JobKind
from tickwright_colony.kernels import nearby
from tickwright_colony.kernels.constants import NO_GOOD

if TYPE_CHECKING:
    from tickwright_colony.colony import Colony

HANDLING_TICKS = 30
ATTEMPTS = 3
"""Buildings that one giver tries for one colonist."""
RETRY_CENSUSES = 3
"""A building at which a giver failed is passed over for this long."""
_LARGEST_PILE = 1_000


def haul(colony: "Colony", colonist: int) -> bool:
    tile, reach = colony.world.colonists.tile[colonist], colony.searches.reach_of(colonist)
    for _ in range(ATTEMPTS):
        building = colony.searches.building(tile, nearby.HAULING, reach=reach)
        if not building:
            return False
        with colony.probe.span("buildings", colony.buildings.kind(building).name):
            if empty_out(colony, colonist, building) or supply(colony, colonist, building):
                return True
        colony.world.buildings.haul_delay[building] = RETRY_CENSUSES
    return False


def supply(colony: "Colony", colonist: int, building: int) -> bool:
    """Start fetching something that a site or workshop lacks."""
    world = colony.world
    good = nearby.good_to_bring(world, building)
    if good == NO_GOOD:
        return False
    neglected = world.buildings.neglect[building] == nearby.NEGLECTED
    reach = nearby.ANYWHERE if neglected else nearby.NEAR
    source = colony.searches.building(world.buildings.door[building], nearby.GOOD_ON_OFFER, good, reach)
    return source != 0 and _start_carrying(colony, colonist, good, source, building)


def empty_out(colony: "Colony", colonist: int, building: int) -> bool:
    """Start taking a building's product to a storehouse."""
    good = nearby.good_to_remove(colony.world, building)
    if good == NO_GOOD:
        return False
    store = colony.searches.building(colony.world.buildings.door[building], nearby.ROOM_FOR_GOOD, good)
    return store != 0 and _start_carrying(colony, colonist, good, building, store)


def put_away(colony: "Colony", colonist: int) -> bool:
    """A think node: take a load that has no destination to a storehouse, or leave it on the ground."""
    world, colonists = colony.world, colony.world.colonists
    load = colonists.load[colonist]
    if not load:
        return False
    tile, good = colonists.tile[colonist], colonists.load_good[colonist]
    if store := colony.searches.building(tile, nearby.ROOM_FOR_GOOD, good):
        colony.jobs.reserve_goods(colonist, good, min(load, nearby.free_room(world, store, good)), target=store)
        deliver(colony, colonist)
        return True
    pile = world.tiles.building[tile]
    if not pile and not world.tiles.paving[tile]:
        pile = colony.buildings.add_pile(tile)
    if pile and colony.buildings.kind(pile) is PILE and world.buildings.stock[pile, good] < _LARGEST_PILE:
        world.buildings.stock[pile, good] += load
        colonists.load[colonist] = 0
    return False


def deliver(colony: "Colony", colonist: int) -> None:
    """Set off with the load in hand for the building where room is reserved."""
    world = colony.world
    colony.jobs.start(colonist, "deliver", world.buildings.door[world.colonists.target[colonist]], HANDLING_TICKS)


def finish_fetching(colony: "Colony", colonist: int) -> None:
    colonists = colony.world.colonists
    colonists.load_good[colonist], colonists.load[colonist] = colony.jobs.take_reserved_goods(colonist)
    deliver(colony, colonist)


def finish_delivery(colony: "Colony", colonist: int) -> None:
    colonists = colony.world.colonists
    amount = colonists.amount[colonist]
    colony.world.buildings.stock[colonists.target[colonist], colonists.good[colonist]] += amount
    colonists.load[colonist] -= amount


def _start_carrying(colony: "Colony", colonist: int, good: int, source: int, target: int) -> bool:
    world = colony.world
    offered, room = nearby.on_offer(world, source, good), nearby.free_room(world, target, good)
    amount = min(world.colonists.strength[colonist], offered, room)
    colony.jobs.reserve_goods(colonist, good, amount, source=source, target=target)
    colony.jobs.start(colonist, "fetch", world.buildings.door[source], HANDLING_TICKS)
    world.buildings.neglect[source] = world.buildings.neglect[target] = 0
    return True


JOB_KINDS = (JobKind("fetch", "Fetching", finish_fetching), JobKind("deliver", "Carrying", finish_delivery))
