"""Plays a game through every kind of fault, then lets it recover and checks that nothing was lost."""

import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from tickwright.playtest.players import MAX_PLAYERS, Start, player_count, require_player_count
from tickwright.playtest.saved_start import load_start
from tickwright.testing.audit import audited
from tickwright.testing.fault_run import FaultRun
from tickwright.testing.players_run import PlayersRun, SandboxFromSave
from tickwright.testing.rewind_faults import RewindFaults
from tickwright_server.settings import GameSettings
from tickwright_simulation.simulation import Simulation
from tickwright_simulation.warmup import warm_up_blocking

_BALLAST_BYTES = (0,) * 14 + (100_000,) * 5 + (1_100_000,)
"""The largest is over twice what the server sends ahead of a download's progress."""


@dataclass(frozen=True)
class FaultsResult:
    commands_accepted: int
    commands_refused: int
    never_accepted: Mapping[str, str]
    """The types of command that this seed didn't test, each with the reason."""


def run_with_faults(
    simulation: Callable[[], Simulation],
    seed: int,
    seconds: float = 15.0,
    *,
    players: int | None = None,
    from_save: str | Path | None = None,
    rewinds: bool = False,
) -> FaultsResult:
    """Send the simulation's `random_command`s under delay, jitter, stalls, slow and lost connections, slow machines,
    corrupted replicas, full disks and crashes. Raises AssertionError, with the seed, unless autosaves keep coming,
    each command shows on its replica when its future is done, events come once and in order, and in the end every
    replica has the server's hash, none diverged by itself, each command with a receipt is in the journal exactly
    once, and the rules' `Players` are those who are connected.

    That many `players` join, leave and send commands. With `from_save` the game goes on where that save ends.
    With `rewinds` the game is also rewound and that is undone, amid those faults.
    """
    require_player_count(players)
    start = Start()
    if from_save is not None:
        warm_up_blocking(loader := simulation())
        start = load_start(from_save, loader)
    chance = random.Random(seed)
    settings = GameSettings(
        autosave_seconds=seconds / chance.choice((2, 3, 5)),
        overload_tick_ms=4,
        # Records change nothing that is checked here, and cost a fifth of the time. The recovery always has them.
        profiler_enabled=chance.random() < 0.1,
        # A client that vanished keeps its place for a while, which must not lock out the next.
        max_players=3 * MAX_PLAYERS,
    )
    # Each player may be replaced by a new one.
    last_player = start.last_player + 2 * max(players or start.online, 4)
    rules = audited(simulation, chance.choice(_BALLAST_BYTES), last_player)
    try:
        with SandboxFromSave(rules, seed, settings, start) as sandbox:
            count = player_count(sandbox.server.simulation, players, start)
            run = PlayersRun(sandbox, chance, count, start) if count else FaultRun(sandbox, chance)
            if rewinds:
                run.rewinds = RewindFaults(sandbox, random.Random(f"rewinds {seed}"))
            run.inject_faults(seconds)
            run.recover()
            run.check()
            return FaultsResult(*run.count_outcomes())
    except Exception as error:
        raise AssertionError(f"With seed {seed}: {type(error).__name__}: {error}") from error
