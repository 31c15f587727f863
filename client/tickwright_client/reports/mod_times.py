"""Times each mod's code, since most of it runs inside systems that are not the mod's own."""

from collections.abc import Callable
from typing import Any

from tickwright_simulation.hooks import wrap_hooks
from tickwright_simulation.simulation import Simulation


class ModTimes:
    """Covers what mods have put on rosters, and their hooks. A game without mods pays nothing."""

    def __init__(self, simulation: Simulation, clock_ns: Callable[[], int]) -> None:
        self._simulation = simulation
        self._clock_ns = clock_ns
        self._numbers = {mod.name: number for number, mod in enumerate(simulation.mods)}
        self._times_ns = [0] * len(simulation.mods)
        self._total_ns = 0
        self._timed_calls: dict[tuple[str, str], object] = {}

    def attach(self) -> None:
        """Call after each snapshot, since restoring one may rebuild the rosters."""
        if not self._numbers:
            return
        for roster in self._simulation.rosters:
            for name, call in roster.calls.items():
                if call is not self._timed_calls.get((roster.title, name)):
                    wrap_hooks(call, self._timed)
                    roster.calls[name] = self._timed_calls[roster.title, name] = self._timed(call, roster.owners[name])
        for member in vars(self._simulation).values():
            wrap_hooks(member, self._timed)

    def take(self) -> list[int]:
        """The nanoseconds of each mod since the last call."""
        times_ns, self._times_ns = self._times_ns, [0] * len(self._times_ns)
        return times_ns

    def _timed(self, function: Callable[..., Any], mod: str) -> Callable[..., Any]:
        if mod not in self._numbers:
            return function
        number, clock_ns = self._numbers[mod], self._clock_ns

        def timed(*arguments: Any, **keywords: Any) -> Any:
            total_before_ns, started_ns = self._total_ns, clock_ns()
            result = function(*arguments, **keywords)
            # Without the time of mods' code that this called, which has been counted already.
            own_ns = clock_ns() - started_ns - (self._total_ns - total_before_ns)
            self._times_ns[number] += own_ns
            self._total_ns += own_ns
            return result

        return timed
