"""A town walled into a maze, with the old path search and with the one that new colonies use."""

import itertools
import time
from collections import Counter
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

from benchmarks.support.mazes import MAZES, build_maze
from benchmarks.support.old_paths import OldPathsColony
from benchmarks.support.report import json_option, report
from tickwright.grid import FlowField
from tickwright_colony import Colony, ColonySettings, keys
from tickwright_colony.kernels import nearby
from tickwright_colony.kernels.constants import ABSENT, FATAL_HUNGER, HUNGRY, NO_GOOD, QUEUED, SEARCHING
from tickwright_colony.reach import Survey
from tickwright_colony.seasons import DAY_TICKS, DUSK_TICK
from tickwright_simulation.stepper import Stepper
from tickwright_simulation.warmup import warm_up_blocking

LOOK_TICKS = 500


def maze_town(colonists: int, kind: str, walls: int, seed: int, *, has_graph: bool) -> tuple[Colony, int]:
    """The town, and its number of walls."""
    colony = (Colony if has_graph else OldPathsColony)(ColonySettings(colonists=colonists, seed=seed))
    warm_up_blocking(colony)
    colony.new_world()
    return colony, build_maze(colony, kind, walls, seed) if walls else 0


def could_eat_in_time(colony: Colony) -> NDArray[np.bool_]:
    """For each colonist, by an exact search: whether food that nobody has reserved is near enough to live."""
    people, world, size = colony.state["colonists"], colony.world, colony.size
    doors = [world.buildings.door[b] for b in colony.buildings if nearby.best_food(world, b) != NO_GOOD]
    if not doors:
        return np.zeros(len(people), bool)
    field = FlowField(colony.view.tiles("cost"), [(door % size, door // size) for door in doors])
    ticks = np.asarray(field.distance(people["tile"] % size, people["tile"] // size)) // 12
    return np.asarray((ticks >= 0) & (people["hunger"] + ticks < FATAL_HUNGER))


def _cut_off(colony: Colony) -> int:
    """How many are outside the region that most are in. In a sound maze, none."""
    regions = Survey(colony.world).colonist_regions
    return len(regions) - int(np.bincount(regions).max(initial=0))


def live(colony: Colony, ticks: int) -> dict[str, Any]:
    stepper, people, first_people = Stepper(colony), colony.state["colonists"], len(colony.colonists)
    tick_ms, totals, day_shares = np.zeros(ticks), Counter[str](), []
    had_a_chance = np.zeros(0, bool)
    for first in range(0, ticks, LOOK_TICKS):
        had_a_chance = np.pad(had_a_chance, (0, len(people) - len(had_a_chance))) | could_eat_in_time(colony)
        # One meal counts for all who could reach it, so this overcounts where a district is short of food.
        had_a_chance &= people["hunger"] >= HUNGRY
        names, sums = people["name"].copy(), Counter[str]()
        for tick in range(first, min(first + LOOK_TICKS, ticks)):
            started = time.thread_time()
            stepper.step()
            figures = stepper.take_figures()
            tick_ms[tick] = (time.thread_time() - started) * 1e3
            sums.update({key: figures[key] for key in (keys.AWAKE_TICKS, keys.IDLE_TICKS, keys.JOBS_DONE)})
        # A newcomer may have taken the row of someone who died.
        have_died = (people["stage"][: len(names)] == ABSENT) | (people["name"][: len(names)] != names)
        totals.update(sums, needless=int((had_a_chance & have_died).sum()))
        waiting = int(np.isin(people["stage"], (QUEUED, SEARCHING)).sum())
        totals["waiting"] = max(totals["waiting"], waiting)
        if first % DAY_TICKS < DUSK_TICK:
            day_shares.append(sums[keys.IDLE_TICKS] / max(sums[keys.AWAKE_TICKS], 1))
    return {
        "idle_share": totals[keys.IDLE_TICKS] / totals[keys.AWAKE_TICKS],
        "worst_idle_share": max(day_shares),
        "most_waiting_for_a_path": totals["waiting"],
        "starved": colony.world.town.deaths[0],
        "starved_in_reach_of_food": totals["needless"],
        "cut_off": _cut_off(colony),
        "jobs_per_colonist_day": totals[keys.JOBS_DONE] / first_people * DAY_TICKS / ticks,
        "mean_tick_ms": float(tick_ms.mean()),
        "worst_tick_ms": float(tick_ms.max()),
    }


@click.command(help=__doc__)
@click.option("--colonists", type=click.IntRange(1), default=3_540, show_default=True)
@click.option("--walls", type=click.IntRange(0), default=13_000, show_default=True)
@click.option("--days", type=click.IntRange(1), default=3, show_default=True)
@click.option("--maze", "kinds", type=click.Choice(list(MAZES)), multiple=True, help="By default, each kind.")
@click.option("--seed", "seeds", type=click.IntRange(0), multiple=True, default=(1, 2), show_default=True)
@click.option("--switch", "switches", type=click.Choice(["off", "on"]), multiple=True, help="By default, both.")
@json_option
def benchmark(
    colonists: int,
    walls: int,
    days: int,
    kinds: tuple[str, ...],
    seeds: tuple[int, ...],
    switches: tuple[str, ...],
    as_json: bool,
) -> None:
    figures: dict[str, Any] = {}
    for kind, seed, switch in itertools.product(kinds or MAZES, seeds, switches or ("off", "on")):
        colony, built = maze_town(colonists, kind, walls, seed, has_graph=switch == "on")
        figures.setdefault(f"{kind}_{seed}", {"walls": built})[switch] = live(colony, days * DAY_TICKS)
    report(figures, as_json)
