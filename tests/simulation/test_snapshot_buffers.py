import itertools

import pytest

from tests.support.walkers import Walkers
from tickwright_simulation.simulation import snapshot_into
from tickwright_simulation.state.buffers import SLICE_BYTES, SnapshotBuffer


def test_preparing_takes_slices_and_starts_again_after_each_snapshot():
    simulation = Walkers()
    simulation.state.add_table("large", 2 * SLICE_BYTES, {"byte": "uint8"})
    for _ in range(2):
        assert [simulation.prepare_snapshot() for _ in range(4)] == [False, False, True, True]
        simulation.snapshot()


def test_snapshots_are_true_and_share_nothing_however_far_preparing_got():
    simulation, taken = Walkers(), []
    large = simulation.state.add_table("large", 2 * SLICE_BYTES, {"byte": "uint8"})
    for slices in range(5):
        for _ in range(slices):
            simulation.prepare_snapshot()
        if slices % 2:
            simulation.state.resize({"large": large.rows + 100})
        large["byte"] = slices + 1
        taken.append((simulation.snapshot(), simulation.hash()))
    simulation.prepare_snapshot()
    assert all(snapshot.hash() == whole_hash for snapshot, whole_hash in taken)


def test_a_table_that_keeps_growing_gets_ready():
    simulation = Walkers()
    large = simulation.state.add_table("large", 3 * SLICE_BYTES, {"byte": "uint8"})
    for _ in range(4):
        simulation.state.resize({"large": large.rows + 8})
        is_ready = simulation.prepare_snapshot()
    assert is_ready


def test_the_copy_of_a_table_that_shrank_keeps_no_large_buffer_alive():
    simulation = Walkers()
    simulation.state.add_table("large", SLICE_BYTES, {"byte": "uint8"})
    simulation.prepare_snapshot()
    simulation.state.resize({"large": 8})
    memory = simulation.snapshot().tables["large"].buffer.base.base.obj.base
    assert memory.nbytes <= 2 * simulation.state.size_bytes


@pytest.mark.parametrize("steps", [0, 1, 3, None])
@pytest.mark.parametrize("then_the_same", [True, False])
def test_a_restore_is_true_however_far_preparing_it_got_and_for_whichever_world(monkeypatch, steps, then_the_same):
    monkeypatch.setattr("tickwright_simulation.state.state.LARGE_STATE_BYTES", 0)

    def world(count):
        simulation = Walkers()
        units = simulation.state.add_entities("units", {"route": ("int16", 3), "name": ("text", 3)})
        simulation.new_world()
        units.spawn_many(count, route=count % 999, name="abc")
        simulation.tiles["visits"] = count
        return simulation

    spare, prepared, other = world(5), world(200_001).snapshot(), world(200_001).snapshot()
    other.tables["tiles"]["visits"] = 7
    list(itertools.islice(spare.state.prepare_load(prepared.tables), steps))
    for snapshot in (prepared if then_the_same else other, prepared):
        spare.restore(snapshot)
        assert spare.hash() == snapshot.hash()
        spare.tiles["visits"] = 1


def test_a_buffer_is_used_again_only_once_nothing_shows_its_last_copy():
    simulation, buffer = Walkers(), SnapshotBuffer()
    large = simulation.state.add_table("large", 1000, {"byte": "uint8"})

    def copy_of(value):
        large["byte"] = value
        return snapshot_into(simulation, buffer).tables["large"]["byte"]

    address = copy_of(1).ctypes.data
    held = copy_of(2)[:10]
    assert held.ctypes.data == address
    assert (set(copy_of(3)), set(held)) == ({3}, {2})
