"""What mods show to players, as data. The window and the page each draw it as a card for every mod."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np

from tickwright import Command, SimulationError


@dataclass(frozen=True)
class Button:
    """It is disabled, and says why, while it has a `refusal` or the rules would refuse its command."""

    label: str
    command: Command
    tip: str = ""
    is_selected: bool = False
    refusal: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.command, Mapping) or "type" not in self.command:
            raise SimulationError(f"The command of the button {self.label!r} must be like {{'type': 'feast'}}.")
        # A value read from a table is a NumPy number, which no command may hold.
        plain = {key: value.item() if isinstance(value, np.generic) else value for key, value in self.command.items()}
        object.__setattr__(self, "command", plain)


@dataclass(frozen=True)
class Line:
    text: str
    tone: Literal["plain", "muted", "accent", "good", "warning"] = "plain"
    good: str = ""
    """Whose icon it has."""


@dataclass(frozen=True)
class Progress:
    """A bar that is full when `done` reaches `goal`."""

    label: str
    done: int
    goal: int
    good: str = ""


Rows: TypeAlias = Callable[[], Iterable[Line | Progress]]
ButtonSource: TypeAlias = Button | Callable[[], Button | None]


@dataclass
class ModPanel:
    title: str
    rows: list[Rows] = field(default_factory=list)
    buttons: dict[str, ButtonSource] = field(default_factory=dict)

    def current_buttons(self) -> dict[str, Button]:
        """By name, without those that are hidden just now."""
        made = {name: source if isinstance(source, Button) else source() for name, source in self.buttons.items()}
        return {name: button for name, button in made.items() if button is not None}
