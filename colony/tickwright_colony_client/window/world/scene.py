"""One picture of the colony, from the ground up."""

import numpy as np
import pygame

from tickwright_colony import Colony
from tickwright_colony_client.art import palette
from tickwright_colony_client.art.palette import Season
from tickwright_colony_client.scene.activity import Activity, ProgressBar
from tickwright_colony_client.scene.crowd import DOT_COLOUR, Crowd
from tickwright_colony_client.scene.looks import Array, season_of
from tickwright_colony_client.scene.sky import NOON, daylight, snowflakes
from tickwright_colony_client.scene.sprites import Family, Placed, key_of
from tickwright_colony_client.window.world.atlas import Atlas
from tickwright_colony_client.window.world.camera import Camera
from tickwright_colony_client.window.world.overview import Overview
from tickwright_colony_client.window.world.scenery import Scenery

_PAINTING_SHARE = 0.07
"""Of the time between frames, so that a slow machine gets a sharp picture as soon as a fast one."""
_NEW_FIGURES_SECONDS = 0.0004
_OUTFIT_ONLY = key_of(Family.COLONIST, 255)


class Scene:
    def __init__(self, colony: Colony) -> None:
        self._colony = colony
        self.overview = Overview(colony)
        self.scenery = Scenery(colony, self.overview)
        self.crowd = Crowd(colony)
        self._activity = Activity(colony)
        self._atlases: dict[tuple[int, Season], Atlas] = {}

    def atlas(self, tile_pixels: int) -> Atlas:
        key = (tile_pixels, season_of(self._colony.state.tick, self._colony.calendar))
        if key not in self._atlases:
            self._atlases[key] = Atlas(self._colony, *key)
        return self._atlases[key]

    def draw(self, target: pygame.Surface, camera: Camera, seconds: float, frame_seconds: float) -> None:
        """`seconds` is how long the game has run in this window, which is the clock of all that moves for show."""
        atlas, activity, tick = self.atlas(camera.tile_pixels), self._activity, self._colony.state.tick
        view = camera.view()
        region = (*view.topleft, *view.size)
        self.overview.refresh()
        activity.look(region, camera.tile_pixels)

        self.scenery.draw(target, camera, atlas, frame_seconds * _PAINTING_SHARE)
        _draw_sprites(target, camera, atlas, activity.heaps())
        if Family.COLONIST.is_shown(camera.tile_pixels):
            _draw_figures(target, camera, atlas, self.crowd.figures(region, seconds))
        else:
            _draw_dots(target, camera, *self.crowd.dots(region))
        _draw_sprites(target, camera, atlas, activity.smoke(seconds))
        _draw_snowfall(target, camera, snowflakes(tick, self._colony.calendar, seconds))
        if (light := daylight(tick)) != NOON:
            target.fill(light, special_flags=pygame.BLEND_RGB_MULT)
        _draw_lamps(target, camera, atlas, activity.lamps())
        for bar in activity.progress():
            _draw_progress(target, camera, bar)
        _draw_sprites(target, camera, atlas, activity.badges())


def _in_window(camera: Camera, x: Array, y: Array) -> tuple[Array, Array]:
    left, top = camera.origin
    return (x * camera.tile_pixels).astype(np.int32) + left, (y * camera.tile_pixels).astype(np.int32) + top


def _draw_sprites(target: pygame.Surface, camera: Camera, atlas: Atlas, placed: Placed) -> None:
    if len(placed.keys):
        x, y = _in_window(camera, placed.x, placed.y)
        sprites = zip(map(atlas.__getitem__, placed.keys.tolist()), x.tolist(), y.tolist(), strict=True)
        blits = [(surface, (x + left, y + top)) for (surface, left, top), x, y in sprites]
        target.fblits(blits, pygame.BLEND_PREMULTIPLIED)


def _draw_figures(target: pygame.Surface, camera: Camera, atlas: Atlas, figures: Placed) -> None:
    keys, (x, y) = figures.keys.tolist(), _in_window(camera, figures.x, figures.y)
    # Drawing a whole town's sprites at once would be a hitch, so for a moment some just stand.
    plain, needed = atlas[key_of(Family.COLONIST)], set(keys)
    atlas.prepare(needed, _NEW_FIGURES_SECONDS)
    surfaces = {key: (atlas.get(key) or atlas[key & _OUTFIT_ONLY]).surface for key in needed}
    corners = zip((x + plain.left).tolist(), (y + plain.top).tolist(), strict=True)
    target.fblits(zip(map(surfaces.__getitem__, keys), corners, strict=True), pygame.BLEND_PREMULTIPLIED)


def _draw_dots(target: pygame.Surface, camera: Camera, x: Array, y: Array) -> None:
    (x, y), side = _in_window(camera, x, y), camera.tile_pixels // 3 + 1
    inside = (x >= 0) & (x < target.width - side) & (y >= side) & (y < target.height)
    x, y = x[inside], y[inside]
    pixels = pygame.surfarray.pixels2d(target)
    for across in range(side):
        for up in range(side):
            pixels[x + across, y - up] = target.map_rgb(DOT_COLOUR) & np.iinfo(pixels.dtype).max


def _draw_snowfall(target: pygame.Surface, camera: Camera, flakes: Array) -> None:
    (left, top), (width, height) = camera.origin, target.size
    for across, down, right, fallen, radius in flakes.tolist():
        spot = (across * width + left + right) % width, (down * height + top + fallen) % height
        pygame.draw.circle(target, palette.WHITE, spot, radius)


def _draw_lamps(target: pygame.Surface, camera: Camera, atlas: Atlas, lamps: Placed) -> None:
    if keys := lamps.keys.tolist():
        # One new sprite a frame: a lamp that is late after a zoom is better than a hitch.
        atlas.prepare(keys, 0)
        x, y = _in_window(camera, lamps.x, lamps.y)
        sprites = zip(map(atlas.get, keys), x.tolist(), y.tolist(), strict=True)
        lit = [(lamp.surface, (x + lamp.left, y + lamp.top)) for lamp, x, y in sprites if lamp and lamp.surface.width]
        target.fblits(lit, pygame.BLEND_RGB_ADD)


def _draw_progress(target: pygame.Surface, camera: Camera, bar: ProgressBar) -> None:
    left, top = camera.to_window(bar.x, bar.y)
    box = pygame.Rect(left + 2, top - 4, bar.width * camera.tile_pixels - 4, 7)
    pygame.draw.rect(target, palette.DARK, box, border_radius=3)
    target.fill(palette.LAMPLIGHT, (box.x + 2, box.y + 2, (box.width - 4) * bar.share, 3))
