"""The last second of a game's records, as rates and means."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass

from tickwright_profiler.stream.summary import Summary, parts_of
from tickwright_proto.record import ProfilerConstants as Key
from tickwright_proto.record import ProfilerTickData

HISTORY_LENGTH = 60


@dataclass(frozen=True)
class Reading:
    totals: Mapping[str, int]
    seconds: float
    worst_tick_ms: float

    def per_second(self, key: str) -> float:
        return self.totals[key] / self.seconds

    @property
    def tick_ms(self) -> float:
        return self.totals[Key.TICK_DURATION] / max(self.totals[Key.TICKS], 1) / 1e6

    def shares(self) -> list[tuple[str, float]]:
        """The parts of a tick, largest first."""
        parts = parts_of(self.totals)
        return [(name, time_ns / parts.total()) for name, time_ns in parts.most_common() if time_ns]


class Readings:
    """Subscribe `add` to the stream, and call `take` now and then."""

    def __init__(self) -> None:
        self.tick_ms_history: deque[float] = deque(maxlen=HISTORY_LENGTH)
        self._summary = Summary()
        self._worst_tick_ns = 0

    def add(self, record: ProfilerTickData) -> None:
        self._summary.add(record)
        self._worst_tick_ns = max(self._worst_tick_ns, record.tick_data[Key.TICK_DURATION])

    def take(self) -> Reading | None:
        """What the records since the last call come to; None if there were none."""
        summary, worst_ns, self._worst_tick_ns = self._summary.take(), self._worst_tick_ns, 0
        if summary is None or not summary.tick_data[Key.FRAME_INTERVAL]:
            return None
        reading = Reading(summary.tick_data, summary.tick_data[Key.FRAME_INTERVAL] / 1e9, worst_ns / 1e6)
        self.tick_ms_history.append(reading.tick_ms)
        return reading
