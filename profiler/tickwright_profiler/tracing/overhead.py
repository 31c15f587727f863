"""Takes the tracer's overhead out of a tree of calls, so that each part of a tick adds up to its untraced time."""

from collections.abc import Callable
from typing import NamedTuple

from tickwright_profiler.tracing.run_clock import RunClock
from tickwright_profiler.tracing.tracer import Node, PartTimer, Tracer
from tickwright_profiler.tracing.wrapping import Label

_MARGIN = 1.3
"""Overhead is ten times what a tiny call costs, so what lies within this factor of it may well be overhead too."""
_NOISE = 0.02
"""How far two runs of the same work differ, beside the doubt about overhead."""
_UNCOUNTED_DOUBT = 0.3
"""For Python code in a tick that is too long to have its lines counted."""
_CALIBRATION_LOOPS = 2000
_CALIBRATION_RUNS = 5


class _Costs(NamedTuple):
    event_ns: float
    """The true cost of half a call."""
    line_ns: float
    """The true cost of a cheap line."""
    line_overhead_ns: float
    overhead_per_tracer_ns: float


def copy_lines(counted: Node, into: Node) -> None:
    """Counting lines takes a run of its own, since it is too slow to be timed."""
    into.lines = counted.lines
    for key in counted.children.keys() & into.children.keys():
        copy_lines(counted.children[key], into.children[key])


def remove_overhead(root: Node, untraced_ns: dict[Label, int], clock: RunClock) -> None:
    """Set each node's `own_ns`."""
    costs = _calibrate(clock)
    for part in root.children.values():
        true_ns, doubts_ns = untraced_ns.get(part.label, 0), {}
        for node in part.walk():
            overhead_ns = node.tracer_ns * costs.overhead_per_tracer_ns + node.lines * costs.line_overhead_ns
            # A tiny function is lost in the overhead, so its counts of calls and lines stand in for its time.
            least_ns = min(node.events * costs.event_ns + node.lines * costs.line_ns, node.traced_ns)
            node.own_ns = max(node.traced_ns - _MARGIN * overhead_ns, least_ns)
            doubt = min(overhead_ns / (node.traced_ns or 1), 1)
            if node.label.category == "python" and not node.lines:
                doubt = max(doubt, _UNCOUNTED_DOUBT)
            doubts_ns[node] = node.own_ns * (doubt + _NOISE)
        # What is still missing or too much goes to the calls whose times are least certain.
        share = (true_ns - sum(node.own_ns for node in doubts_ns)) / (sum(doubts_ns.values()) or 1)
        for node, doubt_ns in doubts_ns.items():
            node.own_ns = max(node.own_ns + share * doubt_ns, node.own_ns / 2)
        scale = true_ns / (sum(node.own_ns for node in doubts_ns) or 1)
        for node in doubts_ns:
            node.own_ns *= scale


def _calibrate(clock: RunClock) -> _Costs:
    def nothing() -> None:
        pass

    def run_lines() -> None:
        for number in range(_CALIBRATION_LOOPS):
            _ = number * number % 7

    def make_calls() -> None:
        for _ in range(_CALIBRATION_LOOPS):
            nothing()

    def measure(work: Callable[[], None]) -> tuple[float, float, float]:
        """For each loop: the true time, the traced time, and the profile function's."""
        label, plain, traced = Label("calibration", "part"), [], []
        for _ in range(_CALIBRATION_RUNS):
            timer, tracer = PartTimer(clock), Tracer(clock)
            timer(label, work)
            tracer(label, work)
            nodes = list(tracer.root.walk())
            plain.append(timer.times_ns[label])
            traced.append((sum(node.traced_ns for node in nodes), sum(node.tracer_ns for node in nodes)))
        traced_ns, tracer_ns = min(traced)
        return min(plain) / _CALIBRATION_LOOPS, traced_ns / _CALIBRATION_LOOPS, tracer_ns / _CALIBRATION_LOOPS

    # A loop has two lines. One with a call has two events, and two more lines in the callee.
    true_ns, traced_ns, _ = measure(run_lines)
    line_ns, line_overhead_ns = true_ns / 6, max(traced_ns - true_ns, 0) / 2
    true_ns, traced_ns, tracer_ns = measure(make_calls)
    overhead_ns = max(traced_ns - true_ns - 4 * line_overhead_ns, 0)
    return _Costs(
        max(true_ns - 4 * line_ns, true_ns / 4) / 2, line_ns, line_overhead_ns, overhead_ns / (tracer_ns or 1)
    )
