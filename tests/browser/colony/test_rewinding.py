"""A guest wrecks the town, and the host takes it back while the others stay in the game."""

import os
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.browser.colony.conftest import WORLD
from tests.browser.colony.driving import WindowThread, wait_playing
from tests.support.browsers import PHONE, Visitor
from tests.support.processes import WITH_SITE, Processes, wait_until
from tickwright_colony import Colony

pytestmark = pytest.mark.slow

WRECK = """
import asyncio, sys
from tickwright import Client
from tickwright_colony import Colony

async def wreck():
    async with Client(Colony, sys.argv[1], name="Guest") as guest:
        buildings = guest.simulation.view.buildings()
        for x, y in zip(buildings.x.tolist(), buildings.y.tolist()):
            await guest.send({"type": "demolish", "x": x, "y": y})
        # The others learn a name from the status, which goes to everybody once a second.
        status = guest.status
        while guest.status is status:
            await asyncio.sleep(0.05)

asyncio.run(wreck())
"""


def house_count(page):
    house = [kind.name for kind in Colony().kinds.entries].index("house")
    count = "({ kind, status }) => kind.filter((each, row) => each === house && status[row]).length"
    return page.evaluate(f"(house) => game.read('buildings', ['kind', 'status']).then({count})", house)


def test_the_host_finds_the_order_bans_the_guest_and_rewinds_while_everyone_stays(chromium, tmp_path, monkeypatch):
    pytest.importorskip("pygame")
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    world = {f"TICKWRIGHT_{name.upper()}": str(value) for name, value in (WORLD | {"colonists": 30}).items()}
    with Processes(tmp_path) as processes, Visitor(chromium, viewport=PHONE) as visitor:
        server = processes.serve("--save", "town.save", env=WITH_SITE | world)
        wait_playing(page := visitor.open(f"{server.link}?name=Ann"))

        def admin(*words):
            done = processes.run("admin", server.url, *words)
            assert done.returncode == 0, done.stderr
            return done.stdout

        def wait_for_agreement():
            status = server.status()
            wait_until(lambda: page.evaluate("game.inspect()")["hash"] == status["hash"], "the page to agree")
            window.until(lambda player: player.client.simulation.hash() == status["hash"], "the window to agree")
            return status

        def wreck():
            guests_install = os.environ | {"XDG_STATE_HOME": str(tmp_path / "guest")}
            command = [sys.executable, "-c", WRECK, server.url]
            return subprocess.run(command, env=guests_install, capture_output=True, text=True, check=False)

        with WindowThread(server.url, "Cy") as window:
            standing = house_count(page)
            # With the focus, the feed keeps its lines however long the guest takes.
            page.get_by_role("textbox", name="Chat").focus()
            assert wreck().returncode == 0
            expect(page.locator("#news")).to_contain_text("Guest demolished")
            wait_until(lambda: house_count(page) < standing, "the ruins")
            page.get_by_role("textbox", name="Chat").blur()

            orders = processes.run("history", "town.save", "--player", "Guest", "--json").json_lines()
            assert orders[0]["command"]["type"] == "demolish"
            admin("ban", "Guest")
            assert f"took back {len(orders)} commands" in admin("rewind", "before", orders[0]["id"])
            expect(page.locator("#news")).to_contain_text("The game was rewound")
            # The notice is longer than a phone's feed, and is read from its start.
            assert page.locator("#news > *").last.bounding_box()["y"] >= page.locator("#news").bounding_box()["y"]
            status = wait_for_agreement()
            assert (status["tick"], status["paused"], house_count(page)) == (orders[0]["tick"], True, standing)
            page.get_by_role("textbox", name="Chat").focus()
            expect(page.locator("#news")).to_contain_text("The game was rewound")
            expect(page.locator("#news")).not_to_contain_text("Guest demolished")
            expect(page.locator("#banner")).to_contain_text("any player can resume it")
            page.screenshot(path=tmp_path / "rewound.png")

            admin("resume")
            wait_until(lambda: page.evaluate("game.inspect()")["tick"] > status["tick"] + 100, "the game to go on")
            admin("pause")
            status = wait_for_agreement()
            seen = page.evaluate("game.inspect()")
            counters = window.do(lambda player: player.client.counters)
            assert (seen["desyncs"], seen["reconnects"], counters.desyncs, counters.reconnects) == (0, 0, 0, 0)

        assert server.stop() == 0
        server = processes.serve("--save", "town.save", ports=server.ports)
        assert server.status()["hash"] == status["hash"]
        assert "Guest is banned" in wreck().stderr
        [replayed] = processes.run("replay", "town.save", "--verify", "--json").json_lines()
        assert (replayed["problems"], replayed["verified_ticks"]) == ([], status["tick"])
