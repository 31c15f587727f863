"""A tick's calls as the page and the terminal show them, and what they say about a slow tick."""

import heapq
from collections.abc import Callable, Iterator
from typing import Annotated

import msgspec
from msgspec import Meta

from tickwright_profiler.analyzer.durations import duration
from tickwright_profiler.analyzer.spikes import FRAME_NS
from tickwright_profiler.tracing.trace_file import GAME_THREAD, Span
from tickwright_profiler.tracing.tracer import MAX_LOGGED_EVENTS, Node, Tracer
from tickwright_proto.text import printable
from tickwright_simulation.mods import CORE

MAX_CALLS = 3000
"""The longest are shown, and the rest of each caller's as one."""

_FRAME_MS = FRAME_NS / 1e6
_MAX_TEXT = 200
_MAX_SPANS = 100_000
_SAME_WITHIN = 2
"""Two times of a tick that differ by less than this factor tell the same story."""
_PRINTED_SHARE = 0.01
_PARTS = {"commands": "the tick's commands", "hash": "hashing the state", "unattributed": "making room for the tick"}


class Call(msgspec.Struct):
    """A function as reached by one chain of callers. Its times include all of its `calls`."""

    name: str
    kind: str
    """One of tick, system, part, python, c, kernel, gc and others."""
    mod: str
    total_ms: float
    self_ms: float
    calls: int
    source: str = ""
    children: list["Call"] = []
    """The longest first."""


class Played(msgspec.Struct):
    """What the record said of a tick when the game ran it."""

    duration_ms: Annotated[float, Meta(ge=0)]
    parts_ms: dict[str, float] = {}
    gc_ms: float = 0


def call_tree(root: Node, mod_of: Callable[[str], str]) -> Call:
    """`mod_of` names the mod that a file belongs to."""
    totals = _totals_ns(root)
    # Among equals the caller comes first, so whatever is shown has its caller shown.
    shown = set(heapq.nlargest(MAX_CALLS, root.walk(), totals.__getitem__))

    def convert(node: Node) -> Call:
        children = [convert(child) for child in node.children.values() if child in shown]
        children.sort(key=lambda child: -child.total_ms)
        if rest := [child for child in node.children.values() if child not in shown]:
            rest_ms, calls = sum(map(totals.__getitem__, rest)) / 1e6, sum(child.calls for child in rest)
            children.append(Call("shorter calls", "others", CORE, rest_ms, rest_ms, calls))
        name, mod, source = _describe(node, mod_of)
        return Call(
            name, node.label.category, mod, totals[node] / 1e6, node.own_ns / 1e6, node.calls or 1, source, children
        )

    return convert(root)


def spans_of(tracer: Tracer, mod_of: Callable[[str], str]) -> list[Span]:
    """The longest calls, each at its time in the tick. If the log ran out, a function's calls are merged."""
    is_whole = len(tracer.logged_nodes) < MAX_LOGGED_EVENTS
    calls = _logged_calls(tracer) if is_whole else _merged_calls(tracer.root, 0, _totals_ns(tracer.root))
    spans = []
    for node, start_ns, end_ns in heapq.nlargest(_MAX_SPANS, calls, lambda call: (call[2] - call[1], -call[0].depth)):
        name, mod, source = _describe(node, mod_of)
        details: dict[str, str | int] = {"mod": mod, "source": source} | ({} if is_whole else {"calls": node.calls})
        spans.append(Span(name, node.label.category, GAME_THREAD, int(start_ns), int(end_ns), details))
    return spans


def _logged_calls(tracer: Tracer) -> Iterator[tuple[Node, float, float]]:
    now_ns, stack = 0.0, [(tracer.root, 0.0)]
    for node, time_ns in zip(tracer.logged_nodes, tracer.logged_ns, strict=True):
        while stack[-1][0].depth > node.depth:
            yield (*stack.pop(), now_ns)
        if stack[-1][0] is not node:
            stack.append((node, now_ns))
        now_ns += time_ns * node.own_ns / (node.traced_ns or 1)
    yield tracer.root, 0, now_ns


def _merged_calls(node: Node, start_ns: float, totals: dict[Node, float]) -> Iterator[tuple[Node, float, float]]:
    yield node, start_ns, start_ns + totals[node]
    for child in node.children.values():
        yield from _merged_calls(child, start_ns, totals)
        start_ns += totals[child]


def _totals_ns(root: Node) -> dict[Node, float]:
    totals: dict[Node, float] = {}
    for node in reversed(list(root.walk())):
        totals[node] = node.own_ns + sum(map(totals.__getitem__, node.children.values()))
    return totals


def _describe(node: Node, mod_of: Callable[[str], str]) -> tuple[str, str, str]:
    """Its name, mod and source."""
    name, code = printable(node.label.name)[:_MAX_TEXT], node.code
    if code is None:
        return name, node.label.mod, ""
    return name, mod_of(code.co_filename), printable(f"{code.co_filename}:{code.co_firstlineno}")[-_MAX_TEXT:]


def slow_path(tree: Call) -> list[Call]:
    """From the longest part down to the deepest call that still holds half of it."""
    path = tree.children[:1]
    while path and (longest := next(iter(path[-1].children), None)) and 2 * longest.total_ms >= path[0].total_ms:
        if longest.kind == "others":
            break
        path.append(longest)
    return path


def where_time_went(tree: Call) -> str:
    if not (path := slow_path(tree)) or not tree.total_ms:
        return ""
    part, callee = path[0], path[-1]
    place = _PARTS[part.name] if part.kind == "part" else f"the system {_owned(part)}"
    went = f"{callee.total_ms / tree.total_ms:.0%} of the rerun went to"
    if callee is part:
        return f"{went} {place}."
    what = {"kernel": "the kernel ", "c": "the built-in "}.get(callee.kind, "") + _owned(callee)
    if callee.calls > 1:
        what += f" ({callee.calls:,} times)"
    # The nearest caller in a mod says more than one in a library that the mod uses.
    callers = path[-2:0:-1]
    if caller := next((call for call in callers if call.mod != CORE), next(iter(callers), None)):
        what += f", called from {_owned(caller)}"
    return f"{went} {what}, in {place}."


def judge(tree: Call, first_parts_ms: dict[str, float], played: Played | None) -> tuple[str, list[str]]:
    """Whose fault the tick was (rules, machine, garbage or nobody), and the sentences that say so."""
    rerun_ms, took = tree.total_ms, f"The rerun took {duration(tree.total_ms)}"
    against = f"{duration(rerun_ms)}, against {duration(played.duration_ms)} in the game" if played else ""
    if played is None:
        if rerun_ms >= _FRAME_MS:
            return "rules", [f"{took}, so the rules are at fault."]
        cause, text = "nobody", f"{took}, which is quick. If the game took much longer, the machine was at fault."
    elif _SAME_WITHIN * rerun_ms >= played.duration_ms:
        if played.duration_ms < _FRAME_MS / 4:
            return "nobody", [f"The rerun took {against}. That is too short to be felt."]
        return "rules", [f"The rerun was slow too: {against}. So the rules are at fault."]
    elif played.duration_ms < _FRAME_MS / 4:
        return "nobody", [f"The rerun was quick: {against}. Both are too short to be felt."]
    elif 2 * played.gc_ms >= played.duration_ms - rerun_ms:
        collecting = f"Garbage collection took {duration(played.gc_ms)} of that frame, so it was at fault"
        return "garbage", [f"The rerun was quicker: {against}. {collecting}, and not this tick's own work."]
    elif rerun_ms >= _FRAME_MS:
        cause, text = "rules", f"The rerun took {against}. The rules are slow here, and the machine made it worse."
    else:
        cause, text = "machine", f"The rerun was quick: {against}. So the machine was at fault, not the rules."
    sentences = [text]
    if played and 2 * played.parts_ms.get("commands", 0) >= played.duration_ms:
        sentences.append("The game spent that time on commands, though, and one that was refused isn't in the save.")
    slowest = max(first_parts_ms, key=first_parts_ms.__getitem__, default="")
    if sum(first_parts_ms.values()) >= max(_SAME_WITHIN * rerun_ms, played.duration_ms / 2 if played else _FRAME_MS):
        sentences.append(
            f"A warm-up run before it spent {duration(first_parts_ms[slowest])} in {printable(slowest)}. If the server "
            "ran that code for the first time then, a cost that comes once, such as an import, may be the cause."
        )
    return cause, sentences


def tree_lines(tree: Call) -> Iterator[str]:
    """For a terminal: the calls that take 1% of the tick or more."""

    def lines_of(call: Call, depth: int) -> Iterator[str]:
        marks = [call.kind] * (call.kind in ("c", "kernel")) + [f"mod {call.mod}"] * (call.mod != CORE)
        name = "  " * depth + call.name + "".join(f" [{mark}]" for mark in marks)
        share = call.total_ms / (tree.total_ms or 1)
        yield f"{share:>5.0%} {duration(call.total_ms):>9} {duration(call.self_ms):>9} {call.calls:>9,}  {name}"
        for child in call.children:
            if child.total_ms >= _PRINTED_SHARE * tree.total_ms:
                yield from lines_of(child, depth + 1)

    yield f"{'share':>5} {'total':>9} {'self':>9} {'calls':>9}"
    yield from lines_of(tree, 0)


def _owned(call: Call) -> str:
    return call.name if call.mod == CORE else f"{call.name} of the mod {call.mod}"
