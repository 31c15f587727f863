"""A map as a graph: square chunks, gates in the borders between them, and each tile's way to its chunk's gates.

What is known of a chunk follows from its own tiles and the ring of tiles round it. The graph keeps a copy of those,
and works a chunk out anew when a search comes to it and finds that the map differs. So no answer depends on what was
built when.

A *place* is a tile's number within that copy. A gate's number is `chunk * SLOTS + slot`.
"""

import numpy as np

from tickwright_proto.errors import SimulationError
from tickwright_simulation.grid.arguments import checked_integer
from tickwright_simulation.grid.astar import TILE_MASK
from tickwright_simulation.grid.short_search import ShortSearch
from tickwright_simulation.grid.steps import STRAIGHT_DIRECTIONS, AnyGrid, diagonal_cost, step_x, step_y
from tickwright_simulation.kernels.bundle import Bundle, Int8, Int16, Int32, Int64, UInt8
from tickwright_simulation.kernels.declarations import helper, inlined

CHUNK_SIDE = 16
ROW = CHUNK_SIDE + 2
PLACES = ROW * ROW

# A side has at most one gate for every two tiles. The slots are those of the left, top, right and bottom sides.
SLOTS_PER_SIDE = CHUNK_SIDE // 2
SLOT_BITS = 5
SLOTS = 1 << SLOT_BITS
OPPOSITE = SLOTS // 2
"""`slot ^ OPPOSITE` is the same gate's slot in the chunk beyond."""
_TILES_PER_GATE = 8

# A field has four bits for each place: the direction of the next step, or one of these.
ARRIVED = 8
NO_WAY = 15
_FIELD_BYTES = PLACES // 2
_UNREACHED = (1 << 30) + NO_WAY
_QUEUE_MASK = 511


class Crossings(Bundle):
    """A search's working space, with a row for each pair of gates that face each other."""

    label: Int64
    left: Int32  # the estimate of the rest of the way
    via: Int32
    heap_row: Int32
    heap: Int64


class Flood(Bundle):
    """Working space for one field."""

    label: Int32  # the cost of a place's way, above the field's four bits
    is_queued: Int8
    queue: Int16


class Progress(Bundle):
    """One row."""

    across: Int64  # chunks in a row of the map
    version: Int64
    chunks_built: Int64
    # The rest is about the latest search.
    floor: Int64
    origin: Int64
    has_origin_field: Int64
    weight: Int64
    open_count: Int64
    gate: Int64
    gate_cost: Int64
    work: Int64


class ChunkGraph(Bundle):
    """The graph of a `Grid` of this size, border included. It is a cache, and starts empty."""

    progress: Progress
    checked: Int64  # for each chunk, the version at which it was last compared with the map
    costs: Int16  # for each chunk, by place
    gate_places: Int16  # 0 in a slot that has no gate
    edges: Int32  # for each gate: how many, then for each gate that leads to it the cost above that one's slot
    fields: UInt8  # for each gate, and lastly for a search's origin
    crossings: Crossings
    flood: Flood
    short_search: ShortSearch
    directions: Int8

    def __init__(self, width: int, height: int) -> None:
        width = checked_integer(width, "A graph's width", 0, TILE_MASK)
        height = checked_integer(height, "A graph's height", 0, TILE_MASK)
        across, down = -(-width // CHUNK_SIDE), -(-height // CHUNK_SIDE)
        if width * height > TILE_MASK + 1 or max(width, height) > 4096:
            raise SimulationError(
                f"A graph can have 4,096 tiles a side and {TILE_MASK + 1:,} in all, not {width} by {height}."
            )
        chunks = across * down
        super().__init__(
            progress=Progress.scratch(1),
            checked=np.zeros(chunks, np.int64),
            costs=np.zeros(chunks * PLACES, np.int16),
            gate_places=np.zeros(chunks * SLOTS, np.int16),
            edges=np.zeros(chunks * SLOTS * SLOTS, np.int32),
            fields=np.zeros((chunks * SLOTS + 1) * _FIELD_BYTES, np.uint8),
            crossings=Crossings.scratch(chunks * OPPOSITE + 1),
            flood=Flood.scratch(_QUEUE_MASK + 1),
            short_search=ShortSearch(),
            directions=np.zeros(width * height + PLACES, np.int8),
        )
        self.progress.across[0] = across
        self.progress.version[0] = 1


@inlined
def note_changes(graph: ChunkGraph) -> None:
    """Say that any costs may have changed. It takes constant time."""
    graph.progress.version[0] += 1


@helper
def note_change(grid: AnyGrid, graph: ChunkGraph, tile: int) -> None:
    """Say that one tile's cost has changed."""
    width = grid.width[0]
    x, y = tile % width, tile // width
    for row in range(max(y - 1, 0) // CHUNK_SIDE, min(y + 1, len(grid.cost) // width - 1) // CHUNK_SIDE + 1):
        for column in range(max(x - 1, 0) // CHUNK_SIDE, min(x + 1, width - 1) // CHUNK_SIDE + 1):
            graph.checked[row * graph.progress.across[0] + column] = 0


@inlined
def chunk_at(grid: AnyGrid, graph: ChunkGraph, tile: int) -> int:
    width = grid.width[0]
    return tile // width // CHUNK_SIDE * graph.progress.across[0] + tile % width // CHUNK_SIDE


@inlined
def place_at(grid: AnyGrid, tile: int) -> int:
    width = grid.width[0]
    return (tile // width % CHUNK_SIDE + 1) * ROW + tile % width % CHUNK_SIDE + 1


@inlined
def place_offset(direction: int) -> int:
    return step_y(direction) * ROW + step_x(direction)


@inlined
def outward(slot: int) -> int:
    """The direction of the step out through a gate."""
    return 0x2031 >> slot // SLOTS_PER_SIDE * 4 & 3


@inlined
def is_wide(graph: ChunkGraph, gate: int) -> bool:
    """Whether the border can also be crossed right beside a gate."""
    out = place_offset(outward(gate & SLOTS - 1))
    along = ROW if abs(out) == 1 else 1
    here, costs = (gate >> SLOT_BITS) * PLACES + graph.gate_places[gate], graph.costs
    return costs[here - along] * costs[here - along + out] + costs[here + along] * costs[here + along + out] != 0


@inlined
def next_step(graph: ChunkGraph, field: int, place: int) -> int:
    return graph.fields[field * _FIELD_BYTES + (place >> 1)] >> (place & 1) * 4 & 15


@inlined
def cost_onto(graph: ChunkGraph, chunk: int, place: int, direction: int) -> int:
    cost = graph.costs[chunk * PLACES + place]
    return cost if direction < STRAIGHT_DIRECTIONS else diagonal_cost(cost)


@inlined
def refresh(grid: AnyGrid, graph: ChunkGraph, chunk: int) -> None:
    """Bring a chunk up to date."""
    if graph.checked[chunk] != graph.progress.version[0]:
        _compare_and_build(grid, graph, chunk)


@helper
def build_all(grid: AnyGrid, graph: ChunkGraph) -> None:
    for chunk in range(len(graph.checked)):
        refresh(grid, graph, chunk)


@helper
def _compare_and_build(grid: AnyGrid, graph: ChunkGraph, chunk: int) -> None:
    width, across = grid.width[0], graph.progress.across[0]
    left, top = chunk % across * CHUNK_SIDE - 1, chunk // across * CHUNK_SIDE - 1
    first_x, first_y, last_y = max(left, 0), max(top, 0), min(top + ROW, len(grid.cost) // width)
    count = min(left + ROW, width) - first_x
    differences = 0
    for y in range(first_y, last_y):
        tile, copy = y * width + first_x, chunk * PLACES + (y - top) * ROW + first_x - left
        for x in range(count):
            differences |= grid.cost[tile + x] ^ graph.costs[copy + x]
    if differences:
        for y in range(first_y, last_y):
            tile, copy = y * width + first_x, chunk * PLACES + (y - top) * ROW + first_x - left
            for x in range(count):
                graph.costs[copy + x] = grid.cost[tile + x]
        _build(graph, chunk)
    graph.checked[chunk] = graph.progress.version[0]


@helper
def _build(graph: ChunkGraph, chunk: int) -> None:
    first = chunk * SLOTS
    for side in range(0, SLOTS, SLOTS_PER_SIDE):
        _choose_gates(graph, chunk, side)
    for gate in range(first, first + SLOTS):
        if not graph.gate_places[gate]:
            continue
        fill_field(graph, chunk, gate, graph.gate_places[gate])
        count = 0
        for other in range(first, first + SLOTS):
            place = graph.gate_places[other]
            label = graph.flood.label[place]
            if other != gate and label & 15 != NO_WAY:
                count += 1
                cost = (label >> 4) + graph.costs[chunk * PLACES + place]
                graph.edges[gate * SLOTS + count] = cost << SLOT_BITS | other - first
        graph.edges[gate * SLOTS] = count
    graph.progress.chunks_built[0] += 1


@helper
def _choose_gates(graph: ChunkGraph, chunk: int, side: int) -> None:
    """Cut each open stretch of a border into equal pieces, and put a gate on the cheapest crossing of each.

    The chunks on both sides read the same two lines of tiles, so they choose alike.
    """
    out = place_offset(outward(side))
    along = ROW if abs(out) == 1 else 1
    corner = ROW + 1 + max(out, 0) * (CHUNK_SIDE - 1)
    inside = chunk * PLACES + corner
    gate = chunk * SLOTS + side
    for unused in range(gate, gate + SLOTS_PER_SIDE):
        graph.gate_places[unused] = 0
    begun = 0
    for end in range(CHUNK_SIDE + 1):
        if end < CHUNK_SIDE and graph.costs[inside + end * along] and graph.costs[inside + end * along + out]:
            continue
        length = end - begun
        pieces = (length + _TILES_PER_GATE - 1) // _TILES_PER_GATE
        for piece in range(pieces):
            low, high = begun + length * piece // pieces, begun + length * (piece + 1) // pieces
            best = 1 << 40
            for offset in range(low, high):
                cost = graph.costs[inside + offset * along] + graph.costs[inside + offset * along + out]
                best = min(best, cost << 8 | abs(2 * offset + 1 - low - high) << 4 | offset)
            graph.gate_places[gate] = corner + (best & 15) * along
            gate += 1
        begun = end + 1


@inlined
def _offer(flood: Flood, place: int, label: int, tail: int) -> int:
    if label | 15 < flood.label[place]:
        flood.label[place] = label
        if not flood.is_queued[place]:
            flood.is_queued[place] = 1
            flood.queue[tail & _QUEUE_MASK] = place
            return tail + 1
    return tail


@helper
def fill_field(graph: ChunkGraph, chunk: int, field: int, goal: int) -> None:
    """Find every tile's cheapest way to a place, within the chunk. On so few tiles a queue is quicker than a heap."""
    flood, costs = graph.flood, chunk * PLACES
    labels = flood.label
    for place in range(PLACES):
        labels[place] = _UNREACHED if graph.costs[costs + place] else NO_WAY
    for along in range(ROW):
        labels[along] = labels[PLACES - 1 - along] = labels[along * ROW] = labels[along * ROW + ROW - 1] = NO_WAY
    labels[goal] = ARRIVED
    flood.queue[0] = goal
    head, tail = 0, 1
    while head < tail:
        place = flood.queue[head & _QUEUE_MASK]
        head += 1
        flood.is_queued[place] = 0
        so_far, cost = labels[place] & ~15, graph.costs[costs + place]
        straight, diagonal = so_far + (cost << 4), so_far + (diagonal_cost(cost) << 4)
        west, east = labels[place - 1] != NO_WAY, labels[place + 1] != NO_WAY
        north, south = labels[place - ROW] != NO_WAY, labels[place + ROW] != NO_WAY
        # Each neighbour is offered the direction that leads from it to here.
        tail = _offer(flood, place - 1, straight, tail)
        tail = _offer(flood, place + 1, straight | 1, tail)
        tail = _offer(flood, place - ROW, straight | 2, tail)
        tail = _offer(flood, place + ROW, straight | 3, tail)
        tail = _offer(flood, place - ROW - 1, diagonal | 4 if north & west else _UNREACHED, tail)
        tail = _offer(flood, place + ROW + 1, diagonal | 5 if south & east else _UNREACHED, tail)
        tail = _offer(flood, place + ROW - 1, diagonal | 6 if south & west else _UNREACHED, tail)
        tail = _offer(flood, place - ROW + 1, diagonal | 7 if north & east else _UNREACHED, tail)
    for pair in range(_FIELD_BYTES):
        graph.fields[field * _FIELD_BYTES + pair] = labels[2 * pair] & 15 | (labels[2 * pair + 1] & 15) << 4


@helper
def field_cost(graph: ChunkGraph, chunk: int, field: int, place: int) -> int:
    """The cost of following a field from a place to its end, or -1 if there is no way."""
    total = 0
    direction = next_step(graph, field, place)
    while direction < ARRIVED:
        place += place_offset(direction)
        total += cost_onto(graph, chunk, place, direction)
        direction = next_step(graph, field, place)
    return total if direction == ARRIVED else -1
