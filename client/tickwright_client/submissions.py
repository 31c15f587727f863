"""Exactly-once delivery of commands, on the client: numbering, sending again, and knowing when the replica shows one.

The server's half, `tickwright_server.game.delivery`, states the invariant.
"""

import logging
from collections import deque
from dataclasses import dataclass

from tickwright_proto.epochs import GIVEN_BEFORE_REWIND, was_rewound
from tickwright_proto.errors import TickwrightError
from tickwright_proto.messages import MAX_COMMANDS_IN_FLIGHT, GameStatus, Receipt, Submit, Welcome

MAX_WAITING_COMMANDS = 1024
_KEPT_HEARTBEATS = 10
"""A power cut can cost the server its last second of commands, so they are kept to be sent again. They aren't kept for
good, or they would be sent to a host who restores a backup."""

logger = logging.getLogger("tickwright.client")


@dataclass(eq=False)
class Submission:
    command: bytes
    number: int = 0
    """0 until it is first sent."""
    settled: bool = False
    """Whether it has had a receipt, or is lost."""
    refusal: str | None = None
    lost: str | None = None
    """Why the replica will never show it. Unless this says more, the server may or may not have applied it."""
    is_finished: bool = False
    """Whether its sender has been told the outcome."""
    is_before_rewind: bool = False
    """If so it is sent only to ask for the outcome, and never to a server that would take it as new."""


class Submissions:
    """The replica reports what the server sends, and hands on the outcomes from `take_finished`."""

    def __init__(self) -> None:
        self._last_number = 0
        self._unsent: deque[Submission] = deque()
        self._in_flight: dict[int, Submission] = {}
        self._kept: deque[tuple[int, Submission]] = deque(maxlen=MAX_WAITING_COMMANDS)
        """Accepted commands that a power cut could undo, each with the count of heartbeats at its receipt."""
        self._unshown: dict[Submission, int | None] = {}
        """Accepted commands, each with a frame by whose end it is applied, or None until one is known."""
        self._finished: list[Submission] = []
        self._sent_frame: int | None = None
        """The last frame sent on this connection. Until there is one, receipts come without their frames."""
        self._heartbeats = 0
        self._last_pacing: object = None

    def __bool__(self) -> bool:
        """Whether any command lacks its receipt, or doesn't show yet."""
        return bool(self._unsent or self._in_flight or self._unshown)

    def add(self, command: bytes) -> Submission:
        if len(self._unsent) >= MAX_WAITING_COMMANDS:
            raise TickwrightError(f"{MAX_WAITING_COMMANDS} commands are already waiting to be sent.")
        self._unsent.append(Submission(command))
        return self._unsent[-1]

    def take_sendable(self) -> list[Submit]:
        sendable = []
        while self._unsent and len(self._in_flight) < MAX_COMMANDS_IN_FLIGHT:
            submission = self._unsent.popleft()
            if not submission.number:
                self._last_number = submission.number = self._last_number + 1
            self._in_flight[submission.number] = submission
            sendable.append(Submit(submission.number, submission.command))
        return sendable

    def take_finished(self, shown_frame: int | None) -> list[Submission]:
        """Commands that are refused, lost or shown. The replica has run `shown_frame`, or with None, has no world."""
        while self._unshown and shown_frame is not None:
            submission, frame = next(iter(self._unshown.items()))
            if frame is None or frame > shown_frame:
                break
            self._finish(submission)
        finished, self._finished = self._finished, []
        return finished

    def resume_after(self, last_frame: int) -> int:
        """The frame to ask the server to go on from, for a replica that has all up to `last_frame`.

        With commands open, it asks for its last frame again. Only a frame shows that the server resumes rather than
        sends a snapshot, and a paused game has no new frames.
        """
        return max(0, last_frame - 1) if self else last_frame

    def note_frame(self, number: int) -> None:
        """The server has sent this frame, or announced the snapshot of its end."""
        if self._sent_frame is None:
            self._unshown = {waiting: number if frame is None else frame for waiting, frame in self._unshown.items()}
        self._sent_frame = max(number, self._sent_frame or 0)

    def note_receipt(self, receipt: Receipt) -> bool:
        """Returns whether this is the command's first receipt."""
        submission = self._in_flight.pop(receipt.number, None)
        if submission is None:
            return False
        is_first, submission.settled, submission.refusal = not submission.settled, True, receipt.refusal
        if receipt.refusal is None:
            # What a rewind has kept is on the disk.
            if not submission.is_before_rewind:
                self._kept.append((self._heartbeats, submission))
            if not submission.is_finished:
                self._unshown[submission] = self._sent_frame
        elif submission.is_finished:
            logger.warning("The server lost a command that it had accepted, and then refused it: %r", receipt.refusal)
        else:
            self._finish(submission)
        return is_first

    def note_status(self, status: GameStatus) -> None:
        """An unchanged status is a heartbeat: the server sends one at most for each second that it runs.

        Kept commands expire by heartbeats, not by this machine's clock, since what arrives after a stall may have been
        sent before it.
        """
        pacing = (status.speed, status.pause_reasons, status.slowing_for)
        self._heartbeats += pacing == self._last_pacing
        self._last_pacing = pacing
        while self._kept and self._heartbeats - self._kept[0][0] > _KEPT_HEARTBEATS:
            self._kept.popleft()

    def note_welcome(self, welcome: Welcome, earlier: Welcome | None) -> None:
        """On a new connection, send again all that has no receipt, and all that the server has lost."""
        self._sent_frame = self._last_pacing = None
        undone: list[Submission] = []
        if earlier and earlier.world != welcome.world:
            self.abandon("The server now runs another game.")
        elif earlier and was_rewound(earlier.epoch, welcome.epoch):
            undone = self._take_doubtful()
        elif earlier and earlier.epoch != welcome.epoch:
            undone = self._take_undone(welcome.last_number)
        elif earlier and earlier.player != welcome.player:
            # The server has forgotten the player, not the commands.
            self._kept.clear()
        numbered = [*undone, *self._in_flight.values(), *(waiting for waiting in self._unsent if waiting.number)]
        for submission in numbered:
            if submission.is_before_rewind and not 0 < submission.number <= welcome.last_number:
                submission.settled, submission.refusal = True, GIVEN_BEFORE_REWIND
                self._finish(submission)
        numbered = [each for each in numbered if each.refusal != GIVEN_BEFORE_REWIND]
        fresh = [waiting for waiting in self._unsent if not waiting.number]
        self._unsent = deque([*sorted(numbered, key=lambda submission: submission.number), *fresh])
        self._in_flight = {}
        self._last_number = max(self._last_number, welcome.last_number)

    def abandon(self, reason: str) -> None:
        for submission in list(self._unshown):
            self._lose(submission, f"The server accepted the command, but the replica doesn't show it. {reason}")
        for submission in (*self._in_flight.values(), *self._unsent):
            if not submission.is_finished:
                self._lose(submission, reason)
        self._unsent, self._in_flight = deque(), {}
        self._kept.clear()

    def _take_undone(self, servers_last_number: int) -> list[Submission]:
        """After a restart of the server, the accepted commands that it lacks and should be sent again."""
        undone = [submission for _, submission in self._kept if submission.number > servers_last_number]
        survivors = [kept for kept in self._kept if kept[1].number <= servers_last_number]
        self._kept = deque(survivors, maxlen=MAX_WAITING_COMMANDS)
        for submission in undone:
            self._unshown.pop(submission, None)
        for submission in list(self._unshown):
            if submission.number > servers_last_number:
                self._lose(submission, "The server has gone back to a save from before the command.")
        # Frames are numbered afresh at each start.
        self._unshown = dict.fromkeys(self._unshown)
        return undone

    def _take_doubtful(self) -> list[Submission]:
        """After a rewind, the commands whose senders still wait. Only the server knows which are in the history."""
        doubtful = [each for each in (*self._unshown, *self._in_flight.values(), *self._unsent) if not each.is_finished]
        for submission in doubtful:
            submission.is_before_rewind = True
        self._unsent, self._in_flight, self._unshown = deque(), {}, {}
        self._kept.clear()
        return doubtful

    def _lose(self, submission: Submission, reason: str) -> None:
        submission.settled, submission.lost = True, reason
        self._finish(submission)

    def _finish(self, submission: Submission) -> None:
        submission.is_finished = True
        self._unshown.pop(submission, None)
        self._finished.append(submission)
