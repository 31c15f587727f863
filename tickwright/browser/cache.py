"""Keeps what is slow to make for browsers in the user's cache. A damaged or read-only cache costs only time."""

import contextlib
import logging
import sys
import tempfile
from pathlib import Path

import xxhash

from tickwright.browser.runtime.store import cache_path

ENTRIES_KEPT = 64
_CHECKSUM_BYTES = 16

log = logging.getLogger("tickwright.site")


def read_cached(name: str) -> bytes | None:
    """Also from the installation's own cache, which an image comes with."""
    for folder in (_folder(), Path(sys.prefix, "cache", "tickwright", "site")):
        with contextlib.suppress(OSError):
            stored = (folder / name).read_bytes()
            checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if checksum == xxhash.xxh3_128_digest(content):
                with contextlib.suppress(OSError):
                    (folder / name).touch()
                return content
    return None


def write_cached(name: str, content: bytes) -> None:
    folder = _folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as draft:
            draft.write(xxhash.xxh3_128_digest(content) + content)
        Path(draft.name).replace(folder / name)
    except OSError as error:
        log.debug("%s can't be written, so the next start prepares for browsers again: %s.", folder, error.strerror)
    with contextlib.suppress(OSError):
        for file in sorted(folder.iterdir(), key=lambda file: file.stat().st_mtime)[:-ENTRIES_KEPT]:
            file.unlink()


def _folder() -> Path:
    return cache_path() / "site"
