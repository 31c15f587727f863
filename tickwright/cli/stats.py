"""`tickwright stats`: a server's stream of records, as lines of JSON or as a live table."""

import asyncio
import contextlib
import json
import logging
from collections.abc import AsyncGenerator, Iterator, Mapping
from typing import TypedDict

import click
import msgspec
from rich.columns import Columns
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text
from websockets.exceptions import ConnectionClosedError

from tickwright.cli.monitor_socket import open_monitor_socket
from tickwright.cli.running import run
from tickwright_profiler.stream.summary import parts_of
from tickwright_proto.errors import TransportError
from tickwright_proto.record import ENGINE_KEYS, TIME_PREFIX, Figures
from tickwright_proto.record import ProfilerConstants as Key
from tickwright_proto.text import printable

_SHOWN_KEYS = 200
_SILENCE_SECONDS = 3
_SILENCE = "No record has come yet: the server is still starting, or its profiler_enabled is off. Waiting."

log = logging.getLogger("tickwright.stats")


class _Record(TypedDict):
    tickID: int
    tickData: dict[str, int]


class _Message(msgspec.Struct):
    records: list[_Record]
    dropped: int


@click.command()
@click.argument("monitor_url")
@click.option("--count", type=click.IntRange(min=1), metavar="N", help="End after this many records.")
@click.option("--json", "as_json", is_flag=True, help="Print each record as a line of JSON, instead of a table.")
@click.option("--keys", metavar="A,B,C*", help="With --json: only these keys; * ends a prefix.")
@click.option("--interval", metavar="SECONDS", help="With --json: one merged record for each such interval.")
def command(monitor_url: str, count: int | None, as_json: bool, keys: str | None, interval: str | None) -> None:
    """Follow the records of the server at MONITOR_URL, such as localhost or http://HOST:9765."""
    query = {name: value for name, value in (("keys", keys), ("interval", interval)) if value is not None}
    if query and not as_json:
        raise click.UsageError("--keys and --interval need --json.")
    seen = run(_print_lines(monitor_url, query, count) if as_json else _show_table(monitor_url, count))
    if count is None:
        log.info("The server has stopped.")
    elif seen < count:
        raise TransportError(f"The server stopped after {seen} of {count} records.")


async def _records(monitor_url: str, query: dict[str, str]) -> AsyncGenerator[_Record, None]:
    async with await open_monitor_socket(monitor_url, "/stats", query) as connection:
        # The server has checked the interval by now.
        patience_s = _SILENCE_SECONDS + float(query.get("interval") or 0)
        hint = asyncio.get_running_loop().call_later(patience_s, log.warning, _SILENCE)
        try:
            async for payload in connection:
                hint.cancel()
                message = msgspec.msgpack.decode(payload, type=_Message)  # type: ignore[arg-type]
                if message.dropped:
                    log.warning("The server dropped %d records that weren't read in time.", message.dropped)
                for record in message.records:
                    yield record
        except ConnectionClosedError as error:
            raise TransportError(f"The connection to {monitor_url} was lost.") from error
        except (msgspec.DecodeError, TypeError) as error:
            raise TransportError(f"{monitor_url} sent something other than records.") from error
        finally:
            hint.cancel()


async def _print_lines(monitor_url: str, query: dict[str, str], count: int | None) -> int:
    seen = 0
    async with contextlib.aclosing(_records(monitor_url, query)) as records:
        async for record in records:
            click.echo(json.dumps(record))
            if (seen := seen + 1) == count:
                break
    return seen


async def _show_table(monitor_url: str, count: int | None) -> int:
    console = Console()
    seen = 0
    # The server merges, since only it knows how its simulation's keys do.
    async with contextlib.aclosing(_records(monitor_url, {"interval": "1"})) as summaries:
        with Live(console=console, auto_refresh=False) if console.is_terminal else contextlib.nullcontext() as live:
            async for summary in summaries:
                figures = Figures(summary["tickData"])
                if live:
                    live.update(_view(figures), refresh=True)
                else:
                    console.print(_view(figures), "")
                seen += figures[Key.TICKS] or figures[Key.FRAMES]
                if count and seen >= count:
                    break
    return seen


def _view(figures: Figures) -> RenderableType:
    """One second of the game."""
    others = sorted(key for key in figures if key not in ENGINE_KEYS and not key.startswith(TIME_PREFIX))
    others, rest = others[:_SHOWN_KEYS], others[_SHOWN_KEYS:]
    return Group(
        Columns([_table("Game", _game_rows(figures)), _table("A tick", _part_rows(figures))], padding=(0, 4)),
        Text("\nThe simulation's keys, over a second" if others else "", style="bold"),
        Columns([Text(f"{printable(key)} {figures[key]:,}") for key in others], padding=(0, 3), column_first=True),
        *([Text(f"and {len(rest):,} more, which --json shows", style="dim")] if rest else []),
    )


def _table(title: str, rows: Iterator[tuple[str, str]]) -> Table:
    table = Table(box=None, pad_edge=False)
    table.add_column(title)
    table.add_column(justify="right")
    for name, value in rows:
        table.add_row(Text(printable(name)), value)
    return table


def _game_rows(figures: Mapping[str, int]) -> Iterator[tuple[str, str]]:
    seconds = figures[Key.FRAME_INTERVAL] / 1e9 or 1
    rate = f"{figures[Key.TICKS] / seconds:,.0f} of {figures[Key.TARGET_TICK_RATE]:,}"
    yield "tick", f"{figures[Key.SIMULATION_TICK]:,}"
    yield "ticks a second", "paused" if figures[Key.PAUSED] else rate
    yield "time in frames", f"{figures[Key.FRAME_DURATION] / 1e9 / seconds:.1%}"
    yield "time dropped", f"{figures[Key.CATCH_UP_DROPPED] / 1e6:,.1f} ms"
    yield "collecting garbage", f"{figures[Key.GC_DURATION] / 1e6:,.1f} ms"
    yield "entities", f"{figures[Key.NUMBER_OF_NETWORKED_OBJECTS]:,}"
    yield "connections", f"{figures[Key.NUMBER_OF_CONNECTIONS]:,}"
    yield "commands", f"{figures[Key.NUMBER_OF_SERVER_RPCS]:,}"
    yield "sent", f"{figures[Key.NUMBER_BYTES_SENT] / 1000 / seconds:,.1f} kB/s"
    yield "received", f"{figures[Key.NUMBER_BYTES_RECEIVED] / 1000 / seconds:,.1f} kB/s"
    yield "round trip, worst", f"{figures[Key.LATENCY_MAX] / 1e6:,.1f} ms"
    yield "backlog, worst", f"{figures[Key.BACKLOG_TICKS]:,} ticks"


def _part_rows(figures: Mapping[str, int]) -> Iterator[tuple[str, str]]:
    if not (ticks := figures[Key.TICKS]):
        return
    whole_ns = figures[Key.TICK_DURATION]
    for name, time_ns in [("whole", whole_ns), *parts_of(figures).most_common()]:
        yield name, f"{time_ns / ticks / 1000:,.1f} µs {time_ns / (whole_ns or 1):5.0%}"
