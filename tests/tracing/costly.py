"""Walkers with a system and a command whose costs a test chooses."""

import time
from dataclasses import dataclass

from tests.support.walkers import Walkers

COSTLY = ("--simulation", "tests.tracing.costly:Costly")


@dataclass
class Nap:
    ms: int


def doze(ms):
    time.sleep(ms / 1000)


class Costly(Walkers):
    def __init__(self, settings=None):
        super().__init__(settings)
        self.jobs = {}
        """What to call in the step from each tick."""
        self.systems.add("work", self.work)
        self.commands.add("nap", Nap, apply=self.nap)

    def work(self):
        if job := self.jobs.get(self.state.tick + 1):
            job()

    def nap(self, nap, player):
        doze(nap.ms)

    def picture(self):
        return self.walkers["pushes"].reshape(2, 4, 1).repeat(3, axis=2)
