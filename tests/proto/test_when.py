from datetime import UTC, datetime

import pytest

from tickwright_proto.errors import SettingsError
from tickwright_proto.when import clock_time, describe_duration, iso_time, parse_when

NOW = datetime(2026, 3, 4, 12, 30).timestamp()


@pytest.mark.parametrize(
    ("text", "seconds"),
    {"90s": 90, "20m": 1200, "1h30m": 5400, "1.5h": 5400, "2d": 172_800, "1w": 604_800, "5 min ago": 300}.items(),
)
def test_a_duration_counts_back_from_now(text, seconds):
    assert parse_when(text, NOW) == (NOW - seconds, seconds)


@pytest.mark.parametrize(
    ("text", "expected"),
    {
        "03:15": datetime(2026, 3, 4, 3, 15),
        "3am": datetime(2026, 3, 4, 3),
        "12:10 AM": datetime(2026, 3, 4, 0, 10),
        "23:00:05": datetime(2026, 3, 3, 23, 0, 5),
        "2026-03-01": datetime(2026, 3, 1),
        "2026-03-01 03:15": datetime(2026, 3, 1, 3, 15),
        "2026-03-01T03:15:00Z": datetime(2026, 3, 1, 3, 15, tzinfo=UTC),
    }.items(),
)
def test_a_time_of_day_is_the_latest_one_and_a_date_is_local_unless_it_says(text, expected):
    assert parse_when(text, NOW) == (expected.timestamp(), None)


def test_printed_times_are_read_back():
    assert parse_when(iso_time(NOW + 0.25), 0).unix == NOW + 0.25
    assert parse_when(clock_time(NOW), 0).unix == NOW


@pytest.mark.parametrize("text", ["", "20", "20260301", "-5m", "5x", "m", "25:00", "13pm", "2026-13-01", "5ms", "nanm"])
def test_anything_else_is_refused_with_the_forms(text):
    with pytest.raises(SettingsError, match=r"is not a time\. Give a duration such as 90s"):
        parse_when(text, NOW)


def test_durations_are_described_in_two_units():
    described = [describe_duration(seconds) for seconds in (0.4, 59.6, 75, 3725, 90_000)]
    assert described == ["0 s", "1 min", "1 min 15 s", "1 h 2 min", "1 d 1 h"]
