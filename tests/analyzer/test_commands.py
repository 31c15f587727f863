"""`profile` and `compare`."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.support.processes import WALKERS, Processes
from tickwright.cli import main
from tickwright_profiler.analyzer.capture import CaptureError, read_capture

FORMAT_1 = Path(__file__).parent / "capture-format-1.json"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Processes(tmp_path_factory.mktemp("profile")) as processes:
        yield processes, processes.serve(*WALKERS, "--speed", "4")


def profile(served, *arguments, env=None):
    processes, server = served
    return processes.run("profile", server.monitor_url, "--seconds", "0.5", *arguments, env=env)


def test_targets_and_tabs_get_rows_and_wrong_names_are_listed(served, tmp_path):
    tabs = tmp_path / "tabs.xml"
    tabs.write_text(
        "<Analyzer><Dice><Types><li>tickwright_simulation.dice.Dice</li><li>no.Such</li></Types></Dice></Analyzer>"
    )
    targets = ["tests.support.walkers:Walkers.walk", "Walkers.generate", "Walkers.wlak", "callers=Walkers.walk"]
    result = profile(served, *(f"--target={target}" for target in targets), "--tabs", tabs, "--json")
    (capture,) = result.json_lines()
    rows = {row["name"]: row for row in capture["rows"]}
    walk = rows["tests.support.walkers:Walkers.walk"]
    assert walk["calls"] == capture["ticks"] == rows["tickwright_simulation.dice:Dice.roll"]["calls"] > 0
    assert walk["mod"] == "core"
    assert 0 < walk["average_ms"] <= walk["max_ms"] <= walk["total_ms"]
    assert rows["tests.support.walkers:Walkers.generate"]["calls"] == 0
    assert capture["callers"]["callers=Walkers.walk"][0]["calls"] == walk["calls"]
    assert capture["unresolved"] == ["Walkers.wlak", "no.Such"]
    assert "the nearest is tests.support.walkers:Walkers.walk" in result.stderr
    assert result.returncode == 0


def test_without_targets_it_prints_the_built_in_entries_and_saves_a_capture(served):
    result = profile(served)
    assert all(text in result.stdout for text in ("Tick, per tick", "Frame, per frame", "The costliest function is"))
    (saved,) = served[0].folder.glob("capture-*.json")
    assert "walk" in {row.name for row in read_capture(saved).rows}


def test_a_wrong_token_is_one_sentence(served):
    result = profile(served, env={"TICKWRIGHT_ADMIN_TOKEN": "guess"})
    assert (result.returncode, result.stdout, result.stderr) == (1, "", "Error: The admin token is wrong.\n")


def test_compare_shows_the_difference_from_a_capture_of_format_1(tmp_path):
    capture = json.loads(FORMAT_1.read_text())
    slow, other = capture["rows"][:2]
    slow["average_ms"] /= 4
    other["name"] = "[red]\x1b"
    (tmp_path / "b.json").write_text(json.dumps(capture), encoding="utf-16")
    output = CliRunner().invoke(main, ["compare", str(FORMAT_1), str(tmp_path / "b.json")]).stdout
    lines = [" ".join(line.split()) for line in output.splitlines()]
    assert "work core 2.00 ms 500 µs -1.50 ms -75% 2.00 ms 2.00 ms" in lines
    assert "sweep core 1.00 µs - -1.00 µs gone 1.00 µs -" in lines
    assert "[red]\\x1b core - 1.00 µs +1.00 µs new - 1.00 µs" in lines


def test_compare_keeps_rows_of_one_name_apart_and_takes_no_idle_row_for_a_quick_one(tmp_path):
    capture = json.loads(FORMAT_1.read_text())
    row = capture["rows"][0]
    for side, times_ms in (("a", (1, 2, 3)), ("b", (4, 2, 0))):
        rows = zip(("one", "one", "two"), (10, 20, 10), times_ms, strict=True)
        capture["rows"] = [row | {"mod": mod, "line": line, "average_ms": ms, "calls": ms} for mod, line, ms in rows]
        capture["rows"].sort(key=lambda row: row["average_ms"])
        (tmp_path / side).write_text(json.dumps(capture))
    output = CliRunner().invoke(main, ["compare", str(tmp_path / "a"), str(tmp_path / "b")]).stdout
    changes = [(words[1], words[-5]) for words in map(str.split, output.splitlines()) if words[:1] == ["work"]]
    assert changes == [("one", "+300%"), ("two", "called"), ("one", "+0%")]


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "isn't a capture"),
        (b"\xff\0", "isn't a capture"),
        (b'{"format": 1}', "missing"),
        (b'{"format": 2}', "newer"),
    ],
)
def test_a_file_that_is_no_capture_is_refused(tmp_path, data, reason):
    (tmp_path / "a.json").write_bytes(data)
    with pytest.raises(CaptureError, match=reason):
        read_capture(tmp_path / "a.json")
