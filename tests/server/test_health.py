"""Whose machine, whose link or whose silence: on the fake clock, where five seconds are exact."""

from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import astuple, replace

from tests.support.peers import RawPeer, ticks_per_second
from tests.support.walkers import Walkers
from tickwright_proto import messages
from tickwright_proto.codec import decode_from_client, encode
from tickwright_proto.errors import ProtocolError
from tickwright_proto.messages import Ack, Report, ReportAnswer, TickTimes
from tickwright_server.clients.diagnosis import Symptom
from tickwright_server.clients.health import MAX_WATCHED_CLIENTS
from tickwright_simulation.mods import Mod

PROMPT_SECONDS = 5
CALM = Report(Ack(0, 0, 0), 0, 1000, 60, 50_000, [], None, 60, None, 0, 0, 0, 1000, False)


def with_mod(place="system"):
    """Walkers with a mod that calls the simulation's `linger` in each tick."""

    def make():
        simulation = Walkers()
        simulation.linger = lambda: None
        chores = simulation.add_roster("chores")
        simulation.systems.add("chores", lambda: [chore() for chore in chores.calls.values()])

        def linger():
            simulation.linger()

        setups = {
            "system": lambda _: simulation.systems.add("rounds", linger),
            "roster": lambda _: chores.add("rounds", linger),
            "hook": lambda _: simulation.hook(simulation.systems["chores"], after=linger),
            "method": lambda _: simulation.hook(simulation.make_room, before=linger),
        }
        simulation.install(Mod("idle", "1", lambda rules: rules.systems.add("rest", lambda: None), Path(__file__)))
        simulation.install(Mod("inspections", "1", setups[place], Path(__file__)))
        return simulation

    return make


def join(sandbox, name, **options):
    client = sandbox.join(name, **options)
    client._client.profiler_enabled = True
    return client


def join_old(sandbox, name, **options):
    """A client that sends no reports, like one of version 0.1."""
    client = sandbox.join(name, **options)
    client._replica.reporter.messages_for = lambda ack, now: [ack]
    return client


def slow_down(machine, seconds):
    machine.simulation.linger = lambda: machine.freeze(seconds)


def health(sandbox):
    return {client.name: client for client in sandbox.server.game.reporter.client_health()}


def troubles(sandbox):
    return {name: client.trouble for name, client in health(sandbox).items() if client.trouble}


def expect(sandbox, expected, within=PROMPT_SECONDS, lasting=8):
    """The troubles become these, by way of no others, and stay so."""
    before = troubles(sandbox)

    def is_reached():
        now = troubles(sandbox)
        assert all(now.get(name) in (before.get(name), expected.get(name)) for name in {*now, *before}), now
        return now == expected

    sandbox.run_until(is_reached, within)
    for _ in range(lasting * 4):
        sandbox.run(0.25)
        assert troubles(sandbox) == expected


@pytest.mark.slow
@pytest.mark.parametrize("offset", [0, 0.35, 0.7])
@pytest.mark.parametrize("server_tick_seconds", [0, 0.025])
def test_each_trouble_is_named_within_five_seconds_and_clears(game, offset, server_tick_seconds):
    sandbox = game(with_mod())
    slow, far, frozen, _ = (join(sandbox, name) for name in ("slow", "far", "frozen", "fine"))
    sandbox.run(2 + offset)
    sandbox.server.tick_seconds = server_tick_seconds
    slow_down(slow, 0.031 + server_tick_seconds)
    far.network.delay_seconds = 0.25
    frozen.freeze(12)
    expect(sandbox, {"slow": "machine", "far": "link", "frozen": "silent"}, lasting=6)
    seen = health(sandbox)
    tick_ms = round(31 + 1000 * server_tick_seconds)
    assert seen["slow"].cause == f"their machine: {tick_ms} ms a tick, mostly in rounds (mod inspections)"
    assert (seen["slow"].tick_ms, seen["slow"].slowest_system) == (pytest.approx(tick_ms), "rounds")
    assert seen["slow"].link_ms < 20 and seen["far"].link_ms == pytest.approx(500, abs=30)
    assert seen["frozen"].cause.startswith("silent for ") and seen["frozen"].tick_ms is None
    assert slow._client.health.cause == seen["slow"].cause.replace("their", "your")

    sandbox.run_until(lambda: frozen.now <= sandbox.clock.now)
    sandbox.server.tick_seconds = far.network.delay_seconds = 0
    slow_down(slow, 0)
    expect(sandbox, {})


@pytest.mark.parametrize(
    ("place", "part"), [("roster", "chores"), ("hook", "chores"), ("system", "rounds"), ("method", "unattributed")]
)
def test_a_mod_is_named_wherever_its_code_runs(game, place, part):
    sandbox = game(with_mod(place))
    ada = join(sandbox, "Ada")
    sandbox.run(1)
    slow_down(ada, 0.02)
    expect(sandbox, {"Ada": "machine"}, lasting=1)
    assert health(sandbox)["Ada"].cause == f"their machine: 20 ms a tick, mostly in {part} (mod inspections)"
    assert health(sandbox)["Ada"].slowest_mod == "inspections"
    sandbox.settle()


def test_a_mod_is_not_named_for_the_games_own_slowness(game):
    sandbox = game(with_mod())
    ada = join(sandbox, "Ada")
    sandbox.run(1)
    slow_down(ada, 0.002)
    ada.simulation.systems.calls["chores"] = lambda: ada.freeze(0.02)
    expect(sandbox, {"Ada": "machine"}, lasting=1)
    assert health(sandbox)["Ada"].cause == "their machine: 22 ms a tick, mostly in chores"


@pytest.mark.parametrize("speed", [0, 1])
@pytest.mark.parametrize("frames_per_second", [None, 60])
def test_a_throttled_machine_is_told_from_a_long_link(game, speed, frames_per_second):
    sandbox = game(speed=speed)
    throttled, far = (join(sandbox, name, frames_per_second=frames_per_second) for name in ("throttled", "far"))
    sandbox.run(2)
    throttled.network.delay_seconds, far.network.delay_seconds = 0.04, 0.25
    for turn in range(40):
        sandbox.clock.at(sandbox.clock.now + 0.63 * turn, throttled.freeze, 0.6)
    expect(sandbox, {"throttled": "machine", "far": "link"})
    seen = health(sandbox)
    assert seen["throttled"].link_ms < 150 and seen["far"].link_ms == pytest.approx(500, abs=5)
    assert seen["far"].cause == f"their link: {seen['far'].link_ms:.0f} ms round trip"
    assert seen["throttled"].cause.startswith("their machine: something besides the game holds it up, for 5")


@pytest.mark.parametrize(("reported_ms", "shown_ms"), [(8, 8), (40, 10), (500, 500)])
def test_a_short_ping_corrects_a_little_delay_in_the_client_but_does_not_hide_a_long_link(game, reported_ms, shown_ms):
    sandbox = game()
    peer = RawPeer(sandbox)
    peer.connection._network.delay_seconds = 0.005
    peer.hello().send(replace(CALM, link_us=1000 * reported_ms))
    assert health(sandbox)["raw"].link_ms == shown_ms


def test_a_slow_machine_on_a_long_link_has_both_named(game):
    sandbox = game()
    ada = sandbox.join("Ada")
    ada.tick_seconds, ada.network.delay_seconds = 0.02, 0.25
    sandbox.run(8)
    assert health(sandbox)["Ada"].cause.startswith("their machine: 20 ms a tick, and their link: 5")


def test_drawing_is_timed_without_a_call_and_named_when_it_is_slow(game):
    sandbox = game()
    ada, _ = join(sandbox, "Ada", frames_per_second=60), join(sandbox, "leisurely", frames_per_second=10)
    ada.on_frame = lambda: ada.freeze(0.004)
    sandbox.run(15)
    expect(sandbox, {}, lasting=3)
    seen = health(sandbox)["Ada"]
    assert seen.link_ms < 1
    assert (seen.draw_ms, seen.frames_per_second) == (4, pytest.approx(60, abs=1))
    ada.on_frame = lambda: ada.freeze(0.075)
    expect(sandbox, {"Ada": "machine"})
    assert health(sandbox)["Ada"].cause == "their machine: drawing takes 75 ms a frame, at 13 frames a second"
    ada.on_frame = lambda: ada._client.note_drawing(0.002)
    expect(sandbox, {}, lasting=0)
    assert health(sandbox)["Ada"].draw_ms == 2


def test_a_good_frame_rate_is_not_given_as_the_cause_of_freezes(game):
    sandbox = game(speed=0)
    ada = join(sandbox, "Ada", frames_per_second=60)
    ada.on_frame = lambda: ada.freeze(0.012)
    for _ in range(8):
        ada.freeze(0.3)
        sandbox.run(1)
    assert health(sandbox)["Ada"].cause.startswith("their machine: it freezes for")


@pytest.mark.parametrize("seconds", [float("nan"), float("inf"), -1])
def test_a_wrong_drawing_time_does_not_end_the_game(game, seconds):
    sandbox = game()
    ada = join(sandbox, "Ada", frames_per_second=60)
    ada.on_frame = lambda: ada._client.note_drawing(seconds)
    sandbox.run(3)
    assert not ada.ended and health(sandbox)["Ada"].draw_ms >= 0


def test_a_link_that_stalls_now_and_then_is_named_steadily(game):
    sandbox = game()
    ada = join(sandbox, "Ada")
    sandbox.run(2)
    for turn in range(12):
        sandbox.clock.at(sandbox.clock.now + 2.3 * turn, ada.network.stall, 0.5)
    expect(sandbox, {"Ada": "link"}, lasting=20)
    assert "their link: " in health(sandbox)["Ada"].cause


@pytest.mark.parametrize("server_tick_seconds", [0.02, 0.1, 0.4])
def test_a_slow_server_puts_no_client_at_fault(game, server_tick_seconds):
    sandbox = game()
    clients = [sandbox.join("alike"), sandbox.join("window", frames_per_second=60), join_old(sandbox, "old")]
    join(sandbox, "quick"), join(sandbox, "onlooker", spectate=True, batched=True), join_old(sandbox, "quick and old")
    sandbox.run(2)
    for machine in sandbox.server, *clients:
        machine.tick_seconds = server_tick_seconds
    expect(sandbox, {}, lasting=15)


def test_pauses_hitches_and_a_frozen_server_put_no_client_at_fault(game):
    sandbox = game()
    ada = join(sandbox, "Ada")
    join_old(sandbox, "old"), join_old(sandbox, "old onlooker", spectate=True, batched=True)
    server = sandbox.server
    events = [server.pause, server.resume, lambda: server.freeze(4), lambda: server.stall_disk(1.5)]
    events += [lambda: ada.freeze(1.5), lambda: ada.control("speed", 4), ada.drop_link, lambda: ada.control("speed", 1)]
    for event in events:
        sandbox.run(0.3)
        event()
        expect(sandbox, {}, lasting=6)


def test_a_game_with_one_tick_a_second_has_no_jitter(game):
    sandbox = game(type("Leisurely", (Walkers,), {"tick_rate": 1}))
    join(sandbox, "Ada"), join_old(sandbox, "old"), join_old(sandbox, "old onlooker", spectate=True)
    expect(sandbox, {})
    assert health(sandbox)["Ada"].jitter_ms < 20


@pytest.mark.parametrize("spectate", [False, True])
def test_clients_that_send_no_reports_are_judged_by_their_acks(game, spectate):
    sandbox = game()
    slow, far, frozen, _ = (join_old(sandbox, name, spectate=spectate) for name in ("slow", "far", "frozen", "fine"))
    sandbox.run(2)
    slow.tick_seconds, far.network.delay_seconds = 0.031, 0.25
    frozen.freeze(9)
    expect(sandbox, {"slow": "machine", "far": "link", "frozen": "silent"}, lasting=3)
    seen = health(sandbox)
    assert seen["far"].cause == "their link: 500 ms round trip, unless their machine is busy"
    assert {(each.tick_ms, each.slowest_system, each.link_ms) for each in seen.values()} == {(None, None, None)}
    slow.tick_seconds = far.network.delay_seconds = 0
    expect(sandbox, {})


def test_silence_and_a_long_link_are_named_in_a_pause(game):
    sandbox = game()
    clients = [join(sandbox, "frozen"), join_old(sandbox, "old frozen"), join_old(sandbox, "old far")]
    join(sandbox, "fine").tick_seconds = 0.002
    sandbox.run(2)
    sandbox.server.pause()
    clients[0].freeze(20), clients[1].freeze(20)
    clients[2].network.delay_seconds = 0.25
    expect(sandbox, {"frozen": "silent", "old frozen": "silent", "old far": "link"})
    assert health(sandbox)["fine"].tick_ms is not None


def test_a_hidden_tab_is_no_trouble_by_itself(game):
    sandbox = game()
    ada = join(sandbox, "Ada")
    ada._replica.reporter.is_hidden, ada._replica.may_slow_game = True, False
    for turn in range(10):
        sandbox.clock.at(1 + turn, ada.freeze, 0.97)
    expect(sandbox, {}, lasting=10)
    assert health(sandbox)["Ada"].hidden


def test_a_machine_that_is_too_slow_keeps_its_trouble_through_a_fresh_snapshot(game):
    sandbox = game()
    ada = sandbox.join("Ada")
    sandbox.run(1)
    ada.tick_seconds = 0.1
    expect(sandbox, {"Ada": "machine"}, lasting=25)
    assert sandbox.server.game.counters.snapshots_sent > 1


def test_a_symptom_that_keeps_returning_stops_clearing():
    symptom, changes = Symptom(), 0
    for second in range(120):
        was_present = symptom.is_present
        symptom.note(second % 8 < 2, second)
        changes += symptom.is_present != was_present
    assert symptom.is_present and changes == 5


def test_in_a_crowd_most_reports_go_unanswered_but_a_long_link_is_still_found(game, monkeypatch):
    monkeypatch.setattr(messages, "MAX_LISTED_CLIENTS", 1)
    sandbox = game()
    ada, peer = join(sandbox, "Ada"), RawPeer(sandbox).hello()
    for _ in range(8):
        sandbox.run(1)
        peer.send(replace(CALM, ack=Ack(0, sandbox.server.simulation.state.tick, 0)))
    assert len(peer.all_of(ReportAnswer)) == 2 and ada._client.health
    ada.network.delay_seconds = 0.25
    sandbox.run_until(lambda: troubles(sandbox).get("Ada") == "link", PROMPT_SECONDS)


# Watching a client.


def test_a_watched_client_sends_each_tick_until_nobody_asks(game):
    sandbox = game(with_mod(), speed=4)
    ada, board = join(sandbox, "Ada"), sandbox.server.game.health
    sent, send = [], ada._transport.send
    ada._transport.send = lambda payload: (sent.append(type(decode_from_client(payload))), send(payload))
    ada.simulation.linger = lambda: ada.freeze(0.005 * (ada.simulation.state.tick % 100 == 99))
    sandbox.run(3)
    assert Report in sent and TickTimes not in sent
    for _ in range(10):
        log = board.watch("Ada")
        sandbox.run(0.5)
    ticks = np.arange(log.last_tick - 2000, log.last_tick)
    assert log.has(ticks).all()
    assert log.times_ms(ticks)[:, log.parts.index("rounds")].tolist() == [5 * (tick % 100 == 0) for tick in ticks]
    sandbox.run(4.5)
    sent.clear()
    sandbox.run(2)
    assert Report in sent and TickTimes not in sent


def test_only_so_many_clients_are_watched_at_once(game):
    sandbox = game()
    names = [f"peer {number}" for number in range(MAX_WATCHED_CLIENTS + 1)]
    for name in names:
        RawPeer(sandbox).hello(name)
    board = sandbox.server.game.health
    assert [bool(board.watch(name)) for name in (*names, names[0], "nobody")] == [*[True] * 4, False, True, False]
    sandbox.run(3.1)
    assert board.watch(names[-1])


# Clients that lie.


def test_lies_are_bounded_and_shown_only_as_the_liars(game):
    sandbox = game(with_mod())
    join(sandbox, "Ada")
    liar, most = RawPeer(sandbox).hello("liar"), messages.MAX_REPORTED_FIGURE
    lies = [
        Report(Ack(0, 0, 2**62), 2**62, 1, most, most, [(most, most)] * 4, (most, most), *[most] * 6, False),
        Report(Ack(0, 0, 0), 0, most, 0, 0, [(3, most), (3, 0)], (1, most), 0, 0, most, most, 0, 0, False),
    ]
    for lie in lies * 3:
        liar.send(lie)
        assert ticks_per_second(sandbox, 1) == pytest.approx(60, abs=1)
        seen = health(sandbox)
        assert seen["Ada"].trouble is None and len(seen["liar"].cause) < 200
        encode(messages.Reply(1, True, "", sandbox.server.game.status()))
    assert troubles(sandbox) == {"liar": "machine"} and not liar.goodbye


def test_a_flood_of_reports_is_ignored_and_then_disconnected(game):
    sandbox = game()
    join(sandbox, "Ada")
    peer = RawPeer(sandbox).hello().send(*[CALM] * 500)
    assert len(peer.all_of(ReportAnswer)) == 3 and not peer.goodbye
    assert "messages a second" in peer.send(*[CALM] * 1000).goodbye
    expect(sandbox, {}, lasting=2)


def test_tick_times_that_are_unasked_senseless_or_too_many_are_dropped(game):
    sandbox = game()
    peer = RawPeer(sandbox).hello()
    sandbox.run(1)
    peer.send(CALM, TickTimes(1, bytes(8)))
    log = sandbox.server.game.health.watch("raw")
    row = np.resize(np.array([np.nan, np.inf, -1], "<f2"), len(log.parts)).tobytes()
    peer.send(CALM, TickTimes(2, row + b"?"), TickTimes(2**62, row), TickTimes(4, b""), TickTimes(5, row))
    peer.send(TickTimes(6, row))
    assert np.flatnonzero(log.has(np.arange(100))).tolist() == [5] and not peer.goodbye
    assert log.times_ms(np.array([5]))[0, :3].tolist() == [0, messages.MAX_TICK_TIME_MS, 0]


@pytest.mark.parametrize(
    "payload",
    [
        encode(replace(CALM, period_ms=0)),
        encode(replace(CALM, ticks=-1)),
        encode(replace(CALM, parts=[(0, 0)] * 5)),
        encode(replace(CALM, parts=[("<b>", 0)])),
        encode(CALM).replace(b"\x90", b"\xdd\xff\xff\xff\xff"),
        encode(TickTimes(0, bytes(messages.MAX_TICK_TIMES_BYTES + 1))),
    ],
    ids=range(6),
)
def test_a_malformed_report_is_refused(payload):
    assert astuple(decode_from_client(encode(CALM))) == astuple(CALM)
    with pytest.raises(ProtocolError, match="malformed"):
        decode_from_client(payload)
