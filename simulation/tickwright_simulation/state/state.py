"""A world's tables together: declaring, resizing, loading and hashing them."""

import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping

import xxhash

from tickwright_proto.errors import SimulationError
from tickwright_simulation.state.buffers import SLICE_BYTES, give_back
from tickwright_simulation.state.entities import LAST_ID_COLUMNS, Entities, last_id_table
from tickwright_simulation.state.stale_arrays import StaleArrays
from tickwright_simulation.state.tables import MAX_STATE_BYTES, Columns, Table, checked_count, describe_columns

HASH_ROTATION_TICKS = 64
LARGE_STATE_BYTES = 16 * 2**20
"""From this size on, a server keeps fewer copies of the world and reuses their memory."""


def is_large(size_bytes: int) -> bool:
    return size_bytes >= LARGE_STATE_BYTES


class State:
    """Everything that can influence a later tick."""

    def __init__(self, rebind: Callable[[], None] = lambda: None) -> None:
        self.tick = 0
        """Ticks completed. Inside a system, the number of the tick that is running, from 0."""
        self.ticking = False
        self.depends_on: dict[str, str] = {}
        """Tables that a world has only if it has another one: that of their switch."""
        self.stale_arrays = StaleArrays()
        self._rebind = rebind
        self._entities: dict[str, Entities] = {}
        self._tables: dict[str, Table] = {}
        self._absent: set[str] = set()
        self._declared_rows: dict[str, int] | None = None
        self._map_sized: set[str] = set()
        self._preloaded: weakref.WeakSet[Table] = weakref.WeakSet()
        """The tables of a snapshot that `prepare_load` has copied in already."""
        self._hasher = xxhash.xxh3_64()
        self._hash_plan: dict[int, list[memoryview]] = {}

    def __getitem__(self, name: str) -> Table:
        return self._tables[name]

    def __contains__(self, name: str) -> bool:
        return name in self._tables and name not in self._absent

    def __iter__(self) -> Iterator[Table]:
        return (table for table in self._tables.values() if table.name not in self._absent)

    @property
    def size_bytes(self) -> int:
        return sum(table.size_bytes for table in self)

    def add_table(self, name: str, rows: int, columns: Columns, *, map_sized: bool = False) -> Table:
        """Add a table of zeros. A column is a type such as `"int32"`, `("uint8", 16)` for 16 values a row, or
        `("text", 32)` for up to 32 characters.

        Each tick's hash covers only a rotating 1/64 of a `map_sized` table.
        """
        self._require_declarable(name)
        described = describe_columns(name, columns)
        rows = checked_count(rows, f"The length of the table {name!r}")
        self._require_room({name: sum(column.size_bytes(rows) for column in described)})
        table = self._tables[name] = Table(name, described, rows)
        if map_sized:
            self._map_sized.add(name)
        self._hash_plan = {}
        return table

    def add_entities(self, name: str, columns: Columns) -> Entities:
        """Add a table whose rows have ids, and are spawned and destroyed at any time. It starts empty."""
        self._require_declarable(name)
        described = describe_columns(name, columns)
        last_id = self.add_table(last_id_table(name), 1, LAST_ID_COLUMNS)
        entities = Entities(name, described, last_id, self.stale_arrays, self._require_room)
        self._tables[name] = self._entities[name] = entities
        return entities

    def redeclare_table(self, name: str, rows: int, columns: Columns) -> None:
        """While setting up, give a table that was added other rows and columns, as when a mod needs wider ones."""
        if self._declared_rows is not None or name not in self._tables or name in self._entities:
            raise SimulationError(f"Only a table from add_table can be redeclared, while setting up, so not {name!r}.")
        described = describe_columns(name, columns)
        rows = checked_count(rows, f"The length of the table {name!r}")
        self._require_room({name: sum(column.size_bytes(rows) for column in described)})
        self._tables[name].redeclare(described, rows)
        self._hash_plan = {}

    def is_map_sized(self, name: str) -> bool:
        return name in self._map_sized

    def resize(self, rows: Mapping[str, int]) -> None:
        """Give the named tables new lengths, keeping their rows, then have the simulation `bind` again."""
        if self.ticking:
            raise SimulationError("Tables can't be resized inside a tick: do it in make_room or in a command.")
        if entities := sorted(rows.keys() & self._entities.keys()):
            raise SimulationError(f"The table {entities[0]!r} holds entities: spawn or destroy them, and don't resize.")
        counts = {self[name]: checked_count(count, f"The length of the table {name!r}") for name, count in rows.items()}
        self._require_room(
            {table.name: sum(column.size_bytes(count) for column in table.columns) for table, count in counts.items()}
        )
        for table, count in counts.items():
            table.refill(table, count)
        self._hash_plan = {}
        self._rebind()

    def close_declarations(self) -> None:
        if self._declared_rows is None:
            self._declared_rows = {name: table.rows for name, table in self._tables.items()}

    def tables_for(self, names: Iterable[str]) -> list[Table]:
        """The tables that this state would have after loading a snapshot with these."""
        present = set(names)
        return [
            table
            for name, table in self._tables.items()
            if name not in self.depends_on or self.depends_on[name] in present
        ]

    def leave_out_switched(self) -> None:
        """Become a world from before any switch."""
        self._absent, self._hash_plan = set(self.depends_on), {}

    def bring_in(self, names: Iterable[str]) -> None:
        """Add a switch's tables to the world, as they were declared."""
        for name in names:
            self._absent.discard(name)
            self._clear(self._tables[name])
        self._hash_plan = {}

    def discard(self) -> Iterator[None]:
        """Give a large world's memory back to the system, in steps. Nothing may read it until the next `load`."""
        self._preloaded.clear()
        if is_large(self.size_bytes):
            for table in self:
                for part in table.parts():
                    yield from give_back(part)

    def prepare_load(self, tables: Mapping[str, Table]) -> Iterator[None]:
        """Do the copying for the next `load` of a large world in steps, after a `discard`."""
        yield from self.discard()
        if is_large(sum(table.size_bytes for table in tables.values())):
            for name, table in self._tables.items():
                if name in tables and tables[name].columns == table.columns:
                    yield from table.refill_in_steps(tables[name], SLICE_BYTES)
                    self._preloaded.add(tables[name])

    def load(self, tick: int, tables: Mapping[str, Table]) -> None:
        """Copy in the tables of a snapshot. A table that it lacks is zeroed. The caller binds afterwards."""
        self.tick = tick
        self.stale_arrays.forgive()
        self._absent = self._tables.keys() - {table.name for table in self.tables_for(tables)}
        preloaded, self._preloaded = self._preloaded, weakref.WeakSet()
        for name, table in self._tables.items():
            if name not in tables:
                self._clear(table)
            elif tables[name] not in preloaded:
                table.refill(tables[name], tables[name].rows)
        for name, entities in self._entities.items():
            if name in tables and last_id_table(name) not in tables:
                entities.adopt_rows()
        self._hash_plan = {}

    def tick_hash(self) -> int:
        """32 bits over the entity tables and this tick's share of the map-sized ones."""
        turn = self.tick % HASH_ROTATION_TICKS
        # A turn at a time, since a table that grows every tick starts the plan anew each time.
        if turn not in self._hash_plan:
            self._hash_plan[turn] = self._parts_hashed_at(turn)
        hasher = self._hasher
        hasher.reset()
        list(map(hasher.update, self._hash_plan[turn]))
        for name, entities in self._entities.items():
            if name not in self._absent:
                entities.update_hash(hasher)
        return hasher.intdigest() & 0xFFFFFFFF

    def _clear(self, table: Table) -> None:
        table.zero((self._declared_rows or {}).get(table.name, table.rows))

    def _require_declarable(self, name: str) -> None:
        if self._declared_rows is not None:
            raise SimulationError(
                f"The table {name!r} must be added in __init__ or a mod's setup, where clients add it too."
            )
        if name in self._tables:
            raise SimulationError(f"There is already a table named {name!r}.")

    def _require_room(self, new_bytes: Mapping[str, int]) -> None:
        kept_bytes = sum(
            table.reserved_bytes if isinstance(table, Entities) else table.size_bytes
            for name, table in self._tables.items()
            if name not in new_bytes
        )
        total_bytes = kept_bytes + sum(new_bytes.values())
        if total_bytes > MAX_STATE_BYTES:
            raise SimulationError(
                f"The table {max(new_bytes, key=new_bytes.__getitem__)!r} would take the world to "
                f"{-(-total_bytes // 2**20):,} MiB, over the limit of {MAX_STATE_BYTES // 2**20:,} MiB."
            )

    def _parts_hashed_at(self, turn: int) -> list[memoryview]:
        parts = []
        # The turns share the views of whole tables, which then stay in the processor's cache.
        earlier = next(iter(self._hash_plan.values()), None)
        for place, table in enumerate(table for table in self if table.name not in self._entities):
            whole = table.buffer.data
            if table.name in self._map_sized:
                share = -(-len(whole) // HASH_ROTATION_TICKS)
                parts.append(whole[turn * share : (turn + 1) * share])
            else:
                parts.append(earlier[place] if earlier else whole)
        return parts
