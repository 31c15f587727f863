import re

import pytest
from playwright.sync_api import expect

from tests.support.browsers import PHONE, Visitor, overlay, wait_joined
from tests.support.processes import ROOT, WITH_SITE

pytestmark = pytest.mark.slow

TUTORIAL = (ROOT / "docs/your-own-simulation.md").read_text(encoding="utf-8")
FORMS = '''
import json
from dataclasses import asdict, dataclass, field
from typing import Literal

from tickwright import Simulation


@dataclass
class Echo:
    """Says <b>everything</b> back."""

    count: int
    label: str
    tiles: list[int]
    size: Literal[1, 2] = 2
    loud: bool = True
    limit: int | None = None
    extra: dict[str, int] = field(default_factory=dict)


@dataclass
class Turn:
    way: Literal["left", "right"]


class Forms(Simulation):
    host_defaults = {"players_set_speed": False}

    def __init__(self, settings=None):
        super().__init__(settings)
        self.notes = self.state.add_entities("notes", {"text": ("text", 16), "big": "int64", "wide": ("int8", 8)})
        self.commands.add("echo", Echo, validate=lambda echo, player: json.dumps(asdict(echo)), apply=print)
        self.commands.add("turn", Turn, apply=self.turn)

    def turn(self, turn, player):
        self.notes.spawn(text=f"<b>{turn.way}</b>", big=2**62 + 1)
'''


def block(language):
    return re.search(rf"```{language}\n(.*?)```", TUTORIAL, re.DOTALL)[1]


def test_one_command_takes_the_tutorials_counter_to_two_browsers(visitors, processes):
    (processes.folder / "counter.py").write_text(block("python"))
    arguments = ("--simulation", "counter:Counter", "--bots", "0")
    assert f"\ntickwright demo {' '.join(arguments)}\n" in TUTORIAL
    server = processes.serve(*arguments, command="demo", env=WITH_SITE)
    server.wait_for_output(server.link)
    ann, bo = pages = [visitor.open(server.link) for visitor in visitors]
    for page, name in zip(pages, ("Ann", "Bo"), strict=True):
        overlay(page, "[name=player]").fill(name)
        page.keyboard.press("Enter")
    for page in pages:
        wait_joined(page)
    expect(ann.locator("#players")).to_contain_text("Bo")
    expect(bo.locator("#stats")).to_contain_text(re.compile(r"Ticks a second[1-9]"))
    expect(bo.locator("#stats")).to_contain_text(re.compile(r"Drawing a frame\d.*round trip\d"))

    ann.get_by_role("button", name="Pause").click()
    expect(bo.get_by_text(re.compile("Paused.*Ann"))).to_be_visible()
    expect(bo.locator("#tick")).to_have_text(f"{server.status()['tick']:,}")
    coins = bo.evaluate("async () => (await game.read('pot')).coins[0]")
    for page, amount, answer in ((ann, "101", "Add 1 to 100 coins."), (ann, "100", "Done."), (bo, "7", "Done.")):
        page.get_by_label("amount").fill(amount)
        page.get_by_role("button", name="Send").click()
        expect(page.locator("#commands").get_by_role("status")).to_have_text(answer)
    for page in pages:
        expect(page.locator("#tables dl").first).to_have_text(f"coins{coins + 107}")
    bo.get_by_role("button", name="Speed 2").click()
    expect(ann.get_by_role("button", name="Speed 2")).to_have_attribute("aria-pressed", "true")
    expect(ann.get_by_role("button", name="Pause")).to_be_visible()


def test_the_tutorials_own_page_adds_coins(browsers, processes):
    (processes.folder / "counter.py").write_text(block("python"))
    (processes.folder / "page").mkdir()
    (processes.folder / "page/index.html").write_text(block("html"))
    server = processes.serve("--simulation", "counter:Counter", "--page", "page", "--speed", "0", env=WITH_SITE)
    with Visitor(browsers[0]) as visitor:
        page = visitor.open(server.link + "?name=Ann")
        expect(page.locator("#coins")).to_have_text("0")
        page.locator("#add").click()
        expect(page.locator("#coins")).to_have_text("50")


def test_each_kind_of_field_and_column_keeps_its_value(browsers, processes):
    (processes.folder / "forms.py").write_text(FORMS)
    server = processes.serve("--simulation", "forms:Forms", env=WITH_SITE)
    with Visitor(browsers[0], viewport=PHONE) as visitor:
        page = visitor.open(server.link + "?name=Ann")
        form = page.locator("form[name=echo]")

        def expect_answer(text, **typed):
            for name, value in typed.items():
                form.get_by_label(name, exact=True).fill(value)
            form.get_by_role("button").click()
            expect(form.get_by_role("status")).to_contain_text(text)

        expect_answer("Write tiles as JSON", count="-3", tiles="1 2")
        defaults = '"size": 2, "loud": true, "limit": null, "extra": {}}'
        expect_answer('{"count": -3, "label": "", "tiles": [1, 2], ' + defaults, tiles="[1, 2]")
        form.get_by_role("combobox").select_option(label="1")
        form.get_by_label("loud").uncheck()
        changed = '"<b>", "tiles": [1, 2], "size": 1, "loud": false, "limit": 0, "extra": {"a": 1}}'
        expect_answer(changed, label="<b>", limit="0", extra='{"a": 1}')

        page.get_by_role("button", name="right").click()
        expect(page.locator("#tables td")).to_have_text(["1", "<b>right</b>", str(2**62 + 1), "0 0 0 0 0 0 …"])
        page.get_by_role("button", name="Pause").click()
        expect(page.get_by_text("only an admin may pause")).to_be_visible()
        assert page.locator("b").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
