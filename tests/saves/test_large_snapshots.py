"""Snapshots that wait on the disk, and folds in steps. The limits are lowered, so that 1 MB counts as large."""

import errno
import shutil
import sqlite3
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.saves.recording import PATIENCE_S, PUSH, Recording, Watched, reopened, take
from tests.support.noisy import noisy
from tests.support.processes import wait_until
from tickwright_server.saves.history import SaveHistory
from tickwright_server.saves.spool import Spool
from tickwright_simulation.state.snapshot import decode_snapshot

NOISE_BYTES = 1_500_000
LOG_BYTES = 300_000
Noisy = noisy(NOISE_BYTES)


@pytest.fixture(autouse=True)
def low_limits(monkeypatch):
    monkeypatch.setattr("tickwright_simulation.state.state.LARGE_STATE_BYTES", 2**20)
    monkeypatch.setattr("tickwright_server.saves.spool.MAX_MEMORY_BYTES", 2**16)
    for module in ("database", "connections"):
        monkeypatch.setattr(f"tickwright_server.saves.{module}.LOG_LIMIT_BYTES", LOG_BYTES)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "saves").mkdir()
    return tmp_path / "saves" / "game.save"


def assert_closes_whole(game):
    game.writer.close(PATIENCE_S)
    assert [file.name for file in game.save.path.parent.iterdir()] == ["game.save"]
    assert reopened(game.save.path, Noisy()).hash() == game.simulation.hash()


def log_bytes(path):
    return path.with_name("game.save-wal").stat().st_size


def fill_up(*arguments, **options):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("disk", ["roomy", "nearly full", "failing", "gone"])
def test_a_snapshot_waits_on_the_disk_if_it_can_and_else_in_memory(tmp_path, monkeypatch, disk):
    simulation = Noisy()
    simulation.new_world()
    if disk == "nearly full":
        monkeypatch.setattr("shutil.disk_usage", lambda folder: SimpleNamespace(free=3 * NOISE_BYTES))
    elif disk == "failing":
        monkeypatch.setattr("tempfile.TemporaryFile", fill_up)
    spool = Spool.compress(simulation.snapshot(), tmp_path / "gone" if disk == "gone" else tmp_path)
    assert spool.is_on_disk == (disk == "roomy")
    assert decode_snapshot(spool.read(0, spool.size_bytes)).hash() == simulation.hash()


@pytest.mark.parametrize("has_autosaved", [False, True])
def test_an_overwritten_save_is_rebuilt_from_the_snapshot_on_the_disk(path, has_autosaved):
    game = Watched(path, Noisy()).start()
    game.play(5, [PUSH], snapshot=has_autosaved)
    take(game.snapshots if has_autosaved else game.committed)
    path.write_bytes(b"")
    path.unlink()
    game.play(5, [PUSH])
    assert_closes_whole(game)


@pytest.mark.parametrize("slow_part", ["sync", "flush_main_file"])
def test_commits_go_on_while_a_fold_waits_for_the_disk_and_the_snapshot_does_not(path, slow_part):
    game = Watched(path, Noisy())
    called, released = game.hold(slow_part)
    game.start().play(5, snapshot=True)
    assert called.wait(PATIENCE_S)
    wait_until(lambda: game.writer._folding.needs_flush)
    for _ in range(3):
        game.play(1, [PUSH])
    assert take(game.committed, 4) == [1, 2, 3, 4]
    assert game.snapshots.empty() and log_bytes(path) < 2 * LOG_BYTES
    released.set()
    assert take(game.snapshots) == [1]
    assert_closes_whole(game)


@pytest.mark.parametrize("is_synced", [True, False])
def test_a_round_does_without_a_sync_only_after_one_and_never_lets_the_log_begin_anew(path, is_synced):
    game, statements = Recording(path, Noisy(), durable=True), []
    connection = game.save._placement.database.connection
    game.play(5, [PUSH], snapshot=True)
    game.save.sync()
    game.save.pin_log()
    if is_synced:
        game.save.sync()
    connection.set_trace_callback(statements.append)
    assert game.save.fold_to_pin()
    assert ("PRAGMA synchronous = OFF" in statements) == is_synced
    assert connection.execute("PRAGMA synchronous").fetchone() == (1,)
    game.play(5, [PUSH])
    assert log_bytes(path) > NOISE_BYTES and path.stat().st_size > 2 * NOISE_BYTES
    game.save.check_place()
    game.save.abandon()
    assert reopened(path, Noisy()).hash() == game.simulation.hash()


def test_the_logs_file_is_used_again_at_its_length_and_still_folded_in_rounds(path):
    game, lengths, rounds = Watched(path, Noisy()), [], []
    fold_to_pin = game.save.fold_to_pin
    game.save.fold_to_pin = lambda: rounds.append(None) or fold_to_pin()
    game.start()
    for _ in range(3):
        rounds.clear()
        game.play(5, snapshot=True)
        take(game.snapshots)
        game.play(1, [PUSH])
        take(game.committed, 2)
        lengths.append(log_bytes(path))
        assert len(rounds) >= NOISE_BYTES // LOG_BYTES
    assert all(4 * LOG_BYTES < length < 8 * LOG_BYTES for length in lengths)
    assert_closes_whole(game)


def test_the_fold_that_commits_must_wait_for_is_put_off_while_the_disk_is_busy(path, monkeypatch):
    monkeypatch.setattr("tickwright_server.saves.folding.QUICK_FLUSH_S", 0)
    monkeypatch.setattr("tickwright_server.saves.folding.BUSY_DISK_PATIENCE_S", 2 * PATIENCE_S)
    game, rounds = Watched(path, Noisy()), threading.Semaphore(0)
    game.save.flush_main_file, (folding, may_fold) = rounds.release, game.hold("fold")
    may_fold.set()
    game.start().play(5, snapshot=True, snapshot_is_urgent=True)
    assert all(rounds.acquire(timeout=PATIENCE_S) for _ in range(20))
    assert not folding.is_set() and game.snapshots.empty()
    monkeypatch.setattr("tickwright_server.saves.folding.BUSY_DISK_PATIENCE_S", 0)
    assert take(game.snapshots) == [1] and folding.is_set()
    assert_closes_whole(game)


def test_a_crash_after_any_step_of_writing_a_snapshot_leaves_a_whole_game(path, tmp_path):
    game, crashes = Watched(path, Noisy()), []

    def copying_after(method):
        def work(*arguments):
            result = method(*arguments)
            crashes.append(tmp_path / f"crash{len(crashes)}")
            crashes[-1].mkdir()
            for name in ("game.save", "game.save-wal"):
                shutil.copy(path.with_name(name), crashes[-1])
            return result

        return work

    for name in ("pin_log", "fold_to_pin", "fold"):
        setattr(game.save, name, copying_after(getattr(game.save, name)))
    game.start().play(5, [PUSH], snapshot=True)
    take(game.snapshots)
    game.writer.close(PATIENCE_S)
    assert len(crashes) >= 6
    assert {reopened(crash / "game.save", Noisy()).hash() for crash in crashes} == {game.simulation.hash()}


@pytest.mark.parametrize("reader_leaves", [True, False])
def test_a_snapshot_waits_for_a_reader_so_that_the_log_stays_short_but_not_for_ever(path, monkeypatch, reader_leaves):
    game, blocked = Watched(path, Noisy()), threading.Semaphore(0)
    fold = game.save.fold_to_pin
    game.save.fold_to_pin = lambda: fold() or bool(blocked.release())
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM game").fetchall()
        game.start().play(5, snapshot=True)
        assert all(blocked.acquire(timeout=PATIENCE_S) for _ in range(2))
        game.play(1, [PUSH])
        assert take(game.committed, 2) == [1, 2]
        assert game.snapshots.empty() and log_bytes(path) < 4 * LOG_BYTES
        if reader_leaves:
            reader.rollback()
        else:
            monkeypatch.setattr("tickwright_server.saves.folding.READER_PATIENCE_S", 0)
        assert take(game.snapshots) == [1]
    assert_closes_whole(game)


@pytest.mark.parametrize("part", ["pin_log", "fold_to_pin", "fold"])
def test_a_step_that_fails_is_tried_again(path, part):
    game = Watched(path, Noisy())
    mended = game.fail(part)
    game.start().play(5, snapshot=True)
    assert take(game.failures) == ["the disk is full"]
    mended.set()
    assert (take(game.failures), take(game.snapshots)) == ([None], [1])
    assert_closes_whole(game)


def test_a_fold_that_keeps_failing_holds_the_game_without_a_break(path):
    game, tries = Watched(path, Noisy()), threading.Semaphore(0)
    mended, fold = game.fail("fold"), game.save.fold
    game.save.fold = lambda *arguments: tries.release() or fold(*arguments)
    game.start().play(5, snapshot=True)
    assert all(tries.acquire(timeout=PATIENCE_S) for _ in range(3))
    assert list(game.failures.queue) == ["the disk is full"]
    mended.set()
    assert take(game.snapshots) == [1]
    assert_closes_whole(game)


def test_commits_that_a_slow_flush_of_the_main_file_keeps_from_their_sync_hold_the_game(path, monkeypatch, caplog):
    monkeypatch.setattr("tickwright_server.saves.writer.MAX_UNSYNCED_S", 0.3)
    monkeypatch.setattr("tickwright_server.saves.writer.PROMISED_SYNC_S", 0.3)
    game = Watched(path, Noisy())
    flushing, may_flush = game.hold("flush_main_file")
    game.start().play(5, snapshot=True)
    assert flushing.wait(PATIENCE_S)
    game.play(1, [PUSH])
    assert take(game.failures) == ["the disk is too slow"]
    may_flush.set()
    assert take(game.snapshots) == [1]
    assert_closes_whole(game)
    assert "a power cut could cost" in caplog.text


def test_an_autosave_waits_for_the_thinning_after_the_last_so_that_the_file_stays_bounded(path):
    game, may_finish = Watched(path, Noisy()), threading.Event()
    game.save.tidy = lambda: not may_finish.wait(0.001)
    game.start().play(5, snapshot=True)
    wait_until(lambda: game.writer._to_write)
    game.play(1, [PUSH])
    assert take(game.committed, 2) == [1, 2]
    assert game.writer._to_write[1].pieces_written == 0
    may_finish.set()
    assert take(game.snapshots) == [1]
    assert_closes_whole(game)


def test_a_file_at_its_limit_keeps_the_room_that_the_next_snapshot_needs(path):
    game = Recording(path, Noisy(), max_bytes=1)
    for _ in range(4):
        game.play(5, snapshot=True)
    game.save.close()
    with SaveHistory(path) as history:
        assert len(history.snapshots) == 2
    assert path.stat().st_size == pytest.approx(3 * NOISE_BYTES, rel=0.05)
