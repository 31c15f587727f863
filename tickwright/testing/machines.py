"""The computers that run on a fake clock, and the network between them."""

import asyncio
import random
from collections.abc import Callable
from typing import Any, TypeVar

from tickwright.testing.loop import FakeClock, FakeLoop
from tickwright_simulation.record_builder import NANOSECONDS_PER_SECOND
from tickwright_simulation.runtime import Runtime
from tickwright_simulation.simulation import Simulation
from tickwright_simulation.stepper import Stepper

Result = TypeVar("Result")

_OFF_LOOP_SECONDS = 0.01
_FIRST_UNIX = 1_700_000_000.0


class Machine(Runtime):
    """Does one thing at a time. Only ticks take its time: `tick_seconds` each."""

    def __init__(self, clock: FakeClock, chance: random.Random | None = None) -> None:
        self.tick_seconds = 0.0
        self.wall_offset = _FIRST_UNIX
        """What the wall clock is ahead of `now`. Change it to make that clock step."""
        self.chance = chance or random.Random(0)
        self.loop = FakeLoop(clock)
        self._clock = clock

    @property
    def now(self) -> float:
        return self.loop.time()

    def freeze(self, seconds: float) -> None:
        """Do nothing for this long, as under a debugger or in a closed laptop."""
        self.loop.busy_until = self.now + seconds

    def time(self) -> float:
        return self.loop.time()

    def wall_time(self) -> float:
        return self.wall_offset + self.loop.time()

    def make_stepper(self, simulation: Simulation) -> Stepper:
        return _MachineStepper(simulation, self)

    def run_off_loop(self, work: Callable[[], Result]) -> asyncio.Future[Result]:
        future: asyncio.Future[Result] = self.loop.create_future()

        def run() -> None:
            if not future.cancelled():
                try:
                    future.set_result(work())
                except Exception as error:
                    future.set_exception(error)

        if self.loop.is_flushing:
            self.loop.call_soon(run)
        else:
            self.loop.call_later(_OFF_LOOP_SECONDS, run)
        return future


class _MachineStepper(Stepper):
    def __init__(self, simulation: Simulation, machine: Machine) -> None:
        time = machine.loop.time
        super().__init__(simulation, lambda: int(time() * NANOSECONDS_PER_SECOND))
        self.recording = False
        self._machine = machine

    def step(self) -> int:
        if self._machine.tick_seconds:
            self._machine.freeze(self._machine.tick_seconds)
        return super().step()


class Network:
    """The network between one client and the server. Like TCP, it delays but never reorders."""

    def __init__(self, clock: FakeClock, chance: random.Random) -> None:
        self.delay_seconds = 0.0
        """One way."""
        self.jitter_seconds = 0.0
        self.bytes_per_second = float("inf")
        self._clock = clock
        self._chance = chance
        self._free_at: dict[FakeLoop, float] = {}
        self._stalled_until = 0.0

    @property
    def clear_at(self) -> float:
        """When all that was sent so far will have arrived."""
        return max([self._stalled_until, *self._free_at.values()])

    def stall(self, seconds: float) -> None:
        """Deliver nothing that is sent in the next seconds until they are over."""
        self._stalled_until = self._clock.now + seconds

    def carry(
        self, sender: FakeLoop, receiver: FakeLoop, size_bytes: int, arrive: Callable[..., None], *arguments: Any
    ) -> None:
        delay_seconds = self.delay_seconds + self._chance.random() * self.jitter_seconds
        start = max(sender.time() + delay_seconds, self._stalled_until, self._free_at.get(receiver, 0.0))
        arrives_at = self._free_at[receiver] = start + size_bytes / self.bytes_per_second
        receiver.call_at(arrives_at, arrive, *arguments)
