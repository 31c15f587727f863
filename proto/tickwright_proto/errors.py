"""Failures that a user can act on. Their text is a whole sentence that names the cause."""

import contextlib
import importlib
import traceback
from collections.abc import Iterator
from pathlib import Path

ENGINE_PACKAGES = {
    "tickwright",
    *(f"tickwright_{part}" for part in ("proto", "simulation", "server", "client", "transport", "profiler")),
}

_PLUMBING_FILES = (importlib.__file__, contextlib.__file__)

RULES_ERRORS = (Exception, SystemExit)
"""What to catch around a user's code, in which `sys.exit` is one more way to fail."""


class TickwrightError(Exception):
    """The base of every failure that Tickwright explains rather than crashes on."""


class SettingsError(TickwrightError):
    """A setting is unknown, malformed or out of range."""


class ProtocolError(TickwrightError):
    """A peer sent something malformed, oversized or out of turn."""


class SnapshotError(TickwrightError):
    """A snapshot is damaged or doesn't fit these rules."""


class SaveError(TickwrightError):
    """A save can't be opened, read or written."""


class TransportError(TickwrightError):
    """A port can't be opened, a server can't be reached, or a link is gone."""


class SimulationError(TickwrightError):
    """The rules or a mod are declared wrongly, or raised."""


class ExitCalledError(Exception):
    """The rules called `sys.exit`, which must fail their command or tick like any other exception."""

    @classmethod
    def replacing(cls, error: SystemExit) -> "ExitCalledError":
        return cls(f"sys.exit({error.code!r})").with_traceback(error.__traceback__)


@contextlib.contextmanager
def explaining(activity: str) -> Iterator[None]:
    """Turn whatever a user's code raises into a sentence that begins with `activity`."""
    try:
        yield
    except TickwrightError:
        raise
    except RULES_ERRORS as error:
        raise SimulationError(f"{activity} raised {describe_error(error)}.") from error


def is_explained(error: BaseException) -> bool:
    """False for a misuse such as a dead id, whose sentence doesn't say where in the user's code it happened."""
    if isinstance(error, SimulationError) and error.__cause__ is None:
        return not _users_frames(error)
    return isinstance(error, TickwrightError)


def describe_error(error: BaseException, within: Path | None = None) -> str:
    """An exception from a user's code and where it was raised, in place of a traceback.

    The place is in the file or folder `within` if the exception passed through that.
    """
    if isinstance(error, SyntaxError):
        return f"{error.msg} in {error.filename}, line {error.lineno}"
    frames = _users_frames(error)
    frames = [frame for frame in frames if within and Path(frame.filename).is_relative_to(within)] or frames
    place = f" in {frames[-1].filename}, line {frames[-1].lineno}" if frames else ""
    return f"{type(error).__name__}: {str(error).rstrip('.')}{place}"


def _users_frames(error: BaseException) -> list[traceback.FrameSummary]:
    return [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith(("<", *_PLUMBING_FILES)) and not is_engine(Path(frame.filename))
    ]


def is_engine(file: Path) -> bool:
    # The marker tells our packages from a user's folder that is merely called tickwright.
    return any(folder.name in ENGINE_PACKAGES and (folder / "py.typed").exists() for folder in file.parents)
