"""The example mod that goes on after a win."""

import pytest

from tests.colony.invariants import check_world
from tests.colony.support import copy_of, meadow, order, run
from tests.support.processes import ROOT
from tickwright.colony import DAY_TICKS, YEAR_TICKS
from tickwright.mods import load_mods

(CARAVANS,) = load_mods(["caravans"], ROOT / "examples/mods")
FIRST_WINTER_TICK = YEAR_TICKS - 5 * DAY_TICKS // 2


def won(*buildings, tick=100, **stock):
    colony = meadow(("storehouse", 12, 12, {"bread": 200} | stock), *buildings, people=10, mods=[CARAVANS])
    colony.state.tick, colony.world.town.won[0] = tick, 1
    run(colony, 1)
    return colony


def points(colony):
    return colony.state["caravans.standing"]["points"][0]


def says(colony):
    panel = colony.mod_panels["caravans"]
    rows = [getattr(row, "text", None) or f"{row.label} {row.done}/{row.goal}" for rows in panel.rows for row in rows()]
    return "\n".join([*rows, *(alert.text for alert in colony.view.alerts())])


def skip_to(colony, tick):
    colony.state.tick = int(tick)
    run(colony, 1)


def test_nothing_changes_before_the_win():
    colony = meadow(("storehouse", 12, 12), people=2, mods=[CARAVANS])
    run(colony, 300)
    assert colony.calendar.winter_ticks(9 * YEAR_TICKS) == 2 * DAY_TICKS
    assert "Once you have 100 colonists" in says(colony) and "Build a" not in says(colony)


@pytest.mark.parametrize(("day", "lengths"), [(1, [2.5, 3, 3.5, 4, 4]), (5, [2, 2.5, 3, 3.5, 4])])
def test_winters_lengthen_from_the_first_that_leaves_time_to_prepare(day, lengths):
    calendar = won(tick=day * DAY_TICKS).calendar
    assert [calendar.winter_ticks(year * YEAR_TICKS) / DAY_TICKS for year in range(5)] == lengths


def test_a_brewery_fills_an_order_which_is_sold_only_while_its_caravan_is_there():
    colony = won(("brewery", 18, 12), wheat=100, logs=50)
    trade, sale = colony.state["caravans.trade"], {"type": "sell_ale", "pay": "firewood"}
    wanted = int(trade["order"][0])
    assert "arrives in 1.4 days" in colony.validate(sale, 1)
    run(colony, 2 * DAY_TICKS, until=lambda: colony.validate(sale, 1) is None)
    assert "sell your ale" in says(colony)
    assert "bread or firewood" in colony.validate(sale | {"pay": "gold"}, 1)
    brewed = colony.goods.total("ale")
    order(colony, **sale)
    assert (colony.goods.total("ale"), colony.goods.total("firewood"), points(colony)) == (
        brewed - wanted,
        2 * wanted,
        2,
    )
    assert colony.validate(sale, 1) == "No caravan is here."
    check_world(colony)


def test_a_missed_caravan_warns_first_and_costs_standing():
    colony = won()
    colony.state["caravans.standing"]["points"] = 5
    assert "Build a brewery" in says(colony)
    skip_to(colony, colony.state["caravans.trade"]["leaves"][0])
    assert points(colony) == 3 and "left without its ale" in says(colony)


@pytest.mark.parametrize(("firewood", "rationed", "gained"), [(50, False, 2), (25, True, 0), (0, False, -3)])
def test_a_winter_is_judged_by_its_fires(firewood, rationed, gained):
    colony = won(firewood=firewood)
    for _ in range(10):
        colony.colonists.add(colony.world.colonists.tile[0])
    colony.state["caravans.standing"]["points"], colony.state["caravans.trade"]["order"] = 19, 0
    order(colony, "ration_firewood", on=rationed)
    hunger = 0
    for tick in range(FIRST_WINTER_TICK, YEAR_TICKS, DAY_TICKS // 10):
        colony.state["colonists"]["hunger"] = 0
        skip_to(colony, tick)
        hunger += colony.world.colonists.hunger[0]
    assert ("The fires are out" in says(colony), colony.goods.total("firewood")) == (True, 0)
    assert hunger // 1000 == {2: 0, 0: 15, -3: 30}[gained]
    skip_to(colony, YEAR_TICKS)
    assert points(colony) == 19 + gained
    assert ("a free city since day 9" in says(colony)) == (gained > 0)
    assert says(copy_of(colony, CARAVANS)) == says(colony)
