"""Gets each replica into step and keeps it there: joins, resumes, snapshots for those far behind, and repairs."""

import logging
import math
from collections import deque

from tickwright_proto.errors import ProtocolError
from tickwright_proto.goodbyes import GoodbyeCode
from tickwright_proto.messages import Ack, DesyncFindings, SnapshotComing, SnapshotProgress
from tickwright_proto.pacing import FRAMES_PER_SECOND
from tickwright_server.clients import limits
from tickwright_server.clients.auth import RefusedError
from tickwright_server.clients.limits import Strikes
from tickwright_server.clients.session import Session, Stage
from tickwright_server.game.effects import Outbox
from tickwright_server.game.status import GameCounters
from tickwright_server.game.timeline import Timeline
from tickwright_server.replication.broadcast import Broadcaster
from tickwright_server.replication.desync_rebuild import DesyncRebuilder
from tickwright_server.replication.transfers import Transfers
from tickwright_server.saves.spool import Spool
from tickwright_simulation.state.diff import DesyncReport
from tickwright_simulation.stepper import Stepper

_SNAPSHOT_SPACING_SECONDS = 0.25
_STRIKE_MINUTES = round(limits.STRIKE_SECONDS / 60)
# For acks, where looking a member up on its enum would be a good part of the work.
_DOWNLOADING, _PLAYING = Stage.DOWNLOADING, Stage.PLAYING

logger = logging.getLogger("tickwright.desync")


class Sync:
    def __init__(
        self,
        outbox: Outbox,
        timeline: Timeline,
        broadcaster: Broadcaster,
        counters: GameCounters,
        spare: Stepper,
    ) -> None:
        self._transfers = Transfers(outbox)
        self._outbox = outbox
        self._timeline = timeline
        self._verified_frames = timeline.checkpoints.verified_frames
        self._broadcaster = broadcaster
        self._counters = counters
        self._rebuilder = DesyncRebuilder(outbox, timeline, self._transfers, spare)
        self.last_desync = ("", -math.inf)
        self._repairs = Strikes()
        self._fresh_snapshots = Strikes()
        self._waiting: dict[Session, None] = {}
        self._snapshot_allowed_at = -math.inf
        self._copy_wanted_at: float | None = None
        self._recent_numbers = deque([0], maxlen=limits.MAX_LAG_FRAMES + 1)
        """The last number that was given out, as of each frame of play. At a low rate, most frames get none."""

    def join(self, session: Session, last_frame: int | None) -> None:
        """Resume after `last_frame`, a frame of this epoch, if it missed few frames. Otherwise send a snapshot."""
        if last_frame is not None and self._broadcaster.sent_frame - last_frame < limits.MAX_LAG_FRAMES:
            missed = self._timeline.frames_after(last_frame)
            if missed is not None and self._broadcaster.resend(session.connection, missed):
                self._broadcaster.follow(session.connection, session.batched)
                session.start_catching_up(last_frame, self._timeline.frame_number)
                return
        self._want_snapshot(session)

    def leave(self, session: Session) -> None:
        self._waiting.pop(session, None)
        self._verified_frames.pop(session, None)
        self._broadcaster.unfollow(session.connection)
        self._transfers.cancel(session)
        self._rebuilder.cancel(session)

    @property
    def is_spare_free(self) -> bool:
        """False while the world of a desync may still be being compressed out of it."""
        return not self._transfers.is_encoding

    def lend_spare(self, *, is_lent: bool) -> None:
        self._rebuilder.lend_spare(is_lent=is_lent)

    def abandon_future(self) -> None:
        """The world was rewound. Each client must then `start_over` or leave."""
        self._broadcaster.flush_batches()
        self._transfers.abandon_all()

    def start_over(self, session: Session) -> None:
        self.leave(session)
        session.tick = None
        self._want_snapshot(session)

    def note_ack(self, session: Session, ack: Ack, game_rate: float, now: float) -> None:
        if session.stage is _DOWNLOADING:
            return
        if ack.frame > self._timeline.frame_number or ack.tick > self._timeline.tick:
            raise ProtocolError("The client acknowledged a tick that hasn't happened.")
        session.tick, self._verified_frames[session] = ack.tick, ack.frame
        if ack.frame >= session.caught_up_at_frame:
            session.stage = _PLAYING
            if session.player:
                session.pace.note(ack, game_rate, now)
        lag_frames = self._broadcaster.sent_frame - ack.frame
        if session.excused_lag_frames:
            session.excused_lag_frames = max(0, min(session.excused_lag_frames, lag_frames))
        lag_frames -= session.excused_lag_frames
        if lag_frames > limits.ALLOWED_LAG_TICKS and lag_frames > self._recent_numbers[-1] - self._recent_numbers[0]:
            self._skip_ahead(session, now)

    def note_progress(self, session: Session, progress: SnapshotProgress, now: float) -> None:
        finished = self._transfers.note_progress(session, progress, now)
        if finished and finished.frame is not None:
            session.start_catching_up(finished.frame, self._timeline.frame_number)
            session.set_sees_abandoned(False)

    def snapshot_encoded(self, number: int, data: Spool, now: float) -> None:
        self._transfers.encoded(number, data, now)
        self._transfers.send_pieces(now)

    def stalled_downloads(self, now: float) -> list[Session]:
        return self._transfers.stalled(now)

    def repair(self, session: Session, tick: int, now: float) -> None:
        self._counters.desyncs += 1
        if session.sees_abandoned:
            # That world can't be rebuilt, and a snapshot is coming anyway.
            return
        self.last_desync = (session.name, now)
        if self._repairs.add(session.token_digest, now) > limits.MAX_REPAIRS:
            raise RefusedError(
                f"This client's state diverged again after {limits.MAX_REPAIRS} repairs in {_STRIKE_MINUTES} minutes. "
                "Its rules or mods aren't deterministic; `tickwright check` finds where."
            )
        logger.warning("%s diverged at tick %d and is being repaired.", session.name, tick)
        self._rebuilder.request(session, tick)
        if session.stage is not Stage.DOWNLOADING:
            self._want_snapshot(session)

    def note_findings(self, session: Session, findings: DesyncFindings) -> None:
        if not session.findings_owed:
            raise ProtocolError("The client reported on a desync that it wasn't asked about.")
        session.findings_owed -= 1
        logger.warning("%s: %s", session.name, DesyncReport(findings.tick, findings.differences))

    def work(self, now: float, *, paused: bool) -> None:
        """Start, rebuild and send snapshots, as much as fits one frame. Call it after each frame."""
        if not paused or self._timeline.frame_number != self._recent_numbers[-1]:
            self._recent_numbers.append(self._timeline.frame_number)
        if self._waiting:
            self._serve_waiting(now)
        else:
            self._copy_wanted_at = None
        self._rebuilder.work(now)
        self._transfers.send_pieces(now)

    def _skip_ahead(self, session: Session, now: float) -> None:
        seconds = limits.MAX_LAG_FRAMES // FRAMES_PER_SECOND
        if self._fresh_snapshots.add(session.token_digest, now) > limits.MAX_FRESH_SNAPSHOTS:
            lately = f"{limits.MAX_FRESH_SNAPSHOTS} fresh snapshots in {_STRIKE_MINUTES} minutes"
            raise RefusedError(GoodbyeCode.TOO_SLOW.sentence(f"it fell {seconds} s behind again after {lately}"))
        logger.warning("%s is over %d s behind and gets a fresh snapshot.", session.name, seconds)
        self._want_snapshot(session)

    def _want_snapshot(self, session: Session) -> None:
        session.stage = Stage.DOWNLOADING
        self._verified_frames.pop(session, None)
        self._waiting[session] = None

    def _serve_waiting(self, now: float) -> None:
        for session in self._waiting:
            # The client waits for the server, so its silence doesn't count against it.
            session.heard_at = now
        ready = [session for session in self._waiting if now >= session.snapshot_allowed_at]
        if not ready or now < self._snapshot_allowed_at or not self._transfers.has_room:
            return
        self._copy_wanted_at = self._copy_wanted_at or now
        if not self._timeline.may_copy(now - self._copy_wanted_at):
            return
        self._snapshot_allowed_at, self._copy_wanted_at = now + _SNAPSHOT_SPACING_SECONDS, None
        frame, snapshot = self._timeline.checkpoint()
        number = self._transfers.begin(ready, snapshot, frame, now)
        self._outbox.broadcast([session.connection for session in ready], SnapshotComing(number, frame))
        self._counters.snapshots_sent += len(ready)
        for session in ready:
            del self._waiting[session]
            if session.token_digest in self._repairs:
                session.snapshot_allowed_at = now + limits.REPAIR_SPACING_SECONDS
            session.tick, self._verified_frames[session] = snapshot.tick, frame
            self._broadcaster.follow(session.connection, session.batched)
