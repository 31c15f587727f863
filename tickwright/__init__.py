"""A deterministic lockstep server for Python simulations that accounts for every tick."""

import importlib
from typing import TYPE_CHECKING

# Before any game is imported, so that the files that it reads are known.
import tickwright_simulation.rule_files.reads  # noqa: F401

if TYPE_CHECKING:
    from tickwright.browser.site import Site
    from tickwright.mods import with_mods
    from tickwright_client.client import Client
    from tickwright_client.feed import FeedEntry
    from tickwright_client.presence import Presence
    from tickwright_client.replica import Phase
    from tickwright_profiler.stream.event import StatsEvent
    from tickwright_profiler.stream.summary import Summary
    from tickwright_proto.commands import SERVER, Command
    from tickwright_proto.errors import SettingsError, SimulationError, SnapshotError, TickwrightError, TransportError
    from tickwright_proto.messages import ClientStatus, GameStatus, Health, Reply, Said
    from tickwright_proto.pacing import CatchUpPacer
    from tickwright_proto.record import (
        ITransportProfilerData,
        KeyKind,
        KeyUnit,
        ProfilerConstants,
        ProfilerTickData,
        declare_key,
    )
    from tickwright_proto.text import printable
    from tickwright_proto.transport import ClientTransport, Connection, ServerTransport, TransportListener
    from tickwright_server.clients.health import ClientHealth
    from tickwright_server.manager import NetworkManager
    from tickwright_server.monitor import Monitor, MonitorSettings
    from tickwright_server.settings import GameSettings
    from tickwright_simulation.commands import Description
    from tickwright_simulation.dice import Dice
    from tickwright_simulation.mods import Mod
    from tickwright_simulation.players import Players
    from tickwright_simulation.queries import ticks_per_second
    from tickwright_simulation.roster import Roster
    from tickwright_simulation.settings import SimulationSettings, setting
    from tickwright_simulation.simulation import Chooser, Simulation
    from tickwright_simulation.state.entities import DeadEntityError, Entities
    from tickwright_simulation.state.snapshot import Snapshot
    from tickwright_simulation.state.state import State
    from tickwright_simulation.state.tables import Table
    from tickwright_simulation.state.text import TextColumn
    from tickwright_simulation.switches import Switch
    from tickwright_transport.memory import MemoryTransport
    from tickwright_transport.multiplex import MultiplexTransport
    from tickwright_transport.traffic import TrafficCounter
    from tickwright_transport.websocket.client import WebSocketClientTransport
    from tickwright_transport.websocket.server import WebSocketTransport
    from tickwright_transport.websocket.settings import WebSocketSettings

__all__ = [
    "SERVER",
    "CatchUpPacer",
    "Chooser",
    "Client",
    "ClientHealth",
    "ClientStatus",
    "ClientTransport",
    "Command",
    "Connection",
    "DeadEntityError",
    "Description",
    "Dice",
    "Entities",
    "FeedEntry",
    "GameSettings",
    "GameStatus",
    "Health",
    "ITransportProfilerData",
    "KeyKind",
    "KeyUnit",
    "MemoryTransport",
    "Mod",
    "Monitor",
    "MonitorSettings",
    "MultiplexTransport",
    "NetworkManager",
    "Phase",
    "Players",
    "Presence",
    "ProfilerConstants",
    "ProfilerTickData",
    "Reply",
    "Roster",
    "Said",
    "ServerTransport",
    "SettingsError",
    "Simulation",
    "SimulationError",
    "SimulationSettings",
    "Site",
    "Snapshot",
    "SnapshotError",
    "State",
    "StatsEvent",
    "Summary",
    "Switch",
    "Table",
    "TextColumn",
    "TickwrightError",
    "TrafficCounter",
    "TransportError",
    "TransportListener",
    "WebSocketClientTransport",
    "WebSocketSettings",
    "WebSocketTransport",
    "declare_key",
    "printable",
    "setting",
    "ticks_per_second",
    "with_mods",
]

# Imported on first use: the command must be running before anything slow loads, or Ctrl-C would end in a traceback.
_NAMES_BY_MODULE = {
    "tickwright.browser.site": "Site",
    "tickwright.mods": "with_mods",
    "tickwright_client.client": "Client",
    "tickwright_client.feed": "FeedEntry",
    "tickwright_client.presence": "Presence",
    "tickwright_client.replica": "Phase",
    "tickwright_profiler.stream.event": "StatsEvent",
    "tickwright_profiler.stream.summary": "Summary",
    "tickwright_proto.commands": "SERVER Command",
    "tickwright_proto.errors": "SettingsError SimulationError SnapshotError TickwrightError TransportError",
    "tickwright_proto.messages": "ClientStatus GameStatus Health Reply Said",
    "tickwright_proto.pacing": "CatchUpPacer",
    "tickwright_proto.record": "ITransportProfilerData KeyKind KeyUnit ProfilerConstants ProfilerTickData declare_key",
    "tickwright_proto.text": "printable",
    "tickwright_proto.transport": "ClientTransport Connection ServerTransport TransportListener",
    "tickwright_server.clients.health": "ClientHealth",
    "tickwright_server.manager": "NetworkManager",
    "tickwright_server.monitor": "Monitor MonitorSettings",
    "tickwright_server.settings": "GameSettings",
    "tickwright_simulation.commands": "Description",
    "tickwright_simulation.dice": "Dice",
    "tickwright_simulation.players": "Players",
    "tickwright_simulation.queries": "ticks_per_second",
    "tickwright_simulation.roster": "Roster",
    "tickwright_simulation.settings": "SimulationSettings setting",
    "tickwright_simulation.simulation": "Chooser Mod Simulation",
    "tickwright_simulation.state.snapshot": "Snapshot",
    "tickwright_simulation.state.entities": "DeadEntityError Entities",
    "tickwright_simulation.state.state": "State",
    "tickwright_simulation.state.tables": "Table",
    "tickwright_simulation.state.text": "TextColumn",
    "tickwright_simulation.switches": "Switch",
    "tickwright_transport.memory": "MemoryTransport",
    "tickwright_transport.multiplex": "MultiplexTransport",
    "tickwright_transport.traffic": "TrafficCounter",
    "tickwright_transport.websocket.client": "WebSocketClientTransport",
    "tickwright_transport.websocket.server": "WebSocketTransport",
    "tickwright_transport.websocket.settings": "WebSocketSettings",
}

if not TYPE_CHECKING:  # A type checker that saw these would accept any misspelt name.

    def __getattr__(name: str) -> object:
        for module, names in _NAMES_BY_MODULE.items():
            if name in names.split():
                return getattr(importlib.import_module(module), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*globals(), *__all__]
