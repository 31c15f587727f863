"""Puts a map into a new world, and a starting party on it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from tickwright_colony.buildings import MOST_BUILDINGS, footprint
from tickwright_colony.kernels import nearby, regions, route_map
from tickwright_colony.kernels.constants import BUILT, GROUND_TICKS, ROCK, WATER
from tickwright_colony.landscape import Landscape
from tickwright_colony.placement import why_it_does_not_fit
from tickwright_colony.tables import size_map

if TYPE_CHECKING:
    from tickwright_colony.colony import Colony

PARTY_MAP = 128
PARTY = 8
SUPPLIES = {"logs": 30, "planks": 24, "stone": 10, "bread": 56}


def found_party(colony: "Colony") -> None:
    landscape = Landscape(colony.settings.seed, colony.settings.map_size or PARTY_MAP)
    landscape.prepare_home()
    lay_map(colony, landscape)
    survey(colony)
    land_party(colony)


def lay_map(colony: "Colony", landscape: Landscape) -> None:
    size_map(colony.state, landscape.size)
    tiles = colony.state["tiles"]
    tiles["terrain"] = landscape.terrain.ravel()
    tiles["plant"] = landscape.plant.ravel()
    tiles["growth"] = np.where(landscape.plant, landscape.growth, 0).ravel()
    tiles["cost"] = np.where(np.isin(tiles["terrain"], (WATER, ROCK)), 0, GROUND_TICKS)


def erect(colony: "Colony", name: str, x: int, y: int, stock: Mapping[str, int] | None = None) -> int:
    """Put up a finished building at once, in a world that nobody lives in yet. Call `survey` after the last."""
    world, kind = colony.world, colony.kinds[name]
    building = colony.buildings.add_site(kind, y * colony.size + x)
    door = world.buildings.door[building]
    world.buildings.status[building] = BUILT
    for tile in footprint(colony.size, kind, y * colony.size + x):
        if tile != door:
            world.tiles.cost[tile] = 0
    if kind.stores:
        route_map.doubt_routes(world, door)
    _supply(colony, building, stock or {})
    return building


def survey(colony: "Colony") -> None:
    """Work out the regions, the route map and the census of a new world."""
    world = colony.world
    np.asarray(world.regions.parts)[:] = regions.STALE
    regions.relabel(world)
    route_map.mend_routes(world, 100 * len(world.tiles.cost))
    nearby.take_census(world)


def find_camp(colony: "Colony") -> tuple[int, int] | None:
    """The spot nearest to the middle of the map at which a storehouse fits."""
    middle, kind = colony.size // 2 - 1, colony.kinds["storehouse"]
    for distance in range(min(middle, 48) if len(colony.buildings) < MOST_BUILDINGS else 0):
        for y in range(middle - distance, middle + distance + 1):
            for x in range(
                middle - distance, middle + distance + 1, 1 if abs(y - middle) == distance else 2 * distance
            ):
                if why_it_does_not_fit(colony, kind, x, y) is None:
                    return x, y
    return None


def land_party(colony: "Colony") -> None:
    """A storehouse with a few days' supplies, and the party at its door."""
    x, y = find_camp(colony) or (0, 0)
    colony.buildings.make_room(1)
    colony.colonists.make_room(PARTY)
    store = colony.buildings.add_site(colony.kinds["storehouse"], y * colony.size + x)
    colony.buildings.finish(store)
    _supply(colony, store, SUPPLIES)
    for _ in range(PARTY):
        colony.colonists.add(colony.world.buildings.door[store] + colony.size)
    nearby.take_census(colony.world)


def _supply(colony: "Colony", building: int, stock: Mapping[str, int]) -> None:
    for good, amount in stock.items():
        colony.buildings.make(building, colony.goods.numbers[good], amount)
