"""What only a browser can show: that it obeys the site's headers, and finds its way under a prefix and over TLS."""

import contextlib
import http.server
import threading

import pytest
from playwright.sync_api import expect

from tests.support.browsers import LAN_HOST, Visitor, wait_joined
from tests.support.processes import ROOT, WITH_SITE
from tests.support.relay import Relay

pytestmark = pytest.mark.slow

SNAKES = ("--simulation", f"{ROOT}/examples/snakes.py:Snakes")
JOINING = """<!doctype html><script type="module">
import { join } from "./tickwright.js";
const game = await join();
document.title = `sent: ${await game.send({ type: "steer", heading: "east" })}`;
</script>"""
REACHING_OUT = """<!doctype html><script type="module">
const load = (tag) => new Promise((resolve, reject) => {
  document.head.append(Object.assign(document.createElement(tag), { src: "OTHER", onload: resolve, onerror: reject }));
});
await Promise.allSettled([load("script"), load("img"), import("OTHER"), fetch("OTHER", { mode: "no-cors" })]);
document.title = "tried";
</script>"""


@contextlib.contextmanager
def other_site(asked, html):
    class Other(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(html().encode())

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Other) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


def test_a_page_joins_under_a_prefix_without_its_slash_at_a_lan_name(browser, processes, page):
    (page / "index.html").write_text(JOINING)
    server = processes.serve(*SNAKES, "--page", page, "--password", "plum pie", env=WITH_SITE)
    # As the nginx example in the docs serves it.
    with Relay(server.port, "/game") as relay, Visitor(browser) as visitor:
        link = f"http://{LAN_HOST}:{relay.port}/game"
        tab = visitor.open("about:blank")
        tab.evaluate("link => { location.href = link; }", f"{link}?name=Ann#password=plum%20pie")
        expect(tab).to_have_title("sent: null")
        assert tab.url.startswith(f"{link}/?name=Ann")
        assert [client["name"] for client in server.status()["clients"]] == ["Ann"]
    outside = [line for line in relay.requests if not line.startswith(("GET /game", "GET /favicon.ico"))]
    # The load without the slash may start on its imports before the browser has left it. The page itself has to
    # have asked for each of those under the prefix.
    assert not [line for line in outside if line.replace("GET /", "GET /game/", 1) not in relay.requests]
    assert not [url for url in visitor.urls if "plum" in url.partition("#")[0]]


@pytest.mark.parametrize("browser", ["chromium"], indirect=True)
def test_a_page_joins_over_tls(browser, processes, page, pem):
    (page / "index.html").write_text(JOINING)
    tls = [word for name, file in pem.settings.items() for word in ("--set", f"{name}={file}")]
    server = processes.serve(*SNAKES, "--page", page, *tls, env=WITH_SITE)
    link = f"https://127.0.0.1:{server.port}/"
    server.wait_for_output(f"In a browser: {link}")
    with Visitor(browser, ignore_https_errors=True) as visitor:
        tab = visitor.open(f"{link}?name=Ann")
        wait_joined(tab)
        expect(tab).to_have_title("sent: null")


def test_a_page_loads_nothing_from_elsewhere_and_only_listed_sites_can_frame_it(browser, processes, page, shared):
    asked = []

    def framing():
        frame = f"""<iframe src="{server.link}framed.html" onload="document.title = 'loaded'"></iframe>"""
        return f"<script>onmessage = () => window.heard = true</script>{frame}"

    with other_site(asked, framing) as foreign, other_site([], framing) as listed, Visitor(browser) as visitor:
        (page / "index.html").write_text(REACHING_OUT.replace("OTHER", f"http://127.0.0.1:{foreign}/other.js"))
        (page / "framed.html").write_text("<script>parent.postMessage('here', '*')</script>")
        settings = ("--set", f"allowed_origins=http://127.0.0.1:{listed}", "--set", f"runtime_folder={shared.runtime}")
        server = processes.serve(*SNAKES, "--page", page, *settings, env=WITH_SITE)
        expect(visitor.open(server.link)).to_have_title("tried")
        assert asked == []

        refused = visitor.open(f"http://127.0.0.1:{foreign}/")
        expect(refused).to_have_title("loaded")
        visitor.open(f"http://127.0.0.1:{listed}/").wait_for_function("window.heard", polling=50)
        assert refused.evaluate("window.heard") is None
        # Firefox reports each thing that it has blocked as an error.
        visitor.errors = [error for error in visitor.errors if "violates the following directive" not in error]
