"""Real `tickwright` processes for tests: on free ports, in a temporary folder, and always ended.

with Processes(tmp_path) as processes:
    server = processes.serve(*WALKERS, "--speed", "4")
    bot = processes.run("bot", server.url, *WALKERS, "--seconds", "2", "--json")
    assert bot.json_lines()[0]["desyncs"] == server.status()["desyncs"] == 0
"""

import contextlib
import json
import os
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[2]
WALKERS = ("--simulation", "tests.support.walkers:Walkers")
WITH_SITE = {"TICKWRIGHT_SERVE_BROWSERS": "true"}
PATIENCE_S = 60
COMPILE_PATIENCE_S = 280

open_url = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
"""Like `urlopen`, but never through the machine's proxy."""


def free_ports(count):
    with contextlib.ExitStack() as stack:
        listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in listeners]


def wait_until(condition, what="the condition", timeout_s=PATIENCE_S):
    """Poll until `condition()` is true, and return its value."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Waited {timeout_s} s in vain for {what}."
        time.sleep(0.03)
    return value


def has_ended(process):
    """Whether a psutil.Process is gone, or only waits to be reaped."""
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def children_with(text, parent_pid=None):
    """The children that have `text` in their command line. By default, those of this process."""

    def has_text(child):
        try:
            return text in " ".join(child.cmdline())
        except psutil.Error:
            return False

    return list(filter(has_text, psutil.Process(parent_pid).children()))


class Process:
    """Its output goes to files, so it can be read at any time and never blocks the process."""

    def __init__(self, arguments, folder, environment, output_stem):
        self._stdout, self._stderr = output_stem.with_suffix(".out"), output_stem.with_suffix(".err")
        with self._stdout.open("wb") as stdout, self._stderr.open("wb") as stderr:
            self.popen = subprocess.Popen(
                [sys.executable, "-m", "tickwright", *map(str, arguments)],
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
            )

    @property
    def stdout(self):
        return self._stdout.read_text(encoding="utf-8", errors="replace")

    @property
    def stderr(self):
        return self._stderr.read_text(encoding="utf-8", errors="replace")

    @property
    def returncode(self):
        return self.popen.poll()

    def json_lines(self):
        return [json.loads(line) for line in self.stdout.splitlines()]

    def wait(self, timeout_s=COMPILE_PATIENCE_S):
        return self.popen.wait(timeout_s)

    def wait_for(self, condition, what, timeout_s=COMPILE_PATIENCE_S):
        """Like `wait_until`, but fails at once, with the log, if the process ends first."""

        def met():
            ended = self.returncode is not None
            value = condition()
            assert value or not ended, f"Ended with {self.returncode} before {what}:\n{self.stderr}"
            return value

        return wait_until(met, what, timeout_s)

    def wait_for_output(self, text):
        self.wait_for(lambda: text in self.stdout + self.stderr, repr(text))

    def stop(self):
        """Send SIGTERM, and return the exit status."""
        self.popen.terminate()
        return self.wait(PATIENCE_S)

    def kill(self):
        self.popen.kill()
        self.popen.wait()


class Server(Process):
    port = monitor_port = 0

    @property
    def ports(self):
        return self.port, self.monitor_port

    @property
    def url(self):
        return f"ws://127.0.0.1:{self.port}"

    @property
    def link(self):
        return f"http://127.0.0.1:{self.port}/"

    @property
    def monitor_url(self):
        return f"http://127.0.0.1:{self.monitor_port}"

    def get(self, route):
        with open_url(self.monitor_url + route, timeout=PATIENCE_S) as response:
            return response.read().decode()

    def status(self):
        return json.loads(self.get("/status"))

    def wait_for_browsers(self):
        """Until the runtime and the rules are served, in a game without a password. Returns the runtime's URL."""

        def is_ready():
            game, rules = (json.load(open_url(f"{self.link}_tickwright/{name}.json")) for name in ("game", "rules"))
            assert not (problem := game["runtime"]["problem"] or rules["problem"]), problem
            return game["runtime"]["state"] == rules["state"] == "ready" and self.link + game["runtime"]["base"]

        return self.wait_for(is_ready, "browsers could join")

    def health(self):
        """The HTTP status of /healthz, or None while nothing listens."""
        try:
            self.get("/healthz")
        except urllib.error.HTTPError as error:
            return error.code
        except OSError:
            return None
        return 200


class Processes:
    """Starts processes in `folder`, with their own admin token file there, and kills what is left at the end."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.admin_token_file = self.folder / "admin-token"
        self._output = self.folder / "output"
        self._output.mkdir(parents=True, exist_ok=True)
        self._started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._started:
            process.kill()

    def start(self, *arguments, env=None):
        """Start `tickwright ARGUMENTS`, with `env` added to its environment."""
        return self._start(Process, arguments, env)

    def run(self, *arguments, env=None):
        """Start it and wait for its end, whatever its exit status."""
        process = self.start(*arguments, env=env)
        process.wait()
        return process

    def serve(self, *arguments, env=None, ports=None, wait=True, command="serve"):
        """Start a server and wait until it is healthy. To restart one, pass its `ports`: the save is the same."""
        port, monitor_port = ports or free_ports(2)
        server = self._start(Server, [command, "--port", port, "--monitor-port", monitor_port, *arguments], env)
        server.port, server.monitor_port = port, monitor_port
        if wait:
            server.wait_for(lambda: server.health() == 200, "it was healthy")
        return server

    def _start(self, kind, arguments, env):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("TICKWRIGHT_")}
        environment |= {"PYTHONPATH": str(ROOT), "TICKWRIGHT_ADMIN_TOKEN_FILE": str(self.admin_token_file)}
        # Each folder is one install, which a ban holds as a whole.
        environment["XDG_STATE_HOME"] = str(self.folder / "state")
        # Pass WITH_SITE as `env` for a server that fetches the runtime and prepares its rules for browsers.
        environment["TICKWRIGHT_SERVE_BROWSERS"] = "false"
        stem = self._output / f"{len(self._started)}-{arguments[0] if arguments else 'bare'}"
        self._started.append(kind(arguments, self.folder, environment | (env or {}), stem))
        return self._started[-1]
