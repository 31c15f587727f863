"""What a panel is made of. Colours, type and spacing are roles, and whoever draws gives them their look."""

from typing import Literal, TypeAlias

from msgspec import Struct

from tickwright import Command

Tone: TypeAlias = Literal["plain", "muted", "faint", "accent", "good", "warning", "info"]
Font: TypeAlias = Literal["title", "heading", "strong", "body", "compact", "small", "overline"]
Colour: TypeAlias = tuple[int, int, int]
GapSize: TypeAlias = Literal["line", "item", "paragraph", "section"]


class Text(Struct, frozen=True, tag=True):
    """It may hold what a player typed, so it must never be read as markup."""

    text: str
    font: Font = "body"
    tone: Tone = "plain"
    icon: str = ""
    dot: Colour | None = None
    """The colour of the player that it is about, shown in place of an icon."""
    place: tuple[float, float] | None = None
    """Where on the map a click on it leads."""


class Columns(Struct, frozen=True, tag=True):
    """A label, then values that each end at the right edge of a column."""

    label: str
    values: tuple[str, ...]
    font: Font = "body"
    tone: Tone = "plain"
    label_tone: Tone = "muted"
    dot: Colour | None = None
    place: tuple[float, float] | None = None


class Meter(Struct, frozen=True, tag=True):
    label: str
    share: float
    value: str = ""
    tone: Tone = "accent"
    icon: str = ""


class Graph(Struct, frozen=True, tag=True):
    """A bar for each value, the latest last, with room for `slots` of them."""

    values: tuple[float, ...]
    slots: int
    label: str
    peak_label: str
    tone: Tone


class Gap(Struct, frozen=True, tag=True):
    size: GapSize = "section"


Row: TypeAlias = Text | Columns | Meter | Graph | Gap


class Button(Struct, frozen=True):
    """`name` says which one it is, and stays the same when the label changes."""

    name: str
    label: str
    tip: str = ""
    command: Command | None = None
    """What pressing it would send just now, if anything."""
    is_selected: bool = False
    icon: str = ""
    """Shown in place of the label."""
    refusal: str = ""
    """Why it is disabled, if it is."""


class Panel(Struct, frozen=True):
    """Without rows it is hidden."""

    rows: tuple[Row, ...] = ()
    buttons: tuple[Button, ...] = ()


def heading(text: str) -> Text:
    return Text(text, "heading", "accent")


def note(text: str) -> Text:
    return Text(text, "small", "muted")
