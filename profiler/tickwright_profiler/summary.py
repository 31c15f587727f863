"""Many records merged into one, each key by its kind."""

from tickwright_proto.record import Figures, KeyKind, ProfilerTickData, key_spec


class Summary:
    """Sums add up, the latest gauge stands, and so does the largest maximum."""

    def __init__(self) -> None:
        self._last_id: int | None = None
        # One plain dict for each kind: `add` runs on every tick, and this way it looks up a key's kind only once.
        self._sums: dict[str, int] = {}
        self._gauges: dict[str, int] = {}
        self._maxima: dict[str, int] = {}

    def add(self, record: ProfilerTickData) -> None:
        self._last_id = record.tick_id
        sums, gauges, maxima = self._sums, self._gauges, self._maxima
        for key, value in record.tick_data.items():
            if key in sums:
                sums[key] += value
            elif key in gauges:
                gauges[key] = value
            elif key not in maxima:
                kind = key_spec(key).kind
                (sums if kind is KeyKind.SUM else gauges if kind is KeyKind.GAUGE else maxima)[key] = value
            elif value > maxima[key]:
                maxima[key] = value

    def take(self) -> ProfilerTickData | None:
        """The records since the last call, under the last one's id; None if there were none."""
        if self._last_id is None:
            return None
        summary = ProfilerTickData.seal(self._last_id, Figures(self._sums | self._gauges | self._maxima))
        self._last_id = None
        self._sums, self._gauges, self._maxima = {}, {}, {}
        return summary
