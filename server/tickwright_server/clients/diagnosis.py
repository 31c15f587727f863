"""Decides whether one client's trouble is its machine, its link or silence."""

import math
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

from tickwright_proto.messages import Report, Trouble
from tickwright_server.clients.session import Session, Stage
from tickwright_server.replication.broadcast import FRAMES_PER_BATCH

_SILENT_SECONDS = 2.5
_SILENT_CHECKS = 2
"""Silence is also counted in the server's own checks, so that a server that was held up doesn't blame its clients."""
_STALE_CHECKS = 4

_BEHIND_SECONDS = 0.1
_FAR_BEHIND_SECONDS = 1.0
_CATCHING_UP_FACTOR = 1.1
LOW_FRAMES_PER_SECOND = 20
STALL_MS = 200
_SERVER_FACTOR = 1.5
"""A client is at fault only if it is this much slower than a server that can't keep up itself."""
_LINK_MS = 300
_LINK_RECOVERED_MS = 250

_WINDOW = 0b1111
_GOOD_TO_CLEAR = 3
_GOOD_TO_CLEAR_RECURRING = 15
_RECURRING_SECONDS = 60.0


@dataclass
class ServerPace:
    """What a client is measured against. The longest times are those of the last few seconds."""

    rate: int = 0
    """The chosen ticks a second, or 0 while paused."""
    tick_ms: float = 0.0
    is_slow: bool = False
    slowing_for: str | None = None
    longest_hold_ms: float = 0.0
    """For which the server read no messages."""
    longest_gap_ms: float = 0.0
    """Between two frames that it sent."""


class Symptom:
    """It counts from the second bad reading among four, until three in a row are good.

    One that starts for the third time in a minute needs fifteen good readings, so that it doesn't come and go.
    """

    __slots__ = ("_good_to_clear", "_readings", "_started_at", "is_present")

    def __init__(self) -> None:
        self.is_present = False
        self._readings = 0
        """A bit for each, set if it was bad. The lowest is the latest."""
        self._good_to_clear = _GOOD_TO_CLEAR
        self._started_at = deque([-math.inf] * 2, maxlen=2)

    def note(self, is_bad: bool, now: float) -> None:
        if not (is_bad or self._readings):
            return
        readings = self._readings = (self._readings << 1 | is_bad) % (1 << _GOOD_TO_CLEAR_RECURRING)
        if self.is_present:
            if not readings % (1 << self._good_to_clear):
                self.clear()
        elif (readings & _WINDOW).bit_count() >= 2:
            is_recurring = now - self._started_at[0] < _RECURRING_SECONDS
            self._good_to_clear = _GOOD_TO_CLEAR_RECURRING if is_recurring else _GOOD_TO_CLEAR
            self._started_at.append(now)
            self.is_present = True

    def clear(self) -> None:
        self.is_present, self._readings = False, 0


class Backlog(NamedTuple):
    """All that is known of a slow machine that sends no reports."""

    ticks: int


class Diagnosis:
    def __init__(self, session: Session) -> None:
        self.report: Report | None = None
        """The latest, unless it is stale."""
        self.ticked: Report | None = None
        """The latest that covered any ticks, which a pause leaves standing."""
        self.jitter_ms: float | None = None
        self.silent_seconds = 0.0
        self.machine, self.delay, self.jitter = Symptom(), Symptom(), Symptom()
        # The last bad reading of each symptom, which explains it until it clears.
        self.machine_evidence: Report | Backlog = Backlog(0)
        self.bad_delay_ms = self.bad_jitter_ms = 0.0
        self._session = session
        self._checks_since_report = self._silent_checks = 0
        self._checked_tick = 0

    @property
    def trouble(self) -> Trouble | None:
        if self.silent_seconds:
            return "silent"
        if self.machine.is_present:
            return "machine"
        return "link" if self.delay.is_present or self.jitter.is_present else None

    @property
    def link_ms(self) -> float | None:
        if self.report is None or self.report.link_us is None:
            return None
        link_ms, ping_ms = self.report.link_us / 1000, self._session.connection.round_trip_ns / 1e6
        # A browser answers pings itself, without the delays that its page can't see. But a ping may be seconds old.
        return (ping_ms if 0 < ping_ms < link_ms < _LINK_RECOVERED_MS else link_ms) * 10 // 1 / 10

    def note_report(self, report: Report, server: ServerPace, now: float) -> None:
        self.report, self._checks_since_report, self.silent_seconds = report, 0, 0.0
        if report.ticks:
            self.ticked = report
        # Nobody is looking at a hidden tab, the game doesn't wait for it, and browsers starve it on purpose.
        self._note_machine(report if not report.is_hidden and self._is_struggling(report, server) else None, now)
        if report.link_us is not None:
            self._note_delay(report.link_us / 1000, now)
        own_gap_ms = server.longest_gap_ms * (FRAMES_PER_BATCH if self._session.batched else 1) + server.longest_hold_ms
        jitter_ms = max((report.gap_ms - own_gap_ms) // 1, 0.0)
        self.jitter_ms = jitter_ms if server.rate else None
        self.jitter.note(is_bad := jitter_ms >= _LINK_MS, now)
        if is_bad:
            self.bad_jitter_ms = jitter_ms

    def check(self, server: ServerPace, game_tick: int, since: float, now: float) -> None:
        """Call once a second. `since` is the time of the call before."""
        session = self._session
        self._checks_since_report += 1
        if session.heard_at < since:
            self._silent_checks += 1
            if self._silent_checks >= _SILENT_CHECKS and now - session.heard_at >= _SILENT_SECONDS:
                self.silent_seconds, self.ticked, self.jitter_ms = now - session.heard_at, None, None
                for symptom in self.machine, self.delay, self.jitter:
                    symptom.clear()
            return
        self._silent_checks, self.silent_seconds = 0, 0.0
        if self._checks_since_report >= _STALE_CHECKS:
            self.report = self.ticked = self.jitter_ms = None
        # A client that downloads is not judged, so one that was too slow and has to start again keeps its trouble.
        if self.report is None and session.stage is not Stage.DOWNLOADING and session.tick is not None:
            self._judge_acks(server, game_tick - session.tick, (session.tick - self._checked_tick) / (now - since), now)
            self._checked_tick = session.tick

    def _is_struggling(self, report: Report, server: ServerPace) -> bool:
        tick_ms, seconds = report.tick_ns / 1e6, report.period_ms / 1000
        if (
            report.frames < LOW_FRAMES_PER_SECOND * seconds
            and (report.draw_ns or 0) * report.frames > seconds / 2 * 1e9
        ):
            return True
        if report.stall_ms >= STALL_MS and report.stall_ms > _SERVER_FACTOR * server.longest_hold_ms:
            return True
        is_like_server = server.is_slow and tick_ms <= _SERVER_FACTOR * server.tick_ms
        if is_like_server and report.least_backlog <= server.rate * _FAR_BEHIND_SECONDS:
            return False
        return self._is_behind(report.least_backlog, report.ticks / seconds, server)

    def _is_behind(self, backlog_ticks: float, ticks_per_second: float, server: ServerPace) -> bool:
        is_behind = backlog_ticks > max(server.rate * _BEHIND_SECONDS, 1) or server.slowing_for == self._session.name
        return is_behind and ticks_per_second < _CATCHING_UP_FACTOR * server.rate

    def _judge_acks(self, server: ServerPace, lag_ticks: int, ticks_per_second: float, now: float) -> None:
        """For a client that sends no reports, there are only its acks and the transport's pings."""
        session = self._session
        delay_ms = session.connection.round_trip_ns / 1e6 - server.longest_hold_ms
        backlog_ticks = session.pace.backlog_ticks
        if server.rate and ticks_per_second > 0:
            # A ping may be seconds old, and the round trip can't be longer than the lag.
            delay_ms = min(delay_ms, 1000 * ((lag_ticks + 1) / ticks_per_second - (now - session.heard_at)))
        # The server keeps no spectator's backlog.
        if not session.player and lag_ticks > 1 + server.rate * (_FAR_BEHIND_SECONDS + max(delay_ms, 0) / 1000):
            backlog_ticks = lag_ticks
        is_excused = server.is_slow and backlog_ticks <= server.rate * _FAR_BEHIND_SECONDS
        is_behind = not is_excused and self._is_behind(backlog_ticks, ticks_per_second, server)
        self._note_machine(Backlog(backlog_ticks) if is_behind else None, now)
        self.jitter.clear()
        # Pings are three seconds apart, so each reading counts twice.
        for _ in range(2):
            self._note_delay(delay_ms, now)

    def _note_machine(self, evidence: Report | Backlog | None, now: float) -> None:
        self.machine.note(evidence is not None, now)
        if evidence is not None:
            self.machine_evidence = evidence

    def _note_delay(self, delay_ms: float, now: float) -> None:
        self.delay.note(is_bad := delay_ms >= (_LINK_RECOVERED_MS if self.delay.is_present else _LINK_MS), now)
        if is_bad:
            self.bad_delay_ms = delay_ms
