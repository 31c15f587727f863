"""Walkers with a table that doesn't compress."""

import numpy as np

from tests.support.walkers import Walkers


def noisy(size_bytes):
    class Noisy(Walkers):
        def __init__(self, settings=None):
            super().__init__(settings)
            self.noise = self.state.add_table("noise", size_bytes, {"value": "uint8"}, map_sized=True)

        def generate(self):
            self.noise["value"] = np.frombuffer(np.random.default_rng(1).bytes(size_bytes), np.uint8)

    return Noisy
