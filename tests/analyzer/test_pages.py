"""The pages in a real browser, on real servers."""

import json
import re

import pytest
from playwright.sync_api import expect
from websockets.sync.client import connect

from tests.support.browsers import Visitor
from tests.support.processes import ROOT, WALKERS, wait_until

MARKUP = "<img src=x>"
MARKUP_MOD = f"""
NAME = {MARKUP!r}

def setup(game):
    game.systems.add(NAME, lambda: None)
"""


@pytest.fixture
def visitor(chromium):
    with Visitor(chromium, viewport={"width": 1440, "height": 900}) as visitor:
        yield visitor


def token_of(processes):
    return processes.admin_token_file.read_text().strip()


def hooks_on(server):
    with connect(f"ws://127.0.0.1:{server.monitor_port}/analyzer", proxy=None) as socket:
        return json.loads(socket.recv())["hooks"]


def test_a_host_catches_the_slow_mod_and_leaves_no_hook(visitor, processes):
    server = processes.serve("--mod", ROOT / "examples/mods/inspections", "--colonists", 354)
    page = visitor.open(server.monitor_url)
    expect(page.locator("#map")).to_be_visible()
    expect(page.locator("#target-rate")).to_have_text("of 60")
    page.fill("#token", "a guess")
    page.keyboard.press("Enter")
    expect(page.locator("#problem")).to_have_text("The admin token is wrong.")
    assert hooks_on(server) == 0

    page.fill("#token", token_of(processes))
    page.keyboard.press("Enter")
    for entry in ("Think nodes", "Colonist tick", "Path searches", "Block ticks", "Buildings", "Plants", "Mods' hooks"):
        expect(page.locator("#tick-entries")).to_contain_text(entry)
    page.click("nav [title='Work givers']")
    top = page.locator("#rows tbody tr").first
    expect(top.locator(".label")).to_have_text("inspectinspectionsscans all buildings")
    expect(page.locator("#costliest .mod")).to_have_text("inspections")
    top.click()
    expect(page.locator("#row-package")).to_have_text("inspections.rounds")
    expect(page.locator("#row-source")).to_have_attribute("href", re.compile(r"vscode://file/.*/rounds\.py:\d+$"))

    page.click("#drills >> text=Calls inside")
    expect(page.locator("#rows tbody tr:not(.idle)", has_text="self.distance")).to_be_visible()
    page.set_viewport_size({"width": 900, "height": 900})
    assert page.locator("#rows").evaluate("table => table.offsetWidth <= table.parentNode.clientWidth")
    page.click("#rows >> text=self.distance")
    expect(page.locator("#row-name")).to_have_text("self.distance")
    page.click("#drills >> text=Callers")
    expect(page.locator("#callers ol li").first).to_contain_text("Rounds.give_inspection")
    page.get_by_label(re.compile("Close callers")).click()
    expect(page.locator("#tabs li")).to_have_count(2)

    assert hooks_on(server) > 40
    page.goto("about:blank")
    wait_until(lambda: hooks_on(server) == 0, "the hooks to go")


@pytest.mark.slow
def test_names_like_markup_show_as_text_and_both_pages_come_back_after_a_restart(visitor, processes, tmp_path):
    (tmp_path / "odd.py").write_text(MARKUP_MOD)
    rules = [*WALKERS, "--mod", "odd.py"]
    server = processes.serve(*rules)
    processes.start("bot", server.url, *rules, "--name", MARKUP)
    page = visitor.open(f"{server.monitor_url}/#token={token_of(processes)}")
    overlay = visitor.open(f"{server.monitor_url}/overlay?keys=steps,time.*")
    for place in ("#players", "#mods", "#systems-legend", "#rows", "#spikes"):
        expect(page.locator(place)).to_contain_text(MARKUP)
    expect(page.locator("main img, #mods img")).to_have_count(0)
    expect(overlay.locator("li").first).to_have_text(re.compile(r"^steps\d+/s$"))
    expect(overlay.locator("li", has_text=MARKUP)).to_have_count(1)
    expect(overlay.locator("li", has_text="tick time")).to_have_count(0)
    for element in ("html", "body"):
        expect(overlay.locator(element)).to_have_css("background-color", "rgba(0, 0, 0, 0)")
    page.fill("#target", "Walkers.walk")
    page.keyboard.press("Enter")
    expect(page.locator("#entry-title")).to_have_text("Walkers.walk")
    expect(page.locator("#rows .bar.grey")).to_have_count(1)
    colours = page.evaluate("import('./static/rows.js').then(rows => [.24, .25, .75, .76, 1].map(rows.barColour))")
    assert colours == ["grey", "blue", "blue", "red", "grey"]

    page.click("#freeze")
    page.click("nav [title='Frame']")
    expect(page.locator("#entry-title")).to_have_text("Frame")
    summary, clock = page.inner_text("#entry-summary"), page.inner_text("#clock")
    expect(page.locator("#clock")).not_to_have_text(clock)
    assert page.inner_text("#entry-summary") == summary
    page.click("#show-settings")
    page.select_option("[name=editor]", "PyCharm")
    page.click("#settings button")
    page.click("nav [title='Walkers.walk']")
    expect(page.locator("#row-source")).to_have_attribute("href", re.compile(r"pycharm://.*walkers\.py&line=\d+$"))

    server.kill()
    expect(page.locator("#link")).to_have_text("reconnecting")
    expect(overlay.locator("#state")).to_have_text("reconnecting")
    server = processes.serve(*rules, ports=server.ports)
    expect(page.locator("#link")).to_have_text("live")
    expect(overlay.locator("#state")).to_have_text("")
    wait_until(lambda: hooks_on(server), "the page to attach again")
    page.click("nav [title='Tick']")
    expect(page.locator("#entry-title")).to_have_text("Tick")
    expect(page.locator("#tabs li")).to_have_count(1)
