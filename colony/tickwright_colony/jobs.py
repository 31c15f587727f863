"""A job is a walk to a tile and some ticks of work there, with reservations that last until it ends."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tickwright_colony import keys
from tickwright_colony.kernels import walkers
from tickwright_colony.kernels.constants import (
    FAILED,
    FINISHED,
    NO_JOB,
    NOBODY,
    ROUTING,
    STARVED,
    THINKING,
    WORKING,
)
from tickwright_colony.seasons import DAY_TICKS

if TYPE_CHECKING:
    from tickwright_colony.colony import Colony

TIME_LIMIT_TICKS = DAY_TICKS
"""No job lasts longer, so nothing stays reserved for ever."""
_SETTLED_PER_TICK = 400
"""The most jobs that end in one tick. Even the largest town reaches it only in a famine or the like."""


@dataclass(frozen=True)
class JobKind:
    name: str
    label: str
    """What the colonist is doing, such as "Baking"."""
    finish: Callable[["Colony", int], None] | None = None
    """Runs when the work is over. If it starts another job, that one takes over the reservations."""
    is_work: bool = True


class Jobs:
    def __init__(self, colony: "Colony") -> None:
        self._colony = colony

    def start(self, colonist: int, job: str, tile: int, work_ticks: int, limit_ticks: int = TIME_LIMIT_TICKS) -> None:
        colonists = self._colony.world.colonists
        colonists.job[colonist] = self._colony.job_kinds.numbers[job]
        colonists.goal[colonist] = tile
        colonists.work_ticks[colonist] = work_ticks
        colonists.time_left[colonist] = limit_ticks
        colonists.came_from[colonist] = colonists.tile[colonist]
        colonists.stage[colonist] = ROUTING

    def reserve_post(self, colonist: int, building: int) -> None:
        """Take one of a building's places for workers."""
        world = self._colony.world
        world.colonists.post[colonist] = building
        world.buildings.busy[building] += 1
        world.buildings.neglect[building] = 0

    def reserve_plot(self, colonist: int, tile: int) -> None:
        world = self._colony.world
        world.colonists.plot[colonist] = tile
        world.tiles.claimed[tile] = 1

    def reserve_goods(self, colonist: int, good: int, amount: int, *, source: int = 0, target: int = 0) -> None:
        """Set goods aside at `source`, room for them at `target`, or both."""
        colonists, buildings = self._colony.world.colonists, self._colony.world.buildings
        colonists.good[colonist] = good
        colonists.amount[colonist] = amount
        colonists.source[colonist] = source
        colonists.target[colonist] = target
        if source:
            buildings.outgoing[source, good] += amount
        if target:
            buildings.incoming[target, good] += amount

    def take_reserved_goods(self, colonist: int) -> tuple[int, int]:
        """Remove the reserved goods from their source, and return which and how many. The caller accounts for them."""
        colonists, buildings = self._colony.world.colonists, self._colony.world.buildings
        source, good, amount = colonists.source[colonist], colonists.good[colonist], colonists.amount[colonist]
        colonists.source[colonist] = 0
        buildings.outgoing[source, good] -= amount
        buildings.stock[source, good] -= amount
        if buildings.stock[source, good] == 0:
            self._colony.buildings.clear_if_empty_pile(source)
        return good, amount

    def give_up(self, colonist: int) -> None:
        """For a `finish` that finds nothing left to do: the job ends without counting as done."""
        self._colony.world.colonists.stage[colonist] = FAILED

    def drop(self, colonist: int) -> None:
        """End a job and release all that it reserved. Whatever the colonist carries stays in hand."""
        world = self._colony.world
        colonists, buildings = world.colonists, world.buildings
        if source := colonists.source[colonist]:
            buildings.outgoing[source, colonists.good[colonist]] -= colonists.amount[colonist]
            colonists.source[colonist] = 0
        if target := colonists.target[colonist]:
            buildings.incoming[target, colonists.good[colonist]] -= colonists.amount[colonist]
            colonists.target[colonist] = 0
        if post := colonists.post[colonist]:
            buildings.busy[post] -= 1
            colonists.post[colonist] = 0
        if plot := colonists.plot[colonist]:
            world.tiles.claimed[plot] = 0
            colonists.plot[colonist] = 0
        colonists.job[colonist] = NO_JOB
        colonists.came_from[colonist] = colonists.tile[colonist]
        colonists.stage[colonist] = THINKING

    def drop_those_at(self, building: int) -> None:
        """End every job that has reserved something of a building."""
        table, buildings = self._colony.state["colonists"], self._colony.world.buildings
        goods = range(len(self._colony.goods))
        reserved = (buildings.incoming[building, good] or buildings.outgoing[building, good] for good in goods)
        if not buildings.busy[building] and not any(reserved):
            return
        involved = (table["source"] == building) | (table["target"] == building) | (table["post"] == building)
        for colonist in np.flatnonzero(involved).tolist():
            self.drop(colonist)

    def settle(self) -> None:
        """Deal with everyone whose work is over, whose job has failed, or who has starved."""
        colony = self._colony
        world, stages, colonist = colony.world, colony.world.colonists.stage, NOBODY
        for _ in range(_SETTLED_PER_TICK):
            colonist = walkers.next_in_stages(world, FINISHED, STARVED, colonist)
            if colonist == NOBODY:
                return
            if stages[colonist] == FINISHED:
                self._finish(colonist)
            elif stages[colonist] == STARVED:
                colony.colonists.starve(colonist)
            else:
                self.drop(colonist)

    def _finish(self, colonist: int) -> None:
        colony = self._colony
        colonists = colony.world.colonists
        kind = colony.job_kinds.entries[colonists.job[colonist]]
        colonists.stage[colonist] = WORKING
        if kind.finish:
            building = colonists.post[colonist] or colonists.source[colonist] or colonists.target[colonist]
            if building:
                with colony.probe.span("buildings", colony.buildings.kind(building).name):
                    kind.finish(colony, colonist)
            else:
                kind.finish(colony, colonist)
        stage = colonists.stage[colonist]
        if stage != ROUTING:
            self.drop(colonist)
            if kind.is_work and stage != FAILED:
                colonists.jobs_done[colonist] += 1
                colony.probe.count(keys.JOBS_DONE)
