"""Who and what is in which region, for many tiles at once. A region is all that can be walked to from a tile."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tickwright_colony.kernels.constants import BUILT, CHUNK_SIZE
from tickwright_colony.kernels.regions import PARTS_PER_CHUNK
from tickwright_colony.kernels.world import World

IMPASSABLE = -1


def regions_of(world: World, tiles: ArrayLike) -> NDArray[np.int32]:
    """Each tile's label, or IMPASSABLE."""
    regions, size, tiles = world.regions, world.grid.width[0], np.asarray(tiles, np.int32)
    part = np.asarray(regions.part)[tiles]
    y, x = np.divmod(tiles, size)
    chunk = y // CHUNK_SIZE * (size // CHUNK_SIZE) + x // CHUNK_SIZE
    return np.where(part < 0, IMPASSABLE, np.asarray(regions.label)[chunk * PARTS_PER_CHUNK + part])


def nearest_tile_in(world: World, region: int, tile: int) -> int:
    """In a straight line. The region must exist."""
    size, radius = world.grid.width[0], 2
    y, x = divmod(tile, size)
    while True:
        rows, columns = np.ogrid[
            max(y - radius, 0) : min(y + radius + 1, size), max(x - radius, 0) : min(x + radius + 1, size)
        ]
        square = rows * size + columns
        is_inside = regions_of(world, square) == region
        if is_inside.any() or radius > size:
            return int(square[is_inside][((rows - y) ** 2 + (columns - x) ** 2)[is_inside].argmin()])
        radius *= 2


@dataclass(frozen=True)
class Region:
    label: int
    colonists: NDArray[np.intp]
    beds: int
    storehouses: int
    stored_food: int
    """In storehouses, as the ticks that it would feed one colonist."""
    food: int
    """In any building that colonists can eat from."""
    chunks: int
    """Roughly how large it is. A chunk that it enters twice counts twice."""


class Survey:
    """Where everyone and everything is just now. It costs a pass over the colonists and the buildings."""

    def __init__(self, world: World) -> None:
        self._world = world
        people, buildings, kinds = world.colonists, world.buildings, world.kinds
        self.colonists = np.flatnonzero(people.stage)
        self.colonist_regions = regions_of(world, np.asarray(people.tile)[self.colonists])
        # The rest has an entry for each row of the buildings. A vacant row's door is tile 0, which is impassable.
        self.door_regions = regions_of(world, buildings.door)
        built_kind = np.where(np.asarray(buildings.status) == BUILT, buildings.kind, 0)
        self.beds: NDArray[Any] = np.asarray(kinds.beds)[built_kind]
        self.is_storehouse: NDArray[np.bool_] = np.asarray(kinds.stores)[built_kind] != 0
        offers = (np.asarray(kinds.gives) != 0) | (np.asarray(kinds.stores) != 0)[:, None]
        on_offer = np.asarray(buildings.stock) * offers[built_kind]
        self.food: NDArray[np.int64] = on_offer @ np.array(world.nourishment, np.int64)

    def region(self, label: int) -> Region:
        regions = self._world.regions
        parts = np.asarray(regions.parts)
        labels = np.asarray(regions.label).reshape(len(parts), PARTS_PER_CHUNK)[:, : parts.max()]
        is_inside = self.door_regions == label
        return Region(
            label,
            colonists=self.colonists[self.colonist_regions == label],
            beds=int(self.beds[is_inside].sum()),
            storehouses=int(self.is_storehouse[is_inside].sum()),
            stored_food=int(self.food[is_inside & self.is_storehouse].sum()),
            food=int(self.food[is_inside].sum()),
            chunks=int(((labels == label) & (np.arange(labels.shape[1]) < parts[:, None])).sum()),
        )

    def cut_off_from_food(self) -> NDArray[np.intp]:
        """The colonists who can reach none of the colony's food; or, if it has none, none of its storehouses."""
        sources = self.door_regions[self.food > 0 if self.food.any() else self.is_storehouse]
        return self.colonists[~np.isin(self.colonist_regions, sources)] if len(sources) else self.colonists[:0]

    def unreachable_buildings(self) -> NDArray[np.intp]:
        """The buildings, sites and piles that nobody can walk to."""
        is_in_use = np.asarray(self._world.buildings.status) != 0
        return np.flatnonzero(is_in_use & ~np.isin(self.door_regions, self.colonist_regions))
