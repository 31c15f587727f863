"""Runs a Replica on asyncio: its connection, its timer, the work off the loop, and the futures that wait for it."""

import asyncio
import itertools
import logging
import time
from collections.abc import Callable

from tickwright_client.connection_loop import SILENCE_SECONDS, ConnectionLoop
from tickwright_client.replica import Decode, Effect, Replica
from tickwright_client.reports.loop_watch import LoopWatch
from tickwright_client.submissions import Submission
from tickwright_profiler.stream.event import StatsEvent
from tickwright_profiler.stream.stream import RecordStream
from tickwright_proto import messages
from tickwright_proto.codec import encode
from tickwright_proto.commands import Command
from tickwright_proto.errors import RULES_ERRORS, SimulationError, TickwrightError, describe_error
from tickwright_proto.futures import fail, resolve
from tickwright_proto.messages import Action, ClientMessage, Goodbye, Reply, Said
from tickwright_proto.record import Figures, ProfilerTickData
from tickwright_proto.record import ProfilerConstants as Key
from tickwright_proto.text import printable
from tickwright_proto.transport import ClientTransport
from tickwright_simulation.playback import DivergenceError
from tickwright_simulation.rule_files.comparison import compare
from tickwright_simulation.runtime import Runtime
from tickwright_simulation.state.diff import DesyncReport
from tickwright_simulation.state.snapshot import decode_snapshot
from tickwright_simulation.warmup import warm_up_blocking

_LEAVE_SECONDS = 1.0

logger = logging.getLogger("tickwright.client")


class ClientShell:
    """`on_frame` is called whenever the replica wants to `advance`. Without it, the owner chooses those moments."""

    def __init__(
        self,
        replica: Replica,
        transport: ClientTransport,
        runtime: Runtime,
        *,
        on_frame: Callable[[], None] | None,
        on_news: Callable[[Said | DesyncReport], None],
    ) -> None:
        self.replica = replica
        self.stream = RecordStream()
        self.server_stats_event = StatsEvent()
        self.connection_loop = ConnectionLoop(transport, replica, runtime, self._on_message, self._on_connection_lost)
        self.loop_watch = LoopWatch(replica.reporter, runtime, owner_draws=on_frame is None)
        self.compiled_share = 0.0
        self.is_prepared = self.has_ended = False
        self.task: asyncio.Task[None] | None = None
        self._transport = transport
        self._runtime = runtime
        self._record_builder = replica.record_builder
        self._on_frame = on_frame
        self._on_news = on_news
        self._decoding: set[asyncio.Task[None]] = set()
        self._joined = asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None
        self._timer_at = 0.0
        self._receipts: dict[Submission, asyncio.Future[str | None]] = {}
        self._replies: dict[int, asyncio.Future[Reply]] = {}
        self._request_numbers = itertools.count(1)
        self._failure: TickwrightError | None = None
        self._gets_server_stats = False

    async def start(self) -> None:
        if self.task or self.has_ended:
            raise TickwrightError("A Client can be started only once; make a new one.")
        self.task = asyncio.create_task(self._run())
        try:
            await self._joined.wait()
        except asyncio.CancelledError:
            await self.stop()
            raise
        if self.has_ended:
            await self.wait_stopped()
            raise TickwrightError("The client was stopped before it had joined.")

    async def stop(self) -> None:
        if self.task is None:
            return
        if not self.connection_loop.is_leaving and self.replica.is_admitted:
            # The server closes in answer, so nothing that it sent goes unread.
            self.connection_loop.is_leaving = True
            self.send_message(messages.Leave())
            await asyncio.wait([self.task], timeout=_LEAVE_SECONDS)
        # A task that is cancelled before its first step would never tidy up.
        await asyncio.sleep(0)
        if not self.has_ended:
            self.task.cancel()
        await asyncio.wait([self.task])

    async def wait_stopped(self) -> None:
        if self.task:
            await asyncio.wait([self.task])
        if self._failure:
            raise self._failure

    async def control(self, action: Action, argument: str) -> Reply:
        request = next(self._request_numbers)
        if not self.replica.is_admitted:
            return Reply(request, False, "The server isn't connected.")
        if action not in (*messages.FIRST_ACTIONS, *self.replica.server_features):
            return Reply(request, False, f"This server is too old to {action}.")
        self._replies[request] = asyncio.get_running_loop().create_future()
        self.send_message(messages.Control(request, action, argument))
        try:
            return await asyncio.wait_for(self._replies[request], SILENCE_SECONDS)
        except TimeoutError:
            return Reply(request, False, "The server didn't answer.")
        finally:
            del self._replies[request]

    def advance(self, budget_seconds: float) -> None:
        if self.has_ended:
            return
        started_ns, now = time.perf_counter_ns(), self._runtime.time()
        try:
            self._carry_out(self.replica.advance(now, budget_seconds))
        except SystemExit as error:
            raise SimulationError(f"The client stopped because a frame raised {describe_error(error)}.") from error
        self._record_builder.add(Key.FRAME_DURATION, time.perf_counter_ns() - started_ns)
        self.stream.publish(records := self._record_builder.take_records(), self._transport)
        self.replica.reporter.note_records(records)
        self.loop_watch.note_advanced(now)
        if self.replica.is_admitted and self._gets_server_stats != bool(self.server_stats_event):
            self._gets_server_stats = not self._gets_server_stats
            self.send_message(messages.WantStats(self._gets_server_stats))

    def submit(self, command: Command) -> tuple[Submission, asyncio.Future[str | None]]:
        if self.has_ended:
            raise TickwrightError("The client has left the game.")
        loop = asyncio.get_running_loop()
        submission, effects = self.replica.submit(command)
        outcome = self._receipts[submission] = loop.create_future()
        self._carry_out(effects)
        return submission, outcome

    def send_message(self, message: ClientMessage) -> None:
        if self.replica.is_admitted:
            self._transport.send(encode(message))

    # The connection.

    async def _run(self) -> None:
        try:
            await self._runtime.run_off_loop(lambda: warm_up_blocking(self.replica.simulation, self._note_compiled))
            self.is_prepared = True
            self.stream.start()
            self.loop_watch.start()
            self._schedule_frame()
            await self.connection_loop.run()
        except RULES_ERRORS as error:
            self._failure = self._explain(error, "its connection")
        finally:
            await self._end()

    def _note_compiled(self, share: float) -> None:
        self.compiled_share = share

    def _on_message(self, effects: list[Effect]) -> None:
        self._carry_out(effects)
        if self.replica.next_frame_at < self._timer_at:
            self._schedule_frame()

    def _on_connection_lost(self, reason: str) -> None:
        self._gets_server_stats = False
        for request in self._replies:
            self._answer(Reply(request, False, reason))

    async def _end(self) -> None:
        self.has_ended = True
        if self._timer:
            self._timer.cancel()
        self.loop_watch.stop()
        for task in self._decoding:
            task.cancel()
        reason = str(self._failure or "The client left before the server answered.")
        self._on_connection_lost(reason)
        self._carry_out(self.replica.end(reason))
        try:
            await self._transport.close()
            self.replica.close_last_record()
            self.stream.publish(self._record_builder.take_records(), self._transport)
        except RULES_ERRORS as error:
            self._failure = self._failure or self._explain(error, "leaving")
        finally:
            self.stream.close()
            self._joined.set()

    def _fail(self, failure: TickwrightError) -> None:
        if self.task and not self.has_ended and not self._failure:
            self._failure = failure
            self.task.cancel()

    def _explain(self, error: BaseException, activity: str) -> TickwrightError:
        if isinstance(error, TickwrightError):
            return error
        logger.error("%s is stopping because %s raised.", self.replica.name, activity, exc_info=error)
        return TickwrightError(f"The client stopped because {activity} raised {describe_error(error)}.")

    # The replica.

    def _schedule_frame(self) -> None:
        if self._on_frame:
            if self._timer:
                self._timer.cancel()
            self._timer_at = self.replica.next_frame_at
            delay_seconds = max(0.0, self._timer_at - self._runtime.time())
            self._timer = asyncio.get_running_loop().call_later(delay_seconds, self._run_frame, self._on_frame)

    def _run_frame(self, on_frame: Callable[[], None]) -> None:
        try:
            on_frame()
        except RULES_ERRORS as error:
            self._fail(self._explain(error, "a frame"))
        else:
            self._schedule_frame()

    def _carry_out(self, effects: list[Effect]) -> None:
        for effect in effects:
            match effect:
                case bytes() if not self.connection_loop.is_leaving:
                    self._transport.send(effect)
                case Submission(lost=str(reason)):
                    fail(self._receipts.pop(effect), reason)
                case Submission():
                    resolve(self._receipts.pop(effect), effect.refusal)
                case Decode():
                    self._decoding.add(task := asyncio.create_task(self._decode(effect)))
                    task.add_done_callback(self._decoding.discard)
                case messages.RuleFileList():
                    simulation = self.replica.simulation
                    self._transport.send(encode(compare(effect, simulation.rules, simulation.list_rule_files())))
                case DivergenceError():
                    logger.warning("%s is asking for a repair. %s", self.replica.name, printable(str(effect)))
                case DesyncReport():
                    logger.warning("%s: %s", self.replica.name, effect)
                    self._on_news(effect)
                case Said():
                    self._on_news(effect)
                case Reply():
                    self._answer(effect)
                case messages.Stats():
                    self.server_stats_event.emit(ProfilerTickData.seal(effect.tick_id, Figures(effect.figures)))
                case Goodbye():
                    self.connection_loop.goodbye = effect

    def _answer(self, reply: Reply) -> None:
        if reply.request in self._replies:
            resolve(self._replies[reply.request], reply)

    async def _decode(self, request: Decode) -> None:
        try:
            snapshot = await self._runtime.run_off_loop(lambda: decode_snapshot(request.download.data))
            self._carry_out(self.replica.snapshot_decoded(request.download, snapshot))
        except RULES_ERRORS as error:
            self._fail(self._explain(error, "loading the server's world"))
        else:
            if self.replica.has_world:
                self._joined.set()
