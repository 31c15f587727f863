"""Importing the code that a user names, and explaining why that failed."""

import importlib.util
import sys
from pathlib import Path
from types import ModuleType

from tickwright_proto.errors import SimulationError, describe_error

_imported_by_path: dict[str, Path] = {}


def import_path(path: Path) -> ModuleType:
    """Import a package's folder or a single file under its own name, which is how the analyzer finds it."""
    name = (path.name if path.is_dir() else path.stem).replace("-", "_").replace(" ", "_").replace(".", "_")
    file = (path / "__init__.py" if path.is_dir() else path).resolve()
    if name in sys.modules and _same_file(getattr(sys.modules[name], "__file__", None), file):
        return sys.modules[name]
    if name not in _imported_by_path and _names_another_module(name, file):
        raise SimulationError(f"{path} has the name of the Python module {name!r}; rename it.")
    for loaded in [loaded for loaded in sys.modules if loaded.partition(".")[0] == name]:
        del sys.modules[loaded]
    spec = importlib.util.spec_from_file_location(name, file)
    if spec is None or spec.loader is None:
        raise SimulationError(f"{path} is neither a folder nor a .py file.")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    _imported_by_path[name] = file
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        del sys.modules[name]
        raise SimulationError(f"{path} can't be imported: {describe_error(error)}.") from error
    return module


def _names_another_module(name: str, file: Path) -> bool:
    if name in sys.modules:
        return True
    spec = importlib.util.find_spec(name)
    # Without an origin it is merely some folder of that name on the search path.
    return spec is not None and spec.origin is not None and not _same_file(spec.origin, file)


def _same_file(name: str | None, file: Path) -> bool:
    return name is not None and Path(name).resolve() == file
