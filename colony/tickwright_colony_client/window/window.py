"""The window itself, and the frame that it shares between input, ticks and drawing."""

import asyncio
import os
import time
from collections.abc import Iterable
from pathlib import Path

import pygame

from tickwright import TickwrightError, games
from tickwright_colony.catalog import BUILDING_KINDS
from tickwright_colony_client.presentation.sources import Live, Recorded, Source
from tickwright_colony_client.window.game import FRAME_SECONDS, GameScreen
from tickwright_colony_client.window.hud.game_menu import TOGGLE_FULL_SCREEN
from tickwright_colony_client.window.hud.scale import SMALLEST_SIZE, Scale
from tickwright_colony_client.window.memory import MemoryFile
from tickwright_colony_client.window.sprites import kind_icon
from tickwright_colony_client.window.title import PasswordPrompt, TitleScreen, progress_of

FIRST_SIZE = (1280, 720)
"""On a screen of up to 1080 lines."""
_UNSEEN_DRIVERS = ("dummy", "offscreen")
_LEAST_TICK_SHARE = 0.5
"""Of the time that drawing takes. Ticks get it even where that leaves none, or the replica would never move."""
_SPARE_SECONDS = 0.002
_TITLE_FRAME_SECONDS = 1 / 20
"""The compiler shares the interpreter with the title screen, which therefore takes little."""
_AVERAGE_WEIGHT = 0.1
_NO_DISPLAY = (
    "There is no display to open a window on; run `tickwright play` on a desktop, "
    "or use `tickwright serve` and `tickwright bot`, which need none."
)


class Window(games.Window):
    """Shows the title screen until its client or replay has a world, and the game from then on."""

    def __init__(self, title: str = "Tickwright", size: tuple[int, int] | None = None) -> None:
        try:
            pygame.display.init()
            pygame.font.init()
            self._screen_scale = px = Scale.of_screen(pygame.display.get_desktop_sizes()[0])
            self._window = pygame.Window(title, size or (px(FIRST_SIZE[0]), px(FIRST_SIZE[1])), resizable=True)
        except pygame.error as error:
            raise TickwrightError(f"{_NO_DISPLAY[:-1]} ({error}).") from error
        self.is_seen = pygame.display.get_driver() not in _UNSEEN_DRIVERS
        # SDL falls back on a driver that shows nothing, and says nothing of it.
        if not self.is_seen and not (os.environ.get("SDL_VIDEODRIVER") or os.environ.get("SDL_VIDEO_DRIVER")):
            self._window.destroy()
            raise TickwrightError(_NO_DISPLAY)
        self._window.minimum_size = SMALLEST_SIZE
        self._window.get_surface()
        self._window.set_icon(kind_icon(BUILDING_KINDS[0], 64).surface)
        self.source: Source | None = None
        self.game: GameScreen | None = None
        self.prompt: PasswordPrompt | None = None
        self._title_screen: TitleScreen | None = None
        self._memory = MemoryFile(None)
        self._is_full_screen = False
        self._drawing_seconds = 0.0

    def __exit__(self, *exception: object) -> None:
        if self.game:
            self._memory.write(self.game.interface.absence.memory())
            self.game.close()
        self._window.destroy()

    @property
    def surface(self) -> pygame.Surface:
        return self._window.get_surface()

    def resize(self, size: tuple[int, int]) -> None:
        self._window.size = size

    def save_picture(self, path: Path) -> None:
        self.frame([], 0)
        try:
            with path.open("wb") as file:
                pygame.image.save(self.surface, file, "png")
        except (OSError, pygame.error) as error:
            raise TickwrightError(f"The screenshot can't be written to {path}: {error}.") from error

    async def ask_password(self, reason: str) -> str | None:
        self.prompt = prompt = PasswordPrompt(reason)
        try:
            return await prompt.answer
        finally:
            prompt.line.close()
            self.prompt = None

    async def run(self) -> None:
        """Draw frames until the window is closed. Between them the loop is free for the network."""
        last_at = due_at = time.perf_counter()
        while not self.is_closing:
            now = time.perf_counter()
            self.frame(pygame.event.get(), now - last_at)
            last_at, due_at = now, max(due_at + (FRAME_SECONDS if self.game else _TITLE_FRAME_SECONDS), now)
            await asyncio.sleep(max(due_at - time.perf_counter(), 0.001))

    def frame(self, events: Iterable[pygame.Event], elapsed_seconds: float) -> None:
        """Drawing comes first in a frame, and ticks get what it usually leaves."""
        self._match_source()
        self._match_screen_to_world()
        for event in events:
            if event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
                self.close()
            elif event.type == TOGGLE_FULL_SCREEN:
                self._toggle_full_screen()
            elif screen := self.game or self.prompt:
                screen.handle(event)
        if self.source:
            left_seconds = FRAME_SECONDS - self._drawing_seconds - _SPARE_SECONDS
            self.source.advance(elapsed_seconds, max(left_seconds, self._drawing_seconds * _LEAST_TICK_SHARE))
        started = time.perf_counter()
        if self.game:
            self.game.view.failure = self.failure
            self.game.draw(self.surface, elapsed_seconds)
            if self._memory.is_due():
                self._memory.write(self.game.interface.absence.memory())
        else:
            self._draw_title(elapsed_seconds)
        self._window.flip()
        self._drawing_seconds += _AVERAGE_WEIGHT * (time.perf_counter() - started - self._drawing_seconds)

    def _draw_title(self, elapsed_seconds: float) -> None:
        size, progress = self.surface.size, self.source.progress if self.source else None
        if self._title_screen is None or self._title_screen.size != size:
            self._title_screen = TitleScreen(size, self._screen_scale.for_window(size))
        state = self.prompt or progress or progress_of(self.step, self.share)
        self._title_screen.draw(self.surface, elapsed_seconds, state)

    def _toggle_full_screen(self) -> None:
        self._is_full_screen = not self._is_full_screen
        if self._is_full_screen:
            self._window.set_fullscreen(desktop=True)
        else:
            self._window.set_windowed()

    def _match_source(self) -> None:
        """`play` sets another client when the first one's name or password is refused."""
        if isinstance(self.source, Recorded) and not self.replay:
            # The viewer plays on from there, so the title screen shows until that game has started.
            if self.game:
                self.game.close()
            self.source = self.game = None
        if self.client and not (isinstance(self.source, Live) and self.source.client is self.client):
            self.source = Live(self.client, self.about)
        elif self.replay and self.source is None:
            self.source = Recorded(self.replay, self.play_from_here)

    def _match_screen_to_world(self) -> None:
        """A server that comes back with another save may bring a map of another size."""
        source = self.source
        if self.game and source and self.game.map.camera.map_tiles != source.colony.size:
            self.game.close()
            self.game = None
        if self.game is None and source and source.has_world:
            self._memory = MemoryFile(self.memory_file)
            self.game = GameScreen(source, self.surface.size, self._screen_scale, self._memory.read())
