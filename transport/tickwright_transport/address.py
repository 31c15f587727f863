"""Hosts and URLs as people type them."""

import ipaddress
from urllib.parse import urlsplit

from tickwright_proto.errors import TransportError

DEFAULT_PORT = 8765
_SCHEMES = {"ws": "ws", "wss": "wss", "http": "ws", "https": "wss"}


def parse_ip(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    """None for a name. An IPv4 peer of an IPv6 socket gets its own address back."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def is_loopback(host: str) -> bool:
    address = parse_ip(host)
    return address.is_loopback if address else host.lower().rstrip(".") == "localhost"


def host_and_port(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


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
    return parts._replace(scheme=scheme, netloc=host_and_port(host, port), fragment="").geturl()
