"""What counts as idle, and as a job done."""

import pytest

from tests.colony.support import PLENTY, grid, meadow, order, plant, run, stock
from tickwright_colony.kernels import constants as k
from tickwright_colony.seasons import DAY_TICKS


def test_people_who_wait_for_work_or_materials_are_idle_all_the_time():
    colony = meadow(("sawmill", 20, 20), people=40)
    order(colony, "place", kind="house", x=14, y=14)
    totals = run(colony, 1000)
    assert totals["idleTicks"] == totals["awakeTicks"] == 40 * 1000


def test_waiting_for_a_path_is_idle_and_walking_it_is_not():
    colony = meadow(people=1)
    colony.jobs.start(0, "sow", 40 * colony.size + 40, 100)
    assert [run(colony, 1)["idleTicks"] for _ in range(3)] == [1, 0, 0]


def test_meals_sleep_and_wandering_are_no_jobs():
    colony = meadow(("storehouse", 12, 12, PLENTY), ("house", 20, 20), people=5)
    totals = run(colony, DAY_TICKS + 1000)
    assert stock(colony, 12, 12)["bread"] < PLENTY["bread"]
    assert totals["awakeTicks"] < 5 * DAY_TICKS
    assert totals["jobsDone"] == 0


def test_a_harvest_and_its_delivery_are_one_job():
    colony = meadow(("lumberjack", 12, 12), people=1)
    plant(colony, k.TREE, (14, 14))
    assert run(colony, 1000)["jobsDone"] == 1
    assert stock(colony, 12, 12)["logs"] > 0


@pytest.mark.parametrize(
    ("command", "left"), [({"type": "cancel"}, k.TREE), ({"type": "place", "kind": "road"}, k.NO_PLANT)]
)
def test_a_felling_that_is_called_off_yields_nothing_and_is_no_job_done(command, left):
    colony = meadow(people=1)
    plant(colony, k.TREE, (14, 14))
    order(colony, "fell", x=14, y=14)
    run(colony, 20, until=lambda: grid(colony, "claimed")[14, 14])
    order(colony, **command, x=14, y=14)
    assert run(colony, 1000)["jobsDone"] == 0
    assert (grid(colony, "plant")[14, 14], colony.view.summary().stocks["logs"]) == (left, 0)
    assert not grid(colony, "claimed").any()
