"""Many records merged into one, each key by its kind."""

import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from tickwright_proto.record import ENGINE_KEYS, OMITTED_KEYS, TIME_PREFIX, Figures, KeyKind, ProfilerTickData, key_spec

BATCH_RECORDS = 128
"""Records are merged this many at a time, a column for each key, which costs a fraction of a loop over each one."""

_MERGERS: dict[KeyKind, Callable[[list[int]], int]] = {
    KeyKind.SUM: sum,
    KeyKind.GAUGE: operator.itemgetter(-1),
    KeyKind.MAXIMUM: max,
}


class Summary:
    """Gathers records, in bounded memory, until someone takes them merged."""

    def __init__(self) -> None:
        self._records: list[ProfilerTickData] = []

    def add(self, record: ProfilerTickData) -> None:
        self._records.append(record)
        if len(self._records) >= BATCH_RECORDS:
            self._records = [self._merge()]

    def take(self) -> ProfilerTickData | None:
        """The records since the last call, merged under the last one's id; None if there were none."""
        return self._merge() if self._records else None

    def _merge(self) -> ProfilerTickData:
        # Emptied first, so that a record that can't be merged doesn't stay for ever.
        records, self._records = self._records, []
        return ProfilerTickData.seal(records[-1].tick_id, merge(record.tick_data for record in records))


class RunningSummary(Summary):
    """For a live display. A simulation sets its gauges in ticks, so a summary without one keeps their last readings."""

    def __init__(self, earlier: Mapping[str, int] | None = None) -> None:
        super().__init__()
        self._gauges = _own_gauges(earlier or {})

    def take(self) -> ProfilerTickData | None:
        if (record := super().take()) is None:
            return None
        self._gauges |= _own_gauges(record.tick_data)
        return ProfilerTickData.seal(record.tick_id, Figures({**record.tick_data, **self._gauges}))


def _own_gauges(figures: Mapping[str, int]) -> dict[str, int]:
    own_keys = (key for key in figures if key not in ENGINE_KEYS and key != OMITTED_KEYS)
    return {key: figures[key] for key in own_keys if key_spec(key).kind is KeyKind.GAUGE}


def merge(rows: Iterable[Mapping[str, int]]) -> Figures:
    """Sums add up, the latest gauge stands, and so does the largest maximum."""
    tables: defaultdict[tuple[str, ...], _Table] = defaultdict(_Table)
    for position, figures in enumerate(rows):
        table = tables[tuple(figures)]
        table.values += figures.values()
        table.latest_position = position
    columns: defaultdict[str, list[int]] = defaultdict(list)
    # In this order, each column ends with the key's latest reading.
    for keys, table in sorted(tables.items(), key=lambda item: item[1].latest_position):
        for offset, key in enumerate(keys):
            columns[key] += table.values[offset :: len(keys)]
    return Figures({key: _MERGERS[key_spec(key).kind](column) for key, column in columns.items()})


def parts_of(figures: Mapping[str, int]) -> Counter[str]:
    """The nanoseconds in each part of the tick, by the part's name."""
    return Counter({key.removeprefix(TIME_PREFIX): ns for key, ns in figures.items() if key.startswith(TIME_PREFIX)})


@dataclass(slots=True)
class _Table:
    """The records that have the same keys, row after row in one list."""

    values: list[int] = field(default_factory=list)
    latest_position: int = 0
