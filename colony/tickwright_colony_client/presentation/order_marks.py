"""Who ordered what along a replay. However long the history is, this keeps little and reads it a piece at a time."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Protocol

from tickwright import SERVER, TickwrightError, printable
from tickwright_colony_client.presentation.companions import in_a_sentence

SLOTS = 1000
"""The timeline is cut into this many stretches."""
KEPT_ORDERS = 5
"""Of each stretch. The others are only counted."""

_READ_AT_ONCE = 100


class Logged(Protocol):
    """A command in a save's history."""

    @property
    def tick(self) -> int: ...
    @property
    def unix(self) -> float | None: ...
    @property
    def player(self) -> int: ...
    @property
    def name(self) -> str | None: ...
    @property
    def description(self) -> str: ...
    @property
    def fields(self) -> str: ...


@dataclass
class Mark:
    count: int = 0
    orders: list[Logged] = field(default_factory=list)
    """The first few, with as many different players among them as there can be."""


class OrderMarks:
    def __init__(self, log: Iterator[Logged], first_tick: int, last_tick: int) -> None:
        self.by_slot: dict[int, Mark] = {}
        self.count = 0
        self.is_whole = False
        self._log = log
        self._first_tick, self._ticks = first_tick, max(last_tick - first_tick, 1)

    def read_on(self) -> None:
        try:
            read = list(itertools.islice(self._log, _READ_AT_ONCE))
        except TickwrightError:
            # The replay itself reports a damaged journal.
            read = []
        self.is_whole = len(read) < _READ_AT_ONCE
        for order in read:
            if order.player != SERVER:
                self._add(order)

    def _add(self, order: Logged) -> None:
        mark = self.by_slot.setdefault(round(SLOTS * (order.tick - self._first_tick) / self._ticks), Mark())
        self.count += 1
        mark.count += 1
        players = [kept.player for kept in mark.orders]
        if len(players) == KEPT_ORDERS and order.player not in players:
            # A busy player mustn't hide a quiet one.
            repeats = [place for place, player in enumerate(players) if player in players[:place]]
            if repeats:
                del mark.orders[repeats[-1]]
        if len(mark.orders) < KEPT_ORDERS:
            mark.orders.append(order)


def words_for(order: Logged) -> str:
    name = in_a_sentence(order.name or "") or f"Player {order.player}"
    time = "" if order.unix is None else f"{datetime.fromtimestamp(order.unix):%d %b %H:%M} · "
    return printable(f"{time}{name} {order.description or f'ordered {order.fields}'}")
