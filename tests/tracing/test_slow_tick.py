"""A tick's call tree and its verdict. Costs are sleeps and counts, with wide margins, so a busy machine passes."""

import gc
import sys
import time

import pytest

from tests.saves.recording import PUSH, Recording
from tests.tracing.costly import Costly, doze
from tickwright.kernels import kernel
from tickwright.replay import Replay
from tickwright.reruns.slow_tick import explain
from tickwright_profiler.tracing import call_tree, tracer
from tickwright_profiler.tracing.call_tree import Call, Played, judge

TICK = 150


@kernel
def churn(times: int) -> int:
    total = 1
    for number in range(times):
        total = (total * 31 + number) % 1_000_003
    return total


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    game = Recording(tmp_path_factory.mktemp("save") / "game.save", Costly())
    game.play(100, [PUSH], snapshot=True)
    game.play(60)
    game.play(0, [{"type": "nap", "ms": 30}])
    game.play(10, [{"type": "nap", "ms": 20}])
    game.save.close()
    return game.save.path


def rerun(save, job=None, *, tick=TICK, played=None, simulation=None):
    simulation = simulation or Costly()
    simulation.jobs[tick] = job
    with Replay(save, simulation) as replay:
        slow_tick = explain(replay, tick, played, lambda text, share: None)
        assert (replay.tick, replay.faithful) == (tick, True)
    return slow_tick


def calls_in(call):
    yield call
    for child in call.children:
        yield from calls_in(child)


def find(tree, name):
    return max((call for call in calls_in(tree) if call.name.endswith(name)), key=lambda call: call.total_ms)


@pytest.fixture
def no_gc_callbacks():
    """Once Hypothesis has run in this process, its callback would show in every collection."""
    callbacks = list(gc.callbacks)
    gc.callbacks.clear()
    yield
    gc.callbacks[:] = callbacks


@pytest.mark.usefixtures("no_gc_callbacks")
def test_the_tree_has_python_c_kernels_and_collections_and_adds_up(save):
    def job():
        churn(1000)
        churn(1000)
        sorted([3, 2, 1], key=lambda number: -number)
        gc.collect()
        with pytest.raises(ValueError):
            doze(-1)
        doze(30)

    churn(1)
    tree = rerun(save, job).explained.tree
    seen = {call.name.rpartition(".")[2]: (call.kind, call.calls) for call in find(tree, "job").children}
    assert {"churn": ("kernel", 2), "sorted": ("c", 1), "doze": ("python", 2)}.items() <= seen.items()
    assert [call.calls for call in find(tree, "sorted").children] == [3]
    assert [call.kind for call in find(tree, "gc.collect").children] == ["gc"]
    assert not find(tree, "churn").children
    assert {part.name for part in tree.children} == {"walk", "work", "hash", "unattributed"}
    for call in calls_in(tree):
        assert call.total_ms == pytest.approx(call.self_ms + sum(child.total_ms for child in call.children))
    assert sys.getprofile() is None


def test_many_tiny_calls_are_not_charged_with_the_tracers_overhead(save):
    def tiny():
        pass

    def chatty():
        for _ in range(100_000):
            tiny()

    def job():
        chatty()
        doze(40)

    # Traced, `chatty` takes several times as long as the sleep. Untraced, it takes about a tenth.
    explained = rerun(save, job).explained
    assert find(explained.tree, "tiny").calls == 100_000
    assert 2 * find(explained.tree, "chatty").total_ms < find(explained.tree, "doze").total_ms
    assert "time.sleep, called from doze, in the system work" in explained.where


def test_commands_since_the_tick_before_belong_to_the_tick(save):
    explained = rerun(save, tick=161).explained
    assert find(explained.tree, "Costly.nap").calls == 2
    assert explained.where.endswith("in the tick's commands.")
    assert "commands" not in [part.name for part in rerun(save, tick=162).explained.tree.children]


@pytest.mark.parametrize("tick", [1, 2, 100, 101, 170])
def test_ticks_at_the_edges_of_the_history_and_of_a_snapshot(save, tick):
    assert find(rerun(save, lambda: doze(0), tick=tick).explained.tree, "doze").calls == 1


def test_the_tick_after_a_change_of_rules_starts_from_that_changes_snapshot(tmp_path):
    class Mended(Costly):
        name, version = "Costly", 2

        def migrate(self, old):
            self.walkers["pushes"] += old.tick

    for simulation in (Costly(), Mended()):
        game = Recording(tmp_path / "game.save", simulation)
        game.play(10)
        game.save.close()
    assert rerun(game.save.path, tick=11, simulation=Mended()).explained.notes == []


def test_a_first_call_does_not_make_the_rerun_slow_but_is_mentioned(save):
    naps = [100]
    explained = rerun(save, lambda: naps and doze(naps.pop()), played=Played(120)).explained
    assert explained.cause == "machine"
    assert "in work" in explained.notes[0]


def test_a_cache_that_loading_drops_is_filled_before_the_tick(save):
    class Cached(Costly):
        name = "Costly"

        def bind(self):
            self.is_cold = True

        def work(self):
            if self.is_cold:
                self.is_cold = time.sleep(0.05)

    assert not any("sleep" in call.name for call in calls_in(rerun(save, simulation=Cached()).explained.tree))


def test_deep_and_wide_trees_are_cut_without_losing_time(save, monkeypatch):
    def descend(depth):
        descend(depth - 1) if depth else doze(20)

    monkeypatch.setattr(tracer, "MAX_DEPTH", 30)
    monkeypatch.setattr(call_tree, "MAX_CALLS", 32)
    tree = rerun(save, lambda: descend(300)).explained.tree
    assert len([call for call in calls_in(tree) if call.kind != "others"]) == 32
    assert max(call.self_ms for call in calls_in(tree) if call.name.endswith("descend")) > 10
    assert sum(call.self_ms for call in calls_in(tree)) == pytest.approx(tree.total_ms)


def test_calls_are_merged_in_a_trace_once_the_log_is_full(save, monkeypatch):
    def job():
        for _ in range(3):
            doze(1)

    assert [span.name for span in rerun(save, job).spans()].count("doze") == 3
    for module in (tracer, call_tree):
        monkeypatch.setattr(module, "MAX_LOGGED_EVENTS", 10)
    assert [span.details["calls"] for span in rerun(save, job).spans() if span.name == "doze"] == [3]


@pytest.mark.parametrize(
    ("rerun_ms", "played", "cause", "words"),
    [
        (80, Played(100), "rules", "slow too"),
        (80, None, "rules", "rules are at fault"),
        (30, Played(300), "rules", "the machine made it worse"),
        (1, Played(100), "machine", "the machine was at fault"),
        (1, Played(100, gc_ms=95), "garbage", "Garbage collection took 95.0 ms"),
        (1, Played(100, {"commands": 99}), "machine", "one that was refused isn't in the save"),
        (1, None, "nobody", "which is quick"),
        (0.1, Played(0.9), "nobody", "too short to be felt"),
    ],
)
def test_the_verdict(rerun_ms, played, cause, words):
    found, sentences = judge(Call("tick", "tick", "core", rerun_ms, 0, 1), {"walk": rerun_ms}, played)
    assert (found, words in " ".join(sentences)) == (cause, True)
