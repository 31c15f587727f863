"""A client's own address, when a reverse proxy stands between it and the server."""

import ipaddress
from collections.abc import Iterable

from tickwright_proto.errors import SettingsError
from tickwright_transport.address import parse_ip, split_host

FORWARDED_FOR = "X-Forwarded-For"


class TrustedProxies:
    """The setting `trusted_proxies`."""

    def __init__(self, text: str) -> None:
        self._networks = [_network(word) for word in text.replace(",", " ").split()]

    def __contains__(self, address: str) -> bool:
        ip = parse_ip(address) if self._networks else None
        return ip is not None and any(ip in network for network in self._networks)

    def client_address(self, peer: str, forwarded_for: Iterable[str]) -> str:
        """`forwarded_for` is every such header of the request, in order.

        Each proxy appends the address that it sees, so an entry is believed only if a trusted proxy wrote it.
        """
        address = peer
        for entry in reversed(",".join(forwarded_for).split(",")):
            # Some proxies add the port. A zone may be any text, and means nothing on this machine.
            if address not in self or not (ip := parse_ip(split_host(entry)[0].partition("%")[0])):
                break
            address = str(ip)
        return address


def _network(word: str) -> ipaddress.IPv4Network | ipaddress.IPv6Network:
    try:
        network = ipaddress.ip_network(parse_ip(word.strip("[]")) or word, strict=False)
    except ValueError:
        raise SettingsError(
            f"trusted_proxies must hold IP addresses or networks, such as 127.0.0.1 or 10.0.0.0/8, not {word!r}."
        ) from None
    if network.prefixlen == 0:
        raise SettingsError(f"trusted_proxies can't hold {word}, since every client could then choose its address.")
    return network
