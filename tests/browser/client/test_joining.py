"""The join form, identities, refusals and restarts."""

from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.support.browsers import PHONE, Visitor, asleep, overlay, wait_joined
from tests.support.processes import wait_until
from tests.support.relay import Relay

pytestmark = pytest.mark.slow

PASSWORD = "sésame & 100%+"
MARKUP = "<img src=x>"
NEWER_ENGINE = """
from tickwright.browser import engine
engine._PATTERNS["tickwright_transport"] += ("websocket/__init__.py",)
"""

chromium_only = pytest.mark.parametrize("browser", ["chromium"], indirect=True)


def submit(page, name=None, password=None, button="Play"):
    for field, text in ("player", name), ("password", password):
        if text is not None:
            overlay(page, f"input[name={field}]").fill(text)
    overlay(page, "form").get_by_text(button, exact=True).click()


def identity(page):
    wait_joined(page)
    return page.evaluate("[game.name, game.player]")


def test_the_form_explains_each_refusal_and_two_tabs_are_two_lasting_players(browser, host):
    server = host.serve(env={"TICKWRIGHT_MAX_PLAYERS": "2", "TICKWRIGHT_PASSWORD": PASSWORD})
    with Relay(server.port) as relay, Visitor(browser, viewport=PHONE) as visitor:
        link = f"http://127.0.0.1:{relay.port}/"
        first = visitor.open(link)
        submit(first, MARKUP, "a guess")
        expect(overlay(first, ".problem")).to_have_text("The password is wrong.")
        submit(first, password=PASSWORD)
        assert identity(first) == [MARKUP, 1]
        assert first.evaluate("game.send({ type: 'add', amount: 1 })") is None

        second = visitor.open(f"{link}?name={quote('x' * 33)}#password={quote(PASSWORD)}")
        expect(overlay(second, ".problem")).to_have_text("A name must be 1 to 32 printable characters.")
        assert "password" not in second.evaluate("location.href")
        submit(second, MARKUP, button="Watch")
        expect(overlay(second, ".problem")).to_have_text(f"The name {MARKUP} is taken.")
        submit(second, "Bob")
        assert identity(second) == ["Bob", 2]

        # A reload asks nothing, and the player's next command isn't taken for a repeat of its first.
        first.reload()
        assert identity(first) == [MARKUP, 1]
        assert first.evaluate("game.send({ type: 'add', amount: 1 }).then(coins)") == 2

        # A new tab has the identities, but not the password.
        third = visitor.open(f"{link}?name=Cy")
        submit(third, password=PASSWORD)
        expect(overlay(third, ".problem")).to_have_text("The game is full, at 2 players.")
        submit(third, "bob")
        assert identity(third) == ["bob", 2]
        expect(overlay(second, ".notice")).to_contain_text("The same player has connected again from elsewhere.")
        assert second.evaluate("[game.phase, game.error.code]") == ["ended", "replaced"]

        seen = "\n".join(
            [*relay.requests, server.stderr, *visitor.console, first.evaluate("JSON.stringify(localStorage)")]
        )
        assert "same &" not in seen
        assert quote("same &") not in seen


def test_an_open_page_follows_restarts_with_the_same_rules_changed_rules_and_a_new_world(visitor, host):
    server = host.serve("--save", "first.save")
    page = visitor.open(f"{server.link}?name=Ann")
    wait_joined(page)
    page.evaluate(
        "() => { game.watch('pot'); game.on('frame', (frame) => (window.drawn = frame.tables.pot.coins[0])); }"
    )
    add = "game.send({ type: 'add', amount: 1 }).then((refusal) => refusal ?? coins())"
    assert page.evaluate(add) == 1

    server.stop()
    expect(overlay(page, ".notice")).to_contain_text("Reconnecting")
    page.evaluate(f"() => {{ window.adding = {add}; }}")
    server = host.serve("--save", "first.save", ports=server.ports)
    assert page.evaluate("adding") == 2

    server.stop()
    host.rules.write_text(host.rules.read_text().replace("COIN_VALUE = 1", "COIN_VALUE = 100"))
    server = host.serve("--save", "first.save", ports=server.ports)
    page.wait_for_function("heard.rules.length === 1")
    assert page.evaluate(add) == 102
    page.wait_for_function("drawn === 102")
    assert page.evaluate("[game.player, heard.phase.includes('updating')]") == [1, True]

    server.stop()
    server = host.serve("--save", "second.save", ports=server.ports)
    page.wait_for_function("heard.rules.length === 2")
    assert page.evaluate(add) == 100
    assert page.evaluate("game.inspect()")["desyncs"] == server.status()["desyncs"] == 0
    assert page.evaluate("game.players") == [{"player": 1, "name": "Ann", "online": True}]
    expect(overlay(page, ".notice")).to_be_hidden()


@chromium_only
def test_a_page_that_is_sent_away_for_sleeping_comes_back_and_a_kicked_one_does_not(visitor, host):
    # As after three earlier sleeps.
    (host.processes.folder / "sitecustomize.py").write_text(
        "from tickwright_server.clients import limits\nlimits.MAX_FRESH_SNAPSHOTS, limits.MAX_LAG_FRAMES = 0, 180\n"
    )
    server = host.serve(env={"PYTHONPATH": str(host.processes.folder)})
    page = visitor.open(f"{server.link}?name=Ann")
    wait_joined(page)
    assert page.evaluate("game.send({ type: 'burden', milliseconds: 5 })") is None
    with asleep():
        tick = server.status()["tick"]
        wait_until(lambda: server.status()["tick"] > tick + 300, "the game to go on")
    server.wait_for_output("can't keep up")
    wait_until(lambda: server.stderr.count("Ann joined") > 1, "the page to join again")
    page.wait_for_function("game.phase === 'live'")
    assert page.evaluate("game.send({ type: 'add', amount: 1 }).then(() => game.player)") == 1

    assert host.processes.run("admin", server.url, "kick", "Ann").returncode == 0
    expect(overlay(page, ".notice button")).to_be_visible()
    assert page.evaluate("[game.phase, game.error.code]") == ["ended", "ended"]


@chromium_only
def test_a_page_with_its_own_form_gets_errors_and_a_link_can_spectate(visitor, host):
    server = host.serve(env={"TICKWRIGHT_PASSWORD": PASSWORD})
    page = visitor.open(f"{server.link}?manual&name=Ann&spectate=1")
    attempt = "password => join({ overlay: false, password }).then((game) => [game.name, game.player], (e) => e.code)"
    assert page.evaluate(attempt, "") == "password-needed"
    assert page.evaluate(attempt, "a guess") == "wrong-password"
    assert page.evaluate(attempt, PASSWORD) == ["Ann", 0]
    assert page.locator("tickwright-overlay").count() == 0
    assert [client["role"] for client in server.status()["clients"]] == ["spectator"]


@chromium_only
def test_what_keeps_a_browser_from_playing_is_said_in_a_sentence(visitor, host):
    server = host.serve()
    link = f"{server.link}?name=Ann"
    # A browser that lacks one of WebAssembly's newer features finds the module invalid.
    visitor.context.route("**/pyodide.asm.wasm", lambda route: route.fulfill(body=b"\0asm\x09\0\0\0"))
    expect(overlay(visitor.open(link), ".problem")).to_contain_text("This browser is too old")
    visitor.context.unroute_all()

    # The server's own refusal, as a page under a name that it doesn't accept would get one.
    foreign = {"Origin": "http://elsewhere.example"}
    visitor.context.route("**/rules.json", lambda route: route.fulfill(response=route.fetch(headers=foreign)))
    expect(overlay(visitor.open(link), ".problem")).to_contain_text("allowed_origins doesn't list it")
    visitor.context.unroute_all()

    server.stop()
    host.rules.write_text(f"import aiohttp\n{host.rules.read_text()}")
    server = host.serve(ports=server.ports)
    page = visitor.open(link)
    expect(overlay(page, ".problem")).to_contain_text("a browser has no module 'aiohttp'")
    assert page.evaluate("failure") == "rules-failed"

    visitor.context.add_init_script("delete globalThis.WebAssembly")
    page.reload()
    expect(overlay(page, ".problem")).to_contain_text("This browser is too old")


@chromium_only
def test_a_page_reloads_for_a_newer_engine_and_says_when_the_server_has_no_runtime(visitor, host):
    server = host.serve()
    page = visitor.open(f"{server.link}?name=Ann")
    wait_joined(page)
    page.evaluate("window.isOld = true")
    server.stop()
    (host.processes.folder / "sitecustomize.py").write_text(NEWER_ENGINE)
    server = host.serve(ports=server.ports, env={"PYTHONPATH": str(host.processes.folder)})
    page.wait_for_function("window.game && !window.isOld")
    assert identity(page) == ["Ann", 1]

    server.stop()
    # The server can't make a folder inside a file, so it fetches nothing.
    host.serve(ports=server.ports, env={"TICKWRIGHT_RUNTIME_FOLDER": str(host.rules / "runtime")})
    page.reload()
    expect(overlay(page, ".problem")).to_contain_text("runtime")
    assert page.evaluate("failure") == "runtime-failed"
