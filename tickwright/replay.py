"""Plays a save forward and seeks in it, without changing it."""

import copy
import itertools
import time
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

from tickwright_server.saves.command_log import LoggedCommand
from tickwright_server.saves.format import StoredSnapshot
from tickwright_server.saves.history import SaveHistory
from tickwright_server.saves.rerun import Finding, Rerun, mods_of, newest_intact
from tickwright_server.saves.verification import MAX_FINDINGS, Verification, verify
from tickwright_simulation.simulation import Simulation, events_of
from tickwright_simulation.state.snapshot import Snapshot
from tickwright_simulation.stepper import Stepper

__all__ = ["Replay"]

_TICKS_WORTH_A_LOAD = 120


class Bookmark(NamedTuple):
    world: Snapshot
    start: StoredSnapshot
    rerun: Rerun


class Replay:
    """Drives a fresh simulation through a save's history: `seek` says where to, and `advance` does the work.

    It starts at `tick`, by default the first. A save that is being served is seen as it was when this was made.
    With `last_entry`, the journal is followed only as far as that entry.
    """

    def __init__(
        self, path: str | Path, simulation: Simulation, tick: int = 0, *, last_entry: int | None = None
    ) -> None:
        self.simulation = simulation
        self.stepper = Stepper(simulation)
        self.stepper.recording = False
        self.findings: deque[Finding] = deque(maxlen=MAX_FINDINGS)
        """What was damaged or went otherwise than recorded, on the way so far."""
        self._history = SaveHistory(path)
        self.first_tick, self.last_tick = self._history.first_tick, self._history.last_tick
        self._last_entry = self._history.last_entry
        if last_entry is not None:
            self._last_entry = max(self._history.snapshots[0].entry, min(last_entry, self._last_entry))
        self.findings.extend(Finding("damage", self.last_tick, text) for text in self._history.damage)
        self._damaged: set[StoredSnapshot] = set()
        self._events = events_of(simulation)
        self._events.is_collecting = True
        self.seek(tick)
        self._skips_events = self.target > self.first_tick
        try:
            self._jump()
        except BaseException:
            self.close()
            raise

    @property
    def tick(self) -> int:
        return self.simulation.state.tick

    @property
    def commands(self) -> int:
        """Players' commands accepted in the save's life up to here."""
        return self._rerun.commands

    @property
    def faithful(self) -> bool:
        """Whether this is the world as it was played. It isn't once a hash has differed from the record."""
        return self._rerun.faithful

    def removed_mods(self) -> dict[str, int]:
        """The mods that were taken out of the save and aren't loaded here, each with the tick at which it went."""
        snapshots = self._history.snapshots
        present = mods_of(snapshots[-1]) | {mod.name for mod in self.simulation.mods}
        pairs = itertools.pairwise(snapshots)
        return {name: later.tick for stored, later in pairs for name in sorted(mods_of(stored) - present)}

    @property
    def has_other_rules(self) -> bool:
        """Whether other rules or mods played this part, if only by a comment. They may still be `faithful`."""
        return self._rerun.has_other_rules

    def command_log(self) -> Iterator[LoggedCommand]:
        """Who ordered what in all of the kept history, oldest first."""
        return self._history.commands()

    def seek(self, tick: int) -> None:
        """Set `target`, earlier or later, as near to `tick` as the history reaches."""
        self.target = max(self.first_tick, min(tick, self.last_tick))

    def events(self) -> list[Any]:
        """What the rules have emitted since the last call. A seek back, or over 120 ticks ahead, skips its way."""
        return self._events.take()

    def advance(self, budget_s: float | None = None) -> bool:
        """Work toward the target, overrunning the budget by one tick or one load at most. Returns whether it's there.

        At the target, commands given while the game stood on that tick are applied, and later ones are not.
        """
        started_s = time.perf_counter()
        self._skips_events |= not 0 <= self.target - self.tick <= _TICKS_WORTH_A_LOAD
        if self._should_jump():
            self._jump()
        tick = self.tick
        while self._run_on():
            # Never stop between a tick and the commands that went in with it: no frame ever showed that state.
            may_stop = self.tick > tick or not self._rerun.is_inside_entry
            tick = self.tick
            if may_stop and budget_s is not None and time.perf_counter() - started_s >= budget_s:
                return False
        self._skips_events = False
        return True

    def step(self) -> None:
        """From the target, run the next tick and the commands that went in with it, and nothing else."""
        self.seek(self.target + 1)
        while self.tick < self.target and self._run_on():
            pass
        # Where the rules were changed, the game went on from a snapshot of its own.
        if any(stored.origin for stored in self._snapshots_ahead()):
            self._jump()
        self._skips_events = False

    def bookmark(self) -> Bookmark:
        """Keep this place in memory, so that `return_to` needn't replay from the save's nearest snapshot."""
        return Bookmark(self.simulation.snapshot(), self._start, copy.copy(self._rerun))

    def return_to(self, bookmark: Bookmark) -> None:
        self.simulation.restore(bookmark.world)
        self._start, self._rerun, self.target = bookmark.start, copy.copy(bookmark.rerun), bookmark.world.tick

    def verify(self, progress: Callable[[int], None] = lambda tick: None) -> Verification:
        """Run all history up to the target again, comparing it with the record, and end at the target."""
        verification = verify(self._history, self.stepper, self.target, progress)
        self._jump()
        self._skips_events = True
        self.advance()
        return verification

    def close(self) -> None:
        self._history.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _run_on(self) -> bool:
        self._events.discard()
        has_run = self._rerun.advance(self.target, self._last_entry)
        if not self._skips_events:
            self._events.keep()
        return has_run

    def _snapshots_to_target(self) -> list[StoredSnapshot]:
        usable = (stored for stored in self._history.snapshots if stored not in self._damaged)
        return [stored for stored in usable if stored.tick <= self.target and stored.entry <= self._last_entry]

    def _snapshots_ahead(self) -> list[StoredSnapshot]:
        return [
            stored
            for stored in self._snapshots_to_target()
            if stored.number > self._start.number and stored.entry >= self._rerun.entry and stored.tick >= self.tick
        ]

    def _should_jump(self) -> bool:
        if self.target < self.tick:
            return True
        if not (ahead := self._snapshots_ahead()):
            return False
        is_far = ahead[-1].tick - self.tick > _TICKS_WORTH_A_LOAD
        return is_far or not self.faithful or any(stored.origin for stored in ahead)

    def _jump(self) -> None:
        candidates = self._snapshots_to_target()
        self._start, snapshot = newest_intact(self._history, candidates, self._note)
        self._damaged.update(stored for stored in candidates if stored.number > self._start.number)
        self._rerun = Rerun(self._history, self.stepper, self._start, snapshot, self._note)

    def _note(self, finding: Finding) -> None:
        if finding not in self.findings:
            self.findings.append(finding)
