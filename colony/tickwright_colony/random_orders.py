"""Commands of every type, sensible or not, for `tickwright check` and property tests."""

from typing import TYPE_CHECKING

import numpy as np

from tickwright import Chooser, Command

if TYPE_CHECKING:
    from tickwright_colony.colony import Colony

_TYPES = ("place", "place", "place", "pave", "pave", "fell", "cancel", "demolish", "pause", "priority", "assign")
_ORDERS_PER_BUTTON = 6
_SCATTER_TILES = 8
_LONGEST_SIDE = 5


def random_order(colony: "Colony", chooser: Chooser) -> Command:
    def pick(names: list[str]) -> str:
        return names[chooser.randrange(len(names))]

    def offset(most: int) -> int:
        return chooser.randrange(2 * most + 1) - most

    living = np.flatnonzero(colony.state["colonists"]["stage"])
    if not len(living):
        return {"type": "resettle"}
    buttons = [button for panel in colony.mod_panels.values() for button in panel.current_buttons().values()]
    if buttons and chooser.randrange(_ORDERS_PER_BUTTON) == 0:
        return buttons[chooser.randrange(len(buttons))].command
    # Near somebody, since that is where a command has consequences.
    colonist = int(living[chooser.randrange(len(living))])
    y, x = divmod(colony.world.colonists.tile[colonist], colony.size)
    kind = pick(list(_TYPES))
    scatter = 1 if kind in ("demolish", "pause") else _SCATTER_TILES
    spot = {"x": x + offset(scatter), "y": y + offset(scatter)}
    area = {**spot, "x2": spot["x"] + offset(_LONGEST_SIDE), "y2": spot["y"] + offset(_LONGEST_SIDE)}
    work = pick(list(colony.works.numbers))
    fields: dict[str, Command] = {
        "place": {**spot, "kind": pick(list(colony.kinds.numbers))},
        "pave": {**area, "kind": pick([paving.name for paving in colony.kinds if paving.paving])},
        "fell": area,
        "cancel": area,
        "demolish": spot,
        "pause": {**spot, "paused": chooser.randrange(2) == 0},
        "priority": {"work": work, "priority": chooser.randrange(6)},
        "assign": {"colonist": colonist, "work": pick(["", "", work])},
    }
    return {"type": kind, **fields[kind]}
