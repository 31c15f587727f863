"""Reruns and traces: how true a flame graph's shares are, and what each does to a live game's frames."""

import asyncio
import json
import statistics
import tempfile
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import click
import numpy as np
from websockets.asyncio.client import connect

from benchmarks.support.report import json_option, report
from tickwright import GameSettings, Monitor, NetworkManager, ProfilerTickData, Simulation
from tickwright import ProfilerConstants as Key
from tickwright.loading import SimulationFactory
from tickwright.replay import Replay
from tickwright.reruns.slow_tick import explain
from tickwright_transport.memory import MemoryTransport

TOKEN = "the benchmark's token"
SLOW_TICK = 5
NUMBERS = np.arange(10_000)


def add_one(number: int) -> int:
    return number + 1


def tiny_calls() -> None:
    for number in range(100_000):
        add_one(number)


def python_loop() -> None:
    total = 0
    for number in range(100_000):
        total += number * number % 7


def numpy_operators() -> None:
    for _ in range(200):
        _ = NUMBERS * NUMBERS % 7


def sleep() -> None:
    time.sleep(0.005)


KINDS = (tiny_calls, python_loop, numpy_operators, sleep)
"""Work that a tracer slows by very different factors."""


class Mixed(Simulation):
    def __init__(self, settings: Any = None) -> None:
        super().__init__(settings)
        self.systems.add("mixed", self.mixed)

    def mixed(self) -> None:
        for work in KINDS if self.state.tick + 1 == SLOW_TICK else ():
            work()


async def shares(save: Path) -> dict[str, dict[str, float]]:
    """Each kind's share of the tick, as timed alone and as the flame graph has it."""
    async with NetworkManager(Mixed, MemoryTransport(), save=save) as manager, asyncio.timeout(60):
        async for record in manager.stats():
            if record.tick_data[Key.SIMULATION_TICK] >= SLOW_TICK:
                break
    with Replay(save, Mixed()) as replay:
        tree = explain(replay, SLOW_TICK, None, lambda text, share: None).explained.tree
    shown = {call.name: call.total_ms / tree.total_ms for call in tree.children[0].children[0].children}
    true = {work.__name__: min(seconds_of(work) for _ in range(9)) for work in KINDS}
    return {name: {"true": seconds / sum(true.values()), "shown": shown[name]} for name, seconds in true.items()}


def seconds_of(work: Callable[[], None]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


async def frames_during(manager: NetworkManager, work: Awaitable[object]) -> dict[str, float]:
    records: list[ProfilerTickData] = []
    started = time.perf_counter()
    manager.performance_data_event += records.append
    await work
    manager.performance_data_event -= records.append
    frames = [record.tick_data for record in records if record.tick_data[Key.FRAMES]]
    return {
        "seconds": time.perf_counter() - started,
        "median_tick_us": statistics.median(record.tick_data[Key.TICK_DURATION] for record in records) / 1e3,
        "longest_frame_interval_ms": max(frame[Key.FRAME_INTERVAL] for frame in frames) / 1e6,
    }


async def ask(url: str, request: dict[str, Any], wanted: str) -> None:
    async with connect(url, proxy=None, max_size=None) as socket:
        await socket.send(json.dumps({"token": TOKEN, **request}))
        answers = [answer async for answer in socket]
    assert wanted in str(answers[-1]), answers[-1]


async def live(save: Path, colonists: int, seconds: float) -> dict[str, dict[str, float]]:
    rules, settings = SimulationFactory(settings={"colonists": colonists}), GameSettings(admin_token=TOKEN)
    manager = NetworkManager(rules, MemoryTransport(), save=save, settings=settings)
    async with Monitor(manager, port=0) as monitor, manager:
        url = f"ws://127.0.0.1:{monitor.port}"
        await asyncio.sleep(seconds)
        figures = {"alone": await frames_during(manager, asyncio.sleep(seconds))}
        figures["traced"] = await frames_during(manager, ask(f"{url}/trace", {"seconds": seconds}, "is_last"))
        job = {"type": "explain", "tick": manager.simulation.state.tick}
        figures["rerun"] = await frames_during(manager, ask(f"{url}/rerun", {"job": job}, "explained"))
    return figures


@click.command()
@click.option("--colonists", default=354, show_default=True)
@click.option("--seconds", default=3.0, show_default=True)
@json_option
def benchmark(colonists: int, seconds: float, as_json: bool) -> None:
    """How true a flame graph is, and what a rerun and a trace cost a live colony."""
    with tempfile.TemporaryDirectory() as folder:
        figures = {
            "shares": asyncio.run(shares(Path(folder) / "mixed.save")),
            "live": asyncio.run(live(Path(folder) / "town.save", colonists, seconds)),
        }
    report(figures, as_json)
