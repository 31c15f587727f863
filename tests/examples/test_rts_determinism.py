"""The RTS under `check` and the fault simulator, with four players. docs/testing.md says how to run more seeds."""

import pytest

from examples.rts.rules import Rts, RtsSettings
from tickwright.check import check
from tickwright.loading import SimulationFactory
from tickwright.testing import run_with_faults

pytestmark = pytest.mark.slow


def test_it_passes_check_with_every_command_accepted():
    result = check(SimulationFactory("examples.rts.rules:Rts", {"army": 30}), 400, players=4)
    assert (result.fault, result.never_accepted) == (None, {})


def test_it_survives_faults_with_every_command_accepted():
    untested = {"ready", "train", "select", "march", "call_draw"}
    for seed in range(20):
        untested &= set(run_with_faults(lambda: Rts(RtsSettings(army=30)), seed, players=4).never_accepted)
        if seed >= 2 and not untested:
            break
    assert not untested
