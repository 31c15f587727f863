"""Takes back the player's own last sites."""

from collections import deque
from typing import NamedTuple

from tickwright_colony_client.presentation.player_view import PlayerView
from tickwright_colony_client.presentation.tools import Tile

_KEPT_ORDERS = 50
_MOST_CORNERS = 256
"""The longest list that a command can hold."""


class _Order(NamedTuple):
    kind: str
    corners: set[Tile]
    snapshots: int


class Undo:
    """It hears of every player's sites as the replica lays them, so it knows when one of its own has been replaced."""

    def __init__(self, view: PlayerView) -> None:
        self._view = view
        self._orders: deque[_Order] = deque(maxlen=_KEPT_ORDERS)
        self._rewinds = view.rewinds
        view.colony.orders.site_listeners.append(self._note_sites)

    def close(self) -> None:
        self._view.colony.orders.site_listeners.remove(self._note_sites)

    def take_back(self) -> None:
        """Withdraw what is unfinished of the last order that has any such sites, or say why not."""
        view = self._view
        if any(sent.is_pending and sent.command["type"] in ("place", "pave") for sent in view.commands.shown()):
            view.tell("Your last order is still waiting for the server, so it can't be undone yet.")
            return
        self._forget_abandoned()
        while self._orders:
            order = self._orders.pop()
            corners = list(view.colony.orders.sites_at(order.kind, sorted(order.corners)))
            if corners and order.snapshots != self._snapshots():
                view.tell("The game has skipped ahead since your last order, so use Cancel to take it back.")
                self._orders.clear()
                return
            if corners:
                for first in range(0, len(corners), _MOST_CORNERS):
                    some = corners[first : first + _MOST_CORNERS]
                    view.commands.send({"type": "withdraw", "kind": order.kind, "corners": some})
                return
        since = "the rewind" if view.rewinds else "joining"
        view.tell(f"Nothing to undo: none of what you have ordered since {since} is still a site.")

    def _note_sites(self, player: int, kind: str, corners: list[Tile]) -> None:
        self._forget_abandoned()
        for order in self._orders:
            order.corners.difference_update(corners)
        if self._view.plays and player == self._view.commands.player:
            self._orders.append(_Order(kind, set(corners), self._snapshots()))

    def _forget_abandoned(self) -> None:
        """After a rewind, a site where one of its orders was may be anybody's."""
        if self._rewinds != self._view.rewinds:
            self._rewinds = self._view.rewinds
            self._orders.clear()

    def _snapshots(self) -> int:
        """After one, the replica may have skipped commands, and a site may be somebody else's."""
        client = self._view.client
        return client.counters.snapshots if client else 0
