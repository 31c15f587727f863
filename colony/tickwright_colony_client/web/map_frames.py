"""What the page needs to draw the map. A frame holds only the changes, and page/map/frames.d.ts has its form."""

import time
from typing import Any

import msgspec
import numpy as np

from tickwright_colony import Colony
from tickwright_colony_client.art import palette
from tickwright_colony_client.art.canvas import Drawing
from tickwright_colony_client.art.ground import ground_levels, ground_ramps
from tickwright_colony_client.art.icons import ICON_NAMES, icon_drawing, kind_drawing
from tickwright_colony_client.art.palette import Season
from tickwright_colony_client.presentation.interface import Markers
from tickwright_colony_client.presentation.tools import tool_name
from tickwright_colony_client.scene.activity import SMOKE_AGES_PER_SECOND, Activity
from tickwright_colony_client.scene.crowd import DOT_COLOUR, Crowd
from tickwright_colony_client.scene.looks import Array, Looks, Region, season_of
from tickwright_colony_client.scene.overview import colour_numbers, overview_colours
from tickwright_colony_client.scene.scenery import Layer, Patch
from tickwright_colony_client.scene.sky import daylight, snowflakes
from tickwright_colony_client.scene.sprites import (
    SIZINGS,
    SMALLEST_DETAIL_PIXELS,
    Family,
    Placed,
    drawing_of,
    finished_key,
)

_BAND_ROWS = 8
_CHECKS_PER_TURN = 3
_TURN_SECONDS = 1 / 24
_TURNS_PER_HIDDEN_BAND = 6
_FIRST_BANDS_SECONDS = 0.04
_FIRST_DRAWINGS_SECONDS = 0.04
"""The page shows coarse squares until it has these."""
_NEW_DRAWINGS_SECONDS = 0.003
_NEXT_SEASON_SECONDS = 0.001
_FRAME_SECONDS = 1 / 60
_LONGEST_STEP_SECONDS = 0.25
_DOT_SECONDS = 1 / 15
"""A dot is too small to show more movement than this."""
_COLOURS = {
    "dot": DOT_COLOUR,
    "snow": palette.WHITE,
    "bar": palette.LAMPLIGHT,
    "track": palette.DARK,
    "dark": palette.PANEL,
    "light": palette.TEXT,
    "accent": palette.ACCENT,
    "good": palette.GOOD,
    "bad": palette.BAD,
    "cool": palette.COOL,
    "fits": palette.FITS,
    "redTint": palette.RED_TINT,
}


class MapFrames:
    """One page's map must get every frame, in order. A new instance starts it afresh."""

    def __init__(self, colony: Colony) -> None:
        self.crowd = Crowd(colony)
        """For finding the colonist under a pointer."""
        self._colony = colony
        self._bands = _Bands(colony)
        self._drawings = _Drawings(colony)
        self._activity = Activity(colony)
        self._sent: dict[str, object] = {}
        self._due: dict[str, float] = {}
        self._seconds = 0.0
        self._framed_at = time.monotonic()

    def frame(self, view: dict[str, Any], alpha: float, *, is_running: bool, markers: Markers | None = None) -> Any:
        """`view` is what the map's `view()` gave. Legs, smoke and snow move only while the game `is_running`."""
        region, tile_pixels, now = tuple(view["region"]), view["tilePixels"], time.monotonic()
        elapsed = min(now - self._framed_at, _LONGEST_STEP_SECONDS)
        self._seconds += elapsed * is_running
        self._framed_at, tick = now, self._colony.state.tick
        frame: dict[str, Any] = {} if self._sent else {"start": self._start()}

        parts: dict[str, Any] = {"snow": snowflakes(tick, self._colony.calendar, self._seconds).astype(np.float32)}
        has_figures = Family.COLONIST.is_shown(tile_pixels)
        self.crowd.update(alpha)
        if has_figures or self._is_due("dots", now // _DOT_SECONDS):
            parts["crowd"] = self._figures(region) if has_figures else self._dots(region)
        if self._is_due("activity", now * SMOKE_AGES_PER_SECOND // 1):
            parts |= self._activities(region, tile_pixels)
        parts["markers"] = markers and self._markers(markers)
        for name, part in parts.items():
            if (content := _comparable(part)) != self._sent.get(name, ()):
                frame[name], self._sent[name] = part, content

        if bands := self._bands.changes(region):
            frame["bands"] = bands
        for placed in (*frame.values(), *(layer for band in bands for layer in band["layers"])):
            if isinstance(placed, dict) and "keys" in placed:
                self._drawings.need(placed["keys"])
        return frame | self._drawings.changes(max(elapsed / _FRAME_SECONDS, 1))

    def _start(self) -> dict[str, Any]:
        kinds, goods = self._colony.kinds.entries, self._colony.goods.entries
        keys = {kind.name: finished_key(kinds, number) for number, kind in enumerate(kinds)}
        self._drawings.need(np.array(list(keys.values())))
        return {
            "size": self._colony.size,
            "smallestDetail": SMALLEST_DETAIL_PIXELS,
            "sizings": [SIZINGS[family]._asdict() for family in Family],
            "colours": _COLOURS,
            "icons": {name: _as_text(icon_drawing(name)) for name in (*ICON_NAMES, *(good.icon for good in goods))},
            "kindIcons": {tool_name(kind): _as_text(kind_drawing(kind, goods)) for kind in kinds},
            "kindKeys": keys,
        }

    def _is_due(self, part: str, period: float) -> bool:
        is_due, self._due[part] = period != self._due.get(part), period
        return is_due

    def _figures(self, region: Region) -> dict[str, Array]:
        return _columns(self.crowd.figures(region, self._seconds))

    def _dots(self, region: Region) -> dict[str, Array]:
        x, y = self.crowd.dots(region)
        return {"x": x.astype(np.float32), "y": y.astype(np.float32)}

    def _activities(self, region: Region, tile_pixels: float) -> dict[str, Any]:
        activity = self._activity
        activity.look(region, tile_pixels)
        return {
            "light": daylight(self._colony.state.tick),
            "heaps": _columns(activity.heaps()),
            "smoke": _columns(activity.smoke(self._seconds)),
            "lamps": _columns(activity.lamps()),
            "badges": _columns(activity.badges()),
            "bars": activity.progress(),
        }

    def _markers(self, markers: Markers) -> dict[str, Any]:
        feet = None if markers.colonist is None else self.crowd.position_of(markers.colonist)
        return {**msgspec.to_builtins(markers), "feet": feet}


class _Bands:
    """The still part of the map, in bands as wide as the map, so that drawing them in order gives the right depth.

    The page holds them all, so it can pan and zoom while the worker is busy.
    """

    def __init__(self, colony: Colony) -> None:
        self._colony = colony
        self._unsent = list(range(0, colony.size, _BAND_ROWS))
        self._codes: dict[int, Array] = {}
        """What the page shows, by a band's top row, and in the order in which the bands were last checked."""
        self._grounds: dict[int, bytes] = {}
        self._turns = 0
        self._turn_at = 0.0

    def changes(self, region: Region) -> list[dict[str, Any]]:
        """Once all have been sent, at most one band in a turn, which bounds the worker's load in a busy town."""
        now, (left, top, width, height) = time.monotonic(), region
        if self._unsent:
            self._unsent.sort(key=lambda band: -abs(band - top - height / 2))
            bands: list[dict[str, Any]] = []
            while self._unsent and (not bands or time.monotonic() < now + _FIRST_BANDS_SECONDS):
                bands.append(self._band(self._unsent.pop()))
            return bands
        if now < self._turn_at + _TURN_SECONDS:
            return []
        self._turn_at, self._turns = now, self._turns + 1
        checked, columns = list(self._codes), slice(None)
        if self._turns % _TURNS_PER_HIDDEN_BAND:
            checked = [band for band in checked if top - _BAND_ROWS < band < top + height]
            columns = slice(max(left, 0), left + width)
        for band in checked[:_CHECKS_PER_TURN]:
            self._codes[band] = shown = self._codes.pop(band)
            if not np.array_equal(self._codes_of(band)[:, columns], shown[:, columns]):
                return [self._band(band)]
        return []

    def _codes_of(self, top: int) -> Array:
        """A number for each tile's looks. Paving joins up with the rows above and below, so they count too."""
        size = self._colony.size
        looks = Looks.of(self._colony, slice(max(top - 1, 0) * size, (top + _BAND_ROWS + 1) * size))
        codes = np.zeros(len(looks.terrain), np.int32)
        for column in looks:
            codes *= 1_000_003
            codes += column
        return codes.reshape(-1, size)

    def _band(self, top: int) -> dict[str, Any]:
        size, self._codes[top] = self._colony.size, self._codes_of(top)
        patch = Patch(self._colony, (0, top, size, _BAND_ROWS))
        things = patch.things(looks := patch.looks())
        is_own = (things.row >= top) & (things.row < top + _BAND_ROWS)
        layers = [np.flatnonzero(is_own & (things.layer == layer.value)) for layer in Layer]
        own_looks = Looks.of(self._colony, slice(top * size, (top + _BAND_ROWS) * size))
        band = {
            "top": top,
            "layers": [_columns(Placed(things.keys[rows], things.x[rows], things.y[rows])) for rows in layers],
            "colours": colour_numbers(own_looks).astype(np.uint16),
        }
        terrain = looks.ground()
        if terrain.tobytes() != self._grounds.get(top):
            band["ground"], self._grounds[top] = ground_levels(terrain, 0, top)[1:-1, 1:-1], terrain.tobytes()
        return band


class _Drawings:
    """Sends a sprite's drawing when it first shows, and a new season once all the drawings for it are ready."""

    def __init__(self, colony: Colony) -> None:
        self._colony = colony
        self._season: Season | None = None
        self._sent: dict[int, str] = {}
        self._needed: set[int] = set()
        self._is_starting = True
        self._next_season: Season | None = None
        self._next: dict[int, str] = {}

    def need(self, keys: Array) -> None:
        self._needed |= set(keys.tolist()).difference(self._sent)

    def changes(self, slowness: float) -> dict[str, Any]:
        """Budgets grow with the time between frames, or a slow page would show a season long after its end."""
        changes, season = dict[str, Any](), season_of(self._colony.state.tick, self._colony.calendar)
        if season != self._next_season:
            self._next_season, self._next = season, {}
        budget_seconds = _NEXT_SEASON_SECONDS * slowness
        if season != self._season and self._draw(self._sent.keys() - self._next, season, self._next, budget_seconds):
            changes["season"] = {
                "ramps": ground_ramps(season),
                "colours": overview_colours(self._colony, season),
                "drawings": [(key, text) for key, text in self._next.items() if text != self._sent[key]],
            }
            self._season, self._sent, self._next = season, self._next, {}
        if self._needed and self._season is not None:
            drawings: dict[int, str] = {}
            budget_seconds = max(_NEW_DRAWINGS_SECONDS * slowness, _FIRST_DRAWINGS_SECONDS * self._is_starting)
            self._draw(self._needed, self._season, drawings, budget_seconds)
            changes["drawings"] = list(drawings.items())
            self._sent |= drawings
        elif self._season is not None:
            self._is_starting = False
        return changes

    def _draw(self, keys: set[int], season: Season, drawings: dict[int, str], budget_seconds: float) -> bool:
        """Moves at least one from `keys` to `drawings`. Returns whether that was all of them."""
        deadline = time.monotonic() + budget_seconds
        while keys:
            key = keys.pop()
            drawing = drawing_of(key, self._colony.kinds.entries, season, self._colony.goods.entries)
            drawings[key] = _as_text(drawing.trimmed())
            if time.monotonic() > deadline:
                break
        return not keys


def _as_text(drawing: Drawing) -> str:
    """The page parses a drawing only when it needs the pixels."""
    return msgspec.json.encode(drawing).decode()


def _columns(placed: Placed) -> dict[str, Array]:
    return {"keys": placed.keys.astype(np.int32), "x": placed.x.astype(np.float32), "y": placed.y.astype(np.float32)}


def _comparable(part: object) -> object:
    if isinstance(part, dict):
        return {name: _comparable(value) for name, value in part.items()}
    return part.tobytes() if isinstance(part, np.ndarray) else part
