"""The colony's `page_worker`: it hands the page what to show, and the page's input to `Interface`."""

import itertools
import time
from collections.abc import Callable
from typing import Any

from tickwright import Client
from tickwright_colony_client.presentation import demolition, top_bar
from tickwright_colony_client.presentation.absence import Absence
from tickwright_colony_client.presentation.build_menu import how_to_use, menu_entry, menu_tip
from tickwright_colony_client.presentation.content import Panel
from tickwright_colony_client.presentation.interface import Interface
from tickwright_colony_client.presentation.keys import BY_PLACE, action_of
from tickwright_colony_client.presentation.news import MAX_CHAT_LENGTH
from tickwright_colony_client.presentation.player_view import WORK
from tickwright_colony_client.presentation.side import side_rows, tabs_of
from tickwright_colony_client.presentation.sources import Live
from tickwright_colony_client.presentation.tools import Spot
from tickwright_colony_client.presentation.work import press_work, work_entries, work_introduction
from tickwright_colony_client.web.map_frames import MapFrames

_TURNS_PER_SECOND = 60
_MOST_TURNS = 4
"""So that a machine that is short of time keeps it for ticks."""
_SLOW_PARTS = ("top", "alerts")
"""They look at the whole colony, and no input changes them at once."""


class ColonyWorker:
    """The page calls the public methods. page/hud/parts.d.ts has the form of what they return."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._open_world()

    def _open_world(self) -> None:
        self._interface = interface = Interface(Live(self._client), stats_title="This page")
        self._view = view = interface.view
        self._map_size = view.colony.size
        self._map = MapFrames(view.colony)
        self._has_recalled = self._shows_all_news = False
        self._parts: dict[str, Callable[[], object]] = {
            "top": self._top,
            "speeds": lambda: top_bar.speed_buttons(view),
            "menu": self._menu,
            "hand": self._hand,
            "hint": interface.advice.hint,
            "alerts": interface.advice.alerts,
            "absence": lambda: interface.absence.panel(),
            "side": self._side,
            "mods": interface.mod_cards.cards,
            "news": lambda: interface.news.lines(only_recent=not self._shows_all_news),
            "banner": interface.notices.banner,
            "card": self._card,
            "stats": lambda: [rows for stats in interface.stats if (rows := stats.rows())],
            "memory": lambda: interface.absence.memory() if self._has_recalled else "",
        }
        self._turns = itertools.cycle(self._parts)
        self._sent: dict[str, object] = {}
        self._has_input = False
        self._framed_at = 0.0

    def frame(self, map_view: dict[str, Any], spot: Spot | None, is_touch: bool) -> dict[str, Any]:
        """Only what has changed. Panels take turns, about one a frame, unless the player has just done something."""
        if self._view.colony.size != self._map_size:
            # The server has come back with another save.
            self._interface.close()
            self._open_world()
        interface, view, now = self._interface, self._view, time.monotonic()
        view.device = "touch" if is_touch else "page"
        interface.pointer.move(spot)
        interface.update()
        frame: dict[str, Any] = {}
        if not self._sent:
            home = view.home()
            frame["start"] = {"home": home, "keys": BY_PLACE, "maxChatLength": MAX_CHAT_LENGTH}
            map_view = _centred(map_view, home) if home else map_view
        turns = min(max(round((now - self._framed_at) * _TURNS_PER_SECOND), 1), _MOST_TURNS)
        due = set(itertools.islice(self._turns, turns) if self._sent else self._parts)
        if self._has_input:
            due |= self._parts.keys() - _SLOW_PARTS
            # The page takes up a tool without waiting for this, so it may be mistaken.
            self._sent.pop("hand", None)
        self._has_input, self._framed_at = False, now
        parts = {name: make() for name, make in self._parts.items() if name in due}
        parts["tip"] = interface.pointer.tip(self._colonist_at(spot) if interface.pointer.is_resting else None)
        parts["isFollowing"] = view.is_following
        frame["parts"] = {name: part for name, part in parts.items() if part != self._sent.get(name)}
        self._sent |= parts
        is_running = bool(view.source.speed and view.status)
        frame["map"] = self._map.frame(map_view, view.source.alpha, is_running=is_running, markers=interface.markers())
        return frame

    def recall(self, memory: str) -> None:
        """`memory` is the part of that name, as the page last kept it."""
        self._interface.absence, self._has_recalled = Absence(self._view, memory), True

    def hide(self) -> None:
        """A hidden tab gets no frames, so its cursor would stay on the others' maps."""
        self._interface.update(is_seen=False)

    def point(self, gesture: str, spot: Spot | None = None) -> None:
        pointer, self._has_input = self._interface.pointer, True
        pointer.move(spot)
        match gesture:
            case "press" if spot:
                pointer.press(spot)
            case "release" if spot:
                pointer.release(spot, self._colonist_at(spot))
            case "ping":
                pointer.ping()
            case "put away":
                pointer.put_away()
            case _:
                pointer.abandon()

    def key(self, code: str, character: str, control: bool) -> str | None:
        """Returns the action if it is the page's to carry out."""
        action, self._has_input = action_of(code, character, control=control), True
        return None if action is None or self._interface.act(action) else action

    def press(self, part: str, name: str) -> None:
        """A button, by the part that it is in and its name."""
        interface, view, self._has_input = self._interface, self._view, True
        presses: dict[str, Callable[[], object]] = {
            "speeds": lambda: top_bar.press_speed(view, name),
            "menu": lambda: view.toggle_tool(next(tool for tool in view.tools if tool.name == name)),
            "undo": lambda: interface.act("undo"),
            "hint": interface.advice.dismiss,
            "absence": interface.absence.dismiss,
            "alerts": lambda: self._select_cause(name),
            "tabs": lambda: view.toggle_panel(name),
            "work": lambda: press_work(view, name),
            "inspector": lambda: interface.inspector.press(name),
            "mods": lambda: interface.mod_cards.press(name),
            "question": lambda: demolition.answer(view, name),
            "ending": interface.notices.go_on,
            "stats": lambda: interface.act("stats"),
        }
        presses[part]()

    def say(self, text: str) -> bool:
        self._has_input = True
        return self._interface.news.say(text)

    def show_all_news(self, shows_all: bool) -> None:
        self._shows_all_news, self._has_input = shows_all, True

    def stop_following(self) -> None:
        self._view.is_following = False

    def home(self) -> Spot | None:
        return self._view.home()

    def _colonist_at(self, spot: Spot | None) -> int | None:
        return self._map.crowd.colonist_at(*spot) if spot else None

    def _select_cause(self, text: str) -> None:
        advice = self._interface.advice
        if alert := next((alert for alert in advice.alerts() if alert.row.text == text), None):
            advice.select_cause(alert)

    def _top(self) -> dict[str, object]:
        view = self._view
        view.read_summary()
        return {
            "people": top_bar.people_counters(view),
            "stocks": top_bar.stock_counters(view),
            "calendar": top_bar.calendar_of(view),
            "shareOfYear": round(top_bar.share_of_year(view.colony), 3),
        }

    def _menu(self) -> list[dict[str, object]]:
        view = self._view
        return [
            {"entry": menu_entry(view, tool), "tip": menu_tip(view, tool), "isDragged": tool.is_dragged}
            for tool in view.tools
            if view.plays
        ]

    def _hand(self) -> dict[str, str]:
        tool = self._view.tool
        return {"name": tool.name if tool else "", "use": how_to_use(self._view, tool) if tool else ""}

    def _side(self) -> dict[str, object]:
        view = self._view
        inspected, side = self._interface.inspector.panel(), {"tabs": tabs_of(view), "open": view.side_panel}
        if view.side_panel == WORK:
            return {**side, "panel": Panel((work_introduction(scrolls=False),)), "work": work_entries(view)}
        return {**side, "panel": Panel(tuple(side_rows(view))) if view.side_panel else inspected, "work": []}

    def _card(self) -> dict[str, object]:
        question, ending = demolition.question(self._view), self._interface.notices.ending()
        return {"part": "question", "panel": question} if question.rows else {"part": "ending", "panel": ending}


def _centred(map_view: dict[str, Any], spot: Spot) -> dict[str, Any]:
    """The map is sent outward from the view, and a new page has yet to learn where to look."""
    _, _, width, height = map_view["region"]
    return map_view | {"region": [int(spot[0]) - width // 2, int(spot[1]) - height // 2, width, height]}
