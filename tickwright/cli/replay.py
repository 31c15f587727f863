"""`tickwright replay`."""

import json
import logging
from pathlib import Path
from typing import Any

import click
import msgspec

from tickwright.cli.options import RULES, settings_options
from tickwright.cli.progress import tick_progress
from tickwright.replay import Replay
from tickwright.settings.configuration import Configuration
from tickwright_profiler.analyzer.capture import Capture, capture_ticks, write_capture
from tickwright_profiler.analyzer.tables import print_capture
from tickwright_proto.errors import SaveError
from tickwright_server.saves.connections import SQLITE_SUFFIXES, beside
from tickwright_simulation.warmup import warm_up_blocking

log = logging.getLogger("tickwright.replay")

_PROGRESS_INTERVAL_S = 0.2


@click.command()
@click.argument("save")
@click.option("--to", type=int, metavar="TICK", help="Stop at this tick instead of the last.")
@click.option("--verify", is_flag=True, help="Run all history up to there, comparing every hash and snapshot.")
@click.option("--profile", type=int, metavar="TICK", help="Run the step that ends at this tick under the analyzer.")
@click.option("--out", type=Path, metavar="FILE", help="With --profile, also write the capture, for `compare`.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
@settings_options(*RULES)
def command(
    configuration: Configuration,
    save: str,
    to: int | None,
    verify: bool,
    profile: int | None,
    out: Path | None,
    as_json: bool,
) -> None:
    """Re-simulate SAVE from its nearest snapshot, and print the tick, the hash and the count of commands.

    The save is never changed, and may be one that a server is using.
    """
    if out and profile is None:
        raise click.UsageError("--out needs --profile.")
    if out and out.resolve() in (beside(Path(save).resolve(), suffix) for suffix in ("", *SQLITE_SUFFIXES)):
        raise click.UsageError("--out would overwrite the save.")
    simulation = configuration.simulation()
    warm_up_blocking(simulation)
    goal = to if to is not None else profile
    with Replay(save, simulation, 2**62 if goal is None else goal) as replay:
        _require_within(replay, to, replay.first_tick)
        _require_within(replay, profile, replay.first_tick + 1)
        target = replay.target
        capture = None if profile is None else _profile(replay, profile)
        if capture and out:
            write_capture(capture, out)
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
        _print(replay, details, [finding.text for finding in findings], capture, as_json)
        # Without --verify, a damaged snapshot that an earlier one made up for is no failure.
        faults = [finding for finding in findings if finding.kind != "refusal"]
        if faults and (verify or not replay.faithful):
            raise SaveError(f"The save doesn't replay as recorded. {faults[0].text}")


def _require_within(replay: Replay, tick: int | None, first_tick: int) -> None:
    if tick is not None and not first_tick <= tick <= replay.last_tick:
        held = f"its history runs from tick {replay.first_tick} to {replay.last_tick}"
        raise SaveError(f"The save can't be replayed to tick {tick}: {held}.")


def _reach(replay: Replay, tick: int) -> None:
    replay.seek(tick)
    if replay.advance(_PROGRESS_INTERVAL_S):
        return
    with tick_progress("Replaying", replay.tick, tick) as progress:
        while not replay.advance(_PROGRESS_INTERVAL_S):
            progress(replay.tick)


def _profile(replay: Replay, tick: int) -> Capture:
    _reach(replay, tick - 1)
    stepper = replay.stepper
    stepper.recording = True
    stepper.take_figures()
    with capture_ticks(stepper) as finish:
        replay.step()
        stepper.take_figures()
        capture = finish()
    stepper.recording = False
    return capture


def _print(
    replay: Replay, details: dict[str, Any], problems: list[str], capture: Capture | None, as_json: bool
) -> None:
    tick, whole_hash, commands = replay.tick, replay.simulation.hash(), replay.commands
    if as_json:
        result = {"tick": tick, "hash": whole_hash, "commands": commands, "faithful": replay.faithful, **details}
        result |= {"first_tick": replay.first_tick, "last_tick": replay.last_tick, "problems": problems}
        click.echo(json.dumps(result | ({"rows": msgspec.to_builtins(capture.rows)} if capture else {})))
        return
    if capture:
        print_capture(capture)
    click.echo(f"Tick {tick}, hash {whole_hash}, after {commands} commands.")
    if not replay.faithful:
        click.echo("This is not the world as it was played.")
    click.echo(f"The save holds ticks {replay.first_tick} to {replay.last_tick}.")
    if details:
        click.echo(f"{details['verified_ticks']} ticks match the record.")
    if details.get("unverifiable_ticks"):
        click.echo(f"{details['unverifiable_ticks']} ticks are not verifiable, since other rules or mods ran them.")
