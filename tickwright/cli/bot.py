"""`tickwright bot`: headless clients that play."""

import asyncio
import json
import secrets

import click

from tickwright.cli.options import RULES, SECONDS, TEXT, settings_options
from tickwright.cli.running import exit_unstarted, on_stop_signal, run
from tickwright.identities import passing_token
from tickwright.process.garbage import finish_start
from tickwright.settings.configuration import Configuration
from tickwright.settings.host import ProgramSettings
from tickwright_client.bot.runner import Bot, run_bots
from tickwright_client.client import Client
from tickwright_proto.text import printable
from tickwright_server.settings import GameSettings
from tickwright_simulation.warmup import warm_up
from tickwright_transport.address import websocket_url
from tickwright_transport.websocket.client import WebSocketClientTransport

MAX_BOTS = 1000
_REPORT = (
    "{name}: tick {tick}, hash {hash}, {verified_ticks} ticks verified, {commands_accepted} commands accepted, "
    "{commands_refused} refused, {desyncs} desyncs, {repairs} repairs, {reconnects} reconnects"
)


@click.command()
@click.argument("url")
@click.option("--count", type=click.IntRange(1, MAX_BOTS), default=1, metavar="N", help="How many.  [default: 1]")
@click.option("--seconds", type=SECONDS, metavar="S", help="Leave this long after the first join.")
@click.option(
    "--name", type=TEXT, metavar="NAME", help="With --count, numbered: NAME-1, NAME-2.  [default: bot-XXXXXX]"
)
@click.option("--spectate", is_flag=True, help="Watch and verify, but send no commands.")
@click.option(
    "--corrupt-after", type=SECONDS, metavar="S", help="Alter one field of each replica then, as a desync drill."
)
@click.option("--json", "as_json", is_flag=True, help="At exit, print one JSON object for each bot.")
@settings_options("password", *RULES)
def command(
    configuration: Configuration,
    url: str,
    count: int,
    seconds: float | None,
    name: str | None,
    spectate: bool,
    corrupt_after: float | None,
    as_json: bool,
) -> None:
    """Play on the server at URL until Ctrl-C. Each bot runs its own replica and checks the hash of every tick."""
    name = name or f"bot-{secrets.token_hex(3)}"
    ca_file, password = configuration.read(ProgramSettings).ca_file, configuration.read(GameSettings).password
    strategy, bots = configuration.simulation.game().bot(), []
    for number in range(1, count + 1):
        client = Client(
            configuration.simulation,
            WebSocketClientTransport(url, ca_file=ca_file or None),
            name=name if count == 1 else f"{name}-{number}",
            spectate=spectate,
            password=password,
            token=passing_token(websocket_url(url), is_bot=True),
        )
        bots.append(Bot(client, strategy, plays=not spectate, corrupt_after_seconds=corrupt_after))
    try:
        run(_play(bots, seconds))
    finally:
        for report in (bot.report() for bot in bots if bot.client.has_world):
            click.echo(json.dumps(report) if as_json else printable(_REPORT.format_map(report)))


async def _play(bots: list[Bot], seconds: float | None) -> None:
    first, stop = bots[0].client, asyncio.Event()
    with on_stop_signal(lambda: stop.set() if first.has_world else exit_unstarted()):
        # A wrong address shows now, rather than after a compile.
        await first.transport.connect()
        await first.transport.close()
        await warm_up(first.simulation)
        finish_start()
        await run_bots(bots, stop, seconds)
