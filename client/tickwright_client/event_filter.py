"""Passes on a replica's events and feed: only of verified steps, and none twice if a snapshot takes it back in time."""

from tickwright_client.feed import Feed
from tickwright_proto.commands import Command
from tickwright_proto.epochs import was_rewound
from tickwright_proto.messages import Welcome
from tickwright_simulation.events import EventQueue

_LOST_SECONDS = 10
"""More play than a crash of the server can undo. A world from further back is a restored backup."""


class EventFilter:
    def __init__(self, events: EventQueue, feed: Feed) -> None:
        events.is_collecting = True
        self._events = events
        self._feed = feed
        self._last_tick = self._last_frame = 0

    def note_welcome(self, welcome: Welcome, earlier: Welcome) -> None:
        if welcome.epoch != earlier.epoch:
            self._last_frame = 0
        if was_rewound(earlier.epoch, welcome.epoch):
            # The ticks that follow are new ones, whatever their numbers.
            self._last_tick = 0
            self._feed.forget_entries()
        if welcome.world != earlier.world:
            self._last_tick = 0
            self._feed.forget_names()

    def note_snapshot(self, tick: int, ticks_per_second: float) -> None:
        is_backup = self._last_tick - tick > _LOST_SECONDS * ticks_per_second
        self._last_tick = tick if is_backup else max(self._last_tick, tick)

    def step_begins(self) -> None:
        self._events.discard()
        self._feed.discard()

    def command_begins(self, command: Command, player: int) -> None:
        self._feed.describe(command, player)

    def commands_applied(self, frame: int) -> None:
        if frame > self._last_frame:
            self._last_frame = frame
            self._events.keep()
            self._feed.keep()

    def tick_verified(self, tick: int) -> None:
        if tick > self._last_tick:
            self._last_tick = tick
            self._events.keep()
