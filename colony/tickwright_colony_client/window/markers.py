"""Draws the player's own marks on the map: what is selected, the ghost, and commands that await their answer."""

import functools
import time

import pygame

from tickwright_colony_client.art import palette
from tickwright_colony_client.art.canvas import Canvas, Colour
from tickwright_colony_client.presentation.ghost import Ghost
from tickwright_colony_client.presentation.interface import Markers
from tickwright_colony_client.presentation.pending_commands import CommandMark
from tickwright_colony_client.presentation.player_view import PlayerView
from tickwright_colony_client.presentation.tools import Area, Tile
from tickwright_colony_client.scene.sprites import SMALLEST_DETAIL_PIXELS
from tickwright_colony_client.window.hud import theme
from tickwright_colony_client.window.hud.widgets import Card
from tickwright_colony_client.window.map_view import MapView
from tickwright_colony_client.window.sprites import Sprite, rasterise

_NOTE_WIDTH = 320


class MarkerPainter:
    def __init__(self, view: PlayerView, map_view: MapView) -> None:
        self._view = view
        self._map = map_view
        self._notes = functools.cache(lambda px: Card(px(_NOTE_WIDTH), px, snug=True))

    def draw(self, target: pygame.Surface, markers: Markers, ghost: Ghost | None) -> None:
        for spot in markers.spots:
            self._outline(target, spot, palette.GOOD, wash=90)
        if markers.building:
            self._outline(target, markers.building, palette.ACCENT, grown=6)
        if markers.reach:
            self._outline(target, markers.reach, palette.TEXT, wash=14)
        if markers.colonist is not None:
            self._draw_selected_colonist(target, markers.colonist, markers.path)
        for mark in markers.commands:
            self._draw_command(target, mark)
        if markers.unconfirmed:
            self._outline(target, markers.unconfirmed, palette.BAD, wash=80)
        if ghost:
            self._draw_ghost(target, ghost)

    def _draw_selected_colonist(self, target: pygame.Surface, colonist: int, path: list[Tile]) -> None:
        camera, px = self._map.camera, self._map.scale
        if not (feet := self._map.scene.crowd.position_of(colonist)):
            return
        x, y = camera.to_window(*feet)
        for step, (across, down) in enumerate(path, 1):
            dot = _path_dot(max(camera.tile_pixels / (5 if step == len(path) else 10), 1.5))
            dot.draw(target, *camera.to_window(across + 0.5, down + 0.7))
        top = y - camera.tile_pixels - px(6 + 3 * abs(time.monotonic() * 2 % 2 - 1))
        arrow = ((x, top), (x - px(7), top - px(11)), (x + px(7), top - px(11)))
        pygame.draw.polygon(target, palette.ACCENT, arrow)
        pygame.draw.aalines(target, palette.PANEL, True, arrow)

    def _draw_command(self, target: pygame.Surface, mark: CommandMark) -> None:
        if mark.state == "accepted":
            wash, grown = round(110 * (1 - mark.faded)), round(14 * mark.faded)
            box = self._outline(target, mark.area, palette.GOOD, wash=wash, grown=grown)
        else:
            box = self._outline(target, mark.area, palette.BAD if mark.state == "refused" else palette.COOL, wash=50)
        for site in mark.sites:
            self._draw_site(target, mark.kind, site, palette.COOL)
        if mark.note:
            note = self._notes(self._map.scale)
            note.show([mark.note], midbottom=(box.centerx, box.top - self._map.scale(theme.GAP)))
            note.rect.clamp_ip(target.get_rect())
            note.draw(target)

    def _draw_ghost(self, target: pygame.Surface, ghost: Ghost) -> None:
        if ghost.reach:
            self._outline(target, ghost.reach, palette.TEXT, wash=16)
        colour = palette.BAD if ghost.refusal else palette.FITS if ghost.sites else palette.ACCENT
        self._outline(target, ghost.area, colour, wash=60 if len(ghost.sites) < 2 else 0)
        for site in ghost.sites:
            tint = (255, 255, 255) if site.fits else palette.RED_TINT
            self._draw_site(target, ghost.command["kind"], site.corner, tint)
        if ghost.door:
            door_x, below = ghost.door[0] + 0.5, ghost.door[1] + 1 + 0.15
            arrow = ((door_x, below), (door_x - 0.25, below + 0.35), (door_x + 0.25, below + 0.35))
            pygame.draw.polygon(target, palette.TEXT, [self._map.camera.to_window(*corner) for corner in arrow])

    def _draw_site(self, target: pygame.Surface, kind: str, site: Tile, tint: Colour) -> None:
        camera = self._map.camera
        if camera.tile_pixels >= SMALLEST_DETAIL_PIXELS:
            sprite = self._map.scene.atlas(camera.tile_pixels).finished(self._view.colony.kinds.numbers[kind])
            sprite.faded(0.85, tint).draw(target, *camera.to_window(*site))

    def _outline(
        self, target: pygame.Surface, tiles: Area, colour: Colour, *, wash: int = 0, grown: int = 0
    ) -> pygame.Rect:
        """`wash` is how strongly the inside is coloured, out of 255."""
        camera, px = self._map.camera, self._map.scale
        size = (tiles.width * camera.tile_pixels, tiles.height * camera.tile_pixels)
        box = pygame.Rect(camera.to_window(tiles.x, tiles.y), size).inflate(px(grown), px(grown))
        if wash and (inside := box.clip(target.get_rect())):
            target.fill([255 - wash] * 3, inside, pygame.BLEND_RGB_MULT)
            target.fill([part * wash // 255 for part in colour], inside, pygame.BLEND_RGB_ADD)
        # The dark edge is for snow, on which no light colour shows.
        edge = box.clip(target.get_rect().inflate(20, 20))
        pygame.draw.rect(target, theme.TRACK, edge.inflate(2, 2), 2, border_radius=px(4) + 1)
        pygame.draw.rect(target, colour, edge, px(2), border_radius=px(4))
        return box


@functools.cache
def _path_dot(radius_pixels: float) -> Sprite:
    rim = radius_pixels + 1.5
    canvas = Canvas((-rim, -rim, 2 * rim, 2 * rim))
    canvas.oval(palette.PANEL, 0, 0, rim)
    canvas.oval(palette.TEXT, 0, 0, radius_pixels)
    return rasterise(canvas.finish(), 1)
