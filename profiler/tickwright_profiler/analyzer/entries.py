"""An entry is a titled list of rows. These are the ones that every game has."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from tickwright_profiler.analyzer.callbacks import mod_callbacks
from tickwright_profiler.analyzer.callers import CallerLog
from tickwright_profiler.analyzer.history import Category
from tickwright_profiler.analyzer.hooks import Hooks
from tickwright_profiler.analyzer.meters import Meter, SiteMeter
from tickwright_profiler.analyzer.origins import Origin, Origins
from tickwright_profiler.analyzer.recorder import FRAME_UNATTRIBUTED, OWN_COST, WHOLE_FRAME, Recorder
from tickwright_profiler.analyzer.targets import Timeable, timeable, written_code
from tickwright_proto.record import TIME_PREFIX
from tickwright_proto.record import ProfilerConstants as Key
from tickwright_simulation.hooks import Hook as ModHook
from tickwright_simulation.simulation import Simulation
from tickwright_simulation.tick_parts import tick_parts

_FRAME_ROWS = {
    Key.TICK_DURATION: "ticks",
    Key.SEND_DURATION: "sending",
    Key.RECEIVE_DURATION: "receiving",
    Key.SAVE_DURATION: "copying state for saves and joins",
    Key.SUBSCRIBER_DURATION: "subscribers",
    FRAME_UNATTRIBUTED: "unattributed",
    Key.GC_DURATION: "garbage collection (inside the others)",
    OWN_COST: "the analyzer's own cost",
}


@dataclass(frozen=True)
class Row:
    name: str
    meter: Meter
    origin: Origin = field(default_factory=Origin)
    function: Timeable | None = None
    """What the user can go on into."""
    inner: Meter | None = None
    """The source of self time and visits, where `meter` is a record key, which knows neither."""
    within: Timeable | None = None
    """The function whose calls are timed to give this row, which is a call site's or that of its own code."""
    twins: tuple["Row", ...] = ()
    """Rows of other closures of the same code, which this one includes."""

    @property
    def is_own_code(self) -> bool:
        return self.within is not None and not isinstance(self.meter, SiteMeter)

    @property
    def slot(self) -> int:
        return self.meter.own_slot if self.is_own_code else self.meter.slot

    @property
    def parts(self) -> tuple["Row", ...]:
        return (self, *self.twins)

    @property
    def slots(self) -> list[int]:
        return [part.slot for part in self.parts]

    @property
    def timed(self) -> list[Meter]:
        """The meters that its calls go through."""
        return [part.inner or part.meter for part in self.parts]


def merged(rows: Iterable[Row]) -> list[Row]:
    """One row for the closures that were made from one `def` and have no names of their own."""
    groups: dict[object, dict[int, Row]] = {}
    for row in rows:
        for part in row.parts:
            written = part.within or part.function
            group = groups.setdefault((part.name, written_code(written) if written else part.slot), {})
            group.setdefault(part.slot, replace(part, twins=()) if part.twins else part)
    return [replace(first, twins=tuple(rest)) if rest else first for first, *rest in map(dict.values, groups.values())]


@dataclass
class Entry:
    title: str
    category: Category
    rows: Callable[[], list[Row]]
    whole: Meter | None = None
    """What shares are shares of; without it, the time in any of the rows, counted once."""
    unresolved: dict[str, str] = field(default_factory=dict)
    """Names that were left out, each with the reason."""
    callers: CallerLog | None = None


class FrameWork(NamedTuple):
    """A part of a server's frame: its record keys, and functions to time beside them."""

    keys: tuple[str, ...]
    functions: Mapping[str, Callable[..., Any]]


class RowMaker:
    """Hooks functions for as long as `until` is open, and gives their rows."""

    def __init__(self, hooks: Hooks, until: ExitStack) -> None:
        self._hooks = hooks
        self._until = until

    def timing(self, function: Timeable, name: str | None = None) -> Row:
        hook = self._hooks.hold(function, self._until)
        return Row(name or hook.origin.target, hook.meter, hook.origin, function)

    def named(self, functions: Iterable[tuple[str, Callable[..., Any]]]) -> list[Row]:
        """Names that share a function share a row, since its time can't be split between them."""
        names: dict[Timeable, list[str]] = {}
        for name, thing in functions:
            if function := timeable(thing):
                names.setdefault(function, []).append(name)
        return [self.timing(function, ", ".join(shared)) for function, shared in names.items()]

    def mod_hooks(self, hooks: Iterable[ModHook]) -> list[Row]:
        return self.named(
            (f"{_name(hook.function)} {'before' if hook.runs_before else 'after'} {_name(hook.target)}", hook.function)
            for hook in hooks
        )


def tick_entries(simulation: Simulation, origins: Origins, recorder: Recorder, maker: RowMaker) -> list[Entry]:
    keys = recorder.keys
    parts = []
    for name in tick_parts(simulation):
        key, system = TIME_PREFIX + name, timeable(simulation.systems.functions.get(name))
        timed = maker.timing(system) if system else None
        parts.append(Row(name, keys[key], timed.origin, system, timed.meter) if timed else Row(name, keys[key]))
    sources = {mod.name: Origin(mod.name, mod.package, file=str(mod.source)) for mod in simulation.mods}
    mods = [Row(name, meter, sources.get(name, Origin())) for name, meter in recorder.mods.items()]
    entries = [Entry("Tick", "tick", parts.copy, keys[Key.TICK_DURATION])]
    if simulation.mods:
        entries.append(Entry("Mods", "tick", mods.copy, keys[Key.TICK_DURATION]))
    groups = {roster.title: roster.functions for roster in simulation.rosters[1:]}
    for title, functions in {**groups, **simulation.profile_entries()}.items():
        entries.append(Entry(titled(title), "tick", maker.named(functions.items()).copy))
    entries.append(Entry("Mods' hooks", "tick", maker.mod_hooks(simulation.hooks).copy))
    if simulation.mods:
        shown = {row.function for entry in entries for row in entry.rows()}
        others = [maker.timing(function) for function in mod_callbacks(simulation, origins) if function not in shown]
        entries.append(Entry("Mods' callbacks", "tick", merged(others).copy))
    return [entry for entry in entries if entry.rows()]


def with_spans(entries: list[Entry], recorder: Recorder) -> list[Entry]:
    """Add the rows that the rules have timed with `probe.span` so far, each to the entry that it names."""
    spans: dict[str, list[Row]] = {}
    for (title, name), span in recorder.spans.items():
        spans.setdefault(titled(title), []).append(Row(name, span.meter, span.origin))
    extended = [
        Entry(entry.title, entry.category, (entry.rows() + spans.pop(entry.title, [])).copy, entry.whole)
        for entry in entries
    ]
    extended += (Entry(title, "tick", rows.copy) for title, rows in spans.items())
    return sorted(extended, key=lambda entry: entry.category != "tick")


def frame_entries(work: Mapping[str, FrameWork], recorder: Recorder, maker: RowMaker) -> list[Entry]:
    rows = {key: Row(name, recorder.keys[key]) for key, name in _FRAME_ROWS.items()}
    entries = [Entry("Frame", "frame", [*rows.values()].copy, recorder.keys[WHOLE_FRAME])]
    for title, (keys, functions) in work.items():
        entries.append(Entry(title, "frame", [*map(rows.__getitem__, keys), *maker.named(functions.items())].copy))
    return entries


def titled(text: str) -> str:
    return text[:1].upper() + text[1:]


def _name(function: object) -> str:
    return str(getattr(function, "__name__", type(function).__name__))
