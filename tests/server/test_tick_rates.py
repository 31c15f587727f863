import pytest

from tests.support.walkers import Walkers
from tickwright import Client, Phase, Simulation, SimulationError, ticks_per_second
from tickwright.replay import Replay
from tickwright.testing import Sandbox, run_with_faults
from tickwright_profiler.analyzer.spikes import SpikeWatch
from tickwright_profiler.stream.batches import Batch
from tickwright_proto.record import Figures

RATES = [1, 7, 20, 50, 60, 144, 240]
each_rate = pytest.mark.parametrize("rate", [1, 20, 60, 240])
each_kind_of_client = pytest.mark.parametrize("frames_per_second", [None, 60])


class Tally(Simulation):
    factor = 1

    def __init__(self, settings=None):
        super().__init__(settings)
        self.tally = self.state.add_table("tally", 1, {"ticks": "int64", "added": "int64"})
        self.systems.add("count", self.count)

    def count(self):
        self.tally["ticks"][0] += 1

    def validate(self, command, player):
        return None

    def apply(self, command, player):
        self.tally["added"][0] += 1

    def speed_factor(self):
        return self.factor


def tally(**attributes):
    return type("Tally", (Tally,), attributes)


def measured_rate(sandbox, simulation, seconds):
    before = simulation.state.tick
    sandbox.run(seconds)
    return (simulation.state.tick - before) / seconds


@pytest.mark.parametrize("rate", RATES)
def test_each_speed_is_a_multiple_of_the_tick_rate(rate):
    with Sandbox(tally(tick_rate=rate)) as sandbox:
        ann = sandbox.join("Ann")
        sandbox.run(1)
        for speed, multiple in enumerate([1, 3, 6, 15], 1):
            ann.control("speed", speed)
            sandbox.run(0.5)
            assert ticks_per_second(ann.simulation, speed) == rate * multiple
            assert measured_rate(sandbox, ann.simulation, 1) == pytest.approx(rate * multiple, rel=0.03, abs=1)
        sandbox.settle()


@pytest.mark.parametrize("rate", [0, 241, -1, 20.5, 20.0, True, "20", None])
def test_a_wrong_tick_rate_is_refused(rate):
    game = tally(tick_rate=rate)
    for start in (Sandbox, lambda game: Client(game, "ws://127.0.0.1:1"), lambda game: game().new_world()):
        with pytest.raises(SimulationError, match=rf"Tally.tick_rate .* from 1 to 240, not {rate!r}"):
            start(game)


def set_on_instance(self, settings=None):
    Tally.__init__(self, settings)
    self.tick_rate = 0.25


@pytest.mark.parametrize(
    "attributes",
    [
        {"tick_rate": lambda self: 5},
        {"tick_rate": property(lambda self: 1 / 0)},
        {"tick_rate": staticmethod(lambda: 5)},
        {"__init__": set_on_instance},
        {"__init__": set_on_instance, "tick_rate": None},
    ],
)
def test_a_game_that_uses_the_name_for_itself_runs_at_60(attributes, caplog):
    with Sandbox(tally(**attributes)) as sandbox:
        ann = sandbox.join("Ann")
        sandbox.run(1)
        assert measured_rate(sandbox, ann.simulation, 1) == pytest.approx(60, abs=1)
    assert "Tally.tick_rate is not a plain class attribute" in caplog.text


def walkers(rate):
    return type("Walkers", (Walkers,), {"tick_rate": rate})


def server_rate(sandbox, seconds):
    return measured_rate(sandbox, sandbox.server.simulation, seconds)


@each_rate
def test_the_rate_is_kept_while_ticks_take_most_of_the_time(game, rate):
    sandbox = game(walkers(rate))
    sandbox.server.tick_seconds = sandbox.join("Ann").tick_seconds = 0.7 / rate
    sandbox.run(3)
    assert server_rate(sandbox, 10) == pytest.approx(rate, rel=0.01, abs=0.11)
    assert not sandbox.server.game.status()["overloaded"]


@each_rate
@pytest.mark.parametrize(("settings", "overloaded"), [({}, True), ({"overload_tick_ms": 2000}, False)])
def test_a_tick_that_outlasts_its_time_is_overload_unless_the_host_says_otherwise(game, rate, settings, overloaded):
    sandbox = game(walkers(rate), **settings)
    sandbox.server.tick_seconds = 1.1 / rate
    sandbox.run(6)
    assert sandbox.server.game.status()["overloaded"] is overloaded


@pytest.mark.slow
@each_rate
@each_kind_of_client
def test_the_game_slows_for_a_slow_player_and_recovers(game, rate, frames_per_second):
    sandbox, scale = game(walkers(rate)), 6 if rate == 1 else 1
    slow = sandbox.join("slow", frames_per_second=frames_per_second)
    sandbox.run(1)
    slow.tick_seconds = 1 / (0.75 * rate)
    sandbox.run(12 * scale)
    assert 0.55 < server_rate(sandbox, 6 * scale) / rate < 0.8
    assert sandbox.server.game.status()["slowing_for"] == "slow"
    slow.tick_seconds = 0
    sandbox.run(5 * scale)
    assert server_rate(sandbox, 2 * scale) == pytest.approx(rate, rel=0.03, abs=0.1)
    assert sandbox.server.game.counters.snapshots_sent == 1


@each_rate
@pytest.mark.parametrize(("seconds", "snapshots"), [(8, 1), (14, 2)])
def test_the_limit_on_lag_is_ten_seconds(game, rate, seconds, snapshots):
    sandbox = game(walkers(rate))
    client = sandbox.join("Ann")
    sandbox.run(2)
    client.freeze(seconds)
    sandbox.run(seconds + 4)
    assert client.phase is Phase.LIVE
    assert sandbox.server.game.counters.snapshots_sent == snapshots


@each_rate
def test_a_desync_is_explained_and_the_save_replays(game, rate):
    sandbox = game(walkers(rate), autosave_seconds=2)
    client = sandbox.join("Ann")
    sandbox.run(6)
    client.simulation.walkers["pushes"][3] += 1
    sandbox.run_until(lambda: client.desync_reports, seconds=3)
    assert "pushes" in str(client.desync_reports[0])
    live_hash = sandbox.settle(allow_desyncs=True)
    sandbox.server.stop()
    with Replay(sandbox.server.save_path, walkers(rate)()) as replay:
        replay.seek(replay.last_tick)
        replay.advance()
        assert (replay.simulation.hash(), replay.faithful) == (live_hash, True)


@each_rate
def test_the_records_add_up_and_show_no_lag(game, rate, monkeypatch):
    sandbox, records, watch = game(walkers(rate)), [], SpikeWatch()
    # The shell times its own work by the real clock, so a busy machine would put a spike in the records.
    monkeypatch.setattr("time.perf_counter_ns", sandbox.server.stepper.clock_ns)
    sandbox.join("Ann")
    sandbox.run(2)
    builder = sandbox.server.game.record_builder
    take_records = builder.take_records
    builder.take_records = lambda: records.extend(taken := take_records()) or taken
    sandbox.run(5)
    watch.add_batch(batch := Batch(0, records))
    sums = batch.merged.tick_data
    assert sums["ticks"] == len(records) == pytest.approx(5 * rate, abs=rate / 60 + 0.1)
    assert sums["ticks"] / sums["frameInterval"] * 1e9 == pytest.approx(rate, rel=0.01)
    assert sums["frames"] == len(batch.frame_durations_ns) == pytest.approx(300, abs=2)
    assert sums["targetTickRate"] == sums["pacedTickRate"] == sandbox.server.game.status()["tick_rate"] == rate
    assert watch.verdict().trouble == "none"


def test_frames_without_a_tick_do_not_count_as_one_long_frame():
    record = Figures(ticks=1, tickDuration=900, saveDuration=100, frames=60, frameDuration=7000)
    assert Batch(0, [record]).frame_durations_ns == [100] * 59 + [1100]


@pytest.mark.slow
@pytest.mark.parametrize("rate", [1, 20, 240])
def test_faults(rate, caplog):
    caplog.set_level("CRITICAL")
    for seed in range(3):
        run_with_faults(walkers(rate), seed)
