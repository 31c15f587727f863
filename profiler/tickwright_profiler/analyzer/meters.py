"""Where timed calls add up their time: a tree with a node for each meter under each list of timed callers.

The tree is shared, and says nothing about self time. Each viewer works that out from the meters that it looks at.

Times are read from the game's clock, which is the real one less `ThreadState.cost_ns`. So it stands still while the
analyzer works, and no function is charged for being timed.
"""

import itertools
import threading
from collections import defaultdict, deque
from collections.abc import Callable
from typing import Literal, TypeAlias

from tickwright_simulation.mods import CORE

MAX_NODES = 20_000

Instrument: TypeAlias = Literal[
    "call", "unpacking call", "generator", "resume", "site", "unpacking site", "loop", "step", "span", "visit",
    "wrapper", "clock",
]  # fmt: skip

_slots = itertools.count()


class Meter:
    """One thing that is measured. Its `slot` stands for it in the statistics."""

    __slots__ = ("mod", "own_slot", "slot")

    def __init__(self, mod: str = CORE) -> None:
        self.slot = next(_slots)
        self.mod = mod
        self.own_slot = next(_slots)
        """For a function, stands for its time outside its call sites."""


class SiteMeter(Meter):
    """Of a call site in the function that `owner` times."""

    __slots__ = ("owner",)

    def __init__(self, owner: Meter) -> None:
        super().__init__(owner.mod)
        self.owner = owner


class SpanMeter(Meter):
    """Of a block that the rules time themselves, which every viewer sees."""

    __slots__ = ()


class CountMeter(Meter):
    """Counts events rather than timing calls. If they are visits to a table, its nodes hold rows in place of time."""

    __slots__ = ("table",)

    def __init__(self, table: str | None = None) -> None:
        super().__init__()
        self.table = table


IN_TICK = Meter()
"""Among a node's callers, marks where the served game's tick or command begins."""


class Overhead:
    """The part of an instrument's cost that it can't see on the clock: inside the call that it times, and around it."""

    __slots__ = ("inner_ns", "outer_ns")

    def __init__(self) -> None:
        self.inner_ns = 0
        self.outer_ns = 0


class Node:
    """The calls of one meter under the same callers, since they were last taken."""

    __slots__ = ("callers", "calls", "inner", "is_listed", "listing", "meter", "path", "slot", "time_ns")

    def __init__(self, meter: Meter, callers: tuple[Meter, ...], listing: deque["Node"]) -> None:
        self.slot = next(_slots)
        self.meter = meter
        self.callers = callers
        """The outermost first. Each is there once, at its latest call, so recursion doesn't deepen the tree."""
        self.path = (*(caller for caller in callers if caller is not meter), meter)
        self.inner: dict[Meter, Node] = {}
        self.calls = 0
        self.time_ns = 0
        self.listing = listing
        """Where it is listed once it has something to take."""
        self.is_listed = False

    def add(self, calls: int, time_ns: int) -> None:
        self.calls += calls
        self.time_ns += time_ns
        if not self.is_listed:
            self.is_listed = True
            self.listing.append(self)


class ThreadState:
    __slots__ = ("cost_ns", "running", "told_ns")

    def __init__(self, root: Node) -> None:
        self.running = root
        self.cost_ns = 0
        """All the time that the analyzer has taken on this thread."""
        self.told_ns = 0


class _Threads(threading.local):
    def __init__(self, root: Node) -> None:
        self.current = ThreadState(root)


class CallTree:
    def __init__(self, clock_ns: Callable[[], int]) -> None:
        self.clock_ns = clock_ns
        self.overheads: defaultdict[Instrument, Overhead] = defaultdict(Overhead)
        self.in_ticks: deque[Node] = deque()
        self.outside_ticks: deque[Node] = deque()
        self.nodes: dict[int, Node] = {}
        self.is_full = False
        """Whether calls have gone untimed for want of nodes."""
        self.ignored = Node(Meter(), (), deque(maxlen=0))
        """Takes the calls that don't count, such as another simulation's, and all that they call."""
        self._root = Node(Meter(), (), self.outside_ticks)
        self._root.path = ()
        self._inner_by_path: dict[tuple[Meter, ...], dict[Meter, Node]] = {}
        self.threads = _Threads(self._root)
        self._clock_overhead = self.overheads["clock"]

    def node(self, parent: Node, meter: Meter) -> Node:
        return parent.inner.get(meter) or self.grow(parent, meter)

    def grow(self, parent: Node, meter: Meter) -> Node:
        if parent is self.ignored:
            return parent
        if len(self.nodes) >= MAX_NODES and len(parent.path) > 1:
            self.is_full = True
            return self.ignored
        node = Node(meter, parent.path, self.in_ticks if IN_TICK in parent.path else self.outside_ticks)
        node.inner = self._inner_by_path.setdefault(node.path, node.inner)
        self.nodes[node.slot] = node
        return parent.inner.setdefault(meter, node)

    def start_over(self) -> None:
        """Grow the nodes anew. Whoever needs the old ones to read old periods has kept `nodes`."""
        for inner in (self._root.inner, *self._inner_by_path.copy().values()):
            inner.clear()
        self._inner_by_path, self.nodes, self.is_full = {}, {}, False

    def take_out(self, started_ns: int, instrument: Instrument) -> None:
        """Keep an instrument's work, from a reading of the real clock until now, off the game's clock."""
        thread = self.threads.current
        cost_ns = thread.cost_ns + self.overheads[instrument].outer_ns - started_ns
        thread.cost_ns = cost_ns + self.clock_ns()

    def game_clock_ns(self) -> int:
        """For the stepper, so that the records leave the analyzer out too. It never goes back."""
        thread = self.threads.current
        thread.cost_ns += self._clock_overhead.outer_ns
        if (now_ns := self.clock_ns() - thread.cost_ns) > thread.told_ns:
            thread.told_ns = now_ns
        return thread.told_ns


def take(listing: deque[Node]) -> list[int]:
    """Clear the listed nodes, and give slot, calls and time of one after another."""
    values: list[int] = []
    for _ in range(len(listing)):
        node = listing.popleft()
        # No call comes between these lines, so no other thread adds to the node meanwhile.
        values += (node.slot, node.calls, node.time_ns)
        node.calls = node.time_ns = 0
        node.is_listed = False
    return values


class Span:
    """Times a block once. A trampoline does the same in line, where every nanosecond counts."""

    __slots__ = ("_calls", "_meter", "_node", "_overhead", "_parent", "_started_ns", "_thread", "_tree")

    def __init__(self, tree: CallTree, meter: Meter, overhead: Overhead, calls: int = 1) -> None:
        self._tree = tree
        self._meter = meter
        self._overhead = overhead
        self._calls = calls

    def __enter__(self) -> None:
        tree = self._tree
        now_ns = tree.clock_ns()
        thread = self._thread = tree.threads.current
        started_ns = self._started_ns = now_ns - thread.cost_ns - self._overhead.outer_ns
        self._parent = thread.running
        self._node = thread.running = tree.node(thread.running, self._meter)
        thread.cost_ns = tree.clock_ns() - started_ns

    def __exit__(self, *exception: object) -> None:
        clock_ns, thread = self._tree.clock_ns, self._thread
        ended_ns = clock_ns() - thread.cost_ns - self._overhead.inner_ns
        thread.running = self._parent
        self._node.add(self._calls, ended_ns - self._started_ns)
        thread.cost_ns = clock_ns() - ended_ns
