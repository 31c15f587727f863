"""Rewinds in the sandbox: the real server, clients and save, on a fake clock."""

import re
import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise

import pytest

from tests.support.arena import Arena
from tests.support.walkers import Walkers
from tickwright import Switch, TickwrightError
from tickwright.replay import Replay
from tickwright_proto.epochs import GIVEN_BEFORE_REWIND, TAKEN_BACK
from tickwright_server.saves.copies import KEPT_FUTURES, futures
from tickwright_server.saves.file import SaveFile
from tickwright_server.saves.history import SaveHistory
from tickwright_simulation.mods import Mod, removed_mods_of

PUSH = {"type": "push", "walker": 0, "distance": 7}


@dataclass
class Ticked:
    tick: int


def pushes(machine):
    return int(machine.simulation.walkers["pushes"].sum())


def mark(sandbox):
    """Pause, and return the tick and the hash. The game then runs on for a moment."""
    found = sandbox.settle()
    tick = sandbox.server.simulation.state.tick
    sandbox.resume()
    sandbox.run(0.2)
    return tick, found


def play(sandbox, client, seconds=1.0):
    sent = client.send(PUSH)
    sandbox.run(seconds)
    assert sent.is_finished and sent.refusal is None


def verified(sandbox, rules=Walkers):
    """Stop, and return the hash that the save's whole history leads to."""
    sandbox.server.stop()
    with Replay(sandbox.server.save_path, rules(), 10**9) as replay:
        verification = replay.verify()
        assert (verification.findings, verification.verified_ticks) == ([], replay.last_tick)
        assert replay.commands == sandbox.server.game.status()["commands"]
        return replay.simulation.hash()


def older(client):
    client.reconnect_at_rewinds()
    return client


def refusal_of(sandbox, when):
    before = sandbox.settle(), sandbox.server.game.status()["pause_reasons"], futures(sandbox.server.save_path)
    with pytest.raises(TickwrightError) as refusal:
        sandbox.rewind(when)
    status = sandbox.server.game.status()
    assert (sandbox.settle(), status["pause_reasons"], futures(sandbox.server.save_path)) == before
    return str(refusal.value)


def history_of(sandbox):
    sandbox.run(1.1)
    with SaveHistory(sandbox.server.save_path) as history:
        return list(history.commands())


def test_everyone_follows_a_rewind_and_its_undo_and_is_told_why(game):
    sandbox = game(autosave_seconds=1)
    ada, old = sandbox.join("Ada", frames_per_second=60), older(sandbox.join("Old"))
    watcher = sandbox.join("Watcher", spectate=True, batched=True)
    play(sandbox, ada, 2.5)
    tick, then = mark(sandbox)
    play(sandbox, ada)
    play(sandbox, old)
    future = sandbox.settle()
    sandbox.resume()

    answer = sandbox.rewind(tick)
    assert f"to tick {tick}, which took back 2 commands" in answer and "sandbox.save.rewound1-" in answer
    assert sandbox.server.game.status()["pause_reasons"] == ["it was rewound by the test, and any player can resume it"]
    assert sandbox.settle() == then
    for client in (ada, old, watcher):
        assert [line.text for line in client.chat] == [answer.partition(" It is paused")[0]]
        assert (client.counters.rewinds, client.counters.reconnects) == (1, client is old)

    sandbox.resume()
    play(sandbox, old)
    other_future = sandbox.settle()
    assert "`rewind undo 2` brings it back" in sandbox.rewind("undo")
    assert (sandbox.settle(), pushes(ada)) == (future, 3)
    sandbox.rewind("undo 2")
    assert (sandbox.settle(), pushes(ada)) == (other_future, 2)
    assert verified(sandbox) == other_future


def test_by_wall_time_pauses_count(game):
    sandbox = game()
    sandbox.run(10)
    sandbox.settle()
    sandbox.run(20)
    sandbox.resume()
    sandbox.run(10)
    assert "rewound 35 s by the test" in sandbox.rewind("35s")
    assert sandbox.server.simulation.state.tick == pytest.approx(300, abs=20)
    assert verified(sandbox) == sandbox.server.simulation.hash()


def test_to_just_before_any_command_also_among_those_of_one_paused_frame(game):
    sandbox = game()
    ada = sandbox.join("Ada")
    play(sandbox, ada)
    sandbox.settle()
    for _ in range(3):
        ada.send(PUSH)
    commands = history_of(sandbox)
    assert [command.position for command in commands] == [0, 0, 1, 2]
    for kept in (3, 2, 1, 0):
        sandbox.rewind(f"before {commands[kept].id}")
        sandbox.settle()
        assert (pushes(ada), ada.simulation.state.tick) == (kept, commands[kept].tick)
        assert history_of(sandbox) == commands[:kept]
    assert verified(sandbox) == ada.simulation.hash()


def test_undos_go_back_through_several_rewinds_also_after_a_crash_and_few_futures_are_kept(game):
    sandbox = game()
    ada = sandbox.join("Ada")
    sandbox.run(2)
    hashes = []
    for step in range(KEPT_FUTURES + 1):
        sandbox.settle()
        play(sandbox, ada)
        hashes.append(sandbox.settle())
        sandbox.rewind(100 - 10 * step)
    assert list(futures(sandbox.server.save_path)) == list(range(2, KEPT_FUTURES + 2))
    for expected in reversed(hashes[1:]):
        sandbox.server.crash(power_cut=True)
        sandbox.server.start()
        assert sandbox.server.game.paused
        sandbox.rewind("undo")
        assert sandbox.settle() == expected
    assert "sandbox.save.rewound1-" in refusal_of(sandbox, "undo")
    assert len(futures(sandbox.server.save_path)) == KEPT_FUTURES


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("undoes", [False, True])
def test_a_client_that_was_offline_gets_true_answers_and_nothing_applies_again(game, restarts, undoes):
    sandbox = game()
    ada = sandbox.join("Ada")
    play(sandbox, ada)
    # Its commands arrive, but no receipt gets back.
    sandbox.server.game._delivery.send_receipts = lambda decisions: None
    kept = ada.send(PUSH)
    sandbox.run(0.5)
    tick = sandbox.server.simulation.state.tick
    sandbox.run(0.5)
    taken, refused = ada.send(PUSH), ada.send(PUSH | {"walker": 99})
    sandbox.run(0.5)
    del sandbox.server.game._delivery.send_receipts
    ada.network.stall(5)
    ada.drop_link()
    unsent = ada.send(PUSH)
    sandbox.rewind(tick)
    if undoes:
        sandbox.rewind("undo")
    if restarts:
        sandbox.server.crash(power_cut=True)
        sandbox.server.start()
    sandbox.settle()
    answers = [None, None if undoes else TAKEN_BACK, "There is no walker 99.", GIVEN_BEFORE_REWIND]
    assert [sent.refusal for sent in (kept, taken, refused, unsent)] == answers
    assert pushes(ada) == 2 + undoes
    assert ("undone" if undoes else "rewound") in ada.chat[-1].text
    play(sandbox, ada)


def test_the_server_refuses_the_commands_of_a_client_that_knows_nothing_of_rewinds(game, monkeypatch):
    monkeypatch.setattr("tickwright_client.submissions.was_rewound", lambda *epochs: False)
    sandbox = game()
    old = older(sandbox.join("Old"))
    sandbox.run(1)
    play(sandbox, old)
    old.network.stall(3)
    old.drop_link()
    unsent = old.send(PUSH)
    sandbox.rewind(30)
    sandbox.settle()
    assert (unsent.refusal, pushes(old)) == (GIVEN_BEFORE_REWIND, 0)
    play(sandbox, old)


def test_a_command_stays_refused_although_a_power_cut_takes_the_rewinds_refusal(game):
    sandbox = game()
    ada = sandbox.join("Ada")
    sandbox.run(1)
    sandbox.server.game._delivery.send_receipts = lambda decisions: None
    sandbox.server.game._delivery.answer_repeat = lambda player, number: None
    sandbox.server.rewind(30)
    sent = ada.send(PUSH)
    sandbox.run_until(lambda: ada.counters.rewinds)
    sandbox.server.crash(power_cut=True)
    sandbox.server.start()
    sandbox.settle()
    assert (sent.refusal, pushes(ada)) == (GIVEN_BEFORE_REWIND, 0)


def test_a_command_with_a_receipt_that_did_not_show_yet_is_answered_as_taken_back(game):
    sandbox = game(slow_down_floor=1)
    ada = sandbox.join("Ada")
    sandbox.run(1)
    ada.tick_seconds = 0.05
    sandbox.run(2)
    sent = ada.send(PUSH)
    sandbox.run_until(lambda: sent.settled)
    sandbox.rewind(30)
    sandbox.settle()
    assert (sent.is_finished, sent.refusal, pushes(ada)) == (True, TAKEN_BACK, 0)


@pytest.mark.parametrize(("when", "refusal"), [(30, GIVEN_BEFORE_REWIND), (10**6, None)])
def test_commands_wait_during_a_rewind_and_apply_only_if_it_is_refused(game, when, refusal):
    sandbox = game()
    ada = sandbox.join("Ada")
    sandbox.run(1)
    sandbox.server.stall_disk(1)
    outcome = sandbox.server.rewind(when)
    sent = [ada.send(PUSH), sandbox.server.send(PUSH)]
    ada.say("Still here")
    sandbox.run(0.5)
    assert (ada.status.pause_reasons, ada.chat[-1].text) == (["the game is being rewound"], "Still here")
    assert "Another rewind is under way" in sandbox.server.rewind(0).result().text
    sandbox.run_until(outcome.done)
    sandbox.settle()
    assert ([each.refusal for each in sent], pushes(ada)) == ([refusal] * 2, 0 if refusal else 2)


def test_players_and_bans_stay_and_the_older_world_hears_who_came_and_went(game):
    sandbox = game(Arena, admin_token="key", leave_after_seconds=0)
    admin, gone, old = sandbox.join("Admin", admin_token="key"), sandbox.join("Gone"), older(sandbox.join("Old"))
    sandbox.run(1)
    tick, _ = mark(sandbox)
    gone.leave()
    late, guest = sandbox.join("Late"), sandbox.join("Guest")
    sandbox.run(1)
    admin.control("ban", "Guest")
    admin.control("rewind", tick)
    sandbox.run(2)
    sandbox.settle()
    assert [reply.ok for reply in admin.replies] == [True, True] and "rewound" in admin.replies[1].text
    world = sandbox.server.simulation
    assert list(world.players) == sorted([admin.player, old.player, late.player])
    assert (world.match["joins"][0], world.match["leaves"][0]) == (4, 1)
    sandbox.server.crash(power_cut=True)
    sandbox.server.start()
    again, new = sandbox.join("Guest"), sandbox.join("New")
    sandbox.settle()
    assert "banned" in again.ended and new.player > max(guest.player, late.player)
    late.control("rewind", 0)
    sandbox.run(0.2)
    assert late.replies[-1].text == "Only an admin may use rewind."


def test_events_and_playout_go_on_from_the_earlier_tick(game):
    class Announcing(Walkers):
        def walk(self):
            super().walk()
            self.emit(Ticked(self.state.tick + 1))

    sandbox = game(Announcing)
    ada = sandbox.join("Ada", frames_per_second=60)
    ada.network.delay_seconds, ada.network.jitter_seconds = 0.05, 0.05
    sandbox.run(4)
    sandbox.rewind(120)
    sandbox.settle()
    ada.events()
    sandbox.resume()
    sandbox.run(2)
    ticks = []
    ada.on_frame = lambda: ticks.append(ada.simulation.state.tick)
    sandbox.run(1)
    assert max(later - earlier for earlier, later in pairwise(ticks)) == 1 and ticks[-1] - ticks[0] > 50
    assert [event.tick for event in ada.events()] == list(range(121, ticks[-1] + 1))


def test_an_overload_that_the_older_world_was_told_of_is_ended_again(game):
    sandbox = game(overload_tick_ms=4)
    server = sandbox.server
    server.tick_seconds = 0.006
    sandbox.run_until(lambda: server.simulation.world["shedding"][0])
    server.tick_seconds = 0
    sandbox.run(1)
    tick = server.simulation.state.tick
    sandbox.run_until(lambda: not server.simulation.world["shedding"][0])
    sandbox.rewind(tick)
    sandbox.run(0.1)
    assert (server.simulation.state.tick, server.simulation.world["shedding"][0]) == (tick, 0)


def restart_with(sandbox, rules):
    sandbox.server.stop()
    sandbox.server._make_simulation = rules
    sandbox.server.start()
    sandbox.resume()
    sandbox.run(1)


def test_a_switch_that_the_older_world_lacks_is_turned_on_again(game):
    class Switched(Walkers):
        name = "Walkers"

        def __init__(self, settings=None):
            super().__init__(settings)
            self.faster = Switch(self, "faster")

    sandbox = game()
    sandbox.run(1)
    restart_with(sandbox, Switched)
    sandbox.rewind(30)
    assert not sandbox.server.simulation.faster
    sandbox.resume()
    sandbox.run(1)
    assert sandbox.server.simulation.state["switch.faster"]["since_tick"][0] == 30
    assert verified(sandbox, Switched) == sandbox.server.simulation.hash()


def test_a_change_of_mods_is_not_crossed(game, tmp_path):
    def modded():
        simulation = Walkers()
        simulation.install(Mod("paint", "1", lambda simulation: None, tmp_path / "paint.py"))
        return simulation

    (tmp_path / "paint.py").touch()
    sandbox = game()
    sandbox.run(2)
    sandbox.rewind(60)
    restart_with(sandbox, modded)
    for when in (30, "undo"):
        assert "the mod 'paint' was added" in refusal_of(sandbox, when)
    sandbox.rewind(60)


def test_history_that_other_rules_ran_counts_only_if_these_reproduce_it(game):
    class Changed(Walkers):
        name = "Walkers"

        def walk(self):
            super().walk()
            self.tiles["visits"][4000] += 200 <= self.state.tick < 210

    sandbox = game()
    sandbox.run(6)
    restart_with(sandbox, Changed)
    # At 201 the hashes so far may not have covered that tile yet.
    for tick in (300, 201):
        assert f"tick {tick} can't be rebuilt as it was played. Other rules ran it" in refusal_of(sandbox, tick)
    sandbox.rewind(100)
    sandbox.resume()
    sandbox.run(3)
    assert verified(sandbox, Changed) == sandbox.server.simulation.hash()


def test_damage_is_passed_by_an_older_snapshot_or_else_refused(game):
    sandbox = game(autosave_seconds=2)
    sandbox.run(7)
    sandbox.settle()
    sandbox.server.stop()
    with closing(sqlite3.connect(sandbox.server.save_path)) as connection, connection:
        connection.execute("UPDATE pieces SET data = x'00' WHERE snapshot = 3")
        connection.execute("UPDATE journal SET checksum = 0 WHERE id = 1")
    sandbox.server.start()
    assert "damaged" in refusal_of(sandbox, 60)
    sandbox.rewind(300)
    assert sandbox.server.simulation.state.tick == 300


@pytest.mark.parametrize(
    ("when", "words"),
    [
        (10**6, "Tick 1000000 isn't in the kept history, which runs from tick 0 to tick 120, with times from 2023-"),
        (-1, "Tick -1 isn't in the kept history"),
        ("1h", "The time '1h' isn't in the kept history"),
        ("before 99.1", "The command #99.1 isn't in the kept history"),
        ("before 1", "The command #1 isn't in the kept history"),
        (120, "Nothing has happened since then"),
        ("soon", "'soon' names no point in the game"),
        ("undo", "There is no rewind to undo."),
        ("undo 7", "No kept game has the number 7."),
        ("1,000", "Tick 1000 isn't in the kept history"),
        ("35.0", "If that is a command's id, write `before 35.0`."),
        ("2001-03-15T03:15:00.000+00:00", "The time 2001-03-1"),
        ("2099-03-15 03:15", "The time 2099-03-15 03:15:00 UTC"),
    ],
)
def test_a_target_that_there_is_not_is_refused(game, when, words):
    sandbox = game()
    sandbox.run_until(lambda: sandbox.server.simulation.state.tick == 120)
    assert words in refusal_of(sandbox, when)


@pytest.mark.parametrize("rewinds_in_backup", [0, 1])
def test_players_are_told_of_a_restored_backup_and_not_of_its_last_rewind(game, tmp_path, rewinds_in_backup):
    sandbox = game()
    ada, server = sandbox.join("Ada"), sandbox.server
    sandbox.run(2)
    for _ in range(rewinds_in_backup):
        sandbox.rewind(50)
    server.stop()
    shutil.copy(server.save_path, tmp_path / "backup")
    server.start()
    sandbox.rewind(10)
    sandbox.settle()
    server.stop()
    shutil.copy(tmp_path / "backup", server.save_path)
    server.start()
    sandbox.settle()
    assert "such as a backup" in ada.chat[-1].text


def test_an_undo_says_so_and_who_can_resume_and_a_refused_one_says_what_is_kept(game):
    sandbox = game(players_set_speed=False)
    sandbox.run_until(lambda: sandbox.server.simulation.state.tick == 120)
    sandbox.rewind(10)
    sandbox.rewind("undo")
    reasons = sandbox.server.game.status()["pause_reasons"]
    assert reasons == ["its rewind was undone by the test, and only an admin can resume it"]
    assert "These are kept: `undo 2` (to tick 10)." in refusal_of(sandbox, "undo")


def test_a_kept_future_that_was_changed_is_not_used(game):
    sandbox = game()
    sandbox.run(1)
    sandbox.rewind(10)
    [file] = futures(sandbox.server.save_path).values()
    SaveFile.open(file, Walkers(), max_bytes=2**20, durable=False).close()
    assert "has changed since it was kept" in refusal_of(sandbox, "undo")


def test_a_long_rewind_shows_its_progress_and_can_be_cancelled(game):
    sandbox = game(admin_token="key")
    admin = sandbox.join("Admin", admin_token="key")
    sandbox.run(5)
    sandbox.server.tick_seconds = 0.02
    outcome = sandbox.server.rewind(280)
    sandbox.run(2)
    assert re.fullmatch(r"the game is being rewound \([1-4]\d%\)", admin.status.pause_reasons[0])
    admin.control("rewind", "cancel")
    sandbox.run(0.3)
    assert outcome.result() == (False, "The rewind was cancelled. Nothing was changed.")
    assert sandbox.server.simulation.state.tick > 300 and not sandbox.server.game.paused


def test_a_stop_while_a_rewind_is_written_keeps_it_and_a_ban_made_meanwhile(game):
    sandbox = game()
    sandbox.run(1)
    outcome = sandbox.server.rewind(10)
    sandbox.run_until(lambda: sandbox.server.game._commit_policy.is_suspended)
    sandbox.server._shell.ban("Guest")
    sandbox.server.stop()
    sandbox.server.start()
    status = sandbox.server.game.status()
    assert (outcome.result().is_done, status["tick"], status["paused"], status["bans"]) == (True, 10, True, ["Guest"])


def test_a_search_for_the_right_point_keeps_the_game_that_was_played_and_says_what_goes(game):
    sandbox = game()
    ada = sandbox.join("Ada")
    sandbox.run(2)
    play(sandbox, ada)
    played = sandbox.settle()
    for step in range(KEPT_FUTURES + 2):
        answer = sandbox.rewind(100 - 10 * step)
        sandbox.resume()
        sandbox.run(0.1)
    assert "sandbox.save.rewound3-" in answer.partition("To make room")[2]
    sandbox.rewind("undo 1")
    assert sandbox.settle() == played


def test_an_undo_replaces_the_world_of_a_mod_that_was_only_being_tried(game, tmp_path):
    def modded():
        simulation = Walkers()
        simulation.install(Mod("paint", "1", lambda simulation: None, tmp_path / "paint.py"))
        return simulation

    def without():
        simulation = Walkers()
        removed_mods_of(simulation).add("paint")
        return simulation

    (tmp_path / "paint.py").touch()
    sandbox = game(modded)
    sandbox.run(2)
    sandbox.rewind(60)
    for rules in (without, modded):
        sandbox.server.stop()
        sandbox.server._make_simulation = rules
        sandbox.server.start()
    sandbox.rewind("undo")
    sandbox.resume()
    sandbox.run(2)
    before = sandbox.settle()
    sandbox.run(1.1)
    sandbox.server.crash()
    sandbox.server.start()
    assert sandbox.settle() == before == verified(sandbox, modded)
