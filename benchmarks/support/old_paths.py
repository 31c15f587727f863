"""A colony that never gets the switch `path_graph`, to compare with older versions hash for hash."""

from tickwright_colony import Colony
from tickwright_simulation.switches import apply_switch_command, pending_switch_commands

SWITCH = "colony.path_graph"


class OldPathsColony(Colony):
    """`tickwright bench --simulation benchmarks.support.old_paths:OldPathsColony` runs it."""

    def new_world(self, *, switched_on: bool = True) -> None:
        # Otherwise whatever runs the world would turn it on, as a server does.
        self._engine_switches.pop(SWITCH, None)
        super().new_world(switched_on=False)
        for command in pending_switch_commands(self) if switched_on else ():
            apply_switch_command(self, command)
