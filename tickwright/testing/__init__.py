"""Test a simulation on the real server and replicas, under a fake clock and a faulty network."""

from tickwright.testing.faults import run_with_faults
from tickwright.testing.sandbox import Sandbox

__all__ = ["Sandbox", "run_with_faults"]
