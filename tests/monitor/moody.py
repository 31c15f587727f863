"""Walkers whose timing a test changes from outside, in one process at a time. No mood changes a result.

MOOD names a JSON file, which `Mood.set` writes.
"""

import json
import os
import time
from pathlib import Path

import numpy as np

from tests.support.walkers import Walkers
from tickwright_proto.record import KeyKind, declare_key

MOODY = ("--simulation", "tests.monitor.moody:Moody")
POPULATION = declare_key("population", "Walkers alive.", KeyKind.GAUGE)


class Mood:
    def __init__(self, path, **mood):
        self.env = {"MOOD": str(path)}
        self._path = path
        self.set(**mood)

    def set(self, **mood):
        """Takes `tick_ms`, `speed_factor` and `picture`, which is a width and a height."""
        draft = self._path.with_suffix(".draft")
        draft.write_text(json.dumps(mood))
        draft.replace(self._path)


class Moody(Walkers):
    def __init__(self, settings=None):
        super().__init__(settings)
        self._mood, self._read_at = {}, time.monotonic()
        self.systems.add("brood", self.brood)

    def brood(self):
        if "MOOD" in os.environ and time.monotonic() - self._read_at > 0.05:
            self._mood, self._read_at = json.loads(Path(os.environ["MOOD"]).read_text()), time.monotonic()
        if tick_ms := self._mood.get("tick_ms"):
            time.sleep(tick_ms / 1000)
        self.probe.gauge(POPULATION, 354)

    def speed_factor(self):
        return self._mood.get("speed_factor", 1)

    def picture(self):
        if size := self._mood.get("picture"):
            return np.random.default_rng(0).integers(0, 255, (size[1], size[0], 3), np.uint8)
        return None
