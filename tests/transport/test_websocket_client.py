"""The client, against servers that are missing or misbehave."""

import asyncio
import contextlib

import pytest
from websockets.frames import Frame, Opcode
from websockets.server import ServerProtocol

from tests.support.links import read_to_end
from tests.support.waiting import until
from tickwright_proto.errors import TransportError
from tickwright_transport.inbox import MAX_INBOX_BYTES
from tickwright_transport.websocket import client_connection
from tickwright_transport.websocket.client import WebSocketClientTransport


@pytest.fixture
def raw_server(cleanup):
    """Starts a server that answers one request with `response`, or else upgrades it, and then reads nothing."""

    async def start(response=None, then=b""):
        writers = []

        async def answer(reader, writer):
            cleanup.callback(lambda: writer.transport.abort())
            protocol = ServerProtocol()
            protocol.receive_data(await reader.readuntil(b"\r\n\r\n"))
            head = protocol.accept(protocol.events_received()[0]).serialize() if response is None else response
            writer.write(head + then)
            writers.append(writer)

        server = await asyncio.start_server(answer, "127.0.0.1", 0)
        cleanup.callback(server.close)
        return f"127.0.0.1:{server.sockets[0].getsockname()[1]}", writers

    return start


@pytest.fixture(autouse=True)
def brief_close(monkeypatch):
    monkeypatch.setattr(client_connection, "CLOSE_SECONDS", 0.02)


async def test_a_server_that_is_not_there_is_one_sentence(serve):
    server = await serve()
    await server.stop()
    client = WebSocketClientTransport(server.url)
    with pytest.raises(TransportError, match=rf"^Can't connect to {server.url}: no server is listening there\.$"):
        await client.connect()
    client.send(b"nowhere")
    assert await read_to_end(client) == ([], "The client is not connected.")
    await client.close()


@pytest.mark.parametrize(
    ("response", "problem"),
    [
        (b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n", "HTTP status 200, so it may not be a game port"),
        (b"HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\n\r\n", "a proxy answered with HTTP status 502"),
        (b"SSH-2.0-OpenSSH\r\n", "didn't answer as a WebSocket server"),
        (b"", "no answer came within 0.05 seconds"),
    ],
    ids=["web server", "proxy", "other service", "mute"],
)
async def test_something_else_on_the_port_is_explained(raw_server, join, response, problem):
    url, _ = await raw_server(response)
    with pytest.raises(TransportError, match=problem):
        await join(url, silence_seconds=30 if response else 0.05)


async def test_the_systems_proxy_is_used_except_for_loopback(serve, raw_server, join, monkeypatch):
    proxy, asked = await raw_server(b"HTTP/1.1 403 Forbidden\r\n\r\n")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("ws_proxy", f"http://{proxy}")
    port = (await serve()).port
    await join(f"127.0.0.1:{port}")
    await join(f"localhost:{port}")
    assert not asked
    with pytest.raises(TransportError, match=r"through the system's proxy: .*HTTP 403"):
        await join("game.invalid")


async def test_frames_that_arrive_with_the_handshake_are_kept(raw_server, join):
    url, writers = await raw_server(then=b"\x82\x03a\nb\x82\x04ha")
    client = await join(url)
    writers[0].write(b"lf")
    assert [await client.receive(), await client.receive()] == [b"a\nb", b"half"]


async def test_a_redirect_is_followed(serve, raw_server, join, listener):
    target = (await serve()).url
    url, _ = await raw_server(f"HTTP/1.1 302 Found\r\nLocation: {target}\r\nContent-Length: 0\r\n\r\n".encode())
    (await join(url)).send(b"here")
    assert await until(lambda: listener.payloads) == [b"here"]


@pytest.mark.parametrize("secure", [False, True])
async def test_payloads_pass_through_a_proxy(serve, join, listener, cleanup, pem, monkeypatch, secure):
    server = await serve(**pem.settings if secure else {})
    copying = []

    async def copy(reader, writer):
        with contextlib.closing(writer), contextlib.suppress(ConnectionError):
            while (data := await reader.read(2**16)) and not writer.is_closing():
                writer.write(data)

    async def tunnel(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", server.port)
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        copying.append(asyncio.gather(copy(reader, far_writer), copy(far_reader, writer)))

    proxy = await asyncio.start_server(tunnel, "127.0.0.1", 0)
    cleanup.callback(proxy.close)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("wss_proxy" if secure else "ws_proxy", f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}")
    monkeypatch.setattr("tickwright_transport.websocket.client.is_loopback", lambda host: False)
    listener.on_payload = lambda connection, payload: connection.send(payload)
    client = await join(server.url, ca_file=pem.ca)
    client.send(b"echo")
    assert await client.receive() == b"echo"
    await client.close()
    await copying[0]


async def test_the_client_measures_its_own_round_trip(serve, join):
    client = await join((await serve()).url)
    assert await until(lambda: client.get_transport_profiler_data()["latency"]) < 60e9


async def test_a_slow_download_is_life_and_silence_is_not(raw_server, join):
    url, writers = await raw_server()
    client = await join(url, silence_seconds=0.4)
    for byte in Frame(Opcode.BINARY, bytes(10)).serialize(mask=False):
        writers[0].write(bytes([byte]))
        await asyncio.sleep(0.05)
    assert await read_to_end(client) == ([bytes(10)], "Nothing came from the server for 0.4 seconds.")


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"\x82\x7f" + (2**40).to_bytes(8), "A message is over the limit of 1048576 bytes."),
        (b"\x81\x02hi", "A message must be binary, not text."),
        (b"\x83\x00", "A WebSocket frame is malformed: invalid opcode."),
        (b"\x88\x06\x03\xe8\x1b[2J", r"The server closed the connection: \x1b[2J"),
    ],
    ids=["large", "text", "malformed", "escape codes"],
)
async def test_a_bad_message_ends_the_connection_after_the_good_ones(raw_server, join, data, reason):
    url, writers = await raw_server()
    client = await join(url)
    writers[0].write(b"\x02\x02go\x80\x02od" + data + b"\x82\x04late")
    assert await read_to_end(client) == ([b"good"], reason)


async def test_the_client_stops_reading_while_too_much_is_unread(serve, join, listener):
    client = await join((await serve(max_backlog_mb=64)).url)
    pieces = [bytes([number]) * 2**20 for number in range(16)]
    for piece in pieces:
        listener.connections[0].send(piece)
    taken_in = []

    def taken_in_bytes():
        taken_in.append(client.get_transport_profiler_data()["numberBytesReceived"])
        return sum(taken_in)

    await until(lambda: taken_in_bytes() >= MAX_INBOX_BYTES)
    await asyncio.sleep(0.05)
    assert taken_in_bytes() <= MAX_INBOX_BYTES + 2**20
    assert [await client.receive() for _ in pieces] == pieces


async def test_pings_stuck_behind_a_download_time_nobody_out(serve, join, listener):
    client = await join((await serve(max_backlog_mb=64, silence_seconds=0.16)).url, silence_seconds=0.16)
    for _ in range(32):
        listener.connections[0].send(bytes(2**20))
    await asyncio.sleep(0.4)
    assert sum([len(await client.receive()) for _ in range(32)]) == 32 * 2**20
    assert not listener.reasons


async def test_a_server_that_never_reads_cannot_make_the_client_hoard(raw_server, join):
    url, _ = await raw_server()
    client = await join(url)
    for _ in range(64):
        client.send(bytes(2**18))
    assert (await read_to_end(client))[1] == "The server doesn't read what the client sends."
