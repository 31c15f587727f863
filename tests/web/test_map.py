"""The page's map in real browsers, beside the window's. Software takes seconds over WebGL, so pictures are small."""

import base64
import io

import numpy as np
import pygame
import pytest
from playwright.sync_api import expect

from tests.colony.support import meadow, pave_at_once
from tests.support.browsers import Visitor
from tests.support.map_page import map_link, show
from tickwright_colony import BuildingKind, seasons
from tickwright_colony.kernels.constants import RIPE, ROCK, TREE
from tickwright_colony_client.presentation.companions import Cursor, Ping
from tickwright_colony_client.presentation.content import Text
from tickwright_colony_client.presentation.ghost import Ghost, Site
from tickwright_colony_client.presentation.interface import Markers
from tickwright_colony_client.presentation.pending_commands import CommandMark
from tickwright_colony_client.presentation.tools import Area
from tickwright_colony_client.web.map_frames import MapFrames
from tickwright_colony_client.window.sprites import kind_icon
from tickwright_colony_client.window.world.camera import Camera
from tickwright_colony_client.window.world.scene import Scene

SIZE = (384, 288)
LIKENESS = 32
"""Two rasterisers, half a pixel apart, differ by about 25 where dark branches lie on snow."""
KILN = BuildingKind(name="kiln", label="Kiln", size=3)
MOMENTS = {
    "day": 3_000,
    "night": 10_000,
    "autumn": 4 * seasons.DAY_TICKS + 3_000,
    "winter": seasons.WINTER_TICK + 3_000,
}


@pytest.fixture(scope="module")
def link():
    with map_link() as link:
        yield link


class Stage:
    """A shore with a house, a mod's kiln, trees, rock, a road, a wall and three people."""

    def __init__(self, visitor, link, painter=""):
        self.colony = colony = meadow(("house", 4, 4), ("kiln", 7, 3), people=3, kinds=[KILN])
        colony.state.tick = MOMENTS["day"]
        for column, value in (("plant", TREE), ("growth", RIPE)):
            self.tiles(column)[8:11, 3:6] = value
        self.tiles("terrain")[3:6, 12:15] = ROCK
        for x in range(6, 12):
            pave_at_once(colony, "road", x, 7)
            pave_at_once(colony, "wall", x, 8)
        self.frames = MapFrames(colony)
        self.page = visitor.open(f"{link}?painter={painter}")
        show(self.page, self.frames)
        self.look(24)

    @property
    def painter(self):
        return self.page.locator("canvas[data-painter]").get_attribute("data-painter")

    def tiles(self, column):
        return self.colony.state["tiles"][column].reshape(64, 64)

    def look(self, tile_pixels, markers=None):
        self.tile_pixels = tile_pixels
        self.page.evaluate("(zoom) => colonyMap.camera.pinch(zoom / colonyMap.camera.tilePixels)", tile_pixels)
        self.page.evaluate("colonyMap.camera.lookAt(8, 6)")
        show(self.page, self.frames, markers)

    def picture(self):
        self.page.evaluate("document.querySelector('#minimap').hidden = true")
        return pixels_of(self.page.screenshot())

    def difference(self, ratio=1):
        """In the patch of 12 by 12 pixels that is least like the window's, out of 255."""
        size = (SIZE[0] * ratio, SIZE[1] * ratio)
        scene, camera, canvas = Scene(self.colony), Camera(size, 64), pygame.Surface(size)
        camera.tile_pixels = self.tile_pixels * ratio
        camera.look_at(8, 6)
        for _ in range(5):
            scene.draw(canvas, camera, 0.0, 1.0)
        difference = np.abs(self.picture() - pygame.surfarray.array3d(canvas)).mean(axis=2)
        return difference.reshape(size[0] // 12, 12, -1, 12).mean(axis=(1, 3)).max()


def pixels_of(png):
    return pygame.surfarray.array3d(pygame.image.load(io.BytesIO(png))).astype(int)


@pytest.fixture
def visitor(browser):
    with Visitor(browser, viewport={"width": SIZE[0], "height": SIZE[1]}) as visitor:
        yield visitor


@pytest.mark.slow
def test_it_looks_like_the_window_at_every_moment_and_zoom(visitor, link):
    for painter in ("canvas", "webgl") if visitor.context.browser.browser_type.name == "chromium" else ("",):
        stage = Stage(visitor, link, painter)
        assert stage.painter == painter or not painter
        for moment, tick in MOMENTS.items():
            stage.colony.state.tick = tick
            stage.look(24)
            assert stage.difference() < LIKENESS, (painter, moment)
        stage.colony.state.tick = MOMENTS["day"]
        for zoom in (12, 64):
            stage.look(zoom)
            assert stage.difference() < LIKENESS, (painter, zoom)
        pave_at_once(stage.colony, "road", 7, 6)
        assert stage.difference() > LIKENESS
        stage.page.close()


@pytest.mark.slow
def test_a_thaw_brings_back_no_felled_tree(visitor, link):
    stage = Stage(visitor, link)
    stage.colony.state.tick = MOMENTS["winter"]
    stage.look(24)
    stage.look(32)
    stage.tiles("plant")[:] = 0
    stage.look(24)
    stage.colony.state.tick = seasons.YEAR_TICKS + 3_000
    # Every picture on the way, in a wood where the sprites' dark bark would show.
    stage.page.evaluate("""() => {
        const [draw, canvas] = [colonyMap.draw.bind(colonyMap), document.querySelector("[data-painter]")];
        const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
        window.greens = [];
        colonyMap.draw = () => {
            draw((window.time += 50) - (window.skipped = (window.skipped ?? 0) + 1000));
            copy.drawImage(canvas, 0, 0);
            greens.push(Math.min(...copy.getImageData(72, 192, 72, 72).data.filter((_, index) => index % 4 === 1)));
        };
    }""")
    show(stage.page, stage.frames)
    greens = stage.page.evaluate("greens")
    assert len(set(greens)) > 5
    assert min(greens) > 130


@pytest.mark.slow
@pytest.mark.parametrize("browser", ["chromium"], indirect=True)
def test_it_goes_on_without_a_lost_context_and_then_gets_a_new_one(visitor, link):
    stage = Stage(visitor, link, "webgl")
    canvas = stage.page.locator("canvas[data-painter]")
    for _ in range(4):
        expect(canvas).to_have_attribute("data-painter", "webgl")
        show(stage.page, stage.frames)
        assert stage.difference() < LIKENESS
        canvas.evaluate("""(canvas) => new Promise((resolve) => {
            const later = window.setTimeout;
            window.setTimeout = (retry) => ((window.retry = retry), (window.setTimeout = later));
            canvas.addEventListener("webglcontextlost", () => resolve((window.setTimeout = later, null)));
            canvas.getContext("webgl2").getExtension("WEBGL_lose_context").loseContext();
        })""")
        assert stage.painter == "canvas"
        show(stage.page, stage.frames)
        assert stage.difference() < LIKENESS
        stage.page.evaluate("() => void (window.retry?.(), (window.retry = null))")
    assert stage.painter == "canvas"


@pytest.mark.slow
@pytest.mark.parametrize("browser", ["chromium"], indirect=True)
def test_a_dense_screen_gets_the_detail_of_a_closer_zoom(browser, link):
    with Visitor(browser, viewport={"width": SIZE[0], "height": SIZE[1]}, device_scale_factor=2) as visitor:
        stage = Stage(visitor, link)
        stage.colony.state["colonists"]["stage"][:] = 0  # Their size goes by CSS pixels.
        stage.look(32)
        assert stage.difference(ratio=2) < LIKENESS


@pytest.mark.slow
def test_zooming_keeps_the_spot_under_the_fingers_and_ends_on_whole_pixels(visitor, link):
    page = Stage(visitor, link).page
    zoom = """([way, factor]) => {
        const { camera } = colonyMap;
        camera.lookAt(32, 32);
        const [before, zooms] = [camera.toMap(150, 120), []];
        camera[way](factor, [150, 120]);
        do camera.advance(16), zooms.push(camera.tilePixels); while (!camera.isSettled);
        return [camera.toScreen(...before), zooms];
    }"""
    for way, factor, last in (("pinch", 1.23, 30), ("zoom", 0.5, 15), ("zoom", 100, 64), ("pinch", 0.001, 4)):
        spot, zooms = page.evaluate(zoom, [way, factor])
        assert spot == pytest.approx([150, 120], abs=1)
        assert zooms[-1] == last
        assert len(set(zooms)) > 5


def test_markers_show_and_names_stay_text(visitor, link):
    stage, name, pink = Stage(visitor, link), "<img src=x onerror=alert(1)>", (255, 120, 200)
    plain = stage.picture()
    ghost = Ghost({"kind": "kiln"}, Area(12, 8, 3, 3), "No.", (Site((12, 8), False),), None, (13, 10), ())
    mark = CommandMark(Area(1, 1, 2, 2), "refused", Text("That is water.", tone="warning"))
    pings, cursors = [Ping("Cy", pink, (60, 6), 1.0)], [Cursor(name, pink, (7, 1), "kiln")]
    stage.look(24, Markers((), None, None, 0, [], [mark], None, ghost, pings, cursors))

    expect(stage.page.locator(".map-label")).to_have_text(["That is water.", "Cy", name])
    assert stage.page.locator("img").count() == 0
    assert stage.page.locator(".map-ping").bounding_box()["x"] > SIZE[0] * 3 / 4
    assert stage.page.evaluate("colonyMap.feet") == pytest.approx(stage.frames.crowd.position_of(0))
    picture = stage.picture()
    assert tuple(picture[7 * 24 + 3, 24 + 8]) == pink
    red, green, _ = picture[13 * 24 : 14 * 24, 9 * 24 : 10 * 24].mean(axis=(0, 1))
    assert red > green
    stage.look(24)
    assert (stage.picture() == plain).all()


@pytest.mark.slow
def test_a_mods_building_has_the_windows_icon(visitor, link):
    address = Stage(visitor, link).page.evaluate("colonyMap.toolIcon('kiln', 48).toDataURL()")
    icon = pygame.image.load(io.BytesIO(base64.b64decode(address.partition(",")[2])))
    own, windows = (pygame.surfarray.array_alpha(each).astype(int) for each in (icon, kind_icon(KILN, 48).surface))
    assert own.mean() > 100
    assert np.abs(own - windows).mean() < 8
