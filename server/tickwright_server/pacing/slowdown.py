"""Eases the game down toward what its slowest player sustains.

A player's top speed can be measured only while it has a backlog, since only then does it run as fast as it can. The
game therefore keeps that backlog at a small steady level instead of at zero. The player's acks then go on showing its
top speed, and show at once when it gets faster.
"""

import math
from collections.abc import Iterable

from tickwright_proto.messages import Ack

_BEHIND_SECONDS = 0.1
"""A backlog above this is more than the network's jitter."""
_STEADY_BACKLOG_SECONDS = 0.35
_MIN_MEASURED_SECONDS = 0.5
_AVERAGING_SECONDS = 1.5
_SILENT_SECONDS = 1.0
# The backlog settles without overshoot as long as the second is at least four times the first.
_EASE_SECONDS = 0.6
_DRAIN_SECONDS = 3.0
_COARSE_RATE = 6
"""Below this rate, the times above would span too few ticks to measure anything, so they all grow with the tick."""


def _time_scale(rate: float) -> float:
    return 1.0 if rate >= _COARSE_RATE else _COARSE_RATE / rate


class PlayerPace:
    """What one player's acks say about its speed."""

    __slots__ = ("_acked_at", "_behind_since", "_scale", "_seconds", "_tick", "_ticks", "backlog_ticks")

    def __init__(self) -> None:
        self.backlog_ticks = 0
        self._tick = 0
        self._scale = 1.0
        self._acked_at = -math.inf
        self._behind_since = math.inf
        self._ticks = self._seconds = 0.0

    def note(self, ack: Ack, game_rate: float, now: float) -> None:
        elapsed = now - self._acked_at
        scale = self._scale = _time_scale(game_rate)
        if ack.backlog_ticks <= game_rate * _BEHIND_SECONDS * scale:
            self._behind_since = math.inf
        elif self._behind_since == math.inf or elapsed > _SILENT_SECONDS * scale:
            self._behind_since = now
            self._ticks = self._seconds = 0.0
        else:
            kept = math.exp(-elapsed / (_AVERAGING_SECONDS * scale))
            self._ticks = self._ticks * kept + ack.tick - self._tick
            self._seconds = self._seconds * kept + elapsed
        self._tick, self._acked_at, self.backlog_ticks = ack.tick, now, ack.backlog_ticks

    def sustained_rate(self, now: float) -> float | None:
        """Ticks a second; None for a player who keeps up, or is silent."""
        is_measured = self._acked_at - self._behind_since >= _MIN_MEASURED_SECONDS * self._scale
        if not is_measured or now - self._acked_at > _SILENT_SECONDS * self._scale:
            return None
        return self._ticks / self._seconds


class SharedSlowDown:
    def __init__(self, floor: float) -> None:
        self.share = 1.0
        """The share of the chosen rate at which the game runs."""
        self.slowing_for: str | None = None
        self.floor = floor

    def steer(
        self,
        paces: Iterable[tuple[str, PlayerPace]],
        chosen_rate: float,
        server_rate: float,
        elapsed_seconds: float,
        now: float,
    ) -> None:
        """Move toward the slowest player. `server_rate` is the most that the server itself could run."""
        target_rate = min(chosen_rate, server_rate)
        floor_rate = self.floor * target_rate
        scale = _time_scale(chosen_rate)
        self.slowing_for = None
        for name, pace in paces:
            sustained = pace.sustained_rate(now)
            if sustained is None or sustained < floor_rate:
                continue
            excess_ticks = pace.backlog_ticks - sustained * _STEADY_BACKLOG_SECONDS * scale
            wanted_rate = max(floor_rate, sustained - excess_ticks / (_DRAIN_SECONDS * scale))
            if wanted_rate < target_rate:
                target_rate, self.slowing_for = wanted_rate, name
        target_share = 1.0 if self.slowing_for is None else target_rate / chosen_rate
        self.share += (target_share - self.share) * min(1.0, elapsed_seconds / (_EASE_SECONDS * scale))
        if self.slowing_for is None and self.share > 0.995:
            self.share = 1.0
