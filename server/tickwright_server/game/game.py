"""The authoritative game. It does no I/O: it takes messages and `now`, and returns what the shell must do."""

import logging
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from tickwright_proto import messages
from tickwright_proto.commands import Command
from tickwright_proto.errors import SimulationError, describe_error
from tickwright_proto.messages import Frame
from tickwright_proto.pacing import FRAME_SECONDS
from tickwright_proto.record import Figures, ProfilerTickData
from tickwright_proto.record import ProfilerConstants as Key
from tickwright_proto.transport import Connection
from tickwright_server.clients import limits
from tickwright_server.clients.auth import SecretChecker
from tickwright_server.clients.health import HealthBoard
from tickwright_server.clients.lobby import Lobby
from tickwright_server.clients.players import PlayerRegistry
from tickwright_server.clients.presence import PresenceRelay
from tickwright_server.clients.requests import RequestHandler
from tickwright_server.clients.session import Session, Stage
from tickwright_server.game.command_queue import CommandQueue
from tickwright_server.game.command_time import CommandTime
from tickwright_server.game.delivery import CommandDelivery, Decision
from tickwright_server.game.dispatcher import MessageDispatcher
from tickwright_server.game.effects import Answer, Effect, Outbox
from tickwright_server.game.membership import Membership
from tickwright_server.game.rewinds import Rewinds
from tickwright_server.game.status import GameCounters, StatusReporter
from tickwright_server.game.timeline import Timeline
from tickwright_server.pacing.clock import FRAME_BUDGET_SECONDS, GameClock, Pause
from tickwright_server.pacing.commit_wait import CommitWait
from tickwright_server.pacing.overload import OverloadDetector
from tickwright_server.replication.broadcast import Broadcaster
from tickwright_server.replication.sync import Sync
from tickwright_server.saves.commit_policy import CommitPolicy
from tickwright_server.saves.journal import GameRecord, SavedGame
from tickwright_server.saves.spool import Spool
from tickwright_server.settings import GameSettings
from tickwright_simulation.queries import speed_factor_of
from tickwright_simulation.record_builder import NANOSECONDS_PER_SECOND, RecordBuilder
from tickwright_simulation.rule_files.comparison import ServerFiles
from tickwright_simulation.simulation import Simulation
from tickwright_simulation.stepper import Stepper
from tickwright_simulation.tick_rate import tick_rate_of

_FRAME_BUDGET_NS = int(FRAME_BUDGET_SECONDS * NANOSECONDS_PER_SECOND)
_TIMEOUT_CHECK_SECONDS = 1.0
_STEER_SECONDS = 0.1

logger = logging.getLogger("tickwright.game")


class _FrameOutput(NamedTuple):
    """What a frame has to send, once the commit of this number is written. With 0 it needs no commit of its own."""

    commit: int
    frame: Frame | None
    answers: list[Answer]
    decisions: list[Decision]


class Game:
    """Every method that returns effects must have them carried out, in order, before the next call.

    The host may read the public parts, such as `clock` and `lobby`. Whatever makes effects goes through a method.
    """

    def __init__(
        self,
        stepper: Stepper,
        spare: Simulation,
        saved: SavedGame,
        settings: GameSettings,
        *,
        epoch: str,
        has_save: bool,
        lag_verdict: Callable[[], str],
        now: float,
    ) -> None:
        """`stepper` holds the world as `saved` left it. `spare` is a second simulation, in which desyncs are rebuilt.

        `epoch` must differ from that of every earlier start. `lag_verdict` gives the status its sentence about lag.
        """
        self.next_frame_at = now + FRAME_SECONDS
        self.failure: SimulationError | None = None
        """Set when a tick or a switch has raised. The game must then be stopped."""
        self.counters = counters = GameCounters()
        self.record_builder = RecordBuilder(stepper)

        self.clock = clock = GameClock(saved.game, settings, tick_rate_of(stepper.simulation))
        self.world = saved.game.world
        self._stepper = stepper
        self._simulation = stepper.simulation
        self._clock_ns = stepper.clock_ns
        self._outbox = outbox = Outbox()
        self._timeline = timeline = Timeline(stepper, self.record_builder)
        self._players = players = PlayerRegistry(
            saved.players, saved.game.players_seen, settings.commands_per_second, now
        )
        self._delivery = delivery = CommandDelivery(outbox, players)
        self._membership = membership = Membership(timeline, settings.leave_after_seconds)
        self._command_queue = command_queue = CommandQueue(
            timeline, delivery, membership, CommandTime(outbox, now), saved.game.commands, saved.game.overloaded
        )
        self._overload = OverloadDetector(settings.overload_tick_ms, saved.game.overloaded, now)
        self._broadcaster = Broadcaster(outbox)
        self.sync = sync = Sync(outbox, timeline, self._broadcaster, counters, Stepper(spare, stepper.clock_ns))
        self._presence = PresenceRelay(outbox)
        self.health = HealthBoard(outbox, self._simulation, clock, self._overload, now)
        files = ServerFiles(self._simulation)
        self.secret_checker = SecretChecker(settings)
        self.lobby = lobby = Lobby(
            outbox, settings, self.secret_checker, files, players, saved.game.bans, membership, self._forget, now
        )
        autosave_seconds = settings.autosave_seconds if has_save else None
        self._commit_policy = CommitPolicy(outbox, timeline, players, self._game_record, autosave_seconds, now)
        self.rewinds = rewinds = Rewinds(
            saved.game.rewinds,
            epoch,
            outbox,
            timeline,
            clock,
            lobby,
            players,
            membership,
            command_queue,
            self._commit_policy,
            sync,
            counters,
        )
        self.reporter = StatusReporter(
            outbox, timeline, clock, lobby, command_queue, self._game_record, counters, self.health, lag_verdict
        )
        self._requests = RequestHandler(outbox, lobby, clock, self._commit_policy, self.reporter, rewinds)
        self._dispatcher = MessageDispatcher(
            self.world,
            rewinds,
            outbox,
            lobby,
            sync,
            command_queue,
            delivery,
            self._requests,
            self._presence,
            self.health,
            self.reporter,
            clock,
            self.record_builder,
            counters,
        )

        self._unsent: deque[_FrameOutput] = deque()
        self._last_frame_at = self._steered_at = self._timeouts_at = now
        self._commit_wait = CommitWait()
        self._worst_backlog_ticks = 0
        self._frame_is_open = False
        self._switches_checked_at_rewind: int | None = None

    # The frame.

    def run_frame(self, now: float) -> list[Effect]:
        """Call at `next_frame_at`. Afterwards the frame's records are in `record_builder`."""
        started_ns = self._clock_ns()
        deadline_ns = started_ns + _FRAME_BUDGET_NS
        elapsed_seconds, self._last_frame_at = now - self._last_frame_at, now
        self._schedule_next_frame(now)
        self._commit_policy.begin_frame(elapsed_seconds)
        self._commit_wait.begin_frame(now, elapsed_seconds)
        self._membership.pass_time(elapsed_seconds)
        self._set_rate(now)

        # 1. Apply the commands that have arrived, even while paused.
        self._frame_is_open = True
        answers, decisions = self._apply_commands(now, deadline_ns)

        # 2. Run the ticks that are due, hashing the state after each.
        ticks, ticks_ns = self._run_ticks(elapsed_seconds, deadline_ns, now)
        frame = self._timeline.end_frame(self.clock.stated_rate, ticks_ns)

        # 3. Commit to the save: at once if the frame has commands, and otherwise four times a second.
        commit = self._commit_policy.add(frame, now, may_snapshot=not self.failure)
        self._frame_is_open = False

        # 4. Send, but never before the commit. A frame with commands stays in `_unsent`, and later frames behind it,
        # until the shell reports through `committed` that the save has it.
        if frame or answers or decisions:
            self._unsent.append(_FrameOutput(commit, frame, answers, decisions))
        self._send_committed()
        self._broadcaster.serve_next_batch()

        if not self.failure:
            self._housekeep(now)
            # 5. Close the record of each tick, which the shell then publishes.
            self._close_records(elapsed_seconds, ticks, needs_record=bool(self.clock.pauses))
        if commit:
            self._commit_wait.note_commit(now + (self._clock_ns() - started_ns) / NANOSECONDS_PER_SECOND)
        return self._outbox.take()

    def waits_for_commit(self, now: float) -> bool:
        """Whether a frame that is due should let the save go first. If so, ask again in a moment."""
        return bool(self._unsent) and self._timeline.checkpoints.is_large and self._commit_wait.holds_frame(now)

    def _schedule_next_frame(self, now: float) -> None:
        # Deadlines are absolute, so that the timer's rounding doesn't add up. Missed frames are skipped, and the pacer
        # decides how much of their time is made up.
        self.next_frame_at = max(self.next_frame_at + FRAME_SECONDS, now + FRAME_BUDGET_SECONDS / 2)

    def _set_rate(self, now: float) -> None:
        clock = self.clock
        is_empty = self.lobby.settings.pause_when_empty and not self.lobby.players
        clock.set_pause(Pause.EMPTY, "no player is connected" if is_empty else None)
        clock.set_pause(Pause.SAVE, self._commit_policy.hold_reason())
        clock.speed_factor = speed_factor_of(self._simulation)
        if now - self._steered_at >= _STEER_SECONDS:
            behind = [session for session in self.lobby.players if session.pace.backlog_ticks]
            paces = [(session.name, session.pace) for session in behind if session.stage is Stage.PLAYING]
            clock.steer(paces, self._overload.attainable_rate, now - self._steered_at, now)
            self._worst_backlog_ticks = max((pace.backlog_ticks for _, pace in paces), default=0)
            self._steered_at = now

    def _apply_commands(self, now: float, deadline_ns: int) -> tuple[list[Answer], list[Decision]]:
        if self._commit_policy.failure:
            refusals = self._command_queue.refuse_waiting(f"The game is holding: {self._commit_policy.hold_reason()}.")
            self.counters.commands_refused += len(refusals)
            # No commit can be written, and a refusal needs none, since it changes no state.
            self._delivery.send_receipts(refusals)
        if Pause.SAVE in self.clock.pauses or self.rewinds.is_under_way:
            return [], []

        def out_of_time() -> bool:
            return self._clock_ns() >= deadline_ns

        self._command_queue.tell_overload(self._overload.overloaded, now)
        for player, failure in self._membership.apply(out_of_time):
            if player.connection:
                self.lobby.disconnect(self.lobby.sessions[player.connection], f"You can't join. {failure}", now)
        answers = self._command_queue.apply_from_host(now, out_of_time)
        decisions = self._command_queue.apply_from_players(now, out_of_time)
        for _, receipt in decisions:
            self.counters.commands_accepted += receipt.refusal is None
            self.counters.commands_refused += receipt.refusal is not None
        return answers, decisions

    def _run_ticks(self, elapsed_seconds: float, deadline_ns: int, now: float) -> tuple[int, int]:
        due, dropped_seconds = self.clock.begin_frame(elapsed_seconds)
        # So that a command waits for a large world's copy and one frame's ticks, and not for two or three frames'.
        if self._timeline.wants_tickless_frame:
            self.clock.postpone_ticks()
            due = 0
        elif self._timeline.has_just_copied:
            self.clock.postpone_ticks()
            deadline_ns -= _FRAME_BUDGET_NS // 2
        # Only just before the first tick, so that an older world keeps its hash for as long as it is paused.
        if due and self._switches_checked_at_rewind != self.rewinds.record.count:
            try:
                self._command_queue.turn_switches_on()
            except SimulationError as error:
                self.failure = error
                return 0, 0
            self._switches_checked_at_rewind = self.rewinds.record.count
        started_ns = ended_ns = self._clock_ns()
        ticks = 0
        try:
            while ticks < due and (ticks == 0 or ended_ns < deadline_ns):
                self._timeline.step()
                ticks += 1
                ended_ns = self._clock_ns()
        except Exception as error:
            tick = self._simulation.state.tick + 1
            logger.exception("Tick %d raised.", tick)
            self.failure = SimulationError(f"The game stopped because tick {tick} raised {describe_error(error)}.")
        self.counters.ticks += ticks
        self._overload.note(ticks, (ended_ns - started_ns) / NANOSECONDS_PER_SECOND, now)
        self.record_builder.add_seconds(Key.CATCH_UP_DROPPED, dropped_seconds + self.clock.end_frame(ticks))
        return ticks, ended_ns - started_ns

    def _send_committed(self) -> None:
        """Send, in order, the output of each frame whose commit is written. Receipts follow their frame."""
        unsent = self._unsent
        while unsent and unsent[0].commit <= self._commit_policy.committed:
            _, frame, answers, decisions = unsent.popleft()
            if frame:
                self._broadcaster.send(frame)
            for answer in answers:
                self._outbox.add(answer)
            if decisions:
                self._delivery.confirm(decisions)

    def _housekeep(self, now: float) -> None:
        """The work between frames: checkpoints, snapshots for clients, presence, timeouts and the status."""
        self._timeline.keep_history()
        self.sync.work(now, paused=self.paused)
        self._presence.work(now)
        self.health.work(self._broadcaster.sent_frame, now)
        is_due = now >= self._timeouts_at
        if is_due:
            self._timeouts_at = now + _TIMEOUT_CHECK_SECONDS
            self.lobby.check_timeouts(now)
            for session in self.sync.stalled_downloads(now):
                reason = f"The download made no progress for {limits.SILENCE_SECONDS:.0f} s."
                self.lobby.disconnect(session, reason, now, retry=True)
        self.reporter.broadcast(heartbeat=is_due)

    def _close_records(self, elapsed_seconds: float, ticks: int, *, needs_record: bool) -> None:
        if not self._stepper.recording:
            return
        clock = self.clock
        self.record_builder.add_seconds(Key.FRAME_INTERVAL, elapsed_seconds)
        gauges = {
            Key.PAUSED: 1 if clock.pauses else 0,
            Key.TICKS_IN_FRAME: ticks,
            Key.TARGET_TICK_RATE: 0 if clock.pauses else clock.chosen_rate,
            # Rounded down, so that slowing shows at any rate.
            Key.PACED_TICK_RATE: int(clock.rate),
            Key.BACKLOG_TICKS: self._worst_backlog_ticks,
            Key.OVERLOADED: 1 if self._command_queue.overloaded else 0,
        }
        self.record_builder.end_frame(gauges, needs_record=needs_record)

    # What the transport reports.

    def connect(self, connection: Connection, now: float) -> None:
        self.lobby.add(connection, now)

    def receive(self, connection: Connection, payload: bytes, now: float) -> list[Effect]:
        if session := self.lobby.sessions.get(connection):
            self._dispatcher.receive(session, payload, now)
        return self._outbox.take()

    def disconnect(self, connection: Connection, reason: str, now: float) -> None:
        if session := self.lobby.sessions.get(connection):
            self.lobby.remove(session, reason, now, may_return=True)

    def _forget(self, session: Session) -> None:
        self.sync.leave(session)
        self._presence.leave(session)
        self.health.leave(session)

    # What the host reads and sets.

    @property
    def paused(self) -> bool:
        return bool(self.clock.pauses)

    def status(self) -> dict[str, Any]:
        return self.reporter.for_host()

    def pause(self, reason: str) -> None:
        """Pause as a player or an admin would."""
        self.clock.set_pause(Pause.ASKED, reason)

    def resume(self) -> None:
        """End a pause that somebody asked for. Other reasons to pause remain."""
        self.clock.set_pause(Pause.ASKED, None)

    # What the shell reports.

    def issue(self, command: Command) -> int:
        """Queue a command of the host's own, and return the number that its `Answer` will have."""
        return self._command_queue.enqueue_from_host(command)

    def rewind(self, when: str, by: str, now: float) -> list[Effect]:
        """Raises RefusedError."""
        self.rewinds.begin(when, by, now)
        return self._outbox.take()

    def ban(self, name: str, now: float) -> tuple[str, list[Effect]]:
        """Raises RefusedError."""
        return self._requests.ban(name, now), self._outbox.take()

    def change_settings(self, settings: GameSettings, asker: Connection | None, now: float) -> list[Effect]:
        self.lobby.change_settings(settings, asker, now)
        self.clock.change_settings(settings)
        self._overload.limit_ms = settings.overload_tick_ms
        self._commit_policy.set_autosave(settings.autosave_seconds, now)
        return self._outbox.take()

    def committed(self, number: int) -> list[Effect]:
        """The save holds every commit up to this one, so the frames that waited for them can be sent."""
        self._commit_policy.confirm(number)
        self._send_committed()
        return self._outbox.take()

    def snapshot_written(self, commit: int) -> list[Effect]:
        self._requests.answer_saves(commit)
        return self._outbox.take()

    def save_failing(self, failure: str | None) -> list[Effect]:
        self._commit_policy.failure = failure and failure[: messages.MAX_TEXT_LENGTH].rstrip(".")
        if self._commit_policy.failure:
            self._requests.fail_saves(self._commit_policy.failure)
        return self._outbox.take()

    def snapshot_encoded(self, number: int, data: Spool, now: float) -> list[Effect]:
        self.sync.snapshot_encoded(number, data, now)
        return self._outbox.take()

    def send_stats(self, summary: ProfilerTickData) -> list[Effect]:
        self.reporter.send_stats(summary)
        return self._outbox.take()

    def final_commit(self, now: float, *, state_is_good: bool) -> list[Effect]:
        """The first step of a stop. Run no frame after it."""
        # A frame that raised halfway has marked commands as decided, but the journal would lack them.
        if not self._frame_is_open and not self._commit_policy.is_suspended:
            self._commit_policy.commit(now, snapshot=state_is_good, urgent=True)
        return self._outbox.take()

    def disconnect_all(self, reason: str, now: float) -> list[Effect]:
        """The last step of a stop. Clients will try to come back."""
        self._broadcaster.flush_batches()
        for session in list(self.lobby.sessions.values()):
            self.lobby.disconnect(session, reason, now, retry=True)
        return self._outbox.take()

    def last_records(self) -> list[Figures]:
        """A record without a tick, to carry the traffic of the stop."""
        self._close_records(0.0, 0, needs_record=True)
        return self.record_builder.take_records()

    def _game_record(self) -> GameRecord:
        clock, command_queue = self.clock, self._command_queue
        return GameRecord(
            self.world,
            clock.speed,
            Pause.ASKED in clock.pauses,
            command_queue.overloaded,
            command_queue.accepted,
            self._players.players_seen,
            self.lobby.bans,
            self.rewinds.record,
        )
