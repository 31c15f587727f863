"""The toolkit is outside every game's fingerprint, so a result that changed would desync games. Never edit a digest."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from tests.grid.results import digests
from tickwright import grid
from tickwright_simulation.kernels.compiler import Kernel
from tickwright_simulation.kernels.dependencies import Dependencies

PINNED = {
    "neighbours with ties": "d6cac567d6a276ad",
    "neighbours far apart": "1472b024ed103852",
    "paths with ties": "e236ce4abf8f2496",
    "paths on rough ground": "7256f1d9047a9bcf",
    "graph paths with ties": "80a2fd85f00ac5da",
    "graph paths on rough ground": "6650e5424c5dda42",
    "flow with ties": "47a9d9907901e009",
    "flow on rough ground": "dc08007815f1f437",
    "a search in the state": "cfd97831cfd5d4f1",
}


def test_results_never_change():
    assert digests() == PINNED


def test_plain_python_gives_the_same_results():
    script = "import json, tests.grid.results as results; print(json.dumps(results.digests()))"
    environment = {**os.environ, "NUMBA_DISABLE_JIT": "1"}
    output = subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parents[2], env=environment)
    assert json.loads(output) == PINNED


def test_no_kernel_reads_a_constant_table_which_webassembly_lacks():
    modules = {sys.modules[kind.__module__] for kind in (grid.PointIndex, grid.Path, grid.PathGraph, grid.FlowField)}
    kernels = [value for module in modules for value in vars(module).values() if isinstance(value, Kernel)]
    functions = [function for kernel in kernels for function in Dependencies(kernel.py_func).functions]
    read = {name: each.__globals__.get(name) for each in functions for name in each.__code__.co_names}
    assert {"LEAF_SIZE", "_STEPS_X"} <= set(read)
    assert [name for name, value in read.items() if isinstance(value, tuple | np.ndarray)] == []
