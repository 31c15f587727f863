"""Saying that the rules are being compiled, and how far that has come."""

import logging
import sys
import time

from tickwright_proto.simulation import Simulation

_BAR_WIDTH = 30
_LOG_INTERVAL_SECONDS = 3.0

log = logging.getLogger("tickwright.compile")


def warm_up(simulation: Simulation) -> None:
    """Have the simulation compile, with a bar on a terminal and log entries elsewhere. Silent if it is quick."""
    started = time.monotonic()
    logged_at: float | None = None
    on_terminal = sys.stderr.isatty()

    def show(done: int, total: int) -> None:
        nonlocal logged_at
        now, share = time.monotonic(), done / max(total, 1)
        if logged_at is None:
            log.info("Compiling the rules for this machine. Only the first start has to.")
            logged_at = now
        if on_terminal:
            print(f"\r[{'#' * int(share * _BAR_WIDTH):.<{_BAR_WIDTH}}] {share:4.0%}", end="", file=sys.stderr)
        elif now - logged_at >= _LOG_INTERVAL_SECONDS:
            log.info("Compiling: %d of %d.", done, total)
            logged_at = now

    try:
        simulation.warm_up(show)
    finally:
        if on_terminal and logged_at is not None:
            print(file=sys.stderr)
    if logged_at is not None:
        log.info("Compiled in %.0f s.", time.monotonic() - started)
