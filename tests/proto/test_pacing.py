import math

import pytest

from tickwright_proto.pacing import CatchUpPacer


def settled_at(frame_seconds):
    pacer = CatchUpPacer()
    for _ in range(300):
        pacer.limit(frame_seconds)
    pacer.take_report()
    return pacer


def test_steady_frames_come_out_as_they_went_in():
    pacer = CatchUpPacer()
    assert [pacer.limit(0.016) for _ in range(500)] == [0.016] * 500
    assert pacer.take_report().capped_frames == 0


def test_a_spike_yields_a_thirtieth_of_a_second_and_is_reported():
    pacer = settled_at(0.016)
    assert pacer.limit(0.3) == 1 / 30
    report = pacer.take_report()
    assert (report.capped_frames, report.worst_frame_seconds) == (1, 0.3)
    assert report.dropped_seconds == pytest.approx(0.3 - 1 / 30)
    assert pacer.ordinary_frame_seconds == pytest.approx(0.016 + 0.05 * (1 / 30 - 0.016))


def test_a_steadily_slow_machine_loses_nothing_once_settled():
    pacer = settled_at(0.07)
    assert [pacer.limit(0.07) for _ in range(100)] == [0.07] * 100
    assert pacer.limit(1.0) == pytest.approx(0.14)


def test_paused_frames_pass_untouched_and_teach_it_nothing():
    pacer = settled_at(0.016)
    assert [pacer.limit(5.0, paused=True) for _ in range(100)] == [5.0] * 100
    assert pacer.limit(0.3) == 1 / 30


def test_an_error_inside_disables_it_without_altering_that_frame(caplog):
    pacer = settled_at(0.016)
    pacer.ordinary_frame_seconds = None
    assert pacer.limit(0.3) == 0.3
    assert not pacer.enabled
    assert pacer.limit(0.4) == 0.4
    assert caplog.text.count("pacing failed") == 1


@pytest.mark.parametrize("frame_seconds", [-1.0, math.inf])
def test_an_impossible_frame_does_not_poison_the_average(frame_seconds):
    pacer = settled_at(0.016)
    assert pacer.limit(frame_seconds) == frame_seconds
    assert pacer.ordinary_frame_seconds == pytest.approx(0.016)


def test_it_can_be_switched_off():
    assert CatchUpPacer(enabled=False).limit(9.0) == 9.0
