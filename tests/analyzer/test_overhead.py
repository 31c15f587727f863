"""The analyzer's cost is charged to nothing else, by a clock that counts Python's instructions.

On that clock the hooks cost several times as much as the work, and a loaded machine changes nothing.
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager

import pytest

from tests.analyzer import workshop
from tests.analyzer.conftest import Rig
from tickwright_profiler.analyzer.analyzer import tab_of
from tickwright_profiler.analyzer.recorder import OWN_COST

CALLS = 100


@contextmanager
def counting_instructions():
    """Each takes a nanosecond on the workshop's clock."""

    def trace(frame, event, _):
        frame.f_trace_opcodes = True
        workshop.TIME.now_ns += event == "opcode"
        return trace

    before = sys.gettrace()
    # Python 3.12 counts instructions only if a frame has asked for that before the tracing starts.
    sys._getframe().f_trace_opcodes = True
    sys.settrace(trace)
    try:
        yield
    finally:
        sys.settrace(before)


def small(first, second):
    return first * second + first - second


def unpacking(*arguments):
    return small(*arguments)


def numbers():
    for number in range(3):
        yield number + number * number


class Row:
    def __iter__(self):
        for number in range(CALLS):
            yield number * number - number


def calls(probe):
    total = 0
    for number in range(CALLS):
        total += (number * number - number) * (number + 1) - total
        small(number, number)


def own_code_of_calls(probe):
    total = 0
    for number in range(CALLS):
        total += (number * number - number) * (number + 1) - total


def everything(probe):
    for number in Row():
        unpacking(*(number, number))
        for _ in numbers():
            pass
        with probe.span("Benches", "saw"):
            small(number, number)
        probe.visited("benches")


def cost_ns(work, *arguments):
    started_ns = workshop.clock()
    work(*arguments)
    return workshop.clock() - started_ns


def measured(job, own, others=()):
    """The rows and record of one tick under the analyzer, and what that tick costs with and without it."""
    with counting_instructions(), ExitStack() as until:
        rig = Rig(until, workshop.clock)
        rig.simulation.systems.functions.pop("sweep")
        rig.simulation.systems.attach_hooks()
        rig.simulation.job = lambda: job(rig.simulation.probe)
        records = []

        def tick():
            rig.stepper.step()
            records.append(rig.stepper.take_figures())

        tick()
        plain_ns = cost_ns(tick)
        assert not rig.open(*(target.format(__name__) for target in own)).unresolved
        other = until.enter_context(rig.analyzer.viewer())
        for target in others:
            assert not other.open(*tab_of(target.format(__name__))).unresolved
        tick()
        tick()
        rig.viewer.restart()
        added_ns = cost_ns(tick) - plain_ns
        readings = rig.viewer.read()
        job_ns = cost_ns(own_code_of_calls, None)
    rows = {row.name.rpartition(":")[2]: figures for row, figures in readings.tabs[0].row_figures()}
    return rows, readings.tabs[0].summary(), records[1], records[-1], added_ns, job_ns


EVERY_WAY = ["inside={}:everything", "inside={}:unpacking", "callers={}:small"]


@pytest.mark.parametrize(
    ("job", "own", "others"),
    [
        (calls, ["{}:calls", "{}:small"], []),
        (calls, ["inside={}:calls"], ["callers={}:small"]),
        (everything, ["{}:everything"], []),
        (everything, ["{}:everything", "{}:numbers", "{}:unpacking", "{}:Row"], []),
        (everything, ["inside={}:everything"], []),
        (everything, ["{}:everything"], EVERY_WAY),
    ],
)
def test_totals_and_the_record_leave_the_hooks_out_and_the_stated_cost_is_what_they_add(job, own, others):
    _, tab, plain, analyzed, added_ns, _ = measured(job, own, others)
    assert added_ns > plain["tickDuration"]
    assert tab.average_ms * 1e6 == pytest.approx(plain["time.work"], rel=0.1)
    for key in ("time.work", "tickDuration"):
        assert analyzed[key] == pytest.approx(plain[key], rel=0.1)
    assert analyzed[OWN_COST] == pytest.approx(added_ns, rel=0.1)
    assert OWN_COST not in plain


@pytest.mark.parametrize("others", [[], ["{}:small", "callers={}:small"]])
def test_a_functions_own_code_and_self_time_are_what_it_costs_without_its_calls(others):
    rows, *_, own_ns = measured(calls, ["inside={}:calls"], others)
    assert rows["(its own code)"].total_ms * 1e6 == pytest.approx(own_ns, rel=0.1)
    rows, *_ = measured(calls, ["{}:calls", "{}:small"], others)
    assert rows["calls"].self_ms * 1e6 == pytest.approx(own_ns, rel=0.1)


def test_figures_of_ticks_that_mostly_waited_come_with_a_warning(real_time_rig):
    assert real_time_rig.capture().warning == ""
    real_time_rig.run(lambda: time.sleep(0.02), ticks=3)
    assert "The game wasn't running for" in real_time_rig.capture().warning


def test_statistics_on_another_thread_wait_for_the_end_of_a_tick(rig):
    rig.run(workshop.leaf)
    readings, finished = rig.viewer.read(), []
    with ThreadPoolExecutor(1) as pool:
        rig.run(lambda: finished.append(wait([pool.submit(readings.costliest)], timeout=0.1)))
    ((in_tick, (later,)),) = finished
    assert not in_tick
    assert later.result().function == "Workshop.work"
