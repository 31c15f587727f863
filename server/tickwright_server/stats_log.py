"""The periodic lines in the server's log: Timing, CatchUp, and the simulation's own."""

import logging

from tickwright_profiler.stream.batches import Batch
from tickwright_profiler.stream.summary import Summary
from tickwright_proto.pacing import CatchUpPacer
from tickwright_proto.record import ProfilerConstants as Key
from tickwright_server.game.status import GameCounters
from tickwright_simulation.queries import stats_lines_of
from tickwright_simulation.simulation import Simulation

logger = logging.getLogger("tickwright.stats")


class StatsLog:
    """It reads the records, so its durations are the very ones that every other subscriber sees."""

    def __init__(self, simulation: Simulation, pacer: CatchUpPacer, counters: GameCounters, now: float) -> None:
        self._simulation = simulation
        self._pacer = pacer
        self._counters = counters
        self._summary = Summary()
        self._since = now
        self._earlier_ticks = counters.ticks
        self._worst_tick_ns = self._worst_frame_ns = 0

    def add(self, batch: Batch) -> None:
        self._summary.add(batch.merged)
        self._worst_tick_ns = max([self._worst_tick_ns, *batch.tick_durations_ns])
        self._worst_frame_ns = max([self._worst_frame_ns, *batch.frame_durations_ns])

    def write(self, now: float) -> None:
        ticks = self._counters.ticks
        achieved = f"{(ticks - self._earlier_ticks) / (now - self._since):.1f} ticks/s"
        summary = self._summary.take()
        if summary is None:
            logger.info("Timing: %s (the profiler is off)", achieved)
        else:
            totals = summary.tick_data
            logger.info(
                "Timing: frame %.2f ms mean, %.2f ms worst; tick %.3f ms mean, %.3f ms worst; %s of %d",
                totals[Key.FRAME_DURATION] / max(totals[Key.FRAMES], 1) / 1e6,
                self._worst_frame_ns / 1e6,
                totals[Key.TICK_DURATION] / max(totals[Key.TICKS], 1) / 1e6,
                self._worst_tick_ns / 1e6,
                achieved,
                totals[Key.TARGET_TICK_RATE],
            )
        self._write_catch_up()
        for line in stats_lines_of(self._simulation, summary.tick_data) if summary else ():
            logger.info("%s", line)
        self._since, self._earlier_ticks, self._worst_tick_ns, self._worst_frame_ns = now, ticks, 0, 0

    def _write_catch_up(self) -> None:
        report = self._pacer.take_report()
        if report.capped_frames:
            logger.info(
                "CatchUp: capped %d frames, dropped %.0f ms; worst frame %.0f ms; ordinary frame %.1f ms",
                report.capped_frames,
                report.dropped_seconds * 1000,
                report.worst_frame_seconds * 1000,
                self._pacer.ordinary_frame_seconds * 1000,
            )
