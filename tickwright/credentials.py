"""Secrets that nobody set: generated once, and kept in files that only their owner can read."""

import contextlib
import dataclasses
import logging
import secrets
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import platformdirs

from tickwright.settings.configuration import Configuration
from tickwright.settings.host import HostSettings, ProgramSettings
from tickwright_proto.errors import SettingsError
from tickwright_proto.text import decode_file
from tickwright_server.settings import GameSettings
from tickwright_transport.address import is_loopback, websocket_url

# No 0, 1, i, l or o: a password is read aloud and typed by hand. Three groups of four hold 59 bits.
_PASSWORD_LETTERS = "23456789abcdefghjkmnpqrstuvwxyz"

log = logging.getLogger("tickwright.credentials")


@dataclasses.dataclass(frozen=True)
class Password:
    text: str = dataclasses.field(repr=False)
    file: Path | None = None
    """Where it is kept, if it was generated."""
    is_new: bool = False


def password_of_server(given: str, host: HostSettings, save: Path) -> Password:
    """A new one isn't kept yet."""
    if given or host.open or is_loopback(host.host):
        return Password(given)
    file = save.with_name(f"{save.name}.password")
    kept = read_secret(file)
    return Password(kept or new_password(), file, is_new=not kept)


def new_password() -> str:
    return "-".join("".join(secrets.choice(_PASSWORD_LETTERS) for _ in range(4)) for _ in range(3))


def admin_token_file(configuration: Configuration) -> Path:
    named = configuration.read(ProgramSettings).admin_token_file
    return Path(named) if named else platformdirs.user_state_path("tickwright", appauthor=False) / "admin-token"


def admin_token_of_server(configuration: Configuration, fallback: str = "") -> str:
    """The token that was set, else the one in the token file, which is made if need be.

    `fallback` is for a home that can't be written.
    """
    if token := configuration.read(GameSettings).admin_token:
        return token
    path, token = admin_token_file(configuration), secrets.token_urlsafe(24)
    try:
        return read_secret(path) or keep_secret(path, token)
    except SettingsError as error:
        if configuration.is_given("admin_token_file"):
            raise
        if fallback:
            return fallback
        # A home that can't be written shouldn't stop a game. Nobody knows this token, so nobody gets in with it.
        log.warning("%s Admin actions won't work until you set admin_token or admin_token_file.", error)
        return token


def admin_token_for(url: str, configuration: Configuration) -> str:
    """The token that a tool presents at `url`. The generated one is never sent to another machine."""
    if token := configuration.read(GameSettings).admin_token:
        return token
    path = admin_token_file(configuration)
    if not is_loopback(urlsplit(websocket_url(url)).hostname or ""):
        raise SettingsError("Set TICKWRIGHT_ADMIN_TOKEN to the server's admin token, since it isn't on loopback.")
    if token := read_secret(path):
        return token
    raise SettingsError(
        f"No server has left an admin token in {path}; start one, or set TICKWRIGHT_ADMIN_TOKEN to the server's."
    )


def read_secret(path: Path) -> str:
    """The file's secret, or "" if there is no such file."""
    try:
        return decode_file(path.read_bytes()).strip()
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise SettingsError(f"{path} can't be read: {error.strerror}.") from error


def keep_secret(path: Path, secret: str) -> str:
    """Write a private file whole. Returns what it holds, which is another's secret if they got there first."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.") as folder:
            draft = Path(folder, path.name)
            draft.touch(mode=0o600)
            draft.write_text(secret + "\n", encoding="utf-8")
            with contextlib.suppress(OSError):
                path.hardlink_to(draft)  # Unlike a rename, it fails if the file exists.
            if not read_secret(path):
                draft.replace(path)
    except OSError as error:
        raise SettingsError(f"{path} can't be written: {error.strerror}.") from error
    return read_secret(path)
