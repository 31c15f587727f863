"""Writes a timeline as Chrome's trace event JSON, which Perfetto and speedscope open."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import msgspec

from tickwright_proto.errors import TickwrightError

GAME_THREAD = "game"
COUNTER = "counter"
"""The category of a span that stands for readings at one moment, which are its details."""

_PROCESS = 1


class Span(msgspec.Struct, array_like=True, gc=False):
    name: str
    category: str
    thread: str
    start_ns: int
    end_ns: int
    details: Mapping[str, str | int] | None = None


def write_trace(path: Path, title: str, spans: Iterable[Span]) -> None:
    """Times count from the first span."""
    try:
        with path.open("wb") as file:
            file.write(b'{"displayTimeUnit":"ms","traceEvents":[\n')
            for number, event in enumerate(_events(title, spans)):
                file.write(b",\n" * (number > 0) + msgspec.json.encode(event))
            file.write(b"\n]}\n")
    except OSError as error:
        raise TickwrightError(f"The trace can't be written to {path}: {error.strerror}.") from error


def _events(title: str, spans: Iterable[Span]) -> Iterator[dict[str, object]]:
    ordered = sorted(spans, key=lambda span: (span.start_ns, -span.end_ns))
    names = dict.fromkeys(itertools.chain([GAME_THREAD], (span.thread for span in ordered)))
    threads = {name: number for number, name in enumerate(names, 1)}
    metadata = {"ph": "M", "cat": "__metadata", "ts": 0, "pid": _PROCESS}
    yield metadata | {"name": "process_name", "tid": 1, "args": {"name": title}}
    for name, number in threads.items():
        yield metadata | {"name": "thread_name", "tid": number, "args": {"name": name}}
    for span in ordered:
        start, end = (_microseconds(time_ns - ordered[0].start_ns) for time_ns in (span.start_ns, span.end_ns))
        event = {"name": span.name, "cat": span.category, "pid": _PROCESS, "tid": threads[span.thread], "ts": start}
        if span.category == COUNTER:
            yield event | {"ph": "C", "args": span.details}
        elif end > start:
            yield event | {"ph": "X", "dur": end - start} | ({"args": span.details} if span.details else {})


def _microseconds(time_ns: int) -> float:
    """In eighths, which floats add exactly, so that no reader finds a call to end after its caller."""
    return time_ns // 125 / 8
