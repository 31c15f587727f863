"""The player's commands, from the click until the server's answer has been shown."""

import asyncio
import time
from collections import deque
from dataclasses import dataclass, field
from typing import Literal

from msgspec import Struct

from tickwright import Client, Command, TickwrightError
from tickwright_colony import Colony
from tickwright_colony.orders import MOST_SITES_AT_ONCE
from tickwright_colony_client.presentation.content import Text
from tickwright_colony_client.presentation.tools import Area, Tile, area_of, sites_of

_ACCEPTED_SECONDS = 0.7
_REFUSED_SECONDS = 4.0
_SLOW_ANSWER_SECONDS = 0.4
_MOST_SHOWN = 64
_ON_MAP = ("place", "pave", "fell", "cancel", "demolish", "pause")
"""A mod's command may have an `x` or a `kind` that means something else."""


@dataclass
class SentCommand:
    command: Command
    sent_at: float = field(default_factory=time.monotonic)
    refusal: str | None = None
    answered_at: float | None = None

    @property
    def is_pending(self) -> bool:
        return self.answered_at is None

    @property
    def is_on_map(self) -> bool:
        return self.command.get("type") in _ON_MAP

    @property
    def seconds_answered(self) -> float:
        return 0.0 if self.answered_at is None else time.monotonic() - self.answered_at

    def answer(self, refusal: str | None) -> None:
        self.refusal, self.answered_at = refusal, time.monotonic()


class CommandMark(Struct, frozen=True):
    """A command, as it is shown on the map."""

    area: Area
    state: Literal["pending", "accepted", "refused"]
    note: Text | None = None
    kind: str = ""
    sites: tuple[Tile, ...] = ()
    """Where a pending command would build `kind`."""
    faded: float = 0.0
    """How far the mark of an accepted command has faded, from 0 to 1."""


class PendingCommands:
    def __init__(self, client: Client | None) -> None:
        self._client = client
        self._sent: deque[SentCommand] = deque(maxlen=_MOST_SHOWN)

    @property
    def player(self) -> int:
        """0 for someone who only watches."""
        return self._client.player if self._client else 0

    def send(self, command: Command) -> None:
        sent = SentCommand(command)
        self._sent.append(sent)
        if self._client is None or not self.player:
            sent.answer("You are only watching.")
            return

        def answered(receipt: asyncio.Future[str | None]) -> None:
            sent.answer(str(receipt.exception()) if receipt.exception() else receipt.result())

        try:
            self._client.send(command).add_done_callback(answered)
        except TickwrightError as error:
            sent.answer(str(error))

    def refuse(self, command: Command, reason: str) -> None:
        """Show it as refused, without sending it."""
        self._sent.append(sent := SentCommand(command))
        sent.answer(reason)

    def shown(self) -> list[SentCommand]:
        """Those that are pending, or were answered a moment ago."""
        return [
            sent
            for sent in self._sent
            if sent.seconds_answered < (_REFUSED_SECONDS if sent.refusal else _ACCEPTED_SECONDS)
        ]

    def latest(self, /, **fields: object) -> SentCommand | None:
        """The last command with these fields that the replica may not show yet."""
        standing = (sent for sent in reversed(self.shown()) if not sent.refusal)
        return next((sent for sent in standing if fields.items() <= sent.command.items()), None)

    def marks(self, colony: Colony) -> list[CommandMark]:
        """Only the last has a note, so that notes don't cover each other."""
        on_map = [sent for sent in self.shown() if sent.is_on_map]
        return [_mark_of(colony, sent, is_last=sent is on_map[-1]) for sent in on_map]


def _mark_of(colony: Colony, sent: SentCommand, *, is_last: bool) -> CommandMark:
    area = area_of(colony, sent.command)
    if sent.refusal:
        return CommandMark(area, "refused", Text(sent.refusal, tone="warning", icon="cancel") if is_last else None)
    if not sent.is_pending:
        return CommandMark(area, "accepted", faded=min(sent.seconds_answered / _ACCEPTED_SECONDS, 1))
    is_slow = time.monotonic() - sent.sent_at > _SLOW_ANSWER_SECONDS
    note = Text("Waiting for the server", "small", "info") if is_last and is_slow else None
    sites = tuple(sites_of(colony, sent.command)[:MOST_SITES_AT_ONCE])
    return CommandMark(area, "pending", note, sent.command.get("kind", ""), sites)
