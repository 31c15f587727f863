"""What the server knows about one connection."""

import enum
import math

from tickwright_proto.messages import ClientStatus, Hello, Role
from tickwright_proto.transport import Connection
from tickwright_server.clients import limits
from tickwright_server.clients.limits import TokenBucket
from tickwright_server.clients.players import Player
from tickwright_server.pacing.slowdown import PlayerPace


class Stage(enum.Enum):
    GREETING = enum.auto()
    """Connected, and its Hello is still to come."""
    CONSOLE = enum.auto()
    """An admin without a replica."""
    DOWNLOADING = enum.auto()
    """Waiting for a snapshot or receiving one. Acks are of the state that it replaces, so they are ignored."""
    CATCHING_UP = enum.auto()
    """Running the frames that passed meanwhile. It doesn't slow the game."""
    PLAYING = enum.auto()


WITH_REPLICA = (Stage.PLAYING, Stage.CATCHING_UP, Stage.DOWNLOADING)


class Session:
    def __init__(self, connection: Connection, number: int, now: float) -> None:
        self.connection = connection
        self.number = number
        """Higher for a connection that was opened later."""
        self.stage = Stage.GREETING
        self.waiting_hello: Hello | None = None
        """Kept while the client compares the rules' files."""
        self.role: Role = "spectator"
        self.name = ""
        self.token_digest = ""
        self.install_digest = ""
        self.instance = ""
        self.player: Player | None = None
        self.is_admin = False
        self.batched = False
        self.heard_at = now
        self.messages = TokenBucket(limits.MESSAGES_PER_SECOND, limits.MESSAGE_BURST, now)
        self.requests = TokenBucket(limits.REQUESTS_PER_SECOND, limits.REQUEST_BURST, now)

        self.tick: int | None = None
        self.pace = PlayerPace()
        self.caught_up_at_frame = 0
        self.excused_lag_frames = 0
        """The lag that its download caused, which doesn't count against it. It shrinks as the client catches up."""
        self.snapshot_allowed_at = -math.inf
        self.findings_owed = 0
        self.follows_rewinds = False
        """Whether it understands `Rewound`."""
        self.sees_abandoned = False
        """Whether its replica holds a future that a rewind has abandoned. Its commands are meant for that world."""

    def set_sees_abandoned(self, sees_abandoned: bool) -> None:
        self.sees_abandoned = sees_abandoned
        if self.player:
            self.player.sees_abandoned = sees_abandoned

    def start_catching_up(self, from_frame: int, to_frame: int) -> None:
        self.stage = Stage.CATCHING_UP
        self.caught_up_at_frame = to_frame
        self.excused_lag_frames = to_frame - from_frame
        self.pace = PlayerPace()

    def status(self, game_tick: int) -> ClientStatus:
        lag_ticks = 0 if self.tick is None else max(0, game_tick - self.tick)
        round_trip_ms = round(self.connection.round_trip_ns / 1e6, 1)
        player = self.player.record.player if self.player else 0
        return ClientStatus(self.name, self.role, lag_ticks, round_trip_ms, self.stage is not Stage.PLAYING, player)
