"""`tickwright profile`: a capture from a live server."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator
from datetime import datetime
from pathlib import Path

import click
import msgspec
from websockets.asyncio.client import ClientConnection
from websockets.exceptions import ConnectionClosed

from tickwright.cli.monitor_socket import open_monitor_socket
from tickwright.cli.options import SECONDS, check_trace_file, settings_options
from tickwright.cli.running import run
from tickwright.credentials import admin_token_for
from tickwright.settings.configuration import Configuration
from tickwright_profiler.analyzer import messages
from tickwright_profiler.analyzer.capture import Capture, CaptureError, write_capture
from tickwright_profiler.analyzer.history import Category
from tickwright_profiler.analyzer.tables import print_capture
from tickwright_profiler.analyzer.tabs_file import Tab, read_tabs
from tickwright_profiler.analyzer.targets import Target
from tickwright_profiler.tracing.trace_file import Span, write_trace
from tickwright_proto.errors import TickwrightError, TransportError
from tickwright_proto.text import printable
from tickwright_server.monitor.trace import TracePart, TraceRequest

_PATIENCE_SECONDS = 30

log = logging.getLogger("tickwright.profile")


class _Answer(msgspec.Struct):
    type: str
    text: str = ""
    capture: Capture | None = None


@click.command()
@click.argument("monitor_url")
@click.option(
    "--target",
    "targets",
    multiple=True,
    metavar="[MODE=]NAME",
    help="Time module:function, module:Class.method, a class, a module or a mod, instead of the built-in entries. "
    "MODE is subclasses, nested, hooks, inside or callers. Repeatable.",
)
@click.option("--tabs", type=click.Path(path_type=Path), metavar="XML", help="Time the tabs of this Analyzer.xml.")
@click.option("--per", type=click.Choice(["tick", "frame"]), default="tick", help="The period of targets and tabs.")
@click.option(
    "--seconds",
    type=SECONDS,
    default=5,
    show_default=True,
    metavar="S",
    help="How long to capture.",
)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Where to save the capture.  [default: capture-DATE-TIME.json, unless --json]",
)
@click.option(
    "--trace",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Also write the timeline of those seconds, for Perfetto or speedscope.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the capture as one line of JSON, instead of a table.")
@settings_options()
def command(
    configuration: Configuration,
    monitor_url: str,
    targets: tuple[str, ...],
    tabs: Path | None,
    per: Category,
    seconds: float,
    out: Path | None,
    trace: Path | None,
    as_json: bool,
) -> None:
    """Profile the server at MONITOR_URL, such as localhost or http://HOST:9765. It needs the admin token."""
    if not 0 < seconds <= messages.MAX_CAPTURE_SECONDS:
        raise click.UsageError(f"--seconds must be more than 0 and at most {messages.MAX_CAPTURE_SECONDS}.")
    wanted = _tabs_for(targets) + (read_tabs(tabs) if tabs else [])
    if out and not out.parent.is_dir():
        raise CaptureError(f"The capture can't be written to {out}: there is no folder {out.parent}.")
    check_trace_file(trace, out)
    request = messages.Record(admin_token_for(monitor_url, configuration), seconds, wanted, per)
    capture, spans = run(_record_and_trace(monitor_url, request, is_traced=bool(trace)))
    if as_json:
        click.echo(msgspec.json.encode(capture))
    else:
        print_capture(capture, uncalled=bool(wanted))
        out = out or Path(f"capture-{datetime.now():%Y%m%d-%H%M%S}.json")
    for problem in capture.problems:
        log.warning("%s", problem)
    if not capture.ticks:
        log.warning("No tick ran during the capture; is the game paused?")
    if out:
        write_capture(capture, out)
        log.info("Saved the capture as %s.", out)
    if trace:
        write_trace(trace, capture.simulation, spans)
        log.info("Saved the trace as %s. Open it at ui.perfetto.dev or speedscope.app.", trace)


def _tabs_for(texts: tuple[str, ...]) -> list[Tab]:
    """Plain targets share a tab. Each of the other modes gets its own, so that its shares add up."""
    targets = list(map(Target.parse, texts))
    plain = [target for target in targets if target.mode == "functions"]
    others = [Tab(str(target), [target]) for target in targets if target not in plain]
    return [Tab("Targets", plain), *others] if plain else others


async def _record_and_trace(
    monitor_url: str, request: messages.Record, *, is_traced: bool
) -> tuple[Capture, list[Span]]:
    if not is_traced:
        return await _record(monitor_url, request), []
    try:
        async with asyncio.TaskGroup() as group:
            capture = group.create_task(_record(monitor_url, request))
            spans = group.create_task(_trace(monitor_url, TraceRequest(request.token, request.seconds)))
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return capture.result(), spans.result()


async def _trace(monitor_url: str, request: TraceRequest) -> list[Span]:
    spans: list[Span] = []
    part = TracePart()
    async with _asking(monitor_url, "/trace", request, "trace") as connection:
        while not part.is_last:
            part = msgspec.json.decode(await connection.recv(), type=TracePart)
            if part.refusal:
                raise TickwrightError(part.refusal)
            spans += part.spans
    if part.is_cut_short:
        log.warning("The trace ends early, at its limit on size, after %d events.", len(spans))
    return spans


async def _record(monitor_url: str, request: messages.Record) -> Capture:
    async with _asking(monitor_url, "/analyzer", request, "capture") as connection:
        while True:
            answer = msgspec.json.decode(await connection.recv(), type=_Answer)
            if answer.capture:
                return answer.capture
            if answer.type in ("refused", "starting", "problem"):
                raise TickwrightError(answer.text)


@contextlib.asynccontextmanager
async def _asking(
    monitor_url: str, route: str, request: messages.Record | TraceRequest, work: str
) -> AsyncIterator[ClientConnection]:
    """Send the request. The block reads the answers, and `work` names them in an error."""
    async with await open_monitor_socket(monitor_url, route) as connection:
        try:
            async with asyncio.timeout(request.seconds + _PATIENCE_SECONDS):
                await connection.send(msgspec.json.encode(request), text=True)
                yield connection
        except (ConnectionClosed, TimeoutError) as error:
            reason = error.rcvd.reason if isinstance(error, ConnectionClosed) and error.rcvd else ""
            lost = f"The connection to {monitor_url} was lost before the {work} ended."
            raise TransportError(f"{lost} {printable(reason)}".rstrip()) from error
        except msgspec.DecodeError as error:
            raise TransportError(f"{monitor_url} sent something other than a {work}: {error}.") from error
