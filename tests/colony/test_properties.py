"""What holds whatever players do."""

import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from tests.colony.invariants import check_goods, check_reservations, check_world
from tests.colony.support import blank, copy_of, new_colony, play_randomly, run, small_town
from tickwright.testing import run_with_faults
from tickwright_colony.kernels import constants as k
from tickwright_colony.seasons import DAY_TICKS, WINTER_TICK
from tickwright_simulation.stepper import Stepper

WORLDS = {
    "party": lambda seed: new_colony(seed=seed, map_size=64),
    "town": lambda seed: small_town(seed=seed),
}


@pytest.mark.slow
@pytest.mark.parametrize("world", WORLDS)
@pytest.mark.parametrize(("seed", "start_tick"), [(1, 0), (2, 0), (3, WINTER_TICK - 6000)])
def test_goods_reservations_and_walls_hold_under_random_commands(world, seed, start_tick):
    colony = WORLDS[world](seed)
    colony.state.tick = start_tick
    for tick, _ in enumerate(play_randomly(colony, 14_000, seed)):
        if tick % 25 == 0:
            check_world(colony)
    assert colony.state["colonists"]["jobs_done"].sum() > 20


def test_the_dead_leave_no_reservation_and_no_goods_unaccounted():
    colony = small_town()
    run(colony, 700)
    assert colony.state["colonists"]["load"].any()
    colony.state["colonists"]["hunger"][:40] = k.FATAL_HUNGER - 1
    assert run(colony, 1)["colonistsStarved"] == 40
    check_goods(colony)
    check_reservations(colony)


def test_a_job_that_never_ends_gives_up_its_reservation():
    colony = small_town()
    tile = colony.world.colonists.tile[0]
    colony.jobs.reserve_plot(0, tile)
    colony.jobs.start(0, "wander", tile, 30_000)
    run(colony, DAY_TICKS + 1)
    assert not colony.world.tiles.claimed[tile]


def test_neither_a_refused_command_nor_any_query_changes_anything():
    colony, chooser, refused = small_town(), random.Random(4), 0
    stepper, view = Stepper(colony), colony.view
    for _ in range(400):
        before, command = colony.hash(), colony.random_command(chooser)
        view.summary(), view.alerts(), view.colonists(0.5), view.buildings(), view.priorities(), colony.picture()
        view.colonist(chooser.randrange(-1, 200)), view.building(chooser.randrange(-1, 200)), colony.speed_factor()
        colony.validate(command, 1)
        assert colony.hash() == before
        if reason := stepper.submit(command, 1):
            refused += 1
            assert reason.endswith(".")
            assert colony.hash() == before
        for _ in range(5):
            stepper.step()
    assert 50 < refused < 350


@pytest.mark.slow
@pytest.mark.parametrize("world", WORLDS)
def test_a_snapshot_at_any_tick_continues_identically(world):
    steady, restless = WORLDS[world](1), WORLDS[world](1)
    spare = blank()
    for tick, (expected, actual) in enumerate(
        zip(play_randomly(steady, 2500), play_randomly(restless, 2500), strict=True)
    ):
        assert actual == expected, f"tick {tick}"
        if tick % 7 == 0:
            # By way of another colony, and with everything outside the tables thrown away.
            spare.restore(restless.snapshot())
            restless.restore(spare.snapshot())
    assert restless.hash() == steady.hash()


def test_a_joiner_agrees_with_a_game_in_progress():
    colony = small_town()
    list(play_randomly(colony, 1234))
    joiner = copy_of(colony)
    assert list(play_randomly(joiner, 1500, seed=9)) == list(play_randomly(colony, 1500, seed=9))


def final_hash(**settings):
    colony = small_town(**settings)
    colony.state.tick = 6500
    list(play_randomly(colony, 2000))
    return colony.hash()


def test_diagnostics_and_verification_leave_the_hash_alone():
    assert final_hash() == final_hash(diagnostics=True, yielder_search_verify=True) != final_hash(seed=2)


@pytest.mark.slow
def test_the_hash_is_the_same_with_the_jit_off():
    script = "from tests.colony.test_properties import final_hash; print(final_hash())"
    environment = {**os.environ, "NUMBA_DISABLE_JIT": "1", "PYTHONHASHSEED": "5"}
    root = Path(__file__).parents[2]
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, cwd=root, text=True)
    assert printed.strip() == final_hash()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_the_colony_comes_through_crashes_lag_and_corruption(seed):
    run_with_faults(lambda: blank(colonists=40, map_size=64), seed, seconds=8, rewinds=seed % 3 == 2)
