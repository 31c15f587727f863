"""Cards, buttons and tooltips, over pygame_gui."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import pygame
import pygame_gui
from pygame_gui.elements import UIButton

from tickwright_colony_client.presentation import content
from tickwright_colony_client.presentation.content import Font, Panel, Row, Text, note
from tickwright_colony_client.window.hud import theme
from tickwright_colony_client.window.hud.layout import Layout
from tickwright_colony_client.window.hud.lettering import lettering
from tickwright_colony_client.window.hud.rows import CardRow, RowPainter, Space
from tickwright_colony_client.window.hud.scale import Scale
from tickwright_colony_client.window.sprites import Sprite, icon

Position: TypeAlias = tuple[int, int]
Tip: TypeAlias = Callable[[], Sequence[Row]]

_TIP_WIDTH = 290
_BUTTON_ICON = 28
_BUTTON_HEIGHT = 30
_SCROLL_STEP = 25
_DISABLED_OPACITY = 0.45
_IDLE_UPDATE_SECONDS = 0.1
"""Without input, the library has next to nothing to update, but takes its time to find that out."""


class Card:
    """A panel of rows. A `snug` one is no wider than its text. Sizes are in pixels."""

    def __init__(self, width: int, scale: Scale, *, snug: bool = False) -> None:
        self._width, self._px, self._snug = width, scale, snug
        self.rect = pygame.Rect()
        self.is_shown = False
        self.surface = pygame.Surface((0, 0))
        self.on_press: Callable[[Position], None] | None = None
        self.on_drag: Callable[[Position], None] | None = None
        self.tip_at: Callable[[Position], Sequence[Row]] = lambda position: ()
        self.rows: Sequence[CardRow] = ()
        self._boxes: list[pygame.Rect] = []
        self._scrolled = 0

    def show(self, rows: Sequence[CardRow], most_height: int | None = None, **anchor: Any) -> None:
        """Without rows it hides, and with too many it scrolls. `anchor` is a point of it, such as `topright=(x, y)`."""
        if rows and rows != self.rows:
            painter, self.rows = RowPainter(self._px), rows
            width = painter.snug_width(rows, self._width) if self._snug else self._width
            self.surface, self._boxes = painter.paint(rows, width)
        height = self.surface.height if most_height is None else min(self.surface.height, max(most_height, 0))
        self.rect, self.is_shown = pygame.Rect(0, 0, self.surface.width, height).move_to(**anchor), bool(rows)
        self._scrolled = min(self._scrolled, self.surface.height - height) if rows else 0

    def show_picture(self, surface: pygame.Surface, **anchor: Any) -> None:
        self.surface, self.rect, self.is_shown = surface, surface.get_rect(**anchor), True

    def hide(self) -> None:
        self.is_shown = False

    @property
    def scrolls(self) -> bool:
        return self.surface.height > self.rect.height

    def scroll(self, steps_up: float) -> None:
        wanted = self._scrolled - self._px(steps_up * _SCROLL_STEP)
        self._scrolled = min(max(wanted, 0), self.surface.height - self.rect.height)

    def scroll_to_end(self) -> None:
        self._scrolled = self.surface.height - self.rect.height

    def box_of(self, row: int) -> pygame.Rect:
        return self._boxes[row].move(self.rect.x, self.rect.y - self._scrolled)

    def row_at(self, position: Position) -> int | None:
        return next((row for row in range(len(self._boxes)) if self.box_of(row).collidepoint(position)), None)

    def place_at(self, position: Position) -> tuple[float, float] | None:
        """Where on the map a click there leads."""
        row = self.row_at(position)
        return None if row is None else getattr(self.rows[row], "place", None)

    def draw(self, target: pygame.Surface) -> None:
        if not self.is_shown:
            return
        box = self.rect
        target.blit(self.surface, box, (0, self._scrolled, *box.size), pygame.BLEND_PREMULTIPLIED)
        if self.scrolls:
            share, px = box.height / self.surface.height, self._px
            bar = pygame.Rect(box.right - px(7), box.top + self._scrolled * share, px(4), box.height * share)
            pygame.draw.rect(target, theme.MUTED, bar.inflate(0, -px(12)), border_radius=px(2))


class Button:
    """The library's button under a face of our own. `name` says which one it is."""

    def __init__(
        self, manager: pygame_gui.UIManager, name: str, face: Sprite, action: Callable[[], object], tip: Tip
    ) -> None:
        self.name = name
        self.tip = tip
        self.face = face
        self.rect = pygame.Rect()
        self._manager = manager
        self._action = action
        self._element: Any = None  # A UIButton, many of whose methods have no types.

    @property
    def is_shown(self) -> bool:
        return self._element is not None

    def show(self, rect: pygame.Rect, *, face: Sprite | None = None, selected: bool = False) -> None:
        if rect.size != self.rect.size:
            self.hide()
        if self._element is None:
            self._element = UIButton(rect.copy(), "", self._manager, command=lambda: self._action())
        elif rect != self.rect:
            self._element.set_position(rect.topleft)
        self.rect, self.face = rect, face or self.face
        if selected != self._element.is_selected:
            (self._element.select if selected else self._element.unselect)()

    def hide(self) -> None:
        # Ended rather than hidden, since the library updates even hidden elements on every frame.
        if self._element:
            self._element.kill()
            self._element = None


class Widgets:
    """`look_at` gets the place of a row that is clicked."""

    def __init__(self, layout: Layout, look_at: Callable[[float, float], None]) -> None:
        self.layout, self.scale = layout, layout.scale
        self.button_style = self.scale.style("compact")._replace(bold=True)
        looks = theme.widget_theme(self.scale(6), int(self.scale.factor))
        self._manager = pygame_gui.UIManager(layout.area.size, looks, enable_live_theme_updates=False)
        self._look_at = look_at
        self.cards: list[Card] = []
        self.buttons: list[Button] = []
        self._tooltip = Card(self.scale(_TIP_WIDTH), self.scale, snug=True)
        self._dragged: Card | None = None
        self._shown: list[Button] = []
        self._has_input, self._unattended_seconds = True, 0.0

    def card(self, width: int = 0, *, snug: bool = False) -> Card:
        """Later cards lie over earlier ones, and buttons over them all."""
        self.cards.append(Card(width, self.scale, snug=snug))
        return self.cards[-1]

    def button(self, name: str, action: Callable[[], object], tip: Tip | str = "") -> Button:
        rows = [Text(tip)] if isinstance(tip, str) and tip else []
        face = lettering(name, self.button_style)
        self.buttons.append(Button(self._manager, name, face, action, tip if callable(tip) else lambda: rows))
        return self.buttons[-1]

    def covers(self, position: Position) -> bool:
        return bool(self.card_at(position) or self._button_at(position))

    def card_at(self, position: Position) -> Card | None:
        return next((card for card in reversed(self.cards) if card.is_shown and card.rect.collidepoint(position)), None)

    def handle(self, event: pygame.Event) -> bool:
        """Returns whether the event was for a widget. A release never is, so that a drag on the map always ends."""
        self._has_input = True
        was_taken: bool = self._manager.process_events(event)
        if event.type == pygame.MOUSEBUTTONUP:
            self._dragged = None
            return False
        if event.type == pygame.MOUSEMOTION and self._dragged and self._dragged.on_drag:
            self._dragged.on_drag(event.pos)
        if event.type == pygame.MOUSEBUTTONDOWN and not was_taken and (card := self.card_at(event.pos)):
            if event.button == pygame.BUTTON_LEFT and card.on_press:
                self._dragged = card
                card.on_press(event.pos)
            elif event.button == pygame.BUTTON_LEFT and (place := card.place_at(event.pos)):
                self._look_at(*place)
            return True
        return was_taken

    def draw(self, target: pygame.Surface, elapsed_seconds: float) -> None:
        self._unattended_seconds += elapsed_seconds
        shown = [button for button in self.buttons if button.is_shown]
        if self._has_input or shown != self._shown or self._unattended_seconds >= _IDLE_UPDATE_SECONDS:
            self._manager.update(self._unattended_seconds)
            self._shown = shown
            self._has_input, self._unattended_seconds = False, 0.0
        for card in self.cards:
            card.draw(target)
        self._manager.draw_ui(target)
        for button in shown:
            button.face.draw(target, *button.face.surface.get_rect(center=button.rect.center).topleft)

    def draw_tip(self, target: pygame.Surface, pointer: Position, map_rows: Sequence[Row]) -> None:
        """Explain what the pointer is on: a widget, or else whatever `map_rows` describe."""
        button, card, area, px = self._button_at(pointer), self.card_at(pointer), self.layout.area, self.scale
        if button and button.rect.centery > area.centery:
            self._tooltip.show(button.tip(), midbottom=(button.rect.centerx, button.rect.top - px(12)))
        else:
            rows = button.tip() if button else card.tip_at(pointer) if card else map_rows
            rows = (note("Click to look."),) if card and card.place_at(pointer) else rows
            self._tooltip.show(rows, topleft=(pointer[0] + px(22), pointer[1] + px(26)))
        self._tooltip.rect.clamp_ip(area.inflate(-self.layout.gap, -self.layout.gap))
        self._tooltip.draw(target)

    def _button_at(self, position: Position) -> Button | None:
        return next((button for button in self._shown if button.rect.collidepoint(position)), None)


class ButtonGroup:
    """The widgets for the buttons of one panel. `press` gets the name of the one that is pressed."""

    def __init__(self, widgets: Widgets, press: Callable[[str], object], font: Font | None = None) -> None:
        self._widgets = widgets
        self._press = press
        self._style = widgets.scale.style(font) if font else widgets.button_style
        self._buttons: dict[str, Button] = {}
        self._contents: dict[str, content.Button] = {}

    def show(self, placed: Iterable[tuple[content.Button, pygame.Rect]]) -> None:
        """Those that aren't given are hidden."""
        hidden, icon_pixels = dict(self._buttons), self._widgets.scale(_BUTTON_ICON)
        for button, rect in placed:
            name = button.name
            if name not in self._buttons:
                press, tip = functools.partial(self._press, name), functools.partial(self._tip_of, name)
                self._buttons[name] = self._widgets.button(name, press, tip)
            self._contents[name] = button
            face = icon(button.icon, icon_pixels) if button.icon else lettering(button.label, self._style)
            face = face.faded(_DISABLED_OPACITY) if button.refusal else face
            self._buttons[name].show(rect, face=face, selected=button.is_selected)
            hidden.pop(name, None)
        for widget in hidden.values():
            widget.hide()

    def _tip_of(self, name: str) -> list[Row]:
        button = self._contents[name]
        return [row for row in (Text(button.tip), Text(button.refusal, tone="warning")) if row.text]


class PanelCard:
    """A card with its buttons under its rows, side by side unless it stacks them."""

    def __init__(
        self,
        widgets: Widgets,
        width: int,
        press: Callable[[str], object],
        font: Font | None = None,
        *,
        stacks_buttons: bool = False,
    ) -> None:
        self._card = widgets.card(width)
        self._buttons = ButtonGroup(widgets, press, font)
        self._spacing = widgets.scale(6)
        self._stacks_buttons = stacks_buttons

    @property
    def rect(self) -> pygame.Rect:
        return self._card.rect

    def hide(self) -> None:
        self._card.hide()
        self._buttons.show(())

    def show(self, panel: Panel, **placing: Any) -> None:
        count = len(panel.buttons)
        lines = count if self._stacks_buttons else min(count, 1)
        self._card.show((*panel.rows, *(Space(8), Space(_BUTTON_HEIGHT)) * lines), **placing)
        placed = ((button, self._box_of(place, count)) for place, button in enumerate(panel.buttons))
        self._buttons.show((button, box) for button, box in placed if self._card.rect.contains(box))

    def _box_of(self, place: int, count: int) -> pygame.Rect:
        if self._stacks_buttons:
            return self._card.box_of(2 * (place - count) + 1)
        line = self._card.box_of(-1)
        step = (line.width + self._spacing) // count
        return pygame.Rect(line.x + place * step, line.y, step - self._spacing, line.height)
