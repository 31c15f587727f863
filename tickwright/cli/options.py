"""The flags that several commands share, most of which stand for settings."""

import contextlib
import functools
import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from tickwright.installed_games import DEFAULT_GAME
from tickwright.logs import configure_logs
from tickwright.playtest.players import MAX_PLAYERS
from tickwright.settings.configuration import Configuration
from tickwright.settings.host import HostSettings, ProgramSettings
from tickwright.settings.raw import RawSetting, setting_name
from tickwright_proto.errors import TickwrightError

_FLAGS: dict[str, dict[str, Any]] = {
    "host": {"metavar": "ADDRESS", "help": f"Address of the game port.  [default: {HostSettings.host}]"},
    "port": {"metavar": "N", "help": f"The game port; 0 picks a free one.  [default: {HostSettings.port}]"},
    "monitor-host": {"metavar": "ADDRESS", "help": f"Address of the monitor.  [default: {HostSettings.monitor_host}]"},
    "monitor-port": {"metavar": "N", "help": f"The monitor port.  [default: {HostSettings.monitor_port}]"},
    "save": {"metavar": "FILE", "help": "The save file: resumed if it exists, else created."},
    "speed": {"metavar": "0..4", "type": click.Choice(list("01234")), "help": "Speed to start at; 0 is paused."},
    "password": {"metavar": "TEXT", "help": "What players need to join. TICKWRIGHT_PASSWORD keeps it out of `ps`."},
    "open": {"is_flag": True, "help": "Need no password, even on an address that other machines can reach."},
    "page": {"metavar": "FOLDER", "help": "Static files with an index.html, which browsers get as the game's page."},
    "seed": {"metavar": "N", "help": "Seed of a new world."},
    "colonists": {"metavar": "N", "help": "Start with a working town of this size."},
    "scenario": {"metavar": "NAME", "help": "Start with a prepared situation."},
    "simulation": {
        "metavar": "GAME",
        "help": f"An installed game, module:object or file.py:object.  [default: {DEFAULT_GAME}]",
    },
    "mod": {"metavar": "PATH", "multiple": True, "help": "A mod's folder, or an installed mod's name. Repeatable."},
    "remove-mod": {"metavar": "NAME", "multiple": True, "help": "Take this mod out of the save, after a copy."},
}

RULES = ("simulation", "mod")
WORLD = ("seed", "colonists", "scenario")
HOSTING = ("host", "port", "monitor-host", "monitor-port", "save", "speed", "password", "open", "page", "remove-mod")

Handler = Callable[..., None]


def _seconds(text: str) -> float:
    """The type of a flag such as `--seconds`. Unlike click's FloatRange, it refuses `nan`."""
    with contextlib.suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return float(text)
    raise ValueError(f"{text!r} is not a number of seconds, 0 or more.")


SECONDS = click.types.FuncParamType(_seconds)


def _text(text: str) -> str:
    """The type of an argument that is sent to a server. A terminal in another encoding gives what can't be."""
    return text.encode(errors="replace").decode()


TEXT = click.types.FuncParamType(_text)


def setting_of(flag: str) -> str:
    # Not an alias for every source, since a simulation may have a setting called page.
    return "page_folder" if flag == "page" else setting_name(flag)


players_option = click.option(
    "--players",
    type=click.IntRange(1, MAX_PLAYERS),
    metavar="N",
    help="Have this many players join, leave and send commands, and the server send its own.",
)
from_save_option = click.option("--from-save", metavar="FILE", help="Go on where this save ends. It is never changed.")


def check_trace_file(trace: Path | None, out: Path | None) -> None:
    """Call it before the work, so that a typing mistake doesn't waste that."""
    if trace is None:
        return
    if not trace.parent.is_dir():
        raise TickwrightError(f"The trace can't be written to {trace}: there is no folder {trace.parent}.")
    if out and out.resolve() == trace.resolve():
        raise click.UsageError("--out and --trace need a file each.")


def settings_options(*flags: str) -> Callable[[Handler], Handler]:
    """Give a command these flags, `--config` and `--set`. It receives them all as one `configuration`."""

    def decorate(handler: Handler) -> Handler:
        @functools.wraps(handler)
        def configured(*, config: str | None, assignments: tuple[str, ...], **arguments: Any) -> None:
            given = dict(map(_assignment, assignments))
            for flag in flags:
                if (value := arguments.pop(flag.replace("-", "_"))) not in (None, (), False):
                    given[setting_of(flag)] = RawSetting(value, f"--{flag}")
            configuration = Configuration(given, os.environ, config)
            program = configuration.read(ProgramSettings)
            configure_logs(program.log_level, as_json=program.log_format == "json")
            handler(configuration=configuration, **arguments)

        options = [
            *(click.option(f"--{flag}", **_FLAGS[flag]) for flag in flags),
            click.option("--config", metavar="FILE", help="A TOML file of settings."),
            click.option("--set", "assignments", metavar="KEY=VALUE", multiple=True, help="Any setting. Repeatable."),
        ]
        decorated: Handler = configured
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate


def _assignment(text: str) -> tuple[str, RawSetting]:
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise click.UsageError("--set takes KEY=VALUE, such as --set pause_when_empty=true.")
    return setting_name(key), RawSetting(value, f"--set {key}")
