"""A trial in a process of its own, called over that process's standard input and output."""

import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from tickwright.check.trials import FaultError, Plain
from tickwright.loading import SimulationFactory
from tickwright_proto.errors import SimulationError, TickwrightError

_PATIENCE_S = 600
_CLOCKS = ("time", "monotonic", "perf_counter", "process_time", "thread_time")
_CLOCK_RATE = 37
_CLOCK_OFFSET_NS = 1_234_567_891_234_567
_ODD_TIME_ZONE = "ODD-7:23:11"


class Worker:
    """With `odd_clocks`, its clocks are fast and wrong: processes in step would otherwise read much the same time."""

    def __init__(
        self, trial: type[Plain], factory: SimulationFactory, seed: int, *, hash_seed: int, odd_clocks: bool = False
    ) -> None:
        environment = {**os.environ, "PYTHONHASHSEED": str(hash_seed), "PYTHONPATH": os.pathsep.join(sys.path)}
        if odd_clocks:
            environment["TZ"] = _ODD_TIME_ZONE
        self._process = subprocess.Popen(
            [sys.executable, "-c", f"from {__name__} import serve; serve({odd_clocks})"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            # Out of the terminal's reach: on Ctrl-C, the parent ends its workers.
            start_new_session=True,
        )
        self._waiter = ThreadPoolExecutor(1)
        self._send((trial, factory, seed))

    def ask(self, method: str, *arguments: object) -> None:
        """Start a call of the trial's method. Several workers can then work at once."""
        self._send((method, arguments))

    def answer(self) -> Any:
        """Wait for the result of the call, or raise its FaultError or TickwrightError."""
        assert self._process.stdout
        try:
            answer = self._waiter.submit(pickle.load, self._process.stdout).result(_PATIENCE_S)
        except TimeoutError:
            raise SimulationError(f"The simulation hangs: it gave no answer in {_PATIENCE_S} s.") from None
        except (EOFError, pickle.UnpicklingError):
            raise SimulationError(f"The simulation's process died with status {self._process.wait()}.") from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def call(self, method: str, *arguments: object) -> Any:
        self.ask(method, *arguments)
        return self.answer()

    def close(self) -> None:
        self._process.kill()
        self._waiter.shutdown(wait=False)
        with suppress(OSError), self._process:
            pass

    def _send(self, message: object) -> None:
        assert self._process.stdin
        # If the process is gone, `answer` says so.
        with suppress(OSError):
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()


def serve(odd_clocks: bool) -> None:
    """The worker's side. It ends when its parent does."""
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    # Whatever the rules print must not get among the answers.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    if odd_clocks:
        _skew_clocks()
    kind, factory, seed = pickle.load(sys.stdin.buffer)
    trial: Plain | None = None
    with suppress(EOFError, BrokenPipeError), answers:
        while True:
            method, arguments = pickle.load(sys.stdin.buffer)
            try:
                trial = trial or kind(factory, seed)
                answer = getattr(trial, method)(*arguments)
            except FaultError as error:
                answer = error
            except Exception as error:
                if trial is None and isinstance(error, TickwrightError):
                    answer = SimulationError(str(error))
                else:
                    tick = trial.simulation.state.tick + 1 if trial and method != "begin" else 0
                    answer = FaultError.raised(error, tick)
            pickle.dump(answer, answers)
            answers.flush()


def _skew_clocks() -> None:
    def skew(name: str, read_ns: Callable[[], int]) -> None:
        start_ns = read_ns()

        def skewed_ns() -> int:
            return start_ns + _CLOCK_OFFSET_NS + (read_ns() - start_ns) * _CLOCK_RATE

        setattr(time, f"{name}_ns", skewed_ns)
        setattr(time, name, lambda: skewed_ns() / 1e9)

    for name in _CLOCKS:
        skew(name, getattr(time, f"{name}_ns"))
