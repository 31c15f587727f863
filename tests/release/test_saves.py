"""The history in a released version's saves verifies for good."""

import os
import shutil
from contextlib import closing
from pathlib import Path

import pytest

import tickwright_colony
from tests.release.fixtures import GAMES
from tests.saves.recording import Recording
from tests.support.processes import ROOT, Processes
from tickwright.replay import Replay
from tickwright_server.saves.history import SaveHistory
from tickwright_simulation.warmup import warm_up_blocking


def simulation_of(game, folder):
    simulation = game.factory(folder)()
    warm_up_blocking(simulation)
    return simulation


def assert_verifies(path, simulation, last_tick):
    with Replay(path, simulation, 2**62) as replay:
        verification = replay.verify()
        assert (replay.first_tick, replay.tick, replay.faithful) == (0, last_tick, True)
    assert (verification.verified_ticks, verification.unverifiable_ticks) == (last_tick, 0)
    assert verification.findings == []


@pytest.mark.parametrize("game", GAMES, ids=str)
def test_every_tick_verifies(game, tmp_path):
    path, simulation = game.copy_to(tmp_path), simulation_of(game, tmp_path)
    assert_verifies(path, simulation, game.expected["tick"])
    assert simulation.hash() == game.expected["hash"]


@pytest.mark.parametrize("game", GAMES, ids=str)
def test_the_whole_state_has_the_released_hash_along_the_way(game, tmp_path):
    expected, found = game.expected, {}
    with Replay(game.copy_to(tmp_path), simulation_of(game, tmp_path)) as replay:
        for tick in expected["hashes"]:
            replay.seek(int(tick))
            replay.advance()
            assert replay.faithful
            found[tick] = replay.simulation.hash()
        replay.seek(replay.last_tick)
        replay.advance()
        assert (replay.tick, replay.commands) == (expected["tick"], expected["commands"])
    assert found == expected["hashes"]


@pytest.mark.parametrize("game", GAMES, ids=str)
def test_it_resumes_goes_on_and_verifies_again(game, tmp_path):
    path, expected = game.copy_to(tmp_path), game.expected
    resumed = Recording(path, simulation_of(game, tmp_path))
    assert (resumed.tick, resumed.game.commands) == (expected["tick"], expected["commands"])
    assert resumed.simulation.hash() == expected["hash"]
    assert [player.name for player in resumed.save.saved.players] == ["Ada", "Bo", "Cy"]
    resumed.play_at_random(30).save.close()
    assert resumed.tick > expected["tick"] and resumed.game.commands > expected["commands"]
    assert_verifies(path, simulation_of(game, tmp_path), resumed.tick)


@pytest.mark.slow
@pytest.mark.parametrize("game", [game for game in GAMES if game.expected["simulation"] == "colony"], ids=str)
def test_a_comment_in_the_rules_costs_no_history(game, tmp_path):
    path, expected = game.copy_to(tmp_path), game.expected
    colony = tmp_path / "edited" / "tickwright_colony"
    shutil.copytree(Path(tickwright_colony.__file__).parent, colony)
    for file in (colony / "colony.py", tmp_path / "mods" / "cellars" / "__init__.py"):
        with file.open("a") as source:
            source.write("# A comment.\n")
    edited = {"PYTHONPATH": os.pathsep.join([str(colony.parent), str(ROOT)])}

    with Processes(tmp_path) as processes:
        server = processes.serve(*game.flags, "--save", path, "--speed", 4, env=edited)
        server.wait_for(lambda: server.status()["tick"] > expected["tick"] + 100, "the game went on")
        assert server.stop() == 0
        run = processes.run("replay", path, *game.flags, "--verify", "--json", env=edited)
    assert run.returncode == 0, run.stderr
    (end,) = run.json_lines()
    assert (end["verified_ticks"], end["unverifiable_ticks"], end["problems"]) == (end["tick"], 0, [])

    # The edited files were really the ones that ran.
    (tmp_path / "unedited").mkdir()
    game.copy_to(tmp_path / "unedited")
    with closing(SaveHistory(path)) as history:
        assert history.snapshots[-1].rules != game.factory(tmp_path / "unedited")().rules
