"""A server, its monitor port and one player, all inside an asyncio program: `python -m examples.embedded_server`."""

import asyncio

from examples.snakes import Snakes
from tickwright import Client, GameSettings, Monitor, NetworkManager, ProfilerConstants, WebSocketTransport


async def main() -> None:
    transport = WebSocketTransport(port=0)
    manager = NetworkManager(Snakes, transport, settings=GameSettings(speed=2))
    async with manager, Monitor(manager, port=0) as monitor, Client(Snakes, transport.url, name="host") as client:
        print(f"Serving {transport.url}, with metrics at {monitor.url}/metrics")

        for heading in ("east", "west"):
            refusal = await client.send({"type": "steer", "heading": heading})
            print(f"Steering {heading}: {refusal or 'done'}")

        async for record in manager.stats():
            tick = record.tick_data[ProfilerConstants.SIMULATION_TICK]
            if tick >= 180:
                print(f"Tick {tick} took {record.tick_data[ProfilerConstants.TICK_DURATION] / 1000:.0f} microseconds")
                break
        print(f"The client verified {client.counters.verified_ticks} ticks, with {client.counters.desyncs} desyncs")


if __name__ == "__main__":
    asyncio.run(main())
