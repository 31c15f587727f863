"""Two games behind one real Caddy, with the shipped Caddyfile and the manual's block for a further game."""

import asyncio
import contextlib
import http.client
import json
import os
import re
import shutil
import socket
import ssl
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect
from websockets.asyncio.client import connect

from tests.support.browsers import Visitor, overlay, wait_joined
from tests.support.processes import ROOT, WITH_SITE, Processes, free_ports, wait_until
from tests.support.relay import Relay
from tests.transport.conftest import pem  # noqa: F401
from tickwright_proto.codec import decode_from_server, encode
from tickwright_proto.messages import PROTOCOL_VERSION, Hello
from tickwright_server.clients import limits

pytestmark = pytest.mark.slow

SNAKES = ("--simulation", f"{ROOT}/examples/snakes.py:Snakes")
WRONG, THROTTLED = "The password is wrong.", "Too many wrong guesses came from this address; wait a few seconds."


def caddyfile(port, certificate, first, second):
    """The shipped one, kept to loopback and to a certificate of the test's own."""
    further = re.search(r"```caddyfile\n(.*?)```", (ROOT / "docs/browser-hosting.md").read_text(), re.DOTALL)[1]
    site = f"bind 127.0.0.1\ntls {certificate.certificate} {certificate.key}\n{further}"
    text = (ROOT / "deploy/caddy/Caddyfile").read_text()
    for shipped, here in {
        "admin off": "admin off\nauto_https off\nskip_install_trust\nocsp_stapling off\ndefault_sni 127.0.0.1",
        "reverse_proxy server:8765": f"{site}reverse_proxy 127.0.0.1:{first.port}",
        "127.0.0.1:8766": f"127.0.0.1:{second.port}",
        "{$GAME_DOMAIN}": f"https://127.0.0.1:{port}",
    }.items():
        assert text.count(shipped) == 1
        text = text.replace(shipped, here)
    return text


@pytest.fixture(scope="module")
def site(tmp_path_factory, pem):  # noqa: F811
    if not shutil.which("caddy"):
        pytest.skip("Caddy isn't installed.")
    folder = tmp_path_factory.mktemp("caddy")
    with Processes(folder) as processes:

        def serve(name, *flags):
            flags += ("--save", f"{name}.save", "--password", f"{name} secret", "--set", "trusted_proxies=127.0.0.1")
            return processes.serve(*SNAKES, "--page", ROOT / "examples/snakes_page", *flags, env=WITH_SITE)

        # The first gets its path as it is, as from an Ingress. Caddy strips the second's.
        first, second = serve("first", "--set", "path_prefix=/first"), serve("second")
        (port,) = free_ports(1)
        (folder / "Caddyfile").write_text(caddyfile(port, pem, first, second))
        environment = {"PATH": os.environ["PATH"], "HOME": str(folder)}
        with subprocess.Popen(["caddy", "run", "--config", "Caddyfile"], cwd=folder, env=environment) as caddy:
            try:
                wait_until(lambda: caddy.poll() is not None or is_listening(port), "Caddy")
                assert caddy.poll() is None
                trust = ssl.create_default_context(cafile=pem.ca)
                yield SimpleNamespace(port=port, first=first, second=second, processes=processes, trust=trust, pem=pem)
            finally:
                caddy.kill()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def arriving_from(source, port):
    with Relay(port, source=source) as relay:
        yield f"https://127.0.0.1:{relay.port}"


def guess(source, port, path="", trust=None, claimed="192.0.2.1"):
    """What a wrong password is answered with."""
    url, headers = f"{'wss' if trust else 'ws'}://127.0.0.1:{port}{path}", {"X-Forwarded-For": claimed}

    async def ask():
        opening = connect(
            url, ssl=trust, additional_headers=headers, local_addr=(source, 0), proxy=None, open_timeout=60
        )
        async with asyncio.timeout(60), opening as peer:
            await peer.send(encode(Hello(PROTOCOL_VERSION, "player", "Mallory", token="m" * 16, password="guess")))
            return decode_from_server(await peer.recv()).reason

    # Playwright runs an event loop on the main thread.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, ask()).result()


def download_status(site, source, password):
    connection = http.client.HTTPSConnection(
        "127.0.0.1", site.port, timeout=60, source_address=(source, 0), context=site.trust
    )
    with contextlib.closing(connection):
        connection.request("GET", "/first/_tickwright/rules.json", headers={"X-Tickwright-Password": password})
        return connection.getresponse().status


@contextlib.contextmanager
def guessing(site, source):
    """Keeps an address over its limit at the first game, while it claims to be another each time."""
    answers, done = [], threading.Event()

    def run():
        while len(answers) < 3000 and not done.wait(0.2 if THROTTLED in answers else 0):
            answers.append(guess(source, site.port, "/first", site.trust, f"192.0.2.{len(answers) % 250}"))

    thread = threading.Thread(target=run)
    thread.start()
    try:
        wait_until(lambda: THROTTLED in answers, "the throttle")
        yield answers
        assert thread.is_alive()
    finally:
        done.set()
        thread.join()


def playing(server):
    return [client["name"] for client in server.status()["clients"] if not client["joining"]]


def test_two_games_share_a_port_and_a_guesser_locks_out_only_strangers_at_its_address(site, chromium):
    """One test, since each tab takes seconds to start."""
    with (
        arriving_from("127.0.0.2", site.port) as anns,
        arriving_from("127.0.0.3", site.port) as bens,
        Visitor(chromium, ignore_https_errors=True) as visitor,
    ):
        with guessing(site, "127.0.0.9") as answers:
            ann = visitor.open(f"{anns}/first/?name=Ann#password=first%20secret")
            ben = visitor.open(f"{bens}/second/?name=Ben#password=second%20secret")
            native = ("--name", "Cy", "--password", "first secret", "--set", f"ca_file={site.pem.ca}")
            bot = site.processes.run("bot", f"{bens}/first", *SNAKES, *native, "--seconds", "0.5", "--json")
            assert (bot.returncode, json.loads(bot.stdout)["desyncs"]) == (0, 0)
            wait_joined(ann)
            wait_joined(ben)
            wait_until(lambda: (playing(site.first), playing(site.second)) == (["Ann"], ["Ben"]), "both to play")
            wait_until(lambda: download_status(site, "127.0.0.9", "first%20secret") == 429, "a throttled download")
            assert download_status(site, "127.0.0.4", "first%20secret") == 200
        ann.close()
        ben.close()

        # A browser that has played gets in beside a guesser, and stays banned under another name.
        with guessing(site, "127.0.0.2"):
            tab = visitor.open(f"{anns}/first/?name=Ed#password=first%20secret")
            wait_joined(tab)
        assert site.processes.run("admin", site.first.url, "ban", "Ed").stdout.startswith("Banned Ed.")
        tab.close()
        # A banned install is a stranger again, whose guesses at this address may still be throttled.
        wait_until(lambda: download_status(site, "127.0.0.2", "first%20secret") == 200, "the throttle to end")
        tab = visitor.open(f"{anns}/first/?name=Flo#password=first%20secret")
        expect(overlay(tab, ".problem")).to_contain_text("The ban of Ed holds this install, so Flo is banned")
    assert answers[: limits.WRONG_GUESS_BURST] == [WRONG] * limits.WRONG_GUESS_BURST
    assert site.first.status()["desyncs"] == site.second.status()["desyncs"] == 0
    for line in ("Ann joined as a player from 127.0.0.2.", "Cy joined as a player from 127.0.0.3."):
        assert line in site.first.stderr
    assert "Ben joined as a player from 127.0.0.3." in site.second.stderr
    assert f"Refused a connection from 127.0.0.9: {WRONG}" in site.first.stderr
    assert "192.0.2." not in site.first.stderr


def test_a_forged_header_from_an_untrusted_address_counts_for_nothing(site):
    answers = [guess("127.0.0.8", site.second.port, claimed=f"192.0.2.{number}") for number in range(30)]
    assert THROTTLED in answers
    site.second.wait_for_output("A request from 127.0.0.8 has an X-Forwarded-For header, which is ignored.")
    site.second.wait_for_output(f"Refused a connection from 127.0.0.8: {WRONG}")
    assert "192.0.2." not in site.second.stderr
