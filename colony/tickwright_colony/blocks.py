"""The two block tick passes."""

from typing import TYPE_CHECKING

from tickwright_colony import keys
from tickwright_colony.catalog import PLANT_NAMES
from tickwright_colony.kernels import block_ticks
from tickwright_colony.kernels.constants import CHUNK_SIZE

if TYPE_CHECKING:
    from tickwright_colony.colony import Colony


class Blocks:
    def __init__(self, colony: "Colony") -> None:
        self._colony = colony

    def make_room(self, more: int) -> None:
        """Between ticks, see to it that this many block ticks can be queued."""
        queued = self._colony.world.queued.keys
        needed = queued[0] + more + 1
        if needed > len(queued):
            self._colony.state.resize({"queued_ticks": needed * 2})

    def queue(self, tile: int, change: int, delay_ticks: int) -> None:
        """Schedule ROT or SPROUT for a tile. Each tick has room for one from every colonist."""
        block_ticks.queue_tick(self._colony.world, self._colony.state.tick + delay_ticks, tile, change)

    def ticks_per_chunk(self) -> int:
        settings = self._colony.settings
        cap = settings.random_ticks_per_chunk
        if not (settings.overload_smoothing and self._colony.world.town.overloaded[0]):
            return cap
        return min(cap, max(settings.overload_floor, int(round(cap * settings.overload_scale, 6))))

    def run_queued_ticks(self) -> None:
        colony, tick = self._colony, self._colony.state.tick
        if tick % colony.settings.block_tick_interval:
            return
        done = block_ticks.run_queued_ticks(colony.world, tick, colony.settings.queued_ticks_per_pass)
        colony.probe.count(keys.BLOCK_PASSES)
        colony.probe.count(keys.QUEUED_TICKS, done)
        colony.probe.gauge(keys.QUEUED_WAITING, colony.world.queued.keys[0])

    def run_random_ticks(self) -> None:
        colony = self._colony
        if colony.state.tick % colony.settings.block_tick_interval:
            return
        world, settings, probe = colony.world, colony.settings, colony.probe
        distance = -(-settings.simulation_distance // CHUNK_SIZE) if settings.limit_simulation_distance else 0
        cap, winter = self.ticks_per_chunk(), int(colony.calendar.is_winter(colony.state.tick))
        served, active = block_ticks.pick_random_tiles(world, distance, settings.random_chunks_per_pass, cap)
        for plant, name in enumerate(PLANT_NAMES):
            with probe.span("plants", name):
                block_ticks.run_random_ticks(world, plant, winter, served, active)
        probe.count(keys.RANDOM_TICKS, served * cap)
        probe.count(keys.CHUNKS_SERVED, served)
        probe.gauge(keys.CHUNKS_ACTIVE, active)
        probe.gauge(keys.TICKS_PER_CHUNK, cap)
