"""What happens to every colonist in every tick, and finding their paths."""

from tickwright.kernels import helper, inlined, kernel
from tickwright_colony.kernels import astar, passes, routing
from tickwright_colony.kernels.basics import FAR, neighbour, step_ticks
from tickwright_colony.kernels.constants import (
    FAILED,
    NOBODY,
    PATH_STEPS,
    QUEUED,
    ROUTING,
    SEARCHING,
    SLEEP,
    SLEEPING,
    THINKING,
    WALKING,
    WORKING,
)
from tickwright_colony.kernels.regions import region_of
from tickwright_colony.kernels.route_map import AT_STOREHOUSE, NO_DIRECTION, best_step, follow_routes
from tickwright_colony.kernels.world import Search, World

QUICK_SEARCH_NODES = 400
"""A search that needs more joins the queue for the long search, so that it holds up no short one."""
NODES_PER_CALL = 30
"""What any search is charged, besides its nodes."""
REUSED, UNREACHABLE = range(astar.EXHAUSTED_REGION + 1, astar.EXHAUSTED_REGION + 3)


@inlined
def _take_step(world: World, colonist: int, direction: int, ticks: int) -> None:
    """A colonist is on the new tile from the start of a step, so nobody is ever between two."""
    colonists = world.colonists
    tile = colonists.tile[colonist]
    colonists.came_from[colonist] = tile
    if tile == colonists.goal[colonist]:
        colonists.stage[colonist] = SLEEPING if colonists.job[colonist] == SLEEP else WORKING
        colonists.timer[colonist] = colonists.work_ticks[colonist]
        return
    if ticks == 0:
        colonists.stage[colonist] = ROUTING
        return
    colonists.tile[colonist] = neighbour(world.grid, tile, direction)
    colonists.path_position[colonist] += 1
    colonists.timer[colonist] = ticks
    colonists.step_ticks[colonist] = ticks


@kernel
def tick_colonists(world: World, chill: int) -> tuple[int, int]:
    """Advance needs, steps and work. `chill` is the extra hunger of whoever is not in bed.

    Returns how many colonists are awake, and how many of those are idle.
    """
    awake, asleep, idle = passes.count_heads(world)
    world.town.asleep[0] = asleep
    if asleep:
        passes.find_who_is_in_bed(world)
    steppers = passes.run_timers(world)
    passes.tire(world)
    passes.hunger_and_end_jobs(world, chill)
    colonists, stages, turn = world.colonists, world.colonists.stage, world.turn
    # In short loops of their own, the reads of the paths and of the map wait for memory together.
    for place in range(steppers):
        colonist = turn.steppers[place]
        position = colonists.path_position[colonist]
        is_over = position == colonists.path_length[colonist]
        turn.directions[place] = NO_DIRECTION if is_over else world.paths.directions[colonist, position]
    for place in range(steppers):
        direction, tile = turn.directions[place], colonists.tile[turn.steppers[place]]
        turn.ticks[place] = 0 if direction == NO_DIRECTION else step_ticks(world.grid, tile, direction)
    for place in range(steppers):
        colonist = turn.steppers[place]
        stage = stages[colonist]
        _take_step(world, colonist, turn.directions[place], turn.ticks[place])
        # Whoever has just failed or starved takes the step, but does not arrive.
        if stage != WALKING:
            stages[colonist] = stage
    return awake, idle


@kernel
def next_in_stages(world: World, first_stage: int, last_stage: int, after: int) -> int:
    """The next colonist in a range of stages, going round from the one after `after`; or NOBODY."""
    return passes.next_in_stages(world, first_stage, last_stage, after)


@kernel
def next_thinker(world: World) -> int:
    """Whose turn it is among those without a job, or NOBODY."""
    colonist = passes.next_in_stages(world, THINKING, THINKING, world.town.last_thinker[0])
    if colonist != NOBODY:
        world.town.last_thinker[0] = colonist
    return colonist


@kernel
def has_long_search(world: World) -> bool:
    """Whether one is under way, waits, or has yet to be paid for. In most ticks none is."""
    return world.path_totals.debt[0] != 0 or passes.next_in_stages(world, QUEUED, SEARCHING, NOBODY) != NOBODY


@helper
def _set_off(world: World, colonist: int, steps: int) -> None:
    colonists = world.colonists
    colonists.path_length[colonist] = min(steps, PATH_STEPS)
    colonists.path_position[colonist] = 0
    colonists.stage[colonist] = WALKING
    colonists.timer[colonist] = 0
    colonists.came_from[colonist] = colonists.tile[colonist]


@helper
def _store_found_path(world: World, colonist: int, search: Search) -> int:
    steps, _ = astar.count_steps(world.grid, search)
    tile = search.ends.goal[0]
    for position in range(steps - 1, -1, -1):
        direction = astar.direction_into(search, tile)
        if position < PATH_STEPS:
            world.paths.directions[colonist, position] = direction
        tile = neighbour(world.grid, tile, direction ^ 1)
    return steps


@helper
def _walk_route_map(world: World, colonist: int, start: int, goal: int) -> bool:
    """Take the route map's way, forwards or backwards, if it joins the two tiles."""
    homeward = world.routes.nearness[goal] == AT_STOREHOUSE
    tile, door = (start, goal) if homeward else (goal, start)
    if world.routes.nearness[door] != AT_STOREHOUSE:
        return False
    end, steps = follow_routes(world, tile)
    if end != door or steps > PATH_STEPS:
        return False
    for step in range(steps):
        direction, _ = best_step(world, tile)
        if homeward:
            world.paths.directions[colonist, step] = direction
        else:
            world.paths.directions[colonist, steps - 1 - step] = direction ^ 1
        tile = neighbour(world.grid, tile, direction)
    _set_off(world, colonist, steps)
    return True


@kernel
def find_path(world: World, colonist: int, budget: int) -> tuple[int, int]:
    """Route a colonist who is ROUTING, or go on with the long search, within `budget`, for one who waits for it.

    Returns the outcome and the nodes visited. On the graph a long search runs to its end, whatever the budget.
    """
    colonists = world.colonists
    start = colonists.tile[colonist]
    goal = colonists.goal[colonist]
    stage = colonists.stage[colonist]
    if region_of(world, start) != region_of(world, goal):
        colonists.stage[colonist] = FAILED
        return UNREACHABLE, 0
    search = world.long_search
    if stage == ROUTING:
        if _walk_route_map(world, colonist, start, goal):
            return REUSED, colonists.path_length[colonist]
        search = world.quick_search
        budget = QUICK_SEARCH_NODES
    if world.routing.has_graph[0]:
        outcome, steps, visited = routing.route_by_graph(world, colonist, budget if stage == ROUTING else FAR)
    else:
        if stage != SEARCHING:
            astar.begin(search, start, goal)
        outcome, visited = astar.advance(world.grid, search, astar.GAME_ESTIMATE, budget)
        steps = _store_found_path(world, colonist, search) if outcome == astar.ARRIVED else 0
    if outcome == astar.ARRIVED:
        _set_off(world, colonist, steps)
    elif outcome == astar.EXHAUSTED_REGION:
        colonists.stage[colonist] = FAILED
    else:
        colonists.stage[colonist] = QUEUED if stage == ROUTING else SEARCHING
    return outcome, visited


@kernel
def route_newly_started(world: World, budget: int, one_only: bool) -> tuple[int, int, int]:
    """Route those who are ROUTING, in turn. Returns the budget left, and the last one's outcome and nodes."""
    outcome = nodes = 0
    while budget > 0:
        colonist = passes.next_in_stages(world, ROUTING, ROUTING, world.town.last_routed[0])
        if colonist == NOBODY:
            break
        world.town.last_routed[0] = colonist
        outcome, nodes = find_path(world, colonist, budget)
        budget -= nodes + NODES_PER_CALL
        if one_only:
            break
    return budget, outcome, nodes
