"""The searches that decisions use, with their counts and diagnostics."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from tickwright_colony import keys
from tickwright_colony.kernels import astar, harvest, nearby, on_foot, route_map, walkers
from tickwright_colony.kernels.constants import NOBODY, OUT_OF_RANGE, QUEUED, ROUTING, SEARCHING

if TYPE_CHECKING:
    from tickwright_colony.colony import Colony

Answer = TypeVar("Answer")

QUICK_NODES_PER_TICK = 8000
LONG_NODES_PER_TICK = 3000
ROUTE_TILES_PER_TICK = 1500
VERIFICATIONS_PER_TICK = 16
_POPULATION_PER_LONG_NODE = 2


class Searches:
    def __init__(self, colony: "Colony") -> None:
        self._colony = colony
        self._verifications_left = VERIFICATIONS_PER_TICK

    def reach_of(self, colonist: int) -> int:
        return nearby.reach_of(self._colony.world, colonist, self._colony.state.tick)

    def building(self, tile: int, want: int, detail: int = 0, reach: int = nearby.NEAR) -> int:
        """The nearest reachable building that has what is wanted, or 0. See `kernels.nearby` for the arguments."""
        colony = self._colony
        if not colony.settings.diagnostics:
            return on_foot.nearest_building(colony.world, tile, want, detail, reach)[0]
        building, seen = self._run(keys.BUILDING_SEARCH, on_foot.nearest_building, tile, want, detail, reach)
        self._report(keys.BUILDING_SEARCH, seen, reused=building != 0 and seen == 0, exhausted=not building)
        return building

    def work(self, colonist: int, want: int, detail: int) -> int:
        """The nearest building within a colonist's reach that has WORK, BUILDING_WORK or HAULING, or 0."""
        colony = self._colony
        if colony.settings.diagnostics:
            return self.building(colony.world.colonists.tile[colonist], want, detail, self.reach_of(colonist))
        return on_foot.nearest_work(colony.world, colonist, colony.state.tick, want, detail)

    def harvest(self, building: int, strength: int) -> tuple[int, int, int]:
        """How the search ended, the plant to harvest and the load to carry."""
        colony, probe = self._colony, self._colony.probe
        if colony.settings.diagnostics:
            with probe.timed(keys.HARVEST_SEARCH.name):
                outcome, tile, load, lookups, plants, nodes = harvest.find_harvest(colony.world, building, strength)
            self._report(keys.HARVEST_SEARCH, nodes, exhausted=outcome == OUT_OF_RANGE)
        else:
            outcome, tile, load, lookups, plants, _ = harvest.find_harvest(colony.world, building, strength)
        probe.count(keys.YIELDER_SEARCHES)
        probe.count(keys.YIELDER_OUTCOMES[outcome])
        probe.count(keys.YIELDER_LOOKUPS, lookups)
        probe.count(keys.YIELDER_SAVED, plants - lookups)
        if colony.settings.yielder_search_verify and self._verifications_left:
            self._verifications_left -= 1
            expected = harvest.find_harvest_exhaustively(colony.world, building, strength)
            probe.count(keys.YIELDER_VERIFIED)
            probe.count(keys.YIELDER_MISMATCHES, expected != (outcome, tile, load))
        return outcome, tile, load

    def plot(self, building: int, plant: int) -> int:
        """The nearest tile of a building's area on which to sow, or 0."""
        tile, nodes = self._run(keys.PLOT_SEARCH, harvest.find_plot, building, plant)
        self._report(keys.PLOT_SEARCH, nodes, exhausted=not tile)
        return tile

    def marked_tree(self, tile: int, reach: int) -> int:
        """The nearest tree that players want felled, or 0."""
        tree, nodes = self._run(keys.FELLING_SEARCH, on_foot.nearest_marked_tree, tile, reach)
        self._report(keys.FELLING_SEARCH, nodes, exhausted=not tree)
        return tree

    def route_walkers(self) -> None:
        """Mend the route map and find paths, each within its budget. Whatever is left goes on in the next tick."""
        colony = self._colony
        self._verifications_left = VERIFICATIONS_PER_TICK
        if colony.settings.diagnostics:
            with colony.probe.timed(keys.ROUTING.name):
                self._route_walkers()
        else:
            self._route_walkers()

    def route_newly_started(self) -> None:
        colony, budget = self._colony, QUICK_NODES_PER_TICK
        if not colony.settings.diagnostics:
            walkers.route_newly_started(colony.world, budget, False)
            return
        while budget > 0 and walkers.next_in_stages(colony.world, ROUTING, ROUTING, NOBODY) != NOBODY:
            budget, outcome, nodes = self._run(keys.PATH_SEARCH, walkers.route_newly_started, budget, True)
            self._report_path(outcome, nodes)

    def continue_long_search(self) -> None:
        world = self._colony.world
        if not walkers.has_long_search(world):
            return
        town, debt = world.town, world.path_totals.debt
        budget = LONG_NODES_PER_TICK
        if world.routing.has_graph[0]:
            budget = max(budget, town.population[0] // _POPULATION_PER_LONG_NODE) - debt[0]
        while budget > 0:
            colonist = town.last_searcher[0]
            if world.colonists.stage[colonist] != SEARCHING:
                colonist = walkers.next_in_stages(world, QUEUED, QUEUED, colonist)
                if colonist == NOBODY:
                    break
                town.last_searcher[0] = colonist
            outcome, nodes = self._run(keys.PATH_SEARCH, walkers.find_path, colonist, budget)
            self._report_path(outcome, nodes)
            budget -= nodes + walkers.NODES_PER_CALL
        if world.routing.has_graph[0]:
            debt[0] = max(-budget, 0)

    def mend_route_map(self) -> None:
        route_map.mend_routes(self._colony.world, ROUTE_TILES_PER_TICK)

    def _route_walkers(self) -> None:
        self.mend_route_map()
        self.route_newly_started()
        self.continue_long_search()

    def _report_path(self, outcome: int, nodes: int) -> None:
        exhausted = outcome == astar.EXHAUSTED_REGION
        self._report(keys.PATH_SEARCH, nodes, reused=outcome == walkers.REUSED, exhausted=exhausted)

    def _run(self, timing: keys.Timing, search: Callable[..., Answer], *arguments: Any) -> Answer:
        colony = self._colony
        if not colony.settings.diagnostics:
            return search(colony.world, *arguments)
        with colony.probe.timed(timing.name):
            return search(colony.world, *arguments)

    def _report(self, timing: keys.Timing, nodes: int, *, reused: bool = False, exhausted: bool = False) -> None:
        if self._colony.settings.diagnostics:
            probe = self._colony.probe
            probe.count(timing.nodes, nodes)
            probe.count(timing.reused, reused)
            probe.count(timing.exhausted, exhausted)
