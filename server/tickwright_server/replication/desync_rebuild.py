"""Rebuilds the server's state at the tick of a desync, a little each frame, for the client to compare with its own."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass

from tickwright_proto.errors import describe_error
from tickwright_proto.messages import EvidenceComing, Frame
from tickwright_server.clients.session import Session
from tickwright_server.game.checkpoints import Checkpoint
from tickwright_server.game.effects import Outbox
from tickwright_server.game.timeline import NOT_DETERMINISTIC, Timeline
from tickwright_server.replication.transfers import Transfers
from tickwright_simulation.playback import DivergenceError, Playback
from tickwright_simulation.simulation import shared_snapshot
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
    preparation: Iterator[None] | None = None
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
        self._discarding: Iterator[None] = iter(())
        """Steps that free the spare's memory, for when nothing needs its world any more."""

    def lend_spare(self, *, is_lent: bool) -> None:
        """While a rewind uses the spare simulation, the jobs wait. They then begin again."""
        self._is_spare_lent, self._discarding = is_lent, self._spare.simulation.state.discard()
        while is_lent and self._jobs and self._timeline.checkpoints.is_large:
            session, job = self._jobs.popitem()
            self._give_up(session, job.tick, "a rewind needs the memory")
        for job in self._jobs.values():
            job.preparation = job.playback = None

    def request(self, session: Session, tick: int) -> None:
        history = self._timeline.history_to(tick)
        starts = {job.start.frame for job in self._jobs.values()} | ({history[0].frame} if history else set())
        # Of a large world's two checkpoints, one must stay free to be replaced.
        is_short_of_memory = self._timeline.checkpoints.is_large and len(starts) > 1
        if session in self._jobs or len(self._jobs) >= _MAX_JOBS or is_short_of_memory:
            self._give_up(session, tick, "the server is still rebuilding earlier desyncs")
        elif history is None:
            self._give_up(session, tick, "the server no longer holds that tick in memory")
        else:
            self._jobs[session] = _Job(tick, *history)

    def cancel(self, session: Session) -> None:
        self._jobs.pop(session, None)

    def work(self, now: float) -> None:
        if self._is_spare_lent or self._transfers.is_encoding:
            return
        if not self._jobs:
            self._run_slice(self._discarding)
        if not self._jobs or not self._transfers.has_room:
            return
        self._discarding = self._spare.simulation.state.discard()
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
            job.preparation = job.preparation or simulation.state.prepare_load(job.start.snapshot.tables)
            if not self._run_slice(job.preparation) or not self._timeline.checkpoints.claim_frame():
                return None
            simulation.restore(job.start.snapshot)
            job.playback = Playback(self._spare, job.start.frame, job.frames)
        while simulation.state.tick < job.tick:
            if clock_ns() >= deadline_ns:
                return None
            job.playback.apply_commands()
            job.playback.step()
        # Neither the next job nor a rewind touches the spare until this is compressed.
        return shared_snapshot(simulation)

    def _run_slice(self, steps: Iterator[None]) -> bool:
        """Returns whether they have ended."""
        deadline_ns = self._spare.clock_ns() + _SLICE_NS
        return all(self._spare.clock_ns() < deadline_ns for _ in steps)

    def _give_up(self, session: Session, tick: int, problem: str) -> None:
        logger.warning("The desync of %s at tick %d can't be explained: %s.", session.name, tick, problem)
        self._outbox.send(session.connection, EvidenceComing(0, tick, problem))


def _explain(error: Exception) -> str:
    if isinstance(error, DivergenceError):
        return f"the server's own replay diverged at tick {error.tick}, so {NOT_DETERMINISTIC}"
    return f"rebuilding that tick raised {describe_error(error)}"
