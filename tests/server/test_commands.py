import pytest

from tests.support.peers import RawPeer, push, ticks_per_second
from tests.support.walkers import Walkers
from tickwright import TickwrightError
from tickwright_proto.codec import pack_command
from tickwright_proto.messages import Frames, Receipt, Submit
from tickwright_server import limits


def pushes(simulation):
    return int(simulation.walkers["pushes"].sum())


def test_commands_have_one_order_and_apply_while_paused(game):
    sandbox = game(speed=0)
    clients = [sandbox.join(name) for name in "abc"]
    for index, client in enumerate(clients):
        client.network.jitter_seconds = 0.05
        for distance in range(20):
            client.send(push(0, index * 20 + distance))
    sandbox.settle()
    assert sandbox.server.simulation.state.tick == 0
    assert [pushes(client.simulation) for client in clients] == [60] * 3


def test_a_refusal_changes_nothing_and_only_its_sender_hears(game):
    sandbox = game(speed=0)
    client, onlooker = sandbox.join("a"), RawPeer(sandbox).hello()
    before = sandbox.settle()
    refused = [client.send(push(99)), client.send({"type": "shed", "on": True})]
    refused.append(sandbox.join("b", spectate=True).send(push()))
    assert sandbox.settle() == before
    assert [receipt.refusal for receipt in refused] == [
        "There is no walker 99.",
        "Only the server may issue 'shed'.",
        "A spectator can't give commands.",
    ]
    assert onlooker.all_of(Frames | Receipt) == []


def test_a_burst_is_spread_over_frames_and_none_of_it_is_lost(game):
    sandbox = game()
    client, onlooker = sandbox.join("a"), RawPeer(sandbox).hello()
    receipts = [client.send(push()) for _ in range(400)]
    sandbox.run_until(lambda: receipts[-1].settled, seconds=15)
    counts = [len(frame.commands) for message in onlooker.all_of(Frames) for frame in message.frames]
    assert max(counts) == limits.MAX_COMMANDS_PER_FRAME
    assert (pushes(sandbox.server.simulation), client.ended) == (400, None)


def test_a_number_applies_once_however_often_it_is_sent(game):
    sandbox = game()
    good, bad = Submit(1, pack_command(push())), Submit(2, pack_command(push(99)))
    RawPeer(sandbox).hello().send(good, good, bad)
    sandbox.run(0.5)
    sandbox.server.crash()
    sandbox.server.start()
    returned = RawPeer(sandbox).hello().send(good, bad)
    assert returned.all_of(Receipt) == [Receipt(1), Receipt(2, "There is no walker 99.")]
    assert pushes(sandbox.server.simulation) == 1


def test_a_power_cut_loses_no_command_of_a_client_that_is_still_there(game):
    sandbox = game()
    client = sandbox.join("a")
    sandbox.run(2)
    receipt = client.send(push())
    sandbox.run_until(lambda: receipt.settled)
    sandbox.server.crash(power_cut=True)
    sandbox.server.start()
    assert pushes(sandbox.server.simulation) == 0
    sandbox.run(1)
    assert (pushes(sandbox.server.simulation), client.counters.commands_accepted) == (1, 1)


def test_commands_are_not_carried_into_another_world(game):
    sandbox = game()
    client = sandbox.join("a")
    client.send(push())
    sandbox.run(1)
    sandbox.server.stop()
    sandbox.run(0.1)
    late = client.send(push())
    sandbox.server.save_path.unlink()
    sandbox.server.start()
    sandbox.settle()
    assert (pushes(sandbox.server.simulation), late.refusal) == (0, "The server now runs another game.")


def test_no_frame_with_a_command_leaves_before_its_commit(game):
    sandbox = game()
    client = sandbox.join("a")
    sandbox.run(1)
    sandbox.server.stall_disk(1.5)
    receipt = client.send(push())
    sandbox.run(1)
    assert (pushes(sandbox.server.simulation), pushes(client.simulation), receipt.settled) == (1, 0, False)
    sandbox.run(1)
    assert (pushes(client.simulation), receipt.settled) == (1, True)


def test_a_disk_that_hangs_holds_the_game(game):
    sandbox = game()
    sandbox.server.stall_disk(10)
    sandbox.run(3)
    assert ticks_per_second(sandbox, 5) == 0
    assert sandbox.server.game.status()["pause_reasons"] == ["the disk is slow to take the save"]
    sandbox.run(3)
    assert ticks_per_second(sandbox, 1) == pytest.approx(60, abs=2)


def test_a_full_disk_holds_the_game_says_so_and_refuses_commands(game):
    sandbox = game()
    client = sandbox.join("a")
    sandbox.run(1)
    sandbox.server.fail_disk(3)
    sandbox.run(0.1)
    receipt = client.send(push())
    assert ticks_per_second(sandbox, 2) == 0
    assert "the disk is full" in receipt.refusal
    assert "the disk is full" in client.status.pause_reasons[0]
    assert ticks_per_second(sandbox, 2) > 20


class Fragile(Walkers):
    def push(self, push, player):
        super().push(push, player)
        if push.distance == 13:
            raise ZeroDivisionError("unlucky")

    def walk(self):
        super().walk()
        if self.state.tick == 500:
            raise IndexError("off the map")


def test_a_command_that_raises_is_refused_and_rolled_back(game):
    sandbox = game(Fragile)
    client, other = sandbox.join("a"), sandbox.join("b")
    sandbox.run(6)
    receipts = [other.send(push(1)), client.send(push(2, 13)), other.send(push(3)), client.send(push(4))]
    sandbox.settle()
    assert [receipt.refusal is None for receipt in receipts] == [True, False, True, True]
    assert "ZeroDivisionError('unlucky')" in receipts[1].refusal
    assert sandbox.server.simulation.walkers["pushes"].tolist() == [0, 1, 0, 1, 1, 0, 0, 0]
    assert client.counters.desyncs == other.counters.desyncs == 0


def test_a_tick_that_raises_stops_the_game_and_the_save_stays_good(game):
    sandbox = game(Fragile, speed=4, autosave_seconds=0.1)
    client = sandbox.join("a")
    client.send(push())
    with pytest.raises(TickwrightError, match=r"tick 501 raised IndexError\('off the map'\)"):
        sandbox.run(2)
    sandbox.run(0.2)
    last_good = client.simulation.hash()
    sandbox.server.start()
    assert (sandbox.server.simulation.state.tick, sandbox.server.simulation.hash()) == (500, last_good)
