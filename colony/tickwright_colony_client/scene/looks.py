"""What the tiles look like, which changes far less often than the tiles do."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tickwright_colony import Colony, seasons
from tickwright_colony.kernels.constants import DEAD, FIELD, RIPE, SOIL
from tickwright_colony_client.art.ground import MARGIN_TILES
from tickwright_colony_client.art.nature import DEAD_STAGE, RIPE_STAGE
from tickwright_colony_client.art.palette import Season

Array: TypeAlias = NDArray[Any]
Region: TypeAlias = tuple[int, int, int, int]
"""The left, top, width and height of a rectangle of tiles, which may reach off the map."""

_FROST_TICKS = 2_500
_STAGES = np.minimum(np.arange(256) * RIPE_STAGE // RIPE, RIPE_STAGE).astype(np.int8)
_STAGES[DEAD], _STAGES[DEAD + 1 :] = DEAD_STAGE, 0


class Looks(NamedTuple):
    """Each array has the shape of the tiles that were asked for."""

    terrain: Array
    plant: Array
    stage: Array
    marked: Array
    paving: Array
    building: Array
    kind: Array
    status: Array

    @classmethod
    def of(cls, colony: Colony, tiles: Array | slice) -> "Looks":
        table, buildings = colony.state["tiles"], colony.state["buildings"]
        building = table["building"][tiles]
        return cls(
            table["terrain"][tiles],
            table["plant"][tiles],
            _STAGES.take(table["growth"][tiles]),
            table["marked"][tiles],
            table["paving"][tiles],
            building,
            buildings["kind"].take(building),
            buildings["status"].take(building),
        )

    def ground(self) -> Array:
        """The terrain under the fields, which are sprites."""
        return np.where(self.terrain == FIELD, SOIL, self.terrain)

    def signature(self) -> bytes:
        return b"".join(column.tobytes() for column in self)


def season_of(tick: int, calendar: seasons.Calendar) -> Season:
    if (into_winter := -calendar.ticks_to_winter(tick)) >= 0:
        return Season.FROST if into_winter < _FROST_TICKS else Season.WINTER
    if tick % seasons.YEAR_TICKS < _FROST_TICKS <= tick:
        return Season.FROST
    return Season.AUTUMN if calendar.season_at(tick) == "autumn" else Season.SUMMER


def tiles_around(region: Region, map_tiles: int) -> Array:
    """The ids of a region's tiles and of its margin, indexed [y, x]. Beyond the map, its rim of water goes on."""
    left, top, width, height = region
    rows = np.arange(top - MARGIN_TILES, top + height + MARGIN_TILES).clip(0, map_tiles - 1)
    columns = np.arange(left - MARGIN_TILES, left + width + MARGIN_TILES).clip(0, map_tiles - 1)
    return np.asarray(rows[:, None] * map_tiles + columns)


def lie_within(region: Region, x: Array, y: Array, margin: int) -> Array:
    left, top, width, height = region
    return (x >= left - margin) & (x < left + width + margin) & (y >= top - margin) & (y < top + height + margin)


def scatter(tiles: Array) -> Array:
    """A number from 0 to 255 that is always the same for a tile, and unlike its neighbours'."""
    mixed = tiles.astype(np.uint32) * np.uint32(0x9E3779B1)
    return ((mixed ^ mixed >> 15) * np.uint32(0x85EBCA6B) >> 24).astype(np.int32)
