"""Neighbours, paths and flow fields, with the same results on every machine. docs/grid.md explains them."""

from tickwright_simulation.grid.flow import FlowField, flow_distance, flow_step
from tickwright_simulation.grid.path_graph import PathGraph, set_tile_cost, trace_graph_path
from tickwright_simulation.grid.paths import Path, PathSearch, find_path, trace_path
from tickwright_simulation.grid.point_tree import ANY_DISTANCE, NO_GROUP, NO_ROW
from tickwright_simulation.grid.points import PointIndex, nearest_row, rows_within
from tickwright_simulation.grid.tile_map import UNREACHABLE, TileMap

__all__ = [
    "ANY_DISTANCE",
    "NO_GROUP",
    "NO_ROW",
    "UNREACHABLE",
    "FlowField",
    "Path",
    "PathGraph",
    "PathSearch",
    "PointIndex",
    "TileMap",
    "find_path",
    "flow_distance",
    "flow_step",
    "nearest_row",
    "rows_within",
    "set_tile_cost",
    "trace_graph_path",
    "trace_path",
]
