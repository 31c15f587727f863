"""Daylight and snowfall."""

import numpy as np

from tickwright_colony.seasons import DAY_TICKS, DUSK_TICK, Calendar
from tickwright_colony_client.art.canvas import Colour
from tickwright_colony_client.art.palette import Season
from tickwright_colony_client.scene.looks import Array, season_of

NOON = (255, 255, 255)

_DAWN, _SUNSET, _NIGHT = (250, 232, 220), (250, 204, 172), (112, 124, 172)
_LIGHT = {
    0: _DAWN,
    500: NOON,
    DUSK_TICK - 1000: NOON,
    DUSK_TICK - 200: _SUNSET,
    DUSK_TICK + 500: _NIGHT,
    DAY_TICKS - 700: _NIGHT,
    DAY_TICKS: _DAWN,
}
_TICKS, _CHANNELS = np.array(list(_LIGHT), float), np.array(list(_LIGHT.values()), float).T
_FLAKES = np.random.default_rng(3).random((140, 3))


def daylight(tick: int) -> Colour:
    """The picture is multiplied by it, before the lamps are added."""
    red, green, blue = (round(np.interp(tick % DAY_TICKS, _TICKS, channel)) for channel in _CHANNELS)
    return red, green, blue


def snowflakes(tick: int, calendar: Calendar, seconds: float) -> Array:
    """A row for each: where it starts across and down the view, from 0 to 1; how far it has drifted right and down,
    in pixels; and its radius in pixels. Flakes move with the map, and wrap around the view's edges."""
    if not calendar.is_winter(tick):
        return np.zeros((0, 5))
    across, down, nearness = _FLAKES[:: 1 if season_of(tick, calendar) is Season.WINTER else 2].T
    sway = seconds * 14 + 12 * np.sin(seconds + down * 20)
    return np.column_stack((across, down, sway, seconds * (30 + 50 * nearness), 1.5 + 1.6 * nearness))
