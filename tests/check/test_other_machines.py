"""Rules that agree with themselves on one machine, and would desync on a player's."""

import os

import pytest

from tests.check import dependent
from tests.check.broken import FAULTY_TICK
from tests.support.processes import Processes
from tickwright.check import check
from tickwright.check.variations import DISABLED_FEATURES, optional_cpu_features
from tickwright.loading import SimulationFactory

pytestmark = pytest.mark.slow


def checked(name, ticks=60):
    return check(getattr(dependent, name), ticks)


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("ReadsABoolInACommand", "hard changes results"),
        ("ReadsAnIntInValidate", "bonus changes results"),
        ("ReadsAFloatInInit", "rate changes results"),
        ("ReadsText", "motto changes results"),
        ("ReadsTheLastChoice", "climate changes results"),
        ("ReadsAWorldSettingInInit", "size after __init__"),
    ],
)
def test_it_names_a_setting_that_would_desync_a_client(name, advice):
    fault = checked(name).fault
    assert fault.trial == "setting"
    assert f"setting {advice}" in fault.explanation


def test_settings_and_floats_that_reach_no_tick_are_no_fault():
    result = check(SimulationFactory("tests.check.dependent:UsesSettingsSoundly", {"bonus": 7, "size": 9}), 60)
    assert (result.fault, result.ticks) == (None, 60)
    assert not [warning for warning in result.warnings if "CPU" not in warning]


def test_a_value_that_makes_the_rules_raise_is_a_warning_and_the_others_are_still_tried():
    result = checked("DividesByASetting", 30)
    assert result.fault is None
    assert any("bonus=0" in warning and "ZeroDivisionError" in warning for warning in result.warnings)
    assert "setting hard changes results" in checked("DividesByASetting").fault.explanation


def test_float32_arctan2_is_a_fault_on_any_cpu():
    fault = checked("UsesArctan2").fault
    assert (fault.trial, fault.tick, fault.differences[0].field) == ("cpu", FAULTY_TICK, "pushes")


def test_one_game_runs_without_the_cpus_optional_features():
    result = checked("SeesTheCpu")
    if features := optional_cpu_features():
        assert result.fault.trial == "cpu" and features[0] in result.fault.explanation
    else:
        assert "no optional features" in result.warnings[0]


def test_the_command_says_when_there_is_no_feature_to_disable(tmp_path):
    disabled = " ".join([*optional_cpu_features(), os.environ.get(DISABLED_FEATURES, "")])
    with Processes(tmp_path) as processes:
        rules = "--simulation=tests.check.dependent:SeesTheCpu"
        run = processes.run("check", rules, "--ticks", 30, env={DISABLED_FEATURES: disabled})
    assert run.returncode == 0
    assert "NumPy uses no optional features of this CPU" in run.stdout


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("ReadsAVariable", "environment variables"),
        ("LooksInItsWorkingDirectory", "working directory"),
        ("ListsAFolder", "listed in another order"),
        ("ReadsInTheDefaultEncoding", "text encoding"),
        ("CountsCpus", "number of CPUs"),
        ("ReadsItsProcessId", "Two processes disagree"),
    ],
)
def test_it_names_what_the_rules_take_from_the_machine(name, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bonus.txt").write_text("Zoë", encoding="utf-8")
    for level in ("first", "second"):
        (tmp_path / "levels" / level).mkdir(parents=True)
    fault = checked(name).fault
    assert fault.tick == FAULTY_TICK
    assert cause in fault.explanation


@pytest.mark.parametrize("name", ["ExitsInInit", "ExitsInAQuery"])
def test_rules_that_exit_with_status_0_do_not_pass(name, tmp_path):
    with Processes(tmp_path) as processes:
        run = processes.run("check", f"--simulation=tests.check.dependent:{name}", "--ticks", 60)
    assert run.returncode == 1
    assert "SystemExit" in run.stderr and "Traceback" not in run.stderr
