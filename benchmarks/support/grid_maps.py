"""Maps to search, with trips whose shortest lengths are known: read from Moving AI's files, or generated."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray

from tickwright.grid import TileMap, find_path

PASSABLE = ".GS"

Point = tuple[int, int]
"""A row and a column."""
Passable = NDArray[np.bool_]


@dataclass(frozen=True)
class Query:
    start: Point
    goal: Point
    optimum: float


def read_map(path: Path) -> Passable:
    lines = path.read_text(encoding="utf-8-sig", errors="replace").split()
    rows = lines[lines.index("map") + 1 :] if "map" in lines else []
    if not rows or len({len(row) for row in rows}) != 1:
        raise click.ClickException(f"{path} is not a Moving AI map: it needs a line 'map', then rows of one length.")
    return np.isin(np.array([list(row) for row in rows]), list(PASSABLE))


def read_queries(path: Path, passable: Passable) -> list[Query]:
    queries = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig", errors="replace").splitlines(), 1):
        if not line.strip() or line.startswith("version"):
            continue
        try:
            *place, optimum = line.split()[-5:]
            start_x, start_y, goal_x, goal_y = map(int, place)
            query = Query((start_y, start_x), (goal_y, goal_x), float(optimum))
            fits = min(*query.start, *query.goal) >= 0 and passable[query.start] and passable[query.goal]
        except (ValueError, IndexError):
            fits = False
        if not fits:
            raise click.ClickException(f"Line {number} of {path} is not a query between two open tiles of this map.")
        if query.optimum > 0:
            queries.append(query)
    if not queries:
        raise click.ClickException(f"{path} holds no query.")
    return queries


def scattered(side: int, percent: int, chance: np.random.Generator) -> Passable:
    return chance.random((side, side)) >= percent / 100


def rooms(side: int, room: int, chance: np.random.Generator) -> Passable:
    """Square rooms, with a door of one tile in four walls out of five."""
    passable = np.ones((side, side), bool)
    passable[::room] = passable[:, ::room] = False
    for y, x in np.ndindex(side // room, side // room):
        passable[y * room, x * room + chance.integers(1, room)] = chance.random() < 0.8
        passable[y * room + chance.integers(1, room), x * room] = chance.random() < 0.8
    return passable


def maze(side: int, corridor: int, chance: np.random.Generator) -> Passable:
    """One way between any two places, dug depth first."""
    pitch, passable = corridor + 1, np.zeros((side, side), bool)
    cells, trail = range((side - 1) // pitch), [(0, 0)]
    while trail:
        y, x = trail[-1]
        beside = ((y + 1, x), (y - 1, x), (y, x + 1), (y, x - 1))
        undug = [(a, b) for a, b in beside if a in cells and b in cells and not passable[a * pitch + 1, b * pitch + 1]]
        if not undug:
            trail.pop()
            continue
        a, b = undug[chance.integers(len(undug))]
        passable[min(a, y) * pitch + 1 : (max(a, y) + 1) * pitch, min(b, x) * pitch + 1 : (max(b, x) + 1) * pitch] = (
            True
        )
        trail.append((a, b))
    return passable


GENERATED: dict[str, Callable[[np.random.Generator], Passable]] = {
    **{
        f"scattered_{side}_{percent}": partial(scattered, side, percent)
        for side in (512, 192)
        for percent in (5, 10, 20, 25, 30, 35)
    },
    **{f"rooms_{side}_8": partial(rooms, side, 8) for side in (512, 192)},
    **{f"maze_512_{corridor}": partial(maze, 512, corridor) for corridor in (1, 4)},
}


def random_queries(passable: Passable, count: int, chance: np.random.Generator) -> list[Query]:
    """Between any two different tiles that are joined."""
    tiles, spots, queries = TileMap(passable), np.argwhere(passable), list[Query]()
    while len(queries) < count:
        (start_y, start_x), (goal_y, goal_x) = chance.choice(spots, 2).tolist()
        path = find_path(tiles, (start_x, start_y), (goal_x, goal_y))
        if path and path.cost:
            queries.append(Query((start_y, start_x), (goal_y, goal_x), length_of(np.stack([path.x, path.y], 1))))
    return queries


def length_of(points: object) -> float:
    """Of a line through points, or infinity if there are none."""
    steps = np.diff(np.array(points).reshape(-1, 2), axis=0)
    return float(np.hypot(*steps.T).sum()) if len(steps) else math.inf
