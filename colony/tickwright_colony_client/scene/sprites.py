"""A number for each sprite on the map, with its drawing and the zooms at which it shows."""

import enum
from collections.abc import Sequence
from typing import Any, NamedTuple

from tickwright_colony import BuildingKind, Good
from tickwright_colony.catalog import CORE_GOODS
from tickwright_colony_client.art import buildings, nature, paving, people
from tickwright_colony_client.art.canvas import Drawing
from tickwright_colony_client.art.icons import icon_drawing
from tickwright_colony_client.art.palette import Season
from tickwright_colony_client.scene.looks import Array

SMALLEST_DETAIL_PIXELS = 4
"""Below this zoom, a tile is a dot of colour."""
SMOKE_AGES = 36


class Family(enum.IntEnum):
    """The three numbers that go with each in a key are named beside it."""

    PLANT = 0  # plant, stage, variant
    BOULDER = 1  # variant
    TUFT = 2  # variant
    FIELD = 3  # joins
    PAVING = 4  # kind, joins, variant
    BUILDING = 5  # kind, variant
    SITE = 6  # kind
    LIGHTS = 7  # kind, variant
    MARK = 8
    COLONIST = 9  # outfit, pose times two plus whether they face left, good plus one
    SMOKE = 10  # age
    HEAP = 11  # good
    BADGE = 12  # whether the building is paused

    def is_shown(self, tile_pixels: float) -> bool:
        return tile_pixels >= SIZINGS[self].smallest


class Sizing(NamedTuple):
    """How a family follows the zoom. All three are in pixels to a tile."""

    smallest: int = SMALLEST_DETAIL_PIXELS
    """At a wider zoom it is left out."""
    extra: int = 0
    largest: int = 2**16

    def pixels_at(self, tile_pixels: int) -> int:
        return min(tile_pixels + self.extra, self.largest)


SIZINGS = dict.fromkeys(Family, Sizing()) | {
    Family.TUFT: Sizing(12),
    Family.COLONIST: Sizing(8, extra=3),  # A little larger than life from afar, where they would be specks.
    Family.SMOKE: Sizing(24),
    Family.HEAP: Sizing(16),
    Family.BADGE: Sizing(16, largest=30),
}


class Placed(NamedTuple):
    """Sprites from the back to the front, and the point that each marks."""

    keys: Array
    x: Array
    y: Array


def key_of(family: Family, first: Any = 0, second: Any = 0, third: Any = 0) -> Any:
    """One number for a sprite. With arrays of 32 bits or more, it gives a key for each entry."""
    return family.value << 24 | first << 16 | second << 8 | third


def family_of(key: int) -> Family:
    return Family(key >> 24)


def finished_key(kinds: Sequence[BuildingKind], kind: int) -> int:
    """A building, or a tile of paving, by itself."""
    return int(key_of(Family.PAVING if kinds[kind].paving else Family.BUILDING, kind))


def drawing_of(key: int, kinds: Sequence[BuildingKind], season: Season, goods: Sequence[Good] = CORE_GOODS) -> Drawing:
    first, second, third = key >> 16 & 255, key >> 8 & 255, key & 255
    match family_of(key):
        case Family.PLANT:
            return nature.plant_drawing(first, second, third, season)
        case Family.BOULDER:
            return nature.boulder_drawing(first, season)
        case Family.TUFT:
            return nature.tuft_drawing(first, season)
        case Family.FIELD:
            return paving.field_drawing(first, season)
        case Family.SMOKE:
            return nature.smoke_drawing(first / SMOKE_AGES)
        case Family.MARK:
            return icon_drawing("mark").scaled(2 / 3, (1 / 6, -1 / 4))
        case Family.HEAP:
            return icon_drawing(goods[first].icon).scaled(1 / 2)
        case Family.BADGE:
            return icon_drawing("paused" if first else "trouble").scaled(2 / 3, (-1 / 3, 0))
        case Family.COLONIST:
            load = goods[third - 1].icon if third else ""
            return people.colonist_drawing(first, people.Pose(second // 2), second % 2 == 1, load)
        case family:
            kind = kinds[first]
            return _structure_drawing(family, kind, buildings.Design.of(kind, goods), second, third, season)


def _structure_drawing(
    family: Family, kind: BuildingKind, design: buildings.Design, second: int, third: int, season: Season
) -> Drawing:
    match family:
        case Family.PAVING if kind.step_ticks:
            return paving.road_drawing(design.colour, second, third, season)
        case Family.PAVING:
            return paving.wall_drawing(design.colour, second, season)
        case Family.SITE if kind.paving:
            return _structure_drawing(Family.PAVING, kind, design, 0, 0, season).faded(0.45)
        case Family.SITE:
            return buildings.site_drawing(design, season)
        case Family.LIGHTS:
            return buildings.lights_drawing(design, second)
    return buildings.building_drawing(design, second, season)
