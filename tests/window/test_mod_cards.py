"""What mods show in the window: buttons, rows, alerts and goods."""

from dataclasses import dataclass

from tests.window.driving import colony_with, free_tile
from tickwright.colony import Alert, BuildingKind, Button, Good, Line, Progress
from tickwright_colony.catalog import MOD_SHAPES

RING = "'core' fell"


@dataclass
class Ring:
    x: int
    kind: str


def add_bell(colony):
    colony.state.add_table("bell", 1, {"rung": "int8"})

    def times():
        return int(colony.state["bell"]["rung"][0])

    def ring(order, player):
        colony.state["bell"]["rung"] += 1

    for shape in MOD_SHAPES:
        colony.add_good(Good(name=f"{shape} of tin", shape=shape))
    colony.add_good(Good(name="cancel"))
    colony.add_building(BuildingKind(name="fell", label="Fell hut", cost={"cancel": 1}))
    colony.commands.add("ring", Ring, apply=ring, validate=lambda *_: "It has cracked." if times() == 2 else None)
    colony.add_button("fell", lambda: Button(f"Ring ({times()})", {"type": "ring", "x": -5, "kind": "loud"}))
    colony.add_rows(lambda: [Progress("Rung", times(), 2, "cancel"), Line("A bell", good="ingot of tin")], title="Bell")
    colony.add_alerts(lambda: [Alert("Ding")] * times())


async def test_a_button_follows_the_game_and_says_why_it_is_disabled(evening):
    await evening.serve(colony_with(add_bell), speed=0)
    ada = await evening.join()
    for times in (1, 2):
        await ada.until(lambda: RING in ada.buttons() and not ada.buttons()[RING].tip())
        ada.push(RING)
        await ada.sees(f"Rung: {times} / 2")
    await ada.sees("Ding")
    await ada.until(lambda: [row.text for row in ada.buttons()[RING].tip()] == ["It has cracked."])
    ada.push(RING)
    await ada.sees("It has cracked.")
    assert ada.client.counters.commands_refused == 0

    ada.push("Fold core")
    await ada.until(lambda: "A bell" not in ada.text() and RING not in ada.buttons())
    ada.push("Work")
    await ada.until(lambda: "Bell" not in ada.text())
    watcher = await evening.join("Bo", spectate=True)
    await watcher.sees("A bell")
    assert RING not in watcher.buttons()


async def test_a_building_that_is_called_like_a_tool_stays_apart_from_it(evening):
    await evening.serve(colony_with(add_bell), speed=0)
    ada = await evening.join()
    assert len({tool.name for tool in ada.view.tools}) == len(ada.view.tools)
    ada.push("Fell hut")
    x, y = free_tile(ada.colony, "fell")
    ada.click(ada.at(x + 0.5, y + 0.5))
    await ada.until(lambda: ada.colony.view.building_at(x, y))


async def test_a_mod_that_raises_while_it_is_shown_is_named_and_closes_no_window(evening):
    def setup(colony):
        colony.add_rows(lambda: 1 // 0)
        colony.add_alerts(lambda: [][0])

    await evening.serve(colony_with(setup), speed=0)
    ada = await evening.join()
    await ada.sees("The mod 'core' raised ZeroDivisionError")
    await ada.sees("The alerts of the mod 'core' raised IndexError")
