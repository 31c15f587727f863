"""Whether the fault simulator notices what it should, shown by breaking the engine on purpose."""

import itertools

import pytest

from tests.support.walkers import Walkers
from tickwright.testing import run_with_faults
from tickwright_client import event_filter, submissions
from tickwright_client.replica import Replica
from tickwright_client.submissions import Submissions
from tickwright_server.clients.session import Session
from tickwright_server.game.delivery import CommandDelivery
from tickwright_server.saves import rewinding
from tickwright_server.saves.commit_policy import CommitPolicy


def run_until_caught(seeds, rewinds=False):
    for seed in seeds:
        run_with_faults(Walkers, seed, rewinds=rewinds)


@pytest.mark.slow
def test_it_catches_a_client_that_ages_commands_by_its_own_clock(monkeypatch):
    receive = Replica.receive

    def forget_after_a_silence(replica, payload, now):
        if now - vars(replica).get("heard_at", now) > 10:
            replica._submissions._kept.clear()
        replica.heard_at = now
        return receive(replica, payload, now)

    monkeypatch.setattr(Replica, "receive", forget_after_a_silence)
    with pytest.raises(AssertionError, match=r"journal lacks|was lost|was told that"):
        run_until_caught(range(60))


def test_it_catches_a_future_that_is_done_early_when_the_connection_is_lost(monkeypatch):
    disconnected = Replica.disconnected

    def take_all_for_shown(replica):
        replica._submissions._unshown = dict.fromkeys(replica._submissions._unshown, 0)
        disconnected(replica)

    monkeypatch.setattr(Replica, "disconnected", take_all_for_shown)
    with pytest.raises(AssertionError, match="commands show on a replica with"):
        run_until_caught(range(60))


@pytest.mark.slow
def test_it_catches_a_receipt_that_is_trusted_before_its_frame(monkeypatch):
    note_welcome = Submissions.note_welcome

    def assume_resumed(submissions, welcome, earlier):
        note_welcome(submissions, welcome, earlier)
        submissions.note_frame(0)

    monkeypatch.setattr(Submissions, "note_welcome", assume_resumed)
    with pytest.raises(AssertionError, match="commands show on a replica with"):
        run_until_caught(range(200))


def test_it_catches_autosaves_that_stop(monkeypatch):
    add = CommitPolicy.add
    monkeypatch.setattr(
        CommitPolicy, "add", lambda policy, frame, now, may_snapshot: add(policy, frame, now, may_snapshot=False)
    )
    with pytest.raises(AssertionError, match="An autosave is"):
        run_until_caught(range(20))


def test_it_catches_state_outside_the_tables_and_names_the_seed():
    class Forgetful(Walkers):
        def __init__(self, settings=None):
            super().__init__(settings)
            self.steps = itertools.count()

        def walk(self):
            self.walkers["x"][0] = next(self.steps)

    with pytest.raises(AssertionError, match="With seed 3: "):
        run_with_faults(Forgetful, 3)


def test_it_catches_a_server_that_applies_commands_twice(monkeypatch):
    monkeypatch.setattr(CommandDelivery, "last_received", lambda delivery, player: 0)
    with pytest.raises(AssertionError, match=r"[1-9] too many"):
        run_until_caught(range(20))


def test_it_catches_a_server_that_never_answers(monkeypatch):
    monkeypatch.setattr(CommandDelivery, "send_receipts", lambda delivery, decisions: None)
    with pytest.raises(AssertionError, match="awaits receipts"):
        run_with_faults(Walkers, 0, seconds=2)


@pytest.mark.parametrize(
    ("broken", "reason"),
    [
        ({"push": lambda *_: 1 / 0}, "The rules failed on this command"),
        ({"check_push": lambda *_: "No."}, "Every random command was refused"),
        ({"walk": lambda *_: 1 / 0}, "ZeroDivisionError"),
    ],
)
def test_it_does_not_pass_rules_that_could_not_be_played(broken, reason):
    with pytest.raises(AssertionError, match=reason):
        run_with_faults(type("Broken", (Walkers,), broken), 0, seconds=1)


def never(*_):
    return False


@pytest.mark.slow
@pytest.mark.parametrize(
    ("breaks", "reason"),
    [
        ([(rewinding, "without_latest", lambda player, count: player)], "shows which a rewind had taken back"),
        ([(rewinding, "_copy_history", never)], "doesn't verify|damaged|journal lacks|didn't bring back"),
        ([(event_filter, "was_rewound", never)], "got the event"),
        ([(submissions, "was_rewound", never), (Session, "set_sees_abandoned", never)], "was applied after it"),
    ],
)
def test_it_catches_a_broken_rewind(monkeypatch, breaks, reason):
    for broken in breaks:
        monkeypatch.setattr(*broken)
    with pytest.raises(AssertionError, match=reason):
        run_until_caught(range(100), rewinds=True)
