"""The page's "Lag over time" and "History", and `lag`, on real servers and in a real browser."""

import asyncio
import json
import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect
from websockets.sync.client import connect

from tests.flight.past import a_week, last_afternoon, write_minutes
from tests.monitor.moody import MOODY, Mood
from tests.monitor.pages import frozen
from tests.saves.recording import PUSH, Recording
from tests.support.browsers import PHONE
from tests.support.processes import WALKERS, wait_until
from tickwright import Client, WebSocketClientTransport
from tickwright.loading import SimulationFactory
from tickwright_server.monitor.command_history import ENTRIES_PER_SEARCH, PAGE_ROWS
from tickwright_server.saves.journal import PlayerRecord

pytestmark = pytest.mark.slow


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_lag_is_found_after_a_crash_and_a_stop_by_command_and_on_the_page(processes, open_page, tmp_path):
    def lag():
        return processes.run("lag", "tickwright.save", "--since", "12h", "--json").json_lines()[0]

    def found(kind, who):
        return [one for one in lag()["episodes"] if (one["kind"], one["who"]) == (kind, who)]

    mood = Mood(tmp_path / "mood")
    server = processes.serve(*MOODY, env=mood.env)
    fay = processes.start("bot", server.url, *MOODY, "--name", "Fay")
    wait_until(lambda: [client["joining"] for client in server.status()["clients"]] == [False], "Fay to join")
    mood.set(tick_ms=30)
    with frozen(fay):
        wait_until(lambda: found("silent", "Fay") and found("load", ""), "both in the served save")
    fay.stop()
    server.kill()
    mood.set()
    assert processes.serve(*MOODY, "--set", "profiler_enabled=false").stop() == 0
    assert [gap["kind"] for gap in lag()["gaps"] if gap["kind"] != "held"] == [
        *("before", "crashed", "profiler_off", "stopped")
    ]
    assert re.search(r"Steady load: .* in brood", processes.run("lag", "tickwright.save").stdout)

    server = processes.serve(*MOODY)
    page = open_page(server, token=processes.admin_token_file)
    rows = page.locator("#lag-episodes li")
    expect(rows.filter(has_text="Fay has been silent")).to_have_class("felt")
    expect(rows.filter(has_text="had crashed")).to_have_class("unknown")
    rows.filter(has_text="in brood").get_by_role("button", name="Find the cause").first.click()
    expect(page.locator("#rerun")).to_have_attribute("data-cause", re.compile("."))


def test_a_week_is_shown_with_its_gaps_and_the_range_is_in_the_address(processes, open_page):
    game, week = Recording(processes.folder / "tickwright.save"), list(a_week(last_afternoon()))
    write_minutes(game.save, week)
    game.save.close()
    server = processes.serve(*WALKERS)
    page = open_page(server, "/#other=kept", timezone_id="Asia/Tokyo")
    rows, summary = page.locator("#lag-episodes li"), page.locator("#lag-summary")
    page.get_by_role("button", name="Week").click()
    expect(summary).to_contain_text(re.compile(r"episodes of lag in the [56] d .* your zone, Asia/Tokyo"))
    assert page.url.endswith("#other=kept&lag=7d")
    expect(rows.filter(has_text="<b>Zoë</b> lags").first).to_be_visible()
    assert page.locator("#lag-chart .unknown").count() >= 4
    listed = rows.count()
    page.locator("#lag-all").check()
    wait_until(lambda: rows.count() > listed, "the minor spikes")

    night = rows.filter(has_text="Steady load:").filter(has_text="25 min").filter(has_text="12:00:00").first
    night.locator(".when").click()
    expect(summary).to_contain_text("in the 39 min recorded")
    expect(page.locator("#lag-from")).to_have_value(re.compile("T11:53$"))
    page.reload()
    expect(summary).to_contain_text("in the 39 min recorded")
    page.locator("#lag-chart svg").hover()
    expect(page.locator("#lag-reading")).to_contain_text("45 of 60 ticks a second, 21.8 ms a tick")
    box = page.locator("#lag-chart svg").bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.7, box["y"] + 50)
    page.mouse.up()
    expect(summary).to_contain_text(re.compile(r"in the (\d|10) min recorded"))
    page.go_back()
    expect(summary).to_contain_text("in the 39 min recorded")

    phone = open_page(server, "/#lag=soon", viewport=PHONE)
    expect(phone.locator("#lag-problem")).to_contain_text("'soon' is not a time")
    phone.get_by_role("button", name="Week").click()
    expect(phone.locator("#lag-chart svg")).to_be_visible()
    assert fits_the_screen(phone)
    server.kill()
    phone.get_by_role("button", name="Day", exact=True).click()
    expect(phone.locator("#lag-problem")).to_have_text("The server isn't answering.")
    expect(phone.locator("#lag-body")).to_be_hidden()


def wreck(url, name):
    async def play():
        async with Client(SimulationFactory(), WebSocketClientTransport(url), name=name) as guest:
            colony = guest.simulation
            x, y = map(int, colony.view.spot(colony.world.buildings.corner[2]))
            assert (
                await guest.send({"type": "priority", "work": next(iter(colony.works.numbers)), "priority": 1}) is None
            )
            assert await guest.send({"type": "demolish", "x": x - 6, "y": y - 6, "x2": x + 9, "y2": y + 9}) is None

    with ThreadPoolExecutor() as pool:
        pool.submit(lambda: asyncio.run(play())).result()


def test_an_admin_finds_the_wrecker_sees_the_town_bans_rewinds_and_undoes(processes, open_page):
    server = processes.serve("--colonists", 40, "--speed", 0)
    page = open_page(server, viewport=PHONE)
    rows, dialog = page.locator("#history-rows button"), page.locator("#history-dialog")
    note = page.locator("#history-note")
    page.get_by_role("button", name="History", exact=True).click()
    for hint, token in (("TICKWRIGHT_ADMIN_TOKEN", "wrong"), ("wrong", processes.admin_token_file.read_text().strip())):
        expect(note).to_contain_text(hint)
        expect(note).to_be_in_viewport()
        page.keyboard.type(token)
        page.keyboard.press("Enter")
    expect(page.locator("#history-summary")).to_have_text("No commands yet.")
    expect(page.locator("#history-summary")).to_be_in_viewport()
    wreck(server.url, "<i>Mal</i>")
    page.get_by_role("button", name="Show 2 new").click()
    page.locator("#history-match").fill("demolish")
    expect(rows).to_have_text([re.compile(r"<i>Mal</i> demolished .* demolish x=")])
    wrecked = server.status()

    rows.click()
    expect(dialog.locator("canvas[data-drawn]")).to_be_visible()
    dialog.get_by_role("button", name="Zoom").click()
    expect(dialog.locator("canvas")).to_have_css("scale", "4")
    assert fits_the_screen(page)
    dialog.get_by_role("button", name="Ban <i>Mal</i>").click()
    dialog.get_by_role("button", name="Ban", exact=True).click()
    expect(rows).to_contain_text("banned")

    rows.click()
    dialog.get_by_role("button", name="Rewind to before this").click()
    dialog.get_by_role("button", name="Cancel").click()
    assert server.status()["rewinds"] == 0
    other_admin = open_page(server, token=processes.admin_token_file)
    other_admin.get_by_role("button", name="History", exact=True).click()
    expect(other_admin.locator("#history-rows button")).to_have_count(2)
    dialog.get_by_role("button", name="Rewind to before this").click()
    dialog.get_by_role("button", name="Rewind", exact=True).click()
    expect(page.locator("#history-summary")).to_have_text("No command matches.")
    expect(other_admin.locator("#history-note")).to_contain_text("The game was rewound")
    status = server.status()
    assert (status["commands"], status["bans"]) == (wrecked["commands"] - 1, ["<i>Mal</i>"])

    page.get_by_role("button", name="Undo the rewind…").click()
    with frozen(server):
        dialog.get_by_role("button", name="Undo the rewind").click()
        expect(dialog).to_contain_text("The server isn't answering")
    expect(rows).to_contain_text("demolished")
    assert server.status()["commands"] == wrecked["commands"]

    page.get_by_role("button", name="Resume the game").click()
    other_admin.get_by_role("button", name="Pause the game").click()
    wait_until(lambda: server.status()["pause_reasons"] == ["an admin paused it"], "the pause")
    server.kill()
    expect(note).to_be_empty()


def test_the_history_pages_through_a_long_journal_and_only_for_admins(processes, open_page):
    game = Recording(processes.folder / "tickwright.save")
    game.play(1, [PUSH | {"distance": 1000}], players=(PlayerRecord(1, "Ann", "digest"),))
    for _ in range(ENTRIES_PER_SEARCH):
        game.play(0, [PUSH])
    game.play(0, [PUSH | {"distance": number} for number in range(PAGE_ROWS + 5)], unix=time.time(), snapshot=True)
    game.save.close()
    server = processes.serve(*WALKERS)
    page = open_page(server, token=processes.admin_token_file)
    rows = page.locator("#history-rows button")
    page.get_by_role("button", name="Open the history").click()
    expect(rows.last).to_contain_text("distance=5")
    page.get_by_role("button", name="Older").click()
    expect(rows.first).to_contain_text("distance=4")
    expect(rows.last).to_contain_text("time unknown")
    page.get_by_role("button", name="Newer").click()
    expect(rows.last).to_contain_text("distance=5")
    page.locator("#history-match").fill("distance=1000")
    expect(rows).to_have_count(1)
    expect(page.get_by_role("button", name="Older")).to_be_disabled()

    with connect(server.monitor_url.replace("http", "ws") + "/history", proxy=None) as socket:

        def answer(**request):
            socket.send(json.dumps({"number": 1, **request}))
            message = next(one for one in map(json.loads, socket) if one["type"] != "state")
            return message.get("answer", message)

        token = processes.admin_token_file.read_text().strip()
        assert answer(type="search", token="")["type"] == "refused"
        assert answer(type="ban", token="wrong", name="Ann")["type"] == "refused"
        assert answer(type="pause", token="wrong", paused=True)["type"] == "refused"
        assert answer(type="rewind", token=token)["type"] == "problem"
        assert "was rewound since" in answer(type="rewind", token=token, id="2.0", rewinds=7)["text"]
    assert (server.status()["bans"], server.status()["rewinds"]) == ([], 0)
