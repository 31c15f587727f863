from tests.analyzer import workshop
from tests.analyzer.workshop import spend
from tests.support.walkers import Walkers
from tickwright_profiler.analyzer.analyzer import Analyzer
from tickwright_profiler.analyzer.spikes import SpikeWatch
from tickwright_profiler.analyzer.tabs import TabMaker
from tickwright_profiler.analyzer.tabs_file import Tab
from tickwright_profiler.analyzer.targets import Target
from tickwright_simulation.stepper import Stepper


def test_statistics_cover_every_period_including_those_without_a_call(rig):
    costs = iter([*range(1, 61), *[0] * 40])
    rig.open("workshop:countdown")
    row = rig.run(lambda: (cost := next(costs)) and workshop.countdown(cost - 1), ticks=100)["countdown"]
    assert (row.average_ms, row.median_ms, row.p99_ms, row.max_ms) == (0.0183, 0.01, 0.059, 0.06)


def test_only_the_last_2000_periods_count(rig):
    rig.run(lambda: spend(5000))
    rig.run(workshop.leaf, ticks=2000)
    row = rig.rows("Tick")["work"]
    assert (row.calls, row.max_ms) == (2000, 0.01)


def test_a_tab_opened_later_is_averaged_over_its_own_periods(rig):
    rig.run(workshop.leaf, ticks=9)
    rig.open("workshop:leaf")
    assert rig.run(workshop.leaf)["leaf"].average_ms == 0.01


def test_a_ticks_cost_is_also_given_per_frame_at_the_current_speed(rig):
    rig.open("workshop:leaf")
    rig.frame(ticks=6, targetTickRate=360)
    assert rig.rows()["leaf"].per_frame_ms == 0.06


def test_a_graph_keeps_a_single_spike(rig):
    entry = rig.open("workshop:countdown")
    for steps, ticks in ((0, 601), (99, 1), (0, 398)):
        rig.run(lambda steps=steps: workshop.countdown(steps), ticks)
    graph = rig.viewer.read().tabs[0].window.statistics.graph_ms(entry.rows()[0].slots)
    assert graph == [0.001] * 300 + [0.1] + [0.001] * 199


def test_the_slowest_tick_and_the_statistics_use_one_duration(real_time_rig):
    watch = SpikeWatch()
    real_time_rig.stream.event.subscribe(watch.add)
    real_time_rig.run(workshop.branch, ticks=50)
    assert real_time_rig.rows("Frame")["ticks"].max_ms == watch.spikes()[0].duration_ms
    assert real_time_rig.rows("Tick")["work"].max_ms >= watch.spikes()[0].parts_ms["work"]


def test_the_rows_of_a_tick_and_of_a_frame_account_for_all_of_it(rig):
    rig.simulation.make_room = lambda: spend(9)
    rig.open()
    rig.frame(frameDuration=50_000, sendDuration=20_000, receiveDuration=50_000)
    assert {name: row.share for name, row in rig.rows("Tick").items() if row.share} == {
        "work": 0.5,
        "unattributed": 0.45,
        "sweep": 0.05,
    }
    assert {name: row.share for name, row in rig.rows("Frame").items() if row.share} == {
        "receiving": 0.5,
        "ticks": 0.2,
        "sending": 0.2,
        "unattributed": 0.1,
    }


def test_the_analyzer_shows_its_own_cost_which_grows_with_the_calls_it_times(real_time_rig):
    def job():
        for _ in range(2000):
            workshop.leaf()

    real_time_rig.run(job, ticks=21)
    quiet_ms = real_time_rig.rows("Frame")["the analyzer's own cost"].median_ms
    real_time_rig.open("workshop:leaf")
    real_time_rig.viewer.restart()
    real_time_rig.run(job, ticks=21)
    assert 0 < quiet_ms < real_time_rig.rows("Frame")["the analyzer's own cost"].median_ms / 2
    assert real_time_rig.capture().analyzer_ms > quiet_ms


def test_work_between_ticks_is_the_analyzers_own_and_reported_as_a_hold_up(rig, monkeypatch):
    held_ns = []
    rig.analyzer = Analyzer(rig.stepper, rig.stream.event, held_up=held_ns.append)
    monkeypatch.setattr(TabMaker, "add_target", lambda *_: workshop.spend(70_000))
    rig.open("workshop:leaf")
    rig.frame()
    assert sum(held_ns) == 70_000_000
    assert rig.rows("Frame")["the analyzer's own cost"].total_ms == 70


def test_a_function_that_visits_most_used_rows_is_marked_as_a_scan(rig):
    def visit(rows):
        rig.viewer.restart()
        return rig.run(lambda: [rig.simulation.probe.visited("benches") for _ in range(rows)], ticks=3)

    rig.open("workshop:Workshop.work", "workshop:Workshop.sweep")
    assert [row.scans for row in visit(20).values()] == [{}, {"benches": 20}]
    assert visit(9)["Workshop.work"].scans == {}


def test_spans_are_rows_of_the_entry_that_they_name(rig):
    def job():
        for kind, cost in (("saw", 3), ("mill", 5), ("saw", 3)):
            with rig.simulation.probe.span("Benches by kind", kind):
                spend(cost)

    rig.run(job)
    rows = rig.rows("Benches by kind")
    assert [(name, row.calls, row.total_ms) for name, row in rows.items()] == [("saw", 2, 0.006), ("mill", 1, 0.005)]
    assert rows["saw"].file == __file__


def test_analyzing_changes_no_hash():
    def play(stepper):
        stepper.simulation.new_world()
        hashes = []
        for tick in range(200):
            stepper.submit({"type": "push", "walker": tick % 9, "distance": tick}, 1)
            hashes.append(stepper.step())
            stepper.take_figures()
        return hashes

    stepper = Stepper(Walkers())
    targets = ["tests.support.walkers", "tickwright_simulation.stepper", "inside=Walkers.walk", "callers=Walkers.push"]
    with Analyzer(stepper).viewer() as viewer:
        assert not viewer.open(Tab("all", list(map(Target.parse, targets)))).unresolved
        analyzed = play(stepper)
    assert analyzed == play(Stepper(Walkers()))


def test_the_costliest_function_is_the_one_with_the_most_self_time(rig):
    rig.open("workshop:branch", "workshop:leaf")
    rig.run(workshop.branch)
    assert rig.capture().verdict == "The costliest function is leaf of the core, with 77% of a tick."
