"""Changes to tiles: those queued for a time, and those that come at random."""

from tickwright.kernels import helper, inlined, kernel
from tickwright_colony.kernels.basics import (
    DIRECTIONS,
    TILE_BITS,
    TILE_MASK,
    chunk_corner,
    chunk_of,
    neighbour,
    pop,
    push,
    roll,
)
from tickwright_colony.kernels.constants import (
    ABSENT,
    CHUNK_SIZE,
    DEAD,
    FIELD,
    NO_PLANT,
    PLANTS,
    RIPE,
    ROT,
    SEED,
    SOIL,
    SPROUT,
    STUMP,
    TREE,
)
from tickwright_colony.kernels.world import World

SHELTER_TILES = 3
_ROT_ODDS = 16
_FALLOW_ODDS = 256
_CROWD = 3
_INVERSE_BITS = 40


@helper
def queue_tick(world: World, due_tick: int, tile: int, change: int) -> None:
    """Queued ticks run in the order of their time, then of their tile."""
    push(world.queued, (due_tick << TILE_BITS | tile) << 1 | change)


@helper
def set_mark(world: World, tile: int, marked: int) -> None:
    change = marked - world.tiles.marked[tile]
    world.tiles.marked[tile] = marked
    world.chunks.marked[chunk_of(world.grid, tile)] += change
    world.town.marked[0] += change


@helper
def set_plant(world: World, tile: int, plant: int, growth: int) -> None:
    world.tiles.plant[tile] = plant
    world.tiles.growth[tile] = growth
    if world.tiles.marked[tile]:
        set_mark(world, tile, 0)


@kernel
def mark_trees(world: World, left: int, top: int, right: int, bottom: int, marked: int) -> None:
    """Mark the grown trees of an area for felling, or unmark them."""
    size = world.grid.width[0]
    for y in range(top, bottom + 1):
        for tile in range(y * size + left, y * size + right + 1):
            if world.tiles.plant[tile] == TREE and world.tiles.growth[tile] == RIPE:
                set_mark(world, tile, marked)


@kernel
def run_queued_ticks(world: World, tick: int, limit: int) -> int:
    """Run up to `limit` of the queued ticks that are due, and return how many ran."""
    keys = world.queued.keys
    for done in range(limit):
        if keys[0] == 0 or keys[1] >> (TILE_BITS + 1) > tick:
            return done
        key = pop(world.queued)
        tile = key >> 1 & TILE_MASK
        if key & 1 == ROT and world.tiles.plant[tile] == STUMP:
            set_plant(world, tile, NO_PLANT, 0)
        elif key & 1 == SPROUT and world.tiles.growth[tile] == SEED:
            world.tiles.growth[tile] = 0
    return limit


@helper
def _widen(source: memoryview, target: memoryview, chunks: int, along: int, over: int, distance: int) -> None:
    """Set each chunk that is within `distance` of a set one in its line, by sliding a window along the line."""
    for line in range(0, chunks * over, over):
        in_window = 0
        for position in range(-distance, chunks):
            if position + distance < chunks:
                in_window += source[line + (position + distance) * along]
            if position > distance:
                in_window -= source[line + (position - distance - 1) * along]
            if position >= 0:
                target[line + position * along] = in_window > 0


@helper
def _find_active_chunks(world: World, distance: int) -> None:
    active = world.picks.active
    size = world.grid.width[0]
    chunks = size // CHUNK_SIZE
    for chunk in range(len(active)):
        active[chunk] = distance == 0 or world.chunks.first_building[chunk] != 0
    # Dividing by the size, as `chunk_of` does, would take most of the pass.
    inverse = (1 << _INVERSE_BITS) // size + 1
    for colonist in range(len(world.colonists.stage)):
        if world.colonists.stage[colonist] != ABSENT:
            tile = world.colonists.tile[colonist]
            y = tile * inverse >> _INVERSE_BITS
            chunk = y // CHUNK_SIZE * chunks + (tile - y * size) // CHUNK_SIZE
            if not active[chunk]:
                active[chunk] = 1
    _widen(active, world.picks.widened, chunks, 1, chunks, distance)
    _widen(world.picks.widened, active, chunks, chunks, 1, distance)


@kernel
def pick_random_tiles(world: World, distance: int, chunk_limit: int, ticks_per_chunk: int) -> tuple[int, int]:
    """Draw this pass's tiles, and sort by plant those that can change.

    `distance` is in chunks, 0 for no limit. Returns how many chunks were served, and how many are active.
    """
    picks = world.picks
    _find_active_chunks(world, distance)
    for plant in range(PLANTS):
        picks.counts[plant] = 0
    size, chunks = world.grid.width[0], len(picks.active)
    chunk = world.town.next_chunk[0] % chunks
    served = 0
    active = 0
    for _ in range(chunks):
        active += picks.active[chunk]
        if picks.active[chunk] and served < chunk_limit:
            corner = chunk_corner(world.grid, chunk)
            for pick in range(served * ticks_per_chunk, (served + 1) * ticks_per_chunk):
                place = roll(world, CHUNK_SIZE * CHUNK_SIZE)
                picks.drawn[pick] = corner + place // CHUNK_SIZE * size + place % CHUNK_SIZE
            served += 1
            world.town.next_chunk[0] = chunk + 1
        chunk = chunk + 1 if chunk + 1 < chunks else 0
    # In a loop of their own, the reads of the map wait for memory together.
    for pick in range(served * ticks_per_chunk):
        tile = picks.drawn[pick]
        picks.can_change[pick] = (world.tiles.plant[tile] != NO_PLANT) | (world.tiles.terrain[tile] == FIELD)
    kept = 0
    for pick in range(served * ticks_per_chunk):
        picks.drawn[kept] = picks.drawn[pick]
        kept += picks.can_change[pick]
    for pick in range(kept):
        plant = world.tiles.plant[picks.drawn[pick]]
        picks.tiles[picks.counts[plant], plant] = picks.drawn[pick]
        picks.counts[plant] += 1
    return served, active


@helper
def _is_sheltered(world: World, tile: int) -> bool:
    size = world.grid.width[0]
    for y in range(max(tile // size - SHELTER_TILES, 0), min(tile // size + SHELTER_TILES + 1, size)):
        for x in range(max(tile % size - SHELTER_TILES, 0), min(tile % size + SHELTER_TILES + 1, size)):
            if world.kinds.shelters[world.tiles.paving[y * size + x]]:
                return True
    return False


@helper
def _spread(world: World, parent: int) -> None:
    tiles = world.tiles
    tile = neighbour(world.grid, parent, roll(world, DIRECTIONS))
    if tiles.terrain[tile] != SOIL or tiles.plant[tile] or tiles.claimed[tile]:
        return
    if tiles.building[tile] or tiles.paving[tile]:
        return
    crowd = 0
    for direction in range(DIRECTIONS):
        beside = neighbour(world.grid, tile, direction)
        crowd += _CROWD if tiles.building[beside] else tiles.plant[beside] != NO_PLANT
    if crowd < _CROWD:
        set_plant(world, tile, tiles.plant[parent], 0)


@inlined
def _by_chance(world: World, odds: int) -> bool:
    return odds != 0 and roll(world, odds) == 0


@kernel
def run_random_ticks(world: World, plant: int, winter: int, served: int, active: int) -> None:
    """Give a random tick to each tile that was drawn for one kind of plant.

    Where chunks take turns, each tick counts for more, so that a crop takes as long on any map.
    """
    tiles = world.tiles
    species = world.species
    for pick in range(world.picks.counts[plant]):
        tile = world.picks.tiles[pick, plant]
        growth = tiles.growth[tile]
        if tiles.plant[tile] != plant or tiles.claimed[tile] or growth == SEED:
            continue
        if plant == NO_PLANT:
            if tiles.terrain[tile] == FIELD and _by_chance(world, _FALLOW_ODDS):
                tiles.terrain[tile] = SOIL
        elif growth == DEAD:
            if _by_chance(world, _ROT_ODDS):
                set_plant(world, tile, NO_PLANT, 0)
        elif winter:
            if growth > species.winter_growth[plant] and not _is_sheltered(world, tile):
                set_plant(world, tile, plant, species.winter_growth[plant])
        elif growth < RIPE:
            gain = (species.growth[plant] * active + roll(world, served)) // served
            tiles.growth[tile] = min(growth + gain, RIPE)
        elif _by_chance(world, species.spread_odds[plant]):
            _spread(world, tile)
        elif _by_chance(world, species.death_odds[plant]):
            set_plant(world, tile, plant, DEAD)
