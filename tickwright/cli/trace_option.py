"""`--trace`, as `profile` and `replay` both take it."""

from pathlib import Path

import click

from tickwright_proto.errors import TickwrightError


def check_trace_file(trace: Path | None, out: Path | None) -> None:
    """Call it before the work, so that a typing mistake doesn't waste that."""
    if trace is None:
        return
    if not trace.parent.is_dir():
        raise TickwrightError(f"The trace can't be written to {trace}: there is no folder {trace.parent}.")
    if out and out.resolve() == trace.resolve():
        raise click.UsageError("--out and --trace need a file each.")
