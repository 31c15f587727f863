"""A job is a walk to a tile and some ticks of work there, with reservations that last until it ends."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tickwright_colony import keys
from tickwright_colony.kernels import jobs
from tickwright_colony.kernels.constants import FAILED, FINISHED, NOBODY, ROUTING, STARVED
from tickwright_colony.kernels.jobs import TIME_LIMIT_TICKS

if TYPE_CHECKING:
    from tickwright_colony.colony import Colony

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
        colony = self._colony
        jobs.start(colony.world, colonist, colony.job_kinds.numbers[job], tile, work_ticks, limit_ticks)

    def reserve_post(self, colonist: int, building: int) -> None:
        """Take one of a building's places for workers."""
        jobs.reserve_post(self._colony.world, colonist, building)

    def reserve_plot(self, colonist: int, tile: int) -> None:
        jobs.reserve_plot(self._colony.world, colonist, tile)

    def reserve_goods(self, colonist: int, good: int, amount: int, *, source: int = 0, target: int = 0) -> None:
        """Set goods aside at `source`, room for them at `target`, or both."""
        jobs.reserve_goods(self._colony.world, colonist, good, amount, source, target)

    def take_reserved_goods(self, colonist: int) -> tuple[int, int]:
        """Remove the reserved goods from their source, and return which and how many. The caller accounts for them."""
        good, amount, emptied = jobs.take_reserved_goods(self._colony.world, colonist)
        if emptied:
            self._colony.buildings.clear_if_empty_pile(emptied)
        return good, amount

    def give_up(self, colonist: int) -> None:
        """For a `finish` that finds nothing left to do: the job ends without counting as done."""
        self._colony.world.colonists.stage[colonist] = FAILED

    def drop(self, colonist: int) -> None:
        """End a job and release all that it reserved. Whatever the colonist carries stays in hand."""
        jobs.drop(self._colony.world, colonist)

    def drop_those_at(self, building: int) -> None:
        """End every job that has reserved something of a building."""
        jobs.drop_those_at(self._colony.world, building)

    def settle(self) -> None:
        """Deal with everyone whose work is over, whose job has failed, or who has starved."""
        colony = self._colony
        world = colony.world
        colonist, settled, done = NOBODY, 0, 0
        while settled < _SETTLED_PER_TICK:
            colonist, stage, job, building_kind = jobs.next_to_settle(world, colonist)
            if colonist == NOBODY:
                break
            settled += 1
            if stage == FINISHED:
                kind = colony.job_kinds.entries[job]
                if kind.finish and building_kind:
                    with colony.probe.span("buildings", colony.kinds.entries[building_kind].name):
                        kind.finish(colony, colonist)
                elif kind.finish:
                    kind.finish(colony, colonist)
                if world.colonists.stage[colonist] != ROUTING:
                    done += jobs.end(world, colonist, bool(kind.is_work))
            elif stage == STARVED:
                colony.colonists.starve(colonist)
            else:
                jobs.drop(world, colonist)
        if done:
            colony.probe.count(keys.JOBS_DONE, done)
