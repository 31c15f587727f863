"""`tickwright backup`: in this process for its rules, and as real processes for servers, other users and kills."""

import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.saves.make_fixture import FIXTURES
from tests.saves.recording import Recording, files_in, reopened, run_sql
from tests.support.processes import WALKERS, Processes, wait_until
from tests.support.walkers import Walkers
from tickwright.cli import main
from tickwright.replay import Replay
from tickwright_proto.errors import SaveError
from tickwright_server.saves.backup import back_up

NOBODY = 65534


@pytest.fixture
def game(tmp_path):
    (tmp_path / "data").mkdir()
    game = Recording(tmp_path / "data" / "town.save").play_at_random(60)
    yield game
    game.save.close()


@pytest.fixture
def target(tmp_path):
    (tmp_path / "backups").mkdir()
    return tmp_path / "backups" / "copy.save"


@pytest.fixture(autouse=True)
def _signals_left_alone(monkeypatch):
    monkeypatch.setattr("tickwright.cli.backup.unwind_on_sigterm", lambda: None)


def backup(*arguments):
    return CliRunner().invoke(main, ["backup", *map(str, arguments)])


def verified(path):
    with Replay(path, Walkers(), 2**62) as replay:
        verification = replay.verify()
        assert (verification.findings, verification.verified_ticks) == ([], replay.tick)
        return replay.tick, replay.simulation.hash()


@pytest.mark.parametrize("state", ["served", "close", "abandon"])
def test_the_copy_is_one_whole_file_and_the_save_is_untouched(game, target, state):
    if state != "served":
        getattr(game.save, state)()
    before = {name: data for name, data in files_in(game.save.path.parent).items() if not name.endswith("-shm")}
    result = json.loads(backup(game.save.path, target, "--json").stdout)
    assert (result["last_tick"], result["commands"], result["problems"]) == (game.tick, game.game.commands, [])
    assert before.items() <= files_in(game.save.path.parent).items()
    assert list(target.parent.iterdir()) == [target]
    assert verified(target) == (game.tick, game.simulation.hash())
    assert reopened(target).hash() == game.simulation.hash()


def test_a_released_save_keeps_its_format(target):
    assert backup(FIXTURES / "format-1.save", target).exit_code == 0
    assert run_sql(target, "PRAGMA user_version") == [(1,)]


def test_a_dash_writes_the_copy_to_the_output(game, target):
    result = backup(game.save.path, "-")
    target.write_bytes(result.stdout_bytes)
    assert verified(target) == (game.tick, game.simulation.hash())
    assert f"ticks 0 to {game.tick}" in result.stderr


def test_a_file_is_replaced_only_with_force_and_only_by_a_good_copy(game, target):
    target.write_text("notes")
    assert "exists already" in backup(game.save.path, target).stderr
    assert "not a Tickwright save" in backup(__file__, target, "--force").stderr
    assert "no save at" in backup("missing.save", target, "--force").stderr
    assert files_in(target.parent) == {target.name: b"notes"}
    assert backup(game.save.path, target, "--force").exit_code == 0
    assert verified(target)[0] == game.tick


def test_force_replaces_neither_the_save_nor_a_served_or_crashed_game(game, target):
    path, other = game.save.path, Recording(target).play_at_random(5, seed=1)
    link = target.with_name("link")
    link.symlink_to(path)
    refusals = {
        path: "the save itself",
        link: "the save itself",
        f"{path}-wal": "one of its files",
        target: "in use by a server",
        target.parent: "is not a file",
        target.parent / "no" / "copy": "there is no folder",
    }
    for name, words in refusals.items():
        result = backup(path, name, "--force")
        assert (result.exit_code, words in result.stderr) == (1, True), result.stderr
    other.save.abandon()
    assert "latest part of another game" in backup(path, target, "--force").stderr
    assert verified(target) == (other.tick, other.simulation.hash())


def test_damage_is_named_and_a_save_that_cannot_resume_gives_no_backup(game, target):
    game.save.close()
    run_sql(game.save.path, "UPDATE pieces SET data = x'00' WHERE snapshot = 1")
    run_sql(game.save.path, "UPDATE journal SET checksum = 1 WHERE id = 3")
    problems = back_up(game.save.path, target).problems
    assert problems == ["The snapshot of tick 0 is damaged.", "The journal is damaged in 1 of its entries."]
    run_sql(game.save.path, "UPDATE pieces SET data = x'00'")
    with pytest.raises(SaveError, match="no intact snapshot"):
        back_up(game.save.path, target, overwrite=True)
    assert reopened(target).hash() == game.simulation.hash()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such permissions.")
def test_a_served_save_is_copied_from_a_folder_that_may_only_be_read():
    """As from a volume that a second container has mounted read-only. Root may write anywhere, so it gives that up."""
    script = (
        "import os, sys; from pathlib import Path; from tickwright_server.saves.backup import back_up\n"
        f"if os.geteuid() == 0: os.setgroups([]); os.setgid({NOBODY}); os.setuid({NOBODY})\n"
        "print(back_up(Path(sys.argv[1]), Path(sys.argv[2])).last_tick)"
    )
    with tempfile.TemporaryDirectory() as data, tempfile.TemporaryDirectory() as backups, Processes(data) as processes:
        server = processes.serve(*WALKERS)
        wait_until(lambda: server.status()["tick"] > 60)
        Path(backups).chmod(0o777)
        Path(data).chmod(0o555)
        for suffix in ("", "-wal", "-shm", "-lock"):
            Path(f"{data}/tickwright.save{suffix}").chmod(0o444)
        arguments = [sys.executable, "-c", script, f"{data}/tickwright.save", f"{backups}/copy"]
        result = subprocess.run(arguments, capture_output=True, text=True, check=False)
        Path(data).chmod(0o755)
        assert result.returncode == 0, result.stderr
        assert verified(f"{backups}/copy")[0] == int(result.stdout) > 30


@pytest.mark.slow
def test_killing_a_backup_never_leaves_half_a_file_and_never_harms_the_served_game(game, target, tmp_path):
    game.save.close()
    # Free pages are copied too, which makes the copying last long enough to be hit.
    run_sql(game.save.path, "INSERT INTO journal VALUES (-1, zeroblob(30000000), 0)")
    run_sql(game.save.path, "DELETE FROM journal WHERE id = -1")
    draft, chooser, cut_short = target.with_name(f".{target.name}.tickwright-draft"), random.Random(1), 0
    with Processes(tmp_path) as processes:
        server = processes.serve(*WALKERS, "--save", game.save.path, "--speed", 4)
        for attempt in range(6):
            if attempt == 3:
                assert processes.run("backup", game.save.path, target, "--force").returncode == 0
                assert list(target.parent.iterdir()) == [target]
            draft.unlink(missing_ok=True)
            process = processes.start("backup", game.save.path, target, "--force")
            while not draft.exists() and process.returncode is None:
                time.sleep(0.001)
            time.sleep(chooser.choice([0, 0.01, 0.03]) * (attempt % 3))
            process.kill()
            cut_short += draft.exists()
            assert target.exists() or attempt < 3
            if target.exists():
                assert verified(target)[0] >= game.tick
        assert cut_short
        assert server.stop() == 0
    assert verified(game.save.path)[0] > game.tick
