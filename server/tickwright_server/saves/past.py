"""Finds a point in a save's history, reads what leads to it, and rebuilds the world there or says why it can't."""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import msgspec

from tickwright_proto.commands import SERVER
from tickwright_proto.errors import SaveError, SettingsError, SimulationError, SnapshotError, describe_error
from tickwright_proto.messages import TICK_HASH_BYTES
from tickwright_proto.rules import Rules
from tickwright_proto.text import printable
from tickwright_proto.when import FORMS, When, clock_time, parse_when, zone_name
from tickwright_server.saves import wall_times
from tickwright_server.saves.format import Entry, StoredSnapshot
from tickwright_server.saves.history import SaveReader
from tickwright_server.saves.rerun import Finding, Rerun
from tickwright_server.saves.wall_times import Point
from tickwright_simulation.simulation import snapshot_into
from tickwright_simulation.state.buffers import SnapshotBuffer
from tickwright_simulation.state.snapshot import Snapshot
from tickwright_simulation.state.state import HASH_ROTATION_TICKS
from tickwright_simulation.stepper import Stepper

_TICK = re.compile(r"(?:tick +)?(-?[0-9]{1,18}|[0-9]{1,3}(?:,[0-9]{3}){1,5})")
"""With commas too, as the monitor's page writes it."""
_COMMAND_ID = re.compile(r"#?[0-9]{1,18}\.[0-9]{1,4}")
_COMMAND = re.compile(r"before +#?([0-9]{1,18})(?:\.([0-9]{1,4}))?")


class Cut(NamedTuple):
    """Where a history is to end. If that is inside the point's entry, `shortened` takes that entry's place."""

    point: Point
    shortened: Entry | None = None

    def keeps(self, stored: StoredSnapshot) -> bool:
        return stored.entry <= self.point.entry - (self.shortened is not None)


@dataclass
class Past:
    """A snapshot and the journal from there to a cut, in memory, so that running it never waits for the disk."""

    path: Path
    cut: Cut
    start: StoredSnapshot
    snapshot: Snapshot
    entries: dict[int, Entry]
    later_hashes: bytes = b""
    """Of some ticks after the cut, if no command came between."""
    later_commands: Counter[int] = field(default_factory=Counter)
    """How many commands of each player follow the cut."""
    later_server_commands: dict[bytes, None] = field(default_factory=dict)
    """The different ones, in order."""

    def __post_init__(self) -> None:
        self.snapshots = [self.start]

    def entry_after(self, number: int) -> tuple[int, Entry] | None:
        return (number + 1, self.entries[number + 1]) if number + 1 in self.entries else None


class Rebuilt(NamedTuple):
    snapshot: Snapshot
    commands: int
    """Players' commands in the save's life up to here."""
    has_other_rules: bool


def find_cut(reader: SaveReader, connection: sqlite3.Connection, when: str, now_unix: float) -> Cut:
    """`when` is a tick, a time as `parse_when` reads it, or `before` and a command's id. Raises SaveError."""
    words = when.strip().lower()
    if found := _TICK.fullmatch(words):
        tick = int(found[1].replace(",", ""))
        cut, what = _cut_at_tick(reader, connection, tick), f"Tick {tick}"
    elif found := _COMMAND.fullmatch(words):
        number, position = int(found[1]), int(found[2] or 0)
        cut, what = _cut_before(connection, number, position), f"The command #{words.split()[-1].lstrip('#')}"
    else:
        time = _parse_time(when.strip(), now_unix)
        # The admin's command sends a time of day as a date in ISO form, which is not what was typed.
        shown = f"'{words[:60]}'" if time.seconds_ago is not None else f"{clock_time(time.unix)} {zone_name(time.unix)}"
        cut, what = _cut_at_time(connection, time, now_unix), f"The time {shown}"
    if cut is None:
        raise SaveError(f"{what} isn't in the kept history, which {_describe_range(reader, connection)}.")
    return cut


def read_past(
    reader: SaveReader, connection: sqlite3.Connection, cut: Cut, rules: Rules, *, may_change_later: bool = False
) -> Past:
    """Raises SaveError if the way to the cut is damaged, or if other mods than those of `rules` ran there or since.

    With `may_change_later`, only the mods at the cut count.
    """
    start, snapshot = _newest_usable(reader, cut)
    later = [stored for stored in reader.snapshots if stored.number > start.number]
    _require_same_mods([start] if may_change_later else [start, *later], rules)
    past = Past(reader.path, cut, start, snapshot, {})
    # The journal doesn't lead across an origin, so the hashes after one say nothing of the cut.
    origins = (stored.entry for stored in reader.snapshots if stored.origin and not cut.keeps(stored))
    next_origin, next_tick = next(origins, reader.last_entry), cut.point.tick
    for number, entry in wall_times.entries(connection, after=start.entry):
        if number <= cut.point.entry:
            past.entries[number] = entry
            if number < cut.point.entry or not cut.shortened:
                continue
            past.entries[number] = kept = cut.shortened
            entry = Entry(kept.end_tick, entry.commands[len(kept.commands) :], entry.hashes[len(kept.hashes) :])
        for player, packed in entry.commands:
            if player == SERVER:
                past.later_server_commands[packed] = None
            else:
                past.later_commands[player] += 1
        is_quiet = not past.later_commands and not past.later_server_commands and number <= next_origin
        if is_quiet and entry.tick == next_tick < cut.point.tick + HASH_ROTATION_TICKS:
            past.later_hashes, next_tick = past.later_hashes + entry.hashes, entry.end_tick
    end_tick = max((entry.end_tick for entry in past.entries.values()), default=start.tick)
    if (len(past.entries), end_tick) != (cut.point.entry - start.entry, cut.point.tick):
        raise SaveError(f"The journal is damaged between tick {start.tick} and tick {cut.point.tick}.")
    return past


class Rebuild:
    """Runs a past, once, on the stepper's simulation. Iterate over `steps` to its end, and then read `result`."""

    result: Rebuilt

    def __init__(self, past: Past, stepper: Stepper) -> None:
        self._past = past
        self._stepper = stepper
        self._state = stepper.simulation.state

    @property
    def share(self) -> float:
        start, end = self._past.start.tick, self._past.cut.point.tick
        return min(max((self._state.tick - start) / max(end - start, 1), 0.0), 1.0)

    def steps(self) -> Iterator[None]:
        """Each step is a tick or a frame's commands. Raises SaveError unless the world is the recorded one."""
        past, findings = self._past, list[Finding]()
        try:
            yield from self._state.prepare_load(past.snapshot.tables)
            rerun = Rerun(past, self._stepper, past.start, past.snapshot, findings.append, undoes_errors=False)
            # The result needs their memory.
            past.snapshot = replace(past.snapshot, tables={})
            # With its ticks cut off, the last entry's commands count as given while paused, and so apply.
            while rerun.faithful and rerun.advance(past.cut.point.tick, past.cut.point.entry):
                yield
            if not rerun.faithful:
                raise self._unverified(findings[0].text if findings else self._mismatch(rerun))
            buffer = SnapshotBuffer()
            while not buffer.prepare(self._state.size_bytes):
                yield
            result = Rebuilt(snapshot_into(self._stepper.simulation, buffer), rerun.commands, rerun.has_other_rules)
            # A tick's hash covers only a part of the map-sized tables, so the next ones check the rest.
            for start in range(0, len(past.later_hashes), TICK_HASH_BYTES)[:HASH_ROTATION_TICKS]:
                recorded = int.from_bytes(past.later_hashes[start : start + TICK_HASH_BYTES], "little")
                if self._step_on() != recorded:
                    raise self._unverified(self._mismatch(rerun))
                yield
        except SimulationError as error:
            raise self._unverified(str(error)) from error
        self.result = result

    def _step_on(self) -> int:
        try:
            return self._stepper.step()
        except Exception as error:
            raise SimulationError(f"Tick {self._state.tick + 1} raised {describe_error(error)}.") from error

    def _mismatch(self, rerun: Rerun) -> str:
        if rerun.has_other_rules:
            return f"Other rules ran it, and these give another world at tick {self._state.tick}."
        return f"Tick {self._state.tick} has another hash than the recorded one."

    def _unverified(self, cause: str) -> SaveError:
        tick = self._past.cut.point.tick
        return SaveError(f"The world of tick {tick} can't be rebuilt as it was played. {printable(cause)}")


def _cut_at_tick(reader: SaveReader, connection: sqlite3.Connection, tick: int) -> Cut | None:
    """As in a replay, commands given while the game stood on that tick are included."""
    if not reader.first_tick <= tick <= reader.last_tick:
        return None
    start = [stored for stored in reader.snapshots if stored.tick <= tick][-1]
    cut = Cut(Point(tick, start.entry))
    for number, entry in wall_times.entries(connection, after=start.entry):
        if entry.tick > tick or (entry.tick == tick and entry.hashes):
            break
        cut = Cut(Point(tick, number), entry.until(tick) if entry.end_tick > tick else None)
    return cut


def _cut_before(connection: sqlite3.Connection, number: int, position: int) -> Cut | None:
    entry = _entry(connection, number)
    if entry is None or position >= len(entry.commands):
        return None
    if not position:
        return Cut(Point(entry.tick, number - 1))
    commands, words = entry.commands[:position], entry.descriptions[:position]
    earlier = msgspec.structs.replace(entry, commands=commands, descriptions=words, hashes=b"", progress=())
    return Cut(Point(entry.tick, number), earlier)


def _parse_time(when: str, now_unix: float) -> When:
    try:
        return parse_when(when, now_unix)
    except SettingsError:
        advice = f"Give a tick, `before ID` with an id from `tickwright history`, `undo`, {FORMS}."
        if _COMMAND_ID.fullmatch(when):
            advice = f"If that is a command's id, write `before {when}`."
        raise SaveError(f"'{printable(when[:60])}' names no point in the game. {advice}") from None


def _cut_at_time(connection: sqlite3.Connection, when: When, now_unix: float) -> Cut | None:
    if when.seconds_ago is not None:
        point = wall_times.point_ago(connection, when.seconds_ago, now_unix)
    elif when.unix > now_unix and (span := wall_times.time_span(connection)) and when.unix > span.last_unix:
        return None
    else:
        point = wall_times.point_at(connection, when.unix)
    if point is None or (entry := _entry(connection, point.entry)) is None:
        return None
    return Cut(point, entry.until(point.tick) if entry.end_tick > point.tick else None)


def _entry(connection: sqlite3.Connection, number: int) -> Entry | None:
    return next((entry for _, entry in wall_times.entries(connection, after=number - 1, before=number + 1)), None)


def _describe_range(reader: SaveReader, connection: sqlite3.Connection) -> str:
    ticks = f"runs from tick {reader.first_tick} to tick {reader.last_tick}"
    if span := wall_times.time_span(connection):
        first, last = span
        return f"{ticks}, with times from {clock_time(first)} to {clock_time(last)} {zone_name(last)}"
    return f"{ticks}, and has no times"


def _newest_usable(reader: SaveReader, cut: Cut) -> tuple[StoredSnapshot, Snapshot]:
    for stored in reversed([stored for stored in reader.snapshots if cut.keeps(stored)]):
        try:
            return stored, reader.load(stored)
        except SnapshotError:
            if stored.origin:
                break
    raise SaveError(f"The save has no intact snapshot that leads to tick {cut.point.tick}.")


def _require_same_mods(snapshots: Sequence[StoredSnapshot], rules: Rules) -> None:
    last = snapshots[-1]
    steps = [(stored.tick, stored.rules) for stored in snapshots] + [(last.tick, rules)]
    for (_, earlier), (tick, later) in reversed(list(pairwise(steps))):
        old, new = ({mod.name: mod.version for mod in each.mods} for each in (earlier, later))
        changes = [f"the mod {name!r} was added" for name in new if name not in old]
        changes += [f"the mod {name!r} was removed" for name in old if name not in new]
        changes += [
            f"the mod {name!r} went from version {old[name]} to {version}"
            for name, version in new.items()
            if old.get(name, version) != version
        ]
        if changes:
            raise SaveError(
                f"A game can't go back across a change of mods: at tick {tick}, "
                f"{printable(' and '.join(changes))[:1000]}. The copy from before that change has the older game."
            )
