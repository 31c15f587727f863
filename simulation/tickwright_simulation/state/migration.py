"""Whether a world of other rules fits these, and loading it without losing a value unnoticed."""

import shlex
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickwright_proto.errors import RULES_ERRORS, SnapshotError
from tickwright_proto.rules import Rules, describe_difference, renamed_mods
from tickwright_simulation.state.snapshot import Snapshot, whole_hash
from tickwright_simulation.state.state import State
from tickwright_simulation.state.tables import Column, Table
from tickwright_simulation.switches import TABLE_PREFIX, lacking_switch


@dataclass(frozen=True)
class _Misfit:
    """A column with values that its new form can't hold."""

    table: str
    column: str
    problem: str
    cells: tuple[NDArray[np.intp], ...]
    """Where the new column is affected."""
    has_wrong_values: bool
    """Otherwise values are only missing, which reading the old column is enough to deal with."""


class _WatchedTable(Table):
    def __init__(self, table: Table) -> None:
        super().__init__(table.name, table.columns, table.rows, table.buffer)
        self.columns_read: set[str] = set()

    def __getitem__(self, column: str) -> NDArray[Any]:
        self.columns_read.add(column)
        return super().__getitem__(column)

    def integers(self, column: str) -> NDArray[Any]:
        self.columns_read.add(column)
        return super().integers(column)


def require_fit(
    snapshot: Snapshot, rules: Rules, state: State, *, rules_differ: bool, without: Collection[str] = ()
) -> None:
    theirs = snapshot.rules
    columns = {table.name: table.columns for table in state.tables_for(snapshot.tables)}
    if not rules_differ:
        if list(columns.values()) != [table.columns for table in snapshot.tables.values()]:
            raise SnapshotError(
                "The world's tables aren't the ones that its rules declare. Columns can't depend on settings."
            )
        return
    missing_mods = {mod.name for mod in theirs.mods} - {mod.name for mod in rules.mods}
    if rules.name != theirs.name or rules.version < theirs.version or missing_mods - set(without):
        difference = describe_difference(theirs, rules, we="the world", they="this program")
        lacking = missing_mods - set(without) - renamed_mods(theirs, rules).keys() if rules.name == theirs.name else ()
        raise SnapshotError(f"The world can't be opened: {difference}.{_remedy(sorted(lacking))}")
    # Only a new version, of the rules or of a mod, may drop data: it has its chance in `migrate`.
    if rules.version > theirs.version or any(
        old.name == new.name and old.version != new.version for old in theirs.mods for new in rules.mods
    ):
        return
    for name, table in snapshot.tables.items():
        if missing_mods and name not in columns and _goes_with_mods(name, snapshot, rules, missing_mods):
            continue
        if name.startswith(TABLE_PREFIX) and name not in columns:
            raise SnapshotError(lacking_switch(name.removeprefix(TABLE_PREFIX)))
        for column in table.columns:
            if not any(_holds(new, column, mods_differ=theirs.mods != rules.mods) for new in columns.get(name, ())):
                raise SnapshotError(
                    f"The world has the column {name}.{column.name}, which these rules lack or have changed. "
                    "Raise their version and handle it in migrate()."
                )


def _goes_with_mods(table: str, snapshot: Snapshot, rules: Rules, removed: Collection[str]) -> bool:
    """Whether the removal explains that nobody declares a table any more, or an edit of what stays might."""
    edited = [mod.name for mod in snapshot.rules.mods if mod.name not in removed and mod not in rules.mods]
    if snapshot.table_mods is not None:
        # Unchanged code can only have declared it for the sake of a removed mod.
        owner = snapshot.table_mods.get(table)
        return owner not in edited if owner else snapshot.rules.fingerprint == rules.fingerprint
    if edited and not any(mod in table for mod in removed):
        raise SnapshotError(
            f"The world doesn't record whose its table {table!r} is, and the mod {edited[0]!r} has changed too. "
            f"Remove mods with {edited[0]!r} as it was, or raise its VERSION, which lets the table go."
        )
    return True


def _remedy(mods: list[str]) -> str:
    if not mods:
        return ""
    flags, them = " ".join(f"--remove-mod {shlex.quote(mod)}" for mod in mods), "it" if len(mods) == 1 else "them"
    return f" Load {them} with --mod, or take {them} out of the save with `serve {flags}`."


def _holds(new: Column, old: Column, *, mods_differ: bool) -> bool:
    """Mods can widen columns. `load_and_mend` sees to it that a narrower one loses no value unnoticed."""
    may_change_width = mods_differ and new.width and old.width
    return old == (new._replace(width=old.width) if may_change_width else new)


def load_and_mend(snapshot: Snapshot, state: State, mend: Callable[[Snapshot], None]) -> None:
    """Load a world and have `mend` adapt it. Refuses it if a value that doesn't fit was left as the copy made it."""
    tables = {name: _WatchedTable(table) for name, table in snapshot.tables.items()}
    old = replace(snapshot, tables=tables)

    def result(spoiled: _Misfit | None = None) -> str:
        state.load(snapshot.tick, snapshot.tables)
        if spoiled:
            column = state[spoiled.table].integers(spoiled.column)
            column[spoiled.cells] = ~column[spoiled.cells]
        with state.stale_arrays.explaining():
            mend(old)
        state.stale_arrays.require_unwritten()
        return whole_hash(state.tick, {}, state)

    misfits = list(_misfits(snapshot, state))
    expected = result()
    suspects = [
        misfit
        for misfit in misfits
        if misfit.has_wrong_values or misfit.column not in tables[misfit.table].columns_read
    ]
    # A migration has dealt with such cells if its result doesn't depend on what the copy left in them.
    for misfit in suspects:
        try:
            is_dealt_with = result(misfit) == expected
        except RULES_ERRORS:
            is_dealt_with = False
        if not is_dealt_with:
            raise SnapshotError(
                f"The column {misfit.table}.{misfit.column} {misfit.problem}. Fill it from old.tables in migrate() "
                "or, in a mod, in a hook on rules_changed."
            )
    if suspects:
        result()


def _misfits(snapshot: Snapshot, state: State) -> Iterator[_Misfit]:
    for table in state.tables_for(snapshot.tables):
        old_table = snapshot.tables.get(table.name)
        old_columns = {column.name: column for column in old_table.columns} if old_table else {}
        for column in table.columns:
            if old_table and old_columns.get(column.name, column) != column:
                yield from _misfits_of(table.name, old_table.integers(column.name), column)


def _misfits_of(table: str, values: NDArray[Any], column: Column) -> Iterator[_Misfit]:
    keeps_form = (values.ndim == 2) == bool(column.width)
    kept = values[:, : column.width] if column.width and keeps_form else values
    dropped = values.reshape(len(values), values[:1].size)[:, max(column.width, 1) if keeps_form else 0 :]
    if (rows := np.flatnonzero(dropped.any(axis=1))).size:
        problem = f"has another width, which would drop values of row {rows[0]}"
        yield _Misfit(table, column.name, problem, (rows,), has_wrong_values=False)
    if keeps_form and (cells := np.nonzero(kept.astype(column.stored_type) != kept))[0].size:
        problem = f"is now {column.dtype}, which can't hold the {kept[cells][0]} in row {cells[0][0]}"
        yield _Misfit(table, column.name, problem, cells, has_wrong_values=True)
