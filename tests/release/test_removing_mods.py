"""A released save doesn't record whose its kinds are, and can lose a mod all the same."""

import dataclasses

import pytest

from tests.colony.invariants import check_world
from tests.release.fixtures import GAMES
from tests.saves.recording import Recording
from tickwright_simulation.warmup import warm_up_blocking

MODDED = next(game for game in GAMES if game.save.stem == "modded")


@pytest.mark.parametrize(("removed", "kept"), [("cellars", "inspections"), ("inspections", "cellars")])
def test_either_mod_can_go_and_the_game_goes_on(tmp_path, caplog, removed, kept):
    path = MODDED.copy_to(tmp_path)
    colony = dataclasses.replace(MODDED.factory(tmp_path), mods=(f"mods/{kept}",), removed_mods=(removed,))()
    warm_up_blocking(colony)
    resumed = Recording(path, colony)
    check_world(colony)
    assert resumed.tick == MODDED.expected["tick"]
    assert f"the table {removed!r}" in caplog.text and kept in colony.state
    assert ("of a kind whose name the world didn't record" in caplog.text) == (removed == "cellars")
    resumed.play_at_random(60).save.close()
    check_world(colony)
