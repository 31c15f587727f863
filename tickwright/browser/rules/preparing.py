"""Tries packed rules in another process, as a browser would load them, and builds their kernels there."""

import contextlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tickwright.browser.rules.packing import PackedRules
from tickwright.browser.rules.trial import KERNELS_FILE, PROBLEM_FILE, RULES_FILE
from tickwright_proto.errors import SimulationError
from tickwright_simulation.kernels.wasm.environment import BUILD_ENVIRONMENT
from tickwright_simulation.warmup import run_detached

PATIENCE_SECONDS = 900


async def prepare_rules(packed: PackedRules) -> bytes:
    """The kernels' WebAssembly module, empty without kernels. Raises SimulationError if a browser would fail."""
    if getattr(sys, "frozen", False):
        raise SimulationError("A frozen program can't prepare its rules for browsers, since that needs Python itself.")
    # The trial ends when this pipe does, so it outlives neither a cancellation nor this process.
    reading, writing = os.pipe()
    try:
        return await run_detached(lambda: _run_trial(packed, reading))
    finally:
        os.close(writing)


def _run_trial(packed: PackedRules, pipe: int) -> bytes:
    with open(pipe, "rb") as lifeline, tempfile.TemporaryDirectory(prefix="tickwright-") as name:
        folder = Path(name)
        (folder / RULES_FILE).write_bytes(packed.data)
        search_path = os.pathsep.join(map(os.path.abspath, sys.path))
        try:
            status = subprocess.run(
                [sys.executable, "-P", "-m", f"{__package__}.trial", name],
                stdin=lifeline,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env={**os.environ, **BUILD_ENVIRONMENT, "PYTHONPATH": search_path},
                # Out of the terminal's reach, since Ctrl-C is the server's to handle.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
                timeout=PATIENCE_SECONDS,
            ).returncode
        except subprocess.TimeoutExpired:
            raise SimulationError(f"Preparing the rules for browsers took over {PATIENCE_SECONDS} s.") from None
        with contextlib.suppress(FileNotFoundError):
            return (folder / KERNELS_FILE).read_bytes()
        problem = f"The process that prepares the rules for browsers ended with status {status}."
        with contextlib.suppress(FileNotFoundError):
            problem = (folder / PROBLEM_FILE).read_text("utf-8")
    if packed.withheld:
        problem += f" They may need {packed.withheld[0]}, which holds a secret; move that out, or change the secret."
    raise SimulationError(problem)
