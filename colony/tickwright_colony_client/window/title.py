"""The first screen, shown while the rules compile and the game is joined."""

import asyncio

import pygame

from tickwright.games import StartStep
from tickwright_colony.catalog import BUILDING_KINDS
from tickwright_colony_client.art import palette
from tickwright_colony_client.art.buildings import Design, building_drawing
from tickwright_colony_client.art.canvas import Canvas, mix
from tickwright_colony_client.art.nature import draw_tree
from tickwright_colony_client.art.palette import Season
from tickwright_colony_client.art.people import Pose, colonist_drawing
from tickwright_colony_client.presentation.content import Text, note
from tickwright_colony_client.presentation.notices import progress_row
from tickwright_colony_client.presentation.sources import Progress
from tickwright_colony_client.window.hud.lettering import Style, write
from tickwright_colony_client.window.hud.rows import Space
from tickwright_colony_client.window.hud.scale import Scale
from tickwright_colony_client.window.hud.text_line import LINE_HEIGHT, TextLine
from tickwright_colony_client.window.hud.widgets import Card
from tickwright_colony_client.window.keys import action_of_key
from tickwright_colony_client.window.sprites import Sprite, rasterise

_TILE = 56
_CARD_WIDTH = 420
_MOST_PASSWORD_LENGTH = 500
_SKY = ((30, 40, 74), (236, 178, 132))
_STREET = ("forester", "house", "bakery", "storehouse", "house", "farm")
_STEPS = (Pose.LEFT_STEP, Pose.RIGHT_STEP)
_WALKING_LENGTH_PER_SECOND = 60
_START_STEPS = {
    StartStep.STARTING: "Starting",
    StartStep.FINDING_SERVER: "Looking for the server",
    StartStep.OPENING_SAVE: "Opening your colony",
    StartStep.GENERATING: "Finding land for a new colony",
}


def progress_of(step: StartStep, share: float) -> Progress:
    return Progress.compiling(share) if step is StartStep.COMPILING else Progress(_START_STEPS[step], share)


class PasswordPrompt:
    """`answer` gives the password on Enter, and None on Esc."""

    def __init__(self, reason: str) -> None:
        self.reason = reason
        self.line = TextLine(_MOST_PASSWORD_LENGTH, is_secret=True)
        self.answer: asyncio.Future[str | None] = asyncio.get_running_loop().create_future()

    def handle(self, event: pygame.Event) -> None:
        action = action_of_key(event) if event.type == pygame.KEYDOWN else None
        if not self.answer.done() and (action == "back" or (action == "enter" and self.line.text)):
            self.answer.set_result(self.line.text if action == "enter" else None)
        self.line.handle(event)


class TitleScreen:
    """For one size of window."""

    def __init__(self, size: tuple[int, int], scale: Scale) -> None:
        self.size = size
        self._px = px = scale
        self._horizon = min(size[1] * 2 // 3, size[1] - px(220))
        self._backdrop = _paint_village(size, self._horizon, px)
        self.card = Card(px(_CARD_WIDTH), px)
        self._walkers = [
            [rasterise(colonist_drawing(outfit, pose, False, good), px(_TILE)) for pose in _STEPS]
            for outfit, good in enumerate(("logs", "wheat", "bread"))
        ]
        self._seconds = 0.0

    def draw(self, target: pygame.Surface, elapsed_seconds: float, state: Progress | PasswordPrompt) -> None:
        self._seconds += elapsed_seconds
        px, walked = self._px, self._px(self._seconds * _WALKING_LENGTH_PER_SECOND)
        target.blit(self._backdrop)
        for number, steps in enumerate(self._walkers):
            x = (walked + (number + 0.4) * target.width / 3) % (target.width + px(80))
            steps[int(self._seconds * 6) % 2].draw(target, x - px(40), self._horizon + px(66))
        middle = (target.width // 2, (self._horizon + px(80) + target.height) // 2)
        if isinstance(state, Progress):
            self.card.show([progress_row(state)], center=middle)
            self.card.draw(target)
        else:
            how = note("Type the password and press Enter, or press Esc to quit.")
            self.card.show([Text(state.reason, "strong"), Space(6), Space(LINE_HEIGHT), Space(6), how], center=middle)
            self.card.draw(target)
            state.line.draw(target, self.card.box_of(2), px)


def _paint_village(size: tuple[int, int], horizon: int, px: Scale) -> pygame.Surface:
    picture, (width, height) = pygame.Surface(size), size
    for y in range(horizon):
        picture.fill(mix(*_SKY, (y / horizon) ** 2), (0, y, width, 1))
    for y in range(horizon - px(30), height):
        picture.fill(
            mix(palette.GRASS[Season.SUMMER][0], palette.NEEDLE, abs(y - horizon) / (height - horizon)),
            (0, y, width, 1),
        )
    picture.fill(palette.ROAD, (0, horizon + px(44), width, px(36)))
    trees = [_tree(variant, px(_TILE)) for variant in range(4)]
    for number, x in enumerate(range(0, width + px(40), px(38))):
        trees[number * number % 7 % 4].draw(picture, x, horizon + px(number * 7 % 17 - 24))
    kinds = [next(kind for kind in BUILDING_KINDS if kind.name == name) for name in _STREET]
    x = (width - sum(kind.size * px(_TILE) + px(14) for kind in kinds)) // 2
    for variant, kind in enumerate(kinds):
        side = kind.size * px(_TILE)
        building = building_drawing(Design.of(kind), variant, Season.SUMMER)
        rasterise(building, px(_TILE)).draw(picture, x, horizon + px(40) - side)
        x += side + px(14)
    title = write(picture, "Tickwright", Style(px(64), bold=True), center=(width // 2, horizon // 3))
    write(picture, "One colony, built together", Style(px(18), palette.ACCENT), midtop=title.midbottom)
    return picture


def _tree(variant: int, tile_pixels: int) -> Sprite:
    canvas = Canvas((-1, -2, 2, 2.4))
    draw_tree(canvas, 0, 0, 1.1, variant, Season.SUMMER)
    return rasterise(canvas.finish(), tile_pixels)
