"""What clients' reports cost on the wire, and how soon each kind of trouble is named, with real processes.

The bytes are those of a drawing client in the colony. Each message is counted whole, with its WebSocket header and 52
bytes of TCP and IP, although a report takes the place of an ack that would have been sent anyway.
"""

import asyncio
import json
import statistics
import tempfile
import time
from collections import Counter
from typing import Any

import click

from benchmarks.support.report import json_option, report
from tests.support.processes import Processes, Server, wait_until
from tests.support.troubles import TroubledGame
from tickwright import Client, WebSocketClientTransport
from tickwright.cli.monitor_socket import open_monitor_socket
from tickwright.cli.running import run
from tickwright_colony import Colony
from tickwright_proto.codec import decode_from_client, decode_from_server
from tickwright_proto.messages import Report, ReportAnswer, TickTimes
from tickwright_proto.pacing import FRAME_SECONDS

WATCH_SECONDS = 10
SETTLE_SECONDS = 3
PACKET_HEADER_BYTES = 52
CASES = [("slow",), ("far",), ("frozen",), ("server",), ("slow", "far", "frozen", "server")]


class CountingTransport(WebSocketClientTransport):
    def __init__(self, url: str) -> None:
        super().__init__(url)
        self.wire_bytes: Counter[str] = Counter()

    def send(self, payload: bytes) -> None:
        if isinstance(decode_from_client(payload), Report | TickTimes):
            self.wire_bytes["sent"] += _wire_bytes(payload, mask_bytes=4)
        super().send(payload)

    async def receive(self) -> bytes:
        payload = await super().receive()
        if isinstance(decode_from_server(payload), ReportAnswer):
            self.wire_bytes["received"] += _wire_bytes(payload, mask_bytes=0)
        return payload


def _wire_bytes(payload: bytes, mask_bytes: int) -> int:
    packets = len(payload) // 1400 + 1
    return len(payload) + (2 if len(payload) < 126 else 4) + mask_bytes + packets * PACKET_HEADER_BYTES


async def bytes_per_second(server: Server) -> dict[str, dict[str, float]]:
    transport = CountingTransport(server.url)
    async with Client(Colony, transport, name="Ada", self_paced=False) as client:

        async def play(seconds: float) -> dict[str, float]:
            transport.wire_bytes.clear()
            started = time.monotonic()
            while (elapsed := time.monotonic() - started) < seconds:
                client.advance()
                await asyncio.sleep(FRAME_SECONDS)
            counts = {**transport.wire_bytes, "both_ways": transport.wire_bytes.total()}
            return {name: count / elapsed for name, count in counts.items()}

        await play(SETTLE_SECONDS)
        figures = {"unselected": await play(WATCH_SECONDS)}
        viewer = await open_monitor_socket(server.monitor_url, "/players", {})
        await viewer.send(json.dumps({"name": "Ada"}))
        for speed in 1, 4:
            await client.control("speed", speed)
            await play(SETTLE_SECONDS)
            figures[f"selected_at_speed_{speed}"] = await play(WATCH_SECONDS)
        viewer.transport.abort()
    return figures


def seconds_until_shown(game: TroubledGame, *names: str) -> float:
    started = time.monotonic()
    game.set(*names)
    wait_until(lambda: game.shows(*names), f"{names or 'no trouble'} to be named")
    return time.monotonic() - started


def naming_times(rounds: int) -> dict[str, dict[str, float]]:
    times: dict[str, list[tuple[float, float]]] = {"_".join(names): [] for names in CASES}
    for _ in range(rounds):
        # A new game each time, since a trouble that keeps returning is cleared more slowly on purpose.
        with tempfile.TemporaryDirectory() as folder, Processes(folder) as processes, TroubledGame(processes) as game:
            for names in CASES:
                time.sleep(SETTLE_SECONDS)
                times["_".join(names)].append((seconds_until_shown(game, *names), seconds_until_shown(game)))
    return {
        case: {
            "named_s": statistics.median(named for named, _ in taken),
            "named_worst_s": max(named for named, _ in taken),
            "cleared_worst_s": max(cleared for _, cleared in taken),
        }
        for case, taken in times.items()
    }


@click.command(help=__doc__)
@click.option("--rounds", type=click.IntRange(1), default=3, show_default=True, help="Turns of each trouble.")
@json_option
def benchmark(rounds: int, as_json: bool) -> None:
    with tempfile.TemporaryDirectory() as folder, Processes(folder) as processes:
        figures: dict[str, Any] = {"bytes_per_second": run(bytes_per_second(processes.serve()))}
    report(figures | {"troubles": naming_times(rounds)}, as_json)
