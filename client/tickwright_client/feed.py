"""Who ordered what: the rules' words for the commands that a replica has applied, and the players' names."""

from collections import deque
from dataclasses import dataclass

from tickwright_proto.commands import Command
from tickwright_proto.messages import GameStatus
from tickwright_simulation.players import name_in_rules
from tickwright_simulation.queries import description_of
from tickwright_simulation.simulation import Simulation

_KEPT_ENTRIES = 200
_KEPT_NAMES = 1000


@dataclass(frozen=True)
class FeedEntry:
    number: int
    """Counts a client's entries from 1."""
    tick: int
    player: int
    text: str
    place: tuple[float, float] | None


class Feed:
    def __init__(self, simulation: Simulation) -> None:
        self.entries: deque[FeedEntry] = deque(maxlen=_KEPT_ENTRIES)
        self._simulation = simulation
        self._new: list[FeedEntry] = []
        self._count = 0
        self._names: dict[int, str] = {}

    def describe(self, command: Command, player: int) -> None:
        """Call before the command applies, so that the words can count what it is about to change."""
        if words := description_of(self._simulation, command, player):
            number = self._count + len(self._new) + 1
            self._new.append(FeedEntry(number, self._simulation.state.tick, player, words.text, words.place))

    def keep(self) -> None:
        self.entries += self._new
        self._count += len(self._new)
        self.discard()

    def discard(self) -> None:
        self._new.clear()

    def note_status(self, status: GameStatus) -> None:
        for client in status.clients:
            if client.player:
                self._names.pop(client.player, None)
                self._names[client.player] = client.name
        while len(self._names) > _KEPT_NAMES:
            del self._names[next(iter(self._names))]

    def forget_entries(self) -> None:
        self.entries.clear()

    def forget_names(self) -> None:
        self._names.clear()

    def name_of(self, player: int) -> str:
        return name_in_rules(self._simulation, player) or self._names.get(player, "")
