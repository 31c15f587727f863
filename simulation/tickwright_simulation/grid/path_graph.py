"""Quick, nearly cheapest paths on a map that may change."""

import numpy as np
from numpy.typing import ArrayLike

from tickwright_proto.errors import SimulationError
from tickwright_simulation.grid.arguments import INT64_MAX, checked_integer, checked_integers, common_shape, whole
from tickwright_simulation.grid.astar import ARRIVED
from tickwright_simulation.grid.chunk_graph import ChunkGraph, build_all, note_change
from tickwright_simulation.grid.chunk_search import find_route
from tickwright_simulation.grid.paths import MAX_GREED, Path
from tickwright_simulation.grid.steps import step_x, step_y
from tickwright_simulation.grid.tile_map import (
    MAX_TILE_COST,
    STRAIGHT_STEP,
    UNREACHABLE,
    BorderedGrid,
    bordered,
    checked_costs,
    checked_tile,
    tile_at,
)
from tickwright_simulation.kernels.bundle import Bundle, Int16, Int32
from tickwright_simulation.kernels.declarations import helper, kernel


class PathGraph(Bundle):
    """A copy of a map's costs, indexed [y, x] or flat with a `width`, and a graph of it. 0 is a wall.

    Its answers depend on the costs alone, never on the edits or searches that came before.
    """

    grid: BorderedGrid
    tiles_by_cost: Int32
    chunks: ChunkGraph
    path_x: Int16
    path_y: Int16

    def __init__(self, costs: ArrayLike, width: int | None = None) -> None:
        array = checked_costs(costs, width)
        self.height, self.width = array.shape
        grid, chunks = bordered(array), ChunkGraph(self.width + 2, self.height + 2)
        super().__init__(
            grid=grid,
            tiles_by_cost=np.bincount(array.ravel().astype(np.int16), minlength=MAX_TILE_COST + 1).astype(np.int32),
            chunks=chunks,
            path_x=np.zeros(len(chunks.directions), np.int16),
            path_y=np.zeros(len(chunks.directions), np.int16),
        )

    @property
    def work(self) -> int:
        """What the latest search cost, in about the time of one visited tile. It is the same on every machine."""
        return self.chunks.progress.work[0]

    def find_path(self, start: ArrayLike, goal: ArrayLike, *, greed: int = 0) -> Path | None:
        """A path between two tiles, each (x, y), or None if there is none."""
        ends = (*checked_tile(self, start, "start"), *checked_tile(self, goal, "goal"))
        length, cost = _trace(self, *ends, checked_integer(greed, "The greed", 0, MAX_GREED))
        if not length:
            return None
        return Path(np.array(self.path_x[:length], np.int32), np.array(self.path_y[:length], np.int32), cost)

    def set_costs(self, x: ArrayLike, y: ArrayLike, costs: ArrayLike) -> None:
        """Change tiles. Each argument is one number or an array; of two costs for one tile, the later counts."""
        arrays = {
            "x": checked_integers(x, "A tile's x", 0, self.width - 1),
            "y": checked_integers(y, "A tile's y", 0, self.height - 1),
            "costs": checked_integers(costs, "A map's costs", 0, MAX_TILE_COST),
        }
        shape = common_shape(**arrays)
        edits = {name: np.broadcast_to(array, shape).astype(np.int32).ravel() for name, array in arrays.items()}
        _edit(self, _Edits(**edits))

    def update(self, costs: ArrayLike) -> None:
        """Take the whole map anew. What was built is kept wherever the costs are the same."""
        array = checked_costs(costs, self.width)
        if len(array) != self.height:
            raise SimulationError(f"The map's height is {self.height}, not {len(array)}.")
        known = np.asarray(self.grid.cost).reshape(self.height + 2, -1)[1:-1, 1:-1]
        y, x = np.divmod(np.flatnonzero(known != array.astype(np.int16) * STRAIGHT_STEP), self.width)
        self.set_costs(x, y, array[y, x])

    def build(self) -> None:
        """Build or mend all of the graph now. Otherwise each search does so for the parts that it comes to."""
        _build(self)


class _Edits(Bundle):
    x: Int32
    y: Int32
    costs: Int32


@helper
def set_tile_cost(graph: PathGraph, x: int, y: int, cost: int) -> None:
    if not 0 <= whole(cost) <= MAX_TILE_COST:
        raise SimulationError("A tile's cost must be from 0 to 1,000.")
    grid, tile = graph.grid, tile_at(graph, x, y)
    graph.tiles_by_cost[grid.cost[tile] // STRAIGHT_STEP] -= 1
    graph.tiles_by_cost[whole(cost)] += 1
    grid.cost[tile] = whole(cost) * STRAIGHT_STEP
    note_change(grid, graph.chunks, tile)
    cheapest = min(grid.cheapest[0] // STRAIGHT_STEP, whole(cost) if cost else MAX_TILE_COST)
    while cheapest < MAX_TILE_COST and not graph.tiles_by_cost[cheapest]:
        cheapest += 1
    grid.cheapest[0] = cheapest * STRAIGHT_STEP


@helper
def trace_graph_path(
    graph: PathGraph, start_x: int, start_y: int, goal_x: int, goal_y: int, greed: int
) -> tuple[int, int]:
    """Write a path to `graph.path_x` and `graph.path_y`. Returns its tiles and its cost, or 0 and UNREACHABLE."""
    if not 0 <= whole(greed) <= MAX_GREED:
        raise SimulationError("The greed must be from 0 to 200.")
    start, goal = tile_at(graph, start_x, start_y), tile_at(graph, goal_x, goal_y)
    estimate = graph.grid.cheapest[0] * (100 + whole(greed)) // 100
    outcome, steps, cost = find_route(graph.grid, graph.chunks, start, goal, estimate, INT64_MAX)
    if outcome != ARRIVED:
        return 0, UNREACHABLE
    x, y = whole(start_x), whole(start_y)
    graph.path_x[0], graph.path_y[0] = x, y
    for step in range(steps):
        x += step_x(graph.chunks.directions[step])
        y += step_y(graph.chunks.directions[step])
        graph.path_x[step + 1], graph.path_y[step + 1] = x, y
    return steps + 1, cost


@kernel
def _trace(graph: PathGraph, start_x: int, start_y: int, goal_x: int, goal_y: int, greed: int) -> tuple[int, int]:
    return trace_graph_path(graph, start_x, start_y, goal_x, goal_y, greed)


@kernel
def _edit(graph: PathGraph, edits: _Edits) -> None:
    for edit in range(len(edits.x)):
        set_tile_cost(graph, edits.x[edit], edits.y[edit], edits.costs[edit])


@kernel
def _build(graph: PathGraph) -> None:
    build_all(graph.grid, graph.chunks)
