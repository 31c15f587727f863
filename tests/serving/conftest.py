import asyncio
import http.client
import io
import json
import os
import random
import ssl
from types import SimpleNamespace

import pytest

from examples.snakes import Snakes
from tests.support.links import UPGRADE
from tests.support.waiting import until
from tests.transport.conftest import cleanup, pem, pytest_asyncio_loop_factories  # noqa: F401
from tickwright import GameSettings, NetworkManager, Site, WebSocketSettings, WebSocketTransport
from tickwright.browser.runtime.store import FILES, runtime_path, write_checksums


class Visitor:
    """Sends requests exactly as they are written, which an HTTP library wouldn't."""

    def __init__(self, port, cleanup, context=None):  # noqa: F811
        self.port, self._cleanup, self._context = port, cleanup, context

    async def send(self, request):
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port, ssl=self._context)
        self._cleanup.callback(lambda: writer.transport.abort())
        writer.write(request)
        return reader, writer

    async def begin(self, path, method="GET", **headers):
        return await self.send(f"{method} {path} HTTP/1.1\r\n".encode() + _lines({"Host": "localhost", **headers}))

    async def get(self, path, method="GET", **headers):
        reader, writer = await self.begin(path, method, **headers)
        head, _, body = (await asyncio.wait_for(reader.read(), 60)).partition(b"\r\n\r\n")
        writer.close()
        first, _, rest = head.partition(b"\r\n")
        headers = http.client.parse_headers(io.BytesIO(rest))
        return SimpleNamespace(status=int(first.split()[1]), headers=headers, body=body)

    async def upgrade(self, **headers):
        """The status with which a WebSocket is answered."""
        request = UPGRADE.replace(b"Host: localhost\r\n", b"") + _lines({"Host": "localhost", **headers})
        reader, writer = await self.send(request)
        status = int((await reader.readline()).split()[1])
        writer.transport.abort()
        return status

    async def json(self, name, **headers):
        return json.loads((await self.get(f"/_tickwright/{name}.json", **headers)).body)


def _lines(headers):
    return "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items()).encode() + b"\r\n"


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """A cache, so that the rules are tried once, and a stand-in for the runtime, so that nothing is fetched."""
    folder = tmp_path_factory.mktemp("site")
    files = dict.fromkeys(FILES, b"export {};\n" * 30_000) | {"packages.zip": random.Random(1).randbytes(600_000)}
    (runtime := runtime_path(folder / "runtime")).mkdir(parents=True)
    for name, content in files.items():
        (runtime / name).write_bytes(content)
    write_checksums(runtime)
    return SimpleNamespace(cache=folder / "cache", runtime=folder / "runtime", files=files)


@pytest.fixture
def page(tmp_path):
    (folder := tmp_path / "page").mkdir()
    (folder / "index.html").write_text("<!doctype html><title>Mine</title>")
    return folder


@pytest.fixture
def large(page):
    """The address of a file that no socket's buffers can hold."""
    (page / "large.png").write_bytes(os.urandom(2**20) * 16)
    return "/large.png"


@pytest.fixture
def host(cleanup, shared, page, pem, monkeypatch):  # noqa: F811
    monkeypatch.setattr("tickwright.browser.cache._folder", lambda: shared.cache)

    async def host(rules=Snakes, *, password="", tls=False, save=None, site=None, wait=True, **port):
        port = {"handshake_seconds": 600} | port
        transport = WebSocketTransport(port=0, settings=WebSocketSettings(**port, **pem.settings if tls else {}))
        settings = GameSettings(password=password, admin_token="the-admins-own-token")
        manager = NetworkManager(rules, transport, save=save, settings=settings)
        served = Site(manager, **{"page": page, "runtime_folder": shared.runtime, **(site or {})})
        await cleanup.enter_async_context(served)
        await cleanup.enter_async_context(manager)
        contents = served._contents
        await until(lambda: not wait or "preparing" not in (contents.rules["state"], contents.runtime["state"]), 120)
        visitor = Visitor(transport.port, cleanup, ssl.create_default_context(cafile=pem.ca) if tls else None)
        visitor.manager, visitor.site, visitor.url = manager, served, transport.url
        return visitor

    return host
