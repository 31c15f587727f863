"""Runs one tick of a save several times: to warm up, to time it untraced, and to follow its calls."""

import contextlib
import gc
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from tickwright.replay import Replay
from tickwright_profiler.analyzer.durations import duration
from tickwright_profiler.analyzer.origins import Origins
from tickwright_profiler.tracing import call_tree
from tickwright_profiler.tracing.call_tree import Played
from tickwright_profiler.tracing.overhead import copy_lines, remove_overhead
from tickwright_profiler.tracing.run_clock import RunClock
from tickwright_profiler.tracing.trace_file import Span
from tickwright_profiler.tracing.tracer import PartTimer, Tracer
from tickwright_profiler.tracing.wrapping import Around, wrapped_parts
from tickwright_proto.errors import SaveError
from tickwright_server.monitor.rerun_jobs import Explained

LEAD_TICKS = 120
"""Loading a world drops its caches, so each run begins up to this many ticks early, to fill them as the game had."""

_LEAD_NS = 300_000_000
_LEAST_LEAD_TICKS = 2
_PROGRESS_INTERVAL_S = 0.2
_REPEATED_BELOW_NS = 1_000_000_000
"""A longer tick is run only as often as it must be."""

Report: TypeAlias = Callable[[str, float | None], None]
"""Hears what is being done, and how far that is from 0 to 1."""


@dataclass(frozen=True)
class SlowTick:
    explained: Explained
    spans: Callable[[], list[Span]]


def require_within(replay: Replay, tick: int, first_tick: int) -> None:
    if not first_tick <= tick <= replay.last_tick:
        held = f"its history runs from tick {replay.first_tick} to {replay.last_tick}"
        raise SaveError(f"The save can't be replayed to tick {tick}: {held}.")


def reach(replay: Replay, tick: int, report: Report) -> None:
    replay.seek(tick)
    start = None
    while not replay.advance(_PROGRESS_INTERVAL_S):
        start = replay.tick if start is None else start
        report(f"Replaying up to tick {tick:,}", (replay.tick - start) / max(replay.target - start, 1))


def doubts_about(replay: Replay) -> list[str]:
    """Why what the replay has reached may not be what was played."""
    doubts = [finding.text for finding in replay.findings] if not replay.faithful else []
    if replay.has_other_rules:
        same = ", though they give the same hashes" if replay.faithful else ""
        doubts.insert(0, f"The rules or mods on disk have changed since this was played{same}.")
    if not replay.faithful:
        doubts.insert(0, "The hash differs from the record, so this is not the world as it was played.")
    return doubts[:4]


def explain(replay: Replay, tick: int, played: Played | None, report: Report) -> SlowTick:
    """Everything from the end of the tick before to the end of this one, as the record counts it. Ends at `tick`."""
    require_within(replay, tick, replay.first_tick + 1)
    reach(replay, tick - 1 - LEAD_TICKS, report)
    with contextlib.closing(RunClock()) as clock, contextlib.ExitStack() as frozen:
        # As on a server, the collector doesn't walk what the start has made.
        gc.freeze()
        frozen.callback(gc.unfreeze)
        runs = _Runs(replay, tick, clock)
        report("Warming up", 0)
        first = runs.timed()
        doubts = doubts_about(replay)
        report("Timing the tick", 0.25)
        timed = [runs.timed()]
        is_long = _total_ns(timed[0]) > _REPEATED_BELOW_NS
        timed += [runs.timed() for _ in range(0 if is_long else 2)]
        report("Following its calls", 0.5)
        tracer = min((runs.traced() for _ in range(1 if is_long else 2)), key=_traced_ns)
        report("Taking out the tracer's overhead", 0.75)
        if not is_long:
            copy_lines(runs.traced(counts_lines=True).root, tracer.root)
        remove_overhead(tracer.root, min(timed, key=_total_ns).times_ns, clock)
    if not doubts and not replay.faithful:
        doubts = ["The hash differed when the tick was run again, so the rules keep state outside their tables."]
    tracer.root.label = tracer.root.label._replace(name=f"tick {tick}")
    mod_of = Origins(replay.simulation).mod_of
    tree = call_tree.call_tree(tracer.root, mod_of)
    first_parts_ms = {label.name: time_ns / 1e6 for label, time_ns in first.times_ns.items()}
    cause, (verdict, *notes) = call_tree.judge(tree, first_parts_ms, played)
    # Other code, or another world, may be quick where the game was not.
    if doubts and (cause != "rules" or not replay.faithful):
        took = f"The rerun took {duration(tree.total_ms)}"
        cause, verdict, notes = "unknown", f"{took}, but that doesn't show what happened in the game.", []
    explained = Explained(tick, cause, verdict, call_tree.where_time_went(tree), doubts + notes, tree)
    return SlowTick(explained, lambda: call_tree.spans_of(tracer, mod_of))


class _Runs:
    def __init__(self, replay: Replay, tick: int, clock: RunClock) -> None:
        self._replay = replay
        self._tick = tick
        self._clock = clock
        self._bookmark = replay.bookmark()
        self._lead_from = replay.tick
        self._has_run = False

    def timed(self) -> PartTimer:
        timer = PartTimer(self._clock)
        self._lead_up()
        self._run(timer)
        return timer

    def traced(self, *, counts_lines: bool = False) -> Tracer:
        tracer = Tracer(self._clock, counts_lines=counts_lines)
        self._lead_up()
        with tracer.installed():
            self._run(tracer)
        return tracer

    def _run(self, around: Around) -> None:
        with wrapped_parts(self._replay.stepper, around):
            self._replay.step()

    def _lead_up(self) -> None:
        replay = self._replay
        if self._has_run:
            replay.return_to(self._bookmark)
        self._has_run = True
        if replay.tick < self._lead_from:
            replay.seek(self._lead_from)
            replay.advance()
            self._bookmark = replay.bookmark()
        # So that collections fall at the same places in every run.
        gc.collect()
        reached_ns = {}
        while replay.tick < self._tick - 1:
            reached_ns[replay.tick] = self._clock.now_ns()
            replay.step()
            if replay.tick in reached_ns:
                raise SaveError(f"The save's journal can't be followed beyond tick {replay.tick}.")
        # Slow ticks get a shorter lead from the next run on.
        now_ns, latest = self._clock.now_ns(), self._tick - 1 - _LEAST_LEAD_TICKS
        self._lead_from = min((tick for tick, at_ns in reached_ns.items() if now_ns - at_ns < _LEAD_NS), default=latest)
        self._lead_from = min(self._lead_from, latest)


def _total_ns(timer: PartTimer) -> int:
    return sum(timer.times_ns.values())


def _traced_ns(tracer: Tracer) -> int:
    return sum(node.traced_ns for node in tracer.root.walk())
