"""Everything that was given to one command, read as whichever settings class is asked for."""

import dataclasses
import difflib
import logging
import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from tickwright.loading import SimulationFactory, simulation_class
from tickwright.settings.file import read_file
from tickwright.settings.host import HostSettings, ProgramSettings, with_bare_hosts
from tickwright.settings.raw import RawSetting, setting_name
from tickwright_proto.errors import SettingsError
from tickwright_server.monitor.settings import MonitorSettings
from tickwright_server.settings import GameSettings
from tickwright_simulation.settings import Settings
from tickwright_simulation.simulation import Simulation
from tickwright_transport.websocket.settings import WebSocketSettings

PREFIX = "TICKWRIGHT_"
ENGINE_SETTINGS: Mapping[str, type[Settings]] = {
    "Hosting": HostSettings,
    "The game": GameSettings,
    "The game port": WebSocketSettings,
    "The monitor port": MonitorSettings,
    "Every command": ProgramSettings,
}

# Kubernetes describes a service called tickwright to every pod as TICKWRIGHT_PORT=tcp://10.0.0.1:8765 and the like.
_SERVICE_LINK = re.compile(r"(^|_)SERVICE_(HOST|PORT\w*)=|PORT_\d+_(TCP|UDP)\w*=|PORT=(tcp|udp)://")

Kind = TypeVar("Kind", bound=Settings)
log = logging.getLogger("tickwright.settings")


class Configuration:
    def __init__(
        self, flags: Mapping[str, RawSetting], environment: Mapping[str, str], file: str | None = None
    ) -> None:
        self._sources = flags, dict(environment), file
        self._variables = {
            setting_name(variable): RawSetting(value, variable)
            for variable, value in environment.items()
            # Compose passes on a variable that isn't set as an empty one.
            if variable.startswith(PREFIX) and value.strip() and not _SERVICE_LINK.search(f"{variable}={value}")
        }
        self._variables.pop("config", None)
        file = file or environment.get(f"{PREFIX}CONFIG", "").strip()
        self.file = Path(file) if file else None
        from_file = read_file(self.file) if self.file else {}
        from_file, self._variables, flags = map(with_bare_hosts, (from_file, self._variables, flags))
        self._flags, self._from_file = flags, from_file
        self._written = {**from_file, **flags}
        self._given = {**from_file, **self._variables, **flags}

    def read_again(self) -> "Configuration":
        """With the same flags and variables, and what the file holds now."""
        return Configuration(*self._sources)

    def overridden(self) -> dict[str, str]:
        """The settings whose line in the file is in vain, each with the flag or variable that wins."""
        winners = {name: self._given[name] for name, line in self._from_file.items() if self._given[name] is not line}
        return {name: winner.origin for name, winner in winners.items()}

    def is_given(self, name: str) -> bool:
        return name in self._given

    def is_flagged(self, name: str) -> bool:
        return name in self._flags

    def read(self, kind: type[Kind]) -> Kind:
        return kind(**self._values(kind))

    def groups(self) -> dict[str, type[Settings]]:
        """Every settings class, by a title for its settings."""
        return {**ENGINE_SETTINGS, "The simulation": self.rules.settings_type}

    @cached_property
    def rules(self) -> type[Simulation]:
        """The chosen simulation's class, which this imports."""
        return simulation_class(self.read(ProgramSettings).simulation, Path.cwd())

    @cached_property
    def simulation(self) -> SimulationFactory:
        """Makes the chosen simulation. Only now are all names known, so this is where a wrong one is refused."""
        program = self.read(ProgramSettings)
        self.check_names()
        settings = self._values(self.rules.settings_type)
        return SimulationFactory(program.simulation, settings, program.mods, removed_mods=program.remove_mods)

    def overruled_by(self, world: Mapping[str, Any]) -> list[str]:
        """A sentence for each setting that was given in vain, since the world was made with another value."""
        return [
            f"{self._given[name].origin} is {value!r}, but the saved world was made with {world[name]!r} and keeps it; "
            "for a new world, name another save."
            for name, value in self.simulation.settings.items()
            if world.get(name, value) != value
        ]

    def _values(self, kind: type[Settings]) -> dict[str, Any]:
        fields = dataclasses.fields(kind)
        return {field.name: self._given[field.name].read(field) for field in fields if field.name in self._given}

    def check_names(self) -> None:
        simulation = self.read(ProgramSettings).simulation
        known = [field.name for kind in self.groups().values() for field in dataclasses.fields(kind)]
        if shared := [name for name in known if known.count(name) > 1]:
            raise SettingsError(f"{simulation} declares {shared[0]}, which is a setting of the server; rename it.")
        for name, given in self._written.items():
            if name not in known:
                nearest = difflib.get_close_matches(name, known, n=1)
                fix = f"did you mean {nearest[0]}?" if nearest else "`serve --example-config` lists them all."
                raise SettingsError(f"{given.origin} is not a setting of the server or of {simulation}; {fix}")
        # Other programs share the environment, so a strange variable is no error.
        for name, given in self._variables.items():
            if name not in known and (nearest := difflib.get_close_matches(name, known, n=1, cutoff=0.75)):
                log.warning("%s is not a setting; did you mean %s?", given.origin, PREFIX + nearest[0].upper())
