"""Copies of the live world between two frames, and which of them make way for the next.

A small world keeps four that are evenly spaced, and the newest. A large one keeps two: the newest, and one from before
the ticks that some replica has yet to verify. Each copy goes into the memory of one that it replaces.
"""

import dataclasses
import math
import weakref
from collections import deque
from typing import NamedTuple

from tickwright_simulation.simulation import Simulation, snapshot_into
from tickwright_simulation.state.buffers import SnapshotBuffer, trim_heap
from tickwright_simulation.state.snapshot import Snapshot
from tickwright_simulation.state.state import is_large

_PERIODIC_KEPT = 4
"""Together they reach further back than a client may lag."""
_FRAMES_BETWEEN_COPIES = 4
"""Of a large world, so that no command waits for two."""
_FRAMES_BETWEEN_SIZES = 30


class Checkpoint(NamedTuple):
    frame: int
    snapshot: Snapshot


@dataclasses.dataclass(eq=False)
class _Kept:
    frame: int
    snapshot: Snapshot
    buffer: SnapshotBuffer
    loans: list[weakref.ref[Snapshot]] = dataclasses.field(default_factory=list)

    @property
    def is_lent(self) -> bool:
        return any(loan() is not None for loan in self.loans)


class Checkpoints:
    """A checkpoint that was handed out stays true, and keeps its memory, for as long as anything refers to it."""

    def __init__(self, simulation: Simulation) -> None:
        self.verified_frames: dict[object, int] = {}
        """For each replica, the last frame in which it can no longer turn out to have diverged."""
        self.is_ready = False
        """Whether the next copy would be quick, and would cost neither more memory nor a checkpoint that is needed."""
        self.is_large = is_large(simulation.state.size_bytes)
        self._simulation = simulation
        self._kept: list[_Kept] = []
        self._unused: SnapshotBuffer | None = None
        self._periodic_frames = deque([0], maxlen=_PERIODIC_KEPT)
        self._keeps_only_one = False
        self._frames_since_copy = self._frames_since_size = 0
        if self.is_large:
            trim_heap()
        self.take(0)
        # Nobody waits yet, so the first joiner needn't either.
        while self.is_large and not self.is_ready:
            self.prepare()

    @property
    def newest_frame(self) -> int:
        return self._kept[-1].frame

    @property
    def periodic_frame(self) -> int:
        return self._periodic_frames[-1]

    @property
    def first_frame(self) -> int:
        """The frames after this one are to be kept."""
        return self._periodic_frames[0]

    @property
    def are_all_lent(self) -> bool:
        """Whether a large world's next copy would need a third block of memory."""
        return self.is_large and sum(kept.is_lent for kept in self._kept) > 1

    def newest(self) -> Checkpoint:
        return self._lend(self._kept[-1])

    def before(self, tick: int) -> Checkpoint:
        """The newest from before this tick, or else the oldest."""
        usable = self._usable()
        return self._lend(next((kept for kept in reversed(usable) if kept.snapshot.tick < tick), usable[0]))

    def take(self, frame: int, *, periodic: bool = False) -> None:
        """Unless `is_ready`, this may be slow."""
        if periodic:
            self._periodic_frames.append(frame)
        if self._kept and self.newest_frame == frame:
            return
        self.is_large = is_large(self._simulation.state.size_bytes)
        staying = self._staying()
        if self.is_large and len(staying) > 1:
            staying = [kept for kept in staying if kept.is_lent]
        buffers = self._free_buffers(staying) or [SnapshotBuffer()]
        # First, so that nothing refers to the memory any more.
        self._kept, self._unused = staying, None
        self._kept.append(_Kept(frame, snapshot_into(self._simulation, buffers[0]), buffers[0]))
        if len(buffers) > 1 and self._may_hold_unused():
            self._unused = buffers[1]
        self.is_ready, self._frames_since_copy = False, 0

    def restart(self, frame: int) -> None:
        """The simulation has another world now, to which no earlier checkpoint leads."""
        self._unused = next(iter(self._free_buffers([])), None)
        self._kept.clear()
        self._periodic_frames = deque([frame], maxlen=_PERIODIC_KEPT)
        self.take(frame)

    def prepare(self) -> None:
        """Call once a frame. It spends a moment on the memory for the next copy, and updates `is_ready`."""
        self._frames_since_copy += 1
        self._frames_since_size += 1
        if self.is_ready and not self.is_large and self._frames_since_size < _FRAMES_BETWEEN_SIZES:
            return
        size_bytes, self._frames_since_size = self._simulation.state.size_bytes, 0
        self.is_large = is_large(size_bytes)
        staying = self._staying()
        if not self._free_buffers(staying) and self._may_hold_unused():
            self._unused = SnapshotBuffer()
        buffers = self._free_buffers(staying)
        is_prepared = bool(buffers) and buffers[0].prepare(size_bytes)
        self.is_ready = is_prepared and (not self.is_large or (len(staying) < 2 and self._is_rested))

    def claim_frame(self) -> bool:
        """Whether other work may copy the world in this frame. If so, the next checkpoint keeps its distance."""
        if self.is_large:
            if not self._is_rested:
                return False
            self.is_ready, self._frames_since_copy = False, 0
        return True

    def keep_only_one(self, only_one: bool) -> None:
        """While a rewind needs the memory. A small world keeps them all."""
        self._keeps_only_one = only_one
        if only_one and self.is_large:
            self._kept, self._unused, self.is_ready = self._kept[-1:], None, False

    @property
    def _is_rested(self) -> bool:
        return self._frames_since_copy >= _FRAMES_BETWEEN_COPIES

    def _lend(self, kept: _Kept) -> Checkpoint:
        snapshot = dataclasses.replace(kept.snapshot)
        kept.loans = [*(loan for loan in kept.loans if loan() is not None), weakref.ref(snapshot)]
        self.is_ready = False
        return Checkpoint(kept.frame, snapshot)

    def _usable(self) -> list[_Kept]:
        return [kept for kept in self._kept if kept.frame >= self.first_frame]

    def _staying(self) -> list[_Kept]:
        """Those that should outlast the next copy."""
        usable = self._usable()
        if not self.is_large:
            return [kept for kept in usable if kept.frame in self._periodic_frames]
        lent = [kept for kept in self._kept if kept.is_lent]
        verified_frame = min(self.verified_frames.values(), default=math.inf)
        early_enough = [kept for kept in usable if kept.frame <= verified_frame] or usable[:1]
        if self._keeps_only_one or any(kept in lent for kept in early_enough):
            return lent
        return [*early_enough[-1:], *lent]

    def _free_buffers(self, staying: list[_Kept]) -> list[SnapshotBuffer]:
        replaced = [kept.buffer for kept in self._kept if kept not in staying and not kept.is_lent]
        return [*replaced, self._unused] if self._unused else replaced

    def _may_hold_unused(self) -> bool:
        return not self.is_large or (len(self._kept) < 2 and not self._keeps_only_one)
