"""How each client is doing, and whether its trouble is its machine, its link or silence."""

from typing import Literal, TypeAlias

from msgspec import Struct

from tickwright_proto.messages import Role
from tickwright_server.clients.session import Session

Trouble: TypeAlias = Literal["machine", "link", "silent"]


class ClientHealth(Struct, frozen=True):
    """The fields from `tick_ms` on are what the client says of itself, or None if it hasn't said so lately."""

    name: str
    role: Role
    lag_ticks: int
    rtt_ms: float
    """The transport's round trip, which a busy client lengthens."""
    joining: bool
    player: int
    trouble: Trouble | None = None
    cause: str = ""
    """A clause such as "their machine: 31 ms a tick, mostly in rounds (mod inspections)"; empty without trouble."""
    tick_ms: float | None = None
    slowest_system: str | None = None
    slowest_mod: str | None = None
    draw_ms: float | None = None
    """For each frame."""
    frames_per_second: float | None = None
    backlog: int | None = None
    """In ticks."""
    jitter_ms: float | None = None
    link_ms: float | None = None
    """The round trip without the time that either end took to answer."""


def health_of(session: Session, game_tick: int) -> ClientHealth:
    status = session.status(game_tick)
    return ClientHealth(status.name, status.role, status.lag_ticks, status.rtt_ms, status.joining, status.player)
