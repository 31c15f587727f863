"""The journal's wall times and names, and finding a point in the history by them."""

import shutil

import pytest

from tests.fixtures.frozen import Jars
from tests.saves.make_fixture import FIXTURES
from tests.saves.recording import PUSH, Recording, run_sql
from tickwright.replay import Replay
from tickwright_server.saves.command_log import logged_commands
from tickwright_server.saves.connections import reading
from tickwright_server.saves.journal import PlayerRecord
from tickwright_server.saves.wall_times import Point, entries, point_ago, point_at, time_of_tick, time_span

NOON = 1_800_000_000


@pytest.fixture
def path(tmp_path):
    return tmp_path / "town.save"


def run(game, start, seconds):
    """60 ticks a second, committed four times a second."""
    for quarter in range(1, 4 * seconds + 1):
        game.play(15, unix=start + quarter / 4)


def test_a_time_leads_to_its_tick_across_a_pause_and_a_restart(path):
    game = Recording(path)
    run(game, NOON, 10)
    run(game, NOON + 100, 10)
    game.save.close()
    game = Recording(path)
    run(game, NOON + 1000, 10)
    with reading(path) as save:
        found = {after: point_at(save, NOON + after).tick for after in (1, 5.5, 10, 60, 100.1, 103, 500, 1004, 9999)}
        assert found == {1: 60, 5.5: 330, 10: 600, 60: 600, 100.1: 600, 103: 780, 500: 1200, 1004: 1440, 9999: 1800}
        assert point_at(save, NOON) is None
        assert time_span(save) == (NOON + 0.25, NOON + 1010)
        for tick, after in {1: 0, 600: 10, 601: 100, 1500: 1005}.items():
            assert 0 <= time_of_tick(save, tick) - (NOON + after) <= 1
        assert time_of_tick(save, 1801) is None
    game.save.close()


def test_commands_given_in_a_pause_are_told_apart_by_their_entries(path):
    game = Recording(path)
    run(game, NOON, 1)
    for after, name in ((10, "Ann"), (20, "Anna")):
        game.play(0, [PUSH], unix=NOON + after, players=(PlayerRecord(1, name, "digest"),))
    game.play(1, [PUSH], unix=NOON + 30)
    game.play(0, forgotten_players=(1,))
    game.save.close()
    with reading(path) as save:
        commands = list(logged_commands(save))
        assert [(one.tick, one.unix - NOON, one.name) for one in commands] == [
            (60, 10, "Ann"),
            (60, 20, "Anna"),
            (60, 30, "Anna"),
        ]
        assert commands[0].command == PUSH
        assert list(logged_commands(save, newest_first=True)) == commands[::-1]
        assert [point_at(save, one.unix - 1) for one in commands] == [one.before for one in commands]
        assert point_at(save, NOON + 30) == Point(61, commands[2].entry)


def test_a_clock_that_was_set_back_still_finds_how_long_ago(path):
    game = Recording(path)
    run(game, NOON, 10)
    with reading(path) as save:
        assert point_ago(save, 2, now_unix=NOON - 3590).tick == 480
    run(game, NOON - 3590, 10)
    game.save.close()
    with reading(path) as save:
        assert point_ago(save, 4, now_unix=NOON - 3580).tick == 960
        assert point_ago(save, 15, now_unix=NOON - 3580).tick == pytest.approx(300, abs=15)
        assert point_ago(save, 25, now_unix=NOON - 3580) is None
        assert point_at(save, NOON - 3585).tick == 900


def test_an_entry_that_is_cut_short_keeps_the_times_of_its_ticks(path):
    game = Recording(path)
    run(game, NOON, 3)
    game.save.close()
    with reading(path) as save:
        ((_, entry),) = entries(save)
    cut = entry.until(100)
    assert (cut.end_tick, cut.unix_ms, cut.progress) == (100, entry.unix_ms, ((15, 0), (75, 1000), (100, 2000)))


def test_a_released_save_is_copied_and_migrated_with_its_times_unknown(path):
    shutil.copy(FIXTURES / "format-1.save", path)
    with reading(path) as save:
        old = list(logged_commands(save))
        assert time_span(save) is point_at(save, NOON) is time_of_tick(save, 5) is None
    assert old and {(one.unix, one.name) for one in old} == {(None, "Ada")}
    game = Recording(path, Jars())
    run(game, NOON, 2)
    game.save.close()
    (copy,) = path.parent.glob("*.before1-*")
    assert (run_sql(copy, "PRAGMA user_version"), run_sql(path, "PRAGMA user_version")) == ([(1,)], [(2,)])
    with reading(path) as save:
        assert list(logged_commands(save)) == old
        assert (point_at(save, NOON), point_at(save, NOON + 1).tick) == (None, game.tick - 60)
    with Replay(path, Jars(), game.tick) as replay:
        assert replay.verify().verified_ticks == game.tick
