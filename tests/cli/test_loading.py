import pickle
import sys
from pathlib import Path

import pytest

from tests.support.processes import WALKERS
from tickwright.loading import SimulationFactory
from tickwright_proto.errors import SimulationError

GAME = """
from tickwright_simulation.simulation import Simulation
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


def forget(folder):
    for name, module in list(sys.modules.items()):
        if str(folder) in f"{vars(module).get('__file__')} {vars(module).get('__path__')}":
            del sys.modules[name]
    sys.path[:] = [entry for entry in sys.path if str(folder) not in entry]


@pytest.fixture(autouse=True)
def _forget_imports(tmp_path):
    yield
    forget(tmp_path)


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
    write("site/malformed-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: malformed\nVersion: 1.0\n")
    write("site/malformed-1.0.dist-info/entry_points.txt", "[other]\nno equals sign\n")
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


RULES = "from tickwright_simulation.simulation import Simulation\n{}\nclass Game(Simulation): ...\n"


@pytest.mark.parametrize(
    ("target", "module", "imports", "packages"),
    [
        ("pkg/rules.py", "pkg.rules", "from . import tuning", ["pkg"]),
        ("pkg/rules.py", "pkg.rules", "from .tuning import SPEED", []),
        ("pkg/rules.py", "pkg.rules", "import pkg.tuning", ["pkg"]),
        ("pkg/rules.py", "pkg.rules", "from pkg.tuning import SPEED", []),
        ("pkg/rules.py", "pkg.rules", "def later():\n    from . import tuning\nlater()", ["pkg"]),
        ("pkg/deep/rules.py", "pkg.deep.rules", "from ..tuning import SPEED", ["pkg", "pkg/deep"]),
        ("pkg/deep/rules.py", "pkg.deep.rules", "from . import outward", ["pkg/deep"]),
        ("pkg/deep/rules.py", "pkg.deep.rules", "from pkg import tuning", []),
        ("pkg/__init__.py", "pkg", "from .tuning import SPEED", []),
        ("./pkg", "pkg", "from .tuning import SPEED", []),
        ("pkg/deep/", "pkg.deep", "from . import outward", ["pkg"]),
    ],
)
def test_a_file_in_a_package_is_the_same_game_as_its_module(tmp_path, target, module, imports, packages):
    write("src/pkg/tuning.py", "SPEED = 1")
    write("src/pkg/deep/outward.py", "from ..tuning import SPEED")
    for package in packages:
        write(f"src/{package}/__init__.py", "")
    write(f"src/{target}" if target.endswith(".py") else f"src/{target}/__init__.py", RULES.format(imports))
    factory = SimulationFactory(f"src/{target}:Game")
    by_path = factory()
    assert type(by_path).__module__ == module and type(factory()) is type(by_path)
    rules = by_path.rules
    forget(tmp_path)
    assert SimulationFactory(f"{module}:Game", folder=tmp_path / "src")().rules == rules


@pytest.mark.parametrize(
    "imports", ["import tuning", "try:\n    from . import tuning\nexcept ImportError:\n    import tuning"]
)
@pytest.mark.parametrize("package", ["pkg", "json", "my.game-1"])
def test_a_file_that_works_as_a_script_needs_nothing_of_its_package(package, imports):
    write(f"{package}/__init__.py", "raise RuntimeError")
    write(f"{package}/tuning.py", "")
    write(f"{package}/rules.py", RULES.format(imports))
    assert type(SimulationFactory(f"{package}/rules.py:Game")()).__module__ == "rules"


def test_a_mistake_in_a_package_is_named_rather_than_the_relative_import():
    write("pkg/tuning.py", "1 / 0")
    write("pkg/rules.py", RULES.format("from . import tuning"))
    with pytest.raises(SimulationError, match=r"ZeroDivisionError.*tuning\.py, line 1"):
        SimulationFactory("pkg/rules.py:Game")()


def test_a_windows_path_is_taken_for_a_path():
    with pytest.raises(SimulationError, match=r"file C:\\games\\rules.py doesn't exist"):
        SimulationFactory(r"C:\games\rules.py:Game")()


@pytest.mark.slow
def test_mods_inside_the_rules_package_share_its_modules_also_in_the_workers_of_check(processes):
    write("pkg/__init__.py", "")
    write("pkg/base.py", "from tests.support.walkers import Walkers\nclass Base(Walkers): ...")
    write("pkg/rules.py", "from .base import Base\nclass Game(Base): ...")
    setup = "from {}rules import Game\ndef setup(game): assert isinstance(game, Game)"
    write("pkg/mods/bees.py", setup.format(".."))
    write("pkg/mods/wolves/__init__.py", setup.format("..."))
    write("ants.py", setup.format(""))
    mods = ("--mod", "pkg/mods/bees.py", "--mod", "pkg/mods/wolves", "--mod", "ants.py")
    checked = processes.run("check", "--simulation", "pkg/rules.py:Game", *mods, "--ticks", "20")
    assert checked.returncode == 0, checked.stderr
