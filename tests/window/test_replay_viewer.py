"""The replay's marks and "Play from here", through the real `play` session, its window and its hosting process."""

import asyncio
import contextlib

import pygame
import pytest

from tests.support.waiting import until
from tests.window.driving import Player, free_tile
from tickwright.identities import player_token
from tickwright.play.session import PlaySession
from tickwright.replay import Replay
from tickwright.settings.configuration import Configuration
from tickwright_colony_client.presentation.companions import colour_of
from tickwright_colony_client.window.window import Window


@pytest.fixture
async def played(evening, tmp_path, monkeypatch):
    """A save in which Bo and then Ada build a house. Gives its path, and the tick of Ada's order."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    save = tmp_path / "town.save"
    server = await evening.serve(save=save, speed=4)
    for name in ("Bo", "Ada"):
        player = await evening.join(name, token=player_token(name, str(save.resolve())))
        x, y = free_tile(server.simulation, "house")
        sent = player.client.send({"type": "place", "kind": "house", "x": x, "y": y})
        await player.until(sent.done)
        assert sent.result() is None
        await player.client.stop()
        later = server.simulation.state.tick + 200
        await until(lambda later=later: server.simulation.state.tick > later)
    await server.stop()
    with Replay(save, evening.rules()) as replay:
        return save, next(order.tick for order in replay.command_log() if order.name == "Ada")


@contextlib.asynccontextmanager
async def watching(save, monkeypatch):
    windows = []
    monkeypatch.setattr(Window, "__enter__", lambda window: windows.append(window) or window)
    settings = {"TICKWRIGHT_SERVE_BROWSERS": "false", "TICKWRIGHT_ADMIN_TOKEN": "the admin's own token"}
    settings |= {"TICKWRIGHT_PORT": "0", "TICKWRIGHT_MONITOR_PORT": "0"}
    session = asyncio.create_task(PlaySession(Configuration({}, settings), None, "Ada", False, save).run(None, None))
    try:
        await until(lambda: session.done() or (windows and windows[0].game))
        viewer = Player(windows[0])
        viewer.press(pygame.K_SPACE)
        await viewer.until(lambda: viewer.view.source.speed == 0 and "Play from here" in viewer.buttons())
        yield viewer
    finally:
        for window in windows:
            window.close()
        await session


def place_of(colour, viewer):
    """Where the timeline shows that colour."""
    room, surface = viewer.window.game.widgets.layout.menu, viewer.window.surface
    places = ((x, y) for y in range(room.top, room.bottom, 3) for x in range(room.left, room.right))
    return next((place for place in places if surface.get_at(place)[:3] == colour), None)


@pytest.mark.slow
async def test_a_viewer_finds_an_order_and_plays_on_from_before_it(played, monkeypatch, tmp_path):
    save, tick = played
    before = save.read_bytes()
    taken = tmp_path / f"town-from-{tick - 1}.save"
    taken.write_text("somebody's")
    async with watching(save, monkeypatch) as viewer:
        window, replay = viewer.window, viewer.window.replay
        await viewer.until(lambda: place_of(colour_of(2), viewer))
        mark = place_of(colour_of(2), viewer)
        assert place_of(colour_of(1), viewer)[0] < mark[0]
        _, line = window.game.widgets.card_at(mark).tip_at(mark)
        assert "Ada " in line.text and "house" in line.text.lower()
        viewer.click(mark)
        await viewer.until(lambda: replay.tick == tick - 1)
        world = viewer.colony.hash()

        save.rename(tmp_path / "away")
        viewer.push("Play from here")
        await viewer.sees("The game can't go on from here. There is no save at")
        (tmp_path / "away").rename(save)

        viewer.push("Play from here")
        await viewer.until(lambda: window.client and window.game and window.client.status)
        assert (viewer.colony.hash(), viewer.client.player, viewer.view.plays) == (world, 2, True)
        viewer.press(pygame.K_SPACE)
        await viewer.until(lambda: viewer.colony.state.tick > tick + 5)
    assert (save.read_bytes(), taken.read_text()) == (before, "somebody's")
    with Replay(tmp_path / f"town-from-{tick - 1}-2.save", replay.simulation, 2**62) as branch:
        assert [order.name for order in branch.command_log() if order.player] == ["Bo"]
        assert branch.verify().verified_ticks > tick + 5
