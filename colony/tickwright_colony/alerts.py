"""What players should know about just now."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tickwright_colony.catalog import PILE
from tickwright_colony.colonists import FOOD_DAYS_FOR_NEWCOMERS
from tickwright_colony.kernels.constants import BUILT, FATAL_HUNGER, NO_ROOM, SITE
from tickwright_colony.reach import Survey
from tickwright_colony.seasons import SEASON_DAYS
from tickwright_colony.words import counted, noun_of

if TYPE_CHECKING:
    from tickwright_colony.colony import Colony
    from tickwright_colony.view import Summary

_STARVING = FATAL_HUNGER * 3 // 5
_LOW_FOOD_DAYS = 2.5
_FOOD_DAYS_PER_WINTER_DAY = 1.5
_FOOD_DAYS_UNTIL_HARVEST = 1


@dataclass(frozen=True)
class Alert:
    text: str
    spot: tuple[int, int] | None = None
    """A tile to look at, as x and y."""
    urgent: bool = False
    colonist: int | None = None
    """Who stands on that tile, if the alert is about people."""


def find_alerts(colony: "Colony") -> list[Alert]:
    """The urgent ones first."""
    summary = colony.view.summary()
    if summary.lost:
        return []
    alerts = [*_about_reach(colony), *_about_people(colony, summary), *_from_mods(colony), *_about_buildings(colony)]
    return sorted(alerts, key=lambda alert: not alert.urgent)


def _from_mods(colony: "Colony") -> list[Alert]:
    alerts: list[Alert] = []
    for mod, source in colony.alert_sources:
        try:
            alerts += [_checked(colony, alert) for alert in source()]
        except Exception as error:
            # It would close every player's window, though the game itself is unharmed.
            alerts.append(Alert(f"The alerts of the mod {mod!r} raised {error!r}"))
    return alerts


def _checked(colony: "Colony", alert: Alert) -> Alert:
    """A mod's alert in the plain types that the window and the page rely on. Its spot may be a tile's number."""
    if not isinstance(alert, Alert):
        raise TypeError(f"{alert!r} is no Alert")
    spot = colonist = None
    if alert.spot is not None:
        x, y = colony.view.spot(alert.spot) if isinstance(alert.spot, int | np.integer) else alert.spot
        spot = int(x), int(y)
    if alert.colonist is not None:
        colonist = int(alert.colonist)
    return Alert(str(alert.text), spot, bool(alert.urgent), colonist)


def _about_reach(colony: "Colony") -> list[Alert]:
    alerts, survey, table = [], Survey(colony.world), colony.state["buildings"]
    if len(cut_off := survey.cut_off_from_food()):
        alerts.append(_about_colonists(colony, cut_off, "cut off from food"))
    unreachable = survey.unreachable_buildings()
    is_site = table["status"][unreachable] == SITE
    is_pile = table["kind"][unreachable] == colony.kinds.numbers[PILE.name]
    for which, one, several in (
        (~is_site & ~is_pile, "building", "buildings"),
        (is_pile, "pile of goods", "piles of goods"),
        (is_site, "site", "sites"),
    ):
        if len(doors := table["door"][unreachable[which]]):
            alerts.append(Alert(f"Nobody can reach {counted(len(doors), one, several)}", colony.view.spot(doors[0])))
    return alerts


def _about_colonists(colony: "Colony", colonists: NDArray[np.intp], trouble: str) -> Alert:
    first = int(colonists[0])
    text = f"{counted(len(colonists), 'colonist is', 'colonists are')} {trouble}"
    return Alert(text, colony.view.spot(colony.world.colonists.tile[first]), urgent=True, colonist=first)


def _about_people(colony: "Colony", summary: "Summary") -> list[Alert]:
    alerts, people = [], colony.state["colonists"]
    if len(starving := np.flatnonzero(people["hunger"] >= _STARVING)):
        alerts.append(_about_colonists(colony, starving, "starving"))
    if summary.food_days < _LOW_FOOD_DAYS:
        days = round(summary.food_days)
        text = f"Food for {counted(days, 'day', 'days')}" if days else "The food is running out"
        alerts.append(Alert(text, urgent=days <= 1))
    elif summary.food_days < FOOD_DAYS_FOR_NEWCOMERS and summary.beds > summary.population:
        alerts.append(Alert(f"Newcomers wait until there is food for {FOOD_DAYS_FOR_NEWCOMERS} days"))
    winter_food_days = math.ceil(summary.winter_days * _FOOD_DAYS_PER_WINTER_DAY + _FOOD_DAYS_UNTIL_HARVEST)
    if 0 < summary.days_to_winter <= SEASON_DAYS and summary.food_days < winter_food_days:
        days_held = int(summary.food_days * 10) / 10
        text = f"Winter is near: store food for {winter_food_days} days, and you have {days_held:.1f}"
        alerts.append(Alert(text, urgent=True))
    if summary.beds < summary.population:
        alerts.append(Alert(f"{counted(summary.population - summary.beds, 'colonist has', 'colonists have')} no bed"))
    return alerts


def _about_buildings(colony: "Colony") -> list[Alert]:
    alerts, table, world = [], colony.state["buildings"], colony.world
    built = table["status"] == BUILT
    full = built & (table["outcome"] == NO_ROOM)
    for kind in np.unique(table["kind"][full]).tolist():
        doors, label = table["door"][full & (table["kind"] == kind)], noun_of(colony.kinds.entries[kind].label)
        text = f"{counted(len(doors), label)} {'is' if len(doors) == 1 else 'are'} full"
        alerts.append(Alert(text, colony.view.spot(doors[0])))
    if not np.asarray(world.kinds.stores)[table["kind"][built]].any():
        alerts.append(Alert("There is no storehouse"))
    elif no_room := [name for name, good in colony.goods.numbers.items() if not world.ledger.room[good]]:
        alerts.append(Alert(f"Storehouses have no room for {', '.join(no_room)}"))
    sites = np.flatnonzero(table["status"] == SITE)
    lacking = np.asarray(world.kinds.cost)[table["kind"][sites]] > (table["stock"] + table["incoming"])[sites]
    for name, good in colony.goods.numbers.items():
        if not world.ledger.on_offer[good] and len(waiting := sites[lacking[:, good]]):
            text = f"{counted(len(waiting), 'site waits', 'sites wait')} for {name}"
            alerts.append(Alert(text, colony.view.spot(table["door"][waiting[0]])))
    return alerts
