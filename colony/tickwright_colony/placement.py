"""Where a building may stand."""

from typing import TYPE_CHECKING

from tickwright_colony.buildings import door_of, footprint
from tickwright_colony.catalog import PILE, BuildingKind
from tickwright_colony.kernels.constants import ROCK, WATER

if TYPE_CHECKING:
    from tickwright_colony.colony import Colony


def why_it_does_not_fit(colony: "Colony", kind: BuildingKind, x: int, y: int) -> str | None:
    """The reason that a building can't have its top left corner on a tile, or None."""
    size, tiles = colony.size, colony.world.tiles
    if not (0 <= x <= size - kind.size and 0 <= y <= size - kind.size):
        return "That is outside the map."
    corner = y * size + x
    is_solid = kind.size > 1 or kind.step_ticks == 0
    for tile in footprint(size, kind, corner):
        if tiles.terrain[tile] in (WATER, ROCK):
            return f"Nothing can be built on {'water' if tiles.terrain[tile] == WATER else 'rock'}."
        if other := _structure_on(colony, tile):
            return f"The {other.label.lower()} is in the way."
        if is_solid and (other := _structure_opening_on(colony, tile)):
            return f"It would block the door of the {other.label.lower()}."
    if kind.size > 1 and _is_blocked(colony, door_of(size, kind, corner) + size):
        return "Its door, on the bottom side, would be blocked."
    if kind.needs_rock and not _touches_rock(colony, kind, corner):
        return f"The {kind.label.lower()} must touch rock."
    return None


def _structure_on(colony: "Colony", tile: int) -> BuildingKind | None:
    tiles = colony.world.tiles
    if building := tiles.building[tile]:
        return colony.buildings.kind(building)
    return colony.kinds.entries[tiles.paving[tile]] if tiles.paving[tile] else None


def _structure_opening_on(colony: "Colony", tile: int) -> BuildingKind | None:
    above = tile - colony.size
    building = colony.world.tiles.building[above]
    kind = colony.buildings.kind(building)
    return kind if building and kind.size > 1 and colony.world.buildings.door[building] == above else None


def _is_blocked(colony: "Colony", tile: int) -> bool:
    """Now, or once the site on it is finished."""
    other = _structure_on(colony, tile) or PILE
    return colony.world.tiles.cost[tile] == 0 or other.size > 1 or other.step_ticks == 0


def _touches_rock(colony: "Colony", kind: BuildingKind, corner: int) -> bool:
    around = range(-1, kind.size + 1)
    return any(colony.world.tiles.terrain[corner + y * colony.size + x] == ROCK for y in around for x in around)
