import asyncio
import gc
import json
import threading

import msgpack
import pytest

from tests.monitor.hosted import Hosted, wordy
from tests.support.waiting import until
from tests.support.walkers import Walkers
from tickwright import ProfilerTickData
from tickwright_profiler.stream.queues import QUEUE_RECORDS
from tickwright_proto.record import ENGINE_KEYS, KeyKind, declare_key


async def test_records_come_without_gaps_up_to_the_last_in_either_format():
    async def read(viewer, decode):
        return [record for message in [decode(payload) async for payload in viewer] for record in message["records"]]

    published = []
    async with Hosted(speed=4) as hosted:
        hosted.manager.performance_data_event += published.append
        readers = [
            asyncio.create_task(read(await hosted.stats(), msgpack.unpackb)),
            asyncio.create_task(read(await hosted.stats("?format=json"), json.loads)),
        ]
        count = len(published)
        await until(lambda: len(published) > count + 200)
    for records in await asyncio.gather(*readers):
        assert len(records) > 100
        assert records == [record.to_wire() for record in published[-len(records) :]]
        assert all(ENGINE_KEYS.keys() <= record["tickData"].keys() for record in records)


async def test_a_summary_of_chosen_keys_covers_every_tick_once():
    async with (
        Hosted(speed=4) as hosted,
        hosted.stats("?format=json&interval=0.05&keys=ticks,steps&keys=no,time.w*") as viewer,
    ):
        first, second = [json.loads(await viewer.recv())["records"][0] for _ in range(2)]
    figures = second["tickData"]
    assert figures.keys() == {"ticks", "steps", "no", "time.walk"}
    assert figures["ticks"] == figures["steps"] == second["tickID"] - first["tickID"]


async def test_the_stream_goes_on_while_paused():
    async with Hosted(speed=0) as hosted, hosted.stats("?keys=paused,ticks") as viewer:
        assert msgpack.unpackb(await viewer.recv())["records"][0]["tickData"] == {"paused": 1, "ticks": 0}


async def test_a_summary_keeps_a_gauges_reading_during_a_pause_even_for_a_viewer_who_comes_then():
    class Town(Walkers):
        def walk(self):
            self.probe.gauge(declare_key("townPopulation", "People.", KeyKind.GAUGE), 354)
            self.probe.count("steps")

    async def first_without_ticks(viewer):
        while (figures := msgpack.unpackb(await viewer.recv())["records"][0]["tickData"])["ticks"]:
            pass
        return figures

    query = "?interval=0.05&keys=ticks,steps,townPopulation"
    async with Hosted(Town) as hosted, hosted.stats(query) as early:
        await early.recv()
        hosted.manager._game.pause("the test paused it")
        assert await first_without_ticks(early) == {"ticks": 0, "steps": 0, "townPopulation": 354}
        async with hosted.stats(query) as late:
            assert await first_without_ticks(late) == {"ticks": 0, "steps": 0, "townPopulation": 354}


async def test_heartbeats_come_even_without_records():
    async with Hosted(profiler_enabled=False) as hosted, hosted.stats("?heartbeat=0.02") as viewer:
        assert [msgpack.unpackb(await viewer.recv()) for _ in range(3)] == [{"records": [], "dropped": 0}] * 3


async def test_a_bad_query_is_refused_by_name():
    async with Hosted() as hosted:
        for query in ("format=xml", "interval=nan", "interval=0", "interval=soon", "heartbeat=0", "keys=,", "key=a"):
            answer = await hosted.upgrade(path=f"/stats?{query}")
            assert answer.status == 400, query
            assert query.partition("=")[0] in answer.body


@pytest.mark.parametrize("query", ["", "?interval=0.02"])
async def test_a_viewer_that_leaves_takes_its_subscription_along(query):
    async with Hosted(speed=4) as hosted, hosted.stats(query) as viewer:
        for _ in range(20):
            await viewer.send("ignored")
        await viewer.recv()
        event = hosted.manager.performance_data_event
        subscribers = len(event)
        viewer.transport.abort()
        await until(lambda: len(event) == subscribers - 1)


@pytest.mark.slow
async def test_readers_that_raise_block_or_never_read_hold_up_no_tick_and_keep_a_bounded_number_of_records():
    def held_records():
        return sum(type(thing) is ProfilerTickData for thing in gc.get_objects())

    release = threading.Event()
    held_before = held_records()
    async with Hosted(wordy(60, speed_factor=4), speed=4) as hosted, hosted.stats(max_queue=1) as viewer:
        event, counters = hosted.manager.performance_data_event, hosted.manager.counters
        # Once the kernel's buffers are full, the viewer's queue overflows.
        await until(lambda: event.dropped)
        event += lambda record: 1 / 0
        event.subscribe(lambda record: release.wait(120), threaded=True)
        start = counters.ticks
        try:
            await until(lambda: counters.ticks > start + 2 * QUEUE_RECORDS)
            assert held_records() - held_before < QUEUE_RECORDS + 500
        finally:
            release.set()
        assert (await hosted.metrics())["dropped_records_total"] > 2 * QUEUE_RECORDS

        # Reading again, it is told exactly what it missed.
        message = msgpack.unpackb(await viewer.recv())
        while not message["dropped"]:
            last_id = message["records"][-1]["tickID"]
            message = msgpack.unpackb(await viewer.recv())
        assert message["records"][0]["tickID"] == last_id + 1 + message["dropped"]
        viewer.transport.abort()


async def test_a_viewer_that_stays_stalled_is_disconnected(monkeypatch):
    monkeypatch.setattr("tickwright_server.web.connection.STALL_SECONDS", 0.05)
    async with Hosted(wordy(400), speed=4) as hosted:
        viewer = await hosted.stats(ping_interval=None)
        await viewer.recv()
        event = hosted.manager.performance_data_event
        subscribers = len(event)
        viewer.transport.pause_reading()
        await until(lambda: len(event) == subscribers - 1)
        viewer.transport.abort()
