"""Plays a game through every kind of fault, then lets it calm down and checks that nothing was lost."""

import random
from collections import Counter
from collections.abc import Callable

from tickwright.testing.client import FakeClient
from tickwright.testing.sandbox import Sandbox
from tickwright_client.replica import Phase
from tickwright_client.submissions import Submission
from tickwright_proto.codec import unpack_command
from tickwright_proto.commands import SERVER
from tickwright_proto.simulation import Simulation
from tickwright_proto.tables import HASH_ROTATION_TICKS
from tickwright_server import limits
from tickwright_server.saves.history import SaveHistory
from tickwright_server.settings import GameSettings
from tickwright_server.timeline import RULES_RAISED

_TURN_SECONDS = 0.1
_FAULTS_PER_TURN = 0.12
_COMMANDS_PER_TURN = 0.6
_MAX_CLIENTS = 4
_LAST_COMMANDS = 10
"""Sent in the calm, so that even the worst storm puts some to the test."""


def run_with_faults(simulation: Callable[[], Simulation], seed: int, seconds: float = 15.0) -> None:
    """Send the simulation's `random_command`s under delay, jitter, stalls, dropped links, slow machines, corrupted
    replicas, full disks and crashes. Raises AssertionError, with the seed, unless in the end every replica has the
    server's hash, none diverged by itself, and each command with a receipt is in the journal exactly once.
    """
    # One snapshot mid-run, so that crashes recover from either; none is thinned, so the journal stays whole.
    settings = GameSettings(autosave_seconds=seconds / 2, overload_tick_ms=4)
    try:
        with Sandbox(simulation, seed=seed, settings=settings) as sandbox:
            storm = _Storm(sandbox, random.Random(seed))
            storm.rage(seconds)
            storm.calm_down()
            storm.check()
    except Exception as error:
        raise AssertionError(f"With seed {seed}: {type(error).__name__}: {error}") from error


class _Storm:
    def __init__(self, sandbox: Sandbox, chance: random.Random) -> None:
        self._sandbox = sandbox
        self._server = sandbox.server
        self._chance = chance
        self._sent: list[Submission] = []
        self._corruptions: Counter[FakeClient] = Counter()
        self._restart_at = 0.0

    def rage(self, seconds: float) -> None:
        chance, sandbox = self._chance, self._sandbox
        client_faults = (self._lag, self._stall, self._drop, self._slow, self._freeze, self._corrupt, self._set_speed)
        other_faults = (self._crash, self._hitch, self._overload, self._trouble_disk, self._join)
        self._join()
        self._join()
        for _ in range(round(seconds / _TURN_SECONDS)):
            client = chance.choice(sandbox.clients)
            if chance.random() < _COMMANDS_PER_TURN:
                self._command(client)
            if not self._server.is_running:
                if sandbox.clock.now >= self._restart_at:
                    self._server.start()
            elif chance.random() < _FAULTS_PER_TURN:
                if chance.random() < 0.65:
                    chance.choice(client_faults)(client)
                else:
                    chance.choice(other_faults)()
            # Uneven, so that faults fall at every point of a frame.
            sandbox.run(_TURN_SECONDS * chance.uniform(0.5, 1.5))

    def calm_down(self) -> None:
        sandbox, server = self._sandbox, self._server
        if not server.is_running:
            server.start()
        server.tick_seconds = 0.0
        for client in sandbox.clients:
            client.tick_seconds = client.network.jitter_seconds = 0.0
        # A corrupted map table shows only when its turn in the hash comes.
        sandbox.run_until(lambda: all(client.phase in (Phase.LIVE, Phase.ENDED) for client in sandbox.clients))
        for _ in range(_LAST_COMMANDS):
            self._command(sandbox.clients[0])
        end_tick = server.simulation.state.tick + HASH_ROTATION_TICKS
        while server.simulation.state.tick <= end_tick:
            # Again and again, since a client's request to pause may still be on its way.
            sandbox.resume()
            sandbox.run(_TURN_SECONDS)
        sandbox.settle(allow_desyncs=True)

    def check(self) -> None:
        for client in self._sandbox.clients:
            if client.counters.desyncs > self._corruptions[client]:
                reports = " ".join(map(str, client.desync_reports))
                raise AssertionError(f"{client.name} diverged by itself. {reports}")
            if client.ended:
                raise AssertionError(f"{client.name} was let go: {client.ended}")
        for submission in self._sent:
            if submission.refusal and submission.refusal.startswith(RULES_RAISED):
                raise AssertionError(f"{unpack_command(submission.command)}: {submission.refusal}")
        self._server.stop()
        accepted = Counter(submission.command for submission in self._sent if submission.refusal is None)
        if self._sent and not accepted:
            raise AssertionError("Every random command was refused, so none was put to the test.")
        journaled = self._journaled_commands()
        if accepted != journaled:
            lost, extra = (accepted - journaled).total(), (journaled - accepted).total()
            raise AssertionError(f"The journal lacks {lost} commands with a receipt, and has {extra} too many.")

    def _journaled_commands(self) -> Counter[bytes]:
        commands: Counter[bytes] = Counter()
        with SaveHistory(self._server.save_path) as history:
            number = 0
            while found := history.entry_after(number):
                number, entry = found
                commands.update(command for player, command in entry.commands if player != SERVER)
        return commands

    def _command(self, client: FakeClient) -> None:
        # From the server's state, since a replica's may be corrupted or not there yet.
        for _ in range(self._chance.choice((1, 1, 1, 5))):
            if not client.ended and (command := self._server.simulation.random_command(self._chance)):
                self._sent.append(client.send(command))

    def _join(self) -> None:
        count = len(self._sandbox.clients)
        if count < _MAX_CLIENTS:
            spectate = count > 0 and self._chance.random() < 0.3
            self._lag(self._sandbox.join(f"client {count + 1}", spectate=spectate, batched=spectate))

    def _lag(self, client: FakeClient) -> None:
        client.network.delay_seconds = self._chance.choice((0.0, 0.02, 0.15, 0.4))
        client.network.jitter_seconds = self._chance.choice((0.0, 0.01, 0.2))

    def _stall(self, client: FakeClient) -> None:
        client.network.stall(self._outage_seconds())

    def _freeze(self, client: FakeClient) -> None:
        if client.now <= self._sandbox.clock.now + 1:
            client.freeze(self._outage_seconds())

    def _outage_seconds(self) -> float:
        """Now and then long enough for a fresh snapshot."""
        return self._chance.choice((0.3, 0.3, 1.5, 1.5, 3.0, 11.0))

    def _drop(self, client: FakeClient) -> None:
        client.drop_link(server_notices=self._chance.random() < 0.5)

    def _slow(self, client: FakeClient) -> None:
        client.tick_seconds = self._chance.choice((0.0, 0.004, 0.02, 0.05))

    def _corrupt(self, client: FakeClient) -> None:
        arrays = [table[column.name] for table in client.simulation.state if table.rows for column in table.columns]
        if arrays and client.phase is Phase.LIVE and self._corruptions[client] < limits.MAX_REPAIRS:
            self._corruptions[client] += 1
            array = self._chance.choice(arrays)
            array.flat[self._chance.randrange(array.size)] ^= 1

    def _set_speed(self, client: FakeClient) -> None:
        client.control("speed", self._chance.choice((0, 1, 1, 2, 2, 3)))

    def _crash(self) -> None:
        if self._chance.random() < 0.2:
            self._server.stop()
        else:
            self._server.crash(power_cut=self._chance.random() < 0.4)
        self._restart_at = self._sandbox.clock.now + self._chance.random() * 2

    def _hitch(self) -> None:
        self._server.freeze(self._chance.random())

    def _overload(self) -> None:
        self._server.tick_seconds = self._chance.choice((0.0, 0.006, 0.02))

    def _trouble_disk(self) -> None:
        self._chance.choice((self._server.fail_disk, self._server.stall_disk))(self._chance.random() * 3)
