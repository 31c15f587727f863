"""No value changes unnoticed when a column does, and whatever is saved can be opened."""

from dataclasses import dataclass

import numpy as np
import pytest

from tests.saves.recording import Recording, files_in, reopened
from tickwright import Simulation, SimulationSettings, TickwrightError, setting
from tickwright_simulation.mods import Mod
from tickwright_simulation.state.snapshot import decode_snapshot, encode_snapshot


def barn(kind, values=0, version=1, rows=2, **members):
    def declare(self, settings=None):
        Simulation.__init__(self, settings)
        self.barn = self.state.add_table("barn", rows, {"grain": kind, "spare": "int32"})

    def generate(self):
        self.barn["grain"] = values

    members = {"name": "barn", "version": version, "__init__": declare, "generate": generate, **members}
    return type("Barn", (Simulation,), members)()


def migrated(old_kind, values, new_kind, **members):
    old, new = barn(old_kind, values), barn(new_kind, version=2, **members)
    old.new_world()
    new.restore(old.snapshot())
    return new.barn["grain"].tolist()


@pytest.mark.parametrize(
    ("old_kind", "values", "new_kind", "reason"),
    [
        ("int32", [5, 300], "int8", "is now int8, which can't hold the 300 in row 1"),
        ("int8", [-1, 0], "uint8", "is now uint8, which can't hold the -1 in row 0"),
        ("uint32", [0, 2**31], "int32", "is now int32, which can't hold the 2147483648 in row 1"),
        (("int16", 2), [[0, 0], [0, 999]], ("int8", 3), "is now int8, which can't hold the 999 in row 1"),
        (("int8", 3), [[1, 0, 0], [0, 0, 7]], ("int8", 2), "has another width, which would drop values of row 1"),
        ("int8", [3, 0], ("int8", 2), "has another width, which would drop values of row 0"),
        (("int8", 2), [[0, 0], [4, 0]], "int8", "has another width, which would drop values of row 1"),
    ],
)
def test_a_value_that_its_new_column_cannot_hold_is_refused_by_name(old_kind, values, new_kind, reason):
    with pytest.raises(TickwrightError, match=rf"barn\.grain {reason}"):
        migrated(old_kind, values, new_kind)


def test_values_that_fit_need_no_migration():
    assert migrated("int32", [-128, 127], "int8") == [-128, 127]
    assert migrated(("int8", 3), [[1, 2, 0], [3, 4, 0]], ("int16", 2)) == [[1, 2], [3, 4]]


def fill(column, values_of):
    return lambda self, old: self.barn.__setitem__(column, values_of(self, old.tables["barn"]))


def test_a_migration_may_deal_with_them():
    clip = fill("grain", lambda self, old: old["grain"].clip(0, 127))
    assert migrated("int32", [5, 300], "int8", migrate=clip) == [5, 127]
    assert migrated("int32", [5, 256], "int8", migrate=fill("grain", lambda self, old: 0)) == [0, 0]
    keep_the_rest = fill("spare", lambda self, old: old["grain"][:, 1])
    assert migrated(("int8", 2), [[1, 2], [3, 4]], ("int8", 1), migrate=keep_the_rest) == [[1], [3]]


@pytest.mark.parametrize(
    "migrate", [fill("spare", lambda self, old: old["grain"]), fill("grain", lambda self, old: self.barn["grain"] // 3)]
)
def test_a_migration_that_leaves_or_uses_the_wrapped_value_has_not(migrate):
    with pytest.raises(TickwrightError, match="can't hold the 300"):
        migrated("int32", [5, 300], "int8", migrate=migrate)


def test_a_mods_column_is_guarded_alike_and_the_save_is_left_as_it_was(tmp_path):
    def with_wells(kind, version, mends=False):
        def setup(game):
            wells = game.state.add_table("wells", 1, {"water": kind})
            game.hook(game.generate, after=lambda: wells.__setitem__("water", 300))
            if mends:
                game.hook(game.rules_changed, after=lambda old: wells.__setitem__("water", 100))

        game = barn("int8")
        game.install(Mod("wells", version, setup, tmp_path / "wells.py"))
        return game

    (tmp_path / "wells.py").touch()
    reopened(tmp_path / "game.save", with_wells("int32", "1"))
    before = files_in(tmp_path)
    with pytest.raises(TickwrightError, match=r"wells\.water is now int8"):
        reopened(tmp_path / "game.save", with_wells("int8", "2"))
    assert files_in(tmp_path) == before
    assert reopened(tmp_path / "game.save", with_wells("int8", "2", mends=True)).state["wells"]["water"][0] == 100


@pytest.mark.slow
def test_a_world_of_513_mib_opens_again(tmp_path):
    def large():
        return barn("int32", rows=513 * 2**17, generate=lambda self: self.barn["grain"].put(-1, 7))

    Recording(tmp_path / "game.save", large()).save.close()
    assert reopened(tmp_path / "game.save", large()).barn["grain"][-1] == 7


def test_the_limit_on_size_is_met_before_a_table_grows():
    game = barn("int32")
    game.state.add_table("other", 1, {"x": "int8"})
    with pytest.raises(TickwrightError, match="'barn' would take the world to 2,049 MiB, over the limit of 2,048"):
        game.state.resize({"other": 5, "barn": 2**28})
    assert (len(game.barn), len(game.state["other"])) == (2, 1)
    with pytest.raises(TickwrightError, match="over the limit of 2,048 MiB"):
        game.state.add_table("map", 2**30, {"x": "int32"})


def test_a_length_that_numpy_worked_out_can_be_saved():
    game = barn(("int8", np.int64(2)))
    game.new_world()
    game.state.resize({"barn": np.int8(100)})
    assert decode_snapshot(encode_snapshot(game.snapshot())).hash() == game.hash()
    with pytest.raises(TickwrightError, match="'barn' must be a whole number"):
        game.state.resize({"barn": 2.5})


@dataclass(frozen=True, kw_only=True)
class Wordy(SimulationSettings):
    story: str = setting("x" * 9 * 2**20, "The story.", world=True)


@pytest.mark.parametrize(
    ("members", "reason"),
    [
        ({"name": "n" * 101}, "length <= 100 in the simulation's name"),
        ({"version": "1.0"}, "got `str` in the simulation's version"),
        ({"settings_type": Wordy}, "its settings and the names of its columns take over 8 MiB"),
    ],
)
def test_a_world_that_could_never_be_opened_is_not_made(tmp_path, members, reason):
    with pytest.raises(TickwrightError, match=reason):
        reopened(tmp_path / "game.save", barn("int8", **members))
    assert not files_in(tmp_path)
