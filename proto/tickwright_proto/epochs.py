"""An epoch is random text. In a world that has been rewound, it ends in a slash and the count of rewinds and undos."""

TAKEN_BACK = "A rewind took this command back."
GIVEN_BEFORE_REWIND = "The game was rewound before this command could apply."


def make_epoch(token: str, rewinds: int) -> str:
    return f"{token}/{rewinds}" if rewinds else token


def was_rewound(earlier_epoch: str, epoch: str) -> bool:
    """Whether the world of the earlier epoch belongs to a future that has been abandoned."""
    return earlier_epoch.partition("/")[2] != epoch.partition("/")[2]


def rewinds_in(epoch: str) -> int:
    """A client may send any text as its epoch; what isn't a count is 0."""
    count = epoch.partition("/")[2]
    return int(count) if count.isdecimal() and len(count) < 20 else 0
