"""Searches in a building's work area: the square around its door, which its workers' distances stay inside."""

from tickwright.kernels import helper, inlined, kernel
from tickwright_colony.kernels import astar
from tickwright_colony.kernels.basics import (
    DIRECTIONS,
    FAR,
    STEP_X,
    STEP_Y,
    STRAIGHT_DIRECTIONS,
    TILE_BITS,
    TILE_MASK,
    neighbour,
    push,
    step_ticks,
)
from tickwright_colony.kernels.constants import (
    CROP,
    FIELD,
    FOUND,
    GOODS,
    NO_PLANT,
    NO_ROOM,
    OUT_OF_RANGE,
    PLANTS,
    RIPE,
    SOIL,
)
from tickwright_colony.kernels.nearby import free_room
from tickwright_colony.kernels.world import Search, World

# What a tile offers is a set of bits: one for each good, then these.
_PLOT_FOR_CROP = 1 << GOODS
_PLOT_FOR_TREE = 2 << GOODS


@inlined
def _offers(world: World, tile: int) -> int:
    tiles = world.tiles
    if tiles.claimed[tile]:
        return 0
    if tiles.plant[tile] != NO_PLANT:
        return 1 << world.species.good[tiles.plant[tile]] if tiles.growth[tile] == RIPE else 0
    if tiles.building[tile] or tiles.paving[tile]:
        return 0
    if tiles.terrain[tile] == SOIL:
        # Foresters leave every other tile free, so that a wood doesn't look like a wall.
        return _PLOT_FOR_CROP | _PLOT_FOR_TREE * ((tile + tile // world.grid.width[0]) & 1)
    return _PLOT_FOR_CROP if tiles.terrain[tile] == FIELD else 0


@helper
def _area(world: World, building: int) -> tuple[int, int, int, int]:
    """Left, top, right and bottom, all inclusive."""
    size = world.grid.width[0]
    door = world.buildings.door[building]
    radius = world.kinds.radius[world.buildings.kind[building]]
    x = door % size
    y = door // size
    return max(x - radius, 0), max(y - radius, 0), min(x + radius, size - 1), min(y + radius, size - 1)


@helper
def _survey(world: World, building: int) -> tuple[int, int]:
    """The goods that the area offers, reachable or not, and its plants of the building's goods, ripe or not."""
    tiles, species = world.tiles, world.species
    size = world.grid.width[0]
    left, top, right, bottom = _area(world, building)
    kind = world.buildings.kind[building]
    offers = 0
    plants = 0
    for plant in range(NO_PLANT + 1, PLANTS):
        good = species.good[plant]
        if not (species.crop[plant] and world.kinds.harvests[kind, good]):
            continue
        is_on_offer = False
        for y in range(top, bottom + 1):
            first, last = y * size + left, y * size + right
            tiles.plant[last], tiles.growth[last], tiles.claimed[last]
            for tile in range(max(first, 0), last + 1):
                is_plant = tiles.plant[tile] == plant
                plants += is_plant
                is_on_offer |= is_plant & (tiles.growth[tile] == RIPE) & (tiles.claimed[tile] == 0)
        offers |= is_on_offer << good
    return offers, plants


@helper
def _is_offered(world: World, building: int, wanted: int) -> bool:
    """Whether any tile of the area, reachable or not, offers something wanted."""
    size = world.grid.width[0]
    left, top, right, bottom = _area(world, building)
    for y in range(top, bottom + 1):
        for tile in range(y * size + left, y * size + right + 1):
            if _offers(world, tile) & wanted:
                return True
    return False


@helper
def _nearest(world: World, search: Search, building: int, wanted: int) -> tuple[int, int]:
    """Walk outward from the door to the first tile that offers something wanted. Returns it, or 0, and the nodes."""
    size = world.grid.width[0]
    left, top, right, bottom = _area(world, building)
    astar.begin(search, world.buildings.door[building], 0)
    visited = 0
    while True:
        tile = astar.close_next(search)
        if tile == 0 or _offers(world, tile) & wanted:
            return tile, visited
        visited += 1
        x = tile % size
        y = tile // size
        for direction in range(DIRECTIONS):
            ticks = step_ticks(world.grid, tile, direction)
            if ticks and left <= x + STEP_X[direction] <= right and top <= y + STEP_Y[direction] <= bottom:
                reached = neighbour(world.grid, tile, direction)
                cost = search.nodes.cost[tile] + ticks
                if astar.improve(search, reached, direction, cost):
                    push(search.frontier, cost << TILE_BITS | reached)


@helper
def _any_reachable(world: World, building: int, wanted: int) -> tuple[bool, int]:
    """Like `_nearest`, but a plain flood that measures nothing."""
    size = world.grid.width[0]
    left, top, right, bottom = _area(world, building)
    search = world.quick_search
    astar.begin(search, world.buildings.door[building], 0)
    queue = search.frontier.keys
    visited = 0
    while visited < queue[0]:
        visited += 1
        tile = queue[visited]
        if _offers(world, tile) & wanted:
            return True, visited
        for direction in range(STRAIGHT_DIRECTIONS):
            reached = neighbour(world.grid, tile, direction)
            inside = left <= reached % size <= right and top <= reached // size <= bottom
            if inside and world.grid.cost[reached] and astar.improve(search, reached, direction, 0):
                queue[0] += 1
                queue[queue[0]] = reached
    return False, visited


@inlined
def _load(world: World, building: int, strength: int, tile: int) -> int:
    plant = world.tiles.plant[tile]
    return min(strength, world.species.crop[plant], free_room(world, building, world.species.good[plant]))


@kernel
def find_harvest(world: World, building: int, strength: int) -> tuple[int, int, int, int, int, int]:
    """Returns the outcome, the plant's tile, the load, the lookups made, the plants in the area, and the nodes.

    Each walk out from the door is a lookup, whether or not it reaches a plant.
    """
    offers, plants = _survey(world, building)
    without_room = 0
    lookups = 0
    nodes = 0
    for good in range(GOODS):
        if not (world.kinds.harvests[world.buildings.kind[building], good] and offers & 1 << good):
            continue
        if free_room(world, building, good) <= 0:
            without_room |= 1 << good
            continue
        tile, visited = _nearest(world, world.quick_search, building, 1 << good)
        lookups += 1
        nodes += visited
        if tile:
            return FOUND, tile, _load(world, building, strength, tile), lookups, plants, nodes
    if without_room == 0:
        return OUT_OF_RANGE, 0, 0, lookups, plants, nodes
    reachable, visited = _any_reachable(world, building, without_room)
    return NO_ROOM if reachable else OUT_OF_RANGE, 0, 0, lookups + 1, plants, nodes + visited


@kernel
def find_harvest_exhaustively(world: World, building: int, strength: int) -> tuple[int, int, int]:
    """The outcome, tile and load that `find_harvest` must match: measure every plant, and only then look at room."""
    search = world.audit_search
    _nearest(world, search, building, 0)
    size = world.grid.width[0]
    left, top, right, bottom = _area(world, building)
    outcome = OUT_OF_RANGE
    for good in range(GOODS):
        best = FAR
        for y in range(top, bottom + 1):
            for tile in range(y * size + left, y * size + right + 1):
                if astar.has_reached(search, tile) and _offers(world, tile) == 1 << good:
                    best = min(best, search.nodes.cost[tile] << TILE_BITS | tile)
        if best != FAR and world.kinds.harvests[world.buildings.kind[building], good]:
            outcome = NO_ROOM
            load = _load(world, building, strength, best & TILE_MASK)
            if load > 0:
                return FOUND, best & TILE_MASK, load
    return outcome, 0, 0


@kernel
def find_plot(world: World, building: int, plant: int) -> tuple[int, int]:
    """The nearest free tile on which to sow a plant, or 0; and the nodes visited."""
    wanted = _PLOT_FOR_CROP if plant == CROP else _PLOT_FOR_TREE
    if not _is_offered(world, building, wanted):
        return 0, 0
    return _nearest(world, world.quick_search, building, wanted)
