"""Makes simulations from a zip of rules: in a browser, or in a process that stands in for one.

It changes how the whole process imports, so a process loads one game. A native client never calls it.
"""

import functools
import importlib
import importlib.util
import io
import os
import sys
import zipfile
from collections.abc import Callable, Mapping
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import Any, NoReturn

import msgspec

import tickwright
from tickwright.browser.rules.manifest import MANIFEST, Manifest
from tickwright_proto.errors import SimulationError, explaining
from tickwright_simulation.mods import Mod
from tickwright_simulation.rule_files.listing import RuleFile, RuleFiles
from tickwright_simulation.simulation import Simulation

_SERVER_NAMES = (
    *("GameSettings", "Monitor", "MonitorSettings", "MultiplexTransport", "NetworkManager", "Site"),
    *("WebSocketClientTransport", "WebSocketSettings", "WebSocketTransport", "with_mods"),
)


def load_rules(data: bytes, folder: Path) -> Callable[..., Simulation]:
    """Unpack the rules into an empty folder and import them. Raises TickwrightError."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        archive.extractall(folder)
    manifest = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=Manifest)
    sys.meta_path.insert(0, _Finder({name: folder / path for name, path in manifest.modules.items()}))
    sys.path += [str(folder / path) for path in manifest.search_path]
    os.chdir(folder / manifest.working_folder)
    # So that a file can hold both the rules and the program that serves them.
    vars(tickwright).update({name: type(name, (_ServerOnly,), {}) for name in _SERVER_NAMES})
    with explaining("Importing the rules"):
        kind = _find(manifest.simulation)
        mods = [Mod(mod.name, mod.version, _find(mod.setup), folder / mod.source, mod.package) for mod in manifest.mods]
    files = _PackedFiles(manifest, folder)

    def make(**settings: Any) -> Simulation:
        with explaining(f"{kind.__name__}(settings)"):
            simulation: Simulation = kind(kind.settings_type(**settings))
        for mod in mods:
            simulation.install(mod)
        # These are the server's own files, so there is nothing to work out again.
        simulation._rules, simulation._engine_files = manifest.rules, files
        return simulation

    return make


def _find(reference: str) -> Any:
    module, _, name = reference.partition(":")
    return functools.reduce(getattr, name.split("."), importlib.import_module(module))


class _Finder:
    """Finds each module under the name that it has on the server, which needn't be its file's."""

    def __init__(self, places: Mapping[str, Path]) -> None:
        self._places = places

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if (place := self._places.get(name)) is None:
            return None
        file = place / "__init__.py" if place.is_dir() else place
        if file.exists():
            return importlib.util.spec_from_file_location(name, file)
        if not place.is_dir():
            raise ModuleNotFoundError(f"the module {name!r} isn't served", name=name)
        namespace = ModuleSpec(name, None, is_package=True)
        namespace.submodule_search_locations = [str(place)]
        return namespace


class _PackedFiles(RuleFiles):
    def __init__(self, manifest: Manifest, folder: Path) -> None:
        self.owners = {}
        self.files = [RuleFile(*entry[:4], folder / entry[4]) for entry in manifest.files]
        self.digest = manifest.files_digest
        self._bind_files = dict(manifest.bind_files)

    def read_by_bind(self) -> list[RuleFile]:
        return []

    def digest_on_disk(self, owner_name: str, name: str) -> str | None:
        return None if owner_name else self._bind_files.get(name)


class _ServerOnly:
    def __init__(self, *arguments: object, **options: object) -> None:
        pass

    def __getattr__(self, name: str) -> NoReturn:
        raise SimulationError(
            f'A browser has no {type(self).__name__}; use it only under `if __name__ == "__main__":`.'
        )

    async def __aenter__(self) -> NoReturn:
        self.__getattr__("start")

    async def __aexit__(self, *exception: object) -> None:
        pass
