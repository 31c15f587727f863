"""What the page and `tickwright profile` exchange with the server on the socket /analyzer, as JSON."""

from itertools import chain
from typing import Annotated, TypeAlias

import msgspec
from msgspec import Meta

from tickwright_profiler.analyzer.callers import Caller
from tickwright_profiler.analyzer.capture import Capture
from tickwright_profiler.analyzer.history import Category
from tickwright_profiler.analyzer.report import Culprit, EntryFigures, Readings, RowFigures, labels_of
from tickwright_profiler.analyzer.tabs_file import MAX_NAMES, MAX_TABS, Tab
from tickwright_profiler.analyzer.targets import Mode, TargetError

MAX_REFRESH_HZ = 20
MAX_CAPTURE_SECONDS = 600


class Message(msgspec.Struct, tag_field="type", tag=str.lower):
    pass


class Attach(Message):
    token: str
    tabs: Annotated[list[str], Meta(max_length=MAX_TABS)] = []
    """The titles of tabs that an earlier connection had opened, to open again."""
    closed: Annotated[list[str], Meta(max_length=MAX_TABS)] = []
    """The titles of mods' tabs to leave closed."""


class Detach(Message):
    pass


class Open(Message):
    target: str
    category: Category = "tick"


class Drill(Message):
    entry: str
    row: int
    mode: Mode


class Close(Message):
    entry: str


class Restart(Message):
    pass


class Look(Message):
    """What the page shows, which is all that is worked out for it."""

    entry: str = "Tick"
    row: int | None = None
    refresh_hz: Annotated[float, Meta(ge=0.1, le=MAX_REFRESH_HZ)] = 5
    label: str | None = None
    """Chooses the row if `row` doesn't, since a row's number lasts only as long as the connection."""
    frozen: bool = False
    """Holds the figures of the last report, for every entry and row."""


class Complete(Message):
    text: str


class Record(Message):
    """Asks for a capture: of these tabs, or of the built-in entries and the mods' tabs if there are none."""

    token: str
    seconds: Annotated[float, Meta(gt=0, le=MAX_CAPTURE_SECONDS)]
    tabs: list[Tab]
    category: Category

    def __post_init__(self) -> None:
        if sum(len(tab.targets) for tab in self.tabs) > MAX_NAMES:
            raise TargetError(f"A capture can take at most {MAX_NAMES} names.")


Request: TypeAlias = Attach | Detach | Open | Drill | Close | Restart | Look | Complete | Record


class Attached(Message):
    mod_tabs: list[str] = []
    """The titles of the tabs in the mods' files, open or not."""


class Refused(Message):
    """The token was wrong, or the analyzer can't attach just now."""

    text: str


class Starting(Message):
    """Worth asking again."""

    text: str


class Problem(Message):
    text: str


class Opened(Message):
    entry: str


class Completions(Message):
    names: list[str]


class Recorded(Message):
    capture: Capture


class ShownRow(msgspec.Struct):
    id: int
    figures: RowFigures
    is_function: bool
    label: str


class Report(Message):
    built_in: list[EntryFigures]
    tabs: list[EntryFigures]
    entry: str
    rows: list[ShownRow]
    callers: list[Caller] | None
    row: int | None
    graph_ms: list[float]
    own_cost_ms: float
    costliest: Culprit | None
    frozen: bool
    warning: str


def report_of(readings: Readings, look: Look) -> Report:
    """Work out what a page shows. Without a chosen row, the graph is the costliest one's."""
    everything = [*readings.built_in, *readings.tabs]
    shown = next((reading for reading in everything if reading.entry.title == look.entry), everything[0])
    pairs = shown.row_figures()
    labelled = list(zip(pairs, labels_of([(one.name, one.line) for _, one in pairs]), strict=True))
    rows = [ShownRow(row.slot, figures, row.function is not None, label) for (row, figures), label in labelled]
    by_label = (row for (row, _), label in labelled if label == look.label)
    chosen = next(chain((row for row, _ in pairs if row.slot == look.row), by_label, (row for row, _ in pairs)), None)
    return Report(
        built_in=[reading.summary() for reading in readings.built_in],
        tabs=[reading.summary() for reading in readings.tabs],
        entry=shown.entry.title,
        rows=rows,
        callers=shown.callers if shown.entry.callers else None,
        row=chosen.slot if chosen else None,
        graph_ms=shown.window.statistics.graph_ms(chosen.slots) if chosen else [],
        own_cost_ms=readings.own_cost_ms("tick"),
        costliest=readings.costliest(),
        frozen=look.frozen,
        warning=readings.warning(shown.window),
    )
