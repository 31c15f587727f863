"""The SQLite files of a save that is being written, and whether other programs have left them alone.

One connection does all the writing and all the folding of the log (checkpoints, to SQLite). Before 3.51.3, a checkpoint
on a second connection could race with a write that begins the log anew, and lose pages:
https://www.sqlite.org/wal.html#walresetbug. A sync needs no connection, so commits still needn't wait for it.

Each log holds the mark that the file had when the log began, and a new random one that folding gives the file. So the
file's own mark is always in its own log. The mark is the schema cookie, since SQLite's backups get another.
"""

import logging
import os
import secrets
import sqlite3
import stat
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from io import FileIO
from pathlib import Path

from tickwright_server.saves import connections
from tickwright_server.saves.connections import LOG_LIMIT_BYTES, beside, is_at
from tickwright_server.saves.format import APPLICATION_ID
from tickwright_server.saves.log_files import FILE_HEADER_BYTES, LOG_HEADER_BYTES, FileHeader, reaches, read_mark

log = logging.getLogger("tickwright.saves")

_REWRITE_FIRST_PAGE = f"PRAGMA application_id = {APPLICATION_ID}"
_FEW_PAGES = 128


class Database:
    def __init__(self, path: Path, *, durable: bool) -> None:
        self.path = path
        self._durable = durable
        self._sync_lock = threading.Lock()
        self._pin: object = None
        self._synced_pin: object = None
        with ExitStack() as stack:
            # Closed last, since closing any handle of the main file drops SQLite's locks on it.
            # Windows syncs only through a handle that may write.
            self._main = stack.enter_context(FileIO(path, "r+"))
            # The last connection to close folds the log into whatever the file then holds, and deletes it by name,
            # unless that connection may only read.
            self._reader = stack.enter_context(closing(connections.connect(path, "mode=ro")))
            self.connection = stack.enter_context(closing(connections.connect_to_write(path, durable=durable)))
            self._mark = read_mark(self.connection)
            self._marks = {self._header().mark, read_mark(self._reader)}
            """The marks that the main file may have."""
            self._log = stack.enter_context(FileIO(beside(path, "-wal"), "r+"))
            self._main_file, self._log_file = os.fstat(self._main.fileno()), os.fstat(self._log.fileno())
            self._index_file = beside(path, "-shm").stat()
            self._is_marked = False
            self._log_bytes_at_fold = 0
            self._note_sizes()
            # From here on, no earlier copy has the file's mark. A full disk needn't prevent the start.
            with suppress(sqlite3.OperationalError):
                with self.writing():
                    pass
                self.fold()
            self._resources = stack.pop_all()

    @property
    def permissions(self) -> int:
        return stat.S_IMODE(self._main_file.st_mode)

    def log_reaches(self, size_bytes: int) -> bool:
        """Whether so much was written since the last complete fold, whatever the size of the log's file."""
        return self._is_marked and reaches(self._log, self._log_header, size_bytes)

    @property
    def has_long_log(self) -> bool:
        """Whether it has grown past its limit, and since the last fold. SQLite cuts it back when it begins anew."""
        return self._log_bytes > LOG_LIMIT_BYTES and self._log_bytes != self._log_bytes_at_fold

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            if not self._is_marked:
                # This changes nothing, but puts the first page in the log with the present mark.
                self.connection.execute(_REWRITE_FIRST_PAGE)
                self.connection.execute(f"PRAGMA schema_version = {2**16 + secrets.randbelow(2**30)}")
                self._mark = read_mark(self.connection)
                self._marks.add(self._mark)
                self._is_marked = True
            yield
        finally:
            self._note_log()

    def sync(self) -> None:
        """Another thread may call this and `flush_main_file`, and nothing else."""
        with self._sync_lock:
            if self._durable and not self._log.closed:
                pin = self._pin
                connections.sync_file(self._log)
                self._synced_pin = pin

    def flush_main_file(self) -> None:
        """Only spares the next fold the wait: that syncs the file too, and meets any error."""
        with self._sync_lock, suppress(OSError):
            if self._durable and not self._log.closed:
                os.fsync(self._main)

    def limit_log(self, size_bytes: int) -> None:
        """What SQLite cuts the log's file back to when the log begins anew."""
        self.connection.execute(f"PRAGMA journal_size_limit = {size_bytes}")

    def pin_log(self) -> None:
        """Have a reader keep whatever is written from now on out of the next `fold_to_pin`."""
        self._unpin()
        self._reader.execute("BEGIN")
        read_mark(self._reader)
        # So that fold can't complete, which would let the log begin anew though the main file isn't synced.
        with self.writing():
            self.connection.execute(_REWRITE_FIRST_PAGE)
        self._pin = object()

    def fold_to_pin(self) -> bool:
        """It waits for no sync if `sync` ran since `pin_log`. Returns whether little is left for a complete fold."""
        if self._pin is not None and self._pin is self._synced_pin:
            self.connection.execute("PRAGMA synchronous = OFF")
        try:
            logged, folded = self._checkpoint("PASSIVE")
        finally:
            self.connection.execute(f"PRAGMA synchronous = {'NORMAL' if self._durable else 'OFF'}")
            self._unpin()
        return 0 <= logged <= folded + _FEW_PAGES

    def fold(self, mode: str = "PASSIVE") -> bool:
        """Returns False if another program kept some of the log from being folded."""
        self._unpin()
        logged, folded = self._checkpoint(mode)
        return 0 <= logged == folded

    def disturbance(self, name: Path) -> str | None:
        """Why opening `name` would not give what was written here, in words for players."""
        if not is_at(self._main_file, name):
            return "another file has taken its place" if name.exists() else "it was deleted or moved"
        if not self.is_intact():
            return "another program has overwritten it"
        if not (
            is_at(self._log_file, beside(self.path, "-wal")) and is_at(self._index_file, beside(self.path, "-shm"))
        ):
            return "its -wal or -shm file was deleted or moved"
        return None

    def is_intact(self) -> bool:
        """Whether the open files still hold what was written, whatever has become of their names."""
        header = self._header()
        if not header.is_of_a_save_with_a_log or header.mark not in self._marks:
            return False
        if _size_of(self._main) < min(self._main_bytes, header.pages * header.page_bytes):
            return False
        with suppress(FileNotFoundError, NotADirectoryError):
            index = beside(self.path, "-shm").stat()
            if os.path.samestat(index, self._index_file) and index.st_size < self._index_file.st_size:
                return False
        if self._log_bytes and not _size_of(self._log) and header.mark == self._mark:
            # Another program had SQLite fold the log and empty it, which loses nothing.
            self._note_sizes()
            self._note_folded()
        return self._is_log_as_left()

    def owns(self, path: Path, suffix: str) -> bool:
        """Whether the file of this name is one of these, and holds nothing of anyone else's."""
        file = {"": self._main_file, "-wal": self._log_file, "-shm": self._index_file}.get(suffix)
        if file is None or not is_at(file, beside(path, suffix)):
            return False
        return self._is_log_as_left() if suffix else self.is_intact()

    def close(self, progress: Callable[[], None] = lambda: None) -> None:
        """Leave one complete file."""
        with self._resources:
            if not self.fold("TRUNCATE"):
                log.warning("Another program is reading %s, so its latest part stays in the -wal file.", self.path)
                return
            progress()
            # A log that came back after a power cut would count as another file's.
            self.sync()
            progress()
            self._close_log()
            self._reader.close()
            # Out of WAL mode, any tool can read the file without making others beside it. A reader may prevent the
            # change. It alters only the header, so it needs no journal on the disk.
            with suppress(sqlite3.OperationalError):
                self.connection.execute("PRAGMA journal_mode = MEMORY")

    def abandon(self) -> None:
        """Close the files without writing to them or deleting any."""
        self._close_log()
        self._resources.close()

    def _checkpoint(self, mode: str) -> tuple[int, int]:
        """Returns how many pages the log has, and how many of those the main file now has too."""
        self._mark = read_mark(self.connection)
        self._marks.add(self._mark)
        try:
            _, logged, folded = self.connection.execute(f"PRAGMA wal_checkpoint({mode})").fetchone()
        finally:
            self._note_sizes()
        self._log_bytes_at_fold = self._log_bytes
        if 0 <= logged == folded:
            self._note_folded()
        return logged, folded

    def _unpin(self) -> None:
        self._pin = None
        self._reader.rollback()

    def _close_log(self) -> None:
        with self._sync_lock:
            self._log.close()

    def _header(self) -> FileHeader:
        return FileHeader.parse(_start_of(self._main, FILE_HEADER_BYTES))

    def _is_log_as_left(self) -> bool:
        return _size_of(self._log) >= self._log_bytes and _start_of(self._log, LOG_HEADER_BYTES) == self._log_header

    def _note_log(self) -> None:
        self._log_bytes, self._log_header = _size_of(self._log), _start_of(self._log, LOG_HEADER_BYTES)

    def _note_sizes(self) -> None:
        self._main_bytes = _size_of(self._main)
        self._note_log()

    def _note_folded(self) -> None:
        self._marks, self._is_marked = {self._mark}, False


def _size_of(file: FileIO) -> int:
    return os.fstat(file.fileno()).st_size


def _start_of(file: FileIO, size_bytes: int) -> bytes:
    file.seek(0)
    return file.read(size_bytes)
