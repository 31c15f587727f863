"""A distant server, on loopback."""

import asyncio
import contextlib
import random
from collections.abc import AsyncIterator, Callable

STALL_INTERVAL_SECONDS = 3.0


@contextlib.asynccontextmanager
async def delaying_proxy(
    port: int, round_trip_seconds: float | Callable[[], float], jitter_seconds: float = 0.0, stall_seconds: float = 0.0
) -> AsyncIterator[int]:
    """Yields a port that leads to `port`, with half the round trip, plus or minus half the jitter, added each way.

    Nothing overtakes, as in TCP. Every `STALL_INTERVAL_SECONDS`, nothing arrives for `stall_seconds`.
    """
    loop, chooser = asyncio.get_running_loop(), random.Random(0)

    def due_at() -> float:
        round_trip = round_trip_seconds() if callable(round_trip_seconds) else round_trip_seconds
        due = loop.time() + (round_trip + chooser.uniform(-jitter_seconds, jitter_seconds)) / 2
        return due + max(stall_seconds - due % STALL_INTERVAL_SECONDS, 0)

    async def carry(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # A queue, because timers that are due together may fire in any order.
        under_way: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()

        async def deliver() -> None:
            while True:
                due, data = await under_way.get()
                if due > loop.time():
                    await asyncio.sleep(due - loop.time())
                if not data or writer.is_closing():
                    return writer.close()
                writer.write(data)

        delivering = asyncio.create_task(deliver())
        with contextlib.suppress(ConnectionError):
            while data := await reader.read(2**18):
                under_way.put_nowait((due_at(), data))
        under_way.put_nowait((0, b""))
        await delivering

    async def bridge(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        server_reader, server_writer = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(carry(reader, server_writer), carry(server_reader, writer))

    async with await asyncio.start_server(bridge, "127.0.0.1", 0) as proxy:
        yield proxy.sockets[0].getsockname()[1]
