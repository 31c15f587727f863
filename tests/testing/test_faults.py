"""`./run test tests/testing --seeds 5000` runs more seeds. A failure names its seed."""

import itertools

import pytest

from tests.support.walkers import Walkers
from tickwright.testing import Sandbox, run_with_faults
from tickwright_server.feed import Feed
from tickwright_server.players import Player

SEEDS_PER_TEST = 20


def pytest_generate_tests(metafunc):
    if "seeds" in metafunc.fixturenames:
        count = metafunc.config.getoption("--seeds")
        batches = [range(first, min(first + SEEDS_PER_TEST, count)) for first in range(0, count, SEEDS_PER_TEST)]
        metafunc.parametrize("seeds", batches, ids=str)


def test_all_agree_and_nothing_is_lost_after_any_faults(seeds):
    for seed in seeds:
        run_with_faults(Walkers, seed)


def test_it_catches_state_outside_the_tables_and_names_the_seed():
    class Forgetful(Walkers):
        def __init__(self, settings=None):
            super().__init__(settings)
            self.steps = itertools.count()

        def walk(self):
            self.walkers["x"][0] = next(self.steps)

    with pytest.raises(AssertionError, match="With seed 3: "):
        run_with_faults(Forgetful, 3)


def test_it_catches_a_server_that_applies_commands_twice(monkeypatch):
    remember = Player.__init__

    def forget(player, record, allowance):
        remember(player, record, allowance)
        player.received_number = 0

    monkeypatch.setattr(Player, "__init__", forget)
    with pytest.raises(AssertionError, match="too many"):
        for seed in range(20):
            run_with_faults(Walkers, seed)


def test_it_catches_a_server_that_never_answers(monkeypatch):
    monkeypatch.setattr(Feed, "send_receipts", lambda feed, receipts: None)
    with pytest.raises(AssertionError, match="awaits receipts"):
        run_with_faults(Walkers, 0, seconds=2)


def test_a_run_repeats_from_its_seed():
    def play(seed):
        with Sandbox(Walkers, seed=seed) as sandbox:
            for name in "ab":
                client = sandbox.join(name)
                client.network.jitter_seconds = 0.3
                for distance in range(5):
                    client.send({"type": "push", "walker": 0, "distance": distance})
            sandbox.run(2)
            return sandbox.settle()

    assert play(1) == play(1) != play(2)


@pytest.mark.parametrize(
    ("broken", "reason"),
    [
        ({"push": lambda *_: 1 / 0}, "The rules failed on this command"),
        ({"check_push": lambda *_: "No."}, "Every random command was refused"),
        ({"entity_count": lambda *_: 1 / 0}, "ZeroDivisionError"),
    ],
)
def test_it_does_not_pass_rules_that_could_not_be_played(broken, reason):
    with pytest.raises(AssertionError, match=reason):
        run_with_faults(type("Broken", (Walkers,), broken), 0, seconds=1)
