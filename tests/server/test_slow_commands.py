"""Slow commands cost their sender, and are never taken for a slow disk."""

from dataclasses import dataclass

import pytest

from tests.support.peers import RawPeer, push, ticks_per_second
from tests.support.walkers import Walkers
from tickwright_proto.codec import pack_command
from tickwright_proto.messages import GameStatus, Submit


@dataclass
class Work:
    ms: int
    refuse: bool = False


def work(ms, **fields):
    return {"type": "work", "ms": ms, **fields}


@pytest.fixture
def sandbox(game):
    """Its command `work` takes the server as long as it says."""
    made = []

    class Laborious(Walkers):
        def __init__(self, settings=None):
            super().__init__(settings)
            self.commands.add("work", Work, validate=self.check_work, apply=lambda work, player: None)

        def check_work(self, work, player):
            if self is made[0].server.simulation:
                made[0].server.freeze(work.ms / 1000)
            return "No." if work.refuse else None

    made.append(game(Laborious, speed=2))
    return made[0]


def pauses_heard(peer):
    return {reason for status in peer.all_of(GameStatus) for reason in status.pause_reasons}


@pytest.mark.slow
@pytest.mark.parametrize("refuse", [False, True])
def test_a_player_whose_commands_take_seconds_waits_and_the_cause_is_said(sandbox, caplog, refuse):
    hog, other, onlooker = sandbox.join("hog"), sandbox.join("other"), RawPeer(sandbox).hello()
    sandbox.run(1)
    receipts = [hog.send(work(2000, refuse=refuse)) for _ in range(10)]
    assert ticks_per_second(sandbox, 20) > 0.75 * 180
    assert pauses_heard(onlooker) == set()
    assert "hog's commands wait 27.9 s: they are slow to run, and the last, 'work', took 2,000 ms." in caplog.text
    assert "Your commands wait" in hog.chat[-1].text
    prompt = [other.send(work(0)), sandbox.join("newcomer").send(push())]
    sandbox.run_until(lambda: all(receipt.settled for receipt in prompt), seconds=1)
    sandbox.run_until(lambda: receipts[2].settled, seconds=20)
    assert not receipts[3].settled


@pytest.mark.parametrize("ms", [10, 30, 100])
def test_many_shorter_commands_take_a_bounded_share(sandbox, ms):
    hog = sandbox.join("hog")
    receipts = [hog.send(work(ms)) for _ in range(600)]
    assert ticks_per_second(sandbox, 15) > 0.85 * 180
    assert 0.5 < sum(receipt.settled for receipt in receipts) * ms / 1000 < 2.6


@pytest.mark.parametrize("keeps_token", [True, False])
@pytest.mark.parametrize("ms", [200, 2000])
def test_coming_back_under_any_token_escapes_nothing(sandbox, keeps_token, ms):
    for number in range(1, 41):
        peer = RawPeer(sandbox).hello(f"hog {number}", token=f"{0 if keeps_token else number:016}")
        peer.send(Submit(number, pack_command(work(ms + number))))
        sandbox.run(0.2)
    lost_seconds = sandbox.clock.now - sandbox.server.simulation.state.tick / 180
    assert lost_seconds < (1.8 if ms == 200 else 4.5)


def test_a_player_who_shares_the_address_of_such_tokens_plays_on(sandbox):
    honest = sandbox.join("Ada")
    honest.send(work(0))
    sandbox.run(1)
    for number in range(5):
        sandbox.join(f"hog {number}").send(work(2000))
    sandbox.run(6)
    receipts = [honest.send(work(0)), sandbox.join("newcomer").send(push())]
    sandbox.run_until(lambda: all(receipt.settled for receipt in receipts), seconds=1)


def test_one_hitch_during_a_command_costs_its_player_nothing(sandbox, caplog):
    player = sandbox.join("Ada")
    sandbox.run(1)
    receipts = [player.send(work(ms)) for ms in (3000, 0, 300, 0)]
    sandbox.run_until(lambda: receipts[-1].settled, seconds=3.5)
    assert "The command 'work' of Ada held the game for 3.0 s." in caplog.text


def test_commands_of_a_few_milliseconds_flow_at_the_usual_rate(sandbox):
    player = sandbox.join("Ada")
    receipts = [player.send(work(5)) for _ in range(400)]
    sandbox.run_until(lambda: receipts[-1].settled, seconds=10)
    assert not player.chat


def test_the_hosts_slow_commands_are_named_and_leave_turns_for_players(sandbox, caplog):
    player, onlooker = sandbox.join("Ada"), RawPeer(sandbox).hello()
    sandbox.run(1)
    hosts = [sandbox.server.send(work(2500)) for _ in range(5)]
    receipt = player.send(push())
    sandbox.run_until(lambda: receipt.settled, seconds=11)
    sandbox.run_until(lambda: hosts[-1].settled, seconds=15)
    assert "The command 'work' of the host held the game for 2.5 s." in caplog.text
    assert pauses_heard(onlooker) == set()


def test_slow_ticks_and_a_frozen_process_are_not_blamed_on_the_disk(game):
    sandbox = game()
    onlooker = RawPeer(sandbox).hello()
    sandbox.server.stall_disk(5.1)
    sandbox.run(0.3)
    sandbox.server.freeze(4.7)
    sandbox.run(6)
    sandbox.server.tick_seconds = 3
    sandbox.run(15)
    assert pauses_heard(onlooker) == set()
