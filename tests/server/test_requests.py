"""Names and chat in any script, admin actions, and the sentences that programs act on."""

import logging

import pytest

from tests.support.peers import RawPeer
from tickwright_proto.messages import Chat, Control, Reply, Said
from tickwright_server.saves.journal import Ban

ORDINARY = [
    "山田\u3000太郎",
    "Jean\xa0Luc\u202f!",
    "می\u200cخواهم",  # noqa: RUF001
    "ශ්\u200dරී",
    "שלום\u200f!",
    "ภาษา\u200bไทย",
    "👩\u200d👩\u200d👧 ❤\ufe0f",
    "葛\U000e0100",
    "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
    "\U0001fae9",  # of Unicode 16
]


@pytest.mark.parametrize("text", ORDINARY, ids=ascii)
def test_ordinary_text_in_any_script_passes_as_a_name_and_in_chat(game, caplog, text):
    caplog.set_level(logging.INFO)
    peer = RawPeer(game()).hello(text, token="t" * 16).send(Chat(text))
    assert peer.all_of(Said) == [Said(text, text)]
    assert f"{text} says: {text}" in caplog.text


@pytest.mark.parametrize(
    "name", ["\u200b", "\u3164", "\u2800\ufe0f", "a\u2028b", "a\x9bb", "a\u2067b", "a\U000e0068\U000e0069"], ids=ascii
)
def test_a_name_that_is_invisible_or_could_deceive_is_refused(game, name):
    assert "printable characters" in RawPeer(game()).hello(name).goodbye


@pytest.mark.parametrize(
    "twin", ["Zoë\u200d B", "Zoe\u034f\u0308 B", "Zoë\ufe0f\u3000B", "Zoë\u3164B", "Z\xadoë B\u2800"], ids=ascii
)
def test_invisible_characters_get_nobody_past_a_taken_name_or_a_ban(game, twin):
    sandbox = game(admin_token="key")
    RawPeer(sandbox).hello("Zoë B")
    assert "is taken" in RawPeer(sandbox).hello(twin).goodbye
    RawPeer(sandbox).hello(role="admin", admin_token="key").send(Control(1, "ban", "Zoë B"))
    assert "is banned" in RawPeer(sandbox).hello(twin).goodbye


def test_a_saved_ban_on_an_invisible_name_can_be_lifted(game):
    sandbox = game(admin_token="key")
    sandbox.server.game.lobby.bans = (Ban("\u3164", ""), Ban("Bob", ""))
    admin = RawPeer(sandbox).hello(role="admin", admin_token="key")
    admin.send(Control(1, "unban", "\u3164"), Control(2, "status"))
    assert admin.all_of(Reply)[-1].status["bans"] == ["Bob"]


def test_an_action_without_a_case_is_refused_and_stops_nothing(game, monkeypatch):
    sandbox = game(admin_token="key")
    admin = RawPeer(sandbox).hello(role="admin", admin_token="key")
    # As if the protocol had gained an action that nothing handles yet.
    monkeypatch.setattr("tickwright_server.game.dispatcher.decode_from_client", lambda _: Control(1, "dance"))
    assert admin.send(Control(1, "status")).all_of(Reply) == [Reply(1, False, "There is no action 'dance'.")]
    assert sandbox.server.is_running
