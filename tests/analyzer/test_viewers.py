"""Totals count time once, and one viewer never changes another's figures."""

import itertools
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.analyzer import workshop
from tests.analyzer.conftest import Rig
from tests.analyzer.workshop import spend
from tickwright_profiler.analyzer import meters, recorder
from tickwright_profiler.analyzer.analyzer import tab_of
from tickwright_profiler.analyzer.messages import Look, report_of
from tickwright_simulation.mods import Mod


def totals_us(viewer):
    readings = viewer.read()
    return {one.entry.title: round(one.summary().average_ms * 1000) for one in (*readings.built_in, *readings.tabs)}


def test_functions_that_call_each_other_count_once_in_their_tab_and_in_a_capture(rig):
    rig.open("workshop:branch", "workshop:leaf", "workshop:ping", "workshop:pong")
    rows = rig.run(lambda: (workshop.branch(), workshop.ping(2), workshop.leaf(), spend(52)))
    assert (totals_us(rig.viewer)["tab"], totals_us(rig.viewer)["Tick"]) == (47, 100)
    shares = {name: round(row.share * 47) for name, row in rows.items()}
    assert shares == {"leaf": 30, "branch": 25, "ping": 12, "pong": 10}


def test_a_built_in_entry_counts_a_span_inside_one_of_its_functions_once(rig):
    def job():
        workshop.branch()
        with rig.simulation.probe.span("chores", "outer"):
            spend(3)
            workshop.leaf()

    rig.simulation.profile_entries = lambda: {"chores": {"branch": workshop.branch, "leaf": workshop.leaf}}
    rig.run(job)
    assert totals_us(rig.viewer)["Chores"] == 38


def test_calls_inside_calls_count_once_in_the_function_that_makes_them(rig):
    rig.open("inside=workshop:drain")
    rig.run(workshop.drain)
    assert totals_us(rig.viewer)["tab"] == 324


def test_a_function_around_the_tick_and_one_inside_it_count_once_in_a_frame(rig):
    def around():
        spend(4)
        rig.stepper.step()

    rig.simulation.around = around
    rig.open("around", "workshop:leaf", per="frame")
    around()
    figures = rig.stepper.take_figures()
    figures.update(frames=1)
    rig.stream.publish([figures], None)
    assert totals_us(rig.viewer)["tab"] == 15
    assert [row.self_ms for row in rig.rows().values()] == [0.004, 0.01]


def busy_tick(simulation):
    workshop.branch()
    workshop.ping(2)
    workshop.drain()
    workshop.take_stock()
    with simulation.probe.span("Benches", "saw"):
        workshop.leaf()
        simulation.probe.visited("benches", 20)


def figures_beside(others_targets, own_targets):
    """All that a viewer sees, while another comes, opens tabs, resets, closes them and leaves."""
    with ExitStack() as until:
        rig = Rig(until, workshop.clock)
        game = rig.simulation

        def setup(_):
            game.systems.add("busy", lambda: busy_tick(game))

        game.install(Mod("busy", "1", setup, Path(__file__)))
        rig.run(workshop.leaf)
        with rig.analyzer.viewer() as other:
            opened = [other.open(*tab_of(target)) for target in others_targets]
            assert [entry.unresolved for entry in opened] == [{}] * len(opened)
            rig.run(workshop.leaf, ticks=2)
            for target in own_targets:
                assert not rig.viewer.open(*tab_of(target)).unresolved
            rig.run(workshop.branch, ticks=3)
            other.restart()
            for entry in opened[:1]:
                other.close(entry.title)
            rig.run(workshop.leaf)
        rig.run(workshop.leaf)
        capture = rig.capture()
        stacks = {title: [(one.calls, one.stack[0]) for one in callers] for title, callers in capture.callers.items()}
        # The frame includes the subscribers' time, which is on the real clock.
        rows = [row for row in capture.rows if row.entry != "Frame"]
        return rows, capture.verdict, stacks, totals_us(rig.viewer) | {"Frame": None}


OWN_TABS = [
    [],
    ["workshop:branch", "workshop:ping", "workshop:drain per frame", "callers=workshop:leaf"],
    ["inside=busy_tick", "inside=workshop:drain", "inside=workshop:take_stock", "workshop:leaf"],
]


@pytest.mark.parametrize("own", OWN_TABS)
@pytest.mark.parametrize(
    "others",
    [
        ["workshop:leaf", workshop.__name__, "mod=busy"],
        ["inside=workshop:branch", "inside=busy_tick", "inside=workshop:drain", "inside=workshop:ping"],
        ["callers=workshop:leaf", "callers=workshop:produce", "workshop:spend per frame"],
        ["tickwright_simulation.stepper", "tickwright_simulation.probe"],
    ],
)
def test_another_viewer_changes_no_figure(others, own):
    assert figures_beside(others, own) == figures_beside([], own)


def test_looking_inside_a_function_leaves_it_the_costliest(rig):
    rig.open("workshop:branch")
    rig.open("inside=workshop:branch")
    assert rig.run(workshop.branch)["branch"].self_ms == 0.025
    assert rig.viewer.read().costliest().function == "branch"


def test_callers_cover_the_same_periods_as_their_row(rig):
    rig.open("callers=workshop:leaf")
    rig.run(workshop.branch, ticks=100)
    workshop.leaf()
    row = rig.run(workshop.leaf, ticks=1950)["leaf"]
    assert [caller.calls for caller in rig.capture().callers["tab"]] == [1950, 50, 50]
    assert row.calls == 2050


def test_held_figures_stay_for_every_entry_and_a_later_tab_has_none(rig):
    rig.open("workshop:leaf")
    rig.run(workshop.leaf, ticks=2)
    held = rig.viewer.read()
    later = rig.open("workshop:branch")
    rig.run(workshop.branch, ticks=5)
    readings = rig.viewer.read(held)
    for title in ("Tick", "tab"):
        assert report_of(readings, Look(title)).rows == report_of(held, Look(title)).rows
    assert [(tab.title, tab.periods) for tab in report_of(readings, Look()).tabs] == [("tab", 2), (later.title, 0)]


def test_too_many_ways_of_calling_are_bounded_and_said_and_the_room_comes_back(rig, monkeypatch):
    for module in (meters, recorder):
        monkeypatch.setattr(module, "MAX_NODES", 40)
    links = [lambda rest: (spend(1), rest and rest[0](rest[1:])) for _ in range(5)]
    rig.simulation.links = links
    entry = rig.open(f"{__name__}:{links[0].__qualname__}")
    rig.run(lambda: [first(rest) for first, *rest in itertools.permutations(links)])
    assert len(rig.viewer.attachment.recorder.tree.nodes) < 50
    assert "too many ways" in rig.capture().warning
    rig.viewer.close(entry.title)
    rig.open("workshop:leaf")
    assert rig.run(workshop.leaf)["leaf"].calls == 1
    assert "too many ways" not in rig.capture().warning
    assert rig.rows("Tick")["work"].total_ms == 0.61
