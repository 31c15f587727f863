"""Searches over the gates of a `ChunkGraph`. They spread from an origin, and measure the way back to it.

The work that they count is the same whether or not the chunks were built already.
"""

from tickwright_simulation.grid import astar
from tickwright_simulation.grid.chunk_graph import (
    ARRIVED,
    CHUNK_SIDE,
    OPPOSITE,
    PLACES,
    ROW,
    SLOT_BITS,
    SLOTS,
    SLOTS_PER_SIDE,
    ChunkGraph,
    chunk_at,
    cost_onto,
    field_cost,
    fill_field,
    is_wide,
    next_step,
    outward,
    place_at,
    place_offset,
    refresh,
)
from tickwright_simulation.grid.short_search import search_nearby
from tickwright_simulation.grid.shortcuts import FORCED, straighten
from tickwright_simulation.grid.steps import AnyGrid, open_ground_cost, step_x, step_y
from tickwright_simulation.kernels.declarations import helper, inlined

NO_CHUNK = -1

_NEAR_TILES = 60
_SPARE_VISITS = 96
_WORK_TO_BEGIN = 8

# The estimate counts for this many 64ths. A search that takes long for its distance has met ground that is slower
# than it expected, so it raises the weight. No fixed weight is both quick among many walls and accurate among few.
_NEAR_WEIGHT = 83
_FIRST_WEIGHT = 76
_WEIGHT_STEP = 10
_LAST_WEIGHT = 126

# A crossing's label is its cost above the search's floor. Each search has a lower floor than the last, so any cost
# improves on an old label. A crossing that is closed has the floor itself.
_FLOOR_STEP = 1 << 40
_LOWEST_FLOOR = -(1 << 62)
_CROSSING_BITS = 18
_CROSSING_MASK = (1 << _CROSSING_BITS) - 1
_FAR = 1 << 44


@inlined
def _crossing(across: int, chunk: int, slot: int) -> int:
    """A crossing belongs to the chunk that has it on its left or top side."""
    return chunk * OPPOSITE + slot + ((across - 1) * OPPOSITE if slot >= SLOTS - SLOTS_PER_SIDE else 0)


@inlined
def _gate_beyond(across: int, chunk: int, slot: int) -> int:
    direction = outward(slot)
    return (chunk + step_y(direction) * across + step_x(direction)) * SLOTS + (slot ^ OPPOSITE)


@inlined
def _sift_up(graph: ChunkGraph, row: int, key: int) -> None:
    heap, heap_row = graph.crossings.heap, graph.crossings.heap_row
    while row > 1 and heap[row >> 1] > key:
        heap[row] = heap[row >> 1]
        heap_row[heap[row] & _CROSSING_MASK] = row
        row >>= 1
    heap[row] = key
    heap_row[key & _CROSSING_MASK] = row


@inlined
def _close_best(graph: ChunkGraph) -> None:
    """Take the best crossing off the heap, and go through it: `gate` becomes its far side."""
    progress, crossings = graph.progress, graph.crossings
    heap = crossings.heap
    crossing, count = heap[1] & _CROSSING_MASK, progress.open_count[0] - 1
    progress.open_count[0] = count
    row = 1
    while row * 2 <= count:
        child = row * 2 + (heap[row * 2 + 1] < heap[row * 2])
        if child > count:
            break
        heap[row] = heap[child]
        crossings.heap_row[heap[row] & _CROSSING_MASK] = row
        row = child
    _sift_up(graph, row, heap[count + 1])
    via = crossings.via[crossing]
    progress.gate[0] = _gate_beyond(progress.across[0], via >> 2 * SLOT_BITS, via & SLOTS - 1)
    progress.gate_cost[0] = crossings.label[crossing] - progress.floor[0]
    progress.work[0] += 1
    crossings.label[crossing] = progress.floor[0]


@inlined
def _key(graph: ChunkGraph, crossing: int, cost: int) -> int:
    return cost + (graph.crossings.left[crossing] * graph.progress.weight[0] >> 6) << _CROSSING_BITS | crossing


@inlined
def _open(graph: ChunkGraph, crossing: int, via: int, cost: int, across: int, down: int, estimate: int) -> None:
    """`via` is the gate that the way leads on to, above the crossing's own slot in that gate's chunk.

    `across` and `down` lead from where the search is heading to that chunk's place 0, in half tiles.
    """
    progress, crossings = graph.progress, graph.crossings
    if crossings.label[crossing] >= progress.floor[0] + _FLOOR_STEP:
        row = progress.open_count[0] = progress.open_count[0] + 1
        slot = via & SLOTS - 1
        place, direction = graph.gate_places[(via >> 2 * SLOT_BITS) * SLOTS + slot], outward(slot)
        across += place % ROW * 2 + step_x(direction)
        down += place // ROW * 2 + step_y(direction)
        crossings.left[crossing] = open_ground_cost(across, down, estimate) >> 1
    else:
        row = crossings.heap_row[crossing]
    crossings.label[crossing] = progress.floor[0] + cost
    crossings.via[crossing] = via
    _sift_up(graph, row, _key(graph, crossing, cost))


@helper
def _raise_weight(graph: ChunkGraph) -> None:
    progress, crossings = graph.progress, graph.crossings
    progress.weight[0] += _WEIGHT_STEP
    for row in range(1, progress.open_count[0] + 1):
        crossing = crossings.heap[row] & _CROSSING_MASK
        _sift_up(graph, row, _key(graph, crossing, crossings.label[crossing] - progress.floor[0]))


@helper
def _begin(grid: AnyGrid, graph: ChunkGraph, origin: int, x: int, y: int, estimate: int) -> None:
    """Open the gates that lead to the origin, for a search that heads for (x, y)."""
    progress = graph.progress
    if progress.floor[0] <= _LOWEST_FLOOR:
        progress.floor[0] = 0
        for crossing in range(len(graph.crossings.label)):
            graph.crossings.label[crossing] = 0
    progress.floor[0] -= _FLOOR_STEP
    progress.origin[0] = origin
    progress.has_origin_field[0] = progress.open_count[0] = progress.gate_cost[0] = 0
    progress.gate[0] = -1
    progress.weight[0] = _FIRST_WEIGHT
    progress.work[0] = _WORK_TO_BEGIN
    chunk, place, across = chunk_at(grid, graph, origin), place_at(grid, origin), progress.across[0]
    refresh(grid, graph, chunk)
    corner_x, corner_y = 2 * (chunk % across * CHUNK_SIDE - 1 - x), 2 * (chunk // across * CHUNK_SIDE - 1 - y)
    for slot in range(SLOTS):
        gate = chunk * SLOTS + slot
        cost = field_cost(graph, chunk, gate, place) if graph.gate_places[gate] else -1
        if cost >= 0:
            crossing = _crossing(across, chunk, slot)
            _open(graph, crossing, gate << SLOT_BITS | slot, cost + grid.cost[origin], corner_x, corner_y, estimate)


@helper
def _visit_next(grid: AnyGrid, graph: ChunkGraph, x: int, y: int, estimate: int) -> int:
    """Go through the best open crossing, open the gates beyond it, and return their chunk."""
    _close_best(graph)
    progress = graph.progress
    gate, so_far, floor, across = progress.gate[0], progress.gate_cost[0], progress.floor[0], progress.across[0]
    chunk = gate >> SLOT_BITS
    refresh(grid, graph, chunk)
    corner_x, corner_y = 2 * (chunk % across * CHUNK_SIDE - 1 - x), 2 * (chunk // across * CHUNK_SIDE - 1 - y)
    for edge in range(gate * SLOTS + 1, gate * SLOTS + 1 + graph.edges[gate * SLOTS]):
        slot, cost = graph.edges[edge] & SLOTS - 1, so_far + (graph.edges[edge] >> SLOT_BITS)
        crossing = _crossing(across, chunk, slot)
        if floor + cost < graph.crossings.label[crossing]:
            _open(graph, crossing, gate << SLOT_BITS | slot, cost, corner_x, corner_y, estimate)
    return chunk


@helper
def begin_spread(grid: AnyGrid, graph: ChunkGraph, origin: int) -> int:
    """Start to spread from a tile, and return its chunk."""
    _begin(grid, graph, origin, 0, 0, 0)
    return chunk_at(grid, graph, origin)


@helper
def spread(grid: AnyGrid, graph: ChunkGraph, limit: int) -> int:
    """Enter a chunk by the nearest gate that is left and costs less than `limit`, or return NO_CHUNK."""
    if not graph.progress.open_count[0] or graph.crossings.heap[1] >> _CROSSING_BITS >= limit:
        return NO_CHUNK
    return _visit_next(grid, graph, 0, 0, 0)


@helper
def cost_from(grid: AnyGrid, graph: ChunkGraph, tile: int) -> int:
    """The cost from a tile of the chunk that was just entered back to the origin, by that entrance; or -1."""
    progress = graph.progress
    field, chunk = progress.gate[0], chunk_at(grid, graph, tile)
    if field < 0:
        field = len(graph.gate_places)
        if chunk != chunk_at(grid, graph, progress.origin[0]) or not grid.cost[progress.origin[0]]:
            return -1
        if not progress.has_origin_field[0]:
            progress.has_origin_field[0] = 1
            progress.work[0] += 2 * _WORK_TO_BEGIN
            fill_field(graph, chunk, field, place_at(grid, progress.origin[0]))
    elif chunk != field >> SLOT_BITS:
        return -1
    cost = field_cost(graph, chunk, field, place_at(grid, tile))
    return cost + progress.gate_cost[0] if cost >= 0 else -1


@inlined
def work_done(graph: ChunkGraph) -> int:
    return graph.progress.work[0]


@helper
def find_route(
    grid: AnyGrid, graph: ChunkGraph, start: int, goal: int, estimate: int, budget: int
) -> tuple[int, int, int]:
    """Write a path's steps to `graph.directions`. Returns the outcome, the number of steps and their cost."""
    graph.progress.work[0] = 0
    if not grid.cost[start] or not grid.cost[goal]:
        return astar.NO_PATH, 0, 0
    width, visited = grid.width[0], 0
    x, y = start % width, start // width
    distance = max(abs(goal % width - x), abs(goal // width - y))
    # On a short trip, going by way of gates would take longer to find, and be a noticeable detour.
    if distance <= _NEAR_TILES:
        greedy, allowed = estimate * _NEAR_WEIGHT >> 6, min(distance + _SPARE_VISITS, budget)
        steps, cost, visited = search_nearby(grid, graph.short_search, graph.directions, start, goal, greedy, allowed)
        if steps >= 0:
            graph.progress.work[0] = visited
            return astar.ARRIVED, steps, cost
    _begin(grid, graph, goal, x, y, estimate)
    progress, last_chunk, chunk = graph.progress, chunk_at(grid, graph, start), chunk_at(grid, graph, goal)
    progress.work[0] += visited
    best, first_gate = _FAR, -1
    patience = distance // 8 + 16
    visits_left = patience
    while True:
        if chunk == last_chunk:
            cost = cost_from(grid, graph, start)
            if 0 <= cost < best:
                best, first_gate = cost, progress.gate[0]
        if not progress.open_count[0] or graph.crossings.heap[1] >> _CROSSING_BITS >= best:
            break
        if progress.work[0] >= budget:
            return astar.UNFINISHED, 0, 0
        visits_left -= 1
        if visits_left == 0 and progress.weight[0] < _LAST_WEIGHT:
            visits_left = patience
            _raise_weight(graph)
        chunk = _visit_next(grid, graph, x, y, estimate)
    if best == _FAR:
        return astar.NO_PATH, 0, 0
    steps, cost = _write_steps(graph, last_chunk, place_at(grid, start), first_gate, place_at(grid, goal))
    steps, saved = straighten(grid, graph.directions, steps, start)
    return astar.ARRIVED, steps, cost - saved


@inlined
def _follow(graph: ChunkGraph, chunk: int, field: int, place: int, steps: int, cost: int) -> tuple[int, int]:
    direction = next_step(graph, field, place)
    while direction < ARRIVED:
        graph.directions[steps] = direction
        steps += 1
        place += place_offset(direction)
        cost += cost_onto(graph, chunk, place, direction)
        direction = next_step(graph, field, place)
    return steps, cost


@helper
def _write_steps(graph: ChunkGraph, chunk: int, place: int, gate: int, goal: int) -> tuple[int, int]:
    if gate < 0:
        return _follow(graph, chunk, len(graph.gate_places), place, 0, 0)
    directions, steps, cost = graph.directions, 0, 0
    while True:
        steps, cost = _follow(graph, chunk, gate, place, steps, cost)
        directions[steps] = outward(gate & SLOTS - 1) + FORCED * is_wide(graph, gate)
        steps += 1
        via = graph.crossings.via[_crossing(graph.progress.across[0], chunk, gate & SLOTS - 1)]
        gate, chunk = via >> SLOT_BITS, via >> 2 * SLOT_BITS
        entrance = chunk * SLOTS + (via & SLOTS - 1)
        place = graph.gate_places[entrance]
        cost += graph.costs[chunk * PLACES + place]
        if entrance == gate:
            break
    # The last leg is the goal's own way to that gate, backwards.
    total = _follow(graph, chunk, gate, goal, steps, 0)[0]
    for step in range((total - steps + 1) // 2):
        early, late = steps + step, total - 1 - step
        directions[early], directions[late] = directions[late] ^ 1, directions[early] ^ 1
    for step in range(steps, total):
        place += place_offset(directions[step])
        cost += cost_onto(graph, chunk, place, directions[step])
    return total, cost
