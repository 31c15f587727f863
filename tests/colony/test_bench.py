import pytest

from benchmarks.support.old_paths import OldPathsColony
from tests.colony.support import blank
from tests.support.processes import WALKERS, Processes
from tickwright.bench import bench
from tickwright.loading import SimulationFactory
from tickwright_colony import ColonySettings


def test_a_run_repeats_and_its_figures_add_up():
    first, second = (bench(SimulationFactory().game(), blank(colonists=40, map_size=64), 1500) for _ in range(2))
    assert (first.hash, first.figures) == (second.hash, second.figures)
    assert (first.figures["colonists"], first.totals["ticks"], first.totals["simulationTick"]) == (40, 1500, 1500)
    assert first.commands == 15
    assert first.ticks_per_cpu_second == pytest.approx(1000 / first.tick_ms.mean)
    assert first.figures["idle_share"] == first.totals["idleTicks"] / first.totals["awakeTicks"]


@pytest.mark.parametrize(("colonists", "expected"), [(0, "fa25b64e32fcdc15"), (354, "38a2e9eeea7a4d77")])
def test_without_the_path_graph_a_run_has_the_hash_that_it_always_had(colonists, expected):
    colony = OldPathsColony(ColonySettings(colonists=colonists))
    assert bench(SimulationFactory().game(), colony, 1500).hash == expected


@pytest.mark.slow
def test_the_command_prints_json_for_a_scenario_and_words_for_another_simulation(tmp_path):
    with Processes(tmp_path) as processes:
        (result,) = processes.run("bench", "--scenario", "full-flags", "--ticks", "50", "--json").json_lines()
        words = processes.run("bench", *WALKERS, "--ticks", "300").stdout
    assert (result["colonists"], result["ticks"], result["tick_ms"].keys()) == (354, 50, {"mean", "p99", "max"})
    assert {"ticks_per_cpu_second", "jobs_done", "idle_share", "hash"} <= result.keys()
    assert result["totals"]["yielderSearches"] > 0
    assert words.startswith("300 ticks at")
    assert "Colony:" not in words
