"""The verdict and the log's Lag lines, on the fake clock, where five seconds are exact."""

import logging
import sys
import time
from pathlib import Path

import pytest

from tests.support.walkers import Walkers
from tickwright_profiler.analyzer.spikes import SpikeWatch
from tickwright_server.lag import CHECK_SECONDS, CpuWait, LagLog, circumstances_of
from tickwright_simulation.mods import Mod

PROMPT_SECONDS = 4.5
"""The page hears the verdict twice a second, which makes five."""
STEP_SECONDS = 0.25


def rules():
    """Walkers with a mod whose system takes as long as `linger` does."""
    simulation = Walkers()
    simulation.linger, simulation.factor = lambda: None, 1
    simulation.speed_factor = lambda: simulation.factor
    simulation.install(
        Mod("inspections", "1", lambda game: game.systems.add("rounds", lambda: simulation.linger()), Path(__file__))
    )
    return simulation


def slow_down(machine, seconds):
    machine.simulation.linger = lambda: machine.freeze(seconds)


class Watched:
    """A sandbox with the watch and the log that a NetworkManager would give it."""

    def __init__(self, sandbox, caplog):
        self.sandbox, self.server, self._caplog = sandbox, sandbox.server, caplog
        self.waiting_share = 0.0
        self._watch = SpikeWatch(
            lambda: circumstances_of(self.server.game, self.server.stepper, sandbox.clock.now, self.waiting_share)
        )
        self._event = self.server._shell._stream.event
        self._event.subscribe_batches(self._watch.add_batch)
        self._log, self._steps = LagLog(), 0

    def join(self, name, **options):
        client = self.sandbox.join(name, **options)
        client._client.profiler_enabled = True
        return client

    @property
    def verdict(self):
        self._event.flush_batches()
        return self._watch.verdict()

    @property
    def troubles(self):
        return {(trouble.kind, trouble.who or trouble.where) for trouble in self.verdict.troubles}

    @property
    def log(self):
        return [(line.levelname, line.message) for line in self._caplog.records if line.name == "tickwright.stats"]

    def run(self, seconds, *, allowed=None):
        for _ in range(round(seconds / STEP_SECONDS)):
            self.sandbox.run(STEP_SECONDS)
            self._steps += 1
            if not self._steps % (CHECK_SECONDS / STEP_SECONDS):
                self._log.check(self.verdict.troubles, self.sandbox.clock.now)
            assert allowed is None or self.troubles <= allowed, self.verdict.text
        return self.verdict


@pytest.fixture
def watched(game, caplog, monkeypatch):
    caplog.set_level(logging.INFO, "tickwright.stats")

    def watch(**settings):
        sandbox = game(rules, **settings)
        # The shell times its own work by this clock, which on a busy machine would show real hold-ups.
        monkeypatch.setattr(time, "perf_counter_ns", sandbox.server.stepper.clock_ns)
        return Watched(sandbox, caplog)

    return watch


def test_a_load_that_comes_and_goes_at_top_speed_is_followed_and_logged_once(watched):
    game = watched(speed=4)
    game.join("Ann")
    slow_down(game.server, 0.0001)
    game.run(3, allowed=set())
    slow_down(game.server, 0.0021)
    verdict = game.run(PROMPT_SECONDS, allowed={("load", "rounds")})
    assert verdict.text.startswith(
        "Steady load: 900 ticks a second need 189% of a core, at 2.10 ms a tick, "
        "and 100% of it is in rounds (mod inspections). The game runs at 4"
    )
    assert (verdict.trouble, verdict.where, verdict.pace.is_short) == ("steady", "rounds", True)
    assert f"runs at {verdict.pace.rate:.0f} ticks" in verdict.text
    game.run(10)
    slow_down(game.server, 0.0001)
    verdict = game.run(PROMPT_SECONDS, allowed={("load", "rounds")})
    assert verdict.text.startswith("No lag: 900 ticks a second need") and not verdict.pace.is_short
    game.run(3, allowed=set())
    (level, began), (end_level, ended) = game.log
    assert (level, end_level) == ("WARNING", "INFO")
    assert began.startswith("Lag: Steady load:") and "rounds (mod inspections)" in began
    assert ended.startswith("Lag ended: the server's load lasted about 1")


def test_bursts_of_ticks_too_short_to_be_spikes_are_uneven_load(watched):
    game = watched(speed=4)
    for _ in range(3):
        slow_down(game.server, 0.002)
        game.run(0.5)
        slow_down(game.server, 0)
        verdict = game.run(1.5)
    assert verdict.text.startswith("Uneven load") and verdict.where == "rounds"


def test_the_ticks_of_a_load_that_has_ended_are_not_taken_for_spikes(watched):
    game = watched()
    game.run(2)
    slow_down(game.server, 0.03)
    game.run(PROMPT_SECONDS)
    assert game.troubles == {("load", "rounds")}
    game.run(2)
    slow_down(game.server, 0)
    assert game.run(PROMPT_SECONDS, allowed={("load", "rounds")}).trouble == "none"


@pytest.mark.parametrize("factor", [2, 3])
def test_a_change_of_speed_or_of_speed_factor_raises_no_alarm_and_is_explained(watched, factor):
    game = watched()
    slow_down(game.server, 0.0001)
    clock = game.server.game.clock
    for speed, now_factor in [(4, 1), (4, factor), (4, 1), (1, 1), (0, 1), (3, factor)]:
        clock.set_speed(speed, "the test")
        game.server.simulation.factor = now_factor
        for _ in range(4):
            pace = game.run(STEP_SECONDS, allowed=set()).pace
            assert pace is None or pace.rate == pytest.approx(pace.target_rate, rel=0.06)
    assert game.verdict.pace.target_rate == 360 * factor
    assert f"The target is {'doubled' if factor == 2 else '3 times the usual'} just now" in game.verdict.text


def test_a_slow_server_and_three_players_are_all_named_and_all_clear(watched):
    game = watched()
    frozen, far, slow, _ = (game.join(name) for name in ("Fay", "Lin", "Sam", "Ann"))
    game.run(2)
    slow_down(game.server, 0.025)
    slow_down(slow, 0.056)
    far.network.delay_seconds = 0.25
    frozen.freeze(8)
    verdict = game.run(PROMPT_SECONDS)
    assert game.troubles == {("load", "rounds"), ("machine", "Sam"), ("link", "Lin"), ("silent", "Fay")}
    for words in ("Sam lags because of their machine: 56 ms", "Lin lags because of their link", "Fay has been silent"):
        assert words in verdict.text
    assert "Ann" not in verdict.text
    game.run(3.5)
    slow_down(game.server, 0)
    slow_down(slow, 0)
    far.network.delay_seconds = 0
    assert game.run(12).text.startswith("No lag")
    assert [level for level, _ in game.log] == ["WARNING"] * 4 + ["INFO"] * 4


def test_the_player_who_slows_the_game_is_named_until_they_leave_during_a_pause(watched):
    game = watched()
    frozen, slow = game.join("Fay"), game.join("Sam")
    game.run(2)
    slow_down(slow, 0.025)
    frozen.freeze(8)
    verdict = game.run(PROMPT_SECONDS)
    assert [trouble.who for trouble in verdict.troubles] == ["Sam", "Fay"]
    assert " a second for Sam. Sam lags because of their machine" in verdict.text
    assert (verdict.trouble, verdict.where, verdict.pace.is_short) == ("steady", "a player", True)
    game.server.pause()
    assert "slowed" not in game.run(STEP_SECONDS).text
    slow.shut_down()
    assert game.run(PROMPT_SECONDS).text == "Paused: the test paused it."


def test_a_spectator_or_a_hidden_tab_is_named_but_hides_no_trouble_and_is_not_logged(watched):
    game = watched()
    game.join("Ann")
    watcher, hidden = game.join("Watcher", spectate=True), game.join("Hal")
    hidden._replica.reporter.is_hidden = True
    game.run(2)
    watcher.freeze(9), hidden.freeze(9)
    verdict = game.run(6)
    assert (game.troubles, verdict.trouble, game.log) == ({("silent", "Watcher"), ("silent", "Hal")}, "none", [])
    slow_down(game.server, 0.3)
    game.run(STEP_SECONDS)
    slow_down(game.server, 0)
    verdict = game.run(1)
    assert (verdict.trouble, verdict.where) == ("spikes", "rounds")


def test_a_game_that_is_slowed_is_felt_even_if_its_player_claims_a_hidden_tab(watched):
    game = watched()
    sam = game.join("Sam")
    sam._replica.reporter.is_hidden, sam.network.delay_seconds = True, 0.25
    game.run(2)
    slow_down(sam, 0.025)
    verdict = game.run(PROMPT_SECONDS)
    assert [(one.kind, one.felt) for one in verdict.troubles] == [("link", True)] and "slowed" in verdict.text


def test_nobody_is_behind_because_the_speed_was_lowered(watched):
    game = watched(speed=4)
    ann = game.join("Ann")
    game.join("Watcher", spectate=True, batched=True).network.delay_seconds = 0.12
    game.run(3)
    ann.control("speed", 1)
    for _ in range(60):
        game.sandbox.run(0.05)
        assert not game.troubles


def test_a_crowd_in_trouble_gives_a_short_verdict(watched, monkeypatch):
    monkeypatch.setattr("tickwright_server.lag.LISTED_CLIENTS", 8)
    game = watched()
    clients = [game.join("Watcher", spectate=True), *(game.join(f"Player {number}") for number in range(8))]
    game.run(2)
    for client in clients:
        client.freeze(20)
    verdict = game.run(PROMPT_SECONDS)
    assert [trouble.felt for trouble in verdict.troubles] == [True] * 8
    assert verdict.text.count("silent") == 5 and "4 more clients have trouble." in verdict.text


@pytest.mark.parametrize(("fault", "reason"), [("fail_disk", "can't be written"), ("stall_disk", "disk is slow")])
def test_a_save_that_holds_the_game_is_a_trouble(watched, fault, reason):
    game = watched()
    game.join("Ann")
    game.run(1)
    getattr(game.server, fault)(6)
    verdict = game.run(PROMPT_SECONDS)
    assert (verdict.trouble, verdict.where) == ("steady", "the save") and reason in verdict.text
    assert game.run(10).text.startswith("No lag")
    assert [line.split(":")[0] for _, line in game.log] == ["Lag", "Lag ended"]


def test_every_reason_for_a_pause_is_given_with_the_load_before_it(watched):
    game = watched(pause_when_empty=True)
    assert game.run(1).text == "Paused: no player is connected."
    ann = game.join("Ann")
    slow_down(game.server, 0.02)
    game.run(3)
    game.server.pause()
    ann.shut_down()
    verdict = game.run(1)
    assert verdict.text.startswith("Paused: the test paused it; no player is connected. Before the pause, 60 ticks")
    assert (verdict.trouble, verdict.pace) == ("none", None)


def test_a_desync_is_named_for_a_moment(watched):
    game = watched()
    ann = game.join("Ann")
    game.run(1)
    ann.simulation.walkers["pushes"][3] += 1
    assert game.run(2).text.startswith("Ann's game diverged from the server's.")
    assert game.run(PROMPT_SECONDS).trouble == "none"


def test_players_are_still_judged_while_the_profiler_is_off(watched):
    game = watched(profiler_enabled=False)
    ann = game.join("Ann")
    game.run(1)
    ann.freeze(10)
    verdict = game.run(PROMPT_SECONDS)
    assert game.troubles == {("silent", "Ann")} and "profiler_enabled is off" in verdict.text


@pytest.mark.parametrize("seconds", [0.3, 3, 6])
@pytest.mark.parametrize("where", ["rounds", "other work on the machine"])
def test_one_long_hold_up_is_a_spike_and_then_an_earlier_one(watched, seconds, where):
    game = watched()
    game.run(3)
    if where == "rounds":
        game.server.simulation.linger = lambda: (game.server.freeze(seconds), slow_down(game.server, 0))
    else:
        game.server.freeze(seconds)
    game.run(seconds + 0.5, allowed={("spikes", where)})
    assert game.troubles == {("spikes", where)}
    verdict = game.run(PROMPT_SECONDS, allowed={("spikes", where)})
    assert verdict.text.startswith("No lag") and where in verdict.text.partition("Earlier, ")[2]


def test_a_server_that_gets_too_little_of_its_machine_is_not_called_calm(watched):
    game = watched(speed=4)
    slow_down(game.server, 0.0005)
    game.run(1)
    # Too little to be a hold-up.
    game.server.loop.wake_seconds = 0.035
    game.run(PROMPT_SECONDS)
    assert game.troubles == {("load", "other work on the machine")}
    assert game.verdict.pace.is_short


@pytest.mark.parametrize(
    ("waiting_share", "where", "words"),
    [
        (0.1, "rounds", "in rounds (mod inspections). The game runs at"),
        (0.5, "rounds", "it would need about 90%: the server waits for a CPU 50% of the time."),
        (0.8, "other work on the machine", "waits for a CPU 80% of the time, and needs only about 36% of a core."),
    ],
)
def test_ticks_that_wait_for_a_cpu_are_not_blamed_on_their_system(watched, waiting_share, where, words):
    game = watched()
    slow_down(game.server, 0.03)
    game.waiting_share = waiting_share
    text = game.run(2 * PROMPT_SECONDS).text
    assert game.troubles == {("load", where)} and words in text
    assert ("waits for a CPU" in text) == (waiting_share > 0.1)


def test_a_spike_on_a_busy_machine_is_doubted_and_left_out_of_the_usual_tick(watched):
    game = watched()
    game.waiting_share = 0.4
    assert "CPU" not in game.run(3).text
    game.server.simulation.linger = lambda: (game.server.freeze(0.15), slow_down(game.server, 0))
    text = game.run(1).text
    assert "That may be other work on the machine: the server waits for a CPU 40% of the time." in text
    assert text.endswith("at 0.00 ms a tick between spikes.")


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux tells how long a thread waits for a CPU.")
def test_the_wait_for_a_cpu_covers_only_the_last_seconds(tmp_path):
    stats = tmp_path / "schedstat"
    wait = CpuWait(stats)
    assert wait.share(0) == 0

    def share(now, waited_seconds):
        stats.write_text(f"5 {round(waited_seconds * 1e9)} 7\n")
        return wait.share(now)

    shares = [share(now, waited) for now, waited in enumerate([9, 9.5, 10, 10, 10])]
    assert shares == [0, 0.5, 0.5, 0.25, 0]
    assert share(100, 90) == 0
    assert share(101, 90.75) == 0.75


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux tells how long a thread waits for a CPU.")
def test_linux_tells_the_wait_for_a_cpu():
    wait = CpuWait()
    wait.share(0)
    assert wait._samples


def test_a_hold_up_that_nobody_felt_does_not_come_before_a_players_trouble(watched):
    game = watched()
    game.join("Lin").network.delay_seconds = 0.25
    game.run(PROMPT_SECONDS + 1)
    game.server.freeze(0.08)
    text = game.run(1).text
    assert text.startswith("Lin lags because of their link") and "held the game" not in text
    game.server.freeze(0.15)
    assert game.run(1).text.startswith("Spikes")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("client", "hold_seconds", "lines"),
    [(None, 0.5, 0), ({"spectate": True}, 0.5, 0), ({}, 0.08, 0), ({}, 0.15, 2)],
    ids=["empty", "only watched", "too short to see", "felt"],
)
def test_recurring_hold_ups_are_logged_once_and_only_if_players_felt_them(watched, client, hold_seconds, lines):
    game = watched()
    if client is not None:
        game.join("Ann", **client)
    for _ in range(3):
        game.run(12)
        game.server.freeze(hold_seconds)
        assert game.run(1).trouble == "spikes"
    game.run(65)
    assert [line.split(":")[0] for _, line in game.log] == ["Lag", "Lag ended"][:lines]
