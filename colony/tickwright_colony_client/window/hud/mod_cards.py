"""The mods' cards, one under another on the right."""

import pygame

from tickwright_colony_client.presentation.interface import Interface
from tickwright_colony_client.window.hud.side import under_tabs
from tickwright_colony_client.window.hud.widgets import ButtonGroup, PanelCard, Widgets

_FOLD_SIDE, _FOLD_INSET = 22, 6


class ModCardStack:
    def __init__(self, interface: Interface, widgets: Widgets) -> None:
        self._mods = mods = interface.mod_cards
        self._room, self._gap, self._px = under_tabs(widgets), widgets.layout.gap, widgets.scale
        self._cards = {
            mod: PanelCard(widgets, self._room.width, mods.press, stacks_buttons=True)
            for mod in interface.view.colony.mod_panels
        }
        self._folds = ButtonGroup(widgets, mods.press, "strong")

    def refresh(self) -> None:
        shown, px, top, folds = {card.mod: card for card in self._mods.cards()}, self._px, self._room.top, []
        side, inset = px(_FOLD_SIDE), px(_FOLD_INSET)
        for mod, card in self._cards.items():
            if not (content := shown.pop(mod, None)):
                card.hide()
                continue
            # A long card scrolls, and leaves room for the headings of those below it.
            room = self._room.bottom - top - len(shown) * (side + 3 * inset + self._gap)
            card.show(content.panel, most_height=max(room, side + 2 * inset), topleft=(self._room.left, top))
            folds.append((content.fold, pygame.Rect(card.rect.right - side - 2 * inset, top + inset, side, side)))
            top = card.rect.bottom + self._gap
        self._folds.show(folds)
