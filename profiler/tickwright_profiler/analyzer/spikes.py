"""Keeps the slowest recent ticks, and measures the load and the hold-ups that the verdict is about."""

import heapq
import statistics
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

import msgspec

from tickwright_profiler.analyzer.verdict import (
    ANALYZER,
    CURRENT_SECONDS,
    ELSEWHERE,
    Circumstances,
    HoldUp,
    Load,
    Verdict,
    verdict_of,
)
from tickwright_profiler.stream.batches import Batch
from tickwright_profiler.stream.summary import merge, parts_of
from tickwright_proto.pacing import FRAMES_PER_SECOND
from tickwright_proto.record import Figures, ProfilerTickData
from tickwright_proto.record import ProfilerConstants as Key

KEPT_SPIKES = 10
FRAME_NS = 1_000_000_000 // FRAMES_PER_SECOND
"""A hold-up shorter than a frame can't be seen."""
SPIKE_FACTOR = 4
"""A spike is also this many times the usual tick. Otherwise every tick is slow, which is steady load."""

_LATE_NS = 3 * FRAME_NS
_STRETCH_NS = 6_000_000_000
_STRETCHES = 10
_LOAD_NS = 2_000_000_000
_SHORTEST_LOAD_NS = 500_000_000
_DIVISIBLE_NS = 250_000_000
_USUAL_TICKS = 9
_MAX_KEPT = 512
_SCATTERED_PLACES = 4
_OTHER_WORK = {
    Key.SEND_DURATION: "sending",
    Key.RECEIVE_DURATION: "receiving",
    Key.SAVE_DURATION: "saving",
    Key.SUBSCRIBER_DURATION: "subscribers",
}
_GARBAGE = "garbage collection"
_WHOLE_TICK = "the tick"


class Spike(msgspec.Struct):
    tick: int
    """The record's `simulationTick`, which is what `replay --profile` takes."""
    duration_ms: float
    parts_ms: dict[str, float]
    """Every part of the tick, the longest first."""
    gc_ms: float
    save_ms: float
    """Like `gc_ms`, for the whole frame that ran the tick."""


@dataclass(order=True, slots=True)
class _SlowTick:
    duration_ns: int
    figures: Mapping[str, int] = field(compare=False)
    frame: Mapping[str, int] = field(compare=False)


@dataclass(slots=True)
class _HoldUp:
    duration_ns: int
    where: str
    figures: Mapping[str, int]
    """Of the tick if `is_tick`, and otherwise of the frame."""
    is_tick: bool
    at_ns: int
    """When its frame began."""
    target_rate: int

    def seconds_ago(self, now_ns: int) -> float:
        ended_ns = self.at_ns if self.where in (ELSEWHERE, ANALYZER) else self.at_ns + self.duration_ns
        return max(now_ns - ended_ns, 0) / 1e9

    @property
    def rank(self) -> tuple[bool, int]:
        # The analyzer comes last, so that attaching never hides the trouble that the host came to find.
        return self.where != ANALYZER, self.duration_ns


@dataclass(slots=True)
class _Stretch:
    """A few seconds of play. Forgetting a stretch at a time keeps the work for each record tiny."""

    wall_ns: int = 0
    slowest: list[_SlowTick] = field(default_factory=list)
    worst: _HoldUp | None = None
    hold_ups: int = 0

    def would_keep(self, duration_ns: int) -> bool:
        return len(self.slowest) < KEPT_SPIKES or duration_ns > self.slowest[0].duration_ns

    def keep(self, slow: _SlowTick) -> None:
        (heapq.heappush if len(self.slowest) < KEPT_SPIKES else heapq.heappushpop)(self.slowest, slow)


@dataclass(slots=True)
class _Run:
    """Frames that follow each other at one target rate."""

    sums: Mapping[str, int]
    rows: Sequence[Mapping[str, int]]
    """Kept only for a long run, of which the load may need just the end."""
    ended_ns: int


class SpikeWatch:
    """Subscribe `add` to the records. It remembers the slowest ticks of a minute of play; a pause forgets none."""

    def __init__(self, circumstances: Callable[[], Circumstances] | None = None) -> None:
        self._circumstances = circumstances or self._circumstances_in_records
        self._stretches = deque([_Stretch()], maxlen=_STRETCHES)
        self._runs: deque[_Run] = deque(maxlen=_MAX_KEPT)
        self._runs_ns = 0
        self._hold_ups: deque[_HoldUp] = deque(maxlen=_MAX_KEPT)
        self._latest_ticks_ns: deque[int] = deque(maxlen=_USUAL_TICKS)
        self._open_frame: list[Mapping[str, int]] = []
        self._last_frame: Mapping[str, int] = Figures()
        self._is_paused = False
        self._now_ns = self._analyzer_ns = 0

    def held_by_analyzer(self, time_ns: int) -> None:
        """Note work of the analyzer's between two frames, so that nothing else is blamed for it."""
        self._analyzer_ns += time_ns

    def forget_ticks(self) -> None:
        """After a rewind, the ticks so far aren't the ones that have their numbers in the save."""
        self._stretches = deque([_Stretch()], maxlen=_STRETCHES)
        self._hold_ups.clear()

    def add(self, record: ProfilerTickData) -> None:
        self._add_rows([record.tick_data])

    def add_batch(self, batch: Batch) -> None:
        """Like `add` for each record. Where no frame was held up, only the sums and the slowest ticks matter."""
        rows, sums, durations_ns = batch.rows, batch.merged.tick_data, batch.tick_durations_ns
        slowest = sorted(range(len(durations_ns)), key=durations_ns.__getitem__)[-KEPT_SPIKES:]
        if not self._is_calm(batch) or durations_ns[slowest[-1]] >= FRAME_NS:
            self._add_rows(rows, sums)
            return
        stretch = self._stretches[-1]
        for position in reversed(slowest):
            if not stretch.would_keep(durations_ns[position]):
                break
            frame = next(figures for figures in islice(rows, position, None) if figures[Key.FRAMES])
            stretch.keep(_SlowTick(durations_ns[position], rows[position], frame))
        self._latest_ticks_ns += durations_ns[-_USUAL_TICKS:]
        self._last_frame, self._is_paused = rows[-1], False
        self._now_ns += sums[Key.FRAME_INTERVAL]
        self._add_run(rows, sums)

    def spikes(self) -> list[Spike]:
        """The slowest recent ticks, the worst first."""
        kept = (slow for stretch in self._stretches for slow in stretch.slowest)
        return [
            Spike(
                slow.figures[Key.SIMULATION_TICK],
                slow.duration_ns / 1e6,
                {part: time_ns / 1e6 for part, time_ns in parts_of(slow.figures).most_common()},
                slow.frame[Key.GC_DURATION] / 1e6,
                slow.frame[Key.SAVE_DURATION] / 1e6,
            )
            for slow in heapq.nlargest(KEPT_SPIKES, kept)
        ]

    def verdict(self) -> Verdict:
        """Whether the game lags just now, and why."""
        load = self._load()
        # The first ticks of a steady load looked like spikes when they came.
        least_ns = SPIKE_FACTOR * load.usual_tick_ms * 1e6 if load else 0

        def stand_out(hold_ups: Iterable[_HoldUp | None]) -> list[_HoldUp]:
            return [one for one in hold_ups if one and (not one.is_tick or one.duration_ns >= least_ns)]

        current = stand_out(one for one in self._hold_ups if one.seconds_ago(self._now_ns) < CURRENT_SECONDS)
        earlier = stand_out(stretch.worst for stretch in self._stretches)
        count = sum(stretch.hold_ups for stretch in self._stretches)
        return verdict_of(load, self._worst(current, len(current)), self._worst(earlier, count), self._circumstances())

    def _circumstances_in_records(self) -> Circumstances:
        return Circumstances(pauses=["no ticks are running"] if self._is_paused else [], slowing_for="a player")

    def _is_calm(self, batch: Batch) -> bool:
        rows, sums = batch.rows, batch.merged.tick_data
        return (
            sums[Key.TICKS] == len(rows)
            and rows[-1][Key.FRAMES] > 0
            and rows[0][Key.TARGET_TICK_RATE] == rows[-1][Key.TARGET_TICK_RATE]
            and not (self._analyzer_ns or self._open_frame)
            and batch.largest(Key.FRAME_INTERVAL) <= _LATE_NS
            and all(sums[key] < FRAME_NS or batch.largest(key) < FRAME_NS for key in (Key.GC_DURATION, *_OTHER_WORK))
        )

    def _add_rows(self, rows: Sequence[Mapping[str, int]], sums: Mapping[str, int] | None = None) -> None:
        run: list[Mapping[str, int]] = []
        sums = None if self._open_frame else sums
        for figures in rows:
            self._open_frame.append(figures)
            if not figures[Key.FRAMES]:
                continue
            frame, self._open_frame = self._open_frame, []
            self._is_paused = bool(figures[Key.PAUSED])
            if run and (self._is_paused or figures[Key.TARGET_TICK_RATE] != run[-1][Key.TARGET_TICK_RATE]):
                self._add_run(run, merge(run))
                run = []
            self._now_ns += figures[Key.FRAME_INTERVAL]
            if not self._is_paused:
                run += frame
                self._note_ticks(frame)
                self._note_frame(figures)
            self._analyzer_ns = 0
        if run:
            self._add_run(run, sums if sums and len(run) == len(rows) else merge(run))

    def _add_run(self, rows: Sequence[Mapping[str, int]], sums: Mapping[str, int]) -> None:
        wall_ns, runs = sums[Key.FRAME_INTERVAL], self._runs
        if len(runs) == _MAX_KEPT:
            self._runs_ns -= runs[0].sums[Key.FRAME_INTERVAL]
        runs.append(_Run(sums, rows if wall_ns > _DIVISIBLE_NS else (), self._now_ns))
        self._runs_ns += wall_ns
        while self._runs_ns - runs[0].sums[Key.FRAME_INTERVAL] >= _LOAD_NS:
            self._runs_ns -= runs.popleft().sums[Key.FRAME_INTERVAL]
        self._stretches[-1].wall_ns += wall_ns
        if self._stretches[-1].wall_ns >= _STRETCH_NS:
            self._stretches.append(_Stretch())

    def _note_ticks(self, rows: list[Mapping[str, int]]) -> None:
        frame, stretch, latest_ns = rows[-1], self._stretches[-1], self._latest_ticks_ns
        for figures in rows:
            if not figures[Key.TICKS]:
                continue
            duration_ns = figures[Key.TICK_DURATION]
            if stretch.would_keep(duration_ns):
                stretch.keep(_SlowTick(duration_ns, figures, frame))
            if duration_ns >= FRAME_NS and duration_ns >= SPIKE_FACTOR * statistics.median_low(latest_ns or [0]):
                parts = parts_of(figures)
                collecting = 2 * frame[Key.GC_DURATION] >= duration_ns
                where = _GARBAGE if collecting else max(parts, key=parts.__getitem__, default=_WHOLE_TICK)
                self._note(_HoldUp(duration_ns, where, figures, True, self._now_ns, frame[Key.TARGET_TICK_RATE]))
            latest_ns.append(duration_ns)

    def _note_frame(self, figures: Mapping[str, int]) -> None:
        """Notes the frame's longest hold-up that wasn't a tick."""
        worst_ns, cause = figures[Key.GC_DURATION], _GARBAGE
        for key, name in _OTHER_WORK.items():
            time_ns = figures[key]
            # A record may span many frames without a tick. Their usual work was spread out, and held up nothing.
            time_ns -= min(time_ns, self._last_frame[key]) * (figures[Key.FRAMES] - 1) // figures[Key.FRAMES]
            # A collection lengthens whatever it interrupts, so it takes the blame unless it was the lesser half.
            if time_ns > 2 * worst_ns or (time_ns > worst_ns and cause != _GARBAGE):
                worst_ns, cause = time_ns, name
        interval_ns = figures[Key.FRAME_INTERVAL]
        if interval_ns > _LATE_NS:
            # The interval began with the frame before, so that frame's work lies in it.
            worked_ns = self._last_frame[Key.FRAME_DURATION] + sum(map(figures.__getitem__, _OTHER_WORK))
            waited_ns = interval_ns - worked_ns - figures[Key.GC_DURATION] - figures[Key.FRAMES] * FRAME_NS
            waited_ns -= self._analyzer_ns
            if waited_ns > max(worst_ns, _LATE_NS):
                worst_ns, cause = waited_ns, ELSEWHERE
        self._last_frame = figures
        last = self._hold_ups[-1] if self._hold_ups else None
        is_noted = cause == _GARBAGE and last and last.at_ns == self._now_ns and last.duration_ns >= worst_ns
        target_rate = figures[Key.TARGET_TICK_RATE]
        if worst_ns >= FRAME_NS and not is_noted:
            self._note(_HoldUp(worst_ns, cause, figures, False, self._now_ns, target_rate))
        if self._analyzer_ns > _LATE_NS:
            self._note(_HoldUp(self._analyzer_ns, ANALYZER, figures, False, self._now_ns, target_rate))

    def _note(self, hold_up: _HoldUp) -> None:
        stretch = self._stretches[-1]
        self._hold_ups.append(hold_up)
        stretch.hold_ups += 1
        if stretch.worst is None or hold_up.rank > stretch.worst.rank:
            stretch.worst = hold_up

    def _worst(self, hold_ups: list[_HoldUp], count: int) -> HoldUp | None:
        if not hold_ups:
            return None
        worst = max(hold_ups, key=lambda hold_up: hold_up.rank)
        tick, seconds_ago = worst.figures[Key.SIMULATION_TICK], worst.seconds_ago(self._now_ns)
        places = {one.where for one in hold_ups if SPIKE_FACTOR * one.duration_ns > worst.duration_ns}
        is_scattered = len(places - {ANALYZER, _GARBAGE}) >= _SCATTERED_PLACES
        return HoldUp(worst.where, worst.duration_ns / 1e6, tick, worst.is_tick, seconds_ago, count, is_scattered)

    def _latest_runs(self) -> list[_Run]:
        """Those of the last two seconds at one target: the newest, once it has lasted long enough to be judged."""
        by_target: defaultdict[int, list[_Run]] = defaultdict(list)
        for index, run in enumerate(self._runs):
            latest = _without_start(run, self._runs_ns - _LOAD_NS) if index == 0 else run
            by_target[run.sums[Key.TARGET_TICK_RATE]].append(latest)

        def wall_ns(runs: list[_Run]) -> int:
            return sum(run.sums[Key.FRAME_INTERVAL] for run in runs)

        newest = by_target[self._last_frame[Key.TARGET_TICK_RATE]]
        return newest if wall_ns(newest) >= _SHORTEST_LOAD_NS else max(by_target.values(), key=wall_ns)

    def _load(self) -> Load | None:
        runs = self._latest_runs()
        sums = merge(run.sums for run in runs)
        ticks, wall_ns, target_rate = sums[Key.TICKS], sums[Key.FRAME_INTERVAL] or 1, sums[Key.TARGET_TICK_RATE]
        if not ticks:
            return None
        began_ns = runs[0].ended_ns - runs[0].sums[Key.FRAME_INTERVAL]
        # A frame's work lies in the interval of the next, so a hold-up just before these frames took their time too.
        delays = [one for one in self._hold_ups if began_ns <= one.at_ns <= runs[-1].ended_ns]
        hold_ups = [one for one in delays if one.at_ns > began_ns and one.target_rate == target_rate]
        spikes = [one.figures for one in hold_ups if one.is_tick]
        spike_sums = merge(spikes if len(spikes) < ticks else [])
        usual_ticks = ticks - spike_sums[Key.TICKS]
        usual_ns = (sums[Key.TICK_DURATION] - spike_sums[Key.TICK_DURATION]) / usual_ticks
        parts_ns = (parts_of(sums) - parts_of(spike_sums)) or Counter({_WHOLE_TICK: 1})
        core_share_of_ns = usual_ns * target_rate / 1e9 / parts_ns.total()
        shares = {part: time_ns * core_share_of_ns for part, time_ns in parts_ns.items()}
        shares[ANALYZER] = sums["analyzerDuration"] / ticks * target_rate / 1e9
        for key, name in _OTHER_WORK.items():
            once_ns = max((one.duration_ns for one in hold_ups if one.where == name and not one.is_tick), default=0)
            # At least a second, so that the first frames' one-off work doesn't pass for steady load.
            shares[name] = shares.get(name, 0) + (sums[key] - once_ns) / max(wall_ns, 1e9)
        # Slowing for a player may have begun or ended meanwhile.
        expected_rate = min(run.sums[Key.PACED_TICK_RATE] for run in runs) if wall_ns >= _SHORTEST_LOAD_NS else 0
        worked_ns = max(sums[Key.FRAME_DURATION], sums[Key.TICK_DURATION]) + sums[Key.RECEIVE_DURATION]
        return Load(
            rate=ticks * 1e9 / wall_ns,
            target_rate=target_rate,
            paced_rate=sums[Key.PACED_TICK_RATE],
            expected_rate=expected_rate,
            tick_ms=sums[Key.TICK_DURATION] / ticks / 1e6,
            parts_ms={part: time_ns / ticks / 1e6 for part, time_ns in parts_of(sums).items()},
            usual_tick_ms=usual_ns / 1e6,
            core_shares=shares,
            dropped_share=sums[Key.CATCH_UP_DROPPED] / wall_ns,
            held_up_share=sum(one.duration_ns for one in delays) / wall_ns,
            late_share=1 - (sums[Key.FRAMES] * FRAME_NS + worked_ns + sums[Key.SUBSCRIBER_DURATION]) / wall_ns,
            is_shedding=bool(sums[Key.OVERLOADED]),
        )


def _without_start(run: _Run, excess_ns: int) -> _Run:
    """The run without as many of its first frames as fit in this time."""
    first = 0
    for position, figures in enumerate(run.rows):
        excess_ns -= figures[Key.FRAME_INTERVAL]
        if excess_ns < 0:
            break
        if figures[Key.FRAMES]:
            first = position + 1
    return _Run(merge(run.rows[first:]), (), run.ended_ns) if first else run
