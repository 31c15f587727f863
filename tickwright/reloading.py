"""`admin reload`: reads a hosted game's settings and certificate again, and applies what can change while it runs."""

import asyncio
import dataclasses
import json
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tickwright.browser.site import Site
from tickwright.credentials import admin_token_file, admin_token_of_server, keep_secret, password_of_server
from tickwright.logs import configure_logs
from tickwright.settings.configuration import ENGINE_SETTINGS, Configuration, Kind
from tickwright.settings.host import HostSettings, ProgramSettings
from tickwright_proto.errors import SettingsError, TickwrightError
from tickwright_proto.transport import Connection
from tickwright_server.manager import NetworkManager
from tickwright_server.monitor import Monitor
from tickwright_server.monitor.settings import MonitorSettings
from tickwright_server.settings import GameSettings
from tickwright_simulation.settings import spec_of
from tickwright_transport.websocket.server import WebSocketTransport
from tickwright_transport.websocket.settings import WebSocketSettings
from tickwright_transport.websocket.tls import Certificate

_CAN_CHANGE = frozenset(
    {"open", "admin_token_file", "ca_file", "log_level", "log_format", "monitor_origins", "password", "admin_token"}
    | {"pause_when_empty", "players_set_speed", "limit_catch_up", "slow_down_floor", "overload_tick_ms", "max_players"}
    | {"leave_after_seconds", "commands_per_second", "autosave_seconds", "stats_seconds", "profiler_enabled"}
    | {field.name for field in dataclasses.fields(WebSocketSettings)}
)
_TLS_FILES = ("tls_certificate_file", "tls_key_file")
_LONGEST_VALUE = 60

log = logging.getLogger("tickwright.hosting")


@dataclass
class _Plan:
    """What a reload has read and checked. Applying it can't fail."""

    configuration: Configuration
    values: dict[str, Any]
    """Every setting, as it will be in force."""
    certificate: Certificate | None
    waiting: list[str]
    notes: list[str]


class Reloader:
    def __init__(
        self,
        configuration: Configuration,
        manager: NetworkManager,
        transport: WebSocketTransport,
        monitor: Monitor,
        site: Site | None,
        save: Path,
    ) -> None:
        self._save = save
        self._started_with = configuration
        self._manager, self._transport, self._monitor, self._site = manager, transport, monitor, site
        self._fields = {
            field.name: field for kind in configuration.groups().values() for field in dataclasses.fields(kind)
        }
        self._values = self._read(configuration) | dataclasses.asdict(manager.settings)

    async def reload(self, asker: Connection) -> dict[str, Any]:
        """Returns the report, which holds no secret. Raises TickwrightError, having changed nothing."""
        try:
            plan = await asyncio.to_thread(self._plan)
        except TickwrightError as error:
            log.warning("A reload changed nothing. %s", error)
            raise TickwrightError(f"Nothing was changed. {error}") from error
        report = self._report(plan)
        self._apply(plan, asker)
        log.info("Reloaded. %s", report["text"].replace("\n", " "))
        return report

    def _read(self, configuration: Configuration) -> dict[str, Any]:
        rules = self._started_with.rules
        groups = [configuration.read(kind) for kind in ENGINE_SETTINGS.values()]
        groups.append(configuration.read(GameSettings).for_game(rules))
        # Another game's settings can't be judged without importing it.
        if configuration.read(ProgramSettings).simulation == self._started_with.read(ProgramSettings).simulation:
            configuration.rules = rules
            configuration.check_names()
            groups.append(configuration.read(rules.settings_type))
        return {field.name: getattr(group, field.name) for group in groups for field in dataclasses.fields(group)}

    def _plan(self) -> _Plan:
        configuration, old = self._started_with.read_again(), self._values
        wanted, served = self._read(configuration), self._transport.served_certificate
        can_change, certificate, files = _CAN_CHANGE, None, [wanted[name] for name in _TLS_FILES]
        if served and any(files):
            certificate = served.successor(*files)
        elif served or any(files):
            # Turning TLS on or off would change the game's address.
            can_change -= set(_TLS_FILES)
            if any(files):
                Certificate.load(*files)
        values = old | {name: value for name, value in wanted.items() if name in can_change}
        waiting = [name for name, value in wanted.items() if value != values[name]]

        password = password_of_server(values["password"], _group(HostSettings, values), self._save)
        # A game on loopback gets no generated password, so a file that was cut short would open it to the internet.
        if old["password"] and old["trusted_proxies"] and not (password.text or values["open"]):
            raise SettingsError("The game is behind a proxy and would lose its password; set open = true to mean that.")

        # Last, since these may write a file.
        notes = []
        values["admin_token"] = admin_token_of_server(configuration, fallback=old["admin_token"])
        values["password"] = password.text
        if password.file and password.is_new:
            values["password"] = keep_secret(password.file, password.text)
        if password.file and values["password"] != old["password"]:
            notes.append(f"The password was generated, and is in {password.file}.")
        return _Plan(configuration, values, certificate, waiting, notes)

    def _apply(self, plan: _Plan, asker: Connection) -> None:
        old, values = self._values, plan.values
        self._values = values
        self._manager.apply_reload(_group(GameSettings, values), asker)
        self._transport.apply_reload(_group(WebSocketSettings, values), plan.certificate)
        has_new_token = values["admin_token"] != old["admin_token"]
        self._monitor.apply_reload(_group(MonitorSettings, values), has_new_token=has_new_token)
        if self._site:
            self._site.apply_reload([admin_token_file(plan.configuration)])
        if any(values[name] != old[name] for name in ("log_level", "log_format")):
            configure_logs(values["log_level"], as_json=values["log_format"] == "json")

    def _report(self, plan: _Plan) -> dict[str, Any]:
        changed = [name for name, value in plan.values.items() if value != self._values[name]]
        of_world = [name for name in plan.waiting if spec_of(self._fields[name]).world]
        restart = [name for name in plan.waiting if name not in of_world]
        overridden = plan.configuration.overridden()
        lines = [self._describe(name, plan.values[name]) for name in changed] + plan.notes
        is_renewed = plan.certificate and plan.certificate is not self._transport.served_certificate
        if is_renewed:
            changed.append("certificate")
            lines.append("The TLS certificate is new, for connections from now on.")
        lines = lines or ["Nothing changed."]
        if plan.certificate and not is_renewed:
            lines.append("The TLS certificate in the files is already being served.")
        if restart:
            lines.append(f"Needs a restart: {', '.join(restart)}.")
        if of_world:
            lines.append(f"Fixed when the world was made: {', '.join(of_world)}.")
        lines += [f"{origin} wins over the file's {name}." for name, origin in overridden.items()]
        if not plan.configuration.file:
            lines.append("The server has no settings file (--config). Flags and variables need a restart.")
        return {"text": "\n".join(lines), "changed": changed, "needs_restart": restart, "overridden": list(overridden)}

    def _describe(self, name: str, value: Any) -> str:
        if name == "password" and not value:
            return "password is removed: whoever reaches the game port may join."
        if name == "password":
            return "password has changed. Whoever is connected stays, and needs the new one to come back."
        if name == "admin_token":
            return "admin_token has changed. Other admins who are connected have lost their rights."
        if spec_of(self._fields[name]).secret:
            return f"{name} has changed."
        return f"{name} is now {_shown(value)}, and was {_shown(self._values[name])}."


def _group(kind: type[Kind], values: dict[str, Any]) -> Kind:
    return kind(**{field.name: values[field.name] for field in dataclasses.fields(kind)})


def _shown(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."
