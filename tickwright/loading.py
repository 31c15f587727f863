"""From what `--simulation` names to a game's parts, and to as many fresh simulations as are needed."""

import importlib
import inspect
import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any, cast

from tickwright.games import PART_CLASSES, Bench, Game, Strategy, Window, is_subclass
from tickwright.importing import (
    explaining_import,
    import_name,
    import_path,
    search_beside_package,
    search_first,
    watch_package,
)
from tickwright.installed_games import DEFAULT_GAME, InstalledGame, installed_game, installed_games
from tickwright.mods import load_mods
from tickwright_proto.errors import RULES_ERRORS, SimulationError, TickwrightError, describe_error
from tickwright_simulation.mods import removed_mods_of
from tickwright_simulation.simulation import Simulation

log = logging.getLogger("tickwright.games")


@dataclass(frozen=True)
class GameParts:
    """Imports each part of a declared game when it is asked for."""

    name: str
    declaration: Game

    def __post_init__(self) -> None:
        # Not in Game, since a browser imports a declaration that stands beside the rules, and has no page's files.
        if (page := self.declaration.page) and not (page / "index.html").is_file():
            raise SimulationError(f"A game's page must be a folder with an index.html, which {page} is not.")

    def rules(self) -> type[Simulation]:
        watch_package(_package_of(self.declaration.rules))
        return self._load("rules")

    def bot(self) -> type[Strategy[Any]]:
        return self._load("bot")

    def bench(self) -> type[Bench[Any]]:
        return self._load("bench")

    def window(self) -> type[Window]:
        if self.declaration.window is None:
            raise SimulationError(f"The game {self.name!r} has no window; `tickwright bot` can play it without one.")
        window = self._load("window", self.declaration.window_hint)
        if inspect.isabstract(window) or not inspect.iscoroutinefunction(window.run):
            raise SimulationError(f"The window of the game {self.name!r} must define `async def run(self)`.")
        return window

    def _load(self, part: str, hint: str = "") -> type[Any]:
        reference, base = getattr(self.declaration, part), PART_CLASSES[part]
        if not isinstance(reference, str):
            return cast(type, reference)
        what = f"{reference}, the {part} of the game {self.name!r},"
        try:
            found = _import_object(reference, what)
        except SimulationError as error:
            cause = error.__cause__
            missing = cause.name if isinstance(cause, ModuleNotFoundError) else None
            if hint and missing and _package_of(missing) != _package_of(reference):
                raise SimulationError(f"The {part} isn't installed, as {missing} is missing; {hint}") from cause
            raise
        if not is_subclass(found, base):
            raise SimulationError(f"{what} is not a subclass of {base.__name__}.")
        return cast(type, found)


@dataclass(frozen=True)
class SimulationFactory:
    """Call it for a simulation with its settings and mods, and no world yet.

    It holds only names and values, so it can be pickled and called in another process.
    """

    target: str = DEFAULT_GAME
    settings: Mapping[str, Any] = field(default_factory=dict)
    mods: tuple[str, ...] = ()
    folder: Path = field(default_factory=Path.cwd)
    """Where modules and relative paths are looked for."""
    removed_mods: tuple[str, ...] = ()
    """The names of mods to take out of a save that the simulation opens."""

    def __call__(self) -> Simulation:
        kind = simulation_class(self.target, self.folder)
        try:
            simulation = kind(kind.settings_type(**self.settings))
        except TickwrightError:
            raise
        except RULES_ERRORS as error:
            raise SimulationError(f"{kind.__name__}(settings) failed: {describe_error(error)}.") from error
        for mod in load_mods(self.mods, self.folder, self.removed_mods):
            simulation.install(mod)
        removed_mods_of(simulation).update(self.removed_mods)
        return simulation

    def game(self) -> GameParts:
        """The game's other parts. A bare class has those of the installed game whose rules it is or extends."""
        found = _find(self.target, self.folder)
        if isinstance(found, GameParts):
            return found
        return _installed_game_of(found) or GameParts(_name_of(found), Game(rules=found))


def simulation_class(target: str, folder: Path) -> type[Simulation]:
    found = _find(target, folder)
    return found.rules() if isinstance(found, GameParts) else found


def _find(target: str, folder: Path) -> GameParts | type[Simulation]:
    """`target` is an installed game's name, or a module, file or package, a colon, and a declaration or class in it."""
    if ":" not in target:
        return _load_installed(installed_game(target))
    place, _, name = target.rpartition(":")
    is_known = _is_module_name(place) or place.endswith(".py") or (_path(place, folder) / "__init__.py").is_file()
    if not (place and is_known and name.isidentifier()):
        raise SimulationError(f"Write the simulation as module:Class or file.py:Class, not {target!r}.")
    members = vars(_import(place, folder))
    found = members.get(name)
    if isinstance(found, Game):
        if not _is_module_name(place):
            search_beside_package(_path(place, folder))
        return GameParts(_name_of(GameParts(target, found).rules()), found)
    if _is_simulation(found):
        return cast(type[Simulation], found)
    if name in members:
        raise SimulationError(f"{target} is not a subclass of tickwright.Simulation, nor a tickwright.games.Game.")
    choices = [name for name, value in members.items() if _is_simulation(value) or isinstance(value, Game)]
    others = f"; its simulations are {', '.join(choices)}" if choices else ""
    raise SimulationError(f"{place} has no class {name}{others}.")


def _load_installed(installed: InstalledGame) -> GameParts:
    what = f"{installed.reference}, the game {installed.name!r} of {installed.distribution},"
    found = _import_object(installed.reference, what)
    if _is_simulation(found):
        found = Game(rules=cast(type[Simulation], found))
    if not isinstance(found, Game):
        raise SimulationError(f"{what} is neither a tickwright.games.Game nor a subclass of tickwright.Simulation.")
    return GameParts(installed.name, found)


def _installed_game_of(rules: type[Simulation]) -> GameParts | None:
    """The game of the nearest ancestor. Only one that shares a name or package with an ancestor is imported."""
    for ancestor in filter(_is_simulation, rules.__mro__):
        package, games = _package_of(ancestor), installed_games()
        same_name = [each for each in games if each.name == _name_of(ancestor)]
        same_package = [each for each in games if _package_of(each.reference) == package]
        for installed in dict.fromkeys(same_name + same_package):
            try:
                game = _load_installed(installed)
                if _package_of(game.declaration.rules) == package and game.rules() is ancestor:
                    return game
            except SimulationError as error:
                log.warning("%s %s runs without it.", error, rules.__name__)
    return None


def _import_object(reference: str, what: str) -> object:
    module_name, _, name = map(str.strip, reference.partition(":"))
    with explaining_import(what):
        module = importlib.import_module(module_name)
    if not hasattr(module, name):
        fix = f"{module_name} has no {name}" if name else "write it as module:object"
        raise SimulationError(f"{what} can't be found: {fix}.")
    return getattr(module, name)


def _name_of(rules: type[Simulation]) -> str:
    """Not an inherited `name`, or a variant of a game would share that game's default save."""
    return str(vars(rules).get("name") or rules.__name__).lower()


def _package_of(part: type | str) -> str:
    module = part.partition(":")[0] if isinstance(part, str) else part.__module__
    return module.partition(".")[0].strip()


def _is_simulation(value: object) -> bool:
    return is_subclass(value, Simulation) and value is not Simulation


def _is_module_name(place: str) -> bool:
    return all(part and not set(part) & set("/\\:") for part in place.split(".")) and not place.endswith(".py")


def _path(place: str, folder: Path) -> Path:
    return folder / Path(place).expanduser()


def _import(place: str, folder: Path) -> ModuleType:
    if not _is_module_name(place):
        path = _path(place, folder)
        if not path.exists():
            raise SimulationError(f"The simulation's file {place} doesn't exist.")
        return import_path(path.resolve() if path.is_dir() else path, with_siblings=True)
    search_first(folder)
    try:
        with explaining_import(f"The module {place!r}"):
            return import_name(place)
    except SimulationError as error:
        missing = error.__cause__
        if isinstance(missing, ModuleNotFoundError) and f"{place}.".startswith(f"{missing.name}."):
            raise SimulationError(f"The module {place!r} is neither in {folder} nor installed.") from missing
        raise
