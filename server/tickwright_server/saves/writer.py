"""Writes a running game's save off its loop.

One thread does all the writing, and always takes the journal first, so a receipt waits for one piece of a snapshot or
one step of a fold at most. Compressing and syncing are slow and can't be cut into pieces, so each has its own thread.
"""

import dataclasses
import logging
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any, NamedTuple, TypeVar

from tickwright_profiler.log_limiter import LogLimiter
from tickwright_proto.clock import monotonic
from tickwright_proto.errors import SaveError
from tickwright_server.saves.file import SaveFile
from tickwright_server.saves.folding import Folding
from tickwright_server.saves.format import StorageError
from tickwright_server.saves.journal import Commit
from tickwright_server.saves.store import PendingSnapshot

Result = TypeVar("Result")

log = logging.getLogger("tickwright.saves")

SYNC_INTERVAL_S = 0.5
PROMISED_SYNC_S = 1.0
"""What a power cut may cost. A disk that takes longer gets a warning."""
MAX_UNSYNCED_S = 5.0
"""With writes this old still not on the disk, the save counts as failing."""
CHECK_INTERVAL_S = 0.2
RETRY_INTERVAL_S = 0.25
_WARNING_INTERVAL_S = 600
_SLOWEST_COMPRESSION_BYTES_PER_S = 4 * 2**20
STALLED_COMMITS = 256
"""With this many waiting, the save counts as failing, and the game then submits no more."""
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
        self._calls: deque[tuple[Callable[[SaveFile], Any], Future[Any]]] = deque()
        self._to_compress: Commit | None = None
        self._to_write: tuple[Commit, PendingSnapshot] | None = None
        self._is_written = False
        """Whether that one has all its pieces in the log, and waits only for their fold."""
        self._snapshots_owed: deque[int] = deque(maxlen=MAX_QUEUED_COMMITS)
        self._last_urgent = 0
        """The latest commit whose snapshot somebody waits for. A later snapshot may stand in for it."""
        self._untidy = True
        self._folding = Folding(save)
        self._unsynced_since: float | None = monotonic()
        """When the oldest write was made that no sync has begun on."""
        self._synced_at = monotonic()
        self._syncing_since: float | None = None
        """The same for the sync that is under way, or that failed."""
        self._next_warning_at = 0.0
        self._minute_errors = LogLimiter()
        self._sync_lock = threading.Lock()
        self._progress_at = monotonic()
        self._compression_due_at = 0.0
        self._has_left_path = False
        self._failures: dict[str, StorageError] = {}
        """By the kind of work that is failing."""
        self._closing = False
        self._ended = False
        self._close_error: SaveError | None = None
        self._size_bytes = save.size_bytes
        self._helpers = [
            threading.Thread(target=self._keep_compressing, name="save-compressor", daemon=True),
            threading.Thread(target=self._keep_syncing, name="save-syncer", daemon=True),
        ]
        self._writer = threading.Thread(target=self._write, name="save-writer", daemon=True)
        for thread in (*self._helpers, self._writer):
            thread.start()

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

    def call(self, work: Callable[[SaveFile], Result]) -> Future[Result]:
        """Run `work` once, when all commits and snapshots are written. A save that is failing refuses it instead."""
        future: Future[Result] = Future()
        with self._changed:
            self._calls.append((work, future))
            self._changed.notify_all()
        return future

    def close(self, timeout_s: float) -> None:
        """Write what is queued and close the save. Raises SaveError if that fails, or stalls for `timeout_s`."""
        with self._changed:
            self._closing = True
            self._note_progress()
            self._changed.notify_all()
        while self._writer.is_alive():
            left_s = max(self._progress_at, self._compression_due_at) + timeout_s - monotonic()
            if left_s <= 0:
                raise self._give_up(timeout_s)
            self._writer.join(min(left_s, CHECK_INTERVAL_S))
        if self._close_error:
            raise self._close_error

    def _give_up(self, timeout_s: float) -> SaveError:
        with self._changed:
            self._end()
            failures = dict(self._failures)
        # Unless it is stuck in the disk, the thread closes the file at once.
        self._writer.join(RETRY_INTERVAL_S)
        if "place" in failures:
            return self._close_error or failures["place"]
        slow = f"The save {self._save.path} wasn't finished: writing made no progress for {timeout_s:g} s."
        return SaveError(f"{next(iter(failures.values()), slow)} It will resume from the last commit that was written.")

    # The writing thread.

    def _write(self) -> None:
        while self._wait_for_work():
            self._check_sync_delay()
            # The work is chosen first, so that the file is checked after its commit was submitted.
            work = self._next_work()
            succeeded = self._keep_place()
            if succeeded and work and (succeeded := self._attempt(*work)):
                self._note_progress()
            with self._changed:
                if self._failures:
                    self._refuse_calls(next(iter(self._failures.values())))
            if not succeeded:
                self._rest(RETRY_INTERVAL_S)
        if self._save.minutes.is_due and not self._ended and not self._failures and self._keep_place():
            self._write_minutes()
        self._end()
        self._refuse_calls(SaveError(f"The save {self._save.path} was closed."))
        for helper in self._helpers:
            helper.join()
        try:
            self._save.close(self._note_progress)
        except SaveError as error:
            self._close_error = error
        self._size_bytes = self._save.size_bytes

    def _wait_for_work(self) -> bool:
        """Also returns now and then with nothing to do, so that an idle game checks on its file. False at the end."""

        def is_done() -> bool:
            return self._ended or (self._closing and not self._commits and not self._snapshots_owed)

        with self._changed:
            self._changed.wait_for(lambda: is_done() or self._next_work(), CHECK_INTERVAL_S)
            return not is_done()

    def _next_work(self) -> tuple[str, Callable[[], None]] | None:
        with self._changed:
            if self._commits:
                return "journal", self._write_commit
            # Closing folds the log anyway, and thinning can wait for the next start.
            if not self._closing and self._folding.is_due:
                return None if self._folding.is_waiting else ("fold", self._fold)
            if self._is_written:
                return "snapshots", self._finish_snapshot
            # Thinning goes first, or snapshots that follow each other closely would fill the disk.
            if self._to_write and (self._to_write[1].pieces_written or not self._untidy or self._closing):
                return "snapshots", self._write_piece
            if self._calls and not self._snapshots_owed and not self._failures and not self._closing:
                return "call", self._make_call
            if not self._closing and self._untidy:
                return "snapshots", self._tidy
            if self._save.minutes.is_due and not self._failures:
                return "minutes", self._write_minutes
        return None

    def _keep_place(self) -> bool:
        """Whether the save may be written. The game pauses first, so that players hear of it and a `cp` can finish."""
        if self._has_left_path:
            return True
        if "place" not in self._failures:
            return self._attempt("place", self._save.check_place)
        if self._attempt("place", self._save.restore):
            self._note_progress()
            return True
        if self._closing and self._attempt("leaving", self._save.leave_path):
            self._note_progress()
            self._has_left_path = True
        return self._has_left_path

    def _check_sync_delay(self) -> None:
        with self._changed:
            if self._syncing_since and monotonic() - self._syncing_since > MAX_UNSYNCED_S:
                self._set_failure("delay", StorageError(self._save.path, "written", "the disk is too slow"))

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
        self._note_write()
        # A restart wouldn't find what went to another name, so that gets no receipt.
        if not self._has_left_path:
            self._committed(commit.number)

    def _write_piece(self) -> None:
        assert self._to_write is not None
        pending = self._to_write[1]
        self._is_written = self._save.write_piece(pending)
        self._folding.note_piece(pending, self._is_written)
        self._note_write()
        if self._is_written and not self._folding.has_rounds:
            self._finish_snapshot()

    def _finish_snapshot(self) -> None:
        assert self._to_write is not None
        commit = self._to_write[0]
        with self._changed:
            is_awaited = self._snapshots_owed[0] <= self._last_urgent
        # Rounds that have ended have synced and folded it.
        if is_awaited and (self._folding.is_due or self._closing):
            # Whichever of these fails tells those who wait, before the report below.
            self._attempt("sync", self._sync)
            if not self._closing and self._keep_place():
                self._attempt("fold", self._fold)
            self._keep_place()
        with self._changed:
            self._to_write, self._is_written, self._untidy = None, False, True
            self._changed.notify_all()
            while self._snapshots_owed and self._snapshots_owed[0] <= commit.number:
                number = self._snapshots_owed.popleft()
                if not self._has_left_path:
                    self._snapshot_written(number)

    def _make_call(self) -> None:
        work, future = self._calls.popleft()
        if future.set_running_or_notify_cancel():
            self._folding.request()
            try:
                future.set_result(work(self._save))
            except Exception as error:
                future.set_exception(error)
            self._note_write()

    def _refuse_calls(self, reason: SaveError) -> None:
        while self._calls:
            _, future = self._calls.popleft()
            if future.set_running_or_notify_cancel():
                future.set_exception(reason)

    def _tidy(self) -> None:
        self._untidy = self._save.tidy()
        self._note_write()

    def _write_minutes(self) -> None:
        """The game can do without them, so a failure doesn't count as the save's."""
        try:
            self._save.write_minutes()
        except Exception as error:
            self._minute_errors.report("Writing the flight recorder's minutes", error)
        self._note_write()

    def _fold(self) -> None:
        self._folding.step()
        if self._folding.needs_flush:
            with self._changed:
                self._changed.notify_all()

    def _note_write(self) -> None:
        self._folding.note_write()
        with self._changed:
            self._unsynced_since = self._unsynced_since or monotonic()

    # The compressing thread.

    def _keep_compressing(self) -> None:
        while not self._ended:
            with self._changed:
                self._changed.wait_for(lambda: self._ended or self._can_compress())
            if not self._attempt("compression", self._compress):
                self._rest(RETRY_INTERVAL_S)

    def _can_compress(self) -> bool:
        return self._to_compress is not None and self._to_write is None

    def _compress(self) -> None:
        with self._changed:
            commit = self._to_compress if self._can_compress() else None
        if commit is None or commit.snapshot is None:
            return
        # Compressing is one long call, which counts as progress for as long as a slow machine would need.
        if "compression" not in self._failures:
            size_bytes = sum(table.size_bytes for table in commit.snapshot.tables.values())
            self._compression_due_at = monotonic() + size_bytes / _SLOWEST_COMPRESSION_BYTES_PER_S
        try:
            pending = self._save.compress(commit)
            self._note_progress()
        finally:
            self._compression_due_at = 0.0
        with self._changed:
            if self._to_compress is commit:
                self._to_compress = None
            self._to_write = (dataclasses.replace(commit, snapshot=None), pending)
            self._changed.notify_all()

    # The syncing thread.

    def _keep_syncing(self) -> None:
        sync_at = monotonic() + SYNC_INTERVAL_S
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._ended or self._folding.needs_flush, sync_at - monotonic())
                if self._ended:
                    return
                is_for_fold = self._folding.needs_flush
            sync_at = monotonic() + SYNC_INTERVAL_S
            if is_for_fold or self._unsynced_since or self._syncing_since:
                self._attempt("sync", partial(self._sync, with_main_file=is_for_fold))
            if is_for_fold:
                with self._changed:
                    self._folding.note_flushed()
                    self._changed.notify_all()

    def _sync(self, *, with_main_file: bool = False) -> None:
        with self._sync_lock:
            with self._changed:
                # A sync that starts late, as after the process was suspended, says nothing of the disk.
                late_s = max(0.0, monotonic() - self._synced_at - SYNC_INTERVAL_S)
                waiting_since = min((self._unsynced_since or monotonic()) + late_s, monotonic())
                oldest = self._syncing_since = self._syncing_since or waiting_since
                self._unsynced_since = None
            self._size_bytes = self._save.size_bytes
            self._save.sync()
            if with_main_file:
                # Its time counts as the sync's, since the next one has to wait for it.
                self._save.flush_main_file()
            self._note_progress()
            with self._changed:
                self._syncing_since, self._synced_at = None, monotonic()
                if not self._unsynced_since or monotonic() - self._unsynced_since <= MAX_UNSYNCED_S:
                    self._set_failure("delay", None)
            if (now := monotonic()) - oldest > PROMISED_SYNC_S and now >= self._next_warning_at:
                self._next_warning_at = now + _WARNING_INTERVAL_S
                log.warning("The disk of %s is slow: a power cut could cost %.1f s.", self._save.path, now - oldest)

    # Any thread.

    def _note_progress(self) -> None:
        self._progress_at = monotonic()

    def _rest(self, seconds: float) -> bool:
        """False if the writer has ended."""
        with self._changed:
            return not self._changed.wait_for(lambda: self._ended, seconds)

    def _end(self) -> None:
        with self._changed:
            self._ended = True
            self._changed.notify_all()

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
            before = next(iter(self._failures.values()), None)
            if failure is None:
                self._failures.pop(kind, None)
            else:
                self._failures[kind] = failure
            first = next(iter(self._failures.values()), None)
            if (first and first.cause) == (before and before.cause):
                return
            self._failing(first.cause if first else None)
        if first is None:
            log.info("The save %s can be written again.", self._save.path)
        else:
            log.error("%s The game holds until it can.", first)
