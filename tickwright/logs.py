"""Logs on standard error, one line for each entry, whatever text the entry quotes."""

import contextlib
import json
import logging
import sys
from collections.abc import Iterator
from datetime import UTC, datetime

from tickwright.process.streams import output_that_never_blocks
from tickwright_proto.text import printable


def _timestamp(entry: logging.LogRecord) -> str:
    return datetime.fromtimestamp(entry.created, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _trace(formatter: logging.Formatter, entry: logging.LogRecord) -> str | None:
    return formatter.formatException(entry.exc_info) if entry.exc_info else entry.stack_info


class _TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        lines = [f"{_timestamp(record)} {record.levelname:<7} {printable(record.getMessage())}"]
        if trace := _trace(self, record):
            # An exception can quote a player, so its lines are marked as not being entries.
            lines += [f"    | {printable(line)}" for line in trace.split("\n")]
        return "\n".join(lines)


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = {
            "time": _timestamp(record),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if trace := _trace(self, record):
            fields["traceback"] = trace
        return json.dumps(fields).replace("\x7f", "\\u007f")


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        try:
            # Looked up for each entry, since a live display replaces the stream to print above itself.
            sys.stderr.write(self.format(record) + "\n")
            sys.stderr.flush()
        except Exception:
            self.handleError(record)


_handler = _StandardError()


def configure_logs(level: str = "info", *, as_json: bool = False) -> None:
    """Show Tickwright's entries from `level` up, and libraries' warnings: their debug entries quote secrets."""
    _handler.setFormatter(_JsonFormatter() if as_json else _TextFormatter())
    logging.getLogger().addHandler(_handler)
    logging.getLogger("tickwright").setLevel(level.upper())
    logging.captureWarnings(True)


def logs_are_json() -> bool:
    return isinstance(_handler.formatter, _JsonFormatter)


@contextlib.contextmanager
def logs_that_never_block() -> Iterator[None]:
    """Within the block, a full pipe or a frozen terminal costs entries instead of holding up the game."""

    def notice(count: int) -> str:
        text = f"Dropped {count} entries while nobody read the log."
        return _handler.format(logging.LogRecord("tickwright.log", logging.WARNING, "", 0, text, None, None))

    with output_that_never_blocks("stderr", notice):
        yield


@contextlib.contextmanager
def prints_that_never_block() -> Iterator[None]:
    """The same for standard output, on which the rules may print."""
    with output_that_never_blocks("stdout", "Dropped {} lines while nobody read them.".format):
        yield
