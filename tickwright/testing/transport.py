"""The transports of the sandbox's server and clients, which carry their messages over its network."""

import asyncio
from collections import deque
from collections.abc import Callable

from tickwright.testing.loop import FakeLoop
from tickwright.testing.machines import Machine, Network
from tickwright_proto.errors import TransportError
from tickwright_proto.futures import resolve
from tickwright_proto.transport import TransportListener


class FakeConnection:
    """Both ends of one connection. The server knows it as a `Connection`."""

    address = "sandbox"

    def __init__(
        self,
        server: "FakeServerTransport",
        peer: Machine,
        network: Network,
        receive: Callable[[bytes], None],
        lost: Callable[[], None],
    ) -> None:
        self.is_open = True
        """At the peer's end."""
        self._server = server
        self._peer = peer.loop
        self._network = network
        self._receive = receive
        self._lost = lost

    @property
    def round_trip_ns(self) -> int:
        return int(2e9 * self._network.delay_seconds)

    def send(self, payload: bytes) -> None:
        if self in self._server.connections:
            self._network.carry(self._server.loop, self._peer, len(payload), self._reach_peer, payload)

    def close(self, reason: str) -> None:
        if self in self._server.connections:
            del self._server.connections[self]
            self._network.carry(self._server.loop, self._peer, 0, self._end)
            self._server.loop.call_soon(self._server.listener.disconnected, self, reason)

    def send_to_server(self, payload: bytes) -> None:
        if self.is_open:
            self._network.carry(self._peer, self._server.loop, len(payload), self._reach_server, payload)

    def cut(self, *, server_notices: bool) -> None:
        """Break at the peer's end. What is on its way there is lost."""
        if server_notices:
            self._network.carry(self._peer, self._server.loop, 0, self.close, "The link was cut.")
        self._end()

    def _reach_server(self, payload: bytes) -> None:
        if self in self._server.connections:
            self._server.listener.received(self, payload)

    def _reach_peer(self, payload: bytes) -> None:
        if self.is_open:
            self._receive(payload)

    def _end(self) -> None:
        if self.is_open:
            self.is_open = False
            self._lost()


class FakeServerTransport:
    listener: TransportListener

    def __init__(self, loop: FakeLoop) -> None:
        self.loop = loop
        self.connections: dict[FakeConnection, None] = {}

    async def start(self, listener: TransportListener) -> None:
        self.listener = listener

    async def stop(self) -> None:
        self.close_connections()

    def accept(self, connection: FakeConnection) -> FakeConnection:
        self.connections[connection] = None
        self.listener.connected(connection)
        return connection

    def close_connections(self) -> None:
        for connection in list(self.connections):
            connection.close("The server went down.")


Dial = Callable[[Callable[[bytes], None], Callable[[], None]], FakeConnection]
"""Takes what to call with each payload and at the end, and connects or raises TransportError."""


class FakeClientTransport:
    def __init__(self, loop: FakeLoop, dial: Dial) -> None:
        self.connection: FakeConnection | None = None
        self.withheld: set[bytes] = set()
        """Payloads that it never sends."""
        self._loop = loop
        self._dial = dial
        self._inbox: deque[bytes] = deque()
        self._arrival: asyncio.Future[None] | None = None

    async def connect(self) -> None:
        # Not before the clock runs, so that a test can first set up the network of a client that it has just added.
        self._arrival = self._loop.create_future()
        self._loop.call_later(0, self._wake)
        await self._arrival
        self._inbox.clear()
        self.connection = self._dial(self._put, self._wake)

    def send(self, payload: bytes) -> None:
        if self.connection and payload not in self.withheld:
            self.connection.send_to_server(payload)

    async def receive(self) -> bytes:
        while not self._inbox:
            if not (self.connection and self.connection.is_open):
                raise TransportError("The link was cut.")
            self._arrival = self._loop.create_future()
            await self._arrival
        return self._inbox.popleft()

    async def close(self) -> None:
        if self.connection and self.connection.is_open:
            self.connection.cut(server_notices=True)

    def _put(self, payload: bytes) -> None:
        self._inbox.append(payload)
        self._wake()

    def _wake(self) -> None:
        if self._arrival:
            resolve(self._arrival, None)
