"""`tickwright lag`."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import msgspec

from tickwright.cli.time_options import require_order, since_option, until_option
from tickwright.reruns.command import program, shell_line
from tickwright_proto.text import printable
from tickwright_proto.when import When, clock_time, describe_duration, iso_time, zone_name
from tickwright_server.flight.report import Episode, Gap, LagReport, Spike, find_in_history, lag_report, spikes_in
from tickwright_server.saves.connections import reading
from tickwright_server.saves.format import explained
from tickwright_server.saves.minutes import read_minutes

_SLOWEST_SHOWN = 3
_TIMES = ("start", "end", "time")


@click.command()
@click.argument("save", type=Path)
@since_option
@until_option
@click.option("--all", "show_all", is_flag=True, help="Also list short spikes that no player could have noticed.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, with every episode and minute.")
def command(save: Path, since: When | None, until: When | None, show_all: bool, as_json: bool) -> None:
    """Say when the game in SAVE lagged, and why, from the week of minutes that it keeps.

    The save is never changed, and may be one that a server is using.
    """
    end = When(min(until.unix, time.time()) if until else time.time(), None)
    require_order(since, end)
    path = save.resolve()
    with explained(path, "read"), reading(path) as connection:
        report = lag_report(read_minutes(connection), since.unix if since else None, end.unix)
        find_in_history(connection, spikes_in(report))
    if as_json:
        click.echo(json.dumps(_as_json(report)))
    else:
        click.echo("\n".join(map(printable, _lines(report, save, show_all))))


def _as_json(report: LagReport) -> dict[str, Any]:
    result: dict[str, Any] = msgspec.to_builtins(report)
    del result["step_seconds"]
    result["minutes"] = result.pop("steps")
    spikes = [episode["slowest_tick"] for episode in result["episodes"] if episode["slowest_tick"]]
    for item in (result, *result["episodes"], *result["gaps"], *result["slowest_ticks"], *result["minutes"], *spikes):
        item |= {key: iso_time(item[key]) for key in _TIMES if key in item}
    return result


def _lines(report: LagReport, save: Path, show_all: bool) -> Iterator[str]:
    if report.start == report.end:
        yield "Nothing is recorded up to then. A server of this version records each minute while it serves the save."
        return
    episodes = [episode for episode in report.episodes if show_all or not episode.minor]
    recorded = describe_duration(report.recorded_seconds)
    yield f"From {clock_time(report.start)} to {clock_time(report.end)}, {zone_name(report.end)}; {recorded} recorded."
    yield _summary(report, episodes)
    events: list[Episode | Gap] = [*episodes, *report.gaps]
    if events:
        yield ""
    for event in sorted(events, key=lambda event: event.start):
        unfelt = " No player felt it." if isinstance(event, Episode) and not event.felt else ""
        yield f"{clock_time(event.start)}  {describe_duration(event.end - event.start):>11}  {event.text}{unfelt}"
    if report.slowest_ticks:
        yield ""
        yield "The slowest ticks:"
        yield from map(_spike_line, report.slowest_ticks[:_SLOWEST_SHOWN])
    if spike := next((one for one in report.slowest_ticks[:_SLOWEST_SHOWN] if one.in_history), None):
        # Without --took, a quick rerun couldn't put the blame on the machine.
        options = ["--profile", str(spike.tick), "--took", f"{spike.duration_ms:.1f}"]
        replay = shell_line([*program(), "replay", str(save), *options])
        yield f"To see inside one, add the server's --simulation and --mod to: {replay}"


def _summary(report: LagReport, episodes: list[Episode]) -> str:
    hidden, felt = len(report.episodes) - len(episodes), sum(episode.felt for episode in episodes)
    more = f" --all adds {hidden:,} of short spikes that nobody could notice." if hidden else ""
    if episodes:
        return f"{len(episodes):,} episode{'s' * (len(episodes) > 1)} of lag, of which players felt {felt:,}.{more}"
    if not report.recorded_seconds:
        return "Nothing is known of that time."
    is_partial = any(gap.kind == "profiler_off" for gap in report.gaps)
    return f"No episode of lag in what was {'measured' if is_partial else 'recorded'}.{more}"


def _spike_line(spike: Spike) -> str:
    part = next(iter(spike.parts_ms), None)
    where = "garbage collection" if 2 * spike.gc_ms >= spike.duration_ms else part
    cause = f", mostly in {where}" if where else ""
    gone = "" if spike.in_history else " (no longer in the save's history)"
    return f"{clock_time(spike.time)}  {f'{spike.duration_ms:,.0f} ms':>11}  tick {spike.tick}{cause}{gone}"
