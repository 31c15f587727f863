"""The fault simulator on fixed seeds and on fresh ones. docs/testing.md says how to run others."""

import random

import pytest

from examples.rts.rules import Rts, RtsSettings
from examples.snakes import Snakes
from tests.support.arena import Arena
from tests.support.walkers import Walkers
from tickwright.testing import run_with_faults
from tickwright_simulation.state import state
from tickwright_simulation.state.state import LARGE_STATE_BYTES

FIXED_SEEDS = range(30)
ONCE_FAILED = {"snakes": [10297], "walkers": [40080, 267727761], "colony": [], "arena": [], "rts": [169]}
"""Add every seed that finds a fault."""
FRESH_SEEDS = 70
SEEDS_PER_TEST = 10


def small_colony():
    from tickwright_colony import Colony, ColonySettings

    return Colony(ColonySettings(colonists=40, map_size=64))


def small_rts():
    return Rts(RtsSettings(army=30))


GAMES = {"walkers": Walkers, "snakes": Snakes, "colony": small_colony, "arena": Arena, "rts": small_rts}
PLAYERS = {"arena": 4, "rts": 4}


def batches(seeds):
    return [seeds[start : start + SEEDS_PER_TEST] for start in range(0, len(seeds), SEEDS_PER_TEST)]


def pytest_generate_tests(metafunc):
    game, asked = metafunc.config.getoption("--game"), metafunc.config.getoption("--seeds")
    first, is_range, last = (asked or str(FRESH_SEEDS)).partition("-")
    if game not in GAMES or not first.isdecimal() or (is_range and not (last.isdecimal() and int(first) <= int(last))):
        raise pytest.UsageError(f"--game is one of {', '.join(GAMES)}, and --seeds is FIRST-LAST or a count.")
    if is_range:
        cases = [(game, batch) for batch in batches(range(int(first), int(last) + 1))]
    else:
        # Drawn when the test runs, since all of pytest's workers must collect the same tests.
        cases = [(game, len(batch)) for batch in batches(range(int(first)))]
    if not asked:
        first_batch, *others = [(game, batch) for batch in batches(FIXED_SEEDS)]
        cases = [first_batch, *(pytest.param(*case, marks=pytest.mark.slow) for case in others + cases)]
        cases += [(name, batch) for name, seeds in ONCE_FAILED.items() for batch in batches(seeds)]
    metafunc.parametrize(
        ("game", "seeds"), cases, ids=lambda value: f"{value} fresh" if type(value) is int else str(value)
    )


def test_all_agree_and_nothing_is_lost_after_any_faults(game, seeds, caplog, monkeypatch):
    caplog.set_level("CRITICAL")
    failures = []
    for seed in random.SystemRandom().sample(range(10**9), seeds) if isinstance(seeds, int) else seeds:
        # For a seed that hangs, and so never gets to the report below.
        print(f"Running seed {seed}.")
        # The server handles a large world in other ways, so every fourth counts as one.
        monkeypatch.setattr(state, "LARGE_STATE_BYTES", 0 if seed % 4 == 3 else LARGE_STATE_BYTES)
        try:
            run_with_faults(GAMES[game], seed, players=PLAYERS.get(game), rewinds=seed % 3 == 2)
        except AssertionError as error:
            failures.append(f"{error}\n    ./run test tests/testing/test_seeds.py --game {game} --seeds {seed}-{seed}")
    if failures:
        pytest.fail("\n".join(failures), pytrace=False)
