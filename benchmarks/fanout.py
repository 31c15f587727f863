"""What a client costs the server, beside Colyseus, stock websockets and raw TCP.

Every server sends each client 60 small messages a second and gets an ack for every sixth. Tickwright is the real
`serve`, with its save, profiler and monitor on; the others only carry the traffic. They take short turns, each
suspended between its own, and a server's CPU time, kernel time included, is divided by the messages its clients got.
"""

import asyncio
import contextlib
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import click
import psutil

from benchmarks.peers.node import colyseus_command
from benchmarks.support.light_clients import ColyseusClient, LightClient, TcpClient, TickwrightClient
from benchmarks.support.report import json_option, report
from tests.support.processes import ROOT, WALKERS, Processes, free_ports, wait_until
from tests.support.walkers import Walkers
from tickwright.cli.running import run
from tickwright_proto.codec import encode
from tickwright_proto.messages import TICK_HASH_BYTES, Frame, Frames
from tickwright_transport.sockets import raise_file_limit

CLIENT_COUNTS = (16, 256, 1000)
HEADLINE_COUNT = 256
SPECTATORS = 1000
SPECTATOR_SECONDS = 9.0
FRAME_BYTES = len(encode(Frames([Frame(1000, 1000, 60, [], bytes(TICK_HASH_BYTES))])))
WARM_UP_SECONDS = 3.0
SETTLE_SECONDS = 0.2
TURN_SECONDS = 3.0
"""Long enough to hold a whole round of keepalive pings."""
JOINING_AT_ONCE = 100


class Turn(NamedTuple):
    cpu_us_per_message: float
    cores: float
    messages_per_second: float
    bytes_per_second: float


class Server:
    """A server's process, and the clients that this process runs against it."""

    def __init__(self, pid: int, port: int, make_client: Callable[[int], LightClient]) -> None:
        self.process = psutil.Process(pid)
        self.clients: list[Any] = []
        self.kib_per_connection = 0.0
        """Growth of resident memory. With few clients it is mostly noise."""
        self._port = port
        self._make_client = make_client

    async def fill(self, count: int) -> None:
        empty_bytes = self.process.memory_info().rss
        while len(self.clients) < count:
            # The first one alone, or Colyseus might open a room for each.
            numbers = range(len(self.clients), count)[: JOINING_AT_ONCE if self.clients else 1]
            self.clients += await asyncio.gather(*(self._make_client(number).join(self._port) for number in numbers))
        await asyncio.sleep(WARM_UP_SECONDS)
        self.kib_per_connection = (self.process.memory_info().rss - empty_bytes) / count / 1024

    async def watch(self, seconds: float) -> Turn:
        for client in self.clients:
            client.frame_messages = client.received_bytes = 0
        started, cpu_before = time.perf_counter(), self._cpu_seconds()
        await asyncio.sleep(seconds)
        elapsed, cpu_seconds = time.perf_counter() - started, self._cpu_seconds() - cpu_before
        if end := next((client.end for client in self.clients if client.end), None):
            raise click.ClickException(f"`{' '.join(self.process.cmdline())}` dropped a client: {end}")
        delivered = sum(client.frame_messages for client in self.clients)
        received_bytes = sum(client.received_bytes for client in self.clients)
        client_seconds = len(self.clients) * elapsed
        return Turn(
            cpu_seconds * 1e6 / delivered,
            cpu_seconds / elapsed,
            delivered / client_seconds,
            received_bytes / client_seconds,
        )

    async def take_turn(self) -> Turn:
        self.process.resume()
        # Timers that came due while it was suspended fire now, and aren't counted.
        await asyncio.sleep(SETTLE_SECONDS)
        turn = await self.watch(TURN_SECONDS)
        self.process.suspend()
        return turn

    def _cpu_seconds(self) -> float:
        times = self.process.cpu_times()
        return times.user + times.system


@contextlib.contextmanager
def tickwright_server(*, spectate: bool = False) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder, Processes(folder) as processes:
        server = processes.serve(*WALKERS, "--set", "max_players=1000")
        make_client = partial(TickwrightClient, rules=Walkers().rules, spectate=spectate)
        yield Server(server.popen.pid, server.port, make_client)


@contextlib.contextmanager
def peer_server(command: list[str], make_client: Callable[[int], LightClient]) -> Iterator[Server]:
    (port,) = free_ports(1)

    def is_listening() -> bool:
        if process.poll() is not None:
            raise click.ClickException(f"{' '.join(command)} ended with status {process.returncode}.")
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([*command, str(port), str(FRAME_BYTES)], cwd=ROOT, stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(is_listening, "a peer to listen")
            yield Server(process.pid, port, make_client)
        finally:
            process.kill()


async def take_turns(servers: dict[str, Server], count: int, rounds: int) -> dict[str, list[Turn]]:
    for server in servers.values():
        server.process.suspend()
    for server in servers.values():
        server.process.resume()
        await server.fill(count)
        server.process.suspend()
    turns: dict[str, list[Turn]] = {name: [] for name in servers}
    for _ in range(rounds):
        for name, server in servers.items():
            turns[name].append(await server.take_turn())
    return turns


def compare(count: int, rounds: int) -> dict[str, Any]:
    click.echo(f"{count} clients", err=True)
    colyseus, python_server = colyseus_command(), [sys.executable, "-m", "benchmarks.peers.python_servers"]
    with contextlib.ExitStack() as stack:
        servers = {
            "tcp": stack.enter_context(peer_server([*python_server, "tcp"], TcpClient)),
            "websockets": stack.enter_context(peer_server([*python_server, "websockets"], LightClient)),
            "colyseus": stack.enter_context(peer_server(colyseus, ColyseusClient)),
            "tickwright": stack.enter_context(tickwright_server()),
        }
        turns = run(take_turns(servers, count, rounds))

    figures: dict[str, Any] = {}
    for name, taken in turns.items():
        medians = Turn(*map(statistics.median, zip(*taken, strict=True)))
        figures[name] = {**medians._asdict(), "kib_per_connection": servers[name].kib_per_connection}
        if name != "tickwright":
            pairs = zip(turns["tickwright"], taken, strict=True)
            ratios = [ours.cpu_us_per_message / theirs.cpu_us_per_message for ours, theirs in pairs]
            figures[name]["ratio_in_each_round"] = [round(ratio, 2) for ratio in ratios]
            figures[f"ratio_to_{name}"] = statistics.median(ratios)
    return figures


async def hold_spectators(server: Server) -> dict[str, Any]:
    for thread in server.process.threads() if psutil.LINUX else ():
        os.sched_setaffinity(thread.id, {min(os.sched_getaffinity(0))})
    await server.fill(SPECTATORS)

    def mean_tick() -> float:
        return statistics.fmean(client.last_ack.tick for client in server.clients)

    started, tick_before = time.perf_counter(), mean_tick()
    turn = await server.watch(SPECTATOR_SECONDS)
    return {
        "count": SPECTATORS,
        "ticks_per_second": (mean_tick() - tick_before) / (time.perf_counter() - started),
        **turn._asdict(),
        "kib_per_connection": server.kib_per_connection,
    }


@click.command(help=__doc__)
@click.option("--clients", type=click.IntRange(1, 1000), help="Only this many, instead of 16, 256 and 1,000.")
@click.option("--rounds", type=click.IntRange(1), default=5, show_default=True, help="Turns for each server.")
@json_option
def benchmark(clients: int | None, rounds: int, as_json: bool) -> None:
    raise_file_limit(4 * SPECTATORS)
    by_count = {count: compare(count, rounds) for count in ([clients] if clients else CLIENT_COUNTS)}
    click.echo(f"{SPECTATORS} batched spectators", err=True)
    with tickwright_server(spectate=True) as server:
        spectators = run(hold_spectators(server))
    headline = clients or HEADLINE_COUNT
    figures = {
        "clients": headline,
        "ratio_to_colyseus": by_count[headline]["ratio_to_colyseus"],
        "bytes_per_second": max(each["tickwright"]["bytes_per_second"] for each in by_count.values()),
        "kib_per_connection": spectators["kib_per_connection"],
        "spectators": spectators,
        "by_clients": {str(count): each for count, each in by_count.items()},
    }
    report(figures, as_json)
