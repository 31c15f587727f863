"""Finding and importing mods. Only the user names them: never a server, and never a save."""

import graphlib
import importlib.metadata
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Generic, TypeVar

from tickwright.entry_points import entry_points
from tickwright.importing import explaining_import, import_name, import_path
from tickwright_proto.errors import SimulationError
from tickwright_proto.text import is_printable
from tickwright_simulation.mods import CORE, Mod, removed_mods_of
from tickwright_simulation.simulation import Simulation
from tickwright_simulation.watchdog import watchdog

Rules = TypeVar("Rules", bound=Simulation)

ENTRY_POINT_GROUP = "tickwright.mods"
MAX_LABEL_LENGTH = 100


def with_mods(simulation: Callable[[], Rules], *mods: str | Path, remove: Iterable[str] = ()) -> Callable[[], Rules]:
    """What to give `Client` or `NetworkManager` in place of a simulation's class. Each mod is named as for `--mod`.

    `remove` names mods to take out of the save, as `--remove-mod` does.
    """
    removed = {remove} if isinstance(remove, str) else set(remove)
    return _WithMods(simulation, list(map(str, mods)), Path.cwd(), removed)


class _WithMods(Generic[Rules]):
    def __init__(self, simulation: Callable[[], Rules], references: list[str], folder: Path, removed: set[str]) -> None:
        self._arguments = simulation, references, folder, removed
        self._loaded = load_mods(references, folder, removed)

    def __call__(self) -> Rules:
        simulation, _, _, removed = self._arguments
        made = simulation()
        for mod in self._loaded:
            made.install(mod)
        removed_mods_of(made).update(removed)
        return made

    def __reduce__(self) -> tuple[object, ...]:
        """Another process, such as a rerun's, imports the mods for itself."""
        return type(self), self._arguments


def load_mods(references: Iterable[str], folder: Path, removed: Collection[str] = ()) -> list[Mod]:
    """Import mods, given as paths from `folder` or as names of entry points, and put them in the order of loading.

    `removed` are the names of those that are being taken out of a save.
    """
    mods: dict[str, Mod] = {}
    for mod in _import_all(sorted(references), folder):
        for other in mods.values():
            if other.source != mod.source and (other.name == mod.name or other.package == mod.package):
                raise SimulationError(f"The mods {other.source} and {mod.source} have the same name; rename one.")
        mods[mod.name] = mod
    _require_needs(mods, removed)
    return [mods[name] for name in _order_of(mods)]


def _import_all(references: list[str], folder: Path) -> list[Mod]:
    """A mod that imports another can be imported only after that one, so it is tried again."""
    mods: list[Mod] = []
    while references:
        waiting: list[tuple[str, SimulationError]] = []
        for reference in references:
            try:
                mods.append(_load(reference, folder))
            except SimulationError as error:
                if not isinstance(error.__cause__, ModuleNotFoundError):
                    raise
                waiting.append((reference, error))
        if len(waiting) == len(references):
            raise waiting[0][1]
        references = [reference for reference, _ in waiting]
    return mods


def _require_needs(mods: Mapping[str, Mod], removed: Collection[str]) -> None:
    for name, mod in sorted(mods.items()):
        if name in removed:
            raise SimulationError(f"The mod {name!r} is both loaded and removed; drop its --mod or --remove-mod.")
        for need in (need for need in mod.needs if need not in mods):
            if need in removed:
                raise SimulationError(f"The mod {need!r} can't be removed, since {name!r} needs it; remove both.")
            alike = [other for other in sorted(mods) if other != name and other.lower().startswith(need.lower())]
            fix = f"If that is {alike[0]!r}, rename its folder or set its NAME" if alike else "Add it with --mod"
            raise SimulationError(f"The mod {name!r} needs the mod {need!r}, which isn't loaded. {fix}.")


def _order_of(mods: Mapping[str, Mod]) -> list[str]:
    """Each time, the first by name of those that wait for no other. Only the mods themselves decide that."""
    earlier = {name: sorted({*mod.needs, *mod.after} & mods.keys()) for name, mod in sorted(mods.items())}
    sorter = graphlib.TopologicalSorter(earlier)
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        circle = " before ".join(map(repr, error.args[1]))
        raise SimulationError(f"The mods' NEEDS_MODS and AFTER_MODS go in a circle: {circle}.") from None
    order: list[str] = []
    ready: list[str] = []
    while sorter.is_active():
        ready = sorted([*ready, *sorter.get_ready()])
        order.append(ready.pop(0))
        sorter.done(order[-1])
    return order


def _load(reference: str, folder: Path) -> Mod:
    path = (folder / Path(reference).expanduser()).resolve()
    if path.name == "__init__.py":
        path = path.parent
    if path.is_file() or (path / "__init__.py").is_file():
        name = path.name.removesuffix(".py")
        return _mod_of(import_path(path, name), name=name, version="0")
    installed = entry_points(ENTRY_POINT_GROUP)
    if reference in installed.names:
        return _load_installed(installed[reference])
    if path.is_dir():
        inner = sorted(file.parent for file in path.glob("*/__init__.py"))
        fix = f"did you mean {inner[0]}?" if inner else "add one that defines setup(simulation)."
        raise SimulationError(f"The mod folder {reference} has no __init__.py; {fix}")
    others = f" (installed: {', '.join(sorted(installed.names))})" if installed else ""
    raise SimulationError(f"The mod {reference} is neither a folder nor the name of an installed mod{others}.")


def _load_installed(entry_point: importlib.metadata.EntryPoint) -> Mod:
    with explaining_import(f"The mod {entry_point.name!r}"):
        module = import_name(entry_point.module, entry_point.name)
    return _mod_of(module, name=entry_point.name, version=entry_point.dist.version if entry_point.dist else "0")


def _mod_of(module: ModuleType, *, name: str, version: str) -> Mod:
    """`name` and `version` stand in where the module sets no NAME or VERSION."""
    file = Path(module.__file__ or "")
    source = file.parent if file.name == "__init__.py" else file
    setup = getattr(module, "setup", None)
    if not callable(setup):
        raise SimulationError(f"The mod {source} must define setup(simulation) in {file.name}.")
    name, version = str(getattr(module, "NAME", name)), str(getattr(module, "VERSION", version))
    for label, text in (("NAME", name), ("VERSION", version)):
        if not 0 < len(text) <= MAX_LABEL_LENGTH or not is_printable(text):
            raise SimulationError(f"The {label} of the mod {source} must be 1 to {MAX_LABEL_LENGTH} plain characters.")
    if name == CORE:
        raise SimulationError(f"The mod {source} can't be called {CORE!r}, which stands for the rules themselves.")
    watchdog.add_source(source, name)
    ignored = getattr(module, "IGNORED_FILES", ())
    ignored = (ignored,) if isinstance(ignored, str) else tuple(ignored)
    needs, after = (_mod_names(module, label, source) for label in ("NEEDS_MODS", "AFTER_MODS"))
    return Mod(name, version, setup, source, module.__name__, ignored, needs, after)


def _mod_names(module: ModuleType, label: str, source: Path) -> tuple[str, ...]:
    value = getattr(module, label, ())
    names = [value] if isinstance(value, str) else value
    if not isinstance(names, list | tuple | set | frozenset) or not all(isinstance(name, str) for name in names):
        raise SimulationError(f'The {label} of the mod {source} must be a list of names, such as ["cellars"].')
    return tuple(sorted(names))
