"""Saves from released versions must open for good. make_fixture.py made them."""

import json
import shutil

import pytest

from tests.fixtures.frozen import Jars
from tests.saves.make_fixture import FIXTURES
from tests.saves.recording import Recording, run_sql
from tickwright.loading import SimulationFactory
from tickwright.replay import Replay
from tickwright_server.saves.command_log import logged_commands
from tickwright_server.saves.connections import reading
from tickwright_server.saves.minutes import read_minutes


def copied(fixture, folder):
    return shutil.copy(fixture, folder), json.loads(fixture.with_suffix(".json").read_text())


def test_format_1_verifies_resumes_and_goes_on(tmp_path):
    path, expected = copied(FIXTURES / "format-1.save", tmp_path)
    assert run_sql(path, "PRAGMA user_version") == [(1,)]
    with Replay(path, Jars(), expected["tick"]) as replay:
        verification = replay.verify()
    assert (verification.verified_ticks, verification.findings) == (expected["tick"], [])
    game = Recording(path, Jars())
    assert (game.simulation.hash(), game.game.commands) == (expected["hash"], expected["commands"])
    assert (game.game.speed, game.game.paused) == (2, True)
    assert [(player.name, player.last_number) for player in game.save.saved.players] == [("Ada", 30)]
    game.play_at_random(30).save.close()


def test_format_2_keeps_its_times_words_minutes_bans_and_rewinds(tmp_path):
    path, expected = copied(FIXTURES / "format-2.save", tmp_path)
    assert run_sql(path, "PRAGMA user_version") == [(2,)]
    game = Recording(path, Jars())
    assert (game.simulation.hash(), game.game.rewinds.count) == (expected["hash"], 1)
    assert [ban.name for ban in game.game.bans] == ["Eve"]
    game.save.close()
    with reading(game.save.path) as connection:
        commands, (*played, spiky) = list(logged_commands(connection)), read_minutes(connection)
    assert len(commands) == expected["commands"]
    assert all((one.name, one.description) == ("Ada", f"ordered {one.command['type']}") for one in commands)
    assert played[-1].stopped and 0 <= commands[0].unix - played[0].start_ms / 1000 < 5
    assert (spiky.troubles[0].where, list(spiky.slow_ticks[0].parts_us)) == ("paths", ["paths"])


@pytest.mark.parametrize("name", sorted(fixture.name for fixture in FIXTURES.glob("*.save")))
def test_every_released_save_opens_whole_under_todays_rules(name, tmp_path):
    rules = SimulationFactory() if name.startswith("colony") else Jars
    path, expected = copied(FIXTURES / name, tmp_path)
    game = Recording(path, rules())
    found = (game.tick, game.game.commands, game.simulation.entity_count())
    assert found == (expected["tick"], expected["commands"], expected["entities"])
    game.play_at_random(20).save.close()
    with Replay(path, rules(), game.tick) as replay:
        verification = replay.verify()
    assert not verification.findings
    assert (verification.verified_ticks, verification.unverifiable_ticks) == (game.tick, 0)
