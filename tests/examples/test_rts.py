import random
import re
from pathlib import Path

import numpy as np
import pytest

from examples.rts import rules
from examples.rts.bot import General
from examples.rts.rules import BATTLE, KEEP, LOBBY, SIZE, Fell, Rts, RtsSettings
from tests.support.processes import Processes
from tickwright import SERVER, SimulationError, fixed
from tickwright.testing import Sandbox
from tickwright_simulation.players import join_command, leave_command
from tickwright_simulation.stepper import Stepper


class Match:
    """The rules alone, with no server."""

    def __init__(self, *teams, **settings):
        self.game = Rts(RtsSettings(seed=3, **settings))
        self.game.new_world()
        self.stepper = Stepper(self.game)
        for player, team in enumerate(teams, 1):
            self.join(player)
            self.send(player, "ready", team=team)
        self.run(1)

    def join(self, player):
        assert self.stepper.submit(join_command(self.game, player, f"P{player}"), SERVER) is None

    def leave(self, player):
        assert self.stepper.submit(leave_command(self.game, player), SERVER) is None

    def send(self, player, kind_of_command, /, **fields):
        return self.stepper.submit({"type": kind_of_command, **fields}, player)

    def run(self, ticks):
        for _ in range(ticks):
            self.stepper.step()

    @property
    def stage(self):
        return self.game.match["stage"][0]

    def tiles_of(self, seat):
        units = self.game.units
        own = (units["seat"] == seat) & (units["kind"] != KEEP)
        return fixed.to_int(units["x"][own]), fixed.to_int(units["y"][own])


def test_an_army_at_rest_stays_a_crowd():
    match = Match(1, 2, army=300)
    match.run(200)
    assert len(set(zip(*match.tiles_of(0), strict=True))) >= 15


def test_the_rules_are_short_and_import_only_public_names():
    source = Path(rules.__file__).read_text()
    assert len(source.splitlines()) < 300
    assert "tickwright_" not in source


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("BALANCE", {}, r"\[keep\] in balance.toml"),
        ("BALANCE", {**rules.BALANCE, "ram": {"health": 5}}, r"\[ram\] in balance.toml"),
        ("BALANCE", {**rules.BALANCE, "ram": rules.BALANCE["keep"]}, r"\[ram\] .* 1 tick of training"),
        ("MAP", np.full((SIZE, SIZE), "."), "map.txt must be"),
    ],
)
def test_a_mistake_in_a_data_file_is_named(monkeypatch, name, value, message):
    monkeypatch.setattr(rules, name, value)
    with pytest.raises(SimulationError, match=message):
        Match()


def test_a_battle_needs_everyone_ready_on_two_teams():
    match = Match(1, 1)
    assert match.stage == LOBBY
    match.join(3)
    match.send(2, "ready", team=2)
    match.run(1)
    assert match.stage == LOBBY
    match.leave(3)
    match.run(1)
    assert match.stage == BATTLE


def test_a_fifth_player_waits_for_a_seat():
    match = Match(1, 1, 1, 1, 2)
    assert match.send(5, "ready", team=2) == "All four seats are taken."
    match.leave(2)
    assert match.game.seats["player"].tolist() == [1, 5, 3, 4]


def test_allies_win_together_when_the_last_enemy_leaves():
    match = Match(1, 2, 1)
    match.join(4)
    assert match.send(4, "march", x=1, y=1) == "You have no keep in this battle."
    match.leave(2)
    match.run(1)
    assert list(match.game.match["result"]) == ["P1 and P3 won."]
    assert match.game.seats["player"].tolist() == [1, 4, 3, 0]
    assert match.game.entity_count() == 0


def test_an_army_walks_round_walls():
    match = Match(1, 2, army=200, army_limit=1)
    match.send(1, "march", x=30, y=8)
    for _ in range(700):
        match.run(1)
        x, y = match.tiles_of(0)
        assert match.game.tiles["open"][y, x].all()
    assert len(x) == 200
    assert max(abs(x - 30).max(), abs(y - 8).max()) <= 6


def test_only_the_selected_units_march():
    match = Match(1, 2, army=120, army_limit=1)
    match.send(1, "select", left=0, top=0, right=4, bottom=SIZE)
    selected = np.count_nonzero(match.tiles_of(0)[0] <= 4)
    match.send(1, "march", x=5, y=40)
    match.run(700)
    assert 0 < np.count_nonzero(match.tiles_of(0)[1] > 30) == selected < 120


@pytest.mark.parametrize(
    ("command", "refusal"),
    [
        ({"type": "march", "x": -1, "y": 0}, "That is off the map."),
        ({"type": "march", "x": 13, "y": 0}, "That is a wall."),
        ({"type": "train", "kind": "keep"}, "A keep trains one of these: spearman, archer, catapult."),
        ({"type": "ready", "team": 1}, "Wait for this battle to end."),
        ({"type": "call_draw"}, "Only the server may issue 'call_draw'."),
    ],
)
def test_refusals(command, refusal):
    assert Match(1, 2).stepper.submit(command, 1) == refusal


def test_bots_fight_to_a_winner_and_then_a_rematch():
    match = Match()
    match.game.kinds["health"][KEEP] = 500
    bots = [General(match.game, random.Random(player)) for player in range(4)]
    for player, bot in enumerate(bots, 1):
        bot.player = player
        match.join(player)
    results = set()
    for _ in range(600):
        for bot in bots:
            if command := bot.next_command():
                assert match.stepper.submit(command, bot.player) is None
        match.run(35)
        results |= set(match.game.match["result"])
        if match.game.match["number"][0] == 2:
            break
    assert match.game.match["number"][0] == 2
    assert len(results & {"P1 won.", "P2 won.", "P3 won.", "P4 won."}) == 1


def test_players_see_names_and_events_but_cannot_pause():
    with Sandbox(Rts) as sandbox:
        ada, bo = sandbox.join("Ada"), sandbox.join("Bø")
        ada.send({"type": "ready", "team": 1})
        bo.send({"type": "ready", "team": 2})
        sandbox.run(2)
        bo.control("pause")
        sandbox.run(1)
        assert not bo.replies[-1].ok
        bo.leave()
        sandbox.run(1)
        sandbox.settle()
        assert list(ada.simulation.match["result"]) == ["Ada won."]
        [fell] = ada.events()
        assert isinstance(fell, Fell)
        assert set(fell.seat) == {1}


@pytest.mark.slow
def test_it_is_served_with_its_own_defaults_and_its_bots_start_a_battle(tmp_path):
    game = ("--simulation", "examples.rts.game:game")
    with Processes(tmp_path) as processes:
        assert "#players_set_speed = false" in processes.run("serve", *game, "--example-config").stdout
        server = processes.serve(*game, "--save", "rts.save")
        processes.start("bot", server.url, *game, "--count", "2")
        server.wait_for(lambda: re.search(r"(?m)^tickwright_entities \d{3}", server.get("/metrics")), "a battle")
