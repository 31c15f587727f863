"""Runs a save's whole history again, and compares every tick's hash and every snapshot with the recorded ones."""

from collections.abc import Callable
from dataclasses import dataclass, field

from tickwright_proto.diff import diff_snapshots
from tickwright_proto.snapshot import Snapshot
from tickwright_proto.stepper import Stepper
from tickwright_proto.text import printable
from tickwright_server.saves.history import SaveReader
from tickwright_server.saves.rerun import Finding, Rerun, load_or_report

MAX_FINDINGS = 100


@dataclass
class Verification:
    verified_ticks: int = 0
    unverifiable_ticks: int = 0
    """Those that other rules or mods ran. They are neither right nor wrong."""
    findings: list[Finding] = field(default_factory=list)

    def note(self, finding: Finding) -> None:
        # Here a refusal only ever follows from an earlier finding.
        if finding.kind != "refusal" and len(self.findings) < MAX_FINDINGS:
            self.findings.append(finding)


def verify(reader: SaveReader, stepper: Stepper, until_tick: int, progress: Callable[[int], None]) -> Verification:
    """After a desync it goes on from the next snapshot. `progress` gets the tick."""
    result, simulation = Verification(), stepper.simulation
    for text in reader.damage:
        result.note(Finding("damage", reader.last_tick, text))
    snapshots = [stored for stored in reader.snapshots if stored.tick <= until_tick]
    ends = [(stored.tick, stored.entry) for stored in snapshots[1:]] + [(until_tick, reader.last_entry)]
    rerun: Rerun | None = None
    for stored, (end_tick, end_entry) in zip(snapshots, ends, strict=True):
        snapshot = load_or_report(reader, stored, result.note)
        if stored.rules != simulation.rules:
            result.unverifiable_ticks += end_tick - stored.tick
            rerun = None
            continue
        if stored.origin or (rerun and snapshot and not _agrees(snapshot, simulation.snapshot(), result)):
            rerun = None
        if snapshot and not (rerun and rerun.faithful):
            rerun = Rerun(reader, stepper, stored, snapshot, result.note)
        tick = stored.tick
        while rerun and rerun.advance(end_tick, end_entry):
            result.verified_ticks += rerun.faithful and simulation.state.tick > tick
            tick = simulation.state.tick
            progress(tick)
    return result


def _agrees(recorded: Snapshot, rerun: Snapshot, result: Verification) -> bool:
    if recorded.hash() == rerun.hash():
        return True
    # With ticks apart, the journal broke off, and that is already noted.
    if recorded.tick == rerun.tick:
        where = "; ".join(map(str, diff_snapshots(recorded, rerun, limit=3))) or "its settings"
        text = f"The snapshot of tick {recorded.tick} differs from the journal's result: {printable(where)}."
        result.note(Finding("desync", recorded.tick, text))
    return False
