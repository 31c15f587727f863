"""`tickwright history`."""

import json
import sqlite3
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import click

from tickwright.cli.time_options import require_order, since_option, until_option
from tickwright_proto.commands import SERVER
from tickwright_proto.text import printable
from tickwright_proto.when import When, clock_time, iso_time, zone_name
from tickwright_server.saves.command_log import CommandLog, LoggedCommand, logged_commands
from tickwright_server.saves.connections import reading
from tickwright_server.saves.format import explained
from tickwright_server.saves.wall_times import entries, point_ago

_NAMES_SUGGESTED = 10


@click.command()
@click.argument("save", type=Path)
@click.option("--player", metavar="NAME", help="Only the commands of whoever had this name then, or has it now.")
@click.option("--match", default="", metavar="TEXT", help="Only commands whose words or fields contain this.")
@since_option
@until_option
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each command.")
def command(save: Path, player: str | None, match: str, since: When | None, until: When | None, as_json: bool) -> None:
    """List who ordered what in SAVE, and when: each accepted command, oldest first.

    The save is never changed, and may be one that a server is using.
    """
    require_order(since, until)
    path, shown = save.resolve(), 0
    with explained(path, "read"), reading(path) as connection:
        for logged in _between(connection, since, until):
            if (player is None or logged.is_by(player)) and (not match or logged.mentions(match)):
                sys.stdout.write((_as_json(logged) if as_json else printable(_as_text(logged))) + "\n")
                shown += 1
        notes = [*_notes(connection, player, shown, is_timed=bool(since or until))]
    sys.stdout.flush()
    if shown and not as_json:
        zone = zone_name(time.time())
        notes.append(f"Times are in {zone}. After the time comes the id, for `tickwright admin URL rewind before ID`.")
    for note in notes:
        click.echo(printable(note), err=True)


def _between(connection: sqlite3.Connection, since: When | None, until: When | None) -> Iterator[LoggedCommand]:
    # A duration becomes a place in the journal, which holds even if the server's clock was set back since.
    now = time.time()
    start, end = (
        point_ago(connection, when.seconds_ago, now) if when and when.seconds_ago is not None else None
        for when in (since, until)
    )
    for logged in logged_commands(connection, after=start.entry if start else 0, before=end.entry + 1 if end else None):
        if logged.unix is None:
            if not since and not until:
                yield logged
        elif (start or not since or logged.unix >= since.unix) and (end or not until or logged.unix <= until.unix):
            yield logged


def _notes(connection: sqlite3.Connection, player: str | None, shown: int, *, is_timed: bool) -> Iterator[str]:
    _, oldest = next(entries(connection), (0, None))
    if not shown:
        yield "No command matches." if oldest else "The save has no commands yet."
    if not shown and player is not None and (names := list(dict.fromkeys(CommandLog(connection).names.values()))):
        yield f"The save's newest players are {', '.join(names[-_NAMES_SUGGESTED:])}."
    if is_timed and oldest and oldest.unix_ms is None:
        yield "The oldest commands were saved without their times, and show only without --since and --until."


def _as_json(logged: LoggedCommand) -> str:
    row = {
        "tick": logged.tick,
        "time": None if logged.unix is None else iso_time(logged.unix),
        "player": logged.player,
        "name": logged.name,
        "command": logged.command,
        "description": logged.description or None,
        "id": logged.id,
        "name_now": logged.name_now,
        "banned": logged.banned,
    }
    return json.dumps(row)


def _as_text(logged: LoggedCommand) -> str:
    when = "time unknown" if logged.unix is None else clock_time(logged.unix)
    # A name is quoted, so that nobody can pass for the server or for a note about someone.
    who = f'"{logged.name}"' if logged.name else "the server" if logged.player == SERVER else f"player {logged.player}"
    notes = [f'now "{logged.name_now}"'] * (logged.name_now not in (None, logged.name)) + ["banned"] * logged.banned
    who += f" ({', '.join(notes)})" if notes else ""
    what = f"{logged.description}  [{logged.fields}]" if logged.description else f"[{logged.fields}]"
    return f"{when:19}  {logged.id:>8}  tick {logged.tick:<8}  {who} {what}"
