"""The fault simulator with players, at other tick rates and from a save; and whether its audits notice a fault."""

import pytest

from tests.support.arena import LATE_TICK, Arena, write_late_save
from tests.support.walkers import Walkers
from tickwright import SimulationError
from tickwright.testing import run_with_faults
from tickwright_client.event_filter import EventFilter
from tickwright_proto.errors import SaveError
from tickwright_server.game.membership import Membership


def run_until_caught(rules, seeds=20):
    for seed in range(seeds):
        run_with_faults(rules, seed, players=4)


def recording(base=Arena, **attributes):
    places = set()

    def reached(self, place):
        places.add((place, max(self.players, default=0), self.state.tick))

    return type("Recording", (base,), {"reached": reached, **attributes}), places


@pytest.mark.slow
@pytest.mark.parametrize("tick_rate", [1, 20, 240])
def test_players_get_past_the_lobby_and_come_and_go_at_any_tick_rate(tick_rate):
    rules, places = recording(tick_rate=tick_rate)
    for seed in range(30):
        result = run_with_faults(rules, seed, players=4)
        has_newcomer = max(player for _, player, _ in places) > 4
        if has_newcomer and {place for place, _, _ in places} >= {"join", "leave", "server", "match"}:
            break
    else:
        pytest.fail("No seed reached all of the game.")
    assert result.never_accepted["resign"] == "None was sent."


def test_a_seed_repeats():
    assert run_with_faults(Arena, 1, 5, players=6) == run_with_faults(Arena, 1, 5, players=6)


def test_it_says_what_too_few_players_left_untested():
    assert run_with_faults(Arena, 0, 3, players=1).never_accepted["score"].endswith("The match hasn't begun.")


def test_it_goes_on_from_a_save_with_its_players_and_leaves_it_alone(tmp_path):
    save, (rules, places) = tmp_path / "late.save", recording()
    last_tick = write_late_save(save, rules)
    before = save.read_bytes()
    places.clear()
    for seed in range(2):
        assert "score" not in run_with_faults(rules, seed, 4, from_save=save).never_accepted
    assert min(tick for _, _, tick in places) >= last_tick and ("late", 5, LATE_TICK + 1) in places
    assert (list(tmp_path.iterdir()), save.read_bytes()) == ([save], before)


def test_wrong_arguments_are_named(tmp_path):
    with pytest.raises(SimulationError, match="from 1 to 256"):
        run_with_faults(Arena, 0, players=0)
    with pytest.raises(SaveError, match="There is no save at"):
        run_with_faults(Arena, 0, from_save=tmp_path / "typo.save")


@pytest.mark.parametrize(("function", "reason"), [("joined", "for good.*ZeroDivisionError"), ("left", "`left` raised")])
def test_it_catches_rules_that_raise_on_a_join_or_a_leave(function, reason):
    broken = {function: lambda self, player: 1 / 0}
    with pytest.raises(AssertionError, match=reason):
        run_until_caught(type("Broken", (Arena,), broken))


@pytest.mark.slow
def test_it_catches_a_server_that_forgets_a_leave_over_a_restart(monkeypatch):
    monkeypatch.setattr("tickwright_server.game.membership.online_players", lambda simulation: [])
    with pytest.raises(AssertionError, match=r"the rules have the players .* online, but .* are connected"):
        run_until_caught(Arena, 60)


@pytest.mark.slow
def test_it_catches_a_server_that_lets_a_connected_player_leave(monkeypatch):
    connected = Membership.connected

    def keep_the_leave(membership, player):
        leaving_at = dict(membership._leaving_at)
        connected(membership, player)
        membership._leaving_at = leaving_at

    monkeypatch.setattr(Membership, "connected", keep_the_leave)
    with pytest.raises(AssertionError, match=r"are connected|wasn't online"):
        run_until_caught(Arena, 60)


def test_it_catches_events_that_come_again_after_a_crash(monkeypatch):
    monkeypatch.setattr(EventFilter, "tick_verified", lambda events, tick: events._events.keep())
    with pytest.raises(AssertionError, match=r"got the event TickRun.* was next"):
        run_until_caught(Walkers, 60)


def test_it_catches_the_events_of_commands_that_are_skipped_after_a_restart(monkeypatch):
    monkeypatch.setattr(EventFilter, "note_welcome", lambda *_: None)
    with pytest.raises(AssertionError, match="the event CommandApplied"):
        run_until_caught(Walkers, 60)


def test_events_that_the_limit_drops_are_no_fault(monkeypatch):
    monkeypatch.setattr("tickwright_simulation.events.MAX_EVENTS", 5)
    assert run_with_faults(Arena, 0, 5, players=4).commands_accepted
