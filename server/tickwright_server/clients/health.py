"""Takes the clients' reports, and says of each client how it is doing and what its trouble is."""

import heapq
from collections import deque
from collections.abc import Collection

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict

from tickwright_proto import messages
from tickwright_proto.messages import Report, ReportAnswer, Role, TickTimes, Trouble
from tickwright_proto.pacing import FRAME_SECONDS
from tickwright_server.clients.causes import ReportReader
from tickwright_server.clients.diagnosis import Diagnosis, ServerPace
from tickwright_server.clients.limits import TokenBucket
from tickwright_server.clients.session import Session, Stage
from tickwright_server.clients.tick_log import TickLog
from tickwright_server.game.effects import Outbox
from tickwright_server.pacing.clock import FRAME_BUDGET_SECONDS, GameClock
from tickwright_server.pacing.overload import OverloadDetector
from tickwright_simulation.simulation import Simulation
from tickwright_simulation.tick_parts import tick_parts

MAX_WATCHED_CLIENTS = 4
_WATCH_CHECKS = 3
_REPORTS_PER_SECOND = 1.5
_REPORT_BURST = 3
_CHECK_SECONDS = 1.0
_REMEMBERED_CHECKS = 3
_CROWD_ANSWER_EVERY = 4
_PROMPT_SECONDS = 0.1
_BEHIND_SECONDS = 4.0
"""By then, a client whose trouble has a known cause has been given it."""
_RANKS = {"machine": 0, "link": 1, "silent": 2, None: 3}


class ClientHealth(Struct, frozen=True):
    """The fields from `tick_ms` on are what the client says of itself, or None if it hasn't said so lately."""

    name: str
    role: Role
    lag_ticks: int
    rtt_ms: float
    """The transport's round trip, which a busy client lengthens."""
    joining: bool
    player: int
    trouble: Trouble | None = None
    cause: str = ""
    """A clause such as "their machine: 31 ms a tick, mostly in work (mod inspections)"; empty without trouble."""
    tick_ms: float | None = None
    slowest_system: str | None = None
    slowest_mod: str | None = None
    draw_ms: float | None = None
    """For each frame."""
    frames_per_second: float | None = None
    backlog: int | None = None
    """In ticks."""
    jitter_ms: float | None = None
    link_ms: float | None = None
    """The round trip without the time that either end took to answer."""
    systems_ms: dict[str, float] | None = None
    """The largest parts of its tick."""
    hidden: bool | None = None


def worst_first(clients: list[ClientHealth]) -> list[ClientHealth]:
    """Players before spectators, then by trouble, a slow machine first since only that slows the game for all."""
    return sorted(clients, key=lambda client: (client.role != "player", _RANKS[client.trouble]))


class _Client:
    """What is kept for one client."""

    def __init__(self, session: Session, now: float) -> None:
        self.diagnosis = Diagnosis(session)
        self.reports = TokenBucket(_REPORTS_PER_SECOND, _REPORT_BURST, now)
        self.reports_until_answer = 0
        self.tick_times_allowed = 0
        self.ticks: TickLog | None = None
        """While it is watched."""


class HealthBoard:
    """A report holds only numbers, and changes nothing but what is said of its sender."""

    def __init__(
        self, outbox: Outbox, simulation: Simulation, clock: GameClock, overload: OverloadDetector, now: float
    ) -> None:
        self._outbox = outbox
        self._simulation = simulation
        self._clock = clock
        self._overload = overload
        self._reader = ReportReader(simulation)
        self._clients: dict[Session, _Client] = {}
        self._watched: dict[Session, int] = {}
        """With the number of checks after which each is no longer watched."""
        self._pace = ServerPace()
        self._checked_at = self._frame_at = self._sent_at = now
        self._sent_frame = 0
        self._hold_seconds = self._longest_hold_seconds = self._longest_gap_seconds = 0.0
        self._earlier_holds = deque([0.0], maxlen=_REMEMBERED_CHECKS)
        self._earlier_gaps = deque([0.0], maxlen=_REMEMBERED_CHECKS)
        self._earlier_rates = deque([0], maxlen=_REMEMBERED_CHECKS)

    def join(self, session: Session, now: float) -> None:
        self._clients[session] = _Client(session, now)

    def leave(self, session: Session) -> None:
        self._clients.pop(session, None)
        self._watched.pop(session, None)

    def work(self, sent_frame: int, now: float) -> None:
        """Call in each frame. It notes the server's own delays, which must not be charged to a client."""
        self._hold_seconds, self._frame_at = now - self._frame_at - FRAME_SECONDS, now
        if self._hold_seconds > self._longest_hold_seconds:
            self._longest_hold_seconds = self._hold_seconds
        if sent_frame != self._sent_frame:
            if now - self._sent_at > self._longest_gap_seconds:
                self._longest_gap_seconds = now - self._sent_at
            self._sent_frame, self._sent_at = sent_frame, now
        if now - self._checked_at >= _CHECK_SECONDS:
            self._check(now)

    def note_report(self, session: Session, report: Report, now: float) -> None:
        client = self._clients[session]
        if not client.reports.take(now):
            return
        held_seconds = max(self._hold_seconds, now - self._frame_at - FRAME_SECONDS, 0.0)
        client.diagnosis.note_report(report, self._pace_now(held_seconds, now), now)
        client.tick_times_allowed = messages.MAX_TICK_TIMES_PER_REPORT
        client.reports_until_answer -= 1
        if client.reports_until_answer <= 0 or not self._may_skip_answer(client, report):
            client.reports_until_answer = _CROWD_ANSWER_EVERY
            health = self._reader.health(client.diagnosis, "your")
            answer = ReportAnswer(report.sent_ms, round(held_seconds * 1000), session in self._watched, health)
            self._outbox.send(session.connection, answer)

    def note_tick_times(self, session: Session, message: TickTimes) -> None:
        """Those that nobody asked for, or that make no sense, are dropped."""
        client = self._clients[session]
        if not client.ticks or not client.tick_times_allowed:
            return
        client.tick_times_allowed -= 1
        parts = len(client.ticks.parts)
        count, odd_bytes = divmod(len(message.times), parts * np.dtype(messages.TICK_TIME_TYPE).itemsize)
        if not odd_bytes and message.first_tick + count - 1 <= self._simulation.state.tick:
            times_ms = np.frombuffer(message.times, messages.TICK_TIME_TYPE).reshape(count, parts)
            times_ms = np.nan_to_num(times_ms).clip(0, messages.MAX_TICK_TIME_MS)
            client.ticks.add(np.arange(message.first_tick, message.first_tick + count), times_ms)

    def watch(self, name: str) -> TickLog | None:
        """Have a client send each tick's times for the next few seconds. None if it is absent, or too many are."""
        session = next((each for each in self._clients if each.name == name), None)
        if session is None or (session not in self._watched and len(self._watched) >= MAX_WATCHED_CLIENTS):
            return None
        self._watched[session], client = _WATCH_CHECKS, self._clients[session]
        client.ticks = client.ticks or TickLog(tick_parts(self._simulation))
        return client.ticks

    @property
    def sessions(self) -> Collection[Session]:
        return self._clients

    def troubled(self, most: int) -> tuple[list[ClientHealth], int]:
        """The worst of those in trouble or far behind, and how many there are. Describing a crowd would take frames."""
        # Just after the speed is lowered, a client still lacks the many ticks that were on their way to it.
        least_tick = self._simulation.state.tick - _BEHIND_SECONDS * max(self._clock.chosen_rate, *self._earlier_rates)
        ranks = {
            session: (session.name != self._clock.slowing_for, not session.player, _RANKS[trouble])
            for session, client in self._clients.items()
            if (trouble := client.diagnosis.trouble)
            or (session.tick is not None and session.tick < least_tick and session.stage is Stage.PLAYING)
        }
        return list(map(self.health_of, heapq.nsmallest(most, ranks, ranks.__getitem__))), len(ranks)

    def health_of(self, session: Session) -> ClientHealth:
        status, diagnosis = session.status(self._simulation.state.tick), self._clients[session].diagnosis
        health = self._reader.health(diagnosis, "their")
        return ClientHealth(
            status.name,
            status.role,
            status.lag_ticks,
            status.rtt_ms,
            status.joining,
            status.player,
            **asdict(health),
            systems_ms=self._reader.parts_ms(diagnosis.ticked) or None,
            hidden=diagnosis.report.is_hidden if diagnosis.report else None,
        )

    def _may_skip_answer(self, client: _Client, report: Report) -> bool:
        """In a crowd, a client whose ack is prompt needs no answer to show that its link is good."""
        return (
            len(self._clients) > messages.MAX_LISTED_CLIENTS
            and self._simulation.state.tick - report.ack.tick + 1 <= self._pace.rate * _PROMPT_SECONDS
            and not (client.ticks or client.diagnosis.trouble)
        )

    def _check(self, now: float) -> None:
        since, self._checked_at = self._checked_at, now
        self._earlier_holds.append(self._longest_hold_seconds)
        self._earlier_gaps.append(self._longest_gap_seconds)
        self._earlier_rates.append(self._clock.chosen_rate)
        self._longest_hold_seconds, self._longest_gap_seconds = 0.0, 0.0
        pace, tick = self._pace_now(0.0, now), self._simulation.state.tick
        for client in self._clients.values():
            client.diagnosis.check(pace, tick, since, now)
        for session in list(self._watched):
            self._watched[session] -= 1
            if not self._watched[session]:
                del self._watched[session]
                self._clients[session].ticks = None

    def _pace_now(self, held_seconds: float, now: float) -> ServerPace:
        pace, clock, attainable_rate = self._pace, self._clock, self._overload.attainable_rate
        pace.rate, pace.slowing_for = 0 if clock.pauses else clock.chosen_rate, clock.slowing_for
        pace.tick_ms = 1000 * FRAME_BUDGET_SECONDS / FRAME_SECONDS / attainable_rate
        pace.is_slow = attainable_rate < pace.rate
        pace.longest_hold_ms = 1000 * max(held_seconds, self._longest_hold_seconds, *self._earlier_holds)
        pace.longest_gap_ms = 1000 * max(now - self._sent_at, self._longest_gap_seconds, *self._earlier_gaps)
        return pace
