import pytest

from tests.check import narrow
from tests.check.narrow import FAULTY_TICK
from tests.support.processes import ROOT, Processes
from tickwright.browser.runtime import find_runtime
from tickwright.check import check
from tickwright.loading import SimulationFactory

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not find_runtime(), reason="needs the runtime for browsers: ./run runtime"),
]


def test_it_names_the_tick_table_and_column_of_a_32_bit_integer_that_plain_check_leaves_out(tmp_path):
    arguments = ("check", "--simulation", "tests.check.narrow:WrapsInATick", "--ticks", 30)
    with Processes(tmp_path) as processes:
        plain, full = processes.run(*arguments), processes.run(*arguments, "--browser")
    assert plain.returncode == 0 and "No browser's runtime was tried; --browser adds it." in plain.stdout
    assert full.returncode == 1 and "dtype=np.int64" in full.stderr
    assert f"tick {FAULTY_TICK}, table sums, entity 2, field total: expected {2**31}, found {-(2**31)}" in full.stdout


def test_it_builds_the_world_from_the_given_settings():
    fault = check(SimulationFactory("tests.check.narrow:WrapsInANewWorld", {"seed": 2**30}), 1, browser=True).fault
    assert (fault.tick, fault.trial) == (0, "browser") and "building the world" in fault.explanation
    assert [(each.table, each.entity, each.field) for each in fault.differences] == [("sums", 2, "total")]


def test_it_names_the_line_that_raises_only_there(capfd):
    fault = check(narrow.RaisesInATick, 30, browser=True).fault
    assert (fault.tick, fault.trial) == (FAULTY_TICK, "browser")
    assert "the tick raises OverflowError" in fault.explanation and " in tests/check/narrow.py, line" in str(fault)
    assert capfd.readouterr().out == ""


def test_dice_fixed_point_and_entities_agree_beyond_32_bits():
    result = check(narrow.UsesTheToolkit, 30, browser=True)
    assert result.fault is None and result.tried_in_browser


def test_the_colony_with_its_mods_builds_the_same_map_and_plays_alike():
    mods = tuple(str(ROOT / "examples/mods" / name) for name in ("cellars", "inspections"))
    result = check(SimulationFactory("colony", {"seed": 2**40 + 7, "colonists": 60}, mods), 150, browser=True)
    assert result.fault is None and result.tried_in_browser
