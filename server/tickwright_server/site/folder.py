"""The files of a page's folder that anyone may fetch."""

import contextlib
import logging
import os
import re
import stat
from collections.abc import Collection
from pathlib import Path

from tickwright_proto.text import printable
from tickwright_server.site.assets import CONTENT_TYPES, Asset, make_asset
from tickwright_server.site.secrets import holds_secret

MAX_FILE_BYTES = 64 * 2**20
MAX_CACHED_BYTES = 128 * 2**20
MAX_CACHED_FILES = 4096
INDEX = "index.html"

_SAVE_HEADER = b"SQLite format 3\0"
# Under a path prefix, /game and /game/ reach the server as the same request, but relative addresses need the slash.
_ADD_SLASH = (
    b'<script>if(!location.pathname.endsWith("/"))'
    b'location.replace(location.origin+location.pathname+"/"+location.search+location.hash)</script>\n'
)

log = logging.getLogger("tickwright.site")


class PublicFolder:
    """Reads a file again whenever it has changed. It blocks, so use it from one thread that isn't the event loop's."""

    def __init__(self, path: Path, secrets: Collection[str] = (), never: Collection[Path] = ()) -> None:
        self.path = path
        self._secrets = secrets
        self._never = never
        self._cache: dict[tuple[Path, bool], tuple[object, Asset | None]] = {}
        """In the order of use. A file that is withheld stays here as None, so that it is read and logged once."""
        self._cached_bytes = 0

    def get(self, address: str) -> Asset | None:
        """The file at this decoded address, where "" is the page itself. None if there is none, or it isn't served."""
        name = address + INDEX if not address or address.endswith("/") else address
        try:
            # Resolved each time, since a deployment may point a link at a new version.
            root = self.path.resolve()
            if not _is_public_name(name):
                return None
            file = (root / name).resolve(strict=True)
            # A link must lead to a file that could have been asked for by its own name.
            if not _is_public_name(file.relative_to(root).as_posix()):
                return None
            return self._cached(file, is_page=not address)
        except (OSError, RuntimeError, ValueError):  # A missing file, a loop of links, or a place outside the folder.
            return None

    def _cached(self, file: Path, *, is_page: bool) -> Asset | None:
        status = file.stat()
        if not stat.S_ISREG(status.st_mode):
            return None
        # A reload may add to what is withheld, and each file is then judged again.
        key, withheld = (file, is_page), len(self._secrets) + len(self._never)
        version = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns, withheld)
        known_version, asset = self._forget(key)
        if known_version != version:
            content = self._read(file, status)
            asset = None if content is None else make_asset(file.name, content + _ADD_SLASH * is_page)
        self._cache[key] = version, asset
        self._cached_bytes += len(asset.body) if asset else 0
        while self._cached_bytes > MAX_CACHED_BYTES or len(self._cache) > MAX_CACHED_FILES:
            self._forget(next(iter(self._cache)))
        return asset

    def _forget(self, key: tuple[Path, bool]) -> tuple[object, Asset | None]:
        version, asset = self._cache.pop(key, (None, None))
        self._cached_bytes -= len(asset.body) if asset else 0
        return version, asset

    def _read(self, file: Path, status: os.stat_result) -> bytes | None:
        # So that rules, settings or a save beside a page stay private.
        if file.suffix.lower() not in CONTENT_TYPES:
            reason = "its name's ending is not one that pages are made of; data can end in .txt, .json or .bin"
        # Before it is opened, since closing a save would release the server's lock on it.
        elif self._is_servers_own(status):
            reason = "it is one of the server's own files"
        elif status.st_size > MAX_FILE_BYTES:
            reason = f"it is over {MAX_FILE_BYTES // 2**20} MiB"
        elif (content := file.read_bytes()).startswith(_SAVE_HEADER):
            reason = "it is a database"
        elif holds_secret(content, self._secrets):
            reason = "it holds the password, a key or another secret; take that out, or change the secret"
        else:
            return content
        log.warning("The page's file %s isn't served, since %s.", printable(str(file)), reason)
        return None

    def _is_servers_own(self, status: os.stat_result) -> bool:
        for path in self._never:
            with contextlib.suppress(OSError):
                if os.path.samestat(status, path.stat()):
                    return True
        return False


def _is_public_name(name: str) -> bool:
    return all(part and not part.startswith(".") for part in name.split("/")) and not re.search(r"[\\:]", name)
