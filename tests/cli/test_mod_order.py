import itertools

import pytest

from tickwright import TickwrightError
from tickwright.mods import load_mods
from tickwright_proto.rules import ModVersion, Rules, describe_difference


def write(folder, **mods):
    for name, lines in mods.items():
        (folder / name).mkdir()
        (folder / name / "__init__.py").write_text(f"{lines}\ndef setup(game): pass\n")
    return list(mods)


def test_mods_load_after_what_they_name_and_otherwise_by_name_whatever_the_flags_and_folders(tmp_path):
    folders = write(
        tmp_path,
        order_a="NAME = 'addon'\nNEEDS_MODS = ['mines']\nimport order_z",
        order_b="NAME = 'zoo'",
        order_c="NAME = 'bridges'\nAFTER_MODS = ('addon', 'absent')",
        order_d="NAME = 'canals'",
        order_z="NAME = 'mines'",
    )
    for flags in itertools.permutations(folders):
        assert [mod.name for mod in load_mods(flags, tmp_path)] == ["canals", "mines", "addon", "bridges", "zoo"]


@pytest.mark.parametrize(
    ("mods", "problem"),
    [
        ({"hen": "NEEDS_MODS = 'egg'", "egg": "AFTER_MODS = ['hen']"}, "circle: 'egg' before 'hen' before 'egg'"),
        ({"hen": "NEEDS_MODS = ['egg']"}, "'hen' needs the mod 'egg', which isn't loaded. Add it with --mod"),
        ({"hen": "NEEDS_MODS = ['egg']", "egg-main": ""}, "If that is 'egg-main', rename its folder"),
        ({"hen": "NEEDS_MODS = 3"}, "must be a list of names"),
        ({"hen": "import no_such_egg", "egg": ""}, "no_such_egg"),
    ],
)
def test_what_keeps_mods_from_loading_is_named(tmp_path, mods, problem):
    with pytest.raises(TickwrightError, match=problem):
        load_mods(write(tmp_path, **mods), tmp_path)


@pytest.mark.parametrize(
    ("name", "code", "is_alike"), [("cellars-1.0", "b", True), ("Keller", "a", True), ("cellars-extra", "b", False)]
)
def test_a_mod_under_another_name_is_recognised_by_its_code_or_its_stem(name, code, is_alike):
    ours, theirs = (
        Rules("game", 1, "", (ModVersion(*mod),)) for mod in (("cellars-main", "1", "a"), (name, "1", code))
    )
    said = describe_difference(ours, theirs, we="the server", they="the client")
    assert (f"rename {name!r} to 'cellars-main'" in said) == is_alike
