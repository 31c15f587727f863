"""Who gets a connection."""

import logging
from collections import Counter

from tickwright_proto.clock import monotonic
from tickwright_transport.address import household, parse_ip
from tickwright_transport.proxies import TrustedProxies

_MAX_REFUSING = 32
"""Clients that are being told why they can't connect. Any more are disconnected without a response."""
_WARNING_SECONDS = 60.0
_HINT_SECONDS = 3600.0
_FROM_ONE_ADDRESS = "from one address."
_SHARED_ADDRESS = (
    " If that address is a proxy, add it to trusted_proxies. If players share it, as behind one router or "
    "Docker Desktop, raise max_connections_per_address and max_downloads_per_address."
)

log = logging.getLogger("tickwright.transport")


class Admission:
    """Counts connections, in all and by address."""

    def __init__(self, max_connections: int, max_per_address: int, noun: str = "connections") -> None:
        self._noun = noun
        self.limits = max_connections, max_per_address
        """In all, and for one address. Lowering them ends no connection."""
        self._total = 0
        self._by_network: Counter[str | None] = Counter()

    def enter(self, address: str) -> str | None:
        """Why not, or None if admitted; then call `leave` at the end."""
        network, (max_connections, max_per_address) = _network(address), self.limits
        if self._total >= max_connections:
            return f"The server is full: its limit is {max_connections} {self._noun}."
        if network is not None and self._by_network[network] >= max_per_address:
            return f"The server takes at most {max_per_address} {self._noun} {_FROM_ONE_ADDRESS}"
        self.count(address)
        return None

    def count(self, address: str) -> None:
        self._total += 1
        self._by_network[_network(address)] += 1

    def leave(self, address: str) -> None:
        network = _network(address)
        self._total -= 1
        self._by_network[network] -= 1
        if not self._by_network[network]:
            del self._by_network[network]


class PortLimits:
    """Says which limit each socket counts against, and for which address.

    Only its request shows whether it is a player or a download, and whom a proxy has opened it for.
    """

    def __init__(self, players: Admission, proxies: TrustedProxies) -> None:
        self.players = players
        self.downloads: Admission | None = None
        self.proxies = proxies
        self._refusing = Admission(_MAX_REFUSING, _MAX_REFUSING)
        self._places: dict[object, tuple[Admission, str]] = {}
        self._next_warning_at = self._next_hint_at = 0.0

    def accept(self, socket: object, peer: str) -> bool:
        """If true, call `leave` at the end. Downloads come first, so that a rush of them doesn't turn a player away."""
        address = self._counted(peer)
        for admission in filter(None, (self.downloads, self.players, self._refusing)):
            if admission.enter(address) is None:
                self._places[socket] = admission, address
                return True
        self._warn(peer, "Too many connections are waiting to be refused.")
        return False

    def client_address(self, peer: str, forwarded_for: list[str]) -> str:
        if forwarded_for and peer not in self.proxies and monotonic() >= self._next_hint_at:
            self._next_hint_at = monotonic() + _HINT_SECONDS
            log.warning(
                "A request from %s has an X-Forwarded-For header, which is ignored. If that is a proxy of yours, "
                "add it to trusted_proxies: until then, all players behind it share one address and its limits.",
                peer,
            )
        return self.proxies.client_address(peer, forwarded_for)

    def settle(self, socket: object, address: str, *, is_download: bool) -> str | None:
        """Count it as what it has turned out to be, or return why it can't be served."""
        wanted, counted = (is_download and self.downloads) or self.players, self._counted(address)
        held, held_for = self._places[socket]
        if (held, held_for) == (wanted, counted):
            return None
        held.leave(held_for)
        if refusal := wanted.enter(counted):
            held.count(held_for)
            self._warn(address, refusal + _SHARED_ADDRESS * refusal.endswith(_FROM_ONE_ADDRESS))
            return refusal
        self._places[socket] = wanted, counted
        return None

    def leave(self, socket: object) -> None:
        admission, address = self._places.pop(socket)
        admission.leave(address)

    def _counted(self, address: str) -> str:
        """A trusted proxy stands for many, so only the totals limit it."""
        return "" if address in self.proxies else address

    def _warn(self, address: str, refusal: str) -> None:
        if monotonic() >= self._next_warning_at:
            self._next_warning_at = monotonic() + _WARNING_SECONDS
            log.warning("Refused a connection from %s: %s", address, refusal)


def _network(address: str) -> str | None:
    """None for loopback, behind which may stand a reverse proxy."""
    ip = parse_ip(address)
    return None if ip is None or ip.is_loopback else household(address)
