"""Puts commands in their one total order: the server's own first, then the players' in turn."""

import logging
from collections import deque
from collections.abc import Callable

from tickwright_proto.codec import pack_command, unpack_command
from tickwright_proto.commands import SERVER, Command
from tickwright_proto.errors import ProtocolError, TickwrightError
from tickwright_proto.messages import MAX_COMMANDS_IN_FLIGHT, Receipt, Submit
from tickwright_server import limits
from tickwright_server.effects import Answer
from tickwright_server.players import Player, PlayerBook
from tickwright_server.timeline import CommandRaisedError, Timeline

_MAX_HOSTS_WAITING = 1024
_ROLLBACK_PENALTY_SECONDS = 1.0
_PENALTY_PER_ROLLBACK_SECOND = 50
"""So a player who repeats a command that raises can take about 2% of the server's time."""

logger = logging.getLogger("tickwright.game")


class Orders:
    def __init__(self, timeline: Timeline, players: PlayerBook, accepted: int, overloaded: bool) -> None:
        self.accepted = accepted
        """Players' commands in the save's life."""
        self.overloaded = overloaded
        """What the simulation was last told."""
        self._timeline = timeline
        self._players = players
        self._turns: deque[Player] = deque()
        self._hosts: deque[tuple[int, bytes]] = deque()
        self._hosts_last_number = 0

    def enqueue(self, player: Player, submit: Submit) -> Receipt | None:
        """Queue a command for the next frames. One that was seen before gets its earlier answer instead."""
        if submit.number <= player.received_number:
            return player.earlier_receipt(submit.number)
        # Twice the client's window: a client that restarted doesn't know of its earlier self's commands.
        if len(player.waiting) >= 2 * MAX_COMMANDS_IN_FLIGHT:
            raise ProtocolError(f"More than {MAX_COMMANDS_IN_FLIGHT} commands were sent without awaiting receipts.")
        unpack_command(submit.command)
        if not player.waiting:
            self._turns.append(player)
        player.waiting.append(submit)
        player.received_number = submit.number
        return None

    def enqueue_hosts(self, command: Command) -> int:
        if len(self._hosts) >= _MAX_HOSTS_WAITING:
            raise TickwrightError(f"{_MAX_HOSTS_WAITING} of the server's own commands are already waiting.")
        self._hosts.append((self._hosts_last_number + 1, pack_command(command)))
        self._hosts_last_number += 1
        return self._hosts_last_number

    def apply_hosts(self) -> list[Answer]:
        taken = [self._hosts.popleft() for _ in range(min(len(self._hosts), limits.MAX_HOSTS_COMMANDS_PER_FRAME))]
        return [Answer(number, self._apply(SERVER, command)) for number, command in taken]

    def tell_overload(self, overloaded: bool) -> None:
        if overloaded == self.overloaded:
            return
        command = self._timeline.simulation.overload_command(overloaded)
        if command is None and overloaded:
            return
        self.overloaded = overloaded
        refusal = None if command is None else self._apply(SERVER, pack_command(command))
        if refusal is not None:
            logger.error("The simulation refused its own overload command: %s", refusal)
        elif overloaded:
            logger.warning("Ticks are too slow, so the simulation is shedding load.")
        else:
            logger.info("Ticks are fast enough again, so the simulation has stopped shedding load.")

    def apply_waiting(self, now: float, out_of_time: Callable[[], bool]) -> list[tuple[Player, Receipt]]:
        """Decide a frame's worth of commands. A player over its rate waits; nothing is dropped."""
        receipts: list[tuple[Player, Receipt]] = []
        held_back = []
        while self._turns and len(receipts) < limits.MAX_COMMANDS_PER_FRAME and not (receipts and out_of_time()):
            player = self._turns.popleft()
            if not player.waiting:
                continue
            if not player.allowance.take(now):
                held_back.append(player)
                continue
            submit = player.waiting.popleft()
            refusal = self._apply(player.record.player, submit.command, player)
            self.accepted += refusal is None
            receipts.append((player, self._players.decide(player, submit.number, refusal)))
            if player.waiting:
                self._turns.append(player)
        self._turns.extend(held_back)
        return receipts

    def refuse_waiting(self, reason: str) -> list[tuple[Player, Receipt]]:
        receipts = []
        while self._turns:
            player = self._turns.popleft()
            while player.waiting:
                receipts.append((player, self._players.decide(player, player.waiting.popleft().number, reason)))
        return receipts

    def _apply(self, number: int, packed_command: bytes, player: Player | None = None) -> str | None:
        try:
            return self._timeline.apply(number, packed_command)
        except CommandRaisedError as error:
            if player:
                player.allowance.withhold(max(_ROLLBACK_PENALTY_SECONDS, _PENALTY_PER_ROLLBACK_SECOND * error.seconds))
            return str(error)
