import sqlite3
import threading
import time

import pytest

from tests.saves.recording import PATIENCE_S, PUSH, Watched, reopened, take
from tests.support.processes import wait_until
from tickwright_proto.errors import SaveError
from tickwright_server.saves.writer import MAX_QUEUED_COMMITS, STALLED_COMMITS


@pytest.fixture
def game(tmp_path):
    return Watched(tmp_path / "game.save").start()


def assert_closes_whole(game):
    game.writer.close(PATIENCE_S)
    assert [file.name for file in game.save.path.parent.iterdir()] == ["game.save"]
    assert reopened(game.save.path).hash() == game.simulation.hash()


def test_closing_writes_everything_in_order(game):
    game.play_at_random(100, snapshot_every=10)
    assert_closes_whole(game)
    assert take(game.committed, 100) == list(range(1, 101))
    assert take(game.snapshots, 10) == list(range(10, 101, 10))
    assert game.failures.empty()
    assert game.writer.health == (False, pytest.approx(time.time(), abs=300), game.save.path.stat().st_size)


@pytest.mark.parametrize("slow_part", ["compress", "sync"])
def test_a_receipt_waits_for_neither_compression_nor_the_disk(game, slow_part):
    called, released = game.hold(slow_part)
    game.play(5, snapshot=True)
    assert called.wait(PATIENCE_S)
    game.play(1, [PUSH])
    assert take(game.committed, 2) == [1, 2]
    released.set()
    assert_closes_whole(game)


def test_a_commit_goes_between_the_pieces_of_a_snapshot(game, monkeypatch):
    monkeypatch.setattr("tickwright_server.saves.store.PIECE_BYTES", 100)
    called, released = game.hold("write_piece")
    game.play(5, snapshot=True)
    assert called.wait(PATIENCE_S)
    committing, may_commit = game.hold("commit")
    game.play(1, [PUSH])
    released.set()
    assert committing.wait(PATIENCE_S)
    assert game.snapshots.empty()
    may_commit.set()
    assert take(game.snapshots) == [1]
    assert_closes_whole(game)


def test_a_snapshot_that_someone_waits_for_is_on_the_disk_when_they_hear_of_it(game):
    called, released = game.hold("sync")
    game.play(5, snapshot=True, snapshot_is_urgent=True)
    assert called.wait(PATIENCE_S)
    assert game.snapshots.empty()
    released.set()
    assert take(game.snapshots) == [1]
    assert_closes_whole(game)


def test_so_is_a_later_snapshot_that_stands_in_for_it(game):
    syncing, may_sync = game.hold("sync")
    _, may_commit = game.hold("commit")
    game.play(5, snapshot=True, snapshot_is_urgent=True)
    game.play(5, snapshot=True)
    may_commit.set()
    assert syncing.wait(PATIENCE_S)
    assert game.snapshots.empty()
    may_sync.set()
    assert take(game.snapshots, 2) == [1, 2]
    assert_closes_whole(game)


@pytest.mark.parametrize("part", ["commit", "compress", "write_piece", "tidy", "sync", "fold"])
def test_a_failure_is_reported_once_and_retried_until_it_is_over(game, part):
    mended = game.fail(part)
    game.play(5, [PUSH], snapshot=True)
    game.play(5, [PUSH])
    assert take(game.failures) == ["the disk is full"]
    assert game.writer.health.failing
    mended.set()
    assert take(game.failures) == [None]
    assert take(game.committed, 2) == [1, 2]
    assert_closes_whole(game)
    assert game.failures.empty()


def test_closing_says_what_is_unwritten_and_leaves_the_save_good(game):
    game.play(5)
    take(game.committed)
    game.fail("commit")
    game.play(5, [PUSH])
    take(game.failures)
    with pytest.raises(SaveError, match="disk is full"):
        game.writer.close(0.05)
    wait_until(lambda: not game.save.path.with_name("game.save-lock").exists(), "the writer to let go")
    assert reopened(game.save.path).state.tick == 5


def test_a_stalled_disk_counts_as_failing_and_bounds_the_queue(game):
    _, released = game.hold("commit")
    for _ in range(STALLED_COMMITS):
        game.play(1)
    assert "stalled" in take(game.failures)[0]
    for _ in range(MAX_QUEUED_COMMITS - STALLED_COMMITS):
        game.play(1)
    one_too_many = game.frame(1)
    with pytest.raises(SaveError, match="too far behind"):
        game.writer.submit(one_too_many)
    released.set()
    assert take(game.failures) == [None]
    game.writer.submit(one_too_many)
    assert_closes_whole(game)


def test_closing_waits_for_as_long_as_writing_makes_progress(game):
    commit = game.save.commit
    game.save.commit = lambda queued: (time.sleep(0.1), commit(queued))
    for _ in range(25):
        game.play(1, [PUSH])
    game.writer.close(1.5)
    assert reopened(game.save.path).hash() == game.simulation.hash()


@pytest.mark.parametrize("part", ["commit", "compress", "sync"])
def test_closing_gives_up_on_work_that_hangs(game, part):
    called, released = game.hold(part)
    game.play(5, snapshot=True, snapshot_is_urgent=True)
    assert called.wait(PATIENCE_S)
    with pytest.raises(SaveError, match=r"no progress for 0\.2 s"):
        game.writer.close(0.2)
    released.set()


def test_syncs_go_on_while_a_snapshot_is_compressed(game):
    compressing, may_compress = game.hold("compress")
    game.play(5, snapshot=True)
    assert compressing.wait(PATIENCE_S)
    syncing, may_sync = game.hold("sync")
    game.play(1, [PUSH])
    assert syncing.wait(PATIENCE_S / 3)
    may_sync.set()
    may_compress.set()
    assert_closes_whole(game)


def test_a_sync_that_takes_too_long_holds_the_game_and_says_what_is_at_stake(game, monkeypatch, caplog):
    monkeypatch.setattr("tickwright_server.saves.writer.MAX_UNSYNCED_S", 1.1)
    _, released = game.hold("sync")
    game.play(5, [PUSH])
    assert take(game.failures) == ["the disk is too slow"]
    released.set()
    assert take(game.failures) == [None]
    assert_closes_whole(game)
    assert "a power cut could cost" in caplog.text


def test_only_the_thread_and_connection_that_write_ever_fold_the_log(tmp_path, monkeypatch):
    """A fold on any other can race with a write that begins the log anew, which is SQLite's WAL-reset bug."""
    statements, connect = [], sqlite3.connect

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(lambda text: statements.append((text, (id(connection), threading.get_ident()))))
        return connection

    monkeypatch.setattr("sqlite3.connect", traced)
    game = Watched(tmp_path / "game.save")
    statements.clear()
    game.start()
    for _ in range(3):
        game.play(0, snapshot=True, snapshot_is_urgent=True)
        take(game.snapshots)
    game.writer.close(PATIENCE_S)
    writers = {user for text, user in statements if text == "BEGIN IMMEDIATE"}
    assert {user for text, user in statements if "wal_checkpoint" in text} == writers
    assert len(writers) == 1


def test_the_log_stays_short_without_snapshots(game, monkeypatch):
    monkeypatch.setattr("tickwright_server.saves.database.LOG_LIMIT_BYTES", 2**16)
    for _ in range(200):
        game.play(1, [PUSH])
        take(game.committed)
        time.sleep(0.001)
    assert game.save.path.with_name("game.save-wal").stat().st_size < 2**20
    assert_closes_whole(game)
