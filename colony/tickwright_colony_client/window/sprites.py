"""Turns the art into pixels. Shapes are drawn oversized and then shrunk, which smooths their edges at any zoom."""

import functools
import itertools
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pygame
from numpy.typing import NDArray

from tickwright_colony import BuildingKind, Good
from tickwright_colony.catalog import CORE_GOODS
from tickwright_colony_client.art.canvas import Box, Colour, Drawing, Oval, Point, Polygon, Rectangle, Shape, Stroke
from tickwright_colony_client.art.icons import icon_drawing, kind_drawing


class Sprite(NamedTuple):
    """A picture with premultiplied alpha, and where its corner lies from the point that it marks."""

    surface: pygame.Surface
    left: int
    top: int

    def draw(self, target: pygame.Surface, x: float, y: float) -> None:
        target.blit(self.surface, (x + self.left, y + self.top), special_flags=pygame.BLEND_PREMULTIPLIED)

    def faded(self, opacity: float, tint: Colour = (255, 255, 255)) -> "Sprite":
        surface = self.surface.copy()
        surface.fill([round(part * opacity) for part in (*tint, 255)], special_flags=pygame.BLEND_RGBA_MULT)
        return self._replace(surface=surface)

    def trimmed(self) -> "Sprite":
        used = self.surface.get_bounding_rect()
        return Sprite(self.surface.subsurface(used).copy(), self.left + used.left, self.top + used.top)


def rasterise(drawing: Drawing, tile_pixels: float) -> Sprite:
    raster = _Raster(drawing.bounds, tile_pixels * drawing.unit)
    for shape in drawing.shapes:
        raster.draw(shape)
    surface = pygame.transform.smoothscale(raster.surface, raster.size)
    if drawing.glow:
        surface, panes = _pool_of_light(drawing.glow, raster.size), surface
        surface.blit(panes, special_flags=pygame.BLEND_RGB_ADD)
    x, y = (round(along * tile_pixels) for along in drawing.origin)
    sprite = Sprite(surface, x + raster.left, y + raster.top)
    if drawing.inset:
        rasterise(drawing.inset, tile_pixels).draw(surface, -sprite.left, -sprite.top)
    return sprite if drawing.opacity == 1 else sprite.faded(drawing.opacity)


@functools.cache
def icon(name: str, pixels: int) -> Sprite:
    return rasterise(icon_drawing(name), pixels)


def kind_icon(kind: BuildingKind, pixels: int, goods: Iterable[Good] = CORE_GOODS) -> Sprite:
    return rasterise(kind_drawing(kind, goods), pixels)


def as_pixels(colours: NDArray[np.uint8]) -> NDArray[np.uint32]:
    """Colours whose last axis is red, green, blue and opacity, as the pixels of a "BGRA" surface."""
    return colours.take((2, 1, 0, 3), axis=-1).view(np.uint32)[..., 0]


def _pool_of_light(rings: Sequence[Colour], size: tuple[int, int]) -> pygame.Surface:
    pool = pygame.Surface((2 * len(rings),) * 2)
    for radius in range(len(rings), 0, -1):
        pygame.draw.circle(pool, rings[radius - 1], pool.get_rect().center, radius)
    return pygame.transform.smoothscale(pool, size)


class _Raster:
    def __init__(self, bounds: Box, unit_pixels: float) -> None:
        left, top, width, height = bounds
        self.left, self.top = math.floor(left * unit_pixels), math.floor(top * unit_pixels)
        self.size = (
            math.ceil((left + width) * unit_pixels) - self.left,
            math.ceil((top + height) * unit_pixels) - self.top,
        )
        oversize = 4 if max(self.size) < 40 else 3 if max(self.size) < 100 else 2
        self.surface = pygame.Surface([side * oversize for side in self.size], pygame.SRCALPHA)
        self._scale, self._x, self._y = unit_pixels * oversize, self.left * oversize, self.top * oversize

    def draw(self, shape: Shape) -> None:
        match shape:
            case Oval():
                pygame.draw.ellipse(self.surface, shape.colour, self._rect(*shape.box))
            case Rectangle():
                radius = round(shape.radius * self._scale)
                pygame.draw.rect(self.surface, shape.colour, self._rect(*shape.box), border_radius=radius)
            case Polygon():
                self._fill(shape.colour, *shape.points)
            case Stroke():
                self._stroke(shape.colour, shape.points, shape.width)

    def _stroke(self, colour: Sequence[int], points: Sequence[Point], width: float) -> None:
        for (x, y), (next_x, next_y) in itertools.pairwise(points):
            stretch = width / 2 / (math.hypot(next_x - x, next_y - y) or 1)
            side_x, side_y = (y - next_y) * stretch, (next_x - x) * stretch
            near, far = (x + side_x, y + side_y), (next_x + side_x, next_y + side_y)
            self._fill(colour, near, far, (next_x - side_x, next_y - side_y), (x - side_x, y - side_y))
        for x, y in points:
            pygame.draw.ellipse(self.surface, colour, self._rect(x - width / 2, y - width / 2, width, width))

    def _fill(self, colour: Sequence[int], *corners: Point) -> None:
        scale = self._scale
        pygame.draw.polygon(self.surface, colour, [(x * scale - self._x, y * scale - self._y) for x, y in corners])

    def _rect(self, x: float, y: float, width: float, height: float) -> tuple[int, int, int, int]:
        left, top = round(x * self._scale - self._x), round(y * self._scale - self._y)
        right, bottom = round((x + width) * self._scale - self._x), round((y + height) * self._scale - self._y)
        return left, top, max(right - left, 1), max(bottom - top, 1)
