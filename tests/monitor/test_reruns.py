"""The sockets /rerun and /trace of an embedded server, with real processes."""

import asyncio
import base64
import contextlib
import gc
import json
import os
import subprocess
import sys
import sysconfig

import pytest
from websockets.asyncio.client import connect

from tests.monitor.hosted import Hosted
from tests.support.processes import children_with, has_ended, wait_until
from tests.support.waiting import until
from tests.tracing.costly import COSTLY, Costly
from tickwright import GameSettings, Monitor, NetworkManager, with_mods
from tickwright.loading import SimulationFactory
from tickwright.replay import Replay
from tickwright.reruns.command import program, replay_command, shell_line
from tickwright_server.monitor import rerun_process, reruns
from tickwright_server.monitor.overview import run_of
from tickwright_transport.memory import MemoryTransport

TOKEN = "the admin's own token"


@contextlib.asynccontextmanager
async def serving(rules=Costly, save=None, **settings):
    manager = NetworkManager(rules, MemoryTransport(), save=save, settings=GameSettings(admin_token=TOKEN, **settings))
    async with Monitor(manager, port=0) as monitor, manager:
        yield manager, f"ws://127.0.0.1:{monitor.port}"


async def ask(url, job, token=TOKEN, **more):
    socket = await connect(f"{url}/rerun", proxy=None, max_size=None)
    await socket.send(json.dumps({"token": token, "job": job, **more}))
    return socket


async def result_of(socket):
    return [json.loads(answer) async for answer in socket][-1]


def children(parent=None):
    return children_with("tickwright.reruns.child", parent)


async def test_the_tick_that_has_just_run_is_explained_with_its_command(tmp_path):
    (mod := tmp_path / "chatty.py").write_text("def setup(game): print('set up')")
    async with serving(with_mods(Costly, mod), tmp_path / "game.save") as (manager, url):
        await until(lambda: manager.simulation.state.tick)
        await manager.send({"type": "nap", "ms": 60})
        await until(lambda: manager.spikes.spikes()[0].parts_ms.get("commands", 0) > 50)
        spike = manager.spikes.spikes()[0]
        result = await result_of(await ask(url, {"type": "explain", "tick": spike.tick}))
    assert result["where"].endswith("time.sleep, called from doze, in the tick's commands.")
    assert (result["cause"], result["notes"]) == ("rules", [])


@pytest.mark.slow
async def test_a_tick_that_is_not_yet_committed_is_waited_for(tmp_path):
    async with serving(save=tmp_path / "game.save") as (manager, url):
        writer, held = manager._shell._writer, []
        writer.submit = held.append
        await until(lambda: held and held[-1].frames)
        socket = await ask(url, {"type": "explain", "tick": manager.simulation.state.tick})
        while "Waiting for the save" not in await socket.recv():
            pass
        del writer.submit
        for commit in held:
            writer.submit(commit)
        assert (await result_of(socket))["type"] == "explained"


@pytest.mark.slow
async def test_a_picture_shows_the_world_before_or_after_a_command_of_the_same_tick(tmp_path):
    async with serving(save=tmp_path / "game.save", speed=0) as (manager, url):
        await manager.send({"type": "push", "walker": 1, "distance": 1})
        with Replay(tmp_path / "game.save", Costly()) as replay:
            (push,) = replay.command_log()
        jobs = [{"type": "draw", "tick": 0, "entry": entry} for entry in (push.before.entry, None)]
        before, after = await asyncio.gather(*[result_of(await ask(url, job)) for job in jobs])
    assert (before["width"], before["height"], base64.b64decode(before["rgb"])) == (4, 2, bytes(24))
    assert base64.b64decode(after["rgb"]) == bytes([0, 0, 0, 1, 1, 1]) + bytes(18)


@pytest.mark.parametrize(
    ("rules", "has_save", "token", "job", "words"),
    [
        (Costly, False, TOKEN, {"type": "draw", "tick": 0}, "has no save"),
        (lambda: Costly(), True, TOKEN, {"type": "draw", "tick": 0}, "can't load this server's rules"),
        (Costly, True, "a guess", {"type": "draw", "tick": 0}, "token is wrong"),
        (Costly, True, TOKEN, {"type": "explain", "tick": 9}, "history has no tick 9"),
        (Costly, True, TOKEN, {"type": "explain", "tick": -1}, "no request for a rerun"),
    ],
)
async def test_it_says_why_not(tmp_path, rules, has_save, token, job, words):
    async with serving(rules, tmp_path / "game.save" if has_save else None, speed=0) as (_, url):
        assert words in (await result_of(await ask(url, job, token)))["text"]


@pytest.mark.parametrize(
    ("limit", "value", "words"), [("MAX_SECONDS", 0.01, "stopped after"), ("MAX_ANSWER_BYTES", 9, "larger")]
)
async def test_time_and_output_are_bounded(tmp_path, monkeypatch, limit, value, words):
    monkeypatch.setattr(rerun_process, limit, value)
    async with serving(save=tmp_path / "game.save", speed=0) as (_, url):
        assert words in (await result_of(await ask(url, {"type": "draw", "tick": 0})))["text"]
        assert children() == []


async def test_one_job_runs_a_few_wait_and_all_end_with_the_server(tmp_path):
    job = {"type": "draw", "tick": 0}
    async with serving(save=tmp_path / "game.save", speed=0) as (_, url):
        first = await ask(url, job)
        await until(children)
        children()[0].suspend()
        waiting = [await ask(url, job) for _ in range(reruns.MAX_JOBS - 1)]
        assert all("Waiting for another" in answer for answer in await asyncio.gather(*(one.recv() for one in waiting)))
        assert "already running or waiting" in (await result_of(await ask(url, job)))["text"]
        (child,) = children()
        child.kill()
        assert "ended by signal" in (await result_of(first))["text"]
        await until(children)
        children()[0].suspend()
    await until(lambda: not children())


@pytest.mark.slow
async def test_a_rewind_fails_the_jobs_whose_ticks_were_listed_before_it(tmp_path):
    async with serving(save=tmp_path / "game.save") as (manager, url):
        await until(lambda: manager.simulation.state.tick > 20)
        job, run = {"type": "explain", "tick": 5}, run_of(manager)
        running = await ask(url, job)
        await until(children)
        (child,) = children()
        child.suspend()
        await manager.rewind(10)
        child.resume()
        for socket in (running, await ask(url, job, run=run)):
            assert "was rewound or restarted" in (await result_of(socket))["text"]
        assert (await result_of(await ask(url, job, run=run_of(manager))))["type"] == "explained"


@pytest.mark.slow
async def test_the_process_ends_when_its_server_is_killed(processes):
    mod = processes.folder / "stuck.py"
    mod.write_text("def setup(game): pass")
    server = processes.serve(*COSTLY, "--mod", mod)
    await until(lambda: server.status()["tick"])
    mod.write_text("import time; time.sleep(120)")
    token = processes.admin_token_file.read_text().strip()
    socket = await ask(f"ws://127.0.0.1:{server.monitor_port}", {"type": "explain", "tick": 1}, token)
    while "Loading" not in await socket.recv():
        pass
    (child,) = children(server.popen.pid)
    server.kill()
    wait_until(lambda: has_ended(child), "its end", 30)


async def test_a_trace_needs_the_token_is_taken_alone_and_leaves_nothing_behind(tmp_path):
    async def trace(token):
        socket = await connect(f"{url}/trace", proxy=None)
        await socket.send(json.dumps({"token": token, "seconds": 600}))
        return socket, json.loads(await socket.recv())

    def wrappable():
        shell, simulation = manager._shell, manager.simulation
        owners = (shell, shell.game, shell._writer._save, manager.stepper, simulation, simulation.state)
        return [set(vars(owner)) for owner in owners], dict(simulation.systems.calls), list(gc.callbacks)

    async with serving(save=tmp_path / "game.save") as (manager, url):
        before = wrappable()
        assert "token is wrong" in (await trace("a guess"))[1]["refusal"]
        socket, _ = await trace(TOKEN)
        assert wrappable() != before
        assert "Another trace" in (await trace(TOKEN))[1]["refusal"]
        await socket.close()
        await until(lambda: wrappable() == before)


@pytest.mark.skipif(sys.platform == "win32", reason="It is quoted for a Unix shell.")
def test_the_command_starts_without_tickwright_on_the_path(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    line = shell_line([*program(), "replay", "--help"])
    assert "--profile" in subprocess.check_output(line, shell=True, cwd="/", text=True)


@pytest.mark.skipif(sys.platform == "win32", reason="It is quoted for a Unix shell.")
def test_the_command_names_everything_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    (folder := tmp_path / "it's $HOME").mkdir()
    (folder / "pasted_rules.py").write_text("from tests.tracing.costly import Costly")
    (folder / "a mod.py").touch()

    def words(simulation):
        command = replay_command(simulation, folder / "a.save", ["--profile", "7"])
        script = f'tickwright() {{ printf "%s\\n" "$PWD" "$@"; }}; {command}'
        return subprocess.check_output(["bash", "-c", script], cwd="/", text=True).splitlines()

    start = ["replay", f"{folder}/a.save", "--profile", "7"]
    by_file = SimulationFactory("pasted_rules.py:Costly", mods=("a mod.py", "installed"), folder=folder)
    mods = ["--mod", f"{folder}/a mod.py", "--mod", "installed"]
    assert words(by_file) == ["/", *start, "--simulation", f"{folder}/pasted_rules.py:Costly", *mods]
    by_module = SimulationFactory("pasted_rules:Costly", folder=folder)
    assert words(by_module) == [str(folder), *start, "--simulation", "pasted_rules:Costly"]
    assert words(SimulationFactory(settings={"seed": 5})) == ["/", *start]


async def test_a_viewer_learns_no_path_from_a_save_that_has_just_gone(tmp_path):
    async with Hosted(save=tmp_path / "game.save") as hosted:
        assert (await hosted.get("/lag")).status == 200
        # As in the moment before the writer notices that its file was moved.
        hosted.manager.save_path = tmp_path / "elsewhere.save"
        answer = await hosted.get("/lag")
    assert (answer.status, answer.body) == (400, "The save can't be read just now.\n")
