"""Along the top: the counters, the calendar and the speed buttons."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import pygame

from tickwright_colony_client.art import palette
from tickwright_colony_client.presentation import top_bar
from tickwright_colony_client.presentation.content import Row
from tickwright_colony_client.presentation.player_view import PlayerView
from tickwright_colony_client.presentation.top_bar import Calendar, Counter
from tickwright_colony_client.window.hud import theme
from tickwright_colony_client.window.hud.layout import BAR_HEIGHT, STOCKS_HEIGHT
from tickwright_colony_client.window.hud.lettering import Style, lettering, write
from tickwright_colony_client.window.hud.theme import SEASON_COLOURS
from tickwright_colony_client.window.hud.widgets import ButtonGroup, Position, Widgets
from tickwright_colony_client.window.sprites import icon

_SPEED_BUTTON = (34, 30)
_CALENDAR_WIDTH = 170
_YEAR_WIDTH = _CALENDAR_WIDTH - 40


class _Size(NamedTuple):
    points: int
    icon_pixels: int
    gap_pixels: int

    def width_of(self, counter: Counter) -> int:
        """Room for three digits at least, so that the row doesn't move with every count."""
        style = Style(self.points, bold=True)
        text_pixels = max(lettering(text, style).surface.width for text in (counter.text, "000"))
        return self.icon_pixels + self.points // 4 + text_pixels + self.gap_pixels


_SIZES = (_Size(15, 26, 16), _Size(14, 22, 10), _Size(12, 18, 6), _Size(11, 14, 3))


class TopBar:
    def __init__(self, view: PlayerView, widgets: Widgets) -> None:
        self._view = view
        self._layout, self._px = widgets.layout, widgets.scale
        self._card = widgets.card()
        self._card.tip_at = self._tip_at
        self._painted: object = None
        self._tips: list[tuple[pygame.Rect, Sequence[Row]]] = []
        self._speeds = ButtonGroup(widgets, functools.partial(top_bar.press_speed, view))

    def refresh(self) -> None:
        view, layout, px = self._view, self._layout, self._px
        speeds, (width, height) = top_bar.speed_buttons(view), map(px, _SPEED_BUTTON)
        left = layout.area.right - layout.gap - len(speeds) * (width + px(2))
        self._speeds.show(
            (button, pygame.Rect(left + place * (width + px(2)), (px(BAR_HEIGHT) - height) // 2, width, height))
            for place, button in enumerate(speeds)
        )
        people, stocks = top_bar.people_counters(view), top_bar.stock_counters(view)
        calendar, year_pixels = top_bar.calendar_of(view), px(top_bar.share_of_year(view.colony) * _YEAR_WIDTH)
        if (shown := (people, stocks, calendar, year_pixels)) == self._painted:
            return
        self._painted, self._tips = shown, []
        # Only the lower edge of its backing shows.
        bar = px.backing(layout.top_bar.inflate(2 * px(10), px(10)).size).subsurface(
            layout.top_bar.move(px(10), px(10))
        )
        first_row = pygame.Rect(px(12), 0, left - px(_CALENDAR_WIDTH + 24), px(BAR_HEIGHT))
        if layout.is_narrow:
            second_row = pygame.Rect(px(12), px(BAR_HEIGHT - 4), bar.width - px(24), px(STOCKS_HEIGHT))
            self._paint_counters(bar, [people], first_row, _SIZES)
            self._paint_counters(bar, [stocks], second_row, _SIZES[1:])
        else:
            self._paint_counters(bar, [people, stocks], first_row, _SIZES)
        self._paint_calendar(bar, calendar, left - px(_CALENDAR_WIDTH) - layout.gap, year_pixels)
        self._card.show_picture(bar, topleft=(0, 0))

    def _paint_counters(
        self, bar: pygame.Surface, groups: list[list[Counter]], room: pygame.Rect, choices: Sequence[_Size]
    ) -> None:
        """At the largest size that fits, with a line between the groups."""
        sizes = [_Size(*map(self._px, size)) for size in choices]
        fitting = (
            size for size in sizes if sum(size.width_of(each) for group in groups for each in group) <= room.width
        )
        size, x, middle = next(fitting, sizes[-1]), room.left, room.centery - 1
        for number, group in enumerate(groups):
            if number:
                bar.fill(theme.EDGE, (x - size.gap_pixels // 2, room.height // 4, self._px(1), room.height // 2))
            for counter in group:
                icon(counter.icon, size.icon_pixels).draw(bar, x, middle - size.icon_pixels // 2)
                style = Style(size.points, theme.COLOURS[counter.tone], bold=True)
                write(bar, counter.text, style, midleft=(x + size.icon_pixels + size.points // 4, middle))
                self._tips.append((pygame.Rect(x, room.top, size.width_of(counter), room.height), counter.tip))
                x += size.width_of(counter)

    def _paint_calendar(self, bar: pygame.Surface, calendar: Calendar, left: int, year_pixels: int) -> None:
        px = self._px
        self._tips.append((pygame.Rect(left, 0, px(_CALENDAR_WIDTH), px(BAR_HEIGHT)), calendar.tip))
        icon(calendar.icon, px(26)).draw(bar, left, px(8))
        left, season = left + px(32), px(_YEAR_WIDTH) * calendar.season_share
        date = write(bar, calendar.season, px.style("strong"), topleft=(left, px(4)))
        write(bar, calendar.day, px.style("compact", "muted"), bottomleft=(date.right + px(6), date.bottom - px(1)))
        for number, colour in enumerate(SEASON_COLOURS.values()):
            width = season if number < len(SEASON_COLOURS) - 1 else px(_YEAR_WIDTH) - number * season
            bar.fill(colour, (left + number * season, px(29), width - px(1), px(4)))
        pygame.draw.aacircle(bar, palette.PANEL, (left + year_pixels, px(31)), px(5))
        pygame.draw.aacircle(bar, palette.TEXT, (left + year_pixels, px(31)), px(3))

    def _tip_at(self, position: Position) -> Sequence[Row]:
        return next((rows for box, rows in self._tips if box.collidepoint(position)), ())
