"""A button for each kind of building that the rules and mods define, and for the other tools."""

import math
import time
from functools import partial

import pygame

from tickwright_colony_client.art import palette
from tickwright_colony_client.presentation.build_menu import MenuEntry, menu_entry, menu_tip
from tickwright_colony_client.presentation.player_view import PlayerView
from tickwright_colony_client.presentation.tools import Tool
from tickwright_colony_client.window.hud import theme
from tickwright_colony_client.window.hud.layout import MENU_HEIGHT
from tickwright_colony_client.window.hud.lettering import Style, lettering, write
from tickwright_colony_client.window.hud.scale import Scale
from tickwright_colony_client.window.hud.widgets import Button, Widgets
from tickwright_colony_client.window.sprites import Sprite, icon, kind_icon

_NARROWEST_STEP, _WIDEST_STEP = 62, 71
_INSET, _SPACING = 6, 3
_ICON = 44
_MOST_COSTS = 2
_BUTTON_HEIGHT = MENU_HEIGHT - 2 * _INSET


class BuildMenu:
    def __init__(self, view: PlayerView, widgets: Widgets) -> None:
        self._view = view
        self._room, self._px = widgets.layout.menu, widgets.scale
        self._card = widgets.card()
        self._tools = {
            widgets.button(tool.label, partial(view.toggle_tool, tool), partial(menu_tip, view, tool)): tool
            for tool in view.tools
        }
        self._more = widgets.button("More", self._turn_page, "The rest of the menu")
        self._page = 0
        self._faces: dict[tuple[MenuEntry, int], Sprite] = {}

    def refresh(self) -> None:
        px, inset = self._px, self._px(_INSET)
        room = self._room.width - 2 * inset
        listed = self._listed(room // px(_NARROWEST_STEP))
        step = min(room // len(listed), px(_WIDEST_STEP))
        size = (len(listed) * step + 2 * inset - px(_SPACING), self._room.height)
        backing = self._card.surface if self._card.surface.size == size else px.backing(size)
        self._card.show_picture(backing, center=self._room.center)
        slot = pygame.Rect(self._card.rect.move(inset, inset).topleft, (step - px(_SPACING), px(_BUTTON_HEIGHT)))
        for button in (self._more, *self._tools):
            if button not in listed:
                button.hide()
                continue
            tool = self._tools.get(button)
            face = self._face(tool, slot.width) if tool else None
            button.show(
                slot.move(listed.index(button) * step, 0), face=face, selected=bool(tool and tool is self._view.tool)
            )

    def _listed(self, slots: int) -> list[Button | None]:
        """What is in each slot. If not all fit, the kinds come in pages and the other tools stay."""
        if len(self._tools) <= slots:
            return list(self._tools)
        kinds = [button for button, tool in self._tools.items() if tool.kind]
        others = [button for button in self._tools if button not in kinds]
        per_page = max(slots - len(others) - 1, 1)
        page = kinds[self._page % math.ceil(len(kinds) / per_page) * per_page :][:per_page]
        return [*page, *[None] * (per_page - len(page)), self._more, *others]

    def point_at(self, target: pygame.Surface, kind: str) -> None:
        """Draw the eye to the button of this kind."""
        for button, tool in self._tools.items():
            if tool.name == kind and tool is not self._view.tool:
                rect, px = (button if button.is_shown else self._more).rect, self._px
                x, y = rect.centerx, rect.top - px(8 + 6 * abs(math.sin(time.monotonic() * 4)))
                pygame.draw.rect(target, palette.GOOD, rect.inflate(2, 2), px(2), border_radius=px(7))
                arrow = ((x, y), (x - px(11), y - px(14)), (x + px(11), y - px(14)))
                pygame.draw.polygon(target, palette.TEXT, arrow)
                pygame.draw.aalines(target, palette.PANEL, True, arrow)

    def _turn_page(self) -> None:
        self._page += 1

    def _face(self, tool: Tool, width: int) -> Sprite:
        entry, px = menu_entry(self._view, tool), self._px
        if (key := (entry, width)) not in self._faces:
            face, middle = pygame.Surface((width, px(_BUTTON_HEIGHT)), pygame.SRCALPHA), width // 2
            picture = (
                kind_icon(tool.kind, px(_ICON), self._view.colony.goods) if tool.kind else icon(tool.name, px(_ICON))
            )
            picture.draw(face, middle - px(_ICON) // 2, px(4))
            write(face, *_shortened(entry, width - px(3), px), center=(middle, px(56)))
            costs = entry.costs[:_MOST_COSTS]
            for place, cost in enumerate(costs):
                x = middle + px(31 * place + 1 - 15 * len(costs))
                colour = palette.BAD if cost.is_lacking else theme.MUTED
                icon(cost.icon, px(14)).draw(face, x, px(64))
                write(face, str(cost.amount), Style(px(11), colour), midleft=(x + px(15), px(71)))
            self._faces[key] = Sprite(face, 0, 0)
        return self._faces[key]


def _shortened(entry: MenuEntry, width: int, px: Scale) -> tuple[str, Style]:
    """As many of its words as fit a button, or else as many of its letters."""
    words = entry.short_label.split()
    choices = [" ".join(words[:count]) for count in range(len(words), 0, -1)]
    choices += [f"{entry.label[:count]}…" for count in range(12, 0, -1)]
    styled = [(text, Style(px(points))) for text in choices for points in (11, 10)]
    return next((choice for choice in styled if lettering(*choice).surface.width <= width), styled[-1])
