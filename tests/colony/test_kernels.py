"""The colony's kernels are ready before its first tick, and check their indices."""

import pytest
from numba.core import event

from tests.colony.support import blank, meadow, play_randomly, small_town
from tickwright.colony import colony_with_mods
from tickwright_colony.kernels import constants as k
from tickwright_colony.kernels import regions
from tickwright_profiler.analyzer.targets import Names, timeable

MOD = """
from tickwright.kernels import kernel
from tickwright_colony.kernels.regions import connected
from tickwright_colony.kernels.world import World

@kernel
def can_meet(world: World, one: int, other: int) -> bool:
    return connected(world, world.colonists.tile[one], world.colonists.tile[other])

def setup(colony):
    colony.can_meet = can_meet
"""


def test_after_warming_up_nothing_compiles_and_no_progress_is_shown():
    blank().warm_up(lambda done, total: pytest.fail("It compiled again."))
    with event.install_recorder("numba:compile") as recorder:
        list(play_randomly(small_town(diagnostics=True, yielder_search_verify=True), 1500))
    assert recorder.buffer == []


@pytest.mark.parametrize("tile", [-1, 64 * 64])
def test_an_index_outside_a_column_raises(tile):
    with pytest.raises(IndexError):
        regions.connected(meadow().world, 200, tile)


def test_a_mod_has_a_kernel_that_calls_one_of_the_colony(tmp_path):
    (tmp_path / "meetings.py").write_text(MOD)
    colony = colony_with_mods(tmp_path / "meetings.py")()
    colony.warm_up(lambda done, total: None)
    assert len(colony.can_meet.signatures) == 1
    colony.new_world()
    assert colony.can_meet(colony.world, 0, 1)


def test_what_moved_to_the_toolkit_keeps_its_released_names():
    released = {
        "astar": "begin close_next improve advance count_steps measure_path",
        "basics": "neighbour diagonal_ticks step_ticks open_ground_ticks push pop",
        "world": "Grid Heap Nodes Quest Search",
    }
    colony = meadow()
    for module, names in released.items():
        for name in names.split():
            assert timeable(Names(colony).find(f"tickwright_colony.kernels.{module}:{name}")[0])
    colony.state["search"]["goal"] = 77
    assert colony.world.long_search.quest.goal[0] == 77


def test_kernels_know_the_jobs_by_their_numbers():
    numbers = blank().job_kinds.numbers
    assert all(
        numbers[job] == getattr(k, job.upper()) for job in ("wander", "sleep", "eat", "fetch", "deliver", "harvest")
    )


def test_a_job_too_long_for_its_column_is_refused():
    with pytest.raises(ValueError, match="up to 32,767 ticks"):
        meadow(people=1).jobs.start(0, "wander", 10 * 64 + 10, 40_000)
