"""Rebuilds the server's state at the tick of a desync, a little each frame, for the client to compare with its own."""

import logging
from collections.abc import Callable

from tickwright_proto.messages import EvidenceComing
from tickwright_proto.playback import DivergenceError, Playback
from tickwright_proto.simulation import Simulation
from tickwright_proto.snapshot import Snapshot
from tickwright_proto.stepper import Stepper
from tickwright_server.effects import Outbox
from tickwright_server.session import Session
from tickwright_server.timeline import Timeline
from tickwright_server.transfers import Transfers

_SLICE_NS = 3_000_000
_MAX_CASES = 4

logger = logging.getLogger("tickwright.desync")


class _Rebuild:
    def __init__(self, tick: int, start: Snapshot, playback: Callable[[Stepper], Playback]) -> None:
        self.tick = tick
        self._start = start
        self._make_playback = playback
        self._running: tuple[Simulation, Playback] | None = None

    def work(self, make_simulation: Callable[[], Simulation], clock_ns: Callable[[], int]) -> Snapshot | None:
        deadline_ns = clock_ns() + _SLICE_NS
        if self._running is None:
            stepper = Stepper(make_simulation(), clock_ns)
            stepper.recording = False
            stepper.simulation.restore(self._start)
            self._running = stepper.simulation, self._make_playback(stepper)
        simulation, playback = self._running
        while simulation.state.tick < self.tick:
            if clock_ns() >= deadline_ns:
                return None
            playback.apply_commands()
            playback.step()
        return simulation.snapshot()


class Evidence:
    def __init__(
        self,
        outbox: Outbox,
        timeline: Timeline,
        transfers: Transfers,
        make_simulation: Callable[[], Simulation],
        clock_ns: Callable[[], int],
    ) -> None:
        self._outbox = outbox
        self._timeline = timeline
        self._transfers = transfers
        self._make_simulation = make_simulation
        self._clock_ns = clock_ns
        self._cases: dict[Session, _Rebuild] = {}

    def request(self, session: Session, tick: int) -> None:
        way = self._timeline.way_to(tick)
        if session in self._cases or len(self._cases) >= _MAX_CASES:
            self._give_up(session, tick, "the server is still rebuilding earlier desyncs")
        elif way is None:
            self._give_up(session, tick, "the server no longer holds that tick in memory")
        else:
            start, frames = way
            self._cases[session] = _Rebuild(tick, start.snapshot, lambda on: Playback(on, start.frame, frames))

    def cancel(self, session: Session) -> None:
        self._cases.pop(session, None)

    def work(self, now: float) -> None:
        if not self._cases or not self._transfers.has_room:
            return
        session, rebuild = next(iter(self._cases.items()))
        try:
            snapshot = rebuild.work(self._make_simulation, self._clock_ns)
        except DivergenceError as error:
            del self._cases[session]
            problem = f"the server's own replay diverged at tick {error.tick}, so the rules are not deterministic"
            self._give_up(session, rebuild.tick, f"{problem}; `tickwright check` finds where")
            return
        if snapshot is not None:
            del self._cases[session]
            session.findings_owed += 1
            number = self._transfers.begin([session], snapshot, None, now)
            self._outbox.send(session.connection, EvidenceComing(number, rebuild.tick))

    def _give_up(self, session: Session, tick: int, problem: str) -> None:
        logger.warning("The desync of %s at tick %d can't be explained: %s.", session.name, tick, problem)
        self._outbox.send(session.connection, EvidenceComing(0, tick, problem))
