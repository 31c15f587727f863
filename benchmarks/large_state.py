"""What a large world costs a real server: the waits that a player sees, and memory, here and in version 0.1.

One player gives 25 commands a second and notes when frames and receipts arrive. It simulates nothing, so its figures
are the server's. Those who join are real bots, which verify every tick at a low priority, as if on other machines.
The stage `quiet` has no autosave or join, so it shows the game's own ticks and the machine's noise. Linux only.
"""

import asyncio
import contextlib
import itertools
import json
import os
import random
import re
import shutil
import socket
import sys
import tempfile
import time
import urllib.request
from collections.abc import AsyncIterator, Awaitable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import click

from benchmarks.support import large_worlds
from benchmarks.support.light_clients import TickwrightClient
from benchmarks.support.memory import peaks_of_tree
from benchmarks.support.release import released_command
from benchmarks.support.report import json_option, report
from tickwright_proto import messages
from tickwright_proto.codec import decode_from_server, encode, is_buffered, pack_command
from tickwright_proto.commands import Command
from tickwright_proto.rules import Rules
from tickwright_server.saves.history import SaveHistory

COMMANDS_PER_SECOND = 25
AUTOSAVE_SECONDS = 4
AUTOSAVES = 3
SLOW_BYTES_PER_SECOND = 2**19
PATIENCE_SECONDS = 120
STAGES = ("autosaves", "joins", "repair", "status", "backup", "undo", "rewind")
_PROGRESS_BYTES = 128 * 2**10
_MOST_UNANSWERED = 60
_HTTP = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class World(NamedTuple):
    simulation: str
    is_in_release: bool = True
    settings: tuple[str, ...] = ()
    command: Command = {"type": "poke"}  # noqa: RUF012


WORLDS = {
    "noise": World("large_worlds.py:Noise"),
    "tables": World("large_worlds.py:ManyTables"),
    "sparse": World("large_worlds.py:Sparse"),
    "entities": World("large_worlds.py:Swarm", is_in_release=False),
    "colony": World("colony", False, ("colonists=30000", "map_size=1024"), {"type": "assign", "colonist": 1}),
}


class _PlainClient(TickwrightClient):
    """Sends what a client of version 0.1 would: plain acks, and few reports of progress."""

    def ack(self, payload: bytes) -> bytes:
        super().ack(payload)
        return encode(self.last_ack)

    def _handle_rare(self, message: messages.ServerMessage) -> None:
        if isinstance(message, messages.SnapshotPiece):
            received_bytes = self._snapshot_bytes + len(message.data)
            if received_bytes % _PROGRESS_BYTES and received_bytes < message.total_bytes:
                self._snapshot_bytes = received_bytes
                return
        super()._handle_rare(message)


class Player(_PlainClient):
    def __init__(self, rules: Rules) -> None:
        super().__init__(0, rules)
        self.gaps: list[float] = []
        self.waits: list[float] = []
        self._frame_at: float | None = None
        self._numbers = itertools.count(1)
        self._sent: dict[int, tuple[float, asyncio.Future[str | None]]] = {}

    def submit(self, command: Command) -> asyncio.Future[str | None]:
        number, receipt = next(self._numbers), asyncio.get_running_loop().create_future()
        self._sent[number] = (time.perf_counter(), receipt)
        self.send(encode(messages.Submit(number, pack_command(command))))
        return receipt

    async def play(self, command: Command) -> None:
        while True:
            if len(self._sent) < _MOST_UNANSWERED:
                self.submit(command)
            await asyncio.sleep(random.uniform(0, 2 / COMMANDS_PER_SECOND))

    def handle(self, payload: bytes) -> None:
        now = time.perf_counter()
        if is_buffered(payload):
            self.gaps.append(now - (self._frame_at or now))
            self._frame_at = now
        elif isinstance(message := decode_from_server(payload), messages.Receipt):
            sent_at, receipt = self._sent.pop(message.number)
            self.waits.append(now - sent_at)
            receipt.set_result(message.refusal)
        super().handle(payload)


class SlowJoiner(_PlainClient):
    """Confirms each piece as late as a slow link would deliver it."""

    _free_at = 0.0

    def _handle_rare(self, message: messages.ServerMessage) -> None:
        loop = asyncio.get_running_loop()
        if isinstance(message, messages.SnapshotPiece):
            self._free_at = max(self._free_at, loop.time()) + len(message.data) / SLOW_BYTES_PER_SECOND
        loop.call_at(self._free_at, super()._handle_rare, message)


class Trial:
    def __init__(self, program: Path, world: World, megabytes: int, niceness: int, folder: Path) -> None:
        self.figures: dict[str, Any] = {}
        self._program, self._world, self._niceness, self._folder = program, world, niceness, folder
        self._rules_flags = ("--simulation", world.simulation)
        self._settings = world.settings or (f"megabytes={megabytes}",)
        self._peak_bytes = self._state_bytes = 0
        shutil.copy(large_worlds.__file__, folder)
        with socket.create_server(("127.0.0.1", 0)) as game, socket.create_server(("127.0.0.1", 0)) as monitor:
            self._port, self._monitor_port = game.getsockname()[1], monitor.getsockname()[1]
        self._url = f"ws://127.0.0.1:{self._port}"

    async def run(self, stages: Sequence[str]) -> None:
        async with self._serving("new_world", autosave_seconds=3600):
            await self._stage("quiet", asyncio.sleep(AUTOSAVE_SECONDS))
        async with self._serving("from_save", AUTOSAVE_SECONDS):
            for name in stages:
                await (self._rewind() if name == "rewind" else self._stage(name, getattr(self, f"_{name}")()))
        played = [self.figures[name] for name in stages if name not in ("undo", "rewind")]
        self.figures["longest_ms"] = max((max(each["frame_gap_ms"], each["command_ms"]) for each in played), default=0)
        self.figures["state_mb"] = self._state_bytes / 1e6
        self.figures["peak_mb"] = self._peak_bytes / 1e6
        self.figures["times_the_state"] = self._peak_bytes / self._state_bytes

    @contextlib.asynccontextmanager
    async def _serving(self, title: str, autosave_seconds: int) -> AsyncIterator[None]:
        settings = [f"--set={setting}" for setting in (*self._settings, f"autosave_seconds={autosave_seconds}")]
        ports = ("--port", self._port, "--monitor-port", self._monitor_port)
        started = time.perf_counter()
        async with self._process("serve", *self._rules_flags, *ports, *settings) as self._server:
            while not await self._get("/healthz"):
                self._require(self._server.returncode is None, "The server didn't start.")
                await asyncio.sleep(0.02)
            figures = self.figures[title] = {"start_seconds": time.perf_counter() - started}
            self._read_world()
            self._player = await Player(self._rules).join(self._port)
            refusal = await self._player.submit(self._world.command)
            self._require(refusal is None, f"The player's command was refused: {refusal}")
            self._playing = asyncio.create_task(self._player.play(self._world.command))
            yield
            self._playing.cancel()
            started = time.perf_counter()
            self._server.terminate()
            while self._server.returncode is None:
                self._note_peak()
                await asyncio.sleep(0.02)
            self._require(self._server.returncode == 0, "The server's stop failed.")
            figures |= {"stop_seconds": time.perf_counter() - started, "peak_mb": self._peak_bytes / 1e6}

    def _read_world(self) -> None:
        if not self._state_bytes:
            with SaveHistory(self._folder / "tickwright.save") as history:
                snapshot = history.load(history.snapshots[-1])
            self._rules = snapshot.rules
            self._state_bytes = sum(table.size_bytes for table in snapshot.tables.values())

    async def _stage(self, title: str, work: Awaitable[object]) -> None:
        player = self._player
        player.gaps, player.waits = [], []
        started = time.perf_counter()
        await work
        await asyncio.sleep(0.2)
        self._require(player.end is None, f"The player was disconnected: {player.end}")
        self._note_peak()
        self.figures[title] = {
            "frame_gap_ms": max(player.gaps) * 1000,
            "command_ms": max(player.waits) * 1000,
            "seconds": time.perf_counter() - started,
            "median_command_ms": sorted(player.waits)[len(player.waits) // 2] * 1000,
            "peak_mb": self._peak_bytes / 1e6,
        }
        click.echo(
            f"{title}: {', '.join(f'{key} {value:.0f}' for key, value in self.figures[title].items())}", err=True
        )

    async def _autosaves(self, count: int = AUTOSAVES) -> None:
        times: set[str] = set()
        while len(times) <= count:
            times.update(
                re.findall(r"^\w+_last_snapshot_timestamp_seconds.* (\S+)$", await self._get("/metrics"), re.M)
            )
            await asyncio.sleep(1)

    async def _joins(self) -> None:
        """Three slow joiners at different ticks, three bots at once, and one more during an admin's save."""
        slow = [SlowJoiner(0, self._rules, spectate=True) for _ in range(3)]
        for joiner in slow:
            await joiner.open(self._port)
            await asyncio.sleep(1.5)
        # Version 0.1 serves nobody else while it holds three such snapshots.
        slow.pop().socket.close()
        await self._bots("--count", 3)
        await asyncio.gather(self._bots(), self._run("admin", self._url, "save"))
        for joiner in slow:
            self._require(joiner.end is None, f"A slow joiner was disconnected: {joiner.end}")
            joiner.socket.close()

    async def _repair(self) -> None:
        async with self._process("bot", self._url, *self._rules_flags, "--spectate", "--corrupt-after", 1) as bot:
            while "Desync at tick" not in (log := self._log()):
                self._require("can't be explained" not in log and bot.returncode is None, "The desync has no report.")
                await asyncio.sleep(0.2)

    async def _status(self) -> None:
        await self._ask_often("/status", self._autosaves(1))

    async def _undo(self) -> None:
        """The server makes a player wait after such a command, so this one gives no more."""
        self._playing.cancel()
        await self._player.submit({"type": "raise"})

    async def _backup(self) -> None:
        await asyncio.gather(self._run("backup", "tickwright.save", "backup.save"), self._autosaves(1))

    async def _rewind(self) -> None:
        """No frame is sent meanwhile, so the answers of the monitor show how long the loop is held."""
        self._playing.cancel()
        tick, started = json.loads(await self._get("/status"))["tick"], time.perf_counter()
        longest = await self._ask_often("/healthz", self._run("admin", self._url, "rewind", tick - 60))
        self.figures["rewind"] = {"seconds": time.perf_counter() - started, "answer_ms": longest * 1000}
        await self._run("admin", self._url, "resume")
        await self._bots()
        self._note_peak()
        self.figures["rewind"]["peak_mb"] = self._peak_bytes / 1e6

    async def _bots(self, *flags: object) -> None:
        output = await self._run("bot", self._url, *self._rules_flags, "--spectate", "--seconds", 2, "--json", *flags)
        bots = [json.loads(line) for line in output.splitlines()]
        self._require(bool(bots) and all(bot["verified_ticks"] and not bot["desyncs"] for bot in bots), output)

    async def _ask_often(self, route: str, until: Awaitable[object]) -> float:
        task, longest = asyncio.ensure_future(until), 0.0
        while not task.done():
            started = time.perf_counter()
            self._require(bool(await self._get(route)), f"{route} failed.")
            longest = max(longest, time.perf_counter() - started)
            await asyncio.sleep(0.1)
        await task
        return longest

    async def _get(self, route: str) -> str:
        def get() -> str:
            with contextlib.suppress(OSError), _HTTP.open(f"http://127.0.0.1:{self._monitor_port}{route}") as response:
                return str(response.read().decode())
            return ""

        return await asyncio.to_thread(get)

    async def _run(self, *arguments: object) -> str:
        async with self._process(*arguments) as process:
            output, _ = await process.communicate()
        self._require(process.returncode == 0, f"`{arguments[0]}` failed: {output.decode()}")
        return output.decode()

    @contextlib.asynccontextmanager
    async def _process(self, *arguments: object) -> AsyncIterator[asyncio.subprocess.Process]:
        env = {name: value for name, value in os.environ.items() if not name.startswith(("TICKWRIGHT_", "PYTHONPATH"))}
        env |= {"TICKWRIGHT_ADMIN_TOKEN_FILE": "admin-token", "XDG_STATE_HOME": str(self._folder)}
        env["TICKWRIGHT_SERVE_BROWSERS"] = "false"
        is_server = arguments[0] == "serve"
        words = [
            *(() if is_server else ("chrt", "--other", 0, "nice", "-n", self._niceness)),
            self._program,
            *arguments,
        ]
        with (self._folder / ("server.log" if is_server else "others.log")).open("ab") as log:
            process = await asyncio.create_subprocess_exec(
                *map(str, words), cwd=self._folder, env=env, stdout=log if is_server else -1, stderr=log
            )
        try:
            yield process
        finally:
            if process.returncode is None:
                process.kill()
            await process.wait()

    def _note_peak(self) -> None:
        self._peak_bytes = max(self._peak_bytes, sum(peaks_of_tree(self._server.pid)))

    def _log(self, name: str = "server.log") -> str:
        with contextlib.suppress(FileNotFoundError):
            return (self._folder / name).read_text()
        return ""

    def _require(self, holds: bool, problem: str) -> None:
        if not holds:
            raise click.ClickException(f"{problem}\n{self._log()[-2000:]}\n{self._log('others.log')[-2000:]}")


async def measure(program: Path, world: World, megabytes: int, niceness: int, stages: Sequence[str]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(program, world, megabytes, niceness, Path(folder))
        await asyncio.wait_for(trial.run(stages), PATIENCE_SECONDS * (2 + megabytes / 100))
    return trial.figures


@click.command()
@click.option("--world", "names", type=click.Choice(list(WORLDS)), multiple=True, help="Repeatable. By default, all.")
@click.option("--stage", "stages", type=click.Choice(STAGES), multiple=True, help="Repeatable. By default, all.")
@click.option("--megabytes", type=click.IntRange(1, 2000), default=100, show_default=True, help="Not for the colony.")
@click.option("--release/--no-release", default=True, show_default=True, help="Measure version 0.1 too.")
@click.option("--niceness", type=click.IntRange(0, 19), default=19, show_default=True, help="Of the bots and tools.")
@json_option
def benchmark(
    names: tuple[str, ...], stages: tuple[str, ...], megabytes: int, release: bool, niceness: int, as_json: bool
) -> None:
    """Waits and memory of a server with 100 MB of state, over autosaves, joins, a repair, a backup and a rewind."""
    figures: dict[str, dict[str, Any]] = {}
    for name in names or WORLDS:
        world, program = WORLDS[name], Path(sys.executable).with_name("tickwright")
        chosen = [stage for stage in STAGES if stage in (stages or STAGES) and (stage != "undo" or not world.settings)]
        figures[name] = {"current": asyncio.run(measure(program, world, megabytes, niceness, chosen))}
        if release and world.is_in_release:
            chosen = [stage for stage in chosen if stage not in ("backup", "rewind")]
            figures[name]["release"] = asyncio.run(measure(released_command(), world, megabytes, niceness, chosen))
    report(figures, as_json)
