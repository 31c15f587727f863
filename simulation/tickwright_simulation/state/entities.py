"""Tables whose rows have lasting ids, and come and go at any time.

The rows are the living entities, in the order of their ids. Spare capacity differs between machines, so it must never
show: every spawn or destroy makes the arrays taken before it stale, whether or not the memory had to move.
"""

import operator
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import xxhash
from numpy.typing import ArrayLike, NDArray

from tickwright_proto.errors import SimulationError, SnapshotError
from tickwright_simulation.state.stale_arrays import StaleArrays
from tickwright_simulation.state.tables import INTEGER_TYPES, Column, Table, checked_count
from tickwright_simulation.state.text import TEXT, encode_text

ID = "id"
LAST_ID_COLUMNS = {"last": "int64"}
_RESERVED_ROWS = 256
"""The world's limit is checked for this many rows at a time."""
_RANGES = {name: (int(np.iinfo(name).min), int(np.iinfo(name).max)) for name in INTEGER_TYPES}


def last_id_table(entities: str) -> str:
    return f"{entities}.ids"


class DeadEntityError(SimulationError, KeyError):
    """An id is that of no living entity."""

    __str__ = SimulationError.__str__


class Entities(Table):
    """Made by `State.add_entities`. `units["x"]` has a value for each living entity, until the next spawn or destroy.

    Ids count from 1 and are never reused, so 0 can stand for none. Iterating gives the ids.
    """

    def __init__(
        self,
        name: str,
        columns: Sequence[Column],
        last_id: Table,
        stale_arrays: StaleArrays,
        require_room: Callable[[Mapping[str, int]], None],
    ) -> None:
        if any(column.name == ID for column in columns):
            raise SimulationError(f"The entities {name!r} get a column {ID!r} by themselves; leave it out.")
        self._described = {column.name: column for column in (Column(ID, "int64"), *columns)}
        self._last_id = last_id
        self._stale_arrays = stale_arrays
        self._require_room = require_room
        self._lent: dict[str, NDArray[Any]] = {}
        """The arrays that were handed out since the last spawn or destroy. `_arrays` have the spare capacity too."""
        super().__init__(name, tuple(self._described.values()), 0)

    def __getitem__(self, column: str) -> NDArray[Any]:
        if column not in self._values:
            array = self.integers(column)
            if column == ID:
                array = array.view()
                array.flags.writeable = False
            self._values[column] = self._as_declared(self._described[column], array)
        return self._values[column]  # type: ignore[no-any-return]

    def __setitem__(self, column: str, values: ArrayLike) -> None:
        """Takes what `spawn_many` does: one value for all, or one for each."""
        # `units["x"] += 1` ends by assigning the column to itself.
        if values is not self[column]:
            if column == ID:
                raise SimulationError(f"The ids of the {self.name} can't be changed.")
            self._arrays[column][: self.rows] = self._checked(column, values, self.rows)

    def __contains__(self, entity: Any) -> bool:
        """Whether an id is that of a living entity or, as on any table, a name that of a column."""
        return entity in self._described if isinstance(entity, str) else self._find(entity) >= 0

    def __iter__(self) -> Iterator[int]:
        ids: list[int] = self.ids().tolist()
        return iter(ids)

    def ids(self) -> NDArray[np.int64]:
        """The id of each row, in a new array."""
        return self._arrays[ID][: self.rows].copy()

    def row(self, entity: Any) -> int:
        """Where an entity is in the columns just now. Raises DeadEntityError."""
        if (row := self._find(entity)) < 0:
            raise self._dead(entity)
        return row

    def rows_of(self, ids: ArrayLike) -> NDArray[np.int64]:
        """The row of each of several entities. Raises DeadEntityError."""
        wanted, rows, found = self._find_many(ids)
        if not found.all():
            raise self._dead(wanted[~found][0])
        return rows

    def alive(self, ids: ArrayLike) -> NDArray[np.bool_]:
        """Whether each of several ids is that of a living entity."""
        return self._find_many(ids)[2]

    def spawn(self, /, **values: Any) -> int:
        """Add an entity, with zero in each column that isn't named, and return its id."""
        row, first_id = self._add(1, {name: self._checked(name, value, None) for name, value in values.items()})
        self._arrays[ID][row] = first_id
        return first_id

    def spawn_many(self, count: Any, /, **values: Any) -> NDArray[np.int64]:
        """Add entities and return their ids. Each value is one for all of them, or one for each."""
        count = checked_count(count, f"The number of {self.name} to spawn")
        row, first_id = self._add(count, {name: self._checked(name, value, count) for name, value in values.items()})
        ids = self._arrays[ID][row : self.rows] = np.arange(first_id, first_id + count, dtype=np.int64)
        return ids

    def destroy(self, ids: Any) -> None:
        """Remove one entity or several, which may repeat. If one is dead, raises DeadEntityError and removes none."""
        count = self.rows
        if isinstance(ids, int | np.integer):
            first = self.row(ids)
            kept: slice | NDArray[np.intp] = slice(first + 1, count)
            left = count - 1
        else:
            rows = self.rows_of(ids)
            first = int(rows.min(initial=count))
            is_kept = np.ones(count - first, bool)
            is_kept[rows - first] = False
            kept = first + is_kept.nonzero()[0]
            left = first + len(kept)
        self._make_stale()
        for array in self._arrays.values():
            array[first:left] = array[kept]
        self.rows = left
        if 4 * left + _RESERVED_ROWS < len(self._arrays[ID]):
            self._reallocate(2 * left)

    # What the engine calls.

    @property
    def buffer(self) -> NDArray[np.uint8]:
        """A copy."""
        return self.copy().buffer

    @property
    def size_bytes(self) -> int:
        return self._bytes_for(self.rows)

    @property
    def reserved_bytes(self) -> int:
        return self._bytes_for(_reserved(self.rows))

    def integers(self, column: str) -> NDArray[Any]:
        if column not in self._lent:
            # Through a memoryview, so that NumPy makes this array the base of its slices, which then keep it alive.
            self._lent[column] = np.asarray(super().integers(column)[: self.rows].data)
        return self._lent[column]

    def parts(self) -> list[NDArray[np.uint8]]:
        parts = []
        for column in self.columns:
            values = self._arrays[column.name][: self.rows].reshape(-1).view(np.uint8)
            parts += [values, np.zeros(column.size_bytes(self.rows) - len(values), np.uint8)]
        return parts

    def zero(self, rows: int) -> None:
        self._lay_out(0, None)

    def update_hash(self, hasher: xxhash.xxh3_64) -> None:
        for array in self._arrays.values():
            hasher.update(array[: self.rows].data)

    def adopt_rows(self) -> None:
        """After loading a world in which this was a plain table. Its rows keep any ids that they have."""
        ids = self._arrays[ID][: self.rows]
        if not ids.any():
            ids[:] = np.arange(1, self.rows + 1)
        elif ids[0] < 1 or (ids[1:] <= ids[:-1]).any():
            raise SnapshotError(
                f"The table {self.name!r} can't become entities, since its column {ID!r} doesn't rise from 1 or more. "
                "Give the entities another name, and spawn them in migrate()."
            )
        self._last_id["last"] = ids.max(initial=0)

    def _lay_out(self, rows: int, buffer: NDArray[np.uint8] | None) -> None:
        self._make_stale()
        self.rows = rows
        # With spare capacity, or the first spawn after a restore would move every column.
        capacity = rows + rows // 8
        self._arrays = {column.name: np.zeros(column.shape(capacity), column.stored_type) for column in self.columns}

    def _add(self, count: int, values: Mapping[str, Any]) -> tuple[int, int]:
        """Returns the first new row, and the id that the caller must give it."""
        first, end = self.rows, self.rows + count
        if _reserved(end) > _reserved(first):
            self._require_room({self.name: self._bytes_for(_reserved(end))})
        self._make_stale()
        if end > len(self._arrays[ID]):
            self._reallocate(max(end, first + first // 2 + 16))
        for name, array in self._arrays.items():
            array[first:end] = values.get(name, 0)
        self.rows = end
        last_id = self._last_id["last"]
        first_id = int(last_id[0]) + 1
        last_id[0] = first_id + count - 1
        return first, first_id

    def _make_stale(self) -> None:
        """Whoever still holds a column keeps its memory, and the table goes on in a copy."""
        self._values = {}
        if not self._lent:
            return
        references = {name: weakref.ref(array) for name, array in self._lent.items()}
        self._lent = {}
        for name, reference in references.items():
            if (held := reference()) is not None:
                memory = self._arrays[name]
                self._arrays[name] = memory.copy()
                self._stale_arrays.watch(held, memory[: self.rows], f"{self.name}.{name}")

    def _reallocate(self, capacity: int) -> None:
        for column in self.columns:
            array = np.empty(column.shape(capacity), column.stored_type)
            array[: self.rows] = self._arrays[column.name][: self.rows]
            self._arrays[column.name] = array

    def _checked(self, name: str, value: Any, count: int | None) -> Any:
        """NumPy would wrap a number that doesn't fit, and cut a fraction off."""
        if name == ID or name not in self._described:
            known = ", ".join(column.name for column in self.columns[1:])
            raise SimulationError(f"The {self.name} are spawned with {known or 'no values'}, not {name}.")
        column, label = self._described[name], f"{self.name}.{name}"
        lowest, highest = _RANGES[column.stored_type]
        if column.dtype == TEXT:
            value = encode_text(value, column.width, label)
        elif isinstance(value, int | np.integer) and lowest <= int(value) <= highest:
            return int(value)
        # A copy, since it may be a column of this table, which would then have to move.
        array = np.array(value)
        if array.size and array.dtype != column.stored_type:
            found = f"{value!r:.40}" if not array.ndim else f"values of type {array.dtype}"
            if array.dtype.kind in "iub":
                extremes = (int(array.min()), int(array.max()))
                found = next((str(extreme) for extreme in extremes if not lowest <= extreme <= highest), "")
            if found:
                raise SimulationError(f"{label} holds whole numbers from {lowest} to {highest}, not {found}.")
        one = column.shape(1)[1:]
        if array.shape not in ((), one, column.shape(1 if count is None else count)[count is None :]):
            if column.dtype == TEXT:
                raise SimulationError(f"{label} needs one text for all or one for each, not {len(array)} texts.")
            wanted = one if count is None else column.shape(count)
            needed = f"one value or the shape {wanted}" if wanted else "one value"
            raise SimulationError(f"{label} needs {needed}, not the shape {array.shape}.")
        return array

    def _find(self, entity: Any) -> int:
        if not hasattr(entity, "__index__") or isinstance(entity, bool) or np.ndim(entity):
            raise SimulationError(f"An id of the {self.name} is one whole number, not {entity!r:.40}.")
        entity, ids = operator.index(entity), self._arrays[ID][: self.rows]
        if not len(ids) or not 0 < entity <= int(ids[-1]):
            return -1
        row = int(ids.searchsorted(entity))
        return row if ids[row] == entity else -1

    def _find_many(self, ids: Any) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.bool_]]:
        wanted = np.asarray(ids if isinstance(ids, np.ndarray | int | np.integer) else list(ids))
        if wanted.size and wanted.dtype.kind not in "iu":
            hint = "; for a mask, take ids()[mask]" if wanted.dtype.kind == "b" else ""
            raise SimulationError(f"Ids of the {self.name} are whole numbers, not {wanted.dtype}{hint}.")
        wanted, living = wanted.astype(np.int64), self._arrays[ID][: self.rows]
        rows = np.asarray(living.searchsorted(wanted), np.int64)
        found = living[np.minimum(rows, self.rows - 1)] == wanted if self.rows else np.zeros(wanted.shape, bool)
        return wanted, rows, np.asarray(found)

    def _dead(self, entity: Any) -> DeadEntityError:
        fate = "has been destroyed" if 0 < entity <= int(self._last_id["last"][0]) else "was never spawned"
        return DeadEntityError(f"The entity {entity} of the {self.name} {fate}.")

    def _bytes_for(self, rows: int) -> int:
        return sum(column.size_bytes(rows) for column in self.columns)


def _reserved(rows: int) -> int:
    return -(-rows // _RESERVED_ROWS) * _RESERVED_ROWS
