"""A game with its two ports, its save and its secrets, as `serve`, `demo` and `play` all host it."""

import contextlib
import dataclasses
import functools
import logging
import shlex
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path

from tickwright.browser.site import Site
from tickwright.credentials import Password, admin_token_file, admin_token_of_server, keep_secret, password_of_server
from tickwright.installed_games import DEFAULT_GAME
from tickwright.loading import SimulationFactory
from tickwright.process.garbage import finish_start
from tickwright.reloading import Reloader
from tickwright.reruns.command import replay_command
from tickwright.settings.configuration import Configuration
from tickwright.settings.host import HostSettings, ProgramSettings
from tickwright_proto.errors import SaveError, SettingsError, TransportError
from tickwright_server.manager import NetworkManager
from tickwright_server.monitor import Monitor
from tickwright_server.monitor.settings import MonitorSettings
from tickwright_server.settings import GameSettings
from tickwright_simulation.warmup import warm_up
from tickwright_transport import sockets
from tickwright_transport.address import host_and_port, is_loopback, parse_ip
from tickwright_transport.websocket import tls
from tickwright_transport.websocket.server import WebSocketTransport
from tickwright_transport.websocket.settings import WebSocketSettings

_MAX_NETWORK_LINKS = 3

log = logging.getLogger("tickwright.hosting")


@dataclass(frozen=True)
class HostedGame:
    manager: NetworkManager
    simulation: SimulationFactory
    save: Path
    monitor_url: str
    admin_token_source: str
    """Where the host finds the admin token."""
    _transport: WebSocketTransport
    _password: Password
    _has_window: bool
    _site: Site | None

    @property
    def url(self) -> str:
        """Where a client on this machine connects."""
        return self._transport.url

    @property
    def link(self) -> str | None:
        """What a browser on this machine opens, if browsers are served."""
        return self._site.url if self._site else None

    @property
    def password(self) -> str:
        return self.manager.settings.password

    @property
    def admin_token(self) -> str:
        return self.manager.settings.admin_token

    def invitation(self) -> list[str]:
        """Lines that say how to join. They hold the password only on the start that generated it."""
        transport, password, simulation = self._transport, self._password, self.simulation
        address = parse_ip(transport.host)
        everywhere = not transport.host or (address is not None and address.is_unspecified)
        url = f"{self.url.partition(':')[0]}://{host_and_port('HOST', transport.port)}" if everywhere else self.url
        words = ["play" if self._has_window else "bot", url]
        if simulation.target.lower() != DEFAULT_GAME:
            words += ["--simulation", simulation.target]
        for mod in simulation.mods:
            words += ["--mod", mod]
        if password.text:
            words += ["--password", password.text if password.is_new else "PASSWORD"]
        lines = [f"To join: tickwright {shlex.join(words)}"]
        if everywhere:
            lines.append("HOST is the name or address by which the players reach this machine.")
        if self._site:
            lines.append(f"In a browser: {self._site.url}")
            scheme = self._site.url.partition(":")[0]
            for ip in sockets.network_addresses()[:_MAX_NETWORK_LINKS] if everywhere else ():
                lines.append(f"On your network: {scheme}://{host_and_port(ip, transport.port)}/")
        if is_loopback(transport.host) and transport.settings.trusted_proxies:
            if not password.text:
                lines.append("There is no password, so whoever reaches the proxy can join; set one with --password.")
        elif is_loopback(transport.host):
            lines.append("Only this machine can join; to let others in, start with --host 0.0.0.0.")
        if password.is_new:
            lines.append(f"That password was generated and is shown only now. It is kept in {password.file}.")
        elif password.file:
            lines.append(f"The password is in {password.file}.")
        return lines


@contextlib.asynccontextmanager
async def hosting(
    configuration: Configuration, *, save: str | Path | None = None, any_ports: bool = False
) -> AsyncIterator[HostedGame]:
    """Run a game for the length of the block, and save it at the end.

    `save` overrides the setting. With `any_ports`, a default port that is taken gives way to a free one.
    """
    host, game = configuration.read(HostSettings), configuration.read(GameSettings).for_game(configuration.rules)
    port_settings, monitor_settings = configuration.read(WebSocketSettings), configuration.read(MonitorSettings)
    simulation = configuration.simulation
    has_window = simulation.game().declaration.window is not None
    save_file = _save_file(str(save or host.save))

    # Whatever can be wrong with the ports shows now, rather than after a compile and a new save.
    port = await _usable_port(host.host, host.port, any_ports and not configuration.is_given("port"))
    monitor_port = await _usable_port(
        host.monitor_host, host.monitor_port, any_ports and not configuration.is_given("monitor_port")
    )
    if port and port == monitor_port:
        raise SettingsError(f"The game and the monitor can't share port {port}; change port or monitor_port.")
    if port_settings.tls_certificate_file:
        tls.server_context(port_settings.tls_certificate_file, port_settings.tls_key_file)

    password = password_of_server(game.password, host, save_file)
    token_source = "as set in admin_token" if game.admin_token else f"in {admin_token_file(configuration)}"
    game = dataclasses.replace(game, password=password.text, admin_token=admin_token_of_server(configuration))
    transport = WebSocketTransport(host.host, port, settings=port_settings)
    manager = NetworkManager(simulation, transport, save=save_file, settings=game)
    site = _site(manager, host, configuration) if host.serve_browsers else None
    replaying = functools.partial(replay_command, simulation)
    monitor = Monitor(manager, host.monitor_host, monitor_port, settings=monitor_settings, replay_command=replaying)
    async with monitor:
        await warm_up(manager.simulation)
        async with site or contextlib.nullcontext(), manager:
            finish_start()
            # Only now, so that a start that fails doesn't leave behind a password that nobody has seen.
            if password.file and password.is_new:
                keep_secret(password.file, password.text)
            reloader = Reloader(configuration, manager, transport, monitor, site, save_file)
            manager.answer_reloads(reloader.reload)
            for report in configuration.overruled_by(manager.simulation.settings.world_values()):
                log.warning("%s", report)
            yield HostedGame(
                manager, simulation, save_file, monitor.url, token_source, transport, password, has_window, site
            )


def _site(manager: NetworkManager, host: HostSettings, configuration: Configuration) -> Site:
    game = configuration.simulation.game().declaration
    return Site(
        manager,
        host.page_folder or game.page,
        page_worker=game.page_worker,
        runtime_folder=configuration.read(ProgramSettings).runtime_folder,
        private_files=filter(None, (configuration.file, admin_token_file(configuration))),
    )


def _save_file(name: str) -> Path:
    if not name:
        raise SettingsError("save must name a file; for a game that isn't kept, run `tickwright demo`.")
    # Folders aren't made: a missing one is more likely a typo or an unmounted volume than a wish for a new world.
    if not Path(name).parent.is_dir():
        raise SaveError(f"The folder {Path(name).parent} doesn't exist, so the save can't be kept there.")
    return Path(name)


async def _usable_port(host: str, port: int, or_any: bool) -> int:
    try:
        for listening in await sockets.listen(host, port):
            listening.close()
    except TransportError:
        if or_any:
            return 0
        raise
    return port
