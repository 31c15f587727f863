"""Notes when each piece of a live game's work begins and ends, on any thread, for as long as a trace is taken."""

import gc
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from time import perf_counter_ns
from typing import Any, TypeAlias

from tickwright_profiler.stream.event import StatsEvent
from tickwright_profiler.tracing.trace_file import COUNTER, GAME_THREAD, Span
from tickwright_profiler.tracing.wrapping import Label, wrapped, wrapped_parts
from tickwright_proto.record import ProfilerConstants as Key
from tickwright_proto.record import ProfilerTickData
from tickwright_simulation.mods import CORE
from tickwright_simulation.stepper import Stepper

MAX_SPANS = 1_000_000
MAX_WAITING_SPANS = 100_000

TracePoint: TypeAlias = tuple[object, str, Label]
"""An object, the name of a method of it, and what to call that on the timeline."""


class Timeline:
    def __init__(self, stepper: Stepper) -> None:
        self.is_full = False
        """Once it is, no more spans are kept."""
        self._stepper = stepper
        self._spans: deque[Span] = deque()
        self._count = 0
        self._game_thread = threading.get_ident()
        self._collecting_since_ns = 0

    @contextmanager
    def recording(self, points: Iterable[TracePoint], records: StatsEvent) -> Iterator[None]:
        with ExitStack() as stack:
            stack.enter_context(wrapped_parts(self._stepper, self._time))
            for owner, method, label in ((self._stepper, "step", Label("tick", "tick")), *points):
                stack.enter_context(wrapped(owner, method, label, self._time))
            gc.callbacks.append(self._on_collection)
            stack.callback(gc.callbacks.remove, self._on_collection)
            records.subscribe(self._on_record)
            stack.callback(records.unsubscribe, self._on_record)
            yield

    def take(self, most: int) -> list[Span]:
        return [self._spans.popleft() for _ in range(min(most, len(self._spans)))]

    def _time(self, label: Label, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        started_ns = perf_counter_ns()
        try:
            return function(*arguments, **keywords)
        finally:
            ended_ns = perf_counter_ns()
            details: dict[str, str | int] | None = None if label.mod == CORE else {"mod": label.mod}
            if label.category == "tick":
                details = {"tick": self._stepper.simulation.state.tick}
            self._add(label.name, label.category, started_ns, ended_ns, details)

    def _on_collection(self, phase: str, details: dict[str, int]) -> None:
        if phase == "start":
            self._collecting_since_ns = perf_counter_ns()
        elif self._collecting_since_ns:
            self._add("garbage collection", "gc", self._collecting_since_ns, perf_counter_ns(), dict(details))

    def _on_record(self, record: ProfilerTickData) -> None:
        if (figures := record.tick_data)[Key.FRAMES]:
            now_ns = perf_counter_ns()
            sent, received = figures[Key.NUMBER_BYTES_SENT], figures[Key.NUMBER_BYTES_RECEIVED]
            self._add("traffic", COUNTER, now_ns, now_ns, {"bytes sent": sent, "bytes received": received})

    def _add(self, name: str, category: str, start_ns: int, end_ns: int, details: dict[str, str | int] | None) -> None:
        self.is_full |= self._count >= MAX_SPANS or len(self._spans) >= MAX_WAITING_SPANS
        if not self.is_full:
            self._count += 1
            thread = GAME_THREAD if threading.get_ident() == self._game_thread else threading.current_thread().name
            self._spans.append(Span(name, category, thread, start_ns, end_ns, details))
