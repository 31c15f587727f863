"""Traces of real commands, as speedscope's own page reads them. Its export says what it understood."""

import json
from typing import NamedTuple

import pytest

from tests.saves.recording import Recording
from tests.support.browsers import launched
from tests.support.processes import ROOT, Processes
from tests.tracing.costly import COSTLY, Costly

SPEEDSCOPE = ROOT / "node_modules/speedscope/dist/release/index.html"
MOD = """
import gc
import time

def setup(game):
    def sweep():
        if game.state.tick % 10 == 9:
            time.sleep(0.02)
            gc.collect(0)

    game.systems.add("sweep", sweep, before="walk")
"""

pytestmark = pytest.mark.skipif(not SPEEDSCOPE.exists(), reason="speedscope isn't installed; run `npm ci`.")


class Seen(NamedTuple):
    stack: tuple[str, ...]
    start_ms: float
    end_ms: float
    details: dict


@pytest.fixture(scope="module")
def read_in_speedscope():
    def read(trace):
        """The spans of each thread, in order of their ends."""
        page, complaints = browser.new_page(), []
        page.on("console", lambda message: message.type in ("warning", "error") and complaints.append(message.text))
        page.goto(SPEEDSCOPE.as_uri())
        page.set_input_files("#file", trace)
        with page.expect_download() as download:
            page.get_by_text("Export").click()
        export = json.loads(download.value.path().read_text())
        page.close()
        assert [text for text in complaints if "WebGL" not in text] == []
        return {one["name"]: list(spans_in(one, export["shared"]["frames"])) for one in export["profiles"]}

    with launched("chromium") as browser:
        yield read


def spans_in(profile, frames):
    assert profile["unit"] == "microseconds"
    stack = []
    for event in profile["events"]:
        # It appends an event's arguments to its name.
        name, brace, details = frames[event["frame"]]["name"].partition(" {")
        if event["type"] == "O":
            stack.append((name, event["at"]))
        else:
            names = tuple(name for name, _ in stack)
            yield Seen(names, stack.pop()[1] / 1000, event["at"] / 1000, json.loads(brace + details or "{}"))


def thread(threads, name):
    return next(spans for title, spans in threads.items() if name in title)


@pytest.mark.slow
def test_a_live_trace_has_everything_on_one_timeline(tmp_path, read_in_speedscope):
    (tmp_path / "broom.py").write_text(MOD)
    rules = (*COSTLY, "--mod", "broom.py")
    with Processes(tmp_path) as processes:
        server = processes.serve(*rules, "--set", "autosave_seconds=1")
        processes.start("bot", server.url, *rules)
        server.wait_for(lambda: server.status()["clients"], "the bot had joined")
        profiled = processes.run("profile", server.monitor_url, "--seconds", 6, "--trace", "live.json", "--json")
        assert profiled.returncode == 0, profiled.stderr
        assert profiled.json_lines()[0]["ticks"]
    threads = read_in_speedscope(tmp_path / "live.json")
    game = thread(threads, "game")
    stacks = {span.stack for span in game}
    assert {("frame", "tick", "walk"), ("frame", "tick", "hash"), ("frame", "send"), ("receive",)} <= stacks
    assert {("frame", "tick", "sweep", "garbage collection"), ("frame", "copy the world")} <= stacks

    ticks = [span for span in game if span.stack == ("frame", "tick")]
    numbers = [span.details["tick"] for span in ticks]
    assert numbers == list(range(numbers[0], numbers[-1] + 1))
    assert 2000 < game[-1].end_ms - game[0].start_ms < 30_000
    sweeps = [span for span in game if span.stack == ("frame", "tick", "sweep")]
    slow = [sweep for sweep, number in zip(sweeps, numbers, strict=True) if number % 10 == 0]
    assert slow and all(sweep.end_ms - sweep.start_ms >= 20 and sweep.details == {"mod": "broom"} for sweep in slow)

    copied = next(span for span in game if span.stack[-1] == "copy the world")
    assert any(span.start_ms > copied.start_ms for span in thread(threads, "save-compressor"))
    assert ("save: write the journal",) in {span.stack for span in thread(threads, "save-writer")}
    # speedscope shows no counters.
    events = json.loads((tmp_path / "live.json").read_text())["traceEvents"]
    assert sum(event["args"]["bytes sent"] for event in events if event["ph"] == "C") > 0


def test_a_replayed_ticks_trace_has_each_call_in_its_place(tmp_path, read_in_speedscope):
    game = Recording(tmp_path / "game.save", Costly())
    game.play(5)
    game.play(5, [{"type": "nap", "ms": 40}, {"type": "nap", "ms": 10}])
    game.save.close()
    with Processes(tmp_path) as processes:
        replayed = processes.run("replay", "game.save", *COSTLY, "--profile", 6, "--trace", "tick.json", "--json")
    (spans,) = read_in_speedscope(tmp_path / "tick.json").values()
    long, short = (span for span in spans if span.stack[-2:] == ("doze", "time.sleep"))
    walk = next(span for span in spans if span.stack == ("tick 6", "walk"))
    assert long.stack[:2] == ("tick 6", "commands")
    assert long.end_ms <= short.start_ms < short.end_ms <= walk.start_ms
    assert long.end_ms - long.start_ms > short.end_ms - short.start_ms > 5
    assert spans[-1].end_ms == pytest.approx(replayed.json_lines()[0]["rerun"]["tree"]["total_ms"], abs=0.001)
