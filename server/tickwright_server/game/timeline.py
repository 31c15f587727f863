"""The live simulation and its recent past, for rolling back a command, resuming a client and explaining a desync."""

import logging
from collections import deque

from tickwright_proto.codec import unpack_command
from tickwright_proto.commands import Command
from tickwright_proto.errors import SimulationError
from tickwright_proto.messages import MAX_TEXT_LENGTH, TICK_HASH_BYTES, Frame, Issued
from tickwright_proto.pacing import FRAME_SECONDS
from tickwright_proto.record import ProfilerConstants as Key
from tickwright_proto.text import well_formed
from tickwright_server.game.checkpoints import Checkpoint, Checkpoints
from tickwright_server.game.describer import Describer, WorldChangedError
from tickwright_simulation.playback import DivergenceError, Playback
from tickwright_simulation.record_builder import NANOSECONDS_PER_SECOND, RecordBuilder
from tickwright_simulation.state.buffers import trim_heap
from tickwright_simulation.state.snapshot import Snapshot
from tickwright_simulation.stepper import Stepper

_CHECKPOINT_FRAMES = 300
_MAX_REPLAY_SECONDS = 0.5
"""A checkpoint is taken early once the ticks since the last one took this long, since a rollback runs them again."""
_GRACE_SECONDS = 0.5
"""How long a checkpoint that is due waits until taking it would be quick."""
_LARGE_WORLD_GRACE_SECONDS = 3.0
_GRACE_SECONDS_BEFORE_MORE_MEMORY = 10.0
_BUSY_FRAME_NS = 10_000_000
"""A large world's copy waits, for `_GRACE_SECONDS` at most, for a frame whose ticks took less than this.
Then it asks for a frame without ticks."""

RULES_RAISED = "The rules failed on this command, so it was undone"
NOT_DETERMINISTIC = "the rules are not deterministic; `tickwright check` finds where"

logger = logging.getLogger("tickwright.game")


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
        self.wants_tickless_frame = False
        """Whether the next frame is to leave its ticks for later, so that a large world can be copied in it."""
        self.has_just_copied = False
        """Whether the last frame copied a large world."""
        self._stepper = stepper
        self._record_builder = record_builder
        self._frames: deque[Frame] = deque()
        self.checkpoints = Checkpoints(self.simulation)
        self._start_tick = self.simulation.state.tick
        self._issued: list[Issued] = []
        self._descriptions: list[str] = []
        self._describer = Describer(self.simulation)
        self._hashes = bytearray()
        self._hash: str | None = None
        self._replay_ns = 0
        self._is_frame_busy = False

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

    def end_frame(self, rate: int, ticks_ns: int) -> Frame | None:
        self._replay_ns += ticks_ns
        self._is_frame_busy = ticks_ns >= _BUSY_FRAME_NS
        self.wants_tickless_frame = self.has_just_copied = False
        if not self._issued and not self._hashes:
            return None
        self.frame_number += 1
        frame = Frame(self.frame_number, self._start_tick, rate, self._issued, bytes(self._hashes))
        self._start_tick, self._issued, self._hashes, self._hash = frame.end_tick, [], bytearray(), None
        self._frames.append(frame)
        return frame

    def restart(self, snapshot: Snapshot) -> None:
        """Go on from another world, between two frames. No earlier frame can be resumed from or rebuilt."""
        self._restore(snapshot)
        self.checkpoints.restart(self.frame_number)
        self._frames.clear()
        self._start_tick, self._hash, self._replay_ns = snapshot.tick, None, 0

    def hash(self) -> str:
        """The whole state's hash, worked out at most once a frame however often it is asked for."""
        if self._hash is None:
            self._hash = self.simulation.hash()
        return self._hash

    def may_copy(self, waited_seconds: float, small_world_grace_seconds: float = 0.0) -> bool:
        """Whether `checkpoint` would be quick, or has been put off for long enough. If not, ask in the next frame."""
        checkpoints = self.checkpoints
        if waited_seconds < 0:
            return False
        if checkpoints.newest_frame == self.frame_number:
            return True
        is_busy = checkpoints.is_large and self._is_frame_busy
        if checkpoints.is_ready:
            grace_seconds = _GRACE_SECONDS if is_busy else 0
        elif checkpoints.are_all_lent:
            grace_seconds = _GRACE_SECONDS_BEFORE_MORE_MEMORY
        else:
            grace_seconds = _LARGE_WORLD_GRACE_SECONDS if checkpoints.is_large else small_world_grace_seconds
        if waited_seconds < grace_seconds:
            return False
        self.wants_tickless_frame = is_busy
        return not is_busy

    def checkpoint(self) -> Checkpoint:
        """The state between this frame and the next. Everyone who asks in one frame shares one copy."""
        self._take_checkpoint()
        return self.checkpoints.newest()

    def keep_history(self) -> None:
        """Call once a frame, after `end_frame`."""
        checkpoints, started_ns = self.checkpoints, self.clock_ns()
        was_ready = checkpoints.is_ready
        checkpoints.prepare()
        if not was_ready:
            self._record_builder.add(Key.SAVE_DURATION, self.clock_ns() - started_ns)
        late_frames = self.frame_number - checkpoints.periodic_frame - _CHECKPOINT_FRAMES
        if self.may_copy(late_frames * FRAME_SECONDS, _GRACE_SECONDS):
            self._take_checkpoint(periodic=True)
            while self._frames and self._frames[0].number <= checkpoints.first_frame:
                self._frames.popleft()
        elif self.may_copy(self._replay_ns / NANOSECONDS_PER_SECOND - _MAX_REPLAY_SECONDS, _GRACE_SECONDS):
            self._take_checkpoint()

    def frames_after(self, number: int) -> list[Frame] | None:
        """None if some of them are no longer kept."""
        if not self.checkpoints.first_frame <= number <= self.frame_number:
            return None
        return [frame for frame in self._frames if frame.number > number]

    def history_to(self, tick: int) -> tuple[Checkpoint, list[Frame]] | None:
        """A checkpoint and the frames that lead from it through `tick`; None if it is too old or in the future."""
        start = self.checkpoints.before(tick)
        if not start.snapshot.tick <= tick <= self._start_tick:
            return None
        return start, self.frames_after(start.frame) or []

    def _take_checkpoint(self, *, periodic: bool = False) -> None:
        is_new, started_ns = self.checkpoints.newest_frame != self.frame_number, self.clock_ns()
        self.checkpoints.take(self.frame_number, periodic=periodic)
        if is_new:
            self._replay_ns, self.has_just_copied = 0, self.checkpoints.is_large
            self._record_builder.add(Key.SAVE_DURATION, self.clock_ns() - started_ns)

    def _restore(self, snapshot: Snapshot) -> None:
        self.simulation.restore(snapshot)
        if self.checkpoints.is_large:
            trim_heap()

    def _submit(self, command: Command, player: int) -> str | None:
        self._describer.words, self._stepper.before_apply = "", self._describer.describe
        try:
            return self._stepper.submit(command, player)
        finally:
            self._stepper.before_apply = None

    def _roll_back(self) -> None:
        start = self.checkpoints.newest_frame
        with self._stepper.redoing():
            self._restore(self.checkpoints.newest().snapshot)
            try:
                Playback(self._stepper, start, self.frames_after(start) or []).run_to_end()
            except DivergenceError as error:
                raise SimulationError(
                    f"The game stopped because a command that raised can't be undone: {NOT_DETERMINISTIC}."
                ) from error
            # So that a second such command doesn't replay the same ticks again.
            if not self.checkpoints.are_all_lent:
                self._take_checkpoint()
            for issued in self._issued:
                self._stepper.submit(unpack_command(issued.command), issued.player)
