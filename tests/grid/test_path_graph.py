"""The graph's paths against the exact search, and a mended graph against a fresh one."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.grid.test_maps import steps_from
from tickwright import SimulationError
from tickwright.grid import (
    UNREACHABLE,
    FlowField,
    PathGraph,
    TileMap,
    astar,
    chunks,
    find_path,
    set_tile_cost,
    trace_graph_path,
)
from tickwright.kernels import kernel

OPEN = np.ones((3, 4), np.int8)
SEEDS = st.integers(0, 2**32)


def random_map(random):
    """Of several chunks, seldom whole ones; with noise, long walls and few kinds of ground."""
    height, width = random.integers(1, 70, 2)
    palette = random.choice([1, 2, 3, 7, 1000], random.integers(1, 4))
    costs = random.choice(palette, (height, width)) * (random.random((height, width)) >= random.choice([0, 0.1, 0.4]))
    for _ in range(random.integers(6)):
        costs[random_area(random, costs)] = random.choice([0, 0, 1])
    return costs


def random_area(random, costs):
    """A tile or a line, often on a chunk's border."""
    y, x = (
        min(random.choice([random.integers(side), random.integers(1, 4) * 16 - random.integers(1, 3)]), side - 1)
        for side in costs.shape
    )
    down, across = random.permutation([1, random.choice([1, 3, 60])])
    return np.s_[y : y + down, x : x + across]


def random_trips(random, costs, count):
    return random.integers(0, costs.shape[::-1], (count, 2, 2)).tolist()


def answer(graph, start, goal):
    path = graph.find_path(start, goal)
    return graph.work, path and (path.x.tolist(), path.y.tolist(), path.cost)


def assert_right(graph, costs, start, goal):
    path, best = graph.find_path(start, goal), find_path(costs, start, goal)
    assert (path is None) == (best is None)
    if path:
        tiles = list(zip(path.x.tolist(), path.y.tolist(), strict=True))
        assert [tiles[0], tiles[-1]] == [tuple(start), tuple(goal)]
        assert sum(steps_from(costs, *tile)[to] for tile, to in itertools.pairwise(tiles)) == path.cost >= best.cost


@settings(max_examples=50, deadline=None)
@given(SEEDS)
def test_there_is_a_path_exactly_when_the_exact_search_finds_one_and_it_can_be_walked(seed):
    random = np.random.default_rng(seed)
    costs = random_map(random)
    graph = PathGraph(costs)
    for start, goal in random_trips(random, costs, 8):
        assert_right(graph, costs, start, goal)


@settings(max_examples=30, deadline=None)
@given(SEEDS)
def test_a_mended_graph_gives_the_paths_and_counts_the_work_of_a_fresh_one(seed):
    random = np.random.default_rng(seed)
    costs = random_map(random)
    graph, (y, x) = PathGraph(costs), np.indices(costs.shape)
    graph.build()
    for edit in range(6):
        area, cost = random_area(random, costs), random.choice([0, 0, 1, 5])
        costs[area] = cost
        graph.set_costs(x[area], y[area], cost) if edit % 2 else graph.update(costs)
        for start, goal in random_trips(random, costs, 3):
            assert answer(graph, start, goal) == answer(PathGraph(costs), start, goal)
        assert_right(graph, costs, start, goal)


def test_the_estimate_follows_the_cheapest_tile_as_it_comes_and_goes():
    costs = np.random.default_rng(1).integers(5, 9, (60, 60))
    graph, trip = PathGraph(costs), ((0, 0), (59, 40))
    before = answer(graph, *trip)
    graph.set_costs(0, 59, 1)
    assert answer(graph, *trip)[0] > before[0]
    graph.update(costs)
    assert answer(graph, *trip) == before


def rooms(random):
    costs = np.ones((128, 128), np.int8)
    costs[::8] = costs[:, ::8] = 0
    for y, x in itertools.product(range(0, 128, 8), repeat=2):
        costs[y, x + random.integers(1, 8)] = costs[y + random.integers(1, 8), x] = 1
    return costs


def roads(random):
    costs = np.full((128, 128), 3)
    costs[random.integers(128, size=6)] = costs[:, random.integers(128, size=6)] = 1
    return costs


GROUNDS = {
    "open": (lambda random: np.ones((128, 128), np.int8), 1.005),
    "a few walls": (lambda random: random.random((128, 128)) > 0.1, 1.04),
    "many walls": (lambda random: random.random((128, 128)) > 0.35, 1.04),
    "rooms": (rooms, 1.05),
    "roads": (roads, 1.04),
    "rough": (lambda random: random.integers(1, 10, (128, 128)), 1.1),
}


@pytest.mark.parametrize("name", GROUNDS)
def test_paths_are_nearly_the_cheapest(name):
    (make, limit), random = GROUNDS[name], np.random.default_rng(0)
    costs = make(random)
    graph, tiles = PathGraph(costs), TileMap(costs)
    pairs = [(graph.find_path(*trip), find_path(tiles, *trip)) for trip in random_trips(random, costs, 200)]
    assert np.mean([path.cost / best.cost for path, best in pairs if best and best.cost]) < limit


def test_an_edit_mends_only_the_chunks_that_it_touches():
    graph = PathGraph(np.ones((100, 100), np.int8))
    built = graph.chunks.progress.chunks_built

    def mended(x, y, cost):
        before = built[0]
        graph.set_costs(x, y, cost)
        graph.build()
        return built[0] - before

    graph.find_path((0, 0), (40, 0))
    assert built[0] == 0
    graph.find_path((0, 0), (70, 0))
    assert built[0] == 5
    graph.build()
    assert [mended(40, 40, 0), mended(40, 40, 0), mended(47, 40, 2), mended(47, 47, 0)] == [1, 0, 2, 4]


def test_the_most_gates_and_the_longest_dearest_path_fit():
    combs = np.zeros((96, 96), np.int16)
    combs[::2] = combs[:, ::2] = 1000
    snake = np.zeros((511, 512), np.int16)
    snake[::2] = snake[1::4, -1] = snake[3::4, 0] = 1000
    assert_right(PathGraph(combs), combs, (0, 0), (94, 94))
    path = PathGraph(snake).find_path((0, 0), (0, 510))
    assert (len(path.x), path.cost) == (np.count_nonzero(snake), (np.count_nonzero(snake) - 1) * 12_000)
    assert PathGraph(np.indices((64, 64)).sum(axis=0) % 2).find_path((1, 0), (63, 62)) is None


def test_answers_stay_the_same_when_the_labels_of_searches_run_out():
    graph, trip = PathGraph(np.random.default_rng(2).integers(1, 4, (60, 60))), ((1, 1), (58, 57))
    expected = answer(graph, *trip)
    graph.chunks.progress.floor[0] = -(1 << 62) + (2 << 40)
    assert expected[1]
    assert [answer(graph, *trip) for _ in range(4)] == [expected] * 4


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda graph: PathGraph([[1, -1]]), "costs must be whole numbers from 0 to 1,000, not -1"),
        (lambda graph: PathGraph(np.ones((1, 3000), int)), "width must be a whole number from 1 to 2,048"),
        (lambda graph: graph.find_path((4, 0), (0, 0)), "start's x must be a whole number from 0 to 3"),
        (lambda graph: graph.find_path((0, 0), 5), "goal must be a pair"),
        (lambda graph: graph.find_path((0, 0), np.array(5)), "goal must be a pair"),
        (lambda graph: graph.find_path({"x": 0, "y": 1}, (0, 0)), "start must be a pair"),
        (lambda graph: graph.find_path((0, 0), (1, 1), greed=201), "greed must be"),
        (lambda graph: graph.set_costs([0, 1], [0, 3], 0), "y must be whole numbers from 0 to 2, not 3"),
        (lambda graph: graph.set_costs([0, 1], 0, [0, 0, 0]), "x has 2, costs has 3"),
        (lambda graph: graph.set_costs(0, 0, 0.5), "costs must be a whole number"),
        (lambda graph: graph.update(np.zeros((2, 4), int)), "height is 3, not 2"),
        (lambda graph: graph.update(np.zeros((4, 3), int)), r"shape is \(4, 3\) and the width is 4"),
        (lambda graph: set_tile_cost(graph, 0, 0, 1001), "cost must be from 0 to 1,000"),
        (lambda graph: set_tile_cost(graph, 4, 0, 0), "outside the map"),
        (lambda graph: chunks.ChunkGraph(2048, 2048), "not 2048 by 2048"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(call, message):
    graph = PathGraph(OPEN.ravel(), 4)
    with pytest.raises(SimulationError, match=message):
        call(graph)
    assert graph.find_path((0, 0), (3, 0)).cost == 36


@kernel
def wall_then_path(graph: PathGraph, x: int, y: int):
    set_tile_cost(graph, x, y, 0)
    return trace_graph_path(graph, 0, 0, 39, 0, 0)


@pytest.mark.slow
def test_a_kernel_edits_and_searches():
    graph = PathGraph(np.ones((2, 40), np.int8))
    assert wall_then_path(graph, 20, 0) == (40, 37 * 12 + 2 * 17)
    assert (graph.path_x[20], graph.path_y[20]) == (20, 1)
    assert wall_then_path(graph, 20, 1) == (0, UNREACHABLE)


def own_grid(costs):
    walled = np.pad(costs * 12, 1).astype(np.int8)
    grid = astar.Grid(cost=walled.ravel(), width=np.array([walled.shape[1]], np.int32))
    return walled, grid, chunks.ChunkGraph(*walled.shape[::-1])


def costs_by_spreading(grid, graph, origin, tiles, limit=1 << 40):
    found, chunk = {}, chunks.begin_spread(grid, graph, origin)
    while chunk != chunks.NO_CHUNK:
        for tile in tiles:
            if (cost := chunks.cost_from(grid, graph, tile)) >= 0:
                found[tile] = min(found.get(tile, cost), cost)
        chunk = chunks.spread(grid, graph, limit)
    return found


def test_spreading_measures_every_tile_that_can_be_reached_and_sees_changes_in_place():
    random = np.random.default_rng(3)
    walled, grid, graph = own_grid(random.random((38, 30)) > 0.3)
    walled[5, 5] = 12
    tiles = np.flatnonzero(walled)[::9].tolist()
    for _ in range(2):
        field = FlowField(walled // 12, (5, 5))
        exact = {tile: cost for tile in tiles if (cost := field.distance(tile % 32, tile // 32)) >= 0}
        found = costs_by_spreading(grid, graph, 5 * 32 + 5, tiles)
        assert len(exact) > 20
        assert found.keys() == exact.keys()
        assert all(exact[tile] <= found[tile] <= exact[tile] + 100 for tile in exact)
        walled[20] = 0
        chunks.note_changes(graph)
    whole = chunks.work_done(graph)
    assert costs_by_spreading(grid, graph, 5 * 32 + 5, tiles, 1).keys() < found.keys()
    assert chunks.work_done(graph) < whole


def test_a_route_gives_up_at_its_budget():
    walled, grid, graph = own_grid(np.ones((62, 62), int))
    walled[:55, 30] = 0
    outcome, steps, _ = chunks.find_route(grid, graph, 65, 126, 12, 1000)
    needed = chunks.work_done(graph)
    assert outcome == astar.ARRIVED
    assert 65 + sum(astar.neighbour(grid, 0, direction) for direction in graph.directions[:steps]) == 126
    assert chunks.find_route(grid, graph, 65, 126, 12, needed - 1) == (astar.UNFINISHED, 0, 0)
    assert chunks.work_done(graph) == needed - 1
