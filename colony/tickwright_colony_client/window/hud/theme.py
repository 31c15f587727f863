"""The panels' colours and type."""

from typing import Any

from tickwright_colony.seasons import SEASONS
from tickwright_colony_client.art.canvas import Colour
from tickwright_colony_client.art.palette import ACCENT, BAD, COOL, GOOD, TEXT
from tickwright_colony_client.presentation.content import Font, Tone

EDGE = (74, 84, 104)
TRACK = (56, 64, 82)
MUTED = (164, 172, 188)
COLOURS: dict[Tone, Colour] = {
    "plain": TEXT,
    "muted": MUTED,
    "faint": EDGE,
    "accent": ACCENT,
    "good": GOOD,
    "warning": BAD,
    "info": COOL,
}
SEASON_COLOURS = dict(zip(SEASONS, ((146, 208, 112), (244, 208, 88), (222, 132, 64), (196, 222, 248)), strict=True))

FONTS: dict[Font, tuple[int, bool]] = {
    "title": (30, True),
    "heading": (16, True),
    "strong": (14, True),
    "body": (14, False),
    "compact": (13, False),
    "small": (12, False),
    "overline": (11, True),
}
"""The points of each, and whether it is bold."""

GAP = 8


def widget_theme(corner_pixels: int, line_pixels: int) -> dict[str, Any]:
    colours = {
        "normal_bg": "#333b4d",
        "hovered_bg": "#47536b",
        "active_bg": "#5a6884",
        "selected_bg": "#6b5730",
        "normal_border": "#4a5468",
        "hovered_border": "#8793ad",
        "active_border": "#fac864",
        "selected_border": "#fac864",
    }
    edge = {"shape_corner_radius": str(corner_pixels), "border_width": str(line_pixels), "shadow_width": "0"}
    return {"defaults": {"colours": colours}, "button": {"misc": {"shape": "rounded_rectangle", **edge}}}
