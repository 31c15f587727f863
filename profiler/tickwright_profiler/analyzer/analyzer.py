"""The analyzer of one game. It costs nothing until someone looks, and nothing again after the last one leaves."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from typing import get_args

from tickwright_profiler.analyzer.entries import (
    Entry,
    FrameWork,
    Row,
    RowMaker,
    frame_entries,
    tick_entries,
    with_spans,
)
from tickwright_profiler.analyzer.history import WINDOW_PERIODS, Category, History, Periods
from tickwright_profiler.analyzer.hooks import Hooks
from tickwright_profiler.analyzer.origins import Origins
from tickwright_profiler.analyzer.recorder import Recorder
from tickwright_profiler.analyzer.report import Reading, Readings, Window, used_rows
from tickwright_profiler.analyzer.scope import Scope
from tickwright_profiler.analyzer.tabs import TabMaker, rows_named
from tickwright_profiler.analyzer.tabs_file import MAX_TABS, Tab
from tickwright_profiler.analyzer.targets import Mode, Names, Namesakes, Target, TargetError, functions_in
from tickwright_profiler.stream.event import StatsEvent
from tickwright_proto.errors import TickwrightError
from tickwright_proto.pacing import FRAMES_PER_SECOND
from tickwright_proto.record import ProfilerConstants as Key
from tickwright_simulation.stepper import Stepper

PER_FRAME = " per frame"
"""Ends the title of a tab that was opened per frame, so that a title says all that is needed to open it again."""

# Hooks belong to the process, as functions do.
_in_use = threading.Lock()


class Analyzer:
    """Without `records` there are no frames, and so only the entries per tick.

    `held_up` is told the nanoseconds of each piece of the analyzer's work between ticks.
    """

    def __init__(
        self,
        stepper: Stepper,
        records: StatsEvent | None = None,
        frame_work: Mapping[str, FrameWork] | None = None,
        held_up: Callable[[int], None] = lambda time_ns: None,
    ) -> None:
        self._held_up = held_up
        self._stepper = stepper
        self._records = records
        self._frame_work = frame_work or {}
        self._attachment: Attachment | None = None

    @property
    def hook_count(self) -> int:
        return len(self._attachment.hooks) if self._attachment else 0

    @contextmanager
    def viewer(self, max_periods: int | None = WINDOW_PERIODS) -> Iterator["Viewer"]:
        """Look at the game for as long as the block lasts. Call it, and the viewer, between ticks."""
        attachment = self._attachment or Attachment(self._stepper, self._records, self._frame_work, self._held_up)
        self._attachment = attachment
        viewer = Viewer(attachment, max_periods)
        try:
            yield viewer
        finally:
            viewer.leave()
            if not attachment.recorder.histories:
                self._attachment = None
                with attachment.recorder.own_work():
                    attachment.detach()


class Attachment:
    """What all viewers share: the hooks, the recorder and the built-in entries."""

    def __init__(
        self,
        stepper: Stepper,
        records: StatsEvent | None,
        frame_work: Mapping[str, FrameWork],
        held_up: Callable[[int], None],
    ) -> None:
        if not _in_use.acquire(blocking=False):
            raise TickwrightError("The analyzer is attached to another game in this process.")
        with ExitStack() as until:
            until.callback(_in_use.release)
            simulation = self.simulation = stepper.simulation
            self.origins = Origins(simulation)
            self.names = Names(simulation)
            recorder = self.recorder = Recorder(stepper, self.origins, held_up)
            self.hooks = Hooks(recorder.tree, self.origins, recorder.hook_released)
            with recorder.own_work():
                for work in (Stepper.step, Stepper.submit):
                    self.hooks.hold(work, until, "gate", recorder.gate)
                maker = RowMaker(self.hooks, until)
                self.entries = tick_entries(simulation, self.origins, recorder, maker)
                if records is not None:
                    self.entries += frame_entries(frame_work, recorder, maker)
                    records.subscribe(recorder.add)
                    until.callback(records.unsubscribe, recorder.add)
            until.enter_context(recorder.observing())
            self.detach = until.pop_all().close


@dataclass
class _OpenTab:
    maker: TabMaker
    opened_at: int
    hooked: ExitStack
    about: tuple[Namesakes, Mode, Category] | None = None

    @property
    def entry(self) -> Entry:
        return self.maker.entry


class Viewer:
    """One page or capture, with tabs and periods of its own."""

    def __init__(self, attachment: Attachment, max_periods: int | None) -> None:
        self.attachment = attachment
        self._tabs: dict[str, _OpenTab] = {}
        self._histories: dict[Category, History] = {
            category: History(max_periods, self._scope(category)) for category in get_args(Category)
        }
        attachment.recorder.histories.append(self._histories)

    def open(self, tab: Tab, category: Category = "tick") -> Entry:
        """Add a tab. What doesn't resolve is in the entry's `unresolved`, and the rest is timed."""
        return list(self.opening(tab, category))[-1]

    def opening(self, tab: Tab, category: Category) -> Iterator[Entry]:
        """`open`, a target at a time, so that the game can go on between them."""
        opened = self._new_tab(tab.title, self._category_for(tab.targets, category))
        opened.entry.unresolved.update(tab.problems)
        for target in tab.targets:
            yield opened.entry
            with self.attachment.recorder.own_work():
                opened.maker.add_target(target)
        yield self._start(opened)

    def open_typed(self, text: str, category: Category = "tick") -> Entry:
        """Add a tab for a target or for a title that an earlier tab had, or find the entry that has this title."""
        tab, category = tab_of(text, category)
        if entry := self._entry(tab.title):
            return entry
        entry = self.open(tab, category)
        if not entry.rows():
            self.close(entry.title)
            raise TargetError(" ".join(entry.unresolved.values()))
        return entry

    def open_row(self, entry_title: str, slot: int, mode: Mode) -> Entry:
        """Add a tab about a row's function, which needs no name that could be looked up, or find the open one."""
        entry = self._entry(entry_title)
        row = next((row for row in entry.rows() if row.slot == slot), None) if entry else None
        if not entry or not row or not row.function:
            raise TargetError("That row has no Python function behind it.")
        functions = Namesakes(dict.fromkeys(part.function for part in row.parts if part.function))
        about = (functions, mode, entry.category)
        with self.attachment.recorder.own_work():
            name = self._name_for(row, functions)
        title = _title_of(Target(name, mode), entry.category)
        for tab in self._tabs.values():
            if tab.about == about or (tab.about is None and tab.entry.title == title):
                return tab.entry
        opened = self._new_tab(title, entry.category)
        opened.about = about
        try:
            with self.attachment.recorder.own_work():
                opened.maker.add(functions, mode, name)
        except TargetError:
            self.close(opened.entry.title)
            raise
        return self._start(opened)

    def close(self, title: str) -> None:
        if tab := self._tabs.pop(title, None):
            with self.attachment.recorder.own_work():
                tab.hooked.close()
                self._renew_scopes()

    def restart(self) -> None:
        """Forget the periods so far."""
        for history in self._histories.values():
            history.clear()
        for tab in self._tabs.values():
            if tab.entry.callers:
                tab.entry.callers.restart()

    def leave(self) -> None:
        for title in list(self._tabs):
            self.close(title)
        self.attachment.recorder.histories.remove(self._histories)

    def read(self, held: Readings | None = None) -> Readings:
        """Take what is there now. This is quick; the statistics are worked out when the result is used.

        With `held`, only the list of tabs is of now: the figures stay, and a tab that was opened since has none.
        """
        recorder, state = self.attachment.recorder, self.attachment.simulation.state
        used = {table: used_rows(state[table]) for table in list(recorder.visited_tables) if table in state}
        windows: dict[tuple[Category, int], Window] = {}

        def window(category: Category, opened_at: int = 0) -> Window:
            periods = Periods() if held else self._histories[category].since(opened_at)
            ticks_per_frame = (recorder.tick_rate or FRAMES_PER_SECOND) / FRAMES_PER_SECOND
            # Frames without a tick are filed with the next that has one.
            per_frame = ticks_per_frame if category == "tick" else min(ticks_per_frame, 1)
            made = Window(periods, per_frame, used, recorder.keys[Key.TICK_DURATION])
            return windows.setdefault((category, len(periods.values)), made)

        def reading(entry: Entry, of: Window) -> Reading:
            return Reading(entry, entry.rows(), of, entry.callers.stacks.copy() if entry.callers else {})

        for tab in self._tabs.values():
            tab.maker.adopt_spans(recorder.spans)
        tabs = [reading(tab.entry, window(tab.entry.category, tab.opened_at)) for tab in self._tabs.values()]
        if held:
            return replace(held, tabs=[next((old for old in held.tabs if old.entry is new.entry), new) for new in tabs])
        whole = {category: window(category) for category in self._histories}
        built_in = [reading(entry, whole[entry.category]) for entry in with_spans(self.attachment.entries, recorder)]
        return Readings(built_in, tabs, whole, recorder, recorder.tree.is_full)

    def _entry(self, title: str) -> Entry | None:
        return next((entry for entry in self._entries() if entry.title == title), None)

    def _entries(self) -> list[Entry]:
        built_in = with_spans(self.attachment.entries, self.attachment.recorder)
        return [*built_in, *(tab.entry for tab in self._tabs.values())]

    def _new_tab(self, title: str, category: Category) -> _OpenTab:
        if len(self._tabs) >= MAX_TABS:
            raise TargetError(f"At most {MAX_TABS} tabs can be open at once.")
        attachment, hooked = self.attachment, ExitStack()
        taken = {entry.title for entry in self._entries()}
        titles = (title if number == 1 else f"{title} ({number})" for number in range(1, len(taken) + 2))
        title = next(free for free in titles if free not in taken)
        simulation, names, hooks = attachment.simulation, attachment.names, attachment.hooks
        maker = TabMaker(title, category, simulation, names, hooks, self._entries, hooked)
        self._tabs[title] = _OpenTab(maker, self._histories[category].added, hooked)
        return self._tabs[title]

    def _start(self, tab: _OpenTab) -> Entry:
        """A tab's periods begin once all its rows are timed."""
        tab.maker.finish()
        tab.opened_at = self._histories[tab.entry.category].added
        self._renew_scopes()
        if tab.entry.category == "frame":
            tab.hooked.enter_context(self.attachment.recorder.adding_up_ticks())
        return tab.entry

    def _category_for(self, targets: list[Target], asked: Category) -> Category:
        """Rows such as "sending" exist only per frame, so a tab of nothing else is per frame too."""
        entries = with_spans(self.attachment.entries, self.attachment.recorder)
        for target in targets:
            shown = rows_named(target.name, entries) or rows_named(target.name, entries, loosely=True)
            if {entry.category for entry, _ in shown} != {"frame"}:
                return asked
        return "frame" if targets else asked

    def _name_for(self, row: Row, functions: Namesakes) -> str:
        """A name that leads to just these functions, also after a restart of the server."""
        origin = row.origin
        for name in (origin.target, f"{origin.target}@{origin.line}"):
            with suppress(TargetError):
                if set(functions_in(*self.attachment.names.find(name))) == set(functions):
                    return name
        return origin.target if row.within else row.name

    def _scope(self, category: Category) -> Scope:
        built_in = (meter for entry in self.attachment.entries for row in entry.rows() for meter in row.timed)
        in_tabs = (meter for tab in self._tabs.values() for meter in tab.maker.meters())
        return self.attachment.recorder.scope((*built_in, *in_tabs), category)

    def _renew_scopes(self) -> None:
        for category, history in self._histories.items():
            history.scope = self._scope(category)


def tab_of(text: str, category: Category = "tick") -> tuple[Tab, Category]:
    """The tab that a target asks for, or the title of a tab that was opened for one."""
    typed = text.strip()
    target = Target.parse(typed.removesuffix(PER_FRAME))
    category = "frame" if typed.endswith(PER_FRAME) else category
    return Tab(_title_of(target, category), [target]), category


def _title_of(target: Target, category: Category) -> str:
    return str(target) + (PER_FRAME if category == "frame" else "")
