"""Finding a colonist's path on the toolkit's graph of chunks, once the switch `path_graph` is on."""

from tickwright.grid import chunks
from tickwright.kernels import helper, inlined
from tickwright_colony.kernels import astar
from tickwright_colony.kernels.basics import chunk_of, open_ground_ticks
from tickwright_colony.kernels.constants import (
    EAT,
    FAMISHED,
    FATAL_HUNGER,
    GROUND_TICKS,
    HUNGRY,
    PATH_STEPS,
    SLEEP,
    WANDER,
)
from tickwright_colony.kernels.world import Grid, World

NEAR_TICKS = 2_500
"""How far people walk to work from a chunk with detours, as long as nobody is idle there."""
FAR_TICKS = FAMISHED - HUNGRY
"""Whoever sets out on a longer walk may have to turn back for food."""

_REACH_PER_STROLL = 500
_REACH_PER_LONG_WALK = 100
_DETOUR_TICKS = 24 * GROUND_TICKS
"""A walk is a detour if it takes this much more than twice the straight way."""
_STROLL_TICKS = 5 * GROUND_TICKS
_LONG_WALK_TICKS = 3_000


@inlined
def check_for_unreported_changes(world: World) -> None:
    if world.routing.has_other_writers[0]:
        chunks.note_changes(world.graph)


@inlined
def find_route(grid: Grid, graph: chunks.ChunkGraph, start: int, goal: int, budget: int) -> tuple[int, int, int]:
    return chunks.find_route(grid, graph, start, goal, GROUND_TICKS, budget)


@helper
def route_by_graph(world: World, colonist: int, budget: int) -> tuple[int, int, int]:
    """Store the start of a colonist's path. Returns the outcome, the whole path's steps and the work."""
    colonists, size = world.colonists, world.grid.width[0]
    start, goal, job = colonists.tile[colonist], colonists.goal[colonist], colonists.job[colonist]
    check_for_unreported_changes(world)
    outcome, steps, ticks = find_route(world.grid, world.graph, start, goal, budget)
    work = chunks.work_done(world.graph)
    straight_ticks = open_ground_ticks(goal % size - start % size, goal // size - start // size, GROUND_TICKS)
    is_detour = outcome == astar.UNFINISHED or ticks > 2 * straight_ticks + _DETOUR_TICKS
    if job == WANDER or (job > EAT and ticks > NEAR_TICKS):
        _adjust_reach(world, start, _REACH_PER_STROLL if job == WANDER else -_REACH_PER_LONG_WALK)
    if job == WANDER and straight_ticks <= _STROLL_TICKS and is_detour:
        # A stroll is no reason to go round a long wall.
        colonists.goal[colonist] = start
        return astar.ARRIVED, 0, work
    if is_detour or (job == EAT and ticks > _LONG_WALK_TICKS):
        was_unknown = _note_detour(world, start)
        _note_detour(world, goal)
        if job == EAT and was_unknown:
            # This food was chosen in a straight line. The next choice here is made on foot.
            return astar.EXHAUSTED_REGION, 0, work
    if outcome != astar.ARRIVED:
        return outcome, 0, work
    if job > EAT and is_detour and ticks >= colonists.time_left[colonist]:
        # The job would be given up on the way.
        return astar.EXHAUSTED_REGION, 0, work
    if job == SLEEP and is_detour and ticks >= min(colonists.time_left[colonist], _LONG_WALK_TICKS):
        _sleep_on_the_spot(world, colonist, ticks)
        return outcome, 0, work
    if job == EAT and colonists.time_left[colonist] < ticks + colonists.work_ticks[colonist] + PATH_STEPS:
        # Giving up would only hand the meal to someone else.
        colonists.time_left[colonist] = FATAL_HUNGER
    for step in range(min(steps, PATH_STEPS)):
        world.paths.directions[colonist, step] = world.graph.directions[step]
    return outcome, steps, work


@inlined
def _adjust_reach(world: World, tile: int, change: int) -> None:
    """People gather where the food is. Unless they then look farther, they stand idle while work waits elsewhere."""
    detours, chunk = world.detours, chunk_of(world.grid, tile)
    if detours.has_had[chunk]:
        detours.extra_reach[chunk] = min(max(detours.extra_reach[chunk] + change, 0), FAR_TICKS - NEAR_TICKS)


@inlined
def _note_detour(world: World, tile: int) -> bool:
    """Returns whether it is the chunk's first."""
    chunk = chunk_of(world.grid, tile)
    is_first = world.detours.has_had[chunk] == 0
    world.detours.has_had[chunk] = 1
    world.path_totals.chunks_with_detours[0] += is_first
    return is_first


@inlined
def _sleep_on_the_spot(world: World, colonist: int, ticks_to_bed: int) -> None:
    """Whoever would walk all night gets no rest. A bed that far away is given up, for a nearer one next time."""
    colonists = world.colonists
    colonists.goal[colonist] = colonists.tile[colonist]
    if ticks_to_bed >= _LONG_WALK_TICKS and colonists.home[colonist]:
        world.buildings.residents[colonists.home[colonist]] -= 1
        colonists.home[colonist] = 0
