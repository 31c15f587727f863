"""What a program uses to join a game and stay in it. A Replica holds the world, and a ClientShell runs that."""

import asyncio
from collections import deque
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, cast, get_args

from tickwright_client.presence import Presence
from tickwright_client.replica import FRAME_BUDGET_SECONDS, Phase, Replica
from tickwright_client.shell import ClientShell
from tickwright_profiler.stream.stream import RecordReader
from tickwright_proto import messages
from tickwright_proto.commands import Command
from tickwright_proto.errors import TickwrightError
from tickwright_proto.messages import Action, GameStatus, Health, Hello, Reply, Said
from tickwright_proto.transport import ClientTransport
from tickwright_simulation.runtime import Runtime
from tickwright_simulation.simulation import Simulation
from tickwright_simulation.state.diff import DesyncReport

if TYPE_CHECKING:
    from tickwright_transport.websocket.client import WebSocketClientTransport

_KEPT_CHAT_LINES = 200
_KEPT_REPORTS = 20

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
        hello = Hello(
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
        self._replica = Replica(self._stepper, hello, limit_catch_up=limit_catch_up, now=runtime.time())
        # Through `advance`, which a subclass may extend.
        on_frame = (lambda: self.advance()) if self_paced else None
        self._shell = ClientShell(self._replica, self.transport, runtime, on_frame=on_frame, on_news=self._keep)
        self.performance_data_event = self._shell.stream.event
        self.server_stats_event = self._shell.server_stats_event
        """The server's records, merged five times a second. They are sent only while this has subscribers."""
        self.counters = self._replica.counters
        self.chat: deque[Said] = deque(maxlen=_KEPT_CHAT_LINES)
        self.feed = self._replica.feed.entries
        """The last commands that the rules have put into words, the latest last."""
        self.desync_reports: deque[DesyncReport] = deque(maxlen=_KEPT_REPORTS)

        self._self_paced = self_paced
        if not self_paced:
            self._replica.smooth(runtime.time())

    async def start(self) -> None:
        """Return once the replica has a world, or raise TickwrightError. After that, it reconnects by itself."""
        await self._shell.start()

    async def stop(self) -> None:
        """Leave the game. The futures of commands that the replica doesn't show yet raise, though they may apply."""
        await self._shell.stop()

    async def wait_stopped(self) -> None:
        """Wait for the end. Raises TickwrightError, with the reason, if it wasn't `stop` that brought it."""
        await self._shell.wait_stopped()

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.stop()

    def send(self, command: Command) -> asyncio.Future[str | None]:
        """Send a command, now or once the client has reconnected.

        The future gives the refusal, or None once the command is saved and shows on this replica.
        """
        return self._shell.submit(command)[1]

    async def control(self, action: Action, argument: str | int = "") -> Reply:
        """Ask for "pause", "resume" or "speed" or, as an admin, any action of `tickwright admin`."""
        if action not in get_args(Action):
            raise TickwrightError(f"The action must be one of {', '.join(get_args(Action))}, not {action!r}.")
        return await self._shell.control(action, str(argument)[: messages.MAX_TEXT_LENGTH])

    def say(self, text: str) -> None:
        """Chat. A line that is written while disconnected is lost."""
        self._shell.send_message(messages.Chat(text[: messages.MAX_TEXT_LENGTH]))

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
        self._shell.advance(budget_seconds)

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
        self._shell.loop_watch.times_drawing = False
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
        return self._shell.stream.stats()

    @property
    def profiler_enabled(self) -> bool:
        return self._stepper.recording

    @profiler_enabled.setter
    def profiler_enabled(self, enabled: bool) -> None:
        self._shell.stream.switch_recording(self._stepper, enabled)

    @property
    def name(self) -> str:
        return self._replica.name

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
        if self._shell.has_ended:
            return Phase.ENDED
        return self._replica.phase if self._shell.is_prepared else Phase.PREPARING

    @property
    def progress(self) -> float:
        """How far compiling, downloading or catching up has got, from 0 to 1."""
        return self._replica.progress if self._shell.is_prepared else self._shell.compiled_share

    def _keep(self, news: Said | DesyncReport) -> None:
        if isinstance(news, Said):
            self.chat.append(news)
        else:
            self.desync_reports.append(news)


def _websocket_to(url: str) -> "WebSocketClientTransport":
    # Imported here, since a browser brings a transport of its own and has no websockets.
    from tickwright_transport.websocket.client import WebSocketClientTransport

    return WebSocketClientTransport(url)
