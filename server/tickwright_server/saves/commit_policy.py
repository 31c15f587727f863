"""Decides when the game commits to its save, and knows how far the save has got."""

import math
from collections import deque
from collections.abc import Callable

from tickwright_proto.messages import Frame
from tickwright_server.clients.players import PlayerRegistry
from tickwright_server.game.effects import Outbox
from tickwright_server.game.timeline import Timeline
from tickwright_server.saves.journal import Commit, GameRecord
from tickwright_server.saves.thinning import DENSE_GAP_TICKS
from tickwright_server.settings import GameSettings

_PROGRESS_SECONDS = 0.25
_STALLED_SECONDS = 2.0
_LONGEST_COUNTED_FRAME_SECONDS = 0.25
"""Only this much of a frame counts toward a stall, since the writer's reports can't arrive during a long frame."""
_AUTOSAVE_GRACE_SHARE = 0.1
_LONGEST_AUTOSAVE_GRACE_SECONDS = 0.5
"""An autosave of a small world that is due waits this long at most for its memory to be prepared."""


class CommitPolicy:
    """Without a save, and so without `autosave_seconds`, every commit is done the moment it is made."""

    def __init__(
        self,
        outbox: Outbox,
        timeline: Timeline,
        players: PlayerRegistry,
        game_record: Callable[[], GameRecord],
        autosave_seconds: float | None,
        now: float,
    ) -> None:
        self.has_save = autosave_seconds is not None
        self.failure: str | None = None
        self.is_suspended = False
        """While a rewind is being written. No frame may have commands or ticks then."""
        self.submitted = 0
        """The number of the last commit that was handed to the save."""
        self.committed = 0
        """The number of the last that the save has written."""
        self._outbox = outbox
        self._timeline = timeline
        self._players = players
        self._game_record = game_record
        self._frames: list[Frame] = []
        self._counted_seconds = 0.0
        self._unconfirmed: deque[tuple[int, float]] = deque()
        self._last_record: GameRecord | None = None
        self._progress_at = now
        self._autosave_at = math.inf
        self._snapshot_frame = 0
        self._is_save_awaited = False
        self._ticks_since_snapshot = 0
        self.set_autosave(autosave_seconds or math.inf, now)

    def set_autosave(self, seconds: float, now: float) -> None:
        self._autosave_seconds = seconds if self.has_save else math.inf
        # A fast game is saved more often, so that going back takes no longer. A longer interval stretches this too.
        self._autosave_ticks = DENSE_GAP_TICKS * max(self._autosave_seconds / GameSettings.autosave_seconds, 1)
        self._grace_seconds = min(_AUTOSAVE_GRACE_SHARE * seconds, _LONGEST_AUTOSAVE_GRACE_SECONDS)
        self._autosave_at = min(self._autosave_at, now + self._autosave_seconds)

    def begin_frame(self, elapsed_seconds: float) -> None:
        self._counted_seconds += min(elapsed_seconds, _LONGEST_COUNTED_FRAME_SECONDS)

    def hold_reason(self) -> str | None:
        """Why the game must wait for its save, if it must. Running on would add to what a crash could lose."""
        if self.failure:
            return f"the save can't be written ({self.failure})"
        if self._unconfirmed and self._counted_seconds - self._unconfirmed[0][1] > _STALLED_SECONDS:
            return "the disk is slow to take the save"
        return None

    def add(self, frame: Frame | None, now: float, *, may_snapshot: bool) -> int:
        """Commit if it is time to, and return the number of the commit that this frame must wait for, or 0."""
        if frame:
            self._frames.append(frame)
            self._ticks_since_snapshot += frame.end_tick - frame.tick
            if self._ticks_since_snapshot >= self._autosave_ticks:
                self._autosave_at = min(self._autosave_at, now)
        has_commands = bool(frame and frame.commands)
        if not has_commands and (self.is_suspended or self.hold_reason()):
            return 0
        is_new = self._snapshot_frame != self._timeline.frame_number
        autosave = may_snapshot and is_new and self._timeline.may_copy(now - self._autosave_at, self._grace_seconds)
        if not (has_commands or autosave) and now < self._progress_at:
            return 0
        if autosave or self._frames or self._players.has_changes or self._game_record() != self._last_record:
            self.commit(now, snapshot=autosave)
        return self.submitted if has_commands else 0

    def request_save(self, now: float) -> int:
        """Any snapshot from the commit of the returned number on answers this. A large world's may come a bit later."""
        if self._timeline.may_copy(0):
            return self.commit(now, snapshot=True, urgent=True)
        self._is_save_awaited, self._autosave_at = True, min(self._autosave_at, now)
        return self.submitted + 1

    def commit(self, now: float, *, snapshot: bool = False, urgent: bool = False) -> int:
        self.submitted += 1
        self._progress_at = now + _PROGRESS_SECONDS
        self._last_record = self._game_record()
        frames, self._frames = tuple(self._frames), []
        changed, forgotten = self._players.take_changes()
        descriptions = self._timeline.take_descriptions()
        if not self.has_save:
            self.committed = self.submitted
            return self.submitted
        state = None
        if snapshot:
            self._snapshot_frame, state = self._timeline.checkpoint()
            urgent, self._is_save_awaited = urgent or self._is_save_awaited, False
            self._autosave_at, self._ticks_since_snapshot = now + self._autosave_seconds, 0
        self._unconfirmed.append((self.submitted, self._counted_seconds))
        record = self._last_record
        self._outbox.add(Commit(self.submitted, frames, record, changed, forgotten, state, urgent, descriptions))
        return self.submitted

    def confirm(self, number: int) -> None:
        self.committed = max(self.committed, number)
        while self._unconfirmed and self._unconfirmed[0][0] <= number:
            self._unconfirmed.popleft()
