"""Gets the rules' words for the history. A replay runs no `describe`, so one that changes the world must be caught."""

from collections import Counter
from collections.abc import Callable

from tickwright_proto.commands import Command
from tickwright_proto.text import well_formed
from tickwright_simulation.commands import CommandSet
from tickwright_simulation.queries import description_of
from tickwright_simulation.simulation import Simulation

_WHOLE_CHECKS = 3
"""So many calls of each function are checked against the whole world. Later ones get a tick's hash, which is quick."""


class WorldChangedError(Exception):
    """The caller must put the world back."""


class Describer:
    def __init__(self, simulation: Simulation) -> None:
        self.words = ""
        """For the latest command."""
        self._simulation = simulation
        self._calls = Counter[int]()
        self._is_trusted = True

    def describe(self, command: Command, player: int) -> None:
        """Raises WorldChangedError, once: after that, nothing is described."""
        simulation, commands = self._simulation, self._simulation.commands
        # A game with its own `validate` and `apply` may have put the attribute to another use.
        function = commands.describer_of(command) if isinstance(commands, CommandSet) else None
        if function is None or not self._is_trusted:
            return
        self._calls[id(function)] += 1
        is_new = self._calls[id(function)] <= _WHOLE_CHECKS
        hash_world: Callable[[], object] = simulation.hash if is_new else simulation.state.tick_hash
        before, description = hash_world(), description_of(simulation, command, player)
        if hash_world() != before:
            self._is_trusted = False
            simulation.probe_sink.warn_once(
                "describe changes",
                f"The simulation's describe() changed the world for a command of type {command['type']!r:.100}. "
                "That was undone, and the history gets no more words. Clients that call it will desync.",
            )
            raise WorldChangedError
        self.words = well_formed(description.text) if description else ""
