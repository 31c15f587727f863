"""A* for a short trip over mostly open ground, where its first choice is nearly always right.

It takes one neighbour at a time. A tile with further neighbours goes on the heap once, under the best of them, so a
step costs one push instead of eight.
"""

import numpy as np

from tickwright_simulation.grid.heap import Heap, pop, push
from tickwright_simulation.grid.steps import (
    STRAIGHT_DIRECTIONS,
    AnyGrid,
    diagonal_cost,
    open_ground_cost,
    step_x,
    step_y,
)
from tickwright_simulation.kernels.bundle import Bundle, Int8, Int32
from tickwright_simulation.kernels.declarations import helper, inlined

_NODE_BITS = 8
MOST_VISITS = (1 << _NODE_BITS) - 1
_WINDOW = 128
_NOTHING = 1 << 50


class Trail(Bundle):
    """A row for each tile that was reached, in that order."""

    across: Int32  # from the goal
    down: Int32
    cost: Int32
    steps: Int32
    parent: Int32
    direction: Int32


class ShortSearch(Bundle):
    trail: Trail
    frontier: Heap
    is_reached: Int8  # by offset from the goal, wrapped round, and all 0 between searches

    def __init__(self) -> None:
        rows = MOST_VISITS + 2
        super().__init__(
            trail=Trail.scratch(rows), frontier=Heap.scratch(rows), is_reached=np.zeros(_WINDOW * _WINDOW, np.int8)
        )


@inlined
def _spot(across: int, down: int) -> int:
    return down * _WINDOW + across & _WINDOW * _WINDOW - 1


@inlined
def _rate(grid: AnyGrid, search: ShortSearch, tile: int, across: int, down: int, estimate: int, direction: int) -> int:
    """The expected cost by way of a step, above its direction. There's no branch, since none could be predicted."""
    x, y, width = step_x(direction), step_y(direction), grid.width[0]
    cost = grid.cost[tile + y * width + x]
    is_open = (cost != 0) & (search.is_reached[_spot(across + x, down + y)] == 0)
    if direction >= STRAIGHT_DIRECTIONS:
        is_open &= (grid.cost[tile + x] != 0) & (grid.cost[tile + y * width] != 0)
        cost = diagonal_cost(cost)
    return cost + open_ground_cost(across + x, down + y, estimate) << 3 | direction | _NOTHING * (1 - is_open)


@inlined
def _merged(pair: tuple[int, int], key: int) -> tuple[int, int]:
    return min(pair[0], key), min(pair[1], max(pair[0], key))


@inlined
def _best_two(grid: AnyGrid, search: ShortSearch, tile: int, across: int, down: int, estimate: int) -> tuple[int, int]:
    """Of the steps to tiles not yet reached. The compiler wouldn't unroll a loop."""
    pair = _rate(grid, search, tile, across, down, estimate, 0), _NOTHING
    pair = _merged(pair, _rate(grid, search, tile, across, down, estimate, 1))
    pair = _merged(pair, _rate(grid, search, tile, across, down, estimate, 2))
    pair = _merged(pair, _rate(grid, search, tile, across, down, estimate, 3))
    pair = _merged(pair, _rate(grid, search, tile, across, down, estimate, 4))
    pair = _merged(pair, _rate(grid, search, tile, across, down, estimate, 5))
    pair = _merged(pair, _rate(grid, search, tile, across, down, estimate, 6))
    return _merged(pair, _rate(grid, search, tile, across, down, estimate, 7))


@helper
def search_nearby(
    grid: AnyGrid, search: ShortSearch, directions: memoryview, start: int, goal: int, estimate: int, budget: int
) -> tuple[int, int, int]:
    """Write a path's steps to `directions`. Returns their number, or -1 if it gave up; their cost; and the visits."""
    trail, frontier, width = search.trail, search.frontier, grid.width[0]
    across = trail.across[0] = start % width - goal % width
    down = trail.down[0] = start // width - goal // width
    search.is_reached[_spot(across, down)] = 1
    frontier.keys[0] = node = last = visits = 0
    while (across or down) and visits < min(budget, MOST_VISITS):
        visits += 1
        tile, so_far = goal + down * width + across, trail.cost[node]
        best, second = _best_two(grid, search, tile, across, down, estimate)
        key = so_far + (best >> 3) << _NODE_BITS | MOST_VISITS - node
        if best >= _NOTHING or (frontier.keys[0] and frontier.keys[1] < key):
            if not frontier.keys[0]:
                break
            node = MOST_VISITS - (pop(frontier) & MOST_VISITS)
            if best < _NOTHING:
                push(frontier, key)
            across, down = trail.across[node], trail.down[node]
            continue
        if second < _NOTHING:
            push(frontier, so_far + (second >> 3) << _NODE_BITS | MOST_VISITS - node)
        x, y = step_x(best & 7), step_y(best & 7)
        across, down, cost, last = across + x, down + y, grid.cost[tile + y * width + x], last + 1
        search.is_reached[_spot(across, down)] = 1
        trail.across[last], trail.down[last] = across, down
        trail.cost[last] = so_far + (diagonal_cost(cost) if x * y else cost)
        trail.steps[last], trail.parent[last], trail.direction[last] = trail.steps[node] + 1, node, best & 7
        node = last
    for reached in range(last + 1):
        search.is_reached[_spot(trail.across[reached], trail.down[reached])] = 0
    if across or down:
        return -1, 0, visits
    for step in range(trail.steps[last] - 1, -1, -1):
        directions[step] = trail.direction[node]
        node = trail.parent[node]
    return trail.steps[last], trail.cost[last], visits
