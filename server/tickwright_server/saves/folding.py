"""When and how the save's log is folded into its main file, so that commits wait as little as possible.

No commit can be written during a fold, which syncs the log, copies it and syncs the file. So while a large snapshot
passes through the log, a fold has three steps, and another thread flushes the bulk to the disk between them.
"""

import enum

from tickwright_proto.clock import monotonic
from tickwright_server.saves.file import SaveFile
from tickwright_server.saves.store import PendingSnapshot

LARGE_SNAPSHOT_BYTES = 2**20
READER_PATIENCE_S = 10.0
"""How long a snapshot waits for a reader, such as `backup`. Whatever is written meanwhile must be folded at once."""
_RETRY_S = 0.1


class _Step(enum.Enum):
    FLUSH_LOG = enum.auto()
    FOLD_MOST = enum.auto()
    FOLD_REST = enum.auto()


class Folding:
    """Belongs to the writing thread, except that the syncing thread clears `needs_flush`."""

    def __init__(self, save: SaveFile) -> None:
        self.needs_flush = False
        self._save = save
        self._next: _Step | None = None
        self._has_steps = False
        self._blocked_since: float | None = None
        self._retry_at = 0.0

    @property
    def is_due(self) -> bool:
        """While it is, nothing but commits should be written."""
        return self._next is not None or self._save.has_long_log

    @property
    def is_waiting(self) -> bool:
        return self.needs_flush or monotonic() < self._retry_at

    def request(self) -> None:
        self._next = self._next or (_Step.FLUSH_LOG if self._has_steps else _Step.FOLD_REST)

    def note_piece(self, pending: PendingSnapshot, is_whole: bool) -> None:
        if pending.pieces_written <= 1:
            self._has_steps, self._blocked_since = pending.stored.size_bytes > LARGE_SNAPSHOT_BYTES, None
        if is_whole:
            self._next = _Step.FOLD_REST
        elif pending.pieces_left == 1 and self._has_steps:
            # So that the fold which completes the snapshot is a small one.
            self.request()

    def step(self) -> None:
        """If it raises, the same step comes next."""
        self.request()
        if self._next is _Step.FLUSH_LOG:
            self._next, self.needs_flush = _Step.FOLD_MOST, True
        elif self._next is _Step.FOLD_MOST:
            self._save.fold_most()
            self._next, self.needs_flush = _Step.FOLD_REST, True
        elif self._save.fold() or not self._has_steps:
            self._next = self._blocked_since = None
        else:
            self._wait_for_reader()

    def _wait_for_reader(self) -> None:
        now = monotonic()
        self._blocked_since = self._blocked_since or now
        if now - self._blocked_since < READER_PATIENCE_S:
            self._next, self._retry_at = _Step.FLUSH_LOG, now + _RETRY_S
        else:
            self._next, self._has_steps = None, False
