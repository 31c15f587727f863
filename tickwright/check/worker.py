"""A trial in a process of its own, called over that process's standard input and output."""

import os
import pickle
import subprocess
import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from tickwright.check.patches import skew_clocks
from tickwright.check.trials import FaultError, Trial
from tickwright.check.variations import DISABLED_FEATURES
from tickwright.logs import configure_logs
from tickwright_proto.errors import RULES_ERRORS, SimulationError, TickwrightError
from tickwright_simulation.watchdog import watchdog

_PATIENCE_S = 600
_ODD_TIME_ZONE = "ODD-7:23:11"


class Worker:
    """With `odd_clocks`, its clocks are fast and wrong: processes in step would otherwise read much the same time."""

    def __init__(
        self,
        trial: type[Trial],
        *arguments: object,
        hash_seed: int,
        odd_clocks: bool = False,
        environment: Mapping[str, str] | None = None,
        folder: str | None = None,
    ) -> None:
        search_path = os.pathsep.join(map(os.path.abspath, sys.path))
        variables = {**os.environ, **(environment or {}), "PYTHONHASHSEED": str(hash_seed), "PYTHONPATH": search_path}
        if odd_clocks:
            variables["TZ"] = _ODD_TIME_ZONE
        if DISABLED_FEATURES in variables:
            # NumPy refuses to start with both.
            variables.pop("NPY_ENABLE_CPU_FEATURES", None)
        self._process = subprocess.Popen(
            [sys.executable, "-c", f"from {__name__} import serve; serve({odd_clocks})"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=variables,
            cwd=folder,
            # Out of the terminal's reach: on Ctrl-C, the parent ends its workers.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._waiter = ThreadPoolExecutor(1)
        self._send((trial, arguments))

    def ask(self, method: str, *arguments: object) -> None:
        """Start a call of the trial's method. Several workers can then work at once."""
        self._send((method, arguments))

    def answer(self, patience_s: float = _PATIENCE_S) -> Any:
        """Wait for the result of the call, or raise its FaultError or TickwrightError."""
        assert self._process.stdout
        try:
            answer = self._waiter.submit(pickle.load, self._process.stdout).result(patience_s)
        except TimeoutError:
            raise SimulationError(f"The simulation hangs: it gave no answer in {patience_s:.0f} s.") from None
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
    calls, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Whatever the rules read or print must not get among the calls and answers.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    configure_logs("warning")
    if odd_clocks:
        skew_clocks()
    kind, trial_arguments = pickle.load(calls)
    trial: Trial | None = None
    with suppress(EOFError, BrokenPipeError), answers, watchdog.watching():
        while True:
            method, arguments = pickle.load(calls)
            try:
                trial = trial or kind(*trial_arguments)
                answer = getattr(trial, method)(*arguments)
            except FaultError as error:
                answer = error
            except RULES_ERRORS as error:
                if trial is None and isinstance(error, TickwrightError):
                    answer = SimulationError(str(error))
                else:
                    tick = trial.simulation.state.tick + 1 if trial and method != "begin" else 0
                    answer = FaultError.raised(error, tick)
            pickle.dump(answer, answers)
            answers.flush()
