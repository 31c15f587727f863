"""The colony's page, from the link on."""

import math

import pytest
from playwright.sync_api import expect

from tests.browser.colony.driving import (
    Fingers,
    WindowThread,
    build_nearest,
    building_count,
    button,
    camera,
    on_screen,
    wait_playing,
)
from tests.support.browsers import PHONE, Visitor, launched, overlay
from tests.support.processes import wait_until

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)> مرحبا"
ARABIC = "شكرا Bo!"
LAPTOP = {"width": 1100, "height": 620}
PANELS = "header .counter, .calendar, #speeds, #tabs, #hint, #alerts, #side, #hand, #menu, #chat, #news, #minimap"


def assert_fits(page):
    """No panel is off the screen or over another."""
    boxes = "(all) => all.map((each) => [each.id || each.ariaLabel, each.getBoundingClientRect().toJSON()])"
    shown = [(name, box) for name, box in page.locator(PANELS).evaluate_all(boxes) if box["width"]]
    width, height = page.viewport_size.values()
    for number, (name, box) in enumerate(shown):
        assert min(box["left"], box["top"], width - box["right"], height - box["bottom"]) >= 0, name
        for other_name, other in shown[:number]:
            across = min(box["right"], other["right"]) - max(box["left"], other["left"])
            down = min(box["bottom"], other["bottom"]) - max(box["top"], other["top"])
            assert min(across, down) <= 0.5, (name, other_name)


def test_two_browsers_and_a_window_see_each_other_build(chromium, server, plan, monkeypatch):
    pygame = pytest.importorskip("pygame")
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    with (
        launched("firefox") as firefox,
        Visitor(chromium, viewport=LAPTOP) as one,
        Visitor(firefox, viewport=LAPTOP) as two,
    ):
        ann, bo = pages = one.open(f"{server.link}?name=Ann"), two.open(f"{server.link}?name=<i>Bo")
        for page in pages:
            wait_playing(page)
        with WindowThread(server.url, "Cy") as window:
            before, (x, y, _) = building_count(ann), camera(ann)
            house = build_nearest(plan, "house", x - 6, y - 2)
            button(ann, "House").click()
            ann.mouse.click(*on_screen(ann, house))

            def sees(markers):
                return [each.name for each in markers if math.dist(each.spot, house) < 0.5] == ["Ann"]

            expect(bo.locator(".map-cursor")).to_have_text("Ann")
            window.until(lambda cy: sees(cy.view.companions.cursors), "Ann's cursor")
            window.until(lambda cy: cy.colony.view.building_at(*map(int, house)), "Ann's house")
            wait_until(lambda: building_count(bo) == before + 1, "Ann's house")

            def pinged(is_seen):
                # A ping lasts only seconds, which a busy machine may miss.
                ann.keyboard.press("g")
                return is_seen()

            wait_until(lambda: pinged(bo.locator(".map-ping", has_text="Ann").count), "the ping in the page")
            wait_until(lambda: pinged(lambda: window.do(lambda cy: sees(cy.view.companions.pings))), "the ping")

            # The feed leads to the house, and chat stays text.
            bo.keyboard.press("Enter")
            bo.get_by_role("button", name="Ann ordered a house").click()
            assert math.dist(camera(bo)[:2], house) < 1.5
            bo.keyboard.press("Enter")
            bo.keyboard.insert_text(MARKUP)
            bo.keyboard.press("Enter")
            ann.keyboard.press("Enter")
            expect(ann.locator("#news")).to_contain_text(f"<i>Bo: {MARKUP}")
            ann.keyboard.press("Escape")
            bo.get_by_label("Chat", exact=True).fill(ARABIC)
            bo.keyboard.press("Enter")
            ann.keyboard.press("Enter")
            expect(ann.get_by_text(ARABIC, exact=True)).to_have_css("direction", "rtl")
            ann.keyboard.press("Escape")

            # The window builds too, and the page takes its own site back.
            farm = build_nearest(plan, "farm", x + 2, y - 7)
            window.do(lambda cy: (cy.push("Farm"), cy.click(cy.at(*farm))))
            expect(bo.locator(".map-cursor", has_text="Cy")).to_be_visible()
            wait_until(lambda: building_count(ann) == before + 2, "Cy's farm")
            ann.keyboard.press("Control+z")
            window.until(lambda cy: not cy.colony.view.building_at(*map(int, house)), "the undoing")

            window.do(lambda cy: cy.strike(pygame.KSCAN_2, "2"))
            wait_until(lambda: server.status()["tick"] > 200, "some ticks")
            ann.keyboard.press("Space")
            expect(bo.locator("#banner")).to_contain_text("Paused")

            def replicas():
                seen = [page.evaluate("game.inspect()") for page in pages]
                own = window.do(lambda cy: (cy.colony.state.tick, cy.colony.hash(), cy.client.counters.desyncs))
                return {own, *((each["tick"], each["hash"], each["desyncs"]) for each in seen)}

            wait_until(lambda: {tick for tick, *_ in replicas()} == {server.status()["tick"]}, "the pause")
            assert replicas() == {(server.status()["tick"], server.status()["hash"], 0)}


def test_the_arrow_of_a_ping_stays_clear_of_a_phones_panels(chromium, server):
    with Visitor(chromium, viewport=PHONE, has_touch=True, is_mobile=True) as visitor:
        page = visitor.open(f"{server.link}?name=Ann")
        wait_playing(page)
        fingers, label = Fingers(page), page.locator(".map-ping").last
        look_at = "(spot) => colonyMap.camera.lookAt(...spot)"

        def follows_arrow(spot, away):
            # A ping lasts only seconds, which a busy machine may miss.
            page.evaluate(look_at, spot)
            fingers.down((195, 422))
            fingers.hold()
            fingers.up()
            page.evaluate(look_at, away)
            page.evaluate("new Promise((resolve) => setTimeout(resolve, 300))")
            for box in label.evaluate_all("(all) => all.map((each) => each.getBoundingClientRect().toJSON())"):
                page.touchscreen.tap(box["x"] + box["width"] / 2, box["bottom"] + 24)
            return math.dist(camera(page)[:2], spot) < 1

        wait_until(lambda: follows_arrow([32, 4], [32, 32]), "the arrow under the hint")
        wait_until(lambda: follows_arrow([32, 60], [32, 32]), "the arrow above the menu")


def test_the_first_steps_by_touch(chromium, server, plan):
    with Visitor(chromium, viewport=PHONE, has_touch=True, is_mobile=True) as visitor:
        page = visitor.open(server.link)
        overlay(page, "[name=player]").fill("Ann")
        overlay(page, "[value=play]").tap()
        wait_playing(page)
        fingers, before, (x, y, zoom) = Fingers(page), building_count(page), camera(page)
        expect(page.locator("#hint")).to_contain_text("then tap on the grass")
        assert_fits(page)

        button(page, "House").tap()
        page.touchscreen.tap(*on_screen(page, build_nearest(plan, "house", x - 6, y - 2)))
        wait_until(lambda: building_count(page) == before + 1, "the first house")
        assert_fits(page)

        # Holding shows the building above the finger, and letting go builds it there.
        across, down = on_screen(page, second := build_nearest(plan, "house", x - 6, y + 2))
        fingers.down((across, down + 40))
        fingers.hold()
        fingers.move((across, down + 64))
        fingers.up()
        expect(page.locator("#hint")).to_contain_text("Find food")

        # With a building in hand, one finger still pans and two pinch, and neither builds.
        button(page, "Gatherer flag").tap()
        fingers.drag(((200, 400), (200 + 2 * zoom, 400 + 3 * zoom)))
        assert camera(page) == pytest.approx([x - 2, y - 3, zoom])
        fingers.drag(((100, 450), (125, 450)), ((300, 450), (275, 450)))
        assert camera(page)[2] == pytest.approx(0.75 * zoom)
        page.touchscreen.tap(*on_screen(page, build_nearest(plan, "gatherer", x, y - 6)))
        expect(page.locator("#hint")).to_contain_text("Get logs")
        assert building_count(page) == before + 3

        button(page, "Undo").tap()
        wait_until(lambda: building_count(page) == before + 2, "the undoing")
        button(page, "Road").tap()
        fingers.drag((on_screen(page, (x - 3, y + 2)), on_screen(page, (x + 1, y + 2))))
        wait_until(lambda: building_count(page) == before + 7, "the road")

        button(page, "Put the tool away").tap()
        page.touchscreen.tap(*on_screen(page, second))
        expect(page.locator("#side")).to_contain_text("House site")
        assert_fits(page)
        button(page, "Close").tap()

        # A pinch zooms on a colonist who is followed.
        colonist = plan.view.colonist(next(iter(plan.colonists)))
        page.touchscreen.tap(*on_screen(page, body := (colonist.x + 0.5, colonist.y + 0.4)))
        button(page, "Follow").tap()
        expect(button(page, "Follow")).to_have_attribute("aria-pressed", "true")
        fingers.drag(((125, 400), (100, 400)), ((275, 400), (300, 400)))
        assert camera(page)[2] == pytest.approx(zoom)
        page.evaluate("colonyMap.camera.lookAt(0, 0)")
        wait_until(lambda: math.dist(camera(page)[:2], body) < 2, "the camera to follow")

        button(page, "Work").tap()
        button(page, "Close").tap()
        expect(page.locator("#menu")).to_be_visible()
        button(page, "Speed 1").tap()
        wait_until(lambda: server.status()["tick"], "the game to start")


@pytest.mark.parametrize("server", [{"population_goal": 8}], ids=["goal reached"], indirect=True)
def test_by_keyboard_at_every_size_and_without_a_server(chromium, server):
    with Visitor(chromium, viewport=LAPTOP) as visitor:
        page = visitor.open(f"{server.link}?name=Ann")
        wait_playing(page)
        before, (x, y, _) = building_count(page), camera(page)

        # A Russian keyboard has other letters where D and P are.
        strike = """([type, code, key]) => {
            document.activeElement.dispatchEvent(new KeyboardEvent(type, { code, key, bubbles: true }));
        }"""
        page.evaluate(strike, ["keydown", "KeyD", "\N{CYRILLIC SMALL LETTER VE}"])
        wait_until(lambda: camera(page)[0] > x, "the map to move")
        page.evaluate(strike, ["keyup", "KeyD", "\N{CYRILLIC SMALL LETTER VE}"])
        page.evaluate(strike, ["keydown", "KeyP", "\N{CYRILLIC SMALL LETTER ZE}"])
        expect(page.locator(".work").first).to_contain_text("High")

        def tab_to(name):
            for _ in range(80):
                page.keyboard.press("Tab")
                if page.evaluate("document.activeElement.ariaLabel") == name:
                    return
            pytest.fail(f"Tab never reached {name}.")

        name = page.locator(".work button").first.get_attribute("aria-label")
        tab_to(name)
        for level in ("Normal", "Low"):
            page.keyboard.press("Enter")
            expect(page.locator(".work").first).to_contain_text(level)
        tab_to("House")
        page.keyboard.press("Enter")
        page.evaluate("(spot) => colonyMap.camera.lookAt(...spot)", [x - 5, y - 1])
        page.keyboard.press("Enter")
        wait_until(lambda: building_count(page) == before + 1, "the house")

        page.keyboard.press("4")
        expect(page.locator("#card")).to_contain_text("You have won")
        page.keyboard.press("Enter")
        expect(page.locator("#card")).to_be_hidden()
        page.keyboard.press("Space")
        expect(page.locator("#banner")).to_contain_text("Paused")

        for width, height in ((800, 600), (320, 568), (1280, 720), (3840, 2160)):
            page.set_viewport_size({"width": width, "height": height})
            assert_fits(page)
        assert button(page, "House").bounding_box()["width"] > 3840 / 30
        page.set_viewport_size(LAPTOP)

        server.kill()
        expect(page.locator("#banner")).to_contain_text("The server is gone")
        expect(page.locator("#top")).not_to_have_css("filter", "none")
        page.keyboard.press("Escape")
        page.get_by_label("Chat", exact=True).fill("Anyone?")
        page.keyboard.press("Enter")
        expect(page.locator("#news")).to_contain_text("Not sent")
        expect(page.get_by_label("Chat", exact=True)).to_have_value("Anyone?")
