import random

import numpy as np
import pytest

from tests.colony.support import (
    copy_of,
    grid,
    meadow,
    order,
    passable,
    pave_at_once,
    plant,
    run,
    switch_on,
    walking_ticks,
)
from tickwright_colony import searches
from tickwright_colony.kernels import astar, nearby, route_map
from tickwright_colony.kernels import constants as k
from tickwright_colony.kernels.world import Grid
from tickwright_colony.tables import scratch_search
from tickwright_simulation.stepper import Stepper


@pytest.mark.parametrize("blocked", [0.1, 0.35])
def test_exact_paths_are_shortest_and_the_games_are_nearly_so(blocked):
    chance = np.random.default_rng(3)
    cost = np.pad(np.where(chance.random((40, 70)) < blocked, 0, k.GROUND_TICKS), 1).astype(np.int8)
    cost[18:23, 33:38] = k.GROUND_TICKS
    shortest = walking_ticks(passable(cost), [(35, 20)])
    world, search = Grid(cost=cost.ravel(), width=np.array([72], np.int32)), scratch_search(cost.size)
    ratios = []
    for x, y in passable(cost).keys() - {(35, 20)}:
        exact, game = (
            astar.measure_path(world, search, 20 * 72 + 35, y * 72 + x, estimate)
            for estimate in (astar.EXACT_ESTIMATE, astar.GAME_ESTIMATE)
        )
        if (x, y) in shortest:
            assert exact[0] * 17 + exact[1] * 7 == shortest[x, y]
            ratios.append((game[0] * 17 + game[1] * 7) / shortest[x, y])
        else:
            assert exact[0] == game[0] == -1
    assert 1 <= np.mean(ratios) < 1.06


def change_at_random(colony, chooser):
    x, y = chooser.randrange(2, 40), chooser.randrange(2, 40)
    length, across = chooser.randrange(1, 25), chooser.randrange(2)
    if chooser.random() < 0.25:
        command = {"type": "demolish", "x": x, "y": y, "x2": x + 3, "y2": y + 3}
        if colony.validate(command, 1) is None:
            colony.apply(command, 1)
        return
    kind = chooser.choice(["wall", "wall", "wall", "road", "storehouse"])
    for step in range(1 if kind == "storehouse" else length):
        spot = {"x": x + step * across, "y": y + step * (1 - across)}
        if colony.validate({"type": "place", "kind": kind, **spot}, 1) is None:
            pave_at_once(colony, kind, **spot)


def test_regions_and_the_route_map_stay_right_as_walls_and_roads_change():
    colony, chooser = meadow(("storehouse", 20, 20), ("storehouse", 50, 50)), random.Random(5)
    walled_off = 0
    for round_number in range(120):
        change_at_random(colony, chooser)
        # Often the next change comes before this one is mended.
        route_map.mend_routes(colony.world, chooser.choice([0, 40, 400]))
        if round_number % 8:
            continue
        cost = passable(grid(colony, "cost"))
        start = chooser.choice(list(cost))
        reached = walking_ticks(cost, [start])
        assert {spot for spot in cost if colony.view.is_reachable(*spot, *start)} == reached.keys()
        walled_off += len(reached) < len(cost)
        route_map.mend_routes(colony.world, 10**7)
        doors = [colony.view.building(b).door for b in colony.buildings if colony.buildings.kind(b).stores]
        expected = np.zeros((64, 64), int)
        for (x, y), ticks in walking_ticks(cost, doors, inward=True).items():
            expected[y, x] = max(route_map.AT_STOREHOUSE - ticks, 0)
        assert (colony.state["routes"]["nearness"].reshape(64, 64) == expected).all()
    assert walled_off > 3


def test_the_nearest_storehouse_is_the_nearest_on_foot_and_takes_no_search():
    colony = meadow(("storehouse", 14, 8, {"bread": 9}), ("storehouse", 8, 30, {"bread": 9}), diagnostics=True)
    for y in range(2, 40):
        pave_at_once(colony, "wall", 12, y)
    route_map.mend_routes(colony.world, 10**7)
    stepper = Stepper(colony)
    assert colony.searches.building(10 * 64 + 10, nearby.FOOD) == colony.view.building_at(8, 30)
    figures = stepper.take_figures()
    assert (figures["diagnostics.buildingSearch.reused"], figures["diagnostics.pathSearch.count"]) == (1, 0)


def test_choosing_among_many_buildings_far_from_any_route_takes_one_path_search():
    houses = [("house", 100 + 4 * number, 200) for number in range(20)]
    colony = meadow(*houses, people=1, map_size=256, diagnostics=True)
    colony.state.tick = 9000
    totals = run(colony, 5)
    assert colony.view.colonist(0).home == 1
    assert totals["diagnostics.buildingSearch.count"] == totals["diagnostics.pathSearch.count"] == 1


def test_the_nearest_marked_tree_is_found_whichever_chunk_it_is_in():
    colony, chance = meadow(map_size=128), np.random.default_rng(2)
    trees = [(x, y) for x, y in chance.integers(2, 126, (12, 2)).tolist()]
    for x, y in trees:
        plant(colony, k.TREE, (y, x))
    order(colony, "fell", x=0, y=0, x2=127, y2=127)
    for x, y in chance.integers(2, 126, (300, 2)).tolist():
        offsets = {row * 128 + column: sorted((abs(column - x), abs(row - y))) for column, row in trees}
        expected = min((17 * longer + 7 * shorter, tree) for tree, (shorter, longer) in offsets.items())[1]
        assert colony.searches.marked_tree(y * 128 + x, nearby.ANYWHERE) == expected


@pytest.mark.parametrize(("walled_in", "chunks"), [(False, 9), (True, 1)])
def test_marking_a_whole_map_for_felling_makes_no_search_look_at_it_all(walled_in, chunks):
    colony = meadow(map_size=256, diagnostics=True)
    plant(colony, k.TREE, np.s_[2:-2:3, 2:-2:3])
    for x, y in ((231, 232), (233, 232), (232, 231), (232, 233)) if walled_in else ():
        pave_at_once(colony, "wall", x, y)
    order(colony, "fell", x=0, y=0, x2=255, y2=255)
    stepper = Stepper(colony)
    assert bool(colony.searches.marked_tree(232 * 256 + 232, nearby.ANYWHERE)) != walled_in
    assert stepper.take_figures()["diagnostics.fellingSearch.nodes"] == chunks * 16 * 16


def maze_walker():
    """Someone whose goal lies behind a long wall, so that the search of older history takes several ticks."""
    colony = meadow(people=1, map_size=256, diagnostics=True, switched_on=False)
    for y in range(2, 200):
        pave_at_once(colony, "wall", 100, y)
    colony.world.colonists.hunger[0] = 0
    colony.jobs.start(0, "wander", 10 * 256 + 110, 1000)
    return colony


def test_a_long_search_keeps_to_its_budget_resumes_and_arrives():
    colony, searching_ticks = maze_walker(), 0
    while colony.world.colonists.stage[0] != k.WALKING:
        nodes = run(colony, 1)["diagnostics.pathSearch.nodes"]
        assert 0 < nodes <= searches.LONG_NODES_PER_TICK + 400
        searching_ticks += 1
    assert searching_ticks > 3
    run(colony, 8000, until=lambda: colony.view.spot(colony.world.colonists.tile[0]) == (110, 10))


def test_a_snapshot_in_the_middle_of_a_search_goes_on_alike():
    colony = maze_walker()
    run(colony, 2)
    assert colony.world.colonists.stage[0] == k.SEARCHING
    copy = copy_of(colony)
    run(colony, 30)
    run(copy, 30)
    assert copy.hash() == colony.hash()


def test_a_search_that_is_under_way_when_the_graph_comes_on_ends_in_the_next_tick():
    colony = maze_walker()
    run(colony, 2)
    switch_on(colony)
    run(colony, 1)
    assert colony.world.colonists.stage[0] == k.WALKING
    run(colony, 8000, until=lambda: colony.view.spot(colony.world.colonists.tile[0]) == (110, 10))


def test_a_walker_goes_round_a_wall_that_rises_on_the_way():
    colony = meadow(people=1)
    colony.jobs.start(0, "wander", 10 * 64 + 30, 1000)
    run(colony, 40)
    for y in range(2, 20):
        pave_at_once(colony, "wall", 20, y)
    rows = set()
    run(colony, 900, until=lambda: rows.add(colony.view.colonist(0).y) or colony.view.colonist(0).x == 30)
    assert max(rows) >= 20


def test_an_unreachable_goal_is_refused_without_a_search_until_the_wall_is_gone():
    colony = meadow(people=1, diagnostics=True)
    for y in range(2, 62):
        pave_at_once(colony, "wall", 20, y)
    colony.jobs.start(0, "wander", 10 * 64 + 30, 1000)
    assert run(colony, 1)["diagnostics.pathSearch.nodes"] == 0
    assert colony.world.colonists.stage[0] == k.FAILED
    order(colony, "demolish", x=20, y=10)
    colony.jobs.start(0, "wander", 10 * 64 + 30, 1000)
    run(colony, 400, until=lambda: colony.view.colonist(0).x == 30)


def test_a_road_is_quicker():
    def ticks_to_cross(paved):
        colony = meadow(people=1)
        for x in range(11, 41) if paved else ():
            pave_at_once(colony, "road", x, 10)
        colony.jobs.start(0, "wander", 10 * 64 + 40, 1000)
        return run(colony, 900, until=lambda: colony.world.colonists.stage[0] == k.WORKING)["ticks"]

    assert (ticks_to_cross(False), ticks_to_cross(True)) == (30 * 17 + 10, 30 * 10 + 10)
