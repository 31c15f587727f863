"""The words that the server stores for each command. No `describe` may harm the game or its save."""

import sys
from dataclasses import dataclass

import pytest

from tickwright import Dice, Simulation
from tickwright.replay import Replay


@dataclass
class Stack:
    sizes: list


def yard(describe):
    class Yard(Simulation):
        def __init__(self):
            super().__init__()
            self.pile = self.state.add_table("pile", 1, {"height": "int64"})
            self.ground = self.state.add_table("ground", 6400, {"marks": "uint8"}, map_sized=True)
            self.dice = Dice(self)
            self.commands.add("stack", Stack, apply=self.stack)
            self.commands.describe_others(lambda command, player: describe(self, command))

        def stack(self, stack, player):
            self.pile["height"] += sum(stack.sizes)

    return Yard


def marks_the_ground(yard, command):
    yard.ground["marks"][-1] += 1
    return "stacked"


def writes_late_and_raises(yard, command):
    if yard.pile["height"][0] == 15:
        yard.pile["height"] += 100
        raise KeyError
    return "stacked"


@pytest.mark.parametrize(
    ("describe", "words", "warning"),
    [
        (lambda yard, command: 1 / 0, [""] * 8, "raised ZeroDivisionError"),
        (lambda yard, command: sys.exit(), [""] * 8, "describe() raised"),
        (lambda yard, command: {"rows": 3}, [""] * 8, "must return a text"),
        (lambda yard, command: "\ud800" * 10**6, None, ""),
        (lambda yard, command: f"stacked {command['sizes'].pop()}", ["stacked 2"] * 8, ""),
        (lambda yard, command: f"stacked {yard.dice.roll(6)}", [""] * 8, "describe() changed the world"),
        (marks_the_ground, [""] * 8, "describe() changed the world"),
        (writes_late_and_raises, ["stacked"] * 5 + [""] * 3, "describe() changed the world"),
    ],
)
def test_the_game_is_the_one_that_it_would_be_without_describe(game, caplog, describe, words, warning):
    sandbox = game(yard(describe))
    server = sandbox.server
    for _ in range(4):
        sent = [server.send({"type": "stack", "sizes": [1, 2]}) for _ in range(2)]
        sandbox.run(0.5)
        assert [(each.settled, each.refusal) for each in sent] == [(True, None)] * 2
    server.stop()
    with Replay(server.save_path, yard(describe)(), 10**9) as replay:
        assert (replay.verify().findings, replay.simulation.hash()) == ([], server.simulation.hash())
        stored = [logged.description for logged in replay.command_log()]
    assert server.simulation.pile["height"][0] == 24
    assert stored == words if words else [len(each) for each in stored] == [200] * 8
    assert warning in caplog.text
