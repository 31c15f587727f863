"""Keeps `world.listing`, which follows from the chunks' lists of buildings, and so is a cache and not state.

The bounds here matter only in a corrupted replica, which must reach its hash check to be repaired.
"""

from tickwright.kernels import kernel
from tickwright_colony.kernels.world import Buildings, Chunks, Listing


@kernel
def list_buildings(chunks: Chunks, buildings: Buildings, listing: Listing) -> None:
    count = 0
    for chunk in range(len(chunks.first_building)):
        building = chunks.first_building[chunk]
        while 0 < building < len(buildings.status) and count < len(listing.buildings):
            listing.buildings[count] = building
            count += 1
            building = buildings.next_in_chunk[building]
        listing.start[chunk + 1] = count


@kernel
def add_to_listing(listing: Listing, chunk: int, building: int) -> None:
    """Each later chunk gives its first place to the chunk before it, and takes one at its end."""
    if listing.start[len(listing.start) - 1] == len(listing.buildings):
        return
    for later in range(len(listing.start) - 2, chunk, -1):
        listing.buildings[listing.start[later + 1]] = listing.buildings[listing.start[later]]
        listing.start[later + 1] += 1
    listing.buildings[listing.start[chunk + 1]] = building
    listing.start[chunk + 1] += 1


@kernel
def remove_from_listing(listing: Listing, chunk: int, building: int) -> None:
    """The gap is filled by its chunk's last building, and so moves on from chunk to chunk."""
    gap, end = listing.start[chunk], listing.start[chunk + 1]
    while gap < end and listing.buildings[gap] != building:
        gap += 1
    if gap == end:
        return
    for later in range(chunk + 1, len(listing.start)):
        listing.start[later] -= 1
        listing.buildings[gap] = listing.buildings[listing.start[later]]
        gap = listing.start[later]
