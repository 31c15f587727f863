"""Follows every call that the parts of a tick make.

The profile function stops the clock while it runs. What remains is the interpreter's cost of reporting each event,
and on Python 3.11 of running each line in tracing mode. overhead.py removes that.
"""

import contextlib
import gc
import sys
from array import array
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from time import perf_counter_ns
from types import CodeType, FrameType, MethodDescriptorType
from typing import Any

from tickwright_profiler.tracing.run_clock import RunClock
from tickwright_profiler.tracing.wrapping import Label, replaced

MAX_DEPTH = 100
MAX_NODES = 50_000
"""Past either limit, a call's time counts as its caller's own."""
MAX_LOGGED_EVENTS = 1_000_000

_LONG_GAP_NS = 50_000
"""Only in a gap this long can the process have lost the CPU."""
_GARBAGE = Label("garbage collection", "gc")


class PartTimer:
    """An `Around` that only times each part."""

    def __init__(self, clock: RunClock) -> None:
        self.times_ns: dict[Label, int] = {}
        self._clock = clock

    def __call__(self, label: Label, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        waited_ns, started_ns = self._clock.waited_ns(), perf_counter_ns()
        result = function(*arguments, **keywords)
        took_ns = perf_counter_ns() - started_ns
        if took_ns > _LONG_GAP_NS:
            took_ns = max(took_ns - (self._clock.waited_ns() - waited_ns), _LONG_GAP_NS)
        self.times_ns[label] = self.times_ns.get(label, 0) + took_ns
        return result


@dataclass(slots=True, eq=False)
class Node:
    """One function, as reached by one chain of callers."""

    label: Label
    parent: "Node | None" = None
    code: CodeType | None = None
    depth: int = 0
    children: dict[Hashable, "Node"] = field(default_factory=dict)
    calls: int = 0
    traced_ns: int = 0
    """Its own time, with what remains of the overhead."""
    own_ns: float = 0
    """Its own time without the overhead."""
    events: int = 0
    tracer_ns: int = 0
    """What the profile function took around those events. It rises and falls with the machine's speed."""
    lines: int = 0

    def walk(self) -> Iterator["Node"]:
        """Callers come before their callees."""
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += node.children.values()


class Tracer:
    """An `Around` that builds the tree of calls under `root`, while `installed`.

    It allocates nothing that the garbage collector counts, except for a new node, so it causes no collections.
    """

    def __init__(self, clock: RunClock, *, counts_lines: bool = False) -> None:
        self.root = self._node = Node(Label("tick", "tick"))
        self.logged_nodes: list[Node] = []
        self.logged_ns = array("q")
        """With `logged_nodes`: in order, each stretch of time between two events, and whose it was."""
        self._clock = clock
        self._counts_lines = counts_lines
        self._nodes = self._hidden_depth = 0
        self._mark_ns = self._waited_ns = self._event_ns = self._tracer_ns = 0
        self._is_collecting = False
        self._collecting_since_ns = self._collected_ns = 0
        self._ignored = {id(Tracer.__call__.__code__), id(Tracer._on_collection.__code__)}
        self._kernel_call: CodeType | None = None

    @contextlib.contextmanager
    def installed(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            gc.callbacks.append(self._on_collection)
            stack.callback(gc.callbacks.remove, self._on_collection)
            if numba := sys.modules.get("numba.core.dispatcher"):
                for kind in _with_own_call(numba.Dispatcher):
                    stack.enter_context(replaced(kind, "__call__", self._reporting(kind.__call__)))
            yield

    def _reporting(self, call: Callable[..., Any]) -> Callable[..., Any]:
        """No profile function hears of a call of a kernel, so each goes through this Python function."""

        def call_kernel(kernel: Any, /, *arguments: Any, **keywords: Any) -> Any:
            return call(kernel, *arguments, **keywords)

        self._kernel_call = call_kernel.__code__
        return call_kernel

    def __call__(self, label: Label, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        self._node = self.root.children.get(label) or self._add(self.root, label, label)
        self._node.calls += 1
        self._hidden_depth = self._collected_ns = 0
        profile, trace = sys.getprofile(), sys.gettrace()
        self._waited_ns, self._mark_ns = self._clock.waited_ns(), perf_counter_ns()
        sys.settrace(self._on_line if self._counts_lines else None)
        sys.setprofile(self._on_event)
        try:
            return function(*arguments, **keywords)
        finally:
            sys.setprofile(profile)
            sys.settrace(trace)
            self._charge(perf_counter_ns())
            self._log(self.root, 0)

    def _on_event(self, frame: FrameType, event: str, argument: Any) -> None:
        now_ns = perf_counter_ns()
        code = frame.f_code
        if self._is_collecting or id(code) in self._ignored:
            return
        self._charge(now_ns)
        node = self._node
        if event != "call" and event != "c_call":
            if self._hidden_depth:
                self._hidden_depth -= 1
            elif node.depth > 1 and node.parent:
                self._node = node.parent
        elif self._hidden_depth or node.label.category == "kernel":
            self._hidden_depth += 1
        elif event == "c_call":
            self._enter(argument.__qualname__, "c", None, argument)
        elif code is self._kernel_call:
            code = frame.f_locals["kernel"].py_func.__code__
            self._enter(id(code), "kernel", code)
        else:
            self._enter(id(code), "python", code)
        self._mark_ns = perf_counter_ns()
        if self._mark_ns - now_ns > _LONG_GAP_NS:
            self._waited_ns, self._mark_ns = self._clock.waited_ns(), perf_counter_ns()

    def _enter(self, key: Hashable, category: str, code: CodeType | None, function: Any = None) -> None:
        parent = self._node
        if (node := parent.children.get(key)) is None:
            if parent.depth >= MAX_DEPTH or self._nodes >= MAX_NODES:
                self._hidden_depth += 1
                return
            node = self._add(parent, key, Label(code.co_qualname if code else _name_of(function), category), code)
        node.calls += 1
        self._node = node

    def _add(self, parent: Node, key: Hashable, label: Label, code: CodeType | None = None) -> Node:
        self._nodes += 1
        node = parent.children[key] = Node(label, parent, code, parent.depth + 1)
        return node

    def _charge(self, now_ns: int) -> None:
        """Give the time since the last event to the function that was running."""
        node, gap_ns = self._node, now_ns - self._mark_ns
        if gap_ns > _LONG_GAP_NS:
            waited_ns = self._clock.waited_ns()
            gap_ns, self._waited_ns = max(gap_ns - (waited_ns - self._waited_ns), 0), waited_ns
        if collected_ns := self._collected_ns:
            self._collected_ns, gap_ns = 0, max(gap_ns - collected_ns, 0)
            garbage = node.children.get(_GARBAGE) or self._add(node, _GARBAGE, _GARBAGE)
            garbage.calls += 1
            garbage.traced_ns += collected_ns
            self._log(node, 0)
            self._log(garbage, collected_ns)
        node.traced_ns += gap_ns
        # A call and its return cost differently, so each counts as the mean of two.
        tracer_ns = self._mark_ns - self._event_ns
        tracer_ns = tracer_ns if tracer_ns < _LONG_GAP_NS else self._tracer_ns
        node.tracer_ns += (tracer_ns + self._tracer_ns) // 2
        self._event_ns, self._tracer_ns = now_ns, tracer_ns
        node.events += 1
        self._log(node, gap_ns)

    def _log(self, node: Node, time_ns: int) -> None:
        if len(self.logged_nodes) < MAX_LOGGED_EVENTS:
            self.logged_nodes.append(node)
            self.logged_ns.append(time_ns)

    def _on_collection(self, phase: str, _details: object) -> None:
        if phase == "start":
            # First, or the reading of the clock would be traced as a call of the rules.
            self._is_collecting = True
            self._collecting_since_ns = self._clock.now_ns()
        elif self._is_collecting:
            self._collected_ns += self._clock.now_ns() - self._collecting_since_ns
            self._is_collecting = False

    def _on_line(self, _frame: FrameType, _event: str, _argument: object) -> Any:
        self._node.lines += 1
        return self._on_line


def _with_own_call(base: type) -> list[type]:
    kinds = [base]
    for kind in kinds:
        kinds += kind.__subclasses__()
    return [kind for kind in kinds if kind is base or type(vars(kind).get("__call__")) is MethodDescriptorType]


def _name_of(function: Any) -> str:
    module = getattr(function, "__module__", None)
    return f"{module}.{function.__qualname__}" if module and module != "builtins" else str(function.__qualname__)
