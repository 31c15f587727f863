"""What a player's displays make of a colony that has gone back in time."""

import dataclasses

import pytest

from tests.presentation.test_together import both_until, changes, drag, later, lines, settled, sites
from tests.support.waiting import until
from tickwright import Phase
from tickwright_colony_client.presentation.interface import Interface


@pytest.fixture
def save(tmp_path):
    return tmp_path / "town.save"


async def test_a_rewind_leaves_no_false_news_and_nothing_to_undo_and_only_the_absent_get_a_card(join):
    ada, ben = pair = [Interface((await join(name)).source) for name in ("Ada", "Ben")]

    async def rewind(when):
        rewinds = ada.view.rewinds
        await join.manager.rewind(when)
        await until(lambda: all(each.view.rewinds > rewinds and each.view.client.phase is Phase.LIVE for each in pair))
        for each in pair:
            each.view.read_summary()

    drag(ben, "gatherer", (24.5, 35.5))
    await settled(pair)
    ada.act("speed 1")
    await until(lambda: ada.view.colony.state.tick > 2)
    ada.act("pause")
    await until(lambda: ada.view.status.paused)
    drag(ada, "cancel", (24.5, 35.5))
    drag(ada, "gatherer", (24.5, 35.5))
    await settled(pair)
    await both_until(pair, lambda: any("Ada" in line and "gatherer" in line for line in lines(ben)))
    # As if somebody had starved since, so that the colony grows by going back.
    ben.view.summary = ben.news._summary = dataclasses.replace(ben.view.summary, population=1)

    await rewind(1)
    assert [line for line in lines(ben) if "gatherer" in line or "arrived" in line] == []
    assert lines(ben)[-1].startswith("Server: The game was rewound")
    ada.act("undo")
    assert sites(ada) == {(24, 35)} and not ada.view.commands.latest(type="withdraw")
    assert any("since the rewind" in line for line in lines(ada))
    with later(2, "time"):
        assert not changes(ada.absence)
    with later(60, "time"):
        assert changes(ben.absence) in (["The game was taken back to day 1."], ["The game was rewound meanwhile."])
