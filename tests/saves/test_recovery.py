"""Resuming a save that is damaged, or whose rules have changed."""

import errno
import logging
from pathlib import Path

import pytest

from tests.saves.recording import PUSH, Recording, files_in, reopened, run_sql
from tests.support.walkers import Walkers
from tickwright.replay import Replay
from tickwright_proto.errors import SaveError, SimulationError
from tickwright_simulation.mods import Mod

NEWEST = "(SELECT max(id) FROM snapshots)"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "game.save"


def logged(caplog, level):
    return " ".join(record.getMessage() for record in caplog.records if record.levelno == level)


def five_entries(path):
    game = Recording(path)
    for _ in range(5):
        game.play(10, [PUSH])
    game.save.close()
    return game


def verified(path, simulation):
    with Replay(path, simulation, 10**9) as replay:
        return replay.verify()


@pytest.mark.parametrize(
    "damage",
    [
        f"UPDATE pieces SET data = substr(data, 1, 99) WHERE snapshot = {NEWEST}",
        f"DELETE FROM pieces WHERE snapshot >= {NEWEST} - 1",
        f"UPDATE snapshots SET checksum = checksum + 1 WHERE id = {NEWEST}",
    ],
)
def test_a_damaged_snapshot_falls_back_loudly_and_loses_nothing(path, damage, caplog):
    game = Recording(path).play_at_random(100)
    game.save.close()
    run_sql(path, damage)
    assert reopened(path).hash() == game.simulation.hash()
    assert "damaged" in logged(caplog, logging.ERROR) or "can't be used" in logged(caplog, logging.ERROR)
    verification = verified(path, Walkers())
    assert (verification.findings, verification.verified_ticks) == ([], game.tick)


def test_a_damaged_journal_entry_costs_only_its_own_commands(path, caplog):
    five_entries(path)
    run_sql(path, "UPDATE journal SET record = zeroblob(9) WHERE id = 2")
    resumed = reopened(path)
    assert (resumed.state.tick, resumed.walkers["pushes"][1]) == (50, 4)
    assert "damaged from tick 10 to 20" in logged(caplog, logging.ERROR)
    caplog.clear()
    assert reopened(path).hash() == resumed.hash()
    assert not logged(caplog, logging.ERROR)


def test_a_damaged_end_of_the_journal_is_reported_and_written_over(path, caplog):
    game = five_entries(path)
    run_sql(path, "UPDATE journal SET checksum = 0 WHERE id > 3")
    again = Recording(path)
    assert again.simulation.hash() == game.seen[30][0]
    assert "damaged after tick 30" in logged(caplog, logging.ERROR)
    again.play(1)
    again.save.close()
    assert verified(path, Walkers()).findings == []


def test_a_file_with_broken_pages_is_kept_aside_and_the_game_goes_on_in_a_fresh_one(path, caplog, monkeypatch):
    def copy_to_a_full_disk(source, target):
        target.write_bytes(b"SQL")
        raise OSError(errno.ENOSPC, "No space left")

    game = Recording(path).play_at_random(100)
    game.save.close()
    content = bytearray(path.read_bytes())
    content[32:40] = bytes.fromhex("0000000200000009")  # A list of free pages that are in use.
    path.write_bytes(content)
    with monkeypatch.context() as patch, pytest.raises(SaveError, match="No space left"):
        patch.setattr("shutil.copyfile", copy_to_a_full_disk)
        reopened(path)
    assert list(path.parent.iterdir()) == [path]
    again = Recording(path)
    assert (again.simulation.hash(), again.game) == (game.simulation.hash(), game.game)
    again.play_at_random(30).save.close()
    assert "game.save.damaged1" in logged(caplog, logging.ERROR)
    assert path.with_name("game.save.damaged1").read_bytes() == content
    assert run_sql(path, "PRAGMA integrity_check") == [("ok",)]
    assert reopened(path).hash() == again.simulation.hash()


class Edited(Walkers):
    """Other code under the same name and version, which minds pushes of some distances."""

    name = "Walkers"

    def check_push(self, push, player):
        return "Too far." if push.distance == 50 else None

    def push(self, push, player):
        super().push(push, player)
        if push.distance == 60:
            raise ValueError("half done")


class Version2(Edited):
    version = 2

    def __init__(self, settings=None):
        super().__init__(settings)
        self.ages = self.state.add_table("ages", 1, {"born": "int32"})

    def migrate(self, old):
        self.ages["born"] = old.tick


def with_mod():
    simulation = Edited()
    simulation.install(Mod("extra", "1", lambda game: game.state.add_table("extra", 1, {"n": "int8"}), Path(__file__)))
    return simulation


@pytest.mark.parametrize("rules", [Edited, Version2, with_mod])
def test_older_rules_open_whole_with_refusals_reported_and_history_marked(path, rules, caplog):
    old = Recording(path)
    old.play(20, [PUSH], snapshot=True)
    for distance in (1, 50, 60, 2):
        old.play(5, [PUSH | {"distance": distance}])
    old.save.abandon()

    new = Recording(path, rules())
    assert (new.tick, new.simulation.walkers["pushes"][1], new.game) == (40, 3, old.game)
    assert rules is not Version2 or new.simulation.ages["born"][0] == 20
    warnings = logged(caplog, logging.WARNING)
    assert "at tick 25 is now refused. Too far." in warnings
    assert "at tick 30 is now refused. It raised ValueError('half done')" in warnings
    assert not logged(caplog, logging.ERROR)

    new.play(7, [PUSH])
    new.save.abandon()
    verification = verified(path, rules())
    # The others add a table, which is in every hash.
    same_until = 25 if rules is Edited else -1
    counts = (verification.unverifiable_ticks, verification.verified_ticks)
    assert (counts, verification.findings) == ((15, 32) if rules is Edited else (40, 7), [])
    with Replay(path, rules()) as replay:
        for tick in range(48):
            replay.seek(tick)
            replay.advance()
            assert replay.faithful == (tick <= same_until or tick >= 40)
        assert replay.simulation.hash() == reopened(path, rules()).hash() == new.simulation.hash()


def test_falling_back_does_not_hide_that_a_mod_is_missing(path):
    reopened(path, Edited())
    modded = Recording(path, with_mod())
    modded.play(1)
    modded.save.close()
    run_sql(path, f"DELETE FROM pieces WHERE snapshot = {NEWEST}")
    with pytest.raises(SaveError, match="only the rules and mods that wrote it"):
        reopened(path, Edited())
    assert "extra" in reopened(path, with_mod()).state


def test_new_rules_that_raise_leave_the_save_untouched(path):
    class Broken(Edited):
        def walk(self):
            raise KeyError("gone")

    Recording(path).play_at_random(10).save.abandon()
    before = files_in(path.parent)
    with pytest.raises(SimulationError, match=r"KeyError.* tick 1 "):
        reopened(path, Broken())
    assert files_in(path.parent) == before


def test_rules_that_are_not_deterministic_still_resume_and_say_so(path, caplog):
    game = Recording(path)
    game.play(10)
    game.simulation.walkers["x"][0] += 1
    game.play(10, [PUSH])
    game.save.abandon()
    again = Recording(path)
    assert (again.tick, again.simulation.walkers["pushes"][1]) == (20, 1)
    assert "Tick 11 has the hash" in logged(caplog, logging.ERROR)
    again.play(10)
    again.save.close()
    assert [finding.tick for finding in verified(path, Walkers()).findings] == [11]


@pytest.mark.parametrize(
    "damage",
    ["UPDATE snapshots SET checksum = 0 WHERE id = 2", "INSERT INTO journal VALUES (5000000000000000000, x'00', 0)"],
)
def test_clearing_away_damaged_rows_is_not_taken_for_another_programs_write(tmp_path, damage):
    path = tmp_path / "game.save"
    game = Recording(path)
    for _ in range(2):
        game.play(100, snapshot=True)
    game.save.close()
    run_sql(path, damage)
    resumed = Recording(path)
    resumed.save.check_place()
    resumed.save.close()
    assert list(tmp_path.iterdir()) == [path]
    with Replay(path, Walkers(), 200) as replay:
        verification = replay.verify()
    assert (verification.verified_ticks, verification.findings) == (200, [])
