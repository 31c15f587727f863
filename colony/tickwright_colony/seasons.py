"""Days and seasons. Tick 0 is dawn on the first day of spring."""

DAY_TICKS = 12_000
DUSK_TICK = 8_000
SEASONS = ("spring", "summer", "autumn", "winter")
SEASON_DAYS = 2
YEAR_TICKS = len(SEASONS) * SEASON_DAYS * DAY_TICKS
WINTER_TICK = YEAR_TICKS - SEASON_DAYS * DAY_TICKS


def season_at(tick: int) -> str:
    return SEASONS[tick % YEAR_TICKS // (SEASON_DAYS * DAY_TICKS)]


def is_winter(tick: int) -> bool:
    return tick % YEAR_TICKS >= WINTER_TICK


def is_night(tick: int) -> bool:
    return tick % DAY_TICKS >= DUSK_TICK
