"""Real servers under kills, signals and a full disk, with real clients."""

import asyncio
import contextlib
import random
import shutil
import signal
import subprocess
import sys

import psutil
import pytest

from tests.saves.recording import PUSH
from tests.support.processes import PATIENCE_S, WALKERS, free_ports
from tests.support.waiting import until
from tests.support.walkers import Walkers
from tickwright import Client
from tickwright.replay import Replay

KILLS = 20


@pytest.fixture
def path(tmp_path):
    return tmp_path / "game.save"


def saved_world(path):
    with Replay(path, Walkers(), 2**62) as replay:
        replay.advance()
    assert not replay.findings
    return replay.simulation


class Pusher:
    """A player who keeps pushing a walker of their own, so that the world counts their commands."""

    def __init__(self, url, walker):
        self.client = Client(Walkers, url, name=f"pusher {walker}")
        self.walker = walker
        self.receipts = 0

    async def push_until(self, done):
        while not done.is_set():
            for receipt in [self.client.send(PUSH | {"walker": self.walker}) for _ in range(2)]:
                assert await receipt is None
                self.receipts += 1
            await asyncio.sleep(0.02)


@pytest.mark.slow
async def test_no_command_with_a_receipt_is_lost_or_doubled_in_20_kills(processes, path, monkeypatch):
    monkeypatch.setattr("tickwright_client.connection_loop._LONGEST_BACKOFF_SECONDS", 0.1)
    seed = random.randrange(10**6)
    print("seed", seed)
    chooser, ports, done = random.Random(seed), free_ports(2), asyncio.Event()
    arguments = [*WALKERS, "--save", path, "--speed", 4, "--set", "autosave_seconds=0.1"]
    server = await asyncio.to_thread(processes.serve, *arguments, ports=ports)
    pushers = [Pusher(server.url, walker) for walker in range(3)]
    async with contextlib.AsyncExitStack() as stack:
        for pusher in pushers:
            await stack.enter_async_context(pusher.client)
        pushing = asyncio.gather(*(pusher.push_until(done) for pusher in pushers))
        for kill in range(KILLS):
            if kill % 4 == 3:
                # While it opens the save.
                await until(lambda: server.health() is not None)  # noqa: B023
                await asyncio.sleep(chooser.uniform(0, 0.02))
            else:
                receipts = pushers[0].receipts
                await until(lambda: pushers[0].receipts > receipts)  # noqa: B023
                await asyncio.sleep(chooser.uniform(0, 0.3))
            server.kill()
            await asyncio.sleep(0.02)
            # Read before the restart, since clients would send again what the server had lost.
            world = saved_world(path)
            for pusher in pushers:
                assert pusher.receipts <= world.walkers["pushes"][pusher.walker] <= pusher.receipts + 2
            server = processes.serve(*arguments, ports=ports, wait=False)
        done.set()
        await asyncio.wait_for(pushing, PATIENCE_S)
        await until(lambda: server.health() == 200)
    assert server.stop() == 0
    assert saved_world(path).walkers["pushes"][:3].tolist() == [pusher.receipts for pusher in pushers]
    assert all(pusher.client.counters.desyncs == 0 for pusher in pushers)
    assert pushers[0].client.counters.reconnects >= KILLS // 2
    verified = processes.run("replay", path, *WALKERS, "--verify", "--json")
    (result,) = verified.json_lines()
    assert (verified.returncode, result["verified_ticks"]) == (0, result["tick"])
    assert result["commands"] == sum(pusher.receipts for pusher in pushers)


def test_ticks_without_commands_reach_the_save_while_it_runs(processes, path):
    server = processes.serve(*WALKERS, "--save", path)
    server.wait_for(lambda: saved_world(path).state.tick > 0, "a tick was saved", timeout_s=30)
    tick = saved_world(path).state.tick
    server.kill()
    assert saved_world(path).state.tick >= tick


@pytest.mark.parametrize("stop_signal", [signal.SIGTERM, signal.SIGINT])
async def test_a_signal_leaves_one_complete_file(processes, path, stop_signal, tmp_path):
    server = processes.serve(*WALKERS, "--save", path)
    async with Client(Walkers, server.url) as client:
        await client.control("pause")
        assert await client.send(PUSH) is None
        status = server.status()
        server.popen.send_signal(stop_signal)
        assert await asyncio.to_thread(server.wait) == 0
    assert list(tmp_path.glob("game.save*")) == [path]
    assert saved_world(shutil.copy(path, tmp_path / "copy.save")).hash() == status["hash"]


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="needs to limit the file size of another process")
async def test_a_full_disk_pauses_the_game_and_says_so_until_there_is_room(processes, path):
    server = processes.serve(*WALKERS, "--save", path, "--set", "autosave_seconds=0.2")
    process = psutil.Process(server.popen.pid)
    unlimited = process.rlimit(psutil.RLIMIT_FSIZE)
    async with Client(Walkers, server.url) as client:
        assert await client.send(PUSH) is None
        # Room for the server's log, but not for a page of the save.
        process.rlimit(psutil.RLIMIT_FSIZE, (4000, unlimited[1]))
        held = client.send(PUSH)
        await until(lambda: "disk is full" in " ".join(client.status.pause_reasons))
        tick = server.status()["tick"]
        assert "disk is full" in await client.send(PUSH)
        await until(lambda: "disk is full" in server.stderr)
        assert (server.status()["tick"], server.status()["paused"]) == (tick, True)
        assert not held.done() or held.result() is not None

        process.rlimit(psutil.RLIMIT_FSIZE, unlimited)
        await until(lambda: client.simulation.state.tick > tick)
        receipts = [None, await held, await client.send(PUSH)]
    server.kill()
    assert receipts[2] is None
    assert saved_world(path).walkers["pushes"][1] == receipts.count(None)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows lets nobody delete an open file")
async def test_a_save_that_is_deleted_while_served_comes_back_with_all_that_got_a_receipt(processes, path, tmp_path):
    server = processes.serve(*WALKERS, "--save", path)
    async with Client(Walkers, server.url) as client:
        assert await client.send(PUSH) is None
        path.unlink()
        receipts = [None, await client.send(PUSH)]
        await until(lambda: "can be written again" in server.stderr and not client.status.pause_reasons)
        receipts.append(await client.send(PUSH))

        (tmp_path / "notes").write_text("Dear diary")
        (tmp_path / "notes").replace(path)
        await until(lambda: "another file has taken its place" in " ".join(client.status.pause_reasons))
        await until(lambda: "game.save.rescued1" in server.stderr)
        assert path.read_text() == "Dear diary"
        path.unlink()
        await until(lambda: not client.status.pause_reasons)
        server.kill()
    assert saved_world(path).walkers["pushes"][1] == receipts.count(None)


SLOW_SYNCS = """
#include <stdlib.h>
#include <unistd.h>
int fsync(int file) { return access(getenv("SLOW_WHILE"), F_OK) ? 0 : usleep(1100000); }
int fdatasync(int file) { return fsync(file); }
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("gcc"), reason="needs gcc and LD_PRELOAD")
def test_a_stop_waits_for_a_slow_disk(processes, path, tmp_path):
    library, slow = tmp_path / "slow.so", tmp_path / "slow"
    subprocess.run(["gcc", "-shared", "-fPIC", "-o", library, "-xc", "-"], input=SLOW_SYNCS, text=True, check=True)
    server = processes.serve(*WALKERS, "--save", path, env={"LD_PRELOAD": str(library), "SLOW_WHILE": str(slow)})
    slow.touch()
    assert server.stop() == 0, server.stderr
    assert list(tmp_path.glob("game.save*")) == [path]
