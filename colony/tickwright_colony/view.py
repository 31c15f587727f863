"""Read-only questions about a colony, for windows and bots. None of them changes the state."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tickwright_colony import seasons
from tickwright_colony.alerts import Alert, find_alerts
from tickwright_colony.catalog import PILE, BuildingKind
from tickwright_colony.kernels import constants as k
from tickwright_colony.kernels.basics import neighbour
from tickwright_colony.kernels.regions import connected
from tickwright_colony.reach import IMPASSABLE, regions_of
from tickwright_colony.work import Work

if TYPE_CHECKING:
    from tickwright_colony.colony import Colony

Array = NDArray[Any]


@dataclass(frozen=True)
class Summary:
    population: int
    goal: int
    won: bool
    lost: bool
    deaths: int
    beds: int
    renown: int
    stocks: dict[str, int]
    """All that exists, wherever it is."""
    food_days: float
    day: int
    """From 1."""
    year: int
    season: str
    days_to_winter: float
    """0 in winter."""
    time_of_day: float
    """From 0 at dawn to 1; night starts at two thirds."""
    is_night: bool
    winter_days: float = seasons.SEASON_DAYS
    """How long this year's winter lasts."""


@dataclass(frozen=True)
class ColonistArrays:
    """One entry for each living colonist. `x` and `y` are in tiles, and lie between two during a step."""

    number: Array
    x: Array
    y: Array
    load_good: Array
    """An index into `colony.goods.entries`, or -1 with empty hands."""
    job: Array
    """An index into `colony.job_kinds.entries`."""
    asleep: Array
    working: Array


@dataclass(frozen=True)
class BuildingArrays:
    """One entry for each building and site. `x` and `y` are the top left corner."""

    number: Array
    kind: Array
    """An index into `colony.kinds.entries`."""
    x: Array
    y: Array
    built: Array
    paused: Array
    progress: Array
    """Of the labour, from 0 to 1."""
    workers: Array
    stock: Array
    """Indexed [entry, good]."""


@dataclass(frozen=True)
class ColonistDetails:
    name: str
    x: int
    y: int
    doing: str
    hunger: float
    """From 0 to 1, which is death. They look for food from about 0.2."""
    tiredness: float
    strength: int
    load: dict[str, int]
    home: int
    trade: str
    jobs_done: int
    path: list[tuple[int, int]]


@dataclass(frozen=True)
class BuildingDetails:
    kind: BuildingKind
    x: int
    y: int
    door: tuple[int, int]
    built: bool
    paused: bool
    progress: float
    stock: dict[str, tuple[int, int]]
    """For each good, what it holds and what it has room for; on a site, what it needs."""
    workers: list[int]
    residents: list[int]
    why_idle: str
    """Empty while all is well."""


class View:
    def __init__(self, colony: "Colony") -> None:
        self._colony = colony

    def tiles(self, column: str) -> Array:
        """A column of `kernels.world.Tiles`, indexed [y, x]. It is live until the next restore."""
        grid = self._colony.state["tiles"][column].reshape(self._colony.size, self._colony.size)
        grid.flags.writeable = False
        return grid

    def buildable(self) -> list[BuildingKind]:
        return [kind for kind in self._colony.kinds if kind is not PILE]

    def priorities(self) -> dict[Work, int]:
        return dict(zip(self._colony.works, self._colony.state["catalog"]["priority"][1:].tolist(), strict=False))

    def alerts(self) -> list[Alert]:
        return find_alerts(self._colony)

    def spot(self, tile: int) -> tuple[int, int]:
        """The x and y of a tile's id."""
        return int(tile) % self._colony.size, int(tile) // self._colony.size

    def building_at(self, x: int, y: int) -> int:
        """The number of the building or site on a tile, or 0."""
        size = self._colony.size
        return self._colony.world.tiles.building[y * size + x] if 0 <= x < size and 0 <= y < size else 0

    def is_reachable(self, x: int, y: int, from_x: int, from_y: int) -> bool:
        size = self._colony.size
        return bool(connected(self._colony.world, y * size + x, from_y * size + from_x))

    def summary(self) -> Summary:
        colony, world, tick = self._colony, self._colony.world, self._colony.state.tick
        buildings, population = colony.state["buildings"], len(colony.colonists)
        goods = colony.goods.numbers.items()
        return Summary(
            population=population,
            goal=world.town.goal[0],
            won=bool(world.town.won[0]),
            lost=population == 0,
            deaths=world.town.deaths[0],
            beds=int(np.asarray(world.kinds.beds)[buildings["kind"][buildings["status"] == k.BUILT]].sum()),
            renown=world.town.renown[0],
            stocks={name: world.ledger.made[good] - world.ledger.used[good] for name, good in goods},
            food_days=colony.colonists.food_ticks() / seasons.DAY_TICKS / max(population, 1),
            day=tick // seasons.DAY_TICKS + 1,
            year=tick // seasons.YEAR_TICKS + 1,
            season=colony.calendar.season_at(tick),
            days_to_winter=max(colony.calendar.ticks_to_winter(tick), 0) / seasons.DAY_TICKS,
            time_of_day=tick % seasons.DAY_TICKS / seasons.DAY_TICKS,
            is_night=seasons.is_night(tick),
            winter_days=colony.calendar.winter_ticks(tick) / seasons.DAY_TICKS,
        )

    def colonists(self, ticks_ahead: float = 0.0, among: Array | None = None) -> ColonistArrays:
        """`ticks_ahead` is how much of the next tick has passed, for drawing between ticks. `among` are numbers."""
        table, size = self._colony.state["colonists"], self._colony.size
        number = np.flatnonzero(table["stage"]) if among is None else among[table["stage"][among] != 0]
        self._colony.probe.visited("colonists", len(number))
        stage = table["stage"][number]
        y, x = np.divmod(table["tile"][number], size)
        from_y, from_x = np.divmod(table["came_from"][number], size)
        step_left = (table["timer"][number] - np.float32(ticks_ahead)) / np.maximum(table["step_ticks"][number], 1)
        step_left = np.clip(step_left, 0, 1) * (stage == k.WALKING)
        return ColonistArrays(
            number=number,
            x=x + (from_x - x) * step_left,
            y=y + (from_y - y) * step_left,
            load_good=np.where(table["load"][number], table["load_good"][number], k.NO_GOOD),
            job=table["job"][number],
            asleep=stage == k.SLEEPING,
            working=(stage == k.WORKING) & (table["job"][number] != k.WANDER),
        )

    def buildings(self) -> BuildingArrays:
        table = self._colony.state["buildings"]
        number = np.flatnonzero(table["status"])
        self._colony.probe.visited("buildings", len(number))
        kind, built = table["kind"][number], table["status"][number] == k.BUILT
        y, x = np.divmod(table["corner"][number], self._colony.size)
        progress = np.where(built, 1, table["progress"][number] / np.asarray(self._colony.world.kinds.labour)[kind])
        paused, workers, stock = table["paused"][number] != 0, table["busy"][number], table["stock"][number]
        return BuildingArrays(number, kind, x, y, built, paused, progress, workers, stock)

    def colonist(self, colonist: int) -> ColonistDetails | None:
        colony, colonists = self._colony, self._colony.world.colonists
        if colonist not in colony.colonists:
            return None
        load = colonists.load[colonist]
        return ColonistDetails(
            colony.colonists.name(colonist),
            *self.spot(colonists.tile[colonist]),
            doing=self._doing(colonist),
            hunger=colonists.hunger[colonist] / k.FATAL_HUNGER,
            tiredness=colonists.tiredness[colonist] / k.EXHAUSTED,
            strength=colonists.strength[colonist],
            load={colony.goods.entries[colonists.load_good[colonist]].name: load} if load else {},
            home=colonists.home[colonist],
            trade=colony.works.entries[colonists.trade[colonist]].name,
            jobs_done=colonists.jobs_done[colonist],
            path=self._path(colonist),
        )

    def building(self, building: int) -> BuildingDetails | None:
        colony, buildings = self._colony, self._colony.world.buildings
        if not 0 < building < len(buildings.status) or buildings.status[building] == k.VACANT:
            return None
        kind, built = colony.buildings.kind(building), buildings.status[building] == k.BUILT
        room = kind.room if built else kind.cost
        held = {name: buildings.stock[building, good] for name, good in colony.goods.numbers.items()}
        return BuildingDetails(
            kind,
            *self.spot(buildings.corner[building]),
            door=self.spot(buildings.door[building]),
            built=built,
            paused=bool(buildings.paused[building]),
            progress=1.0 if built else buildings.progress[building] / kind.labour_ticks,
            stock={name: (count, room.get(name, count)) for name, count in held.items() if count or name in room},
            workers=np.flatnonzero(colony.state["colonists"]["post"] == building).tolist(),
            residents=np.flatnonzero(colony.state["colonists"]["home"] == building).tolist(),
            why_idle=self._why_idle(building, kind, held),
        )

    def _why_idle(self, building: int, kind: BuildingKind, held: dict[str, int]) -> str:
        colony, buildings = self._colony, self._colony.world.buildings
        is_site = buildings.status[building] == k.SITE
        work = "build" if is_site else kind.work
        if buildings.paused[building]:
            return "Paused."
        if buildings.busy[building]:
            return ""
        region = regions_of(colony.world, buildings.door[building])
        if region == IMPASSABLE or region not in regions_of(colony.world, colony.state["colonists"]["tile"]):
            return "Nobody can reach it."
        if is_site and kind.is_wall and buildings.progress[building] >= kind.labour_ticks:
            return "Waiting for the walls behind it to be built."
        if work not in colony.works:
            return ""
        if self.priorities()[colony.works[work]] == 0:
            return f"{colony.works[work].label} is switched off."
        if lacking := [good for good, needed in (kind.cost if is_site else kind.inputs).items() if held[good] < needed]:
            return f"Waiting for {' and '.join(lacking)}."
        if not is_site:
            no_room = any(held[good] + made > kind.room[good] for good, made in kind.outputs.items())
            if no_room or buildings.outcome[building] == k.NO_ROOM:
                return "It is full."
            if buildings.outcome[building] == k.OUT_OF_RANGE:
                if colony.calendar.is_winter(colony.state.tick):
                    return "Nothing grows in winter."
                return "Nothing is ripe in its reach." if kind.harvests else "There is no free soil in its reach."
        return "Everyone is asleep." if seasons.is_night(colony.state.tick) else "Waiting for a worker."

    def _doing(self, colonist: int) -> str:
        colony, colonists = self._colony, self._colony.world.colonists
        job = colony.job_kinds.entries[colonists.job[colonist]]
        if job.name == "sleep" and colonists.stage[colonist] != k.SLEEPING:
            return "Going to bed"
        if job.name in ("fetch", "deliver", "harvest", "eat"):
            return f"{job.label} {colony.goods.entries[colonists.good[colonist]].name}"
        if post := colonists.post[colonist]:
            return f"{job.label} at the {colony.buildings.kind(post).label.lower()}"
        return job.label

    def _path(self, colonist: int) -> list[tuple[int, int]]:
        world, colonists = self._colony.world, self._colony.world.colonists
        tile, path = colonists.tile[colonist], []
        if colonists.stage[colonist] == k.WALKING:
            for position in range(colonists.path_position[colonist], colonists.path_length[colonist]):
                tile = neighbour(world.grid, tile, world.paths.directions[colonist, position])
                path.append(self.spot(tile))
        return path
