"""`tickwright bench`, which prints an empty line before each turn and waits for one. It also runs on version 0.1."""

import runpy
import sys
from contextlib import nullcontext
from unittest.mock import patch

TURN_TICKS = 600


def wait_for_turn(tick: int) -> None:
    if tick % TURN_TICKS == 0:
        print(flush=True)
        input()


if __name__ == "__main__":
    sys.argv.insert(1, "bench")
    with patch("tickwright.cli.bench.tick_progress", lambda *_: nullcontext(wait_for_turn)):
        runpy.run_module("tickwright", run_name="__main__")
