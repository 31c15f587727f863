"""Players who see each other, and what keeps them from undoing each other's work."""

import time
from unittest import mock

import msgspec
import pytest

from tests.support.waiting import until
from tests.window.driving import colony_with, free_tile
from tickwright import Client, FeedEntry, Phase
from tickwright_colony_client.presentation import demolition
from tickwright_colony_client.presentation.absence import Absence
from tickwright_colony_client.presentation.companions import PING_SECONDS, colour_of
from tickwright_colony_client.presentation.interface import Interface

HOUSES = [(20 + 3 * number, 24) for number in range(5)]


@pytest.fixture
def rules():
    """A new colony, with a row of finished houses."""

    def setup(colony):
        def build():
            for x, y in HOUSES:
                colony.buildings.finish(colony.buildings.add_site(colony.kinds["house"], y * colony.size + x))

        colony.hook(colony.generate, after=build)

    return colony_with(setup)


@pytest.fixture
async def pair(join):
    return [Interface((await join(name)).source) for name in ("Ada", "Ben")]


async def both_until(pair, condition):
    await until(lambda: [each.update() for each in pair] and condition())


async def settled(pair):
    await until(lambda: not any(sent.is_pending for each in pair for sent in each.view.commands.shown()))
    await until(lambda: len({each.view.colony.hash() for each in pair}) == 1)


def pick(player, name):
    player.view.tool = next(tool for tool in player.view.tools if tool.name == name)


def drag(player, name, start, end=None):
    pick(player, name)
    player.pointer.press(start)
    player.pointer.release(end or start)


def lines(player):
    return [line.text for line in player.news.lines(only_recent=True)]


def sites(player):
    buildings = player.view.colony.view.buildings()
    return set(zip(buildings.x[~buildings.built].tolist(), buildings.y[~buildings.built].tolist(), strict=True))


def later(seconds, clock="monotonic"):
    return mock.patch(f"time.{clock}", return_value=getattr(time, clock)() + seconds)


async def test_a_cursor_shows_with_its_name_colour_and_tool_until_its_player_looks_away(pair):
    ada, ben = pair
    pick(ada, "farm")
    ada.pointer.move((10.5, 20.25))
    await both_until(pair, lambda: ben.markers().cursors)
    (cursor,) = ben.markers().cursors
    assert (cursor.name, cursor.spot, cursor.tool) == ("Ada", (10.5, 20.25), "farm")
    assert cursor.colour == colour_of(ada.view.client.player) != colour_of(ben.view.client.player)
    assert b'"name":"Ada"' in msgspec.json.encode(ben.markers())
    assert len(msgspec.msgpack.encode(ben.view.client.presences()[0].state)) <= 22
    assert not ada.markers().cursors

    ada.update(is_seen=False)
    await both_until([ben], lambda: not ben.markers().cursors)


async def test_a_ping_shows_to_both_and_fades_even_if_its_sender_holds_it(pair):
    ada, ben = pair
    ada.pointer.move((5, 60))
    assert ada.act("ping")
    await both_until(pair, lambda: ben.markers().pings)
    assert [(ping.spot, ping.is_own) for each in pair for ping in each.markers().pings] == [
        ((5, 60), True),
        ((5, 60), False),
    ]
    assert ("Ada pointed at a place", (5, 60)) in [(line.text, line.place) for line in ben.news.lines(only_recent=True)]
    with later(PING_SECONDS):
        ben.update()
    assert not ben.markers().pings


@pytest.mark.parametrize(
    ("state", "tools"),
    [
        ({"c": "ab", "p": "abc"}, []),
        ({"c": [-1, 5], "p": [1, 5, 64 * 16]}, []),
        ({"c": [1e30, 1], "p": [[], 1, 1]}, []),
        ({"c": [1, 2, 3], "p": []}, []),
        ({"c": {"x": 1, "y": 2}, "p": None}, []),
        *(({"c": [1, 2], "t": tool}, [""]) for tool in (-1, 999, "house", 1.0, [0])),
    ],
)
async def test_a_presence_that_makes_no_sense_is_left_out(pair, state, tools):
    ada, ben = pair
    ada.view.client.set_presence(state)
    await both_until([ben], ben.view.client.presences)
    assert [cursor.tool for cursor in ben.markers().cursors] == tools
    assert not ben.markers().pings


async def test_the_feed_says_who_ordered_what_and_where_and_counts_repeats(pair):
    ada, ben = pair
    for _ in range(2):
        x, y = free_tile(ada.view.colony, "farm")
        drag(ada, "farm", (x + 1, y + 1))
        await settled(pair)
    line = ben.news.lines(only_recent=True)[-1]
    assert (line.text, line.place, line.dot) == ("Ada ordered a farm (2 times)", (x + 1, y + 1), colour_of(1))
    assert lines(ada)[-1] == "You ordered a farm (2 times)"


async def test_a_player_called_you_is_not_taken_for_the_reader(join):
    ada, other = pair = [Interface((await join(name)).source) for name in ("Ada", "You")]
    x, y = free_tile(ada.view.colony, "farm")
    drag(other, "farm", (x + 1, y + 1))
    await settled(pair)
    await until(lambda: '"You" ordered a farm' in lines(ada))
    assert lines(other)[-1] == "You ordered a farm"


async def test_chat_and_a_mods_words_cannot_break_a_line_or_turn_it_round(pair):
    ada, ben = pair
    ada.news.say("Hi\n\u202e!")
    await until(lambda: ben.view.client.chat)
    ben.view.client.feed.append(FeedEntry(1, 0, 1, "built \ud800", None))
    assert lines(ben)[-2:] == ["Ada: Hi\\n\\u202e!", "Ada built \\ud800"]


async def test_many_orders_leave_the_chat_in_sight(pair):
    ada, ben = pair
    ada.news.say("Hello")
    await until(lambda: "Ada: Hello" in lines(ben))
    for number in range(60):
        ada.view.client.send({"type": "priority", "work": "build", "priority": number % 5})
    await until(lambda: len(ben.view.client.feed) == 60)
    assert "Ada: Hello" in lines(ben)[-5:]


async def test_a_large_demolition_asks_first_and_is_announced(pair):
    ada, ben = pair
    before = ada.view.colony.hash()
    for decline in (lambda: ada.act("back"), lambda: demolition.answer(ada.view, demolition.KEEP)):
        drag(ada, "demolish", (19, 24), (40, 24))
        assert demolition.question(ada.view).rows[0].text == "Demolish 5 buildings?"
        assert ada.markers().unconfirmed == (19, 24, 22, 1)
        decline()
        assert not demolition.question(ada.view).rows
    assert not ada.view.commands.shown()
    assert ada.view.colony.hash() == before

    drag(ada, "demolish", (19, 24), (40, 24))
    assert ada.act("enter")
    await settled(pair)
    assert lines(ben)[-1] == "Ada demolished 5 houses"


async def test_a_demolition_over_the_limit_is_not_sent_since_the_server_may_count_fewer(pair, monkeypatch):
    monkeypatch.setattr("tickwright_colony.orders.MOST_DEMOLISHED_AT_ONCE", 4)
    ada, _ = pair
    drag(ada, "demolish", HOUSES[0])
    drag(ada, "demolish", (19, 24), (40, 24))
    await settled(pair)
    assert all(ada.view.colony.view.building_at(*house) for house in HOUSES[1:])
    assert "at most 4 buildings" in ada.markers().commands[-1].note.text


async def test_a_small_demolition_shows_its_count_and_needs_no_answer(pair):
    ada, ben = pair
    pick(ada, "demolish")
    ada.pointer.press((19, 24))
    ada.pointer.move((27, 24))
    assert ada.pointer.tip()[0].text == "Demolish 3 houses"
    ada.pointer.release((27, 24))
    await settled(pair)
    assert lines(ben)[-1] == "Ada demolished 3 houses"


async def test_undo_takes_back_ones_own_sites_from_the_last_and_spares_those_among_them(pair):
    ada, ben = pair
    drag(ada, "gatherer", (24.5, 35.5))
    drag(ben, "lumberjack", (28.5, 36.5))
    await settled(pair)
    drag(ada, "wall", (27, 35), (29, 37))
    ada.act("undo")
    assert any("still waiting" in line for line in lines(ada))
    await settled(pair)
    assert len(sites(ada)) == 10

    for left in ({(24, 35), (28, 36)}, {(28, 36)}, {(28, 36)}):
        ada.act("undo")
        await settled(pair)
        assert sites(ben) == left
    assert lines(ben)[-2:] == ["Ada took back 8 tiles of wall", "Ada took back a gatherer flag"]
    assert any(line.startswith("Nothing to undo") for line in lines(ada))


async def test_undo_spares_the_same_site_once_somebody_else_has_ordered_it_anew(pair):
    ada, ben = pair
    drag(ada, "gatherer", (24.5, 35.5))
    await settled(pair)
    drag(ben, "cancel", (24.5, 35.5))
    drag(ben, "gatherer", (24.5, 35.5))
    await settled(pair)
    ada.act("undo")
    await settled(pair)
    assert sites(ada) == {(24, 35)}
    assert any(line.startswith("Nothing to undo") for line in lines(ada))


async def test_undo_leaves_a_site_whose_owner_it_cannot_be_sure_of(pair):
    ada, _ = pair
    drag(ada, "gatherer", (24.5, 35.5))
    await settled(pair)
    ada.view.client.counters.snapshots += 1
    ada.act("undo")
    await settled(pair)
    assert sites(ada) == {(24, 35)}
    assert any("use Cancel" in line for line in lines(ada))


async def test_undo_spares_a_finished_building(pair):
    ada, _ = pair
    drag(ada, "gatherer", (30.5, 35.5))
    await settled(pair)
    ada.act("speed 4")
    await until(lambda: not sites(ada))
    ada.act("undo")
    assert any(line.startswith("Nothing to undo") for line in lines(ada))
    assert ada.view.colony.validate({"type": "withdraw", "kind": "gatherer", "corners": [[30, 35]]}, 1)


def changes(absence):
    absence.update()
    return [row.text for row in absence.panel().rows[2:]]


async def test_whoever_comes_back_is_told_what_changed(pair):
    ada, ben = pair
    assert not changes(ben.absence)
    memory = ben.absence.memory()
    drag(ada, "demolish", (19, 24), (24, 24))
    drag(ada, "gatherer", (24.5, 35.5))
    await settled(pair)
    news = ["Gone: 2 houses.", "1 site is waiting to be built."]
    assert changes(Absence(ben.view, memory)) == news

    with later(60, "time"):
        with mock.patch.object(Client, "phase", Phase.CATCHING_UP):
            assert not changes(ben.absence)
        assert changes(ben.absence) == news
    ben.absence.dismiss()
    with later(120, "time"):
        assert not changes(ben.absence)


async def test_a_jump_in_the_ticks_is_an_absence_only_just_after_one(pair):
    ada, _ = pair
    state, start = ada.view.colony.state, time.time()

    def look(seconds, phase=Phase.LIVE):
        with mock.patch("time.time", return_value=start + seconds), mock.patch.object(Client, "phase", phase):
            return changes(ada.absence)

    assert not look(0)
    for seconds in (10, 20, 30):
        assert not look(seconds, Phase.DOWNLOADING)
    state.tick += 10_000
    assert not look(32)

    assert not look(500)
    state.tick += 10_000
    assert look(510) == ["1 day passed, up to day 2."]


async def test_days_people_and_a_rewind_are_told_too(pair):
    ada, _ = pair
    ada.update()
    now = msgspec.json.decode(ada.absence.memory())
    before = msgspec.json.encode(now | {"population": 3, "built": {"storehouse": 1, "gone mod": 2}}).decode()
    ada.view.colony.state.tick = 24_000
    ada.view.colony.world.town.deaths[0] = 1
    assert changes(Absence(ada.view, before)) == [
        "2 days passed, up to day 3.",
        "The colony went from 3 to 8 colonists.",
        "1 colonist starved.",
        "New: 5 houses.",
    ]
    future = msgspec.json.encode(now | {"tick": 99_000}).decode()
    assert changes(Absence(ada.view, future)) == ["The game was taken back to day 3."]


async def test_a_damaged_memory_or_one_of_another_world_tells_nothing(pair):
    ada, _ = pair
    ada.update()
    good = msgspec.json.decode(ada.absence.memory()) | {"population": 3}
    wrong = [{}, {"world": "other"}, {"tick": -1}, {"deaths": 10**400}, {"built": {"house": "x"}}, {"won": None}]
    sound, *damaged = (msgspec.json.encode(good | change).decode() for change in wrong)
    assert changes(Absence(ada.view, sound))
    for memory in (*damaged, sound[:-9], "", "null", "\ud800", '{"x":' + "[" * 100_000):
        absence = Absence(ada.view, memory)
        assert not changes(absence)
        assert absence.memory() == ada.absence.memory()
