"""Gathers what a page hasn't heard yet of its client."""

import itertools
from collections.abc import Reversible
from typing import Any

from tickwright_client.browser.client import BrowserClient
from tickwright_client.browser.encoding import plain, plain_event
from tickwright_client.replica import Phase
from tickwright_profiler.stream.summary import Summary
from tickwright_proto.clock import monotonic
from tickwright_proto.messages import GameStatus, Health
from tickwright_proto.record import ProfilerTickData
from tickwright_simulation.players import players_table

_STATS_SECONDS = 0.2
_PLAYER_COLUMNS = ("player", "name", "online")


class News:
    """Until it is taken, everything waits in the client's own bounded queues, or is merged."""

    def __init__(self, client: BrowserClient, *, keeps_events: bool) -> None:
        """With `keeps_events`, events that the page doesn't listen for stay in the client, for a page_worker."""
        self._client = client
        self._keeps_events = keeps_events
        self._last_said: object = None
        self._last_entry: object = None
        self._told: dict[str, object] = {}
        self._status: GameStatus | None = None
        self._wants_events = self._wants_presence = False
        self._summaries = {"stats": Summary(), "serverStats": Summary()}
        self._stats_taken_at = 0.0

    def listen_for(self, kinds: list[str]) -> None:
        """Events, presence and records are gathered only for a page that has listeners for them."""
        self._wants_events, self._wants_presence = "event" in kinds, "presence" in kinds
        client = self._client
        for kind, event in (("stats", client.performance_data_event), ("serverStats", client.server_stats_event)):
            event.unsubscribe(self._summaries[kind].add)
            if kind in kinds:
                event.subscribe(self._summaries[kind].add)

    def take(self) -> dict[str, Any]:
        """Empty if there is nothing new. The keys are those of `News` in static/messages.d.ts."""
        client = self._client
        is_stalled = client.phase is Phase.LIVE and client.transport.is_stalled
        facts = {
            "phase": "stalled" if is_stalled else client.phase.value,
            "progress": round(client.progress, 2),
            "player": client.player,
            "name": client.name,
            "epoch": client.epoch,
        }
        news: dict[str, Any] = {key: value for key, value in facts.items() if self._is_new(key, value)}
        if client.status and client.status is not self._status:
            self._status = client.status
            news["status"] = _plain_status(client.status)
            own = [each.rtt_ms for each in client.status.clients if each.name == client.name]
            client.transport.round_trip_ns = round(sum(own) * 1e6)
        if self._is_new("health", health := client.health):
            news["health"] = health and _plain_health(health)
        if client.has_world:
            news |= self._take_world()
        if lines := _after(self._last_said, client.chat):
            self._last_said = lines[-1]
            news["chat"] = [{"name": line.name, "text": line.text} for line in lines]
        if entries := _after(self._last_entry, client.feed):
            self._last_entry = entries[-1]
            news["feed"] = [plain(entry) | {"name": client.name_of(entry.player)} for entry in entries]
        if self._wants_presence and self._is_new("presences", presences := client.presences()):
            news["presences"] = plain(presences)
        events = client.events() if self._wants_events or not self._keeps_events else []
        if events and self._wants_events:
            news["events"] = list(map(plain_event, events))
        return news | self._take_stats()

    def _take_world(self) -> dict[str, Any]:
        simulation, news = self._client.simulation, dict[str, Any]()
        if self._is_new("settings", simulation.settings):
            news["settings"] = plain(simulation.settings.world_values())
        table = players_table(simulation)
        if table is not None and self._is_new("players", [table.integers(name).tobytes() for name in _PLAYER_COLUMNS]):
            rows = sorted(zip(table["player"].tolist(), table.text("name"), table["online"].tolist(), strict=True))
            news["players"] = [{"player": player, "name": name, "online": bool(on)} for player, name, on in rows]
        return news

    def _take_stats(self) -> dict[str, Any]:
        records: dict[str, ProfilerTickData | None] = {"serverStats": self._summaries["serverStats"].take()}
        if monotonic() - self._stats_taken_at >= _STATS_SECONDS:
            self._stats_taken_at = monotonic()
            records["stats"] = self._summaries["stats"].take()
        return {
            kind: {"tickID": record.tick_id, "tickData": dict(record.tick_data)}
            for kind, record in records.items()
            if record is not None
        }

    def _is_new(self, key: str, value: object) -> bool:
        is_new = self._told.get(key) != value
        self._told[key] = value
        return is_new


def _after(last: object, items: Reversible[Any]) -> list[Any]:
    return list(itertools.takewhile(lambda item: item is not last, reversed(items)))[::-1]


def _plain_health(health: Health) -> dict[str, Any]:
    return {
        "trouble": health.trouble,
        "cause": health.cause,
        "tickMs": plain(health.tick_ms),
        "slowestSystem": health.slowest_system,
        "slowestMod": health.slowest_mod,
        "drawMs": plain(health.draw_ms),
        "framesPerSecond": plain(health.frames_per_second),
        "backlog": health.backlog,
        "jitterMs": plain(health.jitter_ms),
        "linkMs": plain(health.link_ms),
    }


def _plain_status(status: GameStatus) -> dict[str, Any]:
    clients = [
        {
            "name": client.name,
            "role": client.role,
            "player": client.player,
            "lagTicks": client.lag_ticks,
            "rttMs": plain(client.rtt_ms),
            "joining": client.joining,
        }
        for client in status.clients
    ]
    return {
        "speed": status.speed,
        "paused": status.paused,
        "pauseReasons": status.pause_reasons,
        "slowingFor": status.slowing_for,
        "clientCount": status.client_count,
        "clients": clients,
    }
