"""The route /metrics: the game's own counts, which need no profiler, and the totals of its records."""

import asyncio
import importlib.metadata
import platform
from collections.abc import Iterator

from prometheus_client import ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, InfoMetricFamily, Metric

from tickwright_profiler.metrics.prometheus import CONTENT_TYPE, RecordMetrics, render
from tickwright_profiler.metrics.totals import Totals
from tickwright_profiler.stream.selection import KeySelection
from tickwright_server.manager import NetworkManager
from tickwright_server.monitor.client_metrics import client_metrics
from tickwright_server.monitor.routes import Query, Reply


class MetricsPage:
    def __init__(self, manager: NetworkManager, max_keys: int) -> None:
        self.totals = Totals()
        self._manager = manager
        self._max_keys = max_keys
        self._process = ProcessCollector(registry=None)
        self._version = importlib.metadata.version("tickwright")
        # Scrapes take turns, so that however many come at once, a frame waits for one slice of one of them.
        self._turn = asyncio.Lock()

    async def get(self, query: Query) -> Reply:
        chosen = KeySelection(query["keys"]) if "keys" in query else None
        async with self._turn:
            return Reply(await render(self._families(chosen)), CONTENT_TYPE)

    def _families(self, chosen: KeySelection | None) -> Iterator[Metric]:
        manager = self._manager
        manager.performance_data_event.flush_batches()
        # Both are read before the first pause, so that they tell of the same tick.
        records = RecordMetrics(self.totals, max_keys=self._max_keys, chosen=chosen, live=manager.profiler_enabled)
        yield from [*self._counts(), *(self._game() if manager.running else ())]
        yield from client_metrics(manager.client_health()) if manager.running else ()
        yield from records.collect()
        yield from self._process.collect()

    def _counts(self) -> Iterator[Metric]:
        manager, counters = self._manager, self._manager.counters
        yield _gauge("healthy", "1 while /healthz answers 200.", manager.healthy)
        yield _gauge("profiler_enabled", "1 while records are published.", manager.profiler_enabled)
        yield _counter("ticks", "Ticks run since this start.", counters.ticks)
        yield _counter("accepted_commands", "Players' commands that were applied.", counters.commands_accepted)
        yield _counter("refused_commands", "Players' commands that were refused.", counters.commands_refused)
        yield _counter("desyncs", "Replicas that diverged from the server.", counters.desyncs)
        yield _counter("sent_snapshots", "Snapshots sent to join or repair.", counters.snapshots_sent)

    def _game(self) -> Iterator[Metric]:
        manager, rules = self._manager, self._manager.simulation.rules
        build = {"version": self._version, "python": platform.python_version(), "rules": rules.name}
        yield InfoMetricFamily(
            "tickwright_build", "What this server runs.", {**build, "fingerprint": rules.fingerprint}
        )
        yield _gauge("simulation_tick", "The game's tick.", manager.simulation.state.tick)
        yield _gauge("paused", "1 while the game is paused, for whatever reason.", manager.paused)
        if health := manager.save_health:
            failing, last_snapshot_unix, size_bytes = health
            yield _gauge("save_failing", "1 while the save can't be written.", failing)
            yield _gauge("save_last_snapshot_timestamp_seconds", "When a snapshot was last saved.", last_snapshot_unix)
            yield _gauge("save_interval_seconds", "The time between autosaves.", manager.settings.autosave_seconds)
            yield _gauge("save_size_bytes", "The size of the save.", size_bytes)


def _gauge(name: str, help: str, value: float) -> Metric:
    return GaugeMetricFamily(f"tickwright_{name}", help, value)


def _counter(name: str, help: str, value: int) -> Metric:
    return CounterMetricFamily(f"tickwright_{name}", help, value)
