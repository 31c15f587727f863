import importlib

from tests.analyzer import workshop
from tickwright_profiler.analyzer.tabs_file import Tab
from tickwright_profiler.analyzer.targets import Target


def test_only_the_calls_made_from_the_function_count(rig):
    rig.open("inside=workshop:branch")
    rows = rig.run(lambda: (workshop.branch(), workshop.leaf()))
    assert {name: (row.calls, row.total_ms, row.share) for name, row in rows.items()} == {
        "leaf": (2, 0.02, 0.8),
        "spend": (1, 0.005, 0.2),
        "(its own code)": (1, 0, 0),
    }
    assert (rows["leaf"].function, rows["leaf"].line) == ("leaf", workshop.leaf.__code__.co_firstlineno)


def test_super_private_names_comprehensions_and_lambdas_work_as_before(rig):
    results = []
    rig.open("inside=workshop:Axe.use")
    rows = rig.run(lambda: results.append(workshop.Axe().use()))
    assert results == [[2, 4]]
    assert {name: row.calls for name, row in rows.items()} == {
        "super().use": 1,
        "leaf": 2,
        "sorted": 1,
        "abs": 2,
        "(its own code)": 1,
    }


def test_a_generators_time_goes_to_the_call_that_made_it(rig):
    rig.open("inside=workshop:drain")
    rows = rig.run(workshop.drain)
    assert (rows["produce"].total_ms, rows["list"].self_ms, rows["spend"].total_ms) == (0.024, 0, 0.3)


def test_a_loop_over_a_generator_that_no_call_shows_gets_a_row(rig):
    rig.open("inside=workshop:take_stock")
    assert {name: row.total_ms for name, row in rig.run(workshop.take_stock).items()} == {
        "for … in Shelf()": 0.012,
        "spend": 0.003,
        "Shelf": 0,
        "(its own code)": 0,
    }


def test_keywords_and_unpacked_arguments_reach_the_callee(rig):
    results = []
    rig.open("inside=workshop:call_in_every_way")
    assert rig.run(lambda: results.extend(workshop.call_in_every_way()))["dict"].calls == 4
    assert results == [{"type": 1}, {"a": 2, "b": 3}, {"c": 4}, {}]


def test_one_can_go_on_into_a_callee(rig):
    entry = rig.open("inside=workshop:branch")
    rig.run(workshop.branch)
    slot = next(row.slot for row in entry.rows() if row.name == "leaf")
    deeper = rig.viewer.open_row(entry.title, slot, "inside")
    assert rig.viewer.open_row(entry.title, slot, "inside") is deeper
    rig.run(workshop.branch)
    assert rig.rows(deeper.title)["spend"].calls == 2


def test_a_file_edited_since_it_was_loaded_is_refused(rig, tmp_path, monkeypatch):
    source = tmp_path / "edited_rules.py"
    source.write_text("def answer():\n    return int(42)\n")
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("edited_rules")
    source.write_text("def answer():\n    return int(43)\n")
    assert "has changed since it was loaded" in rig.open("inside=edited_rules:answer").unresolved["edited_rules:answer"]
    assert module.answer() == 42


def test_callers_are_listed_with_their_stacks_and_counts(rig):
    def job():
        for _ in range(3):
            workshop.leaf()
        workshop.branch()

    rig.open("callers=workshop:leaf", "workshop:branch")
    rig.run(job)
    callers = rig.capture().callers["tab"]
    names = [[line.function.rpartition(".")[2] for line in caller.stack[:3]] for caller in callers]
    assert [caller.calls for caller in callers] == [3, 1, 1]
    assert names == [["job", "work", "_step_timed"], ["branch", "job", "work"], ["branch", "job", "work"]]
    assert callers[2].stack[0].line == callers[1].stack[0].line + 1


def test_callers_count_from_a_viewers_own_opening_or_reset(rig):
    rig.open("callers=workshop:leaf")
    rig.run(workshop.leaf, ticks=5)
    with rig.analyzer.viewer() as second:
        second.open(Tab("tab", [Target("workshop:leaf", "callers")]))
        rig.run(workshop.leaf, ticks=2)
        assert [caller.calls for caller in second.read().tabs[0].callers] == [2]
    assert sum(caller.calls for caller in rig.capture().callers["tab"]) == 7
    rig.viewer.restart()
    assert rig.capture().callers["tab"] == []
