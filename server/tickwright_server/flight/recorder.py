"""Sums up the records and the verdict into one row for each minute. It judges nothing itself, and does no I/O."""

import copy
import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Mapping

import msgspec

from tickwright_profiler.analyzer.spikes import FRAME_NS
from tickwright_profiler.analyzer.verdict import Trouble
from tickwright_profiler.stream.batches import Batch
from tickwright_profiler.stream.summary import Summary, parts_of
from tickwright_proto.record import ProfilerConstants as Key
from tickwright_proto.text import well_formed
from tickwright_server.saves.format import MAX_UNIX_MS
from tickwright_server.saves.minutes import MAX_BYTES, MAX_MINUTES, Minute, SlowTick, TroubleSpan
from tickwright_simulation.runtime import Runtime

MAX_TROUBLES = 8
MAX_SLOW_TICKS = 3
WRITE_SECONDS = 5.0
"""How much a crash can cost, and how far behind a reader of a served save can be."""

_MAX_MINUTE_BYTES = MAX_BYTES // MAX_MINUTES - 32
"""So that no clients, whatever they report, can push the start of the week out of the table."""
_MAX_PARTS = 3
_MAX_NAME_LENGTH = 80
_MAX_TEXT_LENGTH = 300
_LONGEST_SAMPLE_SECONDS = 10.0
"""Nothing is known of a longer time between two samples, so it is left as a gap."""
_CLOCK_STEP_MS = 2000
_SAMPLES_TO_SETTLE = 3

_TroubleKey = tuple[str, str, str]


class FlightRecorder:
    """Subscribe `add_batch` to the records, and call `sample` about once a second."""

    def __init__(self, write: Callable[[Minute], None], runtime: Runtime) -> None:
        self._write = write
        self._runtime = runtime
        self._run = runtime.chance.getrandbits(32)
        self._sampled_at = self._write_at = runtime.time()
        self._minute: Minute | None = None
        self._summary = Summary()
        self._slowest: tuple[int, Mapping[str, int], int] = (0, {}, 0)
        """Since the last sample: a tick's nanoseconds, its figures, and the garbage collection of its frame."""
        self._slow_ticks: list[SlowTick] = []
        self._parts_ns: Counter[str] = Counter()
        self._target_ticks = 0.0
        self._spans: dict[_TroubleKey, TroubleSpan] = {}
        self._streaks: dict[_TroubleKey, int] = {}

    def add_batch(self, batch: Batch) -> None:
        self._summary.add(batch.merged)
        if (worst_ns := max(batch.tick_durations_ns, default=0)) > self._slowest[0]:
            figures: Mapping[str, int] = {}
            gc_ns = 0
            if worst_ns >= FRAME_NS:
                first = next(at for at, row in enumerate(batch.rows) if row[Key.TICK_DURATION] == worst_ns)
                figures = batch.rows[first]
                gc_ns = next((row[Key.GC_DURATION] for row in batch.rows[first:] if row[Key.FRAMES]), 0)
            self._slowest = worst_ns, figures, gc_ns

    def sample(
        self, troubles: Iterable[Trouble], *, measured: bool, paused: bool, players: int, is_last: bool = False
    ) -> None:
        """Account for the time since the last sample. Flush the batches first."""
        now = self._runtime.time()
        seconds, self._sampled_at = now - self._sampled_at, now
        end_ms = min(max(round(self._runtime.wall_time() * 1000), 0), MAX_UNIX_MS)
        # After a gap, the verdict is about the last moments.
        start_ms = max(end_ms - round(1000 * (seconds if seconds <= _LONGEST_SAMPLE_SECONDS else 1)), 0)
        minute = self._minute_from(start_ms, measured)
        from_ms = minute.length_ms
        minute.length_ms = max(end_ms - minute.start_ms, from_ms)
        minute.paused_ms += (minute.length_ms - from_ms) * paused
        minute.players, minute.stopped = max(minute.players, players), is_last
        lost_ms = self._add_records(minute, 0 if paused else minute.length_ms - from_ms)
        if self._add_troubles(troubles, from_ms, minute.length_ms, lost_ms) or now >= self._write_at or is_last:
            self._write_at = now + WRITE_SECONDS
            self._hand_over(minute)

    def _minute_from(self, start_ms: int, measured: bool) -> Minute:
        last = self._minute
        if last:
            end_ms = last.start_ms + last.length_ms
            if abs(start_ms - end_ms) < _CLOCK_STEP_MS:
                if end_ms // 60_000 == last.start_ms // 60_000 and last.measured == measured:
                    return last
                start_ms = end_ms
            self._hand_over(last)
        self._slow_ticks, self._parts_ns, self._target_ticks, self._spans = [], Counter(), 0.0, {}
        self._minute = Minute(self._run, last.part + 1 if last else 0, start_ms, measured)
        self._write_at = 0.0
        return self._minute

    def _add_records(self, minute: Minute, running_ms: int) -> int:
        """Returns the milliseconds that the game lost."""
        merged, (worst_ns, figures, gc_ns) = self._summary.take(), self._slowest
        self._slowest = (0, {}, 0)
        if merged is None or not minute.measured:
            return 0
        sums = merged.tick_data
        minute.ticks += sums[Key.TICKS]
        minute.tick_us += sums[Key.TICK_DURATION] // 1000
        minute.worst_tick_us = max(minute.worst_tick_us, worst_ns // 1000)
        self._target_ticks += sums[Key.TARGET_TICK_RATE] * running_ms / 1000
        self._parts_ns.update(parts_of(sums))
        if figures:
            parts_us = _longest(parts_of(figures))
            slow = SlowTick(minute.length_ms, figures[Key.SIMULATION_TICK], worst_ns // 1000, parts_us, gc_ns // 1000)
            self._slow_ticks = heapq.nlargest(MAX_SLOW_TICKS, [*self._slow_ticks, slow], lambda one: one.duration_us)
        return sums[Key.CATCH_UP_DROPPED] // 1_000_000

    def _add_troubles(self, troubles: Iterable[Trouble], from_ms: int, to_ms: int, lost_ms: int) -> bool:
        """Returns whether one has begun."""
        streaks, self._streaks = self._streaks, {}
        for trouble in troubles:
            key = (trouble.kind, trouble.who, "" if trouble.who else trouble.where)
            streak = self._streaks[key] = streaks.get(key, 0) + 1
            # A silence is told best at its end. A client's other figures take a moment to settle, and fade at the end.
            is_growing = trouble.kind in ("silent", "behind")
            weight = (streak if is_growing else min(streak, _SAMPLES_TO_SETTLE)) if trouble.who else lost_ms
            new = TroubleSpan(trouble.kind, trouble.who, "", "", False, from_ms, to_ms, 0, 0)
            span = self._spans.setdefault(key, new)
            if span is new or (trouble.felt, weight) > (span.felt, span.weight):
                span.where, span.text = _cut(trouble.where, _MAX_NAME_LENGTH), _cut(trouble.text, _MAX_TEXT_LENGTH)
                span.felt, span.weight = trouble.felt, weight
            span.to_ms, span.shown_ms = to_ms, span.shown_ms + to_ms - from_ms
        return not self._streaks.keys() <= streaks.keys()

    def _hand_over(self, minute: Minute) -> None:
        spans = heapq.nlargest(MAX_TROUBLES, self._spans.values(), lambda one: (one.felt, not one.who, one.shown_ms))
        row = copy.copy(minute)
        row.target_ticks, row.parts_us = round(self._target_ticks), _longest(self._parts_ns)
        row.troubles, row.slow_ticks = list(map(copy.copy, spans)), self._slow_ticks
        while len(row.troubles) > 1 and len(msgspec.msgpack.encode(row)) > _MAX_MINUTE_BYTES:
            row.troubles.pop()
        self._write(row)


def _longest(parts_ns: Counter[str]) -> dict[str, int]:
    return {_cut(part, _MAX_NAME_LENGTH): ns // 1000 for part, ns in parts_ns.most_common(_MAX_PARTS) if ns >= 1000}


def _cut(text: str, length: int) -> str:
    return well_formed(text[:length])
