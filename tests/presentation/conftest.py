from contextlib import AsyncExitStack

import pytest

from tests.support.waiting import until
from tickwright import Client, GameSettings, MemoryTransport, NetworkManager
from tickwright_colony import Colony, ColonySettings
from tickwright_colony_client.presentation.player_view import PlayerView
from tickwright_colony_client.presentation.sources import Live


@pytest.fixture
def rules():
    return lambda: Colony(ColonySettings(map_size=64))


@pytest.fixture
def save():
    return None


@pytest.fixture
async def join(rules, save):
    """Adds a client to a new, paused colony, and returns its view."""
    transport = MemoryTransport()

    async def join(name, **options):
        client = await stack.enter_async_context(Client(rules, transport.client(), name=name, **options))
        view = PlayerView(Live(client))
        await until(lambda: view.status and not view.source.progress)
        return view

    async with (
        NetworkManager(rules, transport, save=save, settings=GameSettings(speed=0)) as join.manager,
        AsyncExitStack() as stack,
    ):
        yield join


@pytest.fixture
async def ada(join):
    return await join("Ada")
