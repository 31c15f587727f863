"""Draws the still part of the map from kept blocks, and spends a little of each frame on keeping them fresh."""

import time

import pygame

from tickwright_client.window.world.atlas import Atlas
from tickwright_client.window.world.block import Block
from tickwright_client.window.world.camera import Camera
from tickwright_client.window.world.overview import Overview
from tickwright_colony import Colony

SMALLEST_DETAIL_PIXELS = 4
"""Below this zoom, a tile is a dot of colour."""
_BLOCK_PIXELS = 192
_MOST_BLOCK_TILES = 32
_CHECKS_PER_FRAME = 10
_FIRST_PAINT_SECONDS = 0.003
_REPAINT_SECONDS = 0.001

Place = tuple[int, int]


class Scenery:
    def __init__(self, colony: Colony, overview: Overview) -> None:
        self._colony = colony
        self._overview = overview
        self._blocks: dict[Place, Block] = {}
        """By the tile at their corner, and in the order in which they were last checked."""
        self._tile_pixels = 0

    @property
    def is_sharp(self) -> bool:
        """Whether no stand-in is left."""
        return not any(block.is_rough for block in self._blocks.values())

    def draw(self, target: pygame.Surface, camera: Camera, atlas: Atlas) -> None:
        started = time.perf_counter()
        if camera.tile_pixels < SMALLEST_DETAIL_PIXELS:
            self._blocks.clear()
            left, top, right, bottom = camera.visible_tiles()
            tiles = pygame.Rect(left, top, right - left, bottom - top)
            self._overview.draw(target, tiles, camera.to_window(left, top), camera.tile_pixels)
            return
        self._cover(target, camera)
        self._refresh(camera, atlas, started)
        target.fblits([(block.surface, camera.to_window(*place)) for place, block in self._blocks.items()])

    def _cover(self, target: pygame.Surface, camera: Camera) -> None:
        """Have a block for each part of the window, and forget those far from it."""
        pixels, has_zoomed = camera.tile_pixels, camera.tile_pixels != self._tile_pixels
        if has_zoomed:
            self._stretch_old_picture(target, camera)
            self._blocks, self._tile_pixels = {}, pixels
        tiles = min(_BLOCK_PIXELS // pixels, _MOST_BLOCK_TILES)
        left, top, right, bottom = camera.visible_tiles()
        kept = pygame.Rect(left, top, right - left, bottom - top).inflate(4 * tiles, 4 * tiles)
        self._blocks = {place: block for place, block in self._blocks.items() if kept.collidepoint(place)}
        # One tile beyond the window, so that in a slow pan a block is painted before it shows.
        left, top, right, bottom = camera.visible_tiles(1)
        for y in range(top - top % tiles, bottom, tiles):
            for x in range(left - left % tiles, right, tiles):
                if (x, y) not in self._blocks:
                    area, stand_in = pygame.Rect(x, y, tiles, tiles), pygame.Surface((tiles * pixels,) * 2)
                    shown_at = stand_in.get_rect(topleft=camera.to_window(x, y))
                    if not (has_zoomed and target.get_rect().contains(shown_at)):
                        self._overview.draw(stand_in, area, (0, 0), pixels)
                    if has_zoomed:
                        stand_in.blit(target, (-shown_at.x, -shown_at.y))
                    self._blocks[x, y] = Block(self._colony, area, stand_in)

    def _stretch_old_picture(self, target: pygame.Surface, camera: Camera) -> None:
        """After a zoom, the blocks of the last one make the best stand-ins."""
        left, top, right, bottom = camera.visible_tiles()
        tiles = pygame.Rect(left, top, right - left, bottom - top)
        self._overview.draw(target, tiles, camera.to_window(left, top), camera.tile_pixels)
        for (x, y), block in self._blocks.items():
            side = block.surface.width // self._tile_pixels
            if shown := tiles.clip((x, y, side, side)):
                part = block.surface.subsurface([edge * self._tile_pixels for edge in shown.move(-x, -y)])
                size = (shown.width * camera.tile_pixels, shown.height * camera.tile_pixels)
                target.blit(pygame.transform.scale(part, size), camera.to_window(*shown.topleft))

    def _refresh(self, camera: Camera, atlas: Atlas, started: float) -> None:
        rough = [place for place, block in self._blocks.items() if block.is_rough]
        rough.sort(key=lambda place: abs(place[0] - camera.x) + abs(place[1] - camera.y))
        deadline = started + (_FIRST_PAINT_SECONDS if rough else _REPAINT_SECONDS)
        for place in rough or list(self._blocks)[:_CHECKS_PER_FRAME]:
            if self._blocks[place].paint(atlas, deadline):
                self._blocks[place] = self._blocks.pop(place)
            if time.perf_counter() > deadline:
                break
