"""Goods that mods add, and taking a mod out of a colony."""

import numpy as np
import pytest

from tests.colony.invariants import check_world
from tests.colony.support import (
    PLENTY,
    blank,
    copy_of,
    meadow,
    order,
    pave_at_once,
    play_randomly,
    run,
    small_town,
    stock,
)
from tests.colony.test_mods import SHRINES, mod
from tickwright import SnapshotError
from tickwright.colony import DAY_TICKS, YEAR_TICKS, BuildingKind, Good
from tickwright_colony import founding, seasons


def maker(good, **more):
    kind = {"size": 2, "work": f"make {good}", "workers": 3, "craft_ticks": 40, "inputs": {"logs": 1}}
    return BuildingKind(name=f"{good} shop", label="Shop", room={"logs": 9, good: 9}, outputs={good: 3}, **kind | more)


def add_cloth(colony):
    colony.add_good(Good(name="cloth", shape="roll"))
    colony.add_building(maker("cloth"))
    colony.add_building(BuildingKind(name="tent", label="Tent", size=2, beds=3, cost={"cloth": 5}))
    colony.add_building(BuildingKind(name="hedge", label="Hedge", paving=True, step_ticks=0))


def add_pies(colony):
    colony.add_good(Good(name="pie", nourishment=3000))
    colony.add_building(maker("pie"))


CLOTH, PIES = mod("cloth", add_cloth), mod("pies", add_pies)


def total(colony, good):
    return colony.view.summary().stocks[good]


def without(colony, removed, *kept):
    copy = blank(*kept)
    copy.restore(colony.snapshot(), without=[each.name for each in removed])
    check_world(copy)
    return copy


def busy_village(switched_on=True):
    shops = [("cloth shop", 18, 12), ("pie shop", 24, 12), ("tent", 12, 20), ("shrine", 30, 30)]
    mods = [CLOTH, PIES, SHRINES]
    colony = meadow(("storehouse", 12, 12, PLENTY), *shops, people=14, mods=mods, switched_on=switched_on)
    order(colony, "priority", work="pray", priority=1)
    order(colony, "assign", colonist=0, work="make cloth")
    order(colony, "assign", colonist=1, work="pray")
    colony.colonists.move_in(2, colony.view.building_at(12, 20))
    pave_at_once(colony, "hedge", 40, 40)
    for x, goods in ((44, {"cloth": 4}), (46, {"cloth": 2, "pie": 5})):
        founding.erect(colony, "pile", x, 44, goods)
    order(colony, "place", kind="tent", x=20, y=24)
    return colony


def carrying(colony, good):
    people = colony.state["colonists"]
    return int(people["load"][people["load_good"] == colony.goods.numbers[good]].sum())


def test_a_mods_good_is_made_hauled_stored_built_with_and_counted():
    colony = busy_village()
    totals = run(colony, 6000, until=lambda: colony.view.building(colony.view.building_at(20, 24)).built)
    run(colony, 3000, until=lambda: stock(colony, 12, 12).get("cloth"))
    assert totals["goods.cloth"] > 0
    assert colony.view.building(colony.view.building_at(12, 12)).stock["cloth"][1] == 250
    check_world(colony)


def test_a_mods_food_is_eaten():
    colony = meadow(("storehouse", 12, 12, {"pie": 50}), people=2, mods=[PIES])
    assert colony.view.summary().food_days == 50 * 3000 / DAY_TICKS / 2
    run(colony, 7000, until=lambda: total(colony, "pie") < 50)


def test_take_and_give_respect_reservations_and_room():
    colony = meadow(("storehouse", 12, 12, {"pie": 240}), ("pile", 20, 20, {"pie": 5}), people=1, mods=[PIES])
    colony.jobs.reserve_goods(0, colony.goods.numbers["pie"], 7, source=colony.view.building_at(12, 12))
    colony.jobs.start(0, "eat", 0, 1)
    assert (colony.goods.give("pie", 99), colony.goods.on_offer("pie")) == (10, 248)
    assert (colony.goods.take("pie", 999), total(colony, "pie"), len(colony.buildings)) == (248, 7, 1)
    check_world(colony)


def test_goods_can_join_a_running_world_ahead_of_others():
    plain = small_town()
    run(plain, 500)
    pies = copy_of(plain, PIES)
    assert pies.view.summary().stocks == plain.view.summary().stocks | {"pie": 0}
    assert pies.goods.give("pie", 30) == 30
    both = copy_of(pies, CLOTH, PIES)
    assert (both.goods.numbers["pie"], total(both, "pie"), total(both, "cloth")) == (8, 30, 0)
    assert list(play_randomly(copy_of(both, CLOTH, PIES), 600)) == list(play_randomly(both, 600))
    check_world(both)


def test_a_mod_that_comes_and_goes_leaves_the_same_bytes():
    plain = small_town()
    run(plain, 500)
    assert without(copy_of(plain, CLOTH, SHRINES), [CLOTH, SHRINES]).hash() == plain.hash()


@pytest.mark.parametrize("switched_on", [True, False])
def test_a_removed_mod_takes_its_things_and_leaves_those_of_later_mods(switched_on):
    old = busy_village(switched_on)
    run(old, 6000, until=lambda: carrying(old, "cloth") and carrying(old, "pie"))
    new = without(old, [CLOTH], PIES, SHRINES)

    assert (total(new, "pie"), carrying(new, "pie")) == (total(old, "pie"), carrying(old, "pie"))
    assert total(new, "logs") == total(old, "logs")
    kinds = [new.buildings.kind(new.view.building_at(*spot)).name for spot in ((24, 12), (30, 30), (12, 20), (44, 44))]
    assert kinds == ["pie shop", "shrine", "", ""]
    assert (new.view.colonist(0).trade, new.view.colonist(1).trade, new.view.colonist(2).home) == ("", "pray", 0)
    assert new.view.priorities()[new.works["pray"]] == 1
    said = "; ".join(new.lost_with_mods())
    assert f"{total(old, 'cloth')} cloth" in said and "in progress" in said and "1 colonist's trade" in said
    assert ("2 buildings of the kind 'tent'; 1 paved tile of the kind 'hedge'" in said) == switched_on

    made = new.world.ledger.made[new.goods.numbers["pie"]]
    run(new, 4000, until=lambda: new.world.ledger.made[new.goods.numbers["pie"]] > made)
    check_world(new)


@pytest.mark.slow
def test_any_mods_can_go_at_any_moment_and_the_game_goes_on():
    colony, mods, chance = busy_village(), [CLOTH, PIES, SHRINES], np.random.default_rng(1)
    for moment in range(14):
        list(play_randomly(colony, 400, moment))
        goes = [bool((moment % 7 + 1) >> place & 1) for place in range(3)]
        removed, kept = ([each for each, flag in zip(mods, goes, strict=True) if flag == wanted] for wanted in (1, 0))
        smaller = without(colony, removed, *kept)
        list(play_randomly(smaller, 300, int(chance.integers(99))))
        check_world(smaller)


def test_a_good_that_a_mod_drops_is_refused_unless_renamed_or_retired():
    old = meadow(("storehouse", 12, 12, {"pie": 50}), mods=[PIES])

    def edited(then):
        return mod("pies", lambda colony: (colony.add_good(Good(name="tart")), then(colony.goods)))

    def reopened(then):
        colony = blank(edited(then))
        colony.restore(old.snapshot(), files_differ=True)
        check_world(colony)
        return total(colony, "tart")

    with pytest.raises(SnapshotError, match="50 of the good 'pie', which the mod 'pies' no longer adds"):
        reopened(lambda goods: None)
    assert reopened(lambda goods: goods.rename("pie", "tart")) == 50
    assert reopened(lambda goods: goods.retire("pie")) == 0


def test_storehouses_have_room_for_a_new_good_before_any_tick():
    colony = copy_of(small_town(), CLOTH)
    assert colony.world.ledger.room[colony.goods.numbers["cloth"]] > 0
    assert not any("cloth" in alert.text for alert in colony.view.alerts())


def test_longer_winters_shorten_the_other_seasons_and_usual_ones_change_nothing():
    usual, longer = seasons.Calendar(), seasons.Calendar()
    longer.set_winters(lambda year: (2, 5)[year - 1] * DAY_TICKS)
    for tick in range(0, YEAR_TICKS, 500):
        expected = (seasons.season_at(tick), seasons.is_winter(tick))
        assert all((each.season_at(tick), each.is_winter(tick)) == expected for each in (usual, longer))
    second_year = [longer.season_at(YEAR_TICKS + day * DAY_TICKS) for day in range(8)]
    assert second_year == ["spring", "summer", "autumn", *["winter"] * 5]
