"""Who a user is on each server: one token for each name, all of which name the user's install."""

import contextlib
import hashlib
import logging
import secrets
from pathlib import Path

import platformdirs

from tickwright.credentials import keep_secret, read_secret
from tickwright_proto.errors import SettingsError
from tickwright_server.clients.auth import INSTALL_MARK, install_in, name_key

log = logging.getLogger("tickwright.credentials")


def player_token(name: str, server: str) -> str | None:
    """The same token each time for one name on one server, and no server learns another's."""
    path = _folder() / "players" / file_name(name, server)
    try:
        if token := read_secret(path):
            # A token of version 0.1 names no install and must stay as it is, so it becomes the install's id.
            with contextlib.suppress(SettingsError):
                _install(server, install_in(token))
            return token
        return keep_secret(path, _token_in(_install(server, secrets.token_hex(16))))
    except SettingsError as error:
        log.warning("%s The server will take you for a new player next time.", error)
        return None


def copy_player(name: str, server: str, branch: str) -> None:
    """Be the same player in a game that was branched from one that this user hosted."""
    with contextlib.suppress(SettingsError):
        if token := read_secret(_folder() / "players" / file_name(name, server)):
            path = _folder() / "players" / file_name(name, branch)
            # It may be left from an earlier save of that name.
            with contextlib.suppress(OSError):
                path.unlink()
            keep_secret(path, token)


def passing_token(server: str, *, is_bot: bool = False) -> str | None:
    """For a bot or a spectator, who is somebody new each time. None if nothing can be kept, as in a container."""
    try:
        install = _install(server, secrets.token_hex(16))
    except SettingsError:
        return None
    # Bots are an install within the user's: a ban of the user holds them, but a ban of a bot spares the user.
    return _token_in(f"bots{INSTALL_MARK}{install}" if is_bot else install)


def file_name(name: str, server: str) -> str:
    return short_digest(f"{name_key(name)}\n{server}")


def short_digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


def _install(server: str, unused: str) -> str:
    """The install's id on this server, which is `unused` if it has none yet."""
    path = _folder() / "installs" / short_digest(server)
    return read_secret(path) or keep_secret(path, unused)


def _token_in(install: str) -> str:
    return f"{secrets.token_hex(16)}{INSTALL_MARK}{install}"


def _folder() -> Path:
    return platformdirs.user_state_path("tickwright", appauthor=False)
