"""What the flight recorder and the journal's times cost: for each record, in the save, and to read."""

import tempfile
import time
import timeit
from pathlib import Path
from typing import Any

import click

from benchmarks.support.report import json_option, report
from tests.flight.past import Run, a_week, tick_record, write_minutes
from tests.saves.recording import Recording
from tickwright_profiler.analyzer.spikes import FRAME_NS, SpikeWatch
from tickwright_profiler.stream.batches import Batch
from tickwright_profiler.stream.summary import BATCH_RECORDS
from tickwright_proto.record import ProfilerConstants as Key
from tickwright_server.flight.report import lag_report
from tickwright_server.saves.connections import reading
from tickwright_server.saves.minutes import read_minutes

_REPEATS = 2000
_JOURNAL_MINUTES = 10


def recording() -> dict[str, float]:
    run: Any = Run(lambda minute: None, time.time())
    rows = [tick_record(tick) for tick in range(BATCH_RECORDS)]
    for figures in rows:
        figures[Key.FRAME_INTERVAL] = FRAME_NS
    batch, watch = Batch(0, rows), SpikeWatch()
    watch.add_batch(batch)

    def second() -> None:
        run.now += 1
        run.recorder.add_batch(batch)
        run.recorder.sample(watch.verdict().troubles, measured=True, paused=False, players=1)

    batch_s = min(timeit.repeat(lambda: run.recorder.add_batch(batch), number=_REPEATS)) / _REPEATS
    second_s = min(timeit.repeat(second, number=_REPEATS)) / _REPEATS
    return {"ns_per_record": batch_s / BATCH_RECORDS * 1e9, "us_per_sample": second_s * 1e6}


def week(path: Path) -> dict[str, float]:
    game: Any = Recording(path)
    write_minutes(game.save, a_week(time.time()))
    game.save.close()
    started = time.perf_counter()
    with reading(path) as connection:
        lag_report(read_minutes(connection), None, time.time())
    return {"report_ms": (time.perf_counter() - started) * 1000, "save_mb": path.stat().st_size / 1e6}


def journal_mb_per_day(path: Path, ticks_per_second: int) -> float:
    Recording(path).save.close()
    empty_bytes = path.stat().st_size
    game: Any = Recording(path)
    for quarter in range(4 * 60 * _JOURNAL_MINUTES):
        game.play(ticks_per_second // 4, unix=1.8e9 + quarter * 0.255)
    game.save.close()
    return (path.stat().st_size - empty_bytes) * 24 * 60 / _JOURNAL_MINUTES / 1e6


@click.command()
@json_option
def benchmark(as_json: bool) -> None:
    """The recorder's work for each record and each second, a made-up week of it, and the journal's size."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        journal = {
            f"speed_{speed}": journal_mb_per_day(folder / f"{speed}", rate) for speed, rate in ((1, 60), (4, 900))
        }
        report({"recording": recording(), "week": week(folder / "week"), "journal_mb_per_day": journal}, as_json)
