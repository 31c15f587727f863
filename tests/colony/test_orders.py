import numpy as np
import pytest

from tests.colony.support import PLENTY, grid, meadow, order, plant, run, stock
from tickwright_colony.kernels import constants as k

STORE = ("storehouse", 12, 12, PLENTY)


@pytest.fixture(scope="module")
def village():
    colony = meadow(STORE, ("house", 20, 20), people=2)
    grid(colony, "terrain")[40, 40], grid(colony, "cost")[40, 40] = k.ROCK, 0
    order(colony, "place", kind="sawmill", x=30, y=30)
    return colony


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ({"type": "place", "kind": "castle", "x": 5, "y": 5}, "no building called 'castle'"),
        ({"type": "place", "kind": "pile", "x": 5, "y": 5}, "no building called 'pile'"),
        ({"type": "place", "kind": "house", "x": -1, "y": 5}, "outside the map"),
        ({"type": "place", "kind": "house", "x": 5, "y": 2**62}, "outside the map"),
        ({"type": "place", "kind": "house", "x": 1, "y": 5}, "on water"),
        ({"type": "place", "kind": "house", "x": 39, "y": 39}, "on rock"),
        ({"type": "place", "kind": "house", "x": 19, "y": 19}, "house is in the way"),
        ({"type": "place", "kind": "wall", "x": 21, "y": 22}, "block the door of the house"),
        ({"type": "place", "kind": "house", "x": 29, "y": 28}, "door, on the bottom side, would be blocked"),
        ({"type": "place", "kind": "quarry", "x": 5, "y": 5}, "must touch rock"),
        ({"type": "place", "kind": "house", "x": "5", "y": 5}, "malformed"),
        ({"type": "pave", "kind": "house", "x": 5, "y": 5}, "can't be laid"),
        ({"type": "pave", "kind": "road", "x": 2, "y": 2, "x2": 60, "y2": 60}, "at most 400 tiles"),
        ({"type": "pave", "kind": "road", "x": 0, "y": 0, "x2": 9, "y2": 1}, "on water"),
        ({"type": "pave", "kind": "wall", "x": 5, "y": 5, "x2": 64}, "outside the map"),
        ({"type": "fell", "x": 2, "y": 2, "x2": 60, "y2": 60}, "no grown trees"),
        ({"type": "cancel", "x": 20, "y": 20}, "no site"),
        ({"type": "demolish", "x": 30, "y": 30}, "cancel it"),
        ({"type": "demolish", "x": 5, "y": 5}, "Nothing stands there"),
        ({"type": "pause", "x": 5, "y": 5}, "no building there"),
        ({"type": "priority", "work": "haul", "priority": 5}, "from 0 (off) to 4"),
        ({"type": "priority", "work": "juggle", "priority": 1}, "no work called 'juggle'"),
        ({"type": "assign", "colonist": -1, "work": "haul"}, "no such colonist"),
        ({"type": "resettle"}, "once the colony is lost"),
    ],
)
def test_a_refusal_says_why(village, command, reason):
    assert reason in village.validate(command, 1)


def test_a_building_costs_its_materials_and_labour():
    colony = meadow(STORE, people=2)
    order(colony, "place", kind="house", x=20, y=10)
    site = colony.view.building_at(20, 10)
    assert colony.view.building(site).why_idle == "Waiting for logs and planks."
    run(colony, 3000, until=lambda: 0 < colony.view.building(site).progress < 1)
    assert stock(colony, 20, 10) == {"logs": 4, "planks": 6}
    run(colony, 3000, until=lambda: colony.view.building(site).built)
    assert (colony.view.summary().stocks["logs"], colony.view.summary().stocks["planks"]) == (96, 94)
    assert grid(colony, "cost")[10:12, 20:22].tolist() == [[0, 0], [0, k.GROUND_TICKS]]


def test_cancelling_gives_back_all_materials_and_demolishing_half():
    colony = meadow(STORE, ("house", 20, 20), people=2)
    order(colony, "place", kind="house", x=20, y=10)
    run(colony, 3000, until=lambda: stock(colony, 20, 10))
    order(colony, "cancel", x=20, y=10)
    order(colony, "demolish", x=21, y=20)
    run(colony, 4000, until=lambda: (stock(colony, 12, 12)["logs"], stock(colony, 12, 12)["planks"]) == (102, 103))
    assert len(colony.buildings) == 1


def test_a_road_fills_its_area_and_a_wall_goes_round_it_without_shutting_its_builders_in():
    colony = meadow(STORE, people=3)
    order(colony, "pave", kind="road", x=8, y=7, x2=6, y2=6)
    order(colony, "pave", kind="wall", x=18, y=10, x2=20, y2=12)
    run(colony, 7000, until=lambda: len(colony.buildings) == 1)
    assert (grid(colony, "cost")[6:8, 6:9] == 10).all()
    assert grid(colony, "cost")[10:13, 18:21].tolist() == [[0, 0, 0], [0, k.GROUND_TICKS, 0], [0, 0, 0]]
    assert all(colony.view.is_reachable(*colony.view.spot(colony.world.colonists.tile[c]), 13, 15) for c in range(3))


def test_a_building_gets_scarce_stone_before_a_nearer_road():
    colony = meadow(("storehouse", 12, 12, {"planks": 6, "stone": 8, "bread": 50}), people=4)
    order(colony, "pave", kind="road", x=5, y=9, x2=15, y2=9)
    order(colony, "place", kind="bakery", x=30, y=20)
    run(colony, 6000, until=lambda: colony.view.building(colony.view.building_at(30, 20)).built)


def test_felling_by_area_takes_the_marked_trees_and_their_stumps_rot():
    colony = meadow(("storehouse", 12, 12, {"bread": 50}), people=2, random_ticks_per_chunk=0)
    plant(colony, k.TREE, np.s_[8, 16:22])
    order(colony, "fell", x=16, y=0, x2=19, y2=9)
    order(colony, "cancel", x=19, y=8)
    run(colony, 5000)
    assert grid(colony, "plant")[8, 16:22].tolist() == [k.NO_PLANT] * 3 + [k.TREE] * 3
    assert 12 <= stock(colony, 12, 12)["logs"] <= 15


def test_a_paused_building_gets_no_work_until_it_is_resumed():
    colony = meadow(STORE, ("sawmill", 18, 10), people=2)
    order(colony, "pause", x=18, y=10)
    assert run(colony, 1000)["jobsDone"] == 0
    assert colony.view.building(2).why_idle == "Paused."
    order(colony, "pause", x=18, y=10, paused=False)
    run(colony, 2000, until=lambda: "planks" in stock(colony, 18, 10))


@pytest.mark.parametrize(("first", "second"), [("saw", "quarry"), ("quarry", "saw")])
def test_priorities_decide_who_works_where_and_a_trade_overrides_them(first, second):
    colony = meadow(STORE, ("sawmill", 18, 10, {"logs": 12}), ("quarry", 22, 10), people=2)
    colony.state["colonists"]["hunger"] = 0
    order(colony, "priority", work=first, priority=4)
    order(colony, "priority", work=second, priority=0)
    order(colony, "assign", colonist=1, work=second)
    run(colony, 1)
    assert [colony.buildings.kind(colony.world.colonists.post[c]).work for c in (0, 1)] == [first, second]
