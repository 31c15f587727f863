"""A real Replica on a fake machine, which reconnects as a Client does."""

import itertools
import random
from collections.abc import Callable
from typing import Any

from tickwright.testing.machines import FakeClock, Machine, MachineStepper, Network
from tickwright.testing.server import FakeServer, Link
from tickwright_client.replica import Decode, Effect, Phase, Replica
from tickwright_client.submissions import Submission
from tickwright_proto.codec import encode
from tickwright_proto.commands import Command
from tickwright_proto.diff import DesyncReport
from tickwright_proto.errors import TickwrightError
from tickwright_proto.messages import (
    Action,
    Chat,
    ClientMessage,
    Control,
    GameStatus,
    Goodbye,
    Hello,
    Leave,
    Reply,
    Said,
)
from tickwright_proto.simulation import Simulation
from tickwright_proto.snapshot import decode_snapshot
from tickwright_proto.warmup import warm_up_blocking

_RECONNECT_SECONDS = 0.3
_DECODE_SECONDS = 0.01


class FakeClient(Machine):
    def __init__(
        self,
        clock: FakeClock,
        chance: random.Random,
        server: FakeServer,
        make_simulation: Callable[[], Simulation],
        hello: Hello,
    ) -> None:
        super().__init__(clock)
        self.name = hello.name
        self.network = Network(clock, chance)
        self.simulation: Any = make_simulation()
        warm_up_blocking(self.simulation)
        self.ended: str | None = None
        """Why it is out of the game for good."""
        self.chat: list[Said] = []
        self.replies: list[Reply] = []
        self.desync_reports: list[DesyncReport] = []
        self._replica = Replica(MachineStepper(self.simulation, self), hello, limit_catch_up=True, now=self.now)
        self.counters = self._replica.counters
        self._server = server
        self._link: Link | None = None
        self._requests = itertools.count(1)
        self._frame_at = 0.0
        self._after(0.0, self._connect)
        self._schedule_frame()

    @property
    def phase(self) -> Phase:
        return Phase.ENDED if self.ended else self._replica.phase

    @property
    def status(self) -> GameStatus | None:
        return self._replica.status

    @property
    def awaits_receipts(self) -> bool:
        return self._replica.awaits_receipts

    @property
    def player(self) -> int:
        return self._replica.welcome.player if self._replica.welcome else 0

    def send(self, command: Command) -> Submission:
        """Once the result is `settled`, it has a `refusal`, or is `lost` with the client, or else was applied."""
        if self.ended:
            raise TickwrightError(f"{self.name} is out of the game: {self.ended}")
        submission, effects = self._replica.submit(command)
        self._carry_out(effects)
        return submission

    def control(self, action: Action, argument: str | int = "") -> None:
        """The answer arrives in `replies`."""
        self._tell(Control(next(self._requests), action, str(argument)))

    def say(self, text: str) -> None:
        self._tell(Chat(text))

    def leave(self) -> None:
        self._tell(Leave())
        self._end("The client left.")

    def drop_link(self, *, server_notices: bool = True) -> None:
        if self._link:
            self._link.cut(server_notices=server_notices)

    def _tell(self, message: ClientMessage) -> None:
        if self._replica.is_admitted:
            self._carry_out([encode(message)])

    def _connect(self) -> None:
        if self.ended:
            return
        if self._server.is_running:
            self._link = self._server.accept(self, self.network, self._receive, self._lose_link)
            self._carry_out(self._replica.connected())
        else:
            self._after(_RECONNECT_SECONDS, self._connect)

    def _lose_link(self) -> None:
        self._replica.disconnected()
        self._after(_RECONNECT_SECONDS, self._connect)

    def _end(self, reason: str) -> None:
        self.ended = reason
        self._replica.end(reason)

    def _receive(self, payload: bytes) -> None:
        if not self.ended:
            self._carry_out(self._replica.receive(payload, self.now))
            if self._replica.next_frame_at < self._frame_at:
                self._schedule_frame()

    def _schedule_frame(self) -> None:
        frame_at = self._frame_at = self._replica.next_frame_at
        self._after(max(0.0, frame_at - self.now), lambda: self._run_frame(frame_at))

    def _run_frame(self, frame_at: float) -> None:
        if frame_at == self._frame_at and not self.ended:
            self._carry_out(self._replica.advance(self.now))
            self._replica.ledger.take_records()
            self._schedule_frame()

    def _carry_out(self, effects: list[Effect]) -> None:
        for effect in effects:
            match effect:
                case bytes() if self._link:
                    self._link.send_to_server(effect)
                case Decode():
                    self._decode(effect)
                case DesyncReport():
                    self.desync_reports.append(effect)
                case Said():
                    self.chat.append(effect)
                case Reply():
                    self.replies.append(effect)
                case Goodbye(reason, retry=False):
                    self._end(reason)

    def _decode(self, order: Decode) -> None:
        snapshot = decode_snapshot(bytes(order.download.data))
        self._after(_DECODE_SECONDS, lambda: self._carry_out(self._replica.snapshot_decoded(order.download, snapshot)))
