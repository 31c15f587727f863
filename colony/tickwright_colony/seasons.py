"""Days and seasons. Tick 0 is dawn on the first day of spring."""

from collections.abc import Callable

from tickwright import SimulationError

DAY_TICKS = 12_000
DUSK_TICK = 8_000
SEASONS = ("spring", "summer", "autumn", "winter")
SEASON_DAYS = 2
YEAR_TICKS = len(SEASONS) * SEASON_DAYS * DAY_TICKS
WINTER_TICK = YEAR_TICKS - SEASON_DAYS * DAY_TICKS
LONGEST_WINTER_TICKS = 6 * DAY_TICKS


class Calendar:
    """The seasons of one colony. A year ends with its winter, and the other three share the rest equally."""

    def __init__(self) -> None:
        self._winter_ticks: Callable[[int], int] | None = None

    def set_winters(self, ticks_in_year: Callable[[int], int]) -> None:
        """`ticks_in_year` gets a year, from 1, and gives the length of its winter. Only one mod can do this."""
        if self._winter_ticks:
            raise SimulationError("Another mod has set the length of the winters already.")
        self._winter_ticks = ticks_in_year

    def winter_ticks(self, tick: int) -> int:
        """The length of the winter in this tick's year."""
        if self._winter_ticks is None:
            return YEAR_TICKS - WINTER_TICK
        return min(max(int(self._winter_ticks(tick // YEAR_TICKS + 1)), 0), LONGEST_WINTER_TICKS)

    def ticks_to_winter(self, tick: int) -> int:
        """From 0 downward in winter."""
        return YEAR_TICKS - self.winter_ticks(tick) - tick % YEAR_TICKS

    def is_winter(self, tick: int) -> bool:
        return self.ticks_to_winter(tick) <= 0 if self._winter_ticks else tick % YEAR_TICKS >= WINTER_TICK

    def season_at(self, tick: int) -> str:
        return SEASONS[min(tick % YEAR_TICKS * 3 // (YEAR_TICKS - self.winter_ticks(tick)), 3)]


def season_at(tick: int) -> str:
    """Without mods, like `is_winter`."""
    return SEASONS[tick % YEAR_TICKS // (SEASON_DAYS * DAY_TICKS)]


def is_winter(tick: int) -> bool:
    return tick % YEAR_TICKS >= WINTER_TICK


def is_night(tick: int) -> bool:
    return tick % DAY_TICKS >= DUSK_TICK
