import json
import re
import signal
from pathlib import Path

import pytest

from tests.support.processes import WALKERS, wait_until

SLOW_TO_COMPILE = """
import pathlib, time
from tests.support.walkers import Walkers

class Slow(Walkers):
    def warm_up(self, progress):
        while not pathlib.Path("compiled").exists():
            progress(1, 2)
            time.sleep(0.02)
"""


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_saves_and_the_same_command_resumes(processes, ending):
    server = processes.serve(*WALKERS, "--speed", "4")
    server.wait_for(lambda: server.status()["tick"] > 0, "a tick")
    assert processes.run("admin", server.url, "pause").stdout == "Paused.\n"
    before = server.status()
    server.popen.send_signal(ending)
    assert server.wait() == 0
    assert "Traceback" not in server.stderr
    assert all(str(place) in server.stdout for place in (server.url, server.monitor_url, processes.admin_token_file))
    assert [path.name for path in Path().glob("*.save*")] == ["tickwright.save"]

    resumed = processes.serve(*WALKERS, "--seed", "99", ports=server.ports)
    after = resumed.status()
    assert (after["tick"], after["hash"]) == (before["tick"], before["hash"])
    resumed.wait_for_output("--seed is 99, but the saved world was made with 1")


@pytest.mark.slow
def test_while_compiling_it_says_so_is_unhealthy_and_can_be_stopped(processes):
    Path("slow.py").write_text(SLOW_TO_COMPILE)
    server = processes.serve("--simulation", "slow:Slow", wait=False)
    server.wait_for_output("Compiling")
    assert server.health() == 503
    assert server.stop() == 0
    assert list(Path().glob("*.save*")) == []

    server = processes.serve("--simulation", "slow:Slow", wait=False)
    server.wait_for_output("Compiling")
    Path("compiled").touch()
    server.wait_for(lambda: server.health() == 200, "it was healthy")


@pytest.mark.slow
def test_a_file_and_variables_configure_it_and_logs_can_be_json(processes):
    Path("game.toml").write_bytes(b'\xef\xbb\xbfSpeed = "3"\r\nsave = "town.db"\r\nlog-format = "json"\r\n')
    secrets = {"TICKWRIGHT_PASSWORD": "open-sesame", "TICKWRIGHT_ADMIN_TOKEN": "boss-token"}
    server = processes.serve(*WALKERS, "--config", "game.toml", "--set", "log_level=debug", env=secrets)
    assert server.status()["speed"] == 3
    assert processes.run("bot", server.url, *WALKERS, "--seconds", "0", env=secrets).returncode == 0
    assert processes.run("admin", server.url, "say", "one\n2030 forged\x1b[2J", env=secrets).returncode == 0
    shown = server.get("/metrics") + server.get("/status")
    assert server.stop() == 0
    entries = [json.loads(line) for line in server.stderr.splitlines()]
    assert any("forged" in entry["message"] for entry in entries)
    assert not any(secret in shown + server.stdout + server.stderr for secret in secrets.values())
    assert Path("town.db").exists() and not processes.admin_token_file.exists()


@pytest.mark.slow
def test_beyond_loopback_a_password_is_generated_shown_once_and_kept(processes):
    server = processes.serve(*WALKERS, "--host", "0.0.0.0")
    [password] = wait_until(lambda: re.findall(r"--password (\S+)", server.stdout))
    file = Path("tickwright.save.password")
    assert (file.read_text().strip(), file.stat().st_mode & 0o777) == (password, 0o600)
    refused = processes.run("bot", server.url, *WALKERS, "--seconds", "0")
    assert refused.returncode == 1 and "password" in refused.stderr
    assert server.stop() == 0
    assert (server.stdout + server.stderr).count(password) == 1

    again = processes.serve(*WALKERS, "--host", "0.0.0.0")
    assert processes.run("bot", again.url, *WALKERS, "--seconds", "0", "--password", password).returncode == 0
    assert again.stop() == 0
    assert password not in again.stdout + again.stderr and str(file) in again.stdout

    unguarded = processes.serve(*WALKERS, "--host", "0.0.0.0", "--open")
    assert processes.run("bot", unguarded.url, *WALKERS, "--seconds", "0").returncode == 0


@pytest.mark.slow
def test_another_simulation_runs_without_the_colony_or_numba(processes):
    traced = {"PYTHONPROFILEIMPORTTIME": "1"}
    server = processes.serve(*WALKERS, env=traced)
    bot = processes.run("bot", server.url, *WALKERS, "--seconds", "0.2", env=traced)
    for process in (server, bot):
        imported = set(re.findall(r"\| +(\w+)", process.stderr))
        assert "numpy" in imported and not imported & {"numba", "tickwright_colony"}


@pytest.mark.slow
def test_a_client_loads_only_the_mods_that_its_user_names(processes):
    Path("bees").mkdir()
    Path("bees/__init__.py").write_text("open('imports', 'a').write('x')\ndef setup(simulation): ...")
    server = processes.serve(*WALKERS, "--mod", "bees")
    refused = processes.run("bot", server.url, *WALKERS, "--seconds", "0")
    assert refused.returncode == 1 and "the mod 'bees', which the client lacks" in refused.stderr
    assert server.stop() == 0
    without = processes.serve(*WALKERS, wait=False)
    assert without.wait() == 1 and "the mod 'bees'" in without.stderr
    assert Path("imports").read_text() == "x"
