"""The `tickwright` command. Each subcommand is the `command` of the module of its name, imported when it is used."""

import difflib
import importlib
import io
import os
import sys
from typing import Any, NoReturn

import click

from tickwright.logs import configure_logs
from tickwright.process.signals import Terminated
from tickwright_proto.errors import ExitCalledError, TickwrightError, describe_error
from tickwright_proto.text import printable

COMMANDS = {
    "demo": "Run a server and bots on a temporary save, with live stats.",
    "serve": "Run the headless server, resuming its save if there is one.",
    "play": "Open the game window: join a server, or host a game.",
    "bot": "Join a server with headless clients that play.",
    "stats": "Follow a server's stream of records.",
    "admin": "Pause, save, kick, ban or stop on a running server.",
    "replay": "Re-simulate a save without changing it.",
    "lag": "Say when a saved game lagged, and why.",
    "history": "List who ordered what in a save, and when.",
    "backup": "Copy a save into one file, even while it is served.",
    "check": "Test that a simulation is deterministic.",
    "profile": "Capture a profile from a live server.",
    "compare": "Show two captures side by side.",
    "bench": "Time the simulation alone.",
    "runtime": "Fetch or export the runtime that browsers need.",
}

FAILED = 1
INTERRUPTED = 130
PIPE_CLOSED = 141
TERMINATED = 143


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            nearest = difflib.get_close_matches(cmd_name.lower(), COMMANDS, n=1)
            fix = f"did you mean {nearest[0]!r}?" if nearest else f"the commands are {', '.join(COMMANDS)}."
            raise click.UsageError(f"There is no command {cmd_name!r}; {fix}")
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        # Caught here, before click turns them into a blank line and a bare status of 1.
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
        except Terminated:
            _fail("Terminated.", TERMINATED)
        except (SystemExit, ExitCalledError) as error:
            # No command exits by itself, so this is users' code, whose status may well be 0.
            _fail(f"Error: The rules raised {describe_error(error)}.", FAILED)
        except KeyboardInterrupt:
            _fail("Interrupted.", INTERRUPTED)
        except BrokenPipeError:
            # The reader has all it wanted, as with `| head`. Python would complain when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(PIPE_CLOSED)
        return result

    def main(self, *arguments: Any, **options: Any) -> NoReturn:
        try:
            sys.exit(super().main(*arguments, **{**options, "standalone_mode": False}))
        except click.ClickException as error:
            _fail(f"Error: {' '.join(error.format_message().split())}", error.exit_code)
        except click.Abort:
            _fail("Interrupted.", INTERRUPTED)
        except TickwrightError as error:
            _fail(f"Error: {error}", FAILED)
        except OSError as error:
            _fail(f"Error: {error.strerror or error}{f' ({error.filename})' if error.filename else ''}.", FAILED)


def _fail(sentence: str, status: int) -> NoReturn:
    click.echo(printable(sentence), err=True)
    sys.exit(status)


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
@click.version_option(package_name="tickwright", message="tickwright %(version)s")
@click.pass_context
def main(context: click.Context) -> None:
    """A deterministic lockstep server that accounts for every tick. To see it work, run `tickwright demo`."""
    configure_logs()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A player's name needn't fit the encoding of a pipe or an old console.
        sys.stdout.reconfigure(errors="backslashreplace")
    if context.invoked_subcommand is None:
        click.echo(context.get_help())
