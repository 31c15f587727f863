"""One painter for each kind of building. They draw on a plot of 2 by 2, which is scaled to the real one."""

import colorsys
import functools
import math
import zlib
from collections.abc import Callable, Iterable
from typing import NamedTuple

from tickwright_colony import BuildingKind, Good
from tickwright_colony.catalog import CORE_GOODS
from tickwright_colony_client.art import architecture as parts
from tickwright_colony_client.art import palette
from tickwright_colony_client.art.canvas import Canvas, Colour, Drawing, Point, darker, lighter, mix
from tickwright_colony_client.art.goods import draw_good
from tickwright_colony_client.art.nature import draw_tree
from tickwright_colony_client.art.palette import Season

_BOUNDS = (-0.2, -0.5, 2.5, 2.7)
_FLAG_BOUNDS = (-0.2, -1.6, 2.6, 3.8)
_ROOFS = (palette.RED, (176, 96, 58), (160, 70, 70))
_GLOW = tuple(mix((0, 0, 0), (74, 48, 10), (1 - ring / 16) ** 1.5) for ring in range(1, 17))
_COLOURS = {
    "house": palette.RED,
    "storehouse": palette.BLUE,
    "sawmill": (78, 142, 140),
    "bakery": (142, 96, 142),
    "farm": palette.STRAW,
    "forester": (92, 128, 62),
    "quarry": palette.STONE,
    "market": (232, 140, 48),
    "pile": palette.WOOD,
    "lumberjack": (200, 66, 52),
    "gatherer": (250, 226, 140),
    "road": palette.ROAD,
    "wall": palette.STONE,
}


class Design(NamedTuple):
    """What the art needs to know of a kind. `colour` is that of its roof, its flag or its paving."""

    name: str
    tiles: int
    product: str
    """The icon of what it makes, or empty."""
    colour: Colour

    @classmethod
    def of(cls, kind: BuildingKind, goods: Iterable[Good] = CORE_GOODS) -> "Design":
        icons = {good.name: good.icon for good in goods}
        products = [icons[good] for good in (*kind.outputs, *kind.harvests) if good in icons]
        colour = _COLOURS.get(kind.name) or _colour_from(kind.name)
        return cls(kind.name, kind.size, products[0] if products else "", colour)


def _colour_from(name: str) -> Colour:
    red, green, blue = colorsys.hsv_to_rgb(zlib.crc32(name.encode()) % 360 / 360, 0.52, 0.7)
    return round(red * 255), round(green * 255), round(blue * 255)


def building_drawing(design: Design, variant: int, season: Season) -> Drawing:
    return _painted(design, variant, season).finish()


def lights_drawing(design: Design, variant: int) -> Drawing:
    """What the building adds to the night: lit panes, in a pool of light."""
    windows = _painted(design, variant, Season.SUMMER).windows
    if not windows:
        return Drawing((), (0, 0, 0, 0))
    canvas = Canvas((-0.8, 0.1, 3.6, 3.2), design.tiles / 2)
    for pane in windows:
        canvas.box(darker(palette.LAMPLIGHT, 0.15), pane)
    return canvas.finish(glow=_GLOW)


@functools.cache
def chimneys_of(design: Design) -> list[Point]:
    """In tiles from its corner."""
    return [(x * design.tiles / 2, y * design.tiles / 2) for x, y in _painted(design, 0, Season.SUMMER).chimneys]


def site_drawing(design: Design, season: Season) -> Drawing:
    """A staked-out plot, with a small likeness of what is to come."""
    canvas = _canvas(design)
    parts.yard(canvas, season, lighter(palette.EARTH, 0.3))
    corners = ((0.14, 0.4), (1.86, 0.4), (1.86, 1.86), (0.14, 1.86))
    canvas.line(palette.WHITE, 0.1 / design.tiles, *((x, y - 0.14) for x, y in (*corners, corners[0])))
    for x, y in corners:
        canvas.line(palette.BARK, 0.24 / design.tiles, (x, y), (x, y - 0.24))
    plan = building_drawing(design, 0, Season.SUMMER).scaled(0.62, (0.18 * design.tiles, 0.2 * design.tiles))
    return canvas.finish(inset=plan.faded(0.5))


def _canvas(design: Design) -> Canvas:
    return Canvas(_FLAG_BOUNDS if design.tiles == 1 else _BOUNDS, design.tiles / 2)


def _painted(design: Design, variant: int, season: Season) -> Canvas:
    canvas = _canvas(design)
    _PAINTERS.get(design.name, _flag if design.tiles == 1 else _workshop)(canvas, design, variant, season)
    return canvas


def _house(canvas: Canvas, design: Design, variant: int, season: Season) -> None:
    canvas.box_shadow((0.3, 0.5, 1.74, 1.48))
    parts.walls(canvas, (0.17, 1.05, 1.66, 0.83), palette.PLASTER)
    if variant % 2:
        parts.gable(canvas, (0.06, -0.15, 1.88, 1.35), _ROOFS[variant % 3], palette.PLASTER, season)
        canvas.oval(palette.BARK, 1, 1.02, 0.1)
    else:
        parts.roof(canvas, (0.06, 0.02, 1.88, 1.1), _ROOFS[variant % 3], season)
    parts.chimney(canvas, 1.45, 0.5)
    parts.door(canvas, 1.45, 1.88)
    for x in (0.5, 0.94):
        parts.window(canvas, x, 1.48)


def _storehouse(canvas: Canvas, design: Design, variant: int, season: Season) -> None:
    canvas.box_shadow((0.24, 0.5, 1.82, 1.46))
    parts.walls(canvas, (0.12, 1.05, 1.76, 0.8), palette.WOOD, courses=6)
    parts.gable(canvas, (0.02, -0.2, 1.96, 1.4), design.colour, palette.WOOD, season)
    canvas.box(darker(palette.BARK), (0.66, 1.26, 0.68, 0.59), 0.03)
    for left in (0.69, 1.01):
        canvas.box(palette.PLANK, (left, 1.29, 0.3, 0.56))
        canvas.line(palette.WOOD, 0.035, (left + 0.02, 1.31), (left + 0.28, 1.57), (left + 0.02, 1.83))
    parts.window(canvas, 1, 1.0)
    for x, y in ((0.14, 1.68), (0.38, 1.7), (0.25, 1.46), (1.58, 1.69)):
        parts.crate(canvas, x, y, 0.24)


def _sawmill(canvas: Canvas, design: Design, variant: int, season: Season) -> None:
    canvas.box_shadow((0.24, 0.5, 1.8, 1.44))
    parts.walls(canvas, (0.12, 0.95, 1.76, 0.85), palette.WOOD, courses=6)
    canvas.box(darker(palette.BARK, 0.5), (0.8, 1.05, 0.98, 0.7))
    parts.roof(canvas, (0.02, 0.02, 1.96, 0.98), design.colour, season)
    teeth = [(0.38 if tooth % 2 else 0.3, tooth * math.tau / 28) for tooth in range(28)]
    canvas.shape(palette.IRON, *((1.3 + reach * math.cos(turn), 1.5 + reach * math.sin(turn)) for reach, turn in teeth))
    canvas.oval(darker(palette.IRON, 0.45), 1.3, 1.5, 0.07)
    canvas.box(palette.BARK, (0.72, 1.68, 1.2, 0.24), 0.03)
    canvas.box(palette.PLANK, (0.72, 1.64, 1.2, 0.11), 0.03)
    parts.window(canvas, 0.46, 1.3)
    draw_good(canvas, "logs", 0.36, 1.74, 0.52)


def _bakery(canvas: Canvas, design: Design, variant: int, season: Season) -> None:
    canvas.box_shadow((0.28, 0.5, 1.78, 1.48))
    parts.walls(canvas, (0.15, 1.0, 1.7, 0.88), (226, 196, 160), courses=6)
    parts.roof(canvas, (0.05, 0.02, 1.9, 1.04), design.colour, season)
    parts.chimney(canvas, 1.5, 0.62, 0.8)
    parts.door(canvas, 1.45, 1.88)
    for x in (0.48, 0.82):
        parts.window(canvas, x, 1.58)
    for stripe in range(6):
        canvas.box(palette.WHITE if stripe % 2 else palette.RED, (0.18 + stripe * 0.16, 1.14, 0.17, 0.28), 0.04)
    parts.signboard(canvas, 0.85, 0.66, 0.3)
    draw_good(canvas, "bread", 0.85, 0.66, 0.46)


def _farm(canvas: Canvas, design: Design, variant: int, season: Season) -> None:
    canvas.box_shadow((0.2, 0.55, 1.86, 1.42))
    canvas.box(darker(palette.STONE), (1.36, 0.4, 0.58, 1.36), 0.14)
    canvas.box(lighter(palette.STONE), (1.36, 0.4, 0.42, 1.34), 0.14)
    canvas.ball(palette.SNOW if season.is_snowy else palette.RED, 1.65, 0.44, 0.32, 0.3)
    parts.walls(canvas, (0.1, 1.08, 1.36, 0.8), palette.RED, courses=5)
    parts.gable(canvas, (0, 0, 1.56, 1.2), design.colour, palette.RED, season)
    canvas.line(palette.WHITE, 0.05, (0.52, 1.84), (0.52, 1.36), (1.04, 1.36), (1.04, 1.84), (0.52, 1.36))
    canvas.line(palette.WHITE, 0.05, (0.52, 1.84), (1.04, 1.36))
    parts.window(canvas, 0.78, 1.1)
    draw_good(canvas, "wheat", 1.66, 1.68, 0.6)


def _forester(canvas: Canvas, design: Design, variant: int, season: Season) -> None:
    canvas.box_shadow((0.2, 0.7, 1.4, 1.26))
    draw_tree(canvas, 1.58, 1.3, 1.05, 1, season)
    parts.walls(canvas, (0.1, 1.1, 1.3, 0.78), lighter(palette.BARK, 0.1), courses=5)
    parts.gable(canvas, (0, 0.16, 1.5, 1.08), design.colour, lighter(palette.BARK, 0.1), season)
    parts.door(canvas, 0.98, 1.88)
    parts.window(canvas, 0.46, 1.5)
    draw_tree(canvas, 1.7, 1.9, 0.45, 3, season)


def _quarry(canvas: Canvas, design: Design, variant: int, season: Season) -> None:
    parts.yard(canvas, season, lighter(palette.ROCK))
    for step in range(3):
        pit = (0.2 + step * 0.15, 0.5 + step * 0.2, 1.4 - step * 0.3, 1.1 - step * 0.27)
        canvas.box(darker(palette.ROCK, 0.12 + step * 0.2), pit, 0.1)
    canvas.line(palette.BARK, 0.11, (1.72, 1.35), (1.72, 0.05))
    canvas.line(palette.WOOD, 0.09, (1.88, 0.2), (0.86, -0.05))
    canvas.line(palette.WOOD, 0.06, (1.72, 0.62), (1.3, 0.08))
    canvas.line(palette.PLASTER, 0.03, (0.92, 0), (0.92, 0.62))
    canvas.box(darker(palette.STONE), (0.74, 0.58, 0.38, 0.32), 0.04)
    canvas.box(lighter(palette.STONE, 0.4), (0.74, 0.58, 0.34, 0.22), 0.04)
    for x in (0.45, 1.55):
        draw_good(canvas, "stone", x, 1.66, 0.6)


def _market(canvas: Canvas, design: Design, variant: int, season: Season) -> None:
    parts.yard(canvas, season, lighter(palette.STONE, 0.3))
    canvas.box(darker(palette.BARK), (0.22, 0.9, 1.56, 0.6))
    canvas.box(palette.WOOD, (0.16, 1.48, 1.68, 0.34), 0.03)
    canvas.box(palette.PLANK, (0.12, 1.42, 1.76, 0.14), 0.03)
    for x, good in ((0.52, "planks"), (1.48, "stone")):
        draw_good(canvas, good, x, 1.32, 0.42)
    canvas.windows.append((0.93, 1.14, 0.14, 0.18))
    canvas.box(palette.LAMPLIGHT, canvas.windows[-1], 0.04)
    for x in (0.16, 1.84):
        canvas.line(palette.BARK, 0.08, (x, 0.9), (x, 1.84))
    for stripe in range(7):
        colour, eave, ridge = palette.WHITE if stripe % 2 else design.colour, 0.02 + stripe * 0.28, 0.3 + stripe * 0.2
        canvas.box(darker(colour, 0.14), (eave, 0.76, 0.28, 0.3), 0.12)
        canvas.shape(colour, (ridge, 0.08), (ridge + 0.2, 0.08), (eave + 0.28, 0.88), (eave, 0.88))
    canvas.line(palette.BARK, 0.04, (1, 0.1), (1, -0.35))
    canvas.shape(palette.RED, (1, -0.38), (1.42, -0.26), (1, -0.14))


def _pile(canvas: Canvas, design: Design, variant: int, season: Season) -> None:
    canvas.shadow(1.1, 1.5, 0.9, 0.35)
    parts.crate(canvas, 0.25, 0.75, 0.8)
    canvas.ball(palette.SAND, 1.35, 1.25, 0.45)


def _flag(canvas: Canvas, design: Design, variant: int, season: Season) -> None:
    parts.yard(canvas, season)
    canvas.line(darker(palette.BARK), 0.16, (0.4, 1.5), (0.4, -1.3))
    canvas.ball(palette.STRAW, 0.4, -1.36, 0.16)
    cloth = ((0.48, -1.2), (1.3, -1.1), (2.3, -1.2), (1.98, -0.54), (2.3, 0.1), (1.3, 0.2), (0.48, 0.1))
    canvas.shape(darker(design.colour, 0.35), *((x, y + 0.1) for x, y in cloth))
    canvas.shape(design.colour, *cloth)
    if design.product == "logs":
        parts.axe(canvas, 1.2, -0.5, 1.15)
    else:
        _emblem(canvas, design, 1.2, -0.48, 1.0)


def _workshop(canvas: Canvas, design: Design, variant: int, season: Season) -> None:
    """For a mod's kind: its name picks the shape and the colours, and its sign shows what it makes."""
    choice = zlib.crc32(design.name.encode()) >> 12
    wall = (palette.PLASTER, lighter(palette.STONE), palette.PLANK)[choice % 3]
    canvas.box_shadow((0.28, 0.5, 1.78, 1.48))
    parts.walls(canvas, (0.15, 1.05, 1.7, 0.83), wall, courses=choice % 3 * 3)
    if choice & 4:
        parts.gable(canvas, (0.05, -0.15, 1.9, 1.35), design.colour, wall, season)
    else:
        parts.roof(canvas, (0.05, 0.02, 1.9, 1.1), design.colour, season)
    parts.door(canvas, 1 if design.tiles % 2 else 1.42, 1.88, 0.36)
    parts.window(canvas, 0.5, 1.5)
    parts.signboard(canvas, 1, 0.8, 0.33)
    _emblem(canvas, design, 1, 0.8, 0.48)


def _emblem(canvas: Canvas, design: Design, x: float, y: float, size: float) -> None:
    if design.product:
        draw_good(canvas, design.product, x, y, size)
        return
    corners = 2 * (4 + zlib.crc32(design.name.encode()) % 5)
    star = [(size * (0.22 if corner % 2 else 0.5), corner * math.tau / corners) for corner in range(corners)]
    points = ((x + reach * math.sin(turn), y - reach * math.cos(turn)) for reach, turn in star)
    canvas.shape(darker(design.colour, 0.5), *points)


_PAINTERS: dict[str, Callable[[Canvas, Design, int, Season], None]] = {
    "house": _house,
    "storehouse": _storehouse,
    "sawmill": _sawmill,
    "bakery": _bakery,
    "farm": _farm,
    "forester": _forester,
    "quarry": _quarry,
    "market": _market,
    "pile": _pile,
}
