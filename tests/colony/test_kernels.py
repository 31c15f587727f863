"""Compiling, and the columns that kernels index."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from numba.core import event

from tests.colony.support import blank, meadow, play_randomly, small_town
from tickwright_colony import kernels
from tickwright_colony.kernels import regions

KERNELS = Path(kernels.__file__).parent
SCRIPT = """
from tickwright_colony import Colony
from tickwright_colony.kernels import compiler, walkers
from tickwright_colony.kernels.bundle import BundleType
from tickwright_colony.kernels.world import World
from numba import int64
walkers.next_in_stages.compile((BundleType(World), int64, int64, int64))
print("loaded" if walkers.next_in_stages.stats.cache_hits else "compiled")
"""


def start(package_parent, cache):
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(cache)}
    return subprocess.check_output(
        [sys.executable, "-c", SCRIPT], cwd=package_parent, env=environment, text=True
    ).strip()


def test_copies_share_compiled_code_until_a_constant_changes_or_it_is_damaged(tmp_path):
    cache, copy = tmp_path / "cache", tmp_path / "copy"
    shutil.copytree(KERNELS.parent, copy / "tickwright_colony")
    assert (start(tmp_path, cache), start(copy, cache)) == ("compiled", "loaded")
    for file in cache.glob("*/*.nbi"):
        file.write_bytes(b"")
    assert start(tmp_path, cache) == "compiled"
    constants = copy / "tickwright_colony/kernels/constants.py"
    constants.write_text(constants.read_text().replace("NOBODY = -1", "NOBODY = -2"))
    assert start(copy, cache) == "compiled"


def test_a_cache_folder_that_cannot_be_made_costs_only_a_compile(tmp_path):
    (tmp_path / "file").touch()
    assert start(tmp_path, tmp_path / "file" / "cache") == "compiled"


def test_kernels_import_no_rules_from_outside_the_folder_that_names_their_cache():
    for file in KERNELS.glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("tickwright_colony"):
                assert node.module.startswith("tickwright_colony.kernels"), file


def test_after_warming_up_nothing_compiles_and_no_progress_is_shown():
    blank().warm_up(lambda done, total: pytest.fail("It compiled again."))
    with event.install_recorder("numba:compile") as recorder:
        list(play_randomly(small_town(diagnostics=True, yielder_search_verify=True), 1500))
    assert recorder.buffer == []


@pytest.mark.parametrize("tile", [-1, 64 * 64])
def test_an_index_outside_a_column_raises(tile):
    with pytest.raises(IndexError):
        regions.connected(meadow().world, 200, tile)
