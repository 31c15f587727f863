"""Many records merged into one, each key by its kind."""

from collections.abc import Iterable

from tickwright_proto.record import Figures, KeyKind, ProfilerTickData, key_spec

BATCH_RECORDS = 64
"""Records are merged this many at a time, a column for each key, which costs a fraction of a loop over each one."""


class Summary:
    """Gathers records, in bounded memory, until someone takes them merged."""

    def __init__(self) -> None:
        self._records: list[ProfilerTickData] = []

    def add(self, record: ProfilerTickData) -> None:
        self._records.append(record)
        if len(self._records) >= BATCH_RECORDS:
            # Emptied first, so that a record that can't be merged doesn't stay for ever.
            records, self._records = self._records, []
            self._records.append(merge(records))

    def take(self) -> ProfilerTickData | None:
        """The records since the last call, merged; None if there were none."""
        records, self._records = self._records, []
        return merge(records) if records else None


def merge(records: list[ProfilerTickData]) -> ProfilerTickData:
    """One record under the last one's id: sums add up, the latest gauge stands, and so does the largest maximum."""
    merged: dict[str, int] = {}
    kinds: dict[str, KeyKind] = {}
    summed, gauge = KeyKind.SUM, KeyKind.GAUGE
    for keys, rows in _tables(records):
        for key, column in zip(keys, zip(*rows, strict=True), strict=True):
            if key not in kinds:
                kinds[key] = key_spec(key).kind
                merged[key] = 0 if kinds[key] is summed else column[0]
            if (kind := kinds[key]) is summed:
                merged[key] += sum(column)
            else:
                merged[key] = column[-1] if kind is gauge else max(merged[key], *column)
    return ProfilerTickData.seal(records[-1].tick_id, Figures(merged))


def _tables(records: list[ProfilerTickData]) -> Iterable[tuple[tuple[str, ...], list[Iterable[int]]]]:
    """The values of the records that have the same keys, together. The table with the latest record comes last."""
    tables: dict[tuple[str, ...], list[Iterable[int]]] = {}
    keys: tuple[str, ...] = ()
    rows: list[Iterable[int]] = []
    for record in records:
        figures = record.tick_data
        if (own_keys := tuple(figures)) != keys:
            keys = own_keys
            rows = tables[keys] = tables.pop(keys, [])
        rows.append(figures.values())
    return tables.items()
