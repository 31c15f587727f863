"""A small picture of the map, a pixel or a few for each tile."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tickwright_colony.kernels.constants import PLANTS

if TYPE_CHECKING:
    from tickwright_colony.colony import Colony

_LARGEST_SIDE = 256
_TERRAIN = [(52, 104, 164), (206, 192, 140), (110, 156, 84), (122, 122, 128), (134, 104, 66)]
_TERRAIN_IN_WINTER = [(120, 156, 190), (222, 220, 208), (226, 232, 238), (150, 152, 160), (196, 190, 184)]
_PLANTS = [(0, 0, 0), (40, 94, 52), (132, 72, 116), (176, 140, 110), (216, 184, 84), (110, 86, 56)]
_ROAD, _WALL, _BUILDING, _COLONIST = (176, 168, 152), (70, 70, 76), (186, 84, 56), (255, 244, 170)


def draw_picture(colony: "Colony") -> NDArray[np.uint8]:
    stride = -(-colony.size // _LARGEST_SIDE)
    terrain, plant, paving, cost, building = (
        colony.view.tiles(column)[::stride, ::stride] for column in ("terrain", "plant", "paving", "cost", "building")
    )
    ground = _TERRAIN_IN_WINTER if colony.calendar.is_winter(colony.state.tick) else _TERRAIN
    palette = np.array([*_PLANTS, *ground, _ROAD, _WALL, _BUILDING, _COLONIST], np.uint8)
    road, wall, roof, person = range(PLANTS + len(ground), len(palette))
    colours = np.where(plant, plant, terrain + PLANTS)
    colours[paving != 0] = np.where(cost[paving != 0], road, wall)
    colours[building != 0] = roof
    tiles = colony.state["colonists"]["tile"]
    y, x = np.divmod(tiles[tiles != 0], colony.size)
    colours[y // stride, x // stride] = person
    return palette.take(colours, axis=0)
