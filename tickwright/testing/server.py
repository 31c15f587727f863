"""The real Game and a real save, with everything around them faked."""

import itertools
import random
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tickwright.testing.machines import Action, FakeClock, Machine, MachineStepper, Network
from tickwright_client.submissions import Submission
from tickwright_proto.codec import pack_command
from tickwright_proto.commands import Command
from tickwright_proto.errors import TickwrightError
from tickwright_proto.simulation import Simulation
from tickwright_proto.snapshot import encode_snapshot
from tickwright_proto.warmup import warm_up_blocking
from tickwright_server.effects import Answer, Close, Effect, Encode, Send, Stop
from tickwright_server.evidence import make_pair
from tickwright_server.game import Game
from tickwright_server.journal import Commit
from tickwright_server.saves.file import SaveFile
from tickwright_server.settings import GameSettings

_SYNC_SECONDS = 1.0
_LONGEST_COMMIT_SECONDS = 0.004
_ENCODE_SECONDS = 0.01


class Link:
    """One connection. The server knows it as a `Connection`."""

    address = "sandbox"

    def __init__(
        self, server: "FakeServer", peer: Machine, network: Network, receive: Callable[[bytes], None], lost: Action
    ) -> None:
        self.is_open = True
        """At the peer's end."""
        self._server = server
        self._game = server.game
        self._peer = peer
        self._network = network
        self._receive = receive
        self._lost = lost

    @property
    def round_trip_ns(self) -> int:
        return int(2e9 * self._network.delay_seconds)

    def send(self, payload: bytes) -> None:
        self._network.carry(self._server, self._peer, len(payload), lambda: self._arrive(payload))

    def close(self, reason: str) -> None:
        self._network.carry(self._server, self._peer, 0, self._end)

    def send_to_server(self, payload: bytes) -> None:
        if self.is_open:
            self._to_server(len(payload), lambda: self._game.receive(self, payload, self._server.now))

    def cut(self, *, server_notices: bool) -> None:
        """Break at the peer's end. What is on its way there is lost."""
        if server_notices:
            self._to_server(0, self._report_cut)
        self._end()

    def _report_cut(self) -> list[Effect]:
        self._game.disconnect(self, "The link was cut.", self._server.now)
        return []

    def _to_server(self, size_bytes: int, call: Callable[[], list[Effect]]) -> None:
        self._network.carry(self._peer, self._server, size_bytes, lambda: self._server._call(self._game, call))

    def _arrive(self, payload: bytes) -> None:
        if self.is_open:
            self._receive(payload)

    def _end(self) -> None:
        if self.is_open:
            self.is_open = False
            self._lost()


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
        super().__init__(clock)
        self.is_running = False
        self.save_path = save_path
        self._chance = chance
        self._make_simulation = make_simulation
        self._settings = settings
        self._epochs = itertools.count(1)
        self._links: list[Link] = []
        self.start()

    def start(self) -> None:
        """Start again, from the save."""
        if self.is_running:
            raise TickwrightError("The server is running already.")
        live, spare = make_pair(self._make_simulation)
        warm_up_blocking(live)
        warm_up_blocking(spare)
        self.simulation: Any = live
        max_bytes = self._settings.max_save_mb * 2**20
        self._save = SaveFile.open(self.save_path, self.simulation, max_bytes=max_bytes, durable=False)
        self._stepper = MachineStepper(self.simulation, self)
        self._stepper.recording = self._settings.profiler_enabled
        epoch = str(next(self._epochs))
        self.game = Game(
            self._stepper,
            spare,
            self._save.saved,
            self._settings,
            epoch=epoch,
            has_save=True,
            now=self.now,
        )
        self.is_running = True
        self._disk_free_at = self._disk_fails_until = 0.0
        self._issued: dict[int, Submission] = {}
        self._queued: deque[Commit] = deque()
        self._unsynced: deque[tuple[float, Commit]] = deque()
        self._call_after(0.0, self._run_frame)

    def stop(self) -> None:
        """Stop cleanly."""
        self._require_running()
        self._stop(state_is_good=True)

    def _stop(self, *, state_is_good: bool) -> None:
        self._carry_out(self.game.final_commit(self.now, state_is_good=state_is_good))
        self._write_synced(self.now)
        for commit in self._queued:
            self._write(commit)
            self._carry_out(self.game.committed(commit.number))
        self._carry_out(self.game.dismiss("The server is stopping.", self.now))
        self._save.close()
        self._go_down()

    def crash(self, *, power_cut: bool = False) -> None:
        """Die at once. A power cut also takes the last second of what was written."""
        self._require_running()
        self._write_synced(self.now - _SYNC_SECONDS if power_cut else self.now)
        self._save.abandon()
        self._go_down()

    def send(self, command: Command) -> Submission:
        """Issue a command as the player `SERVER`, as `NetworkManager.send` does."""
        self._require_running()
        submission = self._issued[self.game.issue(command)] = Submission(pack_command(command))
        return submission

    def stall_disk(self, seconds: float) -> None:
        """Have the save take no write for this long, without saying why."""
        self._disk_free_at = max(self._disk_free_at, self.now + seconds)

    def fail_disk(self, seconds: float) -> None:
        """Have the save refuse every write for this long."""
        self.stall_disk(seconds)
        until = self._disk_fails_until = self._disk_free_at
        self._call_after(0.0, lambda: self.game.save_failing("the disk is full"))
        self._call_after(
            until - self.now, lambda: self.game.save_failing(None) if until == self._disk_fails_until else []
        )

    def accept(self, peer: Machine, network: Network, receive: Callable[[bytes], None], lost: Action) -> Link:
        link = Link(self, peer, network, receive, lost)
        self._links = [*(earlier for earlier in self._links if earlier.is_open), link]
        self.game.connect(link, self.now)
        return link

    def _require_running(self) -> None:
        if not self.is_running:
            raise TickwrightError("The server isn't running.")

    def _go_down(self) -> None:
        self.is_running = False
        for submission in self._issued.values():
            submission.settled, submission.lost = True, "The server went down."
        for link in self._links:
            link.close("")

    def _call_after(self, seconds: float, call: Callable[[], list[Effect]]) -> None:
        game = self.game
        self._after(seconds, lambda: self._call(game, call))

    def _call(self, game: Game, call: Callable[[], list[Effect]]) -> None:
        """Whatever was meant for an earlier run died with it."""
        if self.is_running and game is self.game:
            self._carry_out(call())

    def _run_frame(self) -> list[Effect]:
        try:
            self._carry_out(self.game.run_frame(self.now))
            if self.game.failure:
                raise self.game.failure
        except Exception:
            self._stop(state_is_good=False)
            raise
        self.game.ledger.take_records()
        self._call_after(max(0.0, self.game.next_frame_at - self.now), self._run_frame)
        return []

    def _carry_out(self, effects: list[Effect]) -> None:
        for effect in effects:
            match effect:
                case Send(connections, payload):
                    for connection in connections:
                        connection.send(payload)
                case Close(connection, reason):
                    connection.close(reason)
                case Commit():
                    self._queue_commit(effect)
                case Encode():
                    self._encode(effect)
                case Answer(number, refusal):
                    submission = self._issued.pop(number)
                    submission.settled, submission.refusal = True, refusal
                case Stop():
                    self.stop()

    def _encode(self, order: Encode) -> None:
        data = encode_snapshot(order.snapshot)
        self._call_after(_ENCODE_SECONDS, lambda: self.game.snapshot_encoded(order.number, data, self.now))

    def _queue_commit(self, commit: Commit) -> None:
        self._disk_free_at = max(self._disk_free_at, self.now) + self._chance.random() * _LONGEST_COMMIT_SECONDS
        self._queued.append(commit)
        self._call_after(self._disk_free_at - self.now, self._take_commit)

    def _take_commit(self) -> list[Effect]:
        commit = self._queued.popleft()
        self._unsynced.append((self.now, commit))
        self._write_synced(self.now - _SYNC_SECONDS)
        # A moment later, so that a crash can fall between a write and the news of it.
        self._call_after(_LONGEST_COMMIT_SECONDS, lambda: self.game.committed(commit.number))
        return self.game.snapshot_written(commit.number) if commit.snapshot else []

    def _write_synced(self, until: float) -> None:
        while self._unsynced and self._unsynced[0][0] <= until:
            self._write(self._unsynced.popleft()[1])

    def _write(self, commit: Commit) -> None:
        self._save.commit(commit)
        if commit.snapshot:
            self._save.write_snapshot(commit)
