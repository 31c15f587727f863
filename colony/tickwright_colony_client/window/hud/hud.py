"""Every panel, laid out for one size of window. What must outlast a change of size is in the `Interface`."""

import itertools

import pygame

from tickwright_colony_client.presentation.interface import Interface, Markers
from tickwright_colony_client.presentation.sources import Recorded
from tickwright_colony_client.presentation.timeline import Timeline
from tickwright_colony_client.window.hud.advice import AdviceCards
from tickwright_colony_client.window.hud.build_menu import BuildMenu
from tickwright_colony_client.window.hud.chat import Chat
from tickwright_colony_client.window.hud.game_menu import GameMenu
from tickwright_colony_client.window.hud.layout import Layout
from tickwright_colony_client.window.hud.minimap import Minimap
from tickwright_colony_client.window.hud.mod_cards import ModCardStack
from tickwright_colony_client.window.hud.notices import NoticeCards
from tickwright_colony_client.window.hud.side import InspectorCard, SideCard, WorkCard
from tickwright_colony_client.window.hud.stats import StatsCard
from tickwright_colony_client.window.hud.timeline import TimelineCard
from tickwright_colony_client.window.hud.top_bar import TopBar
from tickwright_colony_client.window.hud.widgets import Widgets
from tickwright_colony_client.window.map_view import MapView


class Hud:
    def __init__(self, interface: Interface, map_view: MapView, layout: Layout) -> None:
        view, source = interface.view, interface.view.source
        self.widgets = widgets = Widgets(layout, map_view.look_at)
        self.minimap = Minimap(map_view, widgets)
        self._build_menu = BuildMenu(view, widgets) if view.plays else None
        self.timeline = TimelineCard(Timeline(source), widgets) if isinstance(source, Recorded) else None
        self._advice = AdviceCards(interface, map_view, widgets)
        self._stats = [StatsCard(each, place, widgets) for place, each in enumerate(interface.stats)]
        self.chat = Chat(interface, widgets)
        side = (WorkCard(view, widgets), SideCard(view, widgets), InspectorCard(interface, widgets))
        mods = ModCardStack(interface, widgets) if view.colony.mod_panels else None
        top_bar = TopBar(view, widgets)
        self._notices = NoticeCards(interface, widgets)
        self.menu = GameMenu(view, widgets)
        bottom = (self.minimap, self._build_menu, self.timeline, self.chat)
        panels = (*bottom, self._advice, *side, mods, top_bar, self._notices, self.menu)
        self._refreshers = [
            view.read_summary,
            *(card.refresh for card in self._stats),
            self._make_way_for_stats,
            *(panel.refresh for panel in panels if panel),
        ]
        self._turns = itertools.cycle(self._refreshers)

    def refresh(self, turns: int | None = None) -> None:
        """The next few panels, or all of them."""
        for refresh in self._refreshers if turns is None else itertools.islice(self._turns, turns):
            refresh()

    def draw(self, target: pygame.Surface, markers: Markers, elapsed_seconds: float) -> None:
        self.widgets.draw(target, elapsed_seconds)
        self.minimap.draw_marks(target, markers)
        self.chat.draw_line(target)
        if self._build_menu:
            self._build_menu.point_at(target, self._advice.next_kind)

    def _make_way_for_stats(self) -> None:
        first, *others = (each.card for each in self._stats)
        self._advice.is_covered = first.is_shown
        self._notices.covered = first.rect.unionall([card.rect for card in others]) if first.is_shown else None
