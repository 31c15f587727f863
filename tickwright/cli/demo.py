"""`tickwright demo`: a server, bots and live stats from one command."""

import asyncio
import contextlib
import logging
import tempfile
from pathlib import Path

import click
from rich.console import Console
from rich.live import Live
from rich.text import Text

from tickwright.cli.options import HOSTING, RULES, SECONDS, WORLD, settings_options
from tickwright.cli.running import exit_unstarted, on_stop_signal, run
from tickwright.demo.bots import BotPlan, BotProcess, Counts
from tickwright.demo.display import stats_line, stats_panel
from tickwright.demo.readings import Readings
from tickwright.hosting import HostedGame, hosting
from tickwright.logs import logs_are_json
from tickwright.process.supervisor import supervisor
from tickwright.settings.configuration import Configuration
from tickwright.settings.host import ProgramSettings
from tickwright_proto.clock import monotonic
from tickwright_proto.text import printable
from tickwright_server.manager import NetworkManager
from tickwright_transport.websocket.settings import WebSocketSettings

MAX_BOTS = 64
_POLL_SECONDS = 0.05
_REFRESH_SECONDS = 1.0


@click.command()
@click.option("--bots", type=click.IntRange(0, MAX_BOTS), default=3, metavar="N", help="How many.  [default: 3]")
@click.option("--seconds", type=SECONDS, metavar="S", help="End this long after the first join.")
@settings_options(*HOSTING, *WORLD, *RULES)
def command(configuration: Configuration, bots: int, seconds: float | None) -> None:
    """Run a server and bots that play on it, with live stats, until Ctrl-C.

    The save is temporary unless you name one. If a default port is taken, a free one is used.
    """
    if not configuration.is_given("log_level"):
        for chatty in ("tickwright.lobby", "tickwright.stats"):  # The display shows all that they would say.
            logging.getLogger(chatty).setLevel(logging.WARNING)
    if bots:
        configuration.simulation.game().bot()  # A bot that can't be loaded shows now, rather than after a compile.
    run(_demo(configuration, bots, seconds))


async def _demo(configuration: Configuration, bot_count: int, seconds: float | None) -> None:
    console, stop = Console(highlight=False), asyncio.Event()
    folder = tempfile.TemporaryDirectory(prefix="tickwright-demo-", ignore_cleanup_errors=True)
    # A file or a variable may name the host's real save, which is no place for the demo's bots.
    save = None if configuration.is_flagged("save") else Path(folder.name, "demo.save")
    supervisor.cleanups.append(folder.cleanup)
    hosted = None

    def on_signal() -> None:
        if hosted is None:
            exit_unstarted()
        stop.set()

    with folder, on_stop_signal(on_signal):
        async with hosting(configuration, save=save, any_ports=True) as hosted:
            _print_addresses(console, hosted)
            async with BotProcess(_plan(bot_count, hosted, configuration)) as bots:
                await _watch(console, hosted, bots, stop, seconds)
        console.print(_closing_words(hosted.manager, bots.counts, is_kept=save is None), soft_wrap=True)


def _plan(count: int, hosted: HostedGame, configuration: Configuration) -> BotPlan:
    own_certificate = configuration.read(WebSocketSettings).tls_certificate_file
    ca_file = configuration.read(ProgramSettings).ca_file or own_certificate or None
    return BotPlan(count, hosted.simulation, hosted.url, hosted.password, ca_file, logs_are_json())


def _print_addresses(console: Console, hosted: HostedGame) -> None:
    monitor = hosted.monitor_url
    rows = {
        "Game": hosted.url,
        "Analyzer": f"{monitor}/",
        "Overlay": f"{monitor}/overlay",
        "Metrics": f"{monitor}/metrics",
    }
    for label, address in rows.items():
        console.print(Text.assemble((f"{label:<10}", "bold"), (address, "cyan")), soft_wrap=True)
    hints = [
        *hosted.invitation(),
        f"To hurry it: tickwright admin {hosted.url} speed 4",
        f"The analyzer asks for the admin token, {hosted.admin_token_source}.",
    ]
    for line in hints:
        console.print(Text(printable(line)), soft_wrap=True)


async def _watch(
    console: Console, hosted: HostedGame, bots: BotProcess, stop: asyncio.Event, seconds: float | None
) -> None:
    """Show stats until a signal, an admin's stop, or `seconds` after the first join."""
    manager, readings = hosted.manager, Readings()
    manager.performance_data_event += readings.add
    stopped = asyncio.create_task(manager.wait_stopped())
    joined, shown_at = False, monotonic()
    with Live(console=console, auto_refresh=False) if console.is_interactive else contextlib.nullcontext() as live:
        while not stop.is_set() and not stopped.done():
            await asyncio.wait([stopped], timeout=_POLL_SECONDS)
            bots.read_reports()
            now = monotonic()
            if not joined and (bots.counts or not bots.plan.count):
                joined = True
                if seconds is not None:
                    asyncio.get_running_loop().call_later(seconds, stop.set)
            if now - shown_at >= _REFRESH_SECONDS and manager.running:
                shown_at, reading = now, readings.take()
                if live:
                    panel = stats_panel(manager, reading, readings.tick_ms_history, bots.counts, console, hosted.link)
                    live.update(panel, refresh=True)
                else:
                    click.echo(stats_line(manager, reading))
    if not stopped.cancel():
        stopped.result()


def _closing_words(manager: NetworkManager, counts: Counts, is_kept: bool) -> Text:
    counters = manager.counters
    lines = [f"Ran {counters.ticks:,} ticks and {counters.commands_accepted:,} commands."]
    if counts:
        verified = sum(own["verified_ticks"] for own in counts.values())
        lines.append(f"The bots checked {verified:,} hashes against the server's; desyncs: {counters.desyncs}.")
    if is_kept:
        lines.append(f"The game is saved in {printable(str(manager.save_path))}.")
    else:
        lines.append("For a game that is kept, run `serve` in place of `demo`.")
    return Text("\n".join(lines))
