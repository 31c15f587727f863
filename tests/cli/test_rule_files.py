"""Whatever decides results is compared at the door, and nothing else is."""

import shutil
import subprocess
import sys

import pytest

from tests.support.processes import Processes

RULES = """
import importlib, json, logging, tomllib
from pathlib import Path
from typing import TYPE_CHECKING

from tickwright import Simulation

import tuning

if TYPE_CHECKING:
    import notes

HERE = Path(__file__).parent
BALANCE = tomllib.loads((HERE / "balance.toml").read_text(encoding="utf-8-sig"))
UNITS = [json.loads(file.read_text()) for file in sorted(HERE.glob("units/*.json"))]
WEATHER = importlib.import_module("wea" + "ther")
__doc__ = (HERE / "README.md").read_text()
logging.FileHandler(HERE / "trace.txt").close()
if not (HERE / "sines.bin").exists():
    (HERE / "sines.bin").write_bytes(b"worked out")
(HERE / "sines.bin").read_bytes()
(HERE / "keys.toml").read_text()
(HERE / "paths_cache.json").read_text()


class Game(Simulation):
    ignored_files = ("keys.toml",)

    def __init__(self, settings=None):
        super().__init__(settings)
        self.prices = (HERE / "prices.csv").open("r+").read()
        self.pot = self.state.add_table("pot", 1, {"coins": "int64"})
        self.systems.add("grow", self.grow)

    def bind(self):
        self.speeds = (HERE / "speeds.csv").read_text()

    def generate(self):
        self.pot["coins"] = len((HERE / "start.map").read_text())

    def grow(self):
        import late

        self.pot["coins"] += BALANCE["rate"] + tuning.BONUS + late.BONUS + int(self.speeds)


if __name__ == "__main__":
    import launcher
"""
MOD = """
from pathlib import Path


IGNORED_FILES = "*.png"


def setup(game):
    Path(__file__).with_name("a.png").read_text()
    Path(__file__).with_name("taxes.txt").read_text()
"""
FILES = {
    "game.py": RULES,
    "tuning.py": "from deep.values import BONUS\n",
    "deep/values.py": "BONUS = 1\n",
    "late.py": "BONUS = 1\n",
    "weather.py": "RAIN = 1\n",
    "balance.toml": "rate = 1\n",
    "prices.csv": "1\n",
    "speeds.csv": "1\n",
    "units/archer.json": "1\n",
    "taxes/__init__.py": MOD,
    "taxes/taxes.txt": "1\n",
    **dict.fromkeys(["README.md", "keys.toml", "start.map", "art.png", "notes.py", "launcher.py", "taxes/a.png"], "1"),
    "paths_cache.json": "1",
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            (folder / name).unlink()
        else:
            (folder / name).write_text(text, encoding="utf-8", newline="")
    return ["--simulation", f"{folder}/game.py:Game", "--mod", folder / "taxes"]


@pytest.fixture(scope="module")
def hosted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("host")
    with Processes(folder) as processes:
        yield processes, processes.serve(*write(folder / "rules", FILES | {"sines.bin": "worked out"}))


def join(hosted, folder, changes):
    processes, server = hosted
    write(folder, FILES)
    return processes.run("bot", server.url, *write(folder, changes), "--seconds", "0.2", "--json")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"balance.toml": "rate = 2\n"}, "balance.toml differs"),
        ({"speeds.csv": "2"}, "speeds.csv differs"),
        ({"deep/values.py": "BONUS = 2\n", "tuning.py": "BONUS = 1\n"}, "deep/values.py, tuning.py differ"),
        ({"late.py": "BONUS = 2\n", "prices.csv": "2", "weather.py": ""}, "late.py, prices.csv, weather.py differ"),
        (
            {"units/archer.json": None, "units/knight.json": "1"},
            "the client lacks units/archer.json; the server lacks units/knight.json",
        ),
        ({"taxes/taxes.txt": "2\n"}, "taxes.txt of the mod 'taxes' differs"),
        ({"game.py": RULES + "# A note.\n"}, "game.py differs; the code of the rules differs"),
        ({"taxes/more.py": ""}, "the server lacks more.py of the mod 'taxes'; the code of the mod 'taxes' differs"),
    ],
)
def test_a_file_that_differs_is_named_at_the_door(hosted, tmp_path, changes, reason):
    bot = join(hosted, tmp_path, changes)
    assert bot.returncode == 1
    assert f"The rules don't match: {reason}" in bot.stderr
    hosted[1].wait_for_output(reason)


def test_what_only_lies_beside_the_rules_locks_nobody_out(hosted, tmp_path):
    beside = [
        "README.md",
        "paths_cache.json",
        "keys.toml",
        "art.png",
        "notes.py",
        "launcher.py",
        "taxes/a.png",
        "trace.txt",
        "my.save",
    ]
    as_windows_saves_it = {"balance.toml": "\ufeffrate = 1\r\n", "late.py": "BONUS = 1\r\n"}
    bot = join(hosted, tmp_path, dict.fromkeys(beside, "other") | as_windows_saves_it | {"start.map": None})
    (report,) = bot.json_lines()
    assert report["verified_ticks"] > 0 == report["desyncs"]


SCRIPT = """
import asyncio, sys
import tuning
from game import Game
from tickwright import Client
from tickwright.mods import load_mods
from pathlib import Path

def make():
    game = Game()
    game.install(*load_mods(["taxes"], Path.cwd()))
    return game

async def main():
    async with Client(make, sys.argv[1]):
        print("joined")

asyncio.run(main())
"""


def test_a_script_that_read_a_file_before_importing_tickwright_is_judged_alike(hosted, tmp_path):
    write(tmp_path, FILES | {"play.py": "import weather\n" + SCRIPT})

    def play():
        return subprocess.run([sys.executable, "play.py", hosted[1].url], cwd=tmp_path, capture_output=True, text=True)

    assert play().stdout == "joined\n"
    write(tmp_path, {"weather.py": "RAIN = 2\n"})
    assert "weather.py differs" in play().stderr


@pytest.mark.slow
@pytest.mark.parametrize("edit", [{"balance.toml": "rate = 2\n"}, {"speeds.csv": "2"}])
def test_an_edit_to_a_data_file_makes_history_unverifiable_rather_than_wrong(tmp_path, edit):
    with Processes(tmp_path) as processes:
        rules = write(tmp_path / "rules", FILES)
        server = processes.serve(*rules)
        server.wait_for(lambda: server.status()["tick"] > 0, "a tick")
        server.stop()
        write(tmp_path / "rules", edit)
        replay = processes.run("replay", "tickwright.save", *rules, "--verify", "--json")
    (result,) = replay.json_lines()
    assert (replay.returncode, result["verified_ticks"], result["unverifiable_ticks"]) == (0, 0, result["tick"])


def test_a_program_without_its_rules_source_is_told_what_to_bundle(tmp_path):
    source = "from tickwright import Simulation\nclass Game(Simulation): pass\n"
    write(tmp_path / "app", {"game.py": source, "__main__.py": "from game import Game\nGame().rules\n"})
    zipped = shutil.make_archive(tmp_path / "app", "zip", tmp_path / "app")
    error = subprocess.run([sys.executable, zipped], capture_output=True, text=True).stderr.splitlines()[-1]
    assert "game.py is missing" in error
    assert "must bundle their .py and data files" in error


@pytest.mark.slow
def test_check_names_a_file_that_is_read_too_late_or_too_far_away_to_be_compared(tmp_path):
    late = RULES.replace("import late\n", "import late\n        (HERE / 'art.png').read_text()\n")
    late = late.replace("UNITS =", "(HERE.parent / 'far.txt').read_text()\nUNITS =")
    (tmp_path / "far.txt").touch()
    with Processes(tmp_path) as processes:
        check = processes.run("check", *write(tmp_path / "rules", FILES | {"game.py": late}), "--ticks", "30", "--json")
    named = [
        warning.split()[3] for warning in check.json_lines()[0]["warnings"] if warning.startswith("The rules read")
    ]
    assert named == [str(tmp_path / "far.txt"), str(tmp_path / "rules" / "art.png")]
