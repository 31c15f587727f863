import asyncio
import contextlib
import json
import socket
import subprocess
import sys

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.frames import Frame, Opcode

from tests.monitor.hosted import Hosted
from tests.support.waiting import until
from tests.support.walkers import Walkers
from tickwright import Client, Monitor, MonitorSettings, TickwrightError
from tickwright_server.monitor.web import MAX_CONNECTIONS, MAX_SOCKETS
from tickwright_server.web.websocket import MAX_MESSAGE_BYTES

BROWSER = {"User-Agent": "Mozilla/5.0", "Accept-Language": "en"}


async def test_health_follows_the_game_and_a_pause_is_healthy(monkeypatch):
    hosted = Hosted(speed=0)
    async with hosted.monitor:
        assert [(await hosted.get(path)).status for path in ("/healthz", "/status", "/metrics")] == [503, 503, 200]
        async with hosted.manager:
            assert (await hosted.get("/healthz")).status == 200
            with monkeypatch.context() as patch:
                patch.setattr("tickwright_server.manager.STALL_SECONDS", 0)
                assert "stalled" in (await hosted.get("/healthz")).body
        assert (await hosted.get("/healthz")).status == 503


async def test_status_and_metrics_show_the_clients_and_no_secret():
    async with (
        Hosted(speed=0, password="hush-1", admin_token="hush-2") as hosted,
        Client(Walkers, hosted.manager.transport.url, name="ada", password="hush-1") as client,
    ):
        await client.send({"type": "push", "walker": 0, "distance": 1})
        text = (await hosted.get("/status")).body
        status = json.loads(text)
        assert (status["tick"], status["speed"], status["paused"], status["commands"]) == (0, 0, True, 1)
        assert status["hash"] == hosted.manager.simulation.hash()
        assert {"name": "ada", "role": "player", "lag_ticks": 0}.items() <= status["clients"][0].items()
        assert "hush" not in text + (await hosted.get("/metrics")).body


async def test_it_answers_like_a_web_server(tmp_path):
    (tmp_path / "page.js").write_text("let a;")
    async with Hosted() as hosted:
        hosted.monitor.web.folder("/files/", tmp_path)
        script = await hosted.get("/files/page.js?v=2")
        assert (script.body, script.headers["Content-Type"]) == ("let a;", "text/javascript; charset=utf-8")
        head = await hosted.get("/files/page.js", method="HEAD")
        assert (head.status, head.headers["Content-Length"], head.body) == (200, "6", "")
        assert (await hosted.get("/files/../files/page.js")).status == 404
        assert (await hosted.get("/status", method="POST")).status == 405
        assert (await hosted.get("/stats")).status == 426


async def test_a_route_that_raises_answers_500_and_is_logged_once(caplog):
    async def broken(query):
        raise ValueError("the inner reason")

    async with Hosted() as hosted:
        hosted.monitor.web.get("/broken", broken)
        answers = [await hosted.get("/broken") for _ in range(3)]
    assert {(answer.status, "inner" in answer.body) for answer in answers} == {(500, False)}
    assert len([record for record in caplog.records if "inner" in record.getMessage()]) == 1


async def test_a_port_in_use_is_one_sentence():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(TickwrightError, match=r"in use.*monitor"):
        await Monitor(Hosted().manager, port=taken.getsockname()[1]).start()


async def test_a_foreign_page_is_refused_whether_it_calls_directly_or_rebinds_its_name():
    async with Hosted() as hosted:
        for origin in ("http://pages.example", "null", "http://127.0.0.1:1", "http://localhost.pages.example"):
            assert (await hosted.upgrade({"Origin": origin})).status == 403
        for host in ("pages.example:9765", "localhost.pages.example", "127.0.0.1.pages.example", "pages.example."):
            assert (await hosted.upgrade({"Host": host, "Origin": f"http://{host}"})).status == 403
            assert (await hosted.get("/metrics", {"Host": host, **BROWSER})).status == 403
            for path in ("/", "/status"):
                assert (await hosted.get(path, {"Host": host})).status == 403


async def test_its_own_pages_and_programs_get_in_by_any_usual_name():
    async with Hosted() as hosted:
        for host in ("localhost:19765", "[::1]:9765", "10.1.2.3:9765", "server:9765", "a-0.a.games.svc.cluster.local"):
            assert (await hosted.upgrade({"Host": host, "Origin": f"http://{host}", **BROWSER})).status == 101
            assert (await hosted.get("/status", {"Host": host, **BROWSER})).status == 200
        by_public_name = {"Host": "game.example:9765", "User-Agent": "Prometheus/3.5.0"}
        assert [(await hosted.get(path, by_public_name)).status for path in ("/metrics", "/healthz")] == [200, 200]
        assert (await hosted.upgrade(by_public_name)).status == 101


async def test_a_listed_origin_may_read_and_lend_its_name():
    settings = MonitorSettings(monitor_origins="http://localhost:3000/, HTTPS://Stats.example:443")
    async with Hosted(monitor_settings=settings) as hosted:
        assert (await hosted.upgrade({"Origin": "http://localhost:3000"})).status == 101
        assert (await hosted.upgrade({"Origin": "http://localhost:3001"})).status == 403
        status = await hosted.get("/status", {"Origin": "https://stats.example"})
        assert status.headers["Access-Control-Allow-Origin"] == "https://stats.example"
        assert (await hosted.get("/status", {"Host": "stats.example", **BROWSER})).status == 200
    with pytest.raises(TickwrightError, match="origins like"):
        MonitorSettings(monitor_origins="*")


async def test_neither_viewers_nor_idle_connections_can_fail_a_probe():
    async with Hosted(speed=0) as hosted, contextlib.AsyncExitStack() as stack:
        viewers = [await stack.enter_async_context(hosted.stats("?interval=60")) for _ in range(MAX_SOCKETS)]
        assert (await hosted.upgrade()).status == 503
        idle = [await asyncio.open_connection("127.0.0.1", hosted.monitor.port) for _ in range(MAX_CONNECTIONS)]
        for _, writer in idle:
            stack.callback(writer.close)
        assert (await hosted.get("/healthz")).status == 200
        await until(lambda: sum(not reader.at_eof() and not reader.exception() for reader, _ in idle) < 100)
        await (await viewers[0].ping())


async def test_a_flood_of_pings_ends_that_connection():
    async with Hosted(speed=0) as hosted, hosted.stats("?interval=60") as viewer:
        viewer.transport.write(Frame(Opcode.PING, b"").serialize(mask=True) * 1000)
        with pytest.raises(ConnectionClosed):
            await viewer.recv()
        assert (await hosted.get("/healthz")).status == 200


async def test_fragments_count_as_frames_wherever_a_read_ends():
    async with Hosted(speed=0) as hosted, hosted.stats("?interval=60") as viewer:
        for byte in Frame(Opcode.BINARY, bytes(300), fin=False).serialize(mask=True):
            viewer.transport.write(bytes([byte]))
            await asyncio.sleep(0)
        await (await viewer.ping())
        viewer.transport.write(Frame(Opcode.CONT, b"", fin=False).serialize(mask=True) * 1000)
        with pytest.raises(ConnectionClosed):
            await viewer.recv()


async def test_a_message_over_the_limit_ends_that_connection():
    async with Hosted(speed=0) as hosted, hosted.stats("?interval=60") as viewer:
        await viewer.send(bytes(MAX_MESSAGE_BYTES))
        await (await viewer.ping())
        with pytest.raises(ConnectionClosed):
            await viewer.send(bytes(MAX_MESSAGE_BYTES + 1))
            await viewer.recv()


async def test_a_request_that_never_ends_is_disconnected_but_a_websocket_is_not(monkeypatch):
    monkeypatch.setattr("tickwright_server.web.connection.REQUEST_SECONDS", 0.5)
    async with Hosted(speed=0) as hosted, hosted.stats("?interval=60") as viewer:
        reader, writer = await asyncio.open_connection("127.0.0.1", hosted.monitor.port)
        writer.write(b"GET /status HTTP/1.1\r\n")
        await until(lambda: reader.at_eof() or reader.exception())
        writer.close()
        await (await viewer.ping())


async def test_odd_requests_are_answered_and_leave_the_log_empty(caplog):
    async with Hosted(speed=0) as hosted:
        caplog.clear()
        answers = [
            await hosted.upgrade({"Sec-WebSocket-Protocol": "chat"}),
            await hosted.upgrade({"Sec-WebSocket-Key": "é"}),
            await hosted.upgrade({"Upgrade": "h2c"}),
            await hosted.upgrade({"Upgrade": "h2c"}, "/healthz"),
            await hosted.get("*", method="OPTIONS"),
        ]
        assert [answer.status for answer in answers] == [101, 400, 426, 200, 405]
        assert all("Tickwright-Monitor" in answer.headers and "Server" not in answer.headers for answer in answers)
        assert (await hosted.get("/status", {"Bad Name": "1"})).status == 400
        assert not caplog.records


def test_only_a_started_monitor_imports_aiohttp():
    program = (
        "import sys, tickwright.hosting; from tickwright import Client, Monitor, NetworkManager;"
        "sys.exit('aiohttp' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


async def test_stopping_waits_for_nobody(monkeypatch):
    monkeypatch.setattr("tickwright_server.web.connection.REQUEST_SECONDS", 600)
    monkeypatch.setattr("tickwright_server.web.websocket._PATIENCE_SECONDS", 600)
    async with asyncio.timeout(30), Hosted(speed=0) as hosted:
        reader, writer = await asyncio.open_connection("127.0.0.1", hosted.monitor.port)
        viewer = await hosted.stats()
        viewer.transport.pause_reading()
    await until(lambda: reader.at_eof() or reader.exception())
    writer.close()
    viewer.transport.abort()
