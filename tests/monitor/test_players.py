"""Real processes in trouble, as /status, `admin status`, /metrics and the page's Players card show them."""

import json
import re

import pytest
from playwright.sync_api import expect
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.support.browsers import PHONE
from tests.support.processes import Processes, wait_until
from tests.support.troubles import TroubledGame

pytestmark = pytest.mark.slow

SLOW_CAUSE = r"their machine: \d+ ms a tick, mostly in rounds \(mod inspections\)"


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    with Processes(tmp_path_factory.mktemp("troubles")) as processes, TroubledGame(processes) as game:
        yield processes, game


@pytest.fixture
def game(host):
    yield host[1]
    host[1].set()


def reach(game, *names):
    game.set(*names)
    wait_until(lambda: game.shows(*names), f"{names or 'no trouble'} to be named")


def test_each_trouble_is_named_alone_and_then_clears(game):
    for name in "slow", "far", "frozen", "server":
        reach(game, name)
    reach(game)
    assert not any(client["cause"] for client in game.clients().values())


def test_all_troubles_at_once_are_named_everywhere(host, game, open_page):
    page = open_page(game.server)
    rows = page.locator("#players li")
    game.set("slow", "far", "server")
    wait_until(lambda: game.shows("slow", "far", "server"), "three troubles to be named")
    # Last, since a frozen client is disconnected before long.
    reach(game, "slow", "far", "server", "frozen")
    clients, metrics = game.clients(), game.server.get("/metrics")
    expect(rows).to_have_text(
        [
            re.compile(f"^slow.*{SLOW_CAUSE}$"),
            re.compile(r"^far.*their link: \d+ ms round trip$"),
            re.compile(r"^frozen.*silent for \d+ s$"),
            re.compile(r"^fine.* ms$"),
        ]
    )
    game.set("slow")
    wait_until(lambda: game.server.status()["slowing_for"] == "slow", "the game to slow down for it")

    assert (clients["slow"]["slowest_system"], clients["slow"]["slowest_mod"]) == ("rounds", "inspections")
    assert clients["slow"]["tick_ms"] >= 40 and clients["slow"]["link_ms"] < 250 < clients["far"]["link_ms"]
    assert clients["frozen"]["tick_ms"] is None
    for name, trouble in ("slow", "machine"), ("far", "link"), ("frozen", "silent"):
        assert f'tickwright_client_trouble{{name="{name}",role="player",trouble="{trouble}"}} 1' in metrics
    assert 'slowest_system_seconds{mod="inspections",name="slow",role="player",system="rounds"} 0.0' in metrics
    printed = host[0].run("admin", game.server.url, "status").stdout
    assert re.search(rf"slow +player .* ms a tick\n +{SLOW_CAUSE}\n", printed)
    reach(game)
    expect(rows.locator(".name")).to_have_text(["frozen", "far", "slow", "fine"])


def test_a_selected_players_ticks_show_beside_the_servers(host, game, open_page):
    watcher = host[0].start("bot", game.server.url, *game.rules, "--name", "<b>+ & x", "--spectate")
    page, phone = open_page(game.server), open_page(game.server, viewport=PHONE)
    expect(page.locator("#players-card h2")).to_contain_text("Players 4 and 1 watching")
    game.set("slow")
    page.locator("#players button", has_text="slow").click()
    phone.locator("#players button", has_text="<b>").click()
    rounds = page.locator("#player-parts tr", has_text="rounds").locator("td")
    expect(rounds).to_have_text(
        ["rounds", re.compile(r"^[2-9]\d\.\d ms"), re.compile("µs"), re.compile("ms"), re.compile("s")]
    )
    expect(page.locator("#player-cause")).to_have_text(re.compile(SLOW_CAUSE))

    phone.reload()
    expect(phone.locator("#player-name")).to_have_text("<b>+ & x")
    expect(phone.locator("#player-parts")).to_contain_text("walk")
    for box in "#players-card .scrolls", "#player", "html":
        assert phone.locator(box).evaluate("(box) => box.scrollWidth <= box.clientWidth"), box
    watcher.stop()
    expect(phone.locator("#player-problem")).to_have_text("Nobody of this name is connected.")
    expect(phone.locator("#player-ticks")).to_be_hidden()

    assert page.url.endswith("#player=slow")
    page.locator("#player-close").click()
    expect(page.locator("#player")).to_be_hidden()
    assert "player" not in page.url


def test_a_player_who_is_far_behind_shows_ticks_from_before_the_page_was_opened(game, open_page):
    game.set("slow", slow_seconds=0.05)
    wait_until(lambda: game.clients()["slow"]["lag_ticks"] > 150, "it to fall behind")
    page = open_page(game.server, "/#player=slow")
    expect(page.locator("#player-server-title")).to_contain_text("before this page was opened")
    expect(page.locator("#player-parts tr", has_text="rounds")).to_have_text(
        re.compile(r"^rounds[\d.]+ ms\u2013[\d.]+ ms\u2013$")
    )
    game.set()
    expect(page.locator("#player-server-title")).to_have_text("The same ticks on the server")


@pytest.mark.parametrize("request_text", ["[", '{"name": 5}', json.dumps({"name": "x" * 501})], ids=range(3))
def test_a_request_that_is_no_selection_ends_only_that_socket(game, request_text):
    with connect(f"ws://127.0.0.1:{game.server.monitor_port}/players", proxy=None) as socket:
        assert json.loads(socket.recv(60))["players"] == 4
        socket.send(request_text)
        with pytest.raises(ConnectionClosed):
            for _ in range(20):
                socket.recv(60)
    assert "Traceback" not in game.server.stderr
