"""History is judged by its hashes, whatever else has changed in the rules."""

import json

import pytest
from click.testing import CliRunner

from tests.saves.recording import PUSH, Recording
from tests.simulation.test_switches import Sprinters
from tests.support.walkers import Walkers
from tickwright import SERVER, TickwrightError
from tickwright.cli import main
from tickwright.replay import Replay
from tickwright_proto.codec import pack_command
from tickwright_proto.messages import Frame, Issued
from tickwright_server.saves.journal import Commit
from tickwright_server.saves.recovery import recover
from tickwright_simulation.mods import Mod
from tickwright_simulation.switches import pending_switch_commands


class Commented(Walkers):
    name = "Walkers"


class LaterOtherwise(Commented):
    def walk(self):
        super().walk()
        self.walkers["pushes"][0] += self.state.tick == 130


class LaterRaising(Commented):
    def walk(self):
        super().walk()
        assert self.state.tick != 130


class OtherwiseOnTheMap(Commented):
    def walk(self):
        super().walk()
        self.tiles["visits"][0] += self.state.tick == 195


@pytest.fixture
def old(tmp_path):
    game = Recording(tmp_path / "game.save")
    for _ in range(3):
        game.play(100, [PUSH], snapshot=True)
    game.play(50, [PUSH])
    game.save.abandon()
    return game


def counts(path, simulation):
    with Replay(path, simulation, 10**9) as replay:
        verification = replay.verify()
    assert not verification.findings
    return verification.verified_ticks, verification.unverifiable_ticks


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        (Commented, (350, 0)),
        (Sprinters, (350, 0)),
        (LaterOtherwise, (280, 70)),
        (LaterRaising, (280, 70)),
        (OtherwiseOnTheMap, (286, 64)),
    ],
)
def test_other_rules_verify_just_what_they_reproduce(old, rules, expected):
    assert counts(old.save.path, rules()) == expected


def test_a_crashed_game_goes_on_under_edited_rules_and_all_of_it_verifies(old):
    new = Recording(old.save.path, Commented())
    assert new.simulation.hash() == old.simulation.hash()
    new.play(20, [PUSH])
    new.save.abandon()
    assert counts(old.save.path, Commented()) == counts(old.save.path, Walkers()) == (370, 0)


def test_a_replay_says_when_it_shows_a_past_that_never_was(old):
    def shown(tick):
        flags = ["--simulation", f"{__name__}:LaterOtherwise", "--to", str(tick)]
        result = CliRunner().invoke(main, ["replay", str(old.save.path), *flags, "--json"])
        text = CliRunner().invoke(main, ["replay", str(old.save.path), *flags]).stdout
        return result.exit_code, json.loads(result.stdout)["faithful"], "not the world as it was played" in text

    assert [shown(tick) for tick in (130, 131, 200)] == [(0, True, False), (0, False, True), (0, True, False)]


def with_mod(path):
    simulation = Walkers()
    simulation.install(Mod("quiet", "1", lambda game: None, path.parent))
    return simulation


def test_what_cannot_be_undone_is_known_before_the_save_is_touched(old):
    class Slower(Commented):
        def walk(self):
            pass

    path = old.save.path
    rules = (Walkers(), Commented(), Sprinters(), with_mod(path), type("V2", (Commented,), {"version": 2})(), Slower())
    assert [recover(path, simulation).one_way_change for simulation in rules] == [
        None,
        None,
        "switching on 'sprints'",
        "adding the mod 'quiet'",
        "migrating to version 2",
        "going on under rules that change the world",
    ]


def test_the_earlier_rules_refuse_a_crashed_game_whose_journal_turns_a_switch_on(old):
    new = Recording(old.save.path, Sprinters())
    (command,) = pending_switch_commands(new.simulation)
    new.stepper.submit(command, SERVER)
    new.save.commit(Commit(1, (Frame(1, new.tick, 60, [Issued(SERVER, pack_command(command))], b""),), new.game, ()))
    new.play(5)
    new.save.abandon()
    with pytest.raises(TickwrightError, match="switch 'sprints' is on in this world"):
        Recording(old.save.path, Walkers())
    assert counts(old.save.path, Sprinters()) == (355, 0)
