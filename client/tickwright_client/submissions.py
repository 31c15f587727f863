"""A client's commands on their way to a receipt, numbered so that each applies once whatever the link does."""

import math
from collections import deque
from dataclasses import dataclass

from tickwright_proto.errors import TickwrightError
from tickwright_proto.messages import MAX_COMMANDS_IN_FLIGHT, Receipt, Submit

MAX_WAITING_COMMANDS = 1024
_KEPT_SECONDS = 10.0
"""A power cut can cost the server its last second of commands. They are kept this long, to be sent again."""


@dataclass(eq=False)
class Submission:
    command: bytes
    number: int = 0
    """0 until it is first sent."""
    settled: bool = False
    refusal: str | None = None
    lost: str | None = None
    """Why no answer will come. The command may or may not have been applied."""
    accepted_at: float = math.inf


class Submissions:
    def __init__(self) -> None:
        self._last_number = 0
        self._unsent: deque[Submission] = deque()
        self._in_flight: dict[int, Submission] = {}
        self._accepted: deque[Submission] = deque(maxlen=MAX_WAITING_COMMANDS)

    def __bool__(self) -> bool:
        """Whether any command still lacks its receipt."""
        return bool(self._unsent or self._in_flight)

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

    def settle(self, receipt: Receipt, now: float) -> Submission | None:
        """Returns the submission, unless it was answered before."""
        submission = self._in_flight.pop(receipt.number, None)
        if submission is None:
            return None
        if receipt.refusal is None:
            submission.accepted_at = now
            self._accepted.append(submission)
        was_settled, submission.settled, submission.refusal = submission.settled, True, receipt.refusal
        return None if was_settled else submission

    def forget_old(self, now: float) -> None:
        """Call only while the server is heard from, so that an outage doesn't age anything."""
        while self._accepted and now - self._accepted[0].accepted_at > _KEPT_SECONDS:
            self._accepted.popleft()

    def forget_accepted(self) -> None:
        self._accepted.clear()

    def restart(self, servers_last_number: int) -> None:
        """On a new link, send again all that has no receipt, and all that the server has lost."""
        lost = [submission for submission in self._accepted if submission.number > servers_last_number]
        for submission in lost:
            self._accepted.remove(submission)
        numbered = [*lost, *self._in_flight.values(), *(waiting for waiting in self._unsent if waiting.number)]
        fresh = [waiting for waiting in self._unsent if not waiting.number]
        self._unsent = deque([*sorted(numbered, key=lambda submission: submission.number), *fresh])
        self._in_flight = {}
        self._last_number = max(self._last_number, servers_last_number)

    def abandon(self, reason: str) -> list[Submission]:
        """Give up on everything, and return what was still unanswered."""
        unanswered = [waiting for waiting in (*self._in_flight.values(), *self._unsent) if not waiting.settled]
        for submission in unanswered:
            submission.settled, submission.lost = True, reason
        self._unsent, self._in_flight = deque(), {}
        self._accepted.clear()
        return unanswered
