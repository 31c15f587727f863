"""What the tool in hand would do where it is, and why not."""

import numpy as np
from msgspec import Struct

from tickwright import Command
from tickwright_colony import GOOD_NAMES, BuildingKind, Colony
from tickwright_colony.catalog import PLANT_KINDS
from tickwright_colony.kernels.constants import DEAD, FIELD, NO_PLANT, RIPE, SOIL, TREE
from tickwright_colony.orders import MOST_SITES_AT_ONCE
from tickwright_colony.placement import why_it_does_not_fit
from tickwright_colony_client.presentation.content import Text, note
from tickwright_colony_client.presentation.demolition import what_falls
from tickwright_colony_client.presentation.player_view import PlayerView
from tickwright_colony_client.presentation.tools import Area, Tile, Tool, area_of, door_of, reach_of, sites_of

_FEW_IN_REACH = 8


class Site(Struct, frozen=True):
    corner: Tile
    fits: bool


class Ghost(Struct, frozen=True):
    command: Command
    area: Area
    refusal: str | None
    sites: tuple[Site, ...]
    reach: Area | None
    door: Tile | None
    """Of a building that is larger than a tile."""
    rows: tuple[Text, ...]
    """Its tooltip."""


def ghost_of(view: PlayerView, tool: Tool, command: Command) -> Ghost:
    """It asks the replica, which changes nothing. The server may still refuse the command."""
    colony, kind = view.colony, tool.kind
    area, refusal = area_of(colony, command), colony.validate(command, view.commands.player)
    is_one_tile = area.width == area.height == 1
    sites: tuple[Site, ...] = ()
    reach = door = None
    if kind:
        corners = sites_of(colony, command)[: MOST_SITES_AT_ONCE + 1]
        sites = tuple(Site(tile, not refusal and not why_it_does_not_fit(colony, kind, *tile)) for tile in corners)
        reach = reach_of(kind, area.x, area.y)
        door = door_of(kind, area.x, area.y) if command["type"] == "place" and not is_one_tile else None
    rows: list[Text] = []
    if refusal and (kind or not is_one_tile):
        rows.append(Text(refusal, tone="warning"))
    elif kind:
        rows += _cost_rows(view, kind, sum(site.fits for site in sites))
        if reach and (kind.sows or kind.harvests):
            rows.append(_reach_row(colony, kind, reach))
    elif tool.name == "fell" and not refusal:
        trees = np.count_nonzero((_within(colony, "plant", area) == TREE) & (_within(colony, "growth", area) == RIPE))
        rows.append(Text(f"Grown trees: {trees}", icon="logs"))
    elif tool.name == "demolish" and not refusal:
        rows.append(Text(f"Demolish {what_falls(colony, command)}", icon="demolish"))
    if tool.is_dragged and is_one_tile and not rows:
        rows.append(note(f"{tool.label}: {view.click}, or drag"))
    return Ghost(command, area, refusal, sites, reach, door, tuple(rows))


def _cost_rows(view: PlayerView, kind: BuildingKind, count: int) -> list[Text]:
    rows = []
    for good, each in kind.cost.items():
        held, icon = view.summary.stocks[good], view.colony.goods[good].icon
        if each * count > held:
            rows.append(Text(f"Needs {each * count} {good}, and you have {held}: it will wait.", icon=icon))
        elif count > 1:
            rows.append(Text(f"{count} tiles, for {each * count} {good}", icon=icon))
    return rows


def _reach_row(colony: Colony, kind: BuildingKind, reach: Area) -> Text:
    plant = _within(colony, "plant", reach)
    if kind.sows:
        is_free = (plant == NO_PLANT) & (_within(colony, "building", reach) == 0)
        found = np.count_nonzero(is_free & np.isin(_within(colony, "terrain", reach), (SOIL, FIELD)))
        text = f"Free soil in reach: {found} tiles"
    else:
        wanted = np.array([bool(entry.crop) and GOOD_NAMES[entry.good] in kind.harvests for entry in PLANT_KINDS])
        found = np.count_nonzero(wanted.take(plant) & (_within(colony, "growth", reach) != DEAD))
        text = f"{'Trees' if kind.harvests == ('logs',) else 'Plants to pick'} in reach: {found}"
    return Text(text, tone="good" if found >= _FEW_IN_REACH else "warning")


def _within(colony: Colony, column: str, area: Area) -> np.ndarray:
    return colony.view.tiles(column)[max(area.y, 0) : area.bottom, max(area.x, 0) : area.right]
