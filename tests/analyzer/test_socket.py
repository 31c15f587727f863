import asyncio
import json
import time

import pytest
from websockets.asyncio.client import connect

from tests.support.processes import wait_until
from tests.support.walkers import Walkers
from tickwright import GameSettings, MemoryTransport, Monitor, NetworkManager
from tickwright_profiler.analyzer.tabs import TabMaker
from tickwright_server.monitor import analyzer as routes

TOKEN = "right"
WALK_CODE = Walkers.walk.__code__


@pytest.fixture
async def served():
    manager = NetworkManager(Walkers, MemoryTransport(), settings=GameSettings(admin_token=TOKEN))
    async with Monitor(manager, port=0) as monitor, manager:
        yield manager, f"ws://127.0.0.1:{monitor.port}/analyzer"


@pytest.fixture
async def socket(served):
    async with connect(served[1], proxy=None) as connection:
        yield connection


async def ask(socket, answer, check=lambda message: True, **request):
    if request:
        await socket.send(json.dumps(request))
    async with asyncio.timeout(30):
        while True:
            message = json.loads(await socket.recv())
            if message["type"] == answer and check(message):
                return message


async def unhooked():
    async with asyncio.timeout(30):
        while Walkers.walk.__code__ is not WALK_CODE:  # noqa: ASYNC110
            await asyncio.sleep(0.01)


async def test_looking_needs_no_token_but_attaching_does(socket):
    assert (await ask(socket, "overview"))["simulation"] == "Walkers"
    assert "Attach" in (await ask(socket, "problem", type="open", target="Walkers.walk"))["text"]
    assert "wrong" in (await ask(socket, "refused", type="attach", token="guess"))["text"]
    record = {"type": "record", "token": "", "seconds": 1, "tabs": [], "category": "tick"}
    assert "needs the admin token" in (await ask(socket, "refused", **record))["text"]
    assert Walkers.walk.__code__ is WALK_CODE


async def test_a_tab_is_opened_reported_and_closed(socket):
    await ask(socket, "attached", type="attach", token=TOKEN)
    entry = (await ask(socket, "opened", type="open", target="Walkers.walk", category="frame"))["entry"]
    report = await ask(socket, "report", lambda r: r["entry"] == entry and r["graph_ms"], type="look", entry=entry)
    assert [row["figures"]["function"] for row in report["rows"]] == ["Walkers.walk"]
    assert {"Tick", "Frame", "Network", "Saving"} <= {entry["title"] for entry in report["built_in"]}
    await ask(socket, "report", lambda report: not report["tabs"], type="close", entry=entry)
    assert "nearest" in (await ask(socket, "problem", type="open", target="Walkers.wlak"))["text"]


@pytest.mark.parametrize(
    "text", ["", "[]", '{"type": "eval"}', '{"type": "look", "refresh_hz": 21}', '{"type": "drill", "row": "x"}']
)
async def test_a_malformed_request_is_answered_and_the_socket_goes_on(socket, text):
    await socket.send(text)
    assert "no request" in (await ask(socket, "problem"))["text"]
    await ask(socket, "attached", type="attach", token=TOKEN)


@pytest.mark.parametrize(
    "request_", [{"type": "attach"}, {"type": "record", "seconds": 600, "tabs": [], "category": "tick"}]
)
async def test_hooks_go_when_a_viewer_vanishes(socket, request_):
    await ask(socket, "overview", lambda overview: overview["hooks"], token=TOKEN, **request_)
    socket.transport.abort()
    await unhooked()


async def test_a_viewer_that_stops_reading_has_nothing_queued_and_is_disconnected(served, socket, monkeypatch):
    await ask(socket, "attached", type="attach", token=TOKEN)
    made = []

    def large_report(*_):
        made.append(None)
        return routes.messages.Problem("x" * 20_000_000)

    monkeypatch.setattr("tickwright_server.web.websocket._PATIENCE_SECONDS", 1)
    monkeypatch.setattr(routes.messages, "report_of", large_report)
    socket.transport.pause_reading()
    tick = served[0].simulation.state.tick
    await unhooked()
    socket.transport.abort()
    assert len(made) == 1
    assert served[0].simulation.state.tick > tick


async def test_ticks_go_on_while_statistics_are_worked_out(served, socket, monkeypatch):
    state, report_of = served[0].simulation.state, routes.messages.report_of

    def only_after_more_ticks(*arguments):
        wait_until(lambda tick=state.tick: state.tick > tick + 3, timeout_s=20)
        return report_of(*arguments)

    monkeypatch.setattr(routes.messages, "report_of", only_after_more_ticks)
    assert (await ask(socket, "report", type="attach", token=TOKEN))["entry"] == "Tick"


async def test_ticks_go_on_while_a_long_list_of_names_is_looked_up(served, socket, monkeypatch):
    ticks = []

    def slowly(*_):
        ticks.append(served[0].simulation.state.tick)
        time.sleep(0.01)

    monkeypatch.setattr(TabMaker, "add_target", slowly)
    tabs = [{"title": "long", "targets": [{"name": "any"}] * 12}]
    await ask(socket, "recorded", type="record", token=TOKEN, seconds=0.01, tabs=tabs, category="tick")
    assert ticks[-1] > ticks[0]


async def test_without_records_the_analyzer_says_why_it_cannot_attach(served, socket):
    served[0].profiler_enabled = False
    assert "profiler_enabled" in (await ask(socket, "refused", type="attach", token=TOKEN))["text"]
