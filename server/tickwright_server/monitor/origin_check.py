"""Keeps other people's web pages off the monitor port, which asks for no secret.

A page can try two ways. It can call the port directly, and then its Origin header gives it away. Or it can point its
own DNS name at this machine ("rebinding"), and then the Host header does.
"""

import re
from collections.abc import Mapping

from tickwright_proto.errors import SettingsError
from tickwright_server.web.host_names import is_private_name, name_in
from tickwright_transport.address import origins_in

_ORIGIN = re.compile(r"https?://([a-z0-9_.-]+|\[[0-9a-f:.]+\])(:[0-9]{1,5})?")


def parse_origins(text: str) -> list[str]:
    """Read the setting `monitor_origins`, into the form in which browsers send an origin."""
    origins = origins_in(text)
    for origin in origins:
        if not _ORIGIN.fullmatch(origin):
            raise SettingsError(f"monitor_origins must list origins like http://localhost:3000, not {origin!r}.")
    return origins


class OriginCheck:
    def __init__(self, origins: list[str]) -> None:
        self.allow(origins)

    def allow(self, origins: list[str]) -> None:
        self.origins = origins
        self._names = set(map(name_in, origins))

    def refusal(self, headers: Mapping[str, str], *, any_name: bool) -> str | None:
        """The reason to refuse a request, or None. With `any_name`, programs may call this machine what they like."""
        hosts = _values(headers, "host")
        origins = _values(headers, "origin")
        if len(hosts) > 1 or len(origins) > 1:
            return "The request names more than one host or origin."
        host = hosts[0] if hosts else ""
        if origins and origins[0] in self.origins:
            return None
        if origins and origins[0] not in (f"http://{host}", f"https://{host}"):
            return "A page from another origin may not use this port, unless the setting monitor_origins lists it."
        if not hosts or self._is_ours(name_in(host)) or (any_name and not _is_browser(headers)):
            return None
        return "Use this port by its IP address or as localhost, or list this address in the setting monitor_origins."

    def _is_ours(self, name: str) -> bool:
        return name in self._names or is_private_name(name)


def _values(headers: Mapping[str, str], name: str) -> list[str]:
    """Every value of a header that may be repeated, in lower case."""
    return [value.lower() for key, value in headers.items() if key.lower() == name]


def _is_browser(headers: Mapping[str, str]) -> bool:
    # Certain for a WebSocket, which a browser never opens without Origin; for a plain GET, the best there is.
    agents = _values(headers, "user-agent")
    return "Origin" in headers or "Accept-Language" in headers or any(name.startswith("mozilla/") for name in agents)
