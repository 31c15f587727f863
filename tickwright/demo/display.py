"""What the demo shows: a panel for a terminal, and a plain line for anything else."""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from rich.color import Color
from rich.console import Console, Group, RenderableType
from rich.panel import Panel
from rich.segment import Segment, Segments
from rich.style import Style
from rich.table import Table
from rich.text import Text

from tickwright.demo.bots import Counts
from tickwright.demo.readings import Reading
from tickwright_proto.record import ProfilerConstants as Key
from tickwright_proto.text import printable
from tickwright_server.manager import NetworkManager
from tickwright_simulation.queries import picture_of

_SPARKS = "▁▂▃▄▅▆▇█"
_GRAPH_WIDTH = 24
_SHOWN_PARTS = 5
_SHOWN_CLIENTS = 5
_FIGURES_WIDTH = 56
_MARGINS_WIDTH = 9
"""Borders, gaps, and room for the terminal's echo of Ctrl-C, which would break the picture if it wrapped."""
_MAP_PIXELS = 36


def stats_line(manager: NetworkManager, reading: Reading | None) -> str:
    facts = [f"tick {manager.simulation.state.tick}"]
    if reading:
        facts += [
            "paused" if reading.totals[Key.PAUSED] else f"{reading.per_second(Key.TICKS):.0f} ticks/s",
            f"{reading.tick_ms:.3f} ms a tick (worst {reading.worst_tick_ms:.3f})",
            f"{reading.totals[Key.NUMBER_OF_NETWORKED_OBJECTS]} entities",
            f"{reading.per_second(Key.NUMBER_BYTES_SENT) / 1000:.1f} kB/s out",
        ]
    counters = manager.counters
    facts += [f"{len(manager.clients())} clients", f"{counters.commands_accepted} commands"]
    line, verdict = ", ".join([*facts, f"{counters.desyncs} desyncs"]), manager.spikes.verdict()
    return f"{line}. {printable(verdict.text)}" if any(trouble.felt for trouble in verdict.troubles) else line


def stats_panel(
    manager: NetworkManager,
    reading: Reading | None,
    tick_ms_history: Sequence[float],
    counts: Counts,
    console: Console,
    link: str | None = None,
) -> RenderableType:
    figures = _figures(reading, tick_ms_history) if reading else Text("Waiting for records.", "dim")
    columns: list[RenderableType] = [Group(figures, "", _clients(manager, counts), "", _verdict(manager))]
    map_pixels = min(_MAP_PIXELS, console.width - _FIGURES_WIDTH - _MARGINS_WIDTH)
    has_colours = console.color_system is not None and not console.no_color
    if has_colours and map_pixels >= _MAP_PIXELS // 3 and (picture := picture_of(manager.simulation)) is not None:
        columns.append(_map(picture, map_pixels))
    layout = Table.grid(padding=(0, 2))
    layout.add_column(width=_FIGURES_WIDTH)
    layout.add_column(width=map_pixels if len(columns) > 1 else 0)
    layout.add_row(*columns)
    desyncs = manager.counters.desyncs
    # In a terminal of 24 lines, the panel pushes the addresses out of sight at once.
    invitation = [Text.assemble(("Play in a browser    ", "bold"), (link, "cyan"))] if link else []
    return Panel(
        Group(*invitation, layout),
        title=Text(f"{printable(manager.simulation.rules.name)}, tick {manager.simulation.state.tick:,}", "bold"),
        subtitle=Text(f"{desyncs} desyncs", "red") if desyncs else Text("in lockstep; Ctrl-C ends it", "green"),
        border_style="dim",
        expand=False,
    )


def _verdict(manager: NetworkManager) -> Text:
    verdict = manager.spikes.verdict()
    is_felt = any(trouble.felt for trouble in verdict.troubles)
    return Text(printable(verdict.text), "red" if is_felt else "yellow" if verdict.troubles else "dim")


def _figures(reading: Reading, tick_ms_history: Sequence[float]) -> Table:
    totals = reading.totals
    rate = f"{reading.per_second(Key.TICKS):,.0f} of {totals[Key.TARGET_TICK_RATE]:,} ticks a second"
    sent, received = (reading.per_second(key) / 1000 for key in (Key.NUMBER_BYTES_SENT, Key.NUMBER_BYTES_RECEIVED))
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="dim", no_wrap=True, width=19)
    grid.add_column(no_wrap=True)
    grid.add_row("Speed", Text("paused", "yellow") if totals[Key.PAUSED] else rate)
    grid.add_row("Entities", f"{totals[Key.NUMBER_OF_NETWORKED_OBJECTS]:,}")
    grid.add_row("Network", f"{sent:.1f} kB/s out, {received:.1f} kB/s in")
    grid.add_row("Tick time", f"{reading.tick_ms:.3f} ms, worst {reading.worst_tick_ms:.3f} ms")
    grid.add_row("", Text(_sparkline(list(tick_ms_history)[-_GRAPH_WIDTH - 5 :]), "cyan"))
    for name, share in reading.shares()[:_SHOWN_PARTS]:
        bar = Text.assemble(f"{share:4.0%} ", ("━" * round(share * _GRAPH_WIDTH), "cyan"))
        grid.add_row(Text(f"  {printable(name)}"), bar)
    return grid


def _sparkline(values: Sequence[float]) -> str:
    top = max(values, default=0) or 1
    return "".join(_SPARKS[round(value / top * (len(_SPARKS) - 1))] for value in values)


def _clients(manager: NetworkManager, counts: Counts) -> RenderableType:
    clients = manager.clients()
    if not clients:
        return Text("Nobody has joined yet.", "dim")
    table = Table(box=None, padding=(0, 1), pad_edge=False, header_style="dim")
    table.add_column("Client", no_wrap=True, width=12)
    for title in ("Lag", "Round trip", "Hashes checked", "Orders"):
        table.add_column(title, justify="right")
    for client in clients[:_SHOWN_CLIENTS]:
        own = counts.get(client.name)
        known = (f"{own['verified_ticks']:,}", str(own["commands_accepted"])) if own else ()
        table.add_row(Text(printable(client.name)), str(client.lag_ticks), f"{client.rtt_ms:.1f} ms", *known)
    if len(clients) > _SHOWN_CLIENTS:
        table.add_row(Text(f"and {len(clients) - _SHOWN_CLIENTS} more", "dim"))
    return table


def _map(picture: NDArray[np.uint8], size: int) -> Segments:
    """Two pixels to a character: the upper one as the half block, the lower one behind it."""
    height, width, _ = picture.shape
    scale = max(height, width) / size
    rows = np.linspace(0, height - 1, max(round(height / scale / 2), 1) * 2).astype(int)
    columns = np.linspace(0, width - 1, max(round(width / scale), 1)).astype(int)
    pixels = picture[rows][:, columns].tolist()
    segments = []
    for upper, lower in zip(pixels[::2], pixels[1::2], strict=True):
        segments += [Segment("▀", _cell(*top, *bottom)) for top, bottom in zip(upper, lower, strict=True)]
        segments.append(Segment.line())
    return Segments(segments)


@functools.lru_cache(maxsize=4096)
def _cell(*channels: int) -> Style:
    return Style(color=Color.from_rgb(*channels[:3]), bgcolor=Color.from_rgb(*channels[3:]))
