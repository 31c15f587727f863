"""Every column of the colony. A tile's id is `y * size + x`."""

from typing import Annotated

from tickwright.grid import astar
from tickwright.grid.chunks import ChunkGraph
from tickwright.kernels import Bundle, Int8, Int16, Int32, Int64, Width
from tickwright_colony.kernels.constants import GOODS, PATH_STEPS, PLANTS

PerGood = Annotated[Int16, Width(GOODS)]  # wider if mods add goods
Grid = astar.Grid
Heap = astar.Heap
Nodes = astar.Nodes
Quest = astar.Endpoints


class Tiles(Bundle):
    terrain: Int8
    cost: Int8  # ticks to step onto it, or 0 if nobody can
    plant: Int8
    growth: Int8
    marked: Int8  # for felling
    claimed: Int8  # by a colonist who is coming to harvest or sow
    paving: Int8  # the kind of the finished road or wall
    building: Int16


class Chunks(Bundle):
    first_building: Int16
    marked: Int16


class Colonists(Bundle):
    stage: Int8
    job: Int8
    name: Int32
    strength: Int8
    trade: Int8  # the only work to take, or 0 for any
    hunger: Int16
    tiredness: Int16
    home: Int16
    jobs_done: Int32
    tile: Int32
    came_from: Int32
    goal: Int32
    timer: Int16  # ticks left of this step, or of the work
    step_ticks: Int8
    work_ticks: Int16
    time_left: Int16  # until the job is given up, or the sleeper wakes
    path_length: Int16
    path_position: Int16
    load_good: Int8
    load: Int8
    # Reservations: `amount` of `good` at the source and room for it at the target, a place at work, a tile.
    good: Int8
    amount: Int8
    source: Int16
    target: Int16
    post: Int16
    plot: Int32


class Paths(Bundle):
    directions: Annotated[Int8, Width(PATH_STEPS)]


class Buildings(Bundle):
    status: Int8
    kind: Int8
    paused: Int8
    corner: Int32
    door: Int32
    next_in_chunk: Int16
    busy: Int8
    residents: Int8
    progress: Int16
    outcome: Int8  # of its last search for something to harvest or sow
    # These three count censuses: until it is worth asking again after a failure, and since its last job.
    work_delay: Int8
    haul_delay: Int8
    neglect: Int8
    stock: PerGood
    incoming: PerGood
    outgoing: PerGood


class Town(Bundle):
    """One row."""

    population: Int32
    buildings: Int32
    asleep: Int32
    deaths: Int32
    goal: Int32
    won: Int8
    renown: Int32
    overloaded: Int8
    marked: Int32
    random: Int64
    # Where each rotation stopped.
    last_thinker: Int32
    last_routed: Int32
    last_searcher: Int32
    next_chunk: Int32


class Ledger(Bundle):
    """A row for each good. What exists is always `made - used`; the rest is from the last census."""

    made: Int64
    used: Int64
    on_offer: Int32
    room: Int32


class Search(astar.Search):
    quest: Quest  # the same as `ends`, under the name that mods know

    def __init__(self, nodes: Nodes, frontier: Heap, quest: Quest) -> None:
        super().__init__(nodes=nodes, frontier=frontier, ends=quest, quest=quest)


class RouteTiles(Bundle):
    nearness: Int16  # falls with the walk to the nearest storehouse; 0 is out of reach
    next_queued: Annotated[Int32, Width(2)]


class RouteQueues(Bundle):
    first: Int32
    last: Int32


class PathTotals(Bundle):
    """One row."""

    debt: Int32  # the long searches' work beyond their budget, which later ticks make up for
    chunks_with_detours: Int32


class Detours(Bundle):
    has_had: Int8  # per chunk: whether a walk from or to it has gone far out of the straight way
    extra_reach: Int16  # how many ticks farther than usual people walk to work from here, since some stood idle


class Routing(Bundle):
    """One row."""

    has_graph: Int8  # whether the switch `path_graph` is on
    has_other_writers: Int8  # of costs, who may not report their changes


class Regions(Bundle):
    part: Int8  # per tile: which connected part of its chunk
    parts: Int16  # per chunk: how many, or STALE
    label: Int32  # per possible part


class Listing(Bundle):
    """The buildings in the order of their doors' chunks, since a sweep is slow to follow `next_in_chunk`."""

    start: Int32  # per chunk, and one more: its place in `buildings`
    buildings: Int16


class Kinds(Bundle):
    """The catalog's buildings."""

    work: Int8
    workers: Int8
    beds: Int8
    labour: Int16
    radius: Int8
    stores: Int8
    crafts: Int8
    paving: Int8
    shelters: Int8
    renown: Int64
    is_hauled: Int8  # whether haulers serve it once it is built
    cost: PerGood
    room: PerGood
    inputs: PerGood
    outputs: PerGood
    harvests: PerGood
    gives: PerGood  # the stock from which haulers take it away, or 0 if they don't
    # Lists of goods in the order of their numbers, each ended by NO_GOOD unless it is full.
    cost_goods: PerGood
    input_goods: PerGood
    given_goods: PerGood


class Species(Bundle):
    """The catalog's plants."""

    good: Int8
    crop: Int8
    growth: Int8
    harvest_ticks: Int16
    regrows: Int8
    spread_odds: Int16
    death_odds: Int16
    winter_growth: Int8  # what frost leaves of it, or RIPE if it is hardy


class Picks(Bundle):
    """What one pass of random ticks works with."""

    active: Int8  # per chunk
    widened: Int8
    drawn: Int32  # per pick
    can_change: Int8  # bare ground can't, unless it is a field
    counts: Int32  # per plant
    tiles: Annotated[Int32, Width(PLANTS)]


class Turn(Bundle):
    """What `tick_colonists` works with."""

    is_in_bed: Int8  # per colonist, and only while asleep
    is_due: Int8  # for a step
    steppers: Int32  # those who are, as a list
    directions: Int8  # of their next steps
    ticks: Int16  # that those take, or 0 if they can't be taken


class World(Bundle):
    # State.
    tiles: Tiles
    chunks: Chunks
    colonists: Colonists
    paths: Paths
    buildings: Buildings
    town: Town
    ledger: Ledger
    queued: Heap
    routes: RouteTiles
    route_queues: RouteQueues
    long_search: Search
    path_totals: PathTotals
    detours: Detours
    # Fixed by the rules, or derived from the state.
    grid: Grid
    kinds: Kinds
    species: Species
    nourishment: Int16  # per good
    regions: Regions
    routing: Routing
    graph: ChunkGraph
    listing: Listing
    # Scratch.
    quick_search: Search
    audit_search: Search
    picks: Picks
    turn: Turn
