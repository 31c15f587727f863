"""Feeds a real flight recorder on a fake clock, and makes up a week of minutes."""

import random
import time

from tickwright_profiler.analyzer.verdict import Trouble
from tickwright_profiler.stream.batches import Batch
from tickwright_proto.record import Figures
from tickwright_proto.record import ProfilerConstants as Key
from tickwright_server.flight.recorder import FlightRecorder
from tickwright_server.saves.minutes import MAX_MINUTES, Minute, SlowTick, TroubleSpan
from tickwright_simulation.runtime import Runtime

LOAD = "Steady load: 60 ticks a second need 131% of a core, at 21.80 ms a tick, and 88% of it is in rounds (mod bees)."
LINK = "{} lags because of their link: 510 ms round trip."


def link_trouble(name, text=None):
    return Trouble("link", name, "", text or LINK.format(name), True)


def tick_record(tick, tick_ms=1.0, lost_ms=0):
    tick_ns = int(tick_ms * 1e6)
    return Figures(
        {
            Key.TICKS: 1,
            Key.FRAMES: 1,
            Key.SIMULATION_TICK: tick,
            Key.TARGET_TICK_RATE: 60,
            Key.TICK_DURATION: tick_ns,
            "time.walk": tick_ns - 1000,
            Key.TIME_HASH: 1000,
            Key.CATCH_UP_DROPPED: lost_ms * 1_000_000,
        }
    )


class Run(Runtime):
    """One start of a server, at this wall time."""

    def __init__(self, write, unix):
        self.now, self.offset, self.tick = 0.0, unix, 0
        self.recorder = FlightRecorder(write, self)

    def time(self):
        return self.now

    def wall_time(self):
        return self.offset + self.now

    def play(self, seconds, *troubles, spike_ms=0, measured=True, paused=False, is_last=False):
        for second in range(seconds):
            if measured and not paused:
                rows = [tick_record(self.tick + number) for number in range(1, 61)]
                if spike_ms and not second:
                    rows[30] = tick_record(self.tick + 31, spike_ms, lost_ms=spike_ms)
                self.recorder.add_batch(Batch(self.tick, rows))
                self.tick += 60
            self.now += 1
            self.recorder.sample(troubles, measured=measured, paused=paused, players=2, is_last=is_last)
        return self

    def stop(self):
        self.play(1, is_last=True)


def last_afternoon():
    """The latest 14:00 UTC that is an hour past, so that a week which ends then is the same at any time of day."""
    return (time.time() - 15 * 3600) // 86_400 * 86_400 + 14 * 3600


def a_week(end_unix, seed=1):
    """Evenings with players and their troubles, heavy load at 03:00 UTC, a night off, a crash and a blind spell."""
    chooser, first, run = random.Random(seed), int(end_unix // 60) - MAX_MINUTES, 1
    for part in range(MAX_MINUTES):
        if 3000 <= part < 3600 or 9500 <= part < 9530:
            run = part
            continue
        hour = (first + part) // 60 % 24
        players = chooser.choice([3, 4]) if hour >= 18 else int(hour == 3)
        minute = Minute(run, part, (first + part) * 60_000, not 6000 <= part < 6400, 60_000, players=players)
        minute.stopped = part == 2999
        if 7 <= hour < 10:
            minute.paused_ms = 60_000
        elif minute.measured:
            _fill(minute, chooser, is_loaded=hour == 3 and (first + part) % 60 < 25)
        if players > 1 and chooser.random() < 0.02:
            name = chooser.choice(["Ann", "Ben", "<b>Zoë</b>"])
            minute.troubles.append(TroubleSpan("link", name, "", LINK.format(name), True, 5000, 45_000, 40_000, 3))
        yield minute


def _fill(minute, chooser, is_loaded):
    usual_us = 21_800 if is_loaded else int(chooser.uniform(300, 340) + minute.part / 20)
    minute.target_ticks, minute.ticks = 3600, 2700 if is_loaded else 3600
    minute.tick_us, minute.worst_tick_us = usual_us * minute.ticks, int(usual_us * chooser.uniform(2, 5))
    minute.parts_us = {"rounds" if is_loaded else "jobs": minute.tick_us // 2, "walking": minute.tick_us // 4}
    tick = minute.part * 3600 + 1800
    if is_loaded:
        minute.troubles.append(TroubleSpan("load", "", "rounds", LOAD, True, 0, 60_000, 60_000, 250))
    elif chooser.random() < 0.01:
        ms = chooser.choice([25, 40, 60, 180, 420])
        text = f"Spikes, not steady load: tick {tick} took {ms} ms, mostly in paths."
        minute.worst_tick_us = ms * 1000
        minute.slow_ticks.append(SlowTick(30_000, tick, ms * 1000, {"paths": ms * 900}, 0))
        felt = ms > 100 and minute.players > 0
        minute.troubles.append(TroubleSpan("spikes", "", "paths", text, felt, 29_000, 33_000, 4000, ms))


def write_minutes(save, minutes):
    for minute in minutes:
        save.minutes.add(minute)
        save.write_minutes()
