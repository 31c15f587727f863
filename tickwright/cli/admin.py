"""`tickwright admin`: one action on a running server."""

import asyncio
import contextlib
import json
import time
from collections.abc import Mapping
from typing import Any, cast, get_args

import click
from rich.cells import cell_len, set_cell_size

from tickwright.cli.options import TEXT, settings_options
from tickwright.cli.running import run
from tickwright.credentials import admin_token_for
from tickwright.settings.configuration import Configuration
from tickwright.settings.host import ProgramSettings
from tickwright_proto.codec import decode_from_server, encode
from tickwright_proto.errors import SettingsError, TickwrightError, TransportError
from tickwright_proto.goodbyes import GoodbyeCode
from tickwright_proto.messages import MAX_TEXT_LENGTH, PROTOCOL_VERSION, Action, Control, Goodbye, Hello, Reply
from tickwright_proto.text import printable
from tickwright_proto.when import iso_time, parse_when
from tickwright_proto.words import per_second
from tickwright_transport.websocket.client import WebSocketClientTransport

REPLY_TIMEOUT_SECONDS = 60
_ARGUMENTS = {
    "speed": "a speed from 0 to 4",
    "kick": "a name",
    "ban": "a name",
    "unban": "a name",
    "say": "a text",
    "rewind": "a tick, a time such as 20m, `before ID` with an id from `tickwright history`, or `undo`",
}
_PROGRESS_SECONDS = 2


@click.command()
@click.argument("url")
@click.argument("action", type=click.Choice(get_args(Action), case_sensitive=False), metavar="ACTION")
@click.argument("words", nargs=-1, type=TEXT, metavar="[ARGUMENT]")
@click.option("--json", "as_json", is_flag=True, help="Print the answer as one JSON object.")
@settings_options()
def command(configuration: Configuration, url: str, action: str, words: tuple[str, ...], as_json: bool) -> None:
    """Do one of these on the server at URL, its game port.

    \b
      status            the tick, the speed and who is connected
      pause, resume     hold the game, or go on at the earlier speed
      speed N           0 (paused) to 4
      save              write a snapshot now
      rewind WHEN       go back to a tick, by a time (20m, 03:15), or to
                        `before ID`, a command in `tickwright history`
      rewind undo       take that back; `rewind cancel` ends a long one
      kick NAME         end a connection
      ban NAME          kick, and refuse from now on; `unban NAME` lifts it
      say TEXT          write in the chat
      reload            read the settings file and the certificate again
      stop              save and exit

    On the server's own machine the admin token is found by itself. Elsewhere, set TICKWRIGHT_ADMIN_TOKEN.
    """
    argument = " ".join(words)
    if action in _ARGUMENTS and not argument.strip():
        raise click.UsageError(f"{action} needs {_ARGUMENTS[action]}.")
    if action not in _ARGUMENTS and words:
        raise click.UsageError(f"{action} takes no argument.")
    if len(argument) > MAX_TEXT_LENGTH:
        raise click.UsageError(f"{action} takes at most {MAX_TEXT_LENGTH} characters, not {len(argument)}.")
    if action == "rewind":
        argument = _in_any_zone(argument)
    reply = run(_ask(url, Control(1, cast(Action, action), argument), configuration))
    if not reply.ok:
        raise TickwrightError(reply.text)
    if as_json:
        click.echo(json.dumps(reply.status or {"text": reply.text}))
        return
    for line in _status_lines(reply.status) if reply.status and action == "status" else reply.text.split("\n"):
        click.echo(printable(line))


def _in_any_zone(when: str) -> str:
    """A time of day is meant by this machine's clock, whose zone may not be the server's."""
    with contextlib.suppress(SettingsError):
        unix, seconds_ago = parse_when(when, time.time())
        if seconds_ago is None:
            return iso_time(unix)
    return when


async def _keep_asking_for_status(transport: WebSocketClientTransport) -> None:
    """During a long rewind, this shows its progress and keeps the server from taking the connection for dead."""
    while True:
        await asyncio.sleep(_PROGRESS_SECONDS)
        transport.send(encode(Control(0, "status")))


async def _ask(url: str, control: Control, configuration: Configuration) -> Reply:
    transport = WebSocketClientTransport(url, ca_file=configuration.read(ProgramSettings).ca_file or None)
    await transport.connect()
    is_stopping = False
    polling = asyncio.create_task(_keep_asking_for_status(transport)) if control.action == "rewind" else None
    try:
        transport.send(encode(Hello(PROTOCOL_VERSION, "admin", admin_token=admin_token_for(url, configuration))))
        transport.send(encode(control))
        async with asyncio.timeout(REPLY_TIMEOUT_SECONDS) as patience:
            while True:
                match decode_from_server(await transport.receive()):
                    case Reply(request=0, status=status):
                        patience.reschedule(asyncio.get_running_loop().time() + REPLY_TIMEOUT_SECONDS)
                        if status:
                            click.echo(printable(f"Waiting: {'; '.join(status['pause_reasons'])}."), err=True)
                    case Reply(ok=True) if control.action == "stop":
                        is_stopping = True
                    case Reply() as reply:
                        return reply
                    case Goodbye(reason=reason) if is_stopping and GoodbyeCode.of(reason) is GoodbyeCode.STOPPED:
                        return Reply(control.request, True, "Saved and stopped.")
                    case Goodbye(reason=reason):
                        raise _refusal(reason, control.action)
    except TimeoutError:
        raise TransportError(f"{transport.url} didn't answer within {REPLY_TIMEOUT_SECONDS} seconds.") from None
    finally:
        if polling:
            polling.cancel()
        await transport.close()


def _refusal(reason: str, action: str) -> TickwrightError:
    match GoodbyeCode.of(reason):
        case GoodbyeCode.UNKNOWN_CHOICE:
            return TickwrightError(f"This server is too old for {action}; upgrade it.")
        case GoodbyeCode.WRONG_ADMIN_TOKEN if action == "reload":
            return TransportError(f"{reason} To change it, give the old one as TICKWRIGHT_ADMIN_TOKEN.")
    return TransportError(reason)


def _status_lines(status: Mapping[str, Any]) -> list[str]:
    pace = f"paused ({'; '.join(status['pause_reasons'])})" if status["paused"] else f"speed {status['speed']}"
    facts = {
        "Tick": f"{status['tick']}, {pace}",
        "Hash": status["hash"],
        "Commands": status["commands"],
        "Desyncs": status["desyncs"],
        "Lag": status.get("verdict"),
        "Slowing for": status["slowing_for"],
        "Banned": ", ".join(status["bans"]) or None,
        "Clients": len(status["clients"]) + status.get("omitted_clients", 0),
        "Not listed": status.get("omitted_clients"),
    }
    width = max((cell_len(client["name"]) for client in status["clients"]), default=0)
    lines = [f"{label:<12}{value}" for label, value in facts.items() if value is not None]
    for client in status["clients"]:
        lines.append(f"  {set_cell_size(client['name'], width)}  {client['role']:<9}  {_client_figures(client)}")
        if client.get("cause"):
            lines.append(f"  {'':<{width}}  {client['cause']}")
    return lines


def _client_figures(client: Mapping[str, Any]) -> str:
    """An older server has only the lag and the transport's round trip."""
    round_trip_ms = client["rtt_ms"] if client.get("link_ms") is None else client["link_ms"]
    figures = [f"{client['lag_ticks']:>4} ticks behind", f"{round_trip_ms:>6.1f} ms round trip"]
    if client.get("tick_ms") is not None:
        figures.append(f"{client['tick_ms']:>6.2f} ms a tick")
    if client.get("draw_ms") is not None:
        figures.append(f"{client['draw_ms']:>5.1f} ms to draw, {per_second(client['frames_per_second'], 'frame')}")
    return "  ".join(figures)
