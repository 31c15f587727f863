"""Turns entries and their periods into the figures that the page, the tables and captures show."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from tickwright_profiler.analyzer.callers import Caller, StackLine
from tickwright_profiler.analyzer.entries import Entry, Row
from tickwright_profiler.analyzer.history import Category, Periods, Statistics
from tickwright_profiler.analyzer.meters import Meter, SiteMeter
from tickwright_profiler.analyzer.recorder import OWN_COST, WAITED, Recorder
from tickwright_simulation.state.entities import Entities
from tickwright_simulation.state.tables import Table

SCAN_SHARE = 0.5
"""A call that visits this share of a table's used rows is a scan."""
MIN_SCAN_ROWS = 8

_SAMPLED_ROWS = 512
_NOTICEABLE_WAIT_SHARE = 0.15
_NOTICEABLE_WAIT_MS = 30
_TOO_MANY_PATHS = (
    "The timed functions call each other in too many ways to follow, so some inner calls count in their callers alone."
)


class RowFigures(msgspec.Struct):
    """Average, median, p99 and max are of the time in one period: a tick or a frame, as `category` says."""

    name: str
    mod: str
    calls: int
    total_ms: float
    average_ms: float
    max_ms: float
    median_ms: float
    p99_ms: float
    self_ms: float
    per_call_ms: float
    per_frame_ms: float
    share: float
    entry: str
    category: Category
    package: str
    function: str
    file: str
    line: int
    scans: dict[str, int]
    """Tables that it scans, with the rows that it visits in a call."""


class Culprit(msgspec.Struct):
    function: str
    mod: str
    share: float
    """Of a whole tick."""
    entry: str
    row: int
    label: str


class EntryFigures(msgspec.Struct):
    title: str
    category: Category
    periods: int
    average_ms: float
    unresolved: dict[str, str]


@dataclass(frozen=True)
class Reading:
    """What one entry holds at one moment. It no longer changes, so its figures can be worked out on any thread."""

    entry: Entry
    rows: list[Row]
    window: "Window"
    stacks: Mapping[int, list[StackLine]]

    @property
    def callers(self) -> list[Caller]:
        counted = (Caller(self.window.statistics.totals([slot]).calls, stack) for slot, stack in self.stacks.items())
        return sorted((caller for caller in counted if caller.calls), key=lambda caller: -caller.calls)

    def labels(self) -> list[str]:
        return labels_of([(row.name, row.origin.line) for row in self.rows])

    def summary(self) -> EntryFigures:
        entry, count = self.entry, self.window.statistics.count
        return EntryFigures(entry.title, entry.category, count, _ms(self._whole_ns(), count), entry.unresolved)

    def row_figures(self) -> list[tuple[Row, RowFigures]]:
        """The costliest first."""
        whole_ns = self._whole_ns()
        return sorted(((row, self._figures(row, whole_ns)) for row in self.rows), key=lambda pair: -pair[1].total_ms)

    def _whole_ns(self) -> float:
        entry, statistics = self.entry, self.window.statistics
        meters = [entry.whole] if entry.whole else [part.meter for row in self.rows for part in row.parts]
        whole_ns = statistics.totals([meter.slot for meter in meters]).total_ns
        # Rows that come from the record, such as "commands", don't tell which functions ran inside them.
        return min(whole_ns, self.window.tick_ns) if entry.category == "tick" else whole_ns

    def _figures(self, row: Row, whole_ns: float) -> RowFigures:
        statistics, origin = self.window.statistics, row.origin
        series = statistics.totals(row.slots)
        median_ns, p99_ns, max_ns = statistics.quantiles_ns(row.slots, (0.5, 0.99, 1))
        self_ns = statistics.totals([row.inner.slot]).self_ns if row.inner else series.self_ns
        average_ms = _ms(series.total_ns, statistics.count)
        return RowFigures(
            name=row.name,
            mod=origin.mod,
            calls=series.calls,
            total_ms=_ms(series.total_ns),
            average_ms=average_ms,
            max_ms=_ms(max_ns),
            median_ms=_ms(median_ns),
            p99_ms=_ms(p99_ns),
            self_ms=_ms(min(self_ns, series.total_ns)),
            per_call_ms=_ms(series.total_ns, series.calls),
            per_frame_ms=round(average_ms * self.window.per_frame, 6),
            share=round(min(1, series.total_ns / whole_ns), 6) if whole_ns else 0,
            entry=self.entry.title,
            category=self.entry.category,
            package=origin.package,
            function=origin.function,
            file=origin.file,
            line=origin.line,
            scans=self.window.scans(row.timed),
        )


class Window:
    """A run of periods, shared by the entries that cover the same one."""

    def __init__(self, periods: Periods, per_frame: float, used_rows: Mapping[str, int], tick: Meter) -> None:
        self.per_frame = per_frame
        self._tick = tick
        self._periods = periods
        self._used_rows = used_rows
        self._statistics: Statistics | None = None

    @property
    def statistics(self) -> Statistics:
        self._statistics = self._statistics or Statistics(self._periods)
        return self._statistics

    @property
    def tick_ns(self) -> int:
        return self.total_ns(self._tick)

    def total_ns(self, meter: Meter) -> int:
        return self.statistics.totals([meter.slot]).total_ns

    def average_ms(self, meter: Meter) -> float:
        return _ms(self.total_ns(meter), self.statistics.count)

    def scans(self, meters: Sequence[Meter]) -> dict[str, int]:
        scans, statistics = {}, self.statistics
        for table, used in self._used_rows.items():
            # A slot of visits holds rows where others hold time.
            slots = [(meter.slot, table) for meter in meters]
            if visited := statistics.totals(slots).total_ns:
                calls = statistics.calls([meter.slot for meter in meters])[statistics.times_ns(slots) > 0].sum()
                if (rows := visited / max(float(calls), 1)) >= max(MIN_SCAN_ROWS, SCAN_SHARE * used):
                    scans[table] = round(rows)
        return scans


@dataclass(frozen=True)
class Readings:
    """A viewer's entries at one moment; see `Reading`."""

    built_in: list[Reading]
    tabs: list[Reading]
    windows: Mapping[Category, Window]
    recorder: Recorder
    tree_is_full: bool

    def warning(self, window: Window) -> str:
        """Why a window's figures may mislead, if they may."""
        sentences = [_TOO_MANY_PATHS] if self.tree_is_full else []
        waited_ns, cost_ns = (window.total_ns(self.recorder.keys[key]) for key in (WAITED, OWN_COST))
        share = min(1, waited_ns / max(window.tick_ns + cost_ns, 1))
        if share >= _NOTICEABLE_WAIT_SHARE and _ms(waited_ns) >= _NOTICEABLE_WAIT_MS:
            sentences.append(
                f"The game wasn't running for {share:.0%} of its ticks' time: the machine was busy, or the rules "
                "waited. That lengthens averages, most of all in code that makes many timed calls; trust the medians."
            )
        return " ".join(sentences)

    def costliest(self) -> Culprit | None:
        """The function with the most self time in a tick: the first place to look."""
        culprits: dict[tuple[Meter, ...], Culprit] = {}
        for reading in (*self.built_in, *self.tabs):
            tick_ns = reading.window.tick_ns if reading.entry.category == "tick" else 0
            for row, label in zip(reading.rows, reading.labels(), strict=True) if tick_ns else ():
                self_ns = reading.window.statistics.totals([meter.slot for meter in row.timed]).self_ns
                if self_ns and row.function and not isinstance(row.meter, SiteMeter):
                    origin, share = row.origin, min(1, self_ns / tick_ns)
                    culprit = Culprit(origin.function, origin.mod, share, reading.entry.title, row.slot, label)
                    culprits.setdefault(tuple(row.timed), culprit)
        return max(culprits.values(), key=lambda culprit: culprit.share, default=None)

    def own_cost_ms(self, category: Category) -> float:
        """What the analyzer adds to an average period."""
        return self.windows[category].average_ms(self.recorder.keys[OWN_COST])


def labels_of(rows: Sequence[tuple[str, int]]) -> list[str]:
    """The rows' names, each with its line where they would otherwise be the same, as lambdas' are."""
    namesakes = Counter(name for name, _ in rows)
    return [f"{name}@{line}" if namesakes[name] > 1 and line else name for name, line in rows]


def used_rows(table: Table) -> int:
    """A table is longer than its contents, and its spare rows at the end are all alike."""
    if not len(table) or isinstance(table, Entities):
        return len(table)
    # A sample will do, since the game waits meanwhile.
    step = -(-len(table) // _SAMPLED_ROWS)
    differs = np.zeros(-(-len(table) // step), np.bool_)
    for column in table.columns:
        values = table.integers(column.name).reshape(len(table), -1)
        differs |= (values[::step] != values[-1]).any(axis=1)
    return int(differs.sum()) * step or len(table)


def _ms(time_ns: float, count: float = 1) -> float:
    return round(time_ns / count / 1e6, 6) if count else 0
