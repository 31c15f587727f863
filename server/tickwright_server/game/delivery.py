"""Exactly-once delivery of players' commands, on the server. The client's half is `tickwright_client.submissions`.

A player numbers its commands from 1, and after a reconnection sends again those that have no receipt. For each player
the server keeps three numbers, and always `confirmed <= decided <= received`:

- received: the last command that was queued. No command at or below it is queued again.
- decided: the last that was applied or refused. It is `PlayerRecord.last_number`, which is saved in the same commit as
  the frame that applied the command, so a crash keeps both or neither. After a restart all three numbers start there.
- confirmed: the last whose commit is written. A command is reported as accepted only at or below it.

So no command applies twice, and a receipt never reports a command that a crash of the server could undo. The latest
refusals are saved too, so that a command that is sent again gets the same answer as the first time. A rewind lowers
none of these numbers, and the answer for a command that it took back says so.
"""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from tickwright_proto.epochs import TAKEN_BACK
from tickwright_proto.messages import MAX_COMMANDS_IN_FLIGHT, Receipt
from tickwright_server.clients.players import Player, PlayerRegistry
from tickwright_server.game.effects import Outbox
from tickwright_server.saves.taken_back import is_taken_back, without


class Decision(NamedTuple):
    """A command that was applied or refused, with the receipt that its player is owed."""

    player: Player
    receipt: Receipt


class _Numbers:
    """The two numbers that aren't saved."""

    def __init__(self, decided: int) -> None:
        self.received = self.confirmed = decided


class CommandDelivery:
    """A new command goes through `note_received`, `decide` and `confirm`; a repeated one through `answer_repeat`."""

    def __init__(self, outbox: Outbox, players: PlayerRegistry) -> None:
        self._outbox = outbox
        self._players = players
        self._numbers: WeakKeyDictionary[Player, _Numbers] = WeakKeyDictionary()

    def last_received(self, player: Player) -> int:
        """A command at or below this number is a repeat. The Welcome tells the client to number its new ones above."""
        return self._numbers_of(player).received

    def answer_repeat(self, player: Player, number: int) -> None:
        """Send the command's receipt again, unless its first receipt is still to come."""
        refusal = dict(player.record.refusals).get(number, TAKEN_BACK if is_taken_back(player.record, number) else None)
        if player.connection and (refusal is not None or number <= self._numbers_of(player).confirmed):
            self._outbox.send(player.connection, Receipt(number, refusal))

    def note_received(self, player: Player, number: int) -> None:
        self._numbers_of(player).received = number

    def decide(self, player: Player, number: int, refusal: str | None) -> Decision:
        """Put the outcome in the player's record, which the next commit saves."""
        refusals = player.record.refusals
        if refusal is not None:
            refusals = (*refusals, (number, refusal))[-MAX_COMMANDS_IN_FLIGHT:]
        # A rewind counts back through the numbers, so it must know of any that the client skipped.
        record = without(player.record, player.record.last_number + 1, number - 1)
        self._players.update(player, replace(record, last_number=number, refusals=refusals))
        return Decision(player, Receipt(number, refusal))

    def confirm(self, decisions: Sequence[Decision]) -> None:
        """Call once the commit that holds these commands is written, and their frame is sent."""
        for player, receipt in decisions:
            self._numbers_of(player).confirmed = receipt.number
        self.send_receipts(decisions)

    def send_receipts(self, decisions: Sequence[Decision]) -> None:
        """Only refusals may be sent without `confirm`. A player who is disconnected will repeat the command."""
        for player, receipt in decisions:
            if player.connection:
                self._outbox.send(player.connection, receipt)

    def _numbers_of(self, player: Player) -> _Numbers:
        numbers = self._numbers.get(player)
        if numbers is None:
            numbers = self._numbers[player] = _Numbers(player.record.last_number)
        return numbers
