"""Spreads a replica's ticks over its frames: at the server's rate, and faster while there is a backlog."""

import math

from tickwright_client.playout import Playout
from tickwright_proto.messages import Frame
from tickwright_proto.pacing import FRAME_SECONDS, MAX_TICK_RATE, CatchUpPacer
from tickwright_proto.record import ProfilerConstants as Key
from tickwright_simulation.playback import Playback
from tickwright_simulation.record_builder import NANOSECONDS_PER_SECOND, RecordBuilder
from tickwright_simulation.stepper import Stepper
from tickwright_simulation.tick_rate import tick_rate_of

_CATCH_UP_SECONDS = 0.25
"""On top of the rate, ticks run as if the backlog had to be gone in this time."""
_CREDIT_FRAMES = 2
"""How many frames' worth of ticks a replica without a playout may save up, to run a frame the moment it arrives."""
_EARLY_TICKS = 0.25
"""Where a frame has one tick, it may run this early. Otherwise a timer's jitter would give none, then two."""


class TickRunner:
    """Without a playout, a tick is due when it arrives. With one, those that aren't due yet are the reserve."""

    def __init__(self, stepper: Stepper, record_builder: RecordBuilder, limit_catch_up: bool) -> None:
        self.rate = tick_rate_of(stepper.simulation)
        """That of the latest frame."""
        self.ticks_in_frame = 0
        self.playout: Playout | None = None
        self._stepper = stepper
        self._state = stepper.simulation.state
        self._record_builder = record_builder
        self._pacer = CatchUpPacer(limit_catch_up)
        self._credit_ticks = 0.0
        """How far the replica may go beyond its tick."""
        self._alpha = 0.0
        self._alpha_tick = 0

    def start_playout(self, playback: Playback | None, now: float) -> None:
        self.playout = Playout(self._state.tick + (playback.backlog_ticks if playback else 0), self.rate, now)
        self._credit_ticks = 0.0

    def note_frame(self, frame: Frame, now: float) -> None:
        self.rate = frame.rate or self.rate
        if self.playout:
            self.playout.add(frame, now)

    def backlog_ticks(self, playback: Playback) -> int:
        """The ticks that are due and haven't run."""
        if not self.playout:
            return playback.backlog_ticks
        return min(max(math.floor(self.playout.position) - self._state.tick, 0), playback.backlog_ticks)

    def alpha(self, seconds_since_run: float) -> float:
        """It never falls within a tick, whatever has happened to the rate."""
        alpha = self._credit_ticks + (seconds_since_run * self.playout.rate if self.playout else 0)
        if self._alpha_tick == self._state.tick:
            alpha = max(alpha, self._alpha)
        self._alpha, self._alpha_tick = min(alpha, 1.0), self._state.tick
        return self._alpha

    def idle_seconds(self, playback: Playback | None, paused: bool) -> float:
        """How long a replica that paces itself may wait. A frame that arrives while it has none ends the wait."""
        if not playback or not playback.backlog_ticks:
            return FRAME_SECONDS if paused or self.playout else 1.75 * FRAME_SECONDS
        if self.playout and self.playout.rate and not self.backlog_ticks(playback):
            # Whoever draws may look at any moment, so the next tick runs when it is due.
            return min(max((1 - self._credit_ticks) / self.playout.rate, 1 / MAX_TICK_RATE), FRAME_SECONDS)
        return FRAME_SECONDS

    def run(self, playback: Playback, elapsed_seconds: float, budget_seconds: float, paused: bool) -> None:
        """Run this frame's ticks. Raises DivergenceError."""
        clock_ns = self._stepper.clock_ns
        deadline_ns = clock_ns() + budget_seconds * NANOSECONDS_PER_SECOND
        is_idle = paused and not playback.backlog_ticks
        paced_seconds = self._pacer.limit(elapsed_seconds, paused=is_idle, ticks_per_second=self.rate)
        self._record_builder.add_seconds(Key.CATCH_UP_DROPPED, elapsed_seconds - paced_seconds)
        if self.playout:
            self._follow(self.playout, paced_seconds)
        else:
            self._credit_ticks += paced_seconds * (self.rate + playback.backlog_ticks / _CATCH_UP_SECONDS)
        playback.apply_commands()
        while playback.backlog_ticks and self._credit_ticks >= 1:
            self._credit_ticks -= 1
            playback.step()
            self._record_builder.end_tick()
            self.ticks_in_frame += 1
            playback.apply_commands()
            if clock_ns() >= deadline_ns:
                break
        spare_ticks = 0 if self.playout else self.rate * _CREDIT_FRAMES * FRAME_SECONDS
        self._credit_ticks = min(self._credit_ticks, 1 + spare_ticks)

    def _follow(self, playout: Playout, paced_seconds: float) -> None:
        due_ticks = playout.position - self._state.tick
        behind_ticks = due_ticks - self._credit_ticks
        if behind_ticks > 0:
            step_ticks = paced_seconds * (max(playout.rate, self.rate) + behind_ticks / _CATCH_UP_SECONDS)
            self._credit_ticks = min(self._credit_ticks + step_ticks, due_ticks)
        if 1 - _EARLY_TICKS < self._credit_ticks < 1 and playout.rate * playout.frame_seconds > 0.94:
            self._credit_ticks = 1.0
