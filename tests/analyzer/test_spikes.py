import random

import pytest

from tickwright_profiler.analyzer.spikes import SpikeWatch
from tickwright_profiler.stream.batches import Batch
from tickwright_proto.record import Figures, ProfilerTickData

MS = 1_000_000


class Game:
    """Feeds a watch the records of a game at 60 ticks a second."""

    def __init__(self):
        self.watch = SpikeWatch()
        self.tick = 0

    def play(self, ticks=1, *, jobs_ms=0.2, paths_ms=0.1, ends_frame=True, **keys):
        for _ in range(ticks):
            self.tick += 1
            parts = {"time.jobs": int(jobs_ms * MS), "time.paths": int(paths_ms * MS)}
            figures = Figures(parts, ticks=1, tickDuration=sum(parts.values()), simulationTick=self.tick, **keys)
            if ends_frame:
                rates = {"targetTickRate": 60, "pacedTickRate": 60}
                figures.update({"frames": 1, "frameInterval": 16 * MS, **rates, **keys})
            self.watch.add(ProfilerTickData.seal(self.tick, figures))
        return self.watch.verdict()


def test_a_light_game_has_no_trouble():
    assert SpikeWatch().verdict().trouble == "none"
    assert Game().play(500).text.startswith("No lag: 60 ticks a second need 2% of a core")


def test_a_spike_is_kept_with_its_tick_its_parts_and_its_frames_collection_and_save():
    game = Game()
    game.play(100)
    game.play(paths_ms=40, ends_frame=False)
    game.play(gcDuration=2 * MS, saveDuration=3 * MS)
    verdict = game.play(100)
    worst = game.watch.spikes()[0]
    assert (worst.tick, worst.duration_ms, worst.gc_ms, worst.save_ms) == (101, 40.2, 2, 3)
    assert list(worst.parts_ms.items()) == [("paths", 40), ("jobs", 0.2)]
    assert (verdict.trouble, verdict.where) == ("spikes", "paths")
    assert "tick 101 took 40 ms" in verdict.text


def test_ticks_that_are_all_slow_are_steady_load():
    verdict = Game().play(300, jobs_ms=20, paths_ms=5)
    assert (verdict.trouble, verdict.where) == ("steady", "jobs")
    assert "150% of a core" in verdict.text
    assert "80% of it is in jobs" in verdict.text


def test_sending_can_be_the_steady_load():
    verdict = Game().play(300, sendDuration=14 * MS)
    assert (verdict.trouble, verdict.where) == ("steady", "sending")


def test_a_collection_inside_a_tick_takes_the_blame_from_the_system_it_interrupted():
    game = Game()
    game.play(100)
    assert game.play(jobs_ms=50, gcDuration=48 * MS).where == "garbage collection"


def test_a_save_between_ticks_is_a_spike():
    game = Game()
    game.play(100)
    assert "saving held the game for 30 ms at tick 101" in game.play(saveDuration=30 * MS).text


def test_a_frame_that_is_late_through_no_work_of_the_games_is_a_spike():
    game = Game()
    game.play(100)
    game.play(jobs_ms=15, frameDuration=60 * MS)
    assert game.play(frameInterval=77 * MS).trouble == "none"
    assert "other work on the machine held the game for 283 ms" in game.play(frameInterval=300 * MS).text


def test_like_hold_ups_in_many_places_point_to_the_machine_but_hide_no_longer_one():
    game = Game()
    for trouble in ({"jobs_ms": 30}, {"paths_ms": 40}, {"sendDuration": 25 * MS}, {"saveDuration": 35 * MS}):
        game.play(20)
        verdict = game.play(**trouble)
    assert verdict.where == "other work on the machine" and "4 hold-ups of up to 40 ms" in verdict.text
    assert game.play(paths_ms=400).where == "paths"


def test_the_analyzer_owns_up_to_a_hold_up_but_hides_no_other():
    game = Game()
    game.play(100)
    game.watch.held_by_analyzer(280 * MS)
    assert "the analyzer held the game for 280 ms at tick 101" in game.play(frameInterval=300 * MS).text
    assert game.play(paths_ms=40).where == "paths"


def test_slowing_down_for_a_player_is_named_as_the_cause():
    assert Game().play(100, pacedTickRate=42).text.startswith("The game is slowed to 42 ticks a second for a player")


def test_a_server_that_misses_even_the_slowed_rate_gives_only_its_real_one():
    text = Game().play(100, jobs_ms=48, pacedTickRate=42, frameInterval=50 * MS).text
    assert "runs at 20 ticks a second. The game also waits for a player" in text and "42" not in text


def test_a_spike_outlasts_a_pause_but_not_a_minute_of_play():
    game = Game()
    game.play(100)
    game.play(paths_ms=40)
    for _ in range(5000):
        game.watch.add(ProfilerTickData.seal(0, Figures(frames=1, paused=1, frameInterval=16 * MS)))
    assert "Earlier, 80 s ago, tick 101 took 40 ms, mostly in paths." in game.watch.verdict().text
    assert game.watch.spikes()[0].tick == 101
    assert "Earlier" not in game.play(4000).text
    assert len(game.watch.spikes()) == 10


@pytest.mark.parametrize("trouble", [{}, {"saveDuration": 40 * MS}, {"frameInterval": 300 * MS}])
@pytest.mark.parametrize("tick_ms", [1, 9])
def test_batches_tell_the_same_as_single_records(trouble, tick_ms):
    singly, batched, dice = SpikeWatch(), SpikeWatch(), random.Random(1)
    for first in range(0, 384, 128):
        rows = []
        for tick in range(first, first + 128):
            time_ns = dice.randrange(2 * tick_ms * MS)
            rows.append(Figures({"time.jobs": time_ns}, ticks=1, tickDuration=time_ns, simulationTick=tick))
            rows[-1]["targetTickRate"] = 120
            if tick % 2:
                rows[-1].update(frames=1, frameInterval=16 * MS, saveDuration=tick, sendDuration=MS)
        rows[51].update(trouble)
        batched.add_batch(batch := Batch(first, rows))
        for record in batch.records:
            singly.add(record)
    assert (batched.spikes(), batched.verdict()) == (singly.spikes(), singly.verdict())
