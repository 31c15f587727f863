"""Where the colony that is shown comes from: a live game, or a save that is being watched."""

import abc
import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Sequence
from types import MappingProxyType
from typing import NamedTuple, Protocol

from tickwright import (
    CatchUpPacer,
    Client,
    Phase,
    ProfilerTickData,
    Simulation,
    StatsEvent,
    TickwrightError,
    ticks_per_second,
)
from tickwright import ProfilerConstants as Key
from tickwright_colony import Colony
from tickwright_colony_client.presentation.order_marks import Logged, OrderMarks

NANOSECONDS_PER_SECOND = 1_000_000_000

_PHASES = {
    Phase.PREPARING: "Compiling the rules. Only the first start has to.",
    Phase.CONNECTING: "Connecting to the server",
    Phase.DOWNLOADING: "Downloading the colony",
    Phase.CATCHING_UP: "Catching up with the game",
    Phase.REPAIRING: "Repairing this copy of the colony",
    Phase.RECONNECTING: "The server is gone. Reconnecting; your orders are kept.",
}


class Progress(NamedTuple):
    """Something that the player has to wait for. `share` is 0 while nobody can tell how far it is."""

    text: str
    share: float = 0.0

    @classmethod
    def compiling(cls, share: float) -> "Progress":
        """Rules that are already compiled load without reporting a share."""
        return cls(_PHASES[Phase.PREPARING] if share else "Loading the rules", share)


def colony_of(simulation: Simulation) -> Colony:
    if not isinstance(simulation, Colony):
        raise TickwrightError(f"The window can show only the colony, not {type(simulation).__name__}.")
    return simulation


class Source(abc.ABC):
    def __init__(self, simulation: Simulation, performance_data_event: StatsEvent) -> None:
        self.colony = colony_of(simulation)
        self.performance_data_event = performance_data_event

    @property
    def has_world(self) -> bool:
        return True

    @property
    @abc.abstractmethod
    def speed(self) -> int:
        """From 1 to 4, or 0 while paused."""

    @property
    @abc.abstractmethod
    def alpha(self) -> float:
        """How much of the next tick has passed, from 0 to 1."""

    @property
    @abc.abstractmethod
    def progress(self) -> Progress | None:
        """What the player is waiting for, if the world is missing or behind."""

    @abc.abstractmethod
    def advance(self, elapsed_seconds: float, budget_seconds: float) -> None:
        """Run this frame's ticks, for about `budget_seconds` at most."""

    @abc.abstractmethod
    async def set_speed(self, speed: int | None) -> str | None:
        """0 pauses and None resumes. Returns the reason if that is refused."""


class Live(Source):
    """`client` must not be self-paced. `about` are lines for the players' panel, such as how to join."""

    def __init__(self, client: Client, about: Sequence[str] = ()) -> None:
        super().__init__(client.simulation, client.performance_data_event)
        self.client = client
        self.about = about

    @property
    def has_world(self) -> bool:
        return self.client.has_world

    @property
    def speed(self) -> int:
        status = self.client.status
        return status.speed if status and not status.paused else 0

    @property
    def alpha(self) -> float:
        return self.client.alpha

    @property
    def progress(self) -> Progress | None:
        text = _PHASES.get(self.client.phase)
        return Progress(text, self.client.progress) if text else None

    def advance(self, elapsed_seconds: float, budget_seconds: float) -> None:
        self.client.advance(budget_seconds)

    async def set_speed(self, speed: int | None) -> str | None:
        reply = await (self.client.control("resume") if speed is None else self.client.control("speed", speed))
        return None if reply.ok else reply.text


class History(Protocol):
    """A save that can be run to any of its ticks."""

    simulation: Simulation
    first_tick: int
    last_tick: int
    target: int

    @property
    def faithful(self) -> bool: ...

    def command_log(self) -> Iterator[Logged]: ...

    def seek(self, tick: int) -> None: ...

    def advance(self, budget_s: float | None = None) -> bool: ...


class Recorded(Source):
    def __init__(self, history: History, play_from_here: Callable[[], Awaitable[None]] | None = None) -> None:
        super().__init__(history.simulation, StatsEvent())
        self.history = history
        self.marks = OrderMarks(history.command_log(), history.first_tick, history.last_tick)
        self.can_be_played = play_from_here is not None
        self.refusal = ""
        """Why the game couldn't go on from the tick that was last tried."""
        self._play_from_here = play_from_here
        self._branching: asyncio.Task[None] | None = None
        self._speed, self._is_paused = 1, False
        self._pacer = CatchUpPacer()
        self._credit_ticks = 0.0
        self._is_seeking = False
        self._sought_from = history.first_tick
        self._frames = 0

    @property
    def speed(self) -> int:
        return 0 if self._is_paused or self.colony.state.tick >= self.history.last_tick else self._speed

    @property
    def alpha(self) -> float:
        return self._credit_ticks

    @property
    def progress(self) -> Progress | None:
        if self._branching:
            return Progress("Saving a new game that goes on from here")
        way = self.history.target - self._sought_from
        return Progress("Seeking", (self.colony.state.tick - self._sought_from) / way) if way > 0 else None

    def play_from_here(self) -> None:
        async def branch(play: Callable[[], Awaitable[None]]) -> None:
            try:
                await play()
            except TickwrightError as error:
                self.refusal, self._branching = str(error), None

        if self._play_from_here and not self._branching:
            self._is_paused, self.refusal = True, ""
            self._branching = asyncio.create_task(branch(self._play_from_here))

    def seek(self, tick: int) -> None:
        self.refusal = ""
        self.history.seek(tick)
        self._is_seeking = True
        self.history.advance(0)
        self._sought_from = self.colony.state.tick

    def advance(self, elapsed_seconds: float, budget_seconds: float) -> None:
        history, first_tick, started_ns = self.history, self.colony.state.tick, time.perf_counter_ns()
        if not self.marks.is_whole:
            self.marks.read_on()
        rate = ticks_per_second(self.colony, self.speed)
        paced_seconds = self._pacer.limit(elapsed_seconds, paused=not rate)
        if not self._is_seeking:
            # Counted from where it is, so that ticks which didn't fit the last frame don't pile up.
            due, self._credit_ticks = divmod(self._credit_ticks + paced_seconds * rate, 1)
            history.seek(first_tick + int(due))
        self._is_seeking &= not history.advance(budget_seconds)
        if not self._is_seeking:
            self._sought_from = history.target
        figures = {
            Key.FRAMES: 1,
            Key.TICKS: max(self.colony.state.tick - first_tick, 0),
            Key.TICK_DURATION: time.perf_counter_ns() - started_ns,
            Key.FRAME_INTERVAL: int(elapsed_seconds * NANOSECONDS_PER_SECOND),
            Key.CATCH_UP_DROPPED: int((elapsed_seconds - paced_seconds) * NANOSECONDS_PER_SECOND),
        }
        # As in any record, a key that nobody filled reads as 0.
        self.performance_data_event.emit(ProfilerTickData(self._frames, MappingProxyType(Counter(figures))))
        self._frames += 1

    async def set_speed(self, speed: int | None) -> str | None:
        self._speed, self._is_paused = speed or self._speed, speed == 0
        if not self._is_paused and self.colony.state.tick >= self.history.last_tick:
            self.seek(self.history.first_tick)
        return None
