"""Stands in for the save's writer and its threads: a real save, on a disk that can stall, fill up and lose power."""

import math
import random
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any, TypeVar

from tickwright.testing.loop import FakeLoop
from tickwright_proto.errors import SaveError
from tickwright_server.saves.file import SaveFile
from tickwright_server.saves.format import StorageError
from tickwright_server.saves.journal import Commit
from tickwright_server.saves.writer import SaveHealth

Result = TypeVar("Result")

_SYNC_SECONDS = 1.0
_LONGEST_CALL_SECONDS = 0.2
_LONGEST_COMMIT_SECONDS = 0.004


class FakeDisk:
    """A commit reaches the file only when it is synced, which a frozen server doesn't do."""

    def __init__(
        self,
        loop: FakeLoop,
        chance: random.Random,
        save: SaveFile,
        *,
        committed: Callable[[int], None],
        snapshot_written: Callable[[int], None],
        failing: Callable[[str | None], None],
    ) -> None:
        self.snapshot_at = loop.time()
        """When the latest snapshot was submitted, or else when the server started."""
        self.frames_since_snapshot: list[tuple[float, int]] = []
        """When each later commit was submitted, with its count of frames."""
        self._loop = loop
        self._chance = chance
        self._save = save
        self._committed = committed
        self._snapshot_written = snapshot_written
        self._failing = failing
        self._free_at = 0.0
        self._fails_until: float | None = None
        self._queued: deque[Commit] = deque()
        self._unsynced: deque[Commit] = deque()
        self._calls: deque[tuple[Callable[[SaveFile], Any], Future[Any]]] = deque()
        self._outcomes: deque[Callable[[], None]] = deque()

    @property
    def health(self) -> SaveHealth:
        return SaveHealth(self._fails_until is not None, self._save.last_snapshot_unix, self._save.size_bytes)

    def submit(self, commit: Commit) -> None:
        now = self._loop.time()
        if commit.snapshot:
            self.snapshot_at, self.frames_since_snapshot = now, []
        else:
            self.frames_since_snapshot.append((now, len(commit.frames)))
        self._free_at = max(self._free_at, now) + self._chance.random() * _LONGEST_COMMIT_SECONDS
        self._queued.append(commit)
        self._loop.call_at(self._free_at, self._take_commit)

    def call(self, work: Callable[[SaveFile], Result]) -> Future[Result]:
        """What `work` writes is synced at once, as is every commit before it."""
        future: Future[Result] = Future()
        self._calls.append((work, future))
        self._free_at = max(self._free_at, self._loop.time()) + self._chance.random() * _LONGEST_CALL_SECONDS
        self._loop.call_at(self._free_at, self._make_calls)
        return future

    def finish_calls(self) -> None:
        """For a stop, during which no time passes."""
        while self._calls and self._queued:
            self._take_commit()
        self._make_calls()
        self._report_calls()

    def close(self, seconds: float) -> None:
        for commit in (*self._unsynced, *self._queued):
            self._write(commit)
            self._committed(commit.number)
        self._save.close()

    def crash(self, *, power_cut: bool) -> None:
        for commit in () if power_cut else self._unsynced:
            self._write(commit)
        self._save.abandon()

    def stall(self, seconds: float) -> None:
        self._free_at = max(self._free_at, self._loop.time() + seconds)

    def fail(self, seconds: float) -> None:
        self.stall(seconds)
        self._fails_until = self._free_at
        self._failing("the disk is full")
        self._loop.call_at(self._fails_until, self._recover, self._fails_until)

    def _recover(self, until: float) -> None:
        if until == self._fails_until:
            self._fails_until = None
            self._failing(None)

    def _take_commit(self) -> None:
        if not self._queued:
            return
        commit = self._queued.popleft()
        self._unsynced.append(commit)
        self._loop.call_later(_SYNC_SECONDS, self._sync, commit.number)
        # A moment later, so that a crash can fall between a write and its report.
        self._loop.call_later(_LONGEST_COMMIT_SECONDS, self._committed, commit.number)
        if commit.snapshot:
            self._snapshot_written(commit.number)

    def _sync(self, last_number: float) -> None:
        while self._unsynced and self._unsynced[0].number <= last_number:
            self._write(self._unsynced.popleft())

    def _make_calls(self) -> None:
        while self._calls:
            work, future = self._calls.popleft()
            self._sync(math.inf)
            if future.set_running_or_notify_cancel():
                try:
                    if self._fails_until is not None:
                        raise StorageError(self._save.path, "written", "the disk is full")
                    self._outcomes.append(partial(future.set_result, work(self._save)))
                except SaveError as error:
                    self._outcomes.append(partial(future.set_exception, error))
        # Later, so that a crash can fall between the work and its report.
        self._loop.call_later(_LONGEST_CALL_SECONDS / 2, self._report_calls)

    def _report_calls(self) -> None:
        while self._outcomes:
            self._outcomes.popleft()()

    def _write(self, commit: Commit) -> None:
        self._save.commit(commit)
        if commit.snapshot:
            self._save.write_snapshot(commit)
