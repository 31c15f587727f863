"""How a game is run. None of it changes the simulation's results."""

import dataclasses
import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from tickwright_proto.errors import SettingsError, SimulationError
from tickwright_proto.pacing import DEFAULT_TICK_RATE
from tickwright_simulation.settings import Settings, setting, spec_of
from tickwright_simulation.simulation import Simulation
from tickwright_simulation.tick_rate import class_tick_rate


@dataclass(frozen=True, kw_only=True)
class GameSettings(Settings):
    speed: int = setting(
        -1, "Speed to start at: 0 (paused) to 4. With -1, the save's, or 1 in a new game.", minimum=-1, maximum=4
    )
    pause_when_empty: bool = setting(False, "Pause while no player is connected.")
    players_set_speed: bool = setting(True, "Let any player pause and set the speed, rather than admins only.")
    limit_catch_up: bool = setting(True, "Drop the time lost in a hitch instead of running it all at once.")
    slow_down_floor: float = setting(
        0.5, "How far the game slows for a player, as a share of its speed; 1 is never.", minimum=0.1, maximum=1
    )
    overload_tick_ms: float = setting(
        16.0, "Average tick time above which the simulation sheds load. The default follows tick_rate.", minimum=0.001
    )
    password: str = setting("", "What players and spectators need to join.", secret=True)
    admin_token: str = setting("", "What admin actions and the analyzer need.", secret=True)
    max_players: int = setting(256, "Players at once. Spectators count only as connections.", minimum=1, maximum=1000)
    leave_after_seconds: float = setting(
        15.0, "How long a player may be disconnected before the rules hear that they left.", minimum=0, maximum=3600
    )
    commands_per_second: int = setting(
        30, "Commands a player may send a second, after a burst of 128.", minimum=1, maximum=100
    )
    autosave_seconds: float = setting(60.0, "Time between snapshots in the save.", minimum=0.1)
    max_save_mb: int = setting(256, "Size above which the save's oldest history is dropped.", minimum=1)
    stats_seconds: float = setting(60.0, "Time between the stats lines in the log; 0 for none.", minimum=0)
    profiler_enabled: bool = setting(True, "Publish a record for every tick.")

    def __new__(cls, **given: Any) -> Self:
        # Only a setting that the host left out gives way to a game's default, even if the host chose the engine's.
        settings = super().__new__(cls)
        vars(settings)["_given"] = frozenset(given)
        return settings

    def for_game(self, rules: Simulation | type[Simulation]) -> Self:
        """These settings, with the game's `host_defaults` for those that weren't given."""
        defaults = {name: value for name, value in host_defaults_of(rules).items() if name not in vars(self)["_given"]}
        return dataclasses.replace(self, **defaults) if defaults else self


_NAMES = [field.name for field in dataclasses.fields(GameSettings)]
_DEFAULTABLE = [field.name for field in dataclasses.fields(GameSettings) if not spec_of(field).secret]


def host_defaults_of(rules: Simulation | type[Simulation]) -> dict[str, Any]:
    defaults = _declared_defaults(rules)
    try:
        if unknown := [name for name in defaults if name not in _DEFAULTABLE]:
            raise SettingsError(f"they can have {', '.join(_DEFAULTABLE)}, but not {unknown[0]!r}.")
        GameSettings(**defaults)
    except (SettingsError, TypeError, ValueError) as error:
        raise SimulationError(f"The rules' host_defaults are wrong: {str(error).rstrip('.')}.") from error
    rate = class_tick_rate(rules if isinstance(rules, type) else type(rules))
    if rate and rate != DEFAULT_TICK_RATE:
        defaults.setdefault("overload_tick_ms", round(GameSettings.overload_tick_ms * DEFAULT_TICK_RATE / rate, 1))
    return defaults


def _declared_defaults(rules: Simulation | type[Simulation]) -> dict[str, Any]:
    """Version 0.1 left the name to games, so only a mapping that names one of the host's settings is a declaration."""
    value = inspect.getattr_static(rules, "host_defaults")
    if isinstance(value, Mapping) and (not value or any(name in value for name in _NAMES)):
        return dict(value)
    if isinstance(rules, Simulation):
        rules.probe_sink.warn_once(
            "host_defaults",
            f"{type(rules).__name__}.host_defaults is no mapping of the host's settings, so it sets no default. "
            f"Those are {', '.join(_DEFAULTABLE)}.",
        )
    return {}
