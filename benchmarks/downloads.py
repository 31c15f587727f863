"""What first visits to a game's link cost the game, and what serving browsers adds to a start."""

import asyncio
import statistics
import tempfile
import time
from typing import Any

import aiohttp
import click
import psutil

from benchmarks.startup import start_and_stop
from benchmarks.support.report import json_option, medians, report
from tests.support.processes import WITH_SITE, Processes
from tickwright.browser.engine import STATIC

WINDOW_SECONDS = 3.0
_CONNECTIONS_PER_BROWSER = 6


async def addresses_of(link: str) -> list[str]:
    """All that a first visit fetches, once the server has prepared it."""
    async with aiohttp.ClientSession(link) as session:
        while True:
            game, rules = [await (await session.get(f"_tickwright/{name}.json")).json() for name in ("game", "rules")]
            if problem := game["runtime"]["problem"] or rules["problem"]:
                raise click.ClickException(problem)
            if game["runtime"]["state"] == rules["state"] == "ready":
                break
            await asyncio.sleep(0.5)
    return [
        *("./", "_tickwright/game.json", "_tickwright/rules.json"),
        *(f"_tickwright/static/{file.name}" for file in STATIC.glob("*.js")),
        *(game["runtime"]["base"] + name for name in game["runtime"]["files"]),
        *(part["url"] for part in (game["engine"], rules["rules"], rules["kernels"]) if part),
    ]


async def visit(link: str, addresses: list[str]) -> int:
    """Returns the bytes received. They aren't unpacked, since a real visitor has a processor of its own for that."""
    connector = aiohttp.TCPConnector(limit=_CONNECTIONS_PER_BROWSER)
    async with aiohttp.ClientSession(
        link, connector=connector, auto_decompress=False, raise_for_status=True
    ) as session:

        async def fetch(address: str) -> int:
            async with session.get(address) as response:
                return sum([len(chunk) async for chunk in response.content.iter_any()])

        return sum(await asyncio.gather(*map(fetch, addresses)))


async def window(server: Any, addresses: list[str], visitors: int) -> dict[str, float]:
    process = psutil.Process(server.popen.pid)
    tick, started, cpu = server.status()["tick"], time.perf_counter(), sum(process.cpu_times()[:2])
    sizes = await asyncio.gather(*(visit(server.link, addresses) for _ in range(visitors)))
    visits_s = time.perf_counter() - started
    await asyncio.sleep(WINDOW_SECONDS - visits_s)
    return {
        "ticks_per_s": (server.status()["tick"] - tick) / (time.perf_counter() - started),
        "server_cpu_s": sum(process.cpu_times()[:2]) - cpu,
        "visits_s": visits_s,
        "visit_mb": max(sizes, default=0) / 1e6,
    }


async def visits(server: Any, visitors: int, rounds: int) -> dict[str, Any]:
    addresses = await addresses_of(server.link)
    pairs = [[await window(server, addresses, count) for count in (0, visitors)] for _ in range(rounds)]
    idle, visited = zip(*pairs, strict=True)
    ratio = statistics.median(second["ticks_per_s"] / first["ticks_per_s"] for first, second in pairs)
    return {"without_visits": medians(idle), "with_visits": medians(visited), "tick_rate_ratio": ratio}


@click.command()
@click.option("--visitors", type=click.IntRange(1, 64), default=16, show_default=True)
@click.option("--colonists", type=click.IntRange(min=0), default=354, show_default=True)
@click.option("--speed", type=click.IntRange(1, 4), default=4, show_default=True)
@click.option("--simulation", default="colony", show_default=True)
@click.option("--rounds", type=click.IntRange(min=1), default=5, show_default=True)
@json_option
def benchmark(visitors: int, colonists: int, speed: int, simulation: str, rounds: int, as_json: bool) -> None:
    """The tick rate over 3 s with and without first visits at once, and the start with and without the site."""
    town = ("--colonists", colonists) if simulation == "colony" else ()
    with tempfile.TemporaryDirectory() as folder, Processes(folder) as processes:
        server = processes.serve("--simulation", simulation, *town, "--speed", speed, env=WITH_SITE)
        figures = asyncio.run(visits(server, visitors, rounds))
        server.stop()
    with tempfile.TemporaryDirectory() as folder, Processes(folder) as processes:
        starts = [[start_and_stop(processes, 0, env)["start_s"] for env in (None, WITH_SITE)] for _ in range(rounds)]
    figures["start_ratio"] = statistics.median(with_site / without for without, with_site in starts)
    report(figures, as_json)
