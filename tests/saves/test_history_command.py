"""`tickwright history`."""

import asyncio
import json
import shutil
import subprocess
import sys
import time
from datetime import datetime

import msgspec
import pytest
from click.testing import CliRunner

from tests.saves.make_fixture import FIXTURES
from tests.saves.recording import PUSH, Recording, files_in
from tickwright import Client, GameSettings, MemoryTransport, NetworkManager
from tickwright.cli import main
from tickwright.loading import SimulationFactory
from tickwright_proto.when import iso_time
from tickwright_server.saves.journal import Ban, PlayerRecord


def history(path, *arguments):
    return CliRunner().invoke(main, ["history", str(path), *arguments])


def rows(path, *arguments):
    return [json.loads(line) for line in history(path, "--json", *arguments).stdout.splitlines()]


@pytest.fixture
def game(tmp_path):
    """One player, who pushed an hour ago as Ann, and 10 and 1 minutes ago as Zoe."""
    game = Recording(tmp_path / "town.save")
    for walker, (minutes, name) in enumerate([(60, "Ann"), (10, "Zoe"), (1, "Zoe")]):
        players = (PlayerRecord(1, name, "digest"),)
        game.play(5, [PUSH | {"walker": walker}], unix=time.time() - 60 * minutes, players=players)
    yield game
    game.save.close()


def test_filters_pick_by_name_time_and_text(game):
    def walkers(*arguments):
        return [row["command"]["walker"] for row in rows(game.save.path, *arguments)]

    assert walkers() == walkers("--player", "zoe") == walkers("--since", "2d") == [0, 1, 2]
    assert walkers("--player", "Ann") == walkers("--until", "20m") == [0]
    assert walkers("--since", "20m") == walkers("--since", iso_time(time.time() - 1200)) == [1, 2]
    assert walkers("--since", "20m", "--until", "5m") == walkers("--match", "WALKER=1") == [1]
    assert walkers("--since", "10s") == walkers("--until", "2d") == []
    assert "newest players are Zoe" in history(game.save.path, "--player", "Bob").stderr


def test_a_line_says_what_became_of_its_player_and_names_stay_text(game):
    game.game = msgspec.structs.replace(game.game, bans=(Ban("an older name", "digest"),))
    game.play(0, players=(PlayerRecord(1, "Zoe\x1b[2J", "digest"),))
    first = history(game.save.path).stdout.splitlines()[0]
    assert first.endswith('tick 0         "Ann" (now "Zoe\\x1b[2J", banned) [push walker=0 distance=7]')


def test_a_released_save_has_no_times_and_is_not_migrated(tmp_path):
    path = shutil.copy(FIXTURES / "format-1.save", tmp_path)
    before, listed = files_in(tmp_path), rows(path)
    assert len(listed) == json.loads((FIXTURES / "format-1.json").read_text())["commands"]
    assert {(row["time"], row["player"], row["name"]) for row in listed} == {(None, 1, "Ada")}
    assert history(path).stdout.startswith("time unknown")
    assert "saved without their times" in history(path, "--since", "1h").stderr
    assert files_in(tmp_path) == before


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(["--since", "20"], "is not a time"), (["--since", "1m", "--until", "1h"], "after --until")],
)
def test_a_bad_time_is_a_usage_error(game, arguments, words):
    result = history(game.save.path, *arguments)
    assert (result.exit_code, words in result.stderr) == (2, True)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows reports a closed pipe as another error.")
def test_a_reader_that_has_seen_enough_ends_it_quietly(game):
    game.play(0, [PUSH] * 5000)
    arguments = [sys.executable, "-m", "tickwright", "history", game.save.path]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert b"Ann" in process.stdout.readline()
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (141, b"")


async def test_a_served_colony_says_in_words_who_demolished_what(tmp_path):
    path, transport, started = tmp_path / "town.save", MemoryTransport(), time.time()
    rules = SimulationFactory(settings={"colonists": 30})
    async with NetworkManager(rules, transport, save=path, settings=GameSettings(speed=0)) as manager:
        async with Client(rules, transport.client(), name="Mallory") as guest:
            colony = manager.simulation
            x, y = colony.view.spot(colony.world.buildings.corner[2])
            wreck = {"type": "demolish", "x": int(x), "y": int(y)}
            assert await guest.send({"type": "demolish", "x": -1, "y": 0})
            assert await guest.send(wreck) is None
            words = guest.feed[-1].text
        assert await manager.send({"type": "overload", "on": True}) is None
        listed = await asyncio.to_thread(rows, path)
    (order,) = [row for row in listed if row["player"]]
    assert (order["name"], order["command"], order["description"]) == ("Mallory", wreck, words)
    assert words.startswith("demolished a")
    assert started <= datetime.fromisoformat(order["time"]).timestamp() <= time.time()
    text = history(path).stdout
    assert f'"Mallory" {words}  [demolish x={x} y={y}]' in text
    assert "the server [overload on=true]" in text
