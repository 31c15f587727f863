"""A removal takes the tables of the removed mod, and no others."""

import dataclasses

import pytest

from tests.support.walkers import Walkers
from tickwright import SnapshotError
from tickwright_simulation.mods import Mod
from tickwright_simulation.state.snapshot import decode_snapshot, encode_snapshot


@pytest.fixture
def mod(tmp_path):
    def make(name, *tables, version="1", only_beside=""):
        def setup(game):
            for table in tables if not only_beside or only_beside in game.state else ():
                game.state.add_table(table, 1, {"count": "int32"})

        source = tmp_path / "-".join((name, *tables)) / f"{name}.py"
        source.parent.mkdir(exist_ok=True)
        source.write_text(f"TABLES = {tables}")
        return Mod(name, version, setup, source)

    return make


def game(*mods):
    walkers = Walkers()
    for mod in mods:
        walkers.install(mod)
    return walkers


def world(*mods):
    walkers = game(*mods)
    walkers.new_world()
    return decode_snapshot(encode_snapshot(walkers.snapshot()))


def tables_left(snapshot, *mods):
    walkers = game(*mods)
    walkers.restore(snapshot, without=["bees"])
    return {table.name for table in walkers.state} - set(world().tables)


def test_a_table_that_an_edit_dropped_does_not_go_with_another_mod(mod):
    saved = world(mod("ants", "nest", "eggs"), mod("bees", "hive"))
    with pytest.raises(SnapshotError, match=r"the column eggs\.count"):
        tables_left(saved, mod("ants", "nest"))
    assert tables_left(saved, mod("ants", "nest", version="2")) == {"nest"}
    assert tables_left(saved, mod("ants", "nest", "eggs", "queen")) == {"nest", "eggs", "queen"}


def test_nor_does_one_that_the_game_itself_dropped(mod):
    saved = world(mod("bees", "hive", "weather"))
    older = dataclasses.replace(saved, table_mods={"hive": "bees"}, rules=_with_fingerprint(saved.rules, "older"))
    with pytest.raises(SnapshotError, match=r"the column weather\.count"):
        tables_left(older)
    assert tables_left(dataclasses.replace(older, table_mods=saved.table_mods)) == set()


def _with_fingerprint(rules, fingerprint):
    return type(rules)(rules.name, rules.version, fingerprint, rules.mods)


def test_a_table_that_another_mod_has_only_beside_the_removed_one_goes_too(mod):
    mead = mod("mead", "casks", only_beside="hive")
    saved = world(mod("bees", "hive"), mead)
    assert "casks" in saved.tables and tables_left(saved, mead) == set()


def test_a_world_without_the_record_loses_no_table_that_may_be_an_edited_mods(mod):
    def unrecorded(*bees_tables):
        return dataclasses.replace(world(mod("ants", "nest"), mod("bees", *bees_tables)), table_mods=None)

    assert tables_left(unrecorded("hive"), mod("ants", "nest")) == {"nest"}
    assert tables_left(unrecorded("bees.hive"), mod("ants", "nest", "eggs")) == {"nest", "eggs"}
    with pytest.raises(SnapshotError, match="whose its table 'nest' is, and the mod 'ants' has changed too"):
        tables_left(unrecorded("hive"), mod("ants"))


def test_a_world_without_mods_is_encoded_without_the_record():
    assert b"table_mods" not in encode_snapshot(world())
