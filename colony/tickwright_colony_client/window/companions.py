"""Draws the other players' cursors, and everybody's pings."""

import functools
import math

import pygame

from tickwright_colony_client.art import palette
from tickwright_colony_client.art.canvas import Canvas, Colour
from tickwright_colony_client.presentation.companions import Cursor, Ping
from tickwright_colony_client.presentation.player_view import PlayerView
from tickwright_colony_client.presentation.tools import Spot
from tickwright_colony_client.window.hud.lettering import Style, lettering
from tickwright_colony_client.window.hud.scale import Scale
from tickwright_colony_client.window.hud.widgets import Position
from tickwright_colony_client.window.map_view import MapView
from tickwright_colony_client.window.sprites import Sprite, icon, kind_icon, rasterise

_CURSOR = ((0, 0), (14, 12), (7, 13), (1, 19))
_TAG_HEIGHT = 20
_TOOL_ICON = 28
_RING_RADIUS = 38
_RINGS = 2
_EDGE_MARGIN = 30


class CompanionPainter:
    def __init__(self, view: PlayerView, map_view: MapView) -> None:
        self._goods = view.colony.goods
        self._tools = {tool.name: tool for tool in view.tools}
        self._map = map_view
        self._tool_icons: dict[tuple[str, int], Sprite] = {}
        self.arrows: list[tuple[pygame.Rect, Spot]] = []
        """The arrows that point at pings which are out of view, as they were last drawn."""

    def draw_cursors(self, target: pygame.Surface, cursors: list[Cursor]) -> None:
        px = self._map.scale
        for cursor in cursors:
            (x, y), tag = self._map.camera.to_window(*cursor.spot), _tag(cursor.name, cursor.colour, px)
            _cursor(cursor.colour, px).draw(target, x, y)
            tag.draw(target, x + px(10), y + px(17))
            if cursor.tool:
                self._tool_icon(cursor.tool, px(_TOOL_ICON)).draw(target, x + px(16), y - px(13))

    def draw_pings(self, target: pygame.Surface, pings: list[Ping], room: pygame.Rect) -> None:
        """Over the panels. One that lies outside `room` gets an arrow at its edge."""
        px, self.arrows = self._map.scale, []
        for ping in pings:
            at, tag = pygame.Vector2(self._map.camera.to_window(*ping.spot)), _tag(ping.name, ping.colour, px)
            if room.collidepoint(at):
                self._draw_rings(target, ping, at)
                box = tag.surface.get_rect(midbottom=at - (0, px(12)))
            else:
                box = self._draw_arrow(target, ping, at, room, tag.surface.get_rect())
            if not ping.is_own:
                tag.draw(target, *box.topleft)

    def ping_at(self, position: Position) -> Spot | None:
        return next((spot for box, spot in self.arrows if box.collidepoint(position)), None)

    def _draw_rings(self, target: pygame.Surface, ping: Ping, at: pygame.Vector2) -> None:
        px = self._map.scale
        for ring in range(_RINGS):
            spread = (ping.seconds + ring / _RINGS) % 1
            radius, line = px(8 + _RING_RADIUS * spread), max(px(5 * (1 - spread)), 1)
            pygame.draw.aacircle(target, palette.PANEL, at, radius + 1, line + 2)
            pygame.draw.aacircle(target, ping.colour, at, radius, line)
        pygame.draw.aacircle(target, palette.PANEL, at, px(6))
        pygame.draw.aacircle(target, ping.colour, at, px(4))

    def _draw_arrow(
        self, target: pygame.Surface, ping: Ping, at: pygame.Vector2, room: pygame.Rect, tag: pygame.Rect
    ) -> pygame.Rect:
        """Returns where the name goes."""
        px, inside = self._map.scale, room.inflate((-2 * self._map.scale(_EDGE_MARGIN),) * 2)
        way = at - room.center
        base = room.center + way / max(abs(way.x) / (inside.width / 2), abs(way.y) / (inside.height / 2))
        way = way.normalize()
        moved = base + way * px(6) * math.sin(ping.seconds * math.tau)
        # A pin with the ping's rings in it, which nobody takes for a cursor.
        for colour, grown in ((palette.PANEL, 2), (ping.colour, 0)):
            tip = ((0, 26 + 2 * grown), (57, 14 + grown), (-57, 14 + grown))
            pygame.draw.polygon(target, colour, [moved + way.rotate(turn) * px(length) for turn, length in tip])
            pygame.draw.aacircle(target, colour, moved, px(14 + grown))
        pygame.draw.aacircle(target, palette.PANEL, moved, px(9), px(2))
        pygame.draw.aacircle(target, palette.PANEL, moved, px(3))
        tag.center = base - (way.x * (tag.width / 2 + px(24)), way.y * (tag.height / 2 + px(24)))
        self.arrows.append((tag.union(pygame.Rect(base, (0, 0)).inflate(px(44), px(44))), ping.spot))
        return tag

    def _tool_icon(self, name: str, pixels: int) -> Sprite:
        if (name, pixels) not in self._tool_icons:
            kind = self._tools[name].kind
            self._tool_icons[name, pixels] = kind_icon(kind, pixels, self._goods) if kind else icon(name, pixels)
        return self._tool_icons[name, pixels]


@functools.lru_cache(maxsize=64)
def _cursor(colour: Colour, px: Scale) -> Sprite:
    canvas = Canvas((-2, -2, 19, 24))
    canvas.line(palette.PANEL, 3, *_CURSOR, _CURSOR[0])
    canvas.shape(colour, *_CURSOR)
    return rasterise(canvas.finish(), px.factor)


@functools.lru_cache(maxsize=128)
def _tag(name: str, colour: Colour, px: Scale) -> Sprite:
    words = lettering(name, Style(px(12), palette.PANEL, bold=True))
    width, height = words.surface.width + px(12), px(_TAG_HEIGHT)
    canvas = Canvas((0, 0, width, height))
    canvas.box(palette.PANEL, (0, 0, width, height), px(7))
    canvas.box(colour, (1, 1, width - 2, height - 2), px(7) - 1)
    tag = rasterise(canvas.finish(), 1)
    words.draw(tag.surface, px(6), (height - words.surface.height) // 2)
    return tag
