"""Real Chromium and real Firefox, driven by Playwright. Neither can look up a name other than LAN_HOST.

    def test_joining(browser, server):
        with Visitor(browser) as visitor:
            page = visitor.open(server.link + "?name=Ann")
            wait_joined(page)

The fixtures `browser` (each in turn) and `chromium` last for a module. Playwright's synchronous API runs an event loop
until `launched` ends, so keep async tests in other modules, and run native clients as processes or on a thread.
"""

import contextlib
import os
import re
import shutil
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.processes import children_with

BROWSERS = ("chromium", "firefox")
LAN_HOST = "game.internal"
"""A name for 127.0.0.1 under which a page is no secure context, as at a plain-HTTP address on a LAN."""
PHONE = {"width": 390, "height": 844}
PATIENCE_MS = 120_000

_PROGRAMS = {"chromium": ("chromium", "chromium-browser", "google-chrome"), "firefox": ("firefox-esr", "firefox")}
_CHROMIUM_ARGUMENTS = [
    *("--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"),
    "--no-proxy-server",
    f"--host-resolver-rules=MAP {LAN_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
_FIREFOX_PREFERENCES = {
    "app.update.disabledForTesting": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.dns.localDomains": LAN_HOST,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
}
# Firefox reports a WebSocket that fails, and a worker that is terminated while it runs, as errors of the page.
_FIREFOX_NOISE = re.compile(
    r"Firefox can.t establish a connection .*|The connection to ws.* was interrupted.*|undefined"
)

expect.set_options(timeout=PATIENCE_MS)
_running = []
"""Playwright can run only once in a thread, so browsers that are open together share it."""


@contextlib.contextmanager
def launched(name):
    """Skips the test if that browser isn't installed."""
    program = next(filter(None, map(shutil.which, _PROGRAMS[name])), None)
    if program is None:
        pytest.skip(f"{name.title()} isn't installed.")
    with _playwright() as playwright:
        if name == "chromium":
            browser = playwright.chromium.launch(executable_path=program, args=_CHROMIUM_ARGUMENTS)
        else:
            # This channel speaks WebDriver BiDi, so it needs no patched build of Firefox.
            browser = playwright.firefox.launch(
                channel="moz-firefox",
                executable_path=program,
                firefox_user_prefs=_FIREFOX_PREFERENCES,
                env={**os.environ, "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"},
            )
        with contextlib.closing(browser):
            yield browser


@contextlib.contextmanager
def _playwright():
    if not _running:
        _running.append(sync_playwright().start())
    else:
        _running.append(_running[0])
    try:
        yield _running[0]
    finally:
        playwright = _running.pop()
        if not _running:
            playwright.stop()


class Visitor:
    """One person's browser profile, with its own storage and cache. Options are those of Playwright's `new_context`.

    At the end it asserts that no page had an uncaught error or asked for anything from another machine. A test that
    expects an error takes it out of `errors`.
    """

    def __init__(self, browser, **options):
        self.context = browser.new_context(**{"viewport": {"width": 1280, "height": 800}, **options})
        self.context.set_default_timeout(PATIENCE_MS)
        self.errors = []
        self.urls = []
        self.console = []

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        self.context.close()
        print(*self.console, *self.errors, sep="\n")
        if failure is None:
            assert self.errors == []
            assert {urlsplit(url).hostname for url in self.urls} <= {"127.0.0.1", LAN_HOST, None}

    def open(self, url):
        """A new tab."""
        page = self.context.new_page()
        page.on("pageerror", self._note_error)
        page.on("request", lambda request: self.urls.append(request.url))
        page.on("console", lambda message: self.console.append(message.text))
        page.goto(url)
        return page

    def _note_error(self, error):
        (self.console if _FIREFOX_NOISE.fullmatch(error.message) else self.errors).append(error.message)


def overlay(page, selector):
    """A part of what tickwright.js shows, such as "form", ".problem" or ".notice"."""
    return page.locator("tickwright-overlay").locator(selector)


def wait_joined(page):
    """Until the join screen is gone. Fails at once, with the sentence, if joining does."""
    outcome = """() => {
        const root = document.querySelector("tickwright-overlay")?.shadowRoot;
        return root && (root.querySelector(".screen").hidden || root.querySelector(".problem").textContent);
    }"""
    assert page.wait_for_function(outcome, polling=50).json_value() is True, overlay(page, ".problem").text_content()


def set_hidden(page, is_hidden):
    """A headless browser never hides a tab, so this only tells the page what a browser would."""
    script = """(value) => {
        Object.defineProperty(document, "hidden", { value, configurable: true });
        document.dispatchEvent(new Event("visibilitychange"));
    }"""
    page.evaluate(script, is_hidden)


@contextlib.contextmanager
def asleep():
    """Stops every process of the browsers that this test process launched, as a sleeping phone does."""
    processes = [process for driver in children_with("run-driver") for process in driver.children(recursive=True)]
    assert processes
    try:
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.suspend()
        yield
    finally:
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.resume()
