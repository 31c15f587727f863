"""The analyzer's figures on the real clock, over what the same code takes when nothing times it."""

import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from tickwright.mods import load_mods
from tickwright_colony import Colony, ColonySettings
from tickwright_profiler.analyzer.analyzer import Analyzer, Viewer, tab_of
from tickwright_profiler.analyzer.capture import capture_of
from tickwright_profiler.analyzer.recorder import OWN_COST
from tickwright_profiler.analyzer.tabs import ITSELF
from tickwright_proto.record import Figures
from tickwright_proto.record import ProfilerConstants as Key
from tickwright_simulation.mods import Mod
from tickwright_simulation.simulation import Simulation
from tickwright_simulation.stepper import Stepper
from tickwright_simulation.warmup import warm_up_blocking

_MODS = Path(__file__).parents[2] / "examples/mods"
_TICKS = 100
_REPEATS_IN_ROUND = 6
_CALLS = 200


def _play(stepper: Stepper) -> list[Figures]:
    records = []
    for _ in range(_TICKS):
        stepper.step()
        records.append(stepper.take_figures())
    return records


def _median_ms(work: Callable[[], object]) -> float:
    times_ns = []
    for _ in range(_TICKS):
        started_ns = time.perf_counter_ns()
        work()
        times_ns.append(time.perf_counter_ns() - started_ns)
    return statistics.median(times_ns) / 1e6


def _medians_ms(viewer: Viewer, simulation: Simulation) -> dict[str, float]:
    """Of the first row of each name, which for a system is the record's."""
    return {row.name: row.median_ms for row in reversed(capture_of(viewer.read(), simulation).rows)}


def _summary(samples: dict[str, list[float]]) -> dict[str, float]:
    return {name: statistics.median(values) for name, values in samples.items()}


def known_mod_accuracy(rounds: int) -> dict[str, float]:
    """A mod of closures that make many short calls, with a second viewer who times more of it. 1 is exact."""

    def inner(number: int) -> int:
        return sum(range(number % 7 + 20))

    def middle(number: int) -> int:
        return inner(number) + inner(number + 1)

    def system() -> None:
        for number in range(_CALLS):
            middle(number)
            for step in range(20):
                number += step

    def own_code() -> None:
        for number in range(_CALLS):
            for step in range(20):
                number += step

    simulation = Simulation()
    simulation.install(Mod("known", "1", lambda game: game.systems.add("known", system), Path(__file__)))
    simulation.new_world()
    stepper, samples = Stepper(simulation), defaultdict(list)
    for _ in range(_REPEATS_IN_ROUND * rounds):
        true_ms, true_own_ms = _median_ms(system), _median_ms(own_code)
        analyzer = Analyzer(stepper)
        with ExitStack() as viewing:
            first, second = (viewing.enter_context(analyzer.viewer()) for _ in range(2))
            first.open(*tab_of("inside=known"))
            second.open(*tab_of("mod=known"))
            records = _play(stepper)
            shown = _medians_ms(first, simulation)
            real_ms = _median_ms(lambda: (stepper.step(), stepper.take_figures()))
            whole_mod = second.read().tabs[0]
        total_ns = whole_mod.window.statistics.times_ns([slot for row in whole_mod.rows for slot in row.slots])
        samples["total"].append(statistics.median(total_ns.tolist()) / 1e6 / true_ms)
        samples["recorded_tick"].append(statistics.median(one[Key.TICK_DURATION] for one in records) / 1e6 / true_ms)
        # The call of `range` has a row too, but the comparison's loop includes it.
        samples["own_code"].append((shown[ITSELF] + shown["range"]) / true_own_ms)
        samples["stated_cost"].append(statistics.median(one[OWN_COST] for one in records) / 1e6 / (real_ms - true_ms))
    return _summary(samples)


def inspections_accuracy(colonists: int, rounds: int) -> dict[str, float]:
    """The calls inside the example mod's giver. Its true own share is what is left when its calls are timed alone."""
    colony = Colony(ColonySettings(colonists=colonists))
    for mod in load_mods(["inspections"], _MODS):
        colony.install(mod)
    warm_up_blocking(colony)
    colony.new_world()
    stepper = Stepper(colony)
    _play(stepper)
    give: Any = next(roster["inspect"] for roster in colony.rosters if "inspect" in roster)
    mod_rounds, buildings = give.__self__, list(colony.buildings)
    # With nothing due, every call does the same work and changes nothing.
    mod_rounds.table["due_tick"][:] = 2**40
    near = [building for building in buildings if mod_rounds.distance(0, building) < 20]
    colony.systems.calls = {"giver": lambda: give(colony, 0)}

    def only_the_calls() -> None:
        for building in buildings:
            mod_rounds.distance(0, building)
        for building in near:
            mod_rounds.is_due(building)

    def only_the_loops() -> None:
        for _ in buildings:
            pass
        for _ in near:
            pass

    samples = defaultdict(list)
    for _ in range(_REPEATS_IN_ROUND * rounds):
        true_ms = _median_ms(lambda: give(colony, 0))
        samples["true_own_share"].append(1 - (_median_ms(only_the_calls) - _median_ms(only_the_loops)) / true_ms)
        with Analyzer(stepper).viewer() as viewer:
            viewer.open(*tab_of("inside=inspect"))
            _play(stepper)
            shown = _medians_ms(viewer, colony)
        samples["shown_own_share"].append(shown[ITSELF] / shown["inspect"])
        samples["total"].append(shown["inspect"] / true_ms)
    return _summary(samples)
