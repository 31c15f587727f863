"""A deterministic lockstep server for Python simulations that accounts for every tick."""

from tickwright_client.client import Client
from tickwright_client.replica import Phase
from tickwright_proto.commands import SERVER, Command
from tickwright_proto.dice import Dice
from tickwright_proto.errors import TickwrightError, TransportError
from tickwright_proto.record import (
    ITransportProfilerData,
    KeyKind,
    KeyUnit,
    ProfilerConstants,
    ProfilerTickData,
    declare_key,
)
from tickwright_proto.settings import SimulationSettings, setting
from tickwright_proto.simulation import Chooser, Simulation
from tickwright_proto.snapshot import Snapshot
from tickwright_proto.transport import Connection, TransportListener
from tickwright_server.manager import NetworkManager
from tickwright_server.monitor import Monitor, MonitorSettings
from tickwright_server.settings import GameSettings
from tickwright_transport.memory import MemoryTransport
from tickwright_transport.multiplex import MultiplexTransport
from tickwright_transport.settings import WebSocketSettings
from tickwright_transport.traffic import TrafficCounter
from tickwright_transport.websocket import WebSocketTransport
from tickwright_transport.websocket_client import WebSocketClientTransport

__all__ = [
    "SERVER",
    "Chooser",
    "Client",
    "Command",
    "Connection",
    "Dice",
    "GameSettings",
    "ITransportProfilerData",
    "KeyKind",
    "KeyUnit",
    "MemoryTransport",
    "Monitor",
    "MonitorSettings",
    "MultiplexTransport",
    "NetworkManager",
    "Phase",
    "ProfilerConstants",
    "ProfilerTickData",
    "Simulation",
    "SimulationSettings",
    "Snapshot",
    "TickwrightError",
    "TrafficCounter",
    "TransportError",
    "TransportListener",
    "WebSocketClientTransport",
    "WebSocketSettings",
    "WebSocketTransport",
    "declare_key",
    "setting",
]
