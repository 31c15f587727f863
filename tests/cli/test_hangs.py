"""Rules that never return. Each case takes ten seconds of waiting, so those of a test run side by side."""

import itertools
import json
import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from tests.support.processes import WALKERS, Processes, has_ended, wait_until
from tickwright.process import watcher_process
from tickwright_simulation.watchdog import STALL_SECONDS

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform == "win32", reason="these send Unix signals")]

WAYS_TO_HANG = """
import ctypes, pathlib, re, threading, time

def spin():
    while True:
        try:
            time.sleep(0.01)
        except BaseException:
            pass

def hold_the_lock():
    libc, mutex = ctypes.PyDLL(None), ctypes.create_string_buffer(256)
    libc.pthread_mutex_init(mutex, None), libc.pthread_mutex_lock(mutex), libc.pthread_mutex_lock(mutex)

def block_in_c():
    libc, mutex = ctypes.CDLL(None), ctypes.create_string_buffer(256)
    libc.pthread_mutex_init(mutex, None), libc.pthread_mutex_lock(mutex), libc.pthread_mutex_lock(mutex)

def backtrack():
    re.match("(a+)+$", "a" * 64 + "b")

def dawdle():
    time.sleep(7)

def once_triggered(hang):
    trigger = pathlib.Path(f"{__name__}.trigger")
    def system(*_):
        if trigger.exists():
            trigger.unlink()
            hang()
    return system
"""


def mod(name, code):
    Path(f"{name}.py").write_text(f"{WAYS_TO_HANG}\nNAME = 'the {name}'\n{code}\n")
    return (*WALKERS, "--mod", f"{name}.py")


def system_mod(hang):
    return mod(hang, f"def setup(game): game.systems.add('extra', once_triggered({hang}))")


def trigger(name):
    Path(f"{name}.trigger").touch()
    wait_until(lambda: not Path(f"{name}.trigger").exists(), "the hang")


def side_by_side(*cases):
    with ThreadPoolExecutor(len(cases)) as pool:
        for running in [pool.submit(case) for case in cases]:
            running.result()


def assert_named_and_ended(process, whose, function, ending, status):
    process.wait_for(lambda: f"in {function}" in process.stderr, "the stack", timeout_s=60)
    assert f"in the {whose}, at {function}" in process.stderr
    children = psutil.Process(process.popen.pid).children(recursive=True)
    process.popen.send_signal(ending)
    assert process.wait(60) == status
    wait_until(lambda: all(map(has_ended, children)), "the end of its children")


def test_a_system_that_hangs_is_named_a_signal_ends_the_server_and_the_save_resumes(processes):
    def case(hang, ending, status):
        flags = (*system_mod(hang), "--save", f"{hang}.save", "--set", "log_format=json")
        server = processes.serve(*flags)
        bot = processes.start("bot", server.url, *flags[:4], "--seconds", "1", "--json")

        def run():
            assert bot.wait() == 0
            [report] = bot.json_lines()
            trigger(hang)
            assert_named_and_ended(server, f"mod 'the {hang}'", hang, ending, status)
            assert "Ending without a clean stop" in json.loads(server.stderr.splitlines()[-1])["message"]
            with Processes(Path(f"after-{hang}").resolve()) as later:
                resumed = later.serve(*WALKERS, "--mod", f"../{hang}.py", "--save", f"../{hang}.save")
                assert resumed.status()["commands"] == report["commands_accepted"]

        return run

    side_by_side(
        case("spin", signal.SIGINT, 1),
        case("block_in_c", signal.SIGTERM, 1),
        case("hold_the_lock", signal.SIGTERM, -signal.SIGKILL),
        case("backtrack", signal.SIGINT, -signal.SIGKILL),
    )


def test_a_hang_elsewhere_is_named_and_a_signal_ends_it(processes):
    def case(name, code, command, function, ending, status):
        ports = ("--port", "0", "--monitor-port", "0", "--save", f"{name}.save") if command in ("serve", "demo") else ()
        process = processes.start(command, *mod(name, code), *ports)
        whose = name if name == "importing" else f"the {name}"
        return lambda: assert_named_and_ended(process, f"mod {whose!r}", function, ending, status)

    hook = "def setup(game): game.hook(game.{}, before=lambda *_: {}())".format
    side_by_side(
        case("importing", "spin()", "serve", "spin", signal.SIGTERM, 1),
        case("generating", hook("generate", "hold_the_lock"), "serve", "hold_the_lock", signal.SIGINT, -signal.SIGKILL),
        case("warming", hook("warm_up", "spin"), "serve", "spin", signal.SIGINT, 0),
        case("choosing", hook("random_command", "spin"), "demo", "spin", signal.SIGINT, 0),
        case("timed", hook("walk", "block_in_c"), "bench", "block_in_c", signal.SIGINT, 1),
        case("checked", "def setup(game): threading.Event().wait()", "check", "setup", signal.SIGTERM, 143),
    )


def test_slow_or_suspended_is_not_killed_and_a_second_ctrl_c_does_not_wait(processes):
    slow = processes.serve(*system_mod("dawdle"), "--save", "slow.save")
    suspended = processes.serve(*WALKERS, "--save", "suspended.save")
    stuck = processes.serve(*system_mod("spin"), "--save", "stuck.save")

    def a_slow_frame_is_reported_and_waited_for():
        trigger("dawdle")
        assert slow.stop() == 0
        assert "in the mod 'the dawdle'" in slow.stderr and not Path("slow.save-wal").exists()

    def a_suspended_process_is_not_blamed():
        suspended.popen.send_signal(signal.SIGSTOP)
        suspended.popen.terminate()
        time.sleep(2 * STALL_SECONDS + 1)
        suspended.popen.send_signal(signal.SIGCONT)
        assert suspended.wait() == 0
        assert "Held up" not in suspended.stderr

    def ctrl_c_again():
        trigger("spin")
        wait_until(lambda: stuck.popen.send_signal(signal.SIGINT) or stuck.returncode, "its end")
        assert stuck.returncode == 130 and "Interrupted again" in stuck.stderr

    side_by_side(a_slow_frame_is_reported_and_waited_for, a_suspended_process_is_not_blamed, ctrl_c_again)


def test_the_watcher_names_the_main_thread_when_the_stacks_come_a_byte_at_a_time(monkeypatch, caplog):
    other = b'Thread 0x1 (most recent call first):\n  File "threading.py", line 331 in wait\n\n'
    dump = 20 * other + b'Current thread 0x2 (most recent call first):\n  File "mod.py", line 7 in hang\n'
    reads = iter(dump)
    watch = watcher_process._Watch(parent=0)
    with monkeypatch.context() as patch:
        patch.setattr(os, "read", lambda *_: bytes(itertools.islice(reads, 1)))
        patch.setattr(os, "_exit", lambda status: None)
        watch._read()
    watch._log_stack(watch._listen())
    assert "at hang in mod.py, line 7" in caplog.text
