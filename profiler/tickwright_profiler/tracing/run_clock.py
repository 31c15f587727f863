"""How long a thread has been ready to run but had no CPU. Only Linux tells."""

import contextlib
import os
import sys
from pathlib import Path
from time import perf_counter_ns

SCHEDULER_STATS = Path("/proc/thread-self/schedstat")


class RunClock:
    """Wall time less the waits of the thread that made it. A sleep still counts.

    It keeps its file open, since the tracer reads it between the calls that it times.
    """

    def __init__(self, scheduler_stats: Path = SCHEDULER_STATS) -> None:
        self._file: int | None = None
        with contextlib.suppress(OSError):
            self._file = os.open(scheduler_stats, os.O_RDONLY)

    @property
    def knows_waits(self) -> bool:
        return self._file is not None

    def waited_ns(self) -> int:
        if sys.platform != "linux" or self._file is None:
            return 0
        try:
            return int(os.pread(self._file, 80, 0).split()[1])
        except (OSError, ValueError, IndexError):
            return 0

    def now_ns(self) -> int:
        while True:
            waited_ns, now_ns = self.waited_ns(), perf_counter_ns()
            if self.waited_ns() == waited_ns:
                return now_ns - waited_ns

    def close(self) -> None:
        if self._file is not None:
            os.close(self._file)
