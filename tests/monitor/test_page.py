"""The page's verdict, cards and slow ticks, and the overlay, in a real browser on real servers."""

from playwright.sync_api import expect

from tests.monitor.pages import frozen
from tests.support.processes import WALKERS


def test_a_stopped_server_is_shown_as_stale(processes, open_page):
    server = processes.serve(*WALKERS)
    page = open_page(server)
    expect(page.locator("#spikes > li")).to_have_count(10)
    with frozen(server):
        expect(page.locator("#link")).to_have_text("stale")
        expect(page.locator(".cards")).to_have_css("filter", "grayscale(1)")
    expect(page.locator("#link")).to_have_text("live")
