"""Closes each tick and frame of the served game: takes the call tree's figures and the record's, and files them."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from tickwright_profiler.analyzer.calibration import Calibration
from tickwright_profiler.analyzer.history import TICKING, Category, History, period_of
from tickwright_profiler.analyzer.meters import IN_TICK, MAX_NODES, CallTree, Meter, take
from tickwright_profiler.analyzer.origins import Origins
from tickwright_profiler.analyzer.probes import ProbeObserver
from tickwright_profiler.analyzer.scope import Scope
from tickwright_proto.record import TIME_PREFIX, Figures, KeyUnit, ProfilerTickData, declare_key
from tickwright_proto.record import ProfilerConstants as Key
from tickwright_simulation.mods import CORE
from tickwright_simulation.stepper import Stepper
from tickwright_simulation.tick_parts import tick_parts

WHOLE_FRAME = "wholeFrame"
FRAME_UNATTRIBUTED = "frameUnattributed"
WAITED = "waitedInTick"
OWN_COST = declare_key(
    "analyzerDuration", "The analyzer's cost in ticks, which their times leave out.", unit=KeyUnit.NANOSECONDS
)

_IN_FRAME = (Key.SEND_DURATION, Key.SAVE_DURATION)
_BETWEEN_FRAMES = (Key.RECEIVE_DURATION, Key.SUBSCRIBER_DURATION)


class Recorder(ProbeObserver):
    """The stepper's observer. `keys` has a meter for each record key and for the figures named above."""

    def __init__(self, stepper: Stepper, origins: Origins, held_up: Callable[[int], None]) -> None:
        super().__init__(CallTree(stepper.clock_ns), origins)
        self.keys: defaultdict[str, Meter] = defaultdict(Meter)
        self.mods = {mod: Meter(mod) for mod in (*(mod.name for mod in stepper.simulation.mods), CORE)}
        self.histories: list[dict[Category, History]] = []
        self.tick_rate = 0
        self._held_up = held_up
        self._stepper = stepper
        part_keys = (TIME_PREFIX + part for part in tick_parts(stepper.simulation))
        self._parts = [(key, self.keys[key].slot) for key in part_keys]
        self._frame_tabs = 0
        self._frame = Figures()
        self._ticks_of_frame: dict[int, tuple[int, int]] = {}
        self._tick_cost_ns = 0
        self._waited_ns = 0
        self._cost_before_frame_ns = 0
        self._frame_filing_ns = 0
        with self.own_work():
            self._calibration = Calibration(self.tree, origins)

    def scope(self, meters: Iterable[Meter], category: Category) -> Scope:
        return Scope(frozenset(meters), self.tree.nodes, category == "tick", self.mods, self.keys[Key.TICK_DURATION])

    @contextmanager
    def observing(self) -> Iterator[None]:
        """Follow the stepper, and have it time the records by the game's clock."""
        stepper, sink = self._stepper, self._stepper.simulation.probe_sink
        stepper.observe(self)
        stepper.clock_ns = sink.clock_ns = self.tree.game_clock_ns
        try:
            yield
        finally:
            stepper.clock_ns = sink.clock_ns = self.tree.clock_ns
            stepper.observe(None)

    @contextmanager
    def adding_up_ticks(self) -> Iterator[None]:
        """Have frames include what ran in their ticks, which only a tab per frame needs."""
        self._frame_tabs += 1
        try:
            yield
        finally:
            self._frame_tabs -= 1

    def gate(self, work: Callable[..., Any]) -> Callable[..., Any]:
        """Wrap a method of every stepper, so that the served game's calls count and any other's don't."""
        tree = self.tree
        # What the real clock gains on the thread's own is time in which the thread didn't run.
        running_ns = time.thread_time_ns if tree.clock_ns is time.perf_counter_ns else tree.clock_ns

        def gated(stepper: Stepper, *arguments: Any) -> Any:
            started_ns = tree.clock_ns()
            thread = tree.threads.current
            outside, cost_before_ns = thread.running, thread.cost_ns
            # The served stepper doesn't record while it redoes ticks to roll a command back.
            counts = stepper is self._stepper and stepper.recording
            thread.running = tree.node(outside, IN_TICK) if counts else tree.ignored
            if counts:
                TICKING.acquire()
            idle_ns = tree.clock_ns() - running_ns()
            tree.take_out(started_ns, "wrapper")
            try:
                return work(stepper, *arguments)
            finally:
                started_ns, thread.running = tree.clock_ns(), outside
                if counts:
                    self._waited_ns += started_ns - running_ns() - idle_ns
                    TICKING.release()
                    tree.take_out(started_ns, "clock")
                    self._tick_cost_ns += thread.cost_ns - cost_before_ns

        return gated

    def tick_finished(self, figures: Figures) -> None:
        thread = self.tree.threads.current
        started_ns, cost_before_ns = self.tree.clock_ns(), thread.cost_ns
        values = take(self.tree.in_ticks)
        for key, slot in self._parts:
            if time_ns := figures[key]:
                values += (slot, 1, time_ns)
        if self._frame_tabs:
            self._add_to_frame(values)
        self._calibration.keep_up(started_ns)
        cost_ns = figures[OWN_COST] = max(0, self._tick_cost_ns)
        values += (self.keys[Key.TICK_DURATION].slot, 1, figures[Key.TICK_DURATION])
        values += (self.keys[OWN_COST].slot, 1, cost_ns, self.keys[WAITED].slot, 1, self._waited_ns)
        self._waited_ns = 0
        self._file("tick", values)
        # The filing counts in the next tick's cost.
        self._tick_cost_ns = self.tree.clock_ns() - started_ns
        thread.cost_ns = cost_before_ns + self._tick_cost_ns

    def add(self, record: ProfilerTickData) -> None:
        """Subscribe this to the served game's records: the last of each frame closes it."""
        figures = record.tick_data
        self._frame[Key.TICK_DURATION] += figures[Key.TICK_DURATION]
        self._frame[OWN_COST] += figures[OWN_COST]
        if figures[Key.FRAMES]:
            with self._off_the_clock(self._note_frame_filing):
                self._frame_finished(figures)

    @contextmanager
    def own_work(self) -> Iterator[None]:
        """Report the time of the analyzer's work between frames, which no record holds."""
        with self._off_the_clock(self._held_up):
            yield

    def hook_released(self) -> None:
        """The nodes of functions that are no longer timed mustn't use up the room."""
        if len(self.tree.nodes) > MAX_NODES // 2:
            self.tree.start_over()
            for histories in self.histories:
                for history in histories.values():
                    history.scope = replace(history.scope, nodes=self.tree.nodes)

    @contextmanager
    def _off_the_clock(self, took: Callable[[int], None]) -> Iterator[None]:
        thread = self.tree.threads.current
        started_ns, cost_before_ns = self.tree.clock_ns(), thread.cost_ns
        try:
            yield
        finally:
            time_ns = self.tree.clock_ns() - started_ns
            thread.cost_ns = cost_before_ns + time_ns
            took(time_ns)

    def _note_frame_filing(self, time_ns: int) -> None:
        self._frame_filing_ns = time_ns

    def _add_to_frame(self, values: list[int]) -> None:
        sums = self._ticks_of_frame
        for slot, calls, time_ns in zip(values[::3], values[1::3], values[2::3], strict=True):
            calls_before, before_ns = sums.get(slot, (0, 0))
            sums[slot] = (calls_before + calls, before_ns + time_ns)

    def _frame_finished(self, figures: Mapping[str, int]) -> None:
        frame, self._frame = self._frame, Figures()
        self.tick_rate = figures[Key.TARGET_TICK_RATE] or self.tick_rate
        frame.update((key, figures[key]) for key in (*_IN_FRAME, *_BETWEEN_FRAMES, Key.GC_DURATION))
        # Filing the frame before was a subscriber's work.
        frame[Key.SUBSCRIBER_DURATION] = max(0, frame[Key.SUBSCRIBER_DURATION] - self._frame_filing_ns)
        named_ns = frame[Key.TICK_DURATION] + sum(frame[key] for key in _IN_FRAME)
        frame[FRAME_UNATTRIBUTED] = max(0, figures[Key.FRAME_DURATION] - named_ns - frame[OWN_COST])
        cost_ns = self.tree.threads.current.cost_ns
        frame[OWN_COST], self._cost_before_frame_ns = max(0, cost_ns - self._cost_before_frame_ns), cost_ns
        frame[WHOLE_FRAME] = named_ns + sum(frame[key] for key in (FRAME_UNATTRIBUTED, OWN_COST, *_BETWEEN_FRAMES))
        values = take(self.tree.outside_ticks)
        for slot, sums in self._ticks_of_frame.items():
            values += (slot, *sums)
        self._ticks_of_frame.clear()
        for key, time_ns in frame.items():
            if time_ns:
                values += (self.keys[key].slot, 1, time_ns)
        self._file("frame", values)

    def _file(self, category: Category, values: list[int]) -> None:
        period = period_of(values)
        for histories in self.histories:
            histories[category].add(period)
