"""A replay's days, seasons and orders on a line. A place on it is a share of its length, from 0 to 1."""

from msgspec import Struct

from tickwright_colony import seasons
from tickwright_colony_client.presentation.companions import colour_of
from tickwright_colony_client.presentation.content import Colour, Text, note
from tickwright_colony_client.presentation.order_marks import KEPT_ORDERS, SLOTS, Mark, words_for
from tickwright_colony_client.presentation.sources import Recorded

_REACH_SLOTS = 4
"""How near to a mark the pointer must be."""


class Playhead(Struct, frozen=True):
    share: float
    date: Text
    ticks: Text
    remark: Text


class Timeline:
    def __init__(self, source: Recorded) -> None:
        self.source = source
        self._history = source.history

    def playhead(self) -> Playhead:
        history = self._history
        return Playhead(
            (history.target - history.first_tick) / max(history.last_tick - history.first_tick, 1),
            Text(f"Replay: {_date(self.source.colony.calendar, history.target)}", "strong"),
            note(f"tick {history.target:,} of {history.last_tick:,}"),
            self._remark(),
        )

    def marks(self) -> list[tuple[float, list[Colour]]]:
        """Each place where players gave orders, with their colours."""
        return [
            (slot / SLOTS, list(dict.fromkeys(colour_of(order.player) for order in mark.orders)))
            for slot, mark in self.source.marks.by_slot.items()
        ]

    def season_at(self, share: float) -> tuple[str, bool]:
        """The season, and whether it is night."""
        tick = self._tick_at(share)
        return self.source.colony.calendar.season_at(tick), seasons.is_night(tick)

    def tip_at(self, share: float) -> list[Text]:
        marks = self._marks_near(share)
        orders = sorted([order for mark in marks for order in mark.orders][:KEPT_ORDERS], key=lambda order: order.tick)
        lines = [Text(words_for(order), "compact", dot=colour_of(order.player)) for order in orders]
        if more := sum(mark.count for mark in marks) - len(orders):
            lines.append(note(f"and {more:,} more"))
        return [Text(_date(self.source.colony.calendar, self._tick_at(share))), *lines]

    def seek_mark(self, share: float) -> None:
        """To just before the nearest order, so that playing on from there leaves it out."""
        if marks := self._marks_near(share):
            self.source.seek(marks[0].orders[0].tick - 1)
        else:
            self.seek(share)

    def seek(self, share: float) -> None:
        self.source.seek(self._tick_at(share))

    def skip(self, days: int) -> None:
        self.source.seek(self._history.target + days * seasons.DAY_TICKS)

    def _remark(self) -> Text:
        if not self._history.faithful:
            return Text("May differ from what was played", "small", "warning")
        marks = "; marks are players' orders" if self.source.marks.count else ""
        return note(f"Click or drag to seek; [ and ] skip a day{marks}")

    def _marks_near(self, share: float) -> list[Mark]:
        """The nearest first."""
        by_slot, middle = self.source.marks.by_slot, round(share * SLOTS)
        slots = sorted(range(middle - _REACH_SLOTS, middle + _REACH_SLOTS + 1), key=lambda slot: abs(slot - middle))
        return [by_slot[slot] for slot in slots if slot in by_slot]

    def _tick_at(self, share: float) -> int:
        first, last = self._history.first_tick, self._history.last_tick
        return first + round(min(max(share, 0), 1) * (last - first))


def _date(calendar: seasons.Calendar, tick: int) -> str:
    return f"{calendar.season_at(tick)}, {'night' if seasons.is_night(tick) else 'day'} {tick // seasons.DAY_TICKS + 1}"
