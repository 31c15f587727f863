"""Memory made ready for the next snapshot.

A copy into fresh memory spends four fifths of its time on page faults. Those can be taken earlier, a few each frame.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from tickwright_proto.tables import Table

SLICE_BYTES = 2**20
_PAGE_BYTES = 4096


class SpareMemory:
    def __init__(self) -> None:
        self._buffers: dict[str, NDArray[np.uint8]] = {}
        self._ready_bytes: dict[str, int] = {}

    def prepare(self, tables: Iterable[Table]) -> bool:
        """Do a slice of the work, and return whether a copy of all these tables is now provided for."""
        budget_bytes = SLICE_BYTES
        for table in tables:
            buffer, start = self._buffer_for(table), self._ready_bytes[table.name]
            if start < len(buffer):
                end = self._ready_bytes[table.name] = min(len(buffer), start + budget_bytes)
                buffer[start:end:_PAGE_BYTES] = 0
                budget_bytes -= end - start
                if end < len(buffer):
                    return False
        return True

    def copy(self, table: Table) -> Table:
        """A copy that owns its memory, whether or not that was prepared."""
        buffer = self._buffer_for(table)
        del self._buffers[table.name]
        buffer[:] = table.buffer
        return Table(table.name, table.columns, table.rows, buffer)

    def _buffer_for(self, table: Table) -> NDArray[np.uint8]:
        buffer = self._buffers.get(table.name)
        if buffer is None or len(buffer) != len(table.buffer):
            buffer = self._buffers[table.name] = np.empty_like(table.buffer)
            self._ready_bytes[table.name] = 0
        return buffer
