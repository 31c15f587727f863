"""Closures and lambdas count, and every name that is shown can be typed."""

from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.analyzer import known_mod, workshop
from tests.examples.test_mods import colony_with
from tickwright_profiler.analyzer.analyzer import Analyzer, tab_of
from tickwright_profiler.analyzer.capture import capture_of
from tickwright_profiler.analyzer.messages import Look, report_of
from tickwright_profiler.stream.stream import RecordStream
from tickwright_server.monitor.analyzer import _FRAME_WORK
from tickwright_simulation.mods import Mod

MODULE = known_mod.__name__
KNOWN = Mod("costs", "1", known_mod.setup, Path(known_mod.__file__))
EVEN_LINE = Path(known_mod.__file__).read_text(encoding="utf-8").partition('"even"')[0].count("\n") + 1


@pytest.fixture
def modded(rig):
    rig.simulation.install(KNOWN)
    return rig


def calls_by_label(rig, title="tab"):
    rig.run(workshop.leaf)
    rows = report_of(rig.viewer.read(), Look(title)).rows
    return {row.label.rpartition(":")[2]: row.figures.calls for row in rows if row.figures.calls}


@pytest.mark.parametrize("target", ["mod=costs", "costs", MODULE])
def test_a_whole_mod_or_module_includes_its_closures_and_lambdas(modded, target):
    modded.open(target)
    assert calls_by_label(modded) == {
        "setup.<locals>.system": 1,
        "setup.<locals>.middle": 1,
        f"setup.<locals>.<lambda>@{EVEN_LINE}": 1,
        f"setup.<locals>.<lambda>@{EVEN_LINE + 1}": 1,
        "make_chore.<locals>.chore": 3,
        "heavy": 2,
        "tiny": 100,
        "ping": 4,
        "pong": 3,
    }


@pytest.mark.parametrize(
    ("target", "rows"),
    [
        (f"{MODULE}:setup.<locals>.middle", {"setup.<locals>.middle": 1}),
        ("setup.middle", {"setup.<locals>.middle": 1}),
        ("chore", {"make_chore.<locals>.chore": 3}),
        (f"setup.lambda@{EVEN_LINE}", {"setup.<locals>.<lambda>": 1}),
        ("known", {"known": 1}),
        ("callers=chore", {"make_chore.<locals>.chore": 3}),
        ("inside=chore", {"(its own code)": 3}),
        ("inside=setup.middle", {"(its own code)": 1, "heavy": 2}),
    ],
)
def test_a_closure_is_found_by_its_name_or_the_end_of_it(modded, target, rows):
    assert modded.open(target).unresolved == {}
    assert calls_by_label(modded) == rows


@pytest.mark.parametrize(
    ("target", "reason"),
    [
        ("setup.midle", f"the nearest is {MODULE}:setup.<locals>.middle"),
        ("setup.lambda@1", "starts at line 1"),
        ("inside=hash", "no Python function behind it"),
    ],
)
def test_a_wrong_name_of_a_closure_or_row_says_why(modded, target, reason):
    assert reason in " ".join(modded.open(target).unresolved.values())


def test_a_call_that_has_not_run_does_not_hide_the_function_of_its_name(modded):
    modded.open(f"inside={MODULE}:setup")
    assert modded.open("callers=make_chore").unresolved == {}


def test_a_lambda_that_lasts_one_call_is_timed_in_its_maker(rig):
    rig.open("Axe.use.<locals>.<lambda>")
    assert rig.run(workshop.Axe().use)["Axe.use"].calls == 1


def test_a_row_that_the_rules_time_can_be_named_before_it_has_run(rig):
    def job():
        with rig.simulation.probe.span("Benches", "saw"):
            workshop.spend(3)

    rig.open("saw")
    assert rig.run(job)["saw"].total_ms == 0.003
    assert rig.capture().unresolved == []


def test_the_title_of_a_tab_about_a_row_opens_the_same_rows_again(modded):
    entry = modded.open("mod=costs")
    for row in entry.rows():
        drilled = modded.viewer.open_row(entry.title, row.slot, "callers")
        with modded.analyzer.viewer() as later:
            (again,) = later.open(*tab_of(drilled.title)).rows()
        assert {part.function for part in again.parts} == {part.function for part in row.parts}


def test_every_name_that_the_colony_and_its_mods_show_can_be_typed():
    colony, stepper = colony_with("inspections", "cellars", known_mod.__file__, colonists=40, map_size=64)
    stream = RecordStream()
    with ExitStack() as until:
        viewer = until.enter_context(Analyzer(stepper, stream.event, _FRAME_WORK).viewer())
        for target in ("mod=known_mod", "mod=cellars", "inside=inspect", "callers=Rounds.distance", "hooks=Colony"):
            assert not viewer.open(*tab_of(target)).unresolved
        for _ in range(150):
            stepper.step()
            stream.publish([stepper.take_figures()], None)
        readings = viewer.read()
        shown = []
        for reading in (*readings.built_in, *readings.tabs):
            for row, label in zip(reading.rows, reading.labels(), strict=True):
                # The page leaves the module out.
                short = label.removeprefix(f"{row.origin.package}:")
                shown += [(name, row, reading.entry.category) for name in {label, short}]
                if row.function:
                    shown += [(name, row, "tick") for name in (row.origin.function, row.origin.target)]
        assert len(shown) > 200
        for name, row, category in shown:
            entry = viewer.open(*tab_of(name, category))
            parts = [part for typed in entry.rows() for part in typed.parts]
            if name in [mod.name for mod in colony.mods]:
                assert {part.origin.mod for part in parts} == {name}
            else:
                same = (part.slot == row.slot or (row.function and part.function is row.function) for part in parts)
                assert any(same), name
            viewer.close(entry.title)
        (callers,) = capture_of(readings, colony).callers.values()
        for line in (line for caller in callers for line in caller.stack):
            entry = viewer.open(*tab_of(f"{line.package}:{line.function}"))
            assert line.file in {row.origin.file for row in entry.rows()}, line
            viewer.close(entry.title)
