"""A fake clock, and the computers and links that run on it."""

import heapq
import itertools
import random
from collections import deque
from collections.abc import Callable

from tickwright_proto.ledger import NANOSECONDS_PER_SECOND
from tickwright_proto.simulation import Simulation
from tickwright_proto.stepper import Stepper

Action = Callable[[], None]


class FakeClock:
    def __init__(self) -> None:
        self.now = 0.0
        self._events: list[tuple[float, int, Action]] = []
        self._order = itertools.count()

    def at(self, time: float, action: Action) -> None:
        heapq.heappush(self._events, (max(time, self.now), next(self._order), action))

    def run_to(self, end: float) -> None:
        while self._events and self._events[0][0] <= end:
            self.now, _, action = heapq.heappop(self._events)
            action()
        self.now = end


class Machine:
    """Does one thing at a time. Only ticks take time: `tick_seconds` each."""

    def __init__(self, clock: FakeClock) -> None:
        self.tick_seconds = 0.0
        self._clock = clock
        self._busy_until = 0.0
        self._waiting: deque[Action] = deque()

    @property
    def now(self) -> float:
        return max(self._clock.now, self._busy_until)

    def freeze(self, seconds: float) -> None:
        """Do nothing for this long, as under a debugger or in a closed laptop."""
        self._busy_until = self.now + seconds

    def _after(self, seconds: float, action: Action) -> None:
        self._clock.at(self.now + seconds, lambda: self._do(action))

    def _do(self, action: Action) -> None:
        self._waiting.append(action)
        if len(self._waiting) == 1:
            self._work()

    def _work(self) -> None:
        try:
            while self._waiting and self._clock.now >= self._busy_until:
                try:
                    self._waiting[0]()
                finally:
                    self._waiting.popleft()
        finally:
            # Also after an action raised, since the test may expect that and go on.
            if self._waiting:
                self._clock.at(self._busy_until, self._work)


class MachineStepper(Stepper):
    def __init__(self, simulation: Simulation, machine: Machine) -> None:
        super().__init__(simulation, lambda: int(machine.now * NANOSECONDS_PER_SECOND))
        self.recording = False
        self._machine = machine

    def step(self) -> int:
        if self._machine.tick_seconds:
            self._machine.freeze(self._machine.tick_seconds)
        return super().step()


class Network:
    """The way between one client and the server. Like TCP, it delays but never reorders."""

    def __init__(self, clock: FakeClock, chance: random.Random) -> None:
        self.delay_seconds = 0.0
        """One way."""
        self.jitter_seconds = 0.0
        self.bytes_per_second = float("inf")
        self._clock = clock
        self._chance = chance
        self._free_at: dict[Machine, float] = {}
        self._stalled_until = 0.0

    def stall(self, seconds: float) -> None:
        """Deliver nothing that is sent in the next seconds until they are over."""
        self._stalled_until = self._clock.now + seconds

    def carry(self, sender: Machine, receiver: Machine, size_bytes: int, arrive: Action) -> None:
        delay_seconds = self.delay_seconds + self._chance.random() * self.jitter_seconds
        start = max(sender.now + delay_seconds, self._stalled_until, self._free_at.get(receiver, 0.0))
        self._free_at[receiver] = start + size_bytes / self.bytes_per_second
        self._clock.at(self._free_at[receiver], lambda: receiver._do(arrive))
