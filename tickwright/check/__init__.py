"""Tests that a simulation is deterministic, by running it in several processes that must agree after every tick."""

from tickwright.check.comparison import check
from tickwright.check.results import CheckResult, Fault

__all__ = ["CheckResult", "Fault", "check"]
