import numpy as np
import pytest

from tests.colony.support import blank, grid, meadow, pave_at_once, plant, run
from tickwright.testing import Sandbox
from tickwright_colony.kernels import constants as k
from tickwright_colony.seasons import WINTER_TICK
from tickwright_proto.commands import SERVER

LAND = np.s_[2:-2, 2:-2]


def test_a_pass_runs_every_sixth_tick_and_reports_counts_and_times():
    colony = meadow(people=1)
    passes = [run(colony, 1) for _ in range(12)]
    assert [figures["block.passes"] for figures in passes] == [1, 0, 0, 0, 0, 0] * 2
    assert (passes[0]["block.chunks"], passes[0]["block.randomTicks"]) == (16, 16 * 8)
    assert {"time.block.queuedTicks", "time.block.randomTicks"} <= passes[0].keys()


def test_queued_ticks_past_the_cap_wait_in_order():
    colony = meadow(map_size=128, random_ticks_per_chunk=0)
    plant(colony, k.STUMP, LAND, 0)
    stumps = np.flatnonzero(colony.state["tiles"]["plant"])[:12_000].tolist()
    colony.blocks.make_room(len(stumps))
    early, late = stumps[6000:], stumps[:6000]
    for tiles, delay in ((late, 2), (early, 1)):
        for tile in reversed(tiles):
            colony.blocks.queue(tile, k.ROT, delay)
    for done in (0, 5000, 10_000, 12_000):
        run(colony, 6)
        assert [tile for tile in early + late if not colony.world.tiles.plant[tile]] == (early + late)[:done]


def grown_chunks(colony, passes):
    plant(colony, k.CROP, LAND, 0)
    run(colony, 6 * passes)
    chunks = colony.size // 16
    return grid(colony, "growth").reshape(chunks, 16, chunks, 16).any(axis=(1, 3))


@pytest.mark.parametrize(("distance", "chunks"), [(96, 6), (97, 7), (1, 1)])
def test_random_ticks_reach_only_chunks_near_a_colonist_or_building(distance, chunks):
    colony = meadow(("house", 250, 250), people=1, map_size=256, simulation_distance=distance)
    expected = np.zeros((16, 16), bool)
    expected[: chunks + 1, : chunks + 1] = expected[-chunks - 1 :, -chunks - 1 :] = True
    assert (grown_chunks(colony, 3) == expected).all()


def test_without_the_distance_limit_every_chunk_gets_its_turn():
    colony = meadow(map_size=512, limit_simulation_distance=False)
    assert grown_chunks(colony, 1).sum() == 512
    grid(colony, "growth")[:] = 0
    assert grown_chunks(colony, 2).all()


def test_a_crop_takes_as_long_where_chunks_take_turns():
    def mean_growth(chunks_per_pass):
        colony = meadow(people=1, random_chunks_per_pass=chunks_per_pass)
        plant(colony, k.CROP, LAND, 0)
        run(colony, 2400)
        return grid(colony, "growth")[LAND].mean()

    assert mean_growth(5) == pytest.approx(mean_growth(16), rel=0.05)


@pytest.mark.parametrize(
    ("cap", "scale", "floor", "lowered"),
    [(8, 0.5, 2, 4), (3, 0.5, 2, 2), (1, 0.5, 2, 1), (9, 0.5, 0, 4), (50, 0.58, 2, 29)],
)
def test_overload_lowers_the_cap_until_it_ends(cap, scale, floor, lowered):
    colony = meadow(people=1, random_ticks_per_chunk=cap, overload_scale=scale, overload_floor=floor)
    for overloaded, expected in ((True, lowered), (False, cap)):
        colony.apply(colony.overload_command(overloaded), SERVER)
        assert run(colony, 6)["block.randomTicks"] == 16 * expected


def test_only_the_server_sheds_load_and_only_with_smoothing_on():
    assert "Only the server" in meadow().validate({"type": "overload", "on": True}, 1)
    assert meadow(overload_smoothing=False).overload_command(True) is None


def test_replicas_agree_through_an_overload_and_its_recovery():
    with Sandbox(lambda: blank(colonists=40, map_size=64)) as sandbox:
        early = sandbox.join("early")
        sandbox.run(1)
        sandbox.server.tick_seconds = 0.02
        sandbox.run_until(lambda: early.simulation.blocks.ticks_per_chunk() == 4)
        late = sandbox.join("late")
        sandbox.run(2)
        assert late.simulation.blocks.ticks_per_chunk() == 4
        sandbox.server.tick_seconds = 0.0
        sandbox.run_until(lambda: late.simulation.blocks.ticks_per_chunk() == 8)
        sandbox.run(2)
        sandbox.settle()
        assert early.counters.desyncs == late.counters.desyncs == 0


def test_in_winter_nothing_grows_and_frost_spares_only_trees_and_what_a_wall_shelters():
    colony = meadow(("house", 4, 4))
    pave_at_once(colony, "wall", 50, 50)
    spots = {(k.TREE, 40): (20, 20), (k.BUSH, k.RIPE): (22, 22), (k.CROP, 40): (24, 24), (k.CROP, 41): (53, 53)}
    for (kind, growth), spot in spots.items():
        plant(colony, kind, spot, growth)
    colony.state.tick = WINTER_TICK
    run(colony, 2000, until=lambda: grid(colony, "growth")[24, 24] == k.DEAD)
    run(colony, 2000)
    assert [grid(colony, "growth")[spot] for spot in ((20, 20), (22, 22), (53, 53))] == [40, 0, 41]


def test_woods_spread():
    colony = meadow(("house", 4, 4))
    plant(colony, k.TREE, np.s_[10:60:4, 10:60:4])
    run(colony, 6000, until=lambda: np.count_nonzero(grid(colony, "plant")) > 13 * 13 + 3)
