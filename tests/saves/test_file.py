import logging
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import msgspec
import pytest

from tests.saves.recording import PUSH, Recording, files_in, reopened, run_sql
from tests.support.walkers import Walkers
from tickwright_proto.errors import SaveError
from tickwright_server.saves import format
from tickwright_server.saves.history import SaveHistory
from tickwright_server.saves.journal import Ban, PlayerRecord
from tickwright_simulation.mods import Mod
from tickwright_simulation.stepper import Stepper


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a game?#%.save"


def test_a_new_save_is_one_file_that_resumes_as_the_same_world(path):
    first = Recording(path)
    first.save.close()
    assert [file.name for file in path.parent.iterdir()] == [path.name]
    second = Recording(path)
    second.save.close()
    assert (first.save.is_new, second.save.is_new) == (True, False)
    assert (second.simulation.hash(), second.save.saved) == (first.simulation.hash(), first.save.saved)


@pytest.mark.parametrize("end", ["close", "abandon"])
def test_it_resumes_at_the_last_commit_without_a_final_snapshot(path, end, caplog):
    for seed in range(4):
        game = Recording(path).play_at_random(60, seed)
        getattr(game.save, end)()
        assert path.with_name(path.name + "-wal").exists() == (end == "abandon")
        assert reopened(path).hash() == game.simulation.hash()
    assert not [record for record in caplog.records if record.levelno > logging.INFO]


def test_commands_and_snapshots_that_share_a_paused_tick_apply_once(path):
    game = Recording(path)
    game.play(5)
    for snapshot in (True, False, True, False, False):
        game.play(0, [PUSH], snapshot=snapshot)
    game.save.abandon()
    resumed = reopened(path)
    assert (resumed.state.tick, resumed.walkers["pushes"][1]) == (5, 5)


def test_a_snapshot_may_be_written_after_later_commits(path):
    game = Recording(path)
    early = game.frame(3, [PUSH], snapshot=True)
    game.save.commit(early)
    game.play(3)
    game.play(3, [PUSH])
    game.save.write_snapshot(early)
    game.save.abandon()
    assert reopened(path).hash() == game.simulation.hash()


def test_a_crash_between_the_pieces_of_a_snapshot_loses_nothing(path, monkeypatch):
    monkeypatch.setattr("tickwright_server.saves.store.PIECE_BYTES", 100)
    game = Recording(path)
    commit = game.frame(50, [PUSH], snapshot=True)
    game.save.commit(commit)
    assert not game.save.write_piece(game.save.compress(commit))
    game.save.abandon()
    again = Recording(path)
    assert again.simulation.hash() == game.simulation.hash()
    again.play(1, snapshot=True)
    again.save.close()
    assert run_sql(path, "SELECT * FROM pieces WHERE snapshot NOT IN (SELECT id FROM snapshots)") == []


def test_the_game_and_its_players_come_back(path):
    game = Recording(path)
    ann, bob = PlayerRecord(1, "Ann", "aa", 4, ((3, "No."),)), PlayerRecord(2, "Bob", "bb")
    game.play(1, players=(ann, bob))
    game.game = msgspec.structs.replace(game.game, speed=3, paused=True, bans=(Ban("Bob", "bb"),))
    game.play(0, forgotten_players=(2,))
    game.save.abandon()
    again = Recording(path)
    again.save.close()
    assert (again.save.saved.game, again.save.saved.players) == (game.game, (ann,))


def test_a_tick_costs_the_journal_little_more_than_its_hash(path):
    game = Recording(path)
    game.save.close()
    empty_bytes = path.stat().st_size
    game = Recording(path)
    for _ in range(1000):
        game.play(15)
    game.play(1000)
    game.save.close()
    assert (path.stat().st_size - empty_bytes) / game.tick < 5
    assert reopened(path).hash() == game.simulation.hash()


def test_resuming_leaves_the_probe_to_the_game(path):
    Recording(path).play_at_random(10).save.close()
    stepper = Stepper(Walkers())
    reopened(path, stepper.simulation)
    stepper.step()
    assert stepper.take_figures()["steps"] == 1


@pytest.mark.skipif(sys.platform == "darwin", reason="syncs by another call")
def test_a_sync_flushes_the_log_and_a_fold_puts_commits_in_the_file(path, monkeypatch):
    game, synced = Recording(path, durable=True), []
    monkeypatch.setattr("os.fsync", lambda file: synced.append(str(file.name)))
    game.play(5)
    game.save.sync()
    assert synced == [f"{path}-wal"]
    game.save.fold()
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as without_log:
        assert without_log.execute("SELECT count(*) FROM journal").fetchone() == (1,)
    game.save.close()


def test_a_crashed_game_resumes_though_there_is_no_room_for_a_snapshot(path, monkeypatch):
    def full(*_):
        raise sqlite3.OperationalError("database or disk is full")

    game = Recording(path).play_at_random(10)
    game.save.abandon()
    monkeypatch.setattr("tickwright_server.saves.store.Store.write_piece", full)
    assert reopened(path).hash() == game.simulation.hash()


def test_two_servers_cannot_share_a_save_even_by_another_name(path):
    game = Recording(path)
    link = path.with_name("link.save")
    link.symlink_to(path)
    for name in (path, link):
        with pytest.raises(SaveError, match="in use by another server"):
            reopened(name)
    script = "import sys; from tests.saves.recording import reopened; reopened(sys.argv[1])"
    other = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
    assert "in use by another server" in other.stderr
    game.play(5)
    game.save.close()
    assert reopened(link).state.tick == 5


@pytest.mark.parametrize("has_save", [False, True])
def test_what_a_kill_during_creation_or_copying_leaves_is_removed_by_the_next_start(path, has_save):
    if has_save:
        reopened(path)
    for suffix, content in {"": b"SQLite form", "-wal": b"half"}.items():
        path.with_name(f".{path.name}.tickwright-draft{suffix}").write_bytes(content)
    path.with_name(f"{path.name}-lock").touch()
    reopened(path)
    assert [file.name for file in path.parent.iterdir()] == [path.name]


@pytest.mark.parametrize(
    "leave",
    [lambda log: b"", lambda log: log[:32], lambda log: log[:100], lambda log: log[:20] + bytes(12) + log[32:]],
    ids=["nothing", "its header", "part of a page", "a torn header"],
)
def test_a_crash_as_the_log_begins_anew_resumes_from_the_last_fold(path, leave):
    game, log = Recording(path).play_at_random(10), path.with_name(path.name + "-wal")
    game.save.fold()
    synced = game.tick, game.simulation.hash()
    game.play(5)
    game.save.abandon()
    log.write_bytes(leave(log.read_bytes()))
    with SaveHistory(path) as history:
        assert (history.last_tick, reopened(path).hash()) == synced


def test_the_log_of_a_missing_save_is_kept_apart_from_the_new_world(path, caplog):
    game, moved = Recording(path).play_at_random(30), path.with_name("moved.save")
    game.save.abandon()
    path.rename(moved)
    reopened(path)
    assert reopened(path).state.tick == 0
    kept = path.with_name(path.name + ".orphaned1-wal")
    assert str(kept) in caplog.text
    kept.rename(path.with_name("moved.save-wal"))
    assert reopened(moved).hash() == game.simulation.hash()


class Other(Walkers):
    pass


class Newer(Walkers):
    name = "Walkers"
    version = 2


def modded(folder):
    simulation = Walkers()
    simulation.install(Mod("extra", "1", lambda _: None, folder))
    return simulation


def saved_then(statement):
    return lambda path: (reopened(path), run_sql(path, statement))


REFUSED = {
    "empty": (lambda path: path.write_bytes(b""), "not a Tickwright save"),
    "text": (lambda path: path.write_text("Dear diary\n" * 100), "not a Tickwright save"),
    "another database": (lambda path: run_sql(path, "CREATE TABLE notes (text)"), "not a Tickwright save"),
    "cut short": (lambda path: (reopened(path), path.write_bytes(path.read_bytes()[:9000])), "or cut short"),
    "newer format": (saved_then("PRAGMA user_version = 3"), "newer version of Tickwright"),
    "a trigger": (saved_then("CREATE TRIGGER t AFTER INSERT ON game BEGIN SELECT 1; END"), "tables aren't"),
    "no snapshot": (saved_then("DELETE FROM pieces"), "no intact snapshot"),
    "no game": (saved_then("UPDATE game SET checksum = 0"), "record of the game"),
    "another simulation": (lambda path: reopened(path, Other()), "runs the simulation 'Other'"),
    "newer rules": (lambda path: reopened(path, Newer()), "version 2 of the rules"),
    "a missing mod": (lambda path: reopened(path, modded(path.parent)), "the mod 'extra'"),
    "crashed, of another simulation": (
        lambda path: Recording(path, Other()).play_at_random(30).save.abandon(),
        "runs the simulation 'Other'",
    ),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_file_that_does_not_fit_is_refused_and_left_untouched(path, case):
    make, reason = REFUSED[case]
    make(path)
    before = files_in(path.parent)
    with pytest.raises(SaveError, match=reason):
        reopened(path)
    assert files_in(path.parent) == before
    assert len(list(path.parent.iterdir())) == len(before)


def test_a_folder_or_a_missing_folder_is_refused(tmp_path):
    with pytest.raises(SaveError, match="not a file"):
        reopened(tmp_path)
    with pytest.raises(SaveError, match="no folder"):
        reopened(tmp_path / "unmounted" / "game.save")


def test_a_save_that_may_not_be_written_is_refused_by_its_own_name(path, monkeypatch):
    reopened(path)
    for locked in (path, path.parent):
        # Modes alone wouldn't do, since they don't bind root.
        monkeypatch.setattr("os.access", lambda place, _, locked=locked: place != locked)
        with pytest.raises(SaveError) as refusal:
            reopened(path)
        assert str(refusal.value) == f"The save {path} can't be opened: this user may not write to {locked}."


def test_an_older_format_is_migrated_when_served_but_not_when_read(path, monkeypatch):
    game = Recording(path).play_at_random(30)
    game.save.close()
    monkeypatch.setattr(format, "MIGRATIONS", (*format.MIGRATIONS, ("CREATE TABLE notes (text)",)))
    with SaveHistory(path) as history:
        assert history.last_tick == game.tick
    assert run_sql(path, "PRAGMA user_version") == [(2,)]
    assert reopened(path).hash() == reopened(path).hash() == game.simulation.hash()
    assert run_sql(path, "PRAGMA user_version") == [(3,)]


@pytest.mark.parametrize("state", ["closed", "served", "crashed", "crashed and copied"])
def test_history_reads_a_save_in_any_state_without_a_trace(path, state):
    game = Recording(path).play_at_random(40)
    if state != "served":
        game.save.close() if state == "closed" else game.save.abandon()
    if state == "crashed and copied":
        path.with_name(path.name + "-shm").unlink()
    before = files_in(path.parent)
    with SaveHistory(path) as history:
        assert (history.last_tick, history.saved_game().game) == (game.tick, game.game)
    after = files_in(path.parent)
    assert after.keys() == before.keys()
    assert all(after[name] == before[name] for name in before if state != "served" or not name.endswith("-shm"))
    game.save.close()


def test_an_open_history_does_not_keep_a_stopped_save_from_being_complete(path, tmp_path):
    game = Recording(path).play_at_random(10)
    with SaveHistory(path):
        game.play_at_random(10).save.close()
        shutil.copyfile(path, tmp_path / "copy.save")
    assert reopened(tmp_path / "copy.save").hash() == game.simulation.hash()
