"""The goods, each drawn around a centre: as icons, in piles and in colonists' arms."""

from collections.abc import Callable

from tickwright_colony_client.art import palette
from tickwright_colony_client.art.canvas import Canvas, Colour, darker, lighter


def draw_good(canvas: Canvas, icon: str, x: float, y: float, size: float) -> None:
    """`icon` is a good's: the name of one of the game's own, or a shape, "#" and a colour."""
    shape, _, colour = icon.partition("#")
    if colour:
        red, green, blue = bytes.fromhex(colour)
        _MOD_PAINTERS[shape](canvas, (red, green, blue), x, y, size)
    else:
        _PAINTERS[shape](canvas, x, y, size)


def _logs(canvas: Canvas, x: float, y: float, size: float) -> None:
    for across, down in ((-0.3, 0.24), (0.1, 0.24), (-0.1, -0.08)):
        end = (x + across * size, y + down * size)
        canvas.line(lighter(palette.BARK, 0.08), 0.38 * size, end, (end[0] + 0.2 * size, end[1] - 0.16 * size))
        canvas.oval(darker(palette.BARK), *end, 0.2 * size)
        canvas.oval(palette.PLANK, *end, 0.16 * size)
        canvas.oval(palette.WOOD, *end, 0.055 * size)


def _planks(canvas: Canvas, x: float, y: float, size: float) -> None:
    for across, down in ((-0.48, 0.14), (-0.38, -0.1), (-0.46, -0.34)):
        left, top = x + across * size, y + down * size
        canvas.box(palette.WOOD, (left, top, 0.86 * size, 0.24 * size), 0.03 * size)
        canvas.box(palette.PLANK, (left, top, 0.86 * size, 0.16 * size), 0.03 * size)


def _stone(canvas: Canvas, x: float, y: float, size: float) -> None:
    for across, down in ((-0.47, 0), (0.02, 0), (-0.23, -0.36)):
        left, top = x + across * size, y + down * size
        canvas.box(darker(palette.STONE), (left, top, 0.45 * size, 0.38 * size), 0.07 * size)
        canvas.box(lighter(palette.STONE), (left, top, 0.41 * size, 0.25 * size), 0.07 * size)


def _berries(canvas: Canvas, x: float, y: float, size: float) -> None:
    canvas.oval(lighter(palette.LEAF), x + 0.2 * size, y - 0.3 * size, 0.24 * size, 0.12 * size)
    for across, down in ((-0.04, -0.14), (-0.22, 0.18), (0.2, 0.18)):
        canvas.ball(palette.BERRY, x + across * size, y + down * size, 0.23 * size)


def _mushroom(canvas: Canvas, x: float, y: float, size: float) -> None:
    canvas.box(palette.PLASTER, (x - 0.13 * size, y - 0.05 * size, 0.26 * size, 0.47 * size), 0.1 * size)
    canvas.ball((196, 116, 74), x, y - 0.14 * size, 0.43 * size, 0.27 * size)
    for across, down in ((-0.2, -0.16), (0.04, -0.27), (0.2, -0.1)):
        canvas.oval(palette.WHITE, x + across * size, y + down * size, 0.055 * size)


def _wheat(canvas: Canvas, x: float, y: float, size: float) -> None:
    for lean in (-0.26, 0.26, 0):
        tip = (x + lean * size, y - (0.36 - abs(lean) * 0.3) * size)
        neck = (x + lean * 0.45 * size, y - 0.02 * size)
        canvas.line(darker(palette.STRAW), 0.07 * size, (x - lean * 0.5 * size, y + 0.42 * size), neck)
        canvas.line(lighter(palette.STRAW) if lean == 0 else palette.STRAW, 0.2 * size, neck, tip)
    canvas.line(palette.RED, 0.08 * size, (x - 0.08 * size, y + 0.2 * size), (x + 0.08 * size, y + 0.2 * size))


def _bread(canvas: Canvas, x: float, y: float, size: float) -> None:
    canvas.ball(palette.CRUST, x, y + 0.03 * size, 0.48 * size, 0.3 * size)
    for across in (-0.22, 0, 0.22):
        start, end = (x + (across + 0.05) * size, y - 0.15 * size), (x + (across - 0.04) * size, y + 0.04 * size)
        canvas.line(palette.PLASTER, 0.07 * size, start, end)


def _sack(canvas: Canvas, colour: Colour, x: float, y: float, size: float) -> None:
    neck, top = y - 0.16 * size, y - 0.44 * size
    canvas.shape(colour, (x - 0.2 * size, top), (x + 0.2 * size, top), (x, y))
    canvas.ball(colour, x, y + 0.13 * size, 0.38 * size, 0.33 * size)
    canvas.line(darker(palette.BARK), 0.07 * size, (x - 0.12 * size, neck), (x + 0.12 * size, neck))


def _barrel(canvas: Canvas, colour: Colour, x: float, y: float, size: float) -> None:
    canvas.box(darker(colour), (x - 0.36 * size, y - 0.42 * size, 0.72 * size, 0.88 * size), 0.24 * size)
    canvas.box(colour, (x - 0.33 * size, y - 0.4 * size, 0.56 * size, 0.82 * size), 0.22 * size)
    for down in (-0.14, 0.2):
        canvas.box(darker(palette.IRON), (x - 0.36 * size, y + down * size, 0.72 * size, 0.08 * size))
    canvas.oval(lighter(colour, 0.4), x, y - 0.34 * size, 0.25 * size, 0.09 * size)


def _crate(canvas: Canvas, colour: Colour, x: float, y: float, size: float) -> None:
    near, far = -0.3 * size, 0.3 * size
    canvas.box(darker(colour), (x - 0.4 * size, y - 0.4 * size, 0.8 * size, 0.8 * size), 0.06 * size)
    canvas.box(colour, (x + near, y + near, 0.6 * size, 0.6 * size))
    canvas.line(darker(colour), 0.1 * size, (x + near, y + far), (x + far, y + near))


def _bundle(canvas: Canvas, colour: Colour, x: float, y: float, size: float) -> None:
    for down, shade in ((0.24, darker(colour)), (-0.24, lighter(colour)), (0.08, colour), (-0.08, darker(colour, 0.1))):
        ends = ((x - 0.38 * size, y + down * size + 0.08 * size), (x + 0.38 * size, y + down * size - 0.08 * size))
        canvas.line(shade, 0.17 * size, *ends)
    canvas.line(palette.STRAW, 0.1 * size, (x - 0.06 * size, y - 0.3 * size), (x + 0.06 * size, y + 0.3 * size))


def _roll(canvas: Canvas, colour: Colour, x: float, y: float, size: float) -> None:
    end = (x - 0.2 * size, y + 0.14 * size)
    canvas.line(colour, 0.5 * size, end, (x + 0.22 * size, y - 0.16 * size))
    for radius, shade in ((0.26, darker(colour)), (0.19, lighter(colour, 0.35)), (0.07, darker(colour))):
        canvas.oval(shade, *end, radius * size)


def _ingot(canvas: Canvas, colour: Colour, x: float, y: float, size: float) -> None:
    for shade, outline in (
        (darker(colour), ((-0.48, 0.3), (-0.34, -0.06), (0.34, -0.06), (0.48, 0.3))),
        (lighter(colour), ((-0.34, -0.06), (-0.24, -0.28), (0.24, -0.28), (0.34, -0.06))),
    ):
        canvas.shape(shade, *((x + across * size, y + down * size) for across, down in outline))


_MOD_PAINTERS: dict[str, Callable[[Canvas, Colour, float, float, float], None]] = {
    "sack": _sack,
    "barrel": _barrel,
    "crate": _crate,
    "bundle": _bundle,
    "roll": _roll,
    "ingot": _ingot,
}
_PAINTERS: dict[str, Callable[[Canvas, float, float, float], None]] = {
    "logs": _logs,
    "planks": _planks,
    "stone": _stone,
    "berries": _berries,
    "mushrooms": _mushroom,
    "wheat": _wheat,
    "bread": _bread,
}
