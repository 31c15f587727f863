"""What a reload hands to a running game takes effect there."""

from dataclasses import replace

from tests.support.peers import RawPeer, push
from tickwright import GameSettings
from tickwright_proto import messages
from tickwright_proto.codec import pack_command
from tickwright_server.clients import limits


def change(sandbox, **settings):
    shell = sandbox.server._shell
    sandbox.server.loop.run_now(lambda: shell.change_settings(replace(GameSettings(), **settings)))
    sandbox.run(0.1)


def test_a_lower_limit_on_players_refuses_only_newcomers(game):
    sandbox = game()
    present = [RawPeer(sandbox).hello(name) for name in ("Ann", "Ben")]
    change(sandbox, max_players=1)
    assert "The game is full" in RawPeer(sandbox).hello("Cy").goodbye
    assert [peer.goodbye for peer in present] == [None, None]


def test_a_new_rate_of_commands_holds_for_those_who_are_playing(game, monkeypatch):
    monkeypatch.setattr(limits, "COMMAND_BURST", 1)
    sandbox = game()
    peer = RawPeer(sandbox).hello()
    change(sandbox, commands_per_second=2)
    peer.send(*(messages.Submit(number + 1, pack_command(push())) for number in range(30)))
    sandbox.run(2.2)
    assert len(peer.all_of(messages.Receipt)) == 5


def test_a_shorter_autosave_does_not_wait_for_the_longer_one(game, monkeypatch):
    sandbox = game(autosave_seconds=3600)
    writer, commits = sandbox.server._shell._writer, []
    submit = writer.submit
    monkeypatch.setattr(writer, "submit", lambda commit: (commits.append(commit), submit(commit)))
    change(sandbox, autosave_seconds=1)
    sandbox.run(3)
    assert sum(commit.snapshot is not None for commit in commits) in (2, 3)


def test_a_new_admin_token_disconnects_the_consoles_of_the_old_one(game):
    sandbox = game(admin_token="old")
    console = RawPeer(sandbox).hello(role="admin", admin_token="old")
    change(sandbox, admin_token="old", max_players=3)
    assert console.goodbye is None
    change(sandbox, admin_token="new")
    assert console.goodbye == "The admin token has changed."
