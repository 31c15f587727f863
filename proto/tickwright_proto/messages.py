"""Everything that crosses the game port. A message is a msgpack array: its tag, then its fields in order."""

from typing import Annotated, Any, Literal, TypeAlias

from msgspec import Meta, Struct

from tickwright_proto.rules import Rules

PROTOCOL_VERSION = 1

MAX_NAME_LENGTH = 32
MIN_TOKEN_LENGTH = 16
MAX_TEXT_LENGTH = 500
MAX_COMMAND_BYTES = 4096
MAX_COMMANDS_IN_FLIGHT = 64
"""A client holds further commands back until receipts arrive."""
MAX_LISTED_CLIENTS = 64
TICK_HASH_BYTES = 4
MAX_NAMED_FILES = 6
MAX_FILE_NAME_BYTES = 200
MAX_PRESENCE_BYTES = 256
MAX_PRESENCES = 64
PRESENCE_SECONDS = 0.1
PRESENCE = "presence"
"""Among a server's `Features`."""
REPORTS = "reports"
"""Among a server's `Features`."""
MAX_REPORTED_PARTS = 4
MAX_REPORTED_FIGURE = 10**11
MAX_TICK_TIMES_BYTES = 8192
MAX_TICK_TIMES_PER_REPORT = 4
TICK_TIME_TYPE = "<f2"
MAX_TICK_TIME_MS = 60_000

Count = Annotated[int, Meta(ge=0, le=2**62)]
Text = Annotated[str, Meta(max_length=MAX_TEXT_LENGTH)]
_Name = Annotated[str, Meta(max_length=200)]
Explanation = Annotated[str, Meta(max_length=4 * MAX_TEXT_LENGTH)]
PackedCommand = Annotated[bytes, Meta(max_length=MAX_COMMAND_BYTES)]
_PresenceState = Annotated[bytes, Meta(max_length=MAX_PRESENCE_BYTES)]
_Slot = Annotated[int, Meta(ge=0, lt=MAX_PRESENCES)]
_Figure = Annotated[int, Meta(ge=0, le=MAX_REPORTED_FIGURE)]
FileName: TypeAlias = tuple[Text, Text]
"""The mod that it belongs to, if any, and its path."""
FileNames = Annotated[list[FileName], Meta(max_length=MAX_NAMED_FILES)]
Role: TypeAlias = Literal["player", "spectator", "admin"]
Trouble: TypeAlias = Literal["machine", "link", "silent"]
Action: TypeAlias = Literal[
    "status", "pause", "resume", "speed", "save", "kick", "ban", "unban", "say", "stop", "rewind", "reload"
]
FIRST_ACTIONS = ("status", "pause", "resume", "speed", "save", "kick", "ban", "unban", "say", "stop")
"""Those of version 0.1. A server names each later one among its `Features`."""
REWIND = "rewind"


class Fields(Struct, frozen=True, array_like=True, forbid_unknown_fields=True):
    pass


class Difference(Struct, frozen=True, array_like=True):
    table: _Name
    entity: int
    """The row, or -1 if the tables differ in length."""
    field: _Name
    expected: int
    actual: int

    def __str__(self) -> str:
        where = f"entity {self.entity}, field {self.field}" if self.entity >= 0 else self.field
        return f"table {self.table}, {where}: expected {self.expected}, found {self.actual}"


# From a client.


class Hello(Fields, frozen=True, tag=0):
    """The first message. The tag and `protocol` keep their places in every version."""

    protocol: int
    role: Role
    """An "admin" is a console: it has no replica and gets no frames."""
    name: Text = ""
    rules: Rules | None = None
    token: Text = ""
    """A secret of the client's choosing. Whoever comes back with it is the same player."""
    password: Text = ""
    admin_token: Text = ""
    epoch: Text = ""
    """That of the last Welcome, if the client is coming back."""
    last_frame: Count | None = None
    """Where its frames broke off, so that within one epoch it may go on without a snapshot."""
    batched: bool = False
    instance: Annotated[str, Meta(max_length=32)] = ""
    """Random, and the same for as long as the client keeps its count of commands. See `extended_instance`."""


class Submit(Fields, frozen=True, tag=1):
    number: Count
    command: PackedCommand


class Ack(Fields, frozen=True, tag=2):
    frame: Count
    """The last frame that the replica has run to its end."""
    tick: Count
    backlog_ticks: Count


class SnapshotProgress(Fields, frozen=True, tag=3):
    snapshot: Count
    received_bytes: Count


class Desync(Fields, frozen=True, tag=4):
    """The replica's hash was wrong on reaching `tick`. Asks for a repair, and for the server's state of that tick."""

    tick: Count


class DesyncFindings(Fields, frozen=True, tag=5):
    tick: Count
    differences: Annotated[list[Difference], Meta(max_length=10)]


class Chat(Fields, frozen=True, tag=6):
    text: Text


class Control(Fields, frozen=True, tag=7):
    request: Count
    action: Action
    argument: Text = ""


class WantStats(Fields, frozen=True, tag=8):
    wanted: bool


class Leave(Fields, frozen=True, tag=9):
    pass


class FileDifferences(Fields, frozen=True, tag=10):
    """The answer to a RuleFileList. Each list is cut short."""

    changed: FileNames
    missing: FileNames
    extra: FileNames
    only_read_here: FileNames
    """Files that the client read and the server didn't. They differ only if the server doesn't have them."""


class SetPresence(Fields, frozen=True, tag=11):
    """A msgpack map, or nothing to show none. The first one on a connection also asks for the others'."""

    state: _PresenceState


class Report(Fields, frozen=True, tag=12):
    """How a client has fared since its last report. It is sent in place of the ack that it holds."""

    ack: Ack
    sent_ms: Count
    """By the client's own clock."""
    period_ms: Annotated[int, Meta(ge=1, le=MAX_REPORTED_FIGURE)]
    ticks: _Figure
    tick_ns: _Figure
    """This, `parts` and `mod` are means for a tick."""
    parts: Annotated[list[tuple[_Figure, _Figure]], Meta(max_length=MAX_REPORTED_PARTS)]
    """The largest first: its place among commands, hash, unattributed and then the systems, and its nanoseconds."""
    mod: tuple[_Figure, _Figure] | None
    """The slowest: its place among the mods, and its nanoseconds."""
    frames: _Figure
    draw_ns: _Figure | None
    """The mean for a frame."""
    least_backlog: _Figure
    stall_ms: _Figure
    """The longest that its event loop was held up."""
    gap_ms: _Figure
    """The longest that it waited for frames."""
    link_us: _Figure | None
    is_hidden: bool


class TickTimes(Fields, frozen=True, tag=13):
    """Follows a report while the server wants it."""

    first_tick: Count
    times: Annotated[bytes, Meta(max_length=MAX_TICK_TIMES_BYTES)]
    """For each tick, the milliseconds of each of its parts, as little-endian 16-bit floats."""


class FollowRewinds(Fields, frozen=True, tag=16):
    """To a server that has the feature: this client understands `Rewound`."""


# From the server.


class Goodbye(Fields, frozen=True, tag=32):
    """The last message. It keeps this form in every version."""

    reason: Explanation
    retry: bool = False


class Welcome(Fields, frozen=True, tag=33):
    world: Text
    epoch: Text
    player: Count
    """0 for a spectator or an admin."""
    name: Text
    admin: bool
    last_number: Count
    """The last of this player's commands that the server has."""


class Issued(Fields, frozen=True):
    player: Count
    command: PackedCommand


class Frame(Fields, frozen=True):
    """Apply `commands` at `tick`, then run one tick for each short hash in `hashes`."""

    number: Count
    tick: Count
    rate: Annotated[int, Meta(ge=0, le=10**6)]
    """The ticks a second that the server is aiming for."""
    commands: list[Issued]
    hashes: bytes

    @property
    def end_tick(self) -> int:
        return self.tick + len(self.hashes) // TICK_HASH_BYTES

    def hash_after(self, tick: int) -> int:
        """The short hash that the state must have when it reaches `tick`."""
        end = (tick - self.tick) * TICK_HASH_BYTES
        return int.from_bytes(self.hashes[end - TICK_HASH_BYTES : end], "little")


class Frames(Fields, frozen=True, tag=34):
    frames: list[Frame]


class Receipt(Fields, frozen=True, tag=35):
    """The command is applied and journaled or, with a `refusal`, changed nothing."""

    number: Count
    refusal: Explanation | None = None


class SnapshotComing(Fields, frozen=True, tag=36):
    """Pieces follow. They replace the replica's state as of the end of `frame`, and later frames continue it."""

    snapshot: Count
    frame: Count


class EvidenceComing(Fields, frozen=True, tag=37):
    """Pieces follow of the server's state at the tick of a desync, unless `problem` says why not."""

    snapshot: Count
    tick: Count
    problem: Explanation | None = None


class SnapshotPiece(Fields, frozen=True, tag=38):
    snapshot: Count
    total_bytes: Count
    data: bytes


class ClientStatus(Fields, frozen=True):
    name: Text
    role: Role
    lag_ticks: Count
    rtt_ms: float
    joining: bool
    player: Count = 0
    """The number that the simulation gets with its commands; 0 for a spectator."""


class GameStatus(Fields, frozen=True, tag=39):
    speed: Annotated[int, Meta(ge=1, le=4)]
    """The speed at which the game runs when nothing pauses it."""
    pause_reasons: list[Explanation]
    slowing_for: Text | None
    client_count: Count
    clients: Annotated[list[ClientStatus], Meta(max_length=MAX_LISTED_CLIENTS)]
    """Players first, cut short in a crowd."""

    @property
    def paused(self) -> bool:
        return bool(self.pause_reasons)


class Said(Fields, frozen=True, tag=40):
    name: Text
    """Empty when the server or its host speaks, which no player's name can be."""
    text: Explanation


class Reply(Fields, frozen=True, tag=41):
    request: Count
    ok: bool
    text: Explanation
    status: dict[str, Any] | None = None


class Stats(Fields, frozen=True, tag=42):
    """The server's records since the last of these, merged. `tick_id` is the last one's."""

    tick_id: Count
    figures: dict[str, int]


class RuleFileList(Fields, frozen=True, tag=43):
    """Comes before the Welcome or the Goodbye if the rules' files may differ, to a client that can compare them."""

    rules: Rules
    files: bytes
    """A msgpack array, with each file's mod, path, kind and digest."""


class Features(Fields, frozen=True, tag=44):
    """Follows the Welcome, except to version 0.1. A client uses those that it knows, and ignores the rest."""

    names: list[Text]


class Presences(Fields, frozen=True, tag=45):
    """Changes, to be applied in the order of the fields. A slot stands for a client until it is gone."""

    gone: list[_Slot]
    new: list[tuple[_Slot, Text, Count]]
    """The slot, the name and the player."""
    states: list[tuple[_Slot, _PresenceState]]


class Health(Fields, frozen=True):
    """What the host sees of this client. A figure that isn't known is None."""

    trouble: Trouble | None
    cause: Explanation
    """A clause such as "your link: 510 ms round trip"; empty without trouble."""
    tick_ms: float | None = None
    slowest_system: Text | None = None
    slowest_mod: Text | None = None
    draw_ms: float | None = None
    frames_per_second: float | None = None
    backlog: Count | None = None
    jitter_ms: float | None = None
    link_ms: float | None = None


class ReportAnswer(Fields, frozen=True, tag=46):
    sent_ms: Count
    """That of the report, so that the client can time the round trip."""
    held_ms: Count
    """How long the report may have waited for the server."""
    wants_ticks: bool
    health: Health


class Rewound(Fields, frozen=True, tag=50):
    """A new epoch begins on this connection, as after a Welcome. Downloads are abandoned, and a snapshot follows."""

    epoch: Text
    last_number: Count


ClientMessage: TypeAlias = (
    Hello
    | Submit
    | Ack
    | SnapshotProgress
    | Desync
    | DesyncFindings
    | Chat
    | Control
    | WantStats
    | Leave
    | FileDifferences
    | SetPresence
    | FollowRewinds
    | Report
    | TickTimes
)
ServerMessage: TypeAlias = (
    Goodbye
    | Welcome
    | Frames
    | Receipt
    | SnapshotComing
    | EvidenceComing
    | SnapshotPiece
    | GameStatus
    | Said
    | Reply
    | Stats
    | RuleFileList
    | Features
    | Presences
    | Rewound
    | ReportAnswer
)
