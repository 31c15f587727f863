"""How long going back 20 minutes takes, and whether the server answers meanwhile.

The game is first played in the sandbox, whose clock is fake but whose autosaves and thinning are the real ones. A real
server then resumes that save, with a client on loopback. Each rewind is undone before the next.
"""

import asyncio
import logging
import random
import shutil
import tempfile
import time
from collections.abc import Awaitable, Callable
from itertools import pairwise
from pathlib import Path
from typing import Any, cast

import click

from benchmarks.support.report import json_option, report
from tickwright import Client, GameSettings, NetworkManager, Phase, WebSocketTransport
from tickwright.process.garbage import finish_start
from tickwright.testing import Sandbox
from tickwright_colony import Colony, ColonySettings
from tickwright_colony_client.bot.planner import Planner
from tickwright_server.saves.history import SaveHistory
from tickwright_server.saves.wall_times import point_ago

_ORDER_SECONDS = 5.0
_NEARBY_SHARE = 0.2
"""The best and the worst target are sought this far to either side of the time asked for."""
_NAP_SECONDS = 0.001
_STATUS_SECONDS = 0.25
_TOKEN = "benchmark"


def play(rules: Callable[[], Colony], speed: int, seconds: float, save: Path) -> float:
    """Returns the fake clock's time at the end."""
    with Sandbox(rules, settings=GameSettings(speed=speed, profiler_enabled=False)) as sandbox:
        server = sandbox.server
        planner = Planner(server.simulation, random.Random(1))
        while sandbox.clock.now < seconds:
            if command := planner.next_command():
                server.send(command)
            sandbox.run(_ORDER_SECONDS)
        server.stop()
        shutil.copyfile(server.save_path, save)
        return server.wall_time()


def choose_targets(save: Path, seconds: float, ended_unix: float) -> dict[str, tuple[int, int]]:
    """Each as its tick, and the ticks from the snapshot before it."""
    with SaveHistory(save) as history:
        ticks = [stored.tick for stored in history.snapshots]
        shares = (1 + _NEARBY_SHARE, 1, 1 - _NEARBY_SHARE)
        points = [point_ago(history.connection, seconds * share, ended_unix) for share in shares]
    first, asked, last = (point.tick if point else 0 for point in points)
    gaps = [(start, end) for start, end in pairwise(ticks) if end > first and start < last]
    start, end = max(gaps, key=lambda gap: gap[1] - gap[0])
    before_asked = max(tick for tick in ticks if tick <= asked)
    return {"best": (start, 0), "asked": (asked, asked - before_asked), "worst": (end - 1, end - 1 - start)}


async def timed(action: Awaitable[str], manager: NetworkManager, client: Client) -> dict[str, float]:
    holds, answers, over = [0.0], [0.0], asyncio.Event()

    async def watch_loop() -> None:
        while not over.is_set():
            before = time.perf_counter()
            await asyncio.sleep(_NAP_SECONDS)
            holds.append(time.perf_counter() - before - _NAP_SECONDS)

    async def ask_status() -> None:
        while not over.is_set():
            before = time.perf_counter()
            if not (reply := await client.control("status")).ok:
                raise click.ClickException(reply.text)
            answers.append(time.perf_counter() - before)
            await asyncio.sleep(_STATUS_SECONDS)

    async with asyncio.TaskGroup() as group:
        group.create_task(watch_loop())
        group.create_task(ask_status())
        rewinds, started, started_cpu = client.counters.rewinds, time.perf_counter(), time.process_time()
        await action
        seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - started_cpu
        while client.counters.rewinds == rewinds or client.phase is not Phase.LIVE:  # noqa: ASYNC110
            await asyncio.sleep(_NAP_SECONDS)
        followed_seconds = time.perf_counter() - started
        over.set()
    if client.simulation.state.tick != manager.simulation.state.tick:
        raise click.ClickException("The client didn't follow.")
    return {
        "seconds": seconds,
        "cpu_seconds": cpu_seconds,
        "until_client_follows_seconds": followed_seconds,
        "longest_loop_hold_ms": max(holds) * 1000,
        "slowest_status_ms": max(answers) * 1000,
    }


async def measure(rules: Callable[[], Colony], save: Path, targets: dict[str, tuple[int, int]]) -> dict[str, Any]:
    figures: dict[str, Any] = {}
    transport, settings = WebSocketTransport("127.0.0.1", 0), GameSettings(speed=0, admin_token=_TOKEN)
    async with (
        NetworkManager(rules, transport, save=save, settings=settings) as manager,
        Client(rules, transport.url, spectate=True, admin_token=_TOKEN) as client,
    ):
        finish_start()
        for name, (tick, rerun_ticks) in targets.items():
            figures[name] = {"rerun_ticks": rerun_ticks} | await timed(manager.rewind(tick), manager, client)
            figures["undo"] = await timed(manager.undo_rewind(), manager, client)
        return {"colonists_at_end": len(cast(Colony, manager.simulation).colonists)} | figures


@click.command()
@click.option("--colonists", type=click.IntRange(1), default=354, show_default=True)
@click.option("--minutes", type=click.FloatRange(0.5, 24), default=20, show_default=True, help="How far to go back.")
@click.option("--speed", "speeds", type=click.IntRange(1, 4), multiple=True, default=(1, 4), show_default=True)
@json_option
def benchmark(colonists: int, minutes: float, speeds: tuple[int, ...], as_json: bool) -> None:
    """Rewinds of a colony to the best and the worst placed tick. Playing 25 minutes at speed 4 first takes a few."""

    logging.getLogger("tickwright").setLevel(logging.ERROR)

    def rules() -> Colony:
        return Colony(ColonySettings(colonists=colonists, seed=1))

    figures: dict[str, Any] = {"colonists": colonists, "minutes": minutes}
    for speed in speeds:
        with tempfile.TemporaryDirectory() as folder:
            save = Path(folder) / "town.save"
            ended_unix = play(rules, speed, minutes * 60 * (1.05 + _NEARBY_SHARE), save)
            targets, size_mb = choose_targets(save, minutes * 60, ended_unix), save.stat().st_size / 2**20
            figures[f"speed_{speed}"] = {"save_mb": size_mb} | asyncio.run(measure(rules, save, targets))
    report(figures, as_json)
