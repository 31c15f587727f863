"""How every benchmark ends."""

import json
import statistics
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import click
from rich.console import Console
from rich.table import Table

json_option = click.option("--json", "as_json", is_flag=True, help="End with one JSON object on one line.")


def medians(runs: Sequence[Mapping[str, float]]) -> dict[str, float]:
    return {figure: statistics.median(run[figure] for run in runs) for figure in runs[0]}


def report(figures: Mapping[str, Any], as_json: bool) -> None:
    """Print figures, which may be nested mappings, as a table or as one line of JSON."""
    if as_json:
        click.echo(json.dumps(figures))
        return
    table = Table("figure", "value")
    for name, value in _flatten(figures):
        table.add_row(name, f"{value:,.3f}" if isinstance(value, float) else str(value))
    Console(markup=False).print(table)


def _flatten(figures: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in figures.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value
