"""How long a frame that is due may wait for the commit of the commands before it.

Frames without a pause between them keep the GIL from the save's thread, and the receipts come two or three frames late.
"""

_LONGEST_SECONDS = 0.012
_SHARE_OF_TIME = 0.05
"""On a slow disk every wait is in vain, and a busy game loses this much of its rate."""
_MOST_SAVED_SECONDS = 0.2


class CommitWait:
    def __init__(self) -> None:
        self._saved_seconds = _MOST_SAVED_SECONDS
        self._ends_at = 0.0
        self._waiting_since: float | None = None

    def begin_frame(self, now: float, elapsed_seconds: float) -> None:
        if self._waiting_since is not None:
            self._saved_seconds -= min(now - self._waiting_since, _LONGEST_SECONDS)
        self._saved_seconds = min(self._saved_seconds + _SHARE_OF_TIME * elapsed_seconds, _MOST_SAVED_SECONDS)
        self._waiting_since = None

    def note_commit(self, frame_ended_at: float) -> None:
        self._ends_at = frame_ended_at + min(self._saved_seconds, _LONGEST_SECONDS)

    def holds_frame(self, now: float) -> bool:
        if now >= self._ends_at:
            return False
        if self._waiting_since is None:
            self._waiting_since = now
        return True
