from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.colony.support import PLENTY, blank, copy_of, meadow, order, run, small_town, stock
from tickwright_colony import BuildingKind, Good, JobKind
from tickwright_proto.errors import SimulationError
from tickwright_simulation.mods import Mod
from tickwright_simulation.stepper import Stepper

KILN = BuildingKind(
    name="kiln", label="Kiln", size=2, work="fire", workers=1, room={"stone": 9}, outputs={"stone": 3}, craft_ticks=50
)


def mod(name, setup):
    return Mod(name, "1", setup, Path(__file__))


def add_shrines(colony):
    table = colony.state.add_table("prayers", 1, {"said": "int32"})

    def pray(colony, colonist):
        shrines = [building for building in colony.buildings if colony.buildings.kind(building).name == "shrine"]
        if shrines:
            colony.jobs.start(colonist, "pray", colony.world.buildings.door[shrines[0]], 50)
        return bool(shrines)

    def finish(colony, colonist):
        table["said"] += 1

    colony.add_building(BuildingKind(name="shrine", label="Shrine"))
    colony.add_job(JobKind("pray", "Praying", finish))
    colony.add_work_giver("pray", pray, priority=4)


def add_kilns(colony):
    colony.add_building(KILN)
    colony.add_job(JobKind("stoke", "Stoking"))


SHRINES, KILNS = mod("shrines", add_shrines), mod("kilns", add_kilns)


def town_at_prayer():
    colony = small_town(SHRINES)
    order(colony, "place", kind="shrine", x=18, y=28)
    run(colony, 3000, until=lambda: colony.state["prayers"]["said"][0] > 3)
    return colony


def test_a_building_is_only_data():
    colony = meadow(("storehouse", 12, 12, PLENTY), ("kiln", 18, 12), people=2, kinds=[KILN])
    run(colony, 2000, until=lambda: stock(colony, 12, 12)["stone"] > PLENTY["stone"])


def test_think_nodes_and_hooks_run_in_their_place():
    calls = []

    def setup(colony):
        colony.think_nodes.add("muse", lambda colony, colonist: calls.append("muse"), before="work")
        colony.hook(colony.work_givers["build"], after=lambda colony, colonist: calls.append("build"))

    colony = small_town(mod("musing", setup))
    order(colony, "priority", work="build", priority=4)
    run(colony, 1)
    assert calls[:2] == ["muse", "build"]


def test_a_mod_can_join_a_saved_world_ahead_of_another():
    old = town_at_prayer()
    order(old, "priority", work="pray", priority=1)
    praying = next(c for c in old.colonists if old.view.colonist(c).doing == "Praying")
    order(old, "assign", colonist=praying, work="pray")
    new = copy_of(old, KILNS, SHRINES)
    assert new.kinds.numbers["shrine"] != old.kinds.numbers["shrine"]
    assert new.view.building(new.view.building_at(18, 28)).kind.name == "shrine"
    assert (new.view.colonist(praying).doing, new.view.colonist(praying).trade) == ("Praying", "pray")
    priorities = {work.name: priority for work, priority in new.view.priorities().items()}
    assert (priorities["pray"], priorities["fire"]) == (1, 2)
    run(new, 1000, until=lambda: new.state["prayers"]["said"][0] > old.state["prayers"]["said"][0])


def test_the_analyzer_hears_of_scans_and_of_buildings_and_plants_by_kind():
    heard = Counter()

    class Observer:
        @contextmanager
        def span(self, entry, row):
            heard[entry, row] += 1
            yield

        def visited(self, table, rows):
            heard[table] += rows

    for colony, scans in ((small_town(), False), (small_town(SHRINES), True)):
        stepper = Stepper(colony)
        stepper.observe(Observer())
        for _ in range(300):
            stepper.step()
        assert (heard["buildings"] >= len(colony.buildings)) == scans
    assert heard["buildings", "farm"]
    assert heard["plants", "tree"]


@pytest.mark.parametrize(
    ("setup", "problem"),
    [
        (lambda colony: colony.add_building(BuildingKind(name="house", label="")), "already include 'house'"),
        (lambda colony: colony.add_building(BuildingKind(name="mint", label="", cost={"gold": 1})), "names 'gold'"),
        (lambda colony: BuildingKind(name="mint", label="", harvests=("gold",)), "which no plant yields"),
        (lambda colony: colony.add_good(Good(name="logs")), "already include 'logs'"),
        (lambda colony: Good(name="gold", shape="coin"), "one of the shapes sack"),
        (lambda colony: Good(name="gold", colour=(1, 2, 300)), "from 0 to 255"),
        (lambda colony: Good(name="cake", nourishment=9000), "from 250 to 6000"),
        (lambda colony: colony.add_button("mint", "Mint"), "must be a Button"),
        (lambda colony: BuildingKind(name="mint", label="", outputs={"stone": 1}), "too little room for stone"),
        (lambda colony: BuildingKind(name="mint", label="", radius=99), "radius from 0 to 24"),
        (lambda colony: colony.add_work_giver("mint", print, priority=9), "from 0 to 4"),
        (lambda colony: colony.work_givers.add("mint", print), "add it with add_work_giver"),
    ],
)
def test_a_mistake_in_a_mod_is_named(setup, problem):
    with pytest.raises(SimulationError, match=problem):
        blank(mod("broken", setup)).new_world()
