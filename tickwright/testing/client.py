"""The real Client on a fake machine, behind methods that a test needn't await."""

import asyncio
import random
from collections.abc import Callable, Coroutine
from typing import Any, cast

from tickwright.testing.loop import FakeClock
from tickwright.testing.machines import Machine, Network
from tickwright.testing.server import FakeServer
from tickwright.testing.transport import FakeClientTransport
from tickwright_client.client import Client
from tickwright_client.replica import Phase
from tickwright_client.shell import ClientShell
from tickwright_client.submissions import Submission
from tickwright_proto.codec import encode
from tickwright_proto.commands import Command
from tickwright_proto.errors import TickwrightError
from tickwright_proto.messages import Action, FollowRewinds, GameStatus, Reply, Said
from tickwright_simulation.simulation import Simulation
from tickwright_simulation.state.diff import DesyncReport

_RECONNECT_SECONDS = 0.3
_MAX_FRAMES_PER_SECOND = 1000


class _SandboxClient(Client):
    """Opens up what a test needs of a Client, and no other program should rely on."""

    @property
    def shell(self) -> ClientShell:
        return self._shell


class FakeClient(Machine):
    """`options` are those of `Client`. Unlike one, it waits for a server that is down when it first joins."""

    def __init__(
        self,
        clock: FakeClock,
        chance: random.Random,
        server: FakeServer,
        make_simulation: Callable[[], Simulation],
        frames_per_second: float | None = None,
        **options: Any,
    ) -> None:
        if frames_per_second is not None and not 0 < frames_per_second <= _MAX_FRAMES_PER_SECOND:
            raise TickwrightError(
                f"frames_per_second must be above 0 and at most {_MAX_FRAMES_PER_SECOND}, not {frames_per_second}."
            )
        super().__init__(clock, chance)
        self.network = Network(clock, chance)
        self._transport = FakeClientTransport(self.loop, lambda *ends: server.accept(self, self.network, *ends))
        self_paced = frames_per_second is None
        client = _SandboxClient(make_simulation, self._transport, self_paced=self_paced, runtime=self, **options)
        self._client = client
        self.name = client.name
        self.simulation: Any = client.simulation
        self.counters = client.counters
        self.feed = client.feed
        self.set_presence, self.presences, self.name_of = client.set_presence, client.presences, client.name_of
        self.ended: str | None = None
        """Why it is out of the game for good."""
        self.replies: list[Reply] = []
        self.chat: list[Said] = []
        self.desync_reports: list[DesyncReport] = []
        # Lists, since a test wants every line, and compares them with a list.
        client.chat, client.desync_reports = cast(Any, self.chat), cast(Any, self.desync_reports)
        self.on_done: Callable[[Submission], None] = lambda submission: None
        """Called when whoever awaited `Client.send` would go on."""
        self.on_frame: Callable[[], object] = lambda: None
        """With `frames_per_second`, called where a window would draw: after each frame's ticks, once it has a world."""
        self._replica = client.shell.replica
        self._connection_loop = connecting = client.shell.connection_loop
        connecting.waits_for_server = True
        self._backoffs = connecting.first_backoff_seconds, connecting.longest_backoff_seconds
        # Whatever the length of an outage, a test needn't wait long after it.
        connecting.first_backoff_seconds = connecting.longest_backoff_seconds = _RECONNECT_SECONDS
        self._last_phase: Phase | None = None
        self._start(self._play())
        if frames_per_second:
            self.loop.call_later(0, self._draw, self.now, 1 / frames_per_second)

    @property
    def alpha(self) -> float:
        return self._client.alpha

    @property
    def phase(self) -> Phase:
        return Phase.ENDED if self.ended else self._last_phase or self._client.phase

    @property
    def status(self) -> GameStatus | None:
        return self._client.status

    @property
    def awaits_receipts(self) -> bool:
        return self._replica.awaits_receipts

    @property
    def player(self) -> int:
        return self._client.player

    @property
    def epoch(self) -> object:
        return self._replica.welcome and self._replica.welcome.epoch

    def send(self, command: Command) -> Submission:
        """Once the result is `settled`, it has a `refusal`, or is `lost` with the client, or else was applied."""
        if self.ended:
            raise TickwrightError(f"{self.name} is out of the game: {self.ended}")
        submission, outcome = self.loop.run_now(lambda: self._client.shell.submit(command))
        outcome.add_done_callback(lambda _: self.on_done(submission))
        return submission

    def control(self, action: Action, argument: str | int = "") -> None:
        """The answer arrives in `replies`. While disconnected, nothing happens."""

        async def ask() -> None:
            self.replies.append(await self._client.control(action, argument))

        if self._replica.is_admitted and not self.ended:
            self._start(ask())

    def events(self) -> list[Any]:
        return self._client.events()

    @property
    def events_dropped(self) -> int:
        return self._client.events_dropped

    def say(self, text: str) -> None:
        self._client.say(text)

    def leave(self) -> None:
        self.ended = self.ended or "The client left."
        self._start(self._client.stop())

    def drop_link(self, *, server_notices: bool = True) -> None:
        if connection := self._transport.connection:
            self.loop.run_now(lambda: connection.cut(server_notices=server_notices))

    def reconnect_at_rewinds(self) -> None:
        """Like a client from before rewinds, it won't offer to follow one on its connection. Call before it joins."""
        self._transport.withheld.add(encode(FollowRewinds()))

    def back_off_as_usual(self) -> None:
        self._connection_loop.first_backoff_seconds, self._connection_loop.longest_backoff_seconds = self._backoffs

    def shut_down(self) -> None:
        """End its tasks, and leave it to be read as it was."""
        self._last_phase = self.phase
        self.on_done = lambda submission: None
        if task := self._client.shell.task:
            self.loop.run_now(task.cancel)
        self.loop.close()

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        self.loop.run_now(lambda: self.loop.create_task(work).add_done_callback(asyncio.Task.result))

    def _draw(self, due_at: float, frame_seconds: float) -> None:
        if self.ended:
            return
        due_at = max(due_at + frame_seconds, self.now + frame_seconds / 2)
        self._client.advance()
        if self._client.has_world:
            self.on_frame()
        self.loop.call_at(max(due_at, self.now), self._draw, due_at, frame_seconds)

    async def _play(self) -> None:
        try:
            await self._client.start()
            await self._client.wait_stopped()
        except TickwrightError as error:
            if not self.ended and not self._last_phase:
                self.ended = str(error)
                # A Goodbye from the server is part of the game. Any other end is a fault, which must fail the test.
                if not self._connection_loop.goodbye:
                    raise
