"""Passes over every colonist, written so that the compiler can use vector instructions.

For that a loop has no branch, and compares narrow values only with constants. A bare read of a column's last value
lets the compiler drop the index checks of the loop after it. `./run benchmark colony` shows when one of these is lost.
"""

import numpy as np

from tickwright.kernels import helper, inlined
from tickwright_colony.kernels.constants import (
    ABSENT,
    EAT,
    EXHAUSTED,
    FAILED,
    FAMISHED,
    FATAL_HUNGER,
    FINISHED,
    NOBODY,
    SLEEPING,
    STARVED,
    THINKING,
    WALKING,
    WANDER,
    WORKING,
)
from tickwright_colony.kernels.world import World

UNROLLED = 8
"""The rows of `world.turn` are a multiple of this."""
_SCAN_BLOCK = 64
_REST_IN_BED = 3
_REST_ON_GROUND = 1


@helper
def run_timers(world: World) -> int:
    """List the walkers whose step is over, and return how many they are."""
    stages, timers = world.colonists.stage, world.colonists.timer
    is_due, steppers = world.turn.is_due, world.turn.steppers
    timers[len(stages) - 1], is_due[len(stages) - 1]
    for colonist in range(len(stages)):
        stage = stages[colonist]
        timers[colonist] -= (stage == WALKING) | (stage == WORKING)
        is_due[colonist] = (stage == WALKING) & (timers[colonist] <= 0)
    count = 0
    for first in range(0, len(is_due), UNROLLED):
        is_due[first + UNROLLED - 1], steppers[count + UNROLLED - 1]
        for place in range(UNROLLED):
            steppers[count] = first + place
            count += is_due[first + place] & 1
    return count


@helper
def count_heads(world: World) -> tuple[int, int, int]:
    """How many are awake, asleep and idle."""
    stages, jobs = world.colonists.stage, world.colonists.job
    jobs[len(stages) - 1]
    awake = asleep = idle = np.int32(0)
    for colonist in range(len(stages)):
        stage = stages[colonist]
        is_awake = (stage != ABSENT) & (stage != SLEEPING)
        awake = np.int32(awake + is_awake)
        asleep = np.int32(asleep + (stage == SLEEPING))
        idle = np.int32(idle + (is_awake & ((stage >= THINKING) | (jobs[colonist] <= WANDER))))
    return int(awake), int(asleep), int(idle)


@helper
def find_who_is_in_bed(world: World) -> None:
    colonists = world.colonists
    for colonist in range(len(colonists.stage)):
        if colonists.stage[colonist] == SLEEPING:
            door = world.buildings.door[colonists.home[colonist]]
            world.turn.is_in_bed[colonist] = colonists.tile[colonist] == door


@helper
def tire(world: World) -> None:
    stages, tiredness, is_in_bed = world.colonists.stage, world.colonists.tiredness, world.turn.is_in_bed
    tiredness[len(stages) - 1], is_in_bed[len(stages) - 1]
    for colonist in range(len(stages)):
        stage = stages[colonist]
        is_asleep = stage == SLEEPING
        is_awake = (stage != ABSENT) & (stage != SLEEPING)
        rest = _REST_IN_BED if is_in_bed[colonist] else _REST_ON_GROUND
        before = tiredness[colonist]
        # Interpreted, a value that overflows its column raises, so it isn't moved further out of its range.
        tiredness[colonist] = before + (is_awake & (before < EXHAUSTED)) - (is_asleep & (before >= 0)) * rest
        after = tiredness[colonist]
        after = 0 if is_asleep & (after < 0) else after
        tiredness[colonist] = EXHAUSTED if is_awake & (before >= EXHAUSTED) else after


@helper
def hunger_and_end_jobs(world: World, chill: int) -> None:
    colonists, is_in_bed = world.colonists, world.turn.is_in_bed
    stages, jobs, timers = colonists.stage, colonists.job, colonists.timer
    hunger, time_left = colonists.hunger, colonists.time_left
    last = len(stages) - 1
    jobs[last], timers[last], hunger[last], time_left[last], is_in_bed[last]
    for colonist in range(len(stages)):
        stage, job, before = stages[colonist], jobs[colonist], hunger[colonist]
        is_alive = stage != ABSENT
        is_done = (stage == WORKING) & (timers[colonist] <= 0)
        is_cold = (stage != SLEEPING) | (is_in_bed[colonist] == 0)
        has_job = is_alive & (stage != THINKING)
        time_left[colonist] -= has_job
        is_late = has_job & (time_left[colonist] <= 0)
        hunger[colonist] = before + (1 + (chill if is_cold else 0) if is_alive else 0)
        after = hunger[colonist]
        # Only on crossing the threshold, so that in a famine people still go out to gather.
        turns_back = (before < FAMISHED) & (after >= FAMISHED) & (job > EAT) & (stage != WORKING)
        starves = is_alive & ((before >= FATAL_HUNGER) | (after >= FATAL_HUNGER))
        stage = FINISHED if is_done else stage
        stage = FAILED if is_late | turns_back else stage
        stages[colonist] = STARVED if starves else stage


@inlined
def _first_in_stages(stages: memoryview, first_stage: int, last_stage: int, start: int, end: int) -> int:
    while 0 <= start <= end - _SCAN_BLOCK:
        stages[start + _SCAN_BLOCK - 1]
        lowest = np.uint8(255)
        for place in range(_SCAN_BLOCK):
            lowest = min(lowest, np.uint8(stages[start + place] - first_stage & 255))
        if lowest <= last_stage - first_stage:
            break
        start += _SCAN_BLOCK
    for colonist in range(start, end):
        if (stages[colonist] >= first_stage) & (stages[colonist] <= last_stage):
            return colonist
    return NOBODY


@helper
def next_in_stages(world: World, first_stage: int, last_stage: int, after: int) -> int:
    """The next colonist in a range of stages, going round from the one after `after`; or NOBODY."""
    stages = world.colonists.stage
    colonist = _first_in_stages(stages, first_stage, last_stage, after + 1, len(stages))
    return _first_in_stages(stages, first_stage, last_stage, 0, after + 1) if colonist == NOBODY else colonist


@helper
def next_involved(world: World, building: int, start: int) -> int:
    """The first colonist from `start` on whose source, target or post is this building; or NOBODY."""
    source, target, post = world.colonists.source, world.colonists.target, world.colonists.post
    while 0 <= start <= len(post) - _SCAN_BLOCK:
        source[start + _SCAN_BLOCK - 1], target[start + _SCAN_BLOCK - 1], post[start + _SCAN_BLOCK - 1]
        lowest = np.uint16(1)
        for colonist in range(start, start + _SCAN_BLOCK):
            lowest = min(lowest, np.uint16(source[colonist] - building & 0xFFFF))
            lowest = min(lowest, np.uint16(target[colonist] - building & 0xFFFF))
            lowest = min(lowest, np.uint16(post[colonist] - building & 0xFFFF))
        if lowest == 0:
            break
        start += _SCAN_BLOCK
    for colonist in range(start, len(post)):
        if building in (source[colonist], target[colonist], post[colonist]):
            return colonist
    return NOBODY
