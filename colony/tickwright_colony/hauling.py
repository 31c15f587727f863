"""Carrying goods: to sites and workshops, and from them to storehouses."""

from typing import TYPE_CHECKING

from tickwright_colony.catalog import PILE
from tickwright_colony.jobs import JobKind
from tickwright_colony.kernels import jobs, nearby
from tickwright_colony.kernels.constants import NO_GOOD

if TYPE_CHECKING:
    from tickwright_colony.colony import Colony

HANDLING_TICKS = jobs.HANDLING_TICKS
ATTEMPTS = 3
"""Buildings that one giver tries for one colonist."""
EACH_ATTEMPT = range(ATTEMPTS)
RETRY_CENSUSES = 3
"""A building at which a giver failed is passed over for this long."""
_LARGEST_PILE = 1_000


def haul(colony: "Colony", colonist: int) -> bool:
    for _ in EACH_ATTEMPT:
        building = colony.searches.work(colonist, nearby.HAULING, 0)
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
    if source:
        jobs.start_carrying(world, colonist, good, source, building)
    return source != 0


def empty_out(colony: "Colony", colonist: int, building: int) -> bool:
    """Start taking a building's product to a storehouse."""
    good = nearby.good_to_remove(colony.world, building)
    if good == NO_GOOD:
        return False
    store = colony.searches.building(colony.world.buildings.door[building], nearby.ROOM_FOR_GOOD, good)
    if store:
        jobs.start_carrying(colony.world, colonist, good, building, store)
    return store != 0


def put_away(colony: "Colony", colonist: int) -> bool:
    """A think node: take a load that has no destination to a storehouse, or leave it on the ground."""
    load = colony.world.colonists.load[colonist]
    if not load:
        return False
    world, colonists = colony.world, colony.world.colonists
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
    jobs.deliver(colony.world, colonist)


def finish_fetching(colony: "Colony", colonist: int) -> None:
    if emptied := jobs.finish_fetching(colony.world, colonist):
        colony.buildings.clear_if_empty_pile(emptied)


def finish_delivery(colony: "Colony", colonist: int) -> None:
    jobs.finish_delivery(colony.world, colonist)


# The order gives them the numbers FETCH and DELIVER.
JOB_KINDS = (JobKind("fetch", "Fetching", finish_fetching), JobKind("deliver", "Carrying", finish_delivery))
