"""`spin[microseconds]` takes that long on the real clock. It is no call, so it counts as its user's own code."""

from time import perf_counter_ns


class _Spin:
    def __getitem__(self, microseconds):
        deadline_ns = perf_counter_ns() + 1000 * microseconds
        while perf_counter_ns() < deadline_ns:
            pass


spin = _Spin()


def update():
    """Shares its name with a function of the known mod."""
