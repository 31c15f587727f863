"""Square pictures for the panels, and the badges over buildings. Each reaches from (0, 0) to (1, 1)."""

import functools
import math
from collections.abc import Callable, Iterable

from tickwright_colony import GOOD_NAMES, BuildingKind, Good
from tickwright_colony.catalog import CORE_GOODS
from tickwright_colony_client.art import palette, paving
from tickwright_colony_client.art.architecture import axe
from tickwright_colony_client.art.buildings import Design, building_drawing
from tickwright_colony_client.art.canvas import Canvas, Drawing, darker
from tickwright_colony_client.art.goods import draw_good
from tickwright_colony_client.art.nature import draw_tree
from tickwright_colony_client.art.palette import Season


def icon_drawing(name: str) -> Drawing:
    """One of ICON_NAMES, or the icon of a mod's good."""
    canvas = Canvas((0, 0, 1, 1))
    if name in _SYMBOLS:
        _SYMBOLS[name](canvas)
    else:
        draw_good(canvas, name, 0.5, 0.5, 0.96)
    return canvas.finish()


def kind_drawing(kind: BuildingKind, goods: Iterable[Good] = CORE_GOODS) -> Drawing:
    design = Design.of(kind, goods)
    if kind.paving and kind.step_ticks:
        drawing = paving.road_drawing(design.colour, 0, 0, Season.SUMMER).scaled(0.75)
    elif kind.paving:
        drawing = paving.wall_drawing(design.colour, paving.EAST | paving.WEST, Season.SUMMER).scaled(0.75)
    else:
        drawing = building_drawing(design, 0, Season.SUMMER).scaled((0.58 if kind.size == 1 else 0.92) / kind.size)
    (left, top, width, height), unit = drawing.trimmed().bounds, drawing.unit
    centred = drawing.trimmed().scaled(1, (0.5 - (left + width / 2) * unit, 0.5 - (top + height / 2) * unit))
    return Canvas((0, 0, 1, 1)).finish(inset=centred)


def _speed(canvas: Canvas, speed: int) -> None:
    if speed == 0:
        for left in (0.3, 0.55):
            canvas.box(palette.WHITE, (left, 0.28, 0.15, 0.44), 0.03)
    width = (0, 0.36, 0.28, 0.24, 0.21)[speed]
    for arrow in range(speed):
        left = 0.52 + (arrow - speed / 2) * width
        canvas.shape(palette.WHITE, (left, 0.28), (left + width, 0.5), (left, 0.72))


def _person(canvas: Canvas) -> None:
    canvas.box((86, 146, 220), (0.18, 0.54, 0.64, 0.42), 0.2)
    canvas.oval((110, 72, 46), 0.5, 0.28, 0.25)
    canvas.oval((244, 204, 168), 0.5, 0.36, 0.21, 0.19)


def _bed(canvas: Canvas) -> None:
    canvas.box(palette.WOOD, (0.02, 0.24, 0.12, 0.6), 0.04)
    canvas.box(palette.WOOD, (0.86, 0.46, 0.12, 0.38), 0.04)
    canvas.box(palette.WHITE, (0.14, 0.38, 0.26, 0.26), 0.08)
    canvas.box(palette.RED, (0.34, 0.42, 0.54, 0.26), 0.08)
    canvas.box(palette.WOOD, (0.04, 0.62, 0.92, 0.12))


def _food(canvas: Canvas) -> None:
    canvas.oval(palette.WOOD, 0.5, 0.52, 0.46, 0.38)
    canvas.box((0, 0, 0, 0), (0, 0, 1, 0.48))
    canvas.oval(palette.PLANK, 0.5, 0.48, 0.46, 0.16)
    canvas.oval((226, 128, 60), 0.5, 0.48, 0.38, 0.11)
    for x in (0.38, 0.62):
        canvas.line(palette.WHITE, 0.06, (x, 0.28), (x + 0.05, 0.18), (x, 0.08))


def _sun(canvas: Canvas) -> None:
    for ray in range(8):
        across, down = math.cos(ray * math.tau / 8), math.sin(ray * math.tau / 8)
        canvas.line(palette.LAMPLIGHT, 0.08, *((0.5 + across * reach, 0.5 + down * reach) for reach in (0.36, 0.44)))
    canvas.oval(palette.LAMPLIGHT, 0.5, 0.5, 0.25)


def _moon(canvas: Canvas) -> None:
    canvas.oval(palette.SNOW_SHADE, 0.5, 0.5, 0.38)
    canvas.oval((0, 0, 0, 0), 0.68, 0.38, 0.32)


def _fell(canvas: Canvas) -> None:
    draw_tree(canvas, 0.38, 0.88, 0.6, 1, Season.SUMMER)
    axe(canvas, 0.66, 0.6, 0.66)


def _mark(canvas: Canvas) -> None:
    canvas.oval(palette.WHITE, 0.5, 0.5, 0.5)
    canvas.oval(palette.RED, 0.5, 0.5, 0.43)
    axe(canvas, 0.45, 0.52, 0.68)


def _cancel(canvas: Canvas) -> None:
    for top, bottom in ((0.26, 0.74), (0.74, 0.26)):
        canvas.line((232, 108, 92), 0.14, (0.26, top), (0.74, bottom))


def _demolish(canvas: Canvas) -> None:
    draw_good(canvas, "stone", 0.32, 0.74, 0.5)
    canvas.line(palette.PLANK, 0.1, (0.88, 0.84), (0.48, 0.28))
    canvas.shape(palette.IRON, (0.16, 0.34), (0.6, 0.04), (0.76, 0.26), (0.32, 0.56))


def _trouble(canvas: Canvas) -> None:
    canvas.oval(palette.DARK, 0.5, 0.5, 0.5)
    canvas.oval(palette.LAMPLIGHT, 0.5, 0.5, 0.43)
    canvas.line(palette.DARK, 0.14, (0.5, 0.26), (0.5, 0.52))
    canvas.oval(palette.DARK, 0.5, 0.73, 0.08)


def _paused(canvas: Canvas) -> None:
    canvas.oval(darker(palette.BLUE), 0.5, 0.5, 0.5)
    _speed(canvas, 0)


_SYMBOLS: dict[str, Callable[[Canvas], None]] = {
    "person": _person,
    "bed": _bed,
    "food": _food,
    "sun": _sun,
    "moon": _moon,
    "fell": _fell,
    "mark": _mark,
    "cancel": _cancel,
    "demolish": _demolish,
    "trouble": _trouble,
    "paused": _paused,
    **{f"speed {speed}": functools.partial(_speed, speed=speed) for speed in range(5)},
}
ICON_NAMES = (*GOOD_NAMES, *_SYMBOLS)
