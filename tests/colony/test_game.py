"""The game as players meet it."""

import random

import numpy as np
import pytest

from tests.colony.support import PLENTY, grid, meadow, new_colony, order, plant, run, small_town, stock
from tickwright_colony import ColonySettings
from tickwright_colony.colonists import ARRIVAL_TICKS
from tickwright_colony.kernels import constants as k
from tickwright_colony.seasons import DAY_TICKS, DUSK_TICK, WINTER_TICK, YEAR_TICKS
from tickwright_colony.settings import MOST_COLONISTS
from tickwright_colony_client.bot.planner import Planner
from tickwright_proto.errors import SettingsError
from tickwright_simulation.stepper import Stepper


def skip(colony, ticks):
    stepper = Stepper(colony)
    stepper.recording = False
    for _ in range(ticks):
        stepper.step()


@pytest.mark.parametrize("size", [128, 1024])
def test_a_seed_makes_one_map_with_every_kind_of_land(size):
    colony = new_colony(seed=5, map_size=size)
    assert {k.WATER, k.ROCK, k.SOIL} <= set(np.unique(colony.view.tiles("terrain")))
    assert {k.TREE, k.BUSH, k.MUSHROOM} <= set(np.unique(colony.view.tiles("plant")))
    assert colony.picture().shape == (min(size, 256), min(size, 256), 3)
    assert new_colony(seed=5).hash() == new_colony(seed=5).hash()
    assert (new_colony(seed=5).view.tiles("terrain") != new_colony(seed=2**40 + 5).view.tiles("terrain")).any()


@pytest.mark.parametrize("seed", range(8))
def test_every_start_is_in_the_morning_with_berries_trees_and_rock_in_reach(seed):
    colony = new_colony(seed=seed, map_size=64)
    summary, home = colony.view.summary(), np.s_[12:52, 12:52]
    assert (summary.population, summary.day, summary.season, summary.is_night) == (8, 1, "spring", False)
    assert min((grid(colony, "plant")[home] == kind).sum() for kind in (k.TREE, k.BUSH)) > 30
    assert (grid(colony, "terrain")[home] == k.ROCK).any()
    assert len({colony.colonists.name(colonist) for colonist in colony.colonists}) > 6


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"map_size": 100}, "multiple of 16"),
        ({"map_size": 2048}, "at most 1024"),
        ({"map_size": 64, "colonists": 46}, "room for a town of 45"),
        ({"scenario": "full-flags", "colonists": 9}, "leave them unset"),
    ],
)
def test_impossible_worlds_are_refused(settings, problem):
    with pytest.raises(SettingsError, match=problem):
        new_colony(**settings)


def test_only_diagnostics_and_verification_are_outside_the_world():
    assert vars(ColonySettings()).keys() - ColonySettings().world_values() == {"diagnostics", "yielder_search_verify"}


def test_wheat_becomes_bread_and_logs_planks_and_all_reaches_the_storehouse():
    workshops = [("farm", 20, 20), ("bakery", 16, 12), ("sawmill", 8, 12), ("lumberjack", 8, 20), ("gatherer", 12, 8)]
    colony = meadow(("storehouse", 12, 12, {"mushrooms": 250}), *workshops, ("quarry", 20, 8), people=12)
    plant(colony, k.TREE, np.s_[22:30, 3:9])
    plant(colony, k.BUSH, np.s_[4:6, 8:14])
    products = {"planks", "stone", "berries", "bread"}
    run(colony, 2 * DAY_TICKS, until=lambda: products <= stock(colony, 12, 12).keys())
    assert (grid(colony, "terrain") == k.FIELD).any()


def test_a_forester_plants_trees():
    colony = meadow(("forester", 12, 12), people=2)
    run(colony, 2000, until=lambda: ((grid(colony, "plant") == k.TREE) & (grid(colony, "growth") > 0)).any())


def test_everyone_sleeps_at_night_which_doubles_the_speed():
    colony = small_town()
    skip(colony, DUSK_TICK)
    assert colony.speed_factor() == 1
    run(colony, 2000, until=lambda: colony.speed_factor() == 2)
    people = colony.state["colonists"]
    assert (people["tile"] == colony.state["buildings"]["door"][people["home"]]).all()
    skip(colony, DAY_TICKS + 500 - colony.state.tick)
    assert not colony.view.colonists().asleep.any()
    assert colony.state["colonists"]["tiredness"].max() < 2500


@pytest.mark.parametrize(
    ("buildings", "tick", "arrivals"),
    [
        ([("storehouse", 12, 12, PLENTY), ("house", 20, 20)], 0, 2),
        ([("storehouse", 12, 12, {"bread": 19}), ("house", 20, 20)], 0, 1),
        ([("storehouse", 12, 12, PLENTY)], 0, 0),
        ([("storehouse", 12, 12, {"bread": 12}), ("house", 20, 20)], 0, 0),
        ([("storehouse", 12, 12, PLENTY), ("house", 20, 20)], WINTER_TICK, 0),
    ],
)
def test_newcomers_need_beds_food_and_no_winter_and_win_the_game(buildings, tick, arrivals):
    colony = meadow(*buildings, people=2, population_goal=3)
    colony.state.tick = tick
    assert run(colony, 2000)["colonistsArrived"] == arrivals
    assert colony.view.summary().won == bool(arrivals)


def test_winter_makes_hungry_whoever_is_not_in_bed():
    colony = meadow(("house", 9, 8), people=6)
    colony.state.tick = WINTER_TICK + DUSK_TICK
    run(colony, 100, until=lambda: colony.speed_factor() == 2)
    hunger = colony.state["colonists"]["hunger"]
    hunger[:] = 0
    run(colony, 100)
    assert sorted(hunger[:6]) == [100] * 5 + [150]


def test_a_far_errand_starves_nobody():
    colony = meadow(("storehouse", 12, 12, PLENTY), people=1, map_size=512, random_ticks_per_chunk=0)
    colony.world.colonists.hunger[0] = k.HUNGRY - 100
    order(colony, "place", kind="road", x=500, y=500)
    skip(colony, k.FATAL_HUNGER - k.HUNGRY + 200)
    assert colony.view.summary().deaths == 0
    assert stock(colony, 12, 12)["bread"] < PLENTY["bread"]


def test_the_largest_town_has_a_goal_that_it_can_reach():
    town = new_colony(colonists=35_000)
    assert len(town.colonists) < town.view.summary().goal == MOST_COLONISTS


@pytest.mark.parametrize(("switched_on", "grows"), [(False, False), (True, True)])
def test_a_town_grows_beyond_30000_only_with_its_switch(switched_on, grows):
    colony = meadow(("storehouse", 12, 12, PLENTY), ("house", 16, 20), people=1, switched_on=switched_on)
    # Counts alone stand in for the others, their beds and their food.
    colony.state.tick = ARRIVAL_TICKS // 2
    colony.colonists._spare_beds = lambda: iter([2])
    colony.world.town.population[0], colony.world.ledger.made[k.BREAD] = 30_000, 10**9
    colony.colonists.welcome_newcomers()
    assert len(colony.colonists) == 30_000 + grows


def test_renown_from_a_market_draws_more_newcomers():
    houses = [("house", x, 20) for x in (16, 20, 24)]
    colony = meadow(("storehouse", 12, 12, {**PLENTY, "bread": 250}), ("market", 16, 12), *houses, people=4)
    assert run(colony, DUSK_TICK)["colonistsArrived"] > 4 * 2


@pytest.mark.slow
def test_a_party_left_alone_starves_before_spring_and_others_can_try_again():
    colony = new_colony(map_size=64)
    skip(colony, 5 * DAY_TICKS)
    assert colony.view.alerts()[0].text == "8 colonists are starving"
    skip(colony, DAY_TICKS + DAY_TICKS // 2)
    assert (colony.view.summary().lost, colony.view.summary().deaths) == (True, 8)
    order(colony, **Planner(colony, random.Random(1)).next_command())
    assert colony.view.summary().population == 8


@pytest.mark.slow
def test_bots_bring_a_party_through_winter_and_make_it_grow():
    colony = new_colony(seed=3)
    planners = [Planner(colony, random.Random(bot)) for bot in range(2)]
    for _ in range((YEAR_TICKS + DAY_TICKS) // 400):
        # Both decide on the same state, as bots do whose orders cross on the way.
        for number, command in enumerate([planner.next_command() for planner in planners]):
            assert Stepper(colony).submit(command, 1) is None or number > 0
        skip(colony, 400)
    summary = colony.view.summary()
    assert (summary.deaths, summary.year) == (0, 2)
    assert summary.population >= 24


@pytest.mark.slow
def test_a_town_sustains_itself_through_a_year_and_keeps_busy():
    colony = small_town(colonists=45)
    first_day = run(colony, DAY_TICKS)
    assert first_day["idleTicks"] < first_day["awakeTicks"] / 4
    assert first_day["jobsDone"] > 45 * 10
    assert first_day["buildingsFinished"] > 0
    food_days = colony.view.summary().food_days
    skip(colony, YEAR_TICKS)
    assert colony.view.summary().deaths == 0
    assert colony.view.summary().food_days > food_days


@pytest.mark.parametrize(("people", "size"), [(1, 256), (354, 256), (3540, 512), (10_000, 512)])
def test_a_town_has_its_people_a_bed_for_each_and_a_fitting_map(people, size):
    colony = new_colony(colonists=people)
    assert (len(colony.colonists), np.count_nonzero(colony.state["colonists"]["home"]), colony.size) == (
        people,
        people,
        size,
    )
