"""What anyone may see on the page without the admin token: players, spikes and the map. Its graphs read /stats."""

import secrets
import weakref

import msgspec

from tickwright_profiler.analyzer.messages import Message
from tickwright_profiler.analyzer.spikes import Spike
from tickwright_profiler.analyzer.verdict import Verdict, named_troubles
from tickwright_proto.messages import MAX_LISTED_CLIENTS
from tickwright_server.manager import NetworkManager
from tickwright_simulation import queries

_MAX_PICTURE_SIDE = 256
_runs: weakref.WeakKeyDictionary[NetworkManager, str] = weakref.WeakKeyDictionary()


class Overview(Message):
    run: str
    """Differs after a restart or a rewind, which tells the page to forget what it has."""
    simulation: str
    mods: list[str]
    tick: int
    speed: int
    speed_factor: int
    ticks_per_second: int
    """At that speed, or at speed 1 while paused."""
    profiler_enabled: bool
    hooks: int
    client_count: int
    clients: list[dict[str, object]]
    verdict: Verdict
    spikes: list[Spike]


class Picture(Message):
    width: int
    height: int
    rgb: bytes


def run_of(manager: NetworkManager) -> str:
    return f"{_runs.setdefault(manager, secrets.token_hex(8))}/{manager.counters.rewinds}"


def overview_of(manager: NetworkManager, hook_count: int) -> Overview:
    simulation, clients = manager.simulation, manager.clients()
    worst_first = sorted(clients, key=lambda client: (client.role != "player", -client.lag_ticks))
    verdict = manager.spikes.verdict()
    return Overview(
        run=run_of(manager),
        simulation=simulation.rules.name,
        mods=[mod.name for mod in simulation.mods],
        tick=simulation.state.tick,
        speed=manager.speed,
        speed_factor=queries.speed_factor_of(simulation),
        ticks_per_second=queries.ticks_per_second(simulation, manager.speed or 1),
        profiler_enabled=manager.profiler_enabled,
        hooks=hook_count,
        client_count=len(clients),
        clients=list(map(msgspec.structs.asdict, worst_first[:MAX_LISTED_CLIENTS])),
        verdict=msgspec.structs.replace(verdict, troubles=named_troubles(verdict.troubles)),
        spikes=manager.spikes.spikes() if manager.profiler_enabled else [],
    )


def picture_of(manager: NetworkManager) -> Picture | None:
    pixels = queries.small_picture_of(manager.simulation, _MAX_PICTURE_SIDE)
    if pixels is None:
        return None
    return Picture(pixels.shape[1], pixels.shape[0], pixels.tobytes())
