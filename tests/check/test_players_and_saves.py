"""`check` and `bench` with players, the server's commands and a save."""

import pytest

from tests.support import arena
from tests.support.arena import LATE_TICK, Arena, write_late_save
from tests.support.processes import WALKERS, Processes
from tests.support.walkers import Walkers
from tickwright import SimulationError, Switch
from tickwright.bench import bench
from tickwright.check import check
from tickwright.loading import SimulationFactory
from tickwright_proto.errors import SaveError

ARENA = "tests.support.arena:Arena"


def files_in(folder):
    return {file.name: (file.read_bytes(), file.stat().st_mtime_ns) for file in folder.iterdir()}


def benched(simulation, ticks, **options):
    return bench(SimulationFactory(ARENA).game(), simulation, ticks, **options)


@pytest.mark.slow
@pytest.mark.parametrize("rules", [arena.HidesInJoin, arena.HidesInLeave, arena.HidesInServer, arena.HidesInMatch])
def test_check_finds_a_fault_that_only_real_play_reaches(rules):
    fault = check(rules, 300, players=4).fault
    assert (fault.trial, [difference.field for difference in fault.differences]) == ("process", ["noise"])


@pytest.mark.slow
def test_check_says_what_too_few_players_left_untested(tmp_path):
    with Processes(tmp_path) as processes:
        run = processes.run("check", "--simulation", "tests.support.arena:HidesInMatch", "--ticks", 150)
    verdict, *lines = run.stdout.splitlines()
    assert (run.returncode, verdict.startswith("No fault in 150 ticks")) == (0, True)
    score, resign = [line for line in lines if line.startswith("No command")]
    assert score.startswith("No command of type 'score' was accepted.") and score.endswith("The match hasn't begun.")
    assert resign == "No command of type 'resign' was accepted. None was sent."


@pytest.mark.slow
def test_check_finds_a_late_fault_from_a_save_and_leaves_the_save_alone(tmp_path):
    assert write_late_save(tmp_path / "late.save", arena.HidesInLate) < LATE_TICK
    before = files_in(tmp_path)
    result = check(arena.HidesInLate, 100, from_save=tmp_path / "late.save")
    assert (result.fault.tick, result.fault.differences[0].field) == (LATE_TICK + 2, "noise")
    assert result.ticks < 30
    assert files_in(tmp_path) == before


@pytest.mark.slow
@pytest.mark.parametrize("command", ["check", "bench"])
def test_the_commands_pass_sound_rules_from_a_save(command, tmp_path):
    write_late_save(tmp_path / "late.save")
    flags = ("--ticks", 200 if command == "check" else 3000, "--players", 4, "--from-save", tmp_path / "late.save")
    with Processes(tmp_path) as processes:
        run = processes.run(command, "--simulation", ARENA, *flags, "--json")
    (result,) = run.json_lines()
    assert (run.returncode, result["never_accepted"]) == (0, {"resign": "None was sent."})


def test_check_without_players_has_the_result_of_version_0_1():
    result = check(Walkers, 200)
    assert (result.commands_accepted, result.commands_refused, result.hash) == (131, 8, "93820e8d9bb90dc2")


@pytest.mark.parametrize("players", [0, 257, 2.5])
def test_a_wrong_number_of_players_is_refused(players):
    with pytest.raises(SimulationError, match="from 1 to 256"):
        check(Arena, players=players)


def test_a_save_that_is_missing_or_of_another_game_is_named_and_not_made(tmp_path):
    with pytest.raises(SaveError, match="There is no save at"):
        check(Arena, from_save=tmp_path / "typo.save")
    assert not files_in(tmp_path)
    write_late_save(tmp_path / "late.save")
    with Processes(tmp_path) as processes:
        run = processes.run("bench", *WALKERS, "--from-save", tmp_path / "late.save")
    assert (run.returncode, "arena" in run.stderr, "Traceback" in run.stderr) == (1, True, False)


def test_bench_has_players_come_and_go_alike_in_every_run():
    first, second = Arena(), Arena()
    result = benched(first, 4000, players=4)
    assert result.hash == benched(second, 4000, players=4).hash
    assert list(result.never_accepted) == ["resign"]
    assert (first.match["joins"][0], first.match["leaves"][0], len(first.players)) == (15, 11, 4)
    assert max(first.players) > 4


@pytest.mark.parametrize("ticks", [1, 2, 3, 5, 17])
def test_a_run_may_be_too_short_for_its_schedule(ticks):
    for players in (1, 4):
        simulation = Arena()
        benched(simulation, ticks, players=players)
        assert simulation.match["joins"][0] >= players


def test_a_world_setting_that_the_save_overrules_is_named(tmp_path, caplog):
    write_late_save(tmp_path / "late.save")
    benched(Arena(Arena.settings_type(seed=77)), 1, from_save=tmp_path / "late.save")
    assert "seed is 77, but the saved world was made with" in caplog.text


def test_the_one_player_of_a_plain_bench_joins_and_stays():
    simulation = Arena()
    benched(simulation, 500)
    assert (list(simulation.players), simulation.match["leaves"][0]) == ([1], 0)


def test_the_players_of_a_save_play_on_and_its_switches_are_turned_on(tmp_path):
    class Newer(Arena):
        def __init__(self):
            super().__init__()
            self.switch = Switch(self, "newer")

    last_tick, simulation = write_late_save(tmp_path / "late.save"), Newer()
    benched(simulation, 500, from_save=tmp_path / "late.save")
    assert (simulation.state.tick, list(simulation.players)) == (last_tick + 500, [2, 3, 4, 5])
    assert simulation.switch.is_on and simulation.seats["score"].all() and simulation.match["joins"][0] == 5
