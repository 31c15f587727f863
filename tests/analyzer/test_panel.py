"""The analyzer's panel in real Chromium, on a server with a mod of known cost."""

import re
import shutil
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from tests.analyzer import known_mod
from tests.monitor.pages import frozen, open_page  # noqa: F401
from tests.support.processes import WALKERS, Processes, wait_until

pytestmark = pytest.mark.slow

RULES = [*WALKERS, "--mod", "known_mod.py"]
COLUMNS = ["name", "share", "average", "a frame", "median", "p99", "max", "calls", "a call", "total", "self"]
SYSTEM = "setup.<locals>.system"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Processes(tmp_path_factory.mktemp("panel")) as started:
        shutil.copy(known_mod.__file__, started.folder)
        yield started.serve(*RULES), started.admin_token_file


@pytest.fixture
def attach(served, open_page):  # noqa: F811
    def attached(server=served[0], token=served[1], **options):
        page = open_page(server, token=token, **options)
        expect(page.locator("#entry-title")).to_have_text("Tick")
        return page

    return attached


def profile(page, target, title=None):
    page.fill("#target", target)
    page.keyboard.press("Enter")
    expect(page.locator("#entry-title")).to_have_text(title or target)


def choose(page, title):
    page.get_by_title(title, exact=True).first.click()
    expect(page.locator("#entry-title")).to_have_text(title)


def row_named(page, name):
    return page.locator("#rows tbody tr").filter(has=page.get_by_text(name, exact=True))


def periods(page):
    found = re.search(r"over ([\d,]+)", page.inner_text("#entry-summary"))
    return int(found[1].replace(",", "")) if found else 0


def freeze_after(page, count):
    wait_until(lambda: periods(page) >= count, f"{count} periods")
    page.click("#freeze")
    expect(page.locator("#entry-summary")).to_contain_text("frozen")


def table(page):
    script = "rows => rows.map(row => [row.querySelector('.name'), ...[...row.cells].slice(1)].map(c => c.textContent))"
    rows = page.locator("#rows tbody tr").evaluate_all(script)
    return {cells[0]: dict(zip(COLUMNS, cells, strict=True)) for cells in rows}


def ms(text):
    number, _, unit = text.partition(" ")
    return float(number) * {"": 0, "µs": 0.001, "ms": 1, "s": 1000}[unit.partition(" ")[0]]


def expect_medians(page, known_ms):
    """Leaves the page frozen on medians within a tenth. On a busy machine that may take a few tries."""
    for _ in range(20):
        page.click("#restart")
        expect(page.locator("#entry-summary")).not_to_contain_text("frozen")
        freeze_after(page, 40)
        medians = {name: ms(row["median"]) for name, row in table(page).items() if name in known_ms}
        if medians == pytest.approx(known_ms, rel=0.1):
            return
    assert medians == pytest.approx(known_ms, rel=0.1)


def test_a_whole_mod_counts_its_closures_once_and_each_name_can_be_typed(attach):
    page = attach()
    profile(page, "mod=known_mod")
    expect_medians(page, {SYSTEM: 1.5, "setup.<locals>.middle": 0.9, "heavy": 0.8})
    rows, total_ms = table(page), ms(page.inner_text("#entry-summary"))
    assert sum("<lambda>@" in name and row["calls"] != "0" for name, row in rows.items()) == 2
    assert (total_ms, rows[SYSTEM]["share"]) == (ms(rows[SYSTEM]["average"]), "100%")
    choose(page, "Tick")
    assert total_ms <= ms(page.inner_text("#entry-summary"))
    for name in {*rows, *table(page)}:
        profile(page, name)
        expect(page.locator("#rows tbody tr")).not_to_have_count(0)
        expect(page.locator("#problem")).to_be_hidden()


def test_a_second_viewer_changes_nothing_for_the_first(attach):
    first, second = attach(), attach()
    profile(first, f"inside={SYSTEM}")
    profile(second, "mod=known_mod")
    profile(second, "callers=heavy")
    expect(second.locator("#costliest .name")).to_have_text("heavy")
    expect_medians(first, {"(its own code)": 0.5, "middle": 0.9})
    rows = table(first)
    assert rows["middle"]["self"] == rows["middle"]["total"]
    assert rows["tiny"]["calls"] == f"{100 * periods(first):,}"
    expect(first.locator("#costliest .name")).to_have_text(SYSTEM)
    expect(first.locator("#cost")).to_have_text(re.compile(r"\d+ hooks, costing [\d.]+ [µm]s a tick"))
    choose(first, "Tick")
    expect_medians(first, {"known": 1.5})
    # The first has been reset and is frozen, and the second goes on from where it was.
    wait_until(lambda: periods(second) >= periods(first) + 40, "the second viewer's periods")
    expect(second.locator("#entry-summary")).not_to_contain_text("frozen")


def test_frozen_figures_hold_through_clicks_on_rows_and_entries(attach):
    page = attach()
    profile(page, "mod=known_mod")
    freeze_after(page, 5)
    held = table(page), page.inner_text("#entry-summary"), page.inner_text("#tick-entries")
    expect(page.locator("#clock")).not_to_have_text(page.inner_text("#clock"))
    row_named(page, "ping").click()
    expect(page.locator("#row-name")).to_contain_text("ping")
    page.click("#drills >> text=Callers")
    expect(page.locator("#entry-summary")).to_contain_text("release Freeze")
    choose(page, "mod=known_mod")
    assert (table(page), page.inner_text("#entry-summary"), page.inner_text("#tick-entries")) == held
    page.click("#freeze")
    expect(page.locator("#entry-summary")).not_to_contain_text("frozen")
    assert table(page) != held[0]


def test_callers_add_up_to_their_row_after_its_window_has_filled(attach, processes):
    server = processes.serve(*WALKERS, "--speed", "4")
    page = attach(server, processes.admin_token_file)
    profile(page, "callers=Walkers.walk")
    wait_until(lambda: periods(page) == 2000, "a full window")
    expect(page.locator("#clock")).not_to_have_text(page.inner_text("#clock"))
    freeze_after(page, 2000)
    assert [row["calls"] for row in table(page).values()] == ["2,000"]
    expect(page.locator("#callers b")).to_have_text(["2,000 calls from"])


def test_tabs_and_selection_outlast_a_reload_and_a_restart_and_old_figures_do_not(attach, processes):
    shutil.copy(known_mod.__file__, processes.folder)
    server = processes.serve(*RULES)
    page = attach(server, processes.admin_token_file)
    page.evaluate("history.replaceState(null, '', '#other=kept')")
    profile(page, "heavy per frame")
    profile(page, "mod=known_mod")
    row_named(page, "setup.<locals>.middle").click()
    expect(page.locator("#row-name")).to_contain_text("middle")
    page.click("#drills >> text=Calls inside")
    row_named(page, "(its own code)").click()
    page.click("#rows th >> text=calls")
    inside = "inside=known_mod:setup.<locals>.middle"

    def is_as_it_was():
        expect(page.locator("#tabs .name")).to_have_text(["heavy per frame", "mod=known_mod", f"inside={inside[17:]}"])
        expect(page.locator("#entry-title")).to_have_text(inside)
        expect(page.locator("#row-name")).to_have_text("(its own code)")
        expect(page.locator("#rows [aria-sort]")).to_have_text("calls")

    is_as_it_was()
    assert parse_qs(urlsplit(page.evaluate("location.href")).fragment) == {
        "other": ["kept"],
        "tab": ["heavy per frame", "mod=known_mod", inside],
        "entry": [inside],
        "row": ["(its own code)"],
        "sort": ["calls"],
    }
    page.reload()
    is_as_it_was()

    expect(page.locator("#not-live")).to_be_hidden()
    with frozen(server):
        expect(page.locator("#not-live")).to_be_visible()
    expect(page.locator("#not-live")).to_be_hidden()

    server.kill()
    expect(page.locator("#not-live")).to_be_visible()
    server = processes.serve(*RULES, ports=server.ports)
    expect(page.locator("#not-live")).to_be_hidden()
    is_as_it_was()

    freeze_after(page, 1)
    server.kill()
    processes.serve(*WALKERS, "--save", "other.save", ports=server.ports)
    expect(page.locator("#unresolved")).to_contain_text("Nothing loaded is named")
    expect(page.locator("#rows tbody tr")).to_have_count(0)
    expect(page.locator("#tick-entries")).not_to_contain_text("Mods")
    expect(page.locator("#freeze")).to_have_attribute("aria-pressed", "false")


def test_a_closed_tab_of_a_mod_stays_closed_after_a_reload(attach, processes, tmp_path):
    (mod := tmp_path / "tabbed").mkdir()
    (mod / "__init__.py").write_text("def setup(game): pass\n")
    (mod / "Analyzer.xml").write_text("<Analyzer><One>Walkers.walk</One><Two>Walkers.push</Two></Analyzer>")
    page = attach(processes.serve(*WALKERS, "--mod", mod), processes.admin_token_file)
    page.get_by_label("Close tabbed: One").click()
    expect(page.locator("#tabs .name")).to_have_text(["tabbed: Two"])
    page.reload()
    expect(page.locator("#tabs .name")).to_have_text(["tabbed: Two"])


def test_a_new_tab_is_in_sight_and_tabs_of_one_name_differ(attach):
    page = attach()
    titles = ["known_mod:update", "tests.analyzer.spin:update", "known_mod:heavy"]
    # More than the list has room for.
    names = ["ping", "pong", "tiny", "heavy", "make_chore", "chore", "setup", "middle", "system"]
    for title in (*titles, *(f"{mode}={name}" for mode in ("inside", "callers") for name in names)):
        profile(page, title)
        expect(page.locator("#tabs [aria-current=true]")).to_be_in_viewport(ratio=0.9)
    assert page.locator("#tabs .name").all_inner_texts()[:3] == [*titles[:2], "heavy"]


def test_rows_change_places_for_a_clear_lead_and_not_for_jitter(attach):
    script = """async (readings) => {
        const { showRows } = await import("./static/rows.js");
        const row = (average_ms, id) => {
            const figures = { name: "abc"[id], calls: 1, average_ms, share: 0, scans: {}, mod: "core", file: "" };
            return { id, label: figures.name, figures };
        };
        return readings.map((times) => {
            showRows({ entry: "made up", rows: times.map(row), row: null, callers: null, graph_ms: [] }, "average_ms");
            return [...document.querySelectorAll("#rows tbody .name")].map((name) => name.textContent).join("");
        });
    }"""
    readings = [[1, 0.98, 0.5], [0.97, 1.02, 0.5], [1, 0.98, 0.5], [1, 1.3, 0.5], [1, 1.3, 2]]
    assert attach().evaluate(script, readings) == ["abc", "abc", "abc", "bac", "cba"]


def test_the_panel_fits_a_phone(attach):
    page = attach(viewport={"width": 390, "height": 800})
    overflowing = """() => [...document.querySelectorAll("#analyzer *")]
        .filter((part) => part.getBoundingClientRect().right > 385)
        .map((part) => part.outerHTML.slice(0, 80))"""
    for target in ("mod=known_mod", f"callers=known_mod:{SYSTEM}"):
        profile(page, target)
        wait_until(lambda: periods(page), "a tick")
        assert page.evaluate(overflowing) == []
    expect(page.locator("#rows th:visible")).to_have_text(["name", "share", "average", "calls"])
    page.click("#detach")
    assert page.evaluate(overflowing) == []
