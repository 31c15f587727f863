"""Downloads share the game port with players, but not their limits."""

import asyncio
import contextlib

import pytest
import xxhash

from examples.snakes import Snakes
from tests.support.waiting import until
from tickwright import Client, WebSocketClientTransport
from tickwright_server.web import connection
from tickwright_transport.websocket import admission

either_way = pytest.mark.parametrize("tls", [False, True])


def downloads(game):
    return game.manager.transport._port.shared.limits.downloads._total


async def stall(game, address):
    reader, _ = await game.begin(address)
    assert b" 200 " in await reader.readline()
    return reader


@pytest.mark.slow
@either_way
async def test_sixteen_first_visits_from_one_address_all_succeed(host, shared, pem, monkeypatch, tls):
    monkeypatch.setattr(admission, "_network", lambda address: "one household")
    game = await host(tls=tls)
    base = (await game.json("game"))["runtime"]["base"]
    async with Client(Snakes, WebSocketClientTransport(game.url, ca_file=pem.ca), name="Ann") as player:
        # A browser opens up to six connections.
        names = [*shared.files][-6:] * 16
        responses = await asyncio.gather(*(game.get(f"/{base}{name}") for name in names))
        assert [each.body == shared.files[name] for each, name in zip(responses, names, strict=True)] == [True] * 96
        assert await player.send({"type": "steer", "heading": "east"}) is None
    await until(lambda: not downloads(game))


@either_way
async def test_downloads_and_players_do_not_take_each_others_places(host, large, pem, tls):
    game = await host(tls=tls, max_connections=1, max_downloads=3)
    for _ in range(2):
        await stall(game, large)
    async with Client(Snakes, WebSocketClientTransport(game.url, ca_file=pem.ca), name="Ann"):
        assert await game.upgrade() == 503
        assert (await game.get("/")).status == 200
        await until(lambda: downloads(game) == 2)
        await stall(game, large)
        refusal = await game.get("/")
        assert (refusal.status, refusal.body) == (503, b"The server is full: its limit is 3 downloads.\n")


async def test_requests_that_are_still_on_their_way_leave_room_for_a_player(host):
    game = await host(max_connections=1)
    for _ in range(40):
        await game.send(b"GET / HT")
    await until(lambda: downloads(game) == 40)
    assert await game.upgrade() == 101


async def test_one_address_gets_only_its_share(host, large, monkeypatch):
    monkeypatch.setattr(admission, "_network", lambda address: "one household")
    game = await host(max_downloads_per_address=1)
    await stall(game, large)
    assert (await game.get("/")).body == b"The server takes at most 1 downloads from one address.\n"
    assert await game.upgrade() == 101


@pytest.mark.slow
@either_way
@pytest.mark.parametrize("limits", [{"STALL_SECONDS": 0.1}, {"REQUEST_SECONDS": 1, "SLOWEST_BYTES_A_SECOND": 2**40}])
async def test_a_reader_that_stalls_or_takes_too_long_is_cut_off(host, large, monkeypatch, tls, limits):
    game = await host(tls=tls)
    await game.get(large, "HEAD")
    for name, value in ({"STALL_SECONDS": 600} | limits).items():
        monkeypatch.setattr(connection, name, value)
    reader = await stall(game, large)
    await until(lambda: not downloads(game))
    with contextlib.suppress(OSError):
        assert len(await reader.read()) < 16 * 2**20


@pytest.mark.slow
@either_way
async def test_a_large_download_may_outlast_the_time_for_a_request(host, large, page, monkeypatch, tls):
    game = await host(tls=tls, handshake_seconds=1)
    await game.get(large, "HEAD")
    monkeypatch.setattr(connection, "REQUEST_SECONDS", 1)
    reader = await stall(game, large)
    await asyncio.sleep(1.1)
    body = (await reader.read()).partition(b"\r\n\r\n")[2]
    assert xxhash.xxh64_digest(body) == xxhash.xxh64_digest((page / "large.png").read_bytes())


@either_way
async def test_visitors_who_leave_or_send_more_free_their_places(host, large, tls, caplog):
    game = await host(tls=tls, wait=False)
    for _ in range(3):
        (await game.begin(large))[1].transport.abort()
    reader, writer = await game.begin(large)
    await reader.readline()
    writer.write(b"GET / HTTP/1.1\r\n\r\n")
    await until(lambda: not downloads(game))
    assert not [record for record in caplog.records if record.levelname == "ERROR"]


async def test_a_request_in_pieces_with_long_headers_is_answered(host):
    game = await host()
    reader, writer = await game.send(b"GET / HTTP/1.1\r\nHost: localhost\r\nCookie: " + b"x" * 4000)
    await asyncio.sleep(0.01)
    writer.write(b"\r\n\r\n")
    assert b"<title>Mine" in await reader.read()
    assert (await game.get("/", Bad_Header="\0")).status == 400


@either_way
@pytest.mark.parametrize("part", ["manager", "site"])
async def test_a_stop_does_not_wait_for_a_download(host, large, monkeypatch, tls, part):
    monkeypatch.setattr(connection, "STALL_SECONDS", 600)
    game = await host(tls=tls)
    reader = await stall(game, large)
    await asyncio.wait_for(getattr(game, part).stop(), 30)
    with contextlib.suppress(OSError):
        assert len(await asyncio.wait_for(reader.read(), 30)) < 16 * 2**20


async def test_probes_and_scrapers_get_what_they_always_did(host):
    game = await host()
    for path, method in [("/healthz", "GET"), ("/metrics", "GET"), ("/status", "GET"), ("/", "POST"), ("/", "OPTIONS")]:
        response = await game.get(path, method)
        assert (response.status, response.headers["Upgrade"]) == (426, "websocket")
        assert b"monitor port" in response.body
    assert b" 426 " in await (await game.send(b"GET / HTTP/1.0\r\n\r\n"))[0].readline()
    await game.site.stop()
    assert (await game.get("/")).status == 426
    assert await game.upgrade(Origin="http://localhost") == 403
