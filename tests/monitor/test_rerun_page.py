"""From a slow tick in the page's list to its cause, on one real server in Chromium."""

import os
import re
import subprocess

import psutil
import pytest
from playwright.sync_api import expect

from tests.support.browsers import PHONE
from tests.support.processes import ROOT, WALKERS, Processes, children_with, wait_until

pytestmark = pytest.mark.slow

SLOW, HICCUP = 1, 2
MOD = f"""
import os
import time

NAME = "<i>tax"
SERVER = os.environ.setdefault("SERVER_PID", str(os.getpid()))


def setup(game):
    def audit():
        if game.state.tick + 1 == {SLOW}:
            look_up()
            add_up()
        # Only in the server, as when something else has the machine.
        if game.state.tick + 1 == {HICCUP} and SERVER == str(os.getpid()):
            time.sleep(0.3)

    game.systems.add("audit", audit)


def look_up():
    time.sleep(0.02)


def add_up():
    for _ in range(4):
        weigh()
        time.sleep(0.001)


def weigh():
    time.sleep(0.03)
"""


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("it's a folder")
    (folder / "tax mod.py").write_text(MOD)
    with Processes(folder) as processes:
        yield processes, processes.serve(*WALKERS, "--mod", "tax mod.py", "--save", "my game.save")


@pytest.fixture
def page(served, open_page):
    processes, server = served
    page = open_page(server)
    page.evaluate("token => sessionStorage.setItem('tickwright.token', token)", token_of(processes))
    return page


def token_of(processes):
    return processes.admin_token_file.read_text().strip()


def rerun(page, tick, duration_ms):
    """With a button of the test's own, since the list forgets a tick after a minute."""
    script = """async (slow) => document.body.append((await import("./static/rerun.js")).rerunButton(slow))"""
    page.evaluate(script, {"tick": tick, "duration_ms": duration_ms})
    page.locator("body > .rerun").last.click()


def test_a_click_finds_the_slow_callee_and_the_command_can_be_pasted(served, open_page, tmp_path):
    processes, server = served
    page = open_page(server)
    page.get_by_label(f"Find the cause of tick {SLOW}", exact=True).click()
    dialog = page.locator("#rerun")
    dialog.get_by_label("Admin token").fill("a guess")
    page.keyboard.press("Enter")
    expect(dialog.locator(".bad")).to_have_text("The admin token is wrong.")
    assert "my game.save" not in page.content()
    dialog.get_by_label("Admin token").fill(token_of(processes))
    page.keyboard.press("Enter")
    expect(dialog.locator("progress")).to_be_visible()
    expect(dialog.locator(".verdict")).to_contain_text("the rules are at fault")
    where = "time.sleep (4 times), called from weigh of the mod <i>tax, in the system audit of the mod <i>tax."
    expect(dialog.locator(".where")).to_contain_text(where)

    def width(name):
        box = dialog.get_by_label(re.compile(f"^{name}: ")).bounding_box()
        return box["width"] / dialog.locator(".flame").bounding_box()["width"]

    assert 0.05 < width("look_up") < width("weigh") < width("add_up") < 0.95
    dialog.get_by_label(re.compile("^add_up: ")).click()
    assert width("add_up") == pytest.approx(1, abs=0.01)
    expect(dialog.get_by_label(re.compile("^look_up: "))).to_have_count(0)
    for key, name in (("Backspace", "setup.<locals>.audit"), ("ArrowDown", "add_up"), ("ArrowRight", "look_up")):
        page.keyboard.press(key)
        expect(dialog.locator(".flame-detail b")).to_have_text(name)
    page.keyboard.press("Enter")
    assert width("look_up") == pytest.approx(1, abs=0.01)
    page.set_viewport_size(PHONE)
    assert dialog.evaluate("dialog => dialog.scrollWidth <= dialog.clientWidth && dialog.offsetWidth <= innerWidth")

    environment = {"PATH": os.environ["PATH"], "PYTHONPATH": str(ROOT)}
    command = dialog.locator("code").inner_text()
    pasted = subprocess.run(command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert pasted.returncode == 0, pasted.stderr
    assert where in pasted.stdout and "The rerun was slow too" in pasted.stdout


def test_a_quick_rerun_blames_the_machine(page):
    rerun(page, HICCUP, 300)
    expect(page.locator("#rerun .verdict")).to_have_text(re.compile("quick.* 300 ms .* the machine was at fault"))
    expect(page.locator("#rerun .note")).to_have_count(0)


def test_closing_the_dialog_ends_the_process_which_yields_to_the_game(served, page):
    _, server = served
    rerun(page, SLOW, 150)
    (child,) = wait_until(lambda: children_with("tickwright.reruns.child", server.popen.pid), "the rerun's process")
    wait_until(lambda: child.nice() > psutil.Process(server.popen.pid).nice(), "its low priority")
    # Held still, so that it can't end by finishing.
    child.suspend()
    page.keyboard.press("Escape")
    wait_until(lambda: not child.is_running(), "its end")


def test_broken_and_changed_rules_are_named(served, page):
    processes, _ = served
    mod = processes.folder / "tax mod.py"
    try:
        mod.write_text(MOD + "\nraise RuntimeError('half edited')")
        rerun(page, SLOW, 150)
        expect(page.locator("#rerun .bad")).to_contain_text("half edited")
        mod.write_text(MOD.replace("            add_up()", "            game.walkers['pushes'][0] += 1"))
        page.get_by_role("button", name="Try again").click()
        expect(page.locator("#rerun .verdict")).to_contain_text("doesn't show what happened in the game")
        expect(page.locator("#rerun .note")).to_contain_text(["The hash differs", "on disk have changed"])
    finally:
        mod.write_text(MOD)


def test_a_dialog_from_before_a_rewind_reruns_no_other_tick_of_that_number(processes, open_page):
    server = processes.serve(*WALKERS, "--save", "rewound.save")
    page = open_page(server)
    server.wait_for(lambda: server.status()["tick"] > 20, "some ticks")
    expect(page.locator("#spikes > li").first).to_be_visible()
    rerun(page, 5, 300)
    assert processes.run("admin", server.url, "rewind", "10").returncode == 0
    page.locator("#rerun").get_by_label("Admin token").fill(token_of(processes))
    page.keyboard.press("Enter")
    expect(page.locator("#rerun .bad")).to_contain_text("was rewound or restarted since that tick was listed")
