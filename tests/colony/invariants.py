"""What is true of every sound world."""

from itertools import pairwise

import numpy as np

from tickwright_colony.buildings import door_of, footprint
from tickwright_colony.catalog import PILE
from tickwright_colony.kernels import constants as k
from tickwright_colony.kernels.basics import chunk_of
from tickwright_colony.seasons import DAY_TICKS


def check_world(colony):
    check_goods(colony)
    check_reservations(colony)
    check_map(colony)
    check_footprints(colony)
    check_listing(colony)


def check_goods(colony):
    people, buildings, ledger = (colony.state[name] for name in ("colonists", "buildings", "ledger"))
    carried = np.bincount(people["load_good"], people["load"], len(colony.goods))
    assert (buildings["stock"].sum(axis=0) + carried == ledger["made"] - ledger["used"]).all()
    assert (buildings["outgoing"] <= buildings["stock"]).all()
    assert buildings["stock"].min() >= 0
    assert people["load"].min() >= 0
    kinds, is_site = colony.world.kinds, (buildings["status"] == k.SITE)[:, None]
    room = np.where(is_site, np.asarray(kinds.cost)[buildings["kind"]], np.asarray(kinds.room)[buildings["kind"]])
    limited = buildings["kind"] != colony.kinds.numbers[PILE.name]
    assert (buildings["stock"] + buildings["incoming"] <= room)[limited].all()


def check_reservations(colony):
    """Each belongs to exactly one colonist, who has a job; and every job has a time limit."""
    people, buildings = colony.state["colonists"], colony.state["buildings"]
    for holder, held in (("source", "outgoing"), ("target", "incoming")):
        expected = np.zeros_like(buildings[held])
        np.add.at(expected, (people[holder], people["good"]), people["amount"])
        assert (expected == buildings[held])[1:].all()
    for holder, held, limit in (("post", "busy", "workers"), ("home", "residents", "beds")):
        assert (np.bincount(people[holder], minlength=len(buildings)) == buildings[held])[1:].all()
        most = np.asarray(getattr(colony.world.kinds, limit))[buildings["kind"]]
        assert (buildings[held] <= most)[buildings["status"] == k.BUILT].all()
        assert not buildings[held][buildings["status"] == k.VACANT].any()
    plots = people["plot"][people["plot"] != 0]
    assert sorted(plots) == np.flatnonzero(colony.state["tiles"]["claimed"]).tolist()
    holds_something = (people["source"] | people["target"] | people["post"] | people["plot"]) != 0
    assert (people["job"][holds_something] != k.NO_JOB).all()
    assert people["time_left"].max() <= DAY_TICKS


def check_map(colony):
    people, tiles = colony.state["colonists"], colony.state["tiles"]
    assert tiles["cost"][people["tile"][people["stage"] != k.ABSENT]].all(), "somebody is inside a wall"
    assert len(colony.colonists) == np.count_nonzero(people["stage"])
    assert set(np.unique(tiles["building"]).tolist()) - {0} == set(colony.buildings)
    assert tiles["marked"].sum() == colony.state["chunks"]["marked"].sum() == colony.world.town.marked[0]


def check_footprints(colony):
    """The map's costs and occupants follow from the terrain, the paving and the buildings."""
    tiles, table = colony.state["tiles"], colony.state["buildings"]
    cost = np.where(np.isin(tiles["terrain"], (k.WATER, k.ROCK)), 0, k.GROUND_TICKS)
    paved = tiles["paving"] != 0
    cost[paved] = np.array([kind.step_ticks for kind in colony.kinds.entries])[tiles["paving"][paved]]
    occupant = np.zeros_like(tiles["building"])
    for building in colony.buildings:
        kind, corner, door = colony.buildings.kind(building), table["corner"][building], table["door"][building]
        assert kind.name
        assert door == door_of(colony.size, kind, corner)
        occupant[footprint(colony.size, kind, corner)] = building
        if table["status"][building] == k.BUILT:
            cost[[tile for tile in footprint(colony.size, kind, corner) if tile != door]] = 0
    assert (tiles["building"] == occupant).all()
    assert (tiles["cost"] == cost).all()


def check_listing(colony):
    """The cache that sweeps read has each building under the chunk of its door."""
    listing, doors = colony.world.listing, colony.world.buildings.door
    starts = listing.start.tolist()
    listed = [(chunk, each) for chunk, ends in enumerate(pairwise(starts)) for each in listing.buildings[slice(*ends)]]
    assert sorted(listed) == sorted((chunk_of(colony.world.grid, doors[each]), each) for each in colony.buildings)
