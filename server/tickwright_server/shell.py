"""Drives a Game from the event loop: its frame timer, the transport's calls, and the effects that it returns."""

import asyncio
import dataclasses
import logging
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from tickwright_profiler.stream.stream import RecordStream
from tickwright_profiler.tracing.timeline import TracePoint
from tickwright_profiler.tracing.wrapping import Label
from tickwright_proto.codec import encode
from tickwright_proto.commands import Command
from tickwright_proto.errors import RULES_ERRORS, SimulationError, TickwrightError, describe_error
from tickwright_proto.futures import fail, resolve
from tickwright_proto.goodbyes import GoodbyeCode
from tickwright_proto.messages import SnapshotPiece
from tickwright_proto.record import ProfilerConstants as Key
from tickwright_proto.record import ProfilerTickData
from tickwright_proto.transport import Connection, ServerTransport
from tickwright_server.game.effects import Answer, Close, Effect, Encode, Reload, Rewind, Send, SendPiece, Stop
from tickwright_server.game.game import Game
from tickwright_server.reloads import Reloads
from tickwright_server.rewinder import Outcome, Rewinder, SaveCaller
from tickwright_server.saves.file import SaveFile
from tickwright_server.saves.journal import Commit, GameRecord, SavedGame
from tickwright_server.saves.spool import Spool
from tickwright_server.saves.writer import SaveHealth, SaveWriter
from tickwright_server.settings import GameSettings
from tickwright_simulation.runtime import Runtime
from tickwright_simulation.simulation import Simulation
from tickwright_simulation.state.snapshot import Snapshot
from tickwright_simulation.stepper import Stepper

_SAVE_CLOSE_SECONDS = 20.0
"""How long a stop waits for a save that makes no progress."""
# Even after a late frame the loop gets a moment for other work, since one request takes it several iterations.
_SHORTEST_IDLE_SECONDS = 0.001

logger = logging.getLogger("tickwright.game")


class Writer(SaveCaller, Protocol):
    """What the shell needs of a `SaveWriter`."""

    @property
    def health(self) -> SaveHealth: ...

    def submit(self, commit: Commit, /) -> None: ...

    def close(self, seconds: float, /) -> None: ...


def make_live_and_spare(make_simulation: Callable[[], Simulation]) -> tuple[Simulation, Simulation]:
    """The game's simulation and the spare that rebuilds desyncs, made together so that both have the same rules."""
    live, spare = make_simulation(), make_simulation()
    if live is spare or live.rules != spare.rules:
        raise SimulationError(
            "The function that makes the simulation must make a new one, of the same rules, each time."
        )
    return live, spare


def encode_for_clients(snapshot: Snapshot, folder: Path | None) -> Spool:
    """A function of its own, so that the analyzer can tell it from the compressing of autosaves."""
    return Spool.compress(snapshot, folder)


class GameShell:
    """Callers may read `game`. Whatever returns effects goes through the shell, which carries them out."""

    def __init__(
        self,
        stepper: Stepper,
        spare: Simulation,
        save: SaveFile | None,
        settings: GameSettings,
        transport: ServerTransport,
        stream: RecordStream,
        request_stop: Callable[[], None],
        *,
        lag_verdict: Callable[[], str] = str,
        on_rewound: Callable[[], None] = lambda: None,
        runtime: Runtime | None = None,
        make_writer: Callable[..., Writer] = SaveWriter,
    ) -> None:
        self._runtime = runtime = runtime or Runtime()
        saved = save.saved if save else SavedGame(GameRecord(world=runtime.token_hex(8)))
        self.last_frame_at = now = runtime.time()
        self.game = Game(
            stepper,
            spare,
            saved,
            settings,
            epoch=runtime.token_hex(8),
            has_save=bool(save),
            lag_verdict=lag_verdict,
            now=now,
        )
        self.failure: TickwrightError | None = None
        self._loop = asyncio.get_running_loop()
        self._record_builder = self.game.record_builder
        self._transport = transport
        self._stream = stream
        self._request_stop = request_stop
        self._timer: asyncio.TimerHandle | None = None
        self._is_stopping = False
        self._answers: dict[int, asyncio.Future[str | None]] = {}
        self.save = save
        self._writer: Writer | None = None
        self._rewinder: Rewinder | None = None
        self.reloads = Reloads()
        if save:
            self._writer = make_writer(
                save,
                committed=self._from_thread(self.game.committed),
                snapshot_written=self._from_thread(self.game.snapshot_written),
                failing=self._from_thread(self.game.save_failing),
            )
            self._rewinder = Rewinder(
                self.game.rewinds, spare, self._writer, runtime, self._carry_out, self._fail, on_rewound
            )

    async def start(self) -> None:
        await self._transport.start(self)
        self._schedule_frame()

    async def stop(self) -> None:
        """Save, send what waited for the save, and disconnect everyone. Whatever goes wrong is left in `failure`."""
        self._is_stopping = True
        if self._timer:
            self._timer.cancel()
        self.reloads.cancel()
        if self._rewinder:
            await self._rewinder.stop(_SAVE_CLOSE_SECONDS)
        try:
            self._carry_out(self.game.final_commit(self._runtime.time(), state_is_good=self.failure is None))
        except RULES_ERRORS as error:
            self._fail(error, "the last commit")
        try:
            if writer := self._writer:
                await self._runtime.run_off_loop(lambda: writer.close(_SAVE_CLOSE_SECONDS))
        except Exception as error:
            self._fail(error, "closing the save")
        reason = str(self.failure or GoodbyeCode.STOPPED.sentence())
        self._carry_out(self.game.disconnect_all(reason, self._runtime.time()))
        for answer in self._answers.values():
            fail(answer, "The server stopped before the command was saved.")
        await self._transport.stop()
        if self.failure is None:
            try:
                self._stream.publish(self.game.last_records(), self._transport)
            except RULES_ERRORS as error:
                self._fail(error, "the last record")

    def issue(self, command: Command) -> asyncio.Future[str | None]:
        number = self.game.issue(command)
        self._answers[number] = self._loop.create_future()
        return self._answers[number]

    def rewind(self, when: str, by: str) -> asyncio.Future[Outcome]:
        """Raises RefusedError. Cancelling the future doesn't stop the rewind."""
        self._carry_out(self.game.rewind(when, by, self._runtime.time()))
        assert self._rewinder and self._rewinder.task
        return asyncio.shield(self._rewinder.task)

    def ban(self, name: str) -> str:
        """Raises RefusedError."""
        answer, effects = self.game.ban(name, self._runtime.time())
        self._carry_out(effects)
        return answer

    def change_settings(self, settings: GameSettings, asker: Connection | None = None) -> None:
        self._carry_out(self.game.change_settings(settings, asker, self._runtime.time()))

    def send_stats(self, summary: ProfilerTickData) -> None:
        self._carry_out(self.game.send_stats(summary))

    @property
    def save_health(self) -> SaveHealth | None:
        return self._writer.health if self._writer else None

    def trace_points(self) -> list[TracePoint]:
        """A trace wraps these, so that frames pay nothing the rest of the time."""
        return [
            (self, self._run_frame.__name__, Label("frame", "frame")),
            (self, self._carry_out.__name__, Label("send", "traffic")),
            (self.game, "receive", Label("receive", "traffic")),
        ]

    # What the transport calls.

    def connected(self, connection: Connection) -> None:
        self.game.connect(connection, self._runtime.time())

    def received(self, connection: Connection, payload: bytes) -> None:
        if not self._is_stopping:
            started = time.perf_counter_ns()
            if effects := self.game.receive(connection, payload, self._runtime.time()):
                self._carry_out(effects)
            self._record_builder.add(Key.RECEIVE_DURATION, time.perf_counter_ns() - started)

    def disconnected(self, connection: Connection, reason: str) -> None:
        self.game.disconnect(connection, reason, self._runtime.time())

    def _schedule_frame(self) -> None:
        idle_seconds = max(self.game.next_frame_at - self._runtime.time(), _SHORTEST_IDLE_SECONDS)
        self._timer = self._loop.call_later(idle_seconds, self._on_frame)

    def _on_frame(self) -> None:
        if self.game.waits_for_commit(self._runtime.time()):
            self._schedule_frame()
            return
        try:
            self._run_frame()
            self.failure = self.failure or self.game.failure
        except RULES_ERRORS as error:
            self._fail(error, "a frame")
        if self.failure:
            self._request_stop()
        else:
            self._schedule_frame()

    def _fail(self, error: BaseException, activity: str) -> None:
        if not isinstance(error, TickwrightError):
            logger.error("The game is stopping because %s raised.", activity, exc_info=error)
            error = SimulationError(f"The game stopped because {activity} raised {describe_error(error)}.")
        self.failure = self.failure or error
        self._request_stop()

    def _run_frame(self) -> None:
        started_ns = time.perf_counter_ns()
        self.last_frame_at = self._runtime.time()
        effects = self.game.run_frame(self.last_frame_at)
        sending_ns = time.perf_counter_ns()
        self._carry_out(effects)
        ended_ns = time.perf_counter_ns()
        self._record_builder.add(Key.SEND_DURATION, ended_ns - sending_ns)
        self._record_builder.add(Key.FRAME_DURATION, ended_ns - started_ns)
        self._stream.publish(self._record_builder.take_records(), self._transport)

    def _carry_out(self, effects: list[Effect]) -> None:
        for effect in effects:
            match effect:
                case Send(connections, payload):
                    for connection in connections:
                        connection.send(payload)
                case SendPiece(connection, number, data, start, size_bytes):
                    connection.send(encode(SnapshotPiece(number, data.size_bytes, data.read(start, size_bytes))))
                case Close(connection, reason):
                    connection.close(reason)
                case Commit() if self._writer:
                    self._writer.submit(dataclasses.replace(effect, unix=self._runtime.wall_time()))
                case Encode():
                    self._encode(effect)
                case Answer(number, refusal):
                    resolve(self._answers.pop(number), refusal)
                case Rewind() if self._rewinder:
                    self._rewinder.start(effect)
                case Reload():
                    self.reloads.begin(effect)
                case Stop():
                    self._request_stop()

    def _encode(self, request: Encode) -> None:
        def deliver(encoding: asyncio.Future[Spool]) -> None:
            if self._is_stopping or encoding.cancelled():
                return
            try:
                self._carry_out(self.game.snapshot_encoded(number, encoding.result(), self._runtime.time()))
            except Exception as error:
                self._fail(error, "compressing a snapshot")

        number, folder = request.number, self.save.path.parent if self.save else None
        self._runtime.run_off_loop(lambda: encode_for_clients(request.snapshot, folder)).add_done_callback(deliver)

    def _from_thread(self, report: Callable[[Any], list[Effect]]) -> Callable[[Any], None]:
        def on_loop(value: Any) -> None:
            started_ns = time.perf_counter_ns()
            try:
                self._carry_out(report(value))
            except Exception as error:
                self._fail(error, "a report from the save")
            self._record_builder.add(Key.SEND_DURATION, time.perf_counter_ns() - started_ns)

        def on_thread(value: Any) -> None:
            # A writer that outlasted its close may still report.
            if not self._loop.is_closed():
                self._loop.call_soon_threadsafe(on_loop, value)

        return on_thread
