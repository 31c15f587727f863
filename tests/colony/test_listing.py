"""The listing of buildings by chunk, which is mended as they come and go."""

import random

import pytest

from tests.colony.support import copy_of, meadow


def by_chunk(colony):
    listing = colony.world.listing
    return [sorted(listing.buildings[a:b]) for a, b in zip(listing.start[:-1], listing.start[1:], strict=True)]


def test_it_stays_what_a_restore_would_make():
    colony, chance, piles = meadow(), random.Random(1), {}
    colony.buildings.make_room(40)
    tiles = [chance.randrange(4, 60) * 64 + chance.randrange(4, 60) for _ in range(30)]
    for tile in chance.choices(tiles, k=200):
        if tile in piles:
            colony.buildings.remove([piles.pop(tile)])
        else:
            piles[tile] = colony.buildings.add_pile(tile)
    assert piles
    assert by_chunk(colony) == by_chunk(copy_of(colony))


@pytest.mark.parametrize(("column", "value"), [("door", 60 * 64 + 60), ("next_in_chunk", 1)])
def test_a_corrupted_replica_gets_as_far_as_its_hash_check(column, value):
    colony = meadow(("house", 4, 4))
    sound = copy_of(colony)
    colony.state["buildings"][column][1] = value
    for each in (colony, sound):
        each.buildings.make_room(100)
        each.buildings.add_pile(30 * 64 + 30)
        each.buildings.remove([1])
    assert colony.hash() != sound.hash()
