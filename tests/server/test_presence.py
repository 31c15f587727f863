"""What clients show each other, and the feed of who ordered what."""

from dataclasses import dataclass

import pytest

from tickwright import Description, Presence, Simulation, TickwrightError
from tickwright_client.replica import Replica
from tickwright_proto.codec import encode
from tickwright_proto.messages import MAX_NAME_LENGTH, SetPresence


@dataclass
class Add:
    amount: int


class Pot(Simulation):
    def __init__(self):
        super().__init__()
        self.pot = self.state.add_table("pot", 1, {"coins": "int64"})
        self.commands.add("add", Add, validate=self.check, apply=self.add, describe=self.describe)

    def check(self, add, player):
        return "No." if add.amount < 0 else None

    def add(self, add, player):
        self.pot["coins"] += add.amount

    def describe(self, add, player):
        coins = self.pot["coins"][0]
        return Description(f"added {add.amount} to {coins}", (coins, 2)) if add.amount else None


def join_all(sandbox, count, **options):
    clients = [sandbox.join(f"{'S' if options else 'P'}{number}", **options) for number in range(count)]
    for client in clients:
        client.presences()
    sandbox.run(2)
    return clients


def send_raw(client, state):
    client.loop.run_now(lambda: client._transport.send(encode(SetPresence(state))))


def test_others_see_the_latest_presence_even_while_paused_and_no_hash_changes(game):
    sandbox = game(Pot, speed=0)
    ada, bo = join_all(sandbox, 2)
    before = sandbox.server.simulation.hash()
    for x in range(50):
        ada.set_presence({"x": x + 0.5, "tool": "<b>"})
    sandbox.run(0.3)
    [late] = join_all(sandbox, 1, spectate=True)
    assert bo.presences() == late.presences() == [Presence("P0", ada.player, {"x": 49.5, "tool": "<b>"})]
    assert ada.presences() == []
    assert sandbox.settle() == before


@pytest.mark.parametrize("ending", ["set_presence", "leave"])
def test_a_presence_ends(game, ending):
    sandbox = game(Pot)
    ada, bo, cy = join_all(sandbox, 3)
    ada.set_presence({})
    sandbox.run(0.3)
    assert len(bo.presences()) == 1
    ada.leave() if ending == "leave" else ada.set_presence(None)
    cy.set_presence({"x": 1})
    sandbox.run(0.3)
    assert bo.presences() == [Presence("P2", cy.player, {"x": 1})]


def test_none_shows_without_a_server_and_all_come_back_with_it(game):
    sandbox = game(Pot)
    ada, bo = join_all(sandbox, 2)
    ada.set_presence({"x": 1})
    sandbox.run(0.3)
    sandbox.server.crash()
    sandbox.run(1)
    assert bo.presences() == []
    sandbox.server.start()
    sandbox.run(2)
    assert [presence.state for presence in bo.presences()] == [{"x": 1}]


@pytest.mark.parametrize("state", [{"text": "x" * 256}, {"x": float("nan")}, {"x": b"bytes"}, {"x": object()}, [1]])
def test_a_wrong_presence_raises_at_once(game, state):
    with pytest.raises(TickwrightError, match="A presence"):
        game(Pot).join("Ada").set_presence(state)


@pytest.mark.parametrize("state", [b"\xc1", b"\x01", b"\x81\xa1x\xc4\x00"])
def test_a_malformed_presence_disconnects_only_its_sender(game, state):
    sandbox = game(Pot)
    ada, bo = join_all(sandbox, 2)
    send_raw(ada, state)
    sandbox.run(1)
    assert "presence" in ada.ended
    assert (bo.ended, bo.counters.reconnects, bo.presences()) == (None, 0, [])


def received_per_second(sandbox, reader, act, seconds=5):
    """Also how many different states of each sender the reader saw."""
    total, seen = [0], {}

    def count(payload, now):
        total[0] += len(payload) + 4  # with a WebSocket's header
        return Replica.receive(reader._replica, payload, now)

    reader._replica.receive = count
    for step in range(seconds * 60):
        act(step)
        sandbox.run(1 / 60)
        for presence in reader.presences():
            seen.setdefault(presence.name, set()).add(presence.state["x"])
    return total[0] / seconds, {name: len(states) / seconds for name, states in seen.items()}


@pytest.mark.slow
@pytest.mark.parametrize(("flooders", "hides", "least"), [(0, False, 9), (4, False, 6), (4, True, 5)])
def test_sixteen_cursors_take_under_5_kb_a_second_and_a_flood_takes_only_its_share(game, flooders, hides, least):
    sandbox = game(Pot)
    reader, *players = join_all(sandbox, 17)
    quiet, _ = received_per_second(sandbox, reader, lambda step: None)

    def move(step):
        for player in players[flooders:]:
            player.set_presence({"x": 1000 + step, "y": 2000, "tool": "house"})
        for player in players[:flooders]:
            if hides:
                send_raw(player, b"")
            for turn in range(3):
                send_raw(player, b"\x82\xa1x\xcd" + (3 * step + turn).to_bytes(2) + b"\xa1t\xd9\xf0" + b"." * 240)

    busy, rates = received_per_second(sandbox, reader, move)
    assert 2000 < busy - quiet < 5000
    assert min(rates[player.name] for player in players[flooders:]) >= least
    assert all(rates.get(player.name, 0) <= 2 for player in players[:flooders])


def test_players_with_long_names_who_keep_hiding_and_showing_take_under_5_kb_a_second(game):
    sandbox = game(Pot)
    [reader] = join_all(sandbox, 1)
    players = [sandbox.join(chr(0x1F600 + number) * MAX_NAME_LENGTH) for number in range(16)]
    sandbox.run(2)
    quiet, _ = received_per_second(sandbox, reader, lambda step: None)

    def blink(step):
        for player in players:
            player.set_presence({"x": step} if step // 12 % 2 else None)

    busy, rates = received_per_second(sandbox, reader, blink)
    assert busy - quiet < 5000
    assert len(rates) == 16


def test_a_client_that_never_asks_is_sent_none(game):
    sandbox = game(Pot)
    ada, bo = sandbox.join("Ada"), sandbox.join("Bo")
    ada.set_presence({"x": 1})
    sandbox.run(2)
    assert bo.presences() == []
    sandbox.run(0.3)
    assert len(bo.presences()) == 1


def test_a_player_is_shown_however_many_spectators_are(game):
    sandbox = game(Pot, speed=0)
    watchers = join_all(sandbox, 65, spectate=True)
    for watcher in watchers:
        watcher.set_presence({"x": 1})
    ada, bo = join_all(sandbox, 2)
    ada.set_presence({"x": 2})
    sandbox.run(0.5)
    assert len(bo.presences()) == 64
    assert Presence("P0", ada.player, {"x": 2}) in bo.presences()


def test_the_feed_has_accepted_commands_once_in_the_words_of_the_world_before_them(game):
    sandbox = game(Pot)
    [bo] = join_all(sandbox, 1)
    ada = sandbox.join("Ada")
    for amount in (5, -1, 0, 7):
        ada.send({"type": "add", "amount": amount})
    sandbox.run(1.5)
    bo.drop_link()
    ada.leave()
    sandbox.run(3)
    entries = [(entry.number, bo.name_of(entry.player), entry.text, entry.place) for entry in bo.feed]
    assert entries == [(1, "Ada", "added 5 to 0", (0, 2)), (2, "Ada", "added 7 to 5", (5, 2))]


class Piggybank(Simulation):
    def __init__(self):
        super().__init__()
        self.commands.describe_others(lambda command, player: f"asked for {command['type']} as player {player}")

    def validate(self, command, player):
        return None

    def apply(self, command, player):
        pass


def test_rules_that_handle_the_mappings_themselves_can_describe_them(game):
    sandbox = game(Piggybank)
    [ada] = join_all(sandbox, 1)
    ada.send({"type": "a loan"})
    sandbox.run(1)
    assert [entry.text for entry in ada.feed] == ["asked for a loan as player 1"]


@pytest.mark.parametrize("words", [lambda: 1 / 0, lambda: 5, lambda: Description("x", (1, 2, 3))])
def test_wrong_words_stop_nothing(game, caplog, words):
    sandbox = game(type("Wrong", (Pot,), {"describe": lambda *_: words()}))
    [ada] = join_all(sandbox, 1)
    ada.send({"type": "add", "amount": 5})
    sandbox.run(1)
    sandbox.settle()
    assert (list(ada.feed), ada.simulation.pot["coins"][0]) == ([], 5)
    assert "describe()" in caplog.text
