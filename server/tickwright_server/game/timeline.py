"""The live simulation and its recent past, for rolling back a command, resuming a client and explaining a desync."""

import logging
from collections import deque
from typing import NamedTuple

from tickwright_proto.codec import unpack_command
from tickwright_proto.commands import Command
from tickwright_proto.errors import SimulationError
from tickwright_proto.messages import MAX_TEXT_LENGTH, TICK_HASH_BYTES, Frame, Issued
from tickwright_proto.record import ProfilerConstants as Key
from tickwright_proto.text import well_formed
from tickwright_server.game.describer import Describer, WorldChangedError
from tickwright_simulation.playback import DivergenceError, Playback
from tickwright_simulation.record_builder import NANOSECONDS_PER_SECOND, RecordBuilder
from tickwright_simulation.state.snapshot import Snapshot
from tickwright_simulation.stepper import Stepper

_CHECKPOINT_FRAMES = 300
_GRACE_FRAMES = 30
"""How long a checkpoint that is due waits for its memory to be prepared."""
_CHECKPOINTS_KEPT = 4
"""Together they reach further back than a client may lag."""
_MAX_REPLAY_NS = NANOSECONDS_PER_SECOND // 2
"""A checkpoint is taken early once the ticks since the last one took this long, since a rollback runs them again.

The limit is doubled while the checkpoint's memory isn't prepared.
"""

RULES_RAISED = "The rules failed on this command, so it was undone"
NOT_DETERMINISTIC = "the rules are not deterministic; `tickwright check` finds where"

logger = logging.getLogger("tickwright.game")


class Checkpoint(NamedTuple):
    frame: int
    snapshot: Snapshot


class CommandRaisedError(SimulationError):
    """The rules raised on a command. The state is as it was before it."""

    def __init__(self, refusal: str, seconds: float) -> None:
        super().__init__(refusal)
        self.seconds = seconds
        """How long undoing it took."""


class Timeline:
    """A frame is built by `apply` and `step`, in that order, and closed by `end_frame`."""

    def __init__(self, stepper: Stepper, record_builder: RecordBuilder) -> None:
        self.simulation = stepper.simulation
        self.clock_ns = stepper.clock_ns
        self.frame_number = 0
        """Frames in which nothing happened get no number."""
        self._stepper = stepper
        self._record_builder = record_builder
        self._frames: deque[Frame] = deque()
        self._newest = Checkpoint(0, self.simulation.snapshot())
        self._checkpoints = deque([self._newest], maxlen=_CHECKPOINTS_KEPT)
        self._start_tick = self.simulation.state.tick
        self._issued: list[Issued] = []
        self._descriptions: list[str] = []
        self._describer = Describer(self.simulation)
        self._hashes = bytearray()
        self._hash: str | None = None
        self._replay_ns = 0
        self.is_ready_to_copy = False
        """Whether the memory for the next checkpoint is prepared, so that taking it would be quick."""

    @property
    def tick(self) -> int:
        return self.simulation.state.tick

    def apply(self, player: int, packed_command: bytes) -> str | None:
        """Apply a command, or return why not. Raises CommandRaisedError, having rolled it back."""
        try:
            refusal = self._submit(unpack_command(packed_command), player)
        except WorldChangedError:
            self._roll_back()
            return self.apply(player, packed_command)
        except Exception as error:
            logger.exception("A command of player %d made the rules raise, and is refused.", player)
            started_ns = self.clock_ns()
            if self._stepper.is_half_applied:
                self._roll_back()
            seconds = (self.clock_ns() - started_ns) / NANOSECONDS_PER_SECOND
            raise CommandRaisedError(well_formed(f"{RULES_RAISED}: {error!r:.200}."), seconds) from error
        if refusal is not None:
            # It goes into the save, which holds only UTF-8.
            return well_formed(refusal[:MAX_TEXT_LENGTH])
        self._issued.append(Issued(player, packed_command))
        self._descriptions.append(self._describer.words)
        return None

    def take_descriptions(self) -> tuple[str, ...]:
        """The rules' words for each command that was applied since the last call; empty where they have none."""
        descriptions, self._descriptions = tuple(self._descriptions), []
        return descriptions

    def step(self) -> None:
        self._hashes += self._stepper.step().to_bytes(TICK_HASH_BYTES, "little")
        self._record_builder.end_tick()

    def end_frame(self, rate: int) -> Frame | None:
        if not self._issued and not self._hashes:
            return None
        self.frame_number += 1
        frame = Frame(self.frame_number, self._start_tick, rate, self._issued, bytes(self._hashes))
        self._start_tick, self._issued, self._hashes, self._hash = frame.end_tick, [], bytearray(), None
        self._frames.append(frame)
        return frame

    def restart(self, snapshot: Snapshot) -> None:
        """Go on from another world, between two frames. No earlier frame can be resumed from or rebuilt."""
        self.simulation.restore(snapshot)
        self._newest = Checkpoint(self.frame_number, snapshot)
        self._checkpoints = deque([self._newest], maxlen=_CHECKPOINTS_KEPT)
        self._frames.clear()
        self._start_tick, self._hash, self._replay_ns = snapshot.tick, None, 0

    def hash(self) -> str:
        """The whole state's hash, worked out at most once a frame however often it is asked for."""
        if self._hash is None:
            self._hash = self.simulation.hash()
        return self._hash

    def checkpoint(self) -> Checkpoint:
        """The state between this frame and the next. Everyone who asks in one frame shares one copy."""
        if self._newest.frame != self.frame_number:
            started_ns = self.clock_ns()
            self._newest = Checkpoint(self.frame_number, self.simulation.snapshot())
            self._replay_ns, self.is_ready_to_copy = 0, False
            self._record_builder.add(Key.SAVE_DURATION, self.clock_ns() - started_ns)
        return self._newest

    def keep_history(self, ticks_ns: int) -> None:
        """Call once a frame, with the time that its ticks took."""
        self._replay_ns += ticks_ns
        late_frames = self.frame_number - self._checkpoints[-1].frame - _CHECKPOINT_FRAMES
        if late_frames >= (0 if self.is_ready_to_copy else _GRACE_FRAMES):
            self._checkpoints.append(self.checkpoint())
            while self._frames and self._frames[0].number <= self._checkpoints[0].frame:
                self._frames.popleft()
        elif self._replay_ns >= _MAX_REPLAY_NS * (1 if self.is_ready_to_copy else 2):
            self.checkpoint()
        elif not self.is_ready_to_copy:
            started_ns = self.clock_ns()
            self.is_ready_to_copy = self.simulation.prepare_snapshot()
            self._record_builder.add(Key.SAVE_DURATION, self.clock_ns() - started_ns)

    def frames_after(self, number: int) -> list[Frame] | None:
        """None if some of them are no longer kept."""
        if not self._checkpoints[0].frame <= number <= self.frame_number:
            return None
        return [frame for frame in self._frames if frame.number > number]

    def history_to(self, tick: int) -> tuple[Checkpoint, list[Frame]] | None:
        """A checkpoint and the frames that lead from it through `tick`; None if it is too old or in the future."""
        candidates = [self._newest, *reversed(self._checkpoints)]
        start = next((checkpoint for checkpoint in candidates if checkpoint.snapshot.tick < tick), candidates[-1])
        if not start.snapshot.tick <= tick <= self._start_tick:
            return None
        return start, self.frames_after(start.frame) or []

    def _submit(self, command: Command, player: int) -> str | None:
        self._describer.words, self._stepper.before_apply = "", self._describer.describe
        try:
            return self._stepper.submit(command, player)
        finally:
            self._stepper.before_apply = None

    def _roll_back(self) -> None:
        start = self._newest
        with self._stepper.redoing():
            self.simulation.restore(start.snapshot)
            try:
                Playback(self._stepper, start.frame, self.frames_after(start.frame) or []).run_to_end()
            except DivergenceError as error:
                raise SimulationError(
                    f"The game stopped because a command that raised can't be undone: {NOT_DETERMINISTIC}."
                ) from error
            # So that a second such command doesn't replay the same ticks again.
            self.checkpoint()
            for issued in self._issued:
                self._stepper.submit(unpack_command(issued.command), issued.player)
