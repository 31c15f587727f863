import contextlib
import os
import shlex
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.support.processes import ROOT, Server, free_ports, wait_until

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="these read /proc")]

RULES = ("--simulation", "chatty:Chatty")
CHATTY = """
import sys
from tests.support.walkers import Walkers
print("imported", flush=True)

class Chatty(Walkers):
    def walk(self):
        super().walk()
        print("x" * 500, flush=True)
        print("y" * 500, file=sys.stderr)
"""


@contextlib.contextmanager
def started(trouble, *arguments):
    """A command whose streams are all closed, or whose two outputs are full pipes or have lost their reader."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with contextlib.suppress(BlockingIOError):
        while True:
            os.write(writer, b"." * 4096)
    os.set_blocking(writer, True)
    if trouble == "gone":
        os.close(reader)
    line = shlex.join([sys.executable, "-m", "tickwright", *map(str, arguments)])
    line = f"exec {line} <&- >&- 2>&-" if trouble == "closed" else f"exec {line}"
    environment = os.environ | {"PYTHONPATH": str(ROOT), "TICKWRIGHT_ADMIN_TOKEN": "token"}
    with subprocess.Popen(line, shell=True, stdout=writer, stderr=writer, env=environment) as process:
        try:
            yield process
        finally:
            process.kill()
            os.close(writer)
            if trouble != "gone":
                os.close(reader)


@pytest.mark.parametrize("trouble", ["closed", "full", "gone"])
@pytest.mark.parametrize("command", ["serve", "demo"])
def test_a_game_runs_and_stops_cleanly_whatever_its_streams(command, trouble):
    Path("chatty.py").write_text(CHATTY)
    server = Server.__new__(Server)
    server.port, server.monitor_port = free_ports(2)
    ports = ("--port", server.port, "--monitor-port", server.monitor_port)
    with contextlib.ExitStack() as stack:
        running = [stack.enter_context(started(trouble, command, *RULES, *ports, "--save", "game.save"))]
        wait_until(lambda: server.health() == 200, "it was healthy")
        if command == "serve":
            running.insert(0, stack.enter_context(started(trouble, "bot", server.url, *RULES)))
        wait_until(lambda: server.status()["commands"], "a bot played")
        for process in running:
            for each in (psutil.Process(process.pid), *psutil.Process(process.pid).children()):
                streams = [str(Path(f"/proc/{each.pid}/fd/{number}").readlink()) for number in range(3)]
                assert trouble != "closed" or all(name.startswith(("/dev/null", "pipe:")) for name in streams)
            process.terminate()
            assert process.wait(60) == 0
    assert [path.name for path in Path().glob("game.save*")] == ["game.save"]


def test_a_failure_ends_with_its_status_although_nobody_reads_the_error():
    with started("full", "serve", "--simulation", "missing:Game") as process:
        assert process.wait(60) == 1
