"""Times a simulation alone, by CPU time, with the hash and the record of every tick included."""

import numbers
import random
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tickwright.loading import GameParts
from tickwright.playtest.acceptance import Acceptance
from tickwright.playtest.players import Attendance, Start, sender_of
from tickwright.playtest.saved_start import load_start
from tickwright_client.bot.strategy import Strategy, seconds_to_wait
from tickwright_profiler.stream.summary import Summary
from tickwright_proto.commands import SERVER, Command
from tickwright_proto.errors import explaining
from tickwright_proto.record import Figures, ProfilerTickData
from tickwright_simulation.random_commands import random_command_for
from tickwright_simulation.simulation import Simulation
from tickwright_simulation.stepper import Stepper
from tickwright_simulation.tick_rate import tick_rate_of

DEFAULT_TICKS = 12_000
COMMAND_INTERVAL_TICKS = 100
_PLAYER = 1
_PROGRESS_INTERVAL_TICKS = 200


@dataclass(frozen=True)
class TickTimes:
    mean: float
    p99: float
    max: float


@dataclass(frozen=True)
class BenchResult:
    ticks: int
    ticks_per_cpu_second: float
    tick_ms: TickTimes
    commands: int
    hash: str
    totals: dict[str, int]
    """The records merged: sums added up, the last of each gauge, the greatest of each maximum."""
    figures: dict[str, float]
    """The game's own."""
    lines: list[str]
    """Those figures in the game's words."""
    never_accepted: dict[str, str]
    """The types of command that weren't timed, each with the reason."""


class _OneBot:
    """The commands of a plain run, on which its hash depends."""

    def __init__(self, game: GameParts, simulation: Simulation) -> None:
        self._strategy = game.bot()(simulation, random.Random(simulation.settings.seed))
        self._strategy.player = _PLAYER

    def choose(self, tick: int) -> Iterator[tuple[int, Command]]:
        if tick % COMMAND_INTERVAL_TICKS == 0 and (command := self._strategy.next_command()) is not None:
            yield _PLAYER, command


class _Bots:
    """A bot for each player who is present, at its own pace, and now and then a command of the server."""

    def __init__(self, game: GameParts, simulation: Simulation, attendance: Attendance) -> None:
        self._bot, self._simulation, self._attendance = game.bot(), simulation, attendance
        self._chooser = random.Random(simulation.settings.seed)
        self._strategies: dict[int, Strategy[Any]] = {}
        self._due_at: dict[int, float] = {}

    def choose(self, tick: int) -> Iterator[tuple[int, Command]]:
        simulation, chooser, players = self._simulation, self._chooser, list(self._attendance.present)
        for player in players:
            if player not in self._strategies:
                self._strategies[player] = self._bot(simulation, random.Random(chooser.getrandbits(64)))
            if tick >= self._due_at.get(player, 0):
                strategy = self._strategies[player]
                strategy.player = player
                command = strategy.next_command()
                self._due_at[player] = tick + seconds_to_wait(strategy, chooser) * tick_rate_of(simulation)
                if command is not None:
                    yield sender_of(simulation, command, player), command
        # A game's own bot is written for players, so it has none of the server's commands.
        if players and tick % COMMAND_INTERVAL_TICKS == 0:
            command = random_command_for(simulation, chooser, chooser.choice(players))
            if command is not None and simulation.commands.is_server_only(command):
                yield SERVER, command


def bench(
    game: GameParts,
    simulation: Simulation,
    ticks: int,
    progress: Callable[[int], None] = lambda tick: None,
    *,
    players: int | None = None,
    from_save: str | Path | None = None,
) -> BenchResult:
    """Run a warmed-up simulation while one player sends commands, or `players` do. Choosing them isn't timed."""
    start = Start() if from_save is None else load_start(from_save, simulation)
    if from_save is None:
        simulation.new_world()
    is_plain = players is None and from_save is None
    count = players or start.online or 1
    attendance = Attendance(count, ticks, simulation.settings.seed, start, stays=players is None)
    with explaining("Making the game's bot and bench figures"):
        report = game.bench()(simulation)
        bots = _OneBot(game, simulation) if is_plain else _Bots(game, simulation, attendance)
    acceptance = Acceptance(simulation)
    stepper, summary, commands = Stepper(simulation), Summary(), 0
    times_ns = np.zeros(ticks, np.int64)
    for tick in range(ticks):
        for change in attendance.commands_before_tick(simulation):
            started_ns = time.thread_time_ns()
            stepper.submit(change, SERVER)
            times_ns[tick] += time.thread_time_ns() - started_ns
        with explaining("Choosing a command"):
            chosen = list(bots.choose(tick)) if report.uses_bot else []
        started_ns = time.thread_time_ns()
        refusals = [stepper.submit(command, player) for player, command in chosen]
        stepper.step()
        record = ProfilerTickData.seal(tick, stepper.take_figures())
        times_ns[tick] += time.thread_time_ns() - started_ns
        for (_, command), refusal in zip(chosen, refusals, strict=True):
            commands += refusal is None
            acceptance.note(command, refusal)
        summary.add(record)
        if tick % _PROGRESS_INTERVAL_TICKS == 0:
            progress(tick)
    merged, times_ms = summary.take(), times_ns / 1e6
    totals = Figures(merged.tick_data if merged else {})
    with explaining("The game's bench figures"):
        figures = {str(name): _as_number(value) for name, value in report.figures(totals).items()}
        lines = list(map(str, report.lines(totals)))
    return BenchResult(
        ticks=ticks,
        # A coarse clock, as on Windows, may not move at all in a short run.
        ticks_per_cpu_second=ticks * 1e9 / max(int(times_ns.sum()), 1),
        tick_ms=TickTimes(float(times_ms.mean()), float(np.percentile(times_ms, 99)), float(times_ms.max())),
        commands=commands,
        hash=simulation.hash(),
        totals=dict(sorted(totals.items())),
        figures=figures,
        lines=lines,
        never_accepted=acceptance.never_accepted(),
    )


def _as_number(value: float) -> float:
    """JSON takes none of NumPy's integers."""
    return int(value) if isinstance(value, numbers.Integral) else float(value)
