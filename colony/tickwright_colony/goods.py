"""The goods of one colony, which mods add to, and carrying a world's stock over to another set of them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tickwright import KeyKind, SimulationError, Snapshot, declare_key
from tickwright_colony.catalog import CORE_GOODS, GOOD_NAMES, LONGEST_GOOD_NAME, PILE, Good
from tickwright_colony.kernels.constants import BUILT, GOODS, NO_GOOD
from tickwright_colony.tables import PER_GOOD_COLUMNS, widen_for_goods

if TYPE_CHECKING:
    from tickwright_colony.colony import Colony

MOST_GOODS = 32
_RECORDS = "mod_goods"
"""The name and mod of each good after the game's own. Only a world that has such goods has this table."""
_RECORD_COLUMNS = {"name": ("text", LONGEST_GOOD_NAME), "mod": ("text", 100)}


@dataclass(frozen=True)
class LostGood:
    name: str
    mod: str
    amount: int


class Goods:
    """A good's number is its place in a building's stock and its row in the ledger. The game's own come first."""

    def __init__(self, colony: "Colony") -> None:
        self._colony = colony
        self.entries = list(CORE_GOODS)
        self.numbers = {good.name: number for number, good in enumerate(self.entries)}
        self.foods = [number for number, good in enumerate(self.entries) if good.nourishment]
        self.retired: set[str] = set()
        self._renamed: dict[str, str] = {}
        self._owners: list[str] = []
        self._keys: dict[str, str] = {}

    def __iter__(self) -> Iterator[Good]:
        return iter(self.entries)

    def __len__(self) -> int:
        return len(self.entries)

    def __contains__(self, name: object) -> bool:
        return name in self.numbers

    def __getitem__(self, name: str) -> Good:
        return self.entries[self._number(name)]

    # While setting up.

    def add(self, good: Good, owner: str) -> None:
        if good.name in self.numbers:
            raise SimulationError(f"The goods already include {good.name!r}.")
        if len(self) == MOST_GOODS:
            raise SimulationError(f"There can't be more than {MOST_GOODS} goods.")
        state, number = self._colony.state, len(self)
        if number == GOODS:
            # It changes only with the rules, so a share of it in each tick's hash is enough.
            state.add_table(_RECORDS, MOST_GOODS - GOODS, _RECORD_COLUMNS, map_sized=True)
        widen_for_goods(state, number + 1)
        self.entries.append(good)
        self.numbers[good.name] = number
        self.foods += [number] if good.nourishment else []
        self._owners.append(owner)
        self._keys[good.name] = declare_key(f"goods.{good.name}", f"All the {good.name} that exists.", KeyKind.GAUGE)

    def rename(self, old: str, new: str) -> None:
        """Let what a saved world has of the good `old` become `new`, which must have been added."""
        if new not in self.numbers or old in self.numbers:
            raise SimulationError(f"To rename {old!r} to {new!r}, only the second must be among the goods.")
        self._renamed[old] = new

    def retire(self, old: str) -> None:
        """Let a saved world lose what it has of the good `old`, where it would otherwise be refused."""
        self.retired.add(old)

    # What mods' systems and commands call.

    def on_offer(self, name: str) -> int:
        """How much could be taken now: what is in storehouses and piles or has been made, and nobody has reserved."""
        return int(self._offers(self._number(name)).sum())

    def room_for(self, name: str) -> int:
        """How much more the storehouses could take now."""
        return int(self._rooms(self._number(name)).sum())

    def total(self, name: str) -> int:
        """All that exists, wherever it is."""
        ledger, good = self._colony.world.ledger, self._number(name)
        return ledger.made[good] - ledger.used[good]

    def take(self, name: str, amount: int) -> int:
        """Use up this much of what is on offer, or all of that. Returns how much it was."""
        buildings, good, taken = self._colony.buildings, self._number(name), 0
        for building, part in _shares(self._offers(good), amount):
            buildings.use(building, good, part)
            buildings.clear_if_empty_pile(building)
            taken += part
        return taken

    def give(self, name: str, amount: int) -> int:
        """Bring this much into being in storehouses, as far as they have room. Returns how much that was."""
        good, given = self._number(name), 0
        for building, part in _shares(self._rooms(good), amount):
            self._colony.buildings.make(building, good, part)
            given += part
        return given

    # What the colony calls.

    def report(self) -> None:
        for name, key in self._keys.items():
            self._colony.probe.gauge(key, self.total(name))

    def write_records(self) -> None:
        if self._owners:
            table = self._colony.state[_RECORDS]
            table.buffer[:] = 0
            for row, (good, owner) in enumerate(zip(self.entries[GOODS:], self._owners, strict=True)):
                table["name"][row], table["mod"][row] = good.name, owner

    def renumber(self, old: Snapshot) -> tuple[list[LostGood], list[int]]:
        """Lay the old world's goods out by today's numbers, before `bind`.

        Returns the goods that are gone, and the colonists who had reserved any, for `clear_up`.
        """
        records = old.tables.get(_RECORDS)
        if records is None and not self._owners:
            return [], []
        state, old_ledger = self._colony.state, old.tables["ledger"]
        old_goods = [(name, "") for name in GOOD_NAMES]
        if records is not None:
            old_goods += [(records["name"][row], records["mod"][row]) for row in range(len(old_ledger) - GOODS)]
        numbers = np.array([self.numbers.get(self._renamed.get(name, name), NO_GOOD) for name, _ in old_goods])
        kept = np.flatnonzero(numbers != NO_GOOD)

        # Sums, since two goods may have been renamed to one.
        for name in PER_GOOD_COLUMNS:
            state["buildings"][name] = 0
            np.add.at(state["buildings"][name].T, numbers[kept], old.tables["buildings"][name].T[kept])
        ledger = state["ledger"]
        ledger.zero(len(self))
        for column in ledger.columns:
            np.add.at(ledger[column.name], numbers[kept], old_ledger[column.name][kept])

        people = state["colonists"]
        has_reserved = (numbers[people["good"]] == NO_GOOD) & ((people["source"] | people["target"]) != 0)
        for good, amount in (("load_good", "load"), ("good", "amount")):
            people[amount][numbers[people[good]] == NO_GOOD] = 0
            people[good] = np.maximum(numbers[people[good]], 0)
        amounts = (old_ledger["made"] - old_ledger["used"]).tolist()
        lost = [LostGood(*old_goods[good], amounts[good]) for good in np.flatnonzero(numbers == NO_GOOD).tolist()]
        return lost, np.flatnonzero(has_reserved).tolist()

    def count_room_for_new(self) -> None:
        """Until the next census, players would otherwise be told that storehouses have no room for a new good."""
        ledger = self._colony.world.ledger
        for good in range(GOODS, len(self)):
            if not ledger.made[good] and not ledger.room[good]:
                ledger.room[good] = int(self._rooms(good).sum())

    def clear_up(self, colonists: Collection[int]) -> None:
        """After goods have gone: end the jobs that were about them, and remove the piles that held nothing else."""
        colony = self._colony
        for colonist in colonists:
            colony.jobs.drop(colonist)
        for pile in np.flatnonzero(colony.state["buildings"]["kind"] == colony.kinds.numbers[PILE.name]).tolist():
            colony.buildings.clear_if_empty_pile(pile)

    def _number(self, name: str) -> int:
        if name not in self.numbers:
            raise SimulationError(f"There is no good {name!r}; the goods are {', '.join(self.numbers)}.")
        return self.numbers[name]

    def _offers(self, good: int) -> np.ndarray:
        table, kinds = self._colony.state["buildings"], self._colony.world.kinds
        kind_offers = (np.asarray(kinds.stores) != 0) | (np.asarray(kinds.gives)[:, good] != 0)
        free = table["stock"][:, good] - table["outgoing"][:, good]
        return np.asarray(free * (kind_offers[table["kind"]] & (table["status"] == BUILT)))

    def _rooms(self, good: int) -> np.ndarray:
        table, kinds = self._colony.state["buildings"], self._colony.world.kinds
        room = np.asarray(kinds.room)[table["kind"], good] - table["stock"][:, good] - table["incoming"][:, good]
        is_storehouse = (table["status"] == BUILT) & (np.asarray(kinds.stores)[table["kind"]] != 0)
        return np.asarray(np.maximum(room, 0) * is_storehouse)


def _shares(limits: np.ndarray, amount: int) -> Iterator[tuple[int, int]]:
    """Split an amount over rows, in their order and up to the limit of each."""
    for row in np.flatnonzero(limits > 0).tolist():
        if amount <= 0:
            return
        part = min(int(limits[row]), int(amount))
        amount -= part
        yield row, part
