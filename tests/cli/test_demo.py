import io
import multiprocessing
import os
import re
import signal
from pathlib import Path

import numpy as np
import psutil
import pytest
from rich.console import Console

from tests.support.processes import WALKERS, has_ended, wait_until
from tests.support.walkers import Walkers
from tickwright import Client, MemoryTransport, NetworkManager
from tickwright.demo import bots
from tickwright.demo.display import stats_panel
from tickwright.demo.readings import Readings
from tickwright.hosting import hosting
from tickwright.loading import SimulationFactory
from tickwright.settings.configuration import Configuration
from tickwright.settings.host import HostSettings


@pytest.fixture
def scratch():
    Path("scratch").mkdir()
    return Path("scratch").resolve()


def test_the_demo_runs_bots_shows_stats_and_leaves_nothing_behind(processes, scratch):
    environment = {"TMPDIR": str(scratch), "TICKWRIGHT_SAVE": "real.save"}
    demo = processes.serve(*WALKERS, "--bots", "2", "--seconds", "2", command="demo", env=environment)
    assert demo.wait() == 0
    assert demo.url in demo.stdout and f"{demo.monitor_url}/metrics" in demo.stdout
    assert re.search(r"tick \d+, \d+ ticks/s, .* [12] clients", demo.stdout)
    assert re.search(r"checked [1-9][\d,]* hashes against the server's; desyncs: 0", demo.stdout)
    assert list(scratch.iterdir()) == list(Path().glob("*.save")) == []
    assert "For a game that is kept" in demo.stdout


def test_a_demo_with_a_save_and_no_bots_ends_by_naming_the_save(processes):
    demo = processes.serve(*WALKERS, "--bots", "0", "--save", "kept.save", command="demo")
    demo.wait_for_output(" commands, ")
    assert demo.stop() == 0
    save = processes.folder / "kept.save"
    assert save.exists() and demo.stdout.endswith(f" commands.\nThe game is saved in {save}.\n")


@pytest.mark.slow
@pytest.mark.parametrize(("ending", "status"), [(signal.SIGINT, 0), (signal.SIGKILL, -signal.SIGKILL)])
def test_its_bots_end_with_it(processes, scratch, ending, status):
    demo = processes.serve(*WALKERS, "--bots", "1", command="demo", env={"TMPDIR": str(scratch)})
    demo.wait_for(lambda: demo.status()["clients"], "its bot joined")
    children = psutil.Process(demo.popen.pid).children()
    demo.popen.send_signal(ending)
    assert demo.wait() == status
    wait_until(lambda: all(map(has_ended, children)), "the bots' end")
    assert children and "Traceback" not in demo.stderr


async def test_default_ports_that_are_taken_give_way_to_free_ones(monkeypatch):
    variables = {"TICKWRIGHT_SIMULATION": WALKERS[1], "TICKWRIGHT_ADMIN_TOKEN": "token"}
    variables["TICKWRIGHT_SERVE_BROWSERS"] = "false"
    any_ports = Configuration({}, variables | {"TICKWRIGHT_PORT": "0", "TICKWRIGHT_MONITOR_PORT": "0"})
    async with hosting(any_ports, save="first.save") as first:
        for name, url in (("port", first.url), ("monitor_port", first.monitor_url)):
            monkeypatch.setitem(HostSettings.__init__.__kwdefaults__, name, int(url.rpartition(":")[2]))
        async with hosting(Configuration({}, variables), save="second.save", any_ports=True) as second:
            assert len({first.url, second.url}) == len({first.monitor_url, second.monitor_url}) == 2


class Pictured(Walkers):
    def picture(self):
        return np.full((30, 50, 3), (10, 200, 30), np.uint8)


async def test_the_panel_has_figures_a_map_and_names_as_text():
    console = Console(file=io.StringIO(), width=100, force_terminal=True, color_system="truecolor", no_color=False)
    transport, readings = MemoryTransport(), Readings()
    async with NetworkManager(Pictured, transport) as manager, Client(Pictured, transport.client(), name="[red]Ann"):
        async for record in manager.stats():
            readings.add(record)
            if record.tick_data["ticks"] and record.tick_data["frameInterval"]:
                break
        panel = stats_panel(manager, readings.take(), readings.tick_ms_history, {}, console)
        verdict = manager.spikes.verdict().text
    console.print(panel)
    shown = console.file.getvalue()
    assert all(part in shown for part in ("of 60 ticks a second", "walk", "[red]Ann", "38;2;10;200;30"))
    assert verdict.split(":")[0] in shown


@pytest.mark.slow
def test_its_bots_ignore_ctrl_c_without_inheriting_that_as_on_windows(processes, capfd):
    server = processes.serve(*WALKERS)
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    plan = bots.BotPlan(1, SimulationFactory(WALKERS[1]), server.url, "", None)
    child = context.Process(target=bots._run, args=(plan, theirs), daemon=True)
    child.start()
    wait_until(lambda: ours.poll(1) and ours.recv(), "the bot joined")
    os.kill(child.pid, signal.SIGINT)
    ours.send("leave")
    child.join(60)
    assert child.exitcode == 0 and "Traceback" not in capfd.readouterr().err
