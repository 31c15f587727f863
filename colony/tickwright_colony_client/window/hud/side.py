"""On the right: the tabs, and whichever is open of the players, help, the work priorities and the inspector."""

import functools

import pygame

from tickwright_colony_client.presentation.content import Gap
from tickwright_colony_client.presentation.interface import Interface
from tickwright_colony_client.presentation.player_view import WORK, PlayerView
from tickwright_colony_client.presentation.side import side_rows, tabs_of
from tickwright_colony_client.presentation.work import press_work, work_entries, work_introduction
from tickwright_colony_client.window.hud.rows import CardRow, Narrowed, Space
from tickwright_colony_client.window.hud.widgets import ButtonGroup, PanelCard, Widgets

_TAB_WIDTH, _TAB_HEIGHT = 92, 28
_WORK_ROW, _WORK_INTRODUCTION = 25, 38
_WORK_BUTTON_WIDTH, _WORK_BUTTON_HEIGHT = 24, 22


class SideCard:
    """The tabs, with the players or help under them."""

    def __init__(self, view: PlayerView, widgets: Widgets) -> None:
        self._view = view
        self._layout, self._room = widgets.layout, under_tabs(widgets)
        self._card = widgets.card(self._room.width)
        self._tabs = ButtonGroup(widgets, view.toggle_panel)

    def refresh(self) -> None:
        px, (right, top) = self._layout.scale, self._layout.right.topright
        self._tabs.show(
            (tab, pygame.Rect(right + px(2) - place * px(_TAB_WIDTH + 2), top, px(_TAB_WIDTH), px(_TAB_HEIGHT)))
            for place, tab in enumerate(reversed(tabs_of(self._view)), 1)
        )
        self._card.show(side_rows(self._view), most_height=self._room.height, topleft=self._room.topleft)


class WorkCard:
    def __init__(self, view: PlayerView, widgets: Widgets) -> None:
        self._view = view
        self._px, self._room = widgets.scale, under_tabs(widgets)
        self._card = widgets.card(self._room.width)
        self._buttons = ButtonGroup(widgets, functools.partial(press_work, view), "strong")

    def refresh(self) -> None:
        if self._view.side_panel != WORK:
            self._card.hide()
            self._buttons.show(())
            return
        px, card, entries = self._px, self._card, work_entries(self._view)
        scrolls = px(_WORK_INTRODUCTION + len(entries) * _WORK_ROW) > self._room.height
        rows: list[CardRow] = [work_introduction(scrolls=scrolls), Gap("paragraph")]
        for entry in entries:
            rows += [Narrowed(entry.row, 58), Space(_WORK_ROW - 21)]
        card.show(rows, most_height=self._room.height, topleft=self._room.topleft)
        placed, size = [], (px(_WORK_BUTTON_WIDTH), px(_WORK_BUTTON_HEIGHT))
        for number, entry in enumerate(entries):
            box = card.box_of(2 + 2 * number)
            for button, inset in zip(entry.buttons, (2 * size[0] + px(2), size[0]), strict=False):
                placed.append((button, pygame.Rect((box.right - inset, box.y), size)))
        self._buttons.show((button, box) for button, box in placed if card.rect.contains(box))


class InspectorCard:
    def __init__(self, interface: Interface, widgets: Widgets) -> None:
        self._inspector = interface.inspector
        self._room = under_tabs(widgets)
        self._card = PanelCard(widgets, self._room.width, self._inspector.press)

    def refresh(self) -> None:
        self._card.show(self._inspector.panel(), most_height=self._room.height, topleft=self._room.topleft)


def under_tabs(widgets: Widgets) -> pygame.Rect:
    side = widgets.layout.right
    return side.move(0, widgets.scale(_TAB_HEIGHT + 6)).clip(side)
