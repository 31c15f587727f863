import sys
import types
from dataclasses import make_dataclass
from pathlib import Path

import pytest

from tests.analyzer import workshop
from tickwright_profiler.analyzer.targets import Target
from tickwright_simulation.mods import Mod

MODULE = workshop.__name__
WEIGHT = {"Tool.weight", "Tool.weight (setter)"}


@pytest.mark.parametrize(
    ("target", "rows"),
    [
        (f"{MODULE}:Tool.use", {"Tool.use"}),
        (f"{MODULE}.Tool:use", {"Tool.use"}),
        (f"{MODULE}.Tool.use()", {"Tool.use"}),
        ("tests/analyzer/workshop.py::Tool::use", {"Tool.use"}),
        ("Hatchet:throw", {"Hatchet.throw"}),
        (f"{MODULE}:Hatchet.sharpen", {"Hatchet.sharpen"}),
        (f"{MODULE}:Tool.__rebalance", {"Tool.__rebalance"}),
        ("Tool.weight", WEIGHT),
        ("Tool+Handle", {"Tool.Handle.grip"}),
        ("workshop:decorated", {"decorated"}),
        ("workshop:Tool", {"Tool.use", "Tool.sharpen", "Tool.make", "Tool.__rebalance", *WEIGHT}),
        ("subclasses=workshop:Tool", {"Axe.use", "Hatchet.throw"}),
        ("nested=workshop:Tool", {"Tool.Handle.grip", "Tool.Handle.Wrap.tighten"}),
    ],
)
def test_a_target_has_its_rows_even_if_never_called(rig, target, rows):
    assert rig.open(target).unresolved == {}
    assert set(rig.rows()) == rows


def test_a_module_is_what_it_defines_and_not_what_it_imports(rig):
    rig.open(MODULE)
    assert {row.package for row in rig.rows().values()} == {MODULE}
    assert {"leaf", "Axe.use", "Tool.Handle.Wrap.tighten"} < set(rig.rows())


@pytest.mark.parametrize(
    ("target", "reason"),
    [
        ("workshop:Tool.sharpne", f"the nearest is {MODULE}:Tool.sharpen"),
        ("workshop.hatchet:Throw", f"the nearest is {MODULE}:Hatchet.throw"),
        ("json:dump_s", "the nearest is json:dumps"),
        ("use", "give its whole name"),
        ("time:sleep", "written in C, inside="),
        ("within=workshop:branch", "there are functions, subclasses"),
        ("exec('a=1')", "Nothing loaded"),
        ("workshop:Tool().use()", "Nothing loaded"),
        ("subclasses=workshop:leaf", "not a class"),
        ("inside=workshop:Tool", "not a single Python function"),
        ("hooks=workshop:leaf", "No mod has a hook"),
        ("mod=absent", "no mod named 'absent'"),
        ("::", "isn't a name"),
    ],
)
def test_a_name_that_does_not_resolve_is_reported_and_the_rest_load(rig, target, reason):
    entry = rig.open(target, "workshop:leaf")
    assert reason in entry.unresolved[Target.parse(target).name]
    assert set(rig.rows()) == {"leaf"}


def test_a_row_has_the_name_that_was_asked_for(rig):
    rig.open(*(f"{MODULE}:{name}" for name in ("leaf", "alias", "cheap", "dear")))
    rows = rig.run(lambda: (workshop.alias(), workshop.cheap(), workshop.dear()))
    assert {name: (row.function, row.share) for name, row in rows.items()} == {
        "leaf": ("leaf", 0.5),
        "alias": ("leaf", 0.5),
        "cheap": ("<lambda>", 0.05),
        "dear": ("<lambda>", 0.45),
    }


def test_a_method_under_another_modules_bare_decorator_is_still_its_classs(rig, monkeypatch):
    decorator = eval("lambda function: lambda *arguments: function(*arguments)", {"__name__": "elsewhere"})
    monkeypatch.setattr(workshop.Hatchet, "throw", decorator(workshop.Hatchet.throw))
    monkeypatch.setattr(workshop.Hatchet.throw, "__code__", workshop.Hatchet.throw.__code__.replace(co_filename="a.py"))
    rig.open("workshop:Hatchet")
    assert rig.run(workshop.Hatchet().throw)["Hatchet.throw"].total_ms == 0.001


def test_looking_up_never_imports_or_evaluates(rig, tmp_path, monkeypatch):
    touched = []
    (tmp_path / "never_loaded.py").write_text("def run(): pass\n")
    monkeypatch.syspath_prepend(tmp_path)

    class Touchy:
        def __getattribute__(self, name):
            touched.append(name)

    lazy = types.ModuleType("lazy")
    lazy.__getattr__, lazy.touchy, lazy.touch = touched.append, Touchy(), lambda: touched.append("called")
    monkeypatch.setitem(sys.modules, "lazy", lazy)
    names = ["never_loaded:run", "lazy:missing", "lazy:touchy", "lazy:touchy.deeper", "__import__('never_loaded')"]
    assert list(rig.open(*names, "lazy:touch()").unresolved) == names
    assert touched == []
    assert "never_loaded" not in sys.modules


def before_sweeping(*_):
    workshop.spend(30)
    workshop.leaf()


def install_this_file_as_a_mod(simulation):
    simulation.install(Mod("tidy", "1", lambda game: game.hook(game.sweep, before=before_sweeping), Path(__file__)))


@pytest.mark.parametrize("hooked", ["workshop:Workshop.sweep", "workshop:Workshop"])
def test_the_time_that_a_mod_adds_to_core_code_is_its_own_row(rig, hooked):
    install_this_file_as_a_mod(rig.simulation)
    rig.open(f"hooks={hooked}")
    assert {name: (row.mod, row.total_ms) for name, row in rig.run(workshop.leaf).items()} == {
        "before_sweeping before sweep": ("tidy", 0.04),
        "Workshop.sweep": ("core", 0.001),
    }
    assert rig.rows("Mods' hooks")["before_sweeping before sweep"].total_ms == 0.04


def test_a_mods_total_is_its_self_time(rig):
    install_this_file_as_a_mod(rig.simulation)
    rig.open("mod=tidy", "workshop:leaf")
    assert rig.run(workshop.leaf)["before_sweeping"].mod == "tidy"
    assert {name: row.total_ms for name, row in rig.rows("Mods").items()} == {"tidy": 0.03, "core": 0.021}


def test_core_code_that_a_mod_puts_on_a_roster_is_the_mods(rig):
    rig.simulation.install(Mod("busy", "1", lambda game: game.systems.add("extra", workshop.branch), Path(__file__)))
    rig.run(workshop.leaf)
    assert rig.rows("Tick")["extra"].mod == "busy"
    assert rig.rows("Mods")["busy"].total_ms == 0.025


def test_a_mods_function_that_is_on_no_roster_is_still_the_mods(rig):
    def validate(order, player):
        workshop.spend(40)

    def setup(game):
        game.commands.add("knock", make_dataclass("Knock", []), validate=validate, apply=lambda order, player: None)

    rig.simulation.install(Mod("strict", "1", setup, Path(__file__)))
    rig.open()
    rig.stepper.submit({"type": "knock"}, 1)
    rig.run(workshop.leaf)
    assert [(row.mod, row.total_ms) for row in rig.rows("Mods' callbacks").values()] == [("strict", 0.04)]
    assert rig.rows("Mods")["strict"].total_ms == 0.04
