"""A saved world under mods that have changed."""

from dataclasses import replace
from pathlib import Path

import pytest

from tests.colony.invariants import check_world
from tests.colony.support import blank, grid, meadow, order, pave_at_once, play_randomly, run, stock, switch_on
from tickwright_colony import BuildingKind, JobKind, needs
from tickwright_colony.kernels import constants as k
from tickwright_colony.kernels.route_map import AT_STOREHOUSE
from tickwright_colony.seasons import DUSK_TICK
from tickwright_proto.errors import SimulationError, SnapshotError
from tickwright_simulation.mods import Mod

STORE = ("storehouse", 12, 12, {"logs": 100, "planks": 100, "stone": 100, "bread": 100})
KILN = BuildingKind(
    name="kiln",
    label="Kiln",
    size=3,
    cost={"logs": 8},
    labour_ticks=2000,
    beds=4,
    work="fire",
    workers=3,
    room={"logs": 12, "stone": 30},
    inputs={"logs": 1},
    outputs={"stone": 2},
    craft_ticks=500,
)
FENCE = BuildingKind(name="fence", label="Fence", paving=True, step_ticks=40)
OVEN = replace(KILN, name="oven", label="Oven")

either_age = pytest.mark.parametrize("switched_on", [True, False], ids=["new world", "older world"])


def pottery(*kinds, version="2", name="pottery", then=lambda colony: None, source=Path(__file__)):
    def setup(colony):
        for kind in kinds:
            colony.add_building(kind)
        then(colony)

    return Mod(name, version, setup, source)


def busy_world(switched_on=True, then=lambda colony: None):
    """A kiln at (20, 20) in which people live and work, another under way at (30, 20), and a fence at (8, 20)."""
    mod = pottery(KILN, FENCE, version="1", then=then)
    colony = meadow(STORE, ("kiln", 20, 20, {"logs": 9, "stone": 5}), people=8, mods=[mod], switched_on=switched_on)
    pave_at_once(colony, "fence", 8, 20)
    order(colony, "place", kind="kiln", x=30, y=20)
    for colonist in range(3):
        colony.colonists.move_in(colonist, 2)
        order(colony, "assign", colonist=colonist, work="fire")
    run(colony, 3000, until=lambda: colony.world.buildings.progress[3] >= 200 and colony.world.buildings.busy[2] == 3)
    return colony


def reopened(colony, *mods):
    new = type(colony)()
    for mod in mods:
        new.install(mod)
    new.restore(colony.snapshot())
    return new


def play_on(colony):
    """The world is sound at once, stays so while the site is finished, and is bare once the kilns are demolished."""
    check_world(colony)
    switch_on(colony)
    run(colony, 6000, until=lambda: check_world(colony) or k.SITE not in colony.state["buildings"]["status"])
    order(colony, "demolish", x=17, y=17, x2=36, y2=26)
    check_world(colony)
    assert grid(colony, "cost")[17:27, 17:37].all()


@pytest.mark.slow
@either_age
@pytest.mark.parametrize(
    "change",
    [
        {"size": 2},
        {"size": 1},
        {"size": 5},
        {"workers": 1},
        {"beds": 1},
        {"room": {"logs": 2, "stone": 2}},
        {"inputs": {"logs": 12}},
        {"cost": {"logs": 2}},
        {"cost": {"planks": 9}},
        {"labour_ticks": 100},
        {"work": "bake"},
    ],
    ids=str,
)
def test_a_world_stays_consistent_when_a_kind_changes(change, switched_on):
    play_on(reopened(busy_world(switched_on), pottery(replace(KILN, **change), FENCE)))


def test_that_needs_no_new_version():
    edited = pottery(replace(KILN, size=2), FENCE, version="1", source=Path(needs.__file__))
    play_on(reopened(busy_world(), edited))


def test_what_there_is_no_more_room_for_lies_on_a_pile():
    old = busy_world()
    new = reopened(old, pottery(replace(KILN, room={"logs": 2, "stone": 30}), FENCE))
    assert stock(new, 20, 20)["logs"] == 2
    assert stock(new, 21, 23) == {"logs": stock(old, 20, 20)["logs"] - 2}


def test_sleepers_follow_a_door_that_moves():
    old = busy_world()
    old.state.tick = DUSK_TICK
    run(old, 2500, until=lambda: old.view.colonists().asleep.all())
    new = reopened(old, pottery(replace(KILN, size=2), FENCE))
    run(new, 200)
    assert (new.view.colonist(0).x, new.view.colonist(0).y, new.view.colonist(0).doing) == (21, 21, "Sleeping")


def test_paving_takes_its_new_speed_and_a_new_storehouse_gets_its_routes():
    shed = replace(KILN, work="", workers=0, inputs={}, outputs={}, craft_ticks=0, stores=True)
    new = reopened(busy_world(), pottery(shed, replace(FENCE, step_ticks=0)))
    run(new, 20)
    check_world(new)
    assert not new.view.is_reachable(8, 20, 8, 21)
    assert new.world.routes.nearness[new.world.buildings.door[2]] == AT_STOREHOUSE


def hemmed_in(switched_on):
    colony = busy_world(switched_on)
    pave_at_once(colony, "road", 19, 21)
    pave_at_once(colony, "road", 23, 21)
    return colony


@either_age
@pytest.mark.parametrize(
    ("kinds", "problem"),
    [
        ((replace(KILN, size=4), FENCE), "'kiln' of the mod 'pottery' is 4 x 4, but the one at 20, 20 has no room"),
        ((replace(KILN, size=1, paving=True), FENCE), "'kiln' of the mod 'pottery' is paving, but one stands"),
        ((KILN, replace(FENCE, paving=False)), "'fence' of the mod 'pottery' is a building, but one lies as paving"),
        ((replace(KILN, name="oven"), FENCE), r"2 of the kind 'kiln', the first at 20, 20, which the mod 'pottery' no"),
    ],
)
def test_a_refusal_names_the_kind_and_the_mod(kinds, problem, switched_on):
    with pytest.raises(SnapshotError, match=problem):
        reopened(hemmed_in(switched_on), pottery(*kinds))


def test_only_an_older_world_may_not_know_the_name_of_a_lost_kind():
    with pytest.raises(SnapshotError, match=r"the kind 'kiln'.*the mod 'pottery'.*rename\('kiln', 'oven'\)"):
        reopened(busy_world(), pottery(OVEN, FENCE), pottery(name="other"))
    with pytest.raises(SnapshotError, match=r"did not record, the first at 20, 20, which the mod 'pottery'.*'oven'"):
        reopened(busy_world(switched_on=False), pottery(OVEN, FENCE), pottery(name="other"))


def rename(colony):
    colony.kinds.rename("kiln", "oven")
    colony.kinds.rename("fence", "hedge")
    colony.works.rename("fire", "heat")


@either_age
@pytest.mark.parametrize("when", ["setup", "before", "after"])
def test_kinds_and_work_can_be_renamed(when, switched_on):
    def then(colony):
        if when == "setup":
            rename(colony)
        else:
            colony.hook(colony.rules_changed, **{when: lambda old: rename(colony)})

    old = busy_world(switched_on)
    order(old, "priority", work="fire", priority=4)
    new = reopened(old, pottery(replace(FENCE, name="hedge"), replace(OVEN, work="heat", size=2), then=then))
    assert new.buildings.kind(2).name == "oven"
    assert grid(new, "paving")[20, 8] == new.kinds.numbers["hedge"]
    assert new.view.colonist(0).trade == "heat"
    assert new.work_order[0] == ["heat"]
    play_on(new)


@either_age
@pytest.mark.parametrize("kind", [OVEN, replace(KILN, size=4)], ids=["lost", "too large"])
def test_a_hook_can_demolish_what_would_be_refused(kind, switched_on):
    def then(colony):
        colony.hook(colony.rules_changed, after=lambda old: colony.buildings.remove([2, 3]))

    play_on(reopened(hemmed_in(switched_on), pottery(kind, FENCE, then=then)))


@either_age
def test_a_retired_kind_leaves_its_goods(switched_on):
    old = busy_world(switched_on)
    new = reopened(old, pottery(then=lambda colony: [colony.kinds.retire(name) for name in ("kiln", "fence")]))
    assert stock(new, 21, 22) == stock(old, 20, 20)
    assert not grid(new, "paving").any()
    assert new.view.colonist(0).trade == ""
    play_on(new)


def test_a_job_that_is_gone_ends_and_a_renamed_one_goes_on():
    old = busy_world(then=lambda colony: colony.add_job(JobKind("glaze", "Glazing")))
    old.jobs.drop(0)
    old.jobs.reserve_post(0, 3)
    old.jobs.start(0, "glaze", old.world.buildings.door[3], 100)

    def then(colony):
        colony.add_job(JobKind("paint", "Painting"))
        colony.job_kinds.rename("glaze", "paint")

    assert reopened(old, pottery(KILN, FENCE, then=then)).view.colonist(0).doing == "Painting at the kiln"
    new = reopened(old, pottery(KILN, FENCE))
    assert new.view.colonist(0).doing == "Thinking"
    play_on(new)


def test_a_kind_can_move_to_another_mod_which_is_then_the_one_to_be_named():
    moved = reopened(busy_world(), pottery(KILN, name="bricks"), pottery(FENCE))
    check_world(moved)
    with pytest.raises(SnapshotError, match=r"'kiln'.*which the mod 'bricks' no longer"):
        reopened(moved, pottery(name="bricks", version="3"), pottery(FENCE, version="3"))


def test_an_older_world_that_was_played_on_with_a_shrunken_kind_is_mended_only_by_the_switch():
    small = pottery(replace(KILN, size=2), FENCE)
    old = meadow(STORE, ("kiln", 20, 20), ("kiln", 30, 20), people=2, mods=[small], switched_on=False)
    for building, left in ((2, 20), (3, 30)):
        for where in ((slice(20, 23), left + 2), (22, slice(left, left + 3))):
            grid(old, "building")[where], grid(old, "cost")[where] = building, 0
    order(old, "demolish", x=20, y=20)
    assert (grid(old, "cost")[20:23, 20:23] == 0).sum() == 5
    new = reopened(old, small)
    new.restore(replace(old.snapshot(), rules=edited_rules(old)))
    assert new.hash() == old.hash()
    switch_on(new)
    check_world(new)


def edited_rules(colony):
    rules = colony.rules
    return type(rules)(rules.name, rules.version, "another comment", rules.mods)


@pytest.mark.slow
@either_age
def test_an_edit_that_leaves_the_kinds_alone_changes_no_byte(switched_on):
    old = busy_world(switched_on)
    kinds = replace(KILN, label="Big kiln"), FENCE
    for tick, _ in enumerate(play_randomly(old, 6000, seed=3)):
        if tick % 61 == 0:
            assert reopened(old, pottery(*kinds)).hash() == old.hash()


@pytest.mark.parametrize(
    ("mistake", "problem"),
    [
        (lambda colony: colony.kinds.rename("kiln", "oven"), "until that is among the kinds of building"),
        (lambda colony: colony.kinds.rename("road", "wall"), "still include 'road'"),
        (lambda colony: colony.kinds.retire("house"), "still include 'house'"),
    ],
)
def test_a_mistaken_rename_is_named(mistake, problem):
    with pytest.raises(SimulationError, match=problem):
        blank(pottery(then=mistake))
