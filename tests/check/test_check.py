import re

import psutil
import pytest

from tests.check import broken
from tests.check.broken import FAULTY_TICK
from tests.support.processes import WALKERS, Processes
from tickwright.check import check
from tickwright_proto.errors import SimulationError


def checked(name):
    return check(getattr(broken, name), 300)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "trial", "at_once"),
    [
        ("ReadsTheClock", "process", True),
        ("CountsOnItself", "load", False),
        ("KeepsWhatItGenerated", "load", True),
        ("KeepsAStaleCache", "load", False),
        ("CachesInItsClass", "second_game", True),
        ("RemembersBeingDrawn", "query", True),
    ],
)
def test_it_names_the_tick_table_entity_and_field(name, trial, at_once):
    fault = checked(name).fault
    assert fault.trial == trial
    assert fault.tick == FAULTY_TICK if at_once else fault.tick >= FAULTY_TICK
    (difference,) = fault.differences
    assert (difference.table, difference.entity, difference.field) == ("walkers", 5, "pushes")
    assert difference.expected != difference.actual


@pytest.mark.slow
@pytest.mark.parametrize(("rules", "method"), [("RollsInValidate", "validate"), ("RollsInDescribe", "describe")])
def test_it_names_a_query_that_writes(rules, method):
    fault = checked(rules).fault
    assert "table dice, entity 0, field rolls" in str(fault)
    assert f"{method}() changed the state" in str(fault)


@pytest.mark.slow
def test_it_says_where_the_rules_raise():
    fault = checked("Raises").fault
    assert (fault.trial, fault.tick) == ("error", FAULTY_TICK)
    assert "ZeroDivisionError" in fault.explanation
    assert "broken.py" in fault.explanation


@pytest.mark.slow
def test_it_explains_a_stale_array_in_a_command():
    assert "a stale one of marks.x" in checked("WritesLate").fault.explanation


@pytest.mark.slow
def test_bench_says_where_the_rules_name_a_dead_id(tmp_path):
    with Processes(tmp_path) as processes:
        result = processes.run("bench", "--simulation", "tests.check.broken:NamesADeadId")
    assert re.search(r"Tick 1 raised DeadEntityError: .* never spawned in .*broken\.py, line \d+", result.stderr)


@pytest.mark.slow
def test_a_process_that_dies_is_reported_and_the_others_are_ended():
    before = set(psutil.Process().children())
    with pytest.raises(SimulationError, match="died with status 3"):
        checked("Dies")
    assert set(psutil.Process().children()) <= before


def test_a_class_that_other_processes_cannot_import_is_refused():
    class Local(broken.Meddling):
        pass

    with pytest.raises(SimulationError, match="top level"):
        check(Local)


def test_the_command_passes_sound_rules(tmp_path):
    with Processes(tmp_path) as processes:
        run = processes.run("check", *WALKERS, "--ticks", 300, "--json")
    (result,) = run.json_lines()
    assert (run.returncode, result["fault"], result["ticks"]) == (0, None, 300)
    assert min(result["commands_accepted"], result["commands_refused"], result["loads"]) > 5


def test_the_command_fails_on_the_order_of_a_set(tmp_path):
    with Processes(tmp_path) as processes:
        run = processes.run("check", "--simulation", "tests.check.broken:IteratesASet")
    assert run.returncode == 1
    assert f"tick {FAULTY_TICK}, table walkers, entity 5, field pushes: expected" in run.stdout
    assert "the order of a set" in run.stderr
    assert "Traceback" not in run.stderr
