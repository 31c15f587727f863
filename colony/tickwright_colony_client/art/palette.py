"""The colours of the world, how the seasons change them, and the colours of what is marked on it."""

import enum


class Season(enum.IntEnum):
    """What the map looks like. Snow comes and goes by way of FROST."""

    SUMMER = 0
    AUTUMN = 1
    FROST = 2
    WINTER = 3

    @property
    def is_snowy(self) -> bool:
        return self >= Season.FROST


SNOW = (238, 244, 250)
SNOW_SHADE = (205, 219, 236)
GRASS = {
    Season.SUMMER: ((104, 158, 76), (141, 186, 92)),
    Season.AUTUMN: ((129, 152, 74), (172, 176, 90)),
    Season.FROST: ((132, 152, 92), SNOW),
    Season.WINTER: (SNOW_SHADE, SNOW),
}
"""The darkest and the lightest patches."""
DEEP_WATER = (48, 108, 160)
SHALLOW_WATER = (92, 172, 196)
ICE = (170, 206, 228)
FOAM = (220, 241, 240)
SAND = (224, 205, 150)
ROCK = (140, 139, 146)
EARTH = (128, 92, 62)
ROAD = (200, 175, 130)

LEAF = (72, 138, 66)
NEEDLE = (46, 108, 76)
AUTUMN_LEAVES = ((214, 132, 48), (196, 88, 52), (220, 176, 62))
BARK = (108, 74, 50)
WOOD = (160, 112, 68)
PLANK = (222, 180, 120)
PLASTER = (240, 226, 196)
STONE = (168, 168, 174)
IRON = (206, 214, 224)
STRAW = (228, 190, 92)
BERRY = (206, 52, 88)
CRUST = (206, 138, 66)
RED = (196, 82, 62)
BLUE = (82, 120, 166)
DARK = (52, 40, 44)
WHITE = (250, 248, 240)
LAMPLIGHT = (255, 204, 104)

# Of the markers on the map and the minimap. The window's panels have them too.
PANEL = (28, 33, 44)
TEXT = (240, 236, 224)
ACCENT = (250, 200, 100)
GOOD = (134, 214, 124)
BAD = (255, 132, 116)
COOL = (132, 190, 250)
FITS = (214, 255, 190)
RED_TINT = (255, 96, 84)
