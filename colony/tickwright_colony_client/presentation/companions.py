"""The other players as they show on the map, and this player as they see it.

A presence holds up to three keys, which are short because it is sent ten times a second: "c" is the cursor's [x, y],
"t" the index of the tool in hand, and "p" a ping's [number, x, y]. Places are in sixteenths of a tile.
"""

import math
import random
import time
import unicodedata
from typing import NamedTuple

from msgspec import Struct

from tickwright import Client, Presence
from tickwright_colony import Colony
from tickwright_colony_client.presentation.content import Colour
from tickwright_colony_client.presentation.tools import Spot, Tool

PING_SECONDS = 8.0

_PLAYER_COLOURS: tuple[Colour, ...] = (
    (90, 190, 255),
    (255, 150, 60),
    (255, 120, 200),
    (255, 230, 80),
    (180, 140, 255),
    (70, 230, 200),
    (255, 100, 100),
    (190, 240, 100),
    (255, 255, 255),
    (120, 140, 255),
    (220, 180, 140),
    (230, 110, 255),
)
_SPECTATOR_COLOUR = (164, 172, 188)
_STEPS_PER_TILE = 16
_PING_NUMBERS = 128
_MOST_SHOWN = 32
_EASING_SECONDS = 0.06
"""Positions arrive a tenth of a second apart, and a cursor glides from one to the next."""


class Cursor(Struct, frozen=True):
    name: str
    colour: Colour
    spot: Spot
    tool: str
    """The name of the tool in hand, or empty."""


class Ping(Struct, frozen=True):
    """One that is out of view should be drawn at the edge of the screen, pointing the way."""

    name: str
    colour: Colour
    spot: Spot
    seconds: float
    """Its age, up to `PING_SECONDS`."""
    is_own: bool = False


class _Signal(NamedTuple):
    number: int
    spot: Spot
    at: float


def colour_of(player: int) -> Colour:
    """It is the same on every screen, and each time that the player comes back."""
    return _PLAYER_COLOURS[(player - 1) % len(_PLAYER_COLOURS)] if player else _SPECTATOR_COLOUR


def in_a_sentence(name: str) -> str:
    """A name that would read as the game's own word for somebody is put in quotation marks."""
    letters = "".join(filter(str.isalpha, unicodedata.normalize("NFKC", name))).casefold()
    return f'"{name}"' if letters in ("you", "server", "theserver") else name


class Companions:
    def __init__(self, client: Client | None, colony: Colony, tools: list[Tool]) -> None:
        self._client = client
        self._colony = colony
        self._tools = tools
        self.cursors: list[Cursor] = []
        self.pings: list[Ping] = []
        """The latest of each client, this one included."""
        self._own = _Signal(random.randrange(_PING_NUMBERS), (0, 0), -math.inf)
        self._heard: dict[str, _Signal] = {}
        self._updated_at = 0.0

    def ping(self, spot: Spot) -> None:
        self._own = _Signal((self._own.number + 1) % _PING_NUMBERS, spot, time.monotonic())

    def update(self, spot: Spot | None, tool: Tool | None) -> None:
        """Show the others this cursor and tool, and renew `cursors` and `pings`. A spectator has no cursor."""
        if not (client := self._client):
            return
        now, state, self.pings = time.monotonic(), dict[str, object](), []
        if spot and client.player:
            state["c"] = _steps_of(spot)
            if tool:
                state["t"] = self._tools.index(tool)
        if (age := now - self._own.at) < PING_SECONDS:
            state["p"] = [self._own.number, *_steps_of(self._own.spot)]
            self.pings.append(Ping(client.name, colour_of(client.player), self._own.spot, age, is_own=True))
        client.set_presence(state or None)
        others = sorted(client.presences(), key=lambda other: not other.player)[:_MOST_SHOWN]
        self._read_cursors(others, 1 - math.exp((self._updated_at - now) / _EASING_SECONDS))
        self._read_pings(others, now)
        self._updated_at = now

    def _read_cursors(self, others: list[Presence], share_of_way: float) -> None:
        before, self.cursors = {cursor.name: cursor.spot for cursor in self.cursors}, []
        for other in others:
            if other.player and (spot := self._spot_of(other.state.get("c"))):
                (x, y), index = before.get(other.name, spot), other.state.get("t")
                spot = (x + (spot[0] - x) * share_of_way, y + (spot[1] - y) * share_of_way)
                tool = self._tools[index].name if type(index) is int and 0 <= index < len(self._tools) else ""
                self.cursors.append(Cursor(other.name, colour_of(other.player), spot, tool))

    def _read_pings(self, others: list[Presence], now: float) -> None:
        """A ping fades by this clock, however long its sender goes on showing it."""
        before, self._heard = self._heard, {}
        for other in others:
            match other.state.get("p"):
                case [int(number), *steps] if spot := self._spot_of(steps):
                    known = before.get(other.name)
                    signal = known if known and known.number == number else _Signal(number, spot, now)
                    self._heard[other.name] = signal
                    if now - signal.at < PING_SECONDS:
                        self.pings.append(Ping(other.name, colour_of(other.player), signal.spot, now - signal.at))

    def _spot_of(self, steps: object) -> Spot | None:
        """None for anything but a place on the map, since another program may send whatever it likes."""
        match steps:
            case [int(x), int(y)] if min(x, y) >= 0 and max(x, y) < self._colony.size * _STEPS_PER_TILE:
                return x / _STEPS_PER_TILE, y / _STEPS_PER_TILE
        return None


def _steps_of(spot: Spot) -> list[int]:
    return [int(along * _STEPS_PER_TILE) for along in spot]
