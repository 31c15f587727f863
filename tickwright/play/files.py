"""What `play` keeps for a user: the games that they host, and what the window remembers of each server."""

import re
from pathlib import Path

import platformdirs

from tickwright.identities import file_name, short_digest
from tickwright.settings.configuration import Configuration
from tickwright.settings.host import HostSettings
from tickwright_proto.errors import TickwrightError

_LONGEST_STEM = 120


def save_file(configuration: Configuration) -> Path:
    """The save that was named, or else the user's own for this game, its mods and the settings of its world.

    So `--seed 7` starts another world rather than resuming the usual one, and trying a mod leaves that one alone.
    """
    if configuration.is_given("save"):
        return Path(configuration.read(HostSettings).save)
    simulation = configuration.simulation
    world = simulation().settings.world_values()
    chosen = [f"{name}-{value}" for name, value in sorted(simulation.settings.items()) if name in world]
    mods = sorted(Path(mod).stem for mod in (*simulation.mods, *simulation.removed_mods))
    stem = re.sub(r"[^\w.-]", "_", "-".join([simulation.game().name, *chosen, *mods]))
    folder = platformdirs.user_data_path("tickwright", appauthor=False, ensure_exists=True)
    save = folder / f"{stem if len(stem) <= _LONGEST_STEM else short_digest(stem)}.save"
    if simulation.removed_mods and not save.exists():
        # A new world would look as if the removal had taken the whole game.
        others = ", ".join(sorted(other.name for other in folder.glob("*.save"))) or "none"
        raise TickwrightError(
            f"There is no save {save} to remove mods from. Name one with --save; there are: {others}."
        )
    return save


def memory_file(name: str, server: str) -> Path:
    return platformdirs.user_data_path("tickwright", appauthor=False) / "memories" / file_name(name, server)
