"""Whatever is public stays for good, so a name enters these lists on purpose and never leaves them."""

import ast
import importlib
from pathlib import Path

import pytest

import tickwright

PUBLIC = {
    "tickwright": """
        SERVER Chooser Client Command Connection Dice GameSettings ITransportProfilerData KeyKind KeyUnit
        MemoryTransport Monitor MonitorSettings MultiplexTransport NetworkManager Phase ProfilerConstants
        ProfilerTickData Simulation SimulationSettings Snapshot Switch TickwrightError TrafficCounter TransportError
        TransportListener WebSocketClientTransport WebSocketSettings WebSocketTransport declare_key setting
        CatchUpPacer ClientStatus ClientTransport GameStatus Mod Reply Roster Said ServerTransport SettingsError
        SimulationError SnapshotError State StatsEvent Summary Table printable ticks_per_second with_mods
        DeadEntityError Description FeedEntry Presence Entities Players Site TextColumn ClientHealth Health
    """,
    "tickwright.check": "CheckResult Fault check",
    "tickwright.colony": """
        DAY_TICKS GOOD_NAMES HIGH LOW NORMAL URGENT BuildingKind Colony JobKind colony_with_mods work_at
        YEAR_TICKS Alert Button Good Line Progress
    """,
    "tickwright.fixed": """
        HALF HALF_PI MAX MIN ONE PI TAU atan2 clamp_length cos div from_decimal from_int from_ratio length
        lerp mul round_to_int sin sqrt to_float to_int with_length
    """,
    "tickwright.games": "Bench Game StartStep Strategy Window",
    "tickwright.grid": """
        ANY_DISTANCE NO_GROUP NO_ROW UNREACHABLE FlowField Path PathSearch PointIndex TileMap find_path flow_distance
        flow_step nearest_row rows_within trace_path PathGraph set_tile_cost trace_graph_path
    """,
    "tickwright.grid.astar": """
        ARRIVED DIRECTIONS NO_PATH STRAIGHT_DIRECTIONS TILE_BITS UNFINISHED Endpoints Grid Heap Nodes Search advance
        begin close_next count_steps diagonal_cost direction_into has_reached improve neighbour open_ground_cost pop
        push step_cost step_x step_y
    """,
    "tickwright.grid.chunks": """
        CHUNK_SIDE NO_CHUNK ChunkGraph begin_spread build_all cost_from find_route note_change note_changes
        spread work_done
    """,
    "tickwright.kernels": "Bundle Int8 Int16 Int32 Int64 UInt8 UInt16 UInt32 Width helper inlined kernel",
    "tickwright.replay": "Replay",
    "tickwright.testing": "Sandbox run_with_faults",
}
RECORD_KEYS = """
    tickDuration time.commands time.hash time.unattributed numberOfServerRPCs numberOfNetworkedObjects simulationTick
    paused ticks frames ticksInFrame targetTickRate pacedTickRate backlogTicks overloaded catchUpDropped frameInterval
    frameDuration sendDuration receiveDuration saveDuration gcDuration subscriberDuration recordsDropped
    numberBytesSent numberBytesReceived numberOfBuffMessagesOut numberOfBuffMessagesIn numberOfUnBuffMessagesOut
    numberOfUnBuffMessagesIn numberOfConnections latency latencyMax
"""
PACKAGE = Path(tickwright.__file__).parent


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_module_exports_exactly_these_names(name):
    module = importlib.import_module(name)
    assert sorted(module.__all__) == sorted(PUBLIC[name].split())
    assert all(hasattr(module, exported) for exported in module.__all__)


def test_no_other_module_exports_any():
    exporting = (path for path in PACKAGE.rglob("*.py") if "\n__all__ = " in path.read_text(encoding="utf-8"))
    names = {".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts) for path in exporting}
    assert {name.removesuffix(".__init__") for name in names} == set(PUBLIC)


def test_the_record_keeps_its_keys():
    constants = {value for name, value in vars(tickwright.ProfilerConstants).items() if name.isupper()}
    assert constants == set(RECORD_KEYS.split())


@pytest.mark.parametrize("path", sorted((PACKAGE.parent / "examples").rglob("*.py")), ids=lambda path: path.stem)
def test_examples_use_only_public_names(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("tickwright"):
            names = {alias.name for alias in node.names if f"{node.module}.{alias.name}" not in PUBLIC}
            assert names <= set(PUBLIC.get(node.module, "").split())
