"""Turns a client's diagnosis into figures and words. Every name comes from the server's own rules."""

from typing import Literal

from tickwright_proto.messages import Health, Report
from tickwright_proto.text import printable
from tickwright_proto.words import per_second
from tickwright_server.clients.diagnosis import LOW_FRAMES_PER_SECOND, STALL_MS, Backlog, Diagnosis
from tickwright_simulation.simulation import Simulation
from tickwright_simulation.tick_parts import ENGINE_PARTS, tick_parts

_MAX_NAME_LENGTH = 80
_MAX_FRAMES_PER_SECOND = 10_000
_MAX_BACKLOG_TICKS = 10**6
_NOTABLE_SHARE = 0.3
"""Of a client's time, for ticks or drawing to be named as the cause."""
_OTHER_WORK = "something besides the game holds it up"


class ReportReader:
    def __init__(self, simulation: Simulation) -> None:
        self._parts = [printable(name)[:_MAX_NAME_LENGTH] for name in tick_parts(simulation)]
        self._mods = [printable(mod.name)[:_MAX_NAME_LENGTH] for mod in simulation.mods]

    def health(self, diagnosis: Diagnosis, whose: Literal["their", "your"]) -> Health:
        trouble, report, ticked = diagnosis.trouble, diagnosis.report, diagnosis.ticked
        cause = self._cause(diagnosis, whose) if trouble else ""
        if report is None or trouble == "silent":
            return Health(trouble, cause)
        return Health(
            trouble,
            cause,
            tick_ms=_rounded_ms(ticked.tick_ns) if ticked else None,
            slowest_system=self._slowest_system(ticked) if ticked else None,
            slowest_mod=self._slowest_mod(ticked) if ticked else None,
            draw_ms=None if report.draw_ns is None else _rounded_ms(report.draw_ns),
            frames_per_second=_frames_per_second(report),
            backlog=min(report.ack.backlog_ticks, _MAX_BACKLOG_TICKS),
            jitter_ms=diagnosis.jitter_ms,
            link_ms=diagnosis.link_ms,
        )

    def parts_ms(self, report: Report | None) -> dict[str, float]:
        """The largest first."""
        parts = report.parts if report else ()
        return {self._parts[number]: _rounded_ms(ns) for number, ns in parts if number < len(self._parts)}

    def _slowest_system(self, report: Report) -> str | None:
        for number, _ in report.parts:
            if len(ENGINE_PARTS) <= number < len(self._parts):
                return self._parts[number]
        return None

    def _slowest_mod(self, report: Report) -> str | None:
        """Only one that takes at least half as long as the largest part of the tick."""
        if report.mod is None or report.mod[0] >= len(self._mods):
            return None
        largest_ns = report.parts[0][1] if report.parts else report.tick_ns
        return self._mods[report.mod[0]] if 2 * report.mod[1] > largest_ns else None

    def _cause(self, diagnosis: Diagnosis, whose: str) -> str:
        if diagnosis.silent_seconds:
            is_hidden = diagnosis.report and diagnosis.report.is_hidden
            return f"silent for {diagnosis.silent_seconds:.0f} s" + (", in a hidden tab" if is_hidden else "")
        causes = []
        if diagnosis.machine.is_present:
            causes.append(f"{whose} machine: {self._machine_cause(diagnosis.machine_evidence)}")
        # The pings of a client that sends no reports wait for its machine too.
        if diagnosis.delay.is_present and (diagnosis.report or not causes):
            doubt = "" if diagnosis.report else f", unless {whose} machine is busy"
            causes.append(f"{whose} link: {diagnosis.bad_delay_ms:,.0f} ms round trip{doubt}")
        elif diagnosis.jitter.is_present:
            causes.append(f"{whose} link: it stalls for {diagnosis.bad_jitter_ms:,.0f} ms at a time")
        return ", and ".join(causes)

    def _machine_cause(self, report: Report | Backlog) -> str:
        if isinstance(report, Backlog):
            return f"{min(report.ticks, _MAX_BACKLOG_TICKS):,} ticks wait to be run"
        period_ns, draw_ns = report.period_ms * 1e6, report.draw_ns or 0
        tick_share, draw_share = report.tick_ns * report.ticks / period_ns, draw_ns * report.frames / period_ns
        if max(tick_share, draw_share) < _NOTABLE_SHARE:
            if report.stall_ms >= STALL_MS:
                return f"{_OTHER_WORK}, for {report.stall_ms:,} ms at a time"
            return f"{_OTHER_WORK}, so it runs {per_second(report.ticks * 1e9 / period_ns, 'tick')}"
        if draw_share > tick_share:
            return _drawing_cause(report, draw_ns)
        cause = f"{_ms(report.tick_ns)} ms a tick"
        if report.parts and (part := report.parts[0])[0] < len(self._parts):
            amount = "mostly" if 2 * part[1] > report.tick_ns else f"{_ms(part[1])} ms of it"
            cause += f", {amount} in {self._parts[part[0]]}"
        mod = self._slowest_mod(report)
        return f"{cause} (mod {mod})" if mod else cause


def _drawing_cause(report: Report, draw_ns: int) -> str:
    """A good frame rate explains nothing, so then it names what is wrong instead."""
    drawing, rate = f"drawing takes {_ms(draw_ns)} ms a frame", _frames_per_second(report)
    if rate < LOW_FRAMES_PER_SECOND:
        return f"{drawing}, at {per_second(rate, 'frame')}"
    if report.stall_ms >= STALL_MS:
        return f"it freezes for {report.stall_ms:,} ms at a time"
    return f"{drawing}, which leaves too little time for ticks"


def _frames_per_second(report: Report) -> float:
    return min(report.frames * 10_000 // report.period_ms / 10, _MAX_FRAMES_PER_SECOND)


def _rounded_ms(nanoseconds: int) -> float:
    # `round` with digits goes by way of text, and would be most of the work of listing a crowd.
    return (nanoseconds + 50) // 100 / 10_000


def _ms(nanoseconds: int) -> str:
    milliseconds = nanoseconds / 1e6
    return f"{milliseconds:,.0f}" if milliseconds >= 10 else f"{milliseconds:.2g}"
