"""A large world does with two checkpoints what a small one does with five. Here, every world counts as large."""

import mmap
import sys
import weakref

import numpy as np
import pytest

from tests.support.noisy import noisy
from tests.support.peers import RawPeer, push
from tests.support.walkers import Walkers
from tickwright import Phase
from tickwright_proto.messages import Control, Difference, Reply, SnapshotComing
from tickwright_proto.record import ProfilerConstants as Key
from tickwright_server.clients import limits
from tickwright_server.game.checkpoints import Checkpoints
from tickwright_server.saves.history import SaveHistory
from tickwright_simulation.state.buffers import SnapshotBuffer


class Herd(Walkers):
    """Has entities that come and go, and a command that raises when it is half applied."""

    def __init__(self, settings=None):
        super().__init__(settings)
        self.herd = self.state.add_entities("herd", {"born": "int32", "spots": ("uint8", 3)})
        self.systems.add("breed", self.breed)

    def breed(self):
        self.herd.spawn(born=self.state.tick, spots=self.state.tick % 200)
        if self.state.tick % 3 == 0:
            self.herd.destroy(self.herd.ids()[0])

    def push(self, push, player):
        super().push(push, player)
        if push.distance == 13:
            self.herd.spawn_many(500)
            raise ValueError("unlucky")


@pytest.fixture(autouse=True)
def all_are_large(monkeypatch):
    monkeypatch.setattr("tickwright_simulation.state.state.LARGE_STATE_BYTES", 0)


@pytest.fixture
def allocations(monkeypatch):
    """For each time that memory was taken for a copy of the world, how many such blocks there then were."""
    counts, blocks, allocate = [], [], SnapshotBuffer._allocate

    def counted(buffer, size_bytes):
        allocate(buffer, size_bytes)
        blocks.append(weakref.ref(buffer._memory))
        counts.append(sum(block() is not None for block in blocks))

    monkeypatch.setattr(SnapshotBuffer, "_allocate", counted)
    return counts


def corrupt(client):
    client.simulation.walkers["pushes"][3] += 42


def assert_explained(sandbox, client):
    sandbox.run_until(lambda: client.desync_reports and client.phase is Phase.LIVE)
    assert [report.differences for report in client.desync_reports] == [[Difference("walkers", 3, "pushes", 0, 42)]]


def test_autosaves_joins_an_undo_and_a_repair_all_use_the_same_two_blocks_of_memory(game, allocations):
    class Steady(Herd):
        def breed(self):
            pass

    sandbox = game(Steady, autosave_seconds=2)
    for number in range(4):
        sandbox.join(f"player {number}")
        sandbox.run(1.3)
    undone = sandbox.clients[0].send(push(distance=13))
    sandbox.run(1)
    corrupt(sandbox.clients[1])
    assert_explained(sandbox, sandbox.clients[1])
    sandbox.run(6)
    sandbox.settle(allow_desyncs=True)
    assert "undone" in undone.refusal
    assert allocations == [1, 2]


def test_a_rewind_takes_the_place_of_a_checkpoint(game, allocations):
    sandbox = game()
    client = sandbox.join("a")
    sandbox.run(6)
    sandbox.rewind(100)
    sandbox.resume()
    sandbox.run(6)
    sandbox.settle()
    assert (client.counters.rewinds, max(allocations)) == (1, 2)


def test_a_command_that_raises_is_undone(game):
    sandbox = game(Herd)
    client, live = sandbox.join("a"), sandbox.server.simulation
    sandbox.run(2)
    receipts = [client.send(push(distance=distance)) for distance in (1, 13, 2, 13)]
    sandbox.run(1)
    sandbox.settle()
    assert [receipt.refusal is None for receipt in receipts] == [True, False, True, False]
    assert live.walkers["pushes"][0] == 2


def test_rules_can_still_tell_a_restore_by_the_memory_having_moved(game):
    """The colony of version 0.1 does."""
    kept_caches = []

    class Caching(Walkers):
        visits = np.zeros(1)

        def bind(self):
            kept_caches.append(np.may_share_memory(self.visits, self.tiles["visits"]))
            self.visits = self.tiles["visits"]

    sandbox = game(Caching)
    for name in "ab":
        client = sandbox.join(name)
        sandbox.run(2)
        corrupt(client)
        assert_explained(sandbox, client)
    sandbox.rewind(10)
    assert len(kept_caches) > 8 and not any(kept_caches)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux takes memory back that is still referred to")
def test_the_spare_gives_its_memory_back_after_a_desync(game):
    sandbox = game(noisy(100_000))
    client, spare = sandbox.join("a"), sandbox.server._shell._rewinder._stepper.simulation
    sandbox.run(2)
    corrupt(client)
    assert_explained(sandbox, client)
    assert spare.state.tick and np.count_nonzero(spare.noise["value"]) < 2 * mmap.PAGESIZE


@pytest.mark.parametrize(("tick_seconds", "is_put_off"), [(0.002, False), (0.012, True)])
def test_a_copy_waits_a_little_for_a_frame_that_has_time_for_it(game, tick_seconds, is_put_off):
    sandbox = game()
    sandbox.server.tick_seconds = tick_seconds
    sandbox.run(0.2)
    sandbox.server.game._timeline.checkpoint()
    sandbox.run(0.1)
    joiner = RawPeer(sandbox).hello()
    sandbox.run(0.05)
    assert bool(joiner.all_of(SnapshotComing)) != is_put_off
    sandbox.run_until(lambda: joiner.all_of(SnapshotComing), seconds=1)


def test_the_desync_of_a_client_far_behind_is_explained_however_many_copies_were_taken_since(game):
    sandbox = game(Herd, autosave_seconds=1.5)
    behind = sandbox.join("behind")
    sandbox.run(4)
    corrupt(behind)
    behind.freeze(7)
    for number in range(6):
        sandbox.join(f"joiner {number}")
        sandbox.run(1)
    assert_explained(sandbox, behind)


def test_a_joiner_that_diverges_at_once_after_a_long_download_gets_its_explanation(game):
    sandbox = game(noisy(200_000), autosave_seconds=2)
    sandbox.run(1)
    slow = sandbox.join("slow")
    slow.network.bytes_per_second, restore = 20_000, slow.simulation.restore

    def restore_wrongly(snapshot):
        restore(snapshot)
        corrupt(slow)
        slow.simulation.restore, slow.network.bytes_per_second = restore, 10**7

    slow.simulation.restore = restore_wrongly
    assert_explained(sandbox, slow)


def test_a_client_resumes_from_before_both_checkpoints(game):
    sandbox = game(autosave_seconds=1.5)
    client = sandbox.join("a")
    sandbox.run(2)
    client.drop_link()
    client.freeze(8)
    sandbox.run(10)
    sandbox.settle()
    assert (client.counters.reconnects, sandbox.server.game.counters.snapshots_sent) == (1, 1)


def test_checkpoints_that_are_held_stay_true_and_delay_a_join_only_for_a_while(game):
    sandbox, held = game(), []
    for _ in range(2):
        sandbox.run(0.5)
        held.append((sandbox.server.game._timeline.checkpoint().snapshot, sandbox.server.simulation.hash()))
    sandbox.run(0.5)
    joiner = RawPeer(sandbox).hello()
    sandbox.run(9)
    assert not joiner.all_of(SnapshotComing)
    sandbox.run_until(lambda: joiner.all_of(SnapshotComing), seconds=2)
    assert [snapshot.hash() for snapshot, _ in held] == [whole_hash for _, whole_hash in held]


def test_a_join_does_not_wait_for_the_older_checkpoint_to_be_given_back(game, allocations):
    sandbox = game()
    timeline = sandbox.server.game._timeline
    sandbox.run(0.5)
    held = timeline.checkpoint()
    sandbox.run(0.5)
    timeline.checkpoint()
    sandbox.run(0.5)
    assert RawPeer(sandbox).hello().all_of(SnapshotComing)
    assert (timeline.history_to(held.snapshot.tick + 1)[0].frame, allocations) == (held.frame, [1, 2])


def test_an_admins_save_waits_for_memory_and_is_answered_once_it_is_written(game, allocations):
    sandbox, held = game(admin_token="key"), []
    admin = RawPeer(sandbox).hello(role="admin", admin_token="key")
    for _ in range(2):
        sandbox.run(0.5)
        held.append(sandbox.server.game._timeline.checkpoint())
    sandbox.run(0.5)
    admin.send(Control(1, "save"))
    sandbox.run(1)
    sandbox.server.pause()
    assert not admin.all_of(Reply)
    held.clear()
    sandbox.run(2)
    assert (admin.all_of(Reply), allocations) == ([Reply(1, True, "Saved.")], [1, 2])
    with SaveHistory(sandbox.server.save_path) as history:
        assert history.load(history.snapshots[-1]).hash() == sandbox.server.simulation.hash()


def test_a_rewind_leaves_the_spare_alone_until_the_world_of_a_desync_is_compressed(game):
    sandbox = game(Herd)
    client, server = sandbox.join("a"), sandbox.server
    sandbox.run(2)
    run_off_loop, spare, postponed = server.run_off_loop, server._shell._rewinder._stepper.simulation, []

    def postpone_the_evidence(work):
        if not spare.state.tick:
            return run_off_loop(work)
        postponed.append((work, server.loop.create_future()))
        return postponed[0][1]

    server.run_off_loop = postpone_the_evidence
    corrupt(client)
    sandbox.run_until(lambda: postponed)
    server.run_off_loop, evidence, rewind = run_off_loop, spare.hash(), server.rewind(10)
    sandbox.run(1)
    assert (spare.hash(), rewind.done()) == (evidence, False)
    work, future = postponed[0]
    future.set_result(work())
    sandbox.run_until(rewind.done)
    assert rewind.result().is_done


def test_a_fast_download_is_not_taken_for_a_flood_of_messages(game, monkeypatch):
    monkeypatch.setattr(limits, "MESSAGE_BURST", 10)
    monkeypatch.setattr(limits, "MESSAGES_PER_SECOND", 40)
    sandbox = game(noisy(5_000_000))
    client = sandbox.join("a")
    sandbox.run_until(lambda: client.phase is Phase.LIVE or client.ended)
    assert (client.ended, client.counters.reconnects) == (None, 0)


def test_slow_downloads_wait_on_the_disk_and_only_so_many(game, monkeypatch):
    sandbox, peers = game(), []
    monkeypatch.setattr("tickwright_server.saves.spool.MAX_MEMORY_BYTES", 10)
    for number in range(9):
        peers.append(RawPeer(sandbox).hello(f"peer {number}"))
        sandbox.run(0.5)
    assert [len(peer.all_of(SnapshotComing)) for peer in peers] == [1] * 8 + [0]
    peers[0].connection.cut(server_notices=True)
    sandbox.run_until(lambda: peers[8].all_of(SnapshotComing), seconds=1)


@pytest.mark.parametrize("tick_seconds", [0.008, 0.011])
def test_a_command_waits_for_a_copy_and_one_tick_at_most_and_no_tick_is_lost(game, monkeypatch, tick_seconds):
    sandbox = game(autosave_seconds=1.5)
    server, copies, records = sandbox.server, [], []
    take, take_records = Checkpoints.take, server.game.record_builder.take_records

    def take_slowly(checkpoints, frame, **options):
        if checkpoints.newest_frame != frame:
            copies.append(len(records))
            server.freeze(0.02)
        take(checkpoints, frame, **options)

    def note_frame():
        records.append(taken := take_records())
        return taken

    monkeypatch.setattr(Checkpoints, "take", take_slowly)
    monkeypatch.setattr(server.game.record_builder, "take_records", note_frame)
    server.tick_seconds, first_tick = tick_seconds, server.simulation.state.tick
    sandbox.run(10)
    ticks = [sum(record[Key.TICKS] for record in frame) for frame in records]
    assert {(ticks[at], ticks[at + 1]) for at in copies[:-1]} == {(tick_seconds < 0.01, 1)}
    assert server.simulation.state.tick - first_tick >= 597
    sandbox.run_until(lambda: server.game._commit_policy._snapshot_frame > 500, seconds=2)


@pytest.mark.parametrize(
    ("large_bytes", "stall_seconds", "late_ticks"),
    [(0, 0, range(1)), (2**30, 0, range(1, 3)), (0, 0.5, range(26, 31))],
    ids=["large", "small", "stalled"],
)
def test_a_busy_large_world_pauses_briefly_for_a_commit(game, monkeypatch, large_bytes, stall_seconds, late_ticks):
    monkeypatch.setattr("tickwright_simulation.state.state.LARGE_STATE_BYTES", large_bytes)
    sandbox = game()
    server, client, ticks = sandbox.server, sandbox.join("a"), {}
    submit, committed = server.disk.submit, server.disk._committed

    def note_submitted(commit):
        if any(frame.commands for frame in commit.frames):
            ticks[commit.number] = -server.simulation.state.tick
        submit(commit)

    def note_committed(number):
        if number in ticks:
            ticks[number] += server.simulation.state.tick
        committed(number)

    server.tick_seconds = 0.016
    sandbox.run(1)
    server.disk.submit, server.disk._committed = note_submitted, note_committed
    for _ in range(5):
        server.stall_disk(stall_seconds)
        client.send(push())
        sandbox.run(1)
    assert len(ticks) >= 5
    assert set(ticks.values()) <= set(late_ticks)


def test_waiting_in_vain_for_a_slow_disk_costs_a_busy_game_few_ticks(game):
    sandbox = game()
    server, client = sandbox.server, sandbox.join("a")
    server.tick_seconds = 0.016

    def ticks_in_ten_seconds(commands_per_second):
        first_tick = server.simulation.state.tick
        for _ in range(10 * commands_per_second):
            server.stall_disk(0.1)
            client.send(push())
            sandbox.run(1 / commands_per_second)
        return server.simulation.state.tick - first_tick

    calm, busy = ticks_in_ten_seconds(1), ticks_in_ten_seconds(20)
    assert 0.92 * calm < busy < calm
