"""Records in batches, for subscribers that only add them up: however many there are, each record is merged once."""

from collections.abc import Callable
from dataclasses import dataclass

from tickwright_profiler.summary import BATCH_RECORDS, merge
from tickwright_proto.record import ProfilerConstants as Key
from tickwright_proto.record import ProfilerTickData


@dataclass(frozen=True)
class Batch:
    records: list[ProfilerTickData]
    merged: ProfilerTickData
    """It can go into a `Summary` like any record."""
    tick_durations_ns: list[int]
    frame_durations_ns: list[int]


class Batcher:
    """Call `flush` before reading what a listener has gathered, since up to a batch of records waits here."""

    def __init__(self) -> None:
        self.listeners: list[Callable[[Batch], None]] = []
        self._waiting: list[ProfilerTickData] = []

    def add(self, record: ProfilerTickData) -> None:
        self._waiting.append(record)
        if len(self._waiting) >= BATCH_RECORDS:
            self.flush()

    def flush(self) -> None:
        records, self._waiting = self._waiting, []
        if not records:
            return
        rows = [record.tick_data for record in records]
        batch = Batch(
            records,
            merge(records),
            [figures[Key.TICK_DURATION] for figures in rows if figures[Key.TICKS]],
            [figures[Key.FRAME_DURATION] for figures in rows if Key.FRAME_DURATION in figures],
        )
        for listener in self.listeners:
            listener(batch)
