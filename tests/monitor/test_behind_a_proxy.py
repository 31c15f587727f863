import json

import pytest
from websockets.asyncio.client import connect

from tests.support.walkers import Walkers
from tickwright import GameSettings, Monitor, NetworkManager, WebSocketSettings, WebSocketTransport
from tickwright_server.clients import limits


@pytest.mark.parametrize(("trusted", "answer"), [("127.0.0.1", "attached"), ("127.0.0.2", "refused")])
async def test_guesses_count_against_the_address_that_a_trusted_proxy_names(trusted, answer, monkeypatch):
    monkeypatch.setattr(limits, "WRONG_GUESSES_PER_SECOND", 1e-6)
    monkeypatch.setattr(limits, "WRONG_GUESS_BURST", 1)
    transport = WebSocketTransport(port=0, settings=WebSocketSettings(trusted_proxies=trusted))
    manager = NetworkManager(Walkers, transport, settings=GameSettings(admin_token="right"))

    async def attach(token, address):
        url, headers = f"ws://127.0.0.1:{monitor.port}/analyzer", {"X-Forwarded-For": address}
        async with connect(url, additional_headers=headers, proxy=None) as socket:
            await socket.send(json.dumps({"type": "attach", "token": token}))
            while True:
                if (kind := json.loads(await socket.recv())["type"]) in ("attached", "refused"):
                    return kind

    async with Monitor(manager, port=0) as monitor, manager:
        assert await attach("guess", "192.0.2.1") == await attach("right", "192.0.2.1") == "refused"
        assert await attach("right", "192.0.2.2") == answer
