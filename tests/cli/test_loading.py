import pickle
import sys
from pathlib import Path

import pytest

from tests.support.processes import WALKERS
from tickwright.loading import SimulationFactory
from tickwright_proto.errors import SimulationError

GAME = """
from tickwright_proto.simulation import Simulation
class Game(Simulation): ...
class Fussy(Simulation):
    def __init__(self): ...
class Helper: ...
"""


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def write_mod(folder, extra=""):
    write(f"{folder}/__init__.py", f"def setup(simulation):\n    simulation.systems.add(__name__, print)\n{extra}")


def modded(*mods):
    return SimulationFactory(WALKERS[1], mods=mods)()


@pytest.fixture(autouse=True)
def _forget_imports(tmp_path):
    yield
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.mark.parametrize("target", ["my_game:Game", "my_game.py:Game", "games.my_game:Game", "games/my_game.py:Game"])
def test_a_simulation_is_found_from_the_current_folder(target):
    write("games/my_game.py" if target.startswith("games") else "my_game.py", GAME)
    simulation = SimulationFactory(target, {"seed": 7})()
    assert (simulation.rules.name, simulation.settings.seed) == ("Game", 7)


def test_a_factory_survives_pickling_and_a_change_of_folder(monkeypatch):
    write("my_game.py", GAME)
    write_mod("bees")
    pickled = pickle.dumps(SimulationFactory("my_game:Game", mods=("bees",)))
    monkeypatch.chdir("bees")
    factory = pickle.loads(pickled)
    assert [mod.name for mod in factory().mods] == ["bees"]
    assert factory() is not factory()


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("my_game", "as module:Class"),
        ("./my_game:Game", "as module:Class or file.py:Class"),
        ("no_game:Game", "'no_game' is neither in"),
        ("no_game.py:Game", "no_game.py doesn't exist"),
        ("my_game:Gaem", "no class Gaem; its simulations are Game, Fussy"),
        ("my_game:Helper", "not a subclass"),
        ("my_game:Fussy", r"Fussy\(settings\) failed: TypeError"),
        ("needy:Game", r"No module named 'not_installed' in .*needy\.py, line 2"),
        ("garbled:Game", r"garbled\.py, line 1"),
    ],
)
def test_a_simulation_that_cannot_be_loaded_says_why(target, expected):
    write("my_game.py", GAME)
    write("needy.py", "\nimport not_installed")
    write("garbled.py", "def (")
    with pytest.raises(SimulationError, match=expected):
        SimulationFactory(target)()


def test_mods_load_once_and_in_order_of_name_whatever_the_order_given():
    write_mod("wolves")
    write_mod("z-download", "NAME = 'bees'\nVERSION = '2.1'")
    one, other = modded("wolves", "z-download"), modded("./z-download/", "wolves", "wolves/__init__.py")
    assert [(mod.name, mod.version, mod.package) for mod in one.mods] == [
        ("bees", "2.1", "z_download"),
        ("wolves", "0", "wolves"),
    ]
    assert one.rules == other.rules
    assert list(other.systems.functions) == ["walk", "z_download", "wolves"]


def test_a_mod_may_be_one_file_or_have_modules_of_its_own():
    write("wolves.py", "def setup(simulation): ...")
    write("mods/bees/__init__.py", "from .hives import setup")
    write("mods/bees/hives.py", "def setup(simulation): ...")
    assert [mod.source for mod in modded("wolves.py", "mods/bees").mods] == [
        Path("mods/bees").resolve(),
        Path("wolves.py").resolve(),
    ]


def test_an_installed_mod_is_loaded_only_when_named(monkeypatch):
    write_mod("site/honey_mod")
    write("site/honey_mod-1.4.dist-info/METADATA", "Metadata-Version: 2.1\nName: honey-mod\nVersion: 1.4\n")
    write("site/honey_mod-1.4.dist-info/entry_points.txt", "[tickwright.mods]\nhoney = honey_mod\n")
    monkeypatch.syspath_prepend(Path("site").resolve())
    assert modded().mods == []
    assert "honey_mod" not in sys.modules
    assert [(mod.name, mod.version) for mod in modded("honey").mods] == [("honey", "1.4")]
    with pytest.raises(SimulationError, match=r"hony is neither a folder nor .* \(installed: honey\)"):
        modded("hony")


@pytest.mark.parametrize(
    ("mods", "expected"),
    [
        (["mods"], r"no __init__\.py; did you mean .*bees\?"),
        (["idle"], r"must define setup\(simulation\)"),
        (["broken"], r"ZeroDivisionError: division by zero in .*__init__\.py, line 3"),
        (["failing"], "'failing' failed to set up"),
        (["mods/json"], "has the name of the Python module 'json'"),
        (["mods/bees", "old/bees"], "have the same name"),
        (["mods/core"], "can't be called 'core'"),
        (["nameless"], "NAME of the mod"),
    ],
)
def test_a_mod_that_cannot_be_loaded_says_why(mods, expected):
    for folder in ("mods/bees", "old/bees", "mods/json", "mods/core"):
        write_mod(folder)
    write_mod("broken", "1 / 0")
    write_mod("nameless", "NAME = ''")
    write("idle/__init__.py", "")
    write("failing/__init__.py", "def setup(simulation): simulation.nothing")
    with pytest.raises(SimulationError, match=expected):
        modded(*mods)
