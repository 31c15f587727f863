"""Placing, finishing and removing buildings, and keeping the map's costs, regions and routes in step."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from tickwright_colony import keys
from tickwright_colony.catalog import LARGEST_SIZE, PILE, BuildingKind
from tickwright_colony.kernels.basics import chunk_of
from tickwright_colony.kernels.block_ticks import set_plant
from tickwright_colony.kernels.constants import BUILT, FIELD, GROUND_TICKS, NO_JOB, NO_PLANT, SITE, SOIL, VACANT
from tickwright_colony.kernels.listing import add_to_listing, remove_from_listing
from tickwright_colony.kernels.regions import STALE, relabel
from tickwright_colony.kernels.route_map import doubt_routes
from tickwright_colony.scans import scan

if TYPE_CHECKING:
    from tickwright_colony.colony import Colony

MOST_BUILDINGS = 30_000


def footprint(size: int, kind: BuildingKind, corner: int) -> list[int]:
    return [corner + y * size + x for y in range(kind.size) for x in range(kind.size)]


def door_of(size: int, kind: BuildingKind, corner: int) -> int:
    return corner + (kind.size - 1) * size + kind.size // 2


class Buildings:
    """Buildings are numbers, from 1. Their columns are in `colony.world.buildings`."""

    def __init__(self, colony: "Colony") -> None:
        self._colony = colony

    def __iter__(self) -> Iterator[int]:
        """Every building and site. This is slow in a town, and the analyzer marks whoever does it in a tick."""
        return scan(self._colony, "buildings", "status")

    def __len__(self) -> int:
        return self._colony.world.town.buildings[0]

    def kind(self, building: int) -> BuildingKind:
        return self._colony.kinds.entries[self._colony.world.buildings.kind[building]]

    def make_room(self, more: int) -> None:
        """Between ticks, see to it that this many buildings can be added."""
        needed = min(len(self) + more, MOST_BUILDINGS) + 1
        if needed > len(self._colony.world.buildings.status):
            self._colony.state.resize({"buildings": min(needed + needed // 8, MOST_BUILDINGS + 1)})

    def add_site(self, kind: BuildingKind, corner: int) -> int:
        """Start a building on free ground, clearing its plants. There must be room in the table."""
        colony = self._colony
        world, buildings = colony.world, colony.world.buildings
        building = 1 + int(colony.state["buildings"]["status"][1:].argmin())
        buildings.status[building] = SITE
        buildings.kind[building] = colony.kinds.numbers[kind.name]
        world.town.buildings[0] += 1
        self._put_on_map(building, corner)
        return building

    def lay_out_again(self, building: int, old_tiles: Sequence[int], corner: int) -> None:
        """Give a building or site the size that its kind has. Any further ground must be free."""
        colony, world = self._colony, self._colony.world
        old_door, people = world.buildings.door[building], colony.state["colonists"]
        colony.jobs.drop_those_at(building)
        for colonist in np.flatnonzero((people["goal"] == old_door) & (people["job"] != NO_JOB)).tolist():
            colony.jobs.drop(colonist)
        self._take_off_map(building, old_tiles)
        self._put_on_map(building, corner)
        self.set_cost(old_tiles, GROUND_TICKS)
        doubt_routes(world, old_door)
        if world.buildings.status[building] == BUILT:
            self._make_solid(building)

    def finish(self, site: int) -> None:
        colony = self._colony
        world, kind = colony.world, self.kind(site)
        corner = world.buildings.corner[site]
        self._use_up_stock(site)
        colony.probe.count(keys.BUILT)
        if kind.paving:
            world.tiles.paving[corner] = world.buildings.kind[site]
            self._forget(site)
            self.set_cost([corner], kind.step_ticks)
        else:
            world.buildings.status[site] = BUILT
            self._make_solid(site)

    def remove(self, buildings: Iterable[int], paved_tiles: Sequence[int] = ()) -> None:
        """Each building leaves a pile of what it held and half of what it cost. A pile's goods are thrown away."""
        opened = list(paved_tiles)
        for tile in paved_tiles:
            self._colony.world.tiles.paving[tile] = 0
        for building in buildings:
            opened += self._tiles_of(building)
            self._tear_down(building)
        # All at once, since relabelling the regions takes a pass over every chunk.
        self.set_cost(opened, GROUND_TICKS)

    def add_pile(self, tile: int) -> int:
        """An empty pile on a free tile, or 0 if the table is full."""
        buildings = self._colony.world.buildings
        if len(self) + 1 == len(buildings.status):
            return 0
        pile = self.add_site(PILE, tile)
        buildings.status[pile] = BUILT
        return pile

    def clear_if_empty_pile(self, building: int) -> None:
        stock = self._colony.world.buildings.stock
        if self.kind(building) is PILE and not any(stock[building, good] for good in range(len(self._colony.goods))):
            self._forget(building)

    def make(self, building: int, good: int, amount: int) -> None:
        """Bring goods into being in a building."""
        world = self._colony.world
        world.buildings.stock[building, good] += amount
        world.ledger.made[good] += amount

    def use(self, building: int, good: int, amount: int) -> None:
        """Use up goods of a building that nobody has reserved."""
        world = self._colony.world
        world.buildings.stock[building, good] -= amount
        world.ledger.used[good] += amount

    def set_cost(self, tiles: Iterable[int], ticks: int) -> None:
        """Change the time that a step onto tiles takes. 0 makes them solid, and moves people out of the way."""
        colony, world = self._colony, self._colony.world
        opened_or_closed = []
        for tile in tiles:
            before = world.tiles.cost[tile]
            if before != ticks:
                world.tiles.cost[tile] = ticks
                doubt_routes(world, tile)
            if (before == 0) != (ticks == 0):
                world.regions.parts[chunk_of(world.grid, tile)] = STALE
                opened_or_closed.append(tile)
        if opened_or_closed:
            relabel(world)
            if ticks == 0 and colony.switches.no_shutting_in.is_on:
                colony.enclosures.move_people_from(opened_or_closed)
            elif ticks == 0:
                colony.colonists.push_out_of(opened_or_closed)

    def _tear_down(self, building: int) -> None:
        colony = self._colony
        world, buildings, kind = colony.world, colony.world.buildings, self.kind(building)
        door = buildings.door[building]
        colony.jobs.drop_those_at(building)
        left = [0 if kind is PILE else buildings.stock[building, good] for good in range(len(self._colony.goods))]
        if buildings.status[building] == BUILT:
            left = [held + world.kinds.cost[buildings.kind[building], good] // 2 for good, held in enumerate(left)]
        if buildings.residents[building]:
            homes = colony.state["colonists"]["home"]
            homes[homes == building] = 0
        self._use_up_stock(building)
        self._forget(building)
        doubt_routes(world, door)
        if any(left):
            pile = self.add_pile(door)
            for good, amount in enumerate(left):
                self.make(pile, good, amount)

    def _use_up_stock(self, building: int) -> None:
        for good, amount in enumerate(self._colony.state["buildings"]["stock"][building].tolist()):
            if amount:
                self.use(building, good, amount)

    def _tiles_of(self, building: int) -> list[int]:
        """The ground that it has, which can differ from its kind's size if a mod has changed that."""
        colony, corner = self._colony, self._colony.world.buildings.corner[building]
        if not (colony.switches.kind_records.is_on or colony.upgrades.is_under_way):
            return footprint(colony.size, self.kind(building), corner)
        (top, left), occupant = divmod(corner, colony.size), colony.world.tiles.building
        rows, columns = (range(first, min(first + LARGEST_SIZE, colony.size)) for first in (top, left))
        return [y * colony.size + x for y in rows for x in columns if occupant[y * colony.size + x] == building]

    def _make_solid(self, building: int) -> None:
        world = self._colony.world
        door = world.buildings.door[building]
        tiles = footprint(self._colony.size, self.kind(building), world.buildings.corner[building])
        doubt_routes(world, door)
        self.set_cost([tile for tile in tiles if tile != door], 0)

    def _put_on_map(self, building: int, corner: int) -> None:
        colony, kind = self._colony, self.kind(building)
        world, buildings = colony.world, colony.world.buildings
        door = door_of(colony.size, kind, corner)
        chunk = chunk_of(world.grid, door)
        buildings.corner[building] = corner
        buildings.door[building] = door
        buildings.next_in_chunk[building] = world.chunks.first_building[chunk]
        world.chunks.first_building[chunk] = building
        add_to_listing(world.listing, chunk, building)
        for tile in footprint(colony.size, kind, corner):
            world.tiles.building[tile] = building
            set_plant(world, tile, NO_PLANT, 0)
            if world.tiles.terrain[tile] == FIELD:
                world.tiles.terrain[tile] = SOIL

    def _take_off_map(self, building: int, tiles: Iterable[int]) -> None:
        world, buildings = self._colony.world, self._colony.world.buildings
        for tile in tiles:
            world.tiles.building[tile] = 0
        links, place = world.chunks.first_building, chunk_of(world.grid, buildings.door[building])
        remove_from_listing(world.listing, place, building)
        for _ in range(len(self)):
            if links[place] == building:
                break
            links, place = buildings.next_in_chunk, links[place]
        links[place] = buildings.next_in_chunk[building]

    def _forget(self, building: int) -> None:
        self._take_off_map(building, self._tiles_of(building))
        table = self._colony.state["buildings"]
        for column in table.columns:
            table[column.name][building] = VACANT
        self._colony.world.town.buildings[0] -= 1
