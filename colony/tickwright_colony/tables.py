"""Declares the colony's tables, and lays the kernels' view of the world over them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tickwright import State, Switch
from tickwright.grid.chunks import ChunkGraph, note_changes
from tickwright.kernels import Bundle
from tickwright_colony.catalog import PILE, PLANT_KINDS, BuildingKind, Good
from tickwright_colony.kernels import world as shapes
from tickwright_colony.kernels.constants import CHUNK_SIZE, GOODS, NO_GOOD, PLANTS
from tickwright_colony.kernels.listing import list_buildings
from tickwright_colony.kernels.passes import UNROLLED
from tickwright_colony.kernels.regions import PARTS_PER_CHUNK, STALE, relabel
from tickwright_colony.settings import ColonySettings

FIRST_ROWS = 64
PER_GOOD_COLUMNS = ("stock", "incoming", "outgoing")
_HAUL_BATCH = 6

# Name, columns, rows before there is a map, and whether a tick's hash covers only a share of it.
_TABLES: Sequence[tuple[str, type[Bundle], int, bool]] = (
    ("town", shapes.Town, 1, False),
    ("ledger", shapes.Ledger, GOODS, False),
    ("colonists", shapes.Colonists, FIRST_ROWS, False),
    ("buildings", shapes.Buildings, FIRST_ROWS, False),
    ("chunks", shapes.Chunks, 0, False),
    ("tiles", shapes.Tiles, 0, True),
    ("paths", shapes.Paths, FIRST_ROWS, True),
    ("queued_ticks", shapes.Heap, FIRST_ROWS, True),
    ("routes", shapes.RouteTiles, 0, True),
    ("route_queues", shapes.RouteQueues, 2, False),
    ("search", shapes.Quest, 1, False),
    ("search_nodes", shapes.Nodes, 0, True),
    ("search_frontier", shapes.Heap, 0, True),
)
_TOTALS, _DETOURS = "path_graph.totals", "path_graph.detours"


def declare_tables(state: State) -> None:
    for name, shape, rows, map_sized in _TABLES:
        state.add_table(name, rows, shape.columns(), map_sized=map_sized)


def declare_path_graph_tables(switch: Switch) -> None:
    switch.add_table(_TOTALS, 1, shapes.PathTotals.columns())
    switch.add_table(_DETOURS, 0, shapes.Detours.columns())


def size_path_graph_tables(state: State) -> None:
    if _DETOURS in state:
        state.resize({_DETOURS: len(state["chunks"])})


def widen_for_goods(state: State, goods: int) -> None:
    columns = shapes.Buildings.columns()
    widened = {name: (columns[name][0], goods) for name in PER_GOOD_COLUMNS}
    state.redeclare_table("buildings", FIRST_ROWS, columns | widened)
    state.redeclare_table("ledger", goods, shapes.Ledger.columns())


def size_map(state: State, size: int) -> None:
    tiles = size * size
    rows = dict.fromkeys(("tiles", "routes", "search_nodes"), tiles)
    state.resize({**rows, "chunks": tiles // CHUNK_SIZE**2, "search_frontier": _frontier_rows(tiles)})
    size_path_graph_tables(state)


def scratch_search(tiles: int) -> shapes.Search:
    frontier = shapes.Heap.scratch(_frontier_rows(tiles))
    return shapes.Search(nodes=shapes.Nodes.scratch(tiles), frontier=frontier, quest=shapes.Quest.scratch(1))


def bind_world(
    state: State, settings: ColonySettings, fixed: Mapping[str, Any], old: shapes.World | None
) -> shapes.World:
    """A view of the tables as they are now. What belongs to the map is kept from `old` if the map is the same."""
    view: dict[str, Any] = {name: shape.over(state[name]) for name, shape, _, _ in _TABLES}
    view["queued"] = view["queued_ticks"]
    view["long_search"] = shapes.Search(
        nodes=view["search_nodes"], frontier=view["search_frontier"], quest=view["search"]
    )
    view["turn"] = shapes.Turn.scratch(-(-len(state["colonists"]) // UNROLLED) * UNROLLED)
    view["listing"] = shapes.Listing(
        start=np.zeros(len(state["chunks"]) + 1, np.int32),
        buildings=np.zeros(len(state["buildings"]), np.int16),
    )
    list_buildings(view["chunks"], view["buildings"], view["listing"])
    has_graph = _DETOURS in state
    view["path_totals"] = shapes.PathTotals.over(state[_TOTALS]) if has_graph else shapes.PathTotals.scratch(1)
    view["detours"] = shapes.Detours.over(state[_DETOURS]) if has_graph else shapes.Detours.scratch(0)
    view["routing"] = shapes.Routing.scratch(1)
    view["routing"].has_graph[0] = has_graph
    cost = state["tiles"]["cost"]
    size = math.isqrt(len(cost))
    # The graph compares each chunk with the map before it uses it again, so it outlasts a restore.
    view["graph"] = old.graph if old is not None and len(old.tiles.cost) == len(cost) else ChunkGraph(size, size)
    note_changes(view["graph"])
    if old is not None and np.may_share_memory(old.tiles.cost, cost):
        kept = {name: getattr(old, name) for name in ("grid", "regions", "quick_search", "audit_search", "picks")}
        return shapes.World(**view, **fixed, **kept)
    chunks = len(state["chunks"])
    picks = min(chunks, settings.random_chunks_per_pass) * settings.random_ticks_per_chunk
    world = shapes.World(
        **view,
        **fixed,
        grid=shapes.Grid(cost=cost, width=np.array([size], np.int32)),
        regions=shapes.Regions(
            part=np.zeros(len(cost), np.int8),
            parts=np.full(chunks, STALE, np.int16),
            label=np.zeros(chunks * PARTS_PER_CHUNK, np.int32),
        ),
        quick_search=scratch_search(len(cost)),
        audit_search=scratch_search(len(cost)),
        picks=shapes.Picks(
            active=np.zeros(chunks, np.int8),
            widened=np.zeros(chunks, np.int8),
            drawn=np.zeros(picks, np.int32),
            can_change=np.zeros(picks, np.int8),
            counts=np.zeros(PLANTS, np.int32),
            tiles=np.zeros((picks, PLANTS), np.int32),
        ),
    )
    relabel(world)
    return world


def catalog_columns(kinds: Sequence[BuildingKind], works: Mapping[str, int], goods: Sequence[Good]) -> dict[str, Any]:
    """The catalog in the form that kernels read."""
    species = shapes.Species.scratch(PLANTS)
    for plant, plant_kind in enumerate(PLANT_KINDS):
        for column in species.columns():
            getattr(species, column)[plant] = getattr(plant_kind, column)
    rows, layouts = len(kinds), shapes.Kinds.columns().items()
    columns = shapes.Kinds(
        **{name: np.zeros((rows, len(goods)) if width else rows, dtype) for name, (dtype, width) in layouts}
    )
    for listed in (columns.cost_goods, columns.input_goods, columns.given_goods):
        np.asarray(listed)[:] = NO_GOOD
    for number, kind in enumerate(kinds):
        _fill_kind(columns, number, kind, [good.name for good in goods])
        columns.work[number] = works.get(kind.work, 0)
    nourishment = np.array([good.nourishment for good in goods], np.int16)
    return {"kinds": columns, "species": species, "nourishment": nourishment}


def _fill_kind(columns: shapes.Kinds, number: int, kind: BuildingKind, goods: Sequence[str]) -> None:
    for column in ("workers", "beds", "radius", "stores", "paving", "shelters", "renown"):
        getattr(columns, column)[number] = getattr(kind, column)
    columns.labour[number] = kind.labour_ticks
    columns.crafts[number] = kind.craft_ticks > 0
    for good, name in enumerate(goods):
        for column in ("cost", "room", "inputs", "outputs"):
            getattr(columns, column)[number, good] = getattr(kind, column).get(name, 0)
        columns.harvests[number, good] = name in kind.harvests
        if kind is PILE:
            columns.gives[number, good] = 1
        elif name in kind.harvests or name in kind.outputs:
            columns.gives[number, good] = min(_HAUL_BATCH, (kind.room[name] + 1) // 2)
    for listed, amounts in (("cost_goods", "cost"), ("input_goods", "inputs"), ("given_goods", "gives")):
        used = np.flatnonzero(np.asarray(getattr(columns, amounts))[number])
        np.asarray(getattr(columns, listed))[number, : len(used)] = used
    columns.is_hauled[number] = columns.input_goods[number, 0] != NO_GOOD or columns.given_goods[number, 0] != NO_GOOD


def _frontier_rows(tiles: int) -> int:
    """A search's frontier is a line through the map, so it stays far smaller than the map."""
    return tiles // 8 + 4096
