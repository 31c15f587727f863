from tests.support.peers import RawPeer
from tickwright_proto.goodbyes import GoodbyeCode
from tickwright_proto.messages import Control


def test_the_servers_sentences_are_the_released_ones_and_give_their_codes(game):
    sandbox = game()
    first, second = (RawPeer(sandbox).hello("{Ada}", token=letter * 16) for letter in "ab")
    sandbox.server.stop()
    sandbox.run(0.1)
    assert (first.goodbye, second.goodbye) == ("The server is stopping.", "The name {Ada} is taken.")
    assert GoodbyeCode.of(first.goodbye) is GoodbyeCode.STOPPED
    assert GoodbyeCode.of(second.goodbye) is GoodbyeCode.NAME_TAKEN


def test_a_sentence_that_only_quotes_one_does_not_get_its_code():
    assert GoodbyeCode.of("The name Ada is taken. is banned from this game.") is GoodbyeCode.BANNED
    assert GoodbyeCode.of("The server is stopping. The save can't be written.") is None


def test_an_admin_is_refused_in_the_released_sentences(game):
    sandbox = game(admin_token="key")
    stranger = RawPeer(sandbox).hello(role="admin", admin_token="guess")
    newer = RawPeer(sandbox).hello(role="admin", admin_token="key").send(Control(1, "levitate"))
    assert stranger.goodbye == "The admin token is wrong."
    assert GoodbyeCode.of(stranger.goodbye) is GoodbyeCode.WRONG_ADMIN_TOKEN
    assert GoodbyeCode.of(newer.goodbye) is GoodbyeCode.UNKNOWN_CHOICE
