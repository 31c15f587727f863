"""Prints captures in a terminal."""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import groupby

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from tickwright_profiler.analyzer.callers import Caller
from tickwright_profiler.analyzer.capture import Capture
from tickwright_profiler.analyzer.durations import duration
from tickwright_profiler.analyzer.report import RowFigures, labels_of
from tickwright_proto.text import printable

_PIPED_WIDTH = 200
_ROOMY_WIDTH = 125
_NOTICEABLE_CHANGE = 0.1
_FIGURES: dict[str, Callable[[RowFigures], str]] = {
    "share": lambda row: f"{row.share:.0%}",
    "average": lambda row: duration(row.average_ms),
    "median": lambda row: duration(row.median_ms),
    "p99": lambda row: duration(row.p99_ms),
    "max": lambda row: duration(row.max_ms),
    "calls": lambda row: f"{row.calls:,}",
    "a call": lambda row: duration(row.per_call_ms),
    "total": lambda row: duration(row.total_ms),
    "self": lambda row: duration(row.self_ms),
}
_ESSENTIAL = ("share", "average", "max", "calls")
_OF_ONE_TICK = ("share", "total", "self", "calls")
"""Its average, median, p99 and max would only repeat the total."""


def print_capture(capture: Capture, *, uncalled: bool = False) -> None:
    """Rows that were never called are left out, unless `uncalled`."""
    console = _console()
    shown = _FIGURES if console.width >= _ROOMY_WIDTH else _ESSENTIAL
    if capture.ticks == 1 and all(row.category == "tick" for row in capture.rows):
        shown = _OF_ONE_TICK
    table = _table(shown)
    for _, group in groupby((row for row in capture.rows if uncalled or row.calls), lambda row: row.entry):
        rows = list(group)
        table.add_row(_heading(rows[0]))
        for row, label in zip(rows, labels_of([(row.name, row.line) for row in rows]), strict=True):
            table.add_row(_name(row, label), _text(row.mod), *(_FIGURES[figure](row) for figure in shown))
        table.add_section()
    if table.rows:
        console.print(table)
    for title, callers in capture.callers.items():
        _print_callers(console, title, callers)
    ticks = f"{capture.ticks:,} tick{'s' * (capture.ticks != 1)}"
    console.print(f"{ticks}. The analyzer's own cost: {duration(capture.analyzer_ms)} a tick.")
    for words, style in ((capture.verdict, ""), (capture.warning, "yellow")):
        if words:
            console.print(_text(words, style), soft_wrap=True)


def print_comparison(before: Capture, after: Capture) -> None:
    """Rows match by entry, name and mod. Averages are compared, since the captures may differ in length."""
    pairs: dict[tuple[str, str], dict[tuple[str, str, int], list[RowFigures | None]]] = {}
    for side, capture in enumerate((before, after)):
        # Lambdas and closures can share a name. They match in the order of their lines, which edits seldom change.
        namesakes: Counter[tuple[str, ...]] = Counter()
        for row in capture.rows:
            pairs.setdefault((row.entry, row.category), {})
        for row in sorted(capture.rows, key=lambda row: (row.file, row.line)):
            namesakes[key := (row.entry, row.category, row.name, row.mod)] += 1
            pairs[key[:2]].setdefault((row.name, row.mod, namesakes[key]), [None, None])[side] = row
    console = _console()
    roomy = console.width >= _ROOMY_WIDTH
    table = _table(["A average", "B average", "difference", "change", *(["A max", "B max"] if roomy else [])])
    for entry in pairs.values():
        called = (pair for pair in entry.values() if any(side and side.calls for side in pair))
        for index, pair in enumerate(sorted(called, key=lambda pair: -abs(_difference_ms(pair)))):
            row = next(filter(None, reversed(pair)))
            if not index:
                table.add_row(_heading(row))
            averages = [duration(side.average_ms) if side else "-" for side in pair]
            maxima = [duration(side.max_ms) if side else "-" for side in pair if roomy]
            difference = ("-" if _difference_ms(pair) < 0 else "+") + duration(abs(_difference_ms(pair)))
            table.add_row(_name(row, row.name), _text(row.mod), *averages, difference, _change(pair), *maxima)
        table.add_section()
    console.print(table)
    for label, capture in (("A", before), ("B", after)):
        mods = ", ".join(capture.mods) or "none"
        console.print(
            _text(f"{label}: {capture.ticks:,} ticks of {capture.simulation} at {capture.taken}; mods: {mods}")
        )


def _difference_ms(pair: list[RowFigures | None]) -> float:
    before, after = (side.average_ms if side else 0 for side in pair)
    return after - before


def _change(pair: list[RowFigures | None]) -> Text:
    before, after = pair
    if not before or not after:
        return Text("new" if after else "gone")
    if not after.calls:
        return Text("not called")
    if not before.average_ms:
        return Text("new" if after.average_ms else "")
    change = _difference_ms(pair) / before.average_ms
    return Text(f"{change:+.0%}", "" if abs(change) < _NOTICEABLE_CHANGE else "red" if change > 0 else "green")


def _print_callers(console: Console, title: str, callers: list[Caller]) -> None:
    console.print(_text(title, "bold"))
    for caller in callers:
        console.print(f"  {caller.calls:,} calls from" + ("" if caller.stack else " other places"))
        for line in caller.stack:
            name = f"{line.package}:{line.function}".removeprefix(":")
            console.print(_text(f"    {name} ({line.mod}) {line.file}:{line.line}"), soft_wrap=True)


def _console() -> Console:
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = _PIPED_WIDTH
    return console


def _table(figures: Iterable[str]) -> Table:
    numbers = (Column(figure, justify="right", no_wrap=True) for figure in figures)
    return Table(Column("", overflow="fold"), Column("mod", overflow="fold"), *numbers, box=box.SIMPLE_HEAD)


def _heading(row: RowFigures) -> Text:
    return _text(f"{row.entry}, per {row.category}", "bold")


def _name(row: RowFigures, label: str) -> Text:
    name = _text(f"  {label}")
    for table, rows in row.scans.items():
        name.append(printable(f" [scans {table}: {rows:,} rows a call]"), "yellow")
    return name


def _text(words: str, style: str = "") -> Text:
    return Text(printable(words), style)
