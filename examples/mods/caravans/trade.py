"""Caravans send word of an order for ale, arrive, and wait a while for it. None travels in winter."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

from tickwright import Dice
from tickwright.colony import DAY_TICKS, NORMAL, Alert, BuildingKind, Button, Colony, Good, Line, Progress, work_at

from .standing import CHECK_TICKS, Standing, days

FIRST_JOURNEY_TICKS = 3 * DAY_TICKS // 2
JOURNEY_TICKS = DAY_TICKS // 2
STAY_TICKS = DAY_TICKS
REST_TICKS = DAY_TICKS // 2
"""From a caravan's deadline until the next sends word, so that selling early doesn't bring more of them."""
SMALLEST_ORDER, ORDER_PER_POINT, ORDER_SPREAD = 16, 7, 12
SERVED_POINTS, MISSED_POINTS = 2, -2
PAY = {"bread": 1, "firewood": 2}
"""For each barrel."""
TOWNS = ("Eastmere", "Saltbridge", "High Wold", "Thornhaven", "Kingsford", "Greywater")

ALE = Good(name="ale", description="Caravans order it.", shape="barrel", colour=(226, 160, 52))
BREWERY = BuildingKind(
    name="brewery",
    label="Brewery",
    description="Turns wheat into ale for caravans, and rests once there is enough for two.",
    size=2,
    cost={"planks": 8, "stone": 6},
    labour_ticks=1000,
    room={"logs": 8, "wheat": 24, "ale": 12},
    work="brew",
    workers=2,
    inputs={"logs": 1, "wheat": 4},
    outputs={"ale": 2},
    craft_ticks=800,
)


@dataclass
class Sell:
    pay: str


class Trade:
    def __init__(self, colony: Colony, standing: Standing) -> None:
        self.colony, self.standing = colony, standing
        # While `order` is 0 no caravan is expected, and the rest is about the last one. `paid` is 0 if it was missed.
        columns = {"order": "int32", "town": "int8", "arrives": "int64", "leaves": "int64"}
        self.table = colony.state.add_table("caravans.trade", 1, columns | {"paid": "int32", "pay": ("text", 16)})
        self.dice = Dice(colony, "caravans.dice")
        colony.add_good(ALE)
        colony.add_work_giver("brew", self.give_work, label="Brewing", priority=NORMAL)
        colony.add_building(BREWERY)
        colony.systems.add("caravans.trade", self.tick)
        colony.commands.add("sell_ale", Sell, validate=self.check_sale, apply=self.sell, describe=self.describe)
        colony.add_rows(self.rows)
        for pay in PAY:
            colony.add_button(f"sell for {pay}", functools.partial(self.button, pay))
        colony.add_alerts(self.alerts)

    def value(self, column: str) -> int:
        return int(self.table[column][0])

    @property
    def town(self) -> str:
        return TOWNS[self.value("town")]

    def give_work(self, colony: Colony, colonist: int) -> bool:
        """Brewers stop at the largest order that the next two caravans could bring, which spares the wheat."""
        enough = 2 * (SMALLEST_ORDER + ORDER_PER_POINT * (self.standing.points + SERVED_POINTS) + ORDER_SPREAD)
        return colony.goods.total(ALE.name) < enough and work_at(colony, colonist, "brew")

    def tick(self) -> None:
        tick, leaves = self.colony.state.tick, self.value("leaves")
        if tick % CHECK_TICKS or not self.standing.won_tick:
            return
        if self.value("order") and tick >= leaves:
            self.table["order"] = self.table["paid"] = 0
            self.table["pay"][0] = ""
            self.standing.add(MISSED_POINTS)
        elif not self.value("order") and (not leaves or tick >= leaves + REST_TICKS):
            self.send_word(tick + (JOURNEY_TICKS if leaves else FIRST_JOURNEY_TICKS))

    def send_word(self, arrives: int) -> None:
        if self.colony.calendar.is_winter(arrives):
            return
        self.table["order"] = SMALLEST_ORDER + ORDER_PER_POINT * self.standing.points + self.dice.roll(ORDER_SPREAD)
        self.table["town"] = (self.value("town") + 1 + self.dice.roll(len(TOWNS) - 1)) % len(TOWNS)
        self.table["arrives"], self.table["leaves"] = arrives, arrives + STAY_TICKS

    def check_sale(self, sale: Sell, player: int) -> str | None:
        order, until = self.value("order"), self.value("arrives") - self.colony.state.tick
        if sale.pay not in PAY:
            return f"Caravans pay in {' or '.join(PAY)}."
        if not order:
            return "No caravan is here."
        if until > 0:
            return f"The caravan arrives in {days(until)}."
        held = self.colony.goods.on_offer(ALE.name)
        return f"They want {order} ale, and {held} is ready." if held < order else None

    def sell(self, sale: Sell, player: int) -> None:
        order = self.colony.goods.take(ALE.name, self.value("order"))
        self.table["paid"] = self.colony.goods.give(sale.pay, order * PAY[sale.pay])
        self.table["pay"][0] = sale.pay
        self.table["order"] = 0
        self.standing.add(SERVED_POINTS)

    def describe(self, sale: Sell, player: int) -> str:
        return f"sold {self.value('order')} ale to {self.town} for {sale.pay}"

    def rows(self) -> Iterator[Line | Progress]:
        tick = self.colony.state.tick
        is_news = self.value("leaves") and tick < self.value("leaves") + REST_TICKS
        if order := self.value("order"):
            until, left = self.value("arrives") - tick, self.value("leaves") - tick
            yield Progress(f"Ale for {self.town}", self.colony.goods.on_offer(ALE.name), order, ALE.name)
            if until > 0:
                yield Line(f"The caravan arrives in {days(until)}.", "muted")
            else:
                yield Line(f"The caravan is here, and leaves in {days(left)}.", "accent")
        elif is_news and (pay := self.table["pay"][0]):
            yield Line(f"{self.town} paid {self.value('paid')} {pay}: standing {SERVED_POINTS:+}.", "good", ALE.name)
        elif is_news:
            yield Line(f"{self.town} left without its ale: standing {MISSED_POINTS:+}.", "warning", ALE.name)
        if self.standing.won_tick and not order and self.colony.calendar.is_winter(tick + JOURNEY_TICKS):
            yield Line("No caravan comes until spring.", "muted")

    def button(self, pay: str) -> Button | None:
        if not (order := self.value("order")):
            return None
        tip = (
            f"A caravan waits for {days(STAY_TICKS)}. A sale gives {SERVED_POINTS} standing, and a missed one costs "
            f"{-MISSED_POINTS}. Pay that your storehouses have no room for is lost."
        )
        price, room = order * PAY[pay], self.colony.goods.room_for(pay)
        label = f"Sell for {price} {pay}" if room >= price else f"Sell for {pay} (room for {room})"
        return Button(label, {"type": "sell_ale", "pay": pay}, tip)

    def alerts(self) -> Iterator[Alert]:
        if not (order := self.value("order")):
            return
        tick, lacking = self.colony.state.tick, order - self.colony.goods.on_offer(ALE.name)
        is_here, left = tick >= self.value("arrives"), self.value("leaves") - tick
        if lacking > 0 and self.colony.kinds.numbers[BREWERY.name] not in self.colony.state["buildings"]["kind"]:
            yield Alert(f"Build a brewery: {self.town} has ordered {order} ale", urgent=is_here)
        elif lacking > 0 and is_here:
            yield Alert(f"The caravan needs {lacking} more ale", urgent=left < STAY_TICKS // 2)
        elif is_here:
            yield Alert("The caravan is waiting: sell your ale", urgent=True)
