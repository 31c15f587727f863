"""Durations and times as people type and read them. Every command that takes one parses it here."""

import re
from contextlib import suppress
from datetime import datetime, time, timedelta
from typing import NamedTuple

from tickwright_proto.errors import SettingsError
from tickwright_proto.text import printable

FORMS = "a duration such as 90s, 20m, 1h30m or 2d, a time such as 03:15, or a date such as '2026-03-01 03:15'"

_UNIT_SECONDS = {"w": 604_800, "d": 86_400, "h": 3600, "m": 60, "s": 1}
_PART = r"([0-9]{1,9}(?:\.[0-9]{1,9})?) ?(w(?:eeks?)?|d(?:ays?)?|h(?:ours?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?) ?"
_DURATION = re.compile(f"(?:{_PART})+(?:ago)?")
_TIME_OF_DAY = re.compile(r"([0-9]{1,2})(?=:| ?[ap]m)(?::([0-9]{2})(?::([0-9]{2}))?)? ?([ap]m)?")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


class When(NamedTuple):
    unix: float
    seconds_ago: float | None
    """Set if it was given as a duration, which another machine should count back from its own clock."""


def parse_when(text: str, now_unix: float) -> When:
    """A time of day is the latest such time, in this machine's zone. Raises SettingsError, also for a bare number."""
    words = text.strip().lower()
    if _DURATION.fullmatch(words):
        seconds = sum(float(count) * _UNIT_SECONDS[unit[0]] for count, unit in re.findall(_PART, words))
        return When(max(now_unix - seconds, 0.0), seconds)
    with suppress(ValueError, OverflowError, OSError):
        if found := _TIME_OF_DAY.fullmatch(words):
            return When(_latest(_time_of_day(*found.groups()), now_unix), None)
        if _DATE.match(words):
            return When(max(datetime.fromisoformat(words.upper()).timestamp(), 0.0), None)
    raise SettingsError(f"'{printable(text[:60])}' is not a time. Give {FORMS}.")


def iso_time(unix: float) -> str:
    """In this machine's zone, with its offset. `parse_when` reads it back."""
    return _local(unix).isoformat(timespec="milliseconds")


def clock_time(unix: float) -> str:
    """`2026-03-01 03:15:00`, in this machine's zone."""
    return f"{_local(unix):%Y-%m-%d %H:%M:%S}"


def zone_name(unix: float) -> str:
    """This machine's zone at that time, as `UTC+01:00`."""
    offset = f"{_local(unix):%z}"
    return "UTC" if offset == "+0000" else f"UTC{offset[:3]}:{offset[3:5]}"


def describe_duration(seconds: float) -> str:
    """In its two largest units, as `3 h 5 min`."""
    left = round(seconds)
    for unit, size, smaller, smaller_size in (("d", 86_400, "h", 3600), ("h", 3600, "min", 60), ("min", 60, "s", 1)):
        if left >= size:
            rest = left % size // smaller_size
            return f"{left // size} {unit}" + (f" {rest} {smaller}" if rest else "")
    return f"{left} s"


def _local(unix: float) -> datetime:
    # Windows can't convert the first day of 1970.
    return datetime.fromtimestamp(max(unix, 2 * 86_400)).astimezone()


def _time_of_day(hour: str, minute: str | None, second: str | None, half: str | None) -> time:
    if half and not 1 <= int(hour) <= 12:
        raise ValueError(hour)
    return time(int(hour) % 12 + 12 * (half == "pm") if half else int(hour), int(minute or 0), int(second or 0))


def _latest(time_of_day: time, now_unix: float) -> float:
    today = datetime.combine(datetime.fromtimestamp(now_unix).date(), time_of_day)
    return (today if today.timestamp() <= now_unix else today - timedelta(days=1)).timestamp()
