"""The reference names everything public, and the tutorial's code works."""

import importlib
import re
import sys

import pytest

import tickwright
from tests.support.processes import ROOT
from tests.test_public_names import PUBLIC
from tickwright.testing import Sandbox

DOCS = ROOT / "docs"
PAGES = {
    "tickwright": "reference.md",
    "tickwright.check": "desyncs.md",
    "tickwright.colony": "mods.md",
    "tickwright.fixed": "fixed-point.md",
    "tickwright.games": "games.md",
    "tickwright.grid": "grid.md",
    "tickwright.grid.astar": "grid.md",
    "tickwright.grid.chunks": "grid.md",
    "tickwright.kernels": "kernels.md",
    "tickwright.replay": "saves.md",
    "tickwright.testing": "testing.md",
}
FOR_THE_ENGINE = {
    "Simulation": "install rules list_rule_files prepare_snapshot",
    "Entities": "buffer size_bytes reserved_bytes copy zero update_hash adopt_rows parts",
    "Players": "",
    "State": "is_map_sized close_declarations tables_for leave_out_switched bring_in load tick_hash "
    "size_bytes discard prepare_load",
    "Table": "buffer size_bytes redeclare refill zero copy parts refill_in_steps",
}


def names_in_code(page):
    code = re.findall(r"```.*?```|`[^`]*`", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)
    return set(re.findall(r"\w+", " ".join(code)))


@pytest.mark.parametrize("module", PUBLIC)
def test_every_public_name_is_on_its_page(module):
    assert set(PUBLIC[module].split()) - names_in_code(PAGES[module]) == set()


@pytest.mark.parametrize("name", FOR_THE_ENGINE)
def test_every_member_that_rules_use_is_in_the_reference(name):
    members = {member for member in vars(getattr(tickwright, name)) if not member.startswith("_")}
    assert members - set(FOR_THE_ENGINE[name].split()) - names_in_code("reference.md") == set()


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *DOCS.glob("*.md")]:
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
                anchors = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
                assert anchor in anchors, f"{page.name}: {path}#{anchor}"


@pytest.fixture
def tutorial(tmp_path, monkeypatch):
    blocks = re.findall(r"```python\n(.*?)```", (DOCS / "your-own-simulation.md").read_text("utf-8"), re.DOTALL)
    names = ["tutorial_counter", "tutorial_race"]
    for name, block in zip(names, blocks, strict=True):
        (tmp_path / f"{name}.py").write_text(block)
    monkeypatch.syspath_prepend(tmp_path)
    yield [importlib.import_module(name) for name in names]
    for name in names:
        del sys.modules[name]


def test_the_tutorials_counter_counts(tutorial):
    with Sandbox(tutorial[0].Counter) as sandbox:
        ada = sandbox.join("Ada")
        sent = [ada.send({"type": "add", "amount": amount}) for amount in (100, 101)]
        sandbox.run(0.5)
        assert [each.refusal for each in sent] == [None, "Add 1 to 100 coins."]
        assert ada.simulation.pot["coins"][0] >= 100


def test_the_tutorials_race_is_scored(tutorial):
    with Sandbox(tutorial[1].Race) as sandbox:
        ada, bo = sandbox.join("Ada"), sandbox.join("Bo")
        sandbox.run(1)
        ada.send({"type": "throw", "x": 30, "y": 40})
        bo.send({"type": "throw", "x": 3, "y": -4})
        sandbox.run(6)
        assert [event.name for event in ada.events()] == ["Bo", "Ada"]
