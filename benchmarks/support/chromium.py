"""What the benchmarks of the colony's page need of Chromium."""

import shutil
from collections.abc import Callable
from typing import Any

import click

# What a graphics card would do in this call is no work of the page's, and a processor takes seconds over it.
SKIP_THE_CARD = "WebGL2RenderingContext.prototype.drawArraysInstanced = () => {};"


def require_chromium() -> None:
    if not shutil.which("chromium"):
        raise click.ClickException("This benchmark needs Chromium.")


def cpu_clock(page: Any) -> Callable[[], tuple[float, float]]:
    """Reads the milliseconds of CPU that the page's scripts have taken, and those of its whole main thread."""
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def read() -> tuple[float, float]:
        metrics = {each["name"]: each["value"] for each in tools.send("Performance.getMetrics")["metrics"]}
        return 1000 * metrics["ScriptDuration"], 1000 * metrics["ThreadTime"]

    return read
