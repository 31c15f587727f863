"""How long a real `tickwright serve` takes to start, to stop on SIGTERM, and to resume."""

import asyncio
import tempfile
import time
from typing import Any

import click
import psutil

from benchmarks.support.report import json_option, medians, report
from tests.support.processes import WITH_SITE, Processes
from tickwright.browser.runtime.fetch import fetch_runtime


def start_and_stop(processes: Any, colonists: int, env: dict[str, str] | None = None) -> dict[str, float]:
    started = time.perf_counter()
    server = processes.serve("--colonists", colonists, env=env)
    healthy = time.perf_counter()
    cpu = psutil.Process(server.popen.pid).cpu_times()
    if server.stop() != 0:
        raise click.ClickException(server.stderr)
    return {"start_s": healthy - started, "start_cpu_s": cpu.user + cpu.system, "stop_s": time.perf_counter() - healthy}


def first_start_for_browsers() -> dict[str, float]:
    """Only the runtime is there already, since the time to download it is the link's."""
    runtime_folder = asyncio.run(fetch_runtime()).folder.parent
    with tempfile.TemporaryDirectory() as folder, Processes(folder) as processes:
        env = {"NUMBA_CACHE_DIR": folder, "XDG_CACHE_HOME": folder, **WITH_SITE}
        started = time.perf_counter()
        server = processes.serve(f"--set=runtime_folder={runtime_folder}", env=env)
        healthy = time.perf_counter()
        server.wait_for_browsers()
        return {"start_s": healthy - started, "then_browsers_s": time.perf_counter() - healthy}


def new_then_resumed(colonists: int) -> tuple[dict[str, float], dict[str, float]]:
    with tempfile.TemporaryDirectory() as folder, Processes(folder) as processes:
        return start_and_stop(processes, colonists), start_and_stop(processes, colonists)


@click.command()
@click.option("--rounds", type=click.IntRange(min=1), default=3, show_default=True)
@click.option("--cold", is_flag=True, help="Also time a first start, with nothing compiled.")
@json_option
def benchmark(rounds: int, cold: bool, as_json: bool) -> None:
    """Seconds from starting the process until /healthz answers 200, and from SIGTERM until it has exited."""
    figures: dict[str, Any] = {}
    with tempfile.TemporaryDirectory() as folder, Processes(folder) as processes:
        if cold:
            figures["first"] = start_and_stop(processes, 0, {"NUMBA_CACHE_DIR": folder})
            figures["first_for_browsers"] = first_start_for_browsers()
        start_and_stop(processes, 0)  # Fills the caches.
    for name, colonists in (("party", 0), ("354", 354), ("10000", 10_000)):
        new, resumed = zip(*(new_then_resumed(colonists) for _ in range(rounds)), strict=True)
        figures[name] = {"new": medians(new), "resumed": medians(resumed)}
    report(figures, as_json)
