"""The game's part in a rewind: standing still while the shell prepares it, then taking every client to the new world.

The shell's part is `tickwright_server.rewinder`. An undo differs only in where the world comes from.
"""

import logging
from dataclasses import dataclass, field

from msgspec.structs import replace

from tickwright_proto.epochs import make_epoch, rewinds_in, was_rewound
from tickwright_proto.messages import Hello, Reply, Rewound, Said
from tickwright_server.clients.auth import RefusedError
from tickwright_server.clients.lobby import Lobby
from tickwright_server.clients.players import PlayerRegistry
from tickwright_server.clients.session import Session
from tickwright_server.game.command_queue import CommandQueue
from tickwright_server.game.effects import Effect, Outbox, Rewind
from tickwright_server.game.membership import Membership
from tickwright_server.game.status import GameCounters
from tickwright_server.game.timeline import Timeline
from tickwright_server.pacing.clock import GameClock, Pause
from tickwright_server.replication.sync import Sync
from tickwright_server.saves.commit_policy import CommitPolicy
from tickwright_server.saves.journal import RewindRecord, SavedGame
from tickwright_simulation.state.snapshot import Snapshot

_UNDER_WAY = "the game is being rewound"
_OTHER_SAVE = "The host has put another save in the game's place, such as a backup."

logger = logging.getLogger("tickwright.game")


@dataclass
class Rewinds:
    """After `begin` comes `give_up`, or else `prepare_write` and then `finish` or `give_up`."""

    record: RewindRecord
    _run_token: str
    _outbox: Outbox
    _timeline: Timeline
    _clock: GameClock
    _lobby: Lobby
    _players: PlayerRegistry
    _membership: Membership
    _command_queue: CommandQueue
    _commit_policy: CommitPolicy
    _sync: Sync
    _counters: GameCounters
    is_cancelled: bool = field(default=False, init=False)
    _asker: tuple[Session, int] | None = field(default=None, init=False)

    @property
    def epoch(self) -> str:
        return make_epoch(self._run_token, self.record.count)

    @property
    def is_under_way(self) -> bool:
        return Pause.REWIND in self._clock.pauses

    @property
    def is_spare_free(self) -> bool:
        return self._sync.is_spare_free

    def begin(self, when: str, by: str, now: float, asker: tuple[Session, int] | None = None) -> None:
        """Raises RefusedError. The `asker` is a session and its request, which gets the outcome as a Reply."""
        if not self._commit_policy.has_save:
            raise RefusedError("This game has no save file, so it has no history to go back in.")
        if self.is_under_way:
            raise RefusedError("Another rewind is under way; wait for it, or end it with `rewind cancel`.")
        if reason := self._commit_policy.hold_reason():
            raise RefusedError(f"Nothing was changed: {reason}.")
        self._asker, self.is_cancelled = asker, False
        self._clock.set_pause(Pause.REWIND, _UNDER_WAY)
        self._sync.lend_spare(is_lent=True)
        self._timeline.checkpoints.keep_only_one(True)
        self._commit_policy.commit(now)
        self._outbox.add(Rewind(when, by))

    def cancel(self) -> str:
        """Raises RefusedError."""
        if not self.is_under_way:
            raise RefusedError("No rewind is under way.")
        if self._commit_policy.is_suspended:
            raise RefusedError("The rewind is being written already; undo it once it is done.")
        self.is_cancelled = True
        return "The rewind is cancelled."

    def note_progress(self, share: float) -> None:
        self._clock.set_pause(Pause.REWIND, f"{_UNDER_WAY} ({share:.0%})")

    def prepare_write(self, now: float) -> list[Effect]:
        """The last commit of the future. No other follows until the end, since it would carry that future's counts."""
        self._commit_policy.commit(now, snapshot=True)
        self._commit_policy.is_suspended = True
        return self._outbox.take()

    def give_up(self, reason: str) -> list[Effect]:
        self._end(False, reason)
        return self._outbox.take()

    def finish(self, snapshot: Snapshot, saved: SavedGame, cause: str, answer: str, now: float) -> list[Effect]:
        """The save now holds `saved`, and ends in this snapshot. `cause` begins the reason for the pause."""
        self.record = saved.game.rewinds
        self._counters.rewinds += 1
        taken_back = {record.player: record.taken_back for record in saved.players}
        for player in self._players.remembered():
            player.record = replace(player.record, taken_back=taken_back.get(player.record.player, ()))
        self._timeline.restart(snapshot)
        for refusal in self._command_queue.restart(saved.game):
            self._outbox.add(refusal)
        who = "any player" if self._lobby.settings.players_set_speed else "only an admin"
        self._clock.set_pause(Pause.ASKED, f"{cause}, and {who} can resume it")
        logger.warning("%s", answer)
        self._end(True, answer)

        self._sync.abandon_future()
        for session in list(self._lobby.clients.values()):
            self._take_along(session, now)
        self._membership.restart()
        return self._outbox.take()

    def note_welcome(self, session: Session, hello: Hello) -> None:
        """Call after the Welcome of a client with a replica."""
        has_missed = bool(hello.epoch) and was_rewound(hello.epoch, self.epoch)
        if rewinds_in(hello.epoch) > self.record.count:
            # The client has seen rewinds that this save hasn't, so the save's notice is of an older one.
            self._outbox.send(session.connection, Said("", _OTHER_SAVE))
        elif has_missed and self.record.notice:
            self._outbox.send(session.connection, Said("", self.record.notice))
        # Its last connection may have ended between the Welcome and the snapshot.
        is_still_behind = bool(hello.epoch and session.player and session.player.sees_abandoned)
        session.set_sees_abandoned(has_missed or is_still_behind)

    def _end(self, is_done: bool, text: str) -> None:
        self._commit_policy.is_suspended = False
        self._sync.lend_spare(is_lent=False)
        self._timeline.checkpoints.keep_only_one(False)
        self._clock.set_pause(Pause.REWIND, None)
        if self._asker and self._asker[0].connection in self._lobby.sessions:
            self._outbox.send(self._asker[0].connection, Reply(self._asker[1], is_done, text))
        self._asker = None

    def _take_along(self, session: Session, now: float) -> None:
        if not session.follows_rewinds:
            # It learns of a new epoch only from a Welcome, so it has to connect again.
            self._lobby.disconnect(session, self.record.notice, now, retry=True)
            if session.player:
                self._membership.wait_for_return(session.player)
            return
        last_number = session.player.record.last_number if session.player else 0
        self._outbox.send(session.connection, Rewound(self.epoch, last_number))
        self._outbox.send(session.connection, Said("", self.record.notice))
        session.set_sees_abandoned(True)
        self._sync.start_over(session)
