"""What a host can choose about a colony."""

from dataclasses import dataclass

from tickwright import SettingsError, SimulationSettings, setting
from tickwright_colony.kernels.constants import CHUNK_SIZE

SMALLEST_MAP = 64
LARGEST_MAP = 1024
MOST_COLONISTS = 45_000
"""About as many as the largest map can feed, and as the most buildings can house and employ."""


@dataclass(frozen=True, kw_only=True)
class ColonySettings(SimulationSettings):
    colonists: int = setting(
        0, "Start with a working town of this size; 0 is a small party.", minimum=0, maximum=35_000, world=True
    )
    scenario: str = setting(
        "normal", "A prepared start, instead of the party or town.", choices=("normal", "full-flags"), world=True
    )
    map_size: int = setting(
        0, "Tiles along each side of the map; 0 fits it to the colony.", minimum=0, maximum=LARGEST_MAP, world=True
    )
    population_goal: int = setting(
        0, "Colonists needed to win; 0 is 100, or twice a town's size.", minimum=0, maximum=MOST_COLONISTS, world=True
    )

    block_tick_interval: int = setting(6, "Ticks between block tick passes.", minimum=1, maximum=1000, world=True)
    queued_ticks_per_pass: int = setting(
        5000, "Queued block ticks that one pass may run.", minimum=1, maximum=1_000_000, world=True
    )
    random_chunks_per_pass: int = setting(
        512, "Chunks that get random ticks in one pass.", minimum=1, maximum=4096, world=True
    )
    random_ticks_per_chunk: int = setting(8, "Random ticks a chunk gets in a pass.", minimum=0, maximum=64, world=True)
    limit_simulation_distance: bool = setting(
        True, "Give random ticks only to chunks near a colonist or building.", world=True
    )
    simulation_distance: int = setting(
        96, "How near that is, in tiles, rounded up to whole chunks.", minimum=1, maximum=LARGEST_MAP, world=True
    )
    overload_smoothing: bool = setting(True, "Give fewer random ticks while the server is overloaded.", world=True)
    overload_scale: float = setting(
        0.5, "The share of random ticks kept in overload.", minimum=0, maximum=1, world=True
    )
    overload_floor: int = setting(2, "Random ticks a chunk keeps in overload.", minimum=0, maximum=64, world=True)

    diagnostics: bool = setting(False, "Time and count needs, routing and each search. This costs time.")
    yielder_search_verify: bool = setting(False, "Check harvest searches against the exhaustive search.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.map_size and (self.map_size < SMALLEST_MAP or self.map_size % CHUNK_SIZE):
            raise SettingsError(
                f"map_size must be a multiple of {CHUNK_SIZE} and at least {SMALLEST_MAP}, not {self.map_size}."
            )
