"""Colony towns that are walled into a maze, with every door still in reach of every other."""

import dataclasses
import random
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from tickwright_colony import Colony, founding
from tickwright_colony.kernels import route_map
from tickwright_colony.kernels.constants import NO_PLANT, SITE
from tickwright_colony.placement import why_it_does_not_fit
from tickwright_colony.reach import regions_of

Tiles = NDArray[np.bool_]


@dataclasses.dataclass(frozen=True)
class Maze:
    plan: Callable[[NDArray[np.intp], NDArray[np.intp], int, int], Tiles]
    """Where walls go, from each tile's x and y, a spacing and a seed. More spacing gives fewer."""
    is_depth_first: bool = False
    """Whether gaps join the enclosures into one long winding way, rather than into a tree of short branches."""


def _lattice(x: NDArray[np.intp], y: NDArray[np.intp], spacing: int, seed: int) -> Tiles:
    return np.asarray(((x + seed) % spacing == 0) | ((y + 3 * seed) % spacing == 0))


def _stripes(x: NDArray[np.intp], y: NDArray[np.intp], spacing: int, seed: int) -> Tiles:
    return np.asarray(((x + seed) % spacing == 0) | ((y + 7 * seed) % (16 * spacing) == 0))


def _rings(x: NDArray[np.intp], y: NDArray[np.intp], spacing: int, seed: int) -> Tiles:
    span = 12 * spacing
    from_middle = np.maximum(abs((x + 5 * seed) % span - span // 2), abs((y + 3 * seed) % span - span // 2))
    return np.asarray(from_middle % spacing == 0)


MAZES = {
    "branching": Maze(_lattice),
    "winding": Maze(_lattice, is_depth_first=True),
    "stripes": Maze(_stripes),
    "rings": Maze(_rings),
}


def build_maze(colony: Colony, kind: str, walls: int, seed: int) -> int:
    """Put finished walls through a new town, across its roads too. Returns how many, which is at most `walls`."""
    maze, chooser, size = MAZES[kind], random.Random(seed), colony.size
    tiles, buildings, wall = colony.state["tiles"], colony.state["buildings"], colony.kinds["wall"]
    paving, cost = tiles["paving"].copy(), tiles["cost"].copy()
    y, x = np.divmod(np.arange(size * size), size)
    town = np.zeros((size // 16, size // 16), bool)
    town[y[paving != 0] // 16, x[paving != 0] // 16] = True
    tiles["paving"] = 0
    fits = town[y // 16, x // 16]
    fits[fits] = [why_it_does_not_fit(colony, wall, tile % size, tile // size) is None for tile in np.flatnonzero(fits)]
    # The widest spacing that has walls enough.
    for spacing in range(size // 4, 2, -1):
        planned = np.flatnonzero(fits & maze.plan(x, y, spacing, seed))
        if len(planned) >= walls * 1.15:
            break
    tiles["cost"][planned] = 0
    # A site counts as solid already, or finishing it could close the only way through.
    is_large_site = (buildings["status"] == SITE) & (np.asarray(colony.world.kinds.paving)[buildings["kind"]] == 0)
    tiles["cost"][is_large_site[tiles["building"]]] = 0
    founding.survey(colony)
    standing = sorted(set(planned.tolist()) - _gaps(colony, planned, maze.is_depth_first, chooser))
    # The surplus comes off the outskirts, so the maze itself keeps no shortcuts.
    standing.sort(key=lambda tile: (tile % size - size // 2) ** 2 + (tile // size - size // 2) ** 2)
    del standing[walls:]
    tiles["paving"], tiles["cost"] = paving, cost
    tiles["paving"][standing], tiles["cost"][standing] = colony.kinds.numbers["wall"], 0
    tiles["plant"][standing], tiles["growth"][standing] = NO_PLANT, 0
    colony.state["routes"]["nearness"] = 0
    for building in colony.buildings:
        route_map.doubt_routes(colony.world, colony.world.buildings.door[building])
    founding.survey(colony)
    colony.bind()
    return len(standing)


def _gaps(colony: Colony, walls: NDArray[np.intp], is_depth_first: bool, chooser: random.Random) -> set[int]:
    """Just enough walls to leave out for all enclosures to be joined."""
    ways: dict[int, list[tuple[int, int]]] = {}
    for offset in (1, colony.size):
        sides = (regions_of(colony.world, walls + step).tolist() for step in (-offset, offset))
        for wall, one, other in zip(walls.tolist(), *sides, strict=True):
            if one != other and min(one, other) >= 0:
                ways.setdefault(one, []).append((wall, other))
                ways.setdefault(other, []).append((wall, one))
    gaps, joined = set(), set()
    for first in ways:
        frontier = [(0, first)]
        while frontier:
            if not is_depth_first:
                chosen = chooser.randrange(len(frontier))
                frontier[chosen], frontier[-1] = frontier[-1], frontier[chosen]
            wall, region = frontier.pop()
            if region not in joined:
                joined.add(region)
                gaps.add(wall)
                frontier += chooser.sample(ways[region], len(ways[region]))
    return gaps
