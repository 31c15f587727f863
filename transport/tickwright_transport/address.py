"""Hosts and URLs as people type them."""

import ipaddress
import re
from urllib.parse import urlsplit

from tickwright_proto.errors import TransportError

DEFAULT_PORT = 8765
_SCHEMES = {"ws": "ws", "wss": "wss", "http": "ws", "https": "wss"}
_USUAL_PORTS = {"http": ":80", "https": ":443"}


def parse_ip(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    """None for a name. An IPv4 peer of an IPv6 socket gets its own address back."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def is_loopback(host: str) -> bool:
    host, _ = split_host(host)
    address = parse_ip(host)
    return address.is_loopback if address else host.lower().rstrip(".") == "localhost"


def household(address: str) -> str:
    """What limits count as one address: with IPv6, a household has a whole /64."""
    ip = parse_ip(address)
    return address if ip is None or ip.version == 4 else str(ipaddress.IPv6Network((int(ip), 64), strict=False))


def host_and_port(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def split_host(text: str) -> tuple[str, int | None]:
    """The bare host in `HOST`, `[HOST]`, `HOST:PORT` or a URL, and the port if it names one.

    Anything else comes back as it is, for the resolver to refuse.
    """
    typed = text.strip()
    if parse_ip(typed):
        return _without_idle_zone(typed), None
    try:
        parts = urlsplit(typed if "://" in typed else f"//{typed}")
        host, port = parts.hostname, parts.port
    except ValueError:
        return text, None
    # An empty host would mean every address of the machine.
    if not host or "@" in typed or parts.scheme not in ("", *_SCHEMES) or (parts.path.strip("/") and not parts.scheme):
        return text, None
    return _host_in_url(host), port


def listening_address(host: str, port: int, default_port: int) -> tuple[str, int]:
    """The bare host and the port to listen on. A port that `host` names takes the place of the default one."""
    bare_host, named_port = split_host(host)
    if named_port is not None and port not in (named_port, default_port):
        raise TransportError(f"The host {host} names port {named_port}, but the port is {port}; give only one.")
    return bare_host, port if named_port is None else named_port


def websocket_url(text: str, default_port: int = DEFAULT_PORT) -> str:
    """A ws:// or wss:// URL with its port. A bare host gets `default_port`, and a URL its scheme's usual one."""
    text = text.strip()
    if "@" in text:
        raise TransportError("A server's address can't hold a name or password.")
    bare = "://" not in text
    try:
        parts = urlsplit(f"ws://{host_and_port(text, default_port) if parse_ip(text) else text}" if bare else text)
        scheme, host, port = _SCHEMES[parts.scheme], parts.hostname, parts.port
        if not host or port == 0 or " " in text or not text.isprintable():
            raise ValueError(text)
        host.encode("idna")
    except (KeyError, ValueError):
        raise TransportError(f"{text!r} is not a server's address, such as HOST or ws://HOST:PORT.") from None
    port = port or (default_port if bare else 443 if scheme == "wss" else 80)
    return parts._replace(scheme=scheme, netloc=host_and_port(_host_in_url(host), port), fragment="").geturl()


def origins_in(text: str) -> list[str]:
    """The origins in a setting, as browsers send them: in lower case, without a slash or the scheme's usual port."""
    origins = (origin.rstrip("/") for origin in text.lower().replace(",", " ").split())
    return [origin.removesuffix(_USUAL_PORTS.get(origin.partition(":")[0], "")) for origin in origins]


def _host_in_url(host: str) -> str:
    # A URL may spell the percent sign before a zone as %25.
    return _without_idle_zone(re.sub("%25(?=.)", "%", host, count=1))


def _without_idle_zone(host: str) -> str:
    """Resolvers refuse a zone's name on the loopback address, which needs none."""
    address = parse_ip(host)
    return host.partition("%")[0] if address and address.is_loopback else host
