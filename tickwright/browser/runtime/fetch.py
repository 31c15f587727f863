"""Fetches the runtime in a process of its own, which stops and cleans up when its standard input closes."""

import asyncio
import logging
import os
import subprocess
import sys
from pathlib import Path

import msgspec

from tickwright.browser.runtime import pins
from tickwright.browser.runtime.node import OLDEST_VERSION, Node, find_node
from tickwright.browser.runtime.pins import NodePin, Pins
from tickwright.browser.runtime.store import BrowserRuntime, read_runtime, runtime_path
from tickwright_proto.errors import TickwrightError
from tickwright_simulation.warmup import run_detached

TIME_LIMIT_S = 1800.0

log = logging.getLogger("tickwright.site")


class Job(msgspec.Struct, frozen=True):
    pins: Pins
    node: NodePin
    path: str | None
    """Where the runtime goes, or None if only Node.js is wanted."""
    time_limit_s: float


async def fetch_runtime(folder: Path | None = None) -> BrowserRuntime:
    """The runtime in this folder or the user's cache, fetched first if it is missing or damaged.

    Raises TickwrightError, whose text may be shown to visitors: the host's paths and mirrors go only to the log.
    """
    path = runtime_path(folder)
    if runtime := await asyncio.to_thread(read_runtime, path):
        return runtime
    log.info("Fetching the runtime for browsers into %s, which only the first start does.", path)
    problem = await _run_fetcher(str(path))
    if runtime := await asyncio.to_thread(read_runtime, path):
        return runtime
    raise TickwrightError(
        f"The runtime for browsers couldn't be fetched: {problem}. The host can try again with `tickwright runtime`, "
        "whose --help says what to do without internet."
    )


async def fetch_node() -> Node:
    """The machine's Node.js, or else one in the user's cache, fetched first if need be. Raises TickwrightError."""
    if node := await asyncio.to_thread(find_node, pins.NODE):
        return node
    log.info("Fetching Node.js, since this machine has none.")
    problem = await _run_fetcher(None)
    if node := await asyncio.to_thread(find_node, pins.NODE):
        return node
    raise TickwrightError(f"Node.js couldn't be fetched: {problem}. Install Node.js {OLDEST_VERSION} or later.")


async def _run_fetcher(path: str | None) -> str:
    """Returns why it failed, if it did."""
    if getattr(sys, "frozen", False):
        return "a frozen program has no pip"
    job = Job(pins.PINS, pins.NODE, path, TIME_LIMIT_S)
    reading, writing = os.pipe()
    try:
        ended = await run_detached(lambda: _run_process(job, reading))
    finally:
        os.close(writing)
    problem, _, details = ended.stdout.decode(errors="replace").partition("\n")
    if details := details or ended.stderr.decode(errors="replace"):
        log.warning("The fetch failed with: %s", " ".join(details.split()))
    return problem or f"the fetching process ended with status {ended.returncode}"


def _run_process(job: Job, pipe: int) -> subprocess.CompletedProcess[bytes]:
    with open(pipe, "rb") as lifeline:
        return subprocess.run(
            [sys.executable, "-P", "-m", f"{__package__}.fetcher", msgspec.json.encode(job).decode()],
            stdin=lifeline,
            capture_output=True,
            # Out of the terminal's reach, since Ctrl-C is the server's to handle.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
