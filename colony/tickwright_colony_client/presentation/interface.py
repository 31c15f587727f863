"""One player's whole interface, short of drawing: a window or a page makes one, and calls `update` in each frame."""

from msgspec import Struct

from tickwright_colony_client.presentation import demolition
from tickwright_colony_client.presentation.absence import Absence
from tickwright_colony_client.presentation.advice import Advice
from tickwright_colony_client.presentation.companions import Cursor, Ping
from tickwright_colony_client.presentation.ghost import Ghost
from tickwright_colony_client.presentation.inspector import Inspector, outlines_of
from tickwright_colony_client.presentation.keys import Action
from tickwright_colony_client.presentation.mod_cards import ModCards
from tickwright_colony_client.presentation.news import NewsFeed
from tickwright_colony_client.presentation.notices import Notices
from tickwright_colony_client.presentation.pending_commands import CommandMark
from tickwright_colony_client.presentation.player_view import HELP, PLAYERS, WORK, PlayerView
from tickwright_colony_client.presentation.pointer import Pointer
from tickwright_colony_client.presentation.rock_spots import RockSpots
from tickwright_colony_client.presentation.sources import Source
from tickwright_colony_client.presentation.stats import stats_of
from tickwright_colony_client.presentation.tools import Area, Tile, area_of
from tickwright_colony_client.presentation.undo import Undo

_PANELS = {"work": WORK, "players": PLAYERS, "help": HELP}


class Markers(Struct, frozen=True):
    """All that is drawn over the map, from the bottom up. Cursors and pings go on the minimap too."""

    spots: tuple[Area, ...]
    """Where the tool in hand, or the building that the hint names, would fit."""
    building: Area | None
    reach: Area | None
    """Of the selected building."""
    colonist: int | None
    path: list[Tile]
    """Of the selected colonist."""
    commands: list[CommandMark]
    unconfirmed: Area | None
    ghost: Ghost | None
    pings: list[Ping]
    cursors: list[Cursor]


class Interface:
    """`remembered` is what `absence.memory()` gave in an earlier run."""

    def __init__(self, source: Source, remembered: str = "", *, stats_title: str = "This window") -> None:
        self.view = view = PlayerView(source)
        self.pointer = Pointer(view)
        self.advice = Advice(view)
        self.inspector = Inspector(view)
        self.mod_cards = ModCards(view)
        self.news = NewsFeed(view)
        self.notices = Notices(view)
        self.absence = Absence(view, remembered)
        self.stats = stats_of(source, stats_title)
        self._undo = Undo(view)
        self._spots = RockSpots(view.colony)

    def close(self) -> None:
        self._undo.close()
        for stats in self.stats:
            stats.close()

    def update(self, *, is_seen: bool = True) -> None:
        """`is_seen` is false while the window is minimised or the tab hidden."""
        self.view.companions.update(self.pointer.spot if is_seen else None, self.view.tool)
        if is_seen:
            self.absence.update()

    def markers(self) -> Markers:
        view, colony = self.view, self.view.colony
        building, reach = outlines_of(colony, view.building) if view.building else (None, None)
        walker = colony.view.colonist(view.colonist) if view.colonist is not None else None
        spots = self._spots.for_kind(view.tool.kind, self.pointer.spot) if view.tool else ()
        return Markers(
            spots or self.advice.spots,
            building,
            reach,
            view.colonist if walker else None,
            walker.path if walker else [],
            view.commands.marks(colony),
            area_of(colony, view.unconfirmed) if view.unconfirmed else None,
            self.pointer.ghost(),
            view.companions.pings,
            view.companions.cursors,
        )

    def act(self, action: Action) -> bool:
        """Returns false for what is left to the caller: the camera, a replay's days, and the following.

        "enter" without a question to answer should open the chat, and "back" with nothing to close may open a menu.
        """
        view = self.view
        match action:
            case "back":
                return self.pointer.abandon() or view.back_out()
            case "enter" if view.unconfirmed:
                demolition.answer(view, demolition.DEMOLISH)
            case "pause":
                view.toggle_pause()
            case "speed 1" | "speed 2" | "speed 3" | "speed 4":
                view.set_speed(int(action[-1]))
            case "work" | "players" | "help":
                view.toggle_panel(_PANELS[action])
            case "stats":
                for stats in self.stats:
                    stats.toggle()
            case "ping":
                self.pointer.ping()
            case "undo":
                self._undo.take_back()
            case _:
                return False
        return True
