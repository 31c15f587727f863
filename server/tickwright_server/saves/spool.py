"""Compressed snapshots that wait to be sent or saved. A large one waits on the disk, in a file without a name."""

import _thread
import io
import shutil
import tempfile
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Self, cast

from tickwright_simulation.state.snapshot import Snapshot, write_snapshot
from tickwright_simulation.state.state import is_large

MAX_MEMORY_BYTES = 4 * 2**20
_FREE_DISK_FACTOR = 4
"""A spool must not take the room that the save itself needs."""


class Spool:
    """Bytes that are written once. Read them from one thread at a time; they go with the last reference."""

    def __init__(self, write: Callable[[BinaryIO], None], expected_bytes: int, folder: Path | None) -> None:
        """`folder` is the save's, or None for the temporary one. If it lacks room or fails, `write` goes to memory."""
        file = _write_to_disk(write, expected_bytes, folder) if is_large(expected_bytes) else None
        self._file = file or io.BytesIO()
        if file is None:
            write(self._file)
        self.size_bytes = self._file.seek(0, io.SEEK_END)
        self.is_on_disk = file is not None and self.size_bytes > MAX_MEMORY_BYTES
        if self.is_on_disk:
            # Freeing a large file takes longer than a frame. `threading` has locks that a finalizer mustn't wait for.
            weakref.finalize(self, _thread.start_new_thread, self._file.close, ()).atexit = False
        else:
            weakref.finalize(self, self._file.close)

    @classmethod
    def compress(cls, snapshot: Snapshot, folder: Path | None) -> Self:
        size_bytes = sum(table.size_bytes for table in snapshot.tables.values())
        return cls(lambda file: write_snapshot(snapshot, file), size_bytes, folder)

    def read(self, start: int, size_bytes: int) -> bytes:
        self._file.seek(start)
        return self._file.read(size_bytes)


def _write_to_disk(write: Callable[[BinaryIO], None], expected_bytes: int, folder: Path | None) -> BinaryIO | None:
    place = str(folder) if folder else None
    file = cast(BinaryIO, tempfile.SpooledTemporaryFile(MAX_MEMORY_BYTES, dir=place))  # noqa: SIM115
    with suppress(OSError):
        if shutil.disk_usage(place or tempfile.gettempdir()).free >= _FREE_DISK_FACTOR * expected_bytes:
            write(file)
            file.flush()
            return file
    with suppress(OSError):
        file.close()
    return None
