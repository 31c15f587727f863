import random

import pytest

from tests.saves.recording import PUSH, Recording, run_sql
from tests.support.walkers import Walkers
from tickwright.replay import Replay


@pytest.fixture
def game(tmp_path):
    game = Recording(tmp_path / "game.save").play_at_random(210)
    game.save.close()
    return game


def shown(replay):
    return replay.simulation.hash(), replay.commands


def test_seeking_either_way_shows_what_the_game_showed_at_that_tick(game):
    ticks = list(game.seen)
    with Replay(game.save.path, Walkers()) as replay:
        assert (replay.tick, replay.first_tick, replay.last_tick) == (0, 0, game.tick)
        for tick in ticks + random.Random(1).sample(ticks, 60):
            replay.seek(tick)
            assert replay.advance()
            assert (replay.tick, shown(replay)) == (tick, game.seen[tick])
        assert replay.faithful
        assert not replay.findings


def test_it_works_in_slices_and_may_be_stopped_after_any(game):
    with Replay(game.save.path, Walkers()) as replay:
        while replay.tick < 100:
            before = replay.tick
            replay.seek(110)
            replay.advance(0)
            assert replay.tick - before <= 1
            if replay.tick in game.seen:
                replay.seek(replay.tick)
                replay.advance()
                assert shown(replay) == game.seen[replay.tick]


def test_a_far_seek_starts_from_the_nearest_snapshot(game):
    simulation, steps = Walkers(), []
    simulation.systems.add("count", lambda: steps.append(1))
    with Replay(game.save.path, simulation) as replay:
        replay.seek(10**9)
        replay.advance()
    assert shown(replay) == game.seen[game.tick]
    assert 0 < len(steps) <= 10 * 15 < game.tick


def test_verifying_runs_every_tick(game):
    with Replay(game.save.path, Walkers(), game.tick) as replay:
        verification = replay.verify()
        assert shown(replay) == game.seen[game.tick]
    assert (verification.verified_ticks, verification.unverifiable_ticks, verification.findings) == (game.tick, 0, [])


def test_verifying_names_the_tick_and_field_where_the_game_left_its_rules_and_goes_on(tmp_path):
    game = Recording(tmp_path / "game.save")
    game.play(10)
    game.simulation.walkers["pushes"][3] += 1
    game.play(10, snapshot=True)
    game.play(30, [PUSH])
    game.save.close()
    with Replay(game.save.path, Walkers(), game.tick) as replay:
        verification = replay.verify()
    tick, field = verification.findings
    assert (tick.kind, tick.tick) == ("desync", 11)
    assert "table walkers, entity 3, field pushes: expected 1, found 0" in field.text
    assert verification.verified_ticks == 40


def test_a_damaged_snapshot_is_reported_and_played_around(game):
    run_sql(game.save.path, "UPDATE pieces SET data = zeroblob(9) WHERE snapshot = (SELECT max(id) FROM snapshots)")
    with Replay(game.save.path, Walkers(), game.tick) as replay:
        verification = replay.verify()
        assert shown(replay) == game.seen[game.tick]
    assert [finding.kind for finding in replay.findings] == ["damage"]
    assert (verification.findings, verification.verified_ticks) == (list(replay.findings), game.tick)
