"""Plants, boulders and tufts. Each stands on the tile from (0, 0) to (1, 1)."""

from tickwright_colony.kernels import constants
from tickwright_colony_client.art import palette
from tickwright_colony_client.art.canvas import Canvas, Colour, Drawing, darker, lighter, mix
from tickwright_colony_client.art.goods import draw_good
from tickwright_colony_client.art.palette import Season

VARIANTS = 8
RIPE_STAGE = 4
"""A plant's stages of growth run from 0 to this."""
DEAD_STAGE = 5

_TALL_BOUNDS = (-0.3, -1.0, 1.7, 2.1)
_LOW_BOUNDS = (-0.1, -0.1, 1.25, 1.15)
_RIPE_BERRY = (244, 58, 92)
_NUDGES = ((0, 0), (-0.14, 0.06), (0.12, -0.08), (0.05, 0.1), (-0.08, -0.1), (0.15, 0.04), (-0.03, -0.04), (0.08, 0))


def plant_drawing(plant: int, stage: int, variant: int, season: Season) -> Drawing:
    canvas = Canvas(_TALL_BOUNDS if plant == constants.TREE else _LOW_BOUNDS)
    x, y = 0.5 + _NUDGES[variant][0], 0.74 + _NUDGES[variant][1]
    size = 0.85 if stage == DEAD_STAGE else (0.34 + 0.165 * stage) * (1 + 0.04 * (variant % 3))
    if plant == constants.TREE:
        draw_tree(canvas, x, y, size, variant, season, is_dead=stage == DEAD_STAGE)
    elif plant == constants.BUSH:
        _bush(canvas, x, y, stage, season)
    elif plant == constants.MUSHROOM:
        canvas.shadow(x + 0.05, y, 0.26 * size, 0.09 * size)
        draw_good(canvas, "mushrooms", x - 0.08, y - 0.18 * size, 0.44 * size)
        draw_good(canvas, "mushrooms", x + 0.16, y - 0.06 * size, 0.28 * size)
    elif plant == constants.CROP:
        _crop(canvas, stage)
    else:
        draw_stump(canvas, x, y, season)
    return canvas.finish()


def boulder_drawing(variant: int, season: Season) -> Drawing:
    canvas = Canvas(_TALL_BOUNDS)
    x, y, size = 0.5 + _NUDGES[variant][0], 0.8 + _NUDGES[variant][1], (0.62, 0.4, 0.7, 0.3)[variant % 4]
    canvas.shadow(x + 0.1, y, size, size * 0.3)
    peak, foot = (x - 0.15 * size, y - (1.1 + variant % 3 * 0.15) * size), (x + 0.1 * size, y + 0.14 * size)
    left, right = (x - 0.62 * size, y - 0.7 * size), (x + 0.52 * size, y - 0.85 * size)
    middle = (x + 0.02 * size, y - 0.55 * size)
    canvas.shape(darker(palette.ROCK), peak, right, (x + 0.85 * size, y - 0.05 * size), foot)
    canvas.shape(lighter(palette.ROCK, 0.08), peak, middle, foot, (x - 0.85 * size, y - 0.02 * size), left)
    canvas.shape(palette.SNOW if season.is_snowy else lighter(palette.ROCK, 0.32), peak, right, middle, left)
    return canvas.finish()


def tuft_drawing(variant: int, season: Season) -> Drawing:
    canvas = Canvas(_LOW_BOUNDS)
    x, y = 0.5 + 2 * _NUDGES[variant][0], 0.6 + 2 * _NUDGES[variant][1]
    blade = (172, 178, 170) if season.is_snowy else darker(palette.GRASS[season][0], 0.08)
    for lean in (-0.09, 0, 0.1):
        canvas.line(blade, 0.04, (x + lean / 2, y), (x + lean, y - 0.16 + abs(lean) / 2))
    if season is Season.SUMMER and variant < 3:
        for across, down in ((-0.12, -0.16), (0.13, -0.1)):
            canvas.oval((palette.WHITE, (250, 220, 100), (206, 176, 236))[variant], x + across, y + down, 0.05)
    return canvas.finish()


def smoke_drawing(age: float) -> Drawing:
    """A puff that has left a chimney at (0, 0). It is gone at the age of 1."""
    x, y, radius = 0.45 * age**2, -0.1 - 1.1 * age, 0.09 + 0.2 * age
    canvas = Canvas((x - radius, y - radius, 2 * radius, 2 * radius))
    canvas.oval((226, 226, 230), x, y, radius)
    return canvas.finish().faded(0.7 * (1 - age))


def draw_tree(
    canvas: Canvas, x: float, y: float, size: float, variant: int, season: Season, *, is_dead: bool = False
) -> None:
    canvas.shadow(x + 0.14 * size, y + 0.02, 0.5 * size, 0.2 * size)
    canvas.line(palette.BARK, 0.15 * size, (x, y - 0.03), (x, y - 0.55 * size))
    if variant % 2 and not is_dead:
        _needles(canvas, x, y, size, mix(palette.NEEDLE, palette.LEAF, variant * 0.05), season)
    elif is_dead or season is Season.WINTER:
        _branches(canvas, x, y, size, (140, 128, 120) if is_dead else palette.BARK)
    else:
        summer = mix(palette.LEAF, (120, 164, 62), variant * 0.08)
        leaves = summer if season is Season.SUMMER else palette.AUTUMN_LEAVES[variant // 2 % 3]
        _crown(canvas, x, y - 0.8 * size, size, leaves)


def draw_stump(canvas: Canvas, x: float, y: float, season: Season) -> None:
    canvas.shadow(x + 0.05, y, 0.22, 0.09)
    canvas.box(palette.BARK, (x - 0.14, y - 0.17, 0.28, 0.2), 0.06)
    canvas.oval(palette.SNOW if season.is_snowy else palette.PLANK, x, y - 0.16, 0.14, 0.08)


def _crown(canvas: Canvas, x: float, y: float, size: float, leaves: Colour) -> None:
    puffs = ((-0.24, 0.1, 0.3), (0.24, 0.1, 0.3), (0, 0.18, 0.28), (0, -0.18, 0.36))
    for colour, shift, shrink in ((darker(leaves, 0.3), 0, 1), (leaves, -0.04, 0.86)):
        for across, down, radius in puffs:
            canvas.oval(colour, x + (across + shift / 2) * size, y + (down + shift) * size, radius * size * shrink)
    for across, down, radius in ((-0.1, -0.3, 0.16), (-0.3, 0, 0.11), (0.14, -0.04, 0.08)):
        canvas.oval(lighter(leaves), x + across * size, y + down * size, radius * size, radius * size * 0.8)


def _needles(canvas: Canvas, x: float, y: float, size: float, colour: Colour, season: Season) -> None:
    for height, reach in ((0.22, 0.48), (0.55, 0.38), (0.87, 0.27)):
        base, half = y - height * size, reach * size
        tip = (x, base - 0.62 * size)
        canvas.shape(darker(colour), tip, (x + half, base), (x, base + 0.08 * size), (x - half, base))
        canvas.shape(lighter(colour, 0.06), tip, (x + half * 0.15, base + 0.03 * size), (x - half, base - 0.02 * size))
        if season.is_snowy:
            edge = base - 0.2 * size
            canvas.shape(palette.SNOW, tip, (x + half * 0.55, edge - 0.08 * size), (x, edge), (x - half * 0.72, edge))


def _branches(canvas: Canvas, x: float, y: float, size: float, colour: Colour) -> None:
    canvas.line(colour, 0.1 * size, (x, y - 0.03), (x, y - 0.9 * size))
    for start, reach, end in ((0.45, -0.38, 0.9), (0.55, 0.36, 1.0), (0.8, -0.18, 1.22), (0.85, 0.14, 1.28)):
        elbow = (x + reach * 0.75 * size, y - (start + end) / 2 * size)
        canvas.line(colour, 0.06 * size, (x, y - start * size), elbow, (x + reach * size, y - end * size))


def _bush(canvas: Canvas, x: float, y: float, stage: int, season: Season) -> None:
    size = 0.62 + 0.04 * min(stage, RIPE_STAGE)
    leaves = (140, 122, 96) if stage == DEAD_STAGE else mix((92, 150, 84), (124, 128, 108), season / Season.WINTER)
    canvas.shadow(x + 0.08, y + 0.02, 0.55 * size, 0.2 * size)
    _crown(canvas, x, y - 0.24, size * 0.9, leaves)
    if season.is_snowy:
        canvas.oval(palette.SNOW, x - 0.02, y - 0.46, 0.2, 0.11)
    if stage in (RIPE_STAGE - 1, RIPE_STAGE):
        for across, down in ((-0.22, -0.2), (0.2, -0.16), (0, -0.1), (-0.08, -0.42), (0.13, -0.36)):
            if stage == RIPE_STAGE:
                canvas.ball(_RIPE_BERRY, x + across, y + down, 0.095)
            else:
                canvas.oval(palette.PLASTER, x + across, y + down, 0.04)


def _crop(canvas: Canvas, stage: int) -> None:
    share = min(stage, RIPE_STAGE) / RIPE_STAGE
    colour = palette.WOOD if stage == DEAD_STAGE else mix((124, 190, 84), palette.STRAW, share**3)
    for foot in (0.42, 0.92):
        for column in range(4):
            x, top = 0.13 + 0.25 * column, foot - 0.1 - 0.36 * share - column % 2 * 0.04
            canvas.line(darker(colour, 0.12), 0.06, (x, foot), (x + 0.02, top))
            canvas.line(lighter(colour, 0.1), 0.07 + 0.07 * share, (x + 0.02, top + 0.14 * share), (x + 0.03, top))
