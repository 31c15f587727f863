"""Joins a game and stays in it: the asyncio shell around a Replica."""

import asyncio
import itertools
import logging
import time
from collections import deque
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, cast, get_args

from tickwright_client.connection_loop import SILENCE_SECONDS, ConnectionLoop
from tickwright_client.presence import Presence
from tickwright_client.replica import FRAME_BUDGET_SECONDS, Decode, Effect, Phase, Replica
from tickwright_client.reports.loop_watch import LoopWatch
from tickwright_client.submissions import Submission
from tickwright_profiler.stream.event import StatsEvent
from tickwright_profiler.stream.stream import RecordReader, RecordStream
from tickwright_proto import messages
from tickwright_proto.codec import encode
from tickwright_proto.commands import Command
from tickwright_proto.errors import RULES_ERRORS, SimulationError, TickwrightError, describe_error
from tickwright_proto.futures import fail, resolve
from tickwright_proto.messages import Action, ClientMessage, GameStatus, Goodbye, Health, Hello, Reply, Said
from tickwright_proto.record import Figures, ProfilerTickData
from tickwright_proto.record import ProfilerConstants as Key
from tickwright_proto.text import printable
from tickwright_proto.transport import ClientTransport
from tickwright_simulation.playback import DivergenceError
from tickwright_simulation.rule_files.comparison import compare
from tickwright_simulation.runtime import Runtime
from tickwright_simulation.simulation import Simulation
from tickwright_simulation.state.diff import DesyncReport
from tickwright_simulation.state.snapshot import decode_snapshot
from tickwright_simulation.warmup import warm_up_blocking

if TYPE_CHECKING:
    from tickwright_transport.websocket.client import WebSocketClientTransport

_LEAVE_SECONDS = 1.0
_KEPT_CHAT_LINES = 200
_KEPT_REPORTS = 20

logger = logging.getLogger("tickwright.client")


Value = TypeVar("Value")


class _AssignableProperty(Generic[Value]):
    """A property that gives way to an attribute, since programs for version 0.1 may have one of that name."""

    def __init__(self, read: Callable[[Any], Value]) -> None:
        self._read = read
        self.__doc__ = read.__doc__

    def __get__(self, client: object, owner: type) -> Value:
        return cast(Value, self) if client is None else self._read(client)


class Client:
    """Use it as `async with Client(MyRules, "ws://host:8765", name="Ada") as client:`, or call `start` and `stop`.

    Whoever comes back with the same `token` is the same player; without one, the identity lasts as long as this
    object. A `batched` spectator gets 15 messages a second instead of 60. Unless `self_paced`, ticks run only when
    the owner calls `advance`. Such a client, or one whose `alpha` is read, holds back a few ticks to run them evenly.
    """

    def __init__(
        self,
        simulation: Callable[[], Simulation],
        transport: ClientTransport | str,
        *,
        name: str = "player",
        spectate: bool = False,
        password: str = "",
        admin_token: str = "",
        token: str | None = None,
        batched: bool = False,
        limit_catch_up: bool = True,
        self_paced: bool = True,
        runtime: Runtime | None = None,
    ) -> None:
        if token is not None and len(token) < messages.MIN_TOKEN_LENGTH:
            raise TickwrightError(f"A token is a secret, so it needs at least {messages.MIN_TOKEN_LENGTH} characters.")
        self.transport = _websocket_to(transport) if isinstance(transport, str) else transport
        self.simulation = simulation()
        """The replica's state, once `has_world`. Read it freely, but change it only through `send`."""
        self._runtime = runtime = runtime or Runtime()
        self._hello = Hello(
            messages.PROTOCOL_VERSION,
            "spectator" if spectate else "player",
            name,
            token=token or runtime.token_hex(16),
            password=password,
            admin_token=admin_token,
            batched=batched and spectate,
            instance=runtime.token_hex(8),
        )
        self._stepper = runtime.make_stepper(self.simulation)
        self._replica = Replica(self._stepper, self._hello, limit_catch_up=limit_catch_up, now=runtime.time())
        self._record_builder = self._replica.record_builder
        self._stream = RecordStream()
        self.performance_data_event = self._stream.event
        self.server_stats_event = StatsEvent()
        """The server's records, merged five times a second. They are sent only while this has subscribers."""
        self.counters = self._replica.counters
        self.chat: deque[Said] = deque(maxlen=_KEPT_CHAT_LINES)
        self.feed = self._replica.feed.entries
        """The last commands that the rules have put into words, the latest last."""
        self.desync_reports: deque[DesyncReport] = deque(maxlen=_KEPT_REPORTS)

        self._connection_loop = ConnectionLoop(
            self.transport, self._replica, runtime, self._on_message, self._on_connection_lost
        )
        self._loop_watch = LoopWatch(self._replica.reporter, runtime, owner_draws=not self_paced)
        self._self_paced = self_paced
        if not self_paced:
            self._replica.smooth(runtime.time())
        self._compiled_share = 0.0
        self._is_prepared = False
        self._task: asyncio.Task[None] | None = None
        self._decoding: set[asyncio.Task[None]] = set()
        self._joined = asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None
        self._timer_at = 0.0
        self._receipts: dict[Submission, asyncio.Future[str | None]] = {}
        self._replies: dict[int, asyncio.Future[Reply]] = {}
        self._request_numbers = itertools.count(1)
        self._failure: TickwrightError | None = None
        self._gets_server_stats = self._has_ended = False

    async def start(self) -> None:
        """Return once the replica has a world, or raise TickwrightError. After that, it reconnects by itself."""
        if self._task or self._has_ended:
            raise TickwrightError("A Client can be started only once; make a new one.")
        self._task = asyncio.create_task(self._run())
        try:
            await self._joined.wait()
        except asyncio.CancelledError:
            await self.stop()
            raise
        if self._has_ended:
            await self.wait_stopped()
            raise TickwrightError("The client was stopped before it had joined.")

    async def stop(self) -> None:
        """Leave the game. The futures of commands that the replica doesn't show yet raise, though they may apply."""
        if self._task is None:
            return
        if not self._connection_loop.is_leaving and self._replica.is_admitted:
            # The server closes in answer, so nothing that it sent goes unread.
            self._connection_loop.is_leaving = True
            self._send_message(messages.Leave())
            await asyncio.wait([self._task], timeout=_LEAVE_SECONDS)
        # A task that is cancelled before its first step would never tidy up.
        await asyncio.sleep(0)
        if not self._has_ended:
            self._task.cancel()
        await asyncio.wait([self._task])

    async def wait_stopped(self) -> None:
        """Wait for the end. Raises TickwrightError, with the reason, if it wasn't `stop` that brought it."""
        if self._task:
            await asyncio.wait([self._task])
        if self._failure:
            raise self._failure

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.stop()

    def send(self, command: Command) -> asyncio.Future[str | None]:
        """Send a command, now or once the client has reconnected.

        The future gives the refusal, or None once the command is saved and shows on this replica.
        """
        return self._submit(command)[1]

    async def control(self, action: Action, argument: str | int = "") -> Reply:
        """Ask for "pause", "resume" or "speed" or, as an admin, any action of `tickwright admin`."""
        if action not in get_args(Action):
            raise TickwrightError(f"The action must be one of {', '.join(get_args(Action))}, not {action!r}.")
        request = next(self._request_numbers)
        if not self._replica.is_admitted:
            return Reply(request, False, "The server isn't connected.")
        if action not in (*messages.FIRST_ACTIONS, *self._replica.server_features):
            return Reply(request, False, f"This server is too old to {action}.")
        self._replies[request] = asyncio.get_running_loop().create_future()
        self._send_message(messages.Control(request, action, str(argument)[: messages.MAX_TEXT_LENGTH]))
        try:
            return await asyncio.wait_for(self._replies[request], SILENCE_SECONDS)
        except TimeoutError:
            return Reply(request, False, "The server didn't answer.")
        finally:
            del self._replies[request]

    def say(self, text: str) -> None:
        """Chat. A line that is written while disconnected is lost."""
        self._send_message(messages.Chat(text[: messages.MAX_TEXT_LENGTH]))

    def set_presence(self, state: Mapping[str, Any] | None) -> None:
        """Show the other clients a little plain data, such as a cursor, or with None nothing. Call it at any rate."""
        self._replica.presence.set(state)

    def presences(self) -> list[Presence]:
        """What the other clients show. It is empty while disconnected, and fills a moment after the first call."""
        return self._replica.presence.others(self.name)

    def name_of(self, player: int) -> str:
        """From the rules' `Players`, or else from who has been connected along with this client; or empty."""
        return self._replica.feed.name_of(player)

    def advance(self, budget_seconds: float = FRAME_BUDGET_SECONDS) -> None:
        """Run the ticks that are due, for about this long at most, and publish their records."""
        if self._has_ended:
            return
        started_ns, now = time.perf_counter_ns(), self._runtime.time()
        try:
            self._carry_out(self._replica.advance(now, budget_seconds))
        except SystemExit as error:
            raise SimulationError(f"The client stopped because a frame raised {describe_error(error)}.") from error
        self._record_builder.add(Key.FRAME_DURATION, time.perf_counter_ns() - started_ns)
        self._stream.publish(records := self._record_builder.take_records(), self.transport)
        self._replica.reporter.note_records(records)
        self._loop_watch.note_advanced(now)
        if self._replica.is_admitted and self._gets_server_stats != bool(self.server_stats_event):
            self._gets_server_stats = not self._gets_server_stats
            self._send_message(messages.WantStats(self._gets_server_stats))

    @_AssignableProperty
    def alpha(self) -> float:
        """How far the replica is into the next tick, from 0 to 1. Draw `previous + (current - previous) * alpha`."""
        if not self._self_paced:
            return self._replica.alpha()
        now = self._runtime.time()
        self._replica.smooth(now)
        return self._replica.alpha(now)

    def note_drawing(self, seconds: float, frames: int = 1) -> None:
        """Report drawing time. Without this call, it is the time from the end of `advance` to the next `await`."""
        self._loop_watch.times_drawing = False
        self._replica.reporter.note_drawing(seconds, frames)

    @_AssignableProperty
    def health(self) -> Health | None:
        """What the host sees of this client's machine and link. None while the server hasn't said so lately."""
        return self._replica.reporter.health(self._runtime.time())

    def events(self) -> list[Any]:
        """What the rules have emitted since the last call, in order. A snapshot skips the events before it."""
        return self._replica.events.take()

    @_AssignableProperty
    def events_dropped(self) -> int:
        """How many events were lost because too many waited for `events`."""
        return self._replica.events.dropped

    def stats(self) -> RecordReader:
        """This client's own records from now on, for `async for`."""
        return self._stream.stats()

    @property
    def profiler_enabled(self) -> bool:
        return self._stepper.recording

    @profiler_enabled.setter
    def profiler_enabled(self, enabled: bool) -> None:
        self._stream.switch_recording(self._stepper, enabled)

    @property
    def name(self) -> str:
        return self._replica.welcome.name if self._replica.welcome else self._hello.name

    @property
    def player(self) -> int:
        """The number that the simulation gets with this client's commands; 0 for a spectator, or before joining."""
        return self._replica.welcome.player if self._replica.welcome else 0

    @property
    def world_id(self) -> str:
        """Tells this world from any other, for as long as its save lasts; empty before joining."""
        return self._replica.welcome.world if self._replica.welcome else ""

    @property
    def status(self) -> GameStatus | None:
        return self._replica.status

    @property
    def has_world(self) -> bool:
        return self._replica.has_world

    @property
    def phase(self) -> Phase:
        if self._has_ended:
            return Phase.ENDED
        return self._replica.phase if self._is_prepared else Phase.PREPARING

    @property
    def progress(self) -> float:
        """How far compiling, downloading or catching up has got, from 0 to 1."""
        return self._replica.progress if self._is_prepared else self._compiled_share

    # The connection.

    async def _run(self) -> None:
        try:
            await self._runtime.run_off_loop(lambda: warm_up_blocking(self.simulation, self._note_compiled))
            self._is_prepared = True
            self._stream.start()
            self._loop_watch.start()
            self._schedule_frame()
            await self._connection_loop.run()
        except RULES_ERRORS as error:
            self._failure = self._explain(error, "its connection")
        finally:
            await self._end()

    def _note_compiled(self, share: float) -> None:
        self._compiled_share = share

    def _on_message(self, effects: list[Effect]) -> None:
        self._carry_out(effects)
        if self._replica.next_frame_at < self._timer_at:
            self._schedule_frame()

    def _on_connection_lost(self, reason: str) -> None:
        self._gets_server_stats = False
        for request in self._replies:
            self._answer(Reply(request, False, reason))

    async def _end(self) -> None:
        self._has_ended = True
        if self._timer:
            self._timer.cancel()
        self._loop_watch.stop()
        for task in self._decoding:
            task.cancel()
        reason = str(self._failure or "The client left before the server answered.")
        self._on_connection_lost(reason)
        self._carry_out(self._replica.end(reason))
        try:
            await self.transport.close()
            self._replica.close_last_record()
            self._stream.publish(self._record_builder.take_records(), self.transport)
        except RULES_ERRORS as error:
            self._failure = self._failure or self._explain(error, "leaving")
        finally:
            self._stream.close()
            self._joined.set()

    def _send_message(self, message: ClientMessage) -> None:
        if self._replica.is_admitted:
            self.transport.send(encode(message))

    def _fail(self, failure: TickwrightError) -> None:
        if self._task and not self._has_ended and not self._failure:
            self._failure = failure
            self._task.cancel()

    def _explain(self, error: BaseException, activity: str) -> TickwrightError:
        if isinstance(error, TickwrightError):
            return error
        logger.error("%s is stopping because %s raised.", self.name, activity, exc_info=error)
        return TickwrightError(f"The client stopped because {activity} raised {describe_error(error)}.")

    # The replica.

    def _submit(self, command: Command) -> tuple[Submission, asyncio.Future[str | None]]:
        if self._has_ended:
            raise TickwrightError("The client has left the game.")
        loop = asyncio.get_running_loop()
        submission, effects = self._replica.submit(command)
        outcome = self._receipts[submission] = loop.create_future()
        self._carry_out(effects)
        return submission, outcome

    def _schedule_frame(self) -> None:
        if self._self_paced:
            if self._timer:
                self._timer.cancel()
            self._timer_at = self._replica.next_frame_at
            delay_seconds = max(0.0, self._timer_at - self._runtime.time())
            self._timer = asyncio.get_running_loop().call_later(delay_seconds, self._on_frame)

    def _on_frame(self) -> None:
        try:
            self.advance()
        except RULES_ERRORS as error:
            self._fail(self._explain(error, "a frame"))
        else:
            self._schedule_frame()

    def _carry_out(self, effects: list[Effect]) -> None:
        for effect in effects:
            match effect:
                case bytes() if not self._connection_loop.is_leaving:
                    self.transport.send(effect)
                case Submission(lost=str(reason)):
                    fail(self._receipts.pop(effect), reason)
                case Submission():
                    resolve(self._receipts.pop(effect), effect.refusal)
                case Decode():
                    self._decoding.add(task := asyncio.create_task(self._decode(effect)))
                    task.add_done_callback(self._decoding.discard)
                case messages.RuleFileList():
                    simulation = self.simulation
                    self.transport.send(encode(compare(effect, simulation.rules, simulation.list_rule_files())))
                case DivergenceError():
                    logger.warning("%s is asking for a repair. %s", self.name, printable(str(effect)))
                case DesyncReport():
                    logger.warning("%s: %s", self.name, effect)
                    self.desync_reports.append(effect)
                case Said():
                    self.chat.append(effect)
                case Reply():
                    self._answer(effect)
                case messages.Stats():
                    self.server_stats_event.emit(ProfilerTickData.seal(effect.tick_id, Figures(effect.figures)))
                case Goodbye():
                    self._connection_loop.goodbye = effect

    def _answer(self, reply: Reply) -> None:
        if reply.request in self._replies:
            resolve(self._replies[reply.request], reply)

    async def _decode(self, request: Decode) -> None:
        try:
            snapshot = await self._runtime.run_off_loop(lambda: decode_snapshot(bytes(request.download.data)))
            self._carry_out(self._replica.snapshot_decoded(request.download, snapshot))
        except RULES_ERRORS as error:
            self._fail(self._explain(error, "loading the server's world"))
        else:
            if self.has_world:
                self._joined.set()


def _websocket_to(url: str) -> "WebSocketClientTransport":
    # Imported here, since a browser brings a transport of its own and has no websockets.
    from tickwright_transport.websocket.client import WebSocketClientTransport

    return WebSocketClientTransport(url)
