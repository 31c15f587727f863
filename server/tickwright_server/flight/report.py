"""Turns the flight recorder's minutes into what `lag` and the monitor's page show: episodes, gaps and a chart."""

import heapq
import math
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import msgspec

from tickwright_profiler.analyzer.verdict import CURRENT_SECONDS, FELT_MS
from tickwright_server.flight.recorder import WRITE_SECONDS
from tickwright_server.saves.minutes import Minute, TroubleSpan
from tickwright_server.saves.wall_times import time_of_tick

SLOWEST_TICKS = 10

_EPISODE_BREAK_SECONDS = 60
"""A trouble that comes back sooner is the same episode."""
_UNWRITTEN_SECONDS = 3 * WRITE_SECONDS
_SAME_TICK_SECONDS = 3
"""The recorder and the journal both note a tick's time to about a second."""

GapKind: TypeAlias = Literal["before", "stopped", "crashed", "held", "after", "profiler_off"]

_GAP_TEXTS: dict[GapKind, str] = {
    "before": "Not recorded: this is before the oldest minute that the save keeps.",
    "stopped": "Not recorded: the server was stopped.",
    "crashed": "Not recorded: the server had crashed, was killed or lost power.",
    "held": "Not recorded: the server was frozen or asleep, couldn't write its save, or had its clock set forward.",
    "after": "Not recorded: the server has crashed or is frozen, or this is a copy of its save.",
    "profiler_off": "The server's own lag wasn't measured: profiler_enabled was off.",
}


class Spike(msgspec.Struct):
    time: float
    tick: int
    duration_ms: float
    parts_ms: dict[str, float]
    gc_ms: float
    in_history: bool = False
    """Whether it can be run again. Thinning or a rewind may have taken it."""


class Episode(msgspec.Struct):
    start: float
    end: float
    seconds: float
    """For how much of that time the trouble showed."""
    kind: str
    who: str
    where: str
    text: str
    felt: bool
    minor: bool = False
    """Short spikes, which no player could have noticed."""
    slowest_tick: Spike | None = None


class Gap(msgspec.Struct):
    start: float
    end: float
    kind: GapKind
    text: str


class Step(msgspec.Struct):
    """The sums of a stretch of time in which something was recorded. Figures that weren't measured are None."""

    start: float
    recorded_seconds: float
    paused_seconds: float
    players: int
    ticks_per_second: float | None
    target_ticks_per_second: float | None
    tick_ms: float | None
    worst_tick_ms: float | None
    busiest_part: str | None


class LagReport(msgspec.Struct):
    start: float
    end: float
    recorded_seconds: float
    episodes: list[Episode]
    gaps: list[Gap]
    slowest_ticks: list[Spike]
    step_seconds: int
    steps: list[Step]


def lag_report(minutes: Iterable[Minute], start: float | None, end: float, step_seconds: int = 60) -> LagReport:
    """All times are seconds since 1970. Without `start`, it begins at the oldest minute."""
    earliest = -math.inf if start is None else start
    coverage, episodes = _Coverage(), _Episodes()
    sums: dict[int, _Sums] = {}
    slowest: list[Spike] = []
    for minute in minutes:
        began, ended = minute.start_ms / 1000, (minute.start_ms + minute.length_ms) / 1000
        coverage.add(minute, began, ended)
        if ended <= earliest or began >= end:
            continue
        step = int(began // step_seconds * step_seconds)
        (sums.get(step) or sums.setdefault(step, _Sums())).add(minute)
        spikes = [spike for spike in _spikes_of(minute) if earliest <= spike.time <= end]
        if spikes:
            slowest = heapq.nlargest(SLOWEST_TICKS, slowest + spikes, lambda spike: spike.duration_ms)
        for span in minute.troubles:
            if began + span.to_ms / 1000 > earliest and began + span.from_ms / 1000 < end:
                episodes.add(span, began, minute.run, spikes)
    start = min(coverage.start, end) if start is None else start
    return LagReport(
        start,
        end,
        coverage.seconds_between(start, end),
        episodes.finished(),
        coverage.gaps_between(start, end),
        slowest,
        step_seconds,
        [sums[step].as_step(step) for step in sorted(sums)],
    )


def spikes_in(report: LagReport) -> Iterator[Spike]:
    yield from report.slowest_ticks
    yield from (episode.slowest_tick for episode in report.episodes if episode.slowest_tick)


def find_in_history(connection: sqlite3.Connection, spikes: Iterable[Spike]) -> None:
    """After a rewind the same tick comes again, but at another time."""
    for spike in spikes:
        reached = time_of_tick(connection, spike.tick)
        spike.in_history = reached is not None and abs(reached - spike.time) <= _SAME_TICK_SECONDS


def _spikes_of(minute: Minute) -> Iterator[Spike]:
    for slow in minute.slow_ticks:
        parts_ms = {part: us / 1000 for part, us in slow.parts_us.items()}
        time = (minute.start_ms + slow.at_ms) / 1000
        yield Spike(time, slow.tick, slow.duration_us / 1000, parts_ms, slow.gc_us / 1000)


@dataclass(slots=True)
class _Sums:
    recorded_ms: int = 0
    paused_ms: int = 0
    running_ms: int = 0
    """Measured, and not paused."""
    players: int = 0
    ticks: int = 0
    target_ticks: int = 0
    tick_us: int = 0
    worst_tick_us: int = 0
    parts_us: Counter[str] = field(default_factory=Counter)

    def add(self, minute: Minute) -> None:
        self.recorded_ms += minute.length_ms
        self.paused_ms += minute.paused_ms
        self.running_ms += (minute.length_ms - minute.paused_ms) * minute.measured
        self.players = max(self.players, minute.players)
        self.ticks += minute.ticks
        self.target_ticks += minute.target_ticks
        self.tick_us += minute.tick_us
        self.worst_tick_us = max(self.worst_tick_us, minute.worst_tick_us)
        for part, us in minute.parts_us.items():
            self.parts_us[part] += us

    def as_step(self, start: int) -> Step:
        has_run = self.running_ms > 0
        return Step(
            start,
            self.recorded_ms / 1000,
            self.paused_ms / 1000,
            self.players,
            round(1000 * self.ticks / self.running_ms, 1) if has_run else None,
            round(1000 * self.target_ticks / self.running_ms, 1) if has_run else None,
            round(self.tick_us / self.ticks / 1000, 3) if self.ticks else None,
            self.worst_tick_us / 1000 if self.ticks else None,
            max(self.parts_us, key=self.parts_us.__getitem__, default=None),
        )


class _Episodes:
    def __init__(self) -> None:
        self._all: list[Episode] = []
        self._latest: dict[tuple[int, str, str, str], tuple[Episode, int]] = {}
        """For each trouble of each run, its latest episode and the weight of that one's text."""

    def add(self, span: TroubleSpan, minute_start: float, run: int, spikes: list[Spike]) -> None:
        start, end = minute_start + span.from_ms / 1000, minute_start + span.to_ms / 1000
        key = (run, span.kind, span.who, "" if span.who else span.where)
        episode, weight = self._latest.get(key, (None, -1))
        if episode is None or not -1 <= start - episode.end <= _EPISODE_BREAK_SECONDS:
            episode, weight = Episode(start, end, 0, span.kind, span.who, span.where, span.text, span.felt, True), -1
            self._all.append(episode)
        if (span.felt, span.weight) > (episode.felt, weight):
            episode.where, episode.text, episode.felt, weight = span.where, span.text, span.felt, span.weight
        self._latest[key] = episode, weight
        episode.end, episode.seconds = end, round(episode.seconds + span.shown_ms / 1000, 3)
        if span.kind in ("load", "spikes"):
            # The verdict may name a tick only once a longer hold-up before it has passed.
            since = start - CURRENT_SECONDS
            own = [spike for spike in spikes if since <= spike.time <= end and _is_in(spike, span.where)]
            candidates = [*own, episode.slowest_tick] if episode.slowest_tick else own
            episode.slowest_tick = max(candidates, key=lambda spike: spike.duration_ms, default=None)
        longest_ms = max(span.weight, episode.slowest_tick.duration_ms if episode.slowest_tick else 0)
        episode.minor &= span.kind == "spikes" and not span.felt and longest_ms < FELT_MS

    def finished(self) -> list[Episode]:
        return sorted(self._all, key=lambda episode: episode.start)


def _is_in(spike: Spike, where: str) -> bool:
    return where == next(iter(spike.parts_ms), None)


@dataclass(slots=True)
class _Covered:
    start: float
    end: float
    run: int
    measured: bool
    stopped: bool


class _Coverage:
    """The times that were recorded. They overlap where a clock was set back."""

    def __init__(self) -> None:
        self._stretches: list[_Covered] = []

    @property
    def start(self) -> float:
        return min((stretch.start for stretch in self._stretches), default=math.inf)

    def add(self, minute: Minute, start: float, end: float) -> None:
        last = self._stretches[-1] if self._stretches else None
        if last and (last.run, last.measured) == (minute.run, minute.measured) and abs(start - last.end) < 1:
            last.end, last.stopped = end, minute.stopped
        else:
            self._stretches.append(_Covered(start, end, minute.run, minute.measured, minute.stopped))

    def seconds_between(self, start: float, end: float) -> float:
        return round(sum(max(min(one.end, end) - max(one.start, start), 0) for one in self._stretches), 3)

    def gaps_between(self, start: float, end: float) -> list[Gap]:
        cut = ((max(began, start), min(ended, end), kind) for began, ended, kind in self._gaps(end))
        return [Gap(began, ended, kind, _GAP_TEXTS[kind]) for began, ended, kind in cut if began < ended]

    def _gaps(self, end: float) -> Iterator[tuple[float, float, GapKind]]:
        last: _Covered | None = None
        for stretch in sorted(self._stretches, key=lambda one: one.start):
            if last is None:
                yield -math.inf, stretch.start, "before"
            elif last.run == stretch.run:
                yield last.end, stretch.start, "held"
            else:
                yield last.end, stretch.start, "stopped" if last.stopped else "crashed"
            if not stretch.measured:
                yield stretch.start, stretch.end, "profiler_off"
            last = stretch if last is None or stretch.end > last.end else last
        if last is None:
            yield -math.inf, end, "before"
        elif last.stopped:
            yield last.end, end, "stopped"
        elif end - last.end > _UNWRITTEN_SECONDS:
            yield last.end, end, "after"
