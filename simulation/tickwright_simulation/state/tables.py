"""Tables of fixed-width integers. Snapshots, hashes and diffs all read this one description."""

import operator
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tickwright_proto.errors import SimulationError
from tickwright_simulation.state.text import TEXT, TextColumn

INTEGER_TYPES = ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32")
MAX_STATE_BYTES = 2 * 2**30
"""Of all tables together. It is enforced as they grow, so that whatever is saved can be opened and sent."""
_ALIGNMENT_BYTES = 8

Columns: TypeAlias = Mapping[str, str | tuple[str, int]]


class Column(NamedTuple):
    name: str
    dtype: str
    width: int = 0
    """Values in each row, or 0 for a single value."""

    @property
    def stored_type(self) -> str:
        """Text is stored as a code point for each character."""
        return "uint32" if self.dtype == TEXT else self.dtype

    @property
    def is_valid(self) -> bool:
        return self.dtype in INTEGER_TYPES or (self.dtype == TEXT and self.width > 0)

    def shape(self, rows: int) -> tuple[int, ...]:
        return (rows, self.width) if self.width else (rows,)

    def size_bytes(self, rows: int) -> int:
        unpadded = rows * max(self.width, 1) * np.dtype(self.stored_type).itemsize
        return -(-unpadded // _ALIGNMENT_BYTES) * _ALIGNMENT_BYTES


class Table:
    """Columns of equal length. `table["x"]` is a NumPy array that lasts until a resize or a restore.

    The columns lie one after another in `buffer`, so hashing or copying a table is one call.
    """

    def __init__(
        self, name: str, columns: Sequence[Column], rows: int, buffer: NDArray[np.uint8] | None = None
    ) -> None:
        self.name = name
        self.columns = tuple(columns)
        self._lay_out(rows, buffer)

    def __getitem__(self, column: str) -> NDArray[Any]:
        try:
            return self._values[column]  # type: ignore[no-any-return]
        except KeyError:
            raise self._unknown(column) from None

    def __setitem__(self, column: str, values: ArrayLike) -> None:
        self[column][...] = values

    def __contains__(self, column: str) -> bool:
        return column in self._arrays

    def __len__(self) -> int:
        return self.rows

    @property
    def buffer(self) -> NDArray[np.uint8]:
        return self._buffer

    @property
    def size_bytes(self) -> int:
        return len(self._buffer)

    def integers(self, column: str) -> NDArray[Any]:
        """A column as it is stored, which for text is a row of code points."""
        try:
            return self._arrays[column]
        except KeyError:
            raise self._unknown(column) from None

    def text(self, column: str) -> TextColumn:
        """The same as `table[column]`, for a type checker."""
        if not isinstance(values := self[column], TextColumn):
            raise SimulationError(f"The column {self.name}.{column} doesn't hold text.")
        return values

    def refill(self, source: "Table", rows: int) -> None:
        """Become `rows` long, holding what `source` has under the same column names and zero elsewhere."""
        arrays, kept_rows = source._arrays, min(rows, source.rows)
        self._lay_out(rows, None)
        for name, array in self._arrays.items():
            if name in arrays and arrays[name].ndim == array.ndim:
                shared = (slice(kept_rows), *map(slice, map(min, array.shape[1:], arrays[name].shape[1:])))
                array[shared] = arrays[name][shared]

    def refill_in_steps(self, source: "Table", step_bytes: int) -> Iterator[None]:
        """Become a copy of a table with the same columns, in other memory."""
        self._lay_out(source.rows, None)
        for column in self.columns:
            ours, theirs = (table._arrays[column.name][: source.rows].reshape(-1) for table in (self, source))
            step = step_bytes // ours.itemsize
            for start in range(0, len(ours), step):
                ours[start : start + step] = theirs[start : start + step]
                yield

    def redeclare(self, columns: Sequence[Column], rows: int) -> None:
        self.columns = tuple(columns)
        self._lay_out(rows, None)

    def zero(self, rows: int) -> None:
        if rows != self.rows:
            self._lay_out(rows, None)
        self._buffer[:] = 0

    def copy(self, buffer: NDArray[np.uint8] | None = None) -> "Table":
        """A plain table with these values, in `buffer` if one of `size_bytes` is given."""
        buffer = np.empty(self.size_bytes, np.uint8) if buffer is None else buffer
        np.concatenate(self.parts(), out=buffer)
        return _Copy(self.name, self.columns, self.rows, buffer)

    def parts(self) -> list[NDArray[np.uint8]]:
        """The bytes of `buffer`, in order, without copying any."""
        return [self._buffer]

    def _lay_out(self, rows: int, buffer: NDArray[np.uint8] | None) -> None:
        sizes = [column.size_bytes(rows) for column in self.columns]
        self.rows = rows
        self._buffer = np.zeros(sum(sizes), np.uint8) if buffer is None else buffer
        arrays: dict[str, NDArray[Any]] = {}
        offset = 0
        for column, size in zip(self.columns, sizes, strict=True):
            values = self._buffer[offset : offset + size].view(column.stored_type)[: rows * max(column.width, 1)]
            arrays[column.name] = values.reshape(column.shape(rows))
            offset += size
        self._arrays = arrays
        self._values = {column.name: self._as_declared(column, arrays[column.name]) for column in self.columns}

    def _as_declared(self, column: Column, array: NDArray[Any]) -> Any:
        return TextColumn(array, f"{self.name}.{column.name}") if column.dtype == TEXT else array

    def _unknown(self, column: object) -> KeyError:
        return KeyError(f"the table {self.name} has the columns {', '.join(self._arrays)}, not {column}")


class _Copy(Table):
    """Makes the arrays of its columns on first use. Most copies are only compressed, if they are read at all."""

    def _lay_out(self, rows: int, buffer: NDArray[np.uint8] | None) -> None:
        if buffer is None:
            super()._lay_out(rows, None)
        else:
            self.rows, self._buffer = rows, buffer

    def __getattr__(self, name: str) -> Any:
        if name not in ("_arrays", "_values"):
            raise AttributeError(name)
        super()._lay_out(self.rows, self._buffer)
        return vars(self)[name]


def describe_columns(table: str, columns: Columns) -> list[Column]:
    described = [
        Column(key, kind[0], checked_count(kind[1], f"The width of {table}.{key}"))
        if isinstance(kind, tuple)
        else Column(key, kind)
        for key, kind in columns.items()
    ]
    for column in described:
        if isinstance(column.dtype, str) and column.is_valid:
            continue
        if column.dtype in (TEXT, "str", str):
            raise SimulationError(f'Column {table}.{column.name} needs a length for its text, as in ("text", 32).')
        raise SimulationError(
            f"Column {table}.{column.name} is {column.dtype}, but must be one of the strings "
            f"{', '.join(INTEGER_TYPES)}, or text: other types don't compute alike on every machine."
        )
    return described


def checked_count(value: Any, what: str) -> int:
    """A plain int, since one of NumPy's would overflow in sizes and can't be written to a snapshot."""
    if not hasattr(value, "__index__") or not 0 <= value <= MAX_STATE_BYTES:
        raise SimulationError(
            f"{what} must be a whole number from 0 to {MAX_STATE_BYTES:,}, since a world has at most "
            f"{MAX_STATE_BYTES // 2**20:,} MiB, not {value!r}."
        )
    return operator.index(value)
