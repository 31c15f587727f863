"""Processes whose tables never change always agree, which proves nothing."""

import pytest

from tests.check import idle
from tests.support.processes import Processes
from tickwright.check import check

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("rules", "evidence"),
    [
        (idle.HasNoTables, "the rules have none"),
        (idle.CountsInAnAttribute, "but total did"),
        (idle.OnlyRolls, "apart from dice, but rolled did"),
        (idle.AddsToAnAttribute, "commands were accepted"),
    ],
)
def test_a_game_that_goes_on_outside_its_tables_is_a_fault(rules, evidence):
    fault = check(rules, 60).fault
    assert fault.trial == "state"
    assert "no table ever changed" in fault.explanation and evidence in fault.explanation


def test_a_system_and_a_command_that_change_no_table_are_named():
    result = check(idle.KeepsAPartOutside, 60)
    assert result.fault is None
    assert "system 'weather' no table ever changed, but scores did" in result.warnings[0]
    assert "type 'push' no table ever changed" in result.warnings[1]


def test_the_systems_that_a_game_inherits_from_the_colony_are_not_doubted(tmp_path):
    (tmp_path / "mine.py").write_text("from tickwright.colony import Colony\nclass Mine(Colony): pass\n")
    world = ("--colonists", 20, "--set", "map_size=64")
    with Processes(tmp_path) as processes:
        run = processes.run("check", "--simulation", "mine.py:Mine", "--ticks", 50, *world)
    assert "No fault" in run.stdout and "no table ever changed" not in run.stdout


def test_a_game_in_which_nothing_happened_yet_neither_fails_nor_passes_for_tested(tmp_path):
    with Processes(tmp_path) as processes:
        run = processes.run("check", "--simulation", "tests.check.idle:Waits", "--ticks", 30)
    assert run.returncode == 0
    assert "no table ever changed" in run.stdout and "No fault" not in run.stdout
