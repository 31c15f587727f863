"""How large the interface is drawn. Lengths in this folder are written for a scale of 1."""

import functools
import math
from dataclasses import dataclass

import pygame

from tickwright_colony_client.art import palette
from tickwright_colony_client.art.canvas import Canvas, Colour
from tickwright_colony_client.presentation.content import Font, Tone
from tickwright_colony_client.window.hud import theme
from tickwright_colony_client.window.hud.lettering import Style
from tickwright_colony_client.window.sprites import rasterise

SMALLEST_SIZE = (800, 600)

_ROOMY_SIZE = (1440, 810)
"""A larger window gets a larger interface."""
_USUAL_SCREEN_HEIGHT = 1080
_STEPS = 4
_CORNER = 8
_OPACITY = 242


@dataclass(frozen=True)
class Scale:
    """Call it with a length to get pixels."""

    factor: float = 1.0

    def __call__(self, length: float) -> int:
        return round(length * self.factor)

    @classmethod
    def of_screen(cls, size: tuple[int, int]) -> "Scale":
        return cls._below(min(size) / _USUAL_SCREEN_HEIGHT)

    def for_window(self, size: tuple[int, int]) -> "Scale":
        """At least this, the screen's, as long as the panels fit."""
        wanted = max(self.factor, min(size[0] / _ROOMY_SIZE[0], size[1] / _ROOMY_SIZE[1]))
        return self._below(min(wanted, size[0] / SMALLEST_SIZE[0], size[1] / SMALLEST_SIZE[1]))

    def style(self, font: Font, tone: Tone = "plain") -> Style:
        points, bold = theme.FONTS[font]
        return Style(self(points), theme.COLOURS[tone], bold)

    def backing(self, size: tuple[int, int], edge: Colour = theme.EDGE) -> pygame.Surface:
        """A panel with nothing on it."""
        corner, line = self(_CORNER), int(self.factor)
        surface, corners = pygame.Surface(size, pygame.SRCALPHA), _corners(corner, line, edge)
        surface.fill(corners.get_at((corner, 0)))
        surface.fill(corners.get_at((corner, corner)), surface.get_rect().inflate(-2 * line, -2 * line))
        for right in (0, 1):
            for low in (0, 1):
                spot = pygame.Rect(right * (size[0] - corner), low * (size[1] - corner), corner, corner)
                surface.fill((0, 0, 0, 0), spot)
                piece = (right * (corner + 1), low * (corner + 1), corner, corner)
                surface.blit(corners, spot, piece, pygame.BLEND_RGBA_ADD)
        return surface

    @classmethod
    def _below(cls, factor: float) -> "Scale":
        """In steps, so that dragging a window's edge doesn't paint everything anew in each frame."""
        return cls(max(math.floor(factor * _STEPS) / _STEPS, 1))


@functools.cache
def _corners(radius: int, line: int, edge: Colour) -> pygame.Surface:
    side = 2 * radius + 1
    canvas = Canvas((0, 0, side, side))
    canvas.box(edge, (0, 0, side, side), radius)
    canvas.box(palette.PANEL, (line, line, side - 2 * line, side - 2 * line), radius - line)
    return rasterise(canvas.finish(), 1).faded(_OPACITY / 255).surface
