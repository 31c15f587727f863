"""A replay's timeline, in place of the build menu. A click or a drag on it seeks."""

import pygame

from tickwright_colony_client.art import palette
from tickwright_colony_client.art.canvas import mix
from tickwright_colony_client.presentation.content import Text
from tickwright_colony_client.presentation.timeline import Timeline
from tickwright_colony_client.window.hud import theme
from tickwright_colony_client.window.hud.lettering import lettering, write
from tickwright_colony_client.window.hud.widgets import Position, Widgets

_INSET = 18
_MARK_HEIGHT = 10
_BUTTON_SIZE = (128, 28)
_REFUSAL_WIDTH = 420
_PLAY_TIP = "Host a new game that goes on from this moment. It gets a save of its own, and this one stays as it is."


class TimelineCard:
    def __init__(self, timeline: Timeline, widgets: Widgets) -> None:
        self.timeline = timeline
        self._room, self._px = widgets.layout.menu, widgets.scale
        inset = self._px(_INSET)
        self._line = pygame.Rect(inset, self._px(54), self._room.width - 2 * inset, self._px(10))
        self._card = widgets.card()
        self._card.on_press = self._card.on_drag = self._point
        self._card.tip_at = lambda position: timeline.tip_at(self._share_at(position))
        self._blank = pygame.Surface((0, 0))
        self._wanted: Position | None = None
        self._painted_marks = -1
        self._refusal = widgets.card(self._px(_REFUSAL_WIDTH))
        self._play = widgets.button("Play from here", timeline.source.play_from_here, _PLAY_TIP)

    def refresh(self) -> None:
        # A drag sends many positions, and each seek may load a snapshot.
        if self._wanted is not None:
            is_on_marks = 0 < self._room.y + self._line.top - self._wanted[1] <= self._px(2 * _MARK_HEIGHT)
            (self.timeline.seek_mark if is_on_marks else self.timeline.seek)(self._share_at(self._wanted))
            self._wanted = None
        px, line, playhead = self._px, self._line, self.timeline.playhead()
        source = self.timeline.source
        if not self._blank.width:
            self._blank = self._paint_seasons()
        if self._painted_marks != source.marks.count:
            self._painted_marks = source.marks.count
            self._paint_marks()
        picture = self._blank.copy()
        date = self._write(picture, playhead.date, topleft=(line.left, px(8)))
        self._write(picture, playhead.remark, topleft=(line.left, line.bottom + px(7)))
        button = pygame.Rect((0, 0), tuple(map(px, _BUTTON_SIZE))).move_to(topright=(line.right, px(7)))
        ticks = lettering(playhead.ticks.text, px.style(playhead.ticks.font, playhead.ticks.tone))
        if date.right + ticks.surface.width + px(24) <= button.left:
            ticks.draw(picture, date.right + px(12), px(10))
        for colour, radius in ((palette.PANEL, 10), (palette.TEXT, 8)):
            pygame.draw.aacircle(picture, colour, (line.left + playhead.share * line.width, line.centery), px(radius))
        self._card.show_picture(picture, bottomleft=self._room.bottomleft)
        if source.can_be_played:
            self._play.show(button.move(self._room.topleft))
        refusal = [Text(f"The game can't go on from here. {source.refusal}", tone="warning")] if source.refusal else []
        self._refusal.show(refusal, bottomright=(self._room.right, self._room.top - px(6)))

    def _paint_seasons(self) -> pygame.Surface:
        picture, line = self._px.backing(self._room.size), self._line
        for x in range(line.width):
            season, is_night = self.timeline.season_at(x / line.width)
            colour = mix(theme.SEASON_COLOURS[season], palette.PANEL, 0.45 * is_night)
            picture.fill(colour, (line.left + x, line.top, 1, line.height))
        return picture

    def _paint_marks(self) -> None:
        px, line = self._px, self._line
        for share, colours in self.timeline.marks():
            mark = pygame.Rect(0, 0, px(2), px(_MARK_HEIGHT))
            mark.midbottom = (line.left + round(share * line.width), line.top - px(4))
            # Each player's colour covers the lower part of the one before.
            for place, colour in enumerate(colours):
                above = mark.height * place // len(colours)
                self._blank.fill(colour, (mark.x, mark.y + above, mark.width, mark.height - above))

    def _point(self, position: Position) -> None:
        self._wanted = position

    def _share_at(self, position: Position) -> float:
        return (position[0] - self._room.x - self._line.x) / self._line.width

    def _write(self, target: pygame.Surface, row: Text, **anchor: tuple[float, float]) -> pygame.Rect:
        return write(target, row.text, self._px.style(row.font, row.tone), **anchor)
