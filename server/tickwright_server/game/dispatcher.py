"""Hands each message from a client to the part that handles it.

A client is disconnected if its messages are malformed, too frequent or out of turn.
"""

from dataclasses import dataclass
from typing import get_args

from tickwright_proto import messages
from tickwright_proto.codec import decode_from_client
from tickwright_proto.errors import ProtocolError
from tickwright_proto.messages import ClientMessage, Receipt
from tickwright_proto.record import ProfilerConstants as Key
from tickwright_server.clients import limits
from tickwright_server.clients.auth import RefusedError
from tickwright_server.clients.health import HealthBoard
from tickwright_server.clients.lobby import Lobby
from tickwright_server.clients.presence import PresenceRelay
from tickwright_server.clients.requests import RequestHandler
from tickwright_server.clients.session import WITH_REPLICA, Session, Stage
from tickwright_server.game.command_queue import CommandQueue
from tickwright_server.game.delivery import CommandDelivery
from tickwright_server.game.effects import Close, Outbox
from tickwright_server.game.rewinds import Rewinds
from tickwright_server.game.status import GameCounters, StatusReporter
from tickwright_server.pacing.clock import GameClock
from tickwright_server.replication.sync import Sync
from tickwright_simulation.record_builder import RecordBuilder
from tickwright_simulation.rule_files.comparison import is_extended

_LATER_ACTIONS = [action for action in get_args(messages.Action) if action not in messages.FIRST_ACTIONS]
_FEATURES = messages.Features([messages.PRESENCE, messages.REPORTS, *_LATER_ACTIONS])


@dataclass
class MessageDispatcher:
    _world: str
    _rewinds: Rewinds
    _outbox: Outbox
    _lobby: Lobby
    _sync: Sync
    _command_queue: CommandQueue
    _delivery: CommandDelivery
    _requests: RequestHandler
    _presence: PresenceRelay
    _health: HealthBoard
    _status: StatusReporter
    _clock: GameClock
    _record_builder: RecordBuilder
    _counters: GameCounters

    def receive(self, session: Session, payload: bytes, now: float) -> None:
        session.heard_at = now
        try:
            if not session.messages.take(now):
                raise ProtocolError(f"The client sent over {limits.MESSAGES_PER_SECOND} messages a second.")
            message = decode_from_client(payload)
            # Most messages are acks, and matching one would take as long as handling it.
            if type(message) is messages.Ack and session.stage in WITH_REPLICA:
                self._sync.note_ack(session, message, self._clock.paced_rate, now)
            else:
                self._handle(session, message, now)
        except ProtocolError as error:
            self._lobby.disconnect(session, str(error), now)
        except RefusedError as error:
            self._lobby.disconnect(session, str(error), now, retry=error.retry)

    def _handle(self, session: Session, message: ClientMessage, now: float) -> None:
        has_replica = session.stage in WITH_REPLICA
        is_admitted = has_replica or session.stage is Stage.CONSOLE
        match message:
            case messages.Report() if has_replica:
                self._sync.note_ack(session, message.ack, self._clock.paced_rate, now)
                self._health.note_report(session, message, now)
            case messages.Submit() if has_replica:
                self._take_command(session, message)
            case messages.SetPresence() if has_replica:
                self._presence.receive(session, message.state)
            case messages.TickTimes() if has_replica:
                self._health.note_tick_times(session, message)
            case messages.SnapshotProgress() if has_replica:
                self._sync.note_progress(session, message, now)
            case messages.Desync() if has_replica:
                self._sync.repair(session, message.tick, now)
            case messages.DesyncFindings() if has_replica:
                self._sync.note_findings(session, message)
            case messages.FollowRewinds() if has_replica:
                session.follows_rewinds = True
            case messages.Hello() if not is_admitted and not session.waiting_hello:
                self._lobby.check_secret(session, message, now)
                if not self._lobby.ask_about_files(session, message):
                    self._welcome(session, message, None, now)
            case messages.FileDifferences() if session.waiting_hello:
                self._welcome(session, session.waiting_hello, message, now)
            case messages.Chat() if is_admitted:
                self._requests.chat(session, message.text, now)
            case messages.Control() if is_admitted:
                self._requests.handle(session, message, now)
            case messages.WantStats() if is_admitted:
                self._lobby.set_wants_stats(session, message.wanted)
            case messages.Leave():
                self._outbox.add(Close(session.connection, "The client left."))
                self._lobby.remove(session, "The client left.", now, may_return=False)
            case _:
                raise ProtocolError(f"The message {type(message).__name__} came out of turn.")

    def _welcome(
        self, session: Session, hello: messages.Hello, files: messages.FileDifferences | None, now: float
    ) -> None:
        self._lobby.admit(session, hello, files, now)
        player, epoch = session.player, self._rewinds.epoch
        number, last_number = (player.record.player, self._delivery.last_received(player)) if player else (0, 0)
        welcome = messages.Welcome(self._world, epoch, number, session.name, session.is_admin, last_number)
        self._outbox.send(session.connection, welcome)
        if session.stage is not Stage.CONSOLE:
            self._health.join(session, now)
            if is_extended(hello.instance):
                self._outbox.send(session.connection, _FEATURES)
            self._outbox.send(session.connection, self._status.for_clients())
            self._rewinds.note_welcome(session, hello)
            self._sync.join(session, hello.last_frame if hello.epoch == epoch else None)

    def _take_command(self, session: Session, submit: messages.Submit) -> None:
        self._record_builder.add(Key.NUMBER_OF_SERVER_RPCS, 1)
        if session.player is None:
            self._counters.commands_refused += 1
            self._outbox.send(session.connection, Receipt(submit.number, "A spectator can't give commands."))
        else:
            self._command_queue.enqueue(session.player, submit)
