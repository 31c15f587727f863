"""The real GameShell and a real save, on a fake machine."""

import asyncio
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tickwright.testing.disk import FakeDisk
from tickwright.testing.loop import FakeClock, FakeLoop
from tickwright.testing.machines import Machine, Network
from tickwright.testing.transport import FakeConnection, FakeServerTransport
from tickwright_client.submissions import Submission
from tickwright_profiler.stream.stream import RecordStream
from tickwright_proto.codec import pack_command
from tickwright_proto.commands import Command
from tickwright_proto.errors import TickwrightError, TransportError
from tickwright_server.clients.auth import RefusedError
from tickwright_server.rewinder import Outcome
from tickwright_server.saves.file import SaveFile
from tickwright_server.settings import GameSettings
from tickwright_server.shell import GameShell, make_live_and_spare
from tickwright_simulation.simulation import Simulation
from tickwright_simulation.warmup import warm_up_blocking


class FakeServer(Machine):
    """`simulation` is a new object after each restart."""

    def __init__(
        self,
        clock: FakeClock,
        chance: random.Random,
        make_simulation: Callable[[], Simulation],
        settings: GameSettings,
        save_path: Path,
    ) -> None:
        super().__init__(clock, chance)
        self.is_running = False
        self.save_path = save_path
        self._make_simulation = make_simulation
        self.settings = settings
        self.on_start: Callable[[], object] = lambda: None
        """Called after each restart, before its first frame."""
        self.start()

    def start(self) -> None:
        """Start again, from the save."""
        if self.is_running:
            raise TickwrightError("The server is running already.")
        live, spare = make_live_and_spare(self._make_simulation)
        warm_up_blocking(live)
        warm_up_blocking(spare)
        self.simulation: Any = live
        self.settings = self.settings.for_game(live)
        save = SaveFile.open(self.save_path, live, max_bytes=self.settings.max_save_mb * 2**20, durable=False)
        self.loop = FakeLoop(self._clock, self.loop.wake_seconds)
        self.stepper = self.make_stepper(live)
        self.stepper.recording = self.settings.profiler_enabled
        self._transport = FakeServerTransport(self.loop)
        self._issued: dict[asyncio.Future[str | None], Submission] = {}
        self.loop.run_now(lambda: self.loop.create_task(self._serve(spare, save))).result()
        self.is_running = True
        self.on_start()

    def stop(self) -> None:
        """Stop cleanly."""
        self._require_running()
        self.is_running = False
        stopping = self.loop.run_now(lambda: self.loop.create_task(self._shell.stop()))
        if not stopping.done():
            # It waits for a rewind that is being written.
            self.loop.run_now(self.disk.finish_calls)
        stopping.result()
        self._go_down()
        if self._shell.failure:
            raise self._shell.failure

    def crash(self, *, power_cut: bool = False) -> None:
        """Die at once. A power cut also takes the last second of what was written."""
        self._require_running()
        self.is_running = False
        self.disk.crash(power_cut=power_cut)
        self._transport.close_connections()
        self._go_down()

    def send(self, command: Command) -> Submission:
        """Issue a command as the player `SERVER`, as `NetworkManager.send` does."""
        self._require_running()
        answer = self._shell.issue(command)
        answer.add_done_callback(self._note_answer)
        submission = self._issued[answer] = Submission(pack_command(command))
        return submission

    def rewind(self, when: int | str) -> asyncio.Future[Outcome]:
        """Begin as `NetworkManager.rewind` does; "undo" undoes one. The result has `is_done` and `text`."""
        self._require_running()

        async def rewind() -> Outcome:
            try:
                return await self._shell.rewind(str(when), "the test")
            except RefusedError as refusal:
                return Outcome(False, str(refusal))

        return self.loop.run_now(lambda: self.loop.create_task(rewind()))

    def pause(self) -> None:
        self.game.pause("the test paused it")

    def resume(self) -> None:
        self.game.resume()

    def stall_disk(self, seconds: float) -> None:
        """Have the save take no write for this long, without saying why."""
        self.disk.stall(seconds)

    def fail_disk(self, seconds: float) -> None:
        """Have the save refuse every write for this long."""
        self.disk.fail(seconds)

    def accept(
        self, peer: Machine, network: Network, receive: Callable[[bytes], None], lost: Callable[[], None]
    ) -> FakeConnection:
        if not self.is_running:
            raise TransportError("The server isn't running.")
        return self._transport.accept(FakeConnection(self._transport, peer, network, receive, lost))

    async def _serve(self, spare: Simulation, save: SaveFile) -> None:
        self._shell = GameShell(
            self.stepper,
            spare,
            save,
            self.settings,
            self._transport,
            RecordStream(),
            self._request_stop,
            runtime=self,
            make_writer=self._make_disk,
        )
        self.game = self._shell.game
        await self._shell.start()

    def _make_disk(self, save: SaveFile, **reports: Any) -> FakeDisk:
        self.disk = FakeDisk(self.loop, self.chance, save, **reports)
        return self.disk

    def _request_stop(self) -> None:
        if self.is_running:
            self.loop.call_soon(self._stop_once)

    def _stop_once(self) -> None:
        if self.is_running:
            self.stop()

    def _note_answer(self, answer: asyncio.Future[str | None]) -> None:
        if not answer.exception():
            submission = self._issued.pop(answer)
            submission.settled, submission.refusal = True, answer.result()

    def _require_running(self) -> None:
        if not self.is_running:
            raise TickwrightError("The server isn't running.")

    def _go_down(self) -> None:
        self.loop.close()
        for submission in self._issued.values():
            submission.settled, submission.lost = True, "The server went down."
