"""The colony as a simulation: what it is made of, the order of a tick, and what mods can add."""

import dataclasses
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickwright import Chooser, Command, Roster, Simulation, SimulationError, Snapshot
from tickwright_colony import founding, hauling, keys, needs, towns, work
from tickwright_colony.alerts import Alert
from tickwright_colony.blocks import Blocks
from tickwright_colony.buildings import Buildings
from tickwright_colony.catalog import BUILDING_KINDS, PILE, STOREHOUSE_ROOM, BuildingKind, Good
from tickwright_colony.colonists import ARRIVAL_TICKS, MOST_ARRIVALS, Colonists
from tickwright_colony.enclosures import RETRY_TICKS, Enclosures
from tickwright_colony.goods import Goods
from tickwright_colony.jobs import JobKind, Jobs
from tickwright_colony.kernels import nearby, walkers
from tickwright_colony.kernels.basics import scramble
from tickwright_colony.kernels.world import World
from tickwright_colony.mod_panels import Button, ButtonSource, ModPanel, Rows
from tickwright_colony.needs import Decision
from tickwright_colony.orders import Orders
from tickwright_colony.picture import draw_picture
from tickwright_colony.random_orders import random_order
from tickwright_colony.registry import MOST_ENTRIES, Registry
from tickwright_colony.searches import Searches
from tickwright_colony.seasons import Calendar
from tickwright_colony.settings import MOST_COLONISTS, ColonySettings
from tickwright_colony.switches import Switches
from tickwright_colony.tables import bind_world, catalog_columns, declare_tables
from tickwright_colony.upgrades import CORE, Upgrades
from tickwright_colony.view import View
from tickwright_colony.work import NORMAL, PRIORITIES, Work

CENSUS_TICKS = 40
_SMALLEST_GOAL = 100
_SPARE_BUILDINGS = 16


class Colony(Simulation):
    """Players share one colony. Read it through `view`; the rules and mods work on `world`."""

    name = "colony"
    settings_type = ColonySettings
    settings: ColonySettings
    world: World
    """Every column. It is replaced when a table grows, so don't keep it from one tick to the next."""

    def __init__(self, settings: ColonySettings | None = None) -> None:
        super().__init__(settings)
        declare_tables(self.state)
        columns = {"kind": "uint32", "job": "uint32", "work": "uint32", "priority": "int8"}
        self._catalog = self.state.add_table("catalog", MOST_ENTRIES, columns)
        self._catalog_columns: dict[str, Any] = {}
        self.size = 0
        """Tiles along each side of the map."""
        self.work_order: list[list[str]] = []
        """The work that is switched on, grouped from the highest priority down."""
        self.work_turns: list[list[list[str]]] = []
        """Each of those groups, starting from each of its members."""

        self.calendar = Calendar()
        self.goods = Goods(self)
        self.mod_panels: dict[str, ModPanel] = {}
        """By mod."""
        self.alert_sources: list[tuple[str, Callable[[], Iterable[Alert]]]] = []
        self.kinds = Registry("kinds of building", BuildingKind(name="", label=""))
        self.kind_owners: dict[str, str] = {}
        """The mod that added each kind of building."""
        self.job_kinds = Registry("kinds of job", JobKind("", "Thinking", is_work=False))
        self.works = Registry("work givers", Work("", "", work.OFF))
        self.think_nodes: Roster[Decision] = self.add_roster("think nodes")
        self.work_givers: Roster[Decision] = self.add_roster("work givers")
        self.buildings = Buildings(self)
        self.colonists = Colonists(self)
        self.jobs = Jobs(self)
        self.searches = Searches(self)
        self.blocks = Blocks(self)
        self.view = View(self)
        self.switches = Switches(self)
        self.enclosures = Enclosures(self)
        self.upgrades = Upgrades(self)
        self.orders = Orders(self)

        for name, node in needs.THINK_NODES.items():
            self.think_nodes.add(name, node)
        for entry, giver in work.WORK_GIVERS:
            self.add_work_giver(giver=giver, **vars(entry))
        for job in (*needs.JOB_KINDS, *hauling.JOB_KINDS, *work.JOB_KINDS):
            self.add_job(job)
        for kind in (PILE, *BUILDING_KINDS):
            self.add_building(kind)

        self.systems.add("colonists", self.tick_colonists)
        self.systems.add("jobs", self.jobs.settle)
        self.systems.add("think", self.think)
        self.systems.add("paths", self.searches.route_walkers)
        self.systems.add("block.queuedTicks", self.blocks.run_queued_ticks)
        self.systems.add("block.randomTicks", self.blocks.run_random_ticks)
        self.systems.add("town", self.tick_town)

    # What the core and mods call while they set up.

    def add_good(self, good: Good) -> None:
        """Storehouses get room for it. Add it before the buildings that name it."""
        if not isinstance(good, Good):
            raise SimulationError(f"add_good takes a Good, such as Good(name={good!r}).")
        self.goods.add(good, self._adding_mod())
        storehouse = self.kinds["storehouse"]
        room = {**storehouse.room, good.name: STOREHOUSE_ROOM}
        self.kinds.entries[self.kinds.numbers[storehouse.name]] = dataclasses.replace(storehouse, room=room)
        self._catalog_columns = {}

    def add_building(self, kind: BuildingKind) -> None:
        """If it names a `work` that has no giver yet, it gets one that staffs it."""
        if unknown := [good for good in (*kind.cost, *kind.room) if good not in self.goods]:
            known = ", ".join(self.goods.numbers)
            raise SimulationError(
                f"The building {kind.name!r} names {unknown[0]!r}, but the goods are {known}. "
                "Add the good first, or name its mod in NEEDS_MODS."
            )
        self.kinds.add(kind.name, kind)
        self.kind_owners[kind.name] = self._adding_mod()
        self._catalog_columns = {}
        if kind.work and kind.work not in self.works:
            self.add_work_giver(kind.work, lambda colony, colonist: work.work_at(colony, colonist, kind.work))

    def add_job(self, job: JobKind) -> None:
        self.job_kinds.add(job.name, job)

    def add_work_giver(
        self, name: str, giver: Decision, *, label: str = "", priority: int = NORMAL, description: str = ""
    ) -> None:
        if priority not in PRIORITIES:
            raise SimulationError(f"The priority of {name!r} must be from {PRIORITIES[0]} to {PRIORITIES[-1]}.")
        self.works.add(name, Work(name, label or name.capitalize(), priority, description))
        self.work_givers.add(name, giver)

    def add_button(self, name: str, button: ButtonSource) -> None:
        """A `Button` on the mod's card, or a function that gives it as it is now, or None to hide it."""
        buttons = self._mod_panel().buttons
        if name in buttons:
            raise SimulationError(f"The mod's buttons already include {name!r}.")
        if not (isinstance(button, Button) or callable(button)):
            raise SimulationError(f"The button {name!r} must be a Button, or a function that returns one.")
        buttons[name] = button

    def add_rows(self, rows: Rows, *, title: str = "") -> None:
        """A function that gives each `Line` and `Progress` of the mod's card. `title` names the card."""
        panel = self._mod_panel()
        panel.rows.append(rows)
        panel.title = title or panel.title

    def add_alerts(self, alerts: Callable[[], Iterable[Alert]]) -> None:
        self.alert_sources.append((self._adding_mod(), alerts))

    def _mod_panel(self) -> ModPanel:
        mod = self._adding_mod()
        return self.mod_panels.setdefault(mod, ModPanel(mod.replace("_", " ").capitalize()))

    def _adding_mod(self) -> str:
        return self.name_of_installing_mod() or CORE

    # A tick.

    def make_room(self) -> None:
        world = self.world
        population = world.town.population[0]
        # Most ticks need nothing, and finding that out here is quicker than three calls.
        if world.town.buildings[0] + _SPARE_BUILDINGS >= len(world.buildings.status):
            self.buildings.make_room(_SPARE_BUILDINGS)
        if population + MOST_ARRIVALS > len(world.colonists.stage):
            self.colonists.make_room(MOST_ARRIVALS)
        if world.queued.keys[0] + population >= len(world.queued.keys):
            self.blocks.make_room(population)

    def tick_colonists(self) -> None:
        tick = self.state.tick
        awake, idle = walkers.tick_colonists(self.world, 1 if tick % 2 and self.calendar.is_winter(tick) else 0)
        self.probe.count(keys.AWAKE_TICKS, awake)
        self.probe.count(keys.IDLE_TICKS, idle)

    def think(self) -> None:
        needs.think(self)

    def tick_town(self) -> None:
        tick = self.state.tick
        if tick % CENSUS_TICKS == 1:
            nearby.take_census(self.world)
        if tick % RETRY_TICKS == 0 and self.switches.no_shutting_in.is_on:
            self.enclosures.retry_waiting_site(tick // RETRY_TICKS)
        if tick % ARRIVAL_TICKS == ARRIVAL_TICKS // 2:
            self.colonists.welcome_newcomers()
        self.probe.gauge(keys.POPULATION, self.world.town.population[0])
        self.goods.report()

    def set_priority(self, name: str, priority: int) -> None:
        self._catalog["priority"][self.works.numbers[name]] = priority
        self._order_work()

    # A world's life.

    def generate(self) -> None:
        self.upgrades.write_catalog()
        self._order_work()
        self.world.town.random[0] = scramble(self.settings.seed)
        self.found()
        usual_goal = min(max(_SMALLEST_GOAL, 2 * len(self.colonists)), MOST_COLONISTS)
        self.world.town.goal[0] = self.settings.population_goal or usual_goal

    def found(self) -> None:
        """Lay out the map of a new world, and put people on it."""
        if self.settings.scenario == "full-flags":
            towns.found_full_flags(self)
        elif self.settings.colonists:
            towns.found_town(self)
        else:
            founding.found_party(self)

    def bind(self) -> None:
        if unlisted := [name for name in self.work_givers if name not in self.works]:
            raise SimulationError(f"The work giver {unlisted[0]!r} has no priority: add it with add_work_giver.")
        if not self._catalog_columns:
            self._catalog_columns = catalog_columns(self.kinds.entries, self.works.numbers, self.goods.entries)
        self.size = math.isqrt(len(self.state["tiles"]))
        self.world = bind_world(self.state, self.settings, self._catalog_columns, getattr(self, "world", None))
        self.world.routing.has_other_writers[0] = bool(self.mods) or type(self) is not Colony
        self._order_work()

    def rules_changed(self, old: Snapshot) -> None:
        self.upgrades.begin(old)
        # So that the hooks after this have `world`. Hooks on `bind` expect mended tables, so they don't run yet.
        Colony.bind(self)
        self.upgrades.clear_up_goods()

    @contextmanager
    def around_rules_change(self, old: Snapshot) -> Iterator[None]:
        """A changed kind is refused only at the end, after the mods' hooks have had their chance to mend it."""
        try:
            yield
            if self.upgrades.is_under_way:
                self.upgrades.finish(old)
                self._order_work()
        finally:
            self.upgrades.end()

    # What the engine asks.

    def lost_with_mods(self) -> Sequence[str]:
        return self.upgrades.losses

    def entity_count(self) -> int:
        return self.world.town.population[0] + self.world.town.buildings[0]

    def speed_factor(self) -> int:
        return 2 if 0 < len(self.colonists) == self.world.town.asleep[0] else 1

    def overload_command(self, overloaded: bool) -> Command | None:
        return {"type": "overload", "on": overloaded} if self.settings.overload_smoothing else None

    def random_command(self, chooser: Chooser) -> Command | None:
        return random_order(self, chooser)

    def picture(self) -> NDArray[np.uint8]:
        return draw_picture(self)

    def stats_lines(self, totals: Mapping[str, int]) -> Sequence[str]:
        lines = [keys.yielder_line(totals, self.settings.yielder_search_verify)]
        return [*lines, keys.diagnostics_line(totals)] if self.settings.diagnostics else lines

    def profile_entries(self) -> Mapping[str, Mapping[str, Callable[..., Any]]]:
        return {"colonist tick": _COLONIST_TICK, "path searches": _PATH_SEARCHES, "block ticks": _BLOCK_TICKS}

    def _order_work(self) -> None:
        priorities = self.view.priorities()
        groups = ([entry.name for entry in self.works if priorities[entry] == level] for level in PRIORITIES[:0:-1])
        self.work_order = [group for group in groups if group]
        self.work_turns = [[group[at:] + group[:at] for at in range(len(group))] for group in self.work_order]


_COLONIST_TICK: Mapping[str, Callable[..., Any]] = {
    "needs and steps": Colony.tick_colonists,
    "finishing jobs": Jobs.settle,
    "choosing jobs": needs.choose_job,
}
_PATH_SEARCHES: Mapping[str, Callable[..., Any]] = {
    "short paths": Searches.route_newly_started,
    "long paths": Searches.continue_long_search,
    "route map": Searches.mend_route_map,
    "nearest building": Searches.building,
    "nearest work": Searches.work,
    "harvest": Searches.harvest,
    "plot": Searches.plot,
    "marked tree": Searches.marked_tree,
}
_BLOCK_TICKS: Mapping[str, Callable[..., Any]] = {
    "queued ticks": Blocks.run_queued_ticks,
    "random ticks": Blocks.run_random_ticks,
}
