"""Games with much state and little logic. All but `Swarm` also run on version 0.1."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tickwright import Command, Simulation, SimulationSettings, setting

_COLUMNS = {"a": "int64", "b": "int64", "c": "int32", "d": "int32", "e": "int64"}
_ROW_BYTES = 32
_BATCH_ROWS = 2**16


@dataclass(frozen=True, kw_only=True)
class LargeSettings(SimulationSettings):
    megabytes: int = setting(100, "The size of the state, in millions of bytes.", minimum=1, world=True)


class Noise(Simulation):
    """One map-sized table of random bytes, of which a quarter changes in each tick, and all in four."""

    settings_type = LargeSettings
    settings: LargeSettings
    table_count = 1

    def __init__(self, settings: LargeSettings | None = None) -> None:
        super().__init__(settings)
        self.pokes = self.state.add_table("pokes", 1, {"count": "int64"})
        self.tables = self.declare()
        self.systems.add("change", self.change)

    def declare(self) -> list[Any]:
        return [self.state.add_table(f"map{n}", 0, _COLUMNS, map_sized=True) for n in range(self.table_count)]

    def generate(self) -> None:
        rows = self.settings.megabytes * 10**6 // _ROW_BYTES // self.table_count
        self.state.resize({table.name: rows for table in self.tables})
        self.fill()

    def fill(self) -> None:
        chance = np.random.default_rng(1)
        for column in (table[name] for table in self.tables for name in _COLUMNS):
            for start in range(0, len(column), _BATCH_ROWS):
                batch = column[start : start + _BATCH_ROWS]
                batch[:] = np.frombuffer(chance.bytes(batch.nbytes), batch.dtype)

    def change(self) -> None:
        for table in self.tables:
            for name in ("a", "b", "cd", "e")[self.state.tick % 4]:
                column = table[name]
                column += 1

    def validate(self, command: Command, player: int) -> str | None:
        return None

    def apply(self, command: Command, player: int) -> None:
        self.pokes["count"][0] += 1
        if command["type"] == "raise":
            raise ValueError("This command is meant to be undone.")


class ManyTables(Noise):
    """The same in 500 tables."""

    table_count = 500


class Sparse(Noise):
    """The easy case: small numbers, of which a few change in each tick."""

    def fill(self) -> None:
        for table in self.tables:
            for name in _COLUMNS:
                table[name][::7] = 1

    def change(self) -> None:
        self.tables[0]["a"][self.state.tick % 1000] += 1


class Swarm(Noise):
    """One table of entities with random bytes, all of which each tick hashes. Each tick also spawns one."""

    def declare(self) -> list[Any]:
        return [self.state.add_entities("units", _COLUMNS)]

    def generate(self) -> None:
        self.tables[0].spawn_many(self.settings.megabytes * 10**6 // (_ROW_BYTES + 8))
        self.fill()
        self.change()

    def change(self) -> None:
        self.tables[0].spawn(a=self.state.tick)
