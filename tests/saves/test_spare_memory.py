from tests.support.walkers import Walkers
from tickwright_proto.spare import SLICE_BYTES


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
