"""The record of one tick, the names of its keys, and how each key merges."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, NamedTuple, Protocol, runtime_checkable


class KeyKind(enum.Enum):
    SUM = "sum"
    """Counts its own record's interval only, so records add up to the true total."""
    GAUGE = "gauge"
    """A level: the latest reading stands."""
    MAXIMUM = "maximum"


class KeyUnit(enum.Enum):
    COUNT = "count"
    BYTES = "bytes"
    NANOSECONDS = "nanoseconds"


class KeySpec(NamedTuple):
    kind: KeyKind
    unit: KeyUnit
    help: str


LARGEST_FIGURE = 2**63 - 1

TIME_PREFIX = "time."
"""Keys that start with this are the parts of `tickDuration`, and add up to it."""

_UNDECLARED = KeySpec(KeyKind.SUM, KeyUnit.COUNT, "")
_PART_OF_TICK = KeySpec(KeyKind.SUM, KeyUnit.NANOSECONDS, "A part of the tick.")
_specs: dict[str, KeySpec] = {}


def declare_key(name: str, help: str, kind: KeyKind = KeyKind.SUM, unit: KeyUnit = KeyUnit.COUNT) -> str:
    """Say how a record key merges and what it measures; returns `name`. Undeclared keys are summed counts."""
    _specs[name] = KeySpec(kind, unit, help)
    return name


def key_spec(name: str) -> KeySpec:
    return _specs.get(name) or (_PART_OF_TICK if name.startswith(TIME_PREFIX) else _UNDECLARED)


def _duration(name: str, help: str, kind: KeyKind = KeyKind.SUM) -> str:
    return declare_key(name, help, kind, KeyUnit.NANOSECONDS)


def _gauge(name: str, help: str) -> str:
    return declare_key(name, help, KeyKind.GAUGE)


class ProfilerConstants:
    """The keys that the engine fills. Values are integers, and durations are nanoseconds."""

    TICK_DURATION = _duration("tickDuration", "Applying commands, stepping and hashing.")
    TIME_COMMANDS = _duration("time.commands", "Validating and applying commands.")
    TIME_HASH = _duration("time.hash", "Hashing the state.")
    TIME_UNATTRIBUTED = _duration("time.unattributed", "Tick time outside every named part.")
    NUMBER_OF_SERVER_RPCS = declare_key("numberOfServerRPCs", "Commands received by a server, or sent by a client.")
    NUMBER_OF_NETWORKED_OBJECTS = _gauge("numberOfNetworkedObjects", "Entities in the simulation.")
    SIMULATION_TICK = _gauge("simulationTick", "The game's tick.")
    PAUSED = _gauge("paused", "1 while the game is paused.")
    TICKS = declare_key("ticks", "Ticks that the record covers: 1, or 0 while none run.")
    FRAMES = declare_key("frames", "Frames that ended: on the last record of a frame, and 0 on the others.")
    TICKS_IN_FRAME = _gauge("ticksInFrame", "Ticks that the frame ran.")
    TARGET_TICK_RATE = _gauge("targetTickRate", "Ticks a second at the chosen speed.")
    PACED_TICK_RATE = _gauge("pacedTickRate", "Ticks a second after slowing down for the slowest player.")
    BACKLOG_TICKS = _gauge("backlogTicks", "Ticks received but not yet run; on a server, by the worst player.")
    OVERLOADED = _gauge("overloaded", "1 while the server has told the simulation to shed load.")
    CATCH_UP_DROPPED = _duration("catchUpDropped", "Wall time that the pacer left out.")
    FRAME_INTERVAL = _duration("frameInterval", "Wall time since the frame before.")
    FRAME_DURATION = _duration("frameDuration", "The frame's work: its ticks, saving and sending.")
    SEND_DURATION = _duration("sendDuration", "Handing messages to the transport.")
    RECEIVE_DURATION = _duration("receiveDuration", "Decoding and handling messages, between frames.")
    SAVE_DURATION = _duration("saveDuration", "Copying the state for saves, joins and repairs.")
    GC_DURATION = _duration("gcDuration", "Garbage collection pauses, wherever they fell.")
    SUBSCRIBER_DURATION = _duration("subscriberDuration", "Publishing the records of the frame before.")
    RECORDS_DROPPED = declare_key("recordsDropped", "Records that subscribers' full queues dropped.")

    NUMBER_BYTES_SENT = declare_key("numberBytesSent", "Message payloads sent.", unit=KeyUnit.BYTES)
    NUMBER_BYTES_RECEIVED = declare_key("numberBytesReceived", "Message payloads received.", unit=KeyUnit.BYTES)
    NUMBER_OF_BUFF_MESSAGES_OUT = declare_key("numberOfBuffMessagesOut", "Frames and commands sent.")
    NUMBER_OF_BUFF_MESSAGES_IN = declare_key("numberOfBuffMessagesIn", "Frames and commands received.")
    NUMBER_OF_UNBUFF_MESSAGES_OUT = declare_key("numberOfUnBuffMessagesOut", "Other messages sent.")
    NUMBER_OF_UNBUFF_MESSAGES_IN = declare_key("numberOfUnBuffMessagesIn", "Other messages received.")
    NUMBER_OF_CONNECTIONS = _gauge("numberOfConnections", "Open connections.")
    LATENCY = _duration("latency", "Round trip, mean over connections.", KeyKind.GAUGE)
    LATENCY_MAX = _duration("latencyMax", "Round trip of the worst connection.", KeyKind.MAXIMUM)


ENGINE_KEYS: Mapping[str, int] = MappingProxyType(dict.fromkeys(_specs, 0))
"""The keys that every record on the wire has, zero or not."""

OMITTED_KEYS = _gauge("omittedKeys", "Keys that this record lost on the way, for lack of room.")
"""Only in a record that lost some."""

TRANSPORT_KEYS = (
    ProfilerConstants.NUMBER_BYTES_SENT,
    ProfilerConstants.NUMBER_BYTES_RECEIVED,
    ProfilerConstants.NUMBER_OF_BUFF_MESSAGES_OUT,
    ProfilerConstants.NUMBER_OF_BUFF_MESSAGES_IN,
    ProfilerConstants.NUMBER_OF_UNBUFF_MESSAGES_OUT,
    ProfilerConstants.NUMBER_OF_UNBUFF_MESSAGES_IN,
    ProfilerConstants.NUMBER_OF_CONNECTIONS,
    ProfilerConstants.LATENCY,
    ProfilerConstants.LATENCY_MAX,
)
"""Those of them that a transport fills."""


class Figures(dict[str, int]):
    """A record while it is being filled. A key that nobody filled reads as 0."""

    __slots__ = ()

    # A built-in that answers 0 to anything. A method of ours would cost a Python call for most keys of every tick.
    __missing__ = ().count


@dataclass(frozen=True, slots=True)
class ProfilerTickData:
    """One finished, read-only record. `tick_id` counts records from 0, without gaps."""

    tick_id: int
    tick_data: Mapping[str, int]

    @classmethod
    def seal(cls, tick_id: int, figures: Figures) -> "ProfilerTickData":
        """Wrap figures that nobody will write to again."""
        # Every tick comes here, and a frozen class's own `__init__` takes twice as long.
        record = object.__new__(cls)
        _set_tick_id(record, tick_id)
        _set_tick_data(record, MappingProxyType(figures))
        return record

    def to_wire(self) -> dict[str, Any]:
        return {"tickID": self.tick_id, "tickData": {**ENGINE_KEYS, **self.tick_data}}


_set_tick_id, _set_tick_data = (vars(ProfilerTickData)[slot].__set__ for slot in ("tick_id", "tick_data"))


@runtime_checkable
class ITransportProfilerData(Protocol):
    """A transport that has this method gets its figures into the record."""

    def get_transport_profiler_data(self) -> Mapping[str, int]:
        """The figures since the last call."""
        ...
