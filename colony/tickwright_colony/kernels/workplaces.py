"""The search that every work giver begins with, in one call from Python."""

from tickwright.kernels import kernel
from tickwright_colony.kernels import nearby, on_foot
from tickwright_colony.kernels.world import World


@kernel
def nearest_work(world: World, colonist: int, tick: int, want: int, detail: int) -> int:
    tile, reach = world.colonists.tile[colonist], nearby.reach_of(world, colonist, tick)
    building, _ = nearby.nearest_building(world, tile, want, detail, reach)
    if building and world.path_totals.chunks_with_detours[0]:
        return on_foot.nearest_building(world, tile, want, detail, reach, building)
    return building
