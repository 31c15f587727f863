"""The server's clock: the chosen speed, the reasons to pause, and how many ticks are due in a frame."""

import enum
import math
from collections.abc import Iterable

from tickwright_proto.pacing import FRAME_SECONDS, SPEED_MULTIPLES, CatchUpPacer
from tickwright_server.pacing.slowdown import PlayerPace, SharedSlowDown
from tickwright_server.saves.journal import GameRecord
from tickwright_server.settings import GameSettings

FRAME_BUDGET_SECONDS = 0.8 * FRAME_SECONDS
"""No tick starts later than this into a frame, which leaves time for commands and scrapes."""

MAX_TICKS_IN_FRAME = 8192
"""With this many hashes and all the commands that a frame may have, a batch of frames still fits a message."""

_MAX_DEBT_SECONDS = 60.0
_MAX_POSTPONED_SECONDS = 0.1
# Starting with half a tick of credit keeps the timer's jitter from turning one tick a frame into none, then two.
_RESTING_CREDIT = 0.5


class Pause(enum.Enum):
    """The reasons are independent: the game runs only when none is left."""

    ASKED = enum.auto()
    EMPTY = enum.auto()
    SAVE = enum.auto()
    REWIND = enum.auto()


class GameClock:
    def __init__(self, record: GameRecord, settings: GameSettings, tick_rate: int) -> None:
        self.tick_rate = tick_rate
        self.speed = record.speed
        self.pauses: dict[Pause, str] = {}
        self.pacer = CatchUpPacer(settings.limit_catch_up)
        self._slow_down = SharedSlowDown(settings.slow_down_floor)
        self.slowing_for: str | None = None
        """The name of the player for whom the game is slowed."""
        self.speed_factor = 1
        self._credit_ticks = _RESTING_CREDIT
        self._postponed_ticks = 0
        if settings.speed >= 0:
            self.set_speed(settings.speed, "the host")
        elif record.paused:
            self.set_pause(Pause.ASKED, "it was paused when it was saved")

    @property
    def chosen_rate(self) -> int:
        """Ticks a second when nothing pauses or slows the game."""
        return self.tick_rate * SPEED_MULTIPLES[self.speed] * self.speed_factor

    @property
    def paced_rate(self) -> float:
        """The chosen rate, less any slowing for a player."""
        return self.chosen_rate * self._slow_down.share

    @property
    def rate(self) -> float:
        """The paced rate, or 0 while paused."""
        return 0.0 if self.pauses else self.chosen_rate * self._slow_down.share

    @property
    def stated_rate(self) -> int:
        """The rate as a frame carries it: a whole number, and 0 only while paused."""
        return 0 if self.pauses else max(round(self.rate), 1)

    def steer(
        self, paces: Iterable[tuple[str, PlayerPace]], server_rate: float, elapsed_seconds: float, now: float
    ) -> None:
        """Move the rate toward what the slowest of these players sustains."""
        self._slow_down.steer(paces, self.chosen_rate, server_rate, elapsed_seconds, now)
        self.slowing_for = self._slow_down.slowing_for

    def change_settings(self, settings: GameSettings) -> None:
        self.pacer.enabled, self._slow_down.floor = settings.limit_catch_up, settings.slow_down_floor

    def set_speed(self, speed: int, by: str) -> None:
        self.set_pause(Pause.ASKED, None if speed else f"{by} paused it")
        self.speed = speed or self.speed

    def set_pause(self, kind: Pause, reason: str | None) -> None:
        if reason is None:
            self.pauses.pop(kind, None)
        else:
            self.pauses[kind] = reason

    def begin_frame(self, elapsed_seconds: float) -> tuple[int, float]:
        """The ticks that are due, and the seconds that the pacer left out."""
        paced_seconds = self.pacer.limit(elapsed_seconds, paused=bool(self.pauses), ticks_per_second=self.chosen_rate)
        if self.pauses:
            self._credit_ticks = _RESTING_CREDIT
        self._credit_ticks += paced_seconds * self.rate
        return min(math.floor(self._credit_ticks), MAX_TICKS_IN_FRAME), elapsed_seconds - paced_seconds

    def postpone_ticks(self) -> None:
        """What this frame leaves of its ticks isn't dropped, and later frames make it up as they have time."""
        self._postponed_ticks = min(math.floor(self._credit_ticks), math.ceil(_MAX_POSTPONED_SECONDS * self.rate))

    def end_frame(self, ticks_run: int) -> float:
        """Drop the ticks that didn't fit the frame's budget, and return them as seconds."""
        self._credit_ticks -= ticks_run
        self._postponed_ticks = min(self._postponed_ticks, math.floor(self._credit_ticks))
        kept_ticks = self._postponed_ticks if self.pacer.enabled else _MAX_DEBT_SECONDS * self.rate
        dropped_ticks = math.floor(self._credit_ticks - kept_ticks)
        if dropped_ticks <= 0:
            return 0.0
        self._credit_ticks -= dropped_ticks
        return dropped_ticks / self.rate
