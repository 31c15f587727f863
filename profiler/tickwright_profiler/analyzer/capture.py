"""A capture is the analyzer's rows over a stretch of play, kept as JSON so that two can be compared later."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from tickwright_profiler.analyzer.analyzer import Analyzer
from tickwright_profiler.analyzer.callers import Caller
from tickwright_profiler.analyzer.report import Readings, RowFigures
from tickwright_profiler.analyzer.tabs_file import tabs_of_mods
from tickwright_proto.errors import TickwrightError
from tickwright_proto.text import decode_file
from tickwright_simulation.mods import CORE
from tickwright_simulation.simulation import Simulation
from tickwright_simulation.stepper import Stepper

FORMAT = 1
MAX_FILE_BYTES = 32 * 2**20


class CaptureError(TickwrightError):
    """A capture can't be read or written."""


class _Versioned(msgspec.Struct):
    format: int


class Capture(_Versioned):
    taken: str
    simulation: str
    mods: list[str]
    ticks: int
    frames: int
    verdict: str
    """In words: spikes or steady load, and the costliest function."""
    analyzer_ms: float
    """The analyzer's own cost in an average tick."""
    rows: list[RowFigures]
    unresolved: list[str]
    problems: list[str]
    """For each unresolved name, why."""
    callers: dict[str, list[Caller]]
    warning: str = ""
    """Why the figures may mislead, if they may."""


def capture_of(readings: Readings, simulation: Simulation, *, built_in: bool = True, verdict: str = "") -> Capture:
    chosen = [*(readings.built_in if built_in else []), *readings.tabs]
    unresolved = {name: reason for reading in chosen for name, reason in reading.entry.unresolved.items()}
    if culprit := readings.costliest():
        owner = "the core" if culprit.mod == CORE else f"the mod {culprit.mod}"
        verdict += f" The costliest function is {culprit.function} of {owner}, with {culprit.share:.0%} of a tick."
    return Capture(
        format=FORMAT,
        taken=datetime.now(UTC).isoformat(timespec="seconds"),
        simulation=simulation.rules.name,
        mods=[mod.name for mod in simulation.mods],
        ticks=readings.windows["tick"].statistics.count,
        frames=readings.windows["frame"].statistics.count,
        verdict=verdict.strip(),
        warning=readings.warning(readings.windows["tick"]),
        analyzer_ms=readings.own_cost_ms("tick"),
        rows=[figures for reading in chosen for _, figures in reading.row_figures()],
        unresolved=list(unresolved),
        problems=list(unresolved.values()),
        callers={reading.entry.title: reading.callers for reading in chosen if reading.entry.callers},
    )


@contextmanager
def capture_ticks(stepper: Stepper) -> Iterator[Callable[[], Capture]]:
    """Analyze the ticks that the block runs, each followed by `take_figures`. Yields the way to get their capture."""
    with Analyzer(stepper).viewer(max_periods=None) as viewer:
        for tab in tabs_of_mods(stepper.simulation.mods):
            viewer.open(tab)
        yield lambda: capture_of(viewer.read(), stepper.simulation)


def write_capture(capture: Capture, path: Path) -> None:
    try:
        path.write_bytes(msgspec.json.format(msgspec.json.encode(capture), indent=1) + b"\n")
    except OSError as error:
        raise CaptureError(f"The capture can't be written to {path}: {error.strerror}.") from error


def read_capture(path: Path) -> Capture:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES)
    except OSError as error:
        raise CaptureError(f"{path} can't be read: {error.strerror}.") from error
    text = decode_file(data)
    try:
        if (version := msgspec.json.decode(text, type=_Versioned).format) > FORMAT:
            raise CaptureError(f"{path} has format {version}, so a newer Tickwright made it; this one reads {FORMAT}.")
        return msgspec.json.decode(text, type=Capture)
    except (msgspec.DecodeError, RecursionError) as error:
        raise CaptureError(f"{path} isn't a capture from `tickwright profile`: {error}.") from error
