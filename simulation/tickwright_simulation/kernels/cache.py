"""Keeps each kernel's machine code in a folder that is named after everything that went into it.

Numba's own cache notices a change only in the kernel's file, and is tied to the place of that file.
"""

# Numba has no type annotations.
# mypy: allow-subclassing-any

import contextlib
import functools
import importlib
import importlib.util
import logging
import os
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any

import llvmlite  # type: ignore[import-untyped]
import numba
import numpy as np
import platformdirs
import xxhash
from numba.core import caching
from numba.core.codegen import RuntimeLinker
from numba.core.runtime import rtsys

from tickwright_simulation.kernels.dependencies import describe_code

KERNELS_KEPT = 1000
_COMPILER_MODULES = (
    "bundle",
    "cache",
    "compiler",
    "dependencies",
    "dice_stream",
    "direct_call",
    "helper_pipeline",
    "integers",
    "numba_dice",
    "numba_integers",
    "numba_shifts",
    "numba_types",
)

_log = logging.getLogger("tickwright.rules")


def cache_key(*parts: object) -> str:
    return xxhash.xxh3_128_hexdigest(ascii((_describe_compiler(), *parts)).encode())


def folder_of(key: str) -> Path:
    parent = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("tickwright", appauthor=False)
    return Path(parent, "tickwright-kernels", key)


def mark_used(folder: Path) -> None:
    with contextlib.suppress(OSError):
        # The file system's own clock is coarse, and could tie this with a kernel that was just saved.
        os.utime(folder, ns=(time.time_ns(),) * 2)


class KernelCache(caching.FunctionCache):
    """A folder that is missing, damaged or read-only costs a compile, never the game."""

    def __init__(self, function: FunctionType, key: str, on_miss: Callable[[], None]) -> None:
        self._folder = folder_of(key)
        self._on_miss = on_miss
        locator = _Locator(self._folder, function)
        self._impl_class = type("Storage", (caching.CompileResultCacheImpl,), {"_locator_classes": [locator]})
        super().__init__(function)

    def load_overload(self, signature: Any, context: Any) -> Any:
        loaded = None
        try:
            # Numba's own method first imports all of its compiler, a fifth of a warm start. Loading needs only the
            # symbols that compiled code may link to: those of its runtime and of `hash`.
            rtsys.initialize(context)
            importlib.import_module("numba.cpython.hashing")
            loaded = self._load_overload(signature, context)
        except Exception:  # Unpickling a damaged file can raise anything.
            with contextlib.suppress(OSError):
                self.flush()
        if loaded is None:
            self._on_miss()
        else:
            mark_used(self._folder)
        return loaded

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # Kernels that call each other do so through a variable that only a compile fills in. Loaded, they would crash.
        if any(each.name.startswith(RuntimeLinker.PREFIX) for each in compiled.library._final_module.global_variables):
            return
        try:
            super().save_overload(signature, compiled)
        except OSError:
            _warn_once(self._folder.parent)
        prune(self._folder.parent)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        # The folder's name covers all but the CPU.
        return codegen.magic_tuple()


class _Locator(caching._CacheLocator):
    def __init__(self, folder: Path, function: FunctionType) -> None:
        self._folder = folder
        self._py_file = function.__code__.co_filename

    def from_function(self, function: FunctionType, file: str) -> "_Locator":
        return self

    def get_cache_path(self) -> str:
        return str(self._folder)

    def get_source_stamp(self) -> str:
        return self._folder.name

    def get_disambiguator(self) -> str:
        # With this word in its name, a file is never taken for one of the rules', even inside the game's folder.
        return "cache"


def describe_modules(names: tuple[str, ...]) -> list[str]:
    # By their code, since a frozen program has no source of the engine.
    specs: list[Any] = [importlib.util.find_spec(f"{__package__}.{name}") for name in names]
    return [describe_code(spec.loader.get_code(spec.name)) for spec in specs]


@functools.cache
def _describe_compiler() -> str:
    code = describe_modules(_COMPILER_MODULES)
    versions = (numba.__version__, llvmlite.__version__, np.__version__, sys.version_info[:2])
    return repr((code, versions, numba.config.OPT, numba.config.CPU_NAME, numba.config.BOUNDSCHECK))


@functools.cache
def _warn_once(parent: Path) -> None:
    _log.warning("%s can't be written, so the next start compiles again. Set NUMBA_CACHE_DIR.", parent)


def prune(parent: Path) -> None:
    """Keep the kernels used last. A process that loses one has loaded it already, or compiles it again."""
    with contextlib.suppress(OSError):
        for folder in sorted(parent.iterdir(), key=lambda folder: folder.stat().st_mtime)[:-KERNELS_KEPT]:
            shutil.rmtree(folder, ignore_errors=True)
