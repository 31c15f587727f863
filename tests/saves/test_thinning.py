import itertools

import numpy as np

from tests.saves.recording import PUSH, Recording, reopened
from tests.support.walkers import Walkers
from tickwright import GameSettings
from tickwright.replay import Replay
from tickwright.testing import Sandbox
from tickwright_proto.messages import Frame
from tickwright_server.saves.format import StoredSnapshot
from tickwright_server.saves.history import SaveHistory
from tickwright_server.saves.journal import Commit
from tickwright_server.saves.thinning import DENSE_GAP_TICKS, next_to_drop

MINUTE_TICKS = 60 * 900
KB = 2**10


def thinned(count, ticks_apart, origins=(0,), seconds_apart=60, size_bytes=1):
    snapshots = []
    for number in range(count):
        place = (number, number * ticks_apart, number, 0)
        snapshots.append(StoredSnapshot(*place, None, number in origins, size_bytes, number * seconds_apart))
        while dropped := next_to_drop(snapshots, 0, 2**30):
            snapshots.remove(dropped)
    return snapshots


def test_a_week_of_autosaves_thins_to_a_few_dozen_that_are_dense_near_the_end():
    count = 7 * 24 * 60
    snapshots = thinned(count, MINUTE_TICKS, origins=(0, 777))
    numbers = [stored.number for stored in snapshots]
    assert len(numbers) < 80
    assert {0, 777, count - 3, count - 2, count - 1} <= set(numbers)
    assert all(later - earlier <= max(1, (count - later) / 4) for earlier, later in itertools.pairwise(numbers))


def test_the_last_half_hour_stays_dense_as_far_as_an_eighth_of_the_save_allows():
    def dense_minutes(size_bytes):
        ticks = [stored.tick for stored in thinned(600, DENSE_GAP_TICKS, seconds_apart=15, size_bytes=size_bytes)]
        last_gap = max(later for earlier, later in itertools.pairwise(ticks) if later - earlier > DENSE_GAP_TICKS)
        return (ticks[-1] - last_gap) / DENSE_GAP_TICKS / 4

    assert (dense_minutes(1), dense_minutes(2**30 // 8 // 40)) == (30, 10)


def test_a_fast_game_is_saved_by_its_ticks():
    with Sandbox(Walkers, settings=GameSettings(speed=4)) as sandbox:
        sandbox.run(30)
        with SaveHistory(sandbox.server.save_path) as history:
            gaps = [later.tick - earlier.tick for earlier, later in itertools.pairwise(history.snapshots)]
    assert len(gaps) == 2 and all(DENSE_GAP_TICKS <= gap < DENSE_GAP_TICKS + 900 for gap in gaps)


def test_autosaves_of_a_paused_game_do_not_pile_up():
    assert [stored.number for stored in thinned(100, 0)] == [0, 97, 98, 99]


def heavy_walkers():
    """Its snapshots take about 16 KB."""
    simulation = Walkers()
    simulation.state.add_table("noise", 16 * KB, {"byte": "uint8"}, map_sized=True)
    simulation.state["noise"]["byte"] = np.random.default_rng(0).integers(0, 256, 16 * KB)
    return simulation


def test_the_oldest_history_goes_to_keep_the_file_under_its_limit_and_the_rest_verifies(tmp_path):
    path = tmp_path / "game.save"
    game = Recording(path, heavy_walkers(), max_bytes=200 * KB)
    for _ in range(100):
        game.play(40, [PUSH], snapshot=True)
        game.save.sync()
        assert path.stat().st_size <= 200 * KB
    game.save.close()
    with Replay(path, heavy_walkers(), game.tick) as replay:
        verification = replay.verify()
    assert replay.first_tick > 0
    assert (verification.findings, verification.verified_ticks) == ([], game.tick - replay.first_tick)
    assert (replay.simulation.hash(), replay.commands) == game.seen[game.tick]


def test_the_journal_of_hours_at_full_speed_is_bounded_too(tmp_path):
    path = tmp_path / "game.save"
    game = Recording(path, max_bytes=1024 * KB)
    for minute in range(120):
        frame = Frame(minute, game.tick, 900, [], bytes(4 * MINUTE_TICKS))
        game.simulation.state.tick = frame.end_tick
        commit = Commit(minute, (frame,), game.game, (), snapshot=game.simulation.snapshot())
        game.save.commit(commit)
        game.save.write_snapshot(commit)
    game.save.close()
    assert path.stat().st_size <= 1024 * KB
    assert reopened(path).state.tick == 120 * MINUTE_TICKS


def test_a_lowered_limit_shrinks_the_file_but_two_snapshots_always_stay(tmp_path):
    path = tmp_path / "game.save"
    Recording(path, heavy_walkers()).play_at_random(40, snapshot_every=2).save.close()
    before_bytes = path.stat().st_size
    game = Recording(path, heavy_walkers(), max_bytes=1)
    game.play(1, snapshot=True)
    game.save.close()
    assert path.stat().st_size < before_bytes / 3
    with SaveHistory(path) as history:
        assert len(history.snapshots) == 2
