"""Goods, plants and buildings, as data."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tickwright import SimulationError
from tickwright_colony.kernels.constants import BERRIES, DEAD, GROUND_TICKS, HUNGRY, LOGS, MUSHROOMS, RIPE, WHEAT

GOOD_NAMES = ("logs", "planks", "stone", "berries", "mushrooms", "wheat", "bread")
NOURISHMENT = (0, 0, 0, 1000, 1500, 0, 6000)
"""For how many ticks one of each good feeds a colonist."""
MOD_SHAPES = ("sack", "barrel", "crate", "bundle", "roll", "ingot")
LONGEST_GOOD_NAME = 32
STOREHOUSE_ROOM = 250
_LEAST_NOURISHMENT = 250
"""With less, one meal could be more pieces than a colonist can reserve."""


@dataclass(frozen=True, kw_only=True)
class Good:
    """Something that is made, hauled and stored. `name` reads as in "12 ale"."""

    name: str
    description: str = ""
    shape: str = "sack"
    """One of MOD_SHAPES. It is drawn in `colour`."""
    colour: tuple[int, int, int] = (200, 170, 120)
    nourishment: int = 0
    """For how many ticks one feeds a colonist, if it is food."""

    def __post_init__(self) -> None:
        if problem := self._problem():
            raise SimulationError(f"The good {self.name!r} {problem}.")

    @property
    def icon(self) -> str:
        """All that the art needs to draw it, so that a good's name can't be taken for another icon's."""
        return self.shape if self.shape in GOOD_NAMES else f"{self.shape}#{bytes(self.colour).hex()}"

    def _problem(self) -> str | None:
        if not 0 < len(self.name) <= LONGEST_GOOD_NAME or not self.name.isprintable():
            return f"must have a name of 1 to {LONGEST_GOOD_NAME} plain characters"
        if self.shape not in MOD_SHAPES and not self.shape == self.name in GOOD_NAMES:
            return f"must have one of the shapes {', '.join(MOD_SHAPES)}"
        if len(self.colour) != 3 or not all(isinstance(part, int) and 0 <= part <= 255 for part in self.colour):
            return "must have a colour of three numbers from 0 to 255"
        if self.nourishment and not _LEAST_NOURISHMENT <= self.nourishment <= HUNGRY:
            return f"must have a nourishment of 0, or from {_LEAST_NOURISHMENT} to {HUNGRY}"
        return None


CORE_GOODS = tuple(
    Good(name=name, shape=name, nourishment=ticks) for name, ticks in zip(GOOD_NAMES, NOURISHMENT, strict=True)
)


@dataclass(frozen=True)
class PlantKind:
    name: str
    good: int = 0
    crop: int = 0
    """How much of its good one harvest yields."""
    growth: int = 0
    """Gained with each random tick."""
    harvest_ticks: int = 0
    regrows: bool = False
    spread_odds: int = 0
    """One in this many random ticks of a ripe plant seeds a neighbour; 0 is never."""
    death_odds: int = 0
    winter_growth: int = RIPE


PLANT_KINDS = (
    PlantKind("bare ground"),
    PlantKind("tree", LOGS, crop=5, growth=1, harvest_ticks=240, spread_odds=256, death_odds=4096),
    PlantKind("berry bush", BERRIES, 4, growth=1, harvest_ticks=120, regrows=True, spread_odds=1024, winter_growth=0),
    PlantKind("mushrooms", MUSHROOMS, 3, growth=1, harvest_ticks=120, regrows=True, spread_odds=2048, winter_growth=0),
    PlantKind("wheat", WHEAT, crop=2, growth=2, harvest_ticks=140, winter_growth=DEAD),
    PlantKind("stump"),
)
PLANT_NAMES = tuple(kind.name for kind in PLANT_KINDS)

LARGEST_SIZE = 6
_LIMITS = {
    "size": (1, LARGEST_SIZE),
    "labour_ticks": (1, 30_000),
    "workers": (0, 100),
    "beds": (0, 100),
    "radius": (0, 24),
    "craft_ticks": (0, 6_000),
    "step_ticks": (0, 80),
}
_MOST_OF_A_GOOD = 30_000


@dataclass(frozen=True, kw_only=True)
class BuildingKind:
    """A square building. It is solid apart from its door, in the middle of its bottom row."""

    name: str
    label: str
    description: str = ""
    size: int = 1
    cost: Mapping[str, int] = field(default_factory=dict)
    labour_ticks: int = 200
    room: Mapping[str, int] = field(default_factory=dict)
    stores: bool = False
    """Haulers bring it whatever it has room for."""
    beds: int = 0

    work: str = ""
    """The work giver that staffs it."""
    workers: int = 0
    radius: int = 0
    """Its work area reaches this many tiles from its door."""
    harvests: tuple[str, ...] = ()
    sows: str = ""
    inputs: Mapping[str, int] = field(default_factory=dict)
    outputs: Mapping[str, int] = field(default_factory=dict)
    craft_ticks: int = 0
    renown: int = 0
    """Gained with each batch."""
    needs_rock: bool = False

    paving: bool = False
    """Once built it is part of the ground, with these two properties."""
    step_ticks: int = GROUND_TICKS
    """The ticks that a step onto it takes; 0 blocks the way."""
    shelters: bool = False

    def __post_init__(self) -> None:
        if problem := self._problem():
            raise SimulationError(f"The building {self.name!r} {problem}.")

    @property
    def is_wall(self) -> bool:
        return self.paving and self.step_ticks == 0

    def _problem(self) -> str | None:
        for name, (least, most) in _LIMITS.items():
            if not least <= getattr(self, name) <= most:
                return f"must have {name} from {least} to {most}"
        if unknown := [good for good in self.harvests if good not in GOOD_NAMES]:
            return f"harvests {unknown[0]!r}, which no plant yields"
        for goods in (self.cost, self.room, self.inputs, self.outputs):
            for good, amount in goods.items():
                if not 1 <= amount <= _MOST_OF_A_GOOD:
                    return f"must have amounts of {good} from 1 to {_MOST_OF_A_GOOD}"
        for good, amount in {**dict.fromkeys(self.harvests, 1), **self.inputs, **self.outputs}.items():
            if self.room.get(good, 0) < amount:
                return f"has too little room for {good}"
        if self.inputs.keys() & self.outputs.keys() or (self.stores and self.work):
            return "would have haulers take away what they bring"
        if self.sows not in ("", "tree", "wheat"):
            return "can sow only tree or wheat"
        if self.paving and self.size != 1:
            return "is paving, so its size must be 1"
        return None


PILE = BuildingKind(name="pile", label="Pile of goods", description="Dropped goods, waiting for a hauler.")

BUILDING_KINDS = (
    BuildingKind(
        name="house",
        label="House",
        description="Five beds. Newcomers need a free one, and people without one tire quickly and feel the cold.",
        size=2,
        cost={"logs": 4, "planks": 6},
        labour_ticks=800,
        beds=5,
    ),
    BuildingKind(
        name="storehouse",
        label="Storehouse",
        description="Holds 250 of each good. People eat here, so keep one near their work.",
        size=3,
        cost={"logs": 10, "planks": 8},
        labour_ticks=1200,
        room=dict.fromkeys(GOOD_NAMES, STOREHOUSE_ROOM),
        stores=True,
    ),
    BuildingKind(
        name="gatherer",
        label="Gatherer flag",
        description="Picks berries and mushrooms nearby. They grow back, but not in winter.",
        cost={"logs": 2},
        room={"berries": 20, "mushrooms": 20},
        work="gather",
        workers=2,
        radius=12,
        harvests=("berries", "mushrooms"),
    ),
    BuildingKind(
        name="lumberjack",
        label="Lumberjack flag",
        description="Fells grown trees nearby for logs.",
        cost={"logs": 2},
        room={"logs": 20},
        work="lumber",
        workers=2,
        radius=12,
        harvests=("logs",),
    ),
    BuildingKind(
        name="forester",
        label="Forester",
        description="Plants trees on free soil around it. Put it near a lumberjack flag.",
        size=2,
        cost={"logs": 4, "planks": 4},
        labour_ticks=600,
        work="forestry",
        workers=2,
        radius=7,
        sows="tree",
    ),
    BuildingKind(
        name="sawmill",
        label="Sawmill",
        description="Saws a log into two planks.",
        size=2,
        cost={"logs": 8},
        labour_ticks=800,
        room={"logs": 12, "planks": 20},
        work="saw",
        workers=3,
        inputs={"logs": 1},
        outputs={"planks": 2},
        craft_ticks=400,
    ),
    BuildingKind(
        name="quarry",
        label="Quarry",
        description="Cuts stone. It must touch rock.",
        size=2,
        cost={"logs": 4, "planks": 4},
        labour_ticks=800,
        room={"stone": 24},
        work="quarry",
        workers=7,
        outputs={"stone": 2},
        craft_ticks=500,
        needs_rock=True,
    ),
    BuildingKind(
        name="farm",
        label="Farm",
        description="Sows and reaps wheat on free soil around it. Frost kills what still stands.",
        size=2,
        cost={"logs": 4, "planks": 6},
        labour_ticks=800,
        room={"wheat": 24},
        work="farm",
        workers=3,
        radius=4,
        harvests=("wheat",),
        sows="wheat",
    ),
    BuildingKind(
        name="bakery",
        label="Bakery",
        description="Bakes three loaves from four wheat and a log. Two loaves feed a colonist for a day.",
        size=2,
        cost={"planks": 6, "stone": 8},
        labour_ticks=1000,
        room={"logs": 8, "wheat": 24, "bread": 24},
        work="bake",
        workers=2,
        inputs={"logs": 1, "wheat": 4},
        outputs={"bread": 3},
        craft_ticks=400,
    ),
    BuildingKind(
        name="market",
        label="Market",
        description="Sells planks and stone for renown, which draws more newcomers.",
        size=2,
        cost={"planks": 10, "stone": 6},
        labour_ticks=1000,
        room={"planks": 16, "stone": 32},
        work="trade",
        workers=4,
        inputs={"planks": 2, "stone": 4},
        craft_ticks=400,
        renown=1,
    ),
    BuildingKind(
        name="road",
        label="Road",
        description="Walking on it is 70% faster.",
        cost={"stone": 1},
        labour_ticks=60,
        paving=True,
        step_ticks=10,
    ),
    BuildingKind(
        name="wall",
        label="Wall",
        description="Blocks the way, and keeps the frost off plants within three tiles.",
        cost={"stone": 2},
        labour_ticks=120,
        paving=True,
        step_ticks=0,
        shelters=True,
    ),
)
