"""When and how the save's log is folded into its main file, so that commits wait as little as possible.

No commit can be written during a fold, which syncs the log, copies it and syncs the file. So a large snapshot passes
through the log in rounds: pin the log's end, let another thread flush both files, and copy up to the pin, which then
needs no sync. Only a complete fold lets the log begin anew. That is done rarely, and when the disk answers quickly.
"""

from contextlib import suppress

from tickwright_proto.clock import monotonic
from tickwright_proto.errors import SaveError
from tickwright_server.saves import connections
from tickwright_server.saves.file import SaveFile
from tickwright_server.saves.store import PendingSnapshot

LARGE_SNAPSHOT_BYTES = 2**20
READER_PATIENCE_S = 10.0
"""How long a snapshot waits for a reader, such as `backup`. Whatever is written meanwhile must be folded at once."""
QUICK_FLUSH_S = 0.008
BUSY_DISK_PATIENCE_S = 1.0
_ROUNDS_PER_FOLD = 5
"""The log then stays below the length at which SQLite folds it by itself."""
_RETRY_S = 0.1


class Folding:
    """Belongs to the writing thread, except that the syncing thread calls `note_flushed`."""

    def __init__(self, save: SaveFile) -> None:
        self.has_rounds = False
        self.needs_flush = False
        self._save = save
        self._is_requested = self._is_round_due = self._is_pinned = False
        self._rounds = 0
        """Since the last fold."""
        self._flush_s = self._pinned_at = self._retry_at = 0.0
        self._blocked_since: float | None = None
        self._ready_since: float | None = None

    @property
    def is_due(self) -> bool:
        """While it is, nothing but commits should be written."""
        if self._is_requested or self._is_round_due:
            return True
        return not self.has_rounds and self._save.has_long_log

    @property
    def is_waiting(self) -> bool:
        return self.needs_flush or monotonic() < self._retry_at

    def request(self) -> None:
        self._is_requested = True

    def note_write(self) -> None:
        # If the log can't be read, the next write says why.
        with suppress(SaveError):
            if self.has_rounds and self._save.log_reaches((self._rounds + 1) * connections.LOG_LIMIT_BYTES):
                self._is_round_due = True

    def note_piece(self, pending: PendingSnapshot, is_whole: bool) -> None:
        if pending.pieces_written <= 1:
            self.has_rounds = pending.stored.size_bytes > LARGE_SNAPSHOT_BYTES
        self._is_requested |= is_whole

    def note_flushed(self) -> None:
        self._flush_s, self.needs_flush = monotonic() - self._pinned_at, False

    def step(self) -> None:
        """If it raises, it is still due."""
        if not self.has_rounds:
            self._fold()
        elif not self._is_pinned:
            self._save.pin_log()
            self._is_pinned, self._pinned_at, self.needs_flush = True, monotonic(), True
        else:
            (self._end_round if self._save.fold_to_pin() else self._wait_for_reader)(monotonic())
            # Only now, or a new pin would succeed between two failures, and the save would seem mended.
            self._is_pinned = False

    def _end_round(self, now: float) -> None:
        self._blocked_since, self._is_round_due = None, False
        self._rounds += 1
        self._is_requested |= self._rounds >= _ROUNDS_PER_FOLD
        if self._ready_since is None:
            # One more round flushes what this one copied, and shows how busy the disk is.
            self._ready_since = now if self._is_requested else None
        elif self._flush_s <= QUICK_FLUSH_S or now - self._ready_since >= BUSY_DISK_PATIENCE_S:
            self._fold()

    def _wait_for_reader(self, now: float) -> None:
        self._blocked_since, self._retry_at, self._ready_since = self._blocked_since or now, now + _RETRY_S, None
        self.has_rounds = now - self._blocked_since < READER_PATIENCE_S

    def _fold(self) -> None:
        self._is_requested = True
        # Cutting a long file back takes a frame's time, and the next snapshot would only grow it again.
        self._save.fold((_ROUNDS_PER_FOLD + 2) * connections.LOG_LIMIT_BYTES if self.has_rounds else 0)
        self._is_requested = self._is_round_due = self._is_pinned = False
        self._rounds, self._blocked_since, self._ready_since = 0, None, None
