"""Takes what the rules report through their probe: timed blocks, and visits to a table's rows."""

import sys
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

from tickwright_profiler.analyzer.meters import CallTree, CountMeter, Meter, Span, SpanMeter
from tickwright_profiler.analyzer.origins import Origin, Origins, caller_of
from tickwright_proto.record import Figures

MAX_SPANS = 500
MAX_VISITED_TABLES = 500


class SpanRow(NamedTuple):
    meter: Meter
    origin: Origin


class ProbeObserver:
    def __init__(self, tree: CallTree, origins: Origins) -> None:
        self.tree = tree
        self.spans: dict[tuple[str, str], SpanRow] = {}
        self.visited_tables: dict[str, CountMeter] = {}
        self._origins = origins
        self._span_overhead = tree.overheads["span"]

    def span(self, entry: str, row: str) -> AbstractContextManager[None]:
        known = self.spans.get((entry, row))
        if known is None:
            if len(self.spans) >= MAX_SPANS:
                return nullcontext()
            started_ns = self.tree.clock_ns()
            frame = caller_of(sys._getframe(), skip=1)
            origin = self._origins.of(frame.f_code, frame.f_globals.get("__name__", ""))._replace(line=frame.f_lineno)
            known = self.spans[entry, row] = SpanRow(SpanMeter(origin.mod), origin)
            self.tree.take_out(started_ns, "visit")
        return Span(self.tree, known.meter, self._span_overhead)

    def visited(self, table: str, rows: int) -> None:
        tree = self.tree
        started_ns = tree.clock_ns()
        meter = self.visited_tables.get(table)
        if meter is None and len(self.visited_tables) < MAX_VISITED_TABLES:
            meter = self.visited_tables[table] = CountMeter(table)
        if meter:
            tree.node(tree.threads.current.running, meter).add(1, int(rows))
        tree.take_out(started_ns, "visit")

    def tick_finished(self, figures: Figures) -> None:
        """The recorder files the tick here."""
