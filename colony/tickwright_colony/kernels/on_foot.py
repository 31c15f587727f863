"""Choosing what is nearest: in a straight line, or on foot where that line may lead through a long wall."""

from tickwright.grid import chunks
from tickwright.kernels import helper, inlined, kernel
from tickwright_colony.kernels import nearby
from tickwright_colony.kernels.basics import TILE_BITS, TILE_MASK, chunk_corner, chunk_of
from tickwright_colony.kernels.constants import CHUNK_SIZE, FATAL_HUNGER
from tickwright_colony.kernels.nearby import (
    ANYWHERE,
    FOOD,
    NEAR,
    NEGLECTED,
    PAVING_HANDICAP_TICKS,
    ROOM_FOR_GOOD,
    suits,
)
from tickwright_colony.kernels.routing import NEAR_TICKS, check_for_unreported_changes
from tickwright_colony.kernels.world import World

_FARTHEST_TICKS = 11_000
"""A longer walk would outlast its job."""
_MOST_WORK = 1_500
"""A search that needs more keeps to the straight line's choice. One for food goes on, since a meal ends it for long."""


@inlined
def _may_mislead(world: World, tile: int) -> bool:
    """Whether somebody has had to make a detour from or to this chunk."""
    return world.path_totals.chunks_with_detours[0] != 0 and world.detours.has_had[chunk_of(world.grid, tile)] != 0


@inlined
def _near_ticks(world: World, tile: int) -> int:
    return NEAR_TICKS + world.detours.extra_reach[chunk_of(world.grid, tile)]


@kernel
def nearest_building(world: World, tile: int, want: int, detail: int, reach: int) -> tuple[int, int]:
    """As in `nearby`. For FOOD, `detail` may be the ticks that are left to live."""
    building, seen = nearby.nearest_building(world, tile, want, detail, reach)
    if building and seen and _may_mislead(world, tile):
        building = _building_on_foot(world, tile, want, detail, reach, building)
    return building, seen


@kernel
def nearest_work(world: World, colonist: int, tick: int, want: int, detail: int) -> int:
    """The search that every work giver begins with, in one call from Python."""
    reach = nearby.reach_of(world, colonist, tick)
    return nearest_building(world, world.colonists.tile[colonist], want, detail, reach)[0]


@kernel
def nearest_marked_tree(world: World, tile: int, reach: int) -> tuple[int, int]:
    """As in `nearby`."""
    tree, seen = nearby.nearest_marked_tree(world, tile, reach)
    if tree and _may_mislead(world, tile):
        tree = _tree_on_foot(world, tile, reach, tree)
    return tree, seen


@helper
def _building_on_foot(world: World, tile: int, want: int, detail: int, reach: int, straightest: int) -> int:
    buildings, listing, graph = world.buildings, world.listing, world.graph
    near = _near_ticks(world, tile) if want > ROOM_FOR_GOOD and reach != ANYWHERE else _FARTHEST_TICKS
    if want == FOOD:
        near = detail or FATAL_HUNGER
    best = (near if reach == NEAR or want == FOOD else _FARTHEST_TICKS) << TILE_BITS
    check_for_unreported_changes(world)
    chunk = chunks.begin_spread(world.grid, graph, tile)
    while chunk != chunks.NO_CHUNK:
        for place in range(listing.start[chunk], listing.start[chunk + 1]):
            building = listing.buildings[place]
            if suits(world, building, want, detail):
                ticks = chunks.cost_from(world.grid, graph, buildings.door[building])
                if ticks >= 0 and (ticks < near or buildings.neglect[building] == NEGLECTED):
                    ticks += world.kinds.paving[buildings.kind[building]] * PAVING_HANDICAP_TICKS
                    best = min(best, ticks << TILE_BITS | building)
        if want != FOOD and chunks.work_done(graph) > _MOST_WORK:
            return best & TILE_MASK or straightest
        chunk = chunks.spread(world.grid, graph, best >> TILE_BITS)
    return best & TILE_MASK


@helper
def _tree_on_foot(world: World, tile: int, reach: int, straightest: int) -> int:
    size, graph = world.grid.width[0], world.graph
    best = (_near_ticks(world, tile) if reach == NEAR else _FARTHEST_TICKS) << TILE_BITS
    check_for_unreported_changes(world)
    chunk = chunks.begin_spread(world.grid, graph, tile)
    while chunk != chunks.NO_CHUNK:
        corner = chunk_corner(world.grid, chunk)
        for row in range(corner, corner + CHUNK_SIZE * size if world.chunks.marked[chunk] else 0, size):
            for tree in range(row, row + CHUNK_SIZE):
                if world.tiles.marked[tree] and not world.tiles.claimed[tree]:
                    ticks = chunks.cost_from(world.grid, graph, tree)
                    best = min(best, ticks << TILE_BITS | tree) if ticks >= 0 else best
        if chunks.work_done(graph) > _MOST_WORK:
            return best & TILE_MASK or straightest
        chunk = chunks.spread(world.grid, graph, best >> TILE_BITS)
    return best & TILE_MASK
