"""Rewinds of real servers under kills and a full disk, and saves that are cut into new ones."""

import asyncio
import errno
import signal
import sys

import psutil
import pytest

from tests.saves.dying import STEPS, Dying
from tests.saves.recording import PUSH
from tests.support.processes import WALKERS, Processes
from tests.support.waiting import until
from tests.support.walkers import Walkers
from tickwright import Client, GameSettings, MemoryTransport, NetworkManager, TickwrightError
from tickwright.replay import Replay
from tickwright.testing import Sandbox
from tickwright_server.saves import copies
from tickwright_server.saves.rewinding import save_cut

ADMIN = {"TICKWRIGHT_ADMIN_TOKEN": "key"}


def write_game(path, rules=Walkers, seconds=4):
    with Sandbox(rules, settings=GameSettings(autosave_seconds=1)) as sandbox:
        ada = sandbox.join("Ada")
        for _ in range(seconds * 2):
            sandbox.run(0.4)
            ada.send(PUSH)
            sandbox.run(0.1)
        sandbox.settle()
        sandbox.server.stop()
        path.write_bytes(sandbox.server.save_path.read_bytes())


def world_at(path, tick=2**62, rules=Walkers):
    """The tick, the hash and the count of commands, by a history that verifies from its start."""
    with Replay(path, rules(), tick) as replay:
        verification = replay.verify()
        assert (verification.findings, verification.verified_ticks) == ([], replay.tick)
        return replay.tick, replay.simulation.hash(), replay.commands


def world_of(status):
    return status["tick"], status["hash"], status["commands"]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
@pytest.mark.parametrize("when", ["100", "undo"])
def test_a_kill_after_any_step_leaves_one_history_in_the_save_and_loses_neither(tmp_path, when):
    path = tmp_path / "game.save"
    write_game(path, Dying)
    late, early = world_at(path, rules=Dying), world_at(path, 100, Dying)
    before, after = (early, late) if when == "undo" else (late, early)
    flags = ("--simulation", "tests.saves.dying:Dying", "--save", path)

    async def rewind(server, when):
        async with Client(Dying, server.url, admin_token="key", spectate=True) as admin:
            return (await admin.control("rewind", when)).ok

    with Processes(tmp_path) as processes:
        if when == "undo":
            server = processes.serve(*flags, env=ADMIN)
            assert asyncio.run(rewind(server, "100"))
            server.kill()
        for step in STEPS:
            server = processes.serve(*flags, env=ADMIN | {"DIE_AFTER": step})
            assert world_of(server.status()) == before
            assert not asyncio.run(rewind(server, when))
            assert server.wait() == -signal.SIGKILL
            if step not in ("the transaction", "removing copies"):
                assert world_at(path, rules=Dying) == before
                continue
            assert world_at(path, rules=Dying) == after
            number, kept = max(copies.futures(path).items())
            assert world_at(kept, rules=Dying) == before
            server = processes.serve(*flags, env=ADMIN)
            assert world_of(server.status()) == after
            assert asyncio.run(rewind(server, f"undo {number}" if when == "undo" else "undo"))
            if when == "undo" and step == "the transaction":
                # So that a plain undo has its file again.
                assert asyncio.run(rewind(server, f"undo {number + 1}")) and asyncio.run(rewind(server, "100"))
            server.kill()


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="needs to limit the file size of another process")
def test_a_full_disk_refuses_a_rewind_until_there_is_room(tmp_path):
    path = tmp_path / "game.save"
    write_game(path)
    late, early = world_at(path), world_at(path, 100)
    with Processes(tmp_path) as processes:
        server = processes.serve(*WALKERS, "--save", path)
        process = psutil.Process(server.popen.pid)
        unlimited = process.rlimit(psutil.RLIMIT_FSIZE)
        process.rlimit(psutil.RLIMIT_FSIZE, (4000, unlimited[1]))
        refused = processes.run("admin", server.url, "rewind", "100")
        assert refused.returncode == 1 and "disk is full" in refused.stderr and "Nothing was changed" in refused.stderr
        assert (world_of(server.status()), copies.futures(path)) == (late, {})
        process.rlimit(psutil.RLIMIT_FSIZE, unlimited)
        server.wait_for(lambda: len(server.status()["pause_reasons"]) == 1, "the save was written again")
        assert "to tick 100" in processes.run("admin", server.url, "rewind", "100").stdout
        server.kill()
    assert world_at(path) == early


def test_a_disk_that_fills_during_the_copy_or_the_transaction_changes_nothing(monkeypatch):
    def no_room(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with Sandbox(Walkers, settings=GameSettings(autosave_seconds=0.5)) as sandbox:
        server = sandbox.server
        sandbox.run(20)
        late = sandbox.settle()
        with monkeypatch.context() as patch:
            patch.setattr(copies, "_digest", no_room)
            with pytest.raises(TickwrightError, match=r"can't be rewound: No space left on device\. Nothing was"):
                sandbox.rewind(10)
        assert not [
            file for file in server.save_path.parent.iterdir() if "draft" in file.name or "rewound" in file.name
        ]

        sandbox.rewind(10)
        early, kept = sandbox.settle(), copies.futures(server.save_path)
        connection = server.disk._save._store.connection
        connection.executescript("PRAGMA incremental_vacuum")
        connection.execute(f"PRAGMA max_page_count = {connection.execute('PRAGMA page_count').fetchone()[0] + 2}")
        with pytest.raises(TickwrightError, match="the disk is full"):
            sandbox.rewind("undo")
        assert (sandbox.settle(), copies.futures(server.save_path)) == (early, kept)
        connection.execute("PRAGMA max_page_count = 100000")
        sandbox.rewind("undo")
        server.stop()
        assert world_at(server.save_path)[1] == late


async def test_a_game_without_a_save_says_so():
    async with NetworkManager(Walkers, MemoryTransport()) as manager:
        with pytest.raises(TickwrightError, match="This game has no save file"):
            await manager.rewind(0)


async def test_the_records_go_on_and_the_slow_ticks_of_the_future_are_forgotten(tmp_path, caplog):
    caplog.set_level("INFO", "tickwright.stats")
    settings, records = GameSettings(speed=4, stats_seconds=0.1), []
    async with NetworkManager(Walkers, MemoryTransport(), save=tmp_path / "game.save", settings=settings) as manager:
        manager.performance_data_event += records.append
        await until(lambda: manager.simulation.state.tick > 300)
        assert manager.spikes.spikes()
        await manager.rewind(5)
        ticks, lines = manager.counters.ticks, len(caplog.records)
        assert (manager.spikes.spikes(), manager.counters.rewinds, manager.status()["can_undo_rewind"]) == ([], 1, True)
        await until(lambda: any("Timing" in record.message for record in caplog.records[lines:]))
        await manager.undo_rewind()
        assert manager.simulation.state.tick == ticks == sum(record.tick_data["ticks"] for record in records)
    assert [record.tick_id for record in records] == sorted(record.tick_id for record in records)
    assert not any("; -" in message for message in caplog.messages)


async def test_a_rewound_save_that_is_overwritten_is_rescued_as_rewound(tmp_path):
    path = tmp_path / "game.save"
    write_game(path)
    early = world_at(path, 100)
    async with NetworkManager(Walkers, MemoryTransport(), save=path) as manager:
        await manager.rewind(100)
        # A write during a fold is the one that can't be noticed.
        await until(lambda: not manager._shell._writer._folding.is_due)
        path.write_bytes(b"Dear diary")
        await until((tmp_path / "game.save.rescued1").exists)
        path.unlink()
        await until(lambda: not manager.save_health.failing)
    with Replay(path, Walkers(), 2**62) as replay:
        replay.advance()
        assert (replay.tick, replay.simulation.hash(), replay.commands) == early


def test_a_cut_is_a_save_of_its_own_and_overwrites_nothing(tmp_path):
    path, branch = tmp_path / "game.save", tmp_path / "branch.save"
    write_game(path)
    before = path.read_bytes()
    save_cut(path, branch, Walkers(), 100)
    assert (world_at(branch), path.read_bytes()) == (world_at(path, 100), before)
    for target, when, words in ((branch, 50, "exists already"), (tmp_path / "other", 999, "runs from tick 0")):
        with pytest.raises(TickwrightError, match=words):
            save_cut(path, target, Walkers(), when)
    assert sorted(tmp_path.iterdir()) == [branch, path]
