"""Changes a save's history: cuts it at a point, or puts back a future that was cut off.

The whole save is first copied beside itself and synced. One transaction then replaces the journal and the snapshots,
so a crash leaves the old history or the new one. Players, bans and the flight recorder's minutes stay as they are.
"""

import re
import secrets
import sqlite3
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from tickwright_proto.codec import pack_command
from tickwright_proto.errors import SaveError, SettingsError
from tickwright_proto.rules import Rules
from tickwright_proto.when import describe_duration, parse_when
from tickwright_server.saves import connections, copies, wall_times
from tickwright_server.saves.format import GAME_ROW, STORAGE_ERRORS, StoredSnapshot, explained, put, transaction
from tickwright_server.saves.history import SaveHistory, SaveReader
from tickwright_server.saves.journal import RewindRecord, SavedGame
from tickwright_server.saves.past import Cut, Past, Rebuild, Rebuilt, find_cut, read_past
from tickwright_server.saves.store import PendingSnapshot, Store, put_snapshot
from tickwright_server.saves.taken_back import as_in_future, without_latest
from tickwright_server.saves.wall_times import Point
from tickwright_simulation.queries import overload_command_of
from tickwright_simulation.simulation import Simulation
from tickwright_simulation.stepper import Stepper

UNDO = re.compile(r"undo(?: +([0-9]{1,18}))?")
_FAILED_TO_WRITE = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE)
_LOOKING_TICKS = 10_000
"""A host may run a rewound game for this long just to see whether that was the right point."""


@dataclass
class Plan:
    """What a rewind or an undo will do, once its past has been rebuilt. Close it afterwards."""

    past: Past
    from_tick: int
    seconds_back: float | None = None
    future: SaveHistory | None = None
    """For an undo: the kept future, which the past is the end of."""

    def close(self) -> None:
        if self.future:
            self.future.close()


@dataclass(frozen=True)
class Rewritten:
    saved: SavedGame
    kept: Path
    """Holds the game as it was before."""
    kept_number: int
    removed: Sequence[Path] = ()
    """Older copies that made room for it."""


def make_plan(store: Store, path: Path, when: str, rules: Rules, now_unix: float) -> Plan:
    """Only reads. Raises SaveError with the reason to refuse."""
    connection = store.connection
    try:
        reader = SaveReader(connection, path)
        if undo := UNDO.fullmatch(when.strip().lower()):
            return _plan_undo(reader, undo[1], rules)
        cut = find_cut(reader, connection, when, now_unix)
        if cut == Cut(Point(reader.last_tick, reader.last_entry)):
            span = wall_times.time_span(connection)
            age = f", as it was {describe_duration(max(now_unix - span.last_unix, 0))} ago" if span else ""
            raise SaveError(f"Nothing has happened since then: the game is at tick {reader.last_tick}{age}.")
        then = wall_times.time_of_tick(connection, cut.point.tick) if cut.point.tick < reader.last_tick else None
        with suppress(SettingsError):
            then = parse_when(when, now_unix).unix
        seconds_back = now_unix - then if then and now_unix - then >= 1 else None
        return Plan(read_past(reader, connection, cut, rules), reader.last_tick, seconds_back)
    finally:
        connection.text_factory = str


def was_overloaded(past: Past, simulation: Simulation) -> bool | None:
    """Whether the rules were shedding load at the cut; None if that hasn't changed since."""
    commands = {state: overload_command_of(simulation, state) for state in (False, True)}
    told = {pack_command(command): state for state, command in commands.items() if command}
    return next((not told[packed] for packed in past.later_server_commands if packed in told), None)


def carry_out(
    store: Store, path: Path, plan: Plan, rebuilt: Rebuilt, overloaded: bool | None, by: str, *, durable: bool
) -> Rewritten:
    """If it raises, the save is as it was."""
    pending = _compress(plan.past, rebuilt, path.parent)
    kept, number = copies.keep_future(store.connection, path, durable=durable)
    if plan.future:
        saved = _after_undo(store.saved, plan.future.saved_game(), _notice(plan, by))
    else:
        saved = _after_cut(store.saved, plan.past, rebuilt, overloaded, _notice(plan, by), kept.name[len(path.name) :])
    try:
        with transaction(store.connection):
            if plan.future:
                _copy_history(plan.future.connection, store.connection)
            snapshots = plan.future.snapshots if plan.future else store.snapshots
            snapshots = _end_history(store.connection, snapshots, plan.past, pending, saved)
    except sqlite3.Error as error:
        # After any other failure the transaction might be found whole at the next start, and then the copy is needed.
        if error.sqlite_errorcode in _FAILED_TO_WRITE:
            with suppress(OSError):
                kept.unlink()
        raise
    store.go_on_from(saved, snapshots, pending.data)
    return Rewritten(saved, kept, number)


def remove_spare_copies(path: Path, plan: Plan) -> list[Path]:
    """Call once the new history is synced. Returns those that went to make room."""
    with suppress(*STORAGE_ERRORS):
        if plan.future:
            plan.future.path.unlink()
        return copies.drop_spare_futures(path, _was_played)
    return []


def _was_played(copy: Path) -> bool:
    """If not, it is one step in a search for the right point, and the copy before it has all that matters."""
    with suppress(SaveError, *STORAGE_ERRORS), connections.reading(copy) as connection:
        reader = SaveReader(connection, copy)
        game = reader.saved_game().game
        if game.rewinds.cut:
            tick, commands = game.rewinds.cut
            return game.commands > commands or reader.last_tick > tick + _LOOKING_TICKS
    return True


def save_cut(
    save: str | Path, target: str | Path, simulation: Simulation, when: int | str, *, new_world: bool = False
) -> None:
    """Write a new save that goes on, paused, from a point of this one: a tick, or whatever a rewind takes.

    The simulation must be warmed up, and is left with that world. Players and bans are those of the save's end.
    With `new_world` it gets another id, so that clients take it for another game.
    Raises SaveError, having written nothing, if `target` exists or the history doesn't verify up to the point.
    """
    target = Path(target).absolute()
    if not target.parent.is_dir():
        raise SaveError(f"The save {target} can't be written: there is no folder {target.parent}.")
    with SaveHistory(save) as history, explained(target, "written"):
        _require_free(target)
        # The history is a private copy, so the cut is made in that.
        connection = history.connection
        cut = find_cut(history, connection, str(when), time.time())
        past = read_past(history, connection, cut, simulation.rules, may_change_later=True)
        stepper = Stepper(simulation)
        stepper.recording = False
        rebuild = Rebuild(past, stepper)
        for _ in rebuild.steps():
            pass
        rebuilt = rebuild.result
        simulation.restore(rebuilt.snapshot)
        notice = f"The game goes on from tick {cut.point.tick} of its earlier history."
        saved = _after_cut(history.saved_game(), past, rebuilt, was_overloaded(past, simulation), notice, "")
        if new_world:
            saved = SavedGame(replace(saved.game, world=secrets.token_hex(8), rewinds=RewindRecord()), saved.players)
        with transaction(connection):
            connection.execute("DELETE FROM minutes")
            _end_history(connection, history.snapshots, past, _compress(past, rebuilt, target.parent), saved)
        connection.executescript("PRAGMA incremental_vacuum")
        with copies.Draft(target, durable=True, permissions=history.path.stat().st_mode) as draft:
            draft.copy(connection)
            _require_free(target)
            draft.rename(target)


def _require_free(target: Path) -> None:
    for suffix in ("", *connections.SQLITE_SUFFIXES):
        if (file := connections.beside(target, suffix)).exists() or file.is_symlink():
            raise SaveError(f"The save {target} can't be written: {file} exists already.")


def _plan_undo(reader: SaveReader, number: str | None, rules: Rules) -> Plan:
    path, game = reader.path, reader.saved_game().game
    files = copies.futures(path)
    name = path.name + game.rewinds.kept
    file = files.get(int(number)) if number else next((file for file in files.values() if file.name == name), None)
    if file is None:
        if number:
            problem = f"No kept game has the number {int(number)}."
        else:
            problem = f"The file {name} is gone." if game.rewinds.kept else "There is no rewind to undo."
        others = ", ".join(f"`undo {each}`{_ending_of(copy)}" for each, copy in files.items())
        raise SaveError(f"{problem} These are kept: {others}." if others else problem)
    if not copies.is_unchanged(file):
        raise SaveError(f"The file {file.name} has changed since it was kept. Serve it as a save of its own.")
    with ExitStack() as stack:
        future = stack.enter_context(SaveHistory(file))
        then = future.saved_game().game
        if then.world != game.world or then.players_seen > game.players_seen:
            raise SaveError(f"The file {file.name} is of another game. Serve it as a save of its own.")
        past = read_past(future, future.connection, Cut(Point(future.last_tick, future.last_entry)), rules)
        stack.pop_all()
    return Plan(past, reader.last_tick, future=future)


def _ending_of(copy: Path) -> str:
    with suppress(SaveError, *STORAGE_ERRORS), connections.reading(copy) as connection:
        return f" (to tick {SaveReader(connection, copy).last_tick})"
    return ""


def _notice(plan: Plan, by: str) -> str:
    tick = plan.past.cut.point.tick
    ticks = f"still at tick {tick}" if tick == plan.from_tick else f"from tick {plan.from_tick} to tick {tick}"
    if plan.future:
        return f"The rewind was undone by {by}, {ticks}, so the game is as it was before it."
    time_back = f" {describe_duration(plan.seconds_back)}" if plan.seconds_back else ""
    count = plan.past.later_commands.total()
    commands = f"{count} commands" if count > 1 else "one command" if count else "no command"
    return f"The game was rewound{time_back} by {by}, {ticks}, which took back {commands}."


def _after_cut(
    now: SavedGame, past: Past, rebuilt: Rebuilt, overloaded: bool | None, notice: str, kept: str
) -> SavedGame:
    game = replace(
        now.game,
        paused=True,
        overloaded=now.game.overloaded if overloaded is None else overloaded,
        commands=rebuilt.commands,
        rewinds=RewindRecord(now.game.rewinds.count + 1, notice, kept, (past.cut.point.tick, rebuilt.commands)),
    )
    return SavedGame(game, tuple(without_latest(player, past.later_commands[player.player]) for player in now.players))


def _after_undo(now: SavedGame, then: SavedGame, notice: str) -> SavedGame:
    game = replace(
        now.game,
        paused=True,
        overloaded=then.game.overloaded,
        commands=then.game.commands,
        rewinds=replace(then.game.rewinds, count=now.game.rewinds.count + 1, notice=notice),
    )
    earlier = {player.player: player for player in then.players}
    return SavedGame(game, tuple(as_in_future(player, earlier.get(player.player)) for player in now.players))


def _compress(past: Past, rebuilt: Rebuilt, folder: Path) -> PendingSnapshot:
    # New ticks must follow a snapshot of the rules that run them.
    is_origin = rebuilt.has_other_rules
    return PendingSnapshot.compress(rebuilt.snapshot, folder, past.cut.point.entry, rebuilt.commands, origin=is_origin)


def _copy_history(source: sqlite3.Connection, target: sqlite3.Connection) -> None:
    for table in ("journal", "snapshots", "pieces"):
        target.execute(f"DELETE FROM {table}")
        target.executemany(f"INSERT INTO {table} VALUES (?, ?, ?)", source.execute(f"SELECT * FROM {table}"))


def _end_history(
    connection: sqlite3.Connection,
    snapshots: Sequence[StoredSnapshot],
    past: Past,
    pending: PendingSnapshot,
    saved: SavedGame,
) -> list[StoredSnapshot]:
    """Have the history end at the cut, in the pending snapshot. Returns the snapshots that it then has."""
    # Any that lie between the past's start and the cut were found damaged.
    kept = [stored for stored in snapshots if stored.number <= past.start.number]
    connection.execute("DELETE FROM snapshots WHERE id > ?", (past.start.number,))
    connection.execute("DELETE FROM pieces WHERE snapshot > ?", (past.start.number,))
    connection.execute("DELETE FROM journal WHERE id > ?", (past.cut.point.entry,))
    if past.cut.shortened:
        put(connection, "journal", past.cut.point.entry, past.cut.shortened)
    newest = replace(pending.stored, number=past.start.number + 1, written_unix=time.time())
    put_snapshot(connection, newest, pending.data)
    put(connection, "game", GAME_ROW, saved.game)
    for player in saved.players:
        put(connection, "players", player.player, player)
    return [*kept, newest]
