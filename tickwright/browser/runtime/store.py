"""Where a fetched runtime is kept, and how it is known to be whole."""

import hashlib
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType

import filelock
import msgspec
import platformdirs

from tickwright.browser.runtime import pins

PYODIDE_FILES = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json", "python_stdlib.zip")
FILES = (*PYODIDE_FILES, "packages.zip", "licenses.txt")
VERSIONS_KEPT = 3

_CHECKSUMS = "checksums.json"


@dataclass(frozen=True)
class BrowserRuntime:
    digest: str
    """Changes whenever a byte of the files does."""
    files: Mapping[str, Path]
    """By name: pyodide.mjs, what it loads, licenses.txt, and packages.zip, which belongs in site-packages."""

    @property
    def folder(self) -> Path:
        return self.files["pyodide.mjs"].parent


def find_runtime(folder: Path | None = None) -> BrowserRuntime | None:
    """The runtime in this folder or the user's cache, or None if it is missing or damaged. It reads every file."""
    return read_runtime(runtime_path(folder))


def cache_path() -> Path:
    return platformdirs.user_cache_path("tickwright", appauthor=False)


def runtime_path(folder: Path | None) -> Path:
    """Each version has a subfolder, so that two installs can share the folder. That subfolder may be given too."""
    parent = (folder or cache_path() / "runtime").expanduser().absolute()
    version = hashlib.sha256(msgspec.json.encode(pins.PINS)).hexdigest()[:12]
    name = f"pyodide-{pins.PINS.pyodide.version}-{version}"
    return parent if parent.name == name else parent / name


def read_runtime(path: Path) -> BrowserRuntime | None:
    try:
        listing = _list_checksums(path)
        if listing != (path / _CHECKSUMS).read_bytes():
            return None
    except OSError:
        return None
    files = MappingProxyType({name: path / name for name in FILES})
    return BrowserRuntime(hashlib.sha256(listing).hexdigest()[:16], files)


@contextmanager
def workspace(path: Path, while_waiting: Callable[[], None] = lambda: None) -> Iterator[Path]:
    """An empty folder in which to prepare `path`. One process has it at a time, and tidies up after any that died."""
    path.parent.mkdir(parents=True, exist_ok=True)
    prefix = f".{path.name}-partial-"
    lock = filelock.FileLock(path.with_name(f".{path.name}.lock"))
    while not lock.is_locked:
        while_waiting()
        with suppress(filelock.Timeout):
            lock.acquire(timeout=0.2)
    try:
        for abandoned in path.parent.glob(f"{prefix}*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        with tempfile.TemporaryDirectory(prefix=prefix, dir=path.parent, ignore_cleanup_errors=True) as name:
            yield Path(name)
    finally:
        lock.release()


def publish(finished: Path, path: Path) -> None:
    """Move a folder out of the workspace, so that `path` is never seen half written."""
    if path.exists():
        path.rename(finished.with_name("replaced"))
    finished.rename(path)
    if path.parent in (cache_path() / "runtime", cache_path() / "node"):
        _delete_old_versions(path)


def _delete_old_versions(newest: Path) -> None:
    """A running server has its runtime in memory, and an older install fetches its own again."""
    with suppress(OSError):
        # Locks and workspaces are hidden.
        others = [folder for folder in newest.parent.glob("[!.]*") if folder != newest]
        for folder in sorted(others, key=lambda folder: -folder.stat().st_mtime)[VERSIONS_KEPT - 1 :]:
            shutil.rmtree(folder, ignore_errors=True)


def export_runtime(runtime: BrowserRuntime, folder: Path) -> Path:
    path = runtime_path(folder)
    with workspace(path) as work:
        if not read_runtime(path):
            publish(shutil.copytree(runtime.folder, work / "copy"), path)
    return path


def write_checksums(path: Path) -> None:
    (path / _CHECKSUMS).write_bytes(_list_checksums(path))


def _list_checksums(path: Path) -> bytes:
    return msgspec.json.encode({name: file_sha256(path / name) for name in FILES})


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
