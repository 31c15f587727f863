"""What the profiler costs a tick: a real NetworkManager and Monitor, with the profiler switched on and off in turns.

Every figure is a difference in CPU time from a server whose profiler is stubbed out, so it holds all of it: timing the
systems, building the record, the transport's figures, the log's summary, the watch for spikes, and Prometheus.
"""

import asyncio
import contextlib
import gc
import itertools
import logging
import queue
import selectors
import statistics
import time
from collections.abc import Callable, Iterator
from unittest import mock

import click
import psutil

from benchmarks.support.report import json_option, report
from tickwright import GameSettings, Monitor, NetworkManager, Simulation, WebSocketTransport
from tickwright.cli.monitor_socket import open_monitor_socket
from tickwright.cli.options import RULES, WORLD, settings_options
from tickwright.cli.running import run
from tickwright.settings.configuration import Configuration
from tickwright_profiler.stream.stream import RecordStream
from tickwright_proto.record import ENGINE_KEYS, TIME_PREFIX, Figures
from tickwright_server.game.game import Game
from tickwright_simulation.record_builder import RecordBuilder
from tickwright_simulation.stepper import Stepper
from tickwright_simulation.warmup import warm_up_blocking

SAMPLE_TICKS = 600
SPEEDS = (1, 4)
SCRAPES = 30
WATCH_SECONDS = 8

Mode = Callable[[NetworkManager], contextlib.AbstractContextManager[object]]


def sample_records(simulation: Simulation) -> list[Figures]:
    simulation.new_world()
    stepper = Stepper(simulation)
    return [(stepper.step(), stepper.take_figures())[1] for _ in range(SAMPLE_TICKS)]


def hollow(records: list[Figures]) -> type[Simulation]:
    """Rules that do no work but fill the same keys as the sample, so that their own noise can't hide the record."""
    systems = [key.removeprefix(TIME_PREFIX) for key in records[0] if key.startswith(TIME_PREFIX)]
    counts = [
        [(key, value) for key, value in record.items() if key not in ENGINE_KEYS and not key.startswith(TIME_PREFIX)]
        for record in records
    ]

    class Hollow(Simulation):
        def __init__(self) -> None:
            super().__init__()
            self._counts = itertools.cycle(counts)
            first, *others = (name for name in systems if TIME_PREFIX + name not in ENGINE_KEYS)
            self.systems.add(first, self.count)
            for name in others:
                self.systems.add(name, lambda: None)

        def count(self) -> None:
            for key, value in next(self._counts):
                self.probe.count(key, value)

    return Hollow


@contextlib.contextmanager
def on(manager: NetworkManager) -> Iterator[None]:
    manager.profiler_enabled = True
    yield
    manager.profiler_enabled = False


@contextlib.contextmanager
def subscribed(manager: NetworkManager) -> Iterator[None]:
    def ignore(_record: object) -> None:
        pass

    manager.performance_data_event += ignore
    with on(manager):
        yield
    manager.performance_data_event -= ignore


def off(_manager: NetworkManager) -> contextlib.AbstractContextManager[None]:
    return contextlib.nullcontext()


@contextlib.contextmanager
def stubbed(_manager: NetworkManager) -> Iterator[None]:
    """Off, and with the record builder and the stream replaced by empty functions: the nearest thing to no profiler."""
    record_builder = dict.fromkeys(("add", "add_seconds"), lambda self, key, amount: None)
    record_builder |= dict.fromkeys(("end_tick", "take_records"), lambda self: None)
    with (
        mock.patch.multiple(RecordBuilder, **record_builder),
        mock.patch.object(Game, "_close_records", lambda self, elapsed_seconds, ticks, needs_record: None),
        mock.patch.object(RecordStream, "publish", lambda self, records, transport: None),
    ):
        yield


async def tick_costs_us(
    rules: Callable[[], Simulation], speed: int, modes: list[Mode], rounds: int, turn_s: float
) -> list[list[float]]:
    """CPU time for each tick, as a list of rounds for each mode."""
    settings = GameSettings(speed=speed, profiler_enabled=False)
    manager = NetworkManager(rules, WebSocketTransport(port=0), settings=settings)
    costs: list[list[float]] = [[] for _ in modes]
    async with Monitor(manager, port=0), manager:
        turns = list(zip(modes, costs, strict=True))
        for _ in range(rounds):
            turns.reverse()
            for mode, cost in turns:
                with mode(manager):
                    ticks, started_ns = manager.counters.ticks, time.thread_time_ns()
                    while manager.counters.ticks == ticks:  # noqa: ASYNC110
                        await asyncio.sleep(turn_s)
                    cost.append((time.thread_time_ns() - started_ns) / 1000 / (manager.counters.ticks - ticks))
    return costs


def extra_us(costs: list[float], baseline: list[float]) -> float:
    """Neighbouring turns meet the same machine load, so they are compared in pairs."""
    return statistics.median(cost - base for cost, base in zip(costs, baseline, strict=True))


def back_to_back(rules: Callable[[], Simulation], speed: int, modes: list[Mode], rounds: int) -> list[list[float]]:
    """The same, on a clock that jumps over every wait, as on a server that is busy enough for the cost to matter."""
    now = time.monotonic()

    class Impatient(selectors.DefaultSelector):
        def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
            nonlocal now
            now += timeout or 0
            return super().select(None if timeout is None else 0)

    with (
        mock.patch("time.monotonic", lambda: now),
        mock.patch("tickwright_simulation.runtime.monotonic", lambda: now),
        asyncio.Runner(loop_factory=lambda: asyncio.SelectorEventLoop(Impatient())) as runner,
    ):
        return runner.run(tick_costs_us(rules, speed, modes, rounds, turn_s=4 if speed == 1 else 0.3))


async def scrape_costs_ms(rules: Callable[[], Simulation]) -> dict[str, float]:
    """CPU time of a scrape, and of its longest turn on the event loop: how long it can keep a frame waiting."""
    manager = NetworkManager(rules, WebSocketTransport(port=0))
    wholes, longest = [], []
    async with Monitor(manager, port=0) as monitor, manager:
        await asyncio.sleep(0.2)
        for _ in range(SCRAPES):
            reader, writer = await asyncio.open_connection(monitor.host, monitor.port)
            writer.write(b"GET /metrics HTTP/1.0\r\n\r\n")
            reading, marks_ns = asyncio.create_task(reader.read()), [time.thread_time_ns()]
            while not reading.done():
                await asyncio.sleep(0)
                marks_ns.append(time.thread_time_ns())
            writer.close()
            wholes.append(marks_ns[-1] - marks_ns[0])
            longest.append(max(later - earlier for earlier, later in itertools.pairwise(marks_ns)))
    body = reading.result().partition(b"\r\n\r\n")[2]
    return {
        "series": sum(not line.startswith(b"#") for line in body.splitlines()),
        "whole_ms": statistics.median(wholes) / 1e6,
        "longest_turn_ms": statistics.median(longest) / 1e6,
    }


async def bad_readers(rules: Callable[[], Simulation]) -> dict[str, object]:
    """A game at speed 4, before and after it gets a reader that raises, one that blocks and one that never reads."""
    manager = NetworkManager(rules, WebSocketTransport(port=0), settings=GameSettings(speed=4))
    event, process = manager.performance_data_event, psutil.Process()
    # Its `put` blocks from the second record on. The watchdog would take a function of this file for hung rules.
    unread: queue.Queue[object] = queue.Queue(1)

    async def watch() -> dict[str, float]:
        ticks, resident, started = manager.counters.ticks, process.memory_info().rss, time.monotonic()
        await asyncio.sleep(WATCH_SECONDS)
        return {
            "ticks_per_second": (manager.counters.ticks - ticks) / (time.monotonic() - started),
            "memory_growth_mb": (process.memory_info().rss - resident) / 2**20,
        }

    async with Monitor(manager, port=0) as monitor, manager:
        before = await watch()
        viewer = await open_monitor_socket(monitor.url, "/stats", {"format": "json"})
        viewer.transport.pause_reading()
        async with asyncio.timeout(60):
            # Until the kernel's buffers and then the viewer's queue are full.
            while not event.dropped:  # noqa: ASYNC110
                await asyncio.sleep(0.1)
        event += lambda record: 1 / 0
        event.subscribe(unread.put, threaded=True)
        after = await watch()
        event -= unread.put
        unread.get()
        viewer.transport.abort()
    return {"without": before, "with": after}


@click.command()
@click.option("--rounds", type=click.IntRange(min=1), default=100, show_default=True, help="Turns of each mode.")
@json_option
@settings_options(*RULES, *WORLD)
def benchmark(configuration: Configuration, rounds: int, as_json: bool) -> None:
    """The cost of building and publishing a record, alone and on the colony (or on --simulation)."""
    for noisy in ("tickwright.stats", "tickwright.profiler"):
        logging.getLogger(noisy).setLevel(logging.CRITICAL)
    rules = configuration.simulation
    warm_up_blocking(simulation := rules())
    records = sample_records(simulation)
    gc.freeze()  # As a server does once it has started.
    figures: dict[str, object] = {"keys_from_the_tick": statistics.fmean(map(len, records))}
    for speed in SPEEDS:
        modes: list[Mode] = [subscribed, on, stubbed, off]
        with_subscriber, with_record, bare, without = back_to_back(hollow(records), speed, modes, rounds)
        game_on, game_off = back_to_back(rules, speed, [on, off], rounds)
        # With real sleeps, every frame starts on cold caches and everything in it is several times as slow.
        idle_on, idle_bare = run(tick_costs_us(hollow(records), speed, [on, stubbed], rounds // 20 + 1, turn_s=1.1))
        figures[f"speed_{speed}"] = {
            "record_us": extra_us(with_record, bare),
            "record_with_a_subscriber_us": extra_us(with_subscriber, bare),
            "switched_off_us": extra_us(without, bare),
            "record_on_an_idle_server_us": extra_us(idle_on, idle_bare),
            "game_tick_off_us": statistics.median(game_off),
            "game_tick_extra_when_on_us": extra_us(game_on, game_off),
        }
    crowded = Figures(records[0], **{f"mod.key{number}": 1 for number in range(400)})
    figures["scrape"] = run(scrape_costs_ms(rules))
    figures["scrape_at_the_limit"] = run(scrape_costs_ms(hollow([crowded])))
    figures["bad_readers"] = run(bad_readers(hollow(records)))
    report(figures, as_json)
