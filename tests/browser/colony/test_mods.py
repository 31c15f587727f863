"""A mod's card, button and goods in the page."""

import pytest
from playwright.sync_api import expect

from tests.browser.colony.driving import button, wait_playing
from tests.support.browsers import PHONE, Visitor
from tests.support.processes import ROOT, WITH_SITE, Processes

pytestmark = pytest.mark.slow


def test_a_mods_button_and_goods_work_on_a_phone(chromium, tmp_path):
    mods = [part for mod in ("caravans", "cellars") for part in ("--mod", ROOT / "examples/mods" / mod)]
    with Processes(tmp_path) as processes, Visitor(chromium, viewport=PHONE, has_touch=True, is_mobile=True) as visitor:
        settings = [f"--set={setting}" for setting in ("map_size=64", "population_goal=1", "pause_when_empty=true")]
        server = processes.serve(*mods, *settings, env=WITH_SITE)
        page = visitor.open(server.link + "?name=Ann")
        wait_playing(page)
        expect(page.get_by_role("img", name="Ale: 0")).to_be_visible()
        button(page, "Unfold cellars").tap()
        button(page, "Keep food for 5 days").tap()
        expect(button(page, "Keep food for 10 days")).to_be_visible()

        button(page, "Fold cellars").tap()
        button(page, "Unfold caravans").tap()
        sale = page.get_by_role("button", name="firewood").filter(has_text="Sell for")
        expect(sale).to_be_disabled()
        sale.tap(force=True)
        expect(page.locator("#news")).to_contain_text("The caravan arrives in")
        state = page.evaluate("game.inspect()")
        assert (state["desyncs"], state["commandsRefused"]) == (0, 0) and state["verifiedTicks"] > 0
