"""Packed rules hold the right files, load without the originals, and are refused by name if a browser would fail."""

import io
import json
import re
import shutil
import sqlite3
import subprocess
import sys
import textwrap
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from tickwright_server.saves.format import APPLICATION_ID
from tickwright_server.site.secrets import holds_secret

ROOT = Path(__file__).parents[2]
RULES = """
import json
from pathlib import Path
from tickwright import Simulation
{top}
class Pot(Simulation):
    def __init__(self, settings=None):
        super().__init__(settings)
        self.pot = self.state.add_table("pot", 1, {{"coins": "int64"}})
        self.systems.add("pay", self.pay)

    def pay(self):
        {pay}
"""
PACK = """
import asyncio, json, logging, pathlib, sys
from tickwright import TickwrightError
from tickwright.loading import SimulationFactory
from tickwright.browser.rules.packing import pack_rules
from tickwright.browser.rules.preparing import prepare_rules
from tickwright_simulation.stepper import Stepper
logging.basicConfig()
options = json.loads(sys.argv[1])
simulation = SimulationFactory(options["target"], mods=tuple(options["mods"]))()
exec(options["before"])
simulation.new_world()
found = {"hash": Stepper(simulation).step(), "rules": repr(simulation.rules)}
exec(options["after"])
try:
    packed = pack_rules(simulation, secrets=["hunter2", "a-long-admin-token"], never=[pathlib.Path("world.db")])
    pathlib.Path(options["zip"]).write_bytes(packed.data)
    found |= {"names": packed.names, "kernels": len(asyncio.run(prepare_rules(packed)))}
except TickwrightError as error:
    found["problem"] = str(error)
print(json.dumps(found))
"""
LOAD = """
import json, pathlib, sys
from tickwright.browser.rules.loading import load_rules
from tickwright_simulation.stepper import Stepper
simulation = load_rules(pathlib.Path("rules.zip").read_bytes(), pathlib.Path("unpacked").resolve())()
simulation.new_world()
print(json.dumps({"hash": Stepper(simulation).step(), "rules": repr(simulation.rules)}))
"""


def rules(top="", pay='self.pot["coins"] += 1'):
    return RULES.format(top=textwrap.dedent(top), pay=pay)


def python(folder, *arguments):
    done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout) | {"log": done.stderr}


@pytest.fixture
def pack(tmp_path):
    def pack(files, target="pot:Pot", mods=(), before="", after=""):
        for name, text in files.items():
            (tmp_path / "host" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "host" / name).write_text(text)
        options = {"target": target, "mods": mods, "before": before, "after": after, "zip": str(tmp_path / "rules.zip")}
        return python(tmp_path / "host", "-c", PACK, json.dumps(options))

    return pack


def loads_alike(tmp_path, packed):
    assert "problem" not in packed, packed["problem"]
    shutil.rmtree(tmp_path / "host")
    loaded = python(tmp_path, "-c", LOAD)
    return (loaded["hash"], loaded["rules"]) == (packed["hash"], packed["rules"])


LAYOUTS = {
    "a module, a lazy sibling and data by a relative path": (
        "pot:Pot",
        {
            "pot.py": rules(
                'RATE = json.loads(Path("rate.json").read_text())',
                'import bonus; self.pot["coins"] += RATE + bonus.BONUS',
            ),
            "bonus.py": "BONUS = 4",
            "rate.json": "3",
        },
    ),
    "a package under src, with data beside src": (
        "src/game/pot.py:Pot",
        {
            "src/game/__init__.py": "",
            "src/game/pot.py": rules("from .tuning import RATE", 'self.pot["coins"] += RATE'),
            "src/game/tuning.py": (
                "import pathlib\nRATE = int((pathlib.Path(__file__).parents[2] / 'rate').read_text())"
            ),
            "rate": "7",
        },
    ),
    "a folder that is no package": ("games.pot:Pot", {"games/pot.py": rules()}),
    "a file whose name is no identifier": ("my pot-2.py:Pot", {"my pot-2.py": rules()}),
    "a declaration beside the rules": (
        "pot:game",
        {
            "pot.py": rules("from tickwright.games import Game")
            + 'game = Game(rules=Pot, page=Path(__file__).parent / "page")',
            "page/index.html": "",
        },
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("layout", LAYOUTS)
def test_rules_load_from_the_zip_alone_to_the_same_result(pack, tmp_path, layout):
    target, files = LAYOUTS[layout]
    mod = "from .gift import COINS\ndef setup(pot): pot.systems.add('gift', lambda: pot.pot['coins'].__iadd__(COINS))"
    mods = {"mods/gift-main/__init__.py": mod, "mods/gift-main/gift.py": "COINS = 100"}
    packed = pack(files | mods, target, mods=["mods/gift-main"])
    assert (packed["kernels"], packed["log"]) == (0, "")
    assert str(tmp_path).encode() not in (tmp_path / "rules.zip").read_bytes()
    assert loads_alike(tmp_path, packed)


def test_only_the_rules_are_packed_and_never_a_secret(pack, tmp_path):
    strays = ["notes.txt", "other.py", "game/.env", "game/art.png", "game/tickwright.toml", "game/old.save"]
    files = dict.fromkeys(strays, "STRAY = 1") | {
        "game/__init__.py": rules('Path(__file__).with_name("rate").read_text()'),
        "game/rate": "a password such as hunter2 is no secret in a sentence",
        "game/deploy.py": "PASSWORD = 'hunter2'",
        "game/ci.py": "# curl -H 'Authorization: Bearer a-long-admin-token'",
    }
    packed = pack(files, "game:Pot")
    assert packed["names"] == ["__init__.py", "rate"]
    assert "deploy.py isn't served" in packed["log"]
    data = (tmp_path / "rules.zip").read_bytes()
    assert [name for name in zipfile.ZipFile(io.BytesIO(data)).namelist() if not name.endswith("/")] == [
        *("0/game/__init__.py", "0/game/rate", "manifest.json")
    ]
    assert loads_alike(tmp_path, packed)


@pytest.mark.slow
def test_a_key_or_an_old_save_among_the_rules_data_is_withheld_but_another_database_is_not(pack, tmp_path):
    (data := tmp_path / "host" / "data").mkdir(parents=True)
    for name, application in ("monday.db", APPLICATION_ID), ("items.db", 0):
        with closing(sqlite3.connect(data / name)) as database:
            database.execute(f"PRAGMA application_id = {application}")
    sources = "    def rule_sources(self): return [__file__, 'data']"
    account = json.dumps({"private_key": "-----BEGIN PRIVATE KEY-----\nMIIE"})
    packed = pack({"pot.py": rules() + sources, "data/account.json": account})
    assert packed["names"] == ["data/items.db", "pot.py"]
    assert "monday.db isn't served" in packed["log"]
    assert "account.json isn't served" in packed["log"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "options", "problem"),
    [
        ({"pot.py": rules("import yaml")}, {}, "a browser has no module 'yaml' in pot.py, line 5"),
        ({"pot.py": rules("import termios")}, {}, "no module 'termios'"),
        ({"pot.py": rules("from tickwright import testing")}, {}, "no module 'tickwright.testing'"),
        ({"pot.py": rules("import keys"), "keys.py": "KEY = 'hunter2'"}, {}, "may need keys.py, which holds a secret"),
        ({"pot.py": rules("open('world.db').close()"), "world.db": ""}, {}, "may need world.db"),
        ({"pot.py": rules()}, {"before": "simulation.systems.add('extra', int)"}, "differ .* in the systems extra"),
        ({"pot.py": rules()}, {"after": "open('pot.py', 'a').write('#')"}, "pot.py has changed .* restart"),
        ({"pot.py": rules()}, {"before": "type(simulation).__qualname__ = 'f.<locals>.Pot'"}, "top level of a file"),
    ],
)
def test_what_would_fail_in_a_browser_is_named_on_the_server(pack, files, options, problem):
    assert re.search(problem, pack(files, **options)["problem"])


@pytest.mark.slow
def test_an_import_inside_a_function_is_a_warning_since_only_the_server_may_call_it(pack):
    packed = pack({"pot.py": rules(pay="import yaml")})
    assert "pot.py imports yaml, which a browser lacks" in packed["log"]
    assert "problem" not in packed


SCRIPT = """
import asyncio
from tickwright import GameSettings, MemoryTransport, NetworkManager
SETTINGS = GameSettings(speed=0)

async def main():
    async with NetworkManager(Pot, MemoryTransport(), settings=SETTINGS) as manager:
        from tickwright.browser.rules import packing, preparing
        try:
            found = len(await preparing.prepare_rules(packing.pack_rules(manager.simulation)))
        except Exception as error:
            found = str(error)
        print(json.dumps({"found": found}))
"""


@pytest.mark.slow
@pytest.mark.parametrize("guard", ['if __name__ == "__main__": ', ""])
def test_a_script_that_serves_its_own_rules_is_never_run_a_second_time(tmp_path, guard):
    (tmp_path / "serve.py").write_text(f"{rules()}{SCRIPT}\n{guard}asyncio.run(main())")
    found = python(tmp_path, "serve.py")["found"]
    assert found == 0 if guard else "A browser has no NetworkManager; use it only under" in found


@pytest.mark.slow
def test_the_same_rules_give_the_same_bytes_wherever_they_are(tmp_path):
    def packed_in(folder):
        shutil.copytree(ROOT / "examples" / "mods" / "cellars", folder / "cellars")
        code = PACK.replace("len(asyncio.run(prepare_rules(packed)))", "0")
        options = {"target": "colony", "mods": ["cellars"], "before": "", "after": "", "zip": "rules.zip"}
        assert python(folder, "-c", code, json.dumps(options))["log"] == ""
        return (folder / "rules.zip").read_bytes()

    assert packed_in(tmp_path / "one") == packed_in(tmp_path / "deeper" / "two")


@pytest.mark.parametrize(
    ("content", "secret", "is_held"),
    [
        (b"a colony is a town", "a", False),
        (b"a colony is a town", "", False),
        (b'password = "colony"', "colony", True),
        (b"PASSWORD=colony\r\nPORT=1", "colony", True),
        (b"colony\n", "colony", True),
        (b"a colony\n\"colony'\ncolony x\nkey:\t colony ", "colony", True),
        (b"a colony\n\"colony'\ncolony x\n", "colony", False),
        (b"self.colony = colony_of(x)", "colony", False),
        (b"http://host/#password=p.4*s\xc3\xa5(word)12&x", "p.4*så(word)12", True),
    ],
)
def test_a_short_secret_counts_only_as_a_value(content, secret, is_held):
    assert holds_secret(content, [secret]) == is_held
