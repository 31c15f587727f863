import asyncio
import contextlib
import json
import shutil
import urllib.error
import urllib.request
from pathlib import Path

import pytest
import trustme
from click.testing import CliRunner
from websockets.asyncio.client import connect
from websockets.asyncio.server import serve

from examples.snakes import Snakes
from tests.serving.conftest import page, shared  # noqa: F401
from tests.support.processes import open_url
from tests.support.waiting import until
from tests.support.walkers import Walkers
from tests.transport.conftest import pem  # noqa: F401
from tickwright import Client, GameSettings, NetworkManager, TickwrightError, WebSocketTransport
from tickwright.cli import main
from tickwright.cli.profile import _record
from tickwright.hosting import hosting
from tickwright.settings.configuration import Configuration
from tickwright.settings.raw import RawSetting
from tickwright_profiler.analyzer.messages import Record
from tickwright_proto.codec import encode
from tickwright_proto.messages import Goodbye
from tickwright_transport.websocket import tls
from tickwright_transport.websocket.client import WebSocketClientTransport

FILE = Path("game.toml")


def write(last_line="", **settings):
    settings = {"simulation": "examples.snakes:Snakes", "admin_token": "key", "port": 0, "monitor_port": 0} | settings
    FILE.write_text("".join(f"{name} = {json.dumps(value)}\n" for name, value in settings.items()) + last_line)


@contextlib.asynccontextmanager
async def served(flags=(), variables=(), **settings):
    write(**settings)
    flags = {name: RawSetting(value, f"--{name}") for name, value in dict(flags).items()}
    variables = {"TICKWRIGHT_SERVE_BROWSERS": "false", **dict(variables)}
    async with hosting(Configuration(flags, variables, str(FILE))) as hosted:
        yield hosted


async def admin(url, *words, token="key", **variables):
    environment = {"TICKWRIGHT_ADMIN_TOKEN": token, **variables}
    return await asyncio.to_thread(CliRunner().invoke, main, ["admin", url, *words], env=environment)


async def http_status(url, **headers):
    def get():
        try:
            return open_url(urllib.request.Request(url, headers=headers), timeout=60).status
        except urllib.error.HTTPError as error:
            return error.code

    return await asyncio.to_thread(get)


async def test_new_secrets_hold_for_joins_and_files_and_are_never_shown(shared, page, caplog):  # noqa: F811
    caplog.set_level("INFO")
    (page / "notes.txt").write_text("the second password")
    site = {"page_folder": str(page), "runtime_folder": str(shared.runtime)}
    async with (
        served(variables={"TICKWRIGHT_SERVE_BROWSERS": "true"}, password="the first password", **site) as game,
        Client(Snakes, game.url, name="Ann", password="the first password") as ann,
        Client(Snakes, game.url, name="Boss", admin_token="key") as boss,
    ):
        link = game.url.replace("ws:", "http:")
        assert await http_status(f"{link}/notes.txt") == 200
        write(password="the second password", admin_token="another key", **site)
        assert "give the old one" in (await admin(game.url, "reload", token="another key")).stderr
        answer = (await admin(game.url, "reload")).stdout
        assert answer.splitlines() == [
            "password has changed. Whoever is connected stays, and needs the new one to come back.",
            "admin_token has changed. Other admins who are connected have lost their rights.",
        ]
        assert not [secret for secret in ("first password", "second password", "another key") if secret in caplog.text]

        assert (await ann.control("pause")).ok and ann.counters.reconnects == 0
        assert (await boss.control("save")).text == "Only an admin may use save."
        assert (await ann.control("reload")).text == "Only an admin may use reload."
        with pytest.raises(TickwrightError, match="password is wrong"):
            await Client(Snakes, game.url, name="Ben", password="the first password").start()
        async with Client(Snakes, game.url, name="Ben", password="the second password"):
            pass
        for password, status in (("the first password", 401), ("the second password", 200)):
            assert await http_status(f"{link}/_tickwright/rules.json", **{"X-Tickwright-Password": password}) == status
        assert await http_status(f"{link}/notes.txt") == 404
        assert [(await admin(game.url, "status", token=token)).exit_code for token in ("key", "another key")] == [1, 0]


async def test_what_the_old_admin_token_began_on_the_monitor_port_ends():
    async with served() as game, contextlib.AsyncExitStack() as stack:

        async def opened(path, request=None):
            url = game.monitor_url.replace("http:", "ws:") + path
            socket = await stack.enter_async_context(connect(url, proxy=None, max_queue=None))
            if request:
                await socket.send(json.dumps(request | {"token": "key"}))
            return socket

        async def hooks_are(are_on):
            viewer = await opened("/analyzer")
            while bool(json.loads(await viewer.recv()).get("hooks", not are_on)) != are_on:
                pass

        async with asyncio.timeout(60):
            stats = await opened("/stats")
            admins = [await opened("/analyzer", {"type": "attach"}), await opened("/rerun")]
            admins.append(await opened("/history", {"type": "search", "number": 1}))
            await hooks_are(True)
            await admin(game.url, "reload")
            for socket in admins:
                await (await socket.ping())
            capture = asyncio.create_task(_record(game.monitor_url, Record("key", 50, [], "tick")))
            admins.append(await opened("/trace", {"seconds": 50}))
            await admins[-1].recv()
            write(admin_token="another key")
            await admin(game.url, "reload")
            for socket in admins:
                await socket.wait_closed()
                assert socket.close_reason == "The admin token has changed."
            with pytest.raises(TickwrightError, match=r"admin token (has changed|is wrong)"):
                await capture
            await hooks_are(False)
            await (await stats.ping())


async def test_settings_take_effect_and_the_answer_says_which_do_not(caplog):
    caplog.set_level("INFO")
    async with served({"speed": "2"}, {"TICKWRIGHT_MAX_PLAYERS": "1"}, stats_seconds=0) as game:
        assert (await admin(game.url, "reload")).stdout == "Nothing changed.\n"
        origin = {"Origin": "http://dashboard.example"}
        assert await http_status(f"{game.monitor_url}/status", **origin) == 403
        live = {"pause_when_empty": True, "players_set_speed": False, "stats_seconds": 0.05}
        live |= {"trusted_proxies": ["127.0.0.1", "::1"], "monitor_origins": origin["Origin"]}
        write(**live, port=1, seed=5, speed=3, max_players=9)
        report = json.loads((await admin(game.url, "reload", "--json")).stdout)
        assert (report["changed"], report["needs_restart"]) == (list(live), ["port"])
        assert report["text"].splitlines()[3:] == [
            'trusted_proxies is now "127.0.0.1, ::1", and was "".',
            'monitor_origins is now "http://dashboard.example", and was "".',
            "Needs a restart: port.",
            "Fixed when the world was made: seed.",
            "--speed wins over the file's speed.",
            "TICKWRIGHT_MAX_PLAYERS wins over the file's max_players.",
        ]
        await until(lambda: game.manager.paused and "Timing:" in caplog.text)
        assert await http_status(f"{game.monitor_url}/status", **origin) == 200
        assert await http_status(game.url.replace("ws:", "http:"), **{"X-Forwarded-For": "192.0.2.1"}) == 426
        assert "X-Forwarded-For" not in caplog.text
        async with Client(Snakes, game.url, name="Ann") as ann:
            assert "only an admin" in (await ann.control("pause")).text
        assert (await admin(game.url, "reload")).stdout.startswith("Nothing changed.\nNeeds a restart: port.\n")


async def test_a_bad_file_changes_nothing():
    async with served() as game:
        before = game.manager.settings
        for line, problem in [
            ("max_players = 0", "line 6: max_players must be at least 1"),
            ("max_player = 3", "did you mean max_players?"),
            ("max_players =", "line 6 is not valid TOML"),
            ('trusted_proxies = "caddy"', "trusted_proxies must hold IP addresses"),
            ('tls_certificate_file = "missing.pem"', "missing.pem can't be read"),
        ]:
            write(line, password="new secret")
            result = await admin(game.url, "reload")
            assert "Error: Nothing was changed. " in result.stderr and problem in result.stderr
            assert game.manager.settings is before


async def test_a_game_behind_a_proxy_loses_its_password_only_on_purpose():
    async with served(password="secret", trusted_proxies="127.0.0.1") as game:
        write()
        assert "would lose its password" in (await admin(game.url, "reload")).stderr
        assert game.password == "secret"
        write(open=True)
        assert "password is removed" in (await admin(game.url, "reload")).stdout
        async with Client(Snakes, game.url):
            pass


async def test_a_new_certificate_is_served_and_a_bad_one_changes_nothing(pem, monkeypatch):  # noqa: F811
    monkeypatch.setattr(tls, "RENEWAL_CHECK_SECONDS", 3600)
    files = {name: shutil.copy(file, ".") for name, file in pem.settings.items()}
    authority = trustme.CA()
    authority.cert_pem.write_to_path("ca.pem")
    renewed = authority.issue_cert("127.0.0.1")
    async with served(**files) as game:
        renewed.cert_chain_pems[0].write_to_path(files["tls_certificate_file"])
        write(**files, max_players=3)
        assert "doesn't belong" in (await admin(game.url, "reload", TICKWRIGHT_CA_FILE=pem.ca)).stderr
        assert game.manager.settings.max_players == GameSettings.max_players
        renewed.private_key_pem.write_to_path(files["tls_key_file"])
        assert "certificate is new" in (await admin(game.url, "reload", TICKWRIGHT_CA_FILE=pem.ca)).stdout
        async with Client(Snakes, WebSocketClientTransport(game.url, ca_file="ca.pem")):
            pass
        write(max_players=3)
        answer = (await admin(game.url, "reload", TICKWRIGHT_CA_FILE="ca.pem")).stdout
        assert "Needs a restart: tls_certificate_file, tls_key_file." in answer


async def test_an_embedded_server_says_why_it_has_nothing_to_read():
    async with NetworkManager(Walkers, WebSocketTransport(port=0), settings=GameSettings(admin_token="key")) as manager:
        assert "runs inside another program" in (await admin(manager.transport.url, "reload")).stderr


async def test_a_server_of_version_0_1_is_called_too_old():
    async def answer(peer):
        await peer.recv()
        await peer.send(encode(Goodbye("A message is malformed: Invalid enum value 'reload' - at `$[2]`.")))

    async with serve(answer, "127.0.0.1", 0) as server:
        result = await admin(f"127.0.0.1:{server.sockets[0].getsockname()[1]}", "reload")
    assert result.stderr == "Error: This server is too old for reload; upgrade it.\n"


@pytest.mark.slow
def test_the_start_says_when_the_game_would_run_unattended(processes):
    def start(*flags):
        server = processes.serve("--simulation", "examples.snakes:Snakes", *flags)
        server.wait_for_output("To join")
        assert server.stop() == 0
        return server.stdout

    assert "runs unattended unless pause_when_empty is set" in start()
    assert "unattended" not in start("--set", "pause_when_empty=true")
