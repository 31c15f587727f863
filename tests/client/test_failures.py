"""Whatever raises around a client or a server's shell ends it with a reason."""

import asyncio
import sys

import pytest

from tests.support.walkers import Walkers
from tickwright import Client, MemoryTransport, NetworkManager, TickwrightError


async def test_an_exit_in_the_rules_ends_the_client_with_the_reason():
    transport = MemoryTransport()
    async with NetworkManager(Walkers, transport):
        client = Client(Walkers, transport.client())
        client.simulation.bind = lambda: sys.exit("no map")
        with pytest.raises(TickwrightError, match="no map"):
            async with asyncio.timeout(30), client:
                await client.wait_stopped()


async def test_a_transport_that_raises_on_closing_is_reported():
    async def broken():
        raise OSError("no luck")

    transport = MemoryTransport()
    async with NetworkManager(Walkers, transport):
        async with Client(Walkers, transport.client()) as client:
            client.transport.close = broken
        with pytest.raises(TickwrightError, match="no luck"):
            await client.wait_stopped()


async def test_an_exit_in_the_rules_stops_the_server_with_the_reason():
    manager = NetworkManager(Walkers, MemoryTransport())
    await manager.start()
    manager.simulation.make_room = lambda: sys.exit("no map")
    with pytest.raises(TickwrightError, match="no map"):
        await asyncio.wait_for(manager.wait_stopped(), 30)


async def test_a_snapshot_that_cannot_be_compressed_stops_the_server(monkeypatch):
    def run_out_of_memory(snapshot, folder):
        raise MemoryError

    monkeypatch.setattr("tickwright_server.shell.encode_for_clients", run_out_of_memory)
    transport = MemoryTransport()
    manager, client = NetworkManager(Walkers, transport), Client(Walkers, transport.client())
    await manager.start()
    joining = asyncio.create_task(client.start())
    with pytest.raises(TickwrightError, match="compressing a snapshot raised MemoryError"):
        await asyncio.wait_for(manager.wait_stopped(), 30)
    joining.cancel()
    await asyncio.wait([joining])
