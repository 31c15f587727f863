"""A whole game in one thread, in which minutes pass in moments and every run repeats from its seed."""

import random
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Self

from tickwright.testing.client import FakeClient
from tickwright.testing.loop import FakeClock
from tickwright.testing.server import FakeServer
from tickwright_client.replica import Phase
from tickwright_proto.errors import TickwrightError
from tickwright_proto.pacing import FRAME_SECONDS
from tickwright_server.settings import GameSettings
from tickwright_simulation.simulation import Simulation


class Sandbox:
    """Use it as `with Sandbox(MyRules) as sandbox:`. Nothing happens until `run`, `run_until` or `settle`.

    `seed` is that of the network's and the disk's delays. The world's is among the simulation's own settings.
    """

    def __init__(
        self, simulation: Callable[[], Simulation], *, seed: int = 0, settings: GameSettings | None = None
    ) -> None:
        self.clock = FakeClock()
        self.clients: list[FakeClient] = []
        self._make_simulation = simulation
        self._chance = random.Random(seed)
        self._folder = tempfile.TemporaryDirectory(prefix="tickwright-")
        save_path = Path(self._folder.name) / "sandbox.save"
        self._prepare_save(save_path)
        self.server = FakeServer(self.clock, self._chance, simulation, settings or GameSettings(), save_path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for client in self.clients:
            client.shut_down()
        if self.server.is_running:
            self.server.crash()
        self._folder.cleanup()

    def join(
        self,
        name: str,
        *,
        spectate: bool = False,
        batched: bool = False,
        password: str = "",
        admin_token: str = "",
        token: str | None = None,
        simulation: Callable[[], Simulation] | None = None,
        frames_per_second: float | None = None,
    ) -> FakeClient:
        """Add a client, with the arguments of `Client`. Give it another `simulation` to try a mismatch.

        With `frames_per_second` it is driven as by a window, which calls `advance` that often.
        """
        client = FakeClient(
            self.clock,
            self._chance,
            self.server,
            simulation or self._make_simulation,
            frames_per_second,
            name=name,
            spectate=spectate,
            batched=batched,
            password=password,
            admin_token=admin_token,
            token=token or None,
        )
        self.clients.append(client)
        return client

    def run(self, seconds: float) -> None:
        self.clock.run_to(self.clock.now + seconds)

    def run_until(self, condition: Callable[[], object], seconds: float = 60.0) -> None:
        """Run a frame at a time until the condition holds. Raises AssertionError if it doesn't in time."""
        deadline = self.clock.now + seconds
        while not condition():
            if self.clock.now >= deadline:
                raise AssertionError(f"The condition didn't come true in {seconds:g} s.")
            self.run(FRAME_SECONDS)

    def settle(self, seconds: float = 60.0, *, allow_desyncs: bool = False) -> str:
        """Pause the game, wait until every client that is still in it has the server's state, and return its hash.

        Raises AssertionError, naming the client, if that takes longer than `seconds` or if one has ever diverged.
        """

        def is_settled() -> bool:
            # Each time, since a client's request to resume may still be on its way.
            self.server.pause()
            return not any(self._unsettled())

        try:
            self.run_until(is_settled, seconds)
        except AssertionError:
            raise AssertionError(f"The game didn't settle in {seconds:g} s: {'; '.join(self._unsettled())}.") from None
        for client in self.clients:
            if client.counters.desyncs and not allow_desyncs:
                raise AssertionError(f"{client.name} diverged. {' '.join(map(str, client.desync_reports))}")
        return str(self.server.simulation.hash())

    def resume(self) -> None:
        """End the pause of `settle`."""
        self.server.resume()

    def rewind(self, when: int | str, seconds: float = 60.0) -> str:
        """Run until the server has rewound, or with "undo" undone that, and return its answer. The game is paused.

        Raises TickwrightError if it refuses. Call `settle` to wait for the clients too.
        """
        outcome = self.server.rewind(when)
        self.run_until(outcome.done, seconds)
        if not outcome.result().is_done:
            raise TickwrightError(outcome.result().text)
        return outcome.result().text

    def _prepare_save(self, path: Path) -> None:
        """With no file there, the server makes a new world."""

    def _unsettled(self) -> Iterator[str]:
        server, caught_up = self.server.simulation, []
        for client in self.clients:
            if client.ended:
                continue
            if client.phase is not Phase.LIVE:
                yield f"{client.name} is {client.phase.value}"
            elif client.awaits_receipts:
                yield f"{client.name} awaits receipts"
            elif (tick := client.simulation.state.tick) != server.state.tick:
                yield f"{client.name} is at tick {tick}, not {server.state.tick}"
            else:
                caught_up.append(client)
        # Last, since hashing costs more than a frame does.
        for client in caught_up:
            if client.simulation.hash() != server.hash():
                yield f"{client.name} has another state at tick {server.state.tick}"
