from dataclasses import dataclass

import pytest

from tests.support.walkers import Walkers
from tickwright import SERVER, Simulation, SimulationSettings, TickwrightError, setting
from tickwright_proto.rules import ModVersion, Rules, describe_difference
from tickwright_simulation.mods import Mod
from tickwright_simulation.rule_files.fingerprint import fingerprint
from tickwright_simulation.stepper import Stepper


@dataclass(frozen=True, kw_only=True)
class FarmSettings(SimulationSettings):
    fields: int = setting(3, "Fields.", minimum=1, world=True)
    verbose: bool = setting(False, "Talk.")


class Farm(Simulation):
    name = "farm"
    settings_type = FarmSettings
    columns = (("grain", "int16"),)

    def __init__(self, settings=None):
        super().__init__(settings)
        self.barn = self.state.add_table("barn", 1, dict(self.columns))

    def generate(self):
        self.barn["grain"] = 7


def farm_snapshot(**settings):
    farm = Farm(FarmSettings(**settings))
    farm.new_world()
    return farm.snapshot()


def test_world_settings_travel_in_the_snapshot_and_local_ones_stay():
    joiner = Farm(FarmSettings(verbose=True))
    joiner.restore(farm_snapshot(seed=5, fields=9))
    assert joiner.settings == FarmSettings(seed=5, fields=9, verbose=True)
    assert joiner.hash() == farm_snapshot(seed=5, fields=9).hash() != farm_snapshot(seed=5).hash()


@pytest.mark.parametrize(("value", "reason"), [(0, "at least 1"), (True, "of type int"), ("3", "of type int")])
def test_a_bad_setting_is_named(value, reason):
    with pytest.raises(TickwrightError, match=f"fields must be {reason}"):
        FarmSettings(fields=value)


def test_a_newer_version_migrates_an_older_world():
    class Newer(Farm):
        version = 2
        columns = (("sacks", "int32"),)

        def migrate(self, old):
            self.barn["sacks"] = old.tables["barn"]["grain"] * 10

    newer = Newer()
    newer.restore(farm_snapshot())
    assert newer.barn["sacks"][0] == 70
    with pytest.raises(TickwrightError, match="version 2 of the rules, but this program has 1"):
        Farm().restore(newer.snapshot())


def test_data_is_never_dropped_without_a_new_version():
    class Edited(Farm):
        columns = (("sacks", "int32"),)

        def rule_sources(self):
            return []

    with pytest.raises(TickwrightError, match=r"barn\.grain"):
        Edited().restore(farm_snapshot())


def test_a_mod_can_be_added_to_a_world_but_not_lost_from_it(tmp_path):
    modded = Farm()
    modded.install(Mod("wells", "1", lambda farm: farm.state.add_table("wells", 2, {"water": "int8"}), tmp_path))
    modded.restore(farm_snapshot())
    assert modded.barn["grain"][0] == 7
    with pytest.raises(TickwrightError, match="has the mod 'wells', which this program lacks"):
        Farm().restore(modded.snapshot())


def test_hooks_run_around_their_target_in_one_game_only(tmp_path):
    calls = []

    def setup(walkers):
        walkers.systems.add("early", lambda: calls.append("early"), before="walk")
        walkers.hook(Walkers.walk, before=lambda: calls.append("before"), after=lambda: calls.append("after"))
        walkers.hook(walkers.commands["push"], after=lambda push, player: calls.append((push.walker, player)))

    modded, plain = Walkers(), Walkers()
    modded.install(Mod("spy", "1", setup, tmp_path))
    for stepper in (Stepper(plain), Stepper(modded)):
        stepper.submit({"type": "push", "walker": 2, "distance": 1}, 4)
        stepper.step()
    assert calls == [(2, 4), "early", "before", "after"]
    assert {hook.mod for hook in modded.hooks} == {"spy"}


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ({"type": "fly"}, "no command of type 'fly'"),
        ({"type": "push", "walker": 1}, "missing required field `distance`"),
        ({"type": "push", "walker": True, "distance": 1}, "Expected `int`, got `bool`"),
        ({"type": "push", "walker": 1, "distance": 1, "far": 1}, "no field 'far'"),
        ({"type": "push", "walker": 99, "distance": 1}, "no walker 99"),
        ({"type": "shed", "on": True}, "Only the server"),
    ],
)
def test_a_refusal_says_why(command, reason):
    assert reason in Walkers().validate(command, 1)


def test_the_server_may_issue_its_own_commands():
    assert Walkers().validate({"type": "shed", "on": True}, SERVER) is None


def test_the_fingerprint_ignores_line_ends_and_place_but_not_code(tmp_path):
    def fingerprint_of(folder, text):
        (tmp_path / folder / ".venv").mkdir(parents=True)
        (tmp_path / folder / ".venv" / "other.py").write_text(folder)
        (tmp_path / folder / "rules.py").write_bytes(text)
        return fingerprint([tmp_path / folder])

    wheel = fingerprint_of("wheel", b"a = 1\nb = 2\n")
    assert wheel == fingerprint_of("checkout", b"a = 1\r\nb = 2\r\n") != fingerprint_of("edited", b"a = 1\nb = 3\n")


@pytest.mark.parametrize(
    ("theirs", "difference"),
    [
        (Rules("other", 1, "f"), "we runs the simulation 'farm', but they runs 'other'"),
        (Rules("farm", 1, "g", (ModVersion("m", "1", "x"),)), "the code of the rules differs"),
        (Rules("farm", 1, "f"), "we has the mod 'm', which they lacks"),
        (Rules("farm", 1, "f", (ModVersion("m", "2", "y"),)), "version 1 of 'm', but they has 2"),
        (Rules("farm", 1, "f", (ModVersion("m", "1", "y"),)), "the code of the mod 'm' differs"),
    ],
)
def test_a_difference_in_rules_is_named(theirs, difference):
    ours = Rules("farm", 1, "f", (ModVersion("m", "1", "x"),))
    assert difference in describe_difference(ours, theirs, we="we", they="they")
    assert describe_difference(ours, ours, we="we", they="they") is None


def test_a_migration_does_not_run_again_when_only_the_code_changes():
    class Newer(Farm):
        version = 2

        def migrate(self, old):
            self.barn["grain"] *= 10

    class Edited(Newer):
        def rule_sources(self):
            return []

        def rules_changed(self, old):
            self.noticed = True

    newer, edited = Newer(), Edited()
    newer.restore(farm_snapshot())
    edited.restore(newer.snapshot())
    assert (edited.barn["grain"][0], edited.noticed) == (70, True)


@dataclass(frozen=True, kw_only=True)
class Unsavable(SimulationSettings):
    corner: tuple = (1, 2)


class Undecorated(SimulationSettings):
    size: int = setting(1, "Size.")


@dataclass
class Nothing:
    pass


@pytest.mark.parametrize(
    ("members", "mistake", "reason"),
    [
        ({"settings_type": Unsavable}, None, "corner is saved with the world"),
        ({"settings_type": Undecorated}, None, "Undecorated needs @dataclass"),
        ({"generate": lambda self: self.state.add_table("late", 1, {})}, None, "must be added in __init__"),
        ({"generate": lambda self: self.barn["gain"]}, None, "columns grain, not gain.* in .*test_simulation.py"),
        ({}, lambda farm: farm.state.add_table("t", 1, {"x": int}), "one of the strings"),
        ({}, lambda farm: farm.systems.add("grow", None), "must be a function"),
        ({}, lambda farm: farm.systems.add("commands", print), "can't be called 'commands'"),
        ({}, lambda farm: setattr(farm, "state", {}), r"\.state is the engine's"),
        ({}, lambda farm: farm.commands.add("x", Nothing, apply=farm.apply), "can't be the method apply"),
    ],
)
def test_a_mistake_in_the_rules_is_explained_before_any_world_is_saved(members, mistake, reason):
    with pytest.raises(TickwrightError, match=reason):
        farm = type("Mistaken", (Farm,), members)()
        if mistake:
            mistake(farm)
        farm.new_world()


def test_validate_may_not_answer_yes_or_no():
    farm = Farm()
    farm.commands.add("x", Nothing, validate=lambda order, player: True, apply=print)
    with pytest.raises(TypeError, match="None to accept or a reason"):
        Stepper(farm).submit({"type": "x"}, 1)


def test_a_probe_that_was_kept_from_the_start_still_records():
    farm = Farm()
    farm.systems.add("count", lambda probe=farm.probe: probe.count("sheep", 3))
    stepper = Stepper(farm)
    stepper.step()
    assert stepper.take_figures()["sheep"] == 3
