"""Every sprite of one zoom and season, drawn when it is first needed."""

import time
from collections.abc import Iterable

from tickwright_colony import Colony
from tickwright_colony_client.art.palette import Season
from tickwright_colony_client.scene.sprites import SIZINGS, Family, drawing_of, family_of, finished_key
from tickwright_colony_client.window.sprites import Sprite, rasterise

_TRIMMED = (Family.PLANT, Family.BOULDER, Family.TUFT)
"""Their empty margins would be blended thousands of times."""


class Atlas(dict[int, Sprite]):
    def __init__(self, colony: Colony, tile_pixels: int, season: Season) -> None:
        self.kinds = colony.kinds.entries
        self._goods = colony.goods.entries
        self.tile_pixels = tile_pixels
        self.season = season

    def __missing__(self, key: int) -> Sprite:
        family = family_of(key)
        drawing = drawing_of(key, self.kinds, self.season, self._goods)
        sprite = rasterise(drawing, SIZINGS[family].pixels_at(self.tile_pixels))
        self[key] = sprite.trimmed() if family in _TRIMMED else sprite
        return self[key]

    def prepare(self, keys: Iterable[int], budget_seconds: float) -> bool:
        """Draw the sprites that are missing, at least one. Returns False if some are left for later."""
        missing, deadline = set(keys).difference(self), time.perf_counter() + budget_seconds
        while missing:
            self.__missing__(missing.pop())
            if time.perf_counter() > deadline:
                break
        return not missing

    def finished(self, kind: int) -> Sprite:
        return self[finished_key(self.kinds, kind)]
