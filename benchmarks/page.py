"""How long the page and its worker take over a frame of a live town's map, at each zoom, by day and after dark."""

import json
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import click
import numpy as np

import tickwright_colony_client
from benchmarks.drawing import MOMENTS
from benchmarks.support import map_tour
from benchmarks.support.chromium import SKIP_THE_CARD, cpu_clock, require_chromium
from benchmarks.support.report import json_option, report
from tests.support.browsers import Visitor, launched
from tests.support.map_page import map_link
from tests.support.pyodide import NO_PYODIDE, has_pyodide, run_in_pyodide, write_game
from tickwright.testing import Sandbox
from tickwright_colony import Colony, ColonySettings
from tickwright_simulation.state.snapshot import encode_snapshot
from tickwright_simulation.warmup import warm_up_blocking

_RECORD = """
import js, json
from map_tour import record
def cpu_seconds():
    used = js.process.cpuUsage()
    return (used.user + used.system) / 1e6
worlds = {{moment: Path("/work", moment).read_bytes() for moment in {moments}}}
print(json.dumps({{name: record(make_simulation(), world, {frames}, cpu_seconds) for name, world in worlds.items()}}))
"""
_LOAD = "(text) => void (window.tour = JSON.parse(text).map((frame) => ({ ...frame, buffers: unpack(frame.buffers) })))"
_PLAY = """async () => {
    const draw = ({ text, buffers, camera: [x, y, zoom] }) => {
        colonyMap.update(decode(text, buffers));
        if (zoom !== window.zoom) colonyMap.camera.pinch((window.zoom = zoom) / colonyMap.camera.tilePixels);
        colonyMap.camera.lookAt(x, y);
        colonyMap.draw(window.time = (window.time ?? 0) + 1000 / 60);
    };
    for (const frame of tour) await new Promise((drawn) => requestAnimationFrame(() => drawn(draw(frame))));
    await new Promise(requestAnimationFrame);
}"""


@click.command()
@click.option("--colonists", type=click.IntRange(1), multiple=True, default=(354, 10_000), help="Repeatable.")
@click.option("--frames", type=click.IntRange(2), default=60, help="Frames at each zoom.")
@json_option
def benchmark(colonists: tuple[int, ...], frames: int, as_json: bool) -> None:
    """Milliseconds of CPU for a frame of the map at 1280 x 720, in the worker and on Chromium's main thread.

    The frames are made in Pyodide under Node, and then played to the page with each of its painters. The camera pans
    all the time, and the frames that follow a change of zoom count too.
    """
    if not has_pyodide():
        raise click.ClickException(f"This benchmark {NO_PYODIDE}")
    require_chromium()
    tours = {str(count): _record_town(count, frames) for count in colonists}
    with map_link() as link, launched("chromium") as browser:
        report({count: _measure(browser, link, by_moment) for count, by_moment in tours.items()}, as_json)


def _record_town(colonists: int, frames: int) -> Any:
    warm_up_blocking(Colony())
    with tempfile.TemporaryDirectory() as name, Sandbox(lambda: Colony(ColonySettings(colonists=colonists))) as sandbox:
        folder, town = Path(name), sandbox.server.simulation
        for moment, tick in MOMENTS.items():
            sandbox.run_until(lambda tick=tick: town.state.tick >= tick, seconds=600)
            (folder / moment).write_bytes(encode_snapshot(town.snapshot()))
        write_game(town, folder)
        shutil.copy(map_tour.__file__, folder)
        shutil.copytree(tickwright_colony_client.__path__[0], folder / tickwright_colony_client.__name__)
        return json.loads(run_in_pyodide(_RECORD.format(moments=list(MOMENTS), frames=frames), folder))


def _measure(browser: Any, link: str, tours: dict[str, list[dict[str, Any]]]) -> dict[str, Any]:
    means: dict[str, dict[str, float]] = defaultdict(dict)
    for moment, tour in tours.items():
        parts = {zoom: [frame for frame in tour if frame["zoom"] == zoom] for zoom in (None, *map_tour.ZOOMS)}
        played = {painter: _play(browser, f"{link}?painter={painter}", parts) for painter in ("webgl", "canvas")}
        for zoom in map_tour.ZOOMS:
            figures = {name: np.mean([frame[name] for frame in parts[zoom]]) for name in ("tick", "worker")}
            for painter, by_zoom in played.items():
                figures[f"{painter}_script"], figures[f"{painter}_thread"] = by_zoom[zoom]
            for name, figure in figures.items():
                means[name][f"{moment} {zoom}"] = float(figure)
    return {
        name: {"slowest_zoom_mean_ms": max(by.values()), "mean_ms": sum(by.values()) / len(by), "by_zoom": by}
        for name, by in means.items()
    }


def _play(browser: Any, link: str, parts: dict[int | None, list[dict[str, Any]]]) -> dict[int | None, Any]:
    """For each zoom, the time of the scripts, and that of the whole thread, with what the browser does there."""
    with Visitor(browser, viewport={"width": map_tour.WIDTH, "height": map_tour.HEIGHT}) as visitor:
        visitor.context.add_init_script(SKIP_THE_CARD)
        page, means = visitor.open(link), {}
        cpu_ms = cpu_clock(page)
        for zoom, frames in parts.items():
            page.evaluate(_LOAD, json.dumps(frames))
            started = cpu_ms()
            page.evaluate(_PLAY)
            means[zoom] = np.subtract(cpu_ms(), started) / len(frames)
        visitor.console.clear()
    return means
