"""What a game hands to its save, and gets back from it on a restart."""

from dataclasses import dataclass

from msgspec import Struct

from tickwright_proto.messages import Frame
from tickwright_simulation.state.snapshot import Snapshot


class PlayerRecord(Struct, frozen=True):
    """What lets a player come back as the same player, with each command applied once."""

    player: int
    name: str
    token_digest: str
    last_number: int = 0
    refusals: tuple[tuple[int, str], ...] = ()
    """The latest refused numbers with their reasons, for a client that missed its receipts."""
    instance: str = ""
    earlier_instances: tuple[str, ...] = ()
    """The clients that held the token before this one, and may not come back."""
    taken_back: tuple[tuple[int, int], ...] = ()
    """The latest ranges of numbers, each as its first and last, whose commands aren't in the history."""
    install_digest: str = ""
    """Shared by the players of one install. Empty in older saves, where each token is an install of its own."""


class Ban(Struct, frozen=True):
    name: str
    token_digest: str
    """Of a token or of an install; empty for a name that nobody had."""


class RewindRecord(Struct, frozen=True):
    count: int = 0
    """Rewinds and undos in the save's life."""
    notice: str = ""
    """What clients are told of the latest."""
    kept: str = ""
    """How the name of the file ends that an undo goes back to; empty if there is nothing to undo."""
    cut: tuple[int, int] | None = None
    """The tick and the count of commands at which this history parted from the one in that file."""


class GameRecord(Struct, frozen=True):
    """What the server remembers about a game outside the simulation."""

    world: str
    """Random, and fixed when the save is made."""
    speed: int = 1
    paused: bool = False
    overloaded: bool = False
    commands: int = 0
    """Players' commands accepted in the save's life."""
    players_seen: int = 0
    bans: tuple[Ban, ...] = ()
    rewinds: RewindRecord = RewindRecord()


@dataclass(frozen=True)
class Commit:
    """One step of the journal, written whole or not at all. Commits count up from 1 in each run."""

    number: int
    frames: tuple[Frame, ...]
    """Every frame since the commit before. Only their ticks, commands and hashes matter to a save."""
    game: GameRecord
    players: tuple[PlayerRecord, ...]
    """Those that changed."""
    forgotten_players: tuple[int, ...] = ()
    snapshot: Snapshot | None = None
    """The state at the end of this commit's frames, to be written in pieces afterwards."""
    snapshot_is_urgent: bool = False
    """Someone waits for the snapshot: an admin's save, or the stop."""
    descriptions: tuple[str, ...] = ()
    """The rules' words for each command of the frames, in order."""
    unix: float | None = None
    """The wall time, which the shell adds. A frame with commands is committed at once, and others within 0.25 s."""


@dataclass(frozen=True)
class SavedGame:
    game: GameRecord
    players: tuple[PlayerRecord, ...] = ()
