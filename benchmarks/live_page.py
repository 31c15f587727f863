"""What the colony's whole page costs in a live game, panels included, and how soon it answers while it catches up."""

import contextlib
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import click

from benchmarks.support.chromium import SKIP_THE_CARD, cpu_clock, require_chromium
from benchmarks.support.report import json_option, report
from tests.support.browsers import Visitor, asleep, launched, wait_joined
from tests.support.processes import WITH_SITE, Processes

ZOOMS = (3, 12, 24, 64)
_SLEEP_SECONDS = 5
# The page leaves WebGL alone if it sees that software runs it.
_PRETEND_A_CARD = """
const { getParameter } = WebGL2RenderingContext.prototype;
WebGL2RenderingContext.prototype.getParameter = function (name) {
    const value = getParameter.call(this, name);
    return /swiftshader|llvmpipe/i.test(value) ? "A graphics card" : value;
};"""
_PAN = """async ([zoom, frames]) => {
    const { camera } = colonyMap;
    camera.pinch(zoom / camera.tilePixels);
    for (let frame = 0; frame < frames; frame++) {
        await new Promise(requestAnimationFrame);
        camera.pan(frame < frames / 2 ? 4 : -4, 0);
    }
}"""
_ANSWERS = """async () => {
    const [hand, answers] = [document.querySelector("#hand"), []];
    for (let presses = 0; presses < 20; presses++) {
        const [started, phase] = [performance.now(), game.phase];
        document.querySelector("#menu button").click();
        await new Promise((resolve) => new MutationObserver(resolve).observe(hand, { childList: true }));
        answers.push([phase, performance.now() - started]);
    }
    return answers;
}"""


@click.command()
@click.option("--colonists", type=click.IntRange(1), multiple=True, default=(354, 10_000), help="Repeatable.")
@click.option("--frames", type=click.IntRange(2), default=120, help="Frames at each zoom.")
@json_option
def benchmark(colonists: tuple[int, ...], frames: int, as_json: bool) -> None:
    """Milliseconds of CPU for a frame on Chromium's main thread, at 1280 x 720 and speed 1, with the camera panning.

    Then the browser is stopped for a while at speed 4, and a tool is picked again and again as it catches up.
    """
    require_chromium()
    with launched("chromium") as browser:
        report({str(count): _measure(browser, count, frames) for count in colonists}, as_json)


def _measure(browser: Any, colonists: int, frames: int) -> dict[str, Any]:
    with contextlib.ExitStack() as stack:
        processes = stack.enter_context(Processes(Path(stack.enter_context(tempfile.TemporaryDirectory()))))
        server = processes.serve("--colonists", colonists, env=WITH_SITE)
        visitor = stack.enter_context(Visitor(browser, viewport={"width": 1280, "height": 720}))
        visitor.context.add_init_script(SKIP_THE_CARD + _PRETEND_A_CARD)
        page = visitor.open(f"{server.link}?name=Ann")
        wait_joined(page)
        page.wait_for_function("window.colonyMap?.isSharp")
        page.evaluate(_PAN, [24, frames])
        cpu_ms = cpu_clock(page)
        by_zoom, started_at = {}, time.monotonic()
        for zoom in ZOOMS:
            _, before = cpu_ms()
            page.evaluate(_PAN, [zoom, frames])
            by_zoom[str(zoom)] = (cpu_ms()[1] - before) / frames
        frames_per_second = frames * len(ZOOMS) / (time.monotonic() - started_at)

        page.evaluate("game.control('speed', 4)")
        with asleep():
            time.sleep(_SLEEP_SECONDS)
        page.wait_for_function("game.phase === 'catching up'", polling=10)
        answers = [ms for phase, ms in page.evaluate(_ANSWERS) if phase == "catching up"]
        visitor.console.clear()
    return {
        "main_thread_ms": by_zoom,
        "frames_per_second": frames_per_second,
        "answers_while_catching_up": len(answers),
        "median_answer_ms": statistics.median(answers) if answers else None,
        "slowest_answer_ms": max(answers, default=None),
    }
