import pytest

from tests.support.links import UPGRADE, RawClient
from tests.support.waiting import until
from tickwright_proto.errors import SettingsError
from tickwright_transport.proxies import TrustedProxies
from tickwright_transport.websocket.admission import Admission, PortLimits
from tickwright_transport.websocket.settings import WebSocketSettings


@pytest.mark.parametrize(
    ("peer", "headers", "client"),
    [
        ("10.0.0.1", ["192.0.2.7"], "192.0.2.7"),
        ("10.0.0.1", ["198.51.100.1, 192.0.2.7"], "192.0.2.7"),
        ("10.0.0.1", ["198.51.100.1", "192.0.2.7 ,10.0.0.2"], "192.0.2.7"),
        ("10.0.0.1", ["10.0.0.3, 10.0.0.2"], "10.0.0.3"),
        ("::1", [" 192.0.2.7:4711"], "192.0.2.7"),
        ("::1", ["[2001:DB8::7]:4711"], "2001:db8::7"),
        ("::1", ["fe80::7%any text"], "fe80::7"),
        ("::ffff:10.0.0.1", ["::ffff:192.0.2.7"], "192.0.2.7"),
        ("10.0.0.1", ["192.0.2.7, unknown"], "10.0.0.1"),
        ("10.0.0.1", [], "10.0.0.1"),
        ("192.0.2.9", ["192.0.2.7, 10.0.0.1"], "192.0.2.9"),
    ],
)
def test_the_header_is_read_from_the_right_for_as_long_as_a_trusted_proxy_wrote_it(peer, headers, client):
    assert TrustedProxies("10.0.0.0/24, [::1]").client_address(peer, headers) == client


@pytest.mark.parametrize("text", ["caddy", "*", "10.0.0.0/33", "0.0.0.0/0", "::/0"])
def test_only_addresses_and_networks_short_of_everyone_can_be_trusted(text):
    with pytest.raises(SettingsError, match="trusted_proxies"):
        WebSocketSettings(trusted_proxies=text)


async def forwarded(server, cleanup, address):
    client = await RawClient.dial(server, cleanup)
    client.writer.write(UPGRADE + f"x-forwarded-for: {address}\r\n\r\n".encode())
    client.status = int((await client.reader.readline()).split()[1])
    return client


async def test_limits_count_each_client_behind_a_trusted_proxy(serve, cleanup, listener, caplog):
    server = await serve(trusted_proxies="127.0.0.1", max_connections_per_address=1)
    clients = [await forwarded(server, cleanup, f"192.0.2.{number}") for number in (1, 2, 1)]
    assert [client.status for client in clients] == [101, 101, 503]
    assert [connection.address for connection in listener.connections] == ["192.0.2.1", "192.0.2.2"]
    assert "Refused a connection from 192.0.2.1" in caplog.text and "raise max_connections_per_address" in caplog.text
    for client in clients:
        client.writer.transport.abort()
    await until(lambda: not server._port.shared.limits.players._by_network)
    assert (await forwarded(server, cleanup, "192.0.2.1")).status == 101


def test_a_trusted_proxy_opens_more_than_one_address_may():
    limits = PortLimits(Admission(100, 64), TrustedProxies("10.0.0.1"))
    assert all(limits.accept(socket, "10.0.0.1") for socket in range(100))
    assert not any(limits.settle(socket, f"192.0.2.{socket}", is_download=False) for socket in range(100))


async def test_an_untrusted_header_is_ignored_with_one_hint(serve, cleanup, listener, caplog):
    server = await serve(trusted_proxies="127.0.0.2")
    for _ in range(2):
        await forwarded(server, cleanup, "192.0.2.1")
    assert [connection.address for connection in listener.connections] == ["127.0.0.1"] * 2
    assert caplog.text.count("add it to trusted_proxies") == 1
