import random

import pytest

from tests.saves.recording import PUSH, Recording, run_sql
from tests.support.walkers import Walkers
from tickwright.replay import Playback


@pytest.fixture
def game(tmp_path):
    game = Recording(tmp_path / "game.save").play_at_random(210)
    game.save.close()
    return game


def shown(playback):
    return playback.simulation.hash(), playback.commands


def test_seeking_either_way_shows_what_the_game_showed_at_that_tick(game):
    ticks = list(game.seen)
    with Playback(game.save.path, Walkers()) as playback:
        assert (playback.tick, playback.first_tick, playback.last_tick) == (0, 0, game.tick)
        for tick in ticks + random.Random(1).sample(ticks, 60):
            playback.seek(tick)
            assert playback.advance()
            assert (playback.tick, shown(playback)) == (tick, game.seen[tick])
        assert playback.faithful
        assert not playback.findings


def test_it_works_in_slices_and_may_be_stopped_after_any(game):
    with Playback(game.save.path, Walkers()) as playback:
        while playback.tick < 100:
            before = playback.tick
            playback.seek(110)
            playback.advance(0)
            assert playback.tick - before <= 1
            if playback.tick in game.seen:
                playback.seek(playback.tick)
                playback.advance()
                assert shown(playback) == game.seen[playback.tick]


def test_a_far_seek_starts_from_the_nearest_snapshot(game):
    simulation, steps = Walkers(), []
    simulation.systems.add("count", lambda: steps.append(1))
    with Playback(game.save.path, simulation) as playback:
        playback.seek(10**9)
        playback.advance()
    assert shown(playback) == game.seen[game.tick]
    assert 0 < len(steps) <= 10 * 15 < game.tick


def test_verifying_runs_every_tick(game):
    with Playback(game.save.path, Walkers(), game.tick) as playback:
        verification = playback.verify()
        assert shown(playback) == game.seen[game.tick]
    assert (verification.verified_ticks, verification.unverifiable_ticks, verification.findings) == (game.tick, 0, [])


def test_verifying_names_the_tick_and_field_where_the_game_left_its_rules_and_goes_on(tmp_path):
    game = Recording(tmp_path / "game.save")
    game.play(10)
    game.simulation.walkers["pushes"][3] += 1
    game.play(10, snapshot=True)
    game.play(30, [PUSH])
    game.save.close()
    with Playback(game.save.path, Walkers(), game.tick) as playback:
        verification = playback.verify()
    tick, field = verification.findings
    assert (tick.kind, tick.tick) == ("desync", 11)
    assert "table walkers, entity 3, field pushes: expected 1, found 0" in field.text
    assert verification.verified_ticks == 40


def test_a_damaged_snapshot_is_reported_and_played_around(game):
    run_sql(game.save.path, "UPDATE pieces SET data = zeroblob(9) WHERE snapshot = (SELECT max(id) FROM snapshots)")
    with Playback(game.save.path, Walkers(), game.tick) as playback:
        verification = playback.verify()
        assert shown(playback) == game.seen[game.tick]
    assert [finding.kind for finding in playback.findings] == ["damage"]
    assert (verification.findings, verification.verified_ticks) == (list(playback.findings), game.tick)
