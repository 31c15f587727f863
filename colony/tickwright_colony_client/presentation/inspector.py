"""Everything about the selected colonist or building, and a line about whatever the pointer rests on."""

from tickwright_colony import PLANT_NAMES, Colony
from tickwright_colony.kernels.constants import DEAD, FATAL_HUNGER, HUNGRY, RIPE, SITE, STUMP
from tickwright_colony.view import BuildingDetails, ColonistDetails
from tickwright_colony.words import counted
from tickwright_colony_client.presentation.build_menu import recipe_rows
from tickwright_colony_client.presentation.content import (
    Button,
    Columns,
    Gap,
    Meter,
    Panel,
    Row,
    Text,
    Tone,
    heading,
    note,
)
from tickwright_colony_client.presentation.player_view import PlayerView
from tickwright_colony_client.presentation.tools import Area, Tile, reach_of

_FOLLOW = "Follow"
_MOST_NAMES = 3


class Inspector:
    def __init__(self, view: PlayerView) -> None:
        self._view = view
        self._colony = view.colony

    def panel(self) -> Panel:
        """Also clears a selection that has died or been demolished."""
        view, colony = self._view, self._colony
        if view.colonist is not None and (colonist := colony.view.colonist(view.colonist)):
            return Panel(tuple(self._colonist_rows(colonist)), self._colonist_buttons(colonist))
        if view.building and (building := colony.view.building(view.building)):
            return Panel(tuple(self._building_rows(building)), _building_buttons(building) if view.plays else ())
        view.select()
        return Panel()

    def press(self, name: str) -> None:
        if name == _FOLLOW:
            self._view.is_following = not self._view.is_following
        else:
            self._view.send_command_of(self.panel().buttons, name)

    def _colonist_rows(self, colonist: ColonistDetails) -> list[Row]:
        hunger = "starving" if colonist.hunger > 0.5 else "hungry" if colonist.hunger > HUNGRY / FATAL_HUNGER else "fed"
        rest = "exhausted" if colonist.tiredness > 0.85 else "tired" if colonist.tiredness > 0.5 else "rested"
        return [
            heading(colonist.name),
            Text(colonist.doing),
            Gap(),
            Meter("Food", round(1 - colonist.hunger, 2), hunger, _tone_of_need(colonist.hunger / 0.6), "food"),
            Meter("Rest", round(1 - colonist.tiredness, 2), rest, _tone_of_need(colonist.tiredness), "bed"),
            Gap("paragraph"),
            _fact("Path", f"{counted(len(colonist.path), 'step')} to go" if colonist.path else "not walking"),
            _fact("Home", "has a bed" if colonist.home else "sleeps on the ground"),
            _fact("Trade", self._colony.works[colonist.trade].label if colonist.trade else "any work"),
            _fact("Load", ", ".join(f"{amount} {good}" for good, amount in colonist.load.items()) or "nothing"),
            _fact("Can carry", str(colonist.strength)),
            _fact("Jobs done", f"{colonist.jobs_done:,}"),
        ]

    def _colonist_buttons(self, colonist: ColonistDetails) -> tuple[Button, ...]:
        view = self._view
        follow = Button(_FOLLOW, _FOLLOW, "Keep the camera on this colonist.", is_selected=view.is_following)
        if not view.plays:
            return (follow,)
        trades = [work.name for work in self._colony.works.entries]
        sent = view.commands.latest(type="assign", colonist=view.colonist)
        following = trades.index(sent.command["work"] if sent else colonist.trade) + 1
        command = {"type": "assign", "colonist": view.colonist, "work": trades[following % len(trades)]}
        return follow, Button("Next trade", "Next trade", "A colonist with a trade takes no other work.", command)

    def _building_rows(self, building: BuildingDetails) -> list[Row]:
        kind = building.kind
        rows: list[Row] = [
            heading(kind.label if building.built else f"{kind.label} site"),
            note(kind.description),
            *recipe_rows(self._colony, kind),
            Gap("paragraph"),
        ]
        if building.why_idle:
            rows.append(Text(building.why_idle, tone="accent", icon="paused" if building.paused else "trouble"))
        elif building.workers:
            rows.append(Text("At work." if building.built else "Being built.", tone="good"))
        for good, (held, room) in building.stock.items():
            icon = self._colony.goods[good].icon
            rows.append(Meter(good.capitalize(), held / max(room, 1), f"{held} / {room}", icon=icon))
        if not building.built:
            rows.append(Meter("Labour", round(building.progress, 2), f"{building.progress:.0%}", "good", "person"))
        elif kind.workers:
            rows += self._names("Workers", building.workers, kind.workers)
        if building.built and kind.beds:
            rows += self._names("Residents", building.residents, kind.beds)
        return rows

    def _names(self, title: str, colonists: list[int], room: int) -> list[Row]:
        names = [self._colony.colonists.name(colonist) for colonist in colonists[:_MOST_NAMES]]
        others = f" and {len(colonists) - len(names)} more" if len(colonists) > len(names) else ""
        return [_fact(title, f"{len(colonists)} / {room}"), note(", ".join(names) + others or " ")]


def outlines_of(colony: Colony, building: int) -> tuple[Area, Area | None]:
    """The tiles that a building stands on, and those that it works on."""
    kind, (x, y) = colony.buildings.kind(building), colony.view.spot(colony.world.buildings.corner[building])
    return Area(x, y, kind.size, kind.size), reach_of(kind, x, y)


def map_tip(colony: Colony, tile: Tile, colonist: int | None) -> list[Text]:
    """One line or none about a tile, or about `colonist` if one is drawn there."""
    tiles, number = colony.world.tiles, tile[1] * colony.size + tile[0]
    if colonist is not None and (details := colony.view.colonist(colonist)):
        text = f"{details.name}: {details.doing.lower()}"
    elif building := tiles.building[number]:
        text = colony.buildings.kind(building).label + " site" * (colony.world.buildings.status[building] == SITE)
    elif plant := tiles.plant[number]:
        growth = tiles.growth[number]
        state = ", dead" if growth == DEAD else ", ripe" if growth == RIPE else f", {max(growth, 0)}% grown"
        text = PLANT_NAMES[plant].capitalize() + state * (plant != STUMP)
    else:
        return []
    return [Text(text, "compact")]


def _building_buttons(building: BuildingDetails) -> tuple[Button, ...]:
    corner, removal = {"x": building.x, "y": building.y}, "demolish" if building.built else "cancel"
    pause = {"type": "pause", **corner, "paused": not building.paused}
    return (
        Button("Pause building", "Resume" if building.paused else "Pause", "Nobody works at a paused building.", pause),
        Button("Remove building", removal.capitalize(), command={"type": removal, **corner}),
    )


def _fact(label: str, value: str) -> Row:
    return Columns(label, (value,), "compact")


def _tone_of_need(need: float) -> Tone:
    return "good" if need < 0.5 else "accent" if need < 0.85 else "warning"
