"""The monitor's page in real Chromium. `open_page` is there for every test in this folder.

def test_a_panel(processes, open_page):
    server = processes.serve(*WALKERS)
    page = open_page(server, token=processes.admin_token_file)
"""

import contextlib

import psutil
import pytest
from playwright.sync_api import expect

from tests.support.browsers import Visitor


@pytest.fixture
def open_page(chromium):
    """Opens a route as a new viewer, at 1280 x 800 or `viewport`. An uncaught error on the page fails the test.

    With `token`, the admin token's file, the page attaches.
    """
    with contextlib.ExitStack() as visitors:

        def open_(server, route="/", *, token=None, **options):
            fragment = f"#token={token.read_text().strip()}" if token else ""
            page = visitors.enter_context(Visitor(chromium, **options)).open(server.monitor_url + route + fragment)
            if route == "/":
                expect(page.locator("#link")).to_have_text("live")
            return page

        yield open_


@contextlib.contextmanager
def frozen(process):
    """Stops a process, as `kill -STOP` does."""
    stopped = psutil.Process(process.popen.pid)
    stopped.suspend()
    try:
        yield
    finally:
        stopped.resume()
