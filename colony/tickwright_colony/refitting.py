"""Adapts a world's buildings to kinds that a mod has changed. A building that still fits is left untouched."""

import math
from collections import Counter
from collections.abc import Collection
from typing import TYPE_CHECKING

import numpy as np

from tickwright_colony.buildings import footprint
from tickwright_colony.catalog import PILE, BuildingKind
from tickwright_colony.kernels.constants import ABSENT, BUILT, GROUND_TICKS, NO_JOB, STARVED, THINKING, VACANT
from tickwright_colony.kernels.regions import connected
from tickwright_colony.kernels.route_map import AT_STOREHOUSE, doubt_routes
from tickwright_colony.placement import why_it_does_not_fit

if TYPE_CHECKING:
    from tickwright_colony.colony import Colony

_SPILL_TILES = 8


def refit(colony: "Colony", changed_mods: Collection[str]) -> list[tuple[BuildingKind, str]]:
    """Returns the kinds that have a building which can't be adapted, with the reason. It stays as it was."""
    problems = [*_refit_paving(colony), *_refit_footprints(colony)]
    _end_impossible_jobs(colony)
    _evict_those_without_a_bed(colony)
    _refit_storehouse_routes(colony)
    for building in np.flatnonzero(colony.state["buildings"]["status"]).tolist():
        # A mod may overfill a building on purpose, so only the kinds of a mod that has changed are checked.
        if colony.kind_owners.get(colony.buildings.kind(building).name) in changed_mods:
            _spill_excess(colony, building)
    return problems


def _at(colony: "Colony", tile: int) -> str:
    return "at {}, {}".format(*colony.view.spot(tile))


def _refit_paving(colony: "Colony") -> list[tuple[BuildingKind, str]]:
    problems, tiles, table = [], colony.state["tiles"], colony.state["buildings"]
    for number, kind in enumerate(colony.kinds, 1):
        paved = np.flatnonzero(tiles["paving"] == number)
        standing = table["corner"][(table["kind"] == number) & (table["status"] == BUILT)]
        if kind.paving and len(standing):
            problems.append((kind, f"is paving, but one stands as a building {_at(colony, standing[0])}"))
        elif len(paved) and not kind.paving:
            problems.append((kind, f"is a building, but one lies as paving {_at(colony, paved[0])}"))
        # If only some tiles differ, then a mod has set their costs, and the kind is as it was.
        elif len(paved) and (tiles["cost"][paved] != kind.step_ticks).all():
            colony.buildings.set_cost(paved.tolist(), kind.step_ticks)
    return problems


def _refit_footprints(colony: "Colony") -> list[tuple[BuildingKind, str]]:
    problems, table, occupant = [], colony.state["buildings"], colony.state["tiles"]["building"]
    sizes = np.array([0, *(kind.size for kind in colony.kinds)])[table["kind"]]
    covered = np.bincount(occupant, minlength=len(table))
    # Those that shrink come first, since they make room for those that grow.
    misfits = np.flatnonzero(covered != sizes**2)
    for building in sorted(misfits[misfits != 0].tolist(), key=lambda row: bool(covered[row] < sizes[row] ** 2)):
        tiles = np.flatnonzero(occupant == building)
        if table["status"][building] == VACANT:
            occupant[tiles] = 0
            colony.buildings.set_cost(tiles.tolist(), GROUND_TICKS)
        elif problem := _resize(colony, building, tiles.tolist()):
            problems.append((colony.buildings.kind(building), problem))
    return problems


def _resize(colony: "Colony", building: int, tiles: list[int]) -> str | None:
    """A smaller building keeps its top left corner. A larger one covers its old ground, in any way that fits."""
    kind, corner = colony.buildings.kind(building), colony.world.buildings.corner[building]
    if not set(footprint(colony.size, kind, corner)) <= set(tiles):
        occupant, (x, y) = colony.state["tiles"]["building"], colony.view.spot(corner)
        shifts = range(max(kind.size - math.isqrt(len(tiles)), 0) + 1)
        # Upward first, which keeps the door on its street.
        spots = [(x - left, y - up) for up in reversed(shifts) for left in shifts]
        occupant[tiles] = 0
        refusals = [why_it_does_not_fit(colony, kind, *spot) for spot in spots]
        occupant[tiles] = building
        if all(refusals):
            size = f"{kind.size} x {kind.size}"
            return f"is {size}, but the one {_at(colony, corner)} has no room to grow ({refusals[0]})"
        x, y = spots[refusals.index(None)]
        corner = y * colony.size + x
    colony.buildings.lay_out_again(building, tiles, corner)
    return None


def _end_impossible_jobs(colony: "Colony") -> None:
    people = colony.state["colonists"]
    has_lost_job = (people["job"] == NO_JOB) & ~np.isin(people["stage"], (ABSENT, THINKING, STARVED))
    for colonist in np.flatnonzero(has_lost_job).tolist():
        colony.jobs.drop(colonist)
    places_taken: Counter[int] = Counter()
    crafters: Counter[int] = Counter()
    for colonist in np.flatnonzero(people["post"]).tolist():
        job, building = colony.job_kinds.entries[people["job"][colonist]].name, int(people["post"][colonist])
        if job not in ("harvest", "sow", "craft"):
            continue
        kind = colony.buildings.kind(building)
        is_possible = (
            _can_craft(colony, building, crafters[building] + 1) if job == "craft" else job != "sow" or kind.sows
        )
        if is_possible and places_taken[building] < kind.workers:
            places_taken[building] += 1
            crafters[building] += job == "craft"
        else:
            colony.jobs.drop(colonist)


def _can_craft(colony: "Colony", building: int, batches: int) -> bool:
    kind = colony.buildings.kind(building)
    held = dict(zip(colony.goods.numbers, colony.state["buildings"]["stock"][building].tolist(), strict=True))
    has_inputs = all(held[good] >= amount * batches for good, amount in kind.inputs.items())
    # Harvesters may have filled the room for a good that they bring too.
    made = {good: amount * batches for good, amount in kind.outputs.items() if good not in kind.harvests}
    return has_inputs and all(held[good] + made[good] <= kind.room[good] for good in made)


def _evict_those_without_a_bed(colony: "Colony") -> None:
    table, beds = colony.state["buildings"], np.asarray(colony.world.kinds.beds)
    for house in np.flatnonzero(table["residents"] > beds[table["kind"]]).tolist():
        residents = np.flatnonzero(colony.state["colonists"]["home"] == house)
        for colonist in residents[beds[table["kind"][house]] :].tolist():
            colony.colonists.move_in(colonist, 0)


def _refit_storehouse_routes(colony: "Colony") -> None:
    table, routes = colony.state["buildings"], colony.state["routes"]
    built = table["status"] == BUILT
    doors, stores = table["door"][built], np.asarray(colony.world.kinds.stores)[table["kind"][built]] != 0
    is_being_mended = routes["next_queued"][doors].any(axis=1)
    for door in doors[((routes["nearness"][doors] == AT_STOREHOUSE) != stores) & ~is_being_mended].tolist():
        doubt_routes(colony.world, door)


def _spill_excess(colony: "Colony", building: int) -> None:
    """Put what a building has no room for, or a site no need of, on a pile nearby. Without free ground it stays."""
    table, kinds = colony.state["buildings"], colony.world.kinds
    limits = np.asarray(kinds.room if table["status"][building] == BUILT else kinds.cost)[table["kind"][building]]
    if (table["stock"][building] <= limits - table["incoming"][building]).all():
        return
    colony.jobs.drop_those_at(building)
    excess = np.maximum(table["stock"][building] - limits, 0)
    if excess.any() and (tile := _free_tile_near(colony, int(table["door"][building]))):
        colony.buildings.make_room(1)
        if pile := colony.buildings.add_pile(tile):
            table["stock"][building] -= excess
            table["stock"][pile] = excess


def _free_tile_near(colony: "Colony", door: int) -> int:
    (x, y), around = colony.view.spot(door), range(-_SPILL_TILES, _SPILL_TILES + 1)
    for right, down in sorted(
        ((right, down) for down in around for right in around), key=lambda o: o[0] ** 2 + o[1] ** 2
    ):
        tile = door + down * colony.size + right
        if why_it_does_not_fit(colony, PILE, x + right, y + down) is None and connected(colony.world, door, tile):
            return tile
    return 0
