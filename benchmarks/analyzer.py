"""What the analyzer costs (one timed call, a whole tick beside cProfile, one refresh) and how true its figures are."""

import cProfile
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any

import click

from benchmarks.support.accuracy import inspections_accuracy, known_mod_accuracy
from benchmarks.support.report import json_option, report
from tickwright_colony import Colony, ColonySettings
from tickwright_profiler.analyzer.analyzer import Analyzer, Viewer
from tickwright_profiler.analyzer.history import WINDOW_PERIODS
from tickwright_profiler.analyzer.messages import Look, report_of
from tickwright_profiler.analyzer.tabs_file import Tab
from tickwright_profiler.analyzer.targets import Target
from tickwright_proto.record import Figures
from tickwright_proto.record import ProfilerConstants as Key
from tickwright_simulation.stepper import Stepper
from tickwright_simulation.warmup import warm_up_blocking

CALLS = 10_000
KNOWN_COST_NS = 100_000


def add(first: int, second: int) -> int:
    return first + second


def call_often() -> None:
    for number in range(CALLS):
        add(number, 1)


def known_cost() -> None:
    deadline_ns = time.perf_counter_ns() + KNOWN_COST_NS
    while time.perf_counter_ns() < deadline_ns:
        pass


@contextmanager
def analyzed(stepper: Stepper, *targets: str) -> Iterator[Viewer]:
    with Analyzer(stepper).viewer() as viewer:
        entry = viewer.open(Tab("benchmark", list(map(Target.parse, targets))))
        assert not entry.unresolved, entry.unresolved
        yield viewer


def cpu_ns(work: Callable[[], object]) -> int:
    started_ns = time.thread_time_ns()
    work()
    return time.thread_time_ns() - started_ns


def call_costs_us(stepper: Stepper, rounds: int) -> dict[str, float]:
    """What each way of timing adds to a call of a tiny function, in the quickest of the repeats."""
    ways: dict[str, Callable[[], AbstractContextManager[Any]]] = {
        "plain": nullcontext,
        "timed_call": lambda: analyzed(stepper, f"{__name__}:add"),
        "after_detaching": nullcontext,
        "timed_call_site": lambda: analyzed(stepper, f"inside={__name__}:call_often"),
        "cprofile_call": cProfile.Profile,
    }
    times_ns: dict[str, list[int]] = {name: [] for name in ways}
    for _ in range(10 * rounds):
        for name, way in ways.items():
            with way():
                times_ns[name].append(cpu_ns(call_often))
    plain_ns = min(times_ns.pop("plain"))
    return {name: (min(times) - plain_ns) / CALLS / 1000 for name, times in times_ns.items()}


def play(stepper: Stepper, ticks: int) -> Figures:
    totals = Figures()
    for _ in range(ticks):
        stepper.step()
        figures = stepper.take_figures()
        for key in (Key.TICK_DURATION, Key.TIME_UNATTRIBUTED):
            totals[key] += figures[key]
    return totals


def tick_costs(stepper: Stepper, rounds: int) -> dict[str, float]:
    """The same ticks, played plain, under the built-in entries and under cProfile."""
    simulation, start = stepper.simulation, stepper.simulation.snapshot()
    ways: dict[str, Callable[[], AbstractContextManager[Any]]] = {
        "plain": nullcontext,
        "analyzer": lambda: analyzed(stepper),
        "cprofile": cProfile.Profile,
    }
    times_us: dict[str, list[float]] = {name: [] for name in ways}
    hashes = set()
    for _ in range(rounds):
        for name, way in ways.items():
            simulation.restore(start)
            with way():
                times_us[name].append(cpu_ns(lambda: play(stepper, WINDOW_PERIODS)) / WINDOW_PERIODS / 1000)
            hashes.add(simulation.hash())
    if len(hashes) != 1:
        raise click.ClickException("Profiling changed the hash.")
    medians = {name: statistics.median(times) for name, times in times_us.items()}
    return {
        **{f"{name}_us": time_us for name, time_us in medians.items()},
        **{f"{name}_ratio": medians[name] / medians["plain"] for name in ("analyzer", "cprofile")},
    }


def refresh_costs(stepper: Stepper, rounds: int) -> dict[str, float]:
    started_ns = time.thread_time_ns()
    with analyzed(stepper) as viewer:
        attaching_ns = time.thread_time_ns() - started_ns
        play(stepper, WINDOW_PERIODS)
        readings = [viewer.read() for _ in range(rounds)]
        return {
            "attaching_once_ms": attaching_ns / 1e6,
            "on_the_loop_ms": statistics.median(cpu_ns(viewer.read) for _ in range(rounds)) / 1e6,
            "on_a_thread_ms": statistics.median(cpu_ns(partial(report_of, one, Look())) for one in readings) / 1e6,
            "own_cost_shown_us": viewer.read().own_cost_ms("tick") * 1000,
        }


def measured_over_known(stepper: Stepper) -> float:
    stepper.simulation.systems.add("known", known_cost)
    with analyzed(stepper, f"{__name__}:known_cost") as viewer:
        play(stepper, 500)
        ((_, row),) = viewer.read().tabs[0].row_figures()
    return float(row.median_ms * 1e6 / KNOWN_COST_NS)


@click.command()
@click.option("--colonists", default=354, show_default=True)
@click.option(
    "--rounds",
    default=5,
    show_default=True,
    help="Interleaved repeats: the median counts, or for one call the quickest.",
)
@json_option
def benchmark(colonists: int, rounds: int, as_json: bool) -> None:
    """The analyzer's cost and accuracy, beside cProfile."""
    colony = Colony(ColonySettings(colonists=colonists))
    warm_up_blocking(colony)
    colony.new_world()
    stepper = Stepper(colony)
    totals = play(stepper, WINDOW_PERIODS)
    figures = {
        "added_us": call_costs_us(stepper, rounds),
        "tick": tick_costs(stepper, rounds),
        "refresh": refresh_costs(stepper, rounds),
        "unattributed_share": totals[Key.TIME_UNATTRIBUTED] / totals[Key.TICK_DURATION],
        "measured_over_known": measured_over_known(stepper),
        "known_mod": known_mod_accuracy(rounds),
        "inspections": inspections_accuracy(colonists, rounds),
    }
    report(figures, as_json)
