"""The passes over all colonists are hard to read, so they are compared here with the rules in plain words."""

import inspect
import random

import numpy as np
import pytest

from tests.colony.support import small_town
from tickwright_colony.kernels import constants as k
from tickwright_colony.kernels import walkers

EDGES = {
    "stage": range(k.STARVED + 1),
    "job": range(k.HARVEST + 1),
    "timer": (0, 1, 2, 500),
    "time_left": (0, 1, 2, 500),
    "tiredness": (-32768, 0, 1, 2, 3, 4, k.EXHAUSTED - 1, k.EXHAUSTED, 32767),
    "hunger": (0, *range(k.FAMISHED - 3, k.FAMISHED + 1), *range(k.FATAL_HUNGER - 3, k.FATAL_HUNGER + 1)),
}


def after_a_tick(one, is_at_home, chill):
    """For one who stands on their goal."""
    new, stage = dict(one), one["stage"]
    if stage == k.ABSENT:
        return new
    is_in_bed = stage == k.SLEEPING and is_at_home
    if stage == k.SLEEPING:
        new["tiredness"] = max(one["tiredness"] - (3 if is_in_bed else 1), 0)
    else:
        new["tiredness"] = min(one["tiredness"] + 1, k.EXHAUSTED)
    if stage in (k.WALKING, k.WORKING):
        new["timer"] -= 1
        if new["timer"] <= 0 and stage == k.WORKING:
            new["stage"] = k.FINISHED
        elif new["timer"] <= 0:
            new["stage"], new["timer"] = k.SLEEPING if one["job"] == k.SLEEP else k.WORKING, 77
    if stage != k.THINKING:
        new["time_left"] -= 1
        if new["time_left"] <= 0:
            new["stage"] = k.FAILED
    new["hunger"] += 1 if is_in_bed else 1 + chill
    if new["hunger"] >= k.FATAL_HUNGER:
        new["stage"] = k.STARVED
    elif one["hunger"] < k.FAMISHED <= new["hunger"] and one["job"] > k.EAT and stage != k.WORKING:
        new["stage"] = k.FAILED
    return new


@pytest.mark.parametrize("chill", [0, 1])
@pytest.mark.parametrize("is_compiled", [True, False])
def test_a_tick_changes_each_colonist_as_the_rules_say(chill, is_compiled):
    colony, chance = small_town(), random.Random(chill)
    colony.state.resize(dict.fromkeys(("colonists", "paths"), 10_003))
    table, home = colony.state["colonists"], colony.world.colonists.home[0]
    people = [{name: chance.choice(values) for name, values in EDGES.items()} for _ in range(len(table))]
    for name in EDGES:
        table[name] = [one[name] for one in people]
    at_home = [chance.random() < 0.5 for _ in people]
    table["tile"] = table["goal"] = np.where(at_home, colony.world.buildings.door[home], 40 * 64 + 40)
    table["home"], table["work_ticks"] = home, 77

    tick = walkers.tick_colonists if is_compiled else inspect.unwrap(walkers.tick_colonists)
    counts = tick(colony.world, chill)

    rows = zip(*(table[name].tolist() for name in EDGES), strict=True)
    expected = [after_a_tick(one, is_at_home, chill) for one, is_at_home in zip(people, at_home, strict=True)]
    assert [dict(zip(EDGES, row, strict=True)) for row in rows] == expected
    awake = [one for one in people if one["stage"] not in (k.ABSENT, k.SLEEPING)]
    assert counts == (len(awake), sum(one["stage"] >= k.THINKING or one["job"] <= k.WANDER for one in awake))
    assert colony.world.town.asleep[0] == sum(one["stage"] == k.SLEEPING for one in people)


def test_a_scan_finds_the_next_one_wherever_it_starts():
    colony = small_town()
    colony.state.resize(dict.fromkeys(("colonists", "paths"), 200))
    stages = colony.state["colonists"]["stage"]
    for wanted in ([], [0], [63], [64], [199], [5, 130]):
        stages[:] = np.resize([k.ABSENT, k.ROUTING, k.STARVED], len(stages))
        stages[wanted] = k.FINISHED
        for after in range(k.NOBODY, len(stages)):
            expected = next(iter([one for one in wanted if one > after] + wanted), k.NOBODY)
            assert walkers.next_in_stages(colony.world, k.SEARCHING, k.FAILED, after) == expected
