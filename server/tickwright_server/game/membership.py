"""Keeps the rules' `Players` in step with who is connected, by issuing joins and leaves.

It compares the world with the connections, and keeps nothing of its own in the save. So after a restart, whoever the
world has online is treated like a player whose connection has just dropped.
"""

import logging
from collections.abc import Callable

from tickwright_proto.codec import pack_command
from tickwright_proto.commands import SERVER, Command
from tickwright_server.clients import limits
from tickwright_server.clients.players import Player
from tickwright_server.game.timeline import CommandRaisedError, Timeline
from tickwright_simulation.players import has_players, join_command, leave_command, online_players

_LONGEST_FRAME_SECONDS = 0.25
"""Nobody can reconnect to a server that is stalled, so a longer frame counts as this long."""

_RECONNECT_SECONDS = 5.0

logger = logging.getLogger("tickwright.game")


class Membership:
    def __init__(self, timeline: Timeline, leave_after_seconds: float) -> None:
        self._timeline = timeline
        self._simulation = timeline.simulation
        self.leave_after_seconds = leave_after_seconds
        self._seconds = 0.0
        self._present: dict[int, Player] = {}
        """Those who are connected, or whose leave is still to come."""
        self._joining: dict[int, Player] = {}
        self._leaving_at = dict.fromkeys(online_players(self._simulation), leave_after_seconds)

    def connected(self, player: Player) -> None:
        if has_players(self._simulation):
            number = player.record.player
            self._present[number] = self._joining[number] = player
            self._leaving_at.pop(number, None)

    def disconnected(self, player: Player, *, may_return: bool) -> None:
        if player.record.player in self._present:
            self._leaving_at[player.record.player] = self._seconds + self.leave_after_seconds * may_return

    def is_joining(self, player: Player) -> bool:
        """Whether its commands must wait, since the rules hear of a player before any of them."""
        return player.record.player in self._joining

    def announce_all(self) -> None:
        """A switch may have brought in `Players` that know of nobody."""
        self._joining = dict(self._present)

    def wait_for_return(self, player: Player) -> None:
        """The server has told this player to connect again, which must not count as leaving under any setting."""
        if player.record.player in self._present:
            self._leaving_at[player.record.player] = self._seconds + max(self.leave_after_seconds, _RECONNECT_SECONDS)

    def restart(self) -> None:
        """The world was rewound, so it lacks the joins and leaves since then."""
        self._joining = {number: player for number, player in self._present.items() if player.connection}
        for number in online_players(self._simulation):
            if number not in self._present:
                self._leaving_at.setdefault(number, self._seconds)

    def pass_time(self, elapsed_seconds: float) -> None:
        self._seconds += min(elapsed_seconds, _LONGEST_FRAME_SECONDS)

    def apply(self, out_of_time: Callable[[], bool]) -> list[tuple[Player, str]]:
        """Issue this frame's leaves, then its joins. Returns the players on whose join the rules failed, and how."""
        failed: list[tuple[Player, str]] = []
        if not self._leaving_at and not self._joining:
            return failed
        due = [
            (number, True) for number, at in self._leaving_at.items() if at <= self._seconds and self._is_done(number)
        ]
        due += [(number, False) for number in self._joining]
        for turn, (number, is_leaving) in enumerate(due[: limits.MAX_JOINS_AND_LEAVES_PER_FRAME]):
            if turn and out_of_time():
                break
            if is_leaving:
                self._leave(number)
                continue
            player = self._joining.pop(number)
            if refusal := self._issue(join_command(self._simulation, number, player.record.name)):
                player.discard_waiting()
                failed.append((player, refusal))
        return failed

    def _is_done(self, number: int) -> bool:
        player = self._present.get(number)
        return player is None or not (player.waiting or number in self._joining)

    def _leave(self, number: int) -> None:
        del self._leaving_at[number]
        self._present.pop(number, None)
        command = leave_command(self._simulation, number)
        if command and self._issue(command):
            logger.error("Player %d leaves without the rules' `left`, since that raised.", number)
            self._issue({**command, "silently": True})

    def _issue(self, command: Command | None) -> str | None:
        try:
            return self._timeline.apply(SERVER, pack_command(command)) if command else None
        except CommandRaisedError as error:
            return str(error)
