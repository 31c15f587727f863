"""`--since` and `--until`, for the commands that read a stretch of a save's past."""

import time

import click

from tickwright_proto.errors import SettingsError
from tickwright_proto.when import When, clock_time, parse_when


def _when(text: str) -> When:
    try:
        return parse_when(text, time.time())
    except SettingsError as error:
        raise click.BadParameter(str(error)) from None


_WHEN = click.types.FuncParamType(_when)

since_option = click.option(
    "--since", type=_WHEN, metavar="WHEN", help="Start this long ago (20m, 12h, 2d), or at 03:00 or '2026-03-01 03:00'."
)
until_option = click.option("--until", type=_WHEN, metavar="WHEN", help="End there, instead of now.")


def require_order(since: When | None, until: When | None) -> None:
    if since and until and since.unix > until.unix:
        raise click.UsageError(
            f"--since is {clock_time(since.unix)}, which is after --until, {clock_time(until.unix)}."
        )
