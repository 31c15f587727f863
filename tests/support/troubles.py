"""A real server, and real bots that can each be given one trouble and relieved of it again."""

import asyncio
import contextlib
import re
import threading

import psutil

from benchmarks.support.delaying_proxy import delaying_proxy
from tests.support.processes import WALKERS

MOD = """
import os
import time


def setup(simulation):
    # The file's content is how long a tick takes on this machine. It changes no result.
    path, seconds, read_at = os.environ.get("LINGER_FILE"), 0.0, 0.0

    def rounds():
        nonlocal seconds, read_at
        if path and time.monotonic() - read_at > 0.05:
            with open(path) as file:
                seconds, read_at = float(file.read() or 0), time.monotonic()
        if seconds:
            time.sleep(seconds)

    simulation.systems.add("rounds", rounds)
"""
EXPECTED = {"slow": "machine", "far": "link", "frozen": "silent"}


class TroubledGame:
    """Its players are "frozen", "far", "slow" and "fine", in the order of joining. Use it in `with`."""

    def __init__(self, processes):
        self._processes = processes
        self._folder = processes.folder
        self._round_trip_seconds = 0.0
        self._stack = contextlib.ExitStack()
        (self._folder / "inspections.py").write_text(MOD)
        self.rules = (*WALKERS, "--mod", "inspections.py")

    def __enter__(self):
        with self._stack:
            self.server = server = self._processes.serve(*self.rules, env=self._linger_file("server"))
            proxy_url = f"ws://127.0.0.1:{self._stack.enter_context(self._proxy(server.port))}"
            self.bots = {}
            for name in "frozen", "far", "slow", "fine":
                url = proxy_url if name == "far" else server.url
                bot = self._processes.start("bot", url, *self.rules, "--name", name, env=self._linger_file(name))
                bot.wait_for(lambda name=name: self.clients().get(name, {}).get("tick_ms"), "it reported")
                self.bots[name] = bot
            self._stack = self._stack.pop_all()
        return self

    def __exit__(self, *_):
        for bot in self.bots.values():
            bot.kill()
        self._stack.close()

    def set(self, *names, slow_seconds=None):
        """Give those of "slow", "far", "frozen" and "server" that are named their trouble, and relieve the others."""
        # By default the game slows down for it. Below half the server's speed it would be left behind.
        slow_seconds = slow_seconds or (0.04 if "server" in names else 0.024)
        (self._folder / "slow.linger").write_text(str(slow_seconds) if "slow" in names else "0")
        (self._folder / "server.linger").write_text("0.022" if "server" in names else "0")
        self._round_trip_seconds = 0.5 if "far" in names else 0.0
        process = psutil.Process(self.bots["frozen"].popen.pid)
        process.suspend() if "frozen" in names else process.resume()

    def clients(self):
        return {client["name"]: client for client in self.server.status()["clients"]}

    def troubles(self):
        return {name: client["trouble"] for name, client in self.clients().items() if client["trouble"]}

    def shows(self, *names):
        """Whether exactly these have their trouble named, and the server's slowness is in the verdict or not."""
        is_server_named = bool(re.search("Steady load.*rounds", self.server.status()["verdict"]))
        expected = {name: EXPECTED[name] for name in names if name != "server"}
        return self.troubles() == expected and is_server_named == ("server" in names)

    def _linger_file(self, name):
        (path := self._folder / f"{name}.linger").write_text("0")
        return {"LINGER_FILE": str(path)}

    @contextlib.contextmanager
    def _proxy(self, port):
        loop, stack = asyncio.new_event_loop(), contextlib.AsyncExitStack()
        proxy = delaying_proxy(port, lambda: self._round_trip_seconds)
        proxy_port = loop.run_until_complete(stack.enter_async_context(proxy))
        thread = threading.Thread(target=loop.run_forever, daemon=True)
        thread.start()
        try:
            yield proxy_port
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            # Its connections end by themselves, now that the bots are gone.
            self.server.kill()
            loop.run_until_complete(stack.aclose())
            if tasks := asyncio.all_tasks(loop):
                loop.run_until_complete(asyncio.wait(tasks, timeout=5))
            loop.close()
