"""Games other than the colony: installed as packages, declared in a file, or a bare class."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.processes import ROOT, WALKERS
from tests.support.walkers import Walkers
from tickwright import SimulationError, with_mods
from tickwright.games import Bench, Game, Strategy
from tickwright.loading import GameParts, SimulationFactory

ORCHARD = ("--simulation", "orchard")
ANY_PORTS = ("--port", 0, "--monitor-port", 0)
DECLARE = "from tickwright.games import *\nRULES = 'tests.support.walkers:Walkers'\n"


def install(site, distribution, entry_points, **modules):
    """Write what an installer leaves in site-packages."""
    information = site / f"{distribution}-1.0.dist-info"
    information.mkdir(parents=True)
    (information / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {distribution}\nVersion: 1.0\n")
    (information / "entry_points.txt").write_text(f"[tickwright.games]\n{entry_points}\n")
    for name, source in modules.items():
        (site / f"{name}.py").write_text(source)


@pytest.fixture(scope="module")
def with_orchard(tmp_path_factory):
    """The environment of a machine that has the second game, a broken one, and a package with malformed metadata."""
    home = tmp_path_factory.mktemp("orchard")
    site = shutil.copytree(Path(__file__).with_name("second_game"), home / "site-packages")
    install(site, "orchard", "orchard = orchard_client.declaration:game")
    install(site, "broken", "broken = broken:game", broken="import os\nos._exit(9)")
    install(site, "malformed", "no equals sign")
    return {
        "PYTHONPATH": os.pathsep.join([str(site), str(ROOT)]),
        "XDG_STATE_HOME": str(home / "state"),
        # So that the kernel is really compiled beside that package.
        "NUMBA_CACHE_DIR": str(home / "kernels"),
    }


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path / "site")
    yield tmp_path / "site"
    for name, module in list(sys.modules.items()):
        if str(tmp_path) in str(vars(module).get("__file__")):
            del sys.modules[name]


def imported_by(process):
    """The modules of a process that ran with PYTHONPROFILEIMPORTTIME."""
    return {line.rpartition("|")[2].strip() for line in process.stderr.splitlines() if line.startswith("import time")}


def test_bench_runs_an_installed_games_kernel_bot_and_figures(processes, with_orchard):
    [result] = processes.run("bench", *ORCHARD, "--ticks", 250, "--json", env=with_orchard).json_lines()
    # The trees gain 1, 2, 3 and 4 apples a tick, and the fullest is picked at ticks 0, 100 and 200.
    assert result["figures"] == {"picked": 400 + 600, "left": 250 * 10 - 1000}
    assert [result[key] for key in ("commands", "colonists", "jobs_done", "idle_share")] == [3, 0, 0, 0]


@pytest.mark.slow
def test_bots_and_a_guests_window_play_an_installed_game_whose_server_loads_neither(processes, with_orchard):
    server = processes.serve("--simulation", "Orchard", env=with_orchard | {"PYTHONPROFILEIMPORTTIME": "1"})
    server.wait_for_output(f"To join: tickwright play {server.url} --simulation Orchard")
    guest = processes.run("play", server.url, *ORCHARD, env=with_orchard)
    assert (guest.returncode, server.status()["commands"]) == (0, 1), guest.stderr

    bot = processes.start("bot", server.url, *ORCHARD, "--json", env=with_orchard)
    bot.wait_for(lambda: server.status()["commands"] > 1, "the bot's first command")
    assert bot.stop() == 0
    [report] = bot.json_lines()
    assert (report["commands_refused"], report["desyncs"]) == (0, 0)
    assert "numba" in imported_by(server)
    assert not [name for name in imported_by(server) if name.startswith(("pygame", "tickwright_colony"))]


@pytest.mark.slow
def test_play_hosts_an_installed_game_in_its_window_and_replays_it(processes, with_orchard):
    pictures = []
    for arguments in (("--save", "game.save", *ANY_PORTS), ("--replay", "game.save")):
        play = processes.run("play", *ORCHARD, *arguments, "--screenshot", "picture.json", env=with_orchard)
        assert play.returncode == 0, play.stderr
        pictures.append(json.loads(Path("picture.json").read_text()))
    for picture in pictures:
        tick, (picked, *others) = picture["tick"], picture["apples"]
        assert picked < tick and others == [2 * tick, 3 * tick, 4 * tick]


@pytest.mark.slow
def test_the_demo_uses_an_installed_games_bot(processes, with_orchard):
    demo = processes.serve(*ORCHARD, "--bots", 1, command="demo", env=with_orchard)
    demo.wait_for(lambda: demo.status()["commands"], "the bot's first command")
    assert demo.stop() == 0


def test_a_game_without_kernels_takes_a_mod_and_loads_no_other_game(processes, with_orchard):
    Path("wind.py").write_text("def setup(game): game.systems.add('wind', lambda: game.probe.count('gusts'))")
    environment = with_orchard | {"PYTHONPROFILEIMPORTTIME": "1"}
    bench = processes.run("bench", *WALKERS, "--mod", "wind.py", "--ticks", 20, "--json", env=environment)
    assert bench.json_lines()[0]["totals"]["gusts"] == 20
    assert "numpy" in imported_by(bench)
    assert not [name for name in imported_by(bench) if name.startswith(("numba", "orchard", "tickwright_colony"))]


def test_with_mods_gives_any_simulation_the_rules_that_the_flag_does(site):
    Path("rain.py").write_text("def setup(game): game.systems.add('rain', print)")
    simulation = with_mods(Walkers, "rain.py")()
    assert list(simulation.systems) == ["walk", "rain"]
    assert simulation.rules == SimulationFactory(WALKERS[1], mods=("rain.py",))().rules


def test_a_declaration_need_not_be_installed_and_its_parts_load_when_asked_for(site):
    Path("walk.py").write_text(DECLARE + "game = Game(rules=RULES, bot='walk_bot:Idle')")
    Path("walk_bot.py").write_text(DECLARE + "class Idle(Strategy): ...")
    factory = SimulationFactory("walk.py:game")
    assert isinstance(factory(), Walkers) and factory.game().name == "walkers"
    assert "walk_bot" not in sys.modules
    assert (factory.game().bot().__name__, factory.game().bench()) == ("Idle", Bench)


@pytest.mark.parametrize("target", ["COLONY", "tickwright_colony:Colony", "tickwright.colony:Colony", "hard.py:Hard"])
def test_the_colony_and_its_subclasses_have_its_parts(site, target):
    Path("hard.py").write_text("from tickwright.colony import Colony\nclass Hard(Colony):\n    name = 'hard'")
    factory = SimulationFactory(target)
    game = factory.game()
    assert (game.name, game.bot().__name__, game.bench().__name__) == ("colony", "Planner", "ColonyBench")
    assert type(factory()).__name__ == ("Hard" if "hard" in target else "Colony")


def test_a_class_that_only_has_the_name_of_a_game_or_whose_game_is_broken_runs_bare(site, caplog):
    install(site, "ruin", "ruin = ruin_game:game", ruin_game="1 / 0")
    Path("mine.py").write_text("from tickwright import *\nclass Colony(Simulation): ...\nclass Ruin(Simulation): ...")
    assert SimulationFactory("mine.py:Colony").game().bot() is Strategy
    assert not caplog.text
    assert SimulationFactory("mine.py:Ruin").game().bot() is Strategy
    assert "ZeroDivisionError" in caplog.text


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("colny", "No game called 'colny' is installed; did you mean 'colony'"),
        ("zzz", r"name one that is \(.*colony.*\), or write it as module:Class"),
        ("twin", r"2 installed games are called 'twin'; .*other:game \(from second\)"),
        ("gone", "gone:game, the game 'gone' of first, can't be imported: ModuleNotFoundError"),
        ("typo", "can't be found: mistakes has no gaem"),
        ("whole", "write it as module:object"),
        ("text", "is neither a tickwright.games.Game nor a subclass"),
        ("bare", "The game 'bare' has no window"),
        ("mistakes:wrong_class", "Walkers, the window of the game 'walkers', is not a subclass of Window"),
        ("mistakes:no_run", r"must define `async def run\(self\)`"),
        ("mistakes:no_library", "The window isn't installed, as no_canvas is missing; get it."),
        ("mistakes:no_hint", r"No module named 'no_canvas' in .*drawing\.py, line 1"),
        ("mistakes:no_module", "drawnig:Main, the window of the game 'walkers', can't be imported"),
    ],
)
def test_a_game_that_cannot_be_played_says_why(site, target, expected):
    mistakes = """
wrong_class = Game(rules=RULES, window=RULES)
no_run = Game(rules=RULES, window=Window)
no_library = Game(rules=RULES, window="drawing:Main", window_hint="get it.")
no_hint = Game(rules=RULES, window="drawing:Main")
no_module = Game(rules=RULES, window="drawnig:Main", window_hint="get it.")
"""
    entry_points = "twin=one:game\ngone=gone:game\ntypo=mistakes:gaem\nwhole=mistakes\ntext=mistakes:RULES"
    install(site, "first", entry_points, mistakes=DECLARE + mistakes, drawing="import no_canvas")
    install(site, "second", f"Twin = other:game\nbare = {WALKERS[1]}")
    with pytest.raises(SimulationError, match=expected):
        SimulationFactory(target).game().window()


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ({"rules": "rules.Walkers"}, "rules must be a subclass of Simulation or \"module:Class\", not 'rules.Walkers'"),
        ({"bot": print}, "bot must be a subclass of Strategy"),
        ({"page": Path("page")}, "page must be an absolute Path"),
        ({"page": Path(__file__).parent}, "page must be a folder with an index.html"),
    ],
)
def test_a_wrong_declaration_is_refused_at_once(parts, expected):
    with pytest.raises(SimulationError, match=expected):
        GameParts("walkers", Game(**{"rules": Walkers} | parts))


def test_a_declaration_given_by_its_path_finds_the_packages_beside_its_own(processes):
    declaration = Path(__file__).with_name("second_game") / "orchard_client" / "declaration.py"
    bench = processes.run("bench", "--simulation", f"{declaration}:game", "--ticks", 1, "--json")
    assert bench.json_lines()[0]["commands"] == 1, bench.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "part", "sentence"),
    [
        ("play", "window=type('W', (Window,), {'run': print})", "must define `async def run(self)`"),
        ("play", "window=Careless", "The window raised AttributeError"),
        ("bench", "bot=type('B', (Strategy,), {'next_command': lambda _: 1 / 0})", "Choosing a command raised Zero"),
        ("bench", "bench=type('B', (Bench,), {'__init__': lambda _: None})", "bench figures raised TypeError"),
    ],
)
def test_a_mistake_in_a_part_gets_one_sentence(processes, command, part, sentence):
    careless = "class Careless(Window):\n    async def run(self): self.client.advance()\n"
    Path("slip.py").write_text(f"{DECLARE}{careless}game = Game(rules=RULES, {part})")
    flags = ("--save", "slip.save", *ANY_PORTS) if command == "play" else ()
    process = processes.run(command, "--simulation", "slip.py:game", *flags)
    assert (process.returncode, sentence in process.stderr, "Traceback" in process.stderr) == (1, True, False)
