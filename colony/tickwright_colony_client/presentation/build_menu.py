"""What the build menu says of each tool."""

from msgspec import Struct

from tickwright_colony import BuildingKind, Colony
from tickwright_colony.upgrades import CORE
from tickwright_colony_client.presentation.content import Gap, Row, Text, heading, note
from tickwright_colony_client.presentation.player_view import PlayerView
from tickwright_colony_client.presentation.tools import Tool


class Cost(Struct, frozen=True):
    good: str
    amount: int
    is_lacking: bool
    icon: str


class MenuEntry(Struct, frozen=True):
    name: str
    label: str
    short_label: str
    costs: tuple[Cost, ...]


def menu_entry(view: PlayerView, tool: Tool) -> MenuEntry:
    cost = tool.kind.cost if tool.kind else {}
    stocks, goods = view.summary.stocks, view.colony.goods
    costs = tuple(Cost(good, amount, stocks[good] < amount, goods[good].icon) for good, amount in cost.items())
    return MenuEntry(tool.name, tool.label, tool.label.removesuffix(" flag"), costs)


def menu_tip(view: PlayerView, tool: Tool) -> list[Row]:
    rows: list[Row] = [heading(tool.label), Text(tool.description)]
    rows += [*(recipe_rows(view.colony, tool.kind) if tool.kind else ()), Gap("paragraph")]
    for cost in menu_entry(view, tool).costs:
        held = view.summary.stocks[cost.good]
        text = f"{cost.amount} {cost.good}{' a tile' if tool.is_dragged else ''} (you have {held:,})"
        rows.append(Text(text, tone="warning" if cost.is_lacking else "plain", icon=cost.icon))
    return [*rows, note(how_to_use(view, tool))]


def recipe_rows(colony: Colony, kind: BuildingKind) -> list[Text]:
    """What a batch of a mod's building takes and makes. The game's own say that in their descriptions."""
    sides = (("Takes", kind.inputs), ("Makes", kind.outputs)) if colony.kind_owners[kind.name] != CORE else ()
    return [
        Text(f"{verb} {good} \N{MULTIPLICATION SIGN} {amount}", "compact", "muted", colony.goods[good].icon)
        for verb, goods in sides
        for good, amount in goods.items()
    ]


def how_to_use(view: PlayerView, tool: Tool) -> str:
    if view.device == "touch":
        return "Drag on the map; two fingers move it." if tool.is_dragged else "Tap the map, or hold to aim."
    return f"{'Drag' if tool.is_dragged else 'Click'} on the map; right-click puts it away."
