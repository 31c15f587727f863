"""A save that gains or loses a mod."""

import dataclasses
import json
import shutil
import time

import pytest

from tests.saves.recording import PUSH, Recording
from tests.support.processes import WALKERS, Processes
from tests.support.walkers import Walkers
from tickwright import TickwrightError, with_mods
from tickwright.replay import Replay
from tickwright_server.saves.history import SaveHistory

BEES = """
import dataclasses
from tickwright import Dice, Switch

@dataclasses.dataclass
class Buzz:
    pass

def setup(game):
    hive, dice = game.state.add_table("hive", 1, {"honey": "int32"}), Dice(game, "bee dice")
    Switch(game, "bees.swarming")

    def gather(*_):
        hive["honey"] += 1
        game.walkers["pushes"][0] += 1

    game.systems.add("bees", gather)
    game.commands.add("buzz", Buzz, apply=gather)
"""
ANTS = "def setup(game): game.state.add_table('nest', 1, {'ants': 'int32'})"
BROKEN = "def setup(game): game.systems.add('broken', lambda: 1 // 0)"


@pytest.fixture
def path(tmp_path, monkeypatch):
    for name, source in {"bees": BEES, "ants": ANTS, "broken": BROKEN}.items():
        (tmp_path / f"{name}.py").write_text(source)
    (tmp_path / "mead.py").write_text("NEEDS_MODS = ['bees']\ndef setup(game): pass")
    monkeypatch.chdir(tmp_path)
    return tmp_path / "tickwright.save"


def game(*mods, remove=()):
    return with_mods(Walkers, *(f"{mod}.py" for mod in mods), remove=remove)()


def played(path, *mods, remove=(), ticks=100):
    recording = Recording(path, game(*mods, remove=remove))
    recording.play(ticks, [PUSH], snapshot=True)
    recording.save.close()
    return recording.simulation


def mods_in(path):
    with SaveHistory(path) as history:
        return [mod.name for mod in history.snapshots[-1].rules.mods]


def copies_of(path):
    return sorted(path.parent.glob("*.before*"))


def test_a_removal_keeps_a_copy_says_what_went_and_is_harmless_when_repeated(path, caplog):
    before = played(path, "ants", "bees")
    after = Recording(path, game("ants", remove=["bees"]))
    after.save.abandon()
    assert (after.simulation.walkers.buffer == before.walkers.buffer).all()
    (said,) = [message for message in caplog.messages if "Removed the mod 'bees'" in message]
    assert "the table 'hive'" in said and "bee dice" in said and "nest" not in said
    (copy,) = copies_of(path)
    assert (mods_in(copy), mods_in(path)) == (["ants", "bees"], ["ants"])

    caplog.clear()
    caplog.set_level("INFO")
    played(path, "ants", remove=["bees"])
    assert "has no mod 'bees'" in caplog.text and "Removed" not in caplog.text
    assert played(path, "ants").state.tick == 300
    assert copies_of(path) == [copy]
    assert Recording(copy, game("ants", "bees")).simulation.hash() == before.hash()


def test_a_save_whose_mod_is_missing_names_the_flag_and_stays_as_it_is(path):
    played(path, "ants", "bees")
    before = path.read_bytes()
    with pytest.raises(TickwrightError, match=r"with --mod, or .*`serve --remove-mod ants`"):
        Recording(path, game(remove=["bees"]))
    with pytest.raises(TickwrightError, match="'bees' can't be removed, since 'mead' needs it"):
        game("ants", "mead", remove=["bees"])
    with pytest.raises(TickwrightError, match="'bees' is both loaded and removed"):
        game("ants", "bees", remove=["bees"])
    assert (path.read_bytes(), copies_of(path)) == (before, [])


def test_a_mod_under_another_folder_name_is_not_offered_for_removal(path):
    for name in ("bees-main", "bees-1.0"):
        shutil.copy("bees.py", f"{name}.py")
    played(path, "bees-main")
    with pytest.raises(TickwrightError, match=r"rename 'bees-1\.0' to 'bees-main'") as refusal:
        Recording(path, game("bees-1.0"))
    assert "--remove-mod" not in str(refusal.value)


def test_a_removal_after_a_crash_keeps_the_other_commands_and_says_that_it_ran_ticks_again(path, caplog):
    crashed = Recording(path, game("bees"))
    crashed.play(70, [{"type": "buzz"}, PUSH])
    crashed.save.abandon()
    plain = Recording(path.with_name("plain.save"))
    plain.play(70, [PUSH])
    assert Recording(path, game(remove=["bees"])).simulation.hash() == plain.simulation.hash()
    assert "its last 70 ticks were run again without the mod 'bees'" in caplog.text


def test_history_verifies_on_the_side_of_the_removal_whose_mods_are_loaded(path):
    played(path, "bees", ticks=100)
    played(path, remove=["bees"], ticks=30)
    for mods, verified, removed in (((), 30, {"bees": 100}), (("bees",), 100, {})):
        with Replay(path, game(*mods), 50) as replay:
            replay.advance()
            assert (replay.faithful, replay.removed_mods()) == (bool(mods), removed)
            replay.seek(130)
            result = replay.verify()
        assert dataclasses.astuple(result) == (verified, 130 - verified, [])


def test_a_mod_that_raises_in_its_first_tick_leaves_the_save_as_it_was(path):
    before, contents = played(path).hash(), path.read_bytes()
    with pytest.raises(TickwrightError, match="left as it is: with the mod 'broken', tick 101 raised ZeroDivision"):
        Recording(path, game("broken"))
    assert path.read_bytes() == contents and copies_of(path) == []
    assert Recording(path, game()).simulation.hash() == before


def test_a_mod_that_raises_in_the_first_tick_of_a_new_world_leaves_no_save(path):
    with pytest.raises(TickwrightError, match="wasn't made: with the mod 'broken', tick 1 raised ZeroDivision"):
        Recording(path, game("broken"))
    untried = game("bees")
    untried.new_world()
    assert Recording(path, game("bees")).simulation.hash() == untried.hash()


@pytest.mark.parametrize("frame", [{"ticks": 1}, {"commands": [{"type": "buzz"}]}])
def test_a_save_needs_a_new_mod_only_once_the_game_has_gone_on(path, frame):
    played(path)
    idle = Recording(path, game("bees"))
    assert (idle.tick, idle.simulation.state["hive"]["honey"][0]) == (100, 0)
    idle.play(snapshot=True)
    idle.save.close()
    assert mods_in(path) == []

    going = Recording(path, game("bees"))
    going.play(**frame)
    going.save.abandon()
    assert mods_in(path) == ["bees"]
    assert Recording(path, game("bees")).simulation.hash() == going.simulation.hash()


@pytest.mark.slow
@pytest.mark.parametrize("start", [("--speed", "0"), ("--set", "pause_when_empty=true")])
def test_a_server_that_never_ticks_leaves_the_save_without_its_new_mod(path, start):
    played(path)
    with Processes(path.parent) as processes:
        assert processes.serve(*WALKERS, "--mod", "bees.py", *start).stop() == 0
    assert mods_in(path) == []


@pytest.mark.slow
def test_kills_during_a_removal_always_leave_a_whole_game(path):
    """Each kill comes a little longer after the first sign of the copy, and the last server is left to finish."""
    with_bees = played(path, "bees")
    contents, variable = path.read_bytes(), {"TICKWRIGHT_REMOVE_MODS": "bees"}
    without = game()
    without.restore(with_bees.snapshot(), without=["bees"])
    (path.parent / "bees.py").rename(path.parent / "elsewhere")
    with Processes(path.parent) as processes:
        for delay_seconds in (0, 0.004, 0.01, 0.02, 0.05, 0.15):
            for file in path.parent.glob("*tickwright.save*"):
                file.unlink()
            path.write_bytes(contents)
            server = processes.serve(*WALKERS, "--speed", "0", env=variable, wait=False)
            while not (any(path.parent.glob(".*draft")) or copies_of(path)):
                assert server.returncode is None, server.stderr
                time.sleep(0.0005)
            time.sleep(delay_seconds)
            server.kill()
            assert mods_in(path) == ["bees"] or copies_of(path)
            resumed = Recording(path, game(remove=["bees"]))
            resumed.save.close()
            assert resumed.simulation.hash() == without.hash()
            (copy,) = copies_of(path)
            with SaveHistory(copy) as history:
                assert history.load(history.snapshots[-1]).hash() == with_bees.hash()

        assert processes.serve(*WALKERS, "--speed", "0", "--remove-mod", "bees").stop() == 0
        replay = processes.run("replay", path, *WALKERS, "--verify", "--json")
    assert (replay.returncode, json.loads(replay.stdout)["unverifiable_ticks"]) == (0, 100)
    assert "The mod 'bees' was removed at tick 100" in replay.stderr
