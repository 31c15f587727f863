"""Sums up each second of a client for the server, and measures the link. It does no I/O."""

import heapq
import math
from collections import deque
from dataclasses import dataclass, field
from operator import itemgetter

import numpy as np

from tickwright_client.reports.mod_times import ModTimes
from tickwright_proto import messages
from tickwright_proto.messages import Ack, Health, Report, ReportAnswer, TickTimes
from tickwright_proto.record import TIME_PREFIX, Figures
from tickwright_proto.record import ProfilerConstants as Key
from tickwright_simulation.stepper import Stepper
from tickwright_simulation.tick_parts import part_times_ms, tick_parts

_PERIOD_SECONDS = 0.95
"""A report takes the place of the next ack after this."""
_HEALTH_SECONDS = 7.0
"""An answer goes stale after this. In a crowd, only every fourth report gets one."""
_LINK_SAMPLES = 3
_MAX_RECORDS = 4096
_AT_ONCE_SECONDS = 0.002


@dataclass
class _Period:
    started_at: float
    records: list[Figures] = field(default_factory=list)
    ticks: int = 0
    run_seconds: float = 0.0
    advances: int = 0
    drawn_frames: int = 0
    drawing_seconds: float = 0.0
    least_backlog: float = math.inf
    stall_seconds: float = 0.0
    gap_seconds: float = 0.0


class Reporter:
    def __init__(self, stepper: Stepper, now: float) -> None:
        self.is_hidden = False
        self._simulation = stepper.simulation
        self._mod_times = ModTimes(stepper.simulation, stepper.clock_ns)
        self._created_at = self._frames_arrived_at = now
        self._period: _Period | None = None
        """None while there is nothing to report on, or nobody to report to."""
        self._draws = False
        self._timer_at = math.inf
        self._timer_late_seconds = 0.0
        self._busy_since = self._frame_started_at = self._busy_until = -math.inf
        self._least_round_trips: deque[float] = deque(maxlen=_LINK_SAMPLES)
        self._link_seconds: float | None = None
        self._answer: ReportAnswer | None = None
        self._answered_at = now

    def health(self, now: float) -> Health | None:
        return self._answer.health if self._answer and now - self._answered_at < _HEALTH_SECONDS else None

    def interrupt(self) -> None:
        """Forget the present period, since a download says nothing about how this machine plays."""
        self._period = None

    def disconnected(self) -> None:
        self._period = self._answer = self._link_seconds = None
        self._least_round_trips.clear()

    # What is measured.

    def note_ticks(self, ticks: int, run_seconds: float, backlog_ticks: int) -> None:
        """Call in each frame that could run ticks."""
        if period := self._period:
            period.advances += 1
            period.least_backlog = min(period.least_backlog, backlog_ticks)
            if ticks:
                period.ticks += ticks
                period.run_seconds += run_seconds

    def note_records(self, records: list[Figures]) -> None:
        if self._period and len(self._period.records) < _MAX_RECORDS:
            self._period.records += records

    def note_drawing(self, seconds: float, frames: int) -> None:
        self._draws = True
        if period := self._period:
            period.drawing_seconds += seconds
            period.drawn_frames += frames

    def note_timer(self, now: float, next_at: float) -> None:
        """A timer that repeats has fired. How late it is shows how long the event loop was held up."""
        self._timer_late_seconds, self._timer_at = max(now - self._timer_at, 0.0), next_at
        if period := self._period:
            period.stall_seconds = max(period.stall_seconds, self._timer_late_seconds)

    def note_busy(self, started_at: float, until: float) -> None:
        """A frame holds the event loop for this time. Call it again for the same frame if its end wasn't known."""
        if started_at != self._frame_started_at:
            follows_at_once = started_at - self._busy_until < _AT_ONCE_SECONDS
            self._busy_since = self._frame_started_at if follows_at_once else started_at
        self._frame_started_at, self._busy_until = started_at, until

    def note_frames(self, now: float) -> None:
        """Frames have arrived."""
        if period := self._period:
            self._note_gap(period, now)
        self._frames_arrived_at = now

    def note_answer(self, answer: ReportAnswer, now: float) -> None:
        self._answer, self._answered_at = answer, now
        # The link took at most the whole round trip, and at least what is left if it waited at both ends.
        round_trip = now - self._created_at - answer.sent_ms / 1000
        self._least_round_trips.append(round_trip - answer.held_ms / 1000 - self._held_seconds(now))
        self._link_seconds = min(round_trip, max(self._least_round_trips))

    def _note_gap(self, period: _Period, now: float) -> None:
        period.gap_seconds = max(period.gap_seconds, now - self._frames_arrived_at - self._held_seconds(now))

    def _held_seconds(self, now: float) -> float:
        """How long a message that is handled now may have waited for this machine. It takes two turns of the loop."""
        busy_seconds = now - self._busy_since if now - self._busy_until < _AT_ONCE_SECONDS else 0.0
        return max(busy_seconds, self._timer_late_seconds + max(now - self._timer_at, 0.0))

    # What is sent.

    def messages_for(self, ack: Ack, now: float) -> list[Ack | Report | TickTimes]:
        """The ack alone, or about once a second a report that holds it. `now` is when they will be sent."""
        period = self._period
        if period is None:
            self._mod_times.attach()
            self._mod_times.take()
            self._period, self._frames_arrived_at = _Period(now), now
        if period is None or now - period.started_at < _PERIOD_SECONDS:
            return [ack]
        self._period = _Period(now)
        self._note_gap(period, now)
        ticks = list(filter(itemgetter(Key.TICKS), period.records))
        report = self._report(period, ticks, ack, now)
        return [report, *self._tick_times(ticks)] if self._answer and self._answer.wants_ticks else [report]

    def _report(self, period: _Period, ticks: list[Figures], ack: Ack, now: float) -> Report:
        def mean_ns(key: str) -> int:
            return _figure(sum(map(itemgetter(key), ticks)) / len(ticks))

        parts = [mean_ns(TIME_PREFIX + part) for part in tick_parts(self._simulation)] if ticks else []
        mods = [_figure(time_ns / max(period.ticks, 1)) for time_ns in self._mod_times.take()]
        drawn_frames = period.drawn_frames
        return Report(
            ack,
            sent_ms=int((now - self._created_at) * 1000),
            period_ms=_figure((now - period.started_at) * 1000),
            ticks=period.ticks,
            # With the profiler off there are no records.
            tick_ns=mean_ns(Key.TICK_DURATION) if ticks else _figure(period.run_seconds * 1e9 / max(period.ticks, 1)),
            parts=heapq.nlargest(messages.MAX_REPORTED_PARTS, enumerate(parts), itemgetter(1)),
            mod=max(enumerate(mods), key=itemgetter(1), default=None),
            frames=_figure(drawn_frames if self._draws else period.advances),
            draw_ns=_figure(period.drawing_seconds * 1e9 / drawn_frames) if drawn_frames else None,
            least_backlog=_figure(period.least_backlog if period.advances else 0),
            stall_ms=_figure(period.stall_seconds * 1000),
            gap_ms=_figure(period.gap_seconds * 1000),
            link_us=None if self._link_seconds is None else _figure(self._link_seconds * 1e6),
            is_hidden=self.is_hidden,
        )

    def _tick_times(self, ticks: list[Figures]) -> list[TickTimes]:
        parts = tick_parts(self._simulation)
        ticks_per_message = messages.MAX_TICK_TIMES_BYTES // (len(parts) * np.dtype(messages.TICK_TIME_TYPE).itemsize)
        if not ticks or not ticks_per_message:
            return []
        # The latest that fit, and only those that follow one another.
        ticks = ticks[-ticks_per_message * messages.MAX_TICK_TIMES_PER_REPORT :]
        last_tick = ticks[-1][Key.SIMULATION_TICK]
        ticks = [
            each for tick, each in enumerate(ticks, last_tick + 1 - len(ticks)) if each[Key.SIMULATION_TICK] == tick
        ]
        times = part_times_ms(ticks, parts).clip(0, messages.MAX_TICK_TIME_MS).astype(messages.TICK_TIME_TYPE)
        return [
            TickTimes(ticks[start][Key.SIMULATION_TICK], times[start : start + ticks_per_message].tobytes())
            for start in range(0, len(ticks), ticks_per_message)
        ]


def _figure(value: float) -> int:
    """Whatever was measured, the server must be able to decode it."""
    return round(min(value, messages.MAX_REPORTED_FIGURE)) if value > 0 else 0
