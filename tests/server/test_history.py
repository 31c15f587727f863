"""Autosaves and checkpoints come on time, however preparing their memory goes."""

import pytest

from tests.support.peers import RawPeer
from tests.support.walkers import Walkers
from tickwright_server.game.game import Game
from tickwright_server.saves.journal import Commit
from tickwright_simulation.state.buffers import SnapshotBuffer

ROWS = 140_000


def resizing(rows_at, tables=1):
    class Resizing(Walkers):
        def __init__(self, settings=None):
            super().__init__(settings)
            for number in range(tables):
                self.state.add_table(f"log{number}", ROWS, {"value": "int64"}, map_sized=True)

        def make_room(self):
            self.state.resize({f"log{number}": rows_at(self.state.tick) for number in range(tables)})

    return Resizing


@pytest.fixture
def never_ready(monkeypatch):
    monkeypatch.setattr(SnapshotBuffer, "prepare", lambda buffer, size_bytes: False)


@pytest.fixture
def autosaved(monkeypatch):
    """The ticks of the snapshots that games hand to their saves."""
    ticks, run_frame = [], Game.run_frame

    def watched(game, now):
        effects = run_frame(game, now)
        ticks.extend(effect.snapshot.tick for effect in effects if isinstance(effect, Commit) and effect.snapshot)
        return effects

    monkeypatch.setattr(Game, "run_frame", watched)
    return ticks


@pytest.mark.parametrize(
    "rules",
    [
        resizing(lambda tick: ROWS + tick),
        resizing(lambda tick: ROWS + tick, tables=2),
        resizing(lambda tick: ROWS - tick),
        resizing(lambda tick: ROWS * (1 + tick % 2)),
    ],
    ids=["grows", "two grow", "shrinks", "swings"],
)
def test_autosaves_come_on_time(game, autosaved, rules):
    game(rules, autosave_seconds=1).run(4)
    assert len(autosaved) >= 3
    assert autosaved[0] <= 80


def test_autosaves_come_on_time_though_memory_is_never_ready(game, autosaved, never_ready):
    test_autosaves_come_on_time(game, autosaved, Walkers)


def test_kept_frames_are_bounded_though_memory_is_never_ready(game, never_ready):
    sandbox = game()
    for number in range(30):
        RawPeer(sandbox).hello(f"joiner {number}").connection.cut(server_notices=True)
        sandbox.run(1)
    timeline = sandbox.server.game._timeline
    assert timeline.frames_after(timeline.frame_number - 1400) is None
    assert len(timeline.frames_after(timeline.frame_number - 600)) == 600
