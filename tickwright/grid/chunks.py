"""The parts of `PathGraph`, for kernels that search a game's own tables. docs/grid.md explains them."""

from tickwright_simulation.grid.chunk_graph import CHUNK_SIDE, ChunkGraph, build_all, note_change, note_changes
from tickwright_simulation.grid.chunk_search import NO_CHUNK, begin_spread, cost_from, find_route, spread, work_done

__all__ = [
    "CHUNK_SIDE",
    "NO_CHUNK",
    "ChunkGraph",
    "begin_spread",
    "build_all",
    "cost_from",
    "find_route",
    "note_change",
    "note_changes",
    "spread",
    "work_done",
]
