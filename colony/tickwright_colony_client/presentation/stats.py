"""The stats overlay. It knows nothing but the public stats events and the client's `health`."""

import itertools
import time
from collections import deque

from tickwright import Client, ProfilerTickData, StatsEvent, Summary
from tickwright import ProfilerConstants as Key
from tickwright_colony_client.presentation.content import Columns, Gap, Graph, Row, Text, Tone, note
from tickwright_colony_client.presentation.sources import NANOSECONDS_PER_SECOND, Live, Source

_TIME_PREFIX = "time."
_POINTS = 54
_POINTS_IN_FIGURES = 5
_POINT_SECONDS = 0.2
_SILENT_SECONDS = 2.0
_UNHEARD_SECONDS = 2.5
"""The server answers a client's report about every second, also in a pause."""
_UNHEARD = "Nothing is coming from the server. It is frozen, or your link is down."
_TOP_SYSTEMS = 4
_NANOSECONDS_PER_MS = 1_000_000


class Stats:
    """One end of the game. It subscribes only while it is open, so the server sends nothing for a closed one."""

    def __init__(self, title: str, event: StatsEvent, tone: Tone, client: Client | None = None) -> None:
        """With `client`, this is that client's own end."""
        self._client = client
        self._title = title
        self._event = event
        self._tone = tone
        self._gathering = Summary()
        self._points: deque[ProfilerTickData] = deque(maxlen=_POINTS)
        self._point_at = self._heard_at = 0.0
        self.is_open = False

    def toggle(self) -> None:
        self.is_open = not self.is_open
        self._gathering.take()
        self._points.clear()
        self._heard_at = time.monotonic()
        (self._event.subscribe if self.is_open else self._event.unsubscribe)(self._gathering.add)

    def close(self) -> None:
        if self.is_open:
            self.toggle()

    def rows(self) -> list[Row]:
        """Empty while it is closed. Each call may add a point to the graph, so call it several times a second."""
        now = time.monotonic()
        if now - self._point_at >= _POINT_SECONDS and (point := self._gathering.take()):
            self._points.append(point)
            self._point_at = now
            if point.tick_data[Key.NUMBER_BYTES_RECEIVED]:
                self._heard_at = now
        elif now - self._point_at >= _SILENT_SECONDS:
            self._points.clear()
        return self._rows() if self.is_open else []

    def _rows(self) -> list[Row]:
        title, recent = Text(self._title, "strong", self._tone), Summary()
        for point in itertools.islice(reversed(self._points), _POINTS_IN_FIGURES):
            recent.add(point)
        merged = recent.take()
        if merged is None or not merged.tick_data[Key.FRAME_INTERVAL]:
            return [title, note("No records are coming in.")]
        sums, levels = merged.tick_data, self._points[-1].tick_data
        seconds = sums[Key.FRAME_INTERVAL] / NANOSECONDS_PER_SECOND

        def rate(*keys: str) -> float:
            return sum(sums[key] for key in keys) / seconds

        sent = rate(Key.NUMBER_OF_BUFF_MESSAGES_OUT, Key.NUMBER_OF_UNBUFF_MESSAGES_OUT)
        received = rate(Key.NUMBER_OF_BUFF_MESSAGES_IN, Key.NUMBER_OF_UNBUFF_MESSAGES_IN)
        systems = sorted((key for key in sums if key.startswith(_TIME_PREFIX)), key=sums.__getitem__, reverse=True)
        history = tuple(_ms_a_tick(point, Key.TICK_DURATION) for point in self._points)
        tick_ms = _ms_a_tick(merged, Key.TICK_DURATION)
        is_unheard = self._client is not None and self._point_at - self._heard_at >= _UNHEARD_SECONDS
        # The health is the server's last answer, which would go on blaming this machine.
        health = self._client.health if self._client and not is_unheard else None
        trouble = _UNHEARD if is_unheard else f"Lag from {health.cause}." if health and health.trouble else ""
        # A page's records count its worker's frames, and the transport's round trip grows on a busy machine.
        frames = health.frames_per_second if health and health.draw_ms is not None else rate(Key.FRAMES)
        has_link = health and health.link_ms is not None
        round_trip_ms = health.link_ms if health and has_link else levels[Key.LATENCY] / _NANOSECONDS_PER_MS
        return [
            title,
            *([Text(trouble, "small", "warning")] if trouble else []),
            _figure("frames a second", f"{frames:.0f}"),
            *_known("drawing a frame", health.draw_ms if health else None),
            _figure("ticks a second", f"{rate(Key.TICKS):.0f}"),
            Graph(history, _POINTS, f"tick {tick_ms:.2f} ms", f"top {max(history):.2f} ms", self._tone),
            *(
                _figure(key.removeprefix(_TIME_PREFIX), f"{_ms_a_tick(merged, key):.3f} ms")
                for key in systems[:_TOP_SYSTEMS]
            ),
            Gap(),
            _figure(
                "bytes a second, in / out",
                f"{_bytes(rate(Key.NUMBER_BYTES_RECEIVED))} / {_bytes(rate(Key.NUMBER_BYTES_SENT))}",
            ),
            _figure("messages a second", f"{received:.0f} / {sent:.0f}"),
            _figure("RPCs a second", f"{rate(Key.NUMBER_OF_SERVER_RPCS):.1f}"),
            *_known("round trip", None if is_unheard else round_trip_ms),
            *_known("jitter", health.jitter_ms if health else None),
            _figure("backlog", f"{levels[Key.BACKLOG_TICKS]} ticks"),
            _figure("catch-up, time left out", f"{rate(Key.CATCH_UP_DROPPED) / _NANOSECONDS_PER_MS:.0f} ms/s"),
        ]


def stats_of(source: Source, own_title: str = "This window") -> list[Stats]:
    """This end, and the server if there is one."""
    client = source.client if isinstance(source, Live) else None
    ends = [Stats(own_title, source.performance_data_event, "info", client)]
    if client:
        ends.append(Stats("The server", client.server_stats_event, "good"))
    return ends


def _figure(label: str, value: str) -> Row:
    return Columns(label, (value,), "small")


def _known(label: str, milliseconds: float | None) -> list[Row]:
    return [] if milliseconds is None else [_figure(label, f"{milliseconds:.1f} ms")]


def _ms_a_tick(record: ProfilerTickData, key: str) -> float:
    ticks = record.tick_data[Key.TICKS]
    return record.tick_data[key] / ticks / _NANOSECONDS_PER_MS if ticks else 0.0


def _bytes(count: float) -> str:
    return f"{count / 1000:.1f}k" if count >= 1000 else f"{count:.0f}"
