"""What the switch `path_graph` changes: long searches, and choices where the straight line misleads."""

import random
from pathlib import Path

import numpy as np
import pytest

from benchmarks.maze import live, maze_town
from tests.colony.invariants import check_world
from tests.colony.support import copy_of, grid, meadow, new_colony, order, pave_at_once, plant, run, switch_on
from tickwright import Mod
from tickwright_colony import searches
from tickwright_colony.kernels import constants as k
from tickwright_colony.kernels import nearby
from tickwright_colony.seasons import DUSK_TICK
from tickwright_simulation.stepper import Stepper

SIZE = 256


def tile(x, y):
    return y * SIZE + x


def behind_a_wall(*buildings, people=1, **options):
    """People at (10, 10), and a wall just east of them that ends far to the south."""
    colony = meadow(*buildings, people=people, map_size=SIZE, **options)
    for y in range(2, 240):
        pave_at_once(colony, "wall", 12, y)
    colony.state["colonists"]["hunger"] = 0
    return colony


def note_a_detour(colony):
    colony.jobs.start(0, "wander", tile(30, 10), 10)
    run(colony, 1)
    colony.jobs.drop(0)


@pytest.mark.parametrize(("switched_on", "chosen"), [(False, (14, 8)), (True, (4, 180))])
def test_the_hungry_go_to_the_food_that_is_nearest_on_foot(switched_on, chosen):
    stores = ("storehouse", 14, 8, {"bread": 9}), ("storehouse", 4, 180, {"bread": 9})
    colony = behind_a_wall(*stores, switched_on=switched_on)
    colony.world.colonists.hunger[0] = k.HUNGRY
    run(colony, 20)
    assert colony.world.colonists.source[0] == colony.view.building_at(*chosen)


def test_a_meal_is_not_given_up_however_long_the_walk():
    colony = behind_a_wall(("storehouse", 250, 230, {"bread": 9}))
    for y in range(10, 254):
        pave_at_once(colony, "wall", 14, y)
    colony.world.colonists.hunger[0] = k.HUNGRY
    run(colony, 20)
    assert colony.world.colonists.job[0] == k.EAT
    assert colony.world.colonists.time_left[0] > k.FATAL_HUNGER - k.HUNGRY


def test_work_and_trees_behind_a_long_wall_wait_for_a_far_look():
    colony = behind_a_wall(("quarry", 14, 8))
    plant(colony, k.TREE, (12, 14))
    order(colony, "fell", x=14, y=12, x2=14, y2=12)
    here, quarry, quarrying = tile(10, 10), colony.view.building_at(14, 8), colony.works.numbers["quarry"]

    def found(reach):
        return colony.searches.building(here, nearby.WORK, quarrying, reach), colony.searches.marked_tree(here, reach)

    assert found(nearby.NEAR) == (quarry, tile(14, 12))
    note_a_detour(colony)
    assert found(nearby.NEAR) == (0, 0)
    assert found(nearby.NEAR_OR_NEGLECTED) == (0, tile(14, 12))
    colony.world.buildings.neglect[quarry] = nearby.NEGLECTED
    assert found(nearby.NEAR_OR_NEGLECTED) == (quarry, tile(14, 12))
    plant(colony, k.TREE, (40, 5))
    order(colony, "fell", x=5, y=40, x2=5, y2=40)
    assert found(nearby.NEAR) == (0, tile(5, 40))


def test_people_who_stay_idle_walk_farther_to_work():
    colony = behind_a_wall(("quarry", 14, 8), ("quarry", 4, 230))
    note_a_detour(colony)
    here, quarrying, strolls = tile(10, 10), colony.works.numbers["quarry"], 0
    while not (found := colony.searches.building(here, nearby.WORK, quarrying)) and strolls < 9:
        colony.jobs.start(0, "wander", here, 10)
        run(colony, 1)
        strolls += 1
    assert (found, strolls) == (colony.view.building_at(4, 230), 2)


def test_nobody_reserves_a_meal_that_they_would_not_live_to_reach():
    colony = behind_a_wall(("storehouse", 14, 8, {"bread": 9}), people=2)
    note_a_detour(colony)
    for colonist, ticks_left in enumerate((6000, 9000)):
        colony.jobs.drop(colonist)
        colony.world.colonists.hunger[colonist] = k.FATAL_HUNGER - ticks_left
    run(colony, 5)
    assert colony.state["colonists"]["job"][:2].tolist() == [k.WANDER, k.EAT]


@pytest.mark.parametrize(("limit", "stage"), [(6000, k.FAILED), (9000, k.WALKING)])
def test_work_that_would_be_given_up_on_the_way_is_given_up_at_once(limit, stage):
    colony = behind_a_wall()
    colony.jobs.start(0, "craft", tile(30, 10), 10, limit_ticks=limit)
    run(colony, 1)
    assert colony.world.colonists.stage[0] == stage


def test_a_stroll_does_not_go_round_a_long_wall():
    colony = behind_a_wall()
    colony.jobs.start(0, "wander", tile(13, 10), 100)
    run(colony, 5)
    assert (colony.world.colonists.stage[0], colony.world.colonists.tile[0]) == (k.WORKING, tile(10, 10))


def test_whoever_would_walk_all_night_sleeps_on_the_spot_and_later_takes_a_nearer_bed():
    colony = behind_a_wall(("house", 14, 8), ("house", 4, 60))
    colony.state.tick = DUSK_TICK
    run(colony, 20)
    assert (colony.world.colonists.stage[0], colony.world.colonists.home[0]) == (k.SLEEPING, 0)
    check_world(colony)
    colony.jobs.drop(0)
    run(colony, 20)
    assert colony.world.colonists.home[0] == colony.view.building_at(4, 60)


@pytest.mark.parametrize(("switched_on", "deaths"), [(False, 1), (True, 0)])
def test_the_famished_get_up_for_food_that_comes_in_the_night(switched_on, deaths):
    colony = meadow(("storehouse", 14, 8), people=1, switched_on=switched_on)
    colony.state.tick = DUSK_TICK
    colony.world.colonists.hunger[0] = k.FATAL_HUNGER - 1000
    run(colony, 20)
    assert colony.world.colonists.stage[0] == k.SLEEPING
    colony.buildings.make(colony.view.building_at(14, 8), k.BREAD, 9)
    run(colony, 1000)
    assert colony.world.town.deaths[0] == deaths


def test_the_graph_takes_over_the_searches_that_are_under_way_when_it_is_switched_on():
    colony = behind_a_wall(people=20, switched_on=False)
    for colonist in range(20):
        colony.jobs.start(colonist, "wander", tile(250, 10), 10)
    run(colony, 2)
    assert set(colony.state["colonists"]["stage"][:20].tolist()) >= {k.QUEUED, k.SEARCHING}
    switch_on(colony)
    run(colony, 30)
    assert set(colony.state["colonists"]["stage"][:20].tolist()) == {k.WALKING}
    assert colony.world.path_totals.chunks_with_detours[0] == 2


def test_long_searches_keep_to_their_budget_on_average_and_hold_up_no_short_one():
    colony = behind_a_wall(people=40, diagnostics=True)
    for colonist in range(1, 40):
        colony.jobs.start(colonist, "wander", tile(30, 10), 10)
    long_work = 0
    for ticks in range(1, 100):
        colony.jobs.start(0, "wander", tile(5, 20), 10)
        before = colony.state["colonists"]["stage"][1:40].copy()
        nodes = run(colony, 1)["diagnostics.pathSearch.nodes"]
        long_work += 0 if (before == k.ROUTING).any() else nodes
        assert long_work <= (ticks + 1) * searches.LONG_NODES_PER_TICK
        if ticks > 3:
            assert colony.world.colonists.stage[0] == k.WALKING
        if (before == k.WALKING).all():
            break
    assert 5 < ticks < 99


def small_maze():
    return maze_town(180, "winding", 700, 1, has_graph=True)[0]


def change_walls(colony, chooser):
    x, y = (SIZE // 2 + chooser.randrange(-32, 32) for _ in "xy")
    for command in ({"type": "demolish"}, {"type": "place", "kind": chooser.choice(["wall", "wall", "road"])}):
        if colony.validate({**command, "x": x, "y": y}, 1) is None:
            if "kind" in command:
                pave_at_once(colony, command["kind"], x, y)
            elif grid(colony, "paving")[y, x]:
                order(colony, "demolish", x=x, y=y)
            return


def hashes_while_walls_change(colony, seed, ticks):
    stepper, chooser, hashes = Stepper(colony), random.Random(seed), []
    for _ in range(ticks):
        change_walls(colony, chooser)
        hashes.append(stepper.step())
    return hashes


def test_a_cold_graph_and_one_from_an_abandoned_future_give_the_ticks_of_a_warm_one():
    warm = small_maze()
    hashes_while_walls_change(warm, 1, 300)
    cold, rewound, past = copy_of(warm, colonists=180), copy_of(warm, colonists=180), warm.snapshot()
    hashes_while_walls_change(rewound, 2, 300)
    rewound.restore(past)
    assert cold.world.graph.progress.chunks_built[0] == 0 < rewound.world.graph.progress.chunks_built[0]
    expected = hashes_while_walls_change(warm, 3, 400)
    assert hashes_while_walls_change(cold, 3, 400) == hashes_while_walls_change(rewound, 3, 400) == expected
    assert warm.world.path_totals.chunks_with_detours[0] > 3


def test_a_mod_may_write_costs_without_reporting_them():
    def path_through_town(colony):
        doors = [colony.world.buildings.door[house] for house in (1, len(colony.buildings) - 1)]
        colony.colonists.move(np.array([0]), doors[0])
        colony.jobs.start(0, "wander", doors[1], 10)
        colony.searches.route_walkers()
        return colony.state["paths"]["directions"][0].tolist()

    mod = Mod("mud", "1", lambda colony: None, Path(__file__))
    colony = new_colony(mod, colonists=354)
    dry = path_through_town(colony)
    cost = grid(colony, "cost")
    cost[cost == colony.kinds["road"].step_ticks] = 100
    copy = copy_of(colony, mod, colonists=354)
    assert dry != path_through_town(colony) == path_through_town(copy)
    assert copy.world.graph.progress.chunks_built[0]


@pytest.mark.slow
def test_a_town_in_a_maze_keeps_working_only_with_the_graph():
    old, new = (live(maze_town(3540, "winding", 13_000, 3, has_graph=on)[0], 3000) for on in (False, True))
    assert old["idle_share"] > 0.4
    assert new["idle_share"] < 0.05
    assert new["jobs_per_colonist_day"] > 1.3 * old["jobs_per_colonist_day"]
