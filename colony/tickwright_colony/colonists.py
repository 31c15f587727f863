"""Colonists' arrival, names and deaths."""

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tickwright_colony import keys
from tickwright_colony.kernels import nearby
from tickwright_colony.kernels.basics import roll
from tickwright_colony.kernels.constants import BUILT, HUNGRY, NO_JOB, ROUTING, THINKING
from tickwright_colony.scans import scan
from tickwright_colony.seasons import DAY_TICKS, is_night
from tickwright_colony.settings import MOST_COLONISTS

if TYPE_CHECKING:
    from tickwright_colony.colony import Colony

MOST_ARRIVALS = 60
ARRIVAL_TICKS = 2_000
FOOD_DAYS_FOR_NEWCOMERS = 3
FOOD_DAYS_OF_PLENTY = 5
RENOWN_PER_NEWCOMER = 10
_POPULATION_PER_NEWCOMER = 200
_MOST_BEFORE_THE_SWITCH = 30_000
_BEDS_TRIED = 4 * MOST_ARRIVALS
_STRENGTHS = range(4, 9)

_SYLLABLES = """
Al Ber Cor Da El Fen Gil Hal Is Jor Kat Lin Mar Nor Od Per Ros Sig Tam Ul Ver Wil Yor Zel
a an en ic ida in is mund na o ra ric ta ton win wyn
Ash Birch Black Clay Elder Fair Fern Green Hay Hazel Mill Moss Oak Reed Stone Thorn
bank brook by combe croft dale field ford gate hill ley mere ridge well wick wood
"""
_NAME_PARTS = [line.split() for line in _SYLLABLES.strip().splitlines()]
_NAMES = int(np.prod([len(parts) for parts in _NAME_PARTS]))


class Colonists:
    """Colonists are numbers, from 0. Their columns are in `colony.world.colonists`."""

    def __init__(self, colony: "Colony") -> None:
        self._colony = colony

    def __iter__(self) -> Iterator[int]:
        """Everyone alive. This is slow in a town, and the analyzer counts it."""
        return scan(self._colony, "colonists", "stage")

    def __len__(self) -> int:
        return self._colony.world.town.population[0]

    def __contains__(self, colonist: int) -> bool:
        stages = self._colony.world.colonists.stage
        return 0 <= colonist < len(stages) and stages[colonist] != 0

    def name(self, colonist: int) -> str:
        number, name = self._colony.world.colonists.name[colonist], []
        for parts in _NAME_PARTS:
            number, part = divmod(number, len(parts))
            name.append(parts[part])
        return "{}{} {}{}".format(*name)

    def make_room(self, more: int) -> None:
        """Between ticks, see to it that this many colonists can be added."""
        needed = len(self) + more
        if needed > len(self._colony.world.colonists.stage):
            self._colony.state.resize(dict.fromkeys(("colonists", "paths"), needed + needed // 32))

    def add(self, tile: int, home: int = 0) -> int:
        """A new colonist on a passable tile. There must be room in the table."""
        world, colonists = self._colony.world, self._colony.world.colonists
        colonist = int(self._colony.state["colonists"]["stage"].argmin())
        colonists.stage[colonist] = THINKING
        colonists.tile[colonist] = colonists.came_from[colonist] = tile
        colonists.name[colonist] = roll(world, _NAMES)
        colonists.strength[colonist] = _STRENGTHS[roll(world, len(_STRENGTHS))]
        colonists.hunger[colonist] = roll(world, HUNGRY)
        self.move_in(colonist, home)
        world.town.population[0] += 1
        return colonist

    def move_in(self, colonist: int, home: int) -> None:
        """Give up any bed, and take one in `home` unless that is 0."""
        world = self._colony.world
        if old_home := world.colonists.home[colonist]:
            world.buildings.residents[old_home] -= 1
        if home:
            world.buildings.residents[home] += 1
        world.colonists.home[colonist] = home

    def starve(self, colonist: int) -> None:
        colony, world = self._colony, self._colony.world
        colony.jobs.drop(colonist)
        self.move_in(colonist, 0)
        world.ledger.used[world.colonists.load_good[colonist]] += world.colonists.load[colonist]
        table = colony.state["colonists"]
        for column in table.columns:
            table[column.name][colonist] = 0
        world.town.population[0] -= 1
        world.town.deaths[0] += 1
        colony.probe.count(keys.STARVED)

    def food_ticks(self) -> int:
        """For how many ticks all the colony's food would feed one colonist."""
        world, ledger = self._colony.world, self._colony.world.ledger
        return sum((ledger.made[good] - ledger.used[good]) * ticks for good, ticks in enumerate(world.nourishment))

    def welcome_newcomers(self) -> None:
        """By day, outside winter, people come to free beds as long as the food would last for all."""
        colony = self._colony
        world, town, tick = colony.world, colony.world.town, colony.state.tick
        if is_night(tick) or colony.calendar.is_winter(tick):
            return
        if not len(self):
            return
        has_plenty = self.food_ticks() >= FOOD_DAYS_OF_PLENTY * DAY_TICKS * len(self)
        unbidden = (1 + len(self) // _POPULATION_PER_NEWCOMER) * (2 if has_plenty else 1)
        willing = unbidden + town.renown[0] // RENOWN_PER_NEWCOMER
        most = MOST_COLONISTS if colony.switches.room_to_grow.is_on else _MOST_BEFORE_THE_SWITCH
        fed = min(self.food_ticks() // (FOOD_DAYS_FOR_NEWCOMERS * DAY_TICKS), most)
        coming = max(min(willing, fed - len(self), MOST_ARRIVALS), 0)
        for number, house in enumerate(islice(self._spare_beds(), coming)):
            self.add(world.buildings.door[house], house)
            if number >= unbidden:
                town.renown[0] -= RENOWN_PER_NEWCOMER
            colony.probe.count(keys.ARRIVED)
        if len(self) >= town.goal[0]:
            town.won[0] = 1

    def push_out_of(self, tiles: list[int]) -> None:
        """Move whoever stands on tiles that have just become solid."""
        for tile in tiles:
            if len(standing := np.flatnonzero(self._colony.state["colonists"]["tile"] == tile)):
                self.move(standing, self._nearest_open_tile(tile))

    def move(self, colonists: NDArray[np.intp], tile: int) -> None:
        """Put colonists on a passable tile at once. Those who have a job look for the way to it again."""
        table = self._colony.state["colonists"]
        table["tile"][colonists] = table["came_from"][colonists] = tile
        table["stage"][colonists[table["job"][colonists] != NO_JOB]] = ROUTING

    def _spare_beds(self) -> Iterator[int]:
        """A house for each free bed that the homeless don't need, and from which food can be reached."""
        colony, table = self._colony, self._colony.state["buildings"]
        is_open = (table["status"] == BUILT) & (table["paused"] == 0)
        free = np.maximum(np.asarray(colony.world.kinds.beds)[table["kind"]] - table["residents"], 0) * is_open
        homeless = len(self) - int(table["residents"].sum())
        for house in np.repeat(np.arange(len(free)), free)[homeless : homeless + _BEDS_TRIED].tolist():
            if colony.searches.building(colony.world.buildings.door[house], nearby.FOOD):
                yield house

    def _nearest_open_tile(self, tile: int) -> int:
        """Among the nearest, the one with the shortest way to a storehouse."""
        world, size = self._colony.world, self._colony.size
        y, x = divmod(tile, size)
        for distance in range(1, size):
            rows = range(max(y - distance, 0), min(y + distance + 1, size))
            columns = range(max(x - distance, 0), min(x + distance + 1, size))
            square = (row * size + column for row in rows for column in columns)
            if passable := [other for other in square if world.tiles.cost[other]]:
                return max(passable, key=world.routes.nearness.__getitem__)
        return tile
