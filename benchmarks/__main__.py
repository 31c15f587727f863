"""Finds the benchmarks: each module here with a click command named `benchmark`, whose body calls `report`."""

import importlib
import pkgutil
from pathlib import Path

import click


class Benchmarks(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = pkgutil.iter_modules([str(Path(__file__).parent)])
        return sorted(module.name for module in modules if not module.ispkg and not module.name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"benchmarks.{cmd_name}").benchmark
        return command


if __name__ == "__main__":
    Benchmarks(help="Run a benchmark. Close other programs first.")(prog_name="./run benchmark")
