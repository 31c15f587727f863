"""Logs on standard error, one line for each entry, whatever text the entry quotes."""

import contextlib
import json
import logging
import os
import queue
import sys
import threading
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from tickwright_proto.text import printable

MAX_WAITING_ENTRIES = 2000
_DRAIN_SECONDS = 0.5


def _timestamp(entry: logging.LogRecord) -> str:
    return datetime.fromtimestamp(entry.created, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class _TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        lines = [f"{_timestamp(record)} {record.levelname:<7} {printable(record.getMessage())}"]
        if record.exc_info:
            # An exception can quote a player, so its lines are marked as not being entries.
            lines += [f"    | {printable(line)}" for line in self.formatException(record.exc_info).split("\n")]
        return "\n".join(lines)


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = {
            "time": _timestamp(record),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if record.exc_info:
            fields["traceback"] = self.formatException(record.exc_info)
        return json.dumps(fields).replace("\x7f", "\\u007f")


class _Backlog:
    """Lines on their way to standard error, which a thread writes."""

    def __init__(self, handler: logging.Handler) -> None:
        self._handler = handler
        self._lines: queue.Queue[str | None] = queue.Queue(MAX_WAITING_ENTRIES)
        self._dropped = 0
        self._writer = threading.Thread(target=self._write, name="tickwright-log", daemon=True)
        self._writer.start()

    def add(self, line: str) -> None:
        try:
            if self._dropped:
                notice = f"Dropped {self._dropped} entries while nobody read the log."
                entry = logging.LogRecord("tickwright.log", logging.WARNING, "", 0, notice, None, None)
                line = f"{self._handler.format(entry)}\n{line}"
            self._lines.put_nowait(line)
            self._dropped = 0
        except queue.Full:
            self._dropped += 1

    def close(self) -> None:
        with contextlib.suppress(queue.Full):
            self._lines.put(None, timeout=_DRAIN_SECONDS)
            self._writer.join(_DRAIN_SECONDS)

    def _write(self) -> None:
        # A stream of its own: Python aborts at exit if a blocked thread holds the lock of sys.stderr.
        options: dict[str, Any] = {"encoding": sys.stderr.encoding, "errors": "backslashreplace", "closefd": False}
        with contextlib.suppress(OSError), os.fdopen(sys.stderr.fileno(), "w", **options) as stream:
            while (line := self._lines.get()) is not None:
                print(line, file=stream, flush=True)


class _StandardError(logging.Handler):
    backlog: _Backlog | None = None

    def emit(self, record: logging.LogRecord) -> None:
        try:
            if self.backlog:
                self.backlog.add(self.format(record))
            else:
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


@contextlib.contextmanager
def logs_that_never_block() -> Iterator[None]:
    """Within the block, a full pipe or a frozen terminal costs entries instead of holding up the game."""
    _handler.backlog = backlog = _Backlog(_handler)
    try:
        yield
    finally:
        _handler.backlog = None
        backlog.close()
