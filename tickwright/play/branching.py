"""Makes the new save for "play from here"."""

import itertools
import os
from collections.abc import Callable
from pathlib import Path

import platformdirs

from tickwright_server.saves.connections import SQLITE_SUFFIXES, beside
from tickwright_server.saves.rewinding import save_cut
from tickwright_simulation.simulation import Simulation
from tickwright_simulation.warmup import warm_up_blocking


def branch(save: Path, make_simulation: Callable[[], Simulation], tick: int) -> Path:
    """It goes beside the old one under a free name or, if that folder is read-only, into the user's own."""
    folder = save.parent
    if not os.access(folder, os.W_OK):
        folder = platformdirs.user_data_path("tickwright", appauthor=False, ensure_exists=True)
    endings = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    names = (folder / f"{save.stem}-from-{tick}{ending}.save" for ending in endings)
    target = next(
        name for name in names if not any(os.path.lexists(beside(name, end)) for end in ("", *SQLITE_SUFFIXES))
    )
    simulation = make_simulation()
    warm_up_blocking(simulation)
    save_cut(save, target, simulation, tick, new_world=True)
    return target
