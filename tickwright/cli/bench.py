"""`tickwright bench`."""

import dataclasses
import gc
import json
from typing import Any

import click

from tickwright.bench import DEFAULT_TICKS, BenchResult, bench
from tickwright.cli.options import RULES, WORLD, from_save_option, players_option, settings_options
from tickwright.cli.progress import tick_progress
from tickwright.playtest.acceptance import describe_never_accepted
from tickwright.settings.configuration import Configuration
from tickwright_profiler.stream.summary import parts_of
from tickwright_proto.errors import RULES_ERRORS, SimulationError, describe_error, is_explained
from tickwright_proto.record import ProfilerConstants as Key
from tickwright_proto.text import printable
from tickwright_simulation.queries import stats_lines_of
from tickwright_simulation.warmup import warm_up_blocking

_TOP_LEVEL_FIGURES = {"colonists": 0, "jobs_done": 0, "idle_share": 0.0}
"""Scripts read these keys of `--json` for every game, so a game without such figures gets these values."""


@click.command()
@click.option(
    "--ticks", type=click.IntRange(1, 10**8), default=DEFAULT_TICKS, show_default=True, help="How long to run."
)
@players_option
@from_save_option
@click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
@settings_options(*RULES, *WORLD)
def command(
    configuration: Configuration, ticks: int, players: int | None, from_save: str | None, as_json: bool
) -> None:
    """Time the simulation alone, on one core, with each tick's hash and record.

    The game's bot sends commands meanwhile, the same ones in every run.
    """
    game, simulation = configuration.simulation.game(), configuration.simulation()
    warm_up_blocking(simulation)
    # As a server does, so that no collection walks through all of Numba's objects.
    gc.collect()
    gc.freeze()
    with tick_progress("Running", 0, ticks) as progress:
        try:
            result = bench(game, simulation, ticks, progress, players=players, from_save=from_save)
        except RULES_ERRORS as error:
            if is_explained(error):
                raise
            raise SimulationError(f"Tick {simulation.state.tick + 1} raised {describe_error(error)}.") from error
    if as_json:
        click.echo(json.dumps(_as_json(result)))
        return
    for line in (*_describe(result), *stats_lines_of(simulation, result.totals)):
        click.echo(printable(line))
    if players or from_save:
        for line in describe_never_accepted(result.never_accepted):
            click.echo(line)


def _as_json(result: BenchResult) -> dict[str, Any]:
    fields = {name: value for name, value in dataclasses.asdict(result).items() if name != "lines"}
    return {name: result.figures.get(name, zero) for name, zero in _TOP_LEVEL_FIGURES.items()} | fields


def _describe(result: BenchResult) -> list[str]:
    times, whole_ns = result.tick_ms, max(result.totals[Key.TICK_DURATION], 1)
    parts = parts_of(result.totals).most_common()
    return [
        f"{result.ticks:,} ticks at {result.ticks_per_cpu_second:,.0f} per CPU second; hash {result.hash}",
        f"Tick: mean {times.mean:.3f} ms, p99 {times.p99:.3f} ms, worst {times.max:.3f} ms",
        "Time: " + ", ".join(f"{name} {time_ns / whole_ns:.0%}" for name, time_ns in parts),
        *result.lines,
    ]
