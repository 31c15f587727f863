"""Several windows on one server."""

from unittest import mock

import pygame
import pytest

from tests.window.driving import colony_with, free_tile
from tickwright import ClientStatus, GameStatus, Phase
from tickwright_colony_client.presentation.companions import colour_of


async def test_one_places_a_house_and_the_other_sees_it_built(evening):
    server = await evening.serve(speed=0)
    ada, ben = await evening.join("Ada"), await evening.join("Ben")
    x, y = free_tile(ada.colony, "house")
    grass = ben.picture(x, y, 2)

    ada.push("House")
    ada.click(ada.at(x + 1, y + 1))
    await ben.until(lambda: ben.colony.view.building_at(x, y), ada)
    ben.click(ben.at(x + 0.5, y + 0.5))
    assert "House site" in ben.text()
    site = ben.picture(x, y, 2)

    ada.press(pygame.K_4)
    await ben.sees("Residents", ada)
    ben.press(pygame.K_SPACE)
    await ben.until(lambda: server.paused and ada.colony.hash() == ben.colony.hash() == server.simulation.hash(), ada)
    assert ben.colony.view.building(ben.view.building).built
    assert len({grass, site, ben.picture(x, y, 2)}) == 3
    assert ada.client.counters.desyncs == ben.client.counters.desyncs == 0
    assert ben.client.counters.verified_ticks == server.simulation.state.tick > 0


async def test_chat_arrives_as_typed_and_its_keys_do_nothing_else(evening):
    server = await evening.serve(speed=0)
    ada, ben = await evening.join("<b>Ada</b>"), await evening.join("Ben")
    line = "<font size=99>%{x} &amp; pygame-gui.OK 日本語"

    ada.press(pygame.K_RETURN, pygame.K_SPACE, pygame.K_3)
    ada.type("\u200b")
    ada.type(line)
    ada.press(pygame.K_RETURN)
    await ben.sees(f"<b>Ada</b>: \u200b{line}", ada)
    assert server.paused

    for odd, shown in (("\0\n\u202e", r"\x00\n\u202e"), ("\u0301", "\u0301"), ("w" * 500, "w" * 500)):
        ada.client.say(odd)
        await ben.sees(shown, ada)


async def test_players_are_listed_with_their_lag_and_announced(evening):
    await evening.serve(speed=0)
    ada = await evening.join("Ada")
    ada.press(pygame.K_TAB)
    cy = await evening.join("Cy", spectate=True)
    await ada.sees("Cy joined.", cy)
    await ada.sees("Cy (watching): 0 ", cy)
    assert "Ada (you): 0 " in ada.text()


async def test_a_spectator_has_no_menu_and_hears_why_space_does_nothing(evening):
    await evening.serve(speed=0)
    cy = await evening.join("Cy", spectate=True)
    assert "House" not in cy.buttons()
    cy.press(pygame.K_SPACE)
    await cy.sees("A spectator can't pause")


async def test_a_command_and_a_line_of_chat_outlast_an_outage(evening, tmp_path):
    server = await evening.serve(save=tmp_path / "game.save", speed=0)
    ada = await evening.join()
    x, y = free_tile(ada.colony, "house")
    await server.stop()
    await ada.sees("Reconnecting")

    ada.push("House")
    ada.click(ada.at(x + 1, y + 1))
    (sent,) = ada.view.commands.shown()
    assert sent.is_pending
    ada.press(pygame.K_TAB, pygame.K_RETURN)
    ada.type("Anyone there?")
    ada.press(pygame.K_RETURN)
    assert "Not sent" in ada.text()
    assert "Ada (you)" not in ada.text()
    await evening.serve(save=tmp_path / "game.save", port=evening.transport.port, speed=0)
    await ada.until(lambda: ada.colony.view.building_at(x, y) and not sent.is_pending)
    assert sent.refusal is None
    ada.press(pygame.K_RETURN)
    await ada.sees("Ada: Anyone there?")


async def test_a_repair_shows_while_it_lasts(evening):
    await evening.serve()
    ada = await evening.join()
    ada.colony.state["town"]["renown"] += 1
    await ada.until(lambda: ada.client.counters.desyncs)
    ada.press(pygame.K_F1)
    assert "Repairing" in ada.text()
    await ada.until(lambda: ada.client.counters.repairs and "Repairing" not in ada.text())


async def test_everyone_is_told_for_whom_the_game_slows(ada):
    def status(slowing_for):
        return GameStatus(1, [], slowing_for, 1, [ClientStatus("Ada", "player", 0, 2623.0, False)])

    for name, whom in (("Ben", "Ben"), ("Ada", "you")):
        with mock.patch.object(type(ada.client), "status", status(name)):
            await ada.sees(f"Slowing down for {whom}.")

    with mock.patch.multiple(type(ada.client), status=status("Ada"), phase=Phase.CATCHING_UP):
        ada.press(pygame.K_TAB)
    assert "Slowing down for you." in ada.text()
    assert "Catching up" in ada.text()
    assert "Ada (you): 0 2.6 s" in ada.text()


def shows(player, colour, position, side):
    box = pygame.Rect(position, (0, 0)).inflate(side, side).clip(player.window.surface.get_rect())
    return pygame.mask.from_threshold(player.window.surface.subsurface(box), colour, (4, 4, 4)).count() > 0


async def test_a_cursor_shows_on_the_map_and_the_minimap_in_its_players_colour(evening):
    await evening.serve(speed=0)
    ada, ben = await evening.join("Ada"), await evening.join("Ben")
    spot, colour, minimap = (36, 28), colour_of(ada.client.player), ben.window.game.hud.minimap
    assert not shows(ben, colour, ben.at(*spot), 20)
    assert not shows(ben, colour, minimap.position_of(spot), 4)
    ada.move(ada.at(*spot))
    await ben.until(lambda: shows(ben, colour, ben.at(*spot), 20), ada)
    assert shows(ben, colour, minimap.position_of(spot), 4)
    ada.frame(pygame.Event(pygame.WINDOWLEAVE))
    await ben.until(lambda: not shows(ben, colour, ben.at(*spot), 20), ada)


@pytest.mark.parametrize("how", ["key", "click"])
async def test_a_ping_out_of_view_gets_an_arrow_that_leads_there(evening, how):
    await evening.serve(speed=0)
    ada, ben = await evening.join("Ada"), await evening.join("Ben")
    ada.map.look_at(60, 5)
    ada.push("House")
    if how == "key":
        moved = pygame.Event(pygame.MOUSEMOTION, pos=ada.at(60, 5), rel=(0, 0), buttons=(0, 0, 0))
        ada.frame(moved, pygame.Event(pygame.KEYDOWN, scancode=pygame.KSCAN_G, key=ord("п"), mod=0))
    else:
        with mock.patch("pygame.key.get_mods", return_value=pygame.KMOD_LALT):
            ada.click(ada.at(60, 5))
    await ben.until(lambda: ben.window.game.companions.arrows, ada)
    ((box, _),) = ben.window.game.companions.arrows
    assert shows(ben, colour_of(ada.client.player), box.center, 60)
    ben.click(box.center)
    assert (ben.map.camera.x, ben.map.camera.y) == (60, 5)
    assert not ada.view.commands.shown()


async def test_a_click_on_an_order_goes_there_and_ctrl_z_takes_it_back(evening):
    await evening.serve(speed=0)
    ada, ben = await evening.join("Ada"), await evening.join("Ben")
    x, y = free_tile(ada.colony, "house")
    ada.push("House")
    ada.click(ada.at(x + 1, y + 1))
    await ben.sees("Ada ordered a house", ada)
    ben.click_text("Ada ordered a house")
    assert (ben.map.camera.x, ben.map.camera.y) == (x + 1, y + 1)

    ben.strike(pygame.KSCAN_Z, "z", pygame.KMOD_LCTRL)
    assert "Nothing to undo" in ben.text()
    await ada.until(lambda: not any(sent.is_pending for sent in ada.view.commands.shown()))
    ada.strike(pygame.KSCAN_Z, "я", pygame.KMOD_LCTRL)
    await ben.sees("Ada took back a house", ada)
    assert not ben.colony.view.building_at(x, y)


async def test_demolishing_a_street_asks_first_and_the_other_hears_who_did_it(evening):
    await evening.serve(colony_with(colonists=40), speed=0)
    ada, ben = await evening.join("Ada"), await evening.join("Ben")
    before = len(ada.colony.buildings)
    ada.push("Demolish")
    for answer in ("Keep standing", "Confirm demolition"):
        assert not ada.view.commands.shown()
        ada.drag((400, 200), (900, 500))
        assert " buildings?" in ada.text()
        ada.push(answer)
        assert " buildings?" not in ada.text()
    assert len(ada.colony.buildings) == before
    await ben.sees("Ada demolished ", ada)


async def test_the_next_run_tells_what_changed_since_the_window_closed(evening, tmp_path):
    await evening.serve(speed=0)
    memory = tmp_path / "new folder" / "memory"
    ada, ben = await evening.join("Ada"), await evening.join("Ben", memory_file=memory)
    with mock.patch("tickwright_colony_client.window.memory._WRITE_SECONDS", 0):
        await ben.until(memory.exists)
    x, y = free_tile(ada.colony, "house")
    placed = ada.client.send({"type": "place", "kind": "house", "x": x, "y": y})
    await ada.until(placed.done)

    later = await evening.join("Ben again", memory_file=memory)
    await later.sees("While you were away\n1 site is waiting")
    later.push("Hide what changed")
    assert "Build two houses" in later.text()

    memory.write_bytes(b"\xff\x00{")
    for name, damaged in (("Cy", memory), ("Di", tmp_path)):
        assert "away" not in (await evening.join(name, memory_file=damaged)).text()
