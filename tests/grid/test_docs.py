"""docs/grid.md names everything public, and its examples work."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tickwright import grid
from tickwright.grid import astar, chunks
from tickwright.importing import import_path
from tickwright.testing import Sandbox

PAGE = (Path(__file__).parents[2] / "docs/grid.md").read_text(encoding="utf-8")
SKIRMISH, GRAPH, OWN_SEARCH = re.findall(r"```python\n(.*?)```", PAGE, re.S)


def test_every_public_name_and_method_is_described():
    classes = (grid.PointIndex, grid.TileMap, grid.FlowField, grid.PathSearch, grid.PathGraph)
    members = [name for kind in classes for name in vars(kind) if not name.startswith("_")]
    names = (*grid.__all__, *astar.__all__, *chunks.__all__, *members)
    assert [name for name in names if not re.search(f"`{name}[`(]", PAGE)] == []


def test_the_armies_walk_round_the_walls_and_fight(tmp_path):
    (tmp_path / "skirmish.py").write_text(SKIRMISH)
    with Sandbox(import_path(tmp_path / "skirmish.py").Skirmish) as sandbox:
        units = sandbox.join("Ann").simulation.units
        sandbox.run_until(lambda: len(units) < 60)
        sandbox.join("Bob")
        sandbox.settle()


@pytest.mark.slow
def test_the_search_of_ones_own_counts_its_steps(tmp_path):
    (tmp_path / "own.py").write_text(OWN_SEARCH)
    assert subprocess.check_output([sys.executable, tmp_path / "own.py"], text=True) == "7\n"


def test_the_graph_finds_the_gap_and_then_no_way(capsys):
    exec(GRAPH, {})
    assert capsys.readouterr().out == "199\nNone\n"
