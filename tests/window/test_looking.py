"""What the window shows, none of which may change the game."""

import dataclasses
import time
from unittest import mock

import numpy as np
import pygame
import pytest

from tests.colony.support import pave_at_once
from tests.support.relay import Relay
from tests.support.waiting import until
from tests.window.driving import colony_with
from tickwright import Client
from tickwright.replay import Replay
from tickwright_colony import Colony, ColonySettings, seasons
from tickwright_colony.kernels.constants import FATAL_HUNGER, WALKING
from tickwright_colony_client.art.palette import Season
from tickwright_colony_client.scene.looks import season_of
from tickwright_colony_client.window.world.block import Block
from tickwright_colony_client.window.world.camera import ZOOMS, Camera
from tickwright_colony_client.window.world.scene import Scene


def changed_after_founding(change, **settings):
    def setup(colony):
        generate = colony.generate
        colony.generate = lambda: (generate(), change(colony))

    return colony_with(setup, **settings)


async def test_the_camera_and_every_panel_change_no_hash(evening):
    server = await evening.serve(colony_with(colonists=40), speed=4)
    ada = await evening.join()
    await ada.until(lambda: ada.colony.state.tick > 300)
    ada.press(pygame.K_SPACE)
    await ada.until(lambda: server.paused and ada.colony.state.tick == server.simulation.state.tick)
    await ada.sees("Ada paused it")
    before, seen = ada.colony.hash(), set()

    for key in (pygame.K_F1, pygame.K_p, pygame.K_TAB, pygame.K_F3, pygame.K_RETURN, pygame.K_ESCAPE, pygame.K_F3):
        ada.press(key)
        seen.update(ada.text().splitlines())
    for button in ada.buttons().values():
        ada.move(button.rect.center)
    for name in ("House", "Gatherer flag", "Farm", "Quarry", "Road", "Wall", "Fell", "Cancel", "Demolish"):
        ada.push(name)
        ada.move((600, 300))
        assert ada.window.game.ghost
    ada.press(pygame.K_ESCAPE)
    buildings = ada.colony.view.buildings()
    for x, y in dict(zip(buildings.kind, zip(buildings.x, buildings.y, strict=True), strict=True)).values():
        ada.map.look_at(x, y)
        ada.click(ada.at(x + 0.1, y + 0.1))
        if ada.view.colonist is not None:
            ada.click(ada.at(x + 0.1, y + 0.1))
        seen.update(ada.text().splitlines())
    x, y = ada.map.scene.crowd.position_of(0)
    ada.map.look_at(x, y)
    ada.click(ada.at(x, y - 0.4))
    ada.push("Follow")
    ada.click((1150, 600))
    ada.drag((600, 300), (100, 500))
    ada.press(pygame.K_d, pygame.K_UP, pygame.K_HOME)
    for steps in (-20, *[1] * len(ZOOMS)):
        ada.scroll(steps)

    assert {"How to play", "This window", "The server"} <= seen
    assert any(line.startswith("Workers: ") for line in seen)
    assert ada.colony.hash() == before == server.simulation.hash()
    assert ada.client.counters.commands_accepted + ada.client.counters.commands_refused == 0
    tick = ada.colony.state.tick
    ada.press(pygame.K_SPACE)
    await ada.until(lambda: ada.colony.state.tick > tick + 200)
    assert ada.client.counters.desyncs == 0


async def test_the_overlay_subscribes_to_both_ends_only_while_it_is_open(evening):
    await evening.serve()
    ada = await evening.join()
    assert not ada.client.performance_data_event
    ada.press(pygame.K_F3)
    await ada.until(lambda: ada.text().count("ticks a second") == 2)
    for figure in (
        "frames a second",
        "bytes a second",
        "messages a second",
        "RPCs",
        "round trip",
        "backlog",
        "catch-up",
    ):
        assert ada.text().count(figure) == 2
    ada.press(pygame.K_F3)
    assert not ada.client.performance_data_event
    assert not ada.client.server_stats_event


async def test_the_host_and_the_overlay_both_name_a_window_that_draws_slowly(evening, monkeypatch):
    server = await evening.serve()
    ada = await evening.join()
    ada.press(pygame.K_F3)
    draw = ada.window.game.draw
    monkeypatch.setattr(ada.window.game, "draw", lambda *arguments: (draw(*arguments), time.sleep(0.08)))
    await ada.sees("Lag from your machine: drawing takes")
    (seen,) = server.client_health()
    assert seen.cause.startswith("their machine: drawing takes") and seen.draw_ms >= 80
    assert seen.tick_ms > 0 and seen.slowest_system in server.simulation.systems
    assert "drawing a frame" in ada.text()


async def test_the_overlay_says_when_nothing_comes_and_drops_the_old_round_trip(evening):
    await evening.serve(speed=0)
    with Relay(evening.transport.port) as relay:
        async with Client(evening.rules, f"ws://127.0.0.1:{relay.port}", name="Ada", self_paced=False) as client:
            ada = await evening.open(client=client)
            ada.press(pygame.K_F3)
            await ada.sees("round trip")
            relay.downstream.clear()
            await ada.sees("Nothing is coming from the server")
            await ada.until(lambda: "round trip" not in ada.text())
            relay.downstream.set()
            await ada.until(lambda: "Nothing is coming" not in ada.text() and "round trip" in ada.text())


async def test_a_hitch_leaves_a_backlog_that_is_worked_off_over_many_frames(evening):
    server = await evening.serve(speed=4, slow_down_floor=1)
    ada = await evening.join()
    await until(lambda: server.simulation.state.tick > ada.colony.state.tick + 1500)
    ada.frame()
    assert ada.colony.state.tick < server.simulation.state.tick - 1000
    ada.frame(pygame.Event(pygame.KEYDOWN, key=pygame.K_F1, mod=0))
    assert "Catching up" in ada.text()
    await ada.until(lambda: "Catching up" not in ada.text())


async def test_a_lost_colony_can_be_settled_again(evening):
    await evening.serve(
        changed_after_founding(lambda colony: colony.state["colonists"]["hunger"][:8].fill(FATAL_HUNGER))
    )
    ada, cy = await evening.join(), await evening.join("Cy", spectate=True)
    await cy.sees("The colony is lost", ada)
    cy.push("Go on")
    assert "lost" not in cy.text()
    await ada.sees("The colony is lost")
    ada.push("Go on")
    await ada.until(lambda: ada.view.summary.population and "lost" not in ada.text())


async def test_a_win_is_announced_once(evening):
    await evening.serve(colony_with(population_goal=8), speed=0)
    ada = await evening.join()
    ada.press(pygame.K_4)
    await ada.sees("You have won")
    tomorrow = dataclasses.replace(ada.view.summary, day=ada.view.summary.day + 1)
    with mock.patch.object(type(ada.colony.view), "summary", lambda view: tomorrow):
        ada.press(pygame.K_F1)
    assert f"on day {tomorrow.day - 1}," in ada.text()
    ada.push("Go on")
    assert "You have won" not in ada.text()


async def test_night_is_darker_and_winter_is_whiter(evening):
    async def colour_at(tick):
        await evening.serve(changed_after_founding(lambda colony: setattr(colony.state, "tick", tick)), speed=0)
        player = await evening.join()
        return np.array(pygame.transform.average_color(player.window.surface, (440, 200, 400, 300))[:3])

    noon = await colour_at(3_000)
    assert (await colour_at(10_000))[:2].sum() < 0.6 * noon[:2].sum()
    assert (await colour_at(seasons.WINTER_TICK + 3_000)).min() > noon.max()


async def test_the_timeline_seeks_both_ways_to_the_states_that_were_played(evening, tmp_path):
    server = await evening.serve(save=tmp_path / "game.save", speed=4)
    await until(lambda: server.simulation.state.tick > 600)
    await server.stop()
    first = evening.rules()
    first.new_world()

    with Replay(tmp_path / "game.save", evening.rules()) as replay:
        viewer = await evening.open(replay=replay)
        await viewer.until(lambda: replay.tick > 5)
        viewer.press(pygame.K_SPACE)
        await viewer.until(lambda: viewer.view.source.speed == 0)
        viewer.drag((500, 690), (1270, 690))
        await viewer.until(lambda: viewer.colony.hash() == server.simulation.hash())
        viewer.click((550, 690))
        await viewer.until(lambda: replay.tick == replay.target < replay.last_tick)
        assert replay.tick == pytest.approx(replay.last_tick / 2, rel=0.05)
        viewer.press(pygame.K_LEFTBRACKET)
        await viewer.until(lambda: viewer.colony.hash() == first.hash())


def test_zooming_keeps_the_spot_under_the_pointer():
    camera = Camera((1280, 720), 512)
    spot = camera.to_map((200, 600))
    for steps in (1, 3, -2, -4):
        camera.zoom(steps, (200, 600))
        assert camera.to_map((200, 600)) == pytest.approx(spot, abs=0.2)


def test_snow_comes_and_goes_by_way_of_frost():
    looks = [season_of(tick, seasons.Calendar()) for tick in range(0, seasons.YEAR_TICKS + seasons.DAY_TICKS, 500)]
    changes = [look for look, before in zip(looks, [None, *looks], strict=False) if look != before]
    assert changes == [Season.SUMMER, Season.AUTUMN, Season.FROST, Season.WINTER, Season.FROST, Season.SUMMER]


async def test_an_alert_leads_to_its_cause(evening):
    await evening.serve(lambda: Colony(ColonySettings(scenario="full-flags")))
    ada = await evening.join()
    await ada.sees("lumberjack flags are full")
    ada.click_text("lumberjack flags")
    assert "Lumberjack flag" in ada.text()
    assert ada.map.camera.view().collidepoint(ada.view.building_tile)


async def test_an_alert_leads_to_whoever_is_cut_off_from_food(evening):
    def strand_someone(colony):
        def wall_in():
            x, y = min((x, y) for x in range(10, 30) for y in range(10, 30) if is_open(x, y))
            for spot in ((x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)):
                pave_at_once(colony, "wall", *spot)
            colony.world.colonists.tile[3] = colony.world.colonists.came_from[3] = y * colony.size + x

        def is_open(x, y):
            return colony.view.tiles("cost")[y - 1 : y + 2, x - 1 : x + 2].all()

        colony.hook(colony.generate, after=wall_in)

    await evening.serve(colony_with(strand_someone), speed=0)
    ada = await evening.join()
    await ada.sees("1 colonist is cut off from food")
    stranded = ada.colony.view.colonist(3)
    assert not ada.map.camera.view().collidepoint(stranded.x, stranded.y)
    ada.click_text("cut off from food")
    assert stranded.name in ada.text()
    assert ada.map.camera.view().collidepoint(stranded.x, stranded.y)


async def test_a_block_that_is_out_of_time_draws_one_sprite_a_frame_until_it_is_sharp(ada):
    atlas = ada.map.scene.atlas(6)
    block = Block(ada.colony, pygame.Rect(16, 16, 32, 32), pygame.Surface((192, 192)))
    frames = next(frame for frame in range(1, 500) if block.paint(atlas, deadline=time.perf_counter()))
    assert frames == len(atlas) > 1
    assert not block.is_rough


async def test_a_walker_moves_between_ticks(evening):
    await evening.serve(colony_with(colonists=40))
    ada = await evening.join()

    def walkers():
        table = ada.colony.state["colonists"]
        return np.flatnonzero(
            (table["stage"] == WALKING) & (table["timer"] > 1) & (table["tile"] != table["came_from"])
        )

    await ada.until(lambda: len(walkers()))
    walker, feet = walkers()[0], []
    for alpha in (0.0, 0.5, 1.0):
        with mock.patch.object(Client, "alpha", alpha):
            ada.map.update()
        feet.append(np.array(ada.map.scene.crowd.position_of(walker)))
    assert np.abs(feet[2] - feet[0]).max() == pytest.approx(
        1 / ada.colony.state["colonists"]["step_ticks"][walker], abs=1e-3
    )
    assert feet[1] == pytest.approx((feet[0] + feet[2]) / 2, abs=1e-3)


@pytest.mark.parametrize("frames_of_frost", [3, 400])
def test_a_thaw_is_never_blurred_and_brings_back_no_felled_tree(frames_of_frost):
    colony = Colony(ColonySettings(map_size=64))
    colony.new_world()
    colony.state.tick = seasons.YEAR_TICKS - 1
    scene, camera, canvas = Scene(colony), Camera((512, 384), 64), pygame.Surface((512, 384))

    def draw(scene, budget_seconds):
        scene.scenery.draw(canvas, camera, scene.atlas(camera.tile_pixels), budget_seconds)

    def afresh(tick):
        with mock.patch.object(colony.state, "tick", tick):
            draw(Scene(colony), 1)
        return pygame.surfarray.array3d(canvas).astype(int)

    draw(scene, 1)
    # Without any time to spare, as on a busy machine, and through seasons that may pass before they are painted.
    colony.state.tick += 1
    draw(scene, 0)
    plants = colony.state["tiles"]["plant"]
    assert plants.reshape(64, 64)[26:38, 24:40].any()
    plants[:] = 0
    looks = np.stack([afresh(seasons.YEAR_TICKS + ticks) for ticks in (-1, 0, 5_000)])
    for frame in range(900):
        colony.state.tick = seasons.YEAR_TICKS + 5_000 * (frame >= frames_of_frost)
        draw(scene, 0)
        if frame > 20 and frame % 10 == 0:
            picture = pygame.surfarray.array3d(canvas)
            assert ((looks.min(axis=0) - 3 <= picture) & (picture <= looks.max(axis=0) + 3)).all()
    assert (picture == looks[-1]).all()
