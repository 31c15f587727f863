"""A colony that never gets the switches `path_graph` and `room_to_grow`, to compare with older code hash for hash."""

from tickwright_colony import Colony
from tickwright_simulation.switches import apply_switch_command, pending_switch_commands

SWITCHES = ("colony.path_graph", "colony.room_to_grow")


class OldPathsColony(Colony):
    """`tickwright bench --simulation benchmarks.support.old_paths:OldPathsColony` runs it."""

    def new_world(self, *, switched_on: bool = True) -> None:
        # Otherwise whatever runs the world would turn them on, as a server does.
        for name in SWITCHES:
            self._engine_switches.pop(name, None)
        super().new_world(switched_on=False)
        for command in pending_switch_commands(self) if switched_on else ():
            apply_switch_command(self, command)
