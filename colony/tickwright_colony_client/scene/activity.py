"""What shows of the life in buildings: heaps of goods, smoke, lamps, progress and badges."""

from typing import NamedTuple

import numpy as np

from tickwright_colony import Colony
from tickwright_colony.kernels.constants import BUILT, FOUND, SITE
from tickwright_colony.seasons import DAY_TICKS, DUSK_TICK, is_night
from tickwright_colony_client.art.buildings import Design, chimneys_of
from tickwright_colony_client.scene.looks import Region, lie_within
from tickwright_colony_client.scene.scenery import building_variant
from tickwright_colony_client.scene.sprites import SMOKE_AGES, Family, Placed, key_of

SMOKE_AGES_PER_SECOND = 14

_LARGEST_BUILDING_TILES = 6
_GOODS_PER_HEAP = 7
_HEAP_SPOTS = np.array([(0.45, 0.5), (0.1, 0.55), (0.3, 0.28)])
_PUFF_AGES = np.arange(0, SMOKE_AGES, SMOKE_AGES // 3)
_LAMPS_ON_TICK, _LAMPS_OFF_TICK = DUSK_TICK + 100, DAY_TICKS - 250
_LAMPS_SPREAD_TICKS = 256
_NOTHING = Placed(*np.zeros((3, 0), np.int32))


class ProgressBar(NamedTuple):
    """Along the top of a site."""

    x: int
    y: int
    width: int
    share: float


class Activity:
    """It tells of the buildings that `look` found, and leaves out what is too small to see at that zoom."""

    def __init__(self, colony: Colony) -> None:
        self._colony = colony
        kinds = colony.kinds.entries
        chimneys = [(number, *spot) for number, kind in enumerate(kinds) for spot in chimneys_of(Design.of(kind))]
        self._chimney_kind, self._chimney_x, self._chimney_y = np.array(chimneys).T
        self._sows = np.array([bool(kind.sows) for kind in kinds])
        self.look((0, 0, 0, 0), 0)

    def look(self, region: Region, tile_pixels: float) -> None:
        self._table = table = self._colony.state["buildings"]
        self._y, self._x = np.divmod(table["corner"], self._colony.size)
        in_view = lie_within(region, self._x, self._y, _LARGEST_BUILDING_TILES)
        self._built = np.flatnonzero(in_view & (table["status"] == BUILT))
        self._sites = np.flatnonzero(in_view & (table["status"] == SITE))
        self._tile_pixels = tile_pixels

    def heaps(self) -> Placed:
        """A flag has no roof, so what it holds is there to see."""
        if not Family.HEAP.is_shown(self._tile_pixels):
            return _NOTHING
        table, built = self._table, self._built
        flags = built[table["corner"][built] == table["door"][built]]
        row, good, layer = np.nonzero(table["stock"][flags, :, None] >= (1, _GOODS_PER_HEAP, 2 * _GOODS_PER_HEAP))
        across, down = _HEAP_SPOTS[(layer + good // 4) % 3].T
        return Placed(key_of(Family.HEAP, good), self._x[flags[row]] + across, self._y[flags[row]] + down)

    def smoke(self, seconds: float) -> Placed:
        """From workshops that are at work, and from homes when it is dark or cold."""
        if not Family.SMOKE.is_shown(self._tile_pixels):
            return _NOTHING
        table, built, tick = self._table, self._built, self._colony.state.tick
        is_cold = is_night(tick) or self._colony.calendar.is_winter(tick)
        has_fire = (table["busy"][built] != 0) | (table["residents"][built] != 0) & is_cold
        row, chimney = np.nonzero(table["kind"][built[has_fire], None] == self._chimney_kind)
        fires = built[has_fire][row]
        ages = (int(seconds * SMOKE_AGES_PER_SECOND) + fires[:, None] * 5 + _PUFF_AGES) % SMOKE_AGES
        x, y = self._x[fires] + self._chimney_x[chimney], self._y[fires] + self._chimney_y[chimney]
        return Placed(key_of(Family.SMOKE, ages.ravel()), x.repeat(len(_PUFF_AGES)), y.repeat(len(_PUFF_AGES)))

    def lamps(self) -> Placed:
        """Their light adds to the night's."""
        tick = self._colony.state.tick % DAY_TICKS
        if tick < _LAMPS_ON_TICK or not Family.LIGHTS.is_shown(self._tile_pixels):
            return _NOTHING
        # One by one, rather than the whole town at a stroke.
        own_tick = tick - self._built * 97 % _LAMPS_SPREAD_TICKS
        lit = self._built[(own_tick >= _LAMPS_ON_TICK) & (own_tick < _LAMPS_OFF_TICK)]
        kind = self._table["kind"][lit].astype(np.int32)
        variant = building_variant(self._colony, kind, self._table["corner"][lit])
        return Placed(key_of(Family.LIGHTS, kind, variant), self._x[lit], self._y[lit])

    def badges(self) -> Placed:
        """On buildings that are paused, or that lack something."""
        if not Family.BADGE.is_shown(self._tile_pixels):
            return _NOTHING
        table, built = self._table, self._built
        is_stuck = (table["outcome"][built] != FOUND) & (table["busy"][built] == 0)
        # A farm whose wheat is growing has nothing to do either, and that is no trouble.
        is_stuck &= ~self._sows.take(table["kind"][built])
        is_stuck &= not self._colony.calendar.is_winter(self._colony.state.tick)
        shown = built[is_stuck | (table["paused"][built] != 0)]
        is_paused = (table["paused"][shown] != 0).astype(np.int32)
        return Placed(key_of(Family.BADGE, is_paused), self._x[shown], self._y[shown])

    def progress(self) -> list[ProgressBar]:
        """Half of a bar is for the goods that were delivered, and half for the labour."""
        if not Family.BADGE.is_shown(self._tile_pixels):
            return []
        table, bars = self._table, []
        for site in self._sites[table["stock"][self._sites].any(axis=1)].tolist():
            kind = self._colony.buildings.kind(site)
            if not kind.paving:
                delivered = int(table["stock"][site].sum()) / sum(kind.cost.values())
                share = min((delivered + int(table["progress"][site]) / kind.labour_ticks) / 2, 1)
                bars.append(ProgressBar(int(self._x[site]), int(self._y[site]), kind.size, share))
        return bars
