"""The colony alone at four sizes, for a game day with building going on, in turns with version 0.1; and its start.

A machine's speed drifts within seconds, so all the runs of a round take short turns. Linux only.
"""

import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from subprocess import PIPE
from typing import Any

import click
import psutil

from benchmarks.support import bench_in_turns
from benchmarks.support.memory import peaks_of_tree
from benchmarks.support.release import released_command
from benchmarks.support.report import json_option, report
from tickwright.bench import DEFAULT_TICKS
from tickwright_colony import Colony
from tickwright_colony.seasons import DAY_TICKS
from tickwright_simulation.warmup import warm_up_blocking

SIZES = (354, 3_540, 10_000, 30_000)
_LARGEST_RELEASED = 20_000
_TODAY = Path(sys.executable)


class Run:
    """`tickwright bench` in a process of its own."""

    def __init__(self, python: Path, colonists: int, ticks: int, stack: ExitStack, **environment: str) -> None:
        self.figures: dict[str, float] = {}
        self._colonists, self._ticks, self._peak_bytes = colonists, ticks, 0
        # Isolated, since `./run` puts this checkout on the path, from where the release would import it.
        command = [str(python), "-I", bench_in_turns.__file__, "--json", f"--colonists={colonists}", f"--ticks={ticks}"]
        process = subprocess.Popen(command, stdin=PIPE, stdout=PIPE, bufsize=0, env=os.environ | environment)
        self._process = stack.enter_context(process)
        self._wait()
        self.start_cpu_seconds = sum(psutil.Process(process.pid).cpu_times()[:2])

    def take_turn(self) -> None:
        assert self._process.stdin
        self._process.stdin.write(b"\n")
        self._wait()

    def _wait(self) -> None:
        assert self._process.stdout
        line = self._process.stdout.readline()
        if not line:
            raise click.ClickException(f"The run with {self._colonists} colonists failed.")
        self._peak_bytes = max(self._peak_bytes, sum(peaks_of_tree(self._process.pid)))
        if line.strip():
            self.figures = self._figures_of(json.loads(line))
            self._process.wait()

    def _figures_of(self, result: dict[str, Any]) -> dict[str, float]:
        return {
            "ticks_per_cpu_second": result["ticks_per_cpu_second"],
            "p99_tick_ms": result["tick_ms"]["p99"],
            "worst_tick_ms": result["tick_ms"]["max"],
            "ns_per_colonist_tick": result["tick_ms"]["mean"] * 1e6 / self._colonists,
            "idle_share": result["idle_share"],
            "jobs_per_colonist_day": result["jobs_done"] / self._colonists * DAY_TICKS / self._ticks,
            "buildings_finished": result["totals"].get("buildingsFinished", 0),
            "starved": result["totals"].get("colonistsStarved", 0),
            "memory_mb": self._peak_bytes / 2**20,
        }


def measure_round(released_python: Path | None, ticks: int) -> dict[int, dict[str, float]]:
    runs, old_runs, order = {}, {}, []
    with ExitStack() as stack:
        for colonists in SIZES:
            runs[colonists] = Run(_TODAY, colonists, ticks, stack)
            order.append(runs[colonists])
            if released_python and colonists <= _LARGEST_RELEASED:
                old_runs[colonists] = Run(released_python, colonists, ticks, stack)
                order.append(old_runs[colonists])
        while unfinished := [run for run in order if not run.figures]:
            for run in unfinished:
                run.take_turn()
    for colonists, old in old_runs.items():
        town = runs[colonists].figures
        town["released_ticks_per_cpu_second"] = old.figures["ticks_per_cpu_second"]
        town["speedup"] = town["ticks_per_cpu_second"] / old.figures["ticks_per_cpu_second"]
        town["released_jobs_per_colonist_day"] = old.figures["jobs_per_colonist_day"]
    return {colonists: run.figures for colonists, run in runs.items()}


def measure_start() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as cache, ExitStack() as stack:
        first, later = (Run(_TODAY, SIZES[0], 1, stack, NUMBA_CACHE_DIR=cache) for _ in range(2))
        first.take_turn()
        later.take_turn()
    return {
        "first_cpu_seconds": first.start_cpu_seconds,
        "first_memory_mb": first.figures["memory_mb"],
        "later_cpu_seconds": later.start_cpu_seconds,
    }


@click.command(help=__doc__)
@click.option("--ticks", type=click.IntRange(1), default=DEFAULT_TICKS, show_default=True, help="At each size.")
@click.option("--rounds", type=click.IntRange(1), default=3, show_default=True, help="Each figure is their median.")
@click.option("--release/--no-release", "compares", default=True, help="Install version 0.1 from git, and time it too.")
@click.option("--compile/--no-compile", "compiles", default=True, help="Time a first and a later start too.")
@json_option
def benchmark(ticks: int, rounds: int, compares: bool, compiles: bool, as_json: bool) -> None:
    warm_up_blocking(Colony())
    released = released_command().with_name("python") if compares else None
    runs = [measure_round(released, ticks) for _ in range(rounds)]
    figures: dict[str, Any] = {}
    for colonists in SIZES:
        towns = [run[colonists] for run in runs]
        town = figures[str(colonists)] = {key: statistics.median(each[key] for each in towns) for key in towns[0]}
        town["worst_tick_ms_of_any_round"] = max(each["worst_tick_ms"] for each in towns)
        if "speedup" in town:
            town["least_speedup"] = min(each["speedup"] for each in towns)
    for smaller, larger in itertools.pairwise(SIZES[1:]):
        ratios = (run[larger]["ns_per_colonist_tick"] / run[smaller]["ns_per_colonist_tick"] for run in runs)
        figures[f"cost_ratio_{larger}_to_{smaller}"] = statistics.median(ratios)
    if compiles:
        figures["start"] = measure_start()
    report(figures, as_json)
