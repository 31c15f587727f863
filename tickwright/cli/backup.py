"""`tickwright backup`."""

import dataclasses
import json
import logging
import shutil
import sys
import tempfile
from pathlib import Path

import click

from tickwright.process.signals import unwind_on_sigterm
from tickwright_proto.text import printable
from tickwright_server.saves.backup import Backup, back_up

log = logging.getLogger("tickwright.saves")


@click.command()
@click.argument("save", type=Path)
@click.argument("file")
@click.option("--force", is_flag=True, help="Replace FILE if it exists, once the new copy is whole.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
def command(save: Path, file: str, force: bool, as_json: bool) -> None:
    """Copy SAVE, with all its history, into the one file FILE, and check the copy. With `-`, write it to the output.

    The save is never changed, and may be one that a server is using.
    """
    is_piped = file == "-"
    unwind_on_sigterm()
    backup = _back_up_to_output(save) if is_piped else back_up(save, Path(file), overwrite=force)
    for problem in backup.problems:
        log.warning("%s: %s The backup has the same damage.", save, problem)
    held = f"ticks {backup.first_tick} to {backup.last_tick}, {backup.size_bytes / 1e6:.1f} MB"
    sentence = printable(f"Backed up {save}{'' if is_piped else f' to {file}'}: {held}.")
    click.echo(json.dumps(dataclasses.asdict(backup)) if as_json else sentence, err=is_piped)


def _back_up_to_output(save: Path) -> Backup:
    if sys.stdout.isatty():
        raise click.UsageError("A backup can't go to a terminal. Redirect the output, and give `docker exec` no -t.")
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "backup"
        backup = back_up(save, copy)
        with copy.open("rb") as source:
            shutil.copyfileobj(source, sys.stdout.buffer)
    sys.stdout.flush()
    return backup
