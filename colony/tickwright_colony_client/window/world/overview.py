"""The whole map at one pixel a tile: for the minimap, for the widest zooms, and while detail is being painted."""

import numpy as np
import pygame

from tickwright_colony import Colony
from tickwright_colony_client.art.palette import Season
from tickwright_colony_client.scene.looks import Looks, season_of
from tickwright_colony_client.scene.overview import colour_numbers, overview_colours
from tickwright_colony_client.window.sprites import as_pixels

_STRIPS = 32
_BLURRED_PIXELS = 8


class Overview:
    def __init__(self, colony: Colony) -> None:
        self._colony = colony
        self._colours = {season: as_pixels(overview_colours(colony, season)) for season in Season}
        self._pixels = np.zeros(colony.size**2, np.uint32)
        self.surface = pygame.image.frombuffer(self._pixels.data, (colony.size, colony.size), "BGRA")
        self._next_tile = 0
        self._season: Season | None = None
        self.refresh()

    def refresh(self) -> None:
        """Bring the next strip up to date, or all of it for a new season."""
        if (season := season_of(self._colony.state.tick, self._colony.calendar)) != self._season:
            self._season = season
            self._paint(slice(None))
        first, strip = self._next_tile, len(self._pixels) // _STRIPS
        self._paint(slice(first, first + strip))
        self._next_tile = (first + strip) % len(self._pixels)

    def draw(self, target: pygame.Surface, tiles: pygame.Rect, corner: tuple[int, int], tile_pixels: int) -> None:
        """Fill `target` with these tiles, the first of them at `corner`."""
        on_map = tiles.clip(self.surface.get_rect())
        if on_map != tiles:
            target.fill(self.surface.get_at((0, 0)))  # Beyond the map, its sea goes on.
        if on_map:
            # From near, a blur passes for a picture that is loading, where squares would look broken.
            scale = pygame.transform.smoothscale_by if tile_pixels >= _BLURRED_PIXELS else pygame.transform.scale_by
            scaled = scale(self.surface.subsurface(on_map), tile_pixels)
            scaled.set_alpha(None)
            x, y = (on_map.x - tiles.x) * tile_pixels, (on_map.y - tiles.y) * tile_pixels
            target.blit(scaled, (corner[0] + x, corner[1] + y))

    def _paint(self, tiles: slice) -> None:
        colours = self._colours[season_of(self._colony.state.tick, self._colony.calendar)]
        self._pixels[tiles] = colours.take(colour_numbers(Looks.of(self._colony, tiles)))
