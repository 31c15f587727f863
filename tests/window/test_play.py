"""`tickwright play`, as real processes."""

import json
import re
import sys
from pathlib import Path

import psutil
import pygame
import pytest
from click.testing import CliRunner

from tests.support.processes import has_ended, open_url, wait_until
from tickwright import TickwrightError
from tickwright.cli import main
from tickwright.play.files import save_file
from tickwright.settings.configuration import Configuration

ANY_PORTS = ("--port", 0, "--monitor-port", 0)


@pytest.fixture(autouse=True)
def own_folders(monkeypatch, tmp_path):
    monkeypatch.setattr("platformdirs.user_data_path", lambda *_, **__: tmp_path)
    monkeypatch.setattr("platformdirs.user_state_path", lambda *_, **__: tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


def status_of(host):
    with open_url(re.search(r"Analyzer: (\S+)", host.stdout)[1] + "/status", timeout=30) as reply:
        return json.load(reply)


@pytest.mark.slow
def test_a_hosted_game_takes_guests_outlives_a_frozen_window_and_can_be_watched_again(processes, tmp_path):
    host = processes.start("play", "--save", "game.save", *ANY_PORTS)
    host.wait_for(lambda: "joined" in host.stderr, "the host had joined")
    assert "--host 0.0.0.0" in host.stdout
    assert "Saved as you play, in game.save" in host.stdout

    url = re.search(r"To join: tickwright play (\S+)", host.stdout)[1]
    guest = processes.run("play", url, "--seconds", 0.5, "--screenshot", "guest.png")
    assert guest.returncode == 0, guest.stderr
    assert " 2 joined as a player" in host.stderr
    assert pygame.image.load(tmp_path / "guest.png").size == (1280, 720)

    window = psutil.Process(host.popen.pid)
    window.suspend()
    tick = status_of(host)["tick"]
    wait_until(lambda: status_of(host)["tick"] > tick + 30)
    window.resume()
    host.stop()
    assert host.returncode == 0, host.stderr
    assert not (tmp_path / "game.save-wal").exists()

    watcher = processes.run("play", "--replay", "game.save", "--seconds", 0.3, "--screenshot", "replay.png")
    assert (watcher.returncode, watcher.stderr) == (0, "")
    assert (tmp_path / "replay.png").exists()


def test_a_hosted_game_saves_and_ends_when_its_window_is_killed(processes, tmp_path):
    host = processes.start("play", "--save", "game.save", *ANY_PORTS)
    host.wait_for(lambda: "joined" in host.stderr, "the host had joined")
    window = psutil.Process(host.popen.pid)
    children = window.children()
    window.kill()
    wait_until(lambda: all(map(has_ended, children)))
    assert children
    assert not (tmp_path / "game.save-wal").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_it_says_what_to_do(processes, monkeypatch):
    for name in ("SDL_VIDEODRIVER", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    play = processes.run("play", *ANY_PORTS)
    assert play.returncode == 1
    assert play.stderr.splitlines()[-1].startswith("Error: There is no display")
    assert "tickwright serve" in play.stderr


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    # The failed import leaves an empty package behind in its parent.
    monkeypatch.delattr("tickwright_colony_client.window")
    for name in [name for name in sys.modules if name.startswith("tickwright_colony_client.window")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "pygame", None)
    result = CliRunner().invoke(main, ["play"])
    assert result.exit_code == 1
    assert 'pip install ".[window]"' in result.stderr


@pytest.mark.parametrize(
    ("arguments", "sentence"),
    [
        (["--replay", "missing.save"], "There is no save at missing.save."),
        (["localhost", "--replay", "game.save"], "takes no URL"),
        (
            ["--replay", "game.save", "--speed", "4"],
            "--speed is for a game that you host, so it can't go with --replay",
        ),
        (["127.0.0.1:0", "--monitor-port", "0"], "--monitor-port is for a game that you host"),
        (["--replay", "game.save", "--screenshot", "game.save"], "would overwrite the save"),
        (["--screenshot", "missing/shot.png"], "The folder missing doesn't exist"),
        (["--simulation", "tests.support.walkers:Walkers"], "The game 'walkers' has no window"),
    ],
)
def test_a_mistake_gets_one_sentence(arguments, sentence):
    result = CliRunner().invoke(main, ["play", *arguments])
    assert result.exit_code != 0
    assert sentence in result.stderr
    assert len(result.stderr.splitlines()) == 1


def test_another_world_gets_another_save(tmp_path):
    def save_with(**variables):
        return save_file(Configuration({}, {f"TICKWRIGHT_{name.upper()}": value for name, value in variables.items()}))

    assert save_with() == save_with(diagnostics="true", speed="2") == tmp_path / "colony.save"
    assert save_with(seed="7", colonists="40") == tmp_path / "colony-colonists-40-seed-7.save"
    assert save_with(seed="7", save="mine.save") == Path("mine.save")
    assert save_with(simulation="COLONY") == save_with(simulation="tickwright_colony:Colony") == save_with()


def test_removing_a_mod_opens_its_save_and_never_starts_a_new_world(tmp_path):
    (tmp_path / "colony-cellars-main.save").touch()
    with pytest.raises(TickwrightError, match=r"--save; there are: colony-cellars-main\.save"):
        save_file(Configuration({}, {"TICKWRIGHT_REMOVE_MODS": "cellars"}))
    (tmp_path / "colony-cellars.save").touch()
    assert save_file(Configuration({}, {"TICKWRIGHT_REMOVE_MODS": "cellars"})) == tmp_path / "colony-cellars.save"
