"""Runs one job on the save in another process, at a low priority and within limits."""

import asyncio
import contextlib
import io
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import AsyncGenerator
from pathlib import Path
from typing import Any

import msgspec

from tickwright_proto.errors import TickwrightError
from tickwright_server.monitor.rerun_jobs import Job, Order
from tickwright_simulation.warmup import run_detached

MAX_SECONDS = 300
MAX_ANSWER_BYTES = 4 * 2**20

_MODULE = "tickwright.reruns.child"
_NICENESS = 10


class _Kind(msgspec.Struct):
    type: str


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if getattr(value, "__module__", None) == "__main__":
            raise pickle.PicklingError("it is defined in the main script")
        return NotImplemented


def order_for(job: Job, save: Path | None, make_simulation: object) -> Order:
    """Raises TickwrightError, with the reason, if this server can't have the job done."""
    if save is None:
        raise TickwrightError("This game has no save, so there is no history to run again.")
    if getattr(sys, "frozen", False) or not sys.executable:
        raise TickwrightError("This server can't start another Python process, since it is a frozen program.")
    pickled = io.BytesIO()
    try:
        _Pickler(pickled).dump(make_simulation)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise TickwrightError(
            "Another process can't load this server's rules. Give NetworkManager a class or a function that can be "
            "imported from a module, rather than a lambda, a local one or one in the main script."
        ) from error
    return Order(job, save, pickled.getvalue(), MAX_SECONDS)


async def answers_to(order: Order) -> AsyncGenerator[bytes, None]:
    """Progress, and then one result, each as JSON. Closing the generator kills the process."""
    # If this is cancelled, the process ends by itself, since its pipe closes.
    process = await run_detached(_start)
    output = process.stdout
    assert output
    deadline = asyncio.get_running_loop().time() + order.seconds
    try:
        async with asyncio.timeout_at(deadline):
            await run_detached(lambda: _send(process, order))
        while True:
            async with asyncio.timeout_at(deadline):
                line = await run_detached(lambda: output.readline(MAX_ANSWER_BYTES))
                if len(line) == MAX_ANSWER_BYTES:
                    raise TickwrightError(f"The result is larger than {MAX_ANSWER_BYTES // 2**20} MiB.")
                if not line.endswith(b"\n"):
                    raise TickwrightError(_why_it_ended(await run_detached(process.wait)))
            yield line
            if msgspec.json.decode(line, type=_Kind).type != "progress":
                return
    except TimeoutError:
        raise TickwrightError(f"The rerun was stopped after {order.seconds:g} s. A terminal has no limit.") from None
    finally:
        _kill(process)
        await run_detached(lambda: _clear_up(process))


def _start() -> subprocess.Popen[bytes]:
    # A group of its own is out of Ctrl-C's reach. A session of its own would undo the low priority on Linux.
    options: dict[str, Any] = {"process_group": 0}
    if sys.platform == "win32":
        options = {"creationflags": subprocess.BELOW_NORMAL_PRIORITY_CLASS | subprocess.CREATE_NEW_PROCESS_GROUP}
    try:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", _MODULE],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            **options,
        )
    except OSError as error:
        raise TickwrightError(f"The process for the rerun can't be started: {error.strerror}.") from error
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, process.pid, os.getpriority(os.PRIO_PROCESS, 0) + _NICENESS)
            # If memory runs out, Linux then ends this process rather than the game.
            Path(f"/proc/{process.pid}/oom_score_adj").write_text("1000")
    return process


def _send(process: subprocess.Popen[bytes], order: Order) -> None:
    """The pipe stays open, since the process ends when it closes."""
    assert process.stdin
    with contextlib.suppress(OSError, ValueError):
        process.stdin.write(pickle.dumps(order))
        process.stdin.flush()


def _kill(process: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        process.kill()
        return
    # With whatever the rules have started, which could hold the pipes open.
    with contextlib.suppress(OSError):
        os.killpg(process.pid, signal.SIGKILL)


def _clear_up(process: subprocess.Popen[bytes]) -> None:
    process.wait()
    for pipe in filter(None, (process.stdin, process.stdout)):
        with contextlib.suppress(OSError):
            pipe.close()


def _why_it_ended(status: int) -> str:
    how = f"was ended by signal {-status}, perhaps for lack of memory" if status < 0 else f"ended with status {status}"
    return f"The rerun's process {how}."
