"""Usage: python -m benchmarks.peers.python_servers (websockets|tcp) PORT FRAME_BYTES"""

import asyncio
import contextlib
import sys
from collections.abc import Callable
from typing import cast

import msgpack
from websockets.asyncio.server import ServerConnection, broadcast, serve
from websockets.exceptions import ConnectionClosed

from tickwright.cli.running import run
from tickwright_proto.pacing import FRAME_SECONDS


async def each_frame(send: Callable[[], None]) -> None:
    loop = asyncio.get_running_loop()
    deadline = loop.time()
    while True:
        send()
        deadline = max(deadline + FRAME_SECONDS, loop.time())
        await asyncio.sleep(deadline - loop.time())


async def stock_websockets(port: int, frame_bytes: int) -> None:
    """As its documentation shows it, but without compression, which would double its cost."""

    async def read_acks(connection: ServerConnection) -> None:
        with contextlib.suppress(ConnectionClosed):
            async for message in connection:
                msgpack.unpackb(message)

    # It is suspended between its turns, and mustn't hold that against a client's pong.
    async with serve(read_acks, "127.0.0.1", port, compression=None, ping_timeout=None) as server:
        await each_frame(lambda: broadcast(server.connections, bytes(frame_bytes)))


async def raw_tcp(port: int, frame_bytes: int) -> None:
    """The floor: the system calls, and nothing else. It doesn't even parse the acks."""
    sockets: set[asyncio.WriteTransport] = set()

    class Peer(asyncio.Protocol):
        def connection_made(self, transport: asyncio.BaseTransport) -> None:
            self.socket = cast(asyncio.WriteTransport, transport)
            sockets.add(self.socket)

        def connection_lost(self, exc: Exception | None) -> None:
            sockets.remove(self.socket)

    def send() -> None:
        message = bytes([0x82, frame_bytes]) + bytes(frame_bytes)
        for socket in sockets:
            if not socket.is_closing():
                socket.write(message)

    async with await asyncio.get_running_loop().create_server(Peer, "127.0.0.1", port):
        await each_frame(send)


if __name__ == "__main__":
    run({"websockets": stock_websockets, "tcp": raw_tcp}[sys.argv[1]](*map(int, sys.argv[2:])))
