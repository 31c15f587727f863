"""The colony's path search beside tcod and pyastar2d, on a Moving AI map and scenario or on generated maps."""

import math
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import numpy as np

from benchmarks.support.grid_maps import (
    GENERATED,
    Passable,
    Point,
    Query,
    length_of,
    random_queries,
    read_map,
    read_queries,
)
from benchmarks.support.report import json_option, report
from tickwright.grid import PathGraph, chunks
from tickwright.grid.astar import ARRIVED, STRAIGHT_DIRECTIONS, Grid
from tickwright.kernels import kernel
from tickwright_colony.kernels import astar
from tickwright_colony.kernels.basics import FAR, TILE_MASK
from tickwright_colony.kernels.constants import GROUND_TICKS
from tickwright_colony.kernels.routing import find_route
from tickwright_colony.tables import scratch_search

QUERIES_PER_TURN = 20
GENERATED_QUERIES = 100
EDITS = 200
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

Finder = Callable[[Point, Point], Callable[[], float]]
"""Finds a path between two points, and returns what measures it, which isn't timed."""


@kernel
def _route(grid: Grid, graph: chunks.ChunkGraph, start: int, goal: int) -> int:
    outcome, steps, _ = find_route(grid, graph, start, goal, FAR)
    return steps if outcome == ARRIVED else -1


@kernel
def _mend(grid: Grid, graph: chunks.ChunkGraph, tile: int, cost: int) -> None:
    grid.cost[tile] = cost
    chunks.note_change(grid, graph, tile)
    chunks.build_all(grid, graph)


class ColonyMap:
    """A map in the form that the colony's kernels search."""

    def __init__(self, passable: Passable) -> None:
        walled = np.pad(passable, 1)
        if walled.size > TILE_MASK:
            raise click.ClickException(f"The colony's search takes maps of up to {TILE_MASK:,} tiles.")
        self._height, self._width = walled.shape
        self._grid = Grid(cost=(walled * GROUND_TICKS).astype(np.int8).ravel(), width=np.array([self._width], np.int32))
        self._search = scratch_search(walled.size)
        self._graph = chunks.ChunkGraph(self._width, self._height)

    def measure_graph(self) -> dict[str, float]:
        """Builds all of it, then puts up walls one at a time, and takes each down again."""
        grid = self._grid
        _mend(grid, self._graph, 0, 0)
        started = time.thread_time()
        self._graph = chunks.ChunkGraph(self._width, self._height)
        _mend(grid, self._graph, 0, 0)
        built = time.thread_time()
        for tile in np.random.default_rng(1).choice(np.flatnonzero(grid.cost), EDITS // 2).tolist():
            _mend(grid, self._graph, tile, 0)
            _mend(grid, self._graph, tile, GROUND_TICKS)
        return {"build_ms": (built - started) * 1e3, "mend_us": (time.thread_time() - built) / EDITS * 1e6}

    def by_graph(self, start: Point, goal: Point) -> Callable[[], float]:
        steps = _route(self._grid, self._graph, self._tile(start), self._tile(goal))
        directions = bytes(self._graph.directions[: max(steps, 0)])
        return lambda: _length(steps, sum(direction >= STRAIGHT_DIRECTIONS for direction in directions))

    def by_tiles(self, estimate: int) -> Finder:
        def find(start: Point, goal: Point) -> Callable[[], float]:
            counts = astar.measure_path(self._grid, self._search, self._tile(start), self._tile(goal), estimate)
            return lambda: _length(*counts)

        return find

    def _tile(self, point: Point) -> int:
        return (point[0] + 1) * self._width + point[1] + 1


def _length(steps: int, diagonals: int) -> float:
    return steps + diagonals * (math.sqrt(2) - 1) if steps >= 0 else math.inf


def toolkit_finder(passable: Passable) -> Finder:
    graph = PathGraph(passable)
    graph.build()

    def find(start: Point, goal: Point) -> Callable[[], float]:
        path = graph.find_path(start[::-1], goal[::-1])
        return lambda: length_of(np.stack([path.x, path.y], 1) if path else [])

    return find


def peer_finders(passable: Passable) -> dict[str, Finder]:
    import pyastar2d
    import tcod.path

    weights = np.where(passable, 1, np.inf).astype(np.float32)
    tcod_search = tcod.path.AStar(passable.astype(np.int8), diagonal=math.sqrt(2))

    def with_pyastar2d(start: Point, goal: Point) -> Callable[[], float]:
        points = pyastar2d.astar_path(weights, start, goal, allow_diagonal=True)
        return lambda: length_of([] if points is None else points)

    def with_tcod(start: Point, goal: Point) -> Callable[[], float]:
        points = tcod_search.get_path(*start, *goal)
        return lambda: length_of([start, *points])

    return {"pyastar2d": with_pyastar2d, "tcod": with_tcod}


def measure(passable: Passable, queries: list[Query]) -> dict[str, Any]:
    colony_map, peers = ColonyMap(passable), peer_finders(passable)
    graph = colony_map.measure_graph()
    finders = {
        "exact": colony_map.by_tiles(astar.EXACT_ESTIMATE),
        "old_game": colony_map.by_tiles(astar.GAME_ESTIMATE),
        "game": colony_map.by_graph,
        "toolkit": toolkit_finder(passable),
        **peers,
    }
    # So that no compiling is timed.
    for find in finders.values():
        find(queries[0].start, queries[0].start)
    seconds = dict.fromkeys(finders, 0.0)
    ratios: dict[str, list[float]] = {name: [] for name in finders}
    for first in range(0, len(queries), QUERIES_PER_TURN):
        turn = queries[first : first + QUERIES_PER_TURN]
        for name, find in finders.items():
            started = time.thread_time()
            lengths = [find(query.start, query.goal) for query in turn]
            seconds[name] += time.thread_time() - started
            ratios[name] += [length() / query.optimum for length, query in zip(lengths, turn, strict=True)]
    return {
        "queries": len(queries),
        "worst_exact_ratio": max(ratios["exact"]),
        "least_exact_ratio": min(ratios["exact"]),
        "mean_game_ratio": statistics.fmean(ratios["game"]),
        "worst_game_ratio": max(ratios["game"]),
        "speedup": min(seconds[name] for name in peers) / seconds["game"],
        **graph,
        "us_per_query": {name: total / len(queries) * 1e6 for name, total in seconds.items()},
        "mean_ratio": {name: statistics.fmean(values) for name, values in ratios.items()},
    }


@click.command()
@click.argument("map_file", metavar="[MAP", type=FILE, required=False)
@click.argument("scenario_file", metavar="SCEN]", type=FILE, required=False)
@click.option("--generated", type=click.Choice(list(GENERATED)), multiple=True, help="Without MAP; by default, each.")
@json_option
def benchmark(map_file: Path | None, scenario_file: Path | None, generated: tuple[str, ...], as_json: bool) -> None:
    """Path lengths against the optima, and CPU time against the peers, which may cut corners.

    `game` is a new colony's search, `old_game` that of older history, and `toolkit` is PathGraph called from Python.
    """
    if bool(map_file) != bool(scenario_file) or (map_file and generated):
        raise click.UsageError("Give both MAP and SCEN, or neither of them for generated maps.")
    if map_file and scenario_file:
        passable = read_map(map_file)
        report(measure(passable, read_queries(scenario_file, passable)), as_json)
        return
    figures = {}
    for name in generated or GENERATED:
        chance = np.random.default_rng(1)
        passable = GENERATED[name](chance)
        figures[name] = measure(passable, random_queries(passable, GENERATED_QUERIES, chance))
    report(figures, as_json)
