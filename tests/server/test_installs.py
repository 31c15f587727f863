"""Bans and the throttle on guesses both know a player by the install that their token names."""

import hashlib

import pytest

from tests.support.peers import RawPeer
from tickwright import identities
from tickwright.identities import passing_token, player_token
from tickwright_server.clients import limits
from tickwright_server.clients.auth import INSTALL_MARK, install_in

SERVER = "ws://one:8765"
HELD = "The ban of Ada holds this install, so Cy is banned from this game."
THROTTLED = "Too many wrong guesses came from this address; wait a few seconds."


@pytest.fixture(autouse=True)
def _own_install(tmp_path, monkeypatch):
    monkeypatch.setattr(identities, "_folder", lambda: tmp_path)


def arrive(sandbox, name, **fields):
    return RawPeer(sandbox).hello(name, token=player_token(name, SERVER), **fields)


def ban(sandbox, name, action="ban"):
    admin = sandbox.join(f"admin {len(sandbox.clients)}", admin_token="key")
    sandbox.run(0.5)
    admin.control(action, name)
    sandbox.run(0.5)
    return admin.replies[0].text


def test_a_player_is_the_same_for_one_name_on_one_server_and_no_server_learns_anothers_secrets():
    ada, ben, elsewhere = player_token("Ada", SERVER), player_token("Ben", SERVER), player_token("Ada", "ws://two:8765")
    assert ada == player_token("ada", SERVER) != ben
    assert install_in(ada) == install_in(ben) == install_in(passing_token(SERVER)) != install_in(elsewhere)


def test_a_ban_holds_the_install_under_any_name_across_a_restart_until_it_is_lifted(game):
    sandbox = game(admin_token="key")
    ada, ben = arrive(sandbox, "Ada"), arrive(sandbox, "Ben")
    assert ban(sandbox, "Ada") == "Banned Ada. Still connected from that install, but unable to come back: Ben."
    assert (ada.goodbye, ben.goodbye) == ("An admin banned you from the game.", None)
    sandbox.server.crash()
    sandbox.server.start()
    assert arrive(sandbox, "Cy").goodbye == HELD
    assert "banned" in RawPeer(sandbox).hello("Di", "spectator", token=passing_token(SERVER)).goodbye
    assert RawPeer(sandbox).hello("Stranger").goodbye is None
    assert arrive(sandbox, "Host", admin_token="key").goodbye is None
    ban(sandbox, "Ada", "unban")
    assert arrive(sandbox, "Cy").goodbye is None


def test_a_player_who_has_left_is_banned_with_their_install(game):
    sandbox = game(admin_token="key")
    arrive(sandbox, "Ada").connection.cut(server_notices=True)
    sandbox.run(1)
    sandbox.server.crash()
    sandbox.server.start()
    assert ban(sandbox, "ada") == "Banned ada."
    assert arrive(sandbox, "Cy").goodbye == HELD.replace("Ada", "ada")


def test_a_ban_of_a_name_that_nobody_has_says_so(game):
    sandbox = game(admin_token="key")
    arrive(sandbox, "Mallory")
    assert "No player has that name" in ban(sandbox, "Malory")


def test_a_token_of_version_0_1_stays_and_its_ban_holds_new_names(game, tmp_path):
    (tmp_path / "players").mkdir()
    (tmp_path / "players" / hashlib.sha256(f"ada\n{SERVER}".encode()).hexdigest()[:32]).write_text("a" * 32 + "\n")
    assert player_token("Ada", SERVER) == "a" * 32
    sandbox = game(admin_token="key")
    arrive(sandbox, "Ada")
    ban(sandbox, "Ada")
    assert sandbox.server.game.lobby.bans[0].token_digest == hashlib.sha256(b"a" * 32).hexdigest()
    assert arrive(sandbox, "Cy").goodbye == HELD


def test_a_host_with_a_token_of_version_0_1_survives_the_ban_of_a_second_window(game):
    sandbox = game(admin_token="key")
    RawPeer(sandbox).hello("Trial", token=f"{'t' * 32}{INSTALL_MARK}{'a' * 32}")
    ban(sandbox, "Trial")
    assert RawPeer(sandbox).hello("Host", token="a" * 32, admin_token="key").goodbye is None


def test_a_ban_of_a_bot_spares_its_user_but_a_ban_of_the_user_holds_their_bots(game):
    def bot(name):
        return RawPeer(sandbox).hello(name, token=passing_token(SERVER, is_bot=True))

    sandbox = game(admin_token="key")
    arrive(sandbox, "Ada")
    bot("Robot")
    assert ban(sandbox, "Robot") == "Banned Robot."
    assert "The ban of Robot" in bot("Renamed").goodbye
    assert arrive(sandbox, "Ada").goodbye is None
    ban(sandbox, "Robot", "unban")
    ban(sandbox, "Ada")
    assert bot("Cy").goodbye == HELD


def test_at_one_address_strangers_lock_out_neither_known_players_nor_the_admin(game, monkeypatch):
    monkeypatch.setattr(limits, "WRONG_GUESSES_PER_SECOND", 1e-6)
    sandbox = game(password="secret", admin_token="key")
    arrive(sandbox, "Ada", password="secret")
    RawPeer(sandbox).hello("Ben", password="secret")
    sandbox.run(1)
    sandbox.server.crash()
    sandbox.server.start()
    for guesser in ("Stranger", "Ben"):
        answers = [RawPeer(sandbox).hello(guesser, password="guess").goodbye for _ in range(12)]
        assert answers == ["The password is wrong."] * limits.WRONG_GUESS_BURST + [THROTTLED] * 2
    assert arrive(sandbox, "Ada", password="secret").goodbye is None
    assert RawPeer(sandbox).hello(role="admin", admin_token="key").goodbye is None


def test_many_known_installs_at_one_address_guess_only_so_much_faster(game, monkeypatch):
    monkeypatch.setattr(limits, "WRONG_GUESSES_PER_SECOND", 1e-6)
    monkeypatch.setattr(limits, "WRONG_GUESS_BURST", 1)
    sandbox = game(password="secret")
    tokens = [f"{'t' * 16}{INSTALL_MARK}{number}" for number in range(limits.KNOWN_GUESSERS_PER_ADDRESS + 2)]
    for number, token in enumerate(tokens):
        RawPeer(sandbox).hello(f"player {number}", token=token, password="secret")
    assert [RawPeer(sandbox).hello(token=token, password="guess").goodbye for token in tokens].count(THROTTLED) == 2
