from contextlib import ExitStack
from itertools import pairwise

import numpy as np
import pytest

from tests.support.peers import push, ticks_per_second
from tests.support.walkers import Walkers
from tickwright import GameSettings, Phase, TickwrightError
from tickwright.testing import Sandbox

RATES = [1, 20, 60, 240]
FRAME = 1 / 60


class Window:
    """A client that draws, by default at round trips of 150 ± 50 ms, after its playout has had time to settle."""

    def __init__(self, sandbox, delay=0.05, jitter=0.05, frames_per_second=60):
        self.sandbox = sandbox
        self.client = client = sandbox.join("Ann", frames_per_second=frames_per_second)
        client.network.delay_seconds, client.network.jitter_seconds = delay, jitter
        self.positions = []
        client.on_frame = lambda: self.positions.append(client.simulation.state.tick + client.alpha)
        sandbox.run(3)

    def steps(self, seconds):
        """How many ticks the picture moves by in each frame."""
        del self.positions[:-1]
        self.sandbox.run(seconds)
        return [later - earlier for earlier, later in pairwise(self.positions)]

    def still_share(self, seconds):
        steps = self.steps(seconds)
        assert min(steps) >= 0
        return steps.count(0) / len(steps)

    @property
    def ticks_behind(self):
        return self.sandbox.server.simulation.state.tick - self.client.simulation.state.tick


@pytest.fixture
def game():
    with ExitStack() as stack:

        def start(rate=60, **settings):
            rules = type("Walkers", (Walkers,), {"tick_rate": rate})
            return stack.enter_context(Sandbox(rules, settings=GameSettings(**settings)))

        yield start


def command_seconds(sandbox, client, count=20):
    waits = []
    for _ in range(count):
        sent_at = sandbox.clock.now
        client.on_done = lambda _, sent_at=sent_at: waits.append(sandbox.clock.now - sent_at)
        client.send(push())
        sandbox.run(0.407)
    assert len(waits) == count
    return sum(waits) / count


@pytest.mark.parametrize("speed", [1, 3])
@pytest.mark.parametrize("rate", RATES)
def test_the_picture_moves_evenly_on_a_jittery_link(game, rate, speed):
    steps = Window(game(rate, speed=speed)).steps(6)
    even_step = rate * (1 if speed == 1 else 6) * FRAME
    assert sum(step != pytest.approx(even_step, rel=0.3) for step in steps) < 0.01 * len(steps)


@pytest.mark.parametrize("frames_per_second", [30, 144])
def test_at_any_frame_rate(game, frames_per_second):
    assert Window(game(), frames_per_second=frames_per_second).still_share(5) < 0.01


def test_a_program_that_ignores_alpha_gets_one_tick_in_each_frame(game):
    sandbox = game()
    client, ticks = Window(sandbox).client, []
    client.on_frame = lambda: ticks.append(client.simulation.state.tick)
    sandbox.run(10)
    assert sum(later - earlier != 1 for earlier, later in pairwise(ticks)) < 0.01 * len(ticks)


@pytest.mark.slow
@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize(("delay", "jitter", "allowed"), [(0, 0, FRAME), (0.05, 0.05, 0.06)])
def test_the_reserve_delays_commands_by_little(game, rate, delay, jitter, allowed):
    sandbox = game(rate)
    plain = sandbox.join("plain", frames_per_second=60)
    plain._replica._runner.playout = None
    plain.network.delay_seconds, plain.network.jitter_seconds = delay, jitter
    smooth = Window(sandbox, delay, jitter).client
    assert command_seconds(sandbox, smooth) <= command_seconds(sandbox, plain) + allowed + 1e-6


def test_a_large_reserve_is_neither_backlog_nor_lag(game):
    sandbox = game(speed=2)
    window = Window(sandbox, delay=0, jitter=0.4)
    backlogs = []
    window.client.on_frame = lambda: backlogs.append(window.client._replica.backlog_ticks)
    assert ticks_per_second(sandbox, 10) == pytest.approx(180, rel=0.002)
    assert window.ticks_behind > 0.35 * 180
    assert max(backlogs) == 0
    assert (window.client.phase, window.client.status.slowing_for) == (Phase.LIVE, None)


def test_a_slow_machine_that_draws_still_slows_the_game(game):
    sandbox = game(speed=2)
    window = Window(sandbox)
    window.client.tick_seconds = 1 / 150
    sandbox.run(12)
    assert 100 < ticks_per_second(sandbox, 5) < 152
    assert window.client.status.slowing_for == "Ann"
    assert window.ticks_behind < 120


def test_the_reserve_shrinks_when_the_link_gets_better(game):
    window = Window(game(), delay=0, jitter=0.3)
    window.client.network.jitter_seconds = 0
    assert window.ticks_behind > 12
    assert window.still_share(20) < 0.01
    assert window.ticks_behind <= 2


def test_one_stall_leaves_no_lasting_delay(game):
    window = Window(game(), delay=0, jitter=0)
    window.client.network.stall(2)
    window.sandbox.run(6)
    assert window.ticks_behind <= 2


def test_nor_does_a_stall_as_the_game_resumes(game):
    sandbox = game(speed=0)
    window = Window(sandbox, delay=0, jitter=0)
    sandbox.resume()
    sandbox.run(FRAME / 100)
    window.client.network.stall(0.3)
    sandbox.run(4)
    assert window.ticks_behind <= 2


class LargeWorld(Walkers):
    def __init__(self, settings=None):
        super().__init__(settings)
        self.noise = self.state.add_table("noise", 500_000, {"value": "int32"}, map_sized=True)

    def generate(self):
        self.noise["value"] = np.random.default_rng(0).integers(2**31, size=self.noise.rows)


def test_nor_does_a_slow_download():
    with Sandbox(LargeWorld) as sandbox:
        client = sandbox.join("Ann", frames_per_second=60)
        client.network.bytes_per_second = 500_000
        sandbox.run_until(lambda: client.counters.verified_ticks)
        sandbox.run(5)
        assert sandbox.server.simulation.state.tick - client.simulation.state.tick <= 3


def test_a_server_that_misses_its_rate_is_followed_evenly(game):
    sandbox = game(speed=3)
    sandbox.server.tick_seconds = 0.004
    assert Window(sandbox).still_share(8) < 0.01


@pytest.mark.parametrize("rate", RATES)
def test_a_paused_game_shows_its_last_tick_and_commands_promptly(game, rate):
    sandbox = game(rate)
    window = Window(sandbox)
    sandbox.server.pause()
    sandbox.run(0.15)
    assert window.ticks_behind == 0
    assert command_seconds(sandbox, window.client, 5) < 0.2 + 3 * FRAME
    assert window.client.alpha == 1
    sandbox.resume()
    assert window.still_share(0.2 + 1 / rate) < 1
    assert window.still_share(5) < 0.02


@pytest.mark.parametrize("rate", RATES)
def test_a_change_of_speed_neither_stops_the_picture_for_long_nor_turns_it_back(game, rate):
    window = Window(game(rate))
    for speed, multiple in [(4, 15), (1, 1), (3, 6), (2, 3)]:
        window.client.control("speed", speed)
        # The new rate comes with the next tick, so the picture may wait for that.
        assert window.still_share(3) * 3 < 3 * FRAME + 1 / rate
        assert window.ticks_behind <= 1 + 0.15 * rate * multiple


def drop_link(sandbox, client):
    client.drop_link()


def corrupt(sandbox, client):
    client.simulation.walkers["pushes"][0] += 1


def restart(sandbox, client):
    sandbox.server.crash(power_cut=True)
    sandbox.run(1)
    sandbox.server.start()


def freeze(sandbox, client):
    client.freeze(2)


def hitch_server(sandbox, client):
    sandbox.server.freeze(1)


@pytest.mark.slow
@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize("trouble", [drop_link, corrupt, restart, freeze, hitch_server])
def test_it_is_smooth_and_prompt_again_soon_after_trouble(game, rate, trouble):
    sandbox = game(rate)
    window = Window(sandbox)
    trouble(sandbox, window.client)
    sandbox.run(4.5)
    assert window.client.phase is Phase.LIVE
    assert window.ticks_behind <= 1 + 0.2 * rate
    assert window.still_share(4) < 0.02
    sandbox.settle(allow_desyncs=trouble is corrupt)


@pytest.mark.parametrize("rate", RATES)
def test_a_client_that_paces_itself_is_smooth_once_its_alpha_is_read(game, rate):
    sandbox = game(rate)
    client = sandbox.join("Ann")
    client.network.delay_seconds = client.network.jitter_seconds = 0.05
    positions = []
    for _ in range(480):
        sandbox.run(FRAME)
        assert 0 <= client.alpha <= 1
        positions.append(client.simulation.state.tick + client.alpha)
    assert sum(later <= earlier for earlier, later in pairwise(positions[180:])) < 3


@pytest.mark.parametrize("frames_per_second", [0, -1, 1001, float("nan")])
def test_a_wrong_frame_rate_is_refused(game, frames_per_second):
    with pytest.raises(TickwrightError, match="frames_per_second must be above 0"):
        game().join("Ann", frames_per_second=frames_per_second)
