"""Opening the game port, and opening a connection to it."""

import asyncio
import logging
import subprocess
import sys

import pytest
from websockets.frames import Opcode

from tests.support.links import UPGRADE, RawClient, frame
from tests.support.waiting import until
from tickwright_proto.errors import TransportError
from tickwright_transport.websocket.server import WebSocketTransport


async def ask(server, cleanup, request):
    client = await RawClient.dial(server, cleanup)
    client.writer.write(request)
    response = await client.reader.read(4096)
    client.writer.transport.abort()
    return response.decode(errors="replace")


async def test_a_port_that_cannot_be_opened_is_explained(serve, listener):
    port = (await serve()).port
    with pytest.raises(TransportError, match=rf"^Can't listen on 127.0.0.1:{port}: the port is already in use\.$"):
        await WebSocketTransport(port=port).start(listener)
    with pytest.raises(TransportError, match="between 0 and 65535"):
        await WebSocketTransport(port=70000).start(listener)
    with pytest.raises(TransportError, match="no such host"):
        await WebSocketTransport("a..b", 0).start(listener)


async def test_a_port_opens_again_at_once(serve, join, listener):
    server = await serve("localhost")
    client = await join(f"localhost:{server.port}")
    await server.stop()
    await server.start(listener)
    await client.connect()
    assert (await listener.connection(1)).address in ("127.0.0.1", "::1")


@pytest.mark.parametrize(
    "request_", [b"GET /metrics HTTP/1.1\r\n\r\n", b"POST / HTTP/1.1\r\nContent-Length: 1\r\n\r\nx"]
)
async def test_plain_http_is_told_where_to_go(serve, cleanup, listener, request_):
    response = await ask(await serve(), cleanup, request_)
    assert response.startswith("HTTP/1.1 426")
    assert "tickwright play" in response
    assert "monitor port" in response
    assert not listener.connections


async def test_head_gets_no_body(serve, cleanup):
    assert (await ask(await serve(), cleanup, b"HEAD / HTTP/1.1\r\n\r\n")).endswith("\r\n\r\n")


async def test_an_endless_request_is_cut_short(serve, cleanup):
    assert (await ask(await serve(), cleanup, UPGRADE + b"Padding: x\r\n" * 2000)).startswith("HTTP/1.1 431")


async def test_only_listed_web_pages_may_connect(serve, cleanup):
    listed = "https://Overlay.example/, https://secure.example:443 http://plain.example:80/, http://odd.example:443"
    closed, listing = await serve(), await serve(allowed_origins=listed)
    for server, origin, status in [
        (closed, b"https://overlay.example", 403),
        (closed, b"http://localhost", 403),
        (listing, b"https://overlay.example", 101),
        (listing, b"https://overlay.example.org", 403),
        (listing, b"https://secure.example", 101),
        (listing, b"http://plain.example", 101),
        (listing, b"http://odd.example:443", 101),
        (listing, b"http://odd.example", 403),
        (listing, b"null", 403),
    ]:
        response = await ask(server, cleanup, UPGRADE + b"Origin: " + origin + b"\r\n\r\n")
        assert response.startswith(f"HTTP/1.1 {status}"), origin


async def test_compression_is_declined(serve, cleanup):
    response = await ask(await serve(), cleanup, UPGRADE + b"Sec-WebSocket-Extensions: permessage-deflate\r\n\r\n")
    assert response.startswith("HTTP/1.1 101")
    assert "deflate" not in response


async def test_a_message_right_behind_the_request_is_kept(serve, cleanup, listener):
    await ask(await serve(), cleanup, UPGRADE + b"\r\n" + frame(Opcode.BINARY, b"eager"))
    assert await until(lambda: listener.payloads) == [b"eager"]


@pytest.mark.parametrize("secure", [False, True])
async def test_a_handshake_that_never_ends_is_cut_off(serve, cleanup, pem, secure):
    client = await RawClient.dial(await serve(handshake_seconds=0.05, **pem.settings if secure else {}), cleanup)
    assert await asyncio.wait_for(client.reader.read(), 30) == b""


@pytest.mark.parametrize("secure", [False, True])
async def test_stopping_does_not_wait_for_a_handshake(serve, join, cleanup, pem, secure):
    server = await serve(handshake_seconds=600, **pem.settings if secure else {})
    client = await RawClient.dial(server, cleanup)
    await join(server.url, ca_file=pem.ca)
    await asyncio.wait_for(server.stop(), 30)
    assert await asyncio.wait_for(client.reader.read(), 30) == b""


@pytest.mark.parametrize("secure", [False, True])
async def test_a_full_server_says_so_and_counts_handshakes_too(serve, join, cleanup, listener, pem, caplog, secure):
    server = await serve(max_connections=2, handshake_seconds=600, **pem.settings if secure else {})
    await RawClient.dial(server, cleanup)
    first = await join(server.url, ca_file=pem.ca)
    with pytest.raises(TransportError, match=r"The server is full: its limit is 2 connections\.$"):
        await join(server.url, ca_file=pem.ca)
    assert "Refused a connection from 127.0.0.1: The server is full" in caplog.text
    await first.close()
    await until(lambda: listener.reasons)
    await first.connect()


def test_the_file_limit_is_raised_as_far_as_the_system_allows():
    pytest.importorskip("resource")
    script = """
import asyncio, resource
from tickwright_transport.websocket.server import WebSocketTransport
resource.setrlimit(resource.RLIMIT_NOFILE, (64, 1024))
async def main():
    server = WebSocketTransport(port=0)
    await server.start(None)
    await server.stop()
asyncio.run(main())
print(resource.getrlimit(resource.RLIMIT_NOFILE)[0])
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert result.stdout == "1024\n"
    assert "takes 768 connections, not 2000" in result.stderr


async def test_payloads_stay_out_of_the_debug_log(serve, join, listener, caplog):
    caplog.set_level(logging.DEBUG)
    (await join((await serve()).url)).send(b"hunter2")
    await until(lambda: listener.payloads)
    assert "BINARY" not in caplog.text
    assert "hunter2" not in caplog.text
