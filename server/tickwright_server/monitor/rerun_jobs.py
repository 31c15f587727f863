"""What the server asks of the process that reruns a save, and what that answers. The page gets the same answers."""

from pathlib import Path
from typing import Annotated, NamedTuple, TypeAlias

import msgspec
from msgspec import Meta

from tickwright_profiler.tracing.call_tree import Call, Played

Tick: TypeAlias = Annotated[int, Meta(ge=0, le=2**62)]


class _Message(msgspec.Struct, tag_field="type", tag=str.lower):
    pass


class Explain(_Message):
    """Find where the time goes in the step that ends at this tick."""

    tick: Tick
    played: Played | None = None


class Draw(_Message):
    """Make a picture of the world at this tick."""

    tick: Tick
    entry: Tick | None = None
    """The last journal entry to include, for the world just before a command."""


Job: TypeAlias = Explain | Draw


class Order(NamedTuple):
    """What the process reads from its standard input."""

    job: Job
    save: Path
    pickled_simulation: bytes
    """The function that makes the rules. It is unpickled apart, since that imports them, which may fail."""
    seconds: float
    """After this long the process ends by itself."""


class Command(_Message):
    """How to do the same in a terminal."""

    text: str


class Progress(_Message):
    text: str
    share: float | None = None


class Failed(_Message):
    text: str


class Refused(_Message):
    """The token was wrong."""

    text: str


class Explained(_Message):
    tick: int
    cause: str
    """One of rules, machine, garbage and nobody; or unknown, if this wasn't the tick that was played."""
    verdict: str
    where: str
    notes: list[str]
    """Why the result may not hold."""
    tree: Call


class Drawn(_Message):
    width: int
    height: int
    rgb: bytes
    notes: list[str]


Answer: TypeAlias = Command | Progress | Failed | Refused | Explained | Drawn
