"""Chromium, Firefox and a native client in one game, each playing as its user would, through faults."""

import asyncio
import contextlib
import itertools
import random
import threading
import time
from pathlib import Path
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from examples.rts.rules import SIZE, Rts
from examples.snakes import Snakes
from tests.support.browser_python import BrowserPython
from tests.support.browsers import PHONE, Visitor, wait_joined
from tests.support.processes import PATIENCE_S, ROOT, WITH_SITE, wait_until
from tests.support.recording import record
from tests.support.relay import Relay
from tickwright import Client, with_mods
from tickwright.browser.engine import DEFAULT_PAGE
from tickwright.colony import DAY_TICKS, Colony
from tickwright_client.bot.drill import corrupt_next_tick
from tickwright_colony.seasons import YEAR_TICKS
from tickwright_colony.settings import ColonySettings
from tickwright_colony_client.bot.planner import Planner
from tickwright_simulation.warmup import warm_up_blocking

# A first run compiles the kernels twice: natively, and for the browser.
pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

DRILL = Path(__file__).with_name("drill.py")
COLONY_MODS = (ROOT / "examples/mods/cellars", ROOT / "examples/mods/inspections", DRILL)
NAMES = ("Ann", "<i>Bo</i>")
MARKUP = "<img src=x onerror=alert(1)>"
TICKS_AFTER_A_FAULT = 20
SMALL_LAPTOP = {"width": 800, "height": 500}
EVERYONE = range(3)
POLL_SECONDS = 0.1
"""Each look hashes a whole world."""


def mod_flags(mods):
    return [word for mod in mods for word in ("--mod", mod)]


class NativePlayer:
    """A client on a thread, since Playwright has this one's event loop."""

    def __init__(self, rules, url):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._client = self.call(lambda _: Client(rules, url, name="Native"))
        self.call(Client.start)

    def call(self, function):
        """Give the client to a function between two of its frames, and wait for the result."""

        async def run():
            result = function(getattr(self, "_client", None))
            return await result if asyncio.isfuture(result) or asyncio.iscoroutine(result) else result

        return asyncio.run_coroutine_threadsafe(run(), self._loop).result(2 * PATIENCE_S)

    def send(self, **command):
        assert self.call(lambda client: client.send(command)) is None

    def table(self, name, column):
        return self.call(lambda client: list(client.simulation.state[name][column]))

    def close(self):
        self.call(Client.stop)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


class Party:
    """The native player is player 1, and `pages` are players 2 and 3. All of them connect through a relay."""

    def __init__(self, stack, processes, visitors, rules, mods, *flags):
        # So that on a busy machine the game waits for the browsers.
        flags = (*flags, "--set", "slow_down_floor=0.1")
        self._serve = lambda ports=None: processes.serve(*flags, *mod_flags(mods), ports=ports, env=WITH_SITE)
        self._processes = processes
        self.server = self._serve()
        self.server.wait_for_browsers()
        self._relay = stack.enter_context(Relay(self.server.port))
        self.native = NativePlayer(with_mods(rules, *mods), f"ws://127.0.0.1:{self._relay.port}")
        stack.callback(self.native.close)
        self.pages = []
        for visitor, name in zip(visitors, NAMES, strict=True):
            self.pages.append(visitor.open(f"http://127.0.0.1:{self._relay.port}/?name={quote(name)}"))
            wait_joined(self.pages[-1])

    def go_through_faults(self, play):
        """`play` is called with each page, and a number that is new each time, after every fault."""

        def restart():
            self.server.kill()
            self.server = self._serve(self.server.ports)

        def corrupt():
            self.native.send(type="drill")
            self.native.call(lambda client: corrupt_next_tick(client.simulation))

        numbers = itertools.count()
        for fault, counter in ((corrupt, "desyncs"), (self._relay.cut, "reconnects"), (restart, "reconnects")):
            counts = [self._state_of(who)[counter] for who in EVERYONE]
            fault()
            for who in EVERYONE:
                self._wait_beyond(who, counter, counts[who])
            for who, ticks in enumerate([self._state_of(who)["verifiedTicks"] for who in EVERYONE]):
                self._wait_beyond(who, "verifiedTicks", ticks + TICKS_AFTER_A_FAULT)
            for who, page in enumerate(self.pages, 1):
                accepted = self._state_of(who)["commandsAccepted"]
                play(page, next(numbers))
                self._wait_beyond(who, "commandsAccepted", accepted)

        self.admin("pause")
        status = self.server.status()
        for who in EVERYONE:
            self._wait_beyond(who, "tick", status["tick"] - 1)
            # A replica compares every tick's hash, so a second desync would be a real disagreement.
            assert [self._state_of(who)[key] for key in ("hash", "desyncs")] == [status["hash"], 1]
        assert [page.evaluate("game.player") for page in self.pages] == [2, 3]
        for page in self.pages:
            expect(page.get_by_text("Paused: ")).to_be_visible()

    def admin(self, action):
        assert self._processes.run("admin", self.server.url, action).returncode == 0

    def check_text_stays_text(self, *, has_chat):
        if has_chat:
            self.pages[1].get_by_label("Message").fill(MARKUP)
            self.pages[1].keyboard.press("Enter")
            expect(self.pages[0].get_by_role("log")).to_contain_text(NAMES[1] + MARKUP)
        expect(self.pages[0].get_by_role("listitem").filter(has_text=NAMES[1])).to_be_visible()
        assert [page.locator("i, img").count() for page in self.pages] == [0, 0]

    def _wait_beyond(self, who, key, value):
        def is_beyond():
            time.sleep(POLL_SECONDS)
            state = self._state_of(who)
            assert state["phase"] != "ended", self.server.stderr
            return state["phase"] == "live" and state[key] > value

        wait_until(is_beyond, f"player {who + 1} to be live, with {key} over {value}", 2 * PATIENCE_S)

    def _state_of(self, who):
        if who:
            return self.pages[who - 1].evaluate("async () => ({ ...await game.inspect(), phase: game.phase })")
        return self.native.call(
            lambda client: {
                **{key: getattr(client.counters, key) for key in ("desyncs", "reconnects")},
                "verifiedTicks": client.counters.verified_ticks,
                "tick": client.simulation.state.tick,
                "hash": client.simulation.hash(),
                "phase": client.phase.value,
            }
        )


@contextlib.contextmanager
def party(browsers, processes, rules, mods, *flags):
    """Chromium is a phone."""
    with contextlib.ExitStack() as stack:
        visitors = [Visitor(browsers[0], viewport=PHONE, has_touch=True), Visitor(browsers[1], viewport=SMALL_LAPTOP)]
        yield Party(stack, processes, list(map(stack.enter_context, visitors)), rules, mods, *flags)


def drag(page, *points):
    """Between places on the canvas, each given as shares of its size."""
    box = page.locator("canvas").bounding_box()
    for index, (x, y) in enumerate(points):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])
        if index == 0:
            page.mouse.down()
    page.mouse.up()


def test_snakes(browsers, processes):
    with party(browsers, processes, Snakes, [DRILL], "--simulation", "examples.snakes_game:game") as game:
        phone, laptop = game.pages

        def expect_headings(*headings):
            def now():
                return list(zip(*(game.native.table("snakes", column) for column in ("dx", "dy")), strict=True))

            wait_until(lambda: now()[1:] == list(headings), f"the headings {headings}")

        expect(phone.get_by_text("Steer to start.")).to_be_visible()
        game.native.send(type="steer", heading="north")
        phone.get_by_label("East").tap()
        laptop.keyboard.press("ArrowUp")
        expect_headings((1, 0), (0, -1))
        drag(phone, (0.5, 0.2), (0.5, 0.6))
        laptop.keyboard.press("a")
        expect_headings((0, 1), (-1, 0))
        game.check_text_stays_text(has_chat=False)
        game.go_through_faults(lambda page, number: page.keyboard.press("dwwddw"[number]))


def test_the_rts(browsers, processes):
    flags = ("--simulation", "examples.rts.game:game", "--set", "army=40", "--set", "army_limit=40")
    with party(browsers, processes, Rts, [DRILL], *flags) as game:
        (phone, laptop), native = game.pages, game.native
        game.check_text_stays_text(has_chat=True)
        laptop.get_by_role("button", name="Team 2").click()
        expect(laptop.get_by_role("button", name="Team 2")).to_have_attribute("aria-pressed", "true")
        native.send(type="ready", team=1)
        phone.get_by_role("button", name="I'm ready").tap()
        laptop.get_by_role("button", name="I'm ready").click()
        for page in game.pages:
            expect(page.get_by_role("button", name="None selected")).to_be_visible()
        assert native.table("seats", "team")[:3] == [1, 2, 2]

        drag(laptop, (0.7, 0.01), (0.99, 0.3))
        expect(laptop.get_by_role("button", name="Deselect 40")).to_be_visible()
        laptop.keyboard.press("Escape")
        expect(laptop.get_by_role("button", name="None selected")).to_be_visible()
        for key in ("ArrowRight", "ArrowUp", "Enter", "3"):
            laptop.keyboard.press(key)
        tile = phone.locator("canvas").bounding_box()["width"] / SIZE
        phone.locator("canvas").tap(position={"x": 13.5 * tile, "y": 2.5 * tile})
        expect(phone.get_by_role("alert")).to_have_text("That is a wall.")
        phone.locator("canvas").tap(position={"x": 23.5 * tile, "y": 25.5 * tile})
        native.send(type="march", x=24, y=24)
        rallies = [24 * SIZE + 24, 25 * SIZE + 23, 23 * SIZE + 25]
        wait_until(lambda: native.table("seats", "rally")[:3] == rallies, "the marches")
        wait_until(lambda: native.table("seats", "training")[2] == 3, "catapults")
        laptop.evaluate("() => { game.on('event', ({ type }) => (window.heard = type)); }")
        laptop.wait_for_function("window.heard === 'Fell'")

        kinds = ("archer", "spearman")
        game.go_through_faults(lambda page, number: page.get_by_role("button", name=kinds[number // 2 % 2]).click())
        game.admin("resume")
        native.call(Client.stop)
        for page in game.pages:
            expect(page.get_by_text(f"{NAMES[0]} and {NAMES[1]} won.")).to_be_visible()
        laptop.get_by_role("button", name="Team 3").click()
        expect(laptop.get_by_role("button", name="Team 3")).to_have_attribute("aria-pressed", "true")
        for page in game.pages:
            page.get_by_role("button", name="Rematch").click()
        expect(phone.get_by_role("progressbar", name="keep")).to_have_count(2)


def test_a_modded_colony_on_the_default_page(browsers, processes):
    with party(browsers, processes, Colony, COLONY_MODS, "--colonists", "60", "--page", DEFAULT_PAGE) as game:
        game.check_text_stays_text(has_chat=True)
        colours = """(canvas) => new Set(
            new Uint32Array(canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.buffer),
        ).size"""
        for page in game.pages:
            wait_until(lambda page=page: page.locator("canvas").evaluate(colours) > 4, "the picture")
            page.get_by_text("cellar_reserve").click()

        def set_reserve(page, number):
            # In Firefox, Playwright's `fill` adds to what a number field holds.
            page.get_by_label("days").press("ControlOrMeta+a")
            page.keyboard.type(str(10 + number))
            page.keyboard.press("Enter")

        game.native.send(type="cellar_reserve", days=9)
        game.go_through_faults(set_reserve)
        assert game.native.table("cellars", "reserve_days") == [15]


def test_a_recorded_colony_gives_the_native_hashes(visitors, processes, request):
    """The mods are those above, so that their kernels are built once."""
    ticks = YEAR_TICKS if request.config.getoption("--year") else DAY_TICKS
    server = processes.serve(*mod_flags(COLONY_MODS), "--page", DEFAULT_PAGE, "--speed", "0", env=WITH_SITE)
    colony = with_mods(lambda: Colony(ColonySettings(seed=1, colonists=354)), *COLONY_MODS)()
    warm_up_blocking(colony)
    colony.new_world()
    recording = record(colony, Planner(colony, random.Random(1)), ticks)
    runtime_url = server.wait_for_browsers()
    for visitor in visitors:
        python = BrowserPython(visitor, runtime_url)
        python.load_recording(server.link, recording)
        end = python.run(ticks)
        assert (end["tick"], end["hash"]) == (ticks, colony.hash())
