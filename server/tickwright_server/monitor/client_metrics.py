"""The clients in /metrics: counts of all, and series of their own for the few who fare worst."""

import heapq
from collections import Counter
from collections.abc import Iterator
from typing import get_args

from prometheus_client.core import GaugeMetricFamily, Metric

from tickwright_proto.messages import Trouble
from tickwright_server.clients.health import ClientHealth

LISTED_CLIENTS = 10

_LABELS = ["name", "role"]
# By the metric's name: the field, what to divide it by, and the help.
_FIGURES = {
    "lag_ticks": ("lag_ticks", 1, "How far a client is behind."),
    "round_trip_seconds": ("rtt_ms", 1000, "A client's round trip."),
    "link_round_trip_seconds": ("link_ms", 1000, "A client's round trip, without the time that either end took."),
    "jitter_seconds": ("jitter_ms", 1000, "The most that a client's link delayed a frame in the last second."),
    "tick_seconds": ("tick_ms", 1000, "The mean tick on a client."),
    "draw_seconds": ("draw_ms", 1000, "The mean time that a client takes to draw a frame."),
    "frames_per_second": ("frames_per_second", 1, "A client's frames a second."),
    "backlog_ticks": ("backlog", 1, "Ticks that a client has received and should have run."),
}


def client_metrics(clients: list[ClientHealth]) -> Iterator[Metric]:
    yield GaugeMetricFamily("tickwright_clients", "Connected players and spectators.", len(clients))
    counts = Counter((client.role, client.trouble) for client in clients)
    troubled = GaugeMetricFamily("tickwright_troubled_clients", "Clients by their trouble.", labels=["role", "trouble"])
    for role in "player", "spectator":
        for trouble in get_args(Trouble):
            troubled.add_metric([role, trouble], counts[role, trouble])
    yield troubled

    # Players before spectators, since only they slow the game. A joiner's lag says nothing yet.
    arrived = (client for client in clients if client.trouble or not client.joining)
    listed = heapq.nlargest(
        LISTED_CLIENTS, arrived, lambda one: (one.role == "player", bool(one.trouble), one.lag_ticks)
    )
    for name, (field, divisor, help) in _FIGURES.items():
        family = _family(name, help)
        for client in listed:
            if (value := getattr(client, field)) is not None:
                family.add_metric([client.name, client.role], value / divisor)
        yield family
    troubles = _family("trouble", '1 for a client in trouble, and 0 with the label "none".', "trouble")
    systems = _family("slowest_system_seconds", "A client's slowest system, for each tick.", "system", "mod")
    for client in listed:
        troubles.add_metric([client.name, client.role, client.trouble or "none"], bool(client.trouble))
        if (system := client.slowest_system) is not None and client.systems_ms:
            labels = [client.name, client.role, system, client.slowest_mod or ""]
            systems.add_metric(labels, client.systems_ms[system] / 1000)
    yield from (troubles, systems)


def _family(name: str, help: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"tickwright_client_{name}", help, labels=[*_LABELS, *labels])
