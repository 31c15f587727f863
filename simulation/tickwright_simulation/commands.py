"""A command set checks each command against its dataclass, and routes it to its function."""

import copy
import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import msgspec

from tickwright_proto.commands import SERVER, Command
from tickwright_proto.errors import SimulationError
from tickwright_simulation.roster import Roster

Order = TypeVar("Order")


@dataclasses.dataclass(frozen=True)
class Description:
    """A command in words that follow its player's name, such as "planned a house", and where it happened."""

    text: str
    place: tuple[float, float] | None = None


@dataclasses.dataclass(frozen=True)
class _Kind:
    shape: type[Any]
    fields: frozenset[str]
    validate: Callable[[Any, int], str | None] | None
    server_only: bool
    describe: Callable[[Any, int], Description | str | None] | None


class CommandSet:
    def __init__(self, appliers: Roster[Callable[[Any, int], None]]) -> None:
        self.appliers = appliers
        self._kinds: dict[str, _Kind] = {}
        self._describe_others: Callable[[Command, int], Description | str | None] | None = None

    def __getitem__(self, name: str) -> Callable[[Any, int], None]:
        """The function that applies a command, which is what `Simulation.hook` takes as a target."""
        return self.appliers[name]

    def add(
        self,
        name: str,
        shape: type[Order],
        *,
        apply: Callable[[Order, int], None],
        validate: Callable[[Order, int], str | None] | None = None,
        server_only: bool = False,
        describe: Callable[[Order, int], Description | str | None] | None = None,
    ) -> None:
        """Accept commands of type `name`, whose other keys are the fields of the dataclass `shape`.

        The functions get the filled dataclass and the player's number, once the fields' types are checked.
        """
        if not dataclasses.is_dataclass(shape):
            raise SimulationError(f"The shape of the command {name!r} must be a dataclass.")
        self.appliers.add(name, apply)
        fields = frozenset(field.name for field in dataclasses.fields(shape)) | {"type"}
        self._kinds[name] = _Kind(shape, fields, validate, server_only, describe)

    def describe_others(self, function: Callable[[Command, int], Description | str | None]) -> None:
        """Describe the commands that have no `describe` of their own. The function gets the mapping and the player."""
        self._describe_others = function

    def players_shapes(self) -> dict[str, type[Any]]:
        """The dataclass of each command that a player may send."""
        return {name: kind.shape for name, kind in self._kinds.items() if not kind.server_only}

    def is_server_only(self, command: Command) -> bool:
        name = command.get("type") if isinstance(command, Mapping) else None
        return isinstance(name, str) and name in self._kinds and self._kinds[name].server_only

    def validate(self, command: Command, player: int) -> str | None:
        name = command.get("type")
        kind = self._kinds.get(name) if isinstance(name, str) else None
        if kind is None:
            return f"There is no command of type {name!r}."
        if kind.server_only and player != SERVER:
            return f"Only the server may issue {name!r}."
        if unknown := sorted(command.keys() - kind.fields):
            return f"The command {name!r} has no field {unknown[0]!r}."
        try:
            order = msgspec.convert(command, kind.shape)
        except msgspec.ValidationError as error:
            return f"The command {name!r} is malformed: {error}."
        return kind.validate(order, player) if kind.validate else None

    def describer_of(self, command: Command) -> object:
        """The function that describes it, or None."""
        kind = self._kinds.get(command["type"])
        return (kind and kind.describe) or self._describe_others

    def describe(self, command: Command, player: int) -> Description | str | None:
        if not self.describer_of(command):
            return None
        # The same command is applied next, so what is done to it here mustn't last.
        kind, command = self._kinds.get(command["type"]), copy.deepcopy(command)
        if kind and kind.describe:
            return kind.describe(msgspec.convert(command, kind.shape), player)
        return self._describe_others(command, player) if self._describe_others else None

    def apply(self, command: Command, player: int) -> None:
        name = command["type"]
        self.appliers.calls[name](msgspec.convert(command, self._kinds[name].shape), player)
