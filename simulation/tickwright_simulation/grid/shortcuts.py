"""Takes the bends out of a path that went a little out of its way to pass through gates.

Two steps at a right angle or more, such as north-east and later south-east, partly undo each other. They are replaced
by their sum, which shifts the steps between them sideways, if that way is open and cheaper.
"""

from tickwright_simulation.grid.steps import AnyGrid, neighbour, step_cost, step_x, step_y
from tickwright_simulation.kernels.declarations import helper, inlined

FORCED = 8
"""Added to the direction of a step that only a gate made the path take. No bend without such a step is tried."""

_LOOK_BACK = 24
_STAY = 8
_BLOCKED = 1 << 40
# Four bits for each offset, by rows from (-1, -1) to (1, 1).
_DIRECTION_OF_OFFSET = 0x427081635


@inlined
def _cost_of_steps(grid: AnyGrid, directions: memoryview, tile: int, first: int, low: int, high: int, last: int) -> int:
    """Of the step `first`, those from `low` up to `high`, and `last`. The first and the last may be _STAY."""
    total = 0
    for step in range(low - (first != _STAY), high + (last != _STAY)):
        direction = first if step < low else last if step == high else directions[step]
        cost = step_cost(grid, tile, direction)
        if not cost:
            return _BLOCKED
        total += cost
        tile = neighbour(grid, tile, direction)
    return total


@inlined
def _earlier_half(grid: AnyGrid, directions: memoryview, late: int, tile: int) -> tuple[int, int]:
    """The nearest step that makes a bend with step `late`, which leaves `tile`, and the tile that it leaves; or -1."""
    late_x, late_y = step_x(directions[late]), step_y(directions[late])
    for early in range(late - 1, max(late - _LOOK_BACK, 0) - 1, -1):
        direction = directions[early]
        tile = neighbour(grid, tile, direction ^ 1)
        if step_x(direction) * late_x + step_y(direction) * late_y <= 0:
            return early, tile
    return -1, tile


@inlined
def _merge(grid: AnyGrid, directions: memoryview, early: int, late: int, tile: int) -> tuple[int, int]:
    """Replace two steps, the first from `tile`, if that pays. Returns the steps up to the second, and the saving."""
    across = step_x(directions[early]) + step_x(directions[late])
    down = step_y(directions[early]) + step_y(directions[late])
    halving = int(abs(across) == 2 or abs(down) == 2)
    first = _DIRECTION_OF_OFFSET >> ((down >> halving) * 3 + (across >> halving) + 4) * 4 & 15
    last = first if halving else _STAY
    cost = _cost_of_steps(grid, directions, tile, first, early + 1, late, last)
    if cost == _BLOCKED and first != last:
        first, last = last, first
        cost = _cost_of_steps(grid, directions, tile, first, early + 1, late, last)
    saving = _cost_of_steps(grid, directions, tile, _STAY, early, late + 1, _STAY) - cost if cost != _BLOCKED else 0
    if saving <= 0:
        return late + 1, 0
    steps = early
    for step in range(early + (first == _STAY), late + (last != _STAY)):
        directions[steps] = first if step == early else last if step == late else directions[step]
        steps += 1
    return steps, saving


@helper
def straighten(grid: AnyGrid, directions: memoryview, steps: int, start: int) -> tuple[int, int]:
    """Shorten a path in place. Returns its steps now, and the cost that this saved."""
    tile, kept, saved, forced = start, 0, 0, -1
    for step in range(steps):
        if directions[step] & FORCED:
            forced = kept
        direction = directions[kept] = directions[step] & ~FORCED
        kept += 1
        if forced >= 0 and kept > 1 and direction != directions[kept - 2]:
            early, early_tile = _earlier_half(grid, directions, kept - 1, tile)
            if early > forced:
                forced = -1
            elif early >= 0:
                kept, saving = _merge(grid, directions, early, kept - 1, early_tile)
                saved += saving
        tile = neighbour(grid, tile, direction)
    return kept, saved
