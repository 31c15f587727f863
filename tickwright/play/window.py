"""What `tickwright play` needs of a game's window."""

import abc
import enum
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

from tickwright_proto.errors import TickwrightError

if TYPE_CHECKING:
    from tickwright.replay import Replay
    from tickwright_client.client import Client


class StartStep(enum.Enum):
    """What `play` is doing before the window has a client or a replay."""

    STARTING = "starting"
    FINDING_SERVER = "finding the server"
    COMPILING = "compiling"
    OPENING_SAVE = "opening the save"
    GENERATING = "generating a world"


class Window(abc.ABC):
    """`play` makes one without arguments, enters it, and awaits `run` while it joins or hosts the game.

    Only `run` must be written. It reads the attributes, which `play` sets between frames.
    """

    step: StartStep = StartStep.STARTING
    share: float = 0.0
    """How far that step is, from 0 to 1; 0 while nobody can tell."""
    client: "Client | None" = None
    """Set before it has a world. It isn't self-paced, so call its `advance` once a frame."""
    replay: "Replay | None" = None
    """Set in place of `client` for `play --replay`."""
    play_from_here: Callable[[], Awaitable[None]] | None = None
    """Set with `replay`. It saves the game at the replay's target in a new file, or raises TickwrightError.

    `play` then takes `replay` away, hosts the new save, and sets `client`.
    """
    about: Sequence[str] = ()
    """Lines for the host of a game, such as how to join it."""
    memory_file: Path | None = None
    """Where the window may keep a little data about this player on this server. Its folder may not exist yet."""
    failure: str = ""
    """Why the game is over for this window, once it is."""
    is_closing: bool = False
    is_seen: bool = False
    """Whether someone looks at it, so that it should stay open to show a `failure`."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:  # noqa: B027 - a window may have nothing to release
        """Release the display."""

    @abc.abstractmethod
    async def run(self) -> None:
        """Draw frames until `is_closing` or the player closes the window. Await between them, for the network."""

    def close(self) -> None:
        self.is_closing = True

    async def ask_password(self, reason: str) -> str | None:
        """Called while `run` goes on, if `is_seen` and the server refuses the password. None gives up."""
        return None

    def save_picture(self, path: Path) -> None:
        """For `--screenshot`: draw a last frame, and write it as a PNG."""
        raise TickwrightError("This game's window can't save a screenshot.")
