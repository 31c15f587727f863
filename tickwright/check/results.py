"""What a check finds."""

from collections.abc import Sequence
from dataclasses import dataclass

from tickwright_proto.diff import Difference


@dataclass(frozen=True)
class Fault:
    tick: int
    """The first tick that came out wrong; 0 is the new world."""
    trial: str
    """One of "process", "load", "second_game", "query" and "error"."""
    explanation: str
    differences: Sequence[Difference] = ()

    def __str__(self) -> str:
        where = f", {self.differences[0]}" if self.differences else ""
        return f"At tick {self.tick}{where}. {self.explanation}"


@dataclass(frozen=True)
class CheckResult:
    ticks: int
    """How many were found to agree."""
    commands_accepted: int
    commands_refused: int
    loads: int
    hash: str
    fault: Fault | None
