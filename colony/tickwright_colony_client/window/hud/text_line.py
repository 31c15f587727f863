"""A line to type in. The widget library's own has one font, and would show most scripts as boxes."""

import time

import pygame

from tickwright_colony_client.art import palette
from tickwright_colony_client.window.hud.lettering import clusters_of, lettering
from tickwright_colony_client.window.hud.scale import Scale

LINE_HEIGHT = 32

_KEY_REPEAT_MS = (400, 35)


class TextLine:
    def __init__(self, most_characters: int, *, is_secret: bool = False) -> None:
        self._most_characters = most_characters
        self._is_secret = is_secret
        self._before = self._after = self._composing = ""
        """The text on each side of the caret, and what an input method hasn't settled yet."""
        pygame.key.set_repeat(*_KEY_REPEAT_MS)

    @property
    def text(self) -> str:
        return self._before + self._after

    def close(self) -> None:
        pygame.key.set_repeat()

    def handle(self, event: pygame.Event) -> None:
        if event.type == pygame.TEXTINPUT:
            self._insert(event.text)
        elif event.type == pygame.TEXTEDITING:
            self._composing = event.text
        elif event.type == pygame.KEYDOWN and not self._composing:
            self._press(event)

    def draw(self, target: pygame.Surface, box: pygame.Rect, px: Scale) -> None:
        before, after = self._before + self._composing, self._after
        if self._is_secret:
            before, after = ("\N{BULLET}" * len(text) for text in (before, after))
        surface, style = px.backing(box.size, palette.ACCENT), px.style("body")
        inside, line = surface.subsurface(surface.get_rect().inflate(-px(16), -2)), lettering(before + after, style)
        caret = lettering(before, style).surface.width
        left, top = min(inside.width - px(2) - caret, 0), (inside.height - style.points * 10 // 7) // 2
        line.draw(inside, left, top)
        if time.monotonic() % 1 < 0.6:
            inside.fill(palette.TEXT, (left + caret, px(6), px(1), inside.height - px(12)))
        target.blit(surface, box, special_flags=pygame.BLEND_PREMULTIPLIED)
        pygame.key.set_text_input_rect(box)

    def _press(self, event: pygame.Event) -> None:
        last, first = "".join(clusters_of(self._before)[-1:]), "".join(clusters_of(self._after)[:1])
        match event.key:
            case pygame.K_BACKSPACE:
                self._before = self._before.removesuffix(last)
            case pygame.K_DELETE:
                self._after = self._after.removeprefix(first)
            case pygame.K_LEFT:
                self._before, self._after = self._before.removesuffix(last), last + self._after
            case pygame.K_RIGHT:
                self._before, self._after = self._before + first, self._after.removeprefix(first)
            case pygame.K_HOME:
                self._before, self._after = "", self.text
            case pygame.K_END:
                self._before, self._after = self.text, ""
            case _ if is_shortcut(event) and (event.key == pygame.K_v or event.scancode == pygame.KSCAN_V):
                self._insert(" ".join(pygame.scrap.get_text().splitlines()))

    def _insert(self, text: str) -> None:
        self._before, self._composing = self._before + text[: self._most_characters - len(self.text)], ""


def is_shortcut(event: pygame.Event) -> bool:
    """Whether Ctrl or Cmd is held. Windows reports AltGr as Ctrl with Alt."""
    return bool(event.mod & (pygame.KMOD_CTRL | pygame.KMOD_GUI)) and not event.mod & pygame.KMOD_ALT
