"""Digests of the toolkit's answers on fixed inputs. It needs no test library, so that a browser's Python can run it."""

import hashlib

import numpy as np

from tickwright import Simulation
from tickwright.grid import FlowField, PathGraph, PathSearch, PointIndex, TileMap, find_path


def numbers(label, count, limit):
    """NumPy's generators may change their streams; this doesn't."""
    return (np.frombuffer(hashlib.shake_128(label.encode()).digest(4 * count), "<u4") % limit).astype(np.int32)


def digest(*answers):
    return hashlib.sha256(repr([np.asarray(answer).tolist() for answer in answers]).encode()).hexdigest()[:16]


def neighbours(side):
    x, y, groups = numbers("x", 300, side) - side // 2, numbers("y", 300, side), numbers("groups", 300, 3)
    index = PointIndex(x, y, groups)
    return digest(
        index.nearest_to_each(),
        index.nearest_to_each(side // 16, other_group=True),
        index.nearest(y, x, side // 4, not_group=groups),
        *index.pairs_within(x, y, side // 10, not_row=np.arange(300)),
    )


def ground(dearest):
    costs = (numbers("costs", 40 * 30, dearest) + 1) * (numbers("walls", 40 * 30, 5) > 0)
    return TileMap(costs, 40), list(zip(numbers("x", 12, 40), numbers("y", 12, 30), strict=True))


def paths(dearest):
    tiles, (goal, *starts) = ground(dearest)
    found = [find_path(tiles, start, goal, greed=greed) for start in starts for greed in (0, 30)]
    return digest(*(part for path in found for part in ((path.x, path.y, path.cost) if path else (-1,))))


def graph_paths(dearest, tiles_per_wall):
    graph = PathGraph((numbers("costs", 130 * 50, dearest) + 1) * (numbers("walls", 130 * 50, tiles_per_wall) > 0), 130)
    places, seen = list(zip(numbers("x", 16, 130), numbers("y", 16, 50), strict=True)), []
    for turn in range(15):
        path = graph.find_path(places[turn], places[turn + 1], greed=turn % 2 * 30)
        seen += [graph.work, *((path.x, path.y, path.cost) if path else ())]
        graph.set_costs(63, range(turn * 3), 0)
    return digest(*seen)


def flow(dearest):
    tiles, goals = ground(dearest)
    field, (y, x) = FlowField(tiles, goals[:3]), np.indices((30, 40))
    return digest(field.distance(x, y), *field.step(x, y))


def search_in_the_state():
    """Its tables are hashed and saved, so every byte of them is a result, after every call."""
    simulation, (tiles, (goal, *starts)), seen = Simulation(), ground(9), []
    search = PathSearch(simulation, "search", 40, 30)
    for start in starts[:3]:
        search.begin(tiles, start, goal)
        while search.is_running:
            search.advance(tiles, 50, greed=10)
            for part, columns in {"nodes": "mark cost", "frontier": "keys", "ends": "stamp start goal"}.items():
                seen.append(digest(*(simulation.state[f"search.{part}"][name] for name in columns.split())))
    return digest(seen)


def digests():
    return {
        "neighbours with ties": neighbours(20),
        "neighbours far apart": neighbours(2**30),
        "paths with ties": paths(1),
        "paths on rough ground": paths(1000),
        "graph paths with ties": graph_paths(1, 20),
        "graph paths on rough ground": graph_paths(1000, 4),
        "flow with ties": flow(1),
        "flow on rough ground": flow(1000),
        "a search in the state": search_in_the_state(),
    }
