"""What a player can hold over the map, and the command that a click or a drag with it makes."""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from tickwright import Command
from tickwright_colony import BuildingKind, Colony

Tile: TypeAlias = tuple[int, int]
Spot: TypeAlias = tuple[float, float]


class Area(NamedTuple):
    """A rectangle of tiles, which may reach off the map."""

    x: int
    y: int
    width: int
    height: int

    @property
    def right(self) -> int:
        return self.x + self.width

    @property
    def bottom(self) -> int:
        return self.y + self.height


@dataclass(frozen=True)
class Tool:
    """It builds `kind` or, without one, makes the command of its name over an area."""

    name: str
    label: str
    description: str
    kind: BuildingKind | None = None

    @property
    def is_dragged(self) -> bool:
        return self.kind is None or self.kind.paving

    def command(self, start: Spot, end: Spot) -> Command:
        if self.kind and not self.kind.paving:
            x, y = (round(along - self.kind.size / 2) for along in end)
            return {"type": "place", "kind": self.kind.name, "x": x, "y": y}
        x, y, x2, y2 = (int(along // 1) for along in (*start, *end))
        if self.kind is None:
            return {"type": self.name, "x": x, "y": y, "x2": x2, "y2": y2}
        if self.kind.step_ticks:
            # A hand never drags quite straight, and a road would fill the whole rectangle.
            x2, y2 = (x2, y) if abs(x2 - x) >= abs(y2 - y) else (x, y2)
        return {"type": "pave", "kind": self.kind.name, "x": x, "y": y, "x2": x2, "y2": y2}


_KIND_PREFIX = "build "
_AREA_TOOLS = (
    Tool("fell", "Fell", "Marks grown trees to be felled for logs, with no flag needed."),
    Tool("cancel", "Cancel", "Takes back sites, and the marks on trees."),
    Tool("demolish", "Demolish", "Pulls down buildings, roads and walls. A building leaves half of what it cost."),
)


def tool_name(kind: BuildingKind) -> str:
    """A mod's building may be called like one of the tools that build nothing, and must not be taken for it."""
    is_taken = kind.name.startswith(_KIND_PREFIX) or any(tool.name == kind.name for tool in _AREA_TOOLS)
    return _KIND_PREFIX + kind.name if is_taken else kind.name


def tools_of(colony: Colony) -> list[Tool]:
    kinds = colony.view.buildable()
    return [*(Tool(tool_name(kind), kind.label, kind.description, kind) for kind in kinds), *_AREA_TOOLS]


def area_of(colony: Colony, command: Command) -> Area:
    """The tiles that a command with an `x` and a `y` is about."""
    size = colony.kinds[command["kind"]].size if "kind" in command else 1
    x, y = command["x"], command["y"]
    x2, y2 = command.get("x2", x), command.get("y2", y)
    left, top = min(x, x2), min(y, y2)
    return Area(left, top, max(x + size, x2 + 1) - left, max(y + size, y2 + 1) - top)


def sites_of(colony: Colony, command: Command) -> list[Tile]:
    """The corner of each thing that a command would build. A wall goes round its area."""
    area = area_of(colony, command)
    if "kind" not in command:
        return []
    if command["type"] == "place":
        return [(area.x, area.y)]
    across = [(x, y) for x in range(area.x, area.right) for y in (area.y, area.bottom - 1)]
    down = [(x, y) for x in (area.x, area.right - 1) for y in range(area.y, area.bottom)]
    return list(dict.fromkeys(across + down))


def door_of(kind: BuildingKind, x: int, y: int) -> Tile:
    """Of a building with its corner here."""
    return x + kind.size // 2, y + kind.size - 1


def reach_of(kind: BuildingKind, x: int, y: int) -> Area | None:
    """The tiles that a building with its corner here works on."""
    (door_x, door_y), side = door_of(kind, x, y), 2 * kind.radius + 1
    return Area(door_x - kind.radius, door_y - kind.radius, side, side) if kind.radius else None
