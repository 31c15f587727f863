"""Chooses the building to inspect."""

from tickwright.colony import DAY_TICKS, Colony

INSPECTION_TICKS = 120
REACH_TILES = 20


class Rounds:
    def __init__(self, colony: Colony) -> None:
        self.colony = colony
        self.table = colony.state.add_table("inspections", 0, {"due_tick": "int64"})

    def grow_table(self) -> None:
        """Keep a row for each row of the buildings' table."""
        rows = len(self.colony.state["buildings"])
        if len(self.table) != rows:
            self.colony.state.resize({"inspections": rows})

    def give_inspection(self, colony: Colony, colonist: int) -> bool:
        nearest, nearest_tiles = 0, REACH_TILES
        # The fault: whenever anyone wants a job, this measures the way to every building, due or not.
        for building in colony.buildings:
            tiles = self.distance(colonist, building)
            if tiles < nearest_tiles and self.is_due(building):
                nearest, nearest_tiles = building, tiles
        if nearest:
            self.table["due_tick"][nearest] = colony.state.tick + DAY_TICKS
            colony.jobs.start(colonist, "inspect", colony.world.buildings.door[nearest], INSPECTION_TICKS)
        return nearest != 0

    def distance(self, colonist: int, building: int) -> int:
        world, size = self.colony.world, self.colony.size
        here_y, here_x = divmod(world.colonists.tile[colonist], size)
        there_y, there_x = divmod(world.buildings.door[building], size)
        return abs(there_x - here_x) + abs(there_y - here_y)

    def is_due(self, building: int) -> bool:
        return int(self.table["due_tick"][building]) <= self.colony.state.tick
