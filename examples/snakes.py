"""A snake for each player, on one wrapping field. Plain Python, and no networking code at all.

./run serve --simulation examples.snakes:Snakes --save snakes.save
./run bot localhost --simulation examples.snakes:Snakes --count 3
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from tickwright import Chooser, Command, Dice, Simulation, SimulationSettings, setting

HEADINGS = {"north": (0, -1), "east": (1, 0), "south": (0, 1), "west": (-1, 0)}
TICKS_PER_MOVE = 6
FIRST_LENGTH = 3


@dataclass(frozen=True, kw_only=True)
class SnakeSettings(SimulationSettings):
    field_size: int = setting(48, "Width and height of the field.", minimum=8, maximum=256, world=True)


@dataclass
class Steer:
    heading: Literal["north", "east", "south", "west"]


class Snakes(Simulation):
    settings_type = SnakeSettings
    settings: SnakeSettings

    def __init__(self, settings: SnakeSettings | None = None) -> None:
        super().__init__(settings)
        # Row 0 is player 1's snake. A length of 0 means that it isn't on the field.
        self.snakes = self.state.add_table("snakes", 0, dict.fromkeys(["x", "y", "dx", "dy", "length"], "int32"))
        # A body is a trail of cells, each of which clears when its count of moves runs out.
        self.cells = self.state.add_table("cells", 0, {"body": "int32", "apple": "int8"}, map_sized=True)
        self.dice = Dice(self)
        self.systems.add("move", self.move)
        self.commands.add("steer", Steer, validate=self.check_steer, apply=self.steer)

    def generate(self) -> None:
        self.state.resize({"cells": self.settings.field_size**2})
        for _ in range(self.settings.field_size):
            self.drop_apple()

    def check_steer(self, steer: Steer, player: int) -> str | None:
        snakes, row = self.snakes, player - 1
        is_alive = row < len(snakes) and snakes["length"][row]
        if is_alive and HEADINGS[steer.heading] == (-snakes["dx"][row], -snakes["dy"][row]):
            return "A snake can't turn back on itself."
        return None

    def steer(self, steer: Steer, player: int) -> None:
        snakes, row = self.snakes, player - 1
        if row >= len(snakes):
            self.state.resize({"snakes": row + 1})
        if not snakes["length"][row]:
            snakes["y"][row], snakes["x"][row] = divmod(self.dice.roll(len(self.cells)), self.settings.field_size)
            snakes["length"][row] = FIRST_LENGTH
        snakes["dx"][row], snakes["dy"][row] = HEADINGS[steer.heading]

    def move(self) -> None:
        if self.state.tick % TICKS_PER_MOVE:
            return
        snakes, body, size = self.snakes, self.cells["body"], self.settings.field_size
        body[body > 0] -= 1
        for row in np.flatnonzero(snakes["length"]):
            snakes["x"][row] = (snakes["x"][row] + snakes["dx"][row]) % size
            snakes["y"][row] = (snakes["y"][row] + snakes["dy"][row]) % size
            cell = snakes["y"][row] * size + snakes["x"][row]
            if body[cell]:
                snakes["length"][row] = 0
                self.probe.count("crashes")
                continue
            if self.cells["apple"][cell]:
                self.cells["apple"][cell] = 0
                snakes["length"][row] += 1
                self.drop_apple()
            body[cell] = snakes["length"][row]

    def drop_apple(self) -> None:
        bare_cells = np.flatnonzero(self.cells["apple"] == 0)
        self.cells["apple"][bare_cells[self.dice.roll(len(bare_cells))]] = 1

    def entity_count(self) -> int:
        return int(np.count_nonzero(self.snakes["length"]))

    def random_command(self, chooser: Chooser) -> Command:
        return {"type": "steer", "heading": list(HEADINGS)[chooser.randrange(len(HEADINGS))]}

    def picture(self) -> NDArray[np.uint8]:
        colours = np.full((len(self.cells), 3), 24, np.uint8)
        colours[self.cells["apple"] > 0] = (230, 70, 60)
        colours[self.cells["body"] > 0] = (110, 210, 120)
        return colours.reshape(self.settings.field_size, self.settings.field_size, 3)
