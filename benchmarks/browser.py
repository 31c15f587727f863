"""The colony in real browsers: the replica's speed, what a visit downloads, and how soon its first tick comes.

These are wall times, so they need a quiet machine.
"""

import asyncio
import contextlib
import functools
import gc
import random
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import click

from benchmarks.downloads import visits
from benchmarks.support.report import json_option, medians, report
from tests.support.browser_python import BrowserPython
from tests.support.browsers import BROWSERS, Visitor, launched
from tests.support.processes import WITH_SITE, Processes
from tests.support.recording import Replayer, record
from tests.support.relay import Relay
from tickwright.browser.engine import DEFAULT_PAGE
from tickwright.browser.runtime.pins import PINS
from tickwright_colony import Colony
from tickwright_colony.settings import ColonySettings
from tickwright_colony_client.bot.planner import Planner
from tickwright_simulation.warmup import warm_up_blocking

TURN_TICKS = 500
VISITED_COLONISTS = 354
VISITORS = 16
_NOTE_FIRST_TICK = """Object.defineProperty(window, "game", {
    set(game) {
        let first;
        game.on("frame", ({ tick }) => {
            if (tick > (first ??= tick)) window.firstTickSeconds ??= performance.now() / 1000;
        });
    },
});"""


class CountingRelay(Relay):
    """Counts what HTTP sends to the browser, with its headers. The WebSocket, which has the snapshot, is left out."""

    def __init__(self, port: int) -> None:
        super().__init__(port)
        self.sizes: list[int] = []

    def finish_request(self, client: socket.socket, address: Any) -> None:
        super().finish_request(_CountedSocket(client, self.sizes), address)


class _CountedSocket:
    def __init__(self, client: socket.socket, sizes: list[int]) -> None:
        self._client, self._sizes, self._is_game = client, sizes, False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._client, name)

    def sendall(self, data: bytes) -> None:
        self._is_game |= data.startswith(b"HTTP/1.1 101")
        self._sizes.append(0 if self._is_game else len(data))
        self._client.sendall(data)


def record_colony(colonists: int, ticks: int) -> bytes:
    colony = Colony(ColonySettings(seed=1, colonists=colonists))
    warm_up_blocking(colony)
    colony.new_world()
    # As a client does, so that no collection walks through all of Numba's objects.
    gc.freeze()
    return record(colony, Planner(colony, random.Random(1)), ticks)


def measure_replica(browser: Any, server: Any, recording: bytes, ticks: int) -> dict[str, float]:
    with Visitor(browser) as visitor:
        python = BrowserPython(visitor, server.wait_for_browsers())
        python.load_recording(server.link, recording)
        replayers = (Replayer(Colony(), recording), python)
        turns = [[each.run(TURN_TICKS)["seconds"] for each in replayers] for _ in range(ticks // TURN_TICKS)]
    native_s, browser_s = map(sum, zip(*turns, strict=True))
    return {"native_ticks_per_s": ticks / native_s, "ticks_per_s": ticks / browser_s, "ratio": native_s / browser_s}


def seconds_to_first_tick(visitor: Any, link: str) -> float:
    page = visitor.open(link + f"?name=guest-{random.getrandbits(32):x}")
    seconds: float = page.wait_for_function("window.firstTickSeconds", polling=200).json_value()
    page.close()
    return seconds


@contextlib.contextmanager
def serving_npm_pyodide(folder: str) -> Iterator[str]:
    """The package as it is published. The runtime differs from it in having bytecode, and so starts sooner."""
    subprocess.run(["npm", "install", "--silent", "--prefix", folder, f"pyodide@{PINS.pyodide.version}"], check=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=folder)) as http:
        threading.Thread(target=http.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{http.server_port}/node_modules/pyodide/"
        http.shutdown()


def measure_start(browser: Any, server: Any, npm_url: str) -> dict[str, float]:
    figures = {}
    for name, url in (("bare_pyodide_s", npm_url), ("bare_runtime_s", server.wait_for_browsers())):
        with Visitor(browser) as visitor:
            figures[name] = BrowserPython(visitor, url).started_s
    with Visitor(browser) as visitor:
        visitor.context.add_init_script(_NOTE_FIRST_TICK)
        first_tick_s = seconds_to_first_tick(visitor, server.link)
    return figures | {"first_tick_s": first_tick_s, "ratio": first_tick_s / figures["bare_pyodide_s"]}


def measure_bytes(browser: Any, port: int) -> dict[str, int]:
    figures = {}
    with CountingRelay(port) as relay, Visitor(browser) as visitor:
        visitor.context.add_init_script(_NOTE_FIRST_TICK)
        for visit in ("first_visit", "second_visit"):
            relay.sizes.clear()
            seconds_to_first_tick(visitor, f"http://127.0.0.1:{relay.port}/")
            figures[visit] = sum(relay.sizes)
    return figures


@click.command(help=__doc__)
@click.option("--browser", "names", type=click.Choice(BROWSERS), multiple=True, default=BROWSERS, show_default=True)
@click.option("--colonists", type=click.IntRange(1), default=10_000, show_default=True, help="For the replica's speed.")
@click.option("--turns", type=click.IntRange(1), default=24, show_default=True, help=f"Of {TURN_TICKS} ticks each.")
@click.option("--rounds", type=click.IntRange(1), default=5, show_default=True, help="Of starts, and of 16 visits.")
@click.option("--default-page", is_flag=True, help="Visit that in place of the colony's own page.")
@click.option("--no-visits", is_flag=True, help="Leave out the 16 visits at once, which `downloads` measures too.")
@json_option
def benchmark(
    names: tuple[str, ...], colonists: int, turns: int, rounds: int, default_page: bool, no_visits: bool, as_json: bool
) -> None:
    ticks = turns * TURN_TICKS
    recording = record_colony(colonists, ticks)
    figures: dict[str, Any] = {}
    with (
        tempfile.TemporaryDirectory() as folder,
        Processes(folder) as processes,
        serving_npm_pyodide(folder) as npm_url,
    ):
        page = ("--page", DEFAULT_PAGE) if default_page else ()
        server = processes.serve("--colonists", VISITED_COLONISTS, *page, env=WITH_SITE)
        server.wait_for_browsers()
        for name in names:
            click.echo(name.title(), err=True)
            # A Visitor prints the browser's console.
            with launched(name) as browser, contextlib.redirect_stdout(sys.stderr):
                figures[name] = {
                    "bytes": measure_bytes(browser, server.port),
                    "start": medians([measure_start(browser, server, npm_url) for _ in range(rounds)]),
                    "replica": measure_replica(browser, server, recording, ticks),
                }
        if not no_visits:
            ratio = asyncio.run(visits(server, VISITORS, rounds))["tick_rate_ratio"]
            figures["tick_rate_change_percent"] = 100 * ratio - 100
    report(figures, as_json)
