"""`tickwright serve`: the headless server."""

import click

from tickwright.cli.options import HOSTING, RULES, WORLD, settings_options
from tickwright.cli.running import exit_unstarted, on_stop_signal, run
from tickwright.hosting import hosting
from tickwright.settings.configuration import Configuration
from tickwright.settings.example import example_file
from tickwright_proto.text import printable
from tickwright_server.manager import NetworkManager
from tickwright_server.settings import host_defaults_of


@click.command()
@settings_options(*HOSTING, *WORLD, *RULES)
@click.option("--example-config", is_flag=True, help="Print a settings file that lists every setting, and exit.")
def command(configuration: Configuration, example_config: bool) -> None:
    """Run a game until Ctrl-C, SIGTERM or `admin stop`, each of which saves it.

    If the save exists the game goes on from there, even after a crash. The default save is tickwright.save.
    """
    if example_config:
        click.echo(example_file(configuration.groups(), host_defaults_of(configuration.rules)), nl=False)
    else:
        run(_serve(configuration))


async def _serve(configuration: Configuration) -> None:
    manager: NetworkManager | None = None
    with on_stop_signal(lambda: manager.request_stop() if manager else exit_unstarted()):
        async with hosting(configuration) as hosted:
            manager = hosted.manager
            lines = [
                f"Serving {manager.simulation.rules.name} from tick {manager.simulation.state.tick}.",
                f"Game     {hosted.url}",
                f"Monitor  {hosted.monitor_url}",
                f"Save     {hosted.save}",
                f"Admin    token {hosted.admin_token_source}",
                *hosted.invitation(),
            ]
            if not manager.settings.pause_when_empty:
                lines.append("With nobody connected, the game runs unattended unless pause_when_empty is set.")
            click.echo("\n".join(map(printable, lines)))
            await manager.wait_stopped()
