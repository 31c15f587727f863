"""The socket /players: how each client is doing, and the selected one's ticks beside the server's."""

import asyncio
import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import msgspec
import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from tickwright_profiler.stream.batches import Batch
from tickwright_proto.clock import monotonic
from tickwright_proto.messages import MAX_LISTED_CLIENTS, MAX_TEXT_LENGTH
from tickwright_proto.record import ProfilerConstants as Key
from tickwright_server.clients.health import MAX_WATCHED_CLIENTS, ClientHealth, worst_first
from tickwright_server.clients.tick_log import TickLog
from tickwright_server.manager import NetworkManager
from tickwright_server.monitor.routes import Query
from tickwright_simulation.tick_parts import part_times_ms, tick_parts

if TYPE_CHECKING:
    from tickwright_server.web.websocket import WebSocket

_REFRESH_SECONDS = 0.5
_SELECTION_GAP_SECONDS = 0.1
_SHOWN_TICKS = 300
_SHOWN_PARTS = 6


class Select(Struct, forbid_unknown_fields=True):
    name: Annotated[str, Meta(max_length=MAX_TEXT_LENGTH)] | None


class Part(Struct):
    """Its milliseconds in each tick."""

    name: str
    client_ms: list[float]
    server_ms: list[float]
    """Empty if the server ran these ticks before it had a viewer."""


class Selected(Struct):
    name: str
    client: ClientHealth | None
    ticks: list[int] = []
    parts: list[Part] = []
    """Those that are largest on the client, in the order of the rules, and then the rest as "other"."""
    problem: str = ""
    """Why there are no ticks."""


class Players(Struct):
    players: int
    spectators: int
    clients: list[ClientHealth]
    selected: Selected | None


class PlayersSocket:
    """Any viewer may select, since the game bounds how many clients send their ticks and how much each sends."""

    def __init__(self, manager: NetworkManager) -> None:
        self._manager = manager
        self._clients: list[ClientHealth] = []
        self._refresh_at = 0.0
        self._server_ticks: TickLog | None = None
        self._viewers = 0

    async def serve(self, socket: "WebSocket", _query: Query) -> None:
        name: str | None = None
        endings = (msgspec.DecodeError, RecursionError, UnicodeError)
        with self._keeping_server_ticks(), contextlib.suppress(*endings):
            while True:
                name = await self._show(socket, name)
                await asyncio.sleep(_SELECTION_GAP_SECONDS)
        socket.abort()

    async def _show(self, socket: "WebSocket", name: str | None) -> str | None:
        """Returns the viewer's next selection."""
        while True:
            if self._manager.running:
                await socket.send_json(self._players(name))
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_REFRESH_SECONDS):
                    return msgspec.json.decode(await socket.receive(), type=Select).name

    @contextlib.contextmanager
    def _keeping_server_ticks(self) -> Iterator[None]:
        """From before a selection, since the client that is worth selecting is seconds behind."""
        event = self._manager.performance_data_event
        if not self._viewers:
            self._server_ticks = TickLog(tick_parts(self._manager.simulation))
            event.subscribe_batches(self._add_batch)
        self._viewers += 1
        try:
            yield
        finally:
            self._viewers -= 1
            if not self._viewers:
                event.unsubscribe_batches(self._add_batch)
                self._server_ticks = None

    def _add_batch(self, batch: Batch) -> None:
        records = [record for record in batch.rows if record[Key.TICKS]]
        if log := self._server_ticks:
            log.add(np.array([record[Key.SIMULATION_TICK] for record in records]), part_times_ms(records, log.parts))

    def _players(self, name: str | None) -> Players:
        # However many viewers there are, the list is made twice a second at most.
        if monotonic() >= self._refresh_at:
            self._refresh_at = monotonic() + 0.9 * _REFRESH_SECONDS
            self._clients = worst_first(self._manager.client_health())
        clients = self._clients
        players = sum(client.role == "player" for client in clients)
        selected = None if name is None else self._selected(name)
        return Players(players, len(clients) - players, clients[:MAX_LISTED_CLIENTS], selected)

    def _selected(self, name: str) -> Selected:
        manager = self._manager
        client = next((client for client in self._clients if client.name == name), None)
        if client is None:
            return Selected(name, None, problem="Nobody of this name is connected.")
        if client.trouble == "silent":
            return Selected(name, client, problem="Nothing is coming from this client.")
        if client.frames_per_second is None:
            return Selected(name, client, problem="This client sends no reports. It may be of an older version.")
        if not manager.profiler_enabled:
            return Selected(name, client, problem="This server has profiler_enabled off.")
        client_ticks, server_ticks = manager.watch_client(name), self._server_ticks
        if client_ticks is None or server_ticks is None:
            problem = f"Only {MAX_WATCHED_CLIENTS} clients send their ticks at once, and other viewers have those."
            return Selected(name, client, problem=problem)
        manager.performance_data_event.flush_batches()
        end = (client_ticks.last_tick or 0) + 1
        ticks = np.arange(max(end - _SHOWN_TICKS, 0), end)
        ticks = ticks[client_ticks.has(ticks)]
        if not len(ticks):
            if manager.paused:
                return Selected(name, client, problem="The game is paused, so there are no ticks to compare.")
            is_off = client.tick_ms is not None and not client.systems_ms
            problem = "This client has its profiler off." if is_off else "Waiting for this client's ticks…"
            return Selected(name, client, problem=problem)
        shared = ticks[server_ticks.has(ticks)]
        ticks = shared if len(shared) else ticks
        parts = _largest_parts(client_ticks.parts, client_ticks.times_ms(ticks), server_ticks.times_ms(shared))
        return Selected(name, client, ticks.tolist(), parts)


def _largest_parts(names: list[str], client_ms: NDArray[np.float64], server_ms: NDArray[np.float64]) -> list[Part]:
    order = np.argsort(-client_ms.sum(axis=0), kind="stable").tolist()
    groups = [(names[column], [column]) for column in sorted(order[:_SHOWN_PARTS])]
    if rest := order[_SHOWN_PARTS:]:
        groups.append(("other", rest))
    return [
        Part(name, *(times[:, columns].sum(axis=1).round(4).tolist() for times in (client_ms, server_ms)))
        for name, columns in groups
    ]
