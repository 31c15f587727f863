"""Memory for copies of the world: making it ready, and giving it back.

A copy into fresh memory spends nine tenths of its time on page faults. Those can be taken earlier, a few each frame,
and not at all if the memory of an earlier copy is used again.
"""

import ctypes
import functools
import os
import sys
import weakref
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickwright_simulation.state.tables import Table

SLICE_BYTES = 2**20
_MAX_SLICES = 128
"""A larger state gets larger slices, so that it is ready well before the next checkpoint."""
_PAGE_BYTES = 4096
_GIVEN_BACK_BYTES = 8 * 2**20
_MADV_DONTNEED = 4


class SnapshotBuffer:
    """Holds one copy of all the tables at a time."""

    def __init__(self) -> None:
        self._memory = np.empty(0, np.uint8)
        self._ready_bytes = 0
        self._copy: weakref.ref[NDArray[np.uint8]] | None = None

    def prepare(self, size_bytes: int) -> bool:
        """Do a slice of the work, and return whether a copy of this size is provided for. A present copy is safe."""
        self._fit(size_bytes)
        if (start := self._ready_bytes) < size_bytes:
            self._ready_bytes = min(size_bytes, start + max(SLICE_BYTES, size_bytes // _MAX_SLICES))
            self._memory[start : self._ready_bytes : _PAGE_BYTES] = 0
        return self._ready_bytes >= size_bytes

    def copy(self, tables: Iterable[Table]) -> list[Table]:
        """If anything still refers to the last copy, that keeps its memory, and this one is slow."""
        sizes = {table: table.size_bytes for table in tables}
        size_bytes = sum(sizes.values())
        if self._copy and self._copy() is not None:
            self._allocate(size_bytes)
        self._fit(size_bytes)
        self._ready_bytes = max(self._ready_bytes, size_bytes)
        # Through a memoryview, so that NumPy makes this array the base of its slices, which then keep it alive.
        rest = np.asarray(self._memory[:size_bytes].data)
        self._copy = weakref.ref(rest)
        copies = []
        for table, size in sizes.items():
            copies.append(table.copy(rest[:size]))
            rest = rest[size:]
        return copies

    def _fit(self, size_bytes: int) -> None:
        if not self._ready_bytes // 2 <= size_bytes <= len(self._memory):
            self._allocate(size_bytes)

    def _allocate(self, size_bytes: int) -> None:
        # With room to grow, or a growing world would start over each time. Untouched pages cost nothing.
        self._memory, self._ready_bytes, self._copy = np.empty(2 * size_bytes, np.uint8), 0, None


def give_back(memory: NDArray[np.uint8]) -> Iterator[None]:
    """Free, in steps, the pages of an array that others may still refer to. They then read as zeros. Only Linux can."""
    if sys.platform == "linux":
        page = os.sysconf("SC_PAGE_SIZE")
        first, end = -(-memory.ctypes.data // page) * page, (memory.ctypes.data + len(memory)) // page * page
        for start in range(first, end, _GIVEN_BACK_BYTES):
            size_bytes = min(_GIVEN_BACK_BYTES, end - start)
            _libc().madvise(ctypes.c_void_p(start), ctypes.c_size_t(size_bytes), _MADV_DONTNEED)
            yield


def trim_heap() -> None:
    """Have glibc return what was freed. It keeps the memory of many small tables otherwise, after a restore."""
    if sys.platform == "linux" and hasattr(_libc(), "malloc_trim"):
        _libc().malloc_trim(0)


@functools.cache
def _libc() -> Any:
    return ctypes.CDLL(None)
