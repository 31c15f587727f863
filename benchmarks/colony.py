"""The colony alone at four sizes, for a game day with building going on, in turns with version 0.1; and its start."""

import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import psutil

from benchmarks.support.release import released_command
from benchmarks.support.report import json_option, report
from tickwright.bench import DEFAULT_TICKS
from tickwright_colony import Colony
from tickwright_colony.seasons import DAY_TICKS
from tickwright_simulation.warmup import warm_up_blocking

SIZES = (354, 3_540, 10_000, 30_000)
_LARGEST_RELEASED = 20_000
_TODAY = (sys.executable, "-m", "tickwright")
_POLL_SECONDS = 0.05


def run_bench(program: Sequence[str | Path], *flags: str, **environment: str) -> tuple[dict[str, Any], float, float]:
    """`tickwright bench` in a process of its own. Returns its result, its CPU seconds and its peak memory in MB."""
    command = [*map(str, program), "bench", "--json", *flags]
    # `./run` puts this checkout on the path, from where the release would import it.
    environment = {**os.environ, "PYTHONPATH": "", **environment}
    cpu_seconds, peak_bytes = 0.0, 0
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen(command, stdout=output, stderr=subprocess.DEVNULL, env=environment)
        while process.poll() is None:
            try:
                cpu_seconds, peak_bytes = sum(process.cpu_times()[:2]), max(peak_bytes, process.memory_info().rss)
            except psutil.NoSuchProcess:
                break
            time.sleep(_POLL_SECONDS)
        if process.wait():
            raise click.ClickException(f"`{' '.join(command)}` failed.")
        output.seek(0)
        return json.load(output), cpu_seconds, peak_bytes / 2**20


def measure_town(program: Sequence[str | Path], colonists: int, ticks: int) -> dict[str, float]:
    result, _, memory_mb = run_bench(program, "--colonists", str(colonists), "--ticks", str(ticks))
    return {
        "ticks_per_cpu_second": result["ticks_per_cpu_second"],
        "p99_tick_ms": result["tick_ms"]["p99"],
        "worst_tick_ms": result["tick_ms"]["max"],
        "ns_per_colonist_tick": result["tick_ms"]["mean"] * 1e6 / colonists,
        "idle_share": result["idle_share"],
        "jobs_per_colonist_day": result["jobs_done"] / colonists * DAY_TICKS / ticks,
        "buildings_finished": result["totals"].get("buildingsFinished", 0),
        "starved": result["totals"].get("colonistsStarved", 0),
        "memory_mb": memory_mb,
    }


def measure_turn(released: Path | None, ticks: int) -> dict[int, dict[str, float]]:
    """Each size, and the release right after it."""
    towns = {}
    for colonists in SIZES:
        town = towns[colonists] = measure_town(_TODAY, colonists, ticks)
        if released and colonists <= _LARGEST_RELEASED:
            old = measure_town([released], colonists, ticks)
            town["released_ticks_per_cpu_second"] = old["ticks_per_cpu_second"]
            town["speedup"] = town["ticks_per_cpu_second"] / old["ticks_per_cpu_second"]
            town["released_jobs_per_colonist_day"] = old["jobs_per_colonist_day"]
    return towns


def measure_start() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as cache:
        _, first_seconds, memory_mb = run_bench(_TODAY, "--ticks", "1", NUMBA_CACHE_DIR=cache)
        _, later_seconds, _ = run_bench(_TODAY, "--ticks", "1", NUMBA_CACHE_DIR=cache)
    return {"first_cpu_seconds": first_seconds, "first_memory_mb": memory_mb, "later_cpu_seconds": later_seconds}


@click.command(help=__doc__)
@click.option("--ticks", type=click.IntRange(1), default=DEFAULT_TICKS, show_default=True, help="At each size.")
@click.option("--turns", type=click.IntRange(1), default=5, show_default=True, help="Each figure is their median.")
@click.option("--release/--no-release", "compares", default=True, help="Install version 0.1 from git, and time it too.")
@click.option("--compile/--no-compile", "compiles", default=True, help="Time a first and a later start too.")
@json_option
def benchmark(ticks: int, turns: int, compares: bool, compiles: bool, as_json: bool) -> None:
    warm_up_blocking(Colony())
    released = released_command() if compares else None
    runs = [measure_turn(released, ticks) for _ in range(turns)]
    figures: dict[str, Any] = {}
    for colonists in SIZES:
        towns = [run[colonists] for run in runs]
        town = figures[str(colonists)] = {key: statistics.median(each[key] for each in towns) for key in towns[0]}
        town["worst_tick_ms_of_any_turn"] = max(each["worst_tick_ms"] for each in towns)
        if "speedup" in town:
            town["least_speedup"] = min(each["speedup"] for each in towns)
    for smaller, larger in itertools.pairwise(SIZES[1:]):
        ratios = (run[larger]["ns_per_colonist_tick"] / run[smaller]["ns_per_colonist_tick"] for run in runs)
        figures[f"cost_ratio_{larger}_to_{smaller}"] = statistics.median(ratios)
    if compiles:
        figures["start"] = measure_start()
    report(figures, as_json)
