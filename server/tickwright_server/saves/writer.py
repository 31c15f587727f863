"""Writes a running game's save off its loop.

One thread does all the writing, and always takes the journal first, so a receipt waits for one piece of a snapshot
at most. What is slow and can't be cut into pieces, compressing and waiting for the disk, runs on a second.
"""

import dataclasses
import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from tickwright_proto.errors import SaveError
from tickwright_server.journal import Commit
from tickwright_server.saves.file import SaveFile
from tickwright_server.saves.format import StorageError
from tickwright_server.saves.store import PendingSnapshot

log = logging.getLogger("tickwright.saves")

SYNC_INTERVAL_S = 0.8
RETRY_INTERVAL_S = 0.25
STALLED_COMMITS = 256
"""With this many waiting, the save counts as failing, upon which the game sends no more."""
MAX_QUEUED_COMMITS = 4 * STALLED_COMMITS


class SaveHealth(NamedTuple):
    failing: bool
    last_snapshot_unix: float
    size_bytes: int


class SaveWriter:
    """Takes over `save`, and closes it. The callbacks come from any thread, must not block, and get commit numbers."""

    def __init__(
        self,
        save: SaveFile,
        *,
        committed: Callable[[int], None],
        snapshot_written: Callable[[int], None],
        failing: Callable[[str | None], None],
    ) -> None:
        self._save = save
        self._committed = committed
        self._snapshot_written = snapshot_written
        self._failing = failing
        self._changed = threading.Condition()
        self._commits: deque[Commit] = deque()
        self._to_compress: Commit | None = None
        self._to_write: tuple[Commit, PendingSnapshot] | None = None
        self._snapshots_owed: deque[int] = deque(maxlen=MAX_QUEUED_COMMITS)
        self._last_urgent = 0
        """The latest commit whose snapshot somebody waits for. A later snapshot may stand in for it."""
        self._untidy = True
        self._unsynced = True
        self._sync_lock = threading.Lock()
        self._failures: dict[str, StorageError] = {}
        """By the kind of work that is failing."""
        self._closing = False
        self._ended = False
        self._close_error: SaveError | None = None
        self._size_bytes = save.size_bytes
        self._helper = threading.Thread(target=self._compress_and_sync, name="save-helper", daemon=True)
        self._writer = threading.Thread(target=self._write, name="save-writer", daemon=True)
        self._helper.start()
        self._writer.start()

    @property
    def health(self) -> SaveHealth:
        return SaveHealth(bool(self._failures), self._save.last_snapshot_unix, self._size_bytes)

    def submit(self, commit: Commit) -> None:
        """Queue a commit without waiting. Its snapshot stands in for any earlier one that isn't yet begun."""
        with self._changed:
            if self._closing or len(self._commits) >= MAX_QUEUED_COMMITS:
                raise SaveError(f"The save {self._save.path} is closed or too far behind to take another commit.")
            if commit.snapshot:
                self._snapshots_owed.append(commit.number)
                self._to_compress = None
                if commit.snapshot_is_urgent:
                    self._last_urgent = commit.number
                self._commits = deque(dataclasses.replace(queued, snapshot=None) for queued in self._commits)
            self._commits.append(commit)
            if len(self._commits) >= STALLED_COMMITS:
                self._set_failure("queue", StorageError(self._save.path, "written", "the disk has stalled"))
            self._changed.notify_all()

    def close(self, timeout_s: float) -> None:
        """Write what is queued and close the save. Raises SaveError if that fails or takes too long."""
        with self._changed:
            self._closing = True
            self._changed.notify_all()
        self._writer.join(timeout_s)
        with self._changed:
            self._ended = True
            self._changed.notify_all()
        if self._writer.is_alive():
            slow = f"The save {self._save.path} wasn't finished within {timeout_s:g} s."
            reason = next(iter(self._failures.values()), slow)
            # Unless it is stuck in the disk, the thread lets go of the file at once.
            self._writer.join(RETRY_INTERVAL_S)
            raise SaveError(f"{reason} It will resume from the last commit that was written.")
        if self._close_error:
            raise self._close_error

    # The writing thread.

    def _write(self) -> None:
        while work := self._next_work():
            if not self._attempt(*work):
                with self._changed:
                    self._changed.wait_for(lambda: self._ended, RETRY_INTERVAL_S)
        with self._changed:
            self._ended = True
            self._changed.notify_all()
        self._helper.join()
        try:
            self._save.close()
        except SaveError as error:
            self._close_error = error
        self._size_bytes = self._save.size_bytes

    def _next_work(self) -> tuple[str, Callable[[], None]] | None:
        with self._changed:
            while not self._ended:
                if self._commits:
                    return "journal", self._write_commit
                if self._to_write:
                    return "snapshots", self._write_piece
                # Thinning can wait for the next start.
                if self._untidy and not self._closing:
                    return "snapshots", self._tidy
                if self._closing and not self._snapshots_owed:
                    break
                self._changed.wait()
        return None

    def _write_commit(self) -> None:
        with self._changed:
            commit = self._commits[0]
        self._save.commit(commit)
        with self._changed:
            if self._commits.popleft().snapshot:
                self._to_compress = commit
                self._changed.notify_all()
            if not self._commits:
                self._set_failure("queue", None)
        self._unsynced = True
        self._committed(commit.number)

    def _write_piece(self) -> None:
        assert self._to_write is not None
        commit, pending = self._to_write
        is_whole = self._save.write_piece(pending)
        self._unsynced = True
        if not is_whole:
            return
        with self._changed:
            is_awaited = self._snapshots_owed[0] <= self._last_urgent
        if is_awaited:
            self._attempt("sync", self._sync)
        with self._changed:
            self._to_write, self._untidy = None, True
            self._changed.notify_all()
            while self._snapshots_owed and self._snapshots_owed[0] <= commit.number:
                self._snapshot_written(self._snapshots_owed.popleft())

    def _tidy(self) -> None:
        self._untidy = self._save.tidy()
        self._unsynced = True

    # The helping thread.

    def _compress_and_sync(self) -> None:
        sync_at = time.monotonic() + SYNC_INTERVAL_S
        while not self._ended:
            with self._changed:
                self._changed.wait_for(lambda: self._ended or self._can_compress(), sync_at - time.monotonic())
            if time.monotonic() >= sync_at:
                sync_at = time.monotonic() + SYNC_INTERVAL_S
                if self._unsynced or "sync" in self._failures:
                    self._attempt("sync", self._sync)
            elif not self._attempt("compression", self._compress):
                time.sleep(RETRY_INTERVAL_S)

    def _can_compress(self) -> bool:
        return self._to_compress is not None and self._to_write is None

    def _compress(self) -> None:
        with self._changed:
            commit = self._to_compress if self._can_compress() else None
        if commit is None:
            return
        pending = self._save.compress(commit)
        with self._changed:
            if self._to_compress is commit:
                self._to_compress = None
            self._to_write = (dataclasses.replace(commit, snapshot=None), pending)
            self._changed.notify_all()

    def _sync(self) -> None:
        with self._sync_lock:
            self._unsynced = False
            self._size_bytes = self._save.size_bytes
            self._save.sync()

    # Both.

    def _attempt(self, kind: str, work: Callable[[], None]) -> bool:
        failure = None
        try:
            work()
        except StorageError as error:
            failure = error
        except Exception as error:
            # A thread that died would leave the game waiting for its commits, with nobody told why.
            failure = StorageError(self._save.path, "written", repr(error))
            if kind not in self._failures:
                log.exception("Saving failed unexpectedly.")
        self._set_failure(kind, failure)
        return failure is None

    def _set_failure(self, kind: str, failure: StorageError | None) -> None:
        with self._changed:
            was_failing = bool(self._failures)
            if failure is None:
                self._failures.pop(kind, None)
            else:
                self._failures[kind] = failure
            if was_failing == bool(self._failures):
                return
            self._failing(failure.cause if failure else None)
        if failure is None:
            log.info("The save %s can be written again.", self._save.path)
        else:
            log.error("%s The game holds until it can.", failure)
