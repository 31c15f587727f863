"""What a game asks of the shell around it, since it does no I/O itself."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from tickwright_proto.codec import encode
from tickwright_proto.messages import ServerMessage
from tickwright_proto.transport import Connection
from tickwright_server.saves.journal import Commit
from tickwright_server.saves.spool import Spool
from tickwright_simulation.state.snapshot import Snapshot


class Send(NamedTuple):
    connections: Sequence[Connection]
    payload: bytes


class SendPiece(NamedTuple):
    """Read this part of a compressed snapshot, and send it as a `SnapshotPiece`."""

    connection: Connection
    number: int
    data: Spool
    start: int
    size_bytes: int


class Close(NamedTuple):
    connection: Connection
    reason: str


class Encode(NamedTuple):
    """Compress this snapshot off the loop, then call `Game.snapshot_encoded`."""

    number: int
    snapshot: Snapshot


class Answer(NamedTuple):
    """The outcome of a command from the host: applied and journaled, or refused."""

    number: int
    refusal: str | None


class Rewind(NamedTuple):
    """The game stands still. Prepare this rewind or undo, and report to `Game.rewinds`."""

    when: str
    by: str


class Reload(NamedTuple):
    """Read the settings again, and send the Reply to this request."""

    connection: Connection
    request: int


class Stop(NamedTuple):
    """An admin asked for a clean stop."""


Effect: TypeAlias = Send | SendPiece | Close | Encode | Commit | Answer | Rewind | Reload | Stop


class Outbox:
    def __init__(self) -> None:
        self._effects: list[Effect] = []

    def add(self, effect: Effect) -> None:
        self._effects.append(effect)

    def send(self, connection: Connection, message: ServerMessage) -> None:
        self._effects.append(Send((connection,), encode(message)))

    def broadcast(self, connections: Sequence[Connection], message: ServerMessage) -> None:
        if connections:
            self._effects.append(Send(connections, encode(message)))

    def take(self) -> list[Effect]:
        effects, self._effects = self._effects, []
        return effects
