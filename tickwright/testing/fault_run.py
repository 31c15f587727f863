"""One seed of the fault simulator: its faults, the recovery from them, and the checks."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from tickwright.playtest.acceptance import Acceptance, describe_never_accepted
from tickwright.testing.audit import TALLY, commands_shown
from tickwright.testing.client import FakeClient
from tickwright.testing.event_audit import EventAudit
from tickwright.testing.rewind_faults import REWIND_REFUSALS, RewindFaults
from tickwright.testing.sandbox import Sandbox
from tickwright_client.replica import Phase
from tickwright_client.submissions import Submission
from tickwright_proto.codec import unpack_command
from tickwright_proto.commands import SERVER, Command
from tickwright_proto.epochs import TAKEN_BACK
from tickwright_proto.pacing import DEFAULT_TICK_RATE, FRAME_SECONDS
from tickwright_server.clients import limits
from tickwright_server.game.timeline import RULES_RAISED
from tickwright_server.saves.history import SaveHistory
from tickwright_simulation.random_commands import random_command_for
from tickwright_simulation.state.buffers import SLICE_BYTES
from tickwright_simulation.state.state import HASH_ROTATION_TICKS
from tickwright_simulation.tick_rate import tick_rate_of

_TURN_SECONDS = 0.1
_FAULTS_PER_TURN = 0.12
_COMMANDS_PER_TURN = 0.6
_MAX_CLIENTS = 4
_LAST_COMMANDS = 10
"""Sent after the faults, so that some commands are accepted even in the worst run."""
_OUTAGE_SECONDS = {0.3: 35, 1.5: 35, 3.0: 18, 11.0: 10, 33.0: 2}
"""Each length with its weight. The last two outlast the limits on lag and on silence."""
_SLOW_DOWNLOAD_SECONDS = (1.0, 4.0, 12.0)
_CLIENT_WAKE_SECONDS = (0.0, 0.05, 0.1, 0.1, 0.1)
_SERVER_WAKE_SECONDS = (0.0, 0.045, 0.045, 0.045)
"""A machine that wakes late takes several messages and ticks at once. It also costs far less to simulate."""
_WINDOW_FRAMES_PER_SECOND = 30
"""Every second client is driven as by a window, and so has a playout."""
_AUTOSAVE_GRACE_FRAMES = 90
RECOVERY_SECONDS = 120.0
_MAX_TICK_SCALE = 4


class FaultRun:
    def __init__(self, sandbox: Sandbox, chance: random.Random) -> None:
        self.rewinds: RewindFaults | None = None
        self._sandbox = sandbox
        self._server = sandbox.server
        self._chance = chance
        self._tick_scale = min(DEFAULT_TICK_RATE / tick_rate_of(self._server.simulation), _MAX_TICK_SCALE)
        """Makes a slow machine about as slow for its game at any tick rate."""
        self._sent: list[Submission] = []
        self._senders: dict[Submission, FakeClient] = {}
        self._issued: list[Submission] = []
        """The server's own."""
        self._left: set[FakeClient] = set()
        self._exposed_to_power_cut = 0
        """How many of `_sent` came before the last power cut."""
        self._event_audits: dict[FakeClient, EventAudit] = {}
        self._shown: defaultdict[FakeClient, list[Submission]] = defaultdict(list)
        self._corruptions: Counter[FakeClient] = Counter()
        self._restart_at = 0.0
        self._server.loop.wake_seconds = chance.choice(_SERVER_WAKE_SECONDS)

    def inject_faults(self, seconds: float) -> None:
        chance, sandbox = self._chance, self._sandbox
        client_faults = (
            *(self._lag, self._stall, self._cut_connection, self._throttle, self._slow, self._freeze),
            *(self._corrupt, self._set_speed, self._interrupt_command),
        )
        other_faults = (self._crash, self._hitch, self._overload, self._break_disk, self._join)
        rewind_faults = (self._crash, self._crash, self._hitch, self._break_disk, self._disturb_a_client)
        self._open()
        turns = round(seconds / _TURN_SECONDS)
        for turn in range(turns):
            self._take_turn(turn / turns)
            client = chance.choice(self._present())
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
            if self.rewinds and self._server.is_running:
                self.rewinds.take_turn(rewind_faults)
            # Uneven, so that faults fall at every point of a frame.
            sandbox.run(_TURN_SECONDS * chance.uniform(0.5, 1.5))
            self._check_autosaves()
            for audit in self._event_audits.values():
                audit.check()

    def recover(self) -> None:
        sandbox, server = self._sandbox, self._server
        if not server.is_running:
            server.start()
        server.tick_seconds = 0.0
        sandbox.run_until(lambda: not server.game.rewinds.is_under_way, RECOVERY_SECONDS)
        for client in sandbox.clients:
            client.tick_seconds = client.network.jitter_seconds = 0.0
            client.network.bytes_per_second = float("inf")
        clear_at = max(server.now, *(max(client.now, client.network.clear_at) for client in sandbox.clients))
        sandbox.run(clear_at - sandbox.clock.now)
        # A full disk would refuse the last commands.
        sandbox.run_until(lambda: not server.disk.health.failing, RECOVERY_SECONDS)
        if rewinds := self.rewinds:
            # Until then, a client that hasn't noticed its dead connection would have its commands refused.
            clients = sandbox.clients
            sandbox.run_until(
                lambda: all(each.ended or rewinds.has_reached(each) for each in clients), RECOVERY_SECONDS
            )
        phases = (Phase.LIVE, Phase.ENDED)
        sandbox.run_until(lambda: all(client.phase in phases for client in sandbox.clients), RECOVERY_SECONDS)
        server.stepper.recording = True
        for _ in range(_LAST_COMMANDS):
            self._command(self._last_sender())
        # A corrupted map table shows only when its turn in the hash comes.
        end_tick = server.simulation.state.tick + HASH_ROTATION_TICKS

        def has_run_on() -> bool:
            # Again and again, since a client's request to pause may still be on its way.
            sandbox.resume()
            return bool(server.simulation.state.tick > end_tick)

        sandbox.run_until(has_run_on, RECOVERY_SECONDS)
        sandbox.settle(RECOVERY_SECONDS, allow_desyncs=True)

    def check(self) -> None:
        self._check_autosaves()
        for client in self._sandbox.clients:
            if client.counters.desyncs > self._corruptions[client]:
                reports = " ".join(map(str, client.desync_reports))
                raise AssertionError(f"{client.name} diverged by itself. {reports}")
            if client in self._left:
                self._event_audits[client].check()
            elif client.ended:
                raise AssertionError(f"{client.name} was disconnected for good: {client.ended}")
            else:
                self._event_audits[client].check_complete()
        if undone := len(self._sent) - sum(map(len, self._shown.values())):
            raise AssertionError(f"The futures of {undone} commands were never done.")
        for submission in (*self._sent, *self._issued):
            if submission.refusal and submission.refusal.startswith(RULES_RAISED):
                raise AssertionError(f"{unpack_command(submission.command)}: {submission.refusal}")
        self._server.stop()
        accepted, refused, never_accepted = self.count_outcomes()
        if refused and not accepted:
            reasons = " ".join(describe_never_accepted(never_accepted))
            raise AssertionError(f"Every random command was refused, so none was put to the test. {reasons}")
        if self.rewinds:
            self.rewinds.check()
        self._check_journal()

    def count_outcomes(self) -> tuple[int, int, dict[str, str]]:
        """How many commands were accepted and refused, and the types that were never accepted."""
        acceptance = Acceptance(self._server.simulation)
        answered = [submission for submission in (*self._sent, *self._issued) if not submission.lost]
        answered = [submission for submission in answered if submission.refusal not in REWIND_REFUSALS]
        for submission in answered:
            acceptance.note(unpack_command(submission.command), submission.refusal)
        # The game issues its overload command by itself.
        for player, command in self._journal():
            if player == SERVER:
                acceptance.note(unpack_command(command), None)
        accepted = sum(submission.refusal is None for submission in answered)
        return accepted, len(answered) - accepted, acceptance.never_accepted()

    def _open(self) -> None:
        self._join()
        self._join()

    def _take_turn(self, share: float) -> None:
        """For what a subclass does besides, when this share of the faults' time has passed."""

    def _present(self) -> list[FakeClient]:
        return [client for client in self._sandbox.clients if client not in self._left]

    def _last_sender(self) -> FakeClient:
        return self._sandbox.clients[0]

    def _check_journal(self) -> None:
        certain: Counter[bytes] = Counter()
        possible: Counter[bytes] = Counter()
        for place, submission in enumerate(self._sent):
            # Whoever has left gets no more receipts, and doesn't send again what a power cut undid.
            is_open = bool(submission.lost) or place < self._exposed_to_power_cut
            if self.rewinds and self.rewinds.is_earlier(submission):
                is_kept = self.rewinds.is_in_history(self._senders[submission], submission)
                may_be_kept = submission.refusal in (None, TAKEN_BACK)
                possible[submission.command] += is_kept and may_be_kept
                # A client that came later with the same token may have used the number again.
                certain[submission.command] += is_kept and may_be_kept and self._senders[submission] not in self._left
            elif submission.refusal is None:
                possible[submission.command] += 1
                certain[submission.command] += not (is_open and self._senders[submission] in self._left)
        journaled = Counter(command for player, command in self._journal() if player != SERVER)
        lost, extra = (certain - journaled).total(), (journaled - possible).total()
        if lost or extra:
            raise AssertionError(f"The journal lacks {lost} commands with a receipt, and has {extra} too many.")

    def _check_shown(self, client: FakeClient, submission: Submission) -> None:
        if submission.lost and not client.ended:
            raise AssertionError(f"A command of {client.name} was lost: {submission.lost}")
        self._shown[client].append(submission)
        if self.rewinds and self.rewinds.count:
            self.rewinds.check_answer(client, submission)
        elif submission.refusal is None and not submission.lost:
            # A player's commands apply in order, so the earlier ones must be there too.
            due = sum(done.refusal is None and done.number <= submission.number for done in self._shown[client])
            if (shown := commands_shown(client.simulation, client.player)) < due:
                raise AssertionError(f"{client.name} was told that {due} commands show on a replica with {shown}.")

    def _check_autosaves(self) -> None:
        disk = self._server.disk
        due_at = disk.snapshot_at + self._server.settings.autosave_seconds
        # The first commit past the time may hold frames from before it.
        late_frames = sum([frames for at, frames in disk.frames_since_snapshot if at >= due_at][1:])
        if late_frames and late_frames > _AUTOSAVE_GRACE_FRAMES + self._state_bytes() // SLICE_BYTES:
            raise AssertionError(f"An autosave is {late_frames} frames late.")

    def _state_bytes(self) -> int:
        return sum(table.size_bytes for table in self._server.simulation.state)

    def _journal(self) -> Iterator[tuple[int, bytes]]:
        with SaveHistory(self._server.save_path) as history:
            number = 0
            while found := history.entry_after(number):
                number, entry = found
                yield from entry.commands

    def _command(self, client: FakeClient) -> None:
        # From the server's state, since a replica's may be corrupted or not there yet.
        for _ in range(self._chance.choice((1, 1, 1, 5))):
            if not client.ended and (
                command := random_command_for(self._server.simulation, self._chance, client.player or 1)
            ):
                self._send(client, command)

    def _send(self, client: FakeClient, command: Command) -> None:
        self._sent.append(client.send(command))
        self._senders[self._sent[-1]] = client
        if self.rewinds:
            self.rewinds.note_sent(client, self._sent[-1])

    def _join(self) -> None:
        count = len(self._sandbox.clients)
        if count < _MAX_CLIENTS:
            spectate = count > 0 and self._chance.random() < 0.3
            self._add_client(f"client {count + 1}", spectate=spectate, batched=spectate)

    def _add_client(self, name: str, **options: Any) -> FakeClient:
        frames_per_second = _WINDOW_FRAMES_PER_SECOND if len(self._sandbox.clients) % 2 else None
        client = self._sandbox.join(name, frames_per_second=frames_per_second, **options)
        self._event_audits[client] = EventAudit(client)
        client.on_done = lambda submission: self._check_shown(client, submission)
        client.back_off_as_usual()
        if len(self._sandbox.clients) % 3 == 2:
            client.reconnect_at_rewinds()
        client.loop.wake_seconds = self._chance.choice(_CLIENT_WAKE_SECONDS)
        self._lag(client)
        if self._chance.random() < 0.15:
            self._throttle(client)
        return client

    def _lag(self, client: FakeClient) -> None:
        client.network.delay_seconds = self._chance.choice((0.0, 0.02, 0.15, 0.4))
        client.network.jitter_seconds = self._chance.choice((0.0, 0.01, 0.2))

    def _stall(self, client: FakeClient) -> None:
        client.network.stall(self._outage_seconds())

    def _freeze(self, client: FakeClient) -> None:
        if client.now <= self._sandbox.clock.now + 1:
            client.freeze(self._outage_seconds())

    def _outage_seconds(self) -> float:
        [seconds] = self._chance.choices(list(_OUTAGE_SECONDS), list(_OUTAGE_SECONDS.values()))
        if limits.MAX_LAG_FRAMES * FRAME_SECONDS < seconds < limits.SILENCE_SECONDS:
            # The limit on lag counts frames, and a server that wakes late would make too few.
            self._server.loop.wake_seconds = 0.0
        return seconds

    def _throttle(self, client: FakeClient) -> None:
        """Leaves room for the frames, and makes a large world's download take seconds."""
        client.network.bytes_per_second = 20_000 + self._state_bytes() / self._chance.choice(_SLOW_DOWNLOAD_SECONDS)

    def _interrupt_command(self, client: FakeClient) -> None:
        """Faults just after a receipt, where chance alone would seldom put them."""
        chance, sandbox = self._chance, self._sandbox
        self._command(client)
        deadline = sandbox.clock.now + 1
        sandbox.run_until(lambda: not self._sent or self._sent[-1].settled or sandbox.clock.now >= deadline)
        if chance.random() < 0.5:
            self._cut_connection(client)
        else:
            chance.choice((client.network.stall, client.freeze))(chance.choice((1.5, 11.0)))
        sandbox.run(chance.uniform(0.5, 1.0))
        if chance.random() < 0.7:
            self._kill_server(power_cut=True)

    def _disturb_a_client(self) -> None:
        client = self._chance.choice(self._present())
        self._command(client)
        self._chance.choice((self._cut_connection, self._stall, self._freeze, self._corrupt))(client)

    def _cut_connection(self, client: FakeClient) -> None:
        client.drop_link(server_notices=self._chance.random() < 0.5)

    def _slow(self, client: FakeClient) -> None:
        client.tick_seconds = self._chance.choice((0.0, 0.004, 0.02, 0.05)) * self._tick_scale

    def _corrupt(self, client: FakeClient) -> None:
        tables = [table for table in client.simulation.state if table.rows and table.name != TALLY]
        arrays = [table.integers(column.name) for table in tables for column in table.columns]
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
            self._kill_server(power_cut=self._chance.random() < 0.4)
        self._restart_at = self._sandbox.clock.now + self._chance.random() * 2

    def _kill_server(self, *, power_cut: bool) -> None:
        self._server.crash(power_cut=power_cut)
        if power_cut:
            self._exposed_to_power_cut = len(self._sent)

    def _hitch(self) -> None:
        self._server.freeze(self._chance.random() if self._chance.random() < 0.8 else self._outage_seconds())

    def _overload(self) -> None:
        self._server.tick_seconds = self._chance.choice((0.0, 0.006, 0.02)) * self._tick_scale

    def _break_disk(self) -> None:
        self._chance.choice((self._server.fail_disk, self._server.stall_disk))(self._chance.random() * 3)
