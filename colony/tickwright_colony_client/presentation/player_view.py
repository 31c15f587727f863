"""What one player holds, has selected and has been told. None of it is part of the colony."""

import asyncio
import dataclasses
import time
from collections import deque
from collections.abc import Iterable
from typing import Literal, NamedTuple

from tickwright import Command, GameStatus, Phase
from tickwright_colony import Colony
from tickwright_colony.kernels.constants import SITE
from tickwright_colony.view import Summary
from tickwright_colony_client.presentation.companions import Companions
from tickwright_colony_client.presentation.content import Button, Text, Tone
from tickwright_colony_client.presentation.pending_commands import PendingCommands
from tickwright_colony_client.presentation.sources import Live, Source
from tickwright_colony_client.presentation.tools import Spot, Tile, Tool, tools_of

WORK, PLAYERS, HELP = "Work", "Players", "Help"
"""The side panels."""

_KEPT_NEWS = 50


class News(NamedTuple):
    line: Text
    at: float


class PlayerView:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.client = source.client if isinstance(source, Live) else None
        self.device: Literal["window", "page", "touch"] = "window"
        """What the player has, for the words that name controls. "page" is one with a mouse and keys."""
        self.colony = source.colony
        self.summary = _summary_of(self.colony)
        """Renewed by `read_summary`, which should be called a few times a second."""
        self.commands = PendingCommands(self.client)
        self.news: deque[News] = deque(maxlen=_KEPT_NEWS)
        self.tools = tools_of(self.colony)
        self.companions = Companions(self.client, self.colony, self.tools)
        self.tool: Tool | None = None
        self.unconfirmed: Command | None = None
        """A demolition that waits for the player's answer."""
        self.colonist: int | None = None
        self.building_tile: Tile | None = None
        """Buildings are selected by a tile, since their numbers are reused."""
        self.side_panel = PLAYERS if isinstance(source, Live) and source.about else ""
        self.is_following = False
        self.summary_rewinds = self.rewinds
        """What `rewinds` was when the summary was read."""
        self.failure = ""
        """Why the game is over for this player, once it is."""
        self._requests: set[asyncio.Task[None]] = set()

    @property
    def plays(self) -> bool:
        return self.commands.player != 0

    @property
    def rewinds(self) -> int:
        """It goes up when a rewind or its undo replaces the colony. What was remembered of the old one is then void."""
        return self.client.counters.rewinds if self.client else 0

    @property
    def click(self) -> str:
        return "tap" if self.device == "touch" else "click"

    @property
    def status(self) -> GameStatus | None:
        """None in a replay, and while the server is gone, when its last status no longer holds."""
        is_connected = self.client and self.client.phase not in (Phase.RECONNECTING, Phase.ENDED)
        return self.client.status if self.client and is_connected else None

    @property
    def building(self) -> int:
        return self.colony.view.building_at(*self.building_tile) if self.building_tile else 0

    def home(self) -> Spot | None:
        """The finished building nearest to the middle of them all."""
        buildings = self.colony.view.buildings()
        x, y = buildings.x[buildings.built], buildings.y[buildings.built]
        if not len(x):
            return None
        nearest = (abs(x - x.mean()) + abs(y - y.mean())).argmin()
        return float(x[nearest]) + 1.5, float(y[nearest]) + 2.5

    def read_summary(self) -> None:
        self.summary = _summary_of(self.colony)
        if self.summary_rewinds != self.rewinds:
            self.summary_rewinds, self.unconfirmed = self.rewinds, None
            if self.colonist is not None:
                self.select()

    def select(self, *, colonist: int | None = None, building_tile: Tile | None = None) -> None:
        """Show one of the two in the inspector, or neither."""
        self.colonist, self.building_tile, self.is_following = colonist, building_tile, False
        if colonist is not None or building_tile:
            self.side_panel = ""

    def select_at(self, tile: Tile, colonist: int | None) -> None:
        """A click on a tile, and on `colonist` if one is drawn there. A second click gets the building behind."""
        has_building = self.colony.view.building_at(*tile) != 0
        if colonist is not None and not (has_building and colonist == self.colonist):
            self.select(colonist=colonist)
        else:
            self.select(building_tile=tile if has_building else None)

    def toggle_tool(self, tool: Tool) -> None:
        self.tool, self.unconfirmed = None if self.tool is tool else tool, None
        self.select()

    def toggle_panel(self, name: str) -> None:
        self.side_panel = "" if self.side_panel == name else name
        self.select()

    def back_out(self) -> bool:
        """One thing at a time: the question, the tool, then the panel. Returns whether there was any."""
        if self.unconfirmed:
            self.unconfirmed = None
        elif self.tool:
            self.tool = None
        elif self.side_panel or self.colonist is not None or self.building_tile:
            self.toggle_panel("")
        else:
            return False
        return True

    def send_command_of(self, buttons: Iterable[Button], name: str) -> None:
        """`buttons` should be fresh, since the game may have moved on since they were drawn."""
        if command := next((button.command for button in buttons if button.name == name), None):
            self.commands.send(command)

    def tell(self, text: str, tone: Tone = "accent") -> None:
        self.post(Text(text, "compact", tone))

    def post(self, line: Text) -> None:
        """A line that repeats the last one takes its place."""
        if self.news and self.news[-1].line == line and not line.dot:
            self.news.pop()
        self.news.append(News(line, time.monotonic()))

    def set_speed(self, speed: int | None) -> None:
        async def ask() -> None:
            if refusal := await self.source.set_speed(speed):
                self.tell(refusal, "warning")

        self._requests.add(request := asyncio.create_task(ask()))
        request.add_done_callback(self._requests.discard)

    def toggle_pause(self) -> None:
        self.set_speed(0 if self.source.speed else None)


def _summary_of(colony: Colony) -> Summary:
    """To a player, goods that have been carried to a site are spent."""
    summary, table = colony.view.summary(), colony.state["buildings"]
    spent = table["stock"][table["status"] == SITE].sum(axis=0).tolist()
    stocks = {good: held - gone for (good, held), gone in zip(summary.stocks.items(), spent, strict=True)}
    return dataclasses.replace(summary, stocks=stocks)
