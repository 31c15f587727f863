"""Sends snapshots in pieces, no faster than each client takes them, so that frames are never stuck behind one."""

from dataclasses import dataclass

from tickwright_proto.errors import ProtocolError
from tickwright_proto.messages import SnapshotProgress
from tickwright_server.clients import limits
from tickwright_server.clients.session import Session
from tickwright_server.game.effects import Encode, Outbox, SendPiece
from tickwright_server.saves.spool import Spool
from tickwright_simulation.state.snapshot import Snapshot

_PIECE_BYTES = 32 * 2**10
_WINDOW_BYTES = 512 * 2**10
_PIECES_PER_FRAME = 64
_MAX_BYTES_IN_MEMORY = 256 * 2**20
_MAX_SNAPSHOTS_ON_DISK = 8


@dataclass
class Transfer:
    session: Session
    number: int
    frame: int | None
    """The frame at whose end the snapshot was taken; None for the rebuilt state of a desync."""
    progress_at: float
    data: Spool | None = None
    sent_bytes: int = 0
    received_bytes: int = 0


class Transfers:
    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox
        self._last_number = 0
        self._last_abandoned = 0
        self._encoding = 0
        self._active: dict[tuple[Session, int], Transfer] = {}

    @property
    def is_encoding(self) -> bool:
        return bool(self._encoding)

    @property
    def has_room(self) -> bool:
        held = {transfer.data for transfer in self._active.values() if transfer.data}
        in_memory = [data.size_bytes for data in held if not data.is_on_disk]
        is_full = sum(in_memory) >= _MAX_BYTES_IN_MEMORY or len(held) - len(in_memory) >= _MAX_SNAPSHOTS_ON_DISK
        return not self._encoding and not is_full

    def begin(self, sessions: list[Session], snapshot: Snapshot, frame: int | None, now: float) -> int:
        """Have one snapshot compressed for all these clients, and return its number."""
        self._last_number = number = self._last_number + 1
        self._encoding += 1
        self._outbox.add(Encode(number, snapshot))
        for session in sessions:
            self._active[session, number] = Transfer(session, number, frame, now)
        return number

    def encoded(self, number: int, data: Spool, now: float) -> None:
        self._encoding -= 1
        for transfer in self._active.values():
            if transfer.number == number:
                transfer.data, transfer.progress_at = data, now

    def note_progress(self, session: Session, progress: SnapshotProgress, now: float) -> Transfer | None:
        """Returns the transfer if this completes it."""
        if 0 < progress.snapshot <= self._last_abandoned:
            return None
        transfer = self._active.get((session, progress.snapshot))
        if transfer is None or not transfer.received_bytes < progress.received_bytes <= transfer.sent_bytes:
            raise ProtocolError("The client reported a part of a snapshot that it wasn't waiting for.")
        if progress.received_bytes - transfer.received_bytes >= _PIECE_BYTES:
            # The server sets the pace of these, which on a fast link is above the limit on messages.
            session.messages.give_back()
        transfer.received_bytes, transfer.progress_at = progress.received_bytes, now
        if transfer.data and transfer.received_bytes < transfer.data.size_bytes:
            return None
        return self._active.pop((session, progress.snapshot))

    def send_pieces(self, now: float) -> None:
        room = _PIECES_PER_FRAME
        for transfer in self._active.values():
            if transfer.sent_bytes == transfer.received_bytes:
                # The client has all that was sent and waits for the server, so its timeouts don't run.
                transfer.progress_at = transfer.session.heard_at = now
            if (data := transfer.data) is None:
                continue
            while room and (start := transfer.sent_bytes) < min(
                data.size_bytes, transfer.received_bytes + _WINDOW_BYTES
            ):
                size_bytes = min(_PIECE_BYTES, data.size_bytes - start)
                self._outbox.add(SendPiece(transfer.session.connection, transfer.number, data, start, size_bytes))
                transfer.sent_bytes += size_bytes
                room -= 1

    def stalled(self, now: float) -> list[Session]:
        late = (transfer for transfer in self._active.values() if now - transfer.progress_at > limits.SILENCE_SECONDS)
        return list(dict.fromkeys(transfer.session for transfer in late))

    def abandon_all(self) -> None:
        """For a rewind. Reports of their progress may still be on the way."""
        self._last_abandoned = self._last_number
        self._active.clear()

    def cancel(self, session: Session) -> None:
        for key in [key for key in self._active if key[0] is session]:
            del self._active[key]
