"""`tickwright check`."""

import json

import click
import msgspec

from tickwright.check import check
from tickwright.check.comparison import DEFAULT_TICKS
from tickwright.cli.options import RULES, WORLD, from_save_option, players_option, settings_options
from tickwright.cli.progress import tick_progress
from tickwright.playtest.acceptance import describe_never_accepted
from tickwright.settings.configuration import Configuration
from tickwright.settings.host import ProgramSettings
from tickwright_proto.errors import SimulationError
from tickwright_proto.text import printable
from tickwright_simulation.warmup import warm_up_blocking


@click.command()
@click.option("--ticks", type=click.IntRange(1), default=DEFAULT_TICKS, show_default=True, help="How long to run.")
@click.option(
    "--command-seed",
    type=click.IntRange(0, 2**30),
    default=0,
    metavar="N",
    help="Try other commands, load points and hash seeds.",
)
@players_option
@from_save_option
@click.option("--browser", is_flag=True, help="Also play the game in the runtime that browsers use.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
@settings_options(*RULES, *WORLD)
def command(
    configuration: Configuration,
    ticks: int,
    command_seed: int,
    players: int | None,
    from_save: str | None,
    browser: bool,
    as_json: bool,
) -> None:
    """Test that a simulation is deterministic, or name the tick and field where it isn't.

    One game runs under random commands in six processes, which must agree after every tick although they differ in
    hash seed and clock, in settings, CPU features and environment, in being saved and loaded, in sharing their
    process, and in the questions they are asked.
    """
    factory = configuration.simulation
    warm_up_blocking(factory())
    folder = configuration.read(ProgramSettings).runtime_folder
    with tick_progress("Checking", 0, ticks) as progress:
        result = check(
            factory,
            ticks,
            command_seed=command_seed,
            players=players,
            from_save=from_save,
            progress=progress,
            browser=browser,
            runtime_folder=folder,
        )
    if as_json:
        figures = msgspec.to_builtins(result)
        if result.fault:
            figures["fault"]["differences"] = list(map(msgspec.structs.asdict, result.fault.differences))
        click.echo(json.dumps(figures))
    elif result.fault:
        for difference in result.fault.differences:
            click.echo(printable(f"tick {result.fault.tick}, {difference}"))
    else:
        verdict = "No fault" if result.tables_changed else "Nothing was tested"
        click.echo(
            f"{verdict} in {result.ticks} ticks, with {result.commands_accepted} commands accepted, "
            f"{result.commands_refused} refused and {result.loads} loads. Hash {result.hash}."
        )
        for warning in (*result.warnings, *describe_never_accepted(result.never_accepted)):
            click.echo(printable(warning))
        click.echo("The browser's runtime agrees." if browser else "No browser's runtime was tried; --browser adds it.")
    if result.fault:
        raise SimulationError(f"The check failed. {result.fault}")
