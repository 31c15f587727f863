"""The limits and the security of the game port."""

import re
from dataclasses import dataclass

from tickwright_proto.errors import SettingsError
from tickwright_simulation.settings import Settings, setting
from tickwright_transport.address import origins_in
from tickwright_transport.proxies import TrustedProxies


@dataclass(frozen=True, kw_only=True)
class WebSocketSettings(Settings):
    max_connections: int = setting(2000, "Connections at once, of every role.", minimum=1, maximum=100_000)
    max_connections_per_address: int = setting(64, "Connections at once from one address, loopback apart.", minimum=1)
    max_downloads: int = setting(
        512, "Downloads by browsers at once; they don't count as connections.", minimum=1, maximum=10_000
    )
    max_downloads_per_address: int = setting(128, "Downloads at once from one address, loopback apart.", minimum=1)
    handshake_seconds: float = setting(5.0, "Time to open a WebSocket, TLS included.", minimum=0.05, maximum=600)
    silence_seconds: float = setting(30.0, "Silence after which a client is disconnected.", minimum=0.05, maximum=3600)
    receive_kb_per_second: int = setting(
        256, "KiB a second that are read from one client, after a burst of twice that.", minimum=64
    )
    max_backlog_mb: int = setting(4, "MiB that may wait for one client; more disconnects it.", minimum=2, maximum=1024)
    allowed_origins: str = setting(
        "", "Web pages that may connect besides the game's own, with commas: https://example.org."
    )
    trusted_proxies: str = setting(
        "", "Addresses and networks whose X-Forwarded-For is believed, on both ports, with commas: 10.0.0.0/8."
    )
    path_prefix: str = setting("", "A path that a proxy passes on, under which the page is served too: /game.")
    tls_certificate_file: str = setting("", "PEM file with the certificate chain, to serve wss://.")
    tls_key_file: str = setting("", "PEM file with the private key, unless the certificate's file holds it.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.tls_key_file and not self.tls_certificate_file:
            raise SettingsError("tls_key_file needs tls_certificate_file as well.")
        TrustedProxies(self.trusted_proxies)
        if not re.fullmatch(r"/?([\w~-][\w.~-]*(/|$))*", self.path_prefix):
            raise SettingsError(f"path_prefix must be a path such as /game, not {self.path_prefix!r}.")
        for origin in self.origins():
            scheme, _, host = origin.partition("://")
            if origin != "null" and not (scheme and host and "/" not in host and "*" not in host):
                raise SettingsError(f"allowed_origins must hold origins such as https://example.org, not {origin!r}.")

    def origins(self) -> list[str]:
        """`allowed_origins` as a browser would send them."""
        return origins_in(self.allowed_origins)
