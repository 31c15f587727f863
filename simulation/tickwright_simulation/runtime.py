"""What a client or a server takes from the machine that it runs on. The sandbox replaces all of it."""

import asyncio
import random
import time
from collections.abc import Callable
from typing import TypeVar

from tickwright_proto.clock import monotonic
from tickwright_simulation.simulation import Simulation
from tickwright_simulation.stepper import Stepper
from tickwright_simulation.warmup import run_detached

Result = TypeVar("Result")


class Runtime:
    chance: random.Random = random.SystemRandom()

    def time(self) -> float:
        return monotonic()

    def wall_time(self) -> float:
        """Seconds since 1970, to show to people. It may step either way, so never measure with it."""
        return time.time()

    def token_hex(self, size_bytes: int) -> str:
        return self.chance.randbytes(size_bytes).hex()

    def make_stepper(self, simulation: Simulation) -> Stepper:
        return Stepper(simulation)

    def run_off_loop(self, work: Callable[[], Result]) -> asyncio.Future[Result]:
        """Start work that would hold up the event loop."""
        return asyncio.ensure_future(run_detached(work))
