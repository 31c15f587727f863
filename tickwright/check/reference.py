"""The game that the others are compared with. It also sees whether the tables hold the game: idle ones always agree."""

import sys
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from types import ModuleType
from typing import Any

import numpy as np
import xxhash

from tickwright.check.results import Fault
from tickwright.check.trials import Trial
from tickwright.check.variations import Variation, setting_variations
from tickwright_proto.commands import Command
from tickwright_proto.messages import Issued
from tickwright_simulation.players import JOIN_COMMAND, LEAVE_COMMAND, PLAYERS_TABLE
from tickwright_simulation.state.tables import Column
from tickwright_simulation.switches import SWITCH_COMMAND

_DICE_COLUMNS = (Column("rolls", "int64"),)
_TRIES_BEFORE_DOUBT = 10
_DEPTH = 3
_ITEMS_COMPARED = 1000
_NAMES_SHOWN = 3
_ADVICE = "Only tables are saved, compared and sent to those who join, so keep the state in them."


class ReferenceTrial(Trial):
    def begin(self, world: bytes | None) -> str:
        found = super().begin(world)
        systems = self.simulation.systems
        self._first_digest: int | None = self._digest()
        self._first_tick = self.simulation.state.tick
        self._idle_systems = {name: dict(_variables_of(function)) for name, function in systems.functions.items()}
        self._idle_commands: Counter[str] = Counter()
        self._working_commands: set[str] = set()
        systems.calls = {name: self._watched(name, call) for name, call in systems.calls.items()}
        return found

    def follow(self, commands: Sequence[Issued]) -> str:
        found = super().follow(commands)
        if self._first_digest is not None and self._digest() != self._first_digest:
            self._first_digest = None
        return found

    def submit(self, command: Command, player: int) -> str | None:
        kind = command["type"]
        if kind in self._working_commands or kind in (JOIN_COMMAND, LEAVE_COMMAND, SWITCH_COMMAND):
            return super().submit(command, player)
        before = self._digest()
        refusal = super().submit(command, player)
        self._idle_commands[kind] += 1
        if self._digest() != before:
            self._working_commands.add(kind)
            del self._idle_commands[kind]
        return refusal

    def setting_variations(self) -> list[Variation]:
        return list(setting_variations(self.simulation.settings))

    def uses_numba(self) -> bool:
        return "numba" in sys.modules

    def judge(self) -> tuple[bool, Fault | None, list[str]]:
        """Whether any table changed, the fault if the game evidently went on elsewhere, and warnings."""
        state = self.simulation.state
        outside = {name: changed for name in self._idle_systems if (changed := self._changed_variables(name))}
        warnings = []
        if not self._idle_commands and not self._working_commands:
            warnings.append("No command was tested: have random_command() return some that are valid.")
        if self._first_digest is not None and not self._working_commands:
            rolls = any(table.columns == _DICE_COLUMNS for table in state)
            finding = f"In {state.tick - self._first_tick} ticks no table ever changed{', apart from dice' * rolls}"
            if not list(state):
                evidence = "since the rules have none"
            elif outside:
                evidence = f"but {next(iter(outside.values()))} did"
            elif self._idle_commands.total() >= _TRIES_BEFORE_DOUBT:
                evidence = f"although {self._idle_commands.total()} commands were accepted"
            else:
                return False, None, [f"{finding}. If the game needs more ticks, give it them. {_ADVICE}", *warnings]
            return False, Fault(state.tick, "state", f"{finding}, {evidence}. {_ADVICE}"), warnings
        for name, changed in outside.items():
            warnings.append(f"In the system {name!r} no table ever changed, but {changed} did. {_ADVICE}")
        for kind, count in self._idle_commands.items():
            if count >= _TRIES_BEFORE_DOUBT:
                warnings.append(f"In {count} accepted commands of type {kind!r} no table ever changed. {_ADVICE}")
        return True, None, warnings

    def _watched(self, name: str, call: Callable[[], None]) -> Callable[[], None]:
        def watched() -> None:
            before = self._digest() if name in self._idle_systems else None
            call()
            if before is not None and self._digest() != before:
                del self._idle_systems[name]

        return watched

    def _digest(self) -> int:
        """Dice move whatever becomes of their rolls, and the engine itself notes who is online, so neither counts."""
        hasher = xxhash.xxh3_64()
        for table in self.simulation.state:
            if table.columns != _DICE_COLUMNS and not table.name.startswith(PLAYERS_TABLE):
                hasher.update(table.buffer.data)
        return hasher.intdigest()

    def _changed_variables(self, system: str) -> str:
        before = self._idle_systems[system]
        now = _variables_of(self.simulation.systems[system])
        return ", ".join([name for name, value in now if before.get(name) != value][:_NAMES_SHOWN])


def _variables_of(function: Any) -> Iterator[tuple[str, object]]:
    """The attributes, globals and enclosed variables that a function's own code names, with their contents."""
    code = getattr(function, "__code__", None)
    # The colony's own systems name the whole game, in which other systems and commands change much.
    if code is None or _is_ours(function):
        return
    owner = getattr(function, "__self__", None)
    attributes = {**vars(type(owner)), **getattr(owner, "__dict__", {})}
    for name in code.co_names:
        for scope in (attributes, function.__globals__):
            if name in scope:
                yield name, _contents(scope[name], _DEPTH)
                break
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        yield name, _contents(cell.cell_contents, _DEPTH)


def _contents(value: Any, depth: int) -> object:
    """Something to compare that stays as it is when `value` changes. Tables and their views give None."""
    if isinstance(value, int | float | str | bytes | np.generic):
        return repr(value)
    if isinstance(value, np.ndarray):
        return xxhash.xxh3_64_intdigest(value.tobytes()) if value.base is None else None
    if depth == 0 or callable(value) or isinstance(value, ModuleType):
        return None
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple | set | deque):
        return len(value), [_contents(item, depth - 1) for item in islice(value, _ITEMS_COMPARED)]
    if _is_ours(type(value)):
        return None
    return [_contents(item, depth - 1) for item in getattr(value, "__dict__", {}).values()]


def _is_ours(definition: Any) -> bool:
    return str(definition.__module__).startswith("tickwright")
