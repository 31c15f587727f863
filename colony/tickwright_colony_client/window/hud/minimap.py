"""The whole map in a corner, with the other players on it. A click or a drag on it moves the camera."""

import time

import pygame

from tickwright_colony_client.art import palette
from tickwright_colony_client.presentation.interface import Markers
from tickwright_colony_client.presentation.tools import Spot
from tickwright_colony_client.window.hud.widgets import Position, Widgets
from tickwright_colony_client.window.map_view import MapView

_BORDER = 6
_REPAINT_SECONDS = 1.0


class Minimap:
    def __init__(self, map_view: MapView, widgets: Widgets) -> None:
        self._map = map_view
        self._px = px = widgets.scale
        self._box = widgets.layout.minimap
        self._inside = self._box.inflate(-2 * px(_BORDER), -2 * px(_BORDER))
        self._tile_pixels = self._inside.width / map_view.camera.map_tiles
        self._card = widgets.card()
        self._card.on_press = self._card.on_drag = self._look
        self._picture = px.backing(self._box.size)
        self._repaint_at = 0.0

    def refresh(self) -> None:
        if time.monotonic() >= self._repaint_at:
            self._repaint_at = time.monotonic() + _REPAINT_SECONDS
            small = pygame.transform.smoothscale(self._map.scene.overview.surface, self._inside.size)
            self._picture.blit(small, (self._px(_BORDER),) * 2)
        self._card.show_picture(self._picture, topleft=self._box.topleft)

    def draw_marks(self, target: pygame.Surface, markers: Markers) -> None:
        px, inside, line = self._px, self._inside, int(self._px.factor)
        view = pygame.Rect([round(edge * self._tile_pixels) for edge in self._map.camera.view()])
        view = view.move(inside.topleft).clip(inside)
        pygame.draw.rect(target, palette.PANEL, view.inflate(2, 2), 1)
        pygame.draw.rect(target, palette.TEXT, view, line)
        for cursor in markers.cursors:
            pygame.draw.aacircle(target, palette.PANEL, self.position_of(cursor.spot), px(5))
            pygame.draw.aacircle(target, cursor.colour, self.position_of(cursor.spot), px(3.5))
        for ping in markers.pings:
            radius = px(4 + 8 * (ping.seconds % 1))
            pygame.draw.aacircle(target, palette.PANEL, self.position_of(ping.spot), radius + 1, px(2) + 2)
            pygame.draw.aacircle(target, ping.colour, self.position_of(ping.spot), radius, px(2))

    def position_of(self, spot: Spot) -> Position:
        return self._inside.x + round(spot[0] * self._tile_pixels), self._inside.y + round(spot[1] * self._tile_pixels)

    def _look(self, position: Position) -> None:
        x, y = position[0] - self._inside.x, position[1] - self._inside.y
        self._map.look_at(x / self._tile_pixels, y / self._tile_pixels)
