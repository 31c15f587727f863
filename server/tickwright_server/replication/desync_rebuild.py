"""Rebuilds the server's state at the tick of a desync, a little each frame, for the client to compare with its own."""

import logging
from dataclasses import dataclass

from tickwright_proto.errors import describe_error
from tickwright_proto.messages import EvidenceComing, Frame
from tickwright_server.clients.session import Session
from tickwright_server.game.effects import Outbox
from tickwright_server.game.timeline import NOT_DETERMINISTIC, Checkpoint, Timeline
from tickwright_server.replication.transfers import Transfers
from tickwright_simulation.playback import DivergenceError, Playback
from tickwright_simulation.state.snapshot import Snapshot
from tickwright_simulation.stepper import Stepper

_SLICE_NS = 3_000_000
_MAX_JOBS = 4

logger = logging.getLogger("tickwright.desync")


@dataclass
class _Job:
    tick: int
    start: Checkpoint
    frames: list[Frame]
    playback: Playback | None = None


class DesyncRebuilder:
    def __init__(self, outbox: Outbox, timeline: Timeline, transfers: Transfers, spare: Stepper) -> None:
        self._outbox = outbox
        self._timeline = timeline
        self._transfers = transfers
        self._spare = spare
        spare.recording = False
        self._jobs: dict[Session, _Job] = {}
        self._is_spare_lent = False

    def lend_spare(self, *, is_lent: bool) -> None:
        """While a rewind uses the spare simulation, the jobs wait. They then begin again."""
        self._is_spare_lent = is_lent
        for job in self._jobs.values():
            job.playback = None

    def request(self, session: Session, tick: int) -> None:
        history = self._timeline.history_to(tick)
        if session in self._jobs or len(self._jobs) >= _MAX_JOBS:
            self._give_up(session, tick, "the server is still rebuilding earlier desyncs")
        elif history is None:
            self._give_up(session, tick, "the server no longer holds that tick in memory")
        else:
            self._jobs[session] = _Job(tick, *history)

    def cancel(self, session: Session) -> None:
        self._jobs.pop(session, None)

    def work(self, now: float) -> None:
        if not self._jobs or self._is_spare_lent or not self._transfers.has_room:
            return
        session, job = next(iter(self._jobs.items()))
        try:
            snapshot = self._rebuild(job)
        except Exception as error:
            del self._jobs[session]
            self._give_up(session, job.tick, _explain(error))
            return
        if snapshot is not None:
            del self._jobs[session]
            session.findings_owed += 1
            number = self._transfers.begin([session], snapshot, None, now)
            self._outbox.send(session.connection, EvidenceComing(number, job.tick))

    def _rebuild(self, job: _Job) -> Snapshot | None:
        simulation, clock_ns = self._spare.simulation, self._spare.clock_ns
        deadline_ns = clock_ns() + _SLICE_NS
        if job.playback is None:
            simulation.restore(job.start.snapshot)
            job.playback = Playback(self._spare, job.start.frame, job.frames)
        while simulation.state.tick < job.tick:
            if clock_ns() >= deadline_ns:
                return None
            job.playback.apply_commands()
            job.playback.step()
        return simulation.snapshot()

    def _give_up(self, session: Session, tick: int, problem: str) -> None:
        logger.warning("The desync of %s at tick %d can't be explained: %s.", session.name, tick, problem)
        self._outbox.send(session.connection, EvidenceComing(0, tick, problem))


def _explain(error: Exception) -> str:
    if isinstance(error, DivergenceError):
        return f"the server's own replay diverged at tick {error.tick}, so {NOT_DETERMINISTIC}"
    return f"rebuilding that tick raised {describe_error(error)}"
