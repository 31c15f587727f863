"""Rewinds and undos in a fault run, with faults in their midst, and an audit that keeps its own account of them."""

import asyncio
import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from tickwright.replay import Replay
from tickwright.testing.audit import commands_shown
from tickwright.testing.client import FakeClient
from tickwright.testing.sandbox import Sandbox
from tickwright_client.submissions import Submission
from tickwright_proto.epochs import GIVEN_BEFORE_REWIND, TAKEN_BACK, rewinds_in, was_rewound
from tickwright_server.rewinder import Outcome
from tickwright_server.saves.history import SaveHistory

REWIND_REFUSALS = (TAKEN_BACK, GIVEN_BEFORE_REWIND)

_REWINDS_PER_TURN = 0.04
_LONGEST_REWIND_SECONDS = 0.7
_FAIR_REFUSALS = (
    *("isn't in the kept history", "Nothing has happened", "no rewind to undo", "is gone", "under way"),
    *("the disk is", "The server is stopping"),
)

_Key: TypeAlias = tuple[int, int]
"""A player, and the number of one of its commands."""


@dataclass
class _History:
    """The commands that are in one of the game's histories: for each player, their numbers in order."""

    numbers: defaultdict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    last_hash: str = ""

    def copy(self) -> "_History":
        return _History(defaultdict(list, {player: list(each) for player, each in self.numbers.items()}))

    def keys(self) -> set[_Key]:
        return {(player, number) for player, numbers in self.numbers.items() for number in numbers}


class RewindFaults:
    """It has a chance of its own, so that a seed's other faults are the same until the first rewind."""

    def __init__(self, sandbox: Sandbox, chance: random.Random) -> None:
        self.count = 0
        """Of rewinds and undos that were carried out."""
        self._sandbox = sandbox
        self._server = server = sandbox.server
        self._chance = chance
        self._history = _History()
        self._abandoned: list[_History] = []
        """What each undo would go back to, the next one last."""
        self._held: list[set[_Key]] = [set()]
        """For each count, the commands that its history has had at any time."""
        self._applied_at: dict[_Key, int] = {}
        self._sent_at: dict[Submission, int] = {}
        self._of_a_world: set[Submission] = set()
        """Those of a client that had joined. Any other wasn't meant for the world before a rewind."""
        self._target = ""
        self._outcomes: list[asyncio.Future[Outcome]] = []
        self._failure: str | None = None
        server.on_start = self._watch_server
        self._watch_server()

    def take_turn(self, faults: Sequence[Callable[[], None]]) -> None:
        """Perhaps begin a rewind, and then perhaps one of these faults at any stage of it."""
        chance, server = self._chance, self._server
        if chance.random() >= _REWINDS_PER_TURN or server.game.rewinds.is_under_way:
            return
        self._target, self._history.last_hash = self._choose_target(), server.simulation.hash()
        self._outcomes.append(server.rewind(self._target))
        if chance.random() < 0.6:
            self._sandbox.run(chance.random() * _LONGEST_REWIND_SECONDS)
            chance.choice(faults)()

    def note_sent(self, client: FakeClient, submission: Submission) -> None:
        self._sent_at[submission] = self.count
        if client.epoch:
            self._of_a_world.add(submission)

    def has_reached(self, client: FakeClient) -> bool:
        """Whether the client knows of the latest rewind."""
        return not was_rewound(str(client.epoch), self._server.game.rewinds.epoch)

    def is_earlier(self, submission: Submission) -> bool:
        """Whether there has been a rewind since it was sent, so that its receipt needn't hold any more."""
        return self._sent_at[submission] < self.count

    def is_in_history(self, client: FakeClient, submission: Submission) -> bool:
        return submission.number in self._history.numbers[client.player]

    def check_answer(self, client: FakeClient, submission: Submission) -> None:
        """Call when its future is done."""
        key, count = (client.player, submission.number), rewinds_in(str(client.epoch))
        # Another rewind may have reached the client between the answer and this call.
        is_held = [key in held for held in self._held[max(count - 1, self._sent_at[submission]) : count + 1]]
        if submission.lost or not is_held:
            return
        if submission.refusal is None and not any(is_held):
            raise AssertionError(f"{client.name} was told that a command shows which a rewind had taken back.")
        if submission.refusal == TAKEN_BACK and all(is_held):
            raise AssertionError(f"{client.name} was told that a command was taken back which is in the history.")
        is_late = submission in self._of_a_world and self._applied_at.get(key, 0) > self._sent_at[submission]
        if submission.refusal is None and is_late:
            raise AssertionError(f"A command that {client.name} gave before a rewind was applied after it.")

    def check(self) -> None:
        """Call once the server has stopped."""
        if self._failure:
            raise AssertionError(self._failure)
        for is_done, text in (outcome.result() for outcome in self._outcomes if outcome.done()):
            if not is_done and not any(words in text for words in _FAIR_REFUSALS):
                raise AssertionError(f"A rewind was refused: {text}")
        if self.count:
            simulation, last_hash = self._server.simulation, self._server.simulation.hash()
            with Replay(self._server.save_path, simulation, simulation.state.tick) as replay:
                if findings := replay.verify().findings:
                    raise AssertionError(f"After a rewind, the save doesn't verify: {findings[0].text}")
                if (simulation.hash(), replay.commands) != (last_hash, self._server.game.status()["commands"]):
                    raise AssertionError("After a rewind, the save doesn't lead to the game's last world.")

    def _choose_target(self) -> str:
        chance, tick = self._chance, self._server.simulation.state.tick
        kind = chance.choice(("tick", "tick", "time", "command", "undo", "undo"))
        if kind == "undo" and self._abandoned:
            return "undo"
        if kind == "time":
            return f"{chance.uniform(0.1, 4):.2f}s"
        if kind == "command":
            with SaveHistory(self._server.save_path) as history:
                if commands := list(history.commands())[-20:]:
                    return f"before {chance.choice(commands).id}"
        return str(max(tick - chance.choice((1, 10, 60, 300)), 0))

    def _watch_server(self) -> None:
        game = self._server.game
        delivery, finish = game._delivery, game.rewinds.finish
        decide = delivery.decide

        def note_and_decide(player: Any, number: int, refusal: str | None) -> Any:
            if refusal is None:
                self._note_applied((player.record.player, number))
            return decide(player, number, refusal)

        def finish_and_note(*arguments: Any) -> Any:
            effects = finish(*arguments)
            self._note_world()
            return effects

        vars(delivery)["decide"], vars(game.rewinds)["finish"] = note_and_decide, finish_and_note
        self._note_world()

    def _note_applied(self, key: _Key) -> None:
        if key in self._applied_at:
            self._fail(f"Command {key[1]} of player {key[0]} was applied a second time.")
        self._applied_at[key] = self.count
        self._history.numbers[key[0]].append(key[1])
        self._held[-1].add(key)

    def _note_world(self) -> None:
        """After a start, a rewind or an undo."""
        simulation, count = self._server.simulation, self._server.game.rewinds.record.count
        if count == self.count:
            # What a crash has cost may be sent again.
            for key in self._shorten_history():
                del self._applied_at[key]
            return
        if count != self.count + 1:
            self._fail(f"The count of rewinds went from {self.count} to {count}.")
        if self._target == "undo":
            self._history = self._abandoned.pop()
            if simulation.hash() != self._history.last_hash:
                self._fail("An undo didn't bring back the world from before the rewind.")
        else:
            self._abandoned.append(self._history)
            self._history = self._history.copy()
            self._shorten_history()
            if self._target.isdecimal() and simulation.state.tick != int(self._target):
                self._fail(f"A rewind to tick {self._target} went to tick {simulation.state.tick}.")
        self.count += 1
        self._held.append(self._history.keys())

    def _shorten_history(self) -> set[_Key]:
        """To as many commands of each player as the world has had. Returns the others."""
        before = self._history.keys()
        for player, numbers in self._history.numbers.items():
            del numbers[commands_shown(self._server.simulation, player) :]
        return before - self._history.keys()

    def _fail(self, failure: str) -> None:
        # Raised inside the server, it would pass for a fault of the rules.
        self._failure = self._failure or failure
