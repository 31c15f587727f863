"""Small worlds to test on, and answers worked out independently of the kernels."""

import heapq
import random

import numpy as np

from tickwright_colony import Colony, ColonySettings, founding
from tickwright_colony.kernels import constants as k
from tickwright_colony.landscape import Landscape
from tickwright_proto.record import Figures
from tickwright_simulation.stepper import Stepper
from tickwright_simulation.switches import apply_switch_command, pending_switch_commands

PLENTY = {"logs": 100, "planks": 100, "stone": 100, "bread": 100}


def blank(*mods, **settings):
    colony = Colony(ColonySettings(**settings))
    for mod in mods:
        colony.install(mod)
    colony.warm_up(lambda done, total: None)
    return colony


def new_colony(*mods, switched_on=True, **settings):
    colony = blank(*mods, **settings)
    colony.new_world(switched_on=switched_on)
    return colony


def small_town(*mods, **settings):
    return new_colony(*mods, **{"colonists": 40, "map_size": 64, **settings})


def copy_of(colony, *mods, **settings):
    copy = blank(*mods, **settings)
    copy.restore(colony.snapshot())
    return copy


def meadow(*buildings, people=0, kinds=(), mods=(), map_size=64, switched_on=True, **settings):
    """Bare soil with finished buildings, each given as (name, x, y[, stock]), and people at (10, 10)."""

    class Meadow(Colony):
        def found(self):
            landscape = Landscape(1, map_size)
            landscape.clear(np.s_[:, :], k.WATER)
            landscape.clear(np.s_[2:-2, 2:-2])
            founding.lay_map(self, landscape)
            for building in buildings:
                founding.erect(self, *building)
            founding.survey(self)
            for _ in range(people):
                self.colonists.add(10 * map_size + 10)

    colony = Meadow(ColonySettings(**settings))
    for kind in kinds:
        colony.add_building(kind)
    for mod in mods:
        colony.install(mod)
    colony.warm_up(lambda done, total: None)
    colony.new_world(switched_on=switched_on)
    return colony


def switch_on(colony):
    for command in pending_switch_commands(colony):
        assert apply_switch_command(colony, command) is None


def grid(colony, column):
    return colony.state["tiles"][column].reshape(colony.size, colony.size)


def plant(colony, kind, where, growth=k.RIPE):
    grid(colony, "plant")[where] = kind
    grid(colony, "growth")[where] = growth


def order(colony, type, **fields):
    command = {"type": type, **fields}
    assert colony.validate(command, 1) is None
    colony.apply(command, 1)


def pave_at_once(colony, kind, x, y):
    colony.buildings.make_room(1)
    colony.buildings.finish(colony.buildings.add_site(colony.kinds[kind], y * colony.size + x))


def run(colony, ticks, until=None):
    """Returns the sums of the records. With `until` it stops as soon as that holds, which must happen in time."""
    stepper, totals = Stepper(colony), Figures()
    for tick in range(ticks):
        if until and tick % 10 == 0 and until():
            return totals
        stepper.step()
        for key, value in stepper.take_figures().items():
            totals[key] += value
    assert until is None or until()
    return totals


def play_randomly(colony, ticks, seed=0):
    """Yields each tick's hash."""
    stepper, chooser = Stepper(colony), random.Random(seed)
    stepper.recording = False
    for tick in range(ticks):
        if tick % 15 == 0:
            stepper.submit(colony.random_command(chooser), 1)
        yield stepper.step()


def stock(colony, x, y):
    held = colony.state["buildings"]["stock"][colony.view.building_at(x, y)].tolist()
    return {name: count for name, count in zip(colony.goods.numbers, held, strict=True) if count}


def walking_ticks(cost, starts, inward=False):
    """Dijkstra over a {(x, y): ticks} of passable tiles. `inward` measures the walk to the starts, not from them."""
    done, frontier = {}, [(0, start) for start in starts]
    while frontier:
        ticks, (x, y) = heapq.heappop(frontier)
        if (x, y) in done:
            continue
        done[x, y] = ticks
        for there in ((x + dx, y + dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1)):
            if there not in done and there in cost and (x, there[1]) in cost and (there[0], y) in cost:
                step = cost[(x, y) if inward else there]
                is_diagonal = there[0] != x and there[1] != y
                heapq.heappush(frontier, (ticks + (round(step * 2**0.5) if is_diagonal else step), there))
    return done


def passable(costs):
    return {(x, y): ticks for y, row in enumerate(costs.tolist()) for x, ticks in enumerate(row) if ticks}
