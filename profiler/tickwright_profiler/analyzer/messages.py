"""What the page and `tickwright profile` exchange with the server on the socket /analyzer, as JSON."""

from typing import Annotated, TypeAlias

import msgspec
from msgspec import Meta

from tickwright_profiler.analyzer.callers import Caller
from tickwright_profiler.analyzer.capture import Capture
from tickwright_profiler.analyzer.history import Category
from tickwright_profiler.analyzer.report import Culprit, EntryFigures, Readings, RowFigures
from tickwright_profiler.analyzer.tabs_file import MAX_NAMES, Tab
from tickwright_profiler.analyzer.targets import Mode, TargetError

MAX_REFRESH_HZ = 20
MAX_CAPTURE_SECONDS = 600


class Message(msgspec.Struct, tag_field="type", tag=str.lower):
    pass


class Attach(Message):
    token: str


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
    pass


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


def report_of(readings: Readings, look: Look) -> Report:
    """Work out what a page shows. Without a chosen row, the graph is the costliest one's."""
    everything = [*readings.built_in, *readings.tabs]
    shown = next((reading for reading in everything if reading.entry.title == look.entry), everything[0])
    rows = [ShownRow(row.slot, figures, row.function is not None) for row, figures in shown.row_figures()]
    slots = [row.id for row in rows]
    chosen = look.row if look.row in slots else next(iter(slots), None)
    return Report(
        built_in=[reading.summary() for reading in readings.built_in],
        tabs=[reading.summary() for reading in readings.tabs],
        entry=shown.entry.title,
        rows=rows,
        callers=shown.callers if shown.entry.callers else None,
        row=chosen,
        graph_ms=[] if chosen is None else shown.window.statistics.graph_ms(chosen),
        own_cost_ms=readings.own_cost_ms("tick"),
        costliest=readings.costliest(),
    )
