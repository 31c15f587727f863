"""The screen on which the game is played: the map, the panels over it, and the keys."""

import pygame

from tickwright_colony_client.presentation.ghost import Ghost
from tickwright_colony_client.presentation.interface import Interface
from tickwright_colony_client.presentation.keys import Action
from tickwright_colony_client.presentation.sources import Source
from tickwright_colony_client.window.companions import CompanionPainter
from tickwright_colony_client.window.hud.hud import Hud
from tickwright_colony_client.window.hud.layout import Layout
from tickwright_colony_client.window.hud.scale import Scale
from tickwright_colony_client.window.hud.widgets import Widgets
from tickwright_colony_client.window.keys import action_of_key, code_of
from tickwright_colony_client.window.map_view import MapView
from tickwright_colony_client.window.markers import MarkerPainter
from tickwright_colony_client.window.mouse import Mouse

FRAME_SECONDS = 1 / 60

_PAN_LENGTH_PER_SECOND = 800
_LONGEST_STEP_SECONDS = 0.1
_MOST_TURNS = 4
_PANS: dict[Action, tuple[int, int]] = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
_MOUSE_BUTTONS = (pygame.BUTTON_LEFT, pygame.BUTTON_MIDDLE, pygame.BUTTON_RIGHT)


class GameScreen:
    def __init__(self, source: Source, size: tuple[int, int], screen_scale: Scale, remembered: str = "") -> None:
        self.interface = interface = Interface(source, remembered)
        self.view = interface.view
        self._screen_scale = screen_scale
        self.map = MapView(self.view, size, screen_scale.for_window(size))
        self.hud = Hud(interface, self.map, Layout(size, self.map.scale))
        self.ghost: Ghost | None = None
        self._mouse = Mouse(interface, self.map)
        self._markers = MarkerPainter(self.view, self.map)
        self.companions = CompanionPainter(self.view, self.map)
        self._held: dict[str, tuple[int, int]] = {}
        """The keys that pan, and which way."""
        self._running_seconds = 0.0
        self._is_stale = self._is_seen = True

    @property
    def widgets(self) -> Widgets:
        return self.hud.widgets

    def close(self) -> None:
        self.hud.chat.close()
        self.interface.close()

    def handle(self, event: pygame.Event) -> None:
        self._is_stale |= event.type in (pygame.KEYDOWN, pygame.MOUSEBUTTONUP, pygame.MOUSEWHEEL)
        if self.widgets.handle(event):
            return
        mouse, chat = self._mouse, self.hud.chat
        match event.type:
            case pygame.MOUSEMOTION:
                mouse.move(event.pos)
            case pygame.MOUSEBUTTONDOWN if event.button in _MOUSE_BUTTONS:
                self._press_on_map(event)
            case pygame.MOUSEBUTTONUP:
                mouse.release(event.button, event.pos)
            case pygame.MOUSEWHEEL:
                card, amount = mouse.position and self.widgets.card_at(mouse.position), event.precise_y
                (card.scroll if card and card.scrolls else mouse.scroll)(amount)
            case pygame.WINDOWLEAVE:
                mouse.position = None
                self.interface.pointer.move(None)
            case pygame.WINDOWMINIMIZED | pygame.WINDOWHIDDEN:
                self._is_seen = False
            case pygame.WINDOWRESTORED | pygame.WINDOWMAXIMIZED | pygame.WINDOWSHOWN:
                self._is_seen = True
            case pygame.KEYUP:
                self._held.pop(code_of(event), None)
            case pygame.KEYDOWN if chat.line and action_of_key(event) in ("enter", "back"):
                (chat.send if action_of_key(event) == "enter" else chat.close)()
            case _ if chat.line:
                chat.line.handle(event)
            case pygame.KEYDOWN if action := action_of_key(event):
                self._follow_mouse()
                self._act(action, code_of(event))

    def draw(self, target: pygame.Surface, elapsed_seconds: float) -> None:
        if target.size != self.map.camera.size:
            self._lay_out(target)
        step_seconds, mouse = min(elapsed_seconds, _LONGEST_STEP_SECONDS), self._mouse
        self._move_camera(step_seconds)
        is_on_panel = self._follow_mouse()
        self.interface.update(is_seen=self._is_seen)
        # Panels take turns, about one a frame, unless the player has just done something.
        turns = min(max(round(elapsed_seconds / FRAME_SECONDS), 1), _MOST_TURNS)
        self.hud.refresh(None if self._is_stale else turns)
        self._is_stale = False
        self._running_seconds += elapsed_seconds * bool(self.view.source.speed)
        markers = self.interface.markers()
        self.ghost = None if is_on_panel or mouse.is_panning else markers.ghost

        self.map.scene.draw(target, self.map.camera, self._running_seconds, step_seconds)
        self._markers.draw(target, markers, self.ghost)
        self.companions.draw_cursors(target, markers.cursors)
        self.hud.draw(target, markers, elapsed_seconds)
        self.companions.draw_pings(target, markers.pings, self.widgets.layout.middle)
        if mouse.position and not mouse.is_panning:
            self.widgets.draw_tip(target, mouse.position, () if is_on_panel else mouse.tip())

    def _follow_mouse(self) -> bool:
        """Returns whether it is over a panel."""
        is_on_panel = bool(self._mouse.position and self.widgets.covers(self._mouse.position))
        self._mouse.update(is_on_panel=is_on_panel)
        return is_on_panel

    def _lay_out(self, target: pygame.Surface) -> None:
        size, camera = target.size, self.map.camera
        self.map.resize(size, self._screen_scale.for_window(size))
        # The scenery cuts its stand-ins from the last picture, and a resized window has none.
        self.map.scene.overview.draw(
            target, camera.view(), camera.to_window(*camera.view().topleft), camera.tile_pixels
        )
        before, self.hud = self.hud, Hud(self.interface, self.map, Layout(size, self.map.scale))
        self.hud.chat.line, self.hud.menu.is_open, self._is_stale = before.chat.line, before.menu.is_open, True

    def _press_on_map(self, event: pygame.Event) -> None:
        self.hud.chat.close()
        if self.hud.menu.is_open:
            self.hud.menu.is_open = False
        elif spot := self.companions.ping_at(event.pos):
            self.map.look_at(*spot)
        else:
            self._mouse.press(event.button, event.pos)

    def _act(self, action: Action, code: str) -> None:
        hud = self.hud
        if action == "back" and hud.menu.is_open:
            hud.menu.is_open = False
        elif not self.interface.act(action):
            match action:
                case "left" | "right" | "up" | "down":
                    self._held[code] = _PANS[action]
                case "zoom in" | "zoom out":
                    self.map.camera.zoom(1 if action == "zoom in" else -1)
                case "home":
                    self.map.look_home()
                case "enter":
                    hud.chat.open()
                case "back":
                    hud.menu.is_open = True
                case "day back" | "day on" if hud.timeline:
                    hud.timeline.timeline.skip(1 if action == "day on" else -1)

    def _move_camera(self, seconds: float) -> None:
        pixels = seconds * self.map.scale(_PAN_LENGTH_PER_SECOND)
        for right, down in self._held.values():
            self.map.pan(right * pixels, down * pixels)
        self.map.update()
