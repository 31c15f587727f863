import asyncio
import contextlib
import gc
import inspect
import statistics
import sys
import threading
import time
import weakref

import numba
import pytest

from tests.analyzer import workshop
from tests.analyzer.workshop import Workshop, spend
from tickwright_profiler.analyzer.analyzer import Analyzer
from tickwright_profiler.analyzer.tabs_file import Tab
from tickwright_profiler.analyzer.targets import Target
from tickwright_proto.errors import TickwrightError
from tickwright_simulation.stepper import Stepper


def times_us(row):
    return row.calls, round(row.total_ms * 1000), round(row.self_ms * 1000)


def open_here(rig, *functions, per="tick", mode="functions"):
    """Open a tab on functions that no name leads to."""
    workshop.passing = type("passing", (), {function.__name__: function for function in functions})
    try:
        return rig.open(*(f"{mode}={workshop.__name__}:passing.{function.__name__}" for function in functions), per=per)
    finally:
        del workshop.passing


def only(rows):
    (row,) = rows.values()
    return row


def test_time_is_split_between_a_function_and_its_timed_callees(rig):
    rig.open("workshop:branch", "workshop:leaf")
    rows = rig.run(workshop.branch, ticks=2)
    assert times_us(rows["branch"]) == (2, 50, 10)
    assert times_us(rows["leaf"]) == (4, 40, 40)
    assert rows["leaf"].per_call_ms == 0.01


def test_aliases_and_bound_methods_made_earlier_are_timed(rig):
    use = workshop.Tool().use
    rig.open("workshop:Tool.use")
    assert times_us(rig.run(use)["Tool.use"]) == (1, 1, 1)


def test_times_stay_right_through_an_exception(rig):
    def job():
        with pytest.raises(KeyError, match="on purpose"):
            workshop.failing()
        workshop.leaf()

    rig.open("workshop:failing", "workshop:leaf", "workshop:Workshop.work")
    rows = rig.run(job, ticks=2)
    assert [times_us(rows[name]) for name in ("failing", "leaf", "Workshop.work")] == [
        (2, 14, 14),
        (2, 20, 20),
        (2, 34, 0),
    ]


def test_recursion_is_timed_once(rig):
    rig.open("workshop:countdown", "workshop:ping", "workshop:pong")
    rows = rig.run(lambda: (workshop.countdown(9), workshop.ping(2)))
    assert times_us(rows["countdown"]) == (10, 10, 10)
    assert times_us(rows["ping"]) == (3, 12, 6)
    assert times_us(rows["pong"]) == (2, 10, 6)


def test_recursion_that_fitted_still_fits(rig):
    depth = sys.getrecursionlimit() - 200
    rig.open("inside=workshop:countdown", "callers=workshop:countdown")
    assert rig.run(lambda: workshop.countdown(depth))["countdown"].calls == depth


def test_a_generators_time_is_its_own_and_not_its_drainers(rig):
    rig.open("workshop:produce", "workshop:drain")
    rows = rig.run(workshop.drain)
    assert times_us(rows["produce"]) == (2, 24, 24)
    assert times_us(rows["drain"]) == (1, 324, 300)


def test_a_timed_generator_still_takes_values_exceptions_and_closing(rig):
    seen = []

    def talker():
        try:
            seen.append((yield 1))
            yield 2
        except KeyError:
            yield 3
        finally:
            seen.append("closed")

    open_here(rig, talker)
    generator = talker()
    assert inspect.isgeneratorfunction(talker)
    assert [next(generator), generator.send("hello"), generator.throw(KeyError())] == [1, 2, 3]
    generator.close()
    assert seen == ["hello", "closed"]


async def test_coroutines_are_timed_only_while_they_run(rig):
    async def numbers():
        for number in range(2):
            spend(3)
            await asyncio.sleep(0)
            yield number

    async def waiter():
        spend(2)
        return [number async for number in numbers()]

    open_here(rig, waiter, numbers, per="frame")
    task = asyncio.create_task(waiter())
    while not task.done():
        spend(1000)
        await asyncio.sleep(0)
    rig.frame()
    assert task.result() == [0, 1]
    assert sorted(map(times_us, rig.rows().values())) == [(1, 6, 6), (1, 8, 2)]


def test_every_kind_of_parameter_and_closure_still_works(rig):
    total = 0

    def awkward(a, /, b, c=3, *rest, d, e=5, **more):
        nonlocal total
        total += 1
        return a, b, c, rest, d, e, more

    signature = inspect.signature(awkward)
    open_here(rig, awkward)
    assert awkward(1, b=2, d=4, a=9) == (1, 2, 3, (), 4, 5, {"a": 9})
    assert awkward(1, 2, 0, 7, d=4, e=6) == (1, 2, 0, (7,), 4, 6, {})
    with pytest.raises(TypeError, match=r"awkward.* missing 1 required positional argument: 'b'"):
        awkward(1, d=4)
    assert total == 2
    assert list(inspect.signature(awkward).parameters) == list(signature.parameters)


def test_a_compiled_kernel_is_timed_as_one_call_and_can_still_be_compiled_into_others(real_time_rig):
    @numba.njit
    def double(number):
        return 2 * number

    @numba.njit
    def quadruple(number):
        return double(double(number))

    kind, results = type(double), []
    entry = open_here(real_time_rig, double)
    assert only(real_time_rig.run(lambda: results.extend([double(2), quadruple(2)]))).calls == 1
    assert results == [4, 8]
    assert "timed as one call" in str(open_here(real_time_rig, double, mode="inside").unresolved)
    real_time_rig.viewer.close(entry.title)
    assert type(double) is kind


def test_another_threads_calls_count_per_frame_and_leave_the_tick_alone(rig):
    def job():
        thread = threading.Thread(target=workshop.leaf)
        thread.start()
        thread.join()

    rig.open("workshop:leaf")
    rig.open("workshop:leaf", per="frame")
    assert rig.run(job)["leaf"].calls == 0
    assert times_us(rig.rows("tab (2)")["leaf"]) == (1, 10, 10)


def test_a_frame_adds_up_its_ticks_and_what_ran_between_them(rig):
    rig.open("workshop:leaf", per="frame")
    workshop.leaf()
    rig.frame(ticks=3)
    row = rig.rows()["leaf"]
    assert (row.calls, row.average_ms) == (4, 0.04)


def test_another_simulation_in_the_process_distorts_no_row(rig):
    rig.open("workshop:leaf", "callers=workshop:leaf")
    rig.open("workshop:leaf", per="frame")
    other = Stepper(Workshop())
    for _ in range(3):
        other.step()
        rig.frame()
    assert rig.rows()["leaf"].calls == rig.rows("tab (2)")["leaf"].calls == 3
    assert rig.rows("Tick")["work"].self_ms == 0
    assert [caller.calls for caller in rig.capture().callers["tab"]] == [3]


def test_a_function_of_known_cost_is_measured_within_a_tenth(real_time_rig):
    costs_ms = []

    def busy():
        started = time.perf_counter()
        while (elapsed := time.perf_counter() - started) < 0.0005:
            pass
        costs_ms.append(elapsed * 1000)

    open_here(real_time_rig, busy)
    row = only(real_time_rig.run(busy, ticks=201))
    assert row.median_ms == pytest.approx(statistics.median(costs_ms), rel=0.1)


def test_the_last_viewers_leaving_removes_every_hook(rig):
    functions = (workshop.leaf, workshop.branch, Workshop.work, Stepper.step)
    before = [function.__code__ for function in functions], sys.getrecursionlimit()
    unwatched = rig.simulation.probe.span("entry", "row")
    with contextlib.ExitStack() as second:
        with rig.analyzer.viewer() as first:
            first.open(Tab("one", [Target("workshop:leaf"), Target("workshop:branch", "inside")]))
            second.enter_context(rig.analyzer.viewer()).open(Tab("two", [Target("workshop:leaf")]))
        assert [f.__code__ is code for f, code in zip(functions, before[0], strict=True)] == [False, True, False, False]
        assert rig.simulation.probe.span("entry", "row") is not unwatched
    assert ([function.__code__ for function in functions], sys.getrecursionlimit()) == before
    assert rig.analyzer.hook_count == 0
    assert not rig.stream.event
    assert rig.simulation.probe.span("entry", "row") is unwatched


def test_nothing_of_the_analyzer_stays_in_memory_afterwards(rig):
    with rig.analyzer.viewer() as viewer:
        viewer.open(Tab("tab", [Target("workshop:Workshop.work", mode) for mode in ("inside", "callers")]))
        rig.frame()
        threads = weakref.ref(viewer.attachment.recorder.tree.threads)
    del viewer
    # Each collection frees code, and so lets the next one see what that code held.
    for _ in range(3):
        gc.collect()
    assert threads() is None


def test_closing_a_tab_unhooks_its_functions(rig):
    code = workshop.leaf.__code__
    rig.viewer.close(rig.open("workshop:leaf").title)
    assert workshop.leaf.__code__ is code
    assert rig.run(workshop.leaf) == {}


def test_the_analyzer_refuses_itself_and_a_second_game(rig):
    assert "part of the analyzer" in str(rig.open("tickwright_profiler.analyzer.meters:Span").unresolved)
    with pytest.raises(TickwrightError, match="another game"), Analyzer(Stepper(Workshop())).viewer():
        pass
