"""The route map: from any tile, the quickest walk to a storehouse, without a search.

A change is mended where it happened, some tiles each tick. First, each reported tile whose route no longer holds is
cleared, along with all tiles whose routes led through it; then the values around them spread back in.
"""

from tickwright.grid.chunks import note_change
from tickwright.kernels import helper, inlined, kernel
from tickwright_colony.kernels.basics import DIRECTIONS, neighbour, step_ticks
from tickwright_colony.kernels.constants import BUILT, GROUND_TICKS
from tickwright_colony.kernels.world import World

AT_STOREHOUSE = 120 * GROUND_TICKS
"""The nearness of a storehouse's door, and so the map's range in ticks of walking."""
NO_DIRECTION = -1
_DOUBTED, _IMPROVABLE = range(2)


@helper
def _enqueue(world: World, queue: int, tile: int) -> None:
    """Queues are lists linked through the tiles. The last tile points to itself, and one outside the queue to 0."""
    links = world.routes.next_queued
    queues = world.route_queues
    if links[tile, queue]:
        return
    links[tile, queue] = tile
    if queues.first[queue]:
        links[queues.last[queue], queue] = tile
    else:
        queues.first[queue] = tile
    queues.last[queue] = tile


@inlined
def _dequeue(world: World, queue: int) -> int:
    tile = world.route_queues.first[queue]
    following = world.routes.next_queued[tile, queue]
    world.routes.next_queued[tile, queue] = 0
    world.route_queues.first[queue] = 0 if following == tile else following
    return tile


@helper
def best_step(world: World, tile: int) -> tuple[int, int]:
    """The direction that leads to a storehouse soonest, and the nearness that it gives this tile."""
    best_direction = NO_DIRECTION
    best = 0
    for direction in range(DIRECTIONS):
        ticks = step_ticks(world.grid, tile, direction)
        nearness = world.routes.nearness[neighbour(world.grid, tile, direction)] - ticks
        if ticks and nearness > best:
            best_direction = direction
            best = nearness
    return best_direction, best


@inlined
def _due_nearness(world: World, tile: int) -> int:
    if world.grid.cost[tile] == 0:
        return 0
    building = world.tiles.building[tile]
    if world.buildings.status[building] == BUILT and world.kinds.stores[world.buildings.kind[building]]:
        return AT_STOREHOUSE
    return best_step(world, tile)[1]


@kernel
def doubt_routes(world: World, tile: int) -> None:
    """Report that a tile's cost has changed, or that a storehouse's door has come or gone there."""
    note_change(world.grid, world.graph, tile)
    _enqueue(world, _DOUBTED, tile)
    for direction in range(DIRECTIONS):
        _enqueue(world, _DOUBTED, neighbour(world.grid, tile, direction))


@kernel
def mend_routes(world: World, budget: int) -> int:
    """Work on up to `budget` tiles, and return how many there were."""
    nearness = world.routes.nearness
    first = world.route_queues.first
    for done in range(budget):
        queue = _DOUBTED if first[_DOUBTED] else _IMPROVABLE
        if first[queue] == 0:
            return done
        tile = _dequeue(world, queue)
        due = _due_nearness(world, tile)
        if due < nearness[tile]:
            nearness[tile] = 0
            _enqueue(world, _IMPROVABLE, tile)
            for direction in range(DIRECTIONS):
                beside = neighbour(world.grid, tile, direction)
                if nearness[beside]:
                    _enqueue(world, _DOUBTED, beside)
        elif due > nearness[tile] and queue == _DOUBTED:
            _enqueue(world, _IMPROVABLE, tile)
        elif due > nearness[tile]:
            nearness[tile] = due
            for direction in range(DIRECTIONS):
                beside = neighbour(world.grid, tile, direction)
                if world.grid.cost[beside] and nearness[beside] < due - world.grid.cost[tile]:
                    _enqueue(world, _IMPROVABLE, beside)
    return budget


@helper
def follow_routes(world: World, tile: int) -> tuple[int, int]:
    """The door to which the map leads and the steps to it. The door is 0 out of range, or where it is being mended."""
    nearness = world.routes.nearness
    steps = 0
    while nearness[tile] != AT_STOREHOUSE:
        direction, _ = best_step(world, tile)
        if direction == NO_DIRECTION or nearness[neighbour(world.grid, tile, direction)] <= nearness[tile]:
            return 0, steps
        tile = neighbour(world.grid, tile, direction)
        steps += 1
    return tile, steps
