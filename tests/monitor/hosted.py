"""A game with its monitor port, in the test's own event loop."""

import asyncio
import contextlib
from dataclasses import dataclass

from prometheus_client.parser import text_string_to_metric_families
from websockets.asyncio.client import connect

from tests.support.links import PATIENCE_SECONDS
from tests.support.walkers import Walkers
from tickwright import GameSettings, Monitor, NetworkManager, WebSocketTransport


@dataclass
class Answer:
    status: int
    headers: dict
    body: str


class Hosted:
    def __init__(self, rules=Walkers, monitor_settings=None, save=None, **settings):
        self.manager = NetworkManager(rules, WebSocketTransport(port=0), save=save, settings=GameSettings(**settings))
        self.monitor = Monitor(self.manager, port=0, settings=monitor_settings)
        self._running = contextlib.AsyncExitStack()

    async def __aenter__(self):
        await self._running.enter_async_context(self.monitor)
        await self._running.enter_async_context(self.manager)
        return self

    async def __aexit__(self, *_):
        await self._running.aclose()

    async def get(self, path, headers=None, method="GET"):
        reader, writer = await asyncio.open_connection("127.0.0.1", self.monitor.port)
        headers = {"Host": f"127.0.0.1:{self.monitor.port}", **(headers or {})}
        lines = [f"{method} {path} HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items()), "", ""]
        writer.write("\r\n".join(lines).encode())
        with contextlib.closing(writer):
            async with asyncio.timeout(PATIENCE_SECONDS):
                head = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
                status = int(head[0].split()[1])
                body = b"" if status == 101 else await reader.read()
        return Answer(status, dict(line.split(": ", 1) for line in head[1:]), body.decode())

    async def metrics(self, query=""):
        """Each sample's value, under its name without `tickwright_` and with its label values after colons."""
        families = text_string_to_metric_families((await self.get("/metrics" + query)).body)
        return {
            ":".join([sample.name.removeprefix("tickwright_"), *sample.labels.values()]): sample.value
            for family in families
            for sample in family.samples
        }

    def stats(self, query="", **options):
        return connect(f"ws://127.0.0.1:{self.monitor.port}/stats{query}", proxy=None, **options)

    def upgrade(self, headers=None, path="/stats"):
        websocket = {
            "Upgrade": "websocket",
            "Connection": "Upgrade",
            "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
            "Sec-WebSocket-Version": "13",
        }
        return self.get(path, websocket | (headers or {}))


def wordy(key_count, speed_factor=1):
    """Rules that fill this many keys of their own."""

    class Wordy(Walkers):
        def walk(self):
            for number in range(key_count):
                self.probe.count(f"a.rather.long.name.to.fill.buffers.with.{number}")

        def speed_factor(self):
            return speed_factor

    return Wordy
