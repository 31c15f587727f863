"""Mushroom cellars turn logs into food, in winter too. They are worked only while food is short."""

from dataclasses import dataclass

from tickwright.colony import DAY_TICKS, HIGH, BuildingKind, Button, Colony, work_at

NAME = "cellars"
VERSION = "1.0"

CHECK_TICKS = 100
DEFAULT_RESERVE_DAYS = 5
MOST_RESERVE_DAYS = 100
RESERVE_CHOICES = (3, 5, 10, 20)

CELLAR = BuildingKind(
    name="cellar",
    label="Mushroom cellar",
    description="Grows four mushrooms on a log, in any season, whenever food runs short.",
    size=2,
    cost={"logs": 6, "planks": 4},
    labour_ticks=800,
    room={"logs": 8, "mushrooms": 24},
    work="cellar",
    workers=2,
    inputs={"logs": 1},
    outputs={"mushrooms": 4},
    craft_ticks=600,
)


@dataclass
class SetReserve:
    days: int


class Cellars:
    def __init__(self, colony: Colony) -> None:
        self.colony = colony
        # Whatever a later tick depends on is in a table, so it is saved, hashed and sent to those who join.
        self.table = colony.state.add_table("cellars", 1, {"reserve_days": "int16", "food_is_short": "int8"})

    def reserve_days(self) -> int:
        # A new table is all zeros, also when the mod is added to an older save.
        return int(self.table["reserve_days"][0]) or DEFAULT_RESERVE_DAYS

    def check_food(self) -> None:
        colony = self.colony
        if colony.state.tick % CHECK_TICKS == 0:
            reserve_ticks = self.reserve_days() * DAY_TICKS * len(colony.colonists)
            self.table["food_is_short"] = colony.colonists.food_ticks() < reserve_ticks

    def give_work(self, colony: Colony, colonist: int) -> bool:
        return bool(self.table["food_is_short"][0]) and work_at(colony, colonist, "cellar")

    def check_reserve(self, order: SetReserve, player: int) -> str | None:
        if not 1 <= order.days <= MOST_RESERVE_DAYS:
            return f"The reserve must be from 1 to {MOST_RESERVE_DAYS} days."
        return None

    def set_reserve(self, order: SetReserve, player: int) -> None:
        self.table["reserve_days"] = order.days

    def button(self) -> Button:
        days = self.reserve_days()
        following = next((choice for choice in RESERVE_CHOICES if choice > days), RESERVE_CHOICES[0])
        tip = f"Cellars are worked while the food would last less long. Press for {following} days."
        return Button(f"Keep food for {days} days", {"type": "cellar_reserve", "days": following}, tip)


def setup(colony: Colony) -> None:
    cellars = Cellars(colony)
    colony.add_work_giver("cellar", cellars.give_work, label="Growing mushrooms", priority=HIGH)
    colony.add_building(CELLAR)
    colony.systems.add("cellars", cellars.check_food, before="think")
    colony.commands.add("cellar_reserve", SetReserve, validate=cellars.check_reserve, apply=cellars.set_reserve)
    colony.add_button("reserve", cellars.button)
