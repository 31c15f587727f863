"""The flight recorder's rows in a save: their bounds, their failures, and what carries them."""

import json
import shutil
from itertools import islice

import pytest
from click.testing import CliRunner

from tests.flight.past import LOAD, Run, a_week, last_afternoon, write_minutes
from tests.saves.make_fixture import FIXTURES
from tests.saves.recording import PATIENCE_S, PUSH, Recording, Watched, files_in, reopened, run_sql, take
from tests.support.processes import wait_until
from tickwright.cli import main
from tickwright_proto.when import iso_time
from tickwright_server.saves.backup import back_up
from tickwright_server.saves.connections import reading
from tickwright_server.saves.minutes import MAX_MINUTES, Minute, read_minutes

NOW = last_afternoon()
HOUR = list(islice(a_week(NOW), 60))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "town.save"


def minutes_in(path):
    with reading(path) as connection:
        return list(read_minutes(connection))


def lag(path, *arguments):
    return CliRunner().invoke(main, ["lag", str(path), *arguments])


def test_a_week_stays_and_a_restart_goes_on_after_it(path):
    game = Recording(path)
    write_minutes(game.save, (Minute(1, part, part * 60_000, True, 60_000) for part in range(MAX_MINUTES + 5)))
    game.save.close()
    game = Recording(path)
    write_minutes(game.save, [Minute(2, 0, 0, True, 1000), Minute(2, 0, 0, True, 2000)])
    game.save.close()
    kept = minutes_in(path)
    assert (len(kept), kept[0].part, kept[-1].run, kept[-1].length_ms) == (MAX_MINUTES, 6, 2, 2000)


def test_a_small_save_gives_the_recorder_a_sixteenth(path):
    game = Recording(path, max_bytes=2**20)
    week = list(islice(a_week(NOW), 2500))
    write_minutes(game.save, week)
    game.save.close()
    kept = minutes_in(path)
    assert 200 < len(kept) < 1000 and kept == week[-len(kept) :]
    assert run_sql(path, "SELECT sum(length(record)) FROM minutes")[0][0] < 2**16
    assert path.stat().st_size < 2**17


def test_a_recorder_that_cannot_write_holds_nothing_and_catches_up(path, caplog):
    game = Watched(path)
    connection = game.save._store.connection
    connection.execute("CREATE TEMP TRIGGER no BEFORE INSERT ON minutes BEGIN SELECT RAISE(ABORT, 'broken'); END")
    game.start().save.minutes.add(HOUR[0])
    wait_until(lambda: "flight recorder" in caplog.text)
    game.play(1, [PUSH])
    assert take(game.committed) == [1] and game.failures.empty() and not game.writer.health.failing
    game.writer.call(lambda save: connection.execute("DROP TRIGGER no")).result(PATIENCE_S)
    game.save.minutes.add(HOUR[1])
    game.writer.close(PATIENCE_S)
    assert minutes_in(path) == HOUR[:2]


@pytest.mark.parametrize("fate", ["backed up", "deleted", "overwritten", "damaged"])
def test_minutes_and_times_outlast_what_happens_to_the_file(path, fate):
    game = Recording(path).play_at_random(100)
    game.play(1, [PUSH], unix=NOW)
    write_minutes(game.save, HOUR)
    if fate == "backed up":
        back_up(path, path := path.with_name("copy"))
    elif fate in ("deleted", "overwritten"):
        if fate == "overwritten":
            path.write_bytes(b"another program's file")
        path.unlink()
        game.save.restore()
    game.save.close()
    if fate == "damaged":
        content = bytearray(path.read_bytes())
        content[32:40] = bytes.fromhex("0000000200000009")
        path.write_bytes(content)
        reopened(path)
        assert path.with_name("town.save.damaged1").exists()
    else:
        newest = CliRunner().invoke(main, ["history", str(path), "--json"]).stdout.splitlines()[-1]
        assert json.loads(newest)["time"] == iso_time(round(NOW, 3))
    assert minutes_in(path) == HOUR


def test_a_damaged_row_is_a_gap(path):
    game = Recording(path)
    write_minutes(game.save, HOUR)
    game.save.close()
    run_sql(path, "UPDATE minutes SET record = NULL WHERE id = 30")
    reopened(path)
    assert [gap["kind"] for gap in json.loads(lag(path, "--json").stdout)["gaps"]] == ["held", "after"]


def test_lag_tells_a_week_and_narrows_it_to_a_night(path):
    game, week = Recording(path), list(a_week(NOW))
    write_minutes(game.save, week)
    game.save.close()
    before, text = files_in(path.parent), lag(path).stdout
    for words in (LOAD, "the server was stopped", "had crashed", "profiler_enabled was off", "--all adds", "420 ms"):
        assert words in text
    assert "took 25 ms" not in text and "took 25 ms" in lag(path, "--all").stdout
    three = next(one.start_ms / 1000 for one in week if one.start_ms // 60_000 % 1440 == 180)
    night = json.loads(lag(path, "--since", iso_time(three), "--until", iso_time(three + 1500), "--json").stdout)
    (episode,) = night["episodes"]
    assert (episode["kind"], episode["start"], episode["end"]) == ("load", iso_time(three), iso_time(three + 1500))
    assert (len(night["minutes"]), night["minutes"][0]["ticks_per_second"], night["gaps"]) == (25, 45, [])
    assert "Nothing is known of that time." in lag(path, "--since", "30d", "--until", "20d").stdout
    assert files_in(path.parent) == before


def test_a_slow_tick_is_in_the_history_only_at_the_time_that_the_journal_has_for_it(path):
    game, start = Recording(path), NOW - 600
    run = Run(game.save.minutes.add, start).play(1, spike_ms=300).play(1, spike_ms=200)
    run.stop()
    game.save.write_minutes()
    # The second second was taken back, and played again later.
    game.play(60, unix=start + 1)
    game.play(60, unix=start + 100)
    game.save.close()
    ticks = json.loads(lag(path, "--json").stdout)["slowest_ticks"]
    assert [(one["tick"], one["in_history"]) for one in ticks] == [(31, True), (91, False)]
    assert f"replay {path} --profile 31 --took 300.0" in lag(path).stdout


def test_a_released_save_has_no_minutes_and_is_left_alone(tmp_path):
    path = shutil.copy(FIXTURES / "format-1.save", tmp_path)
    before = files_in(tmp_path)
    assert "Nothing is recorded" in lag(path).stdout
    assert files_in(tmp_path) == before
