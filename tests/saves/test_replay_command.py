import json

import pytest
from click.testing import CliRunner

from tests.saves.recording import PUSH, Recording, files_in
from tests.support.processes import WALKERS
from tickwright.cli import main


@pytest.fixture
def game(tmp_path):
    game = Recording(tmp_path / "game.save")
    game.play(10, [PUSH], snapshot=True)
    game.play(0, [PUSH])
    game.play(10, [PUSH])
    return game


def replay(game, *arguments, rules=WALKERS):
    return CliRunner().invoke(main, ["replay", str(game.save.path), *rules, *map(str, arguments)])


@pytest.mark.parametrize(("arguments", "tick"), [([], 20), (["--to", 10], 10), (["--to", 0, "--verify"], 0)])
def test_it_prints_the_tick_the_hash_and_the_commands(game, arguments, tick):
    game.save.close()
    before = files_in(game.save.path.parent)
    result = json.loads(replay(game, *arguments, "--json").stdout)
    assert (result["tick"], (result["hash"], result["commands"])) == (tick, game.seen[tick])
    assert result["hash"] in replay(game, *arguments).stdout
    assert files_in(game.save.path.parent) == before


@pytest.mark.parametrize("arguments", [["--to", 21], ["--to", -1], ["--profile", 0], ["--profile", 21]])
def test_a_tick_outside_the_history_is_refused(game, arguments):
    result = replay(game, *arguments)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "runs from tick 0 to 20" in result.stderr


def test_another_simulation_is_refused(game):
    result = replay(game, "--verify", rules=["--simulation", "tests.fixtures.frozen:Jars"])
    assert result.exit_code == 1
    assert "runs the simulation 'Walkers'" in result.stderr


def test_verifying_fails_on_a_desync_that_seeking_would_pass_by(game):
    game.simulation.walkers["pushes"][3] += 1
    game.play(5, snapshot=True)
    assert replay(game).exit_code == 0
    result = replay(game, "--verify")
    assert result.exit_code == 1
    assert "Tick 21 has the hash" in result.stderr
    assert "table walkers, entity 3, field pushes" in result.stderr


def test_profiling_runs_the_one_step_with_its_commands(game, tmp_path):
    for tick, pushes in ((11, 1), (12, 0)):
        result = json.loads(replay(game, "--profile", tick, "--json").stdout)
        calls = {row["name"]: row["calls"] for row in result["rows"]}
        assert (result["tick"], calls["walk"], calls.get("push", 0)) == (tick, 1, pushes)
    printed = replay(game, "--profile", 11, "--out", tmp_path / "tick.json").stdout
    assert "walk" in printed and "total" in printed and "median" not in printed
    assert json.loads((tmp_path / "tick.json").read_text())["ticks"] == 1
    for part in ("", "-wal"):
        assert replay(game, "--profile", 11, "--out", f"{game.save.path}{part}").exit_code == 2


def test_a_tick_may_be_written_as_the_pages_show_it(game):
    game.play(1490)
    assert json.loads(replay(game, "--profile", "1,501", "--to", "1,502", "--json").stdout)["tick"] == 1502
    for text in ("1,5", "1.501", "soon"):
        assert "is not a tick" in replay(game, "--profile", text).stderr


def test_a_trace_needs_a_tick_and_a_place_of_its_own(game, tmp_path):
    for arguments, problem in (
        (["--trace", tmp_path / "t.json"], "--trace needs --profile"),
        (["--profile", 11, "--trace", game.save.path], "would overwrite the save"),
        (["--profile", 11, "--trace", tmp_path / "missing/t.json"], "there is no folder"),
        (["--profile", 11, "--trace", tmp_path / "t.json", "--out", tmp_path / "t.json"], "a file each"),
        (["--profile", 11, "--took", "nan"], "number of milliseconds"),
    ):
        assert problem in replay(game, *arguments).stderr


@pytest.mark.parametrize("tick", [0, 7, 10, 15, 20])
def test_a_branch_verifies_and_goes_on_from_its_tick_as_another_world(game, tmp_path, tick):
    game.save.close()
    before = game.save.path.read_bytes()
    shown = json.loads(replay(game, "--to", tick, "--save-as", tmp_path / "branch.save", "--json").stdout)
    branch = Recording(tmp_path / "branch.save")
    assert (branch.tick, branch.simulation.hash(), branch.game.commands) == (tick, shown["hash"], shown["commands"])
    assert branch.game.world != game.game.world
    branch.play(5, [PUSH])
    verified = json.loads(replay(branch, "--verify", "--json").stdout)
    assert (verified["verified_ticks"], verified["problems"]) == (tick + 5, [])
    assert game.save.path.read_bytes() == before


def test_a_branch_overwrites_nothing_and_stays_within_the_history(game, tmp_path):
    game.save.close()
    (tmp_path / "taken.save").write_text("somebody's")
    before = files_in(tmp_path)
    for name, tick, problem in (
        ("taken.save", 5, "exists already"),
        ("game.save", 5, "exists already"),
        ("missing/new.save", 5, "there is no folder"),
        ("new.save", 21, "runs from tick 0 to 20"),
    ):
        result = replay(game, "--to", tick, "--save-as", tmp_path / name)
        assert (result.exit_code, problem in result.stderr) == (1, True)
    assert files_in(tmp_path) == before
