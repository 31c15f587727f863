"""Carries a world over to other rules or mods: renumbers what it holds, mends it, or says which kind is in the way."""

import re
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tickwright import Snapshot, SnapshotError
from tickwright_colony.goods import LostGood
from tickwright_colony.kernels.constants import THINKING
from tickwright_colony.kernels.regions import STALE, relabel
from tickwright_colony.refitting import refit
from tickwright_colony.registry import MOST_ENTRIES, Registry, key_of
from tickwright_colony.words import counted

if TYPE_CHECKING:
    from tickwright_colony.colony import Colony

CORE = "core"
"""The owner that a save records for a kind that no mod added."""

_NAME_BYTES = 64
# The table and column that hold such numbers, and the catalog's column of their keys.
_NUMBERED = (
    ("buildings", "kind", "kind"),
    ("tiles", "paving", "kind"),
    ("colonists", "job", "job"),
    ("colonists", "trade", "work"),
)


class Upgrades:
    """`begin` runs before the mods' `rules_changed` hooks have their chance, and `finish` after them."""

    def __init__(self, colony: "Colony") -> None:
        self._colony = colony
        self._registries: dict[str, Registry[Any]] = {
            "kind": colony.kinds,
            "job": colony.job_kinds,
            "work": colony.works,
        }
        text = ("uint8", _NAME_BYTES)
        # It changes only with the rules, so a share of it in each tick's hash is enough.
        self._records = colony.switches.kind_records.add_table(
            "kind_records", MOST_ENTRIES, {"name": text, "mod": text}, map_sized=True
        )
        self._old_catalog: dict[str, NDArray[Any]] = {}
        self._old_records: list[tuple[str, str]] = []
        self._unknown: dict[tuple[str, str], tuple[NDArray[np.intp], NDArray[np.int8]]] = {}
        """For each numbered column, the rows that these rules have no number for, and what those held."""
        self._lost_goods: list[LostGood] = []
        self._haulers_of_lost_goods: list[int] = []
        self._removed_mods: set[str] = set()
        self.losses: list[str] = []
        """What the last change of rules took out of the world."""

    @property
    def is_under_way(self) -> bool:
        return bool(self._old_catalog)

    def write_catalog(self) -> None:
        """Record today's kinds, jobs and work in the world, with each work at its first priority."""
        colony, catalog = self._colony, self._colony.state["catalog"]
        for column, registry in self._registries.items():
            catalog[column] = registry.keys()
        catalog["priority"] = 0
        catalog["priority"][: len(colony.works.entries)] = [entry.priority for entry in colony.works.entries]
        colony.goods.write_records()
        if colony.switches.kind_records.is_on:
            self._write_records()

    def start_records(self) -> None:
        """A world from before the switch may have been opened with changed kinds, which nothing mended."""
        self._write_records()
        refit(self._colony, changed_mods=())

    def begin(self, old: Snapshot) -> None:
        """Give the world today's numbers, which shift when a mod is added. What is unknown gets 0."""
        state = self._colony.state
        self._old_catalog = {column.name: state["catalog"][column.name].copy() for column in state["catalog"].columns}
        self._old_records = self._read_records()
        self._removed_mods = {mod.name for mod in old.rules.mods} - {mod.name for mod in self._colony.mods}
        self._lost_goods, self._haulers_of_lost_goods = self._colony.goods.renumber(old)
        self.write_catalog()
        self._keep_priorities(np.ones(MOST_ENTRIES, bool))
        for table, column, keys in _NUMBERED:
            held = state[table][column].copy()
            state[table][column] = self._renumbering(keys)[held]
            rows = np.flatnonzero((held != 0) & (state[table][column] == 0))
            self._unknown[table, column] = rows, held[rows]

    def clear_up_goods(self) -> None:
        """The rest of `begin`, once the world is bound."""
        self._colony.goods.count_room_for_new()
        if self._lost_goods:
            self._colony.goods.clear_up(self._haulers_of_lost_goods)

    def finish(self, old: Snapshot) -> None:
        """Mend what the hooks have left, or refuse the world."""
        colony = self._colony
        # A hook may have written tiles' costs, renamed something, or dealt with the unknown rows in its own way.
        np.asarray(colony.world.regions.parts)[:] = STALE
        relabel(colony.world)
        self._take_late_renames()
        lost_work = self._lost_work()
        self.losses = [*self._clear_unknown_kinds(old), *self._account_for_lost_goods(), *lost_work]
        changed_mods = {mod.name for mod in {*old.rules.mods} ^ {*colony.rules.mods}}
        # Before the switch, a game could go on with buildings that didn't fit, and its history must still verify.
        if colony.switches.kind_records.is_on or changed_mods or old.rules.version != colony.version:
            for kind, problem in refit(colony, changed_mods):
                raise SnapshotError(
                    f"The kind {kind.name!r} of {_describe(colony.kind_owners[kind.name])} {problem}. "
                    "Demolish it under the earlier version, or remove it in a rules_changed hook."
                )

    def end(self) -> None:
        self._old_catalog, self._old_records, self._unknown = {}, [], {}

    def _renumbering(self, column: str) -> NDArray[np.int8]:
        return self._registries[column].renumbering(self._old_catalog[column])

    def _keep_priorities(self, of_old_works: NDArray[np.bool_]) -> None:
        works = self._renumbering("work")
        kept = of_old_works & (works != 0)
        self._colony.state["catalog"]["priority"][works[kept]] = self._old_catalog["priority"][kept]

    def _still_unknown(self, table: str, column: str) -> tuple[NDArray[np.intp], NDArray[np.int8]]:
        columns, (rows, old) = self._colony.state[table], self._unknown[table, column]
        is_left = columns[column][rows] == 0
        if column == "kind":
            is_left &= columns["status"][rows] != 0
        elif column == "job":
            is_left &= columns["stage"][rows] != THINKING
        return rows[is_left], old[is_left]

    def _take_late_renames(self) -> None:
        colony = self._colony
        for table, column, keys in _NUMBERED:
            rows, old = self._still_unknown(table, column)
            colony.state[table][column][rows] = self._renumbering(keys)[old]
        self._keep_priorities(~np.isin(self._old_catalog["work"], colony.works.keys()))

    def _lost_work(self) -> list[str]:
        jobs = len(self._still_unknown("colonists", "job")[0]) + len(self._haulers_of_lost_goods)
        works = int(np.count_nonzero((self._old_catalog["work"] != 0) & (self._renumbering("work") == 0)))
        trades = len(self._still_unknown("colonists", "trade")[0])
        phrases = (
            (jobs, "job in progress", "jobs in progress"),
            (works, "kind of work, with its priority", "kinds of work, with their priorities"),
            (trades, "colonist's trade", "colonists' trades"),
        )
        return [counted(*phrase) for phrase in phrases if phrase[0]]

    def _account_for_lost_goods(self) -> list[str]:
        held = [good for good in self._lost_goods if good.amount]
        for good in held:
            if good.mod not in self._removed_mods and good.name not in self._colony.goods.retired:
                raise SnapshotError(
                    f"The world has {good.amount} of the good {good.name!r}, which {_describe(good.mod)} no longer "
                    f"adds. Go back to the earlier version, or have setup call colony.goods.rename({good.name!r}, "
                    f"'NEW_NAME') or colony.goods.retire({good.name!r})."
                )
        return [f"{good.amount:,} {good.name}" for good in held]

    def _clear_unknown_kinds(self, old: Snapshot) -> list[str]:
        """Returns what it has demolished."""
        colony, losses = self._colony, []
        removed = {_as_recorded(mod).decode(errors="ignore") for mod in self._removed_mods}
        buildings, their_kinds = self._still_unknown("buildings", "kind")
        tiles, their_paving = self._still_unknown("tiles", "paving")
        spots = np.concatenate([colony.state["buildings"]["corner"][buildings], tiles])
        numbers = np.concatenate([their_kinds, their_paving])
        # A world from before the records doesn't say whose a kind is, so an edited mod may have dropped it.
        edited = [mod for mod in old.rules.mods if mod.name not in self._removed_mods and mod not in colony.rules.mods]
        for number in np.unique(numbers).tolist():
            name, owner = self._old_records[number]
            goes_with_its_mod = owner in removed if owner else bool(removed) and not edited
            if not goes_with_its_mod and self._old_catalog["kind"][number] not in colony.kinds.retired:
                raise SnapshotError(self._explain_unknown(number, spots[numbers == number], old))
            what = ("paved tile", "paved tiles") if number in their_paving else ("building", "buildings")
            kind = f"the kind {name!r}" if name else "a kind whose name the world didn't record"
            losses.append(f"{counted(int(np.count_nonzero(numbers == number)), *what)} of {kind}")
        if len(spots):
            colony.buildings.remove(buildings.tolist(), tiles.tolist())
        return losses

    def _explain_unknown(self, number: int, spots: NDArray[Any], old: Snapshot) -> str:
        colony = self._colony
        name, owner = self._old_records[number]
        changed = [mod.name for mod in old.rules.mods if mod not in colony.rules.mods]
        owners = [owner] if owner else changed or [CORE]
        name = name or self._recognise(int(self._old_catalog["kind"][number]))
        added = [kind.name for kind in colony.kinds if key_of(kind.name) not in self._old_catalog["kind"]]
        likely = next((kind for kind in added if colony.kind_owners[kind] in owners), "NEW_NAME")
        x, y = colony.view.spot(spots[0])
        return (
            f"The world has {len(spots)} of {f'the kind {name!r}' if name else 'a kind whose name it did not record'}, "
            f"the first at {x}, {y}, which {' or '.join(map(_describe, owners))} no longer adds. "
            + (f"New to the world: {', '.join(map(repr, added))}. " if added else "")
            + f"Go back to the earlier version, or have setup call colony.kinds.rename({name or 'OLD_NAME'!r}, "
            f"{likely!r}) or colony.kinds.retire({name or 'OLD_NAME'!r})."
        )

    def _recognise(self, key: int) -> str:
        """An older world has only a hash of the name. A renamed kind often keeps it in its label, work or mod."""
        colony = self._colony
        texts = [mod.name for mod in colony.mods]
        texts += [text for kind in colony.kinds for text in (kind.name, kind.label, kind.work, kind.description)]
        words = [word for text in texts for word in (text, text.replace(" ", "_"), *re.findall(r"[^\W\d_]+", text))]
        forms = (form for word in words for form in (word, word.lower(), word.lower().removesuffix("s")))
        return next((form for form in forms if key_of(form) == key), "")

    def _write_records(self) -> None:
        self._records.buffer[:] = 0
        for name, number in self._colony.kinds.numbers.items():
            for column, text in (("name", name), ("mod", self._colony.kind_owners[name])):
                encoded = _as_recorded(text)
                self._records[column][number, : len(encoded)] = list(encoded)

    def _read_records(self) -> list[tuple[str, str]]:
        """Each old number's name and mod, which are empty in a world from before the switch."""
        if not self._colony.switches.kind_records.is_on:
            return [("", "")] * MOST_ENTRIES
        names, mods = (
            [row.tobytes().rstrip(b"\0").decode(errors="ignore") for row in self._records[column]]
            for column in ("name", "mod")
        )
        return list(zip(names, mods, strict=True))


def _as_recorded(text: str) -> bytes:
    return text.encode()[:_NAME_BYTES]


def _describe(owner: str) -> str:
    return "the game" if owner == CORE else f"the mod {owner!r}"
