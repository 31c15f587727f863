from collections import Counter

import numpy as np
import pytest

from tests.colony.support import grid, meadow, new_colony, passable, plant, run, small_town, walking_ticks
from tickwright_colony import GOOD_NAMES, BuildingKind
from tickwright_colony.catalog import PLANT_KINDS
from tickwright_colony.kernels import constants as k
from tickwright_colony.kernels import harvest
from tickwright_colony.seasons import DAY_TICKS
from tickwright_simulation.stepper import Stepper

ROOM = 6
RADIUS = 4
DOOR = 30
GOOD_SETS = [("logs",), ("berries", "mushrooms"), ("logs", "berries", "mushrooms", "wheat")]


def flag(goods, radius=RADIUS):
    room = dict.fromkeys(goods, ROOM)
    return BuildingKind(name="flag", label="Flag", work="lumber", harvests=goods, room=room, radius=radius)


def exhaustive(colony, goods, strength):
    area = np.s_[DOOR - RADIUS : DOOR + RADIUS + 1, DOOR - RADIUS : DOOR + RADIUS + 1]
    plants, growth, claimed = (grid(colony, column)[area] for column in ("plant", "growth", "claimed"))
    distances = walking_ticks(passable(grid(colony, "cost")[area]), [(RADIUS, RADIUS)])
    candidates = {}
    for (x, y), ticks in sorted(distances.items(), key=lambda item: (item[1], item[0][1], item[0][0])):
        kind = PLANT_KINDS[plants[y, x]]
        if kind.crop and growth[y, x] == k.RIPE and not claimed[y, x] and GOOD_NAMES[kind.good] in goods:
            tile = (DOOR - RADIUS + y) * colony.size + DOOR - RADIUS + x
            candidates.setdefault(kind.good, []).append((ticks, tile, kind.crop))
    table = colony.state["buildings"]
    for good, (nearest, *others) in sorted(candidates.items()):
        load = min(strength, nearest[2], ROOM - table["stock"][1, good] - table["incoming"][1, good])
        if load > 0:
            return (k.FOUND, nearest[1], load), bool(others) and others[0][0] == nearest[0]
    return (k.NO_ROOM if candidates else k.OUT_OF_RANGE, 0, 0), False


def goods_with_room(colony, goods):
    taken = colony.state["buildings"]["stock"][1] + colony.state["buildings"]["incoming"][1]
    return sum(taken[GOOD_NAMES.index(good)] < ROOM for good in goods)


def scatter(colony, chance):
    """Beyond the work area too, where nothing may count."""
    around, shape = np.s_[DOOR - 6 : DOOR + 7, DOOR - 6 : DOOR + 7], (13, 13)
    walls, roads, density = chance.choice([0, 0.2, 0.45]), chance.choice([0, 0.3]), chance.choice([0.03, 0.2, 0.7])
    cost = np.where(chance.random(shape) < roads, 10, k.GROUND_TICKS)
    grid(colony, "cost")[around] = np.where(chance.random(shape) < walls, 0, cost)
    grid(colony, "cost")[DOOR, DOOR] = k.GROUND_TICKS
    kinds = chance.integers(k.TREE, k.PLANTS, shape) * (chance.random(shape) < density)
    growth = chance.choice([k.DEAD, k.SEED, 0, k.RIPE - 1, k.RIPE, k.RIPE, k.RIPE], shape)
    plant(colony, kinds, around, np.where(kinds == k.STUMP, 0, growth))
    grid(colony, "claimed")[around] = chance.random(shape) < 0.15
    if chance.random() < 0.3:
        # Mirrored, so that many plants are equally far.
        for column in ("cost", "plant", "growth"):
            grid(colony, column)[around][:, 7:] = grid(colony, column)[around][:, 5::-1]
    table = colony.state["buildings"]
    table["stock"][1] = chance.choice([0, 4, 5, ROOM, ROOM], k.GOODS)
    table["incoming"][1] = chance.integers(0, ROOM - table["stock"][1] + 1)


@pytest.mark.slow
def test_the_search_matches_an_independent_exhaustive_one_on_4000_maps():
    chance, seen = np.random.default_rng(7), Counter()
    colonies = [meadow(("flag", DOOR, DOOR), kinds=[flag(goods)]) for goods in GOOD_SETS]
    for number in range(4000):
        colony, goods, strength = colonies[number % 3], GOOD_SETS[number % 3], int(chance.integers(1, 9))
        scatter(colony, chance)
        expected, is_tie = exhaustive(colony, goods, strength)
        *answer, lookups, _, _ = harvest.find_harvest(colony.world, 1, strength)
        assert tuple(answer) == expected, f"map {number}"
        assert harvest.find_harvest_exhaustively(colony.world, 1, strength) == expected, f"map {number}"
        assert lookups <= 1 or goods_with_room(colony, goods)
        seen.update([expected[0], "tie" if is_tie else "no tie"])
    assert min(seen[case] for case in (k.FOUND, k.NO_ROOM, k.OUT_OF_RANGE, "tie")) > 100


def test_1300_grown_trees_and_no_space_take_one_lookup():
    colony = meadow(("flag", DOOR, DOOR, {"logs": ROOM}), kinds=[flag(("logs",), radius=20)], diagnostics=True)
    plant(colony, k.TREE, np.s_[DOOR - 20 : DOOR + 21, DOOR - 20 : DOOR + 21])
    trees = np.flatnonzero(colony.state["tiles"]["plant"])
    colony.state["tiles"]["plant"][trees[1301:]] = grid(colony, "plant")[DOOR, DOOR] = k.NO_PLANT
    stepper = Stepper(colony)
    assert colony.searches.harvest(1, 5) == (k.NO_ROOM, 0, 0)
    figures = stepper.take_figures()
    assert (figures["yielderLookups"], figures["yielderLookupsSaved"], figures["yielder.no_room"]) == (1, 1299, 1)
    assert figures["diagnostics.harvestSearch.nodes"] == 2, "the door, and the tree beside it"


def test_a_walk_that_reaches_nothing_is_a_lookup_and_only_plants_of_the_wanted_goods_are_saved():
    colony = meadow(("flag", DOOR, DOOR), kinds=[flag(("berries", "mushrooms"))])
    grid(colony, "cost")[:, DOOR + 2] = 0
    plant(colony, k.BUSH, np.s_[DOOR : DOOR + 4, DOOR + 3])
    plant(colony, k.MUSHROOM, (DOOR, DOOR - 1))
    plant(colony, k.TREE, np.s_[DOOR - 3, DOOR - 3 : DOOR])
    stepper = Stepper(colony)
    assert colony.searches.harvest(1, 5) == (k.FOUND, DOOR * colony.size + DOOR - 1, 3)
    figures = stepper.take_figures()
    assert (figures["yielderLookups"], figures["yielderLookupsSaved"]) == (2, 3)


def test_verification_checks_a_live_game_and_finds_no_mismatch():
    colony = small_town(yielder_search_verify=True)
    totals = run(colony, 1500)
    assert totals["yielder.verified"] == totals["yielderSearches"] > 10
    assert colony.stats_lines(totals)[0].endswith(f"{totals['yielderSearches']} verified, 0 mismatches")


def test_verification_counts_a_wrong_answer(monkeypatch):
    monkeypatch.setattr(harvest, "find_harvest", lambda *arguments: (k.OUT_OF_RANGE, 0, 0, 0, 0, 0))
    assert run(small_town(yielder_search_verify=True), 200)["yielder.mismatches"] > 0


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "ticks"), [(1, DAY_TICKS + 4000), (2, 3000)])
def test_full_flags_is_the_known_bad_case_and_stays_so(seed, ticks):
    colony = new_colony(scenario="full-flags", seed=seed)
    trees, table = colony.view.tiles("plant") == k.TREE, colony.state["buildings"]
    assert (len(colony.colonists), trees.sum(), (colony.view.tiles("growth")[trees] == k.RIPE).sum()) == (
        354,
        6263,
        6208,
    )
    assert np.count_nonzero(colony.state["colonists"]["trade"] == colony.works.numbers["lumber"]) == 18
    run(colony, ticks - 3000)
    totals = run(colony, 3000)
    for kind, logs in (("lumberjack", [20] * 20), ("storehouse", [250] * 16)):
        assert table["stock"][table["kind"] == colony.kinds.numbers[kind], k.LOGS].tolist() == logs
    assert (len(colony.colonists), colony.state["ledger"]["made"][k.LOGS]) == (354, 20 * 20 + 250 * 16)
    assert totals["yielder.no_room"] > 300
    assert totals["yielderLookups"] <= totals["yielderSearches"]
    assert "20 lumberjack flags are full" in [alert.text for alert in colony.view.alerts()]
