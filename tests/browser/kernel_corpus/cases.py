import itertools

import numpy as np

from tickwright import Dice, fixed

from . import kernels as k

EDGES = (0, 1, -1, 2, -7, 63, 64, 65, 127, 128, 255, -129, 2**16, 2**31 - 1, 2**31, -(2**31), 2**32 + 5, 2**53 + 1)
EDGES += (0x123456789ABCDEF0, 2**63 - 1, -(2**63))
PAIRS = list(itertools.product(EDGES, repeat=2))


class LoadedDice(Dice):
    def roll(self, sides):
        return 0


class MoreCells(k.Cells):
    pass


def attempt(function, *arguments, **keywords):
    try:
        return repr(function(*arguments, **keywords))
    except Exception as error:
        return f"raises {type(error).__name__}{error.args}"


def each(function, calls):
    return [f"{function.__name__}{call}: {attempt(function, *call)}" for call in calls]


def columns():
    cells = k.Cells.scratch(70)
    world = k.World(cells=cells, extra=np.zeros(69, np.int32))
    k.cells += 1
    found = [attempt(k.store, world, row, value) for row, value in enumerate(EDGES)]
    found += [attempt(k.store, world, row, 1) for row in (69, *EDGES)]
    found += [attempt(k.wide, cells, row, place) for row, place in PAIRS]
    found += [attempt(cells.first), attempt(k.shift_column, cells, -0x123456789)]
    return [*found, *(str(getattr(cells, name).tolist()) for name in cells.columns())]


def arguments(simulation):
    cells = k.Cells.scratch(1)
    values = (True, np.int8(-3), np.uint32(2**32 - 1), np.int64(2**40), np.bool_(True), 2.9, np.float32(-2.9))
    values += (k.Colour.BLUE, None, "1", (1,), cells, simulation.dice, 2**63, -(2**63) - 1, 2**64, np.uint64(2**63))
    found = [attempt(k.records, value, True) for value in (*values, 1)]
    found += [attempt(k.records, 1, value) for value in (0, 5, *values[:13])]
    found += [attempt(k.records, flag=False, n=3), attempt(k.records, 3, flag=True)]
    found += [attempt(k.records, *wrong).partition("(")[0] for wrong in ((), (1,), (1, 2, 3))]
    twin = type("Cells", (k.Bundle,), {"__annotations__": k.Cells.__annotations__}).scratch(1)
    world = k.World(cells=cells, extra=np.zeros(1, np.int32))
    return found + [attempt(k.wide, bundle, 0, 0) for bundle in (cells, twin, world, MoreCells.scratch(1), 0, cells)]


def dice(simulation):
    found = [attempt(k.roll, simulation.dice, sides) for sides in EDGES]
    return [*found, attempt(k.roll, object.__new__(LoadedDice), 6), attempt(k.roll, 6, 6), simulation.hash()]


def toolkit():
    from tickwright.grid import FlowField, PathGraph, PointIndex, find_path

    costs = (np.arange(400, dtype=np.int64).reshape(20, 20) * 7919 % 11).astype(np.int8)
    costs[0, 0] = costs[19, 19] = 1
    x, y = np.divmod(np.arange(200, dtype=np.int64) * 104_729 % 10_007, 101)
    points, path = PointIndex(x, y), find_path(costs, (0, 0), (19, 19))
    found = points.nearest_to_each(), points.nearest(x + 3, y), *points.pairs_within(x, y, 6), path.x, path.y
    graph = PathGraph(np.tile(costs.astype(np.int16) * 100, (3, 4)))
    graph.set_costs(40, np.arange(50), 0)
    far = graph.find_path((0, 0), (79, 19))
    found += far.x, far.y, far.cost, graph.work
    return [str(np.asarray(array).tolist()) for array in (*found, FlowField(costs, (0, 0)).distance(x % 20, y % 20))]


def declared_elsewhere(simulation):
    from .late import double

    adders = k.add_one, k.add_two, simulation.add_seven, k.make_adder(1)
    return [str(value) for value in (double(21), k.AT_IMPORT, *(add(10) for add in adders))]


def outcomes(simulation):
    """Lines of text, by topic."""
    small = [(n,) for n in range(-42, 42)]
    fractions = (0, 1, -3, fixed.ONE, -fixed.PI, 123_456_789, fixed.MAX, fixed.MIN + 1, 2**31)
    return {
        "arithmetic": each(k.arithmetic, PAIRS) + each(k.narrow, PAIRS),
        "division": each(k.division, PAIRS),
        "shifts": each(k.shifts, PAIRS),
        "powers": each(k.power, [*itertools.product(EDGES, (0, 1, 2, 7, 64, -1)), (1, 70_000), (-1, 70_001)]),
        "floats": each(k.floats, PAIRS),
        "columns": columns(),
        "tables": each(k.tuple_table, small) + each(k.array_tables, small),
        "exceptions": each(k.fail, small[42:52]) + each(k.recover, small[42:52]),
        "results": each(k.maybe, small[41:44]) + each(k.records, [(1, True), (2, False)]),
        "recursion": each(k.fibonacci, [(20,)]) + each(k.is_even, [(500,), (7,)]) + each(k.is_odd, [(7,)]),
        "arguments": arguments(simulation),
        "dice": dice(simulation),
        "fixed": each(k.fixed_point, itertools.product(fractions, repeat=2)),
        "toolkit": toolkit(),
        "declared elsewhere": declared_elsewhere(simulation),
    }
