"""Finds the part of each instrument's cost that it can't read off the clock, such as the call that enters it.

A trial runs one loop three ways: empty, with a little work, and with that work under the instrument. A machine's
speed changes with its load, so the trials go on, one at a time, for as long as the analyzer is attached.
"""

import itertools
import statistics
from collections import deque
from collections.abc import Callable, Iterator
from types import FunctionType, SimpleNamespace
from typing import Any, NamedTuple, TypeAlias

from tickwright_profiler.analyzer.call_sites import CallSite
from tickwright_profiler.analyzer.callers import noting_callers
from tickwright_profiler.analyzer.meters import CallTree, Instrument, Meter, take
from tickwright_profiler.analyzer.origins import Origins
from tickwright_profiler.analyzer.probes import ProbeObserver
from tickwright_profiler.analyzer.trampolines import site_timer, step_timer, timing_code
from tickwright_simulation.probe import Probe, ProbeSink

_ROUNDS = 24
_WARM_UP_ROUNDS = 4
_FIRST_TRIALS = 5
_KEPT_TRIALS = 7
_TRIAL_GAP_NS = 10_000_000

_TABLE = list(range(7))

_Loop: TypeAlias = Callable[[range], object]


class _Trial(NamedTuple):
    plain: _Loop
    instrumented: _Loop
    times_work: bool = True
    """Whether that work belongs to a row of its own, or else to the loop."""


class Calibration:
    def __init__(self, tree: CallTree, origins: Origins) -> None:
        self._tree = tree
        self._trial_tree = CallTree(tree.clock_ns)
        self._trials = _trials(self._trial_tree, origins)
        self._results: dict[Instrument, deque[tuple[float, float]]] = {
            instrument: deque(maxlen=_KEPT_TRIALS) for instrument in self._trials
        }
        self._turns = itertools.cycle(self._trials)
        for _ in range(_FIRST_TRIALS * len(self._trials)):
            self._try(next(self._turns))
        self._tried_ns = tree.clock_ns()

    def keep_up(self, now_ns: int) -> None:
        if now_ns - self._tried_ns >= _TRIAL_GAP_NS:
            self._tried_ns = now_ns
            self._try(next(self._turns))

    def _try(self, instrument: Instrument) -> None:
        trial = self._trials[instrument]
        (empty_ns, _), (plain_ns, _), (whole_ns, inside_ns) = map(self._run, (_idle, trial.plain, trial.instrumented))
        inner_ns = inside_ns - (plain_ns - empty_ns if trial.times_work else 0)
        results = self._results[instrument]
        results.append((inner_ns, whole_ns - plain_ns - inner_ns))
        # A median, since the machine may have interrupted a trial.
        overhead = self._tree.overheads[instrument]
        overhead.inner_ns, overhead.outer_ns = (round(statistics.median(each)) for each in zip(*results, strict=True))

    def _run(self, loop: _Loop) -> tuple[float, float]:
        """The time of one round on the game's clock, and the part of it that was in rows."""
        tree = self._trial_tree
        thread = tree.threads.current
        times_ns = []
        # The difference between a long and a short run leaves out what starting and ending the loop costs.
        for rounds in map(range, (_WARM_UP_ROUNDS, _WARM_UP_ROUNDS, _WARM_UP_ROUNDS + _ROUNDS)):
            started_ns = tree.clock_ns() - thread.cost_ns
            loop(rounds)
            whole_ns = tree.clock_ns() - thread.cost_ns - started_ns
            times_ns.append((whole_ns, sum(take(tree.outside_ticks)[2::3])))
        _, short, long = times_ns
        return (long[0] - short[0]) / _ROUNDS, (long[1] - short[1]) / _ROUNDS


def _trials(tree: CallTree, origins: Origins) -> dict[Instrument, _Trial]:
    meter, subject = Meter(), _Subject()
    site = CallSite("", 0, tree, meter)
    timers = SimpleNamespace(fixed=site_timer(tree, meter, site, (2, [])), any=site_timer(tree, meter, site, None))
    quiet, watched = ProbeSink(), ProbeSink()
    watched.observer = ProbeObserver(tree, origins)
    steps = step_timer(tree, meter)

    def timed(function: Callable[..., Any]) -> Callable[..., Any]:
        return FunctionType(timing_code(function.__code__, function, tree, meter), {})

    def pair(loop: Callable[..., None], plain: object, instrumented: object, *, times_work: bool = True) -> _Trial:
        return _Trial(_bound(loop, plain), _bound(loop, instrumented), times_work)

    def at_site(loop: Callable[..., None]) -> _Trial:
        return _Trial(_bound(_call_method, subject), _bound(loop, timers, subject))

    return {
        "call": pair(_call, _work, timed(_work)),
        "unpacking call": pair(_call, _anything, timed(_anything)),
        "generator": pair(_start, _no_steps, timed(_no_steps)),
        "resume": pair(_resume, _each, timed(_each)),
        "site": at_site(_call_at_site),
        "unpacking site": at_site(_call_at_unpacking_site),
        "loop": _Trial(_loop, _bound(_loop_at_site, site.iterate), times_work=False),
        "step": pair(_resume, _each, lambda rounds: steps(_each(rounds))),
        "span": pair(_span, Probe(quiet), Probe(watched), times_work=False),
        "visit": pair(_visit, Probe(quiet), Probe(watched), times_work=False),
        "wrapper": pair(_call, _work, noting_callers(_work, tree, []), times_work=False),
        "clock": pair(_read, tree.clock_ns, tree.game_clock_ns, times_work=False),
    }


def _bound(loop: Callable[..., None], *arguments: object) -> _Loop:
    """With a copy of the code, since Python tunes code to what it calls."""
    copy = FunctionType(loop.__code__.replace(), globals())
    return lambda rounds: copy(rounds, *arguments)


def _work(first: int, second: int) -> int:
    """Timing ordinary code costs more than timing an empty function, which a processor predicts perfectly."""
    high, low = divmod(first + 1000, 7)
    return abs(high - second) + abs(low - second) + _TABLE[low] + len(_TABLE)


def _anything(*arguments: object, **keywords: object) -> None:
    pass


def _no_steps() -> Iterator[int]:
    return
    yield


def _each(rounds: range) -> Iterator[int]:
    for number in rounds:  # noqa: UP028
        yield number


class _Subject:
    def method(self, first: int, second: int) -> int:
        high, low = divmod(first + 1000, 7)
        return abs(high - second) + abs(low - second) + _TABLE[low] + len(_TABLE)


def _idle(rounds: range) -> None:
    for _ in rounds:
        pass


def _call(rounds: range, function: Callable[..., None]) -> None:
    for number in rounds:
        function(number, number)


def _call_method(rounds: range, subject: _Subject) -> None:
    for number in rounds:
        subject.method(number, number)


def _call_at_site(rounds: range, timers: Any, subject: _Subject) -> None:
    for number in rounds:
        timers.fixed(subject.method, number, number)


def _call_at_unpacking_site(rounds: range, timers: Any, subject: _Subject) -> None:
    for number in rounds:
        timers.any(subject.method, number, number)


def _start(rounds: range, generator: Callable[[], Iterator[int]]) -> None:
    for _ in rounds:
        for _ in generator():
            pass


def _resume(rounds: range, generator: Callable[[range], Iterator[int]]) -> None:
    for _ in generator(rounds):
        pass


def _loop(rounds: range) -> None:
    for _ in rounds:
        for _ in ():
            pass


def _loop_at_site(rounds: range, iterate: Callable[[Any], Any]) -> None:
    for _ in rounds:
        for _ in iterate(()):
            pass


def _span(rounds: range, probe: Probe) -> None:
    for _ in rounds:
        with probe.span("entry", "row"):
            pass


def _visit(rounds: range, probe: Probe) -> None:
    for _ in rounds:
        probe.visited("table", 0)


def _read(rounds: range, clock_ns: Callable[[], int]) -> None:
    for _ in rounds:
        clock_ns()
