"""A client's copy of the game. It does no I/O: it takes messages and `now`, and returns what the shell must do."""

import enum
import math
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from msgspec.structs import replace

from tickwright_client.desync_compare import DesyncComparer
from tickwright_client.download import Download
from tickwright_client.event_filter import EventFilter
from tickwright_client.feed import Feed
from tickwright_client.presence import PresenceExchange
from tickwright_client.reports.reporter import Reporter
from tickwright_client.submissions import Submission, Submissions
from tickwright_client.tick_runner import TickRunner
from tickwright_proto import messages
from tickwright_proto.codec import decode_from_server, encode, pack_command
from tickwright_proto.commands import Command
from tickwright_proto.epochs import was_rewound
from tickwright_proto.errors import ProtocolError
from tickwright_proto.messages import (
    ClientMessage,
    GameStatus,
    Goodbye,
    Hello,
    Reply,
    RuleFileList,
    Said,
    Stats,
    Welcome,
)
from tickwright_proto.pacing import FRAME_SECONDS, SPEED_MULTIPLES
from tickwright_proto.record import ProfilerConstants as Key
from tickwright_simulation.playback import DivergenceError, Playback
from tickwright_simulation.queries import speed_factor_of
from tickwright_simulation.record_builder import NANOSECONDS_PER_SECOND, RecordBuilder
from tickwright_simulation.rule_files.comparison import extended_instance
from tickwright_simulation.simulation import events_of
from tickwright_simulation.state.diff import DesyncReport
from tickwright_simulation.state.snapshot import Snapshot
from tickwright_simulation.stepper import Stepper
from tickwright_simulation.tick_rate import tick_rate_of

FRAME_BUDGET_SECONDS = 0.9 * FRAME_SECONDS
MAX_BACKLOG_BYTES = 64 * 2**20
_ACK_SECONDS = 0.095
_BATCHED_ACK_SECONDS = 0.5
_BEHIND_SECONDS = 0.75
_BEHIND_TICKS = 3
_IDLE_RECORD_SECONDS = 0.25
_IDLE_RECORD_TICKS = 2
"""At a low rate, these numbers of ticks take the place of the times above them."""


class Phase(enum.Enum):
    PREPARING = "preparing"
    CONNECTING = "connecting"
    DOWNLOADING = "downloading"
    CATCHING_UP = "catching up"
    LIVE = "live"
    REPAIRING = "repairing"
    RECONNECTING = "reconnecting"
    ENDED = "ended"


@dataclass
class ClientCounters:
    verified_ticks: int = 0
    commands_accepted: int = 0
    commands_refused: int = 0
    desyncs: int = 0
    repairs: int = 0
    reconnects: int = 0
    rewinds: int = 0
    """How often the replica has taken a world that was rewound, or whose rewind was undone."""
    snapshots: int = 0
    """How often it has taken the server's world, for whatever reason, and so skipped the commands before that."""


class Decode(NamedTuple):
    """Decompress this off the loop, then call `Replica.snapshot_decoded` with the download."""

    download: Download


Effect: TypeAlias = (
    bytes | Decode | RuleFileList | Submission | DivergenceError | DesyncReport | Said | Reply | Stats | Goodbye
)
"""Bytes are a message to send. A list of files is to be compared with the disk and answered. A submission has just
been refused, lost or shown. The rest is passed on to the user."""


class Replica:
    """Raises ProtocolError or SnapshotError at a server that it can't follow."""

    def __init__(self, stepper: Stepper, hello: Hello, *, limit_catch_up: bool, now: float) -> None:
        self.simulation = stepper.simulation
        self.record_builder = RecordBuilder(stepper)
        self.counters = ClientCounters()
        self.events = events_of(self.simulation)
        self.feed = Feed(self.simulation)
        self.presence = PresenceExchange()
        self.reporter = Reporter(stepper, now)
        self.server_features: list[str] = []
        self.welcome: Welcome | None = None
        self.status: GameStatus | None = None
        self.has_world = False
        self.is_admitted = False
        """From the Welcome until the connection is lost."""
        self.next_frame_at = now
        self.may_slow_game = True
        """If not, it reports no backlog, so the server doesn't wait for it."""

        self._stepper = stepper
        instance = extended_instance(hello.instance, self.simulation.list_rule_files())
        self._hello = replace(hello, rules=self.simulation.rules, instance=instance)
        self._runner = TickRunner(stepper, self.record_builder, limit_catch_up)
        self._submissions = Submissions()
        self._event_filter = EventFilter(self.events, self.feed)
        self._effects: list[Effect] = []
        self._playback: Playback | None = None
        """None while the replica has no valid state to continue from."""
        self._download: Download | None = None
        """While this is set, the playback gathers the frames that follow it."""
        self._comparer = DesyncComparer()
        self._needs_repair = False
        self._is_greeting = False
        self._world_epoch = ""
        self._worst_backlog_ticks = 0
        self._advanced_at = self._recorded_at = now
        self._acked_at = -math.inf

    @property
    def name(self) -> str:
        return self.welcome.name if self.welcome else self._hello.name

    @property
    def backlog_ticks(self) -> int:
        """The ticks that are due and haven't run. The reserve isn't among them."""
        return self._runner.backlog_ticks(self._playback) if self._playback else 0

    def smooth(self, now: float) -> None:
        """From now on keep a reserve of ticks, and run them evenly."""
        if not self._runner.playout:
            self._runner.start_playout(self._playback, now)

    def alpha(self, now: float | None = None) -> float:
        """How far a smooth replica is into its next tick: as of the last `advance`, or by `now`."""
        return self._runner.alpha(0.0 if now is None else now - self._advanced_at)

    @property
    def awaits_receipts(self) -> bool:
        """Whether any command lacks its receipt, or doesn't show yet."""
        return bool(self._submissions)

    @property
    def phase(self) -> Phase:
        if not self.is_admitted:
            return Phase.RECONNECTING if self.welcome else Phase.CONNECTING
        if self._needs_repair:
            return Phase.REPAIRING
        if self._download or not self._playback:
            return Phase.DOWNLOADING
        return Phase.CATCHING_UP if self._worst_backlog_ticks else Phase.LIVE

    @property
    def progress(self) -> float:
        """How far the download or the catching up has got, from 0 to 1."""
        if self._download:
            return self._download.share
        if self._worst_backlog_ticks:
            return max(0.0, 1 - self.backlog_ticks / self._worst_backlog_ticks)
        return float(self.phase is Phase.LIVE)

    # The connection.

    def connected(self) -> list[Effect]:
        # No tick runs until the answer, since after a desync the replica couldn't resume from the frame named here.
        self._is_greeting = True
        hello = self._hello
        if self.welcome:
            last_frame = self._submissions.resume_after(self._playback.last_frame) if self._playback else None
            hello = replace(hello, name=self.welcome.name, epoch=self.welcome.epoch, last_frame=last_frame)
        return [encode(hello)]

    def disconnected(self) -> None:
        self.is_admitted = self._is_greeting = False
        self.server_features = []
        self.presence.disconnected()
        self.reporter.disconnected()
        self._comparer = DesyncComparer()
        if self._download:
            self._download = self._playback = None

    def end(self, reason: str) -> list[Effect]:
        """The client won't come back: answer every command that is still waiting."""
        self.disconnected()
        self._submissions.abandon(reason)
        return self._take_effects()

    def receive(self, payload: bytes, now: float) -> list[Effect]:
        message = decode_from_server(payload)
        if not isinstance(message, Goodbye) and self.is_admitted == isinstance(message, Welcome | RuleFileList):
            raise ProtocolError(f"The server's message {type(message).__name__} came out of turn.")
        match message:
            case messages.Frames():
                self._add_frames(message.frames, now)
            case messages.Receipt():
                self._note_receipt(message)
            case GameStatus():
                self.status = message
                self._submissions.note_status(message)
                self.feed.note_status(message)
            case messages.Presences():
                self.presence.note(message)
            case messages.ReportAnswer():
                self.reporter.note_answer(message, now)
            case messages.Features():
                self.server_features = message.names
                if messages.REWIND in message.names:
                    self._send(messages.FollowRewinds())
            case Welcome():
                self.counters.reconnects += self.welcome is not None
                self._note_welcome(message)
            case messages.Rewound() if self.welcome:
                self._download, self._comparer = None, DesyncComparer()
                self._note_welcome(replace(self.welcome, epoch=message.epoch, last_number=message.last_number))
            case messages.SnapshotComing():
                self._download = Download(message.snapshot, now)
                self.reporter.interrupt()
                self._playback = Playback(self._stepper, message.frame, observer=self._event_filter)
                self._submissions.note_frame(message.frame)
            case messages.EvidenceComing():
                if report := self._comparer.expect(message, now):
                    self._effects.append(report)
            case messages.SnapshotPiece():
                self._add_piece(message, now)
            case Said() | Reply() | Stats() | Goodbye() | RuleFileList():
                self._effects.append(message)
        return self._take_effects()

    def submit(self, command: Command) -> tuple[Submission, list[Effect]]:
        submission = self._submissions.add(pack_command(command))
        self._send_commands()
        return submission, self._take_effects()

    def snapshot_decoded(self, download: Download, snapshot: Snapshot) -> list[Effect]:
        if snapshot.rules != self.simulation.rules:
            raise ProtocolError("The server's snapshot is of other rules than it claimed.")
        if download is self._download:
            self.simulation.restore(snapshot)
            self._event_filter.note_snapshot(snapshot.tick, self._runner.rate)
            if self._runner.playout:
                self._runner.playout.skip_to(snapshot.tick)
            epoch = self.welcome.epoch if self.welcome else ""
            self.counters.rewinds += self.has_world and was_rewound(self._world_epoch, epoch)
            self._world_epoch = epoch
            self.counters.snapshots += 1
            self.counters.repairs += self._needs_repair
            self._download, self.has_world, self._needs_repair = None, True, False
        elif report := self._comparer.compare(download, snapshot):
            self._send(messages.DesyncFindings(report.tick, list(report.differences)))
            self._effects.append(report)
        return self._take_effects()

    # The frame.

    def advance(self, now: float, budget_seconds: float = FRAME_BUDGET_SECONDS) -> list[Effect]:
        """Run the ticks that are due. Call at `next_frame_at`, or once for each frame drawn."""
        elapsed_seconds, self._advanced_at = now - self._advanced_at, now
        paused = bool(self.status and self.status.paused)
        self._runner.ticks_in_frame = 0
        if self._runner.playout:
            # Frames queue behind a snapshot, so their delay then says nothing about the link.
            self._runner.playout.advance(now, is_interrupted=paused or bool(self._download))
        if self._playback and not self._download and not self._is_greeting:
            try:
                started_ns = self._stepper.clock_ns()
                self._runner.run(self._playback, elapsed_seconds, budget_seconds, paused)
                run_seconds = (self._stepper.clock_ns() - started_ns) / NANOSECONDS_PER_SECOND
                self.reporter.note_ticks(self._runner.ticks_in_frame, run_seconds, self.backlog_ticks)
                self._acknowledge(self._playback, now, run_seconds)
            except DivergenceError as divergence:
                self._ask_for_repair(divergence)
        if messages.PRESENCE in self.server_features and (presence := self.presence.take_due(now)):
            self._send(presence)
        self.counters.verified_ticks += self._runner.ticks_in_frame
        self._note_backlog()
        if self._stepper.recording:
            self._close_records(elapsed_seconds, paused, now)
        self.next_frame_at = now + self._runner.idle_seconds(self._playback, paused)
        return self._take_effects()

    def _acknowledge(self, playback: Playback, now: float, run_seconds: float) -> None:
        if now - self._acked_at >= (_BATCHED_ACK_SECONDS if self._hello.batched else _ACK_SECONDS):
            self._acked_at = now
            tick, backlog_ticks = self.simulation.state.tick, self.backlog_ticks
            # The reserve must not look like lag. With a backlog, the server measures this machine by the true tick.
            tick += 0 if backlog_ticks else playback.backlog_ticks
            ack = messages.Ack(playback.finished_frame, tick, backlog_ticks if self.may_slow_game else 0)
            takes_reports = messages.REPORTS in self.server_features
            for message in self.reporter.messages_for(ack, now + run_seconds) if takes_reports else [ack]:
                self._send(message)

    def _ask_for_repair(self, divergence: DivergenceError) -> None:
        self.counters.desyncs += 1
        self._playback, self._needs_repair = None, True
        if self.is_admitted:
            self._comparer.keep(divergence.tick, self.simulation.snapshot())
            self._send(messages.Desync(divergence.tick))
        self._effects.append(divergence)

    def _note_backlog(self) -> None:
        behind_ticks = max(self._runner.rate * _BEHIND_SECONDS, _BEHIND_TICKS)
        if self.backlog_ticks > behind_ticks:
            self._worst_backlog_ticks = max(self._worst_backlog_ticks, self.backlog_ticks)
        elif self.backlog_ticks < behind_ticks * 0.75:
            self._worst_backlog_ticks = 0

    def _close_records(self, elapsed_seconds: float, paused: bool, now: float) -> None:
        ticks = self._runner.ticks_in_frame
        self.record_builder.add_seconds(Key.FRAME_INTERVAL, elapsed_seconds)
        # A stalled client still reports now and then, so that its overlay shows the stall.
        idle_seconds = max(_IDLE_RECORD_SECONDS, _IDLE_RECORD_TICKS / self._runner.rate)
        needs_record = self.has_world and (paused or now - self._recorded_at >= idle_seconds)
        if ticks or needs_record:
            self._recorded_at = now
        self.record_builder.end_frame(self._gauges(paused, ticks), needs_record=needs_record)

    def close_last_record(self) -> None:
        """A record without a tick, to carry the traffic of leaving."""
        self.record_builder.end_frame(
            self._gauges(bool(self.status and self.status.paused), 0), needs_record=self.has_world
        )

    def _gauges(self, paused: bool, ticks: int) -> dict[str, int]:
        speed_factor = speed_factor_of(self.simulation) if self.has_world and not self._needs_repair else 1
        chosen_rate = (
            tick_rate_of(self.simulation) * SPEED_MULTIPLES[self.status.speed if self.status else 0] * speed_factor
        )
        return {
            Key.PAUSED: int(paused and not ticks),
            Key.TICKS_IN_FRAME: ticks,
            Key.TARGET_TICK_RATE: 0 if paused else chosen_rate,
            Key.PACED_TICK_RATE: 0 if paused else self._runner.rate,
            Key.BACKLOG_TICKS: self.backlog_ticks,
        }

    # The server's messages.

    def _note_welcome(self, welcome: Welcome) -> None:
        earlier, self.welcome, self.is_admitted, self._is_greeting = self.welcome, welcome, True, False
        if earlier:
            self._event_filter.note_welcome(welcome, earlier)
            if earlier.epoch != welcome.epoch:
                self._playback = None
                if self._runner.playout:
                    self._runner.playout.restart(0)
        self._submissions.note_welcome(welcome, earlier)
        self._send_commands()

    def _add_frames(self, frames: list[messages.Frame], now: float) -> None:
        if frames:
            self._submissions.note_frame(frames[-1].number)
            self.reporter.note_frames(now)
        for frame in frames:
            self._runner.note_frame(frame, now)
        playback = self._playback
        if playback is None:
            return
        if not playback.backlog_ticks:
            self.next_frame_at = now
        for frame in frames:
            if frame.number > playback.last_frame + 1:
                raise ProtocolError(f"The server skipped from frame {playback.last_frame} to {frame.number}.")
            if frame.number > playback.last_frame:
                playback.add(frame)
        if playback.backlog_bytes > MAX_BACKLOG_BYTES:
            raise ProtocolError(f"Over {MAX_BACKLOG_BYTES // 2**20} MiB of the server's frames are waiting to be run.")

    def _note_receipt(self, receipt: messages.Receipt) -> None:
        if self._submissions.note_receipt(receipt):
            self.counters.commands_accepted += receipt.refusal is None
            self.counters.commands_refused += receipt.refusal is not None
        self._send_commands()

    def _add_piece(self, piece: messages.SnapshotPiece, now: float) -> None:
        downloads = (self._download, *self._comparer.downloads)
        download = next((download for download in downloads if download and download.number == piece.snapshot), None)
        if download is None:
            raise ProtocolError("The server sent a piece of a snapshot that it hadn't announced.")
        if progress := download.add(piece, now):
            self._send(progress)
        if download.is_complete:
            self._effects.append(Decode(download))

    def _send_commands(self) -> None:
        for submit in self._submissions.take_sendable() if self.is_admitted else ():
            self.record_builder.add(Key.NUMBER_OF_SERVER_RPCS, 1)
            self._send(submit)

    def _send(self, message: ClientMessage) -> None:
        if self.is_admitted:
            self._effects.append(encode(message))

    def _take_effects(self) -> list[Effect]:
        shown_frame = self._playback.finished_frame if self._playback and not self._download else None
        self._effects += self._submissions.take_finished(shown_frame)
        effects, self._effects = self._effects, []
        return effects
