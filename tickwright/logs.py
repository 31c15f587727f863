"""Logs on standard error, one line for each entry, whatever text the entry quotes."""

import json
import logging
import sys
from datetime import UTC, datetime

from tickwright_proto.text import printable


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


class _StandardError(logging.Handler):
    """Looks the stream up for each entry, since a live display replaces it to print above itself."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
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
