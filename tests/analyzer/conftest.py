from contextlib import ExitStack
from time import perf_counter_ns

import pytest

from tests.analyzer import workshop
from tickwright_profiler.analyzer.analyzer import Analyzer
from tickwright_profiler.analyzer.capture import capture_of
from tickwright_profiler.analyzer.tabs_file import Tab
from tickwright_profiler.analyzer.targets import Target
from tickwright_profiler.stream.stream import RecordStream
from tickwright_simulation.stepper import Stepper


class Rig:
    """A workshop under the analyzer, with one viewer. Each tick is a frame, unless `frame` says otherwise."""

    def __init__(self, until, clock_ns):
        self.simulation = workshop.Workshop()
        self.simulation.new_world()
        self.stepper = Stepper(self.simulation, clock_ns)
        self.stream = RecordStream()
        self.analyzer = Analyzer(self.stepper, self.stream.event)
        self._until = until
        self._viewer = None

    @property
    def viewer(self):
        self._viewer = self._viewer or self._until.enter_context(self.analyzer.viewer())
        return self._viewer

    def open(self, *targets, per="tick"):
        return self.viewer.open(Tab("tab", [Target.parse(target) for target in targets]), per)

    def frame(self, ticks=1, **keys):
        records = []
        for _ in range(ticks):
            self.stepper.step()
            records.append(self.stepper.take_figures())
        records[-1].update(frames=1, **keys)
        self.stream.publish(records, None)
        return records

    def run(self, job, ticks=1):
        self.viewer  # noqa: B018
        self.simulation.job = job
        for _ in range(ticks):
            self.frame()
        return self.rows()

    def capture(self):
        return capture_of(self.viewer.read(), self.simulation)

    def rows(self, entry="tab"):
        """An entry's rows, by the part of their names after the module."""
        return {row.name.rpartition(":")[2]: row for row in self.capture().rows if row.entry == entry}


@pytest.fixture
def rig():
    with ExitStack() as until:
        yield Rig(until, workshop.clock)


@pytest.fixture
def real_time_rig():
    with ExitStack() as until:
        yield Rig(until, perf_counter_ns)
