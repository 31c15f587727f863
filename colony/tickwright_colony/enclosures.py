"""What happens when a wall or building divides the ground: who ends up on which side, and which wall goes up last."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tickwright_colony.kernels.basics import STRAIGHT_DIRECTIONS, chunk_of, neighbour
from tickwright_colony.kernels.constants import SITE
from tickwright_colony.kernels.nearby import waiting_site
from tickwright_colony.kernels.regions import STALE, region_of, relabel
from tickwright_colony.reach import IMPASSABLE, Region, Survey, nearest_tile_in
from tickwright_colony.seasons import DAY_TICKS

if TYPE_CHECKING:
    from tickwright_colony.colony import Colony

RETRY_TICKS = 20
"""How often one waiting site is tried again. Each try costs a pass over all colonists and buildings."""


class Enclosures:
    def __init__(self, colony: "Colony") -> None:
        self._colony = colony

    def move_people_from(self, closed: Sequence[int]) -> None:
        """After tiles have become solid, move whoever stands on them, and whoever they cut off, to the best side."""
        colony = self._colony
        labels = self._regions_beside(closed)
        if not labels:
            colony.colonists.push_out_of(list(closed))
            return
        best = labels[0] if len(labels) == 1 else self._gather(Survey(colony.world), labels, closed[0])
        for tile in closed:
            if len(standing := np.flatnonzero(colony.state["colonists"]["tile"] == tile)):
                colony.colonists.move(standing, nearest_tile_in(colony.world, best, tile))

    def free_everyone(self) -> None:
        """Let out whoever was shut in before the switch `no_shutting_in` came on."""
        survey = Survey(self._colony.world)
        supplied = survey.door_regions[survey.is_storehouse | (survey.food > 0)]
        labels = np.setdiff1d(np.union1d(survey.colonist_regions, supplied), [IMPASSABLE])
        if len(labels) > 1:
            self._gather(survey, labels.tolist())

    def finish_or_wait(self, site: int) -> None:
        """Finish a site whose labour is done, unless it is a wall that would cut off other walls' builders."""
        colony = self._colony
        kind = colony.buildings.kind(site)
        if kind.is_wall and self._hides_unbuilt_walls(colony.world.buildings.corner[site]):
            colony.world.buildings.progress[site] = kind.labour_ticks
        else:
            colony.jobs.drop_those_at(site)
            colony.buildings.finish(site)

    def retry_waiting_site(self, turn: int) -> None:
        """Try the next site whose labour is done: a wall that waits, or a site whose kind has had its labour cut."""
        if site := waiting_site(self._colony.world, turn):
            self.finish_or_wait(site)

    def _sites_needing_labour(self) -> NDArray[np.intp]:
        """Those that are paused don't count."""
        table = self._colony.state["buildings"]
        labour = np.asarray(self._colony.world.kinds.labour)[table["kind"]]
        return np.flatnonzero((table["status"] == SITE) & (table["paused"] == 0) & (table["progress"] < labour))

    def _hides_unbuilt_walls(self, tile: int) -> bool:
        """Only sites that still need labour count, so two walls never wait for each other."""
        colony = self._colony
        cost = colony.world.tiles.cost[tile]
        self._try_cost(tile, 0)
        try:
            labels = self._regions_beside([tile])
            if len(labels) < 2:
                return False
            survey = Survey(colony.world)
            labels.remove(_best(map(survey.region, labels)).label)
        finally:
            self._try_cost(tile, cost)
        sites = self._sites_needing_labour()
        behind = sites[np.isin(survey.door_regions[sites], labels)]
        kinds = np.unique(colony.state["buildings"]["kind"][behind]).tolist()
        return any(colony.kinds.entries[kind].is_wall for kind in kinds)

    def _try_cost(self, tile: int, ticks: int) -> None:
        """Set a tile's cost and update only the regions. They aren't state, so setting it back leaves no trace."""
        world = self._colony.world
        world.tiles.cost[tile] = ticks
        world.regions.parts[chunk_of(world.grid, tile)] = STALE
        relabel(world)

    def _regions_beside(self, tiles: Iterable[int]) -> list[int]:
        world = self._colony.world
        beside = (neighbour(world.grid, tile, direction) for tile in tiles for direction in range(STRAIGHT_DIRECTIONS))
        return sorted({region_of(world, tile) for tile in beside} - {IMPASSABLE})

    def _gather(self, survey: Survey, labels: Sequence[int], gap: int = 0) -> int:
        """Bring people to the best of these regions, beside the `gap` if there was one. Returns that region."""
        colony = self._colony
        regions = [survey.region(label) for label in labels]
        best = _best(regions)
        for region in regions:
            if region is not best and len(region.colonists) and _should_leave(region, best):
                start = gap or colony.world.colonists.tile[region.colonists[0]]
                colony.colonists.move(region.colonists, nearest_tile_in(colony.world, best.label, start))
        return best.label


def _best(regions: Iterable[Region]) -> Region:
    return max(regions, key=lambda region: (region.stored_food, region.storehouses, region.food, region.chunks))


def _should_leave(region: Region, best: Region) -> bool:
    if not best.storehouses and not best.food:
        return False
    is_fed = region.stored_food >= DAY_TICKS * len(region.colonists)
    if is_fed and (region.beds or len(region.colonists) > len(best.colonists)):
        return False
    # People who are shut out come in only if the town is inside, and not when a wall merely goes round their food.
    return region.chunks <= best.chunks or best.beds >= region.beds
