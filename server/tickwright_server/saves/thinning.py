"""Chooses the snapshot that a save deletes next. docs/saves.md states this policy for hosts."""

from collections.abc import Sequence

from tickwright_server.saves.format import StoredSnapshot

RECENT_SNAPSHOTS = 3
MIN_SNAPSHOTS = 2
"""One to resume from, and one in case that is damaged."""
DENSE_GAP_TICKS = 12_000
"""The most that a rewind into the last half hour should have to run again: about a second of the colony."""
_DENSE_SECONDS = 30 * 60
_DENSE_SNAPSHOTS = 400
_DENSE_SHARE_OF_SAVE = 1 / 8
_AGE_PER_GAP = 4


def next_to_drop(snapshots: Sequence[StoredSnapshot], used_bytes: int, max_bytes: int) -> StoredSnapshot | None:
    """`snapshots` come oldest first. Without the oldest, the journal up to the next is of no use either."""
    now, first_dense = snapshots[-1].tick, _first_dense(snapshots, max_bytes)
    for index in range(1, len(snapshots) - RECENT_SNAPSHOTS):
        before, candidate, after = snapshots[index - 1 : index + 2]
        gap_ticks = after.tick - before.tick
        is_needed = candidate.origin or (index >= first_dense and gap_ticks > DENSE_GAP_TICKS)
        if not is_needed and gap_ticks * _AGE_PER_GAP <= now - after.tick:
            return candidate
    # The next snapshot is written before anything is dropped for it, so its room is kept free.
    if len(snapshots) > MIN_SNAPSHOTS and used_bytes + snapshots[-1].size_bytes > max_bytes:
        return snapshots[0]
    return None


def _first_dense(snapshots: Sequence[StoredSnapshot], max_bytes: int) -> int:
    """The index from which snapshots stay close together, as far as their share of the save allows."""
    room_bytes, since_unix = max_bytes * _DENSE_SHARE_OF_SAVE, snapshots[-1].written_unix - _DENSE_SECONDS
    for count, stored in enumerate(reversed(snapshots)):
        room_bytes -= stored.size_bytes
        if room_bytes < 0 or stored.written_unix < since_unix or count == _DENSE_SNAPSHOTS:
            return len(snapshots) - count
    return 0
