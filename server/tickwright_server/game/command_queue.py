"""Puts commands in their one total order: the host's first, then the players' in turn."""

import logging
from collections import deque
from collections.abc import Callable

from tickwright_proto.codec import pack_command, unpack_command
from tickwright_proto.commands import SERVER, Command
from tickwright_proto.epochs import GIVEN_BEFORE_REWIND
from tickwright_proto.errors import ProtocolError, SimulationError, TickwrightError, describe_error
from tickwright_proto.messages import MAX_COMMANDS_IN_FLIGHT, Submit
from tickwright_server.clients import limits
from tickwright_server.clients.players import Player
from tickwright_server.game.command_time import CommandTime
from tickwright_server.game.delivery import CommandDelivery, Decision
from tickwright_server.game.effects import Answer
from tickwright_server.game.membership import Membership
from tickwright_server.game.timeline import CommandRaisedError, Timeline
from tickwright_server.saves.journal import GameRecord
from tickwright_simulation.queries import overload_command_of
from tickwright_simulation.record_builder import NANOSECONDS_PER_SECOND
from tickwright_simulation.switches import pending_switch_commands

_MAX_HOST_COMMANDS_WAITING = 1024
_ROLLBACK_PENALTY_SECONDS = 1.0
_PENALTY_PER_ROLLBACK_SECOND = 50
"""So a player who repeats a command that raises can take about 2% of the server's time."""

logger = logging.getLogger("tickwright.game")


class CommandQueue:
    def __init__(
        self,
        timeline: Timeline,
        delivery: CommandDelivery,
        membership: Membership,
        command_time: CommandTime,
        accepted: int,
        overloaded: bool,
    ) -> None:
        self.accepted = accepted
        """How many of the players' commands were accepted since the save was made."""
        self.overloaded = overloaded
        """Whether the simulation was last told to shed load."""
        self._timeline = timeline
        self._delivery = delivery
        self._membership = membership
        self._command_time = command_time
        self._turns: deque[Player] = deque()
        """The players who have commands waiting, in the order of their next turns."""
        self._host_commands: deque[tuple[int, bytes]] = deque()
        self._last_host_number = 0

    def enqueue(self, player: Player, submit: Submit) -> None:
        """Queue a command for the next frames, unless it is a repeat. Raises ProtocolError."""
        if submit.number <= self._delivery.last_received(player):
            self._delivery.answer_repeat(player, submit.number)
            return
        # Twice the client's limit, since a client that restarted doesn't know of the commands that it sent before.
        if len(player.waiting) >= 2 * MAX_COMMANDS_IN_FLIGHT:
            raise ProtocolError(f"More than {MAX_COMMANDS_IN_FLIGHT} commands were sent without awaiting receipts.")
        unpack_command(submit.command)
        if player.sees_abandoned and not player.waiting:
            self._delivery.note_received(player, submit.number)
            self._delivery.send_receipts([self._delivery.decide(player, submit.number, GIVEN_BEFORE_REWIND)])
            return
        self._command_time.note_sender(player)
        if not player.waiting:
            self._turns.append(player)
        player.waiting.append(submit)
        self._delivery.note_received(player, submit.number)

    def enqueue_from_host(self, command: Command) -> int:
        if len(self._host_commands) >= _MAX_HOST_COMMANDS_WAITING:
            raise TickwrightError(f"{_MAX_HOST_COMMANDS_WAITING} of the server's own commands are already waiting.")
        self._host_commands.append((self._last_host_number + 1, pack_command(command)))
        self._last_host_number += 1
        return self._last_host_number

    def apply_from_host(self, now: float, out_of_time: Callable[[], bool]) -> list[Answer]:
        answers: list[Answer] = []
        while (
            self._host_commands
            and len(answers) < limits.MAX_HOST_COMMANDS_PER_FRAME
            and not (answers and out_of_time())
        ):
            number, command = self._host_commands.popleft()
            answers.append(Answer(number, self._apply(None, command, now)))
        return answers

    def turn_switches_on(self) -> None:
        """Bring an older world up to these rules. Raises SimulationError, with the failed switch still off."""
        simulation = self._timeline.simulation
        for command in pending_switch_commands(simulation):
            try:
                refusal = self._timeline.apply(SERVER, pack_command(command))
            except CommandRaisedError as error:
                refusal = f"it raised {describe_error(error.__cause__ or error)}."
            if refusal is not None:
                raise SimulationError(f"The game stopped because {command['name']!r} can't be switched on: {refusal}")
            logger.info("The change of rules %r is switched on from tick %d.", command["name"], simulation.state.tick)
            self._membership.announce_all()

    def tell_overload(self, overloaded: bool, now: float) -> None:
        if overloaded == self.overloaded:
            return
        command = overload_command_of(self._timeline.simulation, overloaded)
        if command is None and overloaded:
            return
        self.overloaded = overloaded
        refusal = None if command is None else self._apply(None, pack_command(command), now)
        if refusal is not None:
            logger.error("The simulation refused its own overload command: %s", refusal)
        elif overloaded:
            logger.warning("Ticks are too slow, so the simulation is shedding load.")
        else:
            logger.info("Ticks are fast enough again, so the simulation has stopped shedding load.")

    def apply_from_players(self, now: float, out_of_time: Callable[[], bool]) -> list[Decision]:
        """Apply or refuse one frame's commands. Those of a player who is over a limit wait for a later frame."""
        decisions: list[Decision] = []
        held_back = []
        while self._turns and len(decisions) < limits.MAX_COMMANDS_PER_FRAME and not (decisions and out_of_time()):
            player = self._turns.popleft()
            if not player.waiting:
                continue
            if (
                self._membership.is_joining(player)
                or self._command_time.must_wait(player, player.waiting[0].command, now)
                or not player.rate_limit.take(now)
            ):
                held_back.append(player)
                continue
            submit = player.waiting.popleft()
            refusal = self._apply(player, submit.command, now)
            self.accepted += refusal is None
            decisions.append(self._delivery.decide(player, submit.number, refusal))
            if player.waiting:
                self._turns.append(player)
        self._turns.extend(held_back)
        return decisions

    def refuse_waiting(self, reason: str) -> list[Decision]:
        decisions = []
        while self._turns:
            player = self._turns.popleft()
            while player.waiting:
                decisions.append(self._delivery.decide(player, player.waiting.popleft().number, reason))
        return decisions

    def restart(self, game: GameRecord) -> list[Answer]:
        """The world was rewound. Refuse all that waits, and return the answers to the host's commands."""
        self.accepted, self.overloaded = game.commands, game.overloaded
        self._delivery.send_receipts(self.refuse_waiting(GIVEN_BEFORE_REWIND))
        answers = [Answer(number, GIVEN_BEFORE_REWIND) for number, _ in self._host_commands]
        self._host_commands.clear()
        return answers

    def _apply(self, player: Player | None, packed_command: bytes, now: float) -> str | None:
        """Without a player, the command is the host's."""
        started_ns = self._timeline.clock_ns()
        try:
            refusal = self._timeline.apply(player.record.player if player else SERVER, packed_command)
        except CommandRaisedError as error:
            if player:
                player.rate_limit.withhold(max(_ROLLBACK_PENALTY_SECONDS, _PENALTY_PER_ROLLBACK_SECOND * error.seconds))
            refusal = str(error)
        seconds = (self._timeline.clock_ns() - started_ns) / NANOSECONDS_PER_SECOND
        if player:
            self._command_time.charge(player, packed_command, seconds, now)
        else:
            self._command_time.log_if_slow("the host", packed_command, seconds, now)
        return refusal
