import shutil
from datetime import UTC, datetime

import pytest
import trustme
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.waiting import until
from tickwright_proto.errors import TransportError
from tickwright_transport.websocket import tls
from tickwright_transport.websocket.client import WebSocketClientTransport


async def test_a_certificate_must_be_trusted_and_for_that_host(serve, join, pem, listener):
    server = await serve(**pem.settings)
    with pytest.raises(TransportError, match=r"certificate is not trusted \(unable to get local issuer"):
        await join(server.url)
    with pytest.raises(TransportError, match=r"certificate is not trusted \(Hostname mismatch"):
        await join(f"wss://localhost:{server.port}", ca_file=pem.ca)
    assert not listener.connections
    await join(server.url, ca_file=pem.ca)


async def test_the_systems_authorities_are_trusted(serve, join, pem, listener, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", pem.ca)
    await join((await serve(**pem.settings)).url)
    assert listener.connections


async def test_the_wrong_scheme_gets_a_hint(serve, join, pem):
    with pytest.raises(TransportError, match="use wss://"):
        await join(f"ws://127.0.0.1:{(await serve(**pem.settings)).port}")
    with pytest.raises(TransportError, match="use ws://"):
        await join(f"wss://127.0.0.1:{(await serve()).port}", ca_file=pem.ca)


async def test_bad_files_are_explained(serve, pem, tmp_path):
    locked = tmp_path / "locked.pem"
    locked.write_bytes(
        ec.generate_private_key(ec.SECP256R1()).private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.BestAvailableEncryption(b"x")
        )
    )
    for key, problem in [
        (str(tmp_path / "missing.pem"), "missing.pem can't be read"),
        (pem.other_key, "doesn't belong to the certificate"),
        (str(locked), "has a passphrase"),
        ("", "no usable PEM certificate with its key"),
    ]:
        with pytest.raises(TransportError, match=problem):
            await serve(tls_certificate_file=pem.certificate, tls_key_file=key)
    with pytest.raises(TransportError, match="no PEM certificate"):
        WebSocketClientTransport("wss://127.0.0.1", ca_file=pem.key)


async def test_a_renewed_certificate_is_served_and_a_bad_one_is_not(serve, join, pem, tmp_path, monkeypatch, caplog):
    caplog.set_level("INFO")
    monkeypatch.setattr(tls, "RENEWAL_CHECK_SECONDS", 0.01)
    certificate, key = shutil.copy(pem.certificate, tmp_path), shutil.copy(pem.key, tmp_path)
    server = await serve(tls_certificate_file=certificate, tls_key_file=key)
    earlier = await join(server.url, ca_file=pem.ca)
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")

    expired = authority.issue_cert("127.0.0.1", not_after=datetime(2020, 1, 1, tzinfo=UTC))
    expired.cert_chain_pems[0].write_to_path(certificate)
    await until(lambda: "doesn't belong to the certificate" in caplog.text)
    expired.private_key_pem.write_to_path(key)
    await until(lambda: "has expired. The earlier certificate is still served." in caplog.text)
    await join(server.url, ca_file=pem.ca)

    renewed = authority.issue_cert("127.0.0.1")
    renewed.cert_chain_pems[0].write_to_path(certificate)
    renewed.private_key_pem.write_to_path(key)
    await until(lambda: "Serving the new TLS certificate" in caplog.text)
    await join(server.url, ca_file=tmp_path / "ca.pem")
    assert earlier.round_trips_ns()
    assert caplog.text.count("has expired") == 1
