"""What the server and the client need of whatever carries their messages: whole payloads, reliably, in order.

A transport may also have `get_transport_profiler_data` and `profiler_enabled`: see `ITransportProfilerData`.
"""

from typing import Protocol


class Connection(Protocol):
    """One peer, as the server sees it. It is hashed by identity."""

    @property
    def address(self) -> str:
        """The peer's host without its port. Wrong guesses of a secret are throttled by it."""
        ...

    @property
    def round_trip_ns(self) -> int:
        """The latest round trip, or 0 if it isn't known."""
        ...

    def send(self, payload: bytes) -> None:
        """Never blocks or raises. Drop the connection if too much is waiting; do nothing once it is closed."""

    def close(self, reason: str) -> None:
        """Deliver what was sent, within a bounded time, then end. Nothing more reaches `received`."""


class TransportListener(Protocol):
    """Called on the event loop, and never from inside `send` or `close`."""

    def connected(self, connection: Connection) -> None: ...

    def received(self, connection: Connection, payload: bytes) -> None: ...

    def disconnected(self, connection: Connection, reason: str) -> None:
        """Called once for each connection, whichever side ended it."""


class ServerTransport(Protocol):
    async def start(self, listener: TransportListener) -> None:
        """Begin to accept connections, or raise TransportError."""

    async def stop(self) -> None:
        """Close every connection, within about a second."""


class ClientTransport(Protocol):
    """One link at a time. After it is lost, `connect` may be called again."""

    async def connect(self) -> None:
        """Open the link within a bounded time, or raise TransportError."""

    def send(self, payload: bytes) -> None:
        """Never blocks or raises; does nothing without a link."""

    async def receive(self) -> bytes:
        """The next payload. Raises TransportError, with the reason, once the link is gone and all is read."""
        ...

    async def close(self) -> None:
        """End the link, if there is one, within about a second."""
