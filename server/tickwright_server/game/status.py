"""The game's counters, and its status for the host and for clients."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import msgspec

from tickwright_proto.fitting import MAX_KEY_BYTES, MAX_SERVER_ITEMS, fitted_figures
from tickwright_proto.messages import MAX_LISTED_CLIENTS, ClientStatus, GameStatus, Stats
from tickwright_proto.record import OMITTED_KEYS, ProfilerTickData
from tickwright_server.clients.health import ClientHealth, HealthBoard
from tickwright_server.clients.lobby import Lobby
from tickwright_server.clients.session import Session
from tickwright_server.game.command_queue import CommandQueue
from tickwright_server.game.effects import Outbox
from tickwright_server.game.timeline import Timeline
from tickwright_server.pacing.clock import GameClock
from tickwright_server.saves.journal import GameRecord

_CROWD_HEARTBEAT_EVERY = 4


@dataclass
class GameCounters:
    """What a game has done since the server started. They count even while the profiler is off."""

    ticks: int = 0
    commands_accepted: int = 0
    commands_refused: int = 0
    desyncs: int = 0
    snapshots_sent: int = 0
    rewinds: int = 0
    """Undos too."""


class StatusReporter:
    def __init__(
        self,
        outbox: Outbox,
        timeline: Timeline,
        clock: GameClock,
        lobby: Lobby,
        command_queue: CommandQueue,
        game_record: Callable[[], GameRecord],
        counters: GameCounters,
        health: HealthBoard,
        lag_verdict: Callable[[], str],
    ) -> None:
        self._outbox = outbox
        self._timeline = timeline
        self._clock = clock
        self._lobby = lobby
        self._command_queue = command_queue
        self._game_record = game_record
        self._counters = counters
        self._health = health
        self._lag_verdict = lag_verdict
        self._last_sent: object = None
        self._heartbeats_due = 0

    def clients(self, limit: int | None = None) -> list[ClientStatus]:
        """Players first, then spectators."""
        tick = self._timeline.tick
        return [session.status(tick) for session in self._sessions()[:limit]]

    def client_health(self) -> list[ClientHealth]:
        return list(map(self._health.health_of, self._sessions()))

    def _sessions(self) -> list[Session]:
        spectators = (session for session in self._lobby.clients.values() if not session.player)
        return [*self._lobby.players, *spectators]

    def for_host(self) -> dict[str, Any]:
        clock, rewinds = self._clock, self._game_record().rewinds
        return {
            "tick": self._timeline.tick,
            "hash": self._timeline.hash(),
            "speed": 0 if clock.pauses else clock.speed,
            "tick_rate": clock.tick_rate,
            "paused": bool(clock.pauses),
            "pause_reasons": list(clock.pauses.values()),
            "slowing_for": clock.slowing_for,
            "overloaded": self._command_queue.overloaded,
            "commands": self._command_queue.accepted,
            "rewinds": rewinds.count,
            "can_undo_rewind": bool(rewinds.kept),
            "desyncs": self._counters.desyncs,
            "clients": [msgspec.structs.asdict(client) for client in self.client_health()],
            "bans": [ban.name for ban in self._lobby.bans],
            "verdict": self._lag_verdict(),
        }

    def for_clients(self) -> GameStatus:
        clock, listed = self._clock, self.clients(MAX_LISTED_CLIENTS)
        reasons = list(clock.pauses.values())
        return GameStatus(clock.speed, reasons, clock.slowing_for, len(self._lobby.clients), listed)

    def broadcast(self, *, heartbeat: bool) -> None:
        """Send the status if the speed, the pauses or the slowing changed, and unchanged as a `heartbeat`.

        With many clients it is long and goes to all of them, so only every fourth heartbeat is sent.
        """
        clock = self._clock
        self._heartbeats_due += heartbeat
        is_crowded = len(self._lobby.clients) > MAX_LISTED_CLIENTS
        is_due = self._heartbeats_due >= (_CROWD_HEARTBEAT_EVERY if is_crowded else 1)
        pacing = (clock.speed, *clock.pauses.values(), clock.slowing_for)
        if is_due or pacing != self._last_sent:
            self._last_sent, self._heartbeats_due = pacing, 0
            self._lobby.broadcast(self.for_clients())

    def send_stats(self, summary: ProfilerTickData) -> None:
        figures = fitted_figures(summary.tick_data)
        if OMITTED_KEYS in figures:
            self._timeline.simulation.probe_sink.warn_once(
                OMITTED_KEYS,
                f"The stats sent to clients leave out {figures[OMITTED_KEYS]} of the simulation's keys: "
                f"they hold at most {MAX_SERVER_ITEMS} keys, of {MAX_KEY_BYTES} bytes each.",
            )
        self._outbox.broadcast(tuple(self._lobby.stats_readers), Stats(summary.tick_id, figures))
