"""The site of a real `serve` and `demo`."""

import http.client
import io
import json
import os
import sys
import zipfile
from pathlib import Path

import psutil
import pytest

from tests.support.processes import WALKERS, WITH_SITE, has_ended, wait_until
from tickwright import NetworkManager, Site, WebSocketTransport
from tickwright.hosting import HostedGame, Password
from tickwright.loading import SimulationFactory
from tickwright_transport import sockets

RULES = """
import os, pathlib, sys, time
from tickwright import Simulation
{top}
class Pot(Simulation):
    def __init__(self, settings=None):
        super().__init__(settings)
        self.pot = self.state.add_table("pot", 1, {{"coins": "int64"}})
"""


@pytest.fixture
def serve(processes, shared, tmp_path):
    def serve(*arguments, top="", **options):
        (tmp_path / "pot.py").write_text(RULES.format(top=top))
        env = WITH_SITE | {"TICKWRIGHT_RUNTIME_FOLDER": str(shared.runtime), "XDG_CACHE_HOME": str(tmp_path / "cache")}
        return processes.serve("--simulation", "pot.py:Pot", *arguments, env=env, **options)

    return serve


def get(server, address):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
    connection.request("GET", f"/{address}", headers={"X-Tickwright-Password": "open-sesame-4711"})
    with connection.getresponse() as response:
        return response.status, response.read()


def prepared_rules(server):
    def rules():
        listed = json.loads(get(server, "_tickwright/rules.json")[1])
        return listed["state"] != "preparing" and listed

    return server.wait_for(rules, "the rules were prepared")


def test_one_file_with_a_page_beside_it_gives_away_only_the_page(serve, tmp_path):
    (tmp_path / "index.html").write_text("<p>Pot")
    (tmp_path / "settings.txt").write_text("speed = 2")
    server = serve("--page", ".", "--config", "settings.txt", "--password", "open-sesame-4711")
    server.wait_for_output(f"In a browser: {server.link}\n")
    assert get(server, "")[1].startswith(b"<p>Pot")
    for name in ("pot.py", "settings.txt", "tickwright.save", "tickwright.save-wal", "admin-token"):
        assert get(server, name)[0] in (404, 426), name
    packed = zipfile.ZipFile(io.BytesIO(get(server, prepared_rules(server)["rules"]["url"])[1]))
    assert packed.namelist() == ["0/", "0/pot.py", "manifest.json"]
    assert server.stop() == 0
    assert f"may fetch the page's files in {tmp_path}." in server.stderr
    assert "Whoever has the password may fetch the rules: pot.py." in server.stderr
    assert "open-sesame" not in server.stdout + server.stderr


@pytest.mark.slow
def test_rules_that_a_browser_cannot_import_are_named_at_the_start(serve):
    server = serve("--bots", "0", top="import click", command="demo")
    server.wait_for_output("a browser has no module 'click' in pot.py, line 4")
    rules = prepared_rules(server)
    assert (rules["state"], rules["rules"]) == ("failed", None)
    assert "'click'" in rules["problem"]
    assert server.health() == 200
    assert f"In a browser: {server.link}" in server.stdout


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="It reads Linux's priorities.")
@pytest.mark.parametrize("end", ["stop", "kill"])
def test_the_trial_runs_at_low_priority_and_ends_with_the_server(serve, tmp_path, end):
    note = tmp_path / "trial"
    server = serve(
        top=f"if 'trial' in sys.argv[0]: pathlib.Path({str(note)!r}).write_text(str(os.getpid())); time.sleep(200)"
    )
    pid = int(server.wait_for(lambda: note.exists() and note.read_text(), "the trial began"))
    assert os.getpriority(os.PRIO_PROCESS, pid) >= min(os.getpriority(os.PRIO_PROCESS, 0) + 10, 19)
    trial = psutil.Process(pid)
    getattr(server, end)()
    wait_until(lambda: has_ended(trial), "the trial's end")


def test_a_setting_turns_it_off(serve, tmp_path):
    server = serve("--set", "serve_browsers=false")
    server.wait_for_output("To join")
    assert get(server, "")[0] == 426
    assert "browser" not in server.stdout + server.stderr
    assert not (tmp_path / "cache").exists()


def test_a_page_without_an_index_is_refused_before_a_save_is_made(serve, tmp_path):
    server = serve("--page", "missing", wait=False)
    assert server.wait() == 1
    assert "must be a folder with an index.html, which missing is not" in server.stderr
    assert not (tmp_path / "tickwright.save").exists()


def test_links_name_the_networks_addresses_but_never_the_password(monkeypatch):
    assert not [address for address in sockets.network_addresses() if address.startswith("127.")]
    monkeypatch.setattr(sockets, "network_addresses", lambda: ["192.168.1.5"])
    factory, transport = SimulationFactory(WALKERS[1]), WebSocketTransport("0.0.0.0")
    manager, password = NetworkManager(factory, transport), Password("new-secret", Path("kept"), is_new=True)
    hosted = HostedGame(manager, factory, Path("save"), "", "", transport, password, False, Site(manager))
    links = [line for line in hosted.invitation() if "http" in line]
    assert links == ["In a browser: http://127.0.0.1:8765/", "On your network: http://192.168.1.5:8765/"]


def test_a_small_terminal_keeps_the_link_for_browsers_in_sight(serve, monkeypatch):
    terminal = {"TTY_COMPATIBLE": "1", "TTY_INTERACTIVE": "1", "TERM": "xterm", "COLUMNS": "80", "LINES": "24"}
    for name, value in terminal.items():
        monkeypatch.setenv(name, value)
    demo = serve("--bots", "0", command="demo")
    demo.wait_for_output("╯")
    assert demo.link in demo.stdout.partition("╭")[2].partition("╯")[0]
