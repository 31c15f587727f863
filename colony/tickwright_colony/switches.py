"""Every change of the colony's behaviour that is off in older history. A switch's name is in saves, so it is final."""

from typing import TYPE_CHECKING

from tickwright import Switch
from tickwright_colony.tables import declare_path_graph_tables, size_path_graph_tables

if TYPE_CHECKING:
    from tickwright_colony.colony import Colony


class Switches:
    def __init__(self, colony: "Colony") -> None:
        self.kind_records = Switch(colony, "colony.kind_records", lambda: colony.upgrades.start_records())
        """The world records each kind's name and mod, and buildings that no longer fit their kind are mended."""
        self.no_shutting_in = Switch(colony, "colony.no_shutting_in", lambda: colony.enclosures.free_everyone())
        """Finishing a wall or building leaves people on the side of their food, and walls wait for those behind."""
        self.path_graph = Switch(colony, "colony.path_graph", lambda: size_path_graph_tables(colony.state))
        """Paths are found on the toolkit's graph of chunks, and where walls mislead, what is nearest on foot."""
        declare_path_graph_tables(self.path_graph)
        self.room_to_grow = Switch(colony, "colony.room_to_grow")
        """Newcomers come until there are 45,000 colonists, rather than 30,000."""
