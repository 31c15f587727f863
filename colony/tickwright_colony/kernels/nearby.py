"""Choosing among buildings: by the route map, or by one sweep outward through the chunks."""

from tickwright.kernels import helper, inlined, kernel
from tickwright_colony.kernels.basics import FAR, TILE_BITS, TILE_MASK, chunk_corner, open_ground_ticks
from tickwright_colony.kernels.constants import (
    BUILT,
    CHUNK_SIZE,
    GROUND_TICKS,
    NO_GOOD,
    SHIFT_TICKS,
    SITE,
    VACANT,
)
from tickwright_colony.kernels.regions import reaches_into, region_of
from tickwright_colony.kernels.route_map import follow_routes
from tickwright_colony.kernels.world import World

# What a colonist looks for. The first three are found in storehouses, so the route map is asked first.
FOOD, GOOD_ON_OFFER, ROOM_FOR_GOOD, FREE_BED, WORK, BUILDING_WORK, HAULING = range(7)

# How far to look: at the nearest buildings; also at neglected ones beyond; or at all of them.
NEAR, NEAR_OR_NEGLECTED, ANYWHERE = range(3)
NEAR_BUILDINGS = 60
NEGLECTED = 60
"""A building counts as neglected after this many censuses without a job."""
BUILDERS = 3
_POPULATION_PER_FAR_LOOK = 50
_NEAR_TREE_TILES = 48
PAVING_HANDICAP_TICKS = 48 * GROUND_TICKS
"""Roads and walls count as this much farther, so that a long one doesn't take the stone that a bakery waits for."""


@inlined
def on_offer(world: World, building: int, good: int) -> int:
    """How much of a good may be taken from a building. Its materials and inputs may not."""
    buildings = world.buildings
    kind = buildings.kind[building]
    if buildings.status[building] != BUILT or not (world.kinds.stores[kind] or world.kinds.gives[kind, good]):
        return 0
    return buildings.stock[building, good] - buildings.outgoing[building, good]


@inlined
def free_room(world: World, building: int, good: int) -> int:
    buildings = world.buildings
    limits = world.kinds.cost if buildings.status[building] == SITE else world.kinds.room
    return limits[buildings.kind[building], good] - buildings.stock[building, good] - buildings.incoming[building, good]


@kernel
def best_food(world: World, building: int) -> int:
    """The food on offer that keeps worst, which is the lowest in id; or NO_GOOD."""
    for good in range(len(world.nourishment)):
        if world.nourishment[good] and on_offer(world, building, good) > 0:
            return good
    return NO_GOOD


@inlined
def _good_to_bring(world: World, building: int) -> int:
    kind = world.buildings.kind[building]
    is_site = world.buildings.status[building] == SITE
    if is_site or world.kinds.crafts[kind]:
        goods = world.kinds.cost_goods if is_site else world.kinds.input_goods
        for place in range(len(world.nourishment)):
            good = goods[kind, place]
            if good == NO_GOOD:
                break
            worth_a_trip = 1 if is_site else (world.kinds.room[kind, good] + 1) // 2
            if world.ledger.on_offer[good] and free_room(world, building, good) >= worth_a_trip:
                return good
    return NO_GOOD


@inlined
def _good_to_remove(world: World, building: int) -> int:
    kind = world.buildings.kind[building]
    for place in range(len(world.nourishment)):
        good = world.kinds.given_goods[kind, place]
        if good == NO_GOOD:
            break
        spare = world.buildings.stock[building, good] - world.buildings.outgoing[building, good]
        if spare >= world.kinds.gives[kind, good] and world.ledger.room[good]:
            return good if world.buildings.status[building] == BUILT else NO_GOOD
    return NO_GOOD


@kernel
def good_to_bring(world: World, building: int) -> int:
    """A material or input that the building is short of and the colony has, or NO_GOOD."""
    return _good_to_bring(world, building)


@kernel
def good_to_remove(world: World, building: int) -> int:
    """A product that has piled up and for which a storehouse has room, or NO_GOOD."""
    return _good_to_remove(world, building)


@kernel
def needs_builder(world: World, site: int) -> bool:
    buildings = world.buildings
    kind = buildings.kind[site]
    for place in range(len(world.nourishment)):
        good = world.kinds.cost_goods[kind, place]
        if good == NO_GOOD:
            break
        if buildings.stock[site, good] < world.kinds.cost[kind, good]:
            return False
    promised = buildings.progress[site] + buildings.busy[site] * SHIFT_TICKS
    return buildings.busy[site] < BUILDERS and promised < world.kinds.labour[kind]


@helper
def _can_craft(world: World, building: int) -> bool:
    """Whether inputs and room are enough for one more worker, besides those who are at it."""
    kinds = world.kinds
    kind = world.buildings.kind[building]
    batches = world.buildings.busy[building] + 1
    for good in range(len(world.nourishment)):
        stock = world.buildings.stock[building, good]
        if stock < kinds.inputs[kind, good] * batches:
            return False
        if kinds.outputs[kind, good] and stock + kinds.outputs[kind, good] * batches > kinds.room[kind, good]:
            return False
    return True


@inlined
def _has_work(world: World, building: int, work: int) -> bool:
    buildings = world.buildings
    kind = buildings.kind[building]
    if world.kinds.work[kind] != work or buildings.busy[building] >= world.kinds.workers[kind]:
        return False
    return buildings.work_delay[building] == 0 and (not world.kinds.crafts[kind] or _can_craft(world, building))


@inlined
def suits(world: World, building: int, want: int, detail: int) -> bool:
    buildings = world.buildings
    if buildings.status[building] != (SITE if want == BUILDING_WORK else BUILT):
        return False
    if want == FOOD:
        return best_food(world, building) != NO_GOOD
    if want == GOOD_ON_OFFER:
        return on_offer(world, building, detail) > 0
    if want == WORK:
        is_wanted = _has_work(world, building, detail)
    elif want == ROOM_FOR_GOOD:
        is_wanted = world.kinds.stores[buildings.kind[building]] != 0 and free_room(world, building, detail) > 0
    elif want == FREE_BED:
        is_wanted = buildings.residents[building] < world.kinds.beds[buildings.kind[building]]
    elif want == BUILDING_WORK:
        is_wanted = needs_builder(world, building) or (
            _good_to_bring(world, building) != NO_GOOD and not buildings.haul_delay[building]
        )
    else:
        has_load = _good_to_remove(world, building) != NO_GOOD or _good_to_bring(world, building) != NO_GOOD
        is_wanted = has_load and not buildings.haul_delay[building]
    return is_wanted and not buildings.paused[building]


@helper
def reach_of(world: World, colonist: int, tick: int) -> int:
    """How far a colonist looks for work just now. The larger the town, the less often it looks far."""
    turns = world.town.population[0] // _POPULATION_PER_FAR_LOOK + 1
    return NEAR if (tick + colonist) % turns else NEAR_OR_NEGLECTED


@inlined
def _ring_stride(ring: int, down: int) -> int:
    """A ring's top and bottom rows are whole; of the others it has only the two ends."""
    return 1 if abs(down) == ring else 2 * ring


@inlined
def _closest_in_ring(ring: int) -> int:
    """No tile in a ring of chunks takes fewer ticks to reach."""
    return ((ring - 1) * CHUNK_SIZE + 1) * GROUND_TICKS


@inlined
def _may_suit(world: World, status: int, kind: int, want: int, detail: int) -> bool:
    """A quick test that rules out most of the buildings which `suits` would."""
    if want == WORK:
        return world.kinds.work[kind] == detail
    if want == BUILDING_WORK:
        return status == SITE
    return want == FREE_BED or world.kinds.is_hauled[kind] != 0 or (want != HAULING and world.kinds.stores[kind] != 0)


@helper
def _rank(world: World, building: int, tile: int, want: int, detail: int, best: int) -> int:
    """The ticks to a building, above its number, if it suits, can be reached and beats `best`; or else `best`."""
    if not suits(world, building, want, detail):
        return best
    size, door = world.grid.width[0], world.buildings.door[building]
    ticks = open_ground_ticks(door % size - tile % size, door // size - tile // size, GROUND_TICKS)
    ticks += world.kinds.paving[world.buildings.kind[building]] * PAVING_HANDICAP_TICKS
    rank = ticks << TILE_BITS | building
    return rank if rank < best and region_of(world, door) == region_of(world, tile) else best


@inlined
def _sweep(world: World, tile: int, want: int, detail: int, reach: int) -> tuple[int, int]:
    buildings, listing = world.buildings, world.listing
    chunks = world.grid.width[0] // CHUNK_SIZE
    x = tile % world.grid.width[0] // CHUNK_SIZE
    y = tile // world.grid.width[0] // CHUNK_SIZE
    best = FAR
    seen = 0
    seen_built = 0
    for ring in range(chunks):
        beyond = seen_built >= NEAR_BUILDINGS and reach != ANYWHERE
        if best >> TILE_BITS < _closest_in_ring(ring) or seen == world.town.buildings[0] or (beyond and reach == NEAR):
            break
        for row in range(max(y - ring, 0), min(y + ring + 1, chunks)):
            is_whole = abs(row - y) == ring
            for side in range(1 if is_whole else 2):
                left = x + ring if side else x - ring
                right = x + ring if is_whole else left
                first = listing.start[row * chunks + min(max(left, 0), chunks)]
                end = listing.start[row * chunks + min(max(right + 1, 0), chunks)]
                seen += end - first
                for place in range(first, end):
                    building = listing.buildings[place]
                    status = buildings.status[building]
                    seen_built += status == BUILT
                    if _may_suit(world, status, buildings.kind[building], want, detail) and (
                        not beyond or buildings.neglect[building] == NEGLECTED
                    ):
                        best = _rank(world, building, tile, want, detail, best)
    return best & TILE_MASK, seen


@kernel
def nearest_building(world: World, tile: int, want: int, detail: int, reach: int) -> tuple[int, int]:
    """The nearest reachable building that suits, or 0; and how many the sweep looked at, 0 if the route map knew.

    `detail` is the good or the work that `want` is about.
    """
    if want <= ROOM_FOR_GOOD:
        storehouse = world.tiles.building[follow_routes(world, tile)[0]]
        if storehouse and suits(world, storehouse, want, detail):
            return storehouse, 0
    # The commonest wants each get a sweep of their own, compiled without the others' tests.
    if want == WORK:
        return _sweep(world, tile, WORK, detail, reach)
    if want == HAULING:
        return _sweep(world, tile, HAULING, detail, reach)
    if want == BUILDING_WORK:
        return _sweep(world, tile, BUILDING_WORK, detail, reach)
    return _sweep(world, tile, want, detail, reach)


@helper
def _nearest_marked_in(world: World, chunk: int, x: int, y: int, region: int) -> int:
    """The ticks to a chunk's nearest tree to fell, above that tree's tile; or FAR."""
    size = world.grid.width[0]
    corner = chunk_corner(world.grid, chunk)
    best = FAR
    for row in range(corner, corner + CHUNK_SIZE * size, size):
        for tree in range(row, row + CHUNK_SIZE):
            if world.tiles.marked[tree] and not world.tiles.claimed[tree] and region_of(world, tree) == region:
                ticks = open_ground_ticks(tree % size - x, tree // size - y, GROUND_TICKS)
                best = min(best, ticks << TILE_BITS | tree)
    return best


@kernel
def nearest_marked_tree(world: World, tile: int, reach: int) -> tuple[int, int]:
    """The nearest reachable tree that is marked for felling and unclaimed, or 0; and the tiles looked at."""
    size = world.grid.width[0]
    x = tile % size
    y = tile // size
    region = region_of(world, tile)
    best = _NEAR_TREE_TILES * GROUND_TICKS << TILE_BITS if reach == NEAR else FAR
    chunks = size // CHUNK_SIZE
    seen = 0
    for ring in range(chunks):
        if best >> TILE_BITS < _closest_in_ring(ring):
            break
        for row in range(max(y // CHUNK_SIZE - ring, 0), min(y // CHUNK_SIZE + ring + 1, chunks)):
            stride = _ring_stride(ring, row - y // CHUNK_SIZE)
            for column in range(x // CHUNK_SIZE - ring, x // CHUNK_SIZE + ring + 1, stride):
                chunk = row * chunks + column
                if 0 <= column < chunks and world.chunks.marked[chunk] and reaches_into(world, region, chunk):
                    seen += CHUNK_SIZE * CHUNK_SIZE
                    best = min(best, _nearest_marked_in(world, chunk, x, y, region))
    return best & TILE_MASK, seen


@kernel
def take_census(world: World) -> None:
    """Total what is on offer and the room in storehouses, so that nobody looks for what isn't anywhere."""
    buildings = world.buildings
    ledger = world.ledger
    for good in range(len(world.nourishment)):
        ledger.on_offer[good] = 0
        ledger.room[good] = 0
    for building in range(len(buildings.status)):
        if buildings.status[building] == VACANT:
            continue
        buildings.work_delay[building] = max(buildings.work_delay[building] - 1, 0)
        buildings.haul_delay[building] = max(buildings.haul_delay[building] - 1, 0)
        buildings.neglect[building] = min(buildings.neglect[building] + 1, NEGLECTED)
        if buildings.status[building] != BUILT:
            continue
        kind = buildings.kind[building]
        if world.kinds.stores[kind]:
            for good in range(len(world.nourishment)):
                ledger.on_offer[good] += on_offer(world, building, good)
                ledger.room[good] += 0 if buildings.paused[building] else free_room(world, building, good)
            continue
        for place in range(len(world.nourishment)):
            good = world.kinds.given_goods[kind, place]
            if good == NO_GOOD:
                break
            ledger.on_offer[good] += on_offer(world, building, good)


@inlined
def _is_waiting(world: World, site: int) -> bool:
    buildings = world.buildings
    if buildings.status[site] != SITE or buildings.paused[site]:
        return False
    return buildings.progress[site] >= world.kinds.labour[buildings.kind[site]]


@kernel
def waiting_site(world: World, turn: int) -> int:
    """Among the sites whose labour is done and that aren't paused, the one whose turn it is; or 0."""
    count = 0
    for site in range(len(world.buildings.status)):
        count += _is_waiting(world, site)
    if count:
        to_pass = turn % count
        for site in range(len(world.buildings.status)):
            to_pass -= _is_waiting(world, site)
            if to_pass < 0:
                return site
    return 0
