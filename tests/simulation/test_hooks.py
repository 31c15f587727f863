import functools
import sys

import pytest

from tests.support.peers import RawPeer
from tests.support.walkers import Walkers
from tickwright import SERVER, TickwrightError
from tickwright.testing import Sandbox
from tickwright_simulation.mods import Mod
from tickwright_simulation.stepper import Stepper
from tickwright_simulation.switches import pending_switch_commands


def modded(tmp_path, *setups, rules=Walkers):
    simulation = rules()
    for number, setup in enumerate(setups):
        simulation.install(Mod(f"mod{number}", "1", setup, tmp_path))
    return simulation


@pytest.mark.parametrize(
    "target",
    [lambda game: game.walk, lambda game: game.systems["walk"], lambda game: game.systems.calls["walk"]],
)
def test_every_mod_may_hook_the_same_function_however_it_names_it(tmp_path, target):
    calls = []

    def setup(name, game):
        game.hook(game.generate, after=lambda: calls.append(f"{name} generated"))
        game.hook(target(game), before=lambda: calls.append(f"{name} walks"))

    game = modded(tmp_path, *(functools.partial(setup, name) for name in "abc"))
    game.new_world()
    Stepper(game).step()
    assert calls == [f"{name} {what}" for what in ("generated", "walks") for name in "abc"]


def test_a_hooked_method_that_is_added_as_a_system_runs_each_hook_once(tmp_path):
    calls = []

    def setup(game):
        game.hook(game.entity_count, after=lambda: calls.append("first"))
        game.systems.add("count", game.entity_count)
        game.hook(game.entity_count, after=lambda: calls.append("second"))

    Stepper(modded(tmp_path, setup)).step()
    assert calls == ["first", "second"]


def test_static_and_renamed_methods_can_be_hooked(tmp_path):
    class Odd(Walkers):
        double = staticmethod(lambda number: 2 * number)

    calls = []
    game = modded(tmp_path, lambda game: game.hook(game.double, before=calls.append), rules=Odd)
    assert (game.double(4), calls) == (8, [4])


class Pump:
    def run(self):
        pass


def with_pumps(tmp_path, calls, target):
    def setup(game):
        for name in ("east", "west"):
            game.systems.add(name, Pump().run)
        game.hook(target(game), after=lambda: calls.append(game.state.tick))

    return modded(tmp_path, setup)


@pytest.mark.parametrize(("target", "runs"), [(lambda game: game.systems["west"], 1), (lambda game: Pump.run, 2)])
def test_a_hook_on_one_objects_method_is_on_that_object_alone(tmp_path, target, runs):
    calls = []
    game = with_pumps(tmp_path, calls, target)
    game.new_world()
    Stepper(game).step()
    assert len(calls) == runs


def test_older_history_keeps_such_a_hook_on_every_object(tmp_path):
    calls = []
    game = with_pumps(tmp_path, calls, lambda game: game.systems["west"])
    game.new_world(switched_on=False)
    Stepper(game).step()
    Stepper(game).submit(*pending_switch_commands(game), SERVER)
    Stepper(game).step()
    assert calls == [0, 0, 1]


def test_a_method_of_an_object_that_never_runs_is_refused(tmp_path):
    with pytest.raises(TickwrightError, match="run can't be hooked"):
        with_pumps(tmp_path, [], lambda game: Pump().run)


@pytest.mark.parametrize("method", ["generate", "bind"])
def test_sys_exit_while_making_a_world_is_an_error(method):
    with pytest.raises(TickwrightError, match=r"no map in .*test_hooks\.py"):
        type("Quitter", (Walkers,), {method: lambda self: sys.exit("no map")})().new_world()


def test_sys_exit_in_a_mod_a_tick_or_a_command_is_an_error(tmp_path):
    def quit_(*_):
        sys.exit("no map")

    with pytest.raises(TickwrightError, match="'mod0' failed to set up: SystemExit: no map"):
        modded(tmp_path, quit_)
    stepper = Stepper(type("Quitter", (Walkers,), {"walk": quit_, "push": quit_})())
    for call in (stepper.step, lambda: stepper.submit({"type": "push", "walker": 0, "distance": 1}, 1)):
        with pytest.raises(Exception, match=r"sys\.exit\('no map'\)"):
            call()


def test_a_client_of_version_0_1_is_told_why_it_cannot_join_such_a_game(tmp_path):
    with Sandbox(lambda: with_pumps(tmp_path, [], lambda game: game.systems["west"])) as sandbox:
        assert "Upgrade Tickwright" in RawPeer(sandbox).hello().goodbye
        client = sandbox.join("Ada")
        sandbox.run_until(lambda: client.counters.verified_ticks)
