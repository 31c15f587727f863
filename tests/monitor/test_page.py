"""The page's verdict, cards and slow ticks, and the overlay, in a real browser on real servers.

How soon the verdict follows a change is tested on the fake clock, in tests/server/test_lag.py.
"""

import re

import psutil
import pytest
from playwright.sync_api import expect

from tests.monitor.moody import MOODY, Mood
from tests.monitor.pages import frozen
from tests.support.browsers import PHONE
from tests.support.processes import WALKERS, wait_until

GREYED = "grayscale(1)"
NO_FIGURE = "\N{EN DASH}"
# A page's timers fire in order, so a busy machine can't change the answer.
LINK_AFTER_THREE_SILENT_SECONDS = """() => new Promise((resolve) => {
    let timer;
    const wait = () => {
        clearTimeout(timer);
        timer = setTimeout(() => resolve(document.getElementById("link").textContent), 3000);
    };
    new MutationObserver(wait).observe(document.getElementById("clock"), { childList: true });
    wait();
})"""


def admin(processes, server, *words):
    run = processes.run("admin", server.url, *words)
    assert run.returncode == 0, run.stderr
    return run.stdout


def reading(overlay, key):
    return overlay.locator(f"li[data-key='{key}'] b")


@pytest.mark.slow
def test_a_slow_and_a_frozen_player_are_each_named_everywhere_until_they_leave(processes, open_page, tmp_path):
    server, mood = processes.serve(*MOODY), Mood(tmp_path / "mood")
    fay = processes.start("bot", server.url, *MOODY, "--name", "Fay")
    sam = processes.start("bot", server.url, *MOODY, "--name", "Sam", env=mood.env)
    page = open_page(server)
    verdict = page.locator("#verdict")
    wait_until(lambda: [client["joining"] for client in server.status()["clients"]] == [False] * 2, "both to join")
    mood.set(tick_ms=22)
    expect(verdict).to_contain_text(
        re.compile(r"slowed to \d+ ticks a second for Sam\. Sam lags because of their mach")
    )
    with frozen(fay):
        expect(verdict).to_contain_text(
            re.compile(r"for Sam\..* Fay has been silent for \d+ s, and is [\d,]+ ticks beh")
        )
        expect(verdict).to_have_class("felt")
        expect(page.locator("#rate")).to_have_class("bad")
        assert "Fay has been silent" in server.status()["verdict"]
        assert "Fay has been silent" in admin(processes, server, "status")
        server.wait_for_output("Lag: Fay has been silent")
    admin(processes, server, "pause")
    sam.stop()
    fay.stop()
    expect(verdict).to_have_text(re.compile(r"^Paused: [^.]* paused it\. (?!.*(Sam|Fay|slowed))"))
    expect(page.locator("#rate")).to_have_text("paused")
    server.wait_for_output("Lag ended: Sam's trouble")


@pytest.mark.slow
def test_the_cards_agree_with_the_verdict_as_load_and_the_speed_factor_come_and_go(processes, open_page, tmp_path):
    mood = Mood(tmp_path / "mood")
    page = open_page(processes.serve(*MOODY, "--speed", 4, env=mood.env))
    verdict = page.locator("#verdict")
    page.evaluate("""() => {
        const [verdict, rate] = ["verdict", "rate"].map((id) => document.getElementById(id));
        window.seen = [];
        const note = () => seen.push([verdict.textContent, rate.textContent, rate.className]);
        new MutationObserver(note).observe(document.body, { subtree: true, childList: true });
    }""")
    mood.set(tick_ms=2)
    expect(verdict).to_contain_text(re.compile(r"Steady load: 900 ticks a second need \d{3}% .* in brood"))
    expect(page.locator("#rate")).to_have_class("bad")
    expect(page.locator("#systems-legend li", has_text="brood")).to_contain_text(" ms")
    mood.set()
    expect(verdict).to_contain_text("No lag: 900 ticks a second")
    mood.set(speed_factor=2)
    expect(verdict).to_contain_text("The target is doubled just now")
    expect(page.locator("#target-rate")).to_have_text("of 1,800, \N{MULTIPLICATION SIGN}2 by the rules")
    for text, rate, rate_class in page.evaluate("seen"):
        assert (rate_class == "bad") == (f"The game runs at {rate} ticks" in text), (text, rate)


@pytest.mark.slow
def test_a_stopped_server_is_shown_as_stale_on_the_page_in_every_panel_and_on_the_overlay(processes, open_page):
    server = processes.serve(*WALKERS)
    page = open_page(server, token=processes.admin_token_file)
    # An overlay that is updated seldom must notice just as soon.
    overlays = [open_page(server, f"/overlay?interval={seconds}") for seconds in (0.5, 60)]
    expect(reading(overlays[0], "ticks")).to_contain_text("/s")
    expect(overlays[1].locator("#state")).to_have_text("")
    with frozen(server):
        assert page.evaluate(LINK_AFTER_THREE_SILENT_SECONDS) == "stale"
        expect(page.locator("#verdict")).to_have_text(re.compile("^The server has gone silent.* below is from"))
        panels = page.locator("main > :not(#verdict)").all()
        assert len(panels) >= 3
        for panel in panels:
            expect(panel).to_have_css("filter", GREYED)
        for overlay in overlays:
            expect(overlay.locator("#state")).to_have_text("stale")
            expect(overlay.locator("#figures")).to_have_css("filter", GREYED)
    expect(page.locator("#link")).to_have_text("live")
    expect(page.locator("#verdict")).to_contain_text(re.compile(r"(held the game for|took) (\d{4} ms|\d+ s)"))
    expect(overlays[0].locator("#state")).to_have_text("")


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="needs to limit the file size of another process")
def test_a_save_that_cannot_be_written_is_the_verdict(processes, open_page):
    server = processes.serve(*WALKERS, "--save", "game.save")
    verdict, process = open_page(server).locator("#verdict"), psutil.Process(server.popen.pid)
    unlimited = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (4000, unlimited[1]))
    expect(verdict).to_have_text(re.compile(r"^Paused, because the save can't be written \(.*disk is full"))
    expect(verdict).to_have_class("felt")
    process.rlimit(psutil.RLIMIT_FSIZE, unlimited)
    expect(verdict).to_contain_text("No lag")


@pytest.mark.slow
def test_the_overlay_keeps_gauges_in_a_pause_and_shows_no_figure_for_a_misspelt_key(processes, open_page):
    server, route = processes.serve(*MOODY), "/overlay?keys=population,steps,stepz,time.wlak,tickDuration"
    early = open_page(server, route)
    expect(reading(early, "steps")).to_have_text(re.compile(r"^[1-9]\d*/s$"))
    admin(processes, server, "pause")
    expect(reading(early, "steps")).to_have_text("0/s")
    for overlay in early, open_page(server, route):
        expect(overlay.locator("#state")).to_have_text("paused")
        expect(reading(overlay, "population")).to_have_text("354")
        expect(reading(overlay, "stepz")).to_have_text("key not seen")
        expect(reading(overlay, "time.wlak")).to_have_text("key not seen")
    expect(reading(early, "tickDuration")).to_have_text(NO_FIGURE)


@pytest.mark.slow
def test_slow_ticks_move_on_while_one_is_open_and_a_restart_leaves_nothing_behind(processes, open_page, tmp_path):
    mood = Mood(tmp_path / "mood", picture=[16, 16])
    server = processes.serve(*MOODY, env=mood.env)
    page, overlay = open_page(server), open_page(server, "/overlay?keys=time.*")
    expect(page.locator("#spikes > li")).to_have_count(10)
    expect(page.locator("#map")).to_be_visible()
    expect(reading(overlay, "time.brood")).to_be_visible()
    page.locator("#spikes summary b").last.click()
    opened = page.locator("#spikes li:has(details[open])")
    tick = opened.locator("summary > :first-child").inner_text()
    mood.set(tick_ms=300, picture=[16, 16])
    expect(page.locator("#spikes > li")).to_have_count(11)
    expect(opened).to_have_class("past")
    expect(opened).to_contain_text(tick)

    server.kill()
    expect(page.locator("#verdict")).to_contain_text("There is no connection to the server")
    processes.serve(*WALKERS, "--set", "profiler_enabled=false", "--save", "other.save", ports=server.ports)
    expect(page.locator("#verdict")).to_contain_text("profiler_enabled is off")
    expect(page.locator("#spikes > li, #systems-legend li")).to_have_count(0)
    expect(page.locator("#map")).to_be_hidden()
    for figure in ("#rate", "#tick-time", "#sent"):
        expect(page.locator(figure)).to_have_text(NO_FIGURE)
    expect(overlay.locator("#state")).to_have_text("no records")
    expect(overlay.locator("li")).to_have_count(0)


@pytest.mark.slow
def test_cards_fit_a_phone_and_a_picture_is_whole_and_sharp(processes, open_page, tmp_path):
    mood = Mood(tmp_path / "mood", picture=[12, 8])
    server = processes.serve(*MOODY, env=mood.env)
    page = open_page(server, viewport=PHONE)
    expect(page.locator("#map")).to_have_css("image-rendering", "pixelated")
    mood.set(picture=[1000, 100])
    expect(page.locator("#map")).to_have_attribute("width", "250")
    expect(page.locator("#map")).to_have_css("object-fit", "contain")
    expect(page.locator("#systems-legend li", has_text="brood")).to_be_visible()
    clipped = page.evaluate("""() => [...document.querySelectorAll("html, #verdict, .card, .figure, #spikes summary")]
        .filter((part) => part.scrollWidth > part.clientWidth + 1).map((part) => part.outerHTML.slice(0, 80))""")
    assert clipped == []
    assert page.locator("#systems-chart").bounding_box()["width"] > 300
