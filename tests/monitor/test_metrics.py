import asyncio
import contextlib
import gc
import itertools
import shutil
import subprocess
from collections import Counter

import pytest

from tests.monitor.hosted import Hosted, wordy
from tests.support.waiting import until
from tests.support.walkers import Walkers
from tickwright import Client, WebSocketClientTransport
from tickwright_profiler.metrics import prometheus
from tickwright_proto.record import ENGINE_KEYS
from tickwright_server.monitor.client_metrics import LISTED_CLIENTS

PUSH = {"type": "push", "walker": 1, "distance": 1}


class Tallying(WebSocketClientTransport):
    """Counts what passes through its hands, without the profiler's help."""

    def __init__(self, url):
        super().__init__(url)
        self.sent, self.received = [], []

    def send(self, payload):
        self.sent.append(payload)
        super().send(payload)

    async def receive(self):
        self.received.append(await super().receive())
        return self.received[-1]


def add_up(totals):
    return lambda record: totals.update(record.tick_data)


async def test_records_and_metrics_equal_what_the_clients_counted_exactly(tmp_path):
    hosted, server, theirs, links = Hosted(speed=4, save=tmp_path / "game.save"), Counter(), Counter(), []
    hosted.manager.performance_data_event += add_up(server)

    async def play(name, commands, **options):
        links.append(Tallying(hosted.manager.transport.url))
        client = Client(Walkers, links[-1], name=name, **options)
        client.performance_data_event += add_up(theirs)
        async with client:
            for _ in range(commands):
                await client.send(PUSH)
            if name == "late":
                for action in ("pause", "resume"):
                    await client.control(action)
                    await client.send(PUSH)
            await until(lambda: client.counters.verified_ticks > 200)

    async with hosted.monitor:
        async with hosted.manager:
            await asyncio.gather(play("ada", 20), play("bo", 5), play("eye", 1, spectate=True, batched=True))
            await play("late", 3)
        metrics = await hosted.metrics()

    up = [payload for link in links for payload in link.sent]
    down = [payload for link in links for payload in link.received]
    assert sum(map(len, up)) == theirs["numberBytesSent"] == server["numberBytesReceived"]
    assert sum(map(len, down)) == theirs["numberBytesReceived"] == server["numberBytesSent"]
    assert (metrics["received_bytes_total"], metrics["sent_bytes_total"]) == (sum(map(len, up)), sum(map(len, down)))
    for kind, word in (("Buff", "buffered"), ("UnBuff", "unbuffered")):
        into, out = f"numberOf{kind}MessagesIn", f"numberOf{kind}MessagesOut"
        assert theirs[out] == server[into] == metrics[f"received_{word}_messages_total"] > 0
        assert theirs[into] == server[out] == metrics[f"sent_{word}_messages_total"] > 0
    assert server["numberOfBuffMessagesIn"] + server["numberOfUnBuffMessagesIn"] == len(up)
    assert server["numberOfBuffMessagesOut"] + server["numberOfUnBuffMessagesOut"] == len(down)
    assert theirs["numberOfServerRPCs"] == server["numberOfServerRPCs"] == metrics["server_rpcs_total"] >= 30
    assert server["ticks"] == metrics["ticks_total"] == metrics["tick_duration_seconds_count"]


async def test_ticks_clients_and_desyncs_are_counted_with_the_profiler_off():
    async with (
        Hosted(speed=4, profiler_enabled=False) as hosted,
        Client(Walkers, hosted.manager.transport.url) as client,
    ):
        client.simulation.walkers["pushes"][0] += 1
        await until(lambda: client.counters.repairs)
        metrics = await hosted.metrics()
    assert (metrics["clients"], metrics["desyncs_total"], metrics["profiler_enabled"]) == (1, 1, 0)
    assert metrics["ticks_total"] > metrics["tick_duration_seconds_count"] == 0
    assert "target_ticks_per_second" not in metrics


async def test_collections_while_the_profiler_was_off_are_not_reported_as_a_pause():
    async with Hosted(profiler_enabled=False) as hosted:
        gc.collect()
        gc.disable()
        try:
            hosted.manager.profiler_enabled = True
            record = await anext(hosted.manager.stats())
        finally:
            gc.enable()
    assert record.tick_data["gcDuration"] == 0


async def test_clients_series_are_bounded_and_leave_with_them():
    async def listed_once_there_are(count):
        await until(lambda: len([client for client in hosted.manager.clients() if not client.joining]) == count)
        return [name for name in await hosted.metrics() if "client_lag" in name]

    async with Hosted() as hosted:
        async with contextlib.AsyncExitStack() as stack:
            url = hosted.manager.transport.url
            for number in range(LISTED_CLIENTS + 2):
                await stack.enter_async_context(Client(Walkers, url, name=f"eye{number}", spectate=True))
            await stack.enter_async_context(Client(Walkers, url, name="ada"))
            names = await listed_once_there_are(LISTED_CLIENTS + 3)
            assert len(names) == LISTED_CLIENTS
            assert "client_lag_ticks:ada:player" in names
            await until(lambda: all(client.link_ms is not None for client in hosted.manager.client_health()))
            metrics = await hosted.metrics()
            assert metrics["clients"] == LISTED_CLIENTS + 3
            assert 0 < metrics["client_tick_seconds:ada:player"] < 1
            # All that a client without drawing can have.
            assert sum(name.startswith("client_") for name in metrics) == 9 * LISTED_CLIENTS
        assert await listed_once_there_are(0) == []


async def test_series_stop_at_about_500_and_every_key_can_still_be_reached():
    async with Hosted(wordy(1000)) as hosted:
        await until(lambda: hosted.manager.counters.ticks)
        metrics = await hosted.metrics()
        assert 450 < len(metrics) <= 500
        assert metrics["omitted_keys"] > 600
        key = "a.rather.long.name.to.fill.buffers.with.999"
        assert (await hosted.metrics(f"?keys={key}"))[f"record_total:{key}"] > 0


async def test_a_scrape_asks_the_simulation_nothing_and_lets_the_loop_run_between_short_slices(monkeypatch):
    slices, turns, real = Counter(), itertools.count(), prometheus.generate_latest

    def note_slice(collector):
        slices[turn] += sum(len(family.samples) for family in collector.collect())
        return real(collector)

    async with Hosted(wordy(400)) as hosted:
        await until(lambda: hosted.manager.counters.ticks)
        monkeypatch.setattr(prometheus, "generate_latest", note_slice)
        monkeypatch.setattr(hosted.manager.simulation, "hash", None)
        scrapes = asyncio.gather(*(hosted.get("/metrics") for _ in range(5)))
        while not scrapes.done():
            turn = next(turns)
            await asyncio.sleep(0)
    assert {answer.status for answer in scrapes.result()} == {200}
    assert slices.total() > 2000
    assert max(slices.values()) <= 64


@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool isn't installed")
async def test_promtool_finds_nothing_wrong(tmp_path):
    rules = wordy(100)
    async with Hosted(rules, save=tmp_path / "game.save") as hosted, Client(rules, hosted.manager.transport.url):
        await until(lambda: hosted.manager.counters.ticks > 10)
        text = (await hosted.get("/metrics")).body
    command = ["promtool", "check", "metrics"]
    result = await asyncio.to_thread(subprocess.run, command, input=text, text=True, capture_output=True)
    assert (result.returncode, result.stdout + result.stderr) == (0, "")
    assert text.count("\ntickwright_") > len(ENGINE_KEYS) + 100
