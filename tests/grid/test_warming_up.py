"""The toolkit's kernels are ready before a game's first tick, and only a game that uses them pays for them."""

import json
import subprocess
import sys

import pytest

PLAY = """
import json, sys
sys.path.append("site-packages")
import game
simulation, shown = game.Game(), []
simulation.warm_up(lambda *progress: shown.append(progress))
def ready():
    from tickwright_simulation.kernels.compiler import Kernel
    modules = [module for name, module in sys.modules.items() if name.startswith("tickwright_simulation.grid.")]
    kernels = [value for module in modules for value in vars(module).values() if isinstance(value, Kernel)]
    return [kernel.py_func for kernel in kernels if kernel.signatures]
has_numba, before = "numba" in sys.modules, ready()
game.tick()
parts = sorted({function.__module__.rpartition(".")[2] for function in before})
print(json.dumps({"numba": has_numba, "ready": parts, "late": len(ready()) - len(before), "compiled": bool(shown)}))
"""
USE_ALL = """
def tick():
    index = grid.PointIndex([0, 1], [0, 1])
    index.nearest_to_each(), index.nearest(0, 0), index.within(0, 0, 1)
    grid.find_path([[1, 1]], (0, 0), (1, 0)), grid.FlowField([[1, 1]], (0, 0))
    grid.PathGraph([[1, 1]]).find_path((0, 0), (1, 0))
"""
ALL = ["flow", "path_graph", "paths", "points"]


def play(folder, source):
    (folder / "site-packages").mkdir(exist_ok=True)
    (folder / "site-packages/library.py").write_text("from tickwright.grid import FlowField as Field")
    (folder / "game.py").write_text(f"from tickwright import Simulation\nclass Game(Simulation): pass\n{source}")
    return json.loads(subprocess.check_output([sys.executable, "-c", PLAY], cwd=folder))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "ready"),
    [
        ("import tickwright.grid as grid" + USE_ALL, ALL),
        ("from tickwright.grid import PointIndex\ndef tick(): PointIndex([0], [0]).nearest_to_each()", ["points"]),
        ("def tick():\n    from tickwright.grid import find_path\n    find_path([[1]], (0, 0), (0, 0))", ["paths"]),
        ("import library\ndef tick(): library.Field([[1]], (0, 0))", ["flow"]),
        ("from tickwright.grid import astar\ndef tick(): astar.step_x(0)", []),
    ],
    ids=["module", "name", "inside a function", "through a library", "parts"],
)
def test_the_kernels_that_a_game_imports_are_ready_and_no_others(tmp_path, source, ready):
    played = play(tmp_path, source)
    assert (played["ready"], played["late"]) == (ready, 0)


def test_a_second_start_compiles_nothing(tmp_path):
    source = "from tickwright import grid" + USE_ALL
    play(tmp_path, source)
    assert play(tmp_path, source) == {"numba": True, "ready": ALL, "late": 0, "compiled": False}


def test_a_game_without_the_grid_never_loads_numba(tmp_path):
    assert not play(tmp_path, "from tickwright import fixed\ndef tick(): fixed.sqrt(fixed.ONE)")["numba"]
