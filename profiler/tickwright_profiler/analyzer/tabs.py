"""Makes the entry for a tab that a user opens, from its targets."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from typing import Any

from tickwright_profiler.analyzer.call_sites import CallSite
from tickwright_profiler.analyzer.callers import CallerLog
from tickwright_profiler.analyzer.entries import Entry, Row, RowMaker, merged, titled
from tickwright_profiler.analyzer.history import Category
from tickwright_profiler.analyzer.hooks import Hook, Hooks
from tickwright_profiler.analyzer.meters import Meter
from tickwright_profiler.analyzer.probes import SpanRow
from tickwright_profiler.analyzer.targets import (
    Mode,
    Names,
    Namesakes,
    Target,
    TargetError,
    Timeable,
    classes_in,
    functions_in,
    is_container,
    modules_under,
    subclasses_of,
    timeable,
)
from tickwright_simulation.simulation import Simulation

ITSELF = "(its own code)"


def rows_named(name: str, entries: Iterable[Entry], *, loosely: bool = False) -> list[tuple[Entry, Row]]:
    """The rows that show this name. Loosely, also by their function, one of their names, or their entry's title."""

    def names(entry: Entry, row: Row) -> list[str]:
        written = [row.name, row.origin.function] if loosely else [row.name]
        others = [entry.title, *row.name.split(", ")] if loosely else []
        return [*written, *(f"{each}@{row.origin.line}" for each in written), *others]

    return [(entry, row) for entry in entries for row in entry.rows() if name and name in names(entry, row)]


class TabMaker:
    """Fills one entry. Whatever it hooks stays hooked until `until` is closed. `shown` gives the viewer's entries."""

    def __init__(
        self,
        title: str,
        category: Category,
        simulation: Simulation,
        names: Names,
        hooks: Hooks,
        shown: Callable[[], list[Entry]],
        until: ExitStack,
    ) -> None:
        self.entry = Entry(title, category, self._current_rows)
        self._simulation = simulation
        self._names = names
        self._hooks = hooks
        self._shown = shown
        self._until = until
        self._maker = RowMaker(hooks, until)
        self._rows: list[Row] = []
        self._held_open: list[Hook] = []
        self._listed: list[Hook] = []
        self._awaited: set[str] = set()

    def add_target(self, target: Target) -> None:
        """Add a target's rows, or note why it has none."""
        try:
            mods = {mod.name for mod in self._simulation.mods}
            if target.mode == "mod" or (target.mode == "functions" and target.name in mods):
                self._add_mod(target.name)
            else:
                self._add_named(target)
        except TargetError as error:
            self.entry.unresolved[target.name] = str(error)
            if target.mode == "functions":
                self._awaited.add(target.name)

    def add(self, thing: Any, mode: Mode, name: str) -> None:
        if mode in ("inside", "callers"):
            self._add_single(thing, mode, name)
        elif mode == "hooks":
            self._add_mod_hooks(thing, name)
        elif mode == "functions":
            in_c = "is not a Python function. If it is written in C, inside=CALLER times the calls to it"
            self._add_functions([thing], f"{name} {'has no Python functions' if is_container(thing) else in_c}.", name)
        elif not issubclass(type(thing), type):
            raise TargetError(f"{name} is not a class.")
        elif mode == "subclasses":
            self._add_functions(subclasses_of(thing), f"{name} has no subclass with methods.")
        else:
            self._add_functions(classes_in(thing), f"{name} has no nested class with methods.")

    def adopt_spans(self, spans: Mapping[tuple[str, str], SpanRow]) -> None:
        """The rules' own rows are known only once they have run, so a name that matched nothing may match now."""
        if self._awaited:
            for (title, name), span in spans.items():
                for wanted in self._awaited & {name, titled(title)}:
                    self.entry.unresolved.pop(wanted, None)
                    self._rows.append(Row(name, span.meter, span.origin))
            self.finish()

    def finish(self) -> None:
        """Call this after adding targets, which may overlap."""
        self._rows = merged(self._rows)

    def meters(self) -> list[Meter]:
        opened = (meter for hook in self._held_open for meter in (hook.meter, *(site.meter for site in hook.sites)))
        return [*(meter for row in self._rows for meter in row.timed), *opened]

    def _add_named(self, target: Target) -> None:
        """A name in the code, or one that a row shows, such as a work giver's."""
        others = [entry for entry in self._shown() if entry is not self.entry]
        shown = rows_named(target.name, others)
        try:
            thing, name = self._names.find(target.name)
        except TargetError:
            if shown := shown or rows_named(target.name, others, loosely=True):
                return self._add_shown(shown, target)
            raise
        if target.mode != "functions":
            shown = [(entry, row) for entry, row in shown if row.function]
        if not shown or target.mode in ("subclasses", "nested"):
            return self.add(thing, target.mode, name)
        # The giver "inspect" is meant rather than Python's module, but the rules' own names keep their meaning too.
        if target.mode == "functions" and self._names.is_of_rules(name):
            functions = self._names.functions_in(thing, name)
            self._rows += (self._maker.timing(function, label) for function, label in functions.items())
            shown = [(entry, row) for entry, row in shown if row.function not in functions]
        return self._add_shown(shown, target)

    def _add_shown(self, shown: list[tuple[Entry, Row]], target: Target) -> None:
        parts = [(entry, part) for entry, row in shown for part in row.parts]
        if target.mode != "functions":
            functions = Namesakes(dict.fromkeys(part.function for _, part in parts if part.function))
            if not functions:
                raise TargetError(f"The row {target.name!r} has no Python function behind it.")
            return self.add(functions, target.mode, target.name)
        for entry, part in parts:
            if part.function and not part.is_own_code:
                self._rows.append(self._maker.timing(part.function, None if part.within else part.name))
            elif part.within:
                self._hold_open(part.within)
                self._rows.append(part)
            elif entry.category == "tick" or self.entry.category == "frame":
                self._rows.append(part)
            elif all(other.category == "frame" for other, _ in parts):
                raise TargetError(f"The row {part.name!r} is measured per frame, and this tab per tick.")
        return None

    def _add_mod(self, name: str) -> None:
        sources = {mod.name: mod.source for mod in self._simulation.mods}
        if name not in sources:
            raise TargetError(f"There is no mod named {name!r}; this game has {', '.join(sources) or 'none'}.")
        self._add_functions([*modules_under([sources[name]]).values()], f"The mod {name!r} has no functions.")
        # Core code that the mod put on a roster is the mod's too.
        timed = {part.function for row in self._rows for part in row.parts}
        added = (timeable(each) for roster in self._simulation.rosters for each in roster.functions.values())
        for function in dict.fromkeys(added):
            if function and function not in timed and self._hooks.origin_of(function).mod == name:
                self._rows.append(self._maker.timing(function))

    def _add_functions(self, things: list[Any], if_none: str, name: str = "") -> None:
        functions = [named for thing in things for named in self._names.functions_in(thing, name).items()]
        if not functions:
            raise TargetError(if_none)
        self._rows += (self._maker.timing(function, label) for function, label in functions)

    def _add_mod_hooks(self, thing: Any, name: str) -> None:
        lineage = thing.__mro__ if issubclass(type(thing), type) else [thing]
        functions = {function for holder in lineage for function in functions_in(holder, name)}
        hooks = [hook for hook in self._simulation.hooks if timeable(hook.target) in functions]
        if not hooks:
            raise TargetError(f"No mod has a hook on {name}.")
        hooked: list[Timeable] = [timeable(hook.target) for hook in hooks]
        self._rows += (*self._maker.mod_hooks(hooks), *map(self._maker.timing, hooked))

    def _add_single(self, thing: Any, mode: Mode, name: str) -> None:
        functions = thing if type(thing) is Namesakes else [None if is_container(thing) else timeable(thing)]
        for function in functions:
            if function is None:
                raise TargetError(f"{name} is not a single Python function.")
            if mode == "inside":
                hook = self._hold_open(function)
                self._listed.append(hook)
                self._rows.append(Row(ITSELF, hook.meter, hook.origin, function, within=function))
            else:
                log = self.entry.callers = self.entry.callers or CallerLog(self._hooks.origins)
                logs = self._hooks.hold(function, self._until, "callers").caller_logs
                if log not in logs:
                    logs.append(log)
                    self._until.callback(logs.remove, log)
                self._rows.append(self._maker.timing(function, name))

    def _hold_open(self, function: Timeable) -> Hook:
        self._held_open.append(self._hooks.hold(function, self._until, "inside"))
        return self._held_open[-1]

    def _current_rows(self) -> list[Row]:
        sites = merged(self._site_row(hook, site) for hook in self._listed for site in hook.sites if site.is_shown)
        return [*self._rows, *sites]

    def _site_row(self, hook: Hook, site: CallSite) -> Row:
        # Which function a site calls is known only once it has run.
        callee = timeable(site.callee)
        origin = self._hooks.origin_of(callee) if callee else hook.origin._replace(line=site.line)
        return Row(site.name, site.meter, origin, callee, within=hook.function)
