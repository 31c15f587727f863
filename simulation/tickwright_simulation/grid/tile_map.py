"""A user's map of costs, in the form that searches read."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tickwright_proto.errors import SimulationError
from tickwright_simulation.grid.arguments import checked_integer, checked_integers, whole
from tickwright_simulation.grid.astar import Endpoints, Nodes, Search
from tickwright_simulation.grid.heap import Heap
from tickwright_simulation.grid.steps import DIRECTIONS
from tickwright_simulation.kernels.bundle import Bundle, Int16, Int32
from tickwright_simulation.kernels.declarations import inlined

STRAIGHT_STEP = 12
"""What a straight step onto a tile of cost 1 counts for. A diagonal one then counts for exactly 17."""
MAX_TILE_COST = 1000
MAX_SIDE = 2048
MAX_TILES = 2_000_000
UNREACHABLE = -1


class BorderedGrid(Bundle):
    """A `Grid` with wider costs, and a border of walls round the user's tiles."""

    cost: Int16
    width: Int32
    height: Int32
    cheapest: Int32


class TileMap(Bundle):
    """A copy of a map's costs, indexed [y, x] or flat with a `width`, and working space for searches. 0 is a wall."""

    grid: BorderedGrid
    search: Search
    path_x: Int16
    path_y: Int16

    def __init__(self, costs: ArrayLike, width: int | None = None) -> None:
        array = checked_costs(costs, width)
        self.height, self.width = array.shape
        rows = search_rows(self.width, self.height)
        super().__init__(
            grid=bordered(array),
            search=Search(**{part: shape.scratch(count) for part, (shape, count) in rows.items()}),
            path_x=np.zeros(array.size, np.int16),
            path_y=np.zeros(array.size, np.int16),
        )


class AnyMap(Protocol):
    """A `TileMap` or a `PathGraph`."""

    grid: BorderedGrid
    width: int
    height: int


def checked_costs(costs: ArrayLike, width: int | None) -> NDArray[Any]:
    """A user's costs, indexed [y, x]."""
    array = checked_integers(costs, "A map's costs", 0, MAX_TILE_COST)
    if width is not None:
        width = checked_integer(width, "A map's width", 1, MAX_SIDE)
        if array.ndim == 1 and len(array) % width == 0:
            array = array.reshape(-1, width)
    if array.ndim != 2 or width not in (None, array.shape[1]):
        raise SimulationError(
            "A map's costs must be indexed [y, x], or be flat with a width that divides their number, "
            f"but their shape is {array.shape} and the width is {width}."
        )
    _checked_size(array.shape[1], array.shape[0])
    return array


def bordered(costs: NDArray[Any]) -> BorderedGrid:
    height, width = costs.shape
    cost = np.zeros((height + 2, width + 2), np.int16)
    cost[1:-1, 1:-1] = costs
    cost *= STRAIGHT_STEP
    cheapest = cost.min(where=cost > 0, initial=MAX_TILE_COST * STRAIGHT_STEP)
    sizes = np.array([[width + 2], [height + 2], [cheapest]], np.int32)
    return BorderedGrid(cost=cost.ravel(), width=sizes[0], height=sizes[1], cheapest=sizes[2])


def as_tile_map(costs: TileMap | ArrayLike, width: int | None) -> TileMap:
    if not isinstance(costs, TileMap):
        return TileMap(costs, width)
    if width not in (None, costs.width):
        raise SimulationError(f"The map's width is {costs.width}, not {width}.")
    return costs


def _checked_size(width: Any, height: Any) -> tuple[int, int]:
    width = checked_integer(width, "A map's width", 1, MAX_SIDE)
    height = checked_integer(height, "A map's height", 1, MAX_SIDE)
    if width * height > MAX_TILES:
        raise SimulationError(f"A map can have {MAX_TILES:,} tiles, not {width} by {height}.")
    return width, height


def search_rows(width: Any, height: Any) -> dict[str, tuple[type[Bundle], int]]:
    """The parts of a `Search` on a map, with the rows of each."""
    width, height = _checked_size(width, height)
    # A search pushes at most once for each pair of adjacent tiles, so this frontier is never full.
    frontier = width * height * DIRECTIONS // 2 + 2 * DIRECTIONS
    return {"nodes": (Nodes, (width + 2) * (height + 2)), "frontier": (Heap, frontier), "ends": (Endpoints, 1)}


@inlined
def tile_at(tiles: AnyMap, x: int, y: int) -> int:
    """A tile's number in the bordered grid."""
    x, y = whole(x), whole(y)
    if not (0 <= x < tiles.grid.width[0] - 2 and 0 <= y < tiles.grid.height[0] - 2):
        raise SimulationError("A tile is outside the map.")
    return (y + 1) * tiles.grid.width[0] + x + 1


def checked_tile(tiles: AnyMap, tile: Any, label: str) -> tuple[int, int]:
    try:
        is_pair, x, y = len(tile) == 2, tile[0], tile[1]
    except (TypeError, LookupError):
        is_pair = False
    if not is_pair:
        raise SimulationError(f"The {label} must be a pair (x, y), not {tile!r:.40}.")
    return (
        checked_integer(x, f"The {label}'s x", 0, tiles.width - 1),
        checked_integer(y, f"The {label}'s y", 0, tiles.height - 1),
    )
