"""Writes the `tickwright replay` command for a served game, so that it can be pasted into a terminal in any folder."""

import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from tickwright.installed_games import DEFAULT_GAME
from tickwright.loading import SimulationFactory, simulation_class


def replay_command(simulation: SimulationFactory, save: Path, flags: list[str]) -> str:
    folder, words = simulation.folder, [*program(), "replay", str(save), *flags]
    place, colon, name = simulation.target.rpartition(":")
    is_file = place.endswith(".py") or "/" in place or "\\" in place
    if simulation.target.lower() != DEFAULT_GAME:
        words += ["--simulation", f"{_whole(place, folder) if is_file else place}{colon}{name}"]
    for mod in simulation.mods:
        words += ["--mod", _whole(mod, folder)]
    # Those of the world are in the save.
    world = simulation_class(simulation.target, folder).settings_type().world_values()
    for key, value in simulation.settings.items():
        if key not in world:
            words += ["--set", f"{key}={str(value).lower() if isinstance(value, bool) else value}"]
    package = place.partition(".")[0]
    if place and not is_file and ((folder / package).is_dir() or (folder / f"{package}.py").is_file()):
        # A module is looked for in the working folder.
        return f"{shell_line(['pushd' if sys.platform == 'win32' else 'cd', str(folder)])} && {shell_line(words)}"
    return shell_line(words)


def program() -> list[str]:
    """How a shell starts this installation. One that `./run` made isn't on the PATH."""
    own, found = shutil.which("tickwright", path=sysconfig.get_path("scripts")), shutil.which("tickwright")
    if own is None:
        return [sys.executable, "-m", "tickwright"]
    return ["tickwright" if found and Path(found).samefile(own) else own]


def shell_line(words: list[str]) -> str:
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def _whole(reference: str, folder: Path) -> str:
    """The absolute path, unless this is the name of something installed."""
    path = folder / Path(reference).expanduser()
    return str(path.resolve()) if path.is_file() or (path / "__init__.py").is_file() else reference
