"""The settings of the command line itself. The others are declared beside the code that they steer."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass

from tickwright.installed_games import DEFAULT_GAME
from tickwright.settings.raw import RawSetting
from tickwright_proto.errors import SettingsError
from tickwright_simulation.settings import Settings, SettingSpec, setting
from tickwright_transport.address import split_host

MAX_PORT = 65535


@dataclass(frozen=True, kw_only=True)
class HostSettings(Settings):
    host: str = setting("127.0.0.1", "Address of the game port; 0.0.0.0 lets other machines in.")
    port: int = setting(8765, "The game port; 0 picks a free one.", minimum=0, maximum=MAX_PORT)
    monitor_host: str = setting("127.0.0.1", "Address of the monitor port, which anyone who reaches it can read.")
    monitor_port: int = setting(9765, "The monitor port; 0 picks a free one.", minimum=0, maximum=MAX_PORT)
    save: str = setting("tickwright.save", "The save file: resumed if it exists, else created.")
    open: bool = setting(False, "Need no password even when other machines can reach the game port.")
    serve_browsers: bool = setting(True, "Serve the page, the runtime and the rules on the game port.")
    page_folder: str = setting("", "A folder of static files with an index.html, in place of the game's own page.")


@dataclass(frozen=True, kw_only=True)
class ProgramSettings(Settings):
    simulation: str = setting(
        DEFAULT_GAME, "The game to run: an installed one's name, module:object or file.py:object."
    )
    mods: tuple[str, ...] = dataclasses.field(
        default=(), metadata={"spec": SettingSpec("Mods to load: folders, or names of installed mods.")}
    )
    remove_mods: tuple[str, ...] = dataclasses.field(
        default=(), metadata={"spec": SettingSpec("Names of mods to take out of the save, if it has them.")}
    )
    admin_token_file: str = setting("", "Where a generated admin token is kept; by default in the user's own folder.")
    runtime_folder: str = setting("", "Where the runtime for browsers is kept; by default in the user's cache.")
    ca_file: str = setting("", "PEM file with the authority that clients trust for wss://, in place of the system's.")
    log_level: str = setting("info", "The least severe entries to log.", choices=("debug", "info", "warning", "error"))
    log_format: str = setting("text", "Log lines as text or as JSON objects.", choices=("text", "json"))


def with_bare_hosts(given: Mapping[str, RawSetting]) -> dict[str, RawSetting]:
    """One place's settings, with each host bare. A port that a host names counts as given in that place."""
    fields = {field.name: field for field in dataclasses.fields(HostSettings)}
    settings = dict(given)
    for host_name, port_name in (("host", "port"), ("monitor_host", "monitor_port")):
        written = given.get(host_name)
        if written is None or not isinstance(written.value, str):
            continue
        host, port = split_host(written.value)
        settings[host_name] = dataclasses.replace(written, value=host)
        if port is None:
            continue
        other = settings.setdefault(port_name, dataclasses.replace(written, value=port))
        if other.read(fields[port_name]) != port:
            raise SettingsError(f"{written.origin} names port {port}, but {other.origin} is {other.value}; give one.")
    return settings
