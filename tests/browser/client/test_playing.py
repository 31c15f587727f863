"""One page in each browser, at a plain-HTTP name under a path prefix, through all that a game can do."""

import itertools
import time

import pytest
from playwright.sync_api import expect

from tests.support.browsers import LAN_HOST, Visitor, asleep, overlay, set_hidden, wait_joined
from tests.support.processes import wait_until
from tests.support.relay import Relay

PREFIX = "/games/pot/"
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def server(shared_host):
    # With so low a floor, a replica on a busy machine still counts as one to slow down for.
    return shared_host.serve(env={"TICKWRIGHT_SLOW_DOWN_FLOOR": "0.1"})


@pytest.fixture(scope="module")
def relay(server):
    with Relay(server.port, PREFIX) as relay:
        yield relay


@pytest.fixture(scope="module")
def ann(browser):
    with Visitor(browser) as visitor:
        yield visitor


@pytest.fixture(scope="module")
def joined_page(ann, relay):
    page = ann.open(f"http://{LAN_HOST}:{relay.port}{PREFIX}?name=Ann")
    wait_joined(page)
    return page


@pytest.fixture
def page(joined_page):
    joined_page.wait_for_function("game.phase === 'live'")
    return joined_page


def send(page, kind, **fields):
    return page.evaluate("command => game.send(command)", {"type": kind, **fields})


def inspect(page):
    return page.evaluate("game.inspect()")


def assert_agrees(page, server):
    assert page.evaluate("game.control('pause')")["ok"]
    wait_until(lambda: inspect(page)["tick"] == server.status()["tick"], "the replica to reach the pause")
    assert inspect(page)["hash"] == server.status()["hash"]
    assert page.evaluate("game.control('resume')")["ok"]


def lag_ticks(page, server):
    return server.status()["tick"] - inspect(page)["tick"]


def test_it_joins_without_a_secure_context_and_under_a_prefix(page, server, relay):
    facts = page.evaluate("[isSecureContext, game.title, game.name, game.player, game.nameOf(1), game.nameOf(9)]")
    assert facts == [False, "Pot", "Ann", 1, "Ann", ""]
    assert [line for line in relay.requests if not line.startswith(f"GET {PREFIX}")] == []
    assert "seed" in page.evaluate("game.settings")
    assert_agrees(page, server)
    assert page.evaluate("game.players") == [{"player": 1, "name": "Ann", "online": True}]


def test_progress_counts_the_real_bytes_and_ends_with_the_connection(page):
    progress = page.evaluate("heard.progress")
    steps = [step for step, _ in itertools.groupby(each["step"] for each in progress)]
    assert steps[0] == "contacting"
    assert steps[-1] in ("connecting", "world")
    shares = [each["share"] for each in progress if each["step"] == "downloading"]
    assert shares[0] == 0
    assert len(set(shares)) > 5
    assert max(shares) < 1


def test_a_command_shows_once_it_is_answered_and_its_event_arrives(page):
    outcome = page.evaluate("""async () => {
        const [before, event] = [await coins(), next("event")];
        const refusal = await game.send({ type: "add", amount: 5n, note: "né 🐍", marks: Int8Array.of(-1, 2) });
        const { coins: after, note } = await game.read("pot");
        const { marks, total, ...rest } = await event;
        return [refusal, after[0] - before, note, total - before, marks.constructor.name, [...marks], rest];
    }""")
    assert outcome == [None, 5, ["né 🐍"], 5, "Int16Array", [-1, 2], {"type": "Added", "type_": "gold", "player": 1}]
    assert send(page, "add", amount=13) == "Thirteen is unlucky."


@pytest.mark.parametrize(
    ("call", "sentence"),
    [
        ("game.read('pan')", "There is no table 'pan'; the world has tickwright.players"),
        ("game.read('pot', ['coin'])", "The table 'pot' has no column 'coin'; it has coins, large"),
        ("game.send({ type: 'add', amount: NaN })", 'The value of "amount" can\'t be NaN.'),
        ("game.send({ type: 'add', note: 'x'.repeat(5000) })", "bytes"),
        ("game.read('pot', 'coins')", 'must be a list, such as ["coins"]'),
        ("(async () => game.watch('pot', 'coins'))()", 'must be a list, such as ["coins"]'),
        ("game.send(7)", "command"),
        ("game.control('explode')", "The action must be one of"),
    ],
)
def test_a_pages_mistake_is_named_and_the_game_goes_on(page, call, sentence):
    code, message = page.evaluate(f"{call}.catch((error) => [error.code, error.message])")
    assert code == "bad-request"
    assert sentence in message
    assert send(page, "add", amount=1) is None


def test_reads_that_start_together_are_of_one_tick(page):
    differences = page.evaluate("""async () => {
        const differences = new Set();
        for (let round = 0; round < 20; round++) {
            const reads = await Promise.all(Array.from({ length: 50 }, () => game.read("pot", ["ticks"])));
            differences.add(reads.at(-1).ticks[0] - reads[0].ticks[0]);
        }
        return [...differences];
    }""")
    assert differences == [0]
    large = page.evaluate("game.read('pot', ['large'], { bigint: true }).then(({ large }) => String(large[0]))")
    assert large == str(2**60 + 1)


def test_frames_carry_what_is_watched_and_smooth_it_by_id(page):
    frames = page.evaluate("""async () => {
        const stops = [game.watch("ants", ["place"]), game.watch("pot", ["coins"]), game.watch("pot", ["ticks"])];
        const frames = [];
        await new Promise((resolve) => stops.push(game.on("frame", (frame) => {
            frames.push(frame);
            if (frames.length >= 30 && frame.tick > frames[0].tick + 30 && frames.some(({ alpha }) => alpha % 1)) {
                resolve();
            }
        })));
        for (const stop of stops) stop();
        return frames.map(({ tick, alpha, tables, smooth }) => ({
            tick, alpha, counted: tables.pot.ticks[0], keptArray: tables.pot.coins === frames[0].tables.pot.coins,
            ids: [...tables.ants.id], smooth: [...smooth("ants", "place")], jumping: [...smooth("ants", "place", 0.5)],
        }));
    }""")
    times = [frame["tick"] + frame["alpha"] for frame in frames]
    assert times == sorted(times)
    between = 0
    for frame in frames:
        tick, alpha = frame["tick"], frame["alpha"]
        assert 0 <= alpha <= 1
        assert frame["counted"] == tick
        assert frame["keptArray"]
        assert frame["jumping"] == [value for ant in frame["ids"] for value in (1000 * ant + tick, -tick)]
        for ant, x, y in zip(frame["ids"], frame["smooth"][::2], frame["smooth"][1::2], strict=True):
            # An ant that the last frame didn't have is where it is now.
            assert x - 1000 * ant == pytest.approx(-y)
            assert -y in (tick, pytest.approx(tick - 1 + alpha))
            between += y % 1 != 0
    assert between


def test_watching_a_table_that_does_not_exist_is_reported_once(page, ann):
    page.evaluate("() => { window.stops = [game.watch('pan'), game.on('frame', () => {})]; }")
    wait_until(lambda: inspect(page) and ann.errors, "the error")
    page.evaluate("() => { stops[0](); return next('frame').then(stops[1]); }")
    assert len(ann.errors) == 1
    assert "There is no table 'pan'" in ann.errors.pop()


def test_a_page_can_ask_what_the_game_offers(page):
    described = page.evaluate("game.describe()")
    assert [(each["type"], each["help"]) for each in described["commands"]] == [
        ("add", "Put coins in."),
        ("burden", ""),
        ("corrupt", ""),
    ]
    optional = {"required": False}
    assert described["commands"][0]["fields"] == [
        {"name": "amount", "required": True, "kind": "integer", "minimum": 1, "maximum": 999},
        {"name": "note", **optional, "kind": "text", "maxLength": 16, "default": ""},
        {
            "name": "side",
            **optional,
            "kind": "choice",
            "choices": ["heads", "tails"],
            "nullable": True,
            "default": None,
        },
        {"name": "marks", **optional, "kind": "list", "items": {"kind": "integer"}, "default": []},
    ]
    ants = next(table for table in described["tables"] if table["name"] == "ants")
    assert ants["entities"]
    assert ants["columns"][1] == {"name": "place", "type": "int32", "width": 2}
    picture = page.evaluate("game.picture().then(({ width, height, data }) => [width, height, ...data])")
    assert picture == [2, 1, 1, 2, 3, 255, 4, 5, 6, 255]


def test_chat_the_status_and_both_streams_of_records_arrive(page):
    line = page.evaluate("text => { game.say(text); return next('chat'); }", MARKUP)
    assert line == page.evaluate("game.chat.at(-1)") == {"name": "Ann", "text": MARKUP}
    assert [client["name"] for client in page.evaluate("next('status')")["clients"]] == ["Ann"]
    for kind in "stats", "serverStats":
        wait_until(lambda kind=kind: page.evaluate("next", kind)["tickData"].get("time.walk"), kind)


def test_a_corrupted_replica_is_repaired(page, server):
    before = inspect(page)
    assert send(page, "corrupt") is None
    wait_until(lambda: inspect(page)["repairs"] == before["repairs"] + 1, "the repair")
    assert inspect(page)["desyncs"] == before["desyncs"] + 1
    assert_agrees(page, server)


@pytest.mark.slow
def test_a_stalled_and_then_dropped_link_is_announced_and_each_command_applies_once(page, server, relay):
    coins, reconnects = page.evaluate("coins()"), inspect(page)["reconnects"]
    add = "() => { sent.push(...[1, 2, 3].map(() => game.send({ type: 'add', amount: 1 }))); }"
    page.evaluate("() => { window.sent = []; }")
    relay.downstream.clear()
    # The server applies these, and their receipts are lost.
    page.evaluate(add)
    expect(overlay(page, ".notice")).to_have_text("The server isn't answering…", use_inner_text=True)
    expect(overlay(page, ".notice")).to_be_visible()
    relay.cut()
    page.evaluate(add)
    assert page.evaluate("Promise.all(sent)") == [None] * 6
    assert page.evaluate("coins()") == coins + 6
    assert inspect(page)["reconnects"] > reconnects
    expect(overlay(page, ".notice")).to_be_hidden()
    assert_agrees(page, server)


@pytest.mark.slow
def test_a_pages_own_drawing_reaches_the_host_and_a_hidden_tab_is_no_trouble(page, server):
    def seen(**expected):
        (client,) = server.status()["clients"]
        return expected.items() <= client.items() and client

    page.evaluate("""() => {
      window.drawMs = 70;
      (function draw() {
        for (const end = performance.now() + drawMs; performance.now() < end; );
        if (drawMs) requestAnimationFrame(draw);
      })();
    }""")
    try:
        client = wait_until(lambda: (client := seen(trouble="machine")) and "drawing" in client["cause"] and client)
        assert client["draw_ms"] > 60 and client["frames_per_second"] < 20
        assert client["tick_ms"] > 0 and client["slowest_system"] and client["link_ms"] is not None
        page.wait_for_function("game.health?.cause.startsWith('your machine: drawing takes')")
        set_hidden(page, True)
        wait_until(lambda: seen(trouble=None, hidden=True), "the trouble to clear")
    finally:
        page.evaluate("drawMs = 0")
        set_hidden(page, False)
    wait_until(lambda: seen(trouble=None, hidden=False), "the page to show again")


@pytest.mark.slow
@pytest.mark.parametrize("absence", ["hidden", "asleep"])
def test_the_game_slows_for_a_slow_page_but_not_for_one_that_is_or_was_away(page, server, absence):
    # A page that has only just caught up is still excused for a second.
    time.sleep(1.2)
    assert send(page, "burden", milliseconds=30) is None
    wait_until(lambda: server.status()["slowing_for"] == "Ann", "the game to slow down")
    if absence == "hidden":
        set_hidden(page, True)
    else:
        with asleep():
            time.sleep(1.5)
    wait_until(lambda: server.status()["slowing_for"] is None, "the game to speed up")

    def is_far_behind():
        assert server.status()["slowing_for"] is None
        # This also shows that the page is answered while its replica catches up.
        return lag_ticks(page, server) > 100

    wait_until(is_far_behind, "the page to fall behind")
    ask_in_turn = "async () => { const t = []; while (t.length < 9) t.push((await game.inspect()).tick); return t; }"
    assert min(after - before for before, after in itertools.pairwise(page.evaluate(ask_in_turn))) < 8
    set_hidden(page, False)
    assert send(page, "burden", milliseconds=0) is None
    wait_until(lambda: lag_ticks(page, server) < 10, "the page to catch up")
    assert_agrees(page, server)


def test_leaving_ends_the_game_without_an_error(page, server):
    assert page.evaluate("game.leave().then(() => [game.phase, game.error])") == ["ended", None]
    assert page.evaluate("game.inspect().catch((error) => error.code)") == "ended"
    wait_until(lambda: server.status()["clients"] == [], "the server to notice")
    expect(overlay(page, ".notice")).to_be_hidden()
