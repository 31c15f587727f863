"""Tells someone who comes back what changed while they were away."""

import time
from collections import Counter
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta, Struct

from tickwright import Client, Phase
from tickwright_colony.catalog import PILE
from tickwright_colony.kernels.constants import BUILT, SITE
from tickwright_colony.seasons import DAY_TICKS
from tickwright_colony.words import counted, some_of_each
from tickwright_colony_client.presentation.content import Button, Gap, Panel, Row, Text, heading
from tickwright_colony_client.presentation.player_view import PlayerView

_AWAY_SECONDS = 20.0
_AWAY_TICKS = DAY_TICKS // 2
_WAKING_SECONDS = 60.0
"""After a machine has slept, its link may seem alive for this long, and only then do the ticks jump."""
_LOOK_SECONDS = 1.0
_DISMISS = Button("Hide what changed", "\N{MULTIPLICATION SIGN}", "Close")

_Count = Annotated[int, Meta(ge=0, lt=2**53)]


class _Memory(Struct, frozen=True):
    world: str
    tick: _Count
    population: _Count
    deaths: _Count
    won: bool
    sites: _Count
    built: dict[str, _Count]


class Absence:
    """`remembered` is what `memory` last gave in an earlier run. Anything else is ignored."""

    def __init__(self, view: PlayerView, remembered: str = "") -> None:
        self._view = view
        try:
            self._last: _Memory | None = msgspec.json.decode(remembered, type=_Memory)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            self._last = None
        self._looked_at = self._back_at = 0.0
        self._rewinds = view.rewinds
        self._unseen_since: _Memory | None = None
        self._changes: list[Text] = []

    def memory(self) -> str:
        """A few hundred characters to keep for the next run, every few seconds and at the end."""
        return msgspec.json.encode(self._last).decode() if self._last else ""

    def update(self) -> None:
        """Call it only while the player can see the game."""
        client, now = self._view.client, time.time()  # Unlike the monotonic clock, this runs while a machine sleeps.
        if not client or abs(now - self._looked_at) < _LOOK_SECONDS:
            return
        was_away = now - self._looked_at >= _AWAY_SECONDS
        # A slow machine is often catching up, or taking a fresh snapshot, with its player looking on.
        if client.phase in (Phase.RECONNECTING, Phase.ENDED) or (was_away and client.phase is not Phase.LIVE):
            return
        if was_away and self._looked_at:
            self._back_at = now
        before, self._last, self._looked_at = self._last, self._look(client), now
        was_rewound, self._rewinds = self._rewinds != self._view.rewinds, self._view.rewinds
        # Whoever looked on during a rewind wasn't away, and the server has told them.
        if not before or before.world != self._last.world or (was_rewound and not was_away):
            self.dismiss()
        elif was_away or self._has_missed(self._last.tick - before.tick, now):
            # A card that is still open may not have been read, so the next absence adds to it.
            since = self._unseen_since or before
            self._changes = self._compare(since, self._last, was_rewound=was_rewound)
            self._unseen_since = since if self._changes else None

    def panel(self) -> Panel:
        """Its button is for `dismiss`."""
        rows: tuple[Row, ...] = (heading("While you were away"), Gap("line"), *self._changes)
        return Panel(rows, (_DISMISS,)) if self._changes else Panel()

    def dismiss(self) -> None:
        self._changes, self._unseen_since = [], None

    def _has_missed(self, ticks: int, now: float) -> bool:
        """Ticks that jump back are a restored backup, which took the server away."""
        return ticks <= -_AWAY_TICKS or (ticks >= _AWAY_TICKS and now - self._back_at < _WAKING_SECONDS)

    def _look(self, client: Client) -> _Memory:
        colony = self._view.colony
        table, town = colony.state["buildings"], colony.world.town
        counts = np.bincount(table["kind"][table["status"] == BUILT]).tolist()
        kinds = zip(colony.kinds.entries, counts, strict=False)
        return _Memory(
            client.world_id,
            colony.state.tick,
            population=len(colony.colonists),
            deaths=int(town.deaths[0]),
            won=bool(town.won[0]),
            sites=int(np.count_nonzero(table["status"] == SITE)),
            built={kind.name: count for kind, count in kinds if count and kind is not PILE},
        )

    def _compare(self, before: _Memory, now: _Memory, *, was_rewound: bool) -> list[Text]:
        kinds, day = self._view.colony.kinds, now.tick // DAY_TICKS + 1
        if now.tick < before.tick - (0 if was_rewound else _AWAY_TICKS):
            return [Text(f"The game was taken back to day {day:,}.", "compact", "accent")]
        rows = [Text("The game was rewound meanwhile.", "compact", "accent")] if was_rewound else []
        if days := round(max(now.tick - before.tick, 0) / DAY_TICKS):
            rows.append(Text(f"{counted(days, 'day')} passed, up to day {day:,}.", "compact", icon="sun"))
        if now.won and not before.won:
            rows.append(Text("The colony reached its goal.", "compact", "good", "person"))
        if now.population != before.population:
            text = f"The colony went from {before.population:,} to {counted(now.population, 'colonist')}."
            rows.append(Text(text, "compact", icon="person"))
        if now.deaths > before.deaths:
            rows.append(
                Text(f"{counted(now.deaths - before.deaths, 'colonist')} starved.", "compact", "warning", "food")
            )
        old, new = Counter(before.built), Counter(now.built)
        for word, icon, change in (("New", "bed", new - old), ("Gone", "demolish", old - new)):
            if known := [(kinds[name], count) for name, count in change.items() if name in kinds]:
                rows.append(Text(f"{word}: {some_of_each(known)}.", "compact", icon=icon))
        if now.sites > before.sites:
            text = f"{counted(now.sites, 'site is', 'sites are')} waiting to be built."
            rows.append(Text(text, "compact", icon="planks"))
        return rows
