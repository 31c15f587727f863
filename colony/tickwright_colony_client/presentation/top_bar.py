"""Stocks, people, the calendar and the speed."""

from msgspec import Struct

from tickwright_colony import Colony, Good, seasons
from tickwright_colony.colonists import FOOD_DAYS_FOR_NEWCOMERS
from tickwright_colony.words import listed
from tickwright_colony_client.presentation.content import Button, Text, Tone, heading
from tickwright_colony_client.presentation.player_view import PlayerView

_SHARE_OF_A_DAY = seasons.DAY_TICKS / seasons.YEAR_TICKS
# Not `ticks_per_second`, which is higher while everyone sleeps.
_DAYTIME_TICK_RATES = {1: 60, 2: 180, 3: 360, 4: 900}
_SPEEDS = {
    "Pause": "Pause or resume (Space)",
    **{
        f"Speed {speed}": f"Speed {speed}: a day takes {seasons.DAY_TICKS / rate:.0f} s (press {speed})"
        for speed, rate in _DAYTIME_TICK_RATES.items()
    },
}
"""The name and tip of each button, from speed 0."""


class Counter(Struct, frozen=True):
    icon: str
    text: str
    tone: Tone
    tip: tuple[Text, ...]


class Calendar(Struct, frozen=True):
    icon: str
    season: str
    day: str
    tip: tuple[Text, ...]
    season_share: float
    """Of the year, for each of the three seasons before winter."""


def people_counters(view: PlayerView) -> list[Counter]:
    summary = view.summary
    free_beds, days = summary.beds - summary.population, summary.food_days
    foods = listed([good.name for good in view.colony.goods if good.nourishment])
    goal = f"The goal of {summary.goal:,} has been reached." if summary.won else f"Reach {summary.goal:,} to win."
    growth = (
        f"{goal} Newcomers arrive by day, outside winter, if there is a free bed and "
        f"food for {FOOD_DAYS_FOR_NEWCOMERS} days. Renown from markets draws more; you have {summary.renown}."
    )
    return [
        Counter(
            "person",
            f"{summary.population:,}" if summary.won else f"{summary.population:,} / {summary.goal:,}",
            "good" if summary.won else "plain",
            _tip("Colonists", growth),
        ),
        Counter(
            "bed",
            _short(summary.beds),
            "plain" if free_beds > 0 else "warning" if free_beds else "accent",
            _tip("Beds", f"{free_beds:,} free." if free_beds >= 0 else f"{-free_beds:,} too few. Build houses."),
        ),
        Counter(
            "food",
            f"{days:.1f} days",
            "plain" if days >= FOOD_DAYS_FOR_NEWCOMERS else "warning",
            _tip("Food", f"How long the {foods} would last if no more came in."),
        ),
    ]


def stock_counters(view: PlayerView) -> list[Counter]:
    return [
        Counter(good.icon, _short(count), "plain" if count else "muted", _tip_of_good(view.colony, good))
        for good, count in zip(view.colony.goods, view.summary.stocks.values(), strict=True)
    ]


def calendar_of(view: PlayerView) -> Calendar:
    summary = view.summary
    winter = f"Winter comes in {summary.days_to_winter:.1f} days." if summary.days_to_winter else "It is winter."
    tip = _tip(
        f"Year {summary.year}", f"{winter} It lasts {round(summary.winter_days, 1):g} days, and nothing grows in it."
    )
    icon, share = "moon" if summary.is_night else "sun", (1 - summary.winter_days * _SHARE_OF_A_DAY) / 3
    return Calendar(icon, summary.season.capitalize(), f"day {summary.day}", tip, share)


def share_of_year(colony: Colony) -> float:
    return colony.state.tick % seasons.YEAR_TICKS / seasons.YEAR_TICKS


def speed_buttons(view: PlayerView) -> list[Button]:
    return [
        Button(name, name, tip, is_selected=speed == view.source.speed, icon=f"speed {speed}")
        for speed, (name, tip) in enumerate(_SPEEDS.items())
    ]


def press_speed(view: PlayerView, name: str) -> None:
    if speed := list(_SPEEDS).index(name):
        view.set_speed(speed)
    else:
        view.toggle_pause()


def _tip(title: str, explanation: str) -> tuple[Text, ...]:
    return heading(title), Text(explanation)


def _tip_of_good(colony: Colony, good: Good) -> tuple[Text, ...]:
    makers = [kind.label for kind in colony.kinds if good.name in kind.outputs or good.name in kind.harvests]
    origin = f"Comes from: {', '.join(makers)}." if makers else "No building makes it."
    return _tip(good.name.capitalize(), f"{good.description} {origin}".strip())


def _short(count: int) -> str:
    return f"{count / 1000:.0f}k" if count >= 10_000 else str(count)
