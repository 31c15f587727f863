"""From samples to minutes, and from minutes to episodes and gaps."""

import msgspec
import pytest

from tests.flight.past import Run, link_trouble
from tickwright_profiler.analyzer.verdict import Trouble
from tickwright_server.flight.recorder import MAX_SLOW_TICKS, MAX_TROUBLES
from tickwright_server.flight.report import lag_report
from tickwright_server.saves.minutes import MAX_BYTES, MAX_MINUTES, Minute

THREE = 1_800_000_000


class Rows(dict):
    def write(self, minute):
        self[minute.run, minute.part] = msgspec.msgpack.decode(msgspec.msgpack.encode(minute), type=Minute)

    def report(self, start=0, end=10_000):
        return lag_report(self.values(), THREE + start, THREE + end)

    def gaps(self, start=0, end=10_000):
        return [(gap.kind, gap.start - THREE, gap.end - THREE) for gap in self.report(start, end).gaps]


@pytest.fixture
def rows():
    return Rows()


def spikes(ms, felt=True):
    return Trouble("spikes", "", "walk", f"A tick took {ms} ms.", felt)


def test_minutes_follow_the_clock_and_the_last_part_of_one_is_kept(rows):
    Run(rows.write, THREE + 30).play(60).play(30, paused=True).play(6).stop()
    steps = rows.report().steps
    assert [(step.start - THREE, step.recorded_seconds, step.paused_seconds) for step in steps] == [
        (0, 30, 0),
        (60, 60, 30),
        (120, 7, 0),
    ]
    figures = {(one.ticks_per_second, one.target_ticks_per_second, one.tick_ms, one.busiest_part) for one in steps}
    assert figures == {(60, 60, 1, "walk")}
    assert rows.report().episodes == rows.report().slowest_ticks == []


def test_troubles_become_episodes_across_minutes_and_each_keeps_its_own(rows):
    ann, ben = link_trouble("Ann"), link_trouble("Ben")
    run = Run(rows.write, THREE).play(50).play(40, ann).play(40, ann, ben).play(1, link_trouble("Ann", "It fades."))
    run.play(100).play(5, ann).stop()
    found = [(one.who, one.start - THREE, one.end - THREE, one.text) for one in rows.report().episodes]
    assert found == [("Ann", 50, 131, ann.text), ("Ben", 90, 130, ben.text), ("Ann", 231, 236, ann.text)]
    assert [one.who for one in rows.report(start=140).episodes] == ["Ann"]
    assert [one.who for one in rows.report(end=80).episodes] == ["Ann"]


def test_an_episode_of_spikes_is_told_by_its_worst_and_a_silence_by_its_end(rows):
    run = Run(rows.write, THREE)
    for ms in (120, 900, 150, 130, 140):
        run.play(4, spikes(ms), spike_ms=ms).play(11)
    for second in range(1, 71):
        run.play(1, Trouble("silent", "Fay", "", f"Silent for {second} s.", True))
    run.stop()
    spiky, silent = rows.report().episodes
    assert (spiky.text, spiky.seconds, silent.text) == ("A tick took 900 ms.", 20, "Silent for 70 s.")
    assert (spiky.slowest_tick.tick, spiky.slowest_tick.time - THREE) == (931, 16)
    assert [one.duration_ms for one in rows.report().slowest_ticks] == [900, 150, 140, 130]


def test_an_episode_has_its_tick_even_if_the_verdict_named_it_late(rows):
    Run(rows.write, THREE).play(3, spike_ms=120).play(1, spikes(120)).stop()
    assert rows.report().episodes[0].slowest_tick.tick == 31


def test_only_short_spikes_that_nobody_felt_are_minor(rows):
    run = Run(rows.write, THREE)
    run.play(4, spikes(30, felt=False), spike_ms=30).play(70).play(4, spikes(400, felt=False), spike_ms=400).stop()
    assert [(one.minor, one.felt) for one in rows.report().episodes] == [(True, False), (False, False)]


def test_every_time_that_is_unknown_is_a_gap_with_its_reason(rows):
    Run(rows.write, THREE + 100).play(19).stop()
    Run(rows.write, THREE + 200).play(13)
    run = Run(rows.write, THREE + 300).play(10).play(10, link_trouble("Ann"), measured=False).play(10)
    run.now += 500
    run.play(6)
    assert rows.gaps(end=1000) == [
        ("before", 0, 100),
        ("stopped", 120, 200),
        ("crashed", 211, 300),
        ("profiler_off", 310, 320),
        ("held", 330, 830),
        ("after", 836, 1000),
    ]
    assert rows.gaps(start=831, end=840) == []
    assert rows.gaps(start=400, end=500) == [("held", 400, 500)]
    assert [one.who for one in rows.report().episodes] == ["Ann"]
    assert Rows().gaps() == [("before", 0, 10_000)]


def test_a_clock_that_is_set_back_loses_nothing(rows):
    run = Run(rows.write, THREE + 600).play(30, link_trouble("Ann"))
    run.offset -= 600
    run.play(30, link_trouble("Ann")).stop()
    assert [(one.start - THREE, one.seconds) for one in rows.report().episodes] == [(30, 30), (600, 30)]


@pytest.mark.parametrize(
    ("text", "kept"), [(None, MAX_TROUBLES), ("\ud800" + "x" * 5000, 5), ("\N{HONEYBEE}" * 5000, 2)], ids=range(3)
)
def test_whatever_happens_in_a_minute_a_week_of_them_fits(rows, text, kept):
    run, mild = Run(rows.write, THREE), Trouble("link", "Watcher", "", "Unfelt.", False)
    for second in range(60):
        crowd = (link_trouble(f"P{second}-{number}", text) for number in range(64))
        run.play(1, mild, *crowd, spikes(200), spike_ms=20 + second)
    run.stop()
    minute = next(iter(rows.values()))
    assert (len(minute.troubles), len(minute.slow_ticks)) == (kept, MAX_SLOW_TICKS)
    assert minute.troubles[0].kind == "spikes" and all(span.felt for span in minute.troubles)
    assert len(msgspec.msgpack.encode(minute)) * MAX_MINUTES < MAX_BYTES
