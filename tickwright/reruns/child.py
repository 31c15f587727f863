"""The process that a server starts for one job on its save. It reads an Order, and writes answers as lines of JSON."""

import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable

import msgspec

from tickwright.process.garbage import begin_start, finish_start
from tickwright.replay import Replay
from tickwright.reruns.slow_tick import LEAD_TICKS, Report, doubts_about, explain, reach, require_within
from tickwright_proto.errors import RULES_ERRORS, TickwrightError, describe_error
from tickwright_proto.text import printable
from tickwright_server.monitor.rerun_jobs import Answer, Drawn, Explain, Failed, Order, Progress
from tickwright_simulation.queries import small_picture_of
from tickwright_simulation.simulation import Simulation
from tickwright_simulation.warmup import warm_up_blocking

_COMMIT_WAITS = 10
_COMMIT_WAIT_S = 0.5
_MAX_PICTURE_SIDE = 512
_MAX_FAILURE_LENGTH = 1000


def _main() -> None:
    # The rules may print or read, so the pipes move away from the standard streams.
    orders, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    order: Order = pickle.load(orders)
    if sys.platform != "win32":
        # Compiled code can keep the thread below from running.
        signal.alarm(int(order.seconds) + 1)
    threading.Thread(target=_end_with_server, args=(orders.fileno(),), daemon=True).start()

    def answer(message: Answer) -> None:
        answers.write(msgspec.json.encode(message) + b"\n")
        answers.flush()

    try:
        answer(_do(order, lambda text, share: answer(Progress(text, share))))
    except RULES_ERRORS as error:
        text = str(error) if isinstance(error, TickwrightError) else f"The rerun raised {describe_error(error)}."
        answer(Failed(printable(text)[:_MAX_FAILURE_LENGTH]))
    os._exit(0)


def _end_with_server(pipe: int) -> None:
    os.read(pipe, 1)
    os._exit(1)


def _do(order: Order, report: Report) -> Answer:
    report("Loading the rules", None)
    begin_start()
    make_simulation: Callable[[], Simulation] = pickle.loads(order.pickled_simulation)
    simulation, job = make_simulation(), order.job
    warm_up_blocking(simulation, lambda share: report("Compiling the rules", share))
    finish_start()
    with _open(order, simulation, report) as replay:
        if isinstance(job, Explain):
            return explain(replay, job.tick, job.played, report).explained
        require_within(replay, job.tick, replay.first_tick)
        reach(replay, job.tick, report)
        if (pixels := small_picture_of(simulation, _MAX_PICTURE_SIDE)) is None:
            raise TickwrightError("This game has no picture of its world.")
        return Drawn(
            pixels.shape[1], pixels.shape[0], pixels.tobytes(), [] if replay.faithful else doubts_about(replay)
        )


def _open(order: Order, simulation: Simulation, report: Report) -> Replay:
    """The game has run the tick, but may not have committed it yet."""
    job, tick = order.job, order.job.tick
    start, entry = (tick - 1 - LEAD_TICKS, None) if isinstance(job, Explain) else (tick, job.entry)
    report("Reading the save", None)
    for _ in range(_COMMIT_WAITS):
        replay = Replay(order.save, simulation, start, last_entry=entry)
        if replay.last_tick >= tick:
            return replay
        replay.close()
        report(f"Waiting for the save to hold tick {tick:,}", None)
        time.sleep(_COMMIT_WAIT_S)
    return Replay(order.save, simulation, start, last_entry=entry)


if __name__ == "__main__":
    _main()
