"""After the win each winter is longer than the last, and every colonist burns firewood in it."""

from collections.abc import Iterator
from dataclasses import dataclass

from tickwright.colony import (
    DAY_TICKS,
    HIGH,
    YEAR_TICKS,
    Alert,
    BuildingKind,
    Button,
    Colony,
    Good,
    Line,
    Progress,
    work_at,
)

from .standing import Standing, days

USUAL_TICKS = 2 * DAY_TICKS
GROWTH_TICKS = DAY_TICKS // 2
LONGEST_TICKS = 4 * DAY_TICKS
NOTICE_TICKS = 3 * DAY_TICKS
"""The first hard winter leaves at least this long to prepare."""

STOKINGS_PER_DAY = 10
STOKING_TICKS = DAY_TICKS // STOKINGS_PER_DAY
COLD_HUNGER = STOKING_TICKS
"""What one stoking without any fire adds to hunger, which otherwise rises by 1 or 2 a tick."""
MOST_COLD_HUNGER = 12_000
"""Cold makes people eat more. Only a lack of food takes them further than this."""
WARM_POINTS, COLD_POINTS = 2, -3

FIREWOOD = Good(
    name="firewood",
    description="After the win, each colonist burns one on every day of winter.",
    shape="bundle",
    colour=(176, 104, 58),
)
WOODSHED = BuildingKind(
    name="woodshed",
    label="Woodshed",
    description="Splits logs for the coming winter, and rests once there is enough.",
    size=2,
    cost={"logs": 6, "planks": 4},
    labour_ticks=600,
    room={"logs": 12, "firewood": 36},
    work="split",
    workers=3,
    inputs={"logs": 1},
    outputs={"firewood": 2},
    craft_ticks=400,
)


@dataclass
class Ration:
    on: bool


class Winters:
    def __init__(self, colony: Colony, standing: Standing) -> None:
        self.colony, self.standing = colony, standing
        # The two counts of stokings are of this winter, and `verdict` is what the last one did to the standing.
        columns = {"rationed": "int8", "lean_stokings": "int32", "cold_stokings": "int32", "verdict": "int8"}
        self.table = colony.state.add_table("caravans.winters", 1, columns)
        colony.calendar.set_winters(self.length)
        colony.add_good(FIREWOOD)
        colony.add_work_giver("split", self.give_work, label="Splitting firewood", priority=HIGH)
        colony.add_building(WOODSHED)
        colony.systems.add("caravans.winters", self.tick)
        colony.commands.add("ration_firewood", Ration, apply=self.ration, describe=self.describe)
        colony.add_rows(self.rows)
        colony.add_button("ration", self.button)
        colony.add_alerts(self.alerts)

    def length(self, year: int) -> int:
        """The first hard year is chosen so that no season changes under the players' feet."""
        if not (won_tick := self.standing.won_tick):
            return USUAL_TICKS
        first_hard_year = (won_tick + NOTICE_TICKS + USUAL_TICKS + GROWTH_TICKS) // YEAR_TICKS + 1
        return min(USUAL_TICKS + max(year - first_hard_year + 1, 0) * GROWTH_TICKS, LONGEST_TICKS)

    def is_burning(self, tick: int) -> bool:
        calendar = self.colony.calendar
        return calendar.is_winter(tick) and calendar.winter_ticks(tick) > USUAL_TICKS

    def next_winter(self) -> tuple[int, int]:
        """The ticks until the present or next hard winter begins, and how many are left of it."""
        tick = self.colony.state.tick
        year = tick // YEAR_TICKS + 1
        year += self.length(year) == USUAL_TICKS
        start = max(year * YEAR_TICKS - self.length(year), tick)
        return start - tick, year * YEAR_TICKS - start

    def needed(self) -> int:
        """Firewood for full fires through what is left of that winter."""
        return -(-self.next_winter()[1] // STOKING_TICKS) * self.per_stoking()

    def per_stoking(self) -> int:
        return -(-len(self.colony.colonists) // STOKINGS_PER_DAY)

    def held(self) -> int:
        return self.colony.goods.total(FIREWOOD.name)

    def give_work(self, colony: Colony, colonist: int) -> bool:
        # A quarter more, for newcomers.
        return self.held() < self.needed() * 5 // 4 and work_at(colony, colonist, "split")

    def tick(self) -> None:
        tick = self.colony.state.tick
        if tick % STOKING_TICKS:
            return
        if self.is_burning(tick):
            self.stoke()
        elif tick and self.is_burning(tick - 1):
            self.judge_winter()

    def stoke(self) -> None:
        full = self.per_stoking()
        wanted = -(-full // 2) if self.table["rationed"][0] else full
        burnt = self.colony.goods.take(FIREWOOD.name, wanted)
        if burnt < full:
            self.table["lean_stokings"] += 1
            self.table["cold_stokings"] += burnt < wanted
            people = self.colony.state["colonists"]
            feels_it = (people["stage"] != 0) & (people["hunger"] < MOST_COLD_HUNGER - COLD_HUNGER)
            people["hunger"][feels_it] += COLD_HUNGER * (full - burnt) // full

    def points_so_far(self) -> int:
        """Up to half a day of either is forgiven."""
        lean, cold = (self.table[name][0] > STOKINGS_PER_DAY // 2 for name in ("lean_stokings", "cold_stokings"))
        return COLD_POINTS if cold else 0 if lean else WARM_POINTS

    def stakes(self) -> str:
        if (points := self.points_so_far()) == COLD_POINTS:
            return f"The fires went out: standing {points:+}."
        warm = f"{points:+} if warm, " if points else ""
        return f"Standing: {warm}0 if rationed, {COLD_POINTS} if cold."

    def judge_winter(self) -> None:
        points = self.points_so_far()
        self.standing.add(points)
        self.table["verdict"] = points
        self.table["rationed"] = self.table["lean_stokings"] = self.table["cold_stokings"] = 0

    def ration(self, order: Ration, player: int) -> None:
        self.table["rationed"] = order.on

    def describe(self, order: Ration, player: int) -> str:
        return "rationed the firewood" if order.on else "ended the rationing of firewood"

    def rows(self) -> Iterator[Line | Progress]:
        if not self.standing.won_tick:
            return
        until, left = self.next_winter()
        yield Progress("Firewood", self.held(), self.needed(), FIREWOOD.name)
        if until:
            yield Line(f"Winter in {days(until)}, for {days(left)}. Each colonist burns one a day.", "muted")
        else:
            yield Line(f"Spring in {days(left)}. {self.stakes()}", "muted")
        verdict = int(self.table["verdict"][0])
        if verdict and self.colony.state.tick % YEAR_TICKS < DAY_TICKS:
            how = "kept everyone warm" if verdict > 0 else "let the fires go out"
            yield Line(f"You {how}: standing {verdict:+}.", "good" if verdict > 0 else "warning")

    def button(self) -> Button | None:
        if not self.is_burning(self.colony.state.tick):
            return None
        rationed = bool(self.table["rationed"][0])
        tip = (
            f"Rations burn half as much, and people eat more. A warm winter gives {WARM_POINTS} standing, "
            f"a rationed one none, and one in which the fires go out costs {-COLD_POINTS}."
        )
        label = "Stop rationing" if rationed else "Ration firewood"
        return Button(label, {"type": "ration_firewood", "on": not rationed}, tip, is_selected=rationed)

    def alerts(self) -> Iterator[Alert]:
        if not self.standing.won_tick:
            return
        until, _ = self.next_winter()
        rationed = bool(self.table["rationed"][0])
        lacking = self.needed() // (2 if rationed else 1) - self.held()
        if not until and self.colony.goods.on_offer(FIREWOOD.name) < self.per_stoking() // 2:
            yield Alert("The fires are out: people eat far more, and your standing will fall", urgent=True)
        elif lacking > 0 and not until:
            yield Alert(f"{lacking} firewood short of spring" + ("" if rationed else ": ration it"), urgent=True)
        elif lacking > 0 and self.colony.kinds.numbers[WOODSHED.name] not in self.colony.state["buildings"]["kind"]:
            yield Alert("Build a woodshed: winter will burn firewood", urgent=until < 2 * DAY_TICKS)
        elif lacking > 0 and until < 2 * DAY_TICKS:
            yield Alert(f"Winter is near, and you are {lacking} firewood short", urgent=until < DAY_TICKS)
