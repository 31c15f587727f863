"""Which of a player's command numbers aren't in the history, although they weren't refused.

A client that missed its receipt sends a command again, and must hear whether a rewind has taken it back since.
"""

from msgspec.structs import replace

from tickwright_server.saves.journal import PlayerRecord

_KEPT_RANGES = 16


def is_taken_back(record: PlayerRecord, number: int) -> bool:
    return any(first <= number <= last for first, last in record.taken_back)


def without_latest(record: PlayerRecord, count: int) -> PlayerRecord:
    """After a rewind that took back the player's last `count` accepted commands."""
    refused, first = {number for number, _ in record.refusals}, record.last_number + 1
    while count and first > 1:
        first -= 1
        if passed := next((start for start, last in record.taken_back if start <= first <= last), None):
            first = passed
        else:
            count -= first not in refused
    return without(record, first, record.last_number)


def as_in_future(record: PlayerRecord, then: PlayerRecord | None) -> PlayerRecord:
    """After an undo. `then` is the player's record in the future that is back."""
    restored = replace(record, taken_back=then.taken_back if then else ())
    return without(restored, then.last_number + 1 if then else 1, record.last_number)


def without(record: PlayerRecord, first: int, last: int) -> PlayerRecord:
    """Add a range that ends after all the others."""
    if first > last:
        return record
    earlier = [(start, end) for start, end in record.taken_back if end < first - 1]
    first = min([first, *(start for start, _ in record.taken_back[len(earlier) :])])
    return replace(record, taken_back=(*earlier, (first, last))[-_KEPT_RANGES:])
