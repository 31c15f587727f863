"""`tickwright replay`."""

import json
import logging
import math
import re
from pathlib import Path
from typing import Any

import click
import msgspec

from tickwright.cli.options import RULES, check_trace_file, settings_options
from tickwright.cli.progress import tick_progress
from tickwright.replay import Replay
from tickwright.reruns.slow_tick import LEAD_TICKS, SlowTick, explain, require_within
from tickwright.settings.configuration import Configuration
from tickwright_profiler.analyzer.capture import Capture, capture_ticks, write_capture
from tickwright_profiler.analyzer.tables import print_capture
from tickwright_profiler.tracing.call_tree import Played, tree_lines
from tickwright_profiler.tracing.trace_file import write_trace
from tickwright_proto.errors import SaveError
from tickwright_server.monitor.rerun_jobs import Explained
from tickwright_server.saves.connections import SQLITE_SUFFIXES, beside
from tickwright_server.saves.rewinding import save_cut
from tickwright_simulation.progress import progress_bar
from tickwright_simulation.warmup import warm_up_blocking

log = logging.getLogger("tickwright.replay")

_PROGRESS_INTERVAL_S = 0.2


def _tick(text: str) -> int:
    """Also as the pages show it, with commas."""
    if re.fullmatch(r"\s*\d{1,3}(,\d{3})+\s*", text):
        text = text.replace(",", "")
    try:
        return int(text)
    except ValueError:
        raise ValueError(f"{text!r} is not a tick, such as 1501 or 1,501.") from None


@click.command()
@click.argument("save")
@click.option("--to", type=_tick, metavar="TICK", help="Stop at this tick instead of the last.")
@click.option("--save-as", type=Path, metavar="FILE", help="Write a new save that goes on from that tick.")
@click.option("--verify", is_flag=True, help="Run all history up to there, comparing every hash and snapshot.")
@click.option("--profile", type=_tick, metavar="TICK", help="Show where the time goes in the step to this tick.")
@click.option("--took", type=float, metavar="MS", help="With --profile: what that tick took in the game, to compare.")
@click.option("--trace", type=Path, metavar="FILE", help="With --profile, write its calls for Perfetto or speedscope.")
@click.option("--out", type=Path, metavar="FILE", help="With --profile, also write the capture, for `compare`.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
@settings_options(*RULES)
def command(
    configuration: Configuration,
    save: str,
    to: int | None,
    save_as: Path | None,
    verify: bool,
    profile: int | None,
    took: float | None,
    trace: Path | None,
    out: Path | None,
    as_json: bool,
) -> None:
    """Re-simulate SAVE from its nearest snapshot, and print the tick, the hash and the count of commands.

    The save is never changed, and may be one that a server is using.
    """
    for flag, value in (("--out", out), ("--trace", trace), ("--took", took)):
        if value is not None and profile is None:
            raise click.UsageError(f"{flag} needs --profile.")
        if isinstance(value, Path) and _is_part_of(Path(save), value):
            raise click.UsageError(f"{flag} would overwrite the save.")
    if took is not None and not 0 <= took < math.inf:
        raise click.UsageError("--took must be a number of milliseconds, 0 or more.")
    if save_as and profile is not None:
        raise click.UsageError("--save-as can't go with --profile.")
    check_trace_file(trace, out)
    simulation = configuration.simulation()
    warm_up_blocking(simulation)
    start = profile - 1 - LEAD_TICKS if profile is not None else 2**62 if to is None else to
    with Replay(save, simulation, start) as replay:
        if to is not None:
            require_within(replay, to, replay.first_tick)
        target = next(tick for tick in (to, profile, replay.last_tick) if tick is not None)
        capture = explained = None
        # Without --verify it is written first, so that a name that is taken shows at once.
        if save_as and not verify:
            _save_as(configuration, save, save_as, target)
        if profile is not None:
            capture, slow_tick = _profile(replay, profile, None if took is None else Played(took))
            explained = slow_tick.explained
            if out:
                write_capture(capture, out)
            if trace:
                write_trace(trace, f"{simulation.rules.name}, tick {profile} run again", slow_tick.spans())
        replay.seek(target)
        details: dict[str, Any] = {}
        if verify:
            with tick_progress("Verifying", replay.first_tick, target) as progress:
                verification = replay.verify(progress)
            findings = verification.findings
            details = {key: getattr(verification, key) for key in ("verified_ticks", "unverifiable_ticks")}
        else:
            _reach(replay, target)
            findings = list(replay.findings)
        for finding in findings:
            log.warning("%s", finding.text)
        if not replay.faithful and all(finding.kind == "refusal" for finding in findings):
            log.warning("Other rules or mods ran this part of the game, and these don't reproduce it.")
        for name, tick in replay.removed_mods().items():
            if verify or replay.tick < tick:
                log.warning("The mod %r was removed at tick %d. What came before replays with its --mod.", name, tick)
        _print(replay, details, [finding.text for finding in findings], capture, explained, as_json)
        # Without --verify, a damaged snapshot that an earlier one made up for is no failure.
        faults = [finding for finding in findings if finding.kind != "refusal"]
        if faults and (verify or not replay.faithful):
            raise SaveError(f"The save doesn't replay as recorded. {faults[0].text}")
        if save_as and verify:
            _save_as(configuration, save, save_as, target)


def _save_as(configuration: Configuration, save: str, new_save: Path, tick: int) -> None:
    simulation = configuration.simulation()
    warm_up_blocking(simulation)
    save_cut(save, new_save, simulation, tick, new_world=True)
    log.info("Saved as %s. Served with --save, it goes on from tick %d, paused.", new_save, tick)


def _is_part_of(save: Path, file: Path) -> bool:
    return file.resolve() in (beside(save.resolve(), suffix) for suffix in ("", *SQLITE_SUFFIXES))


def _reach(replay: Replay, tick: int) -> None:
    replay.seek(tick)
    if replay.advance(_PROGRESS_INTERVAL_S):
        return
    with tick_progress("Replaying", replay.tick, tick) as progress:
        while not replay.advance(_PROGRESS_INTERVAL_S):
            progress(replay.tick)


def _profile(replay: Replay, tick: int, played: Played | None) -> tuple[Capture, SlowTick]:
    require_within(replay, tick, replay.first_tick + 1)
    _reach(replay, tick - 1 - LEAD_TICKS)
    before = replay.bookmark()
    with progress_bar("Profiling") as show:
        slow_tick = explain(replay, tick, played, lambda text, share: show(round(100 * (share or 0)), 100))
    replay.return_to(before)
    _reach(replay, tick - 1)
    stepper = replay.stepper
    stepper.recording = True
    stepper.take_figures()
    with capture_ticks(stepper) as finish:
        replay.step()
        stepper.take_figures()
        capture = finish()
    stepper.recording = False
    return capture, slow_tick


def _print(
    replay: Replay,
    details: dict[str, Any],
    problems: list[str],
    capture: Capture | None,
    explained: Explained | None,
    as_json: bool,
) -> None:
    tick, whole_hash, commands = replay.tick, replay.simulation.hash(), replay.commands
    if as_json:
        result = {"tick": tick, "hash": whole_hash, "commands": commands, "faithful": replay.faithful, **details}
        result |= {"first_tick": replay.first_tick, "last_tick": replay.last_tick, "problems": problems}
        if capture and explained:
            result |= msgspec.to_builtins({"rows": capture.rows, "rerun": msgspec.structs.asdict(explained)})
        click.echo(json.dumps(result))
        return
    if capture:
        print_capture(capture)
    if explained:
        click.echo(
            "\n".join(["", *tree_lines(explained.tree), "", explained.verdict, *explained.notes, explained.where])
        )
    click.echo(f"Tick {tick}, hash {whole_hash}, after {commands} commands.")
    if not replay.faithful:
        click.echo("This is not the world as it was played.")
    click.echo(f"The save holds ticks {replay.first_tick} to {replay.last_tick}.")
    if details:
        click.echo(f"{details['verified_ticks']} ticks match the record.")
    if details.get("unverifiable_ticks"):
        click.echo(f"{details['unverifiable_ticks']} ticks are not verifiable, since other rules or mods ran them.")
